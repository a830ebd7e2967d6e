//! Shifts of every kind, width and amount, rewritten by the words of their advice.

use crate::recipes::Value;
use crate::support::{AVR, MSP430, Subject, assert_within_a_tenth};

#[test]
fn every_recipe_does_what_its_loop_does_and_saves_what_it_says() {
    for (mcu, lanes, width) in [
        (AVR, 2, 16),
        (AVR, 4, 32),
        (AVR, 8, 64),
        (MSP430, 1, 16),
        (MSP430, 2, 32),
        (MSP430, 4, 64),
    ] {
        let value = Value::new(mcu, lanes);
        for motion in [
            "shift left",
            "shift right",
            "signed",
            "rotate left",
            "rotate right",
        ] {
            for amount in (2..width).step_by(if width == 64 { 5 } else { 3 }) {
                let body = value.in_a_loop(motion, amount) + "ret";
                let old = Subject::new(mcu, &body);
                assert_eq!(old.kinds(), ["shift_loop"], "{body}");
                let message = &old.advice()[0].message;
                let straight = value.follow(message, motion) + "ret";
                let context = format!("{message}\n{straight}");
                let saved = old.assert_same_as(&Subject::new(mcu, &straight), &context);
                assert_within_a_tenth(old.report.saved_cycles, saved, &context);
            }
        }
    }
}

#[test]
fn two_loops_in_an_outer_one_are_a_rotation() {
    let value = Value::new(AVR, 2);
    let merged = format!(
        "movw r20, r18 | {}movw r26, r20 | ldi r30, 9 | 1: lsr r27 | ror r26 | dec r30 | brne 1b | or r18, r26 | or r19, r27 | ",
        value.in_a_loop("shift left", 7)
    );
    let rounds = |code: &str| {
        format!("ldi r22, 3 | 2: {code}inc r18 | dec r22 | brne 2b | ldi r20, 0 | ldi r21, 0 | ret")
    };
    let old = Subject::new(AVR, &rounds(&merged));
    assert_eq!(old.kinds(), ["shift_loop"]);
    let message = &old.advice()[0].message;
    assert!(
        message.starts_with("A pair of loops rotates 16 bits left by 7"),
        "{message}"
    );
    let new = Subject::new(AVR, &rounds(&value.follow(message, "rotate left")));
    assert_within_a_tenth(
        old.report.saved_cycles,
        old.assert_same_as(&new, message),
        message,
    );
}

#[test]
fn a_call_with_a_fixed_count_or_a_varying_one() {
    let value = Value::new(AVR, 4);
    let step = value.step(&value.lanes, "rotate left", true);
    // Its moves could be paired, but then it is no longer called.
    let routine = format!(
        "ret | 3: mov r26, r30 | mov r27, r31 | movw r30, r26 | 1: {step}dec r30 | brne 1b | ret"
    );
    let mut unrolled = String::new();
    for count in [7, 14, 21] {
        let old = Subject::new(AVR, &format!("ldi r30, {count} | rcall 3f | {routine}"));
        assert_eq!(old.kinds(), ["shift_call"]);
        let straight = value.follow(&old.advice()[0].message, "rotate left");
        let saved = old.assert_same_as(&Subject::new(AVR, &format!("{straight}ret")), &straight);
        assert_within_a_tenth(old.report.saved_cycles, saved, &straight);
        unrolled += &format!("subi r22, -7 | mov r30, r22 | cpi r22, 21 | brne .+0 | {straight}");
    }
    let varying = format!(
        "ldi r22, 0 | 2: subi r22, -7 | mov r30, r22 | rcall 3f | cpi r22, 21 | brne 2b | {routine}"
    );
    let old = Subject::new(AVR, &varying);
    assert_eq!(old.kinds(), ["shift_call"]);
    assert!(
        old.advice()[0]
            .message
            .contains("If the counts are known in advance")
    );
    let saved = old.assert_same_as(
        &Subject::new(AVR, &format!("ldi r22, 0 | {unrolled}ret")),
        &unrolled,
    );
    assert_within_a_tenth(old.report.saved_cycles, saved, &unrolled);
}

#[test]
fn a_loop_whose_count_varies_is_costed_by_the_counts_that_it_had() {
    let value = Value::new(AVR, 4);
    let step = value.step(&value.lanes, "shift left", true);
    let varying = format!(
        "ldi r22, 17 | 3: mov r30, r22 | rjmp 2f | 1: {step}2: dec r30 | brpl 1b | ldi r18, 1 | subi r22, 8 | brcc 3b | ret"
    );
    let old = Subject::new(AVR, &varying);
    assert_eq!(old.kinds(), ["shift_loop"]);
    let copy = |count| {
        let fixed = Subject::new(AVR, &(value.in_a_loop("shift left", count) + "ret"));
        let straight = value.follow(&fixed.advice()[0].message, "shift left");
        format!("mov r30, r22 | {straight}ldi r18, 1 | subi r22, 8 | brcc .+0 | ")
    };
    let unrolled = format!("ldi r22, 17 | {}ret", [17, 9, 1].map(copy).concat());
    let saved = old.assert_same_as(&Subject::new(AVR, &unrolled), &unrolled);
    assert_within_a_tenth(old.report.saved_cycles, saved, &unrolled);
}

#[test]
fn a_count_is_not_fixed_if_a_case_that_did_not_run_gives_another() {
    let cases =
        "ldi r30, pm_lo8(3f) | ldi r31, pm_hi8(3f) | ijmp | ldi r26, 5 | rjmp 2f | 3: ldi r26, 3";
    let shift = "2: rjmp 1f | 1: lsl r22 | dec r26 | brne 1b | sub r26, r26 | ret | .size f, . - f";
    let subject = Subject::new(AVR, &format!("{cases} | {shift}"));
    assert!(
        subject.advice()[0]
            .message
            .contains("a count that is found at run time")
    );
}

#[test]
fn a_counter_is_no_result_unless_a_caller_reads_it() {
    let shift = "ldi r18, 5 | 1: lsl r24 | rol r25 | dec r18 | brne 1b | ret";
    assert_eq!(Subject::new(AVR, shift).kinds(), ["shift_loop"]);
    let called = format!("rcall 2f | sts buffer, r18 | ret | 2: {shift}");
    assert!(Subject::new(AVR, &called).advice().is_empty());
}

#[test]
fn the_zero_register_outlasts_shifts_that_share_code_as_libgccs_do() {
    let shared = ".global signed, logical | signed: bst r19, 7 | bld r1, 0 | logical: lsr r1 | sbc r0, r0 | \
                  1: asr r0 | ror r19 | ror r18 | dec r30 | brne 1b | ret";
    let subject = Subject::new(
        AVR,
        &format!("ldi r30, 3 | rcall logical | ldi r30, 4 | rcall logical | ret | {shared}"),
    );
    assert_eq!(subject.kinds(), ["shift_call"; 2]);
}

#[test]
fn the_runtimes_shift_takes_its_count_from_the_stack() {
    let old = Subject::new(MSP430, "push #19 | call #__ashldi3 | incd sp | ret");
    assert_eq!(old.kinds(), ["shift_call"]);
    let message = &old.advice()[0].message;
    assert!(
        message.starts_with("A call of `__ashldi3` shifts 64 bits left by 19"),
        "{message}"
    );
    let straight = Value::new(MSP430, 4).follow(message, "shift left");
    let new = Subject::new(MSP430, &format!("push #19 | {straight}incd sp | ret"));
    assert_within_a_tenth(
        old.report.saved_cycles,
        old.assert_same_as(&new, message),
        message,
    );
}

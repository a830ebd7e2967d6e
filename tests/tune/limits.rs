//! What `tune` refuses, and what it must find out about a program before it may take it.

use avrhash_jobs::Verdict;
use avrhash_jobs::tune::TuneOptions;
use avrhash_tests::load;

use crate::support::{BUFFER_BYTES, Case, DELAY, MEGA, MSP430, quickly};

const UNTYPED: TuneOptions = TuneOptions {
    max_flash: None,
    returns: None,
    effort: 0,
};
const LOAD: &str = "movw r30, r24 | ld r18, Z";

#[test]
fn a_refusal_names_the_instruction_and_the_cause() {
    for (body, words) in [
        (
            "1: dec r18 | brne 1b",
            ["`brne .-4` at 0x", "depends on the function's data"],
        ),
        (
            "sbrc r18, 0 | st Z, r1",
            ["`sbrc r18, 0`", "depends on the function's data"],
        ),
        (
            "add r30, r18 | adc r31, r1 | st Z, r1",
            ["`st Z, r1`", "stores at an address that depends"],
        ),
        (
            "mov r26, r18 | com r26 | ldd r27, Z+1 | eor r27, r26 | ld r0, X",
            ["`ld r0, X`", "more than 10 bits"],
        ),
        (
            "st Z, r1 | add r30, r18 | adc r31, r1 | ld r0, Z",
            ["`ld r0, Z`", "also writes"],
        ),
        ("out 0x18, r18", ["`out 0x18, r18`", "peripheral"]),
        ("reti", ["`reti`", "interrupt handler"]),
        (
            "in r0, 0x3f | cli | ldd r19, Z+1 | out 0x3f, r0",
            ["`ldd r19, Z+1`", "interrupts off"],
        ),
        (
            "ldi r18, lo8(first+3) | st Z+, r18 | ldi r18, hi8(first+3) | st Z, r18",
            ["`st Z+, r18`", "may be an address in `first`"],
        ),
        (
            "movw r30, r22 | lpm r0, Z",
            ["`lpm r0, Z`", "flash through a pointer"],
        ),
        ("wdr", ["`wdr`", "more than compute"]),
        (
            "st Z, r22 | movw r26, r22 | ld r0, X",
            ["`st Z, r22`", "leaves an address"],
        ),
        (
            "sbrc r30, 0 | inc r18 | st Z, r18",
            ["`sbrc r30, 0`", "where the buffers lie"],
        ),
        ("mov r5, r18", ["`mov r5, r18`", "r5 is not restored"]),
        ("st Z, r26", ["(f.S:4)", "no argument"]),
    ] {
        Case::new(MEGA, &format!("{LOAD} | {body} | ret")).assert_refused(&words);
    }
    let mut small = Case::new("attiny2313", "ret");
    small.main = ".global main\nmain: rcall f\nclr r24\nret\n".into();
    small.assert_refused(&["attiny2313", "not supported"]);
}

#[test]
fn code_that_is_as_fast_as_it_can_be_is_left() {
    let report =
        Case::new(MEGA, &format!("{LOAD} | com r18 | st Z, r18 | ret")).assert_tuned(&quickly());
    assert_eq!(
        (report.verdict, &report.source),
        (Verdict::Undecided, &None)
    );
    assert!(report.errors[0].starts_with("nothing faster was found: `f` takes 10 cycles"));
}

#[test]
fn too_little_flash_is_refused_with_what_it_would_take() {
    let case = Case::new(
        MEGA,
        &format!("{DELAY} | {LOAD} | com r18 | st Z, r18 | ret"),
    );
    let error = case
        .tuned(&TuneOptions {
            max_flash: Some(4),
            ..quickly()
        })
        .unwrap_err()
        .to_string();
    let needed = error.split(' ').find_map(|it| it.parse().ok());
    assert!(
        case.assert_tuned(&TuneOptions {
            max_flash: needed,
            ..quickly()
        })
        .ok
    );
}

#[test]
fn a_result_is_kept_unless_it_is_known_that_there_is_none() {
    let body = format!(
        "{DELAY} | {LOAD} | mov r22, r18 | swap r22 | ldd r23, Z+1 | ldd r24, Z+2 | ldd r25, Z+3 | ret"
    );
    let keeps_swap = |case: &Case, returns| {
        let report = case.assert_tuned(&TuneOptions {
            returns,
            ..quickly()
        });
        report.source.as_ref().unwrap().contains("swap")
    };
    let ignores = Case::new(MEGA, &body);
    assert!(
        keeps_swap(&ignores, None)
            && keeps_swap(&ignores, Some(4))
            && !keeps_swap(&ignores, Some(0))
    );
    assert!(keeps_swap(
        &Case::new(MEGA, &body).calling("rcall f", ""),
        None
    ));

    // It returns its second argument, so that only a caller shows it.
    let passes_on = Case::new(
        MEGA,
        &format!("{DELAY} | ldi r18, 1 | 1: inc r18 | cpi r18, 9 | brne 1b | sts first, r20 | ret"),
    );
    let reads = passes_on
        .calling("rcall f", "rcall wrapper | sts first, r22")
        .calling(
            ".global main",
            ".global wrapper | wrapper: rjmp f | .global main",
        );
    assert!(reads.assert_tuned(&UNTYPED).ok);
}

#[test]
fn results_outside_the_convention_are_refused() {
    let carry = Case::new(MEGA, &format!("{DELAY} | {LOAD} | lsl r18 | ret"))
        .calling("rcall f", "rcall f | adc r2, r1");
    assert!(
        carry
            .tuned(&UNTYPED)
            .unwrap_err()
            .to_string()
            .contains("reads the carry")
    );
    let pointer = Case::new(
        MEGA,
        &format!("{DELAY} | {LOAD} | adiw r24, 4 | st Z, r1 | ret"),
    )
    .calling("rcall f", "rcall f | sts first, r24");
    assert!(
        pointer
            .tuned(&UNTYPED)
            .unwrap_err()
            .to_string()
            .contains("leaves an address")
    );
}

#[test]
fn a_stack_that_is_wiped_stays_so() {
    let saved = Vec::from_iter(2..18);
    let [pushes, pops] = ["push", "pop"].map(|op| {
        saved
            .iter()
            .map(|it| format!("{op} r{it}"))
            .collect::<Vec<_>>()
    });
    let pops: Vec<_> = pops.into_iter().rev().collect();
    // 40 bytes are reversed by way of the stack, in a loop that is too long to write out.
    let body = |wipe: &str| {
        format!(
        "{} | ldi r20, 50 | 2: movw r30, r24 | ldi r18, 40 | 1: ld r0, Z+ | add r0, r19 | mov r19, r0 | push r0 | dec r18 | brne 1b | \
         movw r30, r24 | ldi r18, 40 | 1: pop r0 | st Z+, r0 | nop | nop | dec r18 | brne 1b | dec r20 | brne 2b | {wipe} | {} | ret",
        pushes.join(" | "), pops.join(" | ")
    ).replace("ldi r20, 50", "clr r19 | ldi r20, 50")
    };
    let wipe = "ldi r18, 40 | 1: push r1 | dec r18 | brne 1b | in r30, 0x3d | in r31, 0x3e | adiw r30, 40 | out 0x3e, r31 | out 0x3d, r30";
    let leftovers = |body: String| {
        let case = Case::new(MEGA, &body);
        let report = case.assert_tuned(&TuneOptions {
            max_flash: Some(400),
            ..quickly()
        });
        let mut machine = load(&case.link(report.source.as_ref().unwrap())).machine();
        machine.run();
        let end = machine.program().device().linked_ram().end;
        machine
            .read(end - 200..end - 30)
            .unwrap()
            .iter()
            .filter(|&&it| it != 0)
            .count()
    };
    assert!(leftovers(body("")) > 0);
    assert_eq!(leftovers(body(wipe)), 0);
}

#[test]
fn a_table_is_taken_for_a_constant_only_if_nothing_can_write_it() {
    let read = format!("{DELAY} | {LOAD} | lds r19, key + 1 | eor r18, r19 | st Z, r18 | ret");
    let key = ".data | .type key, @object | key: .byte 1, 0x5a | .size key, 2";
    let private = |more: &str| Case::new(MEGA, &format!("{read} | {more} | {key}"));
    let report = private("").assert_tuned(&quickly());
    assert!(
        report.source.as_ref().unwrap().contains("0x5a")
            && report
                .assumptions
                .concat()
                .contains("nothing changes `key`")
    );
    for writer in [
        "sts key, r24",
        "movw r30, r24 | clr r31 | subi r30, lo8(-(key)) | sbci r31, hi8(-(key)) | st Z, r22",
    ] {
        private(&format!(".global never_run | never_run: {writer} | ret"))
            .assert_refused(&["`lds r19", "`key`", "`static`"]);
    }

    let global = Case::new(MEGA, &read).calling(".text", &format!("{key} | .global key | .text"));
    assert!(
        global
            .assert_tuned(&quickly())
            .source
            .as_ref()
            .unwrap()
            .contains("key+1")
    );
}

#[test]
fn buffers_that_the_firmware_lets_overlap_get_their_own_proof() {
    let copy = |to| {
        format!(
            "{DELAY} | movw r30, r24 | movw r26, r22 | ld r18, X+ | com r18 | std Z+{to}, r18 | ld r19, X | eor r19, r18 | std Z+2, r19 | ret"
        )
    };
    let in_place = |body: &str| Case::new(MEGA, body).calling("(second)", "(first)");
    assert!(in_place(&copy(0)).assert_tuned(&quickly()).ok);
    // The old code reads what it has just stored, and then stores over it. The new code need not.
    let reads_back = copy(1).replace("| ret", "| std Z+1, r1 | ret");
    assert!(Case::new(MEGA, &reads_back).assert_tuned(&quickly()).ok);
    in_place(&reads_back).assert_refused(&["needs them apart"]);
}

#[test]
fn a_pointer_that_is_tested_is_taken_unless_the_firmware_passes_null() {
    let body = format!("sbiw r24, 0 | breq 1f | {DELAY} | {LOAD} | com r18 | st Z, r18 | 1: ret");
    assert!(Case::new(MEGA, &body).assert_tuned(&quickly()).ok);
    Case::new(MEGA, &body)
        .calling("8(first)", "8(0)")
        .assert_refused(&["0x0000, which is null"]);
    let port = Case::new(MEGA, &body).calling("8(first)", "8(0x38)");
    port.assert_refused(&["0x0038", "no plain memory"]);
}

#[test]
fn arguments_on_the_stack_and_long_loops_are_taken() {
    let body = "in r30, 0x3d | in r31, 0x3e | ldd r18, Z+3 | movw r30, r24 | ld r19, Z | ldd r20, Z+1 | \
                ldi r24, lo8(5000) | ldi r25, hi8(5000) | 1: add r19, r18 | adc r20, r19 | swap r19 | \
                nop | nop | nop | sbiw r24, 1 | brne 1b | st Z, r19 | std Z+1, r20 | ret";
    let case =
        Case::new(MEGA, body).calling("rcall f", "ldi r18, 77 | push r18 | rcall f | pop r18");
    let report = case.assert_tuned(&TuneOptions {
        max_flash: Some(2 * BUFFER_BYTES + 160),
        ..quickly()
    });
    let source = report.source.as_ref().unwrap();
    assert_eq!(
        source.matches(".Lloop1\n").count(),
        2,
        "a counter of two bytes: {source}"
    );
}

const MSP430_DELAY: &str = "mov #40, r15 | 9: dec r15 | jne 9b";

#[test]
fn words_behind_a_pointer_that_the_firmware_makes_odd_are_refused() {
    let rounds_up = format!("{MSP430_DELAY} | inc r12 | bic #1, r12 | inv 0(r12) | ret");
    assert!(Case::new(MSP430, &rounds_up).assert_tuned(&quickly()).ok);
    let odd = Case::new(MSP430, &rounds_up).calling("#first", "#first+1");
    odd.assert_refused(&["odd pointer"]);
}

#[test]
fn a_constant_in_fram_is_none_if_it_is_written() {
    let body = format!(
        "{MSP430_DELAY} | xor &key, 0(r12) | ret | .section .rodata.key, \"aw\" | .global key | .type key, @object | key: .word 26 | .size key, 2"
    );
    let case = || Case::new("msp430fr5969", &body);
    assert!(case().assert_tuned(&quickly()).ok);
    case()
        .calling("call #f", "inc &key | call #f")
        .assert_refused(&["`key`", "may change"]);
}

#[test]
fn a_negative_result_has_only_sixteen_bits_on_an_msp430x() {
    let body = format!("{MSP430_DELAY} | mov.b @r12, r12 | sxt r12 | ret");
    let tune = TuneOptions {
        returns: Some(2),
        ..quickly()
    };
    assert!(Case::new("msp430f5529", &body).assert_tuned(&tune).ok);
}

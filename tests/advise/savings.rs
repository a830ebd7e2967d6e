//! Each kind of advice, followed.

use crate::support::{AVR, MSP430, MSP430X, Subject};

/// `before` gets just this advice, `after` gets none, and the difference is what was promised.
#[track_caller]
fn follow(mcu: &str, kinds: &[&str], before: &str, after: &str) {
    let (old, new) = (Subject::new(mcu, before), Subject::new(mcu, after));
    assert_eq!(
        (old.kinds(), new.kinds()),
        (kinds.to_vec(), vec![]),
        "{:#?}",
        old.advice()
    );
    assert_eq!(old.assert_same_as(&new, before), old.report.saved_cycles);
    let bytes: i64 = old.advice().iter().map(|it| it.bytes).sum();
    assert_eq!(old.flash_bytes() - new.flash_bytes(), bytes);
}

/// The same where `[old -> new]` in `body` marks what changes.
#[track_caller]
fn edit(mcu: &str, kinds: &[&str], body: &str) {
    let side = |side: usize| {
        let parts = body.split(['[', ']']).enumerate();
        let parts = parts.map(|(at, part)| part.split("->").nth(at % 2 * side).unwrap());
        parts.collect::<String>()
    };
    follow(mcu, kinds, &side(0), &side(1));
}

#[test]
fn a_load_of_what_a_register_holds() {
    let kind = &["redundant_load"];
    edit(
        AVR,
        kind,
        "movw r30, r24 | std Z+3, r22 | std Z+4, r20 | [ldd r22, Z+3 ->] | ret",
    );
    edit(
        AVR,
        kind,
        "movw r30, r24 | ldd r22, Z+3 | [ldd r20, Z+3 -> mov r20, r22] | ret",
    );
    edit(
        AVR,
        kind,
        "sts buffer, r22 | [lds r20, buffer -> mov r20, r22] | ret",
    );
    // The pointer has gone away and come back, byte by byte.
    edit(
        AVR,
        kind,
        "movw r26, r24 | st X+, r22 | subi r26, 0x2d | sbci r27, 1 | movw r30, r26 | subi r30, 0xd4 | \
         sbci r31, 0xfe | [ld r20, Z -> mov r20, r22] | movw r18, r30 | ret",
    );
    for mcu in [MSP430, MSP430X] {
        edit(
            mcu,
            kind,
            "mov r13, 4(r12) | [add 4(r12), r14 -> add r13, r14] | ret",
        );
        edit(
            mcu,
            kind,
            "mov 4(r12), r13 | mov r13, 6(r12) | [mov 4(r12), r13 ->] | ret",
        );
    }
}

#[test]
fn an_instruction_with_no_effect() {
    edit(
        AVR,
        &["no_effect"],
        "ldi r20, 7 | add r22, r20 | [ldi r20, 7 ->] | ret",
    );
    edit(
        MSP430,
        &["no_effect"],
        "mov.b @r12, r13 | [mov.b r13, r13 ->] | ret",
    );
}

#[test]
fn advice_that_may_rest_on_the_linker_says_so() {
    let subject = Subject::new(
        AVR,
        "ldi r21, hi8(buffer) | add r22, r21 | ldi r21, hi8(buffer + 9) | ret",
    );
    assert!(
        subject.advice()[0]
            .message
            .contains("unless it rests on an address that may move")
    );
}

#[test]
fn dead_stores() {
    let kind = &["dead_store"];
    edit(
        AVR,
        kind,
        "movw r30, r24 | [std Z+1, r22 ->] | ldd r20, Z+2 | std Z+1, r20 | ret",
    );
    edit(
        MSP430,
        kind,
        "[mov r13, 2(r12) ->] | mov 4(r12), r13 | mov r14, 2(r12) | ret",
    );
    edit(
        MSP430,
        kind,
        "sub #4, sp | [mov r13, 2(sp) ->] | tst r14 | jz 1f | mov @r12, r13 | 1: add #4, sp | ret",
    );
}

#[test]
fn dead_results_and_what_only_they_read() {
    let kinds = &["dead_result"; 2];
    edit(AVR, kinds, "[mov r30, r22 ->] | [lsl r30 ->] | ret");
    edit(
        AVR,
        kinds,
        "[cpi r22, 3 ->] | [ldi r20, 1 ->] | rcall 1f | ret | 1: ldi r20, 2 | .rept 9 | inc r22 | .endr | ret",
    );
    edit(
        MSP430,
        kinds,
        "[mov 2(r12), r11 ->] | [cmp r13, r14 ->] | ret",
    );
}

#[test]
fn registers_that_are_saved_for_nothing() {
    let kind = &["needless_save"];
    edit(
        AVR,
        kind,
        "[push r16 ->] | push r17 | ldi r17, 3 | add r24, r17 | pop r17 | [pop r16 ->] | ret",
    );
    edit(
        AVR,
        kind,
        "[push r30 ->] | movw r30, r24 | ld r22, Z | [pop r30 ->] | ret",
    );
    edit(
        AVR,
        kind,
        "[push r2 ->] | tst r22 | breq 1f | inc r20 | [pop r2 ->] | ret | 1: [pop r2 ->] | ret",
    );
    edit(
        MSP430X,
        kind,
        "[push r11 ->] | mov r13, r11 | add r11, r14 | [pop r11 ->] | ret",
    );
    for mcu in [MSP430, MSP430X] {
        edit(
            mcu,
            kind,
            "[push r10 ->] | call #1f | [pop r10 ->] | ret | 1: .rept 9 | inc r13 | .endr | ret",
        );
    }
}

#[test]
fn moves_that_could_be_one() {
    let kind = &["unpaired_moves"];
    edit(
        AVR,
        kind,
        "[mov r18, r22 | mov r19, r23 -> movw r18, r22] | ret",
    );
    edit(
        AVR,
        kind,
        "[mov r19, r23 -> movw r18, r22] | inc r20 | [mov r18, r22 ->] | ret",
    );
}

#[test]
fn a_call_that_costs_more_than_its_body() {
    let kind = &["costly_call"];
    edit(
        AVR,
        kind,
        "[call 1f -> swap r22 | inc r22] | ret | 1: swap r22 | inc r22 | ret",
    );
    edit(
        MSP430,
        kind,
        "[call #1f -> add r13, r14] | ret | 1: add r13, r14 | ret",
    );
}

#[test]
fn constant_generators() {
    let kind = &["constant_generator"];
    for mcu in [MSP430, MSP430X] {
        edit(mcu, kind, "[.word 0x503d, 4 -> add #4, r13] | ret");
        edit(
            mcu,
            kind,
            "[add #-2, r13 -> sub #2, r13] | addc r13, r14 | ret",
        );
        edit(mcu, kind, "[and #0xfff7, 2(r12) -> bic #8, 2(r12)] | ret");
        edit(mcu, kind, "[and #0xff, r13 -> mov.b r13, r13] | ret");
    }
}

#[test]
fn slow_addressing() {
    let kind = &["slow_addressing"];
    edit(MSP430, kind, "[add 0(r12), r13 -> add @r12, r13] | ret");
    edit(MSP430, kind, "[rra 0(r12) -> rra @r12] | ret");
    edit(
        MSP430X,
        kind,
        "[mov.b 0(r12), r13 -> mov.b @r12+, r13] | inv r14 | [inc r12 ->] | ret",
    );
    edit(
        AVR,
        kind,
        "movw r26, r24 | [ld r22, X | adiw r26, 1 -> ld r22, X+] | ld r23, X | ret",
    );
    edit(
        AVR,
        kind,
        "movw r26, r24 | [adiw r26, 9 | sbiw r26, 4 -> adiw r26, 5] | ld r23, X | ret",
    );
}

#[test]
fn a_table_in_ram() {
    let table =
        ".type table, @object | table: .byte 3, 1, 4, 1, 5, 9, 2, 6, 5, 3 | .size table, 10";
    let avr = "andi r22, 7 | ldi r30, lo8(table) | ldi r31, hi8(table) | add r30, r22 | adc r31, r20 | sub r31, r20 | movw r24, r22";
    let msp430 = "and #7, r13 | mov.b table(r13), r12";
    for (mcu, before, after) in [
        (
            AVR,
            format!("{avr} | ld r22, Z | ret | .data"),
            format!("{avr} | lpm r22, Z | ret"),
        ),
        (
            MSP430,
            format!("{msp430} | ret | .data"),
            format!("{msp430} | ret"),
        ),
    ] {
        let [old, new] =
            [before, after].map(|code| Subject::new(mcu, &format!("{code} | {table}")));
        assert_eq!((old.kinds(), new.kinds()), (vec!["table_in_ram"], vec![]));
        assert_eq!(old.behaviour(0), new.behaviour(0));
        let ram = |it: &Subject| {
            it.program
                .static_data()
                .iter()
                .map(|it| it.len() as i64)
                .sum::<i64>()
        };
        assert_eq!(old.advice()[0].bytes, ram(&old) - ram(&new));
        assert!(
            old.advice()[0]
                .message
                .contains("If nothing ever writes it")
        );
    }
}

#[test]
fn cycles_are_split_by_the_kind_of_work() {
    for (mcu, body, parts) in [
        (
            AVR,
            "movw r30, r24 | ld r22, Z | lsl r22 | mul r22, r22 | clr r1 | ret",
            [4, 2, 1, 4],
        ),
        (
            MSP430,
            "mov r12, r14 | add 2(r14), r13 | mov @r14, r15 | ret",
            [1, 4, 1, 3],
        ),
    ] {
        let split = &Subject::new(mcu, body).report.functions[0];
        assert_eq!(
            [split.arithmetic, split.memory, split.moves, split.control],
            parts
        );
        assert_eq!(split.cycles, parts.iter().sum::<u64>());
    }
}

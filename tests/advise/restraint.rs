//! Code that looks wasteful on the run's data, which is all zeros, and is not.

use crate::support::{AVR, MSP430, Subject};

/// Too long to be worth inlining.
const AVR_WORK: &str = ".rept 9 | inc r19 | .endr | ret";

#[track_caller]
fn assert_none(mcu: &str, bodies: &[&str]) {
    for body in bodies {
        let subject = Subject::new(mcu, &body.replace("WORK", AVR_WORK));
        assert!(
            subject.advice().is_empty(),
            "{body}\n{:#?}",
            subject.advice()
        );
    }
}

#[test]
fn equal_values_must_be_equal_for_every_input() {
    assert_none(
        AVR,
        &[
            "movw r30, r24 | ld r22, Z | ldd r20, Z+1 | ret",
            "mov r20, r22 | ret",
            // The second pointer may be the first.
            "movw r30, r24 | ld r22, Z | sts buffer + 9, r20 | ld r18, Z | ret",
            "movw r30, r24 | ld r22, Z | add r30, r20 | adc r31, r1 | ld r18, Z | ret",
            // The low byte alone has gone round.
            "movw r30, r24 | ld r22, Z+ | dec r30 | ld r18, Z | ret",
            "ldi r20, 3 | add r18, r20 | tst r22 | breq 1f | mov r20, r23 | add r19, r20 | 1: ldi r20, 3 | ret",
            // A helper may get data in the zero register.
            "mov r1, r22 | rcall 1f | clr r1 | ret | 1: rcall 2f | ret | .type g, @function | g: 2: eor r20, r1 | WORK",
            "movw r30, r24 | ld r22, Z | rcall 1f | ld r18, Z | ret | 1: st Z, r20 | WORK",
        ],
    );
    assert_none(
        MSP430,
        &[
            "mov @r12, r13 | mov.b r14, 1(r12) | mov @r12, r15 | ret",
            "mov r13, 2(r12) | mov.b 2(r12), r14 | ret",
            // A callee may change its argument.
            "push r13 | call #1f | pop r14 | mov r14, r15 | mov r13, r14 | ret | 1: add r12, 2(sp) | ret",
        ],
    );
}

#[test]
fn what_any_path_reads_is_not_dead() {
    assert_none(
        AVR,
        &[
            "ldi r30, 5 | tst r22 | breq 1f | add r20, r30 | 1: ret",
            "movw r30, r24 | st Z, r22 | tst r20 | brne 1f | st Z, r23 | 1: ret",
            "movw r30, r24 | st Z, r22 | lds r18, buffer + 9 | st Z, r23 | ret",
            // A helper has conventions of its own.
            "ldi r30, 5 | rcall 1f | add r20, r31 | brts 2f | inc r20 | 2: ret | 1: mov r31, r30 | bst r22, 0 | WORK",
            // Only a caller that did not run needs r31.
            "rcall 1f | ret | .global g | g: rcall 1f | mov r24, r31 | ret | 1: ldi r31, 5 | WORK",
            "ldi r26, 5 | ldi r30, pm_lo8(1f) | ldi r31, pm_hi8(1f) | ijmp | 1: mov r20, r26 | ret",
            "ldi r26, 5 | ldi r30, pm_lo8(1f) | push r30 | ldi r30, pm_hi8(1f) | push r30 | ret | 1: mov r20, r26 | ret",
            // X points at r30.
            "ldi r30, 5 | ldi r26, 30 | clr r27 | ld r20, X | ret",
            // Without it, the skip would take the return.
            "sbrc r22, 0 | ldi r30, 1 | ret",
            "nop | rjmp .+0 | ret",
        ],
    );
    assert_none(
        MSP430,
        &[
            "mov r13, 2(r12) | mov.b r14, 2(r12) | ret",
            "sub #4, sp | mov r13, 2(sp) | add sp, r14 | mov @r14, r15 | add #4, sp | ret",
            // It wipes a secret.
            "sub #4, sp | clr 2(sp) | add #4, sp | ret",
        ],
    );
}

#[test]
fn peripherals_and_what_handlers_share_are_left_alone() {
    assert_none(
        AVR,
        &[
            "out 0x18, r22 | out 0x18, r20 | in r30, 0x16 | in r18, 0x16 | in r19, 0x16 | ret",
            "ldi r30, 0x38 | clr r31 | add r30, r18 | st Z, r22 | st Z, r20 | ld r18, Z | ret",
            "cli | cli | ret",
            "sts buffer, r22 | sts buffer, r20 | lds r18, buffer | ret | \
         .global __vector_1 | __vector_1: push r24 | lds r24, buffer | out 0x18, r24 | pop r24 | reti",
            "ldi r30, 1 | nop | ldi r30, 2 | ret | .global __vector_1 | __vector_1: out 0x18, r30 | reti",
            "lds r22, buffer | mov r20, r22 | 1: lds r22, buffer | tst r22 | brne 1b | ret",
        ],
    );
    assert_none(
        MSP430,
        &["mov r13, &0x130 | mov r14, &0x138 | mov r13, &0x138 | mov &0x13a, r11 | ret"],
    );
}

#[test]
fn a_push_may_have_other_uses() {
    assert_none(
        AVR,
        &[
            "push r16 | tst r22 | breq 1f | ldi r16, 1 | add r20, r16 | 1: pop r16 | ret",
            "push r16 | tst r22 | breq 1f | rcall 2f | 1: pop r16 | ret | 2: inc r16 | WORK",
            "push r22 | pop r20 | ret",
            "push r0 | in r24, 0x3d | in r25, 0x3e | rcall 1f | pop r0 | ret | 1: movw r30, r24 | std Z+1, r22 | WORK",
        ],
    );
    assert_none(
        MSP430,
        &[
            "push r11 | call #1f | pop r11 | ret | 1: add 2(sp), r13 | ret",
            "push r10 | add 4(sp), r13 | pop r10 | ret",
            "push r10 | tst r13 | jz 1f | pop r10 | ret | 1: incd sp | ret",
        ],
    );
}

#[test]
fn a_cheaper_instruction_must_do_the_same() {
    assert_none(
        AVR,
        &[
            "mov r19, r22 | mov r20, r23 | ret",
            "mov r18, r22 | inc r23 | mov r19, r23 | ret",
            "mov r18, r22 | add r20, r19 | mov r19, r23 | ret",
            "movw r26, r24 | ld r22, X | adiw r26, 1 | adc r20, r1 | movw r24, r26 | ret",
        ],
    );
    assert_none("attiny26", &["mov r18, r22 | mov r19, r23 | ret"]);
    assert_none(
        MSP430,
        &[
            "and #0xfffe, r13 | adc r14 | ret",
            "push #4 | pop r13 | ret",
            "mov r13, 0(r12) | ret",
            "mov @r12, r13 | inc r12 | ret",
        ],
    );
}

#[test]
fn a_loop_that_does_more_is_no_shift() {
    assert_none(
        AVR,
        &[
            // On zeros, these look like shifts.
            "ldi r30, 5 | 1: lsl r22 | adc r23, r20 | dec r30 | brne 1b | ret",
            "ldi r30, 5 | 1: lsl r22 | brcc 2f | eor r22, r20 | 2: dec r30 | brne 1b | ret",
            "mov r1, r20 | ldi r30, 5 | 1: lsl r22 | adc r22, r1 | dec r30 | brne 1b | clr r1 | ret",
            // The last carry is used.
            "ldi r30, 5 | 1: lsl r22 | dec r30 | brne 1b | adc r20, r1 | ret",
            "ldi r30, 50 | 1: dec r30 | brne 1b | ret",
        ],
    );
}

#[test]
fn a_table_that_any_code_writes_stays_in_ram() {
    let table = ".data | .type table, @object | table: .fill 16, 1, 7 | .size table, 16";
    for code in [
        "lds r22, table | ldi r30, 7 | sts table + 1, r30 | ret",
        "lds r22, table | ret | .global g | g: movw r30, r24 | subi r30, lo8(-(table)) | sbci r31, hi8(-(table)) | st Z, r22 | ret",
    ] {
        assert_none(AVR, &[&format!("{code} | {table}")]);
    }
}

//! Blocks that events stop in the middle, and that go on afterwards or never do.

use avrhash_sim_core::{Arrival, Program};

use crate::asm::*;
use crate::bench::Engines;
use crate::io::*;

/// Sums, accesses, a call, a read of the flash and of a port, and a part with interrupts off.
fn busy_loop() -> Vec<u16> {
    let function = code![two(ADD, 2, 3), two(ADC, 4, 2), one(ROR, 5), RET];
    let lap = code![
        ldi_pair(Y, 0x200),
        [
            two(ADD, 6, 2),
            two(ADC, 7, 6),
            two(ADC, 8, 7),
            two(EOR, 3, 8)
        ],
        indirect(ST, 7, Y, Mode::Increment),
        indirect(LD, 9, Y, Mode::Plus(3)),
        two(SBRC, 6, 1),
        one(INC, 3),
        one(LPM_Z, 10),
        two(SUB, 2, 10),
        out(PORTB - PORTS, 2),
        get(11, TCNT0),
        two(SBC, 3, 11),
        [CLI, one(DEC, 12), SEI],
        two(MUL, 2, 3),
    ];
    let (length, skip) = (lap.len() as i32, function.len() as i32);
    let (call, back) = (
        relative(RCALL, -1 - length - skip),
        relative(RJMP, -2 - length),
    );
    code![relative(RJMP, skip), function, lap, call, back]
}

fn ticking(period: u16, handler: &[u16], main: &[u16]) -> Program {
    let timer = code![
        set(TCCR0A, 2),
        set(OCR0A, period - 1),
        set(TIMSK0, 2),
        set(TCCR0B, 1),
        SEI
    ];
    with_handler(UNO, TIMER0_COMPA, handler, &code![timer, main.to_vec()])
}

/// Mixes the flags that it finds into r21, and leaves the return address in r23:r22.
fn handler(before_return: &[u16]) -> Vec<u16> {
    code![
        input(20, SREG),
        [one(POP, 23), one(POP, 22)],
        [two(ADD, 21, 20), one(SWAP, 21), two(EOR, 21, 22)],
        before_return.to_vec(),
        [one(PUSH, 22), one(PUSH, 23)],
        out(SREG, 20),
        RETI
    ]
}

fn interrupts(engines: &Engines) -> u64 {
    let nodes = engines.0[0].counters().nodes;
    let handlers = nodes.iter().filter(|it| it.arrival == Arrival::Interrupt);
    handlers.map(|node| node.calls).sum()
}

#[test]
fn an_interrupt_finds_the_exact_state_at_every_instruction() {
    for period in (24..64).step_by(3).chain([160]) {
        let mut engines = Engines::new(&ticking(period, &handler(&[]), &busy_loop()));
        engines.run_to(u64::from(period) * 3000, &format!("period {period}"));
        assert!(interrupts(&engines) > 2900, "period {period}");
    }
}

#[test]
fn a_limit_stops_after_every_instruction() {
    let mut engines = Engines::new(&ticking(97, &handler(&[]), &busy_loop()));
    for limit in (1..300).chain(100_000..100_300) {
        engines.run_to(limit, "the loop");
    }
}

#[test]
fn a_block_that_never_goes_on_is_counted_as_far_as_it_ran() {
    let main = code![[two(ADD, 2, 3); 40], relative(RJMP, -41)];
    // The loop's first word, after the 0x80 below `main` and the 13 that start the timer.
    let restart = handler(&ldi_pair(22, 0x80 + 13));
    for period in [31, 47, 250] {
        let mut engines = Engines::new(&ticking(period, &restart, &main));
        engines.run_to(100_000, &format!("period {period}"));
        assert!(interrupts(&engines) > 390, "period {period}");
    }
}

//! Compiled code reaches ports without the bus, and must leave them as the stepper does.

use avrhash_sim_core::{Machine, Observer, Touched};
use avrhash_tests::load_words;
use fastrand::Rng;

use crate::asm::*;
use crate::bench::Engines;
use crate::io::*;

/// A chip, the registers of its pins and some that only hold values, and those that make
/// something watch the pins.
#[rustfmt::skip]
const CHIPS: [(&str, &[u16], &[u16]); 4] = [
    ("atmega328p", &[0x23, 0x24, 0x25, 0x26, 0x27, 0x28, 0x29, 0x2a, 0x2b, 0x3e], &[0x3d, 0x55, 0x68, 0x69, 0x6b, 0x6c]),
    ("atmega128", &[0x36, 0x37, 0x38, 0x39, 0x3a, 0x3b, 0x30, 0x31, 0x32], &[0x40, 0x59, 0x6a]),
    ("atmega4809", &[0, 1, 2, 0x1c, 0x400, 0x401, 0x403, 0x404, 0x406, 0x407, 0x408], &[0x34, 0x409, 0x410, 0x411]),
    ("atxmega32a4", &[0, 0x10, 0x11, 0x12, 0x600, 0x603, 0x604, 0x605, 0x607, 0x608], &[0xa2, 0xb2, 0x609, 0x60a, 0x610]),
];
const IO_BYTES: u32 = 0x100;

struct Marks(Touched);

impl Observer for Marks {
    fn touched(&mut self) -> Option<&mut Touched> {
        Some(&mut self.0)
    }
}

/// Accesses with no gap between them, so that a pin is also read in the cycle after its change.
fn access(rng: &mut Rng, ports: &[u16], watchers: &[u16]) -> Vec<u16> {
    let (address, register) = (ports[rng.usize(..ports.len())], rng.u16(20..24));
    let port = address.checked_sub(if ports[0] == 0 { 0 } else { PORTS });
    match (rng.u8(..12), port.filter(|&port| port < 0x20)) {
        (0..2, Some(port)) => code![out(port, register), input(20, port ^ 1)],
        (2, Some(port)) => code![port_bit([SBI, CBI][rng.usize(..2)], port, rng.u16(..8))],
        (3, Some(port)) => code![port_bit(SBIS, port, rng.u16(..8)), one(INC, 22)],
        (4..7, _) => code![get(20, address), two(ADD, 21, 20), one(SWAP, 21)],
        // Only once r25 has grown, when the code has long been compiled.
        (7, _) => code![
            two(SBRC, 25, 7),
            one(STS, 22),
            watchers[rng.usize(..watchers.len())]
        ],
        _ => code![two(ADC, 23, 21), one(STS, register), address],
    }
}

#[test]
fn the_engines_agree_on_pins_whether_or_not_they_are_watched() {
    for (mcu, ports, watchers) in CHIPS {
        for seed in 0..12 {
            let mut rng = Rng::with_seed(seed);
            let lap = (0..30).flat_map(|_| access(&mut rng, ports, watchers));
            let count = code![
                immediate(SUBI, 24, 0x40),
                immediate(SBCI, 25, 0xff),
                one(INC, 22)
            ];
            let lap = code![count, Vec::from_iter(lap)];
            let back = relative(RJMP, -1 - lap.len() as i32);
            let vectors = code![relative(RJMP, 0xff), [RETI; 0xff]];
            let start = code![vectors, set_stack_pointer(stack_of(mcu)), SEI];
            let program = load_words(mcu, &[(0, &code![start, lap, back])]);
            let origin = program.device().data_origin;
            let mut engines = Engines::new(&program);
            for limit in [9000, 30_000, 45_000] {
                engines.all(&format!("{mcu}, seed {seed}"), |machine: &mut Machine| {
                    machine.set_cycle_limit(limit);
                    let mut marks = (seed % 2 == 1).then(|| Marks(Touched::new(program.device())));
                    let stop = machine.run_with(&mut marks);
                    let touched =
                        marks.map(|Marks(it)| Vec::from_iter(it.loaded().chain(it.stored())));
                    let first = origin + PORTS as u32;
                    (
                        stop,
                        machine.read(first..first + IO_BYTES),
                        machine.notes().to_vec(),
                        touched,
                    )
                });
            }
        }
    }
}

fn stack_of(mcu: &str) -> u16 {
    (load_words(mcu, &[(0, &[HALT])]).device().ram.end - 1) as u16
}

#[test]
fn a_compiled_write_shows_on_its_pin_one_cycle_late() {
    let (pins, port) = (PINB - PORTS, PORTB - PORTS);
    let lap = code![
        one(INC, 20),
        out(port, 20),
        input(21, pins),
        input(22, pins),
        relative(RJMP, -5)
    ];
    let program = load_words(UNO, &[(0, &code![set(DDRB, 0xff), lap])]);
    let mut engines = Engines::new(&program);
    engines.run_to(3 + 6 * (256 * 20 + 7), "the loop");
    assert_eq!([20, 21, 22].map(|it| engines.0[0].register(it)), [7, 6, 7]);
}

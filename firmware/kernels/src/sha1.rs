//! SHA-1's compression function for AVR, fully unrolled (FIPS 180-4, section 6.1.2).
//!
//! The schedule runs first, in an order that loads 67 words where counting upwards loads 109. `MUL`
//! gives a ⋘ 5, and one more bit a ⋘ 30, so the next round's f can be made early, in the registers
//! of a.

use std::array;
use std::cmp::Reverse;

use crate::compiler::{Findings, Frame, Limb, Listing, Program, Target, Value};
use crate::{Generator, findings};

pub(super) const GENERATORS: &[Generator] = &[Generator::searched(
    findings!("sha1.fast@atmega128"),
    source,
    |findings, extent| program(findings, extent.rounds(ROUNDS, 2)),
)];

const ABOUT: &str = "\
SHA-1's compression function, fully unrolled. Not re-entrant.

The message schedule comes first, in an order that finds most of its operands in
registers. MUL gives a <<< 5, and one more bit to the left gives a <<< 30. So
the next round's f can be made early, in the registers of a.";

const ROUNDS: usize = 80;
const K: [u64; 4] = [0x5a82_7999, 0x6ed9_eba1, 0x8f1b_bcdc, 0xca62_c1d6];

/// How far back the terms of the schedule lie.
const AGES: [usize; 4] = [3, 8, 14, 16];

/// Words that are 3, 5 or 8 apart share terms. In this order, seven words of registers leave
/// 67 loads of a word, where counting upwards leaves 109.
#[rustfmt::skip]
const SCHEDULE_ORDER: [usize; 64] = [
    18, 21, 16, 24, 19, 27, 22, 30, 17, 25, 33, 20, 28, 36, 23, 31, 39, 26, 34, 42, 29, 37, 45, 32,
    40, 48, 35, 43, 51, 38, 46, 54, 41, 49, 57, 44, 52, 47, 55, 50, 58, 53, 61, 56, 59, 64, 67, 62,
    70, 65, 73, 60, 68, 63, 71, 76, 79, 66, 74, 69, 72, 75, 78, 77,
];

type Word = Value<4>;

fn source(findings: &Findings) -> String {
    let mut out = Listing::new(Target::Avr, ABOUT);
    program(findings, ROUNDS).write_function(&mut out, "sha1_compress");
    out.finish()
}

/// A search needs the whole schedule, but only some of the `rounds`.
fn program(findings: &Findings, rounds: usize) -> Program {
    let mut program = Program::new(Target::Avr, Frame::Static("sha1_scratch"), findings).in_pairs();
    let p = &mut program;
    let [state, block] = p.region("load", |p| p.pointer_arguments());
    let w = p.region("schedule", |p| schedule(p, block));

    p.barrier();
    // From here on b is held as b <<< 30, and e has f(b, c, d) added to it.
    let [mut a, mut b, mut c, mut d, mut e] = p.region("load", |p| {
        let [a, b, c, d, e] = array::from_fn(|index| p.loaded(state, 4 * index));
        let rotated = p.rotate_left(b, 30);
        let f = f(p, 0, b, c, d);
        [a, rotated, c, d, p.add(e, f)]
    });
    p.region("rounds", |p| {
        for t in 0..rounds {
            let sum = p.add_constant(w[t], K[t / 20]);
            let sum = p.add(sum, e);
            let rotated = p.rotate_left_by_multiplying(a, 5);
            let sum = p.add(sum, rotated);
            [a, b, c, d, e] = if t + 1 < ROUNDS {
                let rotated = p.rotate_left(rotated, 25);
                let f = f(p, t + 1, a, b, c);
                [sum, rotated, b, c, p.add(d, f)]
            } else {
                [sum, a, b, c, d]
            };
        }
        for &word in &w[rounds..] {
            a = p.add(a, word);
        }
    });
    p.region("feed-forward", |p| {
        for (index, word) in [a, b, c, d, e].into_iter().enumerate() {
            let old = p.input(state, 4 * index);
            let sum = p.add(word, old);
            p.store(state, 4 * index, sum);
        }
    });
    program
}

/// W\[t\] = (W\[t − 3\] ⊕ W\[t − 8\] ⊕ W\[t − 14\] ⊕ W\[t − 16\]) ⋘ 1.
fn schedule(p: &mut Program, block: Limb) -> Vec<Word> {
    // Those from 16 on are replaced before they are read.
    let mut w: Vec<Word> = (0..ROUNDS)
        .map(|t| p.input(block, 4 * (t % 16)).reversed())
        .collect();
    for (place, t) in SCHEDULE_ORDER.into_iter().enumerate() {
        // The sum takes the registers of the term that is needed last.
        let needs = |word: usize, later: &usize| AGES.contains(&later.wrapping_sub(word));
        let mut terms = AGES.map(|age| t - age);
        terms.sort_by_key(|&word| {
            let wait = SCHEDULE_ORDER[place + 1..]
                .iter()
                .position(|later| needs(word, later));
            Reverse(wait.unwrap_or(usize::MAX))
        });
        terms.swap(0, p.choose(&format!("first term of W[{t}]"), &[0, 1, 2]));
        p.task(format!("W[{t}]"));
        let sum = Word::by_parts(|part| {
            let [first, rest @ ..] = terms.map(|word| w[word].part(part));
            rest.into_iter().fold(first, |sum, term| p.xor(sum, term))
        });
        w[t] = p.rotate_left(sum, 1);
    }
    w
}

/// Round `t`'s function, for which b is not needed again.
fn f(p: &mut Program, t: usize, b: Word, c: Word, d: Word) -> Word {
    match t / 20 {
        0 => p.region("Ch", |p| {
            let differ = p.xor(c, d);
            let chosen = p.and(b, differ);
            p.xor(chosen, d)
        }),
        2 => p.region("Maj", |p| {
            let (first, second) = (p.xor(b, c), p.xor(d, c));
            let outvoted = p.and(first, second);
            p.xor(outvoted, c)
        }),
        _ => p.region("Parity", |p| {
            let sum = p.xor(b, c);
            p.xor(sum, d)
        }),
    }
}

//! The hardware multipliers, against wide arithmetic.

use fastrand::Rng;

use crate::asm::*;
use crate::bench::*;

const EDGES: [u32; 6] = [0, 1, 0x7fff_7fff, 0x8000_8000, 0xffff_ffff, 0x8000_0000];

/// The result and SUMEXT of MPY, MPYS, MAC or MACS, by its number.
fn model(operation: u32, operands: [(u32, u32); 2], earlier: u64) -> (u64, u16) {
    let (is_signed, accumulates) = (operation & 1 == 1, operation >= 2);
    let [a, b] = operands.map(|(value, bits)| {
        let value = i128::from(value) % (1 << bits);
        if is_signed && value >= 1 << (bits - 1) {
            value - (1 << bits)
        } else {
            value
        }
    });
    let range = 1_i128 << (2 * operands[0].1.max(operands[1].1));
    let sum = a * b
        + if accumulates {
            i128::from(earlier) % range
        } else {
            0
        };
    let result = sum.rem_euclid(range);
    let extension = match is_signed {
        true if result >= range / 2 => 0xffff,
        true => 0,
        false => (sum >= range).into(),
    };
    (result as u64, extension)
}

fn check(mcu: &str, base: u32, widths: [u32; 2]) {
    let mut rng = Rng::with_seed(base.into());
    let mut number = || {
        if rng.bool() {
            EDGES[rng.usize(..6)]
        } else {
            rng.u32(..)
        }
    };
    let (result, words) = if widths == [16, 16] {
        (base + 0x0a, 2)
    } else {
        (base + 0x24, 4)
    };
    for operation in (0..4).cycle().take(80) {
        let (a, b, earlier) = (
            number(),
            number(),
            u64::from(number()) << 32 | u64::from(number()),
        );
        let preset = |word| poke(result + 2 * word, (earlier >> (16 * word)) as u32);
        let mut body: Vec<_> = (0..words).map(preset).collect();
        let places = [(2 * operation, 0x10 + 4 * operation), (0x08, 0x20)];
        for ((value, bits), (short, long)) in [a, b].into_iter().zip(widths).zip(places) {
            body.push(match bits {
                16 => poke(base + short, value),
                _ => [poke(base + long, value), poke(base + long + 2, value >> 16)].concat(),
            });
        }
        body.push(peek(base + 0x0e, 4));
        let ended = run(mcu, &body);
        let got = ended.words(result, words).into_iter().rev();
        let got = got.fold(0, |all, word| all << 16 | u64::from(word));
        let expected = model(operation, [(a, widths[0]), (b, widths[1])], earlier);
        assert_eq!(
            (got, ended.registers([4])[0] as u16),
            expected,
            "{operation} {a:#x} {b:#x}"
        );
    }
}

#[test]
fn sixteen_bits_in_all_four_operations() {
    check(F1611, 0x130, [16, 16]);
    check(FR5969, 0x4c0, [16, 16]);
}

#[test]
fn mpy32_in_every_pair_of_widths() {
    for widths in [[32, 16], [16, 32], [32, 32]] {
        check(F5529, 0x4c0, widths);
    }
}

#[test]
fn the_first_operand_stays_and_only_the_1xx_does_not_extend_a_bytes_sign() {
    for (mcu, base, high) in [
        (F1611, 0x130, 0),
        (F2618, 0x130, 0xffff),
        (F5529, 0x4c0, 0xffff),
    ] {
        let twice = [poke(base + 8, 5), poke(base + 8, 3)].concat();
        let body = [
            poke_byte(base + 2, 0xff),
            twice,
            peek(base + 0x0a, 4),
            peek(base + 0x0c, 5),
        ];
        let low = if high == 0 { 3 * 255 } else { 0xfffd };
        assert_eq!(run(mcu, &body).registers([4, 5]), [low, high]);
    }
}

#[test]
fn fractions_are_doubled_and_overflows_saturate_as_they_are_read() {
    const FRACTIONAL: u32 = 4;
    const SATURATE: u32 = 8;
    for (mode, earlier, [first, second], result) in [
        (FRACTIONAL, 0, [0x4000, 0x4000], 0x2000_0000_u32),
        (FRACTIONAL, 0, [0x8000, 0x8000], 0x8000_0000),
        (FRACTIONAL | SATURATE, 0, [0x8000, 0x8000], 0x7fff_ffff),
        (SATURATE, 0x7fff_fa60, [0x0050, 0x0012], 0x7fff_ffff),
        (SATURATE, 0x8000_0000, [1, 0xffff], 0x8000_0000),
        (SATURATE, 5, [1, 0xffff], 4),
    ] {
        let body = [
            [
                poke(0x4ca, earlier),
                poke(0x4cc, earlier >> 16),
                poke(0x4ec, mode),
            ]
            .concat(),
            [
                poke(0x4c6, first),
                poke(0x4c8, second),
                peek(0x4ca, 4),
                peek(0x4cc, 5),
            ]
            .concat(),
        ];
        assert_eq!(
            run(F5529, &body).registers([4, 5]),
            [result & 0xffff, result >> 16]
        );
    }
}

#[test]
fn mpyc_differs_from_the_sign_only_when_a_signed_sum_overflows() {
    const MACS: u32 = 0x4c6;
    for (earlier, term, [carry, sign]) in [
        (5, -3_i32, [0, 0]),
        (3, -5, [1, 0xffff]),
        (-3, 5, [0, 0]),
        (-5, 3, [1, 0xffff]),
        (-5, -3, [1, 0xffff]),
        (i32::MAX, 1, [0, 0xffff]),
        (i32::MIN, -1, [1, 0]),
    ] {
        let body = [
            poke(0x4ca, earlier as u32),
            poke(0x4cc, earlier as u32 >> 16),
            poke(MACS, term as u32),
            poke(0x4c8, 1),
            peek(0x4ec, 4),
            peek(0x4ce, 5),
        ];
        let [control, extension] = run(F5529, &body).registers([4, 5]);
        assert_eq!([control & 1, extension], [carry, sign], "{earlier} {term}");
    }
}

#[test]
fn a_byte_as_the_high_word_makes_an_operand_of_24_bits() {
    // The figures of SLAU367P, section 5.2.5.
    let body = [
        poke(0x4d0, 0x52c5),
        poke(0x4d2, 0x6153),
        poke(0x4e0, 0x01ab),
        poke_byte(0x4e2, 0x23),
    ];
    let result = run(FR5969, &body).words(0x4e4, 4);
    assert_eq!(result, [0x0e97, 0xa6ea, 0x4f06, 0x000d]);
}

/// Compiled code writes the multiplier without the bus. A write that it made twice would add twice.
#[test]
fn a_hot_loop_accumulates_each_product_once() {
    const MAC: u32 = 0x4c4;
    let lap = [
        two(MOV, W, R(4), Abs(MAC)),
        two(MOV, B, R(5), Abs(0x4c8)),
        // Its two words are OP2, and then RESLO.
        two(MOV, Xa, R(6), Abs(0x4c8)),
        two(ADD, W, Abs(0x4ca), R(7)),
        two(ADDC, W, Abs(0x4cc), R(8)),
        two(ADD, W, R(7), R(6)),
        two(XOR, W, R(7), Abs(MAC)),
        two(ADD, W, Imm(77), R(5)),
        two(SUB, W, Gen(1), R(4)),
    ]
    .concat();
    let back = jump(JNE, -1 - lap.len() as i32);
    let [left, sum] = run(F5529, &[set(4, 3000), set(6, 12345), lap, back]).registers([4, 7]);
    assert!(left == 0 && sum != 0);
}

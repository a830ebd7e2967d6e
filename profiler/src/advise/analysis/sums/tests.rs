use avrhash_sim_core::isa::Operator::{self, *};

use super::{Sum, Sums, Unknown};

fn evaluate(sums: &Sums, sum: Sum, inputs: &[u32]) -> i64 {
    let of = |sum| evaluate(sums, sum, inputs);
    let part = |&(unknown, factor): &(u32, i64)| {
        let value = match sums.unknowns[unknown as usize].0 {
            Unknown::Given(slot) => inputs[usize::from(slot)].into(),
            Unknown::Quotient(a, bits) => of(a) >> bits,
            Unknown::IsZero(a) => (of(a) as u32 == 0).into(),
            Unknown::HighAnd(a, b) => ((of(a) & of(b)) as u32 >> 16).into(),
            Unknown::Result(operator, a, b) => operator.apply(of(a) as u32, of(b) as u32).into(),
            other => unreachable!("{other:?}"),
        };
        factor * value
    };
    sum.constant + sums.parts(sum).iter().map(part).sum::<i64>()
}

#[test]
fn a_sum_has_the_value_of_its_expression_and_keeps_its_bounds() {
    const OPERATORS: [Operator; 11] = [Add, Add, Sub, Sub, Mul, And, And, Or, Xor, Shl, Shr];
    const NUMBERS: [u32; 10] = [0, 1, 2, 0x80, 0xff, 0xff00, 0xffff, 0xf_ffff, !1, !0];
    const MASKS: [u32; 4] = [1, 0xff, 0xff, 0xffff];
    let mut random = fastrand::Rng::with_seed(1);
    for _ in 0..4000 {
        let mut sums = Sums::new();
        let inputs = MASKS.map(|mask| [0, mask, random.u32(..=mask)][random.usize(..3)]);
        let given = |slot: usize| sums.unknown(Unknown::Given(slot as u8), MASKS[slot]);
        let mut values: Vec<_> = (0..4).map(given).zip(inputs).collect();
        for _ in 0..12 {
            let operator = OPERATORS[random.usize(..OPERATORS.len())];
            let constant = |number: u32| (Sum::of(number.into()), number);
            let a = values[random.usize(values.len().saturating_sub(5)..values.len())];
            let b = match operator {
                Shl | Shr => constant([1, 4, 8, 8, 16, 31][random.usize(..6)]),
                _ if random.bool() => constant(NUMBERS[random.usize(..NUMBERS.len())]),
                _ => values[random.usize(..values.len())],
            };
            let (sum, number) = (sums.apply(operator, a.0, b.0), operator.apply(a.1, b.1));
            let (value, (low, high)) = (evaluate(&sums, sum, &inputs), sums.bounds(sum));
            assert_eq!(value as u32, number, "{operator:?} of {a:?} and {b:?}");
            assert!((low..=high).contains(&value.into()));
            values.push((sum, number));
        }
    }
}

//! clang adds long words on an MSP430 without the carry flag: it compares the low sum with one of
//! its terms, and adds the outcome to the high sum. This reads that as one chain of carries.

use crate::tune::graph::{Bit, CARRY, Graph, Limb, Node};

/// [`Graph::sum`], which sees through both halves of that.
pub fn sum(graph: &mut Graph, a: &Limb, b: &Limb, carry_in: Bit) -> (Limb, Bit) {
    let plain = graph.sum(a, b, carry_in);
    if graph.bits < 16 {
        return plain;
    }
    let seen = [(a, b), (b, a)].into_iter().find_map(|(first, second)| {
        let (x, y, carry) = terms(graph, first)?;
        match (carry, carry_in) {
            // (x + y) − x borrows just if x + y carried.
            (Bit::ZERO, Bit::ONE) => {
                let other = [(x, y), (y, x)]
                    .into_iter()
                    .find(|it| graph.not(&it.0) == *second)?
                    .1;
                Some((other, !graph.simplest(Bit::of(node(first)?, CARRY))))
            }
            (Bit::ZERO, Bit::ZERO) => {
                let ([x, y], carry) = match (as_carry(second), as_carry(&x), as_carry(&y)) {
                    (Some(carry), ..) => ([x, y], carry),
                    (_, Some(carry), _) => ([y, *second], carry),
                    (_, _, carry) => ([x, *second], carry?),
                };
                Some((graph.sum(&x, &y, carry).0, plain.1))
            }
            _ => None,
        }
    });
    seen.unwrap_or(plain)
}

fn node(limb: &Limb) -> Option<usize> {
    limb.iter()
        .find(|it| it.constant().is_none())
        .map(|it| it.node())
}

/// The operands of the sum that a limb is.
fn terms(graph: &Graph, limb: &Limb) -> Option<(Limb, Limb, Bit)> {
    let id = node(limb).filter(|&it| graph.limb_of(it) == *limb)?;
    match *graph.node(id) {
        Node::Sum(x, y, carry) => Some((x, y, carry)),
        _ => None,
    }
}

/// The carry that a limb is, as the number 0 or 1.
fn as_carry(limb: &Limb) -> Option<Bit> {
    let is_one_bit = limb[1..].iter().all(|&bit| bit == Bit::ZERO);
    (is_one_bit && limb[0].index() == CARRY).then_some(limb[0])
}

//! Writes each function of up to three limbs with the fewest operations, as for Ch and Maj.

use std::sync::LazyLock;

use super::netlist::{Gate, Net, Netlist};
use crate::tune::graph::Logic;

/// A function of three inputs, by its eight values.
type Truth = u8;
const INPUTS: [Truth; 3] = [0xaa, 0xcc, 0xf0];

#[derive(Clone, Copy)]
enum Recipe {
    Constant,
    Input(usize),
    Not(Truth),
    Logic(Logic, Truth, Truth),
}

fn apply(logic: Logic, a: Truth, b: Truth) -> Truth {
    match logic {
        Logic::And => a & b,
        Logic::Or => a | b,
        Logic::Xor => a ^ b,
    }
}

/// The cheapest expression of each function, with its number of operations.
static RECIPES: LazyLock<[(u8, Recipe); 256]> = LazyLock::new(|| {
    let mut best = [(u8::MAX / 4, Recipe::Constant); 256];
    (best[0].0, best[0xff].0) = (0, 0);
    for (index, truth) in INPUTS.into_iter().enumerate() {
        best[usize::from(truth)] = (0, Recipe::Input(index));
    }
    loop {
        let known = best;
        let mut has_improved = false;
        let mut offer = |truth: Truth, cost, recipe| {
            if cost < best[usize::from(truth)].0 {
                (best[usize::from(truth)], has_improved) = ((cost, recipe), true);
            }
        };
        for (a, (first, _)) in (0..=0xff).zip(known) {
            offer(!a, first + 1, Recipe::Not(a));
            for (b, (second, _)) in (0..a).zip(known) {
                for logic in [Logic::Xor, Logic::And, Logic::Or] {
                    offer(
                        apply(logic, a, b),
                        first + second + 1,
                        Recipe::Logic(logic, a, b),
                    );
                }
            }
        }
        if !has_improved {
            return best;
        }
    }
});

/// Gates that feed nothing else, as a function of the nets that feed them.
#[derive(Clone)]
struct Cone {
    leaves: Vec<Net>,
    gates: u8,
}

pub fn simplified(old: &Netlist) -> Netlist {
    let uses = old.uses();
    let mut cones: Vec<Vec<Cone>> = vec![Vec::new(); old.gates.len()];
    old.rewritten(|new, renamed, net| {
        let (Gate::Not(_) | Gate::Logic(..)) = old.gates[net] else {
            return None;
        };
        let mut all = vec![Cone {
            leaves: Vec::new(),
            gates: 1,
        }];
        for operand in old.gates[net].operands() {
            let leaf = Cone {
                leaves: vec![operand],
                gates: 0,
            };
            let inner = cones[operand].iter().filter(|_| uses[operand] == 1);
            let joined = inner.chain([&leaf]).flat_map(|one| {
                all.iter().map(|other| {
                    let mut leaves = [&one.leaves[..], &other.leaves].concat();
                    leaves.sort_unstable();
                    leaves.dedup();
                    Cone {
                        leaves,
                        gates: one.gates.saturating_add(other.gates),
                    }
                })
            });
            all = joined
                .filter(|it| it.leaves.len() <= INPUTS.len())
                .take(16)
                .collect();
        }
        let savings = all.iter().map(|cone| {
            let truth = truth(old, net, &cone.leaves);
            (
                cone.gates.saturating_sub(RECIPES[usize::from(truth)].0),
                truth,
                cone,
            )
        });
        let best = savings.filter(|it| it.0 > 0).max_by_key(|it| it.0);
        let made = best.map(|(_, truth, cone)| {
            let leaves: Vec<_> = cone.leaves.iter().map(|&it| renamed[it]).collect();
            make(new, truth, &leaves)
        });
        cones[net] = all;
        made
    })
}

/// An MSP430 has one instruction for x ∧ ¬y, and one for x ∧ 255 that needs no constant.
pub fn with_msp430_idioms(old: &Netlist) -> Netlist {
    old.rewritten(|new, renamed, net| {
        let Gate::Logic(Logic::And, [a, b]) = old.gates[net] else {
            return None;
        };
        [(a, b), (b, a)].into_iter().find_map(|(kept, other)| {
            let gate = match old.gates[other] {
                Gate::Not(cleared) => Gate::Without([renamed[kept], renamed[cleared]]),
                Gate::Constant(0xff) => Gate::ByteXor([renamed[kept], new.constant(0)]),
                _ => return None,
            };
            Some(new.add(gate))
        })
    })
}

fn truth(netlist: &Netlist, net: Net, leaves: &[Net]) -> Truth {
    let of = |net| truth(netlist, net, leaves);
    match (leaves.iter().position(|&it| it == net), &netlist.gates[net]) {
        (Some(index), _) => INPUTS[index],
        (_, &Gate::Logic(logic, [a, b])) => apply(logic, of(a), of(b)),
        (_, gate) => !of(gate.operands()[0]),
    }
}

fn make(netlist: &mut Netlist, truth: Truth, leaves: &[Net]) -> Net {
    match RECIPES[usize::from(truth)].1 {
        Recipe::Constant => netlist.constant(if truth == 0 { 0 } else { netlist.ones() }),
        // The cheapest expression of a function has no input that it does not depend on.
        Recipe::Input(index) => leaves[index],
        Recipe::Not(a) => {
            let a = make(netlist, a, leaves);
            netlist.not(a)
        }
        Recipe::Logic(logic, a, b) => {
            let (a, b) = (make(netlist, a, leaves), make(netlist, b, leaves));
            netlist.logic(logic, a, b)
        }
    }
}

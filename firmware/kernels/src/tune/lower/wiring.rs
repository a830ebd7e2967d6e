//! Makes a limb whose bits come from all over: by masks, funnel shifts and single bits.

use super::netlist::{Gate, Net, Netlist};
use crate::compiler::Target;
use crate::tune::graph::Logic;

/// Where one bit of the limb comes from.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Wire {
    pub net: Net,
    /// `None` if all bits of the net are the same.
    pub index: Option<u8>,
    /// The bits of the net that are known to be 0.
    pub zeros: u16,
}

/// Bits that come from one net by one shift.
#[derive(Clone, Copy)]
struct Group {
    net: Net,
    /// To the right if positive.
    shift: i8,
    mask: u16,
    /// The bits that the shift may leave set.
    possible: u16,
    zeros: u16,
}

impl Group {
    /// Whether the half that a shift by half a limb loses is 0 anyway.
    fn is_half(&self, bits: i8) -> bool {
        let low_half = (1 << (bits / 2)) - 1;
        let lost = if self.shift > 0 {
            low_half
        } else {
            low_half << (bits / 2)
        };
        self.zeros & lost == lost
    }
}

/// Fewer bits than this are quicker one by one, with BST and BLD.
const LEAST_SHIFTED: u32 = 3;

/// The limb with these bits, and 0 in the others.
pub fn gather(netlist: &mut Netlist, mut wires: [Option<Wire>; 16]) -> Net {
    spread_copies(netlist, &mut wires);
    let (bits, ones, moves_bits) = (
        netlist.target.limb_bits() as i8,
        netlist.ones(),
        netlist.target == Target::Avr,
    );
    let mut groups: Vec<Group> = Vec::new();
    for (at, wire) in (0..).zip(wires) {
        let Some(Wire { net, index, zeros }) = wire else {
            continue;
        };
        let shift = index.map_or(0, |index| index as i8 - at);
        match groups
            .iter_mut()
            .find(|it| (it.net, it.shift) == (net, shift))
        {
            Some(group) => group.mask |= 1 << at,
            None => groups.push(Group {
                net,
                shift,
                mask: 1 << at,
                zeros,
                possible: (u64::from(!zeros & ones) << 16 >> (16 + shift)) as u16 & ones,
            }),
        }
    }

    let zero = netlist.constant(0);
    let (mut result, mut singles, count) = (zero, Vec::new(), groups.len());
    while let Some(group) = groups.pop() {
        let other = groups
            .iter()
            .position(|it| (it.shift - group.shift).abs() == bits);
        let both: Vec<_> = [group]
            .into_iter()
            .chain(other.map(|it| groups.remove(it)))
            .collect();
        let (mask, possible) =
            (both.iter()).fold((0u16, 0), |all, it| (all.0 | it.mask, all.1 | it.possible));
        let side = |sign: i8| {
            both.iter()
                .find(|it| it.shift.signum() == sign)
                .map_or(zero, |it| it.net)
        };
        let shifted = match (group.shift.rem_euclid(bits) as u8, [side(1), side(-1)]) {
            (0, _) => group.net,
            _ if moves_bits
                && mask.count_ones() < LEAST_SHIFTED
                && (count > both.len() || mask != possible) =>
            {
                singles.extend(both);
                continue;
            }
            (by, [low, high])
                if by as i8 == bits / 2
                    && (low == high || both.len() == 1 && group.is_half(bits)) =>
            {
                netlist.add(Gate::Swap(group.net))
            }
            (by, pair) => netlist.add(Gate::Funnel(pair, by)),
        };
        let term = netlist.with_constant(
            Logic::And,
            shifted,
            if mask == possible { ones } else { mask },
        );
        result = netlist.logic(Logic::Xor, result, term);
    }
    for group in singles {
        for to in (0..8).filter(|to| group.mask >> to & 1 == 1) {
            let (bytes, from) = ([result, group.net], (to as i8 + group.shift) as u8);
            result = netlist.add(Gate::Insert { bytes, to, from });
        }
    }
    result
}

/// A bit that is wanted in several places, as a sign is, is spread over a limb first.
fn spread_copies(netlist: &mut Netlist, wires: &mut [Option<Wire>; 16]) {
    let (target, zero) = (netlist.target, netlist.constant(0));
    let highest = target.limb_bits() as u8 - 1;
    for at in 0..wires.len() {
        let Some(
            wire @ Wire {
                net,
                index: Some(index),
                ..
            },
        ) = wires[at]
        else {
            continue;
        };
        if wires.iter().filter(|it| **it == Some(wire)).count() >= LEAST_SHIFTED as usize {
            let top = match index {
                _ if index == highest => net,
                _ if target == Target::Msp430 => netlist.add(Gate::Funnel([zero, net], index + 1)),
                from => netlist.add(Gate::Insert {
                    bytes: [net; 2],
                    to: 7,
                    from,
                }),
            };
            let spread = netlist.add(Gate::Spread(top));
            // An MSP430 borrows when its carry is clear.
            let net = if target == Target::Avr {
                spread
            } else {
                netlist.not(spread)
            };
            let copies = wires.iter_mut().filter(|it| **it == Some(wire));
            copies.for_each(|it| {
                *it = Some(Wire {
                    net,
                    index: None,
                    zeros: 0,
                })
            });
        }
    }
}

//! Chooses how each word is shifted or rotated. Either target can go a bit at a time through the
//! carry. An AVR's MUL spreads a byte over two in any place, and an MSP430's SWPB moves by eight.

use rustc_hash::FxHashMap;

use super::netlist::{Gate, Net, Netlist};
use super::words::{Funnels, Word};
use crate::compiler::Target;
use crate::tune::graph::Logic;

/// How readily single bits are taken: while they cost no more than so many quarters of the other way.
pub type Bias = u32;
pub const ONLY_STEPS: Bias = 1 << 16;

pub fn expanded(old: &Netlist, bias: Bias) -> Netlist {
    let uses = old.uses();
    let (funnels, mut xor_uses) = (Funnels::of(old, &uses), vec![0; uses.len()]);
    for (gate, _) in old.gates.iter().zip(&uses).filter(|it| *it.1 != 0) {
        if let Gate::Logic(Logic::Xor, pair) = gate {
            pair.iter().for_each(|&it| xor_uses[it] += 1);
        }
    }
    // `None` for a funnel that is left to MUL, which is best done where it is needed.
    let mut made: FxHashMap<Net, Option<Net>> = FxHashMap::default();
    old.rewritten(|new, renamed, net| {
        let Gate::Funnel(pair, by) = old.gates[net] else {
            return None;
        };
        if !made.contains_key(&net) {
            let mut word = funnels.word_around(old, net, |it| !made.contains_key(&it));
            let keeps_limbs =
                (word.limbs.iter()).any(|&it| uses[it] > 2 && old.value(it).is_none());
            let feeds_xor = word
                .funnels
                .iter()
                .all(|&it| uses[it] == 1 && xor_uses[it] == 1);
            word.limbs.iter_mut().for_each(|it| *it = renamed[*it]);
            let parts = match old.target {
                Target::Avr => word.unless_multiplied(new, keeps_limbs, feeds_xor, bias),
                Target::Msp430 => Some(word.by_way_of_bytes(new, bias)),
            };
            for (index, &funnel) in word.funnels.iter().enumerate() {
                made.insert(funnel, parts.as_ref().map(|parts| parts[index]));
            }
        }
        Some(made[&net].unwrap_or_else(|| multiplied(new, pair.map(|it| renamed[it]), by)))
    })
}

fn multiplied(netlist: &mut Netlist, [low, high]: [Net; 2], by: u8) -> Net {
    let factor = netlist.constant(1 << (8 - by));
    let [low, high] = [(low, 1), (high, 0)].map(|(byte, part)| match netlist.value(byte) {
        Some(0) => byte,
        _ => {
            let product = netlist.add(Gate::Product([byte, factor]));
            netlist.add(Gate::Part(product, part))
        }
    });
    netlist.logic(Logic::Xor, low, high)
}

/// An MSP430's funnel shift by eight.
fn by_a_byte(netlist: &mut Netlist, low: Net, high: Net) -> Net {
    let mixed = match [low, high].map(|it| netlist.value(it) == Some(0)) {
        [true, true] => return low,
        [true, _] => netlist.with_constant(Logic::And, high, 0xff),
        [_, true] => {
            let swapped = netlist.add(Gate::Swap(low));
            return netlist.with_constant(Logic::And, swapped, 0xff);
        }
        _ if low == high => low,
        _ => {
            let difference = netlist.add(Gate::ByteXor([low.min(high), low.max(high)]));
            netlist.logic(Logic::Xor, low, difference)
        }
    };
    netlist.add(Gate::Swap(mixed))
}

impl Word {
    fn rotates(&self) -> bool {
        self.funnels.len() == self.limbs.len()
    }

    /// Whether its lowest and its highest limb are zeros that are shifted in, and need no register.
    fn zeros(&self, netlist: &Netlist) -> [bool; 2] {
        [0, self.limbs.len() - 1].map(|it| netlist.value(self.limbs[it]) == Some(0))
    }

    /// The cycles of single bits to the left, and to the right.
    fn step_cycles(&self, netlist: &Netlist) -> [usize; 2] {
        let (target, ring) = (netlist.target, usize::from(self.rotates()));
        let [lowest, highest] = self.zeros(netlist).map(usize::from);
        [
            (target.limb_bits() - self.by) * (self.limbs.len() + ring - lowest),
            self.by * (self.limbs.len() + target.either(2 * ring, 1) - highest),
        ]
    }

    /// The result of each funnel.
    fn stepped(&self, netlist: &mut Netlist) -> Vec<Net> {
        let ([left, right], [skips_lowest, skips_highest]) =
            (self.step_cycles(netlist), self.zeros(netlist));
        let (to_the_left, rotates, mut bytes) = (left < right, self.rotates(), self.limbs.clone());
        match to_the_left {
            true if skips_lowest => _ = bytes.remove(0),
            false if skips_highest => _ = bytes.pop(),
            _ => {}
        }
        for _ in 0..if to_the_left {
            netlist.target.limb_bits() - self.by
        } else {
            self.by
        } {
            let shift = netlist.add(Gate::Shift {
                to_the_left,
                rotates,
                bytes: bytes.clone(),
            });
            (bytes.iter_mut().enumerate())
                .for_each(|(part, it)| *it = netlist.add(Gate::Part(shift, part)));
        }
        let first = usize::from(to_the_left && !skips_lowest);
        (0..self.funnels.len())
            .map(|index| bytes[(first + index) % bytes.len()])
            .collect()
    }

    fn unless_multiplied(
        &self,
        netlist: &mut Netlist,
        keeps_limbs: bool,
        feeds_xor: bool,
        bias: Bias,
    ) -> Option<Vec<Net>> {
        let (count, length, zeros) = (self.funnels.len(), self.limbs.len(), self.zeros(netlist));
        if let (4, 1, Some(zero)) = (self.by, count, zeros.iter().position(|&it| it)) {
            let swapped = netlist.add(Gate::Swap(self.limbs[1 - zero]));
            return Some(vec![netlist.with_constant(
                Logic::And,
                swapped,
                [0xf0, 0x0f][zero],
            )]);
        }
        let ([left, right], zeros) = (
            self.step_cycles(netlist),
            zeros.into_iter().filter(|&it| it).count(),
        );
        let stepping = left.min(right) + if keeps_limbs { length.div_ceil(2) } else { 0 };
        let merging = count.saturating_sub(zeros) + if feeds_xor { 0 } else { count.div_ceil(2) };
        (4 * stepping <= bias as usize * (2 * (length - zeros) + merging))
            .then(|| self.stepped(netlist))
    }

    /// Moves by eight bits first, if that leaves enough fewer single ones.
    fn by_way_of_bytes(&self, netlist: &mut Netlist, bias: Bias) -> Vec<Net> {
        let (count, [left, right]) = (self.funnels.len(), self.step_cycles(netlist));
        let swapping = 4 * count - 2 * usize::from(count <= 2) + self.by.abs_diff(8) * (count + 1);
        if self.by != 8 && 4 * left.min(right) <= bias as usize * swapping {
            return self.stepped(netlist);
        }
        let (zero, mut limbs) = (netlist.constant(0), self.limbs.clone());
        match (self.rotates(), self.by) {
            (true, 8..) => limbs.push(limbs[0]),
            (true, _) => limbs.insert(0, limbs[count - 1]),
            (_, 8) => {}
            (_, 9..) => limbs.push(zero),
            _ => limbs.insert(0, zero),
        }
        let limbs = limbs
            .windows(2)
            .map(|pair| by_a_byte(netlist, pair[0], pair[1]))
            .collect();
        match (self.by + 8) % 16 {
            0 => limbs,
            by => Self {
                funnels: self.funnels.clone(),
                limbs,
                by,
            }
            .stepped(netlist),
        }
    }
}

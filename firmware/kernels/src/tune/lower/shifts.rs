//! Chooses how each word is shifted or rotated: a bit at a time through the carry, or by MUL,
//! which spreads a byte over two in any place and leaves it as it is.

use rustc_hash::FxHashMap;

use super::netlist::{Gate, Net, Netlist};
use crate::tune::graph::Logic;

/// A longer word is shifted in pieces, which then fit the registers.
const LONGEST: usize = 8;

/// How readily single bits are taken: while they cost no more than so many quarters of MUL.
pub type Bias = u32;
pub const NEVER_MULTIPLY: Bias = 1 << 16;

/// Funnel shifts by one distance, each of which has the high byte of the last as its low one.
struct Word {
    funnels: Vec<Net>,
    /// One more than the funnels, unless the last leads back to the first.
    bytes: Vec<Net>,
    by: u8,
}

pub fn expanded(old: &Netlist, bias: Bias) -> Netlist {
    let uses = old.uses();
    let needed = || old.gates.iter().enumerate().filter(|it| uses[it.0] != 0);
    let (mut by_side, mut xor_uses) = (FxHashMap::default(), vec![0; uses.len()]);
    for (net, gate) in needed() {
        match *gate {
            Gate::Funnel(pair, by) => {
                let sides = pair
                    .into_iter()
                    .enumerate()
                    .filter(|it| old.value(it.1).is_none());
                sides.for_each(|(side, byte)| _ = by_side.entry((side, byte, by)).or_insert(net));
            }
            Gate::Logic(Logic::Xor, pair) => pair.into_iter().for_each(|it| xor_uses[it] += 1),
            _ => {}
        }
    }
    // `None` for a funnel that is left to MUL.
    let mut made: FxHashMap<Net, Option<Net>> = FxHashMap::default();
    old.rewritten(|new, renamed, net| {
        let Gate::Funnel(pair, by) = old.gates[net] else {
            return None;
        };
        if !made.contains_key(&net) {
            let neighbour = |side, byte| {
                by_side
                    .get(&(side, byte, by))
                    .copied()
                    .filter(|it| !made.contains_key(it))
            };
            let word = Word::around(old, net, neighbour);
            let keeps_bytes =
                (word.bytes.iter()).any(|&it| uses[it] > 2 && old.value(it).is_none());
            let feeds_xor = word
                .funnels
                .iter()
                .all(|&it| uses[it] == 1 && xor_uses[it] == 1);
            let parts = word.cheapest(old, new, renamed, (keeps_bytes, feeds_xor), bias);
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

impl Word {
    /// `neighbour` gives the funnel that has a byte on a side. Only bytes from before the first
    /// funnel are taken, so none can depend on the word's own result.
    fn around(old: &Netlist, first: Net, neighbour: impl Fn(usize, Net) -> Option<Net>) -> Self {
        let parts = |net: Net| match old.gates[net] {
            Gate::Funnel(pair, by) => (pair, by),
            _ => ([net; 2], 0),
        };
        let (pair, by) = parts(first);
        let (mut funnels, mut bytes) = (vec![first], pair.to_vec());
        for side in [0, 1] {
            while funnels.len() < LONGEST
                && !(bytes.first() == bytes.last() && old.value(bytes[0]).is_none())
                && let Some(next) = bytes.last().and_then(|&byte| neighbour(side, byte))
                && parts(next).0[1 - side] < first
                && !funnels.contains(&next)
            {
                funnels.push(next);
                bytes.push(parts(next).0[1 - side]);
            }
            funnels.reverse();
            bytes.reverse();
        }
        if bytes.first() == bytes.last() && old.value(bytes[0]).is_none() {
            // From the same byte on, rotations of one word share their steps.
            bytes.pop();
            let lowest = (0..bytes.len()).min_by_key(|&it| bytes[it]).unwrap_or(0);
            bytes.rotate_left(lowest);
            funnels.rotate_left(lowest);
        }
        Self { funnels, bytes, by }
    }

    /// The result of each funnel, unless MUL is better.
    fn cheapest(
        &self,
        old: &Netlist,
        new: &mut Netlist,
        renamed: &[Net],
        (keeps_bytes, feeds_xor): (bool, bool),
        bias: Bias,
    ) -> Option<Vec<Net>> {
        let is_zero = |index: usize| old.value(self.bytes[index]) == Some(0);
        let (count, length) = (self.funnels.len(), self.bytes.len());
        let rotates = count == length;
        let mut bytes: Vec<_> = self.bytes.iter().map(|&it| renamed[it]).collect();
        if let (4, 1, Some(zero)) = (self.by, count, (0..length).find(|&it| is_zero(it))) {
            let swapped = new.add(Gate::Swap(bytes[1 - zero]));
            return Some(vec![new.with_constant(
                Logic::And,
                swapped,
                [0xf0, 0x0f][zero],
            )]);
        }

        // A zero that is shifted in needs no byte.
        let (skips_lowest, skips_highest) = (is_zero(0), is_zero(length - 1));
        let left =
            usize::from(8 - self.by) * (length + usize::from(rotates) - usize::from(skips_lowest));
        let right =
            usize::from(self.by) * (length + 2 * usize::from(rotates) - usize::from(skips_highest));
        let zeros = usize::from(skips_lowest) + usize::from(skips_highest);
        let stepping = left.min(right) + if keeps_bytes { length.div_ceil(2) } else { 0 };
        let merging = (count - zeros.min(count)) + if feeds_xor { 0 } else { count.div_ceil(2) };
        if 4 * stepping > bias as usize * (2 * (length - zeros) + merging) {
            return None;
        }

        let to_the_left = left < right;
        match to_the_left {
            true if skips_lowest => _ = bytes.remove(0),
            false if skips_highest => _ = bytes.pop(),
            _ => {}
        }
        for _ in 0..if to_the_left { 8 - self.by } else { self.by } {
            let shift = new.add(Gate::Shift {
                to_the_left,
                rotates,
                bytes: bytes.clone(),
            });
            (bytes.iter_mut().enumerate())
                .for_each(|(part, it)| *it = new.add(Gate::Part(shift, part)));
        }
        let first = usize::from(to_the_left && !skips_lowest);
        Some(
            (0..count)
                .map(|index| bytes[(first + index) % bytes.len()])
                .collect(),
        )
    }
}

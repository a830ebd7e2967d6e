//! Finds the words of a netlist: funnel shifts by one distance, each of which has the high limb
//! of the last as its low one.

use rustc_hash::FxHashMap;

use super::netlist::{Gate, Net, Netlist};

/// A longer word is shifted in pieces, which then fit the registers.
const LONGEST_BITS: usize = 64;

pub struct Word {
    pub funnels: Vec<Net>,
    /// One more than the funnels, unless the last leads back to the first.
    pub limbs: Vec<Net>,
    pub by: usize,
}

/// The funnels that are in no word yet, by a side, the limb on it, and their distance.
pub struct Funnels(FxHashMap<(usize, Net, u8), Net>);

impl Funnels {
    pub fn of(netlist: &Netlist, uses: &[u32]) -> Self {
        let mut by_side = FxHashMap::default();
        for (net, gate) in netlist
            .gates
            .iter()
            .enumerate()
            .filter(|it| uses[it.0] != 0)
        {
            if let Gate::Funnel(pair, by) = *gate {
                let sides = pair
                    .into_iter()
                    .enumerate()
                    .filter(|it| netlist.value(it.1).is_none());
                sides.for_each(|(side, limb)| _ = by_side.entry((side, limb, by)).or_insert(net));
            }
        }
        Self(by_side)
    }

    /// Only limbs from before the first funnel are taken, so none can depend on the word's result.
    pub fn word_around(
        &self,
        netlist: &Netlist,
        first: Net,
        is_free: impl Fn(Net) -> bool,
    ) -> Word {
        let parts = |net: Net| match netlist.gates[net] {
            Gate::Funnel(pair, by) => (pair, by),
            _ => ([net; 2], 0),
        };
        let (pair, by) = parts(first);
        let (mut funnels, mut limbs) = (vec![first], pair.to_vec());
        let is_ring =
            |limbs: &[Net]| limbs.first() == limbs.last() && netlist.value(limbs[0]).is_none();
        for side in [0, 1] {
            while funnels.len() * netlist.target.limb_bits() < LONGEST_BITS
                && !is_ring(&limbs)
                && let Some(&next) = limbs.last().and_then(|&limb| self.0.get(&(side, limb, by)))
                && parts(next).0[1 - side] < first
                && is_free(next)
                && !funnels.contains(&next)
            {
                funnels.push(next);
                limbs.push(parts(next).0[1 - side]);
            }
            funnels.reverse();
            limbs.reverse();
        }
        if is_ring(&limbs) {
            // From the same limb on, rotations of one word share their steps.
            limbs.pop();
            let lowest = (0..limbs.len()).min_by_key(|&it| limbs[it]).unwrap_or(0);
            limbs.rotate_left(lowest);
            funnels.rotate_left(lowest);
        }
        Word {
            funnels,
            limbs,
            by: by.into(),
        }
    }
}

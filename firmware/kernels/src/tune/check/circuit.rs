//! A circuit of single bits in which gates that are proved equal are one.
//!
//! Random inputs suggest which earlier gate a new one may equal. That is then proved, by writing
//! their difference as a polynomial over GF(2) and replacing gates with their definitions until
//! it vanishes. So chance can only cost a proof, and never gives a wrong one.

use std::ops::{BitXor, Not};

use fastrand::Rng;
use rustc_hash::FxHashMap;

use super::polynomial::{ONE, Polynomial, product, reduced, replaced, variable};

/// A proof is given up past so many replacements, within the first function and between the two,
/// or past so many terms.
const MOST_REPLACEMENTS: [usize; 2] = [12, 48];
const MOST_TERMS: usize = 96;
/// Signals that rarely differ look alike. So many of them are tried on either side of a gate,
/// besides those that it is made of, down to this depth.
const NEIGHBOURS: usize = 6;
const DEEPEST_PART: usize = 4;

/// A gate's output, or its complement.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Signal(u32);

impl Signal {
    pub const ZERO: Self = Self(0);

    fn gate(self) -> u32 {
        self.0 >> 1
    }

    pub fn is_inverted(self) -> bool {
        self.0 & 1 == 1
    }

    pub fn plain(self) -> Self {
        Self(self.0 & !1)
    }
}

impl BitXor<bool> for Signal {
    type Output = Self;

    fn bitxor(self, invert: bool) -> Self {
        Self(self.0 ^ u32::from(invert))
    }
}

impl Not for Signal {
    type Output = Self;

    fn not(self) -> Self {
        self ^ true
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
enum Gate {
    Free,
    And([Signal; 2]),
    Xor([Signal; 2]),
    Majority([Signal; 3]),
}

impl Gate {
    fn inputs(&self) -> &[Signal] {
        match self {
            Self::Free => &[],
            Self::And(both) | Self::Xor(both) => both,
            Self::Majority(all) => all,
        }
    }
}

pub struct Circuit {
    gates: Vec<Gate>,
    /// Each gate's output for 128 random inputs.
    samples: Vec<u128>,
    /// Whether both functions compute it. Proofs try to stop at those.
    is_common: Vec<bool>,
    /// The gates of the first function, once the second is being added.
    first_function: usize,
    known: FxHashMap<Gate, Signal>,
    by_samples: FxHashMap<u128, Vec<Signal>>,
    /// For each gate, the last gate of the first function that it is made of.
    positions: Vec<u32>,
    rng: Rng,
}

impl Circuit {
    pub fn new() -> Self {
        Self {
            gates: vec![Gate::Free],
            samples: vec![0],
            is_common: vec![true],
            first_function: 0,
            known: FxHashMap::default(),
            by_samples: FxHashMap::from_iter([(0, vec![Signal::ZERO])]),
            positions: vec![0],
            rng: Rng::with_seed(0),
        }
    }

    pub fn begin_second_function(&mut self) {
        self.first_function = self.gates.len();
    }

    /// A signal of which nothing is known.
    pub fn free(&mut self) -> Signal {
        let samples = self.rng.u128(..);
        self.push(Gate::Free, samples)
    }

    pub fn and(&mut self, a: Signal, b: Signal) -> Signal {
        match [a.min(b), a.max(b)] {
            [a, b] if a == Signal::ZERO || a == !b => Signal::ZERO,
            [a, b] if a == !Signal::ZERO || a == b => b,
            both => self.add(Gate::And(both)),
        }
    }

    pub fn xor(&mut self, a: Signal, b: Signal) -> Signal {
        let plain = match [a.min(b), a.max(b)].map(Signal::plain) {
            [a, b] if a == b => Signal::ZERO,
            [Signal::ZERO, b] => b,
            both => self.add(Gate::Xor(both)),
        };
        plain ^ a.is_inverted() ^ b.is_inverted()
    }

    pub fn majority(&mut self, mut all: [Signal; 3]) -> Signal {
        all.sort_unstable();
        let invert = all[0].is_inverted();
        let plain = match all.map(|it| it ^ invert) {
            [a, b, c] if a == b || b == !c => a,
            [a, b, c] if b == c || a == !b => c,
            [Signal::ZERO, b, c] => self.and(b, c),
            all => self.add(Gate::Majority(all)),
        };
        plain ^ invert
    }

    fn samples(&self, signal: Signal) -> u128 {
        self.samples[signal.gate() as usize] ^ u128::from(signal.is_inverted()).wrapping_neg()
    }

    fn push(&mut self, gate: Gate, samples: u128) -> Signal {
        self.gates.push(gate);
        self.samples.push(samples);
        self.is_common.push(gate == Gate::Free);
        let signal = Signal(2 * (self.gates.len() as u32 - 1));
        let normal = signal ^ (samples & 1 == 1);
        self.positions.push(if self.first_function == 0 {
            signal.gate()
        } else {
            self.position(gate)
        });
        self.by_samples
            .entry(self.samples(normal))
            .or_default()
            .push(normal);
        signal
    }

    fn add(&mut self, gate: Gate) -> Signal {
        let signal = self.known.get(&gate).copied().unwrap_or_else(|| {
            let of = |signal| self.samples(signal);
            let samples = match gate {
                Gate::Free => 0,
                Gate::And([a, b]) => of(a) & of(b),
                Gate::Xor([a, b]) => of(a) ^ of(b),
                Gate::Majority([a, b, c]) => of(a) & of(b) | of(c) & (of(a) ^ of(b)),
            };
            let mut candidates = self.candidates(gate, samples).into_iter();
            let signal = candidates
                .find(|&it| self.proves(gate, it))
                .unwrap_or_else(|| self.push(gate, samples));
            self.known.insert(gate, signal);
            signal
        });
        self.is_common[signal.gate() as usize] |= (signal.gate() as usize) < self.first_function;
        signal
    }

    fn position(&self, gate: Gate) -> u32 {
        let positions = gate
            .inputs()
            .iter()
            .map(|it| self.positions[it.gate() as usize]);
        positions.max().unwrap_or(0)
    }

    /// The signals that a gate may equal, the likeliest first.
    fn candidates(&self, gate: Gate, samples: u128) -> Vec<Signal> {
        let invert = samples & 1 == 1;
        let Some(alike) = self
            .by_samples
            .get(&if invert { !samples } else { samples })
        else {
            return Vec::new();
        };
        let mut all = vec![alike[0] ^ invert];
        let mut parts = gate.inputs().to_vec();
        for _ in 0..if alike.len() > 1 { DEEPEST_PART } else { 0 } {
            let both_ways = parts.iter().flat_map(|&it| [it, !it]);
            all.extend(both_ways.filter(|&it| self.samples(it) == samples));
            parts = parts
                .iter()
                .flat_map(|it| self.gates[it.gate() as usize].inputs())
                .copied()
                .collect();
        }
        let position = self.position(gate);
        let (before, after) = alike.split_at(alike.partition_point(|it| it.gate() <= position));
        all.extend(
            after
                .iter()
                .take(NEIGHBOURS)
                .chain(before.iter().rev().take(NEIGHBOURS))
                .map(|&it| it ^ invert),
        );
        let mut seen = Vec::new();
        all.retain(|&it| {
            !seen.contains(&it) && {
                seen.push(it);
                true
            }
        });
        all
    }

    fn proves(&self, gate: Gate, signal: Signal) -> bool {
        let mut difference = reduced([definition(gate), polynomial(signal)].concat());
        for _ in 0..MOST_REPLACEMENTS[usize::from(self.first_function != 0)] {
            let mut gates: Vec<_> = difference.iter().flatten().copied().collect();
            gates.retain(|&it| self.gates[it as usize] != Gate::Free);
            gates.sort_unstable_by_key(|&it| (!self.is_common[it as usize], it));
            gates.dedup();
            let Some(&last) = gates.last().filter(|_| difference.len() <= MOST_TERMS) else {
                break;
            };
            let replaced =
                |gate: u32| replaced(&difference, gate, &definition(self.gates[gate as usize]));
            let is_blind = self.first_function == 0 || self.is_common[last as usize];
            let mut shorter = gates
                .iter()
                .rev()
                .take(if is_blind { 8 } else { 0 })
                .filter_map(|&it| replaced(it));
            match shorter
                .find(|it| it.len() < difference.len())
                .or_else(|| replaced(last))
            {
                Some(next) => difference = next,
                None => break,
            }
        }
        difference.is_empty()
    }
}

fn polynomial(signal: Signal) -> Polynomial {
    let gate = (signal.gate() != 0).then(|| variable(signal.gate()));
    signal
        .is_inverted()
        .then_some(ONE)
        .into_iter()
        .chain(gate)
        .collect()
}

fn definition(gate: Gate) -> Polynomial {
    let and = |a, b| product(&polynomial(a), &polynomial(b)).unwrap_or_default();
    match gate {
        Gate::Free => Vec::new(),
        Gate::And([a, b]) => and(a, b),
        Gate::Xor([a, b]) => [polynomial(a), polynomial(b)].concat(),
        Gate::Majority([a, b, c]) => [and(a, b), and(a, c), and(b, c)].concat(),
    }
}

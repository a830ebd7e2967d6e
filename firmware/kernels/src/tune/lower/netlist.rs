//! A block as operations on whole limbs, between the graph and the instructions.

use rustc_hash::FxHashMap;

use crate::compiler::Target;
use crate::tune::graph::{Logic, Source, Table};

/// A gate's index. Every gate comes after its operands.
pub type Net = usize;

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum Gate {
    Constant(u16),
    Source(Source),
    Not(Net),
    Swap(Net),
    /// What a subtraction from itself leaves, after the top bit has gone into the carry.
    Spread(Net),
    Logic(Logic, [Net; 2]),
    /// An MSP430's BIC: the first, without the bits of the second.
    Without([Net; 2]),
    /// Its XOR.B, which clears the upper byte.
    ByteXor([Net; 2]),
    /// The low limb of a pair, the low one first, shifted right by so many bits.
    Funnel([Net; 2], u8),
    /// The first, with bit `to` replaced by bit `from` of the second.
    Insert {
        bytes: [Net; 2],
        to: u8,
        from: u8,
    },
    /// The index has one byte or two.
    Lookup(Table, Vec<Net>),
    /// Its parts are the low byte and the high one.
    Product([Net; 2]),
    /// Additions with a carry between them. `operands` has two for each, and then any byte whose
    /// bit 0 is the first carry. Each has two parts: its result, and its carry in every bit.
    Chain {
        subtracts: bool,
        operands: Vec<Net>,
    },
    /// By one bit. The bytes and the parts go from the lowest.
    Shift {
        to_the_left: bool,
        rotates: bool,
        bytes: Vec<Net>,
    },
    Part(Net, usize),
}

impl Gate {
    pub fn operands_mut(&mut self) -> &mut [Net] {
        match self {
            Self::Constant(_) | Self::Source(_) => &mut [],
            Self::Not(net) | Self::Swap(net) | Self::Spread(net) | Self::Part(net, _) => {
                std::slice::from_mut(net)
            }
            Self::Logic(_, bytes)
            | Self::Funnel(bytes, _)
            | Self::Insert { bytes, .. }
            | Self::Without(bytes)
            | Self::ByteXor(bytes)
            | Self::Product(bytes) => bytes,
            Self::Lookup(_, all)
            | Self::Chain { operands: all, .. }
            | Self::Shift { bytes: all, .. } => all,
        }
    }

    pub fn operands(&self) -> Vec<Net> {
        self.clone().operands_mut().to_vec()
    }
}

/// Equal gates are one.
pub struct Netlist {
    pub target: Target,
    pub gates: Vec<Gate>,
    pub outputs: Vec<Net>,
    known: FxHashMap<Gate, Net>,
}

impl Netlist {
    pub fn new(target: Target) -> Self {
        Self {
            target,
            gates: Vec::new(),
            outputs: Vec::new(),
            known: FxHashMap::default(),
        }
    }

    /// A limb with every bit set.
    pub fn ones(&self) -> u16 {
        self.target.either(0xff, 0xffff)
    }

    pub fn add(&mut self, gate: Gate) -> Net {
        *self.known.entry(gate).or_insert_with_key(|gate| {
            self.gates.push(gate.clone());
            self.gates.len() - 1
        })
    }

    pub fn find(&self, gate: &Gate) -> Option<Net> {
        self.known.get(gate).copied()
    }

    pub fn constant(&mut self, value: u16) -> Net {
        self.add(Gate::Constant(value))
    }

    pub fn value(&self, net: Net) -> Option<u16> {
        match self.gates[net] {
            Gate::Constant(value) => Some(value),
            _ => None,
        }
    }

    pub fn not(&mut self, net: Net) -> Net {
        match self.gates[net] {
            Gate::Not(plain) => plain,
            Gate::Constant(value) => self.constant(value ^ self.ones()),
            _ => self.add(Gate::Not(net)),
        }
    }

    pub fn logic(&mut self, logic: Logic, a: Net, b: Net) -> Net {
        match (logic, self.value(a), self.value(b)) {
            (_, Some(_), None) => self.logic(logic, b, a),
            (Logic::Or | Logic::Xor, _, Some(0)) => a,
            (Logic::And, _, Some(mask)) if mask == self.ones() => a,
            (Logic::Or | Logic::Xor, Some(0), _) => b,
            (Logic::Xor, _, Some(mask)) if mask == self.ones() => self.not(a),
            _ => self.add(Gate::Logic(logic, [a.min(b), a.max(b)])),
        }
    }

    pub fn with_constant(&mut self, logic: Logic, a: Net, value: u16) -> Net {
        let b = self.constant(value);
        self.logic(logic, a, b)
    }

    /// How often each gate is needed.
    pub fn uses(&self) -> Vec<u32> {
        let mut uses = vec![0; self.gates.len()];
        self.outputs.iter().for_each(|&net| uses[net] += 1);
        for (net, gate) in self.gates.iter().enumerate().rev() {
            if uses[net] != 0 {
                gate.operands().into_iter().for_each(|it| uses[it] += 1);
            }
        }
        uses
    }

    /// A copy of the gates that are needed. `replace` may give another for one, given what the
    /// earlier ones have become.
    pub fn rewritten(
        &self,
        mut replace: impl FnMut(&mut Self, &[Net], Net) -> Option<Net>,
    ) -> Self {
        let (mut new, mut renamed) = (Self::new(self.target), Vec::new());
        for (net, uses) in self.uses().into_iter().enumerate() {
            let mut gate = self.gates[net].clone();
            gate.operands_mut()
                .iter_mut()
                .for_each(|it| *it = renamed[*it]);
            renamed.push(match uses {
                0 => Net::MAX,
                _ => replace(&mut new, &renamed, net).unwrap_or_else(|| new.add(gate)),
            });
        }
        new.outputs = self.outputs.iter().map(|&net| renamed[net]).collect();
        new
    }
}

//! What a function computes, as a graph of operations on bytes.
//!
//! A byte is eight references to bits of nodes. Shifts, rotations, masks and complements only
//! rearrange those, so they leave no trace of how the compiler did them. A node is made only
//! when some bit of a result is new.

use std::array::from_fn;
use std::ops::{BitXor, Not};

use rustc_hash::FxHashMap;

use super::location::Location;

/// A node's index. Every node comes after its operands.
pub type NodeId = usize;

/// A bit of a node, or its complement.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Bit(u32);

/// The lowest bit first.
pub type Byte = [Bit; 8];

impl Bit {
    pub const ZERO: Self = Self(0);
    pub const ONE: Self = Self(1);
    /// A flag that is not followed, because only a branch on data could use it.
    pub const UNKNOWN: Self = Self(1 << 5);

    pub fn of(node: NodeId, index: usize) -> Self {
        Self((node << 5 | index << 1) as u32)
    }

    pub fn node(self) -> NodeId {
        self.0 as usize >> 5
    }

    pub fn index(self) -> usize {
        self.0 as usize >> 1 & 15
    }

    pub fn is_inverted(self) -> bool {
        self.0 & 1 == 1
    }

    pub fn plain(self) -> Self {
        Self(self.0 & !1)
    }

    pub fn constant(self) -> Option<bool> {
        (self.0 < 2).then_some(self.0 == 1)
    }
}

impl Not for Bit {
    type Output = Self;

    fn not(self) -> Self {
        self ^ true
    }
}

impl BitXor<bool> for Bit {
    type Output = Self;

    fn bitxor(self, invert: bool) -> Self {
        Self(self.0 ^ u32::from(invert))
    }
}

pub fn constant(value: u8) -> Byte {
    from_fn(|index| Bit::ZERO ^ (value >> index & 1 == 1))
}

/// The bits of a byte that are constant.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct Known {
    pub mask: u8,
    pub value: u8,
}

impl Known {
    pub fn of(byte: &Byte) -> Self {
        let mut known = Self::default();
        for (index, bit) in byte.iter().enumerate() {
            known.mask |= u8::from(bit.0 < 2) << index;
            known.value |= u8::from(bit.0 == 1) << index;
        }
        known
    }

    pub fn whole(self) -> Option<u8> {
        (self.mask == 0xff).then_some(self.value)
    }

    /// What holds of both.
    pub fn meet(self, other: Self) -> Self {
        let mask = self.mask & other.mask & !(self.value ^ other.value);
        let value = self.value & mask;
        Self { mask, value }
    }
}

/// The nth run of the instruction at an address, within one pass of a loop.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Site {
    pub address: u32,
    pub run: u32,
    /// Which of its accesses, or of the registers that it reads.
    pub part: u8,
}

/// Where an input comes from.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Source {
    /// What was there at the start.
    Initial(Location),
    /// Memory that may lie elsewhere in each pass.
    Loaded(Site),
    /// A constant that is another in each pass, by its number.
    Parameter(usize),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Logic {
    And,
    Or,
    Xor,
}

/// What a lookup reads.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Table {
    /// One of [`Graph::table`].
    Constant(usize),
    /// Memory from here on, which the function does not change.
    Memory(Location),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Node {
    /// The node of the constant bits, and that of [`Bit::UNKNOWN`].
    Reserved,
    Input(Source, Known),
    Logic(Logic, Byte, Byte),
    /// With a carry in. Bit 8 is the carry out.
    Sum(Byte, Byte, Bit),
    /// It has 16 bits.
    Product(Byte, Byte),
    Lookup(Table, [Byte; 2]),
}

impl Node {
    pub fn operands(&self) -> impl Iterator<Item = Bit> + '_ {
        let (a, b, carry): (&[Bit], &[Bit], _) = match self {
            Self::Reserved | Self::Input(..) => (&[], &[], None),
            Self::Logic(_, a, b) | Self::Product(a, b) | Self::Lookup(_, [a, b]) => (a, b, None),
            Self::Sum(a, b, carry) => (a, b, Some(carry)),
        };
        a.iter().chain(b).chain(carry).copied()
    }
}

/// Equal operations on equal bits are one node.
pub struct Graph {
    nodes: Vec<Node>,
    /// For the low nine bits of each node, the simplest bit that equals it.
    simplest: Vec<[Bit; 9]>,
    known_nodes: FxHashMap<Node, NodeId>,
    tables: Vec<Vec<u8>>,
}

impl Default for Graph {
    fn default() -> Self {
        Self {
            nodes: vec![Node::Reserved; 2],
            simplest: vec![[Bit::ZERO; 9], [Bit::UNKNOWN; 9]],
            known_nodes: FxHashMap::default(),
            tables: Vec::new(),
        }
    }
}

impl Graph {
    pub fn len(&self) -> usize {
        self.nodes.len()
    }

    pub fn node(&self, id: NodeId) -> &Node {
        &self.nodes[id]
    }

    pub fn table(&self, number: usize) -> &[u8] {
        &self.tables[number]
    }

    pub fn simplest(&self, bit: Bit) -> Bit {
        let simplest = self.simplest[bit.node()].get(bit.index());
        simplest.map_or(bit, |&simplest| simplest ^ bit.is_inverted())
    }

    /// The low byte of a node, with its constant bits as constants.
    pub fn byte_of(&self, node: NodeId) -> Byte {
        from_fn(|index| match self.simplest[node][index] {
            simplest if simplest.constant().is_some() => simplest,
            _ => Bit::of(node, index),
        })
    }

    /// Marks the nodes that these bits depend on.
    pub fn cone(&self, roots: impl IntoIterator<Item = Bit>) -> Vec<bool> {
        let mut is_needed = vec![false; self.len()];
        roots
            .into_iter()
            .for_each(|bit| is_needed[bit.node()] = true);
        for (id, node) in self.nodes.iter().enumerate().rev() {
            if is_needed[id] {
                node.operands().for_each(|bit| is_needed[bit.node()] = true);
            }
        }
        is_needed
    }

    /// The inputs among the nodes of a [`Graph::cone`].
    pub fn sources<'a>(&'a self, cone: &'a [bool]) -> impl Iterator<Item = Source> + 'a {
        self.nodes.iter().zip(cone).filter_map(|it| match it {
            (Node::Input(source, _), true) => Some(*source),
            _ => None,
        })
    }

    pub fn input(&mut self, source: Source, known: Known) -> Byte {
        let value = constant(known.value);
        let bits = from_fn(|index| (known.mask >> index & 1 == 1).then_some(value[index]));
        self.byte(Node::Input(source, known), bits)
    }

    pub fn logic(&mut self, logic: Logic, a: &Byte, b: &Byte) -> Byte {
        let bits: [_; 8] = from_fn(|index| match logic {
            Logic::And => self.and(a[index], b[index]),
            Logic::Or => self.and(!a[index], !b[index]).map(Not::not),
            Logic::Xor => self.xor(a[index], b[index]),
        });
        let cancels = |index: usize| a[index].constant().is_none() && b[index].constant().is_none();
        if logic == Logic::Xor && bits.iter().all(Option::is_some) && (0..8).any(cancels) {
            // The node in between was only a way to move bits, and must not stay needed.
            return bits.map(|bit| self.simplest(bit.unwrap_or(Bit::UNKNOWN)));
        }
        let (a, b) = (*a.min(b), *a.max(b));
        self.byte(Node::Logic(logic, a, b), bits)
    }

    /// `condition ? a : b`
    pub fn choose(&mut self, condition: Bit, a: &Byte, b: &Byte) -> Byte {
        let difference = self.logic(Logic::Xor, a, b);
        let change = self.logic(Logic::And, &difference, &[condition; 8]);
        self.logic(Logic::Xor, b, &change)
    }

    /// The sum and the carry out.
    pub fn sum(&mut self, a: &Byte, b: &Byte, carry_in: Bit) -> (Byte, Bit) {
        let (mut bits, mut carry) = ([None; 9], Some(carry_in));
        for index in 0..8 {
            (bits[index], carry) = self.full_adder(a[index], b[index], carry);
        }
        bits[8] = carry;
        if bits.iter().all(Option::is_some) {
            let bits = bits.map(|bit| bit.unwrap_or(Bit::UNKNOWN));
            return (from_fn(|index| bits[index]), bits[8]);
        }
        let id = self.intern(Node::Sum(*a, *b, carry_in), &bits);
        let is_wiring = bits[..8].iter().all(Option::is_some);
        let sum = match is_wiring {
            true => from_fn(|index| bits[index].unwrap_or(Bit::UNKNOWN)),
            false => self.byte_of(id),
        };
        (sum, carry.unwrap_or(Bit::of(id, 8)))
    }

    /// The low byte and the high one.
    pub fn product(&mut self, a: &Byte, b: &Byte) -> [Byte; 2] {
        let shifted = |x: &Byte, by: u32| {
            let bit = |at: usize| *x.get(at.wrapping_sub(by as usize)).unwrap_or(&Bit::ZERO);
            [from_fn(bit), from_fn(|index| bit(index + 8))]
        };
        match [a, b].map(|it| Known::of(it).whole()) {
            [Some(a), Some(b)] => (u16::from(a) * u16::from(b)).to_le_bytes().map(constant),
            [Some(0), _] | [_, Some(0)] => [constant(0); 2],
            [Some(factor), _] if factor.is_power_of_two() => shifted(b, factor.ilog2()),
            [_, Some(factor)] if factor.is_power_of_two() => shifted(a, factor.ilog2()),
            _ => {
                let id = self.intern(Node::Product(*a.min(b), *a.max(b)), &[]);
                [0, 8].map(|first| from_fn(|index| Bit::of(id, first + index)))
            }
        }
    }

    pub fn lookup_in_memory(&mut self, first: Location, index: [Byte; 2]) -> Byte {
        self.byte(Node::Lookup(Table::Memory(first), index), [None; 8])
    }

    pub fn lookup(&mut self, entries: Vec<u8>, index: [Byte; 2]) -> Byte {
        let known = entries.iter().map(|&value| Known { mask: 0xff, value });
        let known = known.reduce(Known::meet).unwrap_or_default();
        let value = constant(known.value);
        let number = self.tables.iter().position(|table| *table == entries);
        let number = number.unwrap_or_else(|| {
            self.tables.push(entries);
            self.tables.len() - 1
        });
        let bits = from_fn(|index| (known.mask >> index & 1 == 1).then_some(value[index]));
        self.byte(Node::Lookup(Table::Constant(number), index), bits)
    }

    /// `bits` are those that simplify. If all do, there is no need for the node.
    fn byte(&mut self, node: Node, bits: [Option<Bit>; 8]) -> Byte {
        if bits.iter().all(Option::is_some) {
            return bits.map(|bit| bit.unwrap_or(Bit::UNKNOWN));
        }
        let id = self.intern(node, &bits);
        self.byte_of(id)
    }

    fn intern(&mut self, node: Node, bits: &[Option<Bit>]) -> NodeId {
        let next = self.nodes.len();
        let id = *self.known_nodes.entry(node).or_insert(next);
        if id == next {
            let simplest = from_fn(|index| match bits.get(index) {
                Some(&Some(bit)) => self.simplest(bit),
                _ => Bit::of(id, index),
            });
            self.nodes.push(node);
            self.simplest.push(simplest);
        }
        id
    }

    /// Whether two bits are equal or opposite, if they are known to be either.
    fn are_opposite(&self, a: Bit, b: Bit) -> Option<bool> {
        let (a, b) = (self.simplest(a), self.simplest(b));
        (a.plain() == b.plain() && a.plain() != Bit::UNKNOWN).then_some(a != b)
    }

    fn and(&self, a: Bit, b: Bit) -> Option<Bit> {
        match (a.constant(), b.constant()) {
            (Some(false), _) | (_, Some(false)) => Some(Bit::ZERO),
            (Some(true), _) => Some(b),
            (_, Some(true)) => Some(a),
            _ => (self.are_opposite(a, b)).map(|opposite| if opposite { Bit::ZERO } else { a }),
        }
    }

    fn xor(&self, a: Bit, b: Bit) -> Option<Bit> {
        // (x ^ y) ^ y is how code exchanges some bits of two registers.
        let cancelled = |outer: Bit, other: Bit| {
            let outer = self.simplest(outer);
            let Node::Logic(Logic::Xor, x, y) = self.node(outer.node()) else {
                return None;
            };
            let (x, y) = (x[outer.index()], y[outer.index()]);
            let left = |kept: Bit, lost| Some(kept ^ self.are_opposite(lost, other)?);
            Some(left(x, y).or_else(|| left(y, x))? ^ outer.is_inverted())
        };
        match (a.constant(), b.constant()) {
            (Some(invert), _) => Some(b ^ invert),
            (_, Some(invert)) => Some(a ^ invert),
            _ => (self.are_opposite(a, b).map(|opposite| Bit::ZERO ^ opposite))
                .or_else(|| cancelled(a, b))
                .or_else(|| cancelled(b, a)),
        }
    }

    /// With two inputs that are equal or opposite, an adder is only wiring.
    fn full_adder(&self, a: Bit, b: Bit, carry: Option<Bit>) -> (Option<Bit>, Option<Bit>) {
        let wired = |x: Bit, y: Bit, third: Option<Bit>| {
            Some(match self.are_opposite(x, y)? {
                false => (third, Some(x)),
                true => (third.map(Not::not), third),
            })
        };
        let with_carry = || wired(a, carry?, Some(b)).or_else(|| wired(b, carry?, Some(a)));
        wired(a, b, carry).or_else(with_carry).unwrap_or_default()
    }
}

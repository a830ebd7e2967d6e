//! What a function computes, as a graph of operations on limbs, which fill a register.
//!
//! A limb is a row of references to bits of nodes. Shifts, rotations, masks and complements only
//! rearrange those, so they leave no trace of how the compiler did them. A node is made only
//! when some bit of a result is new.

use std::array::from_fn;
use std::ops::Not;

use rustc_hash::FxHashMap;

pub use super::bit::{Bit, CARRY, Known, Limb, NodeId, byte_at, constant};
use super::location::Location;
use crate::compiler::Target;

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
    Logic(Logic, Limb, Limb),
    /// With a carry in. [`CARRY`] is the carry out.
    Sum(Limb, Limb, Bit),
    /// Of two bytes.
    Product(Limb, Limb),
    Lookup(Table, Limb),
}

impl Node {
    pub fn operands(&self) -> impl Iterator<Item = Bit> + '_ {
        let (a, b, carry): (&[Bit], &[Bit], _) = match self {
            Self::Reserved | Self::Input(..) => (&[], &[], None),
            Self::Logic(_, a, b) | Self::Product(a, b) => (a, b, None),
            Self::Lookup(_, index) => (index, &[], None),
            Self::Sum(a, b, carry) => (a, b, Some(carry)),
        };
        a.iter().chain(b).chain(carry).copied()
    }
}

/// Equal operations on equal bits are one node.
pub struct Graph {
    /// The width of a limb.
    pub bits: usize,
    nodes: Vec<Node>,
    /// For each bit of each node, the simplest bit that equals it.
    simplest: Vec<[Bit; CARRY + 1]>,
    known_nodes: FxHashMap<Node, NodeId>,
    tables: Vec<Vec<u16>>,
}

impl Graph {
    pub fn new(target: Target) -> Self {
        Self {
            bits: target.limb_bits(),
            nodes: vec![Node::Reserved; 2],
            simplest: vec![[Bit::ZERO; CARRY + 1], [Bit::UNKNOWN; CARRY + 1]],
            known_nodes: FxHashMap::default(),
            tables: Vec::new(),
        }
    }

    pub fn len(&self) -> usize {
        self.nodes.len()
    }

    pub fn node(&self, id: NodeId) -> &Node {
        &self.nodes[id]
    }

    pub fn table(&self, number: usize) -> &[u16] {
        &self.tables[number]
    }

    pub fn simplest(&self, bit: Bit) -> Bit {
        self.simplest[bit.node()][bit.index()] ^ bit.is_inverted()
    }

    pub fn not(&self, limb: &Limb) -> Limb {
        from_fn(|index| limb[index] ^ (index < self.bits))
    }

    /// The low limb of a node, with its constant bits as constants.
    pub fn limb_of(&self, node: NodeId) -> Limb {
        from_fn(|index| match self.simplest[node][index] {
            _ if index >= self.bits => Bit::ZERO,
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

    pub fn input(&mut self, source: Source, mut known: Known) -> Limb {
        known.mask |= Known::any(self.bits).mask;
        self.limb(Node::Input(source, known), known.bits())
    }

    pub fn logic(&mut self, logic: Logic, a: &Limb, b: &Limb) -> Limb {
        let bits: [_; 16] = from_fn(|index| match logic {
            Logic::And => self.and(a[index], b[index]),
            Logic::Or => self.and(!a[index], !b[index]).map(Not::not),
            Logic::Xor => self.xor(a[index], b[index]),
        });
        let cancels = |index: usize| a[index].constant().is_none() && b[index].constant().is_none();
        if logic == Logic::Xor && bits.iter().all(Option::is_some) && (0..16).any(cancels) {
            // The node in between was only a way to move bits, and must not stay needed.
            return bits.map(|bit| self.simplest(bit.unwrap_or(Bit::UNKNOWN)));
        }
        let (a, b) = (*a.min(b), *a.max(b));
        self.limb(Node::Logic(logic, a, b), bits)
    }

    /// `condition ? a : b`
    pub fn choose(&mut self, condition: Bit, a: &Limb, b: &Limb) -> Limb {
        let difference = self.logic(Logic::Xor, a, b);
        let mask = from_fn(|index| {
            if index < self.bits {
                condition
            } else {
                Bit::ZERO
            }
        });
        let change = self.logic(Logic::And, &difference, &mask);
        self.logic(Logic::Xor, b, &change)
    }

    /// The sum and the carry out.
    pub fn sum(&mut self, a: &Limb, b: &Limb, carry_in: Bit) -> (Limb, Bit) {
        let (mut bits, mut carry) = ([Some(Bit::ZERO); CARRY + 1], Some(carry_in));
        for index in 0..self.bits {
            (bits[index], carry) = self.full_adder(a[index], b[index], carry);
        }
        bits[CARRY] = carry;
        let wiring = bits[..CARRY].iter().all(Option::is_some);
        let wiring = wiring.then(|| from_fn(|index| bits[index].unwrap_or(Bit::UNKNOWN)));
        wiring.zip(carry).unwrap_or_else(|| {
            let id = self.intern(Node::Sum(*a, *b, carry_in), &bits);
            (
                wiring.unwrap_or(self.limb_of(id)),
                carry.unwrap_or(Bit::of(id, CARRY)),
            )
        })
    }

    /// Of two bytes.
    pub fn product(&mut self, a: &Limb, b: &Limb) -> [Bit; 16] {
        let shifted = |x: &Limb, by: u32| {
            from_fn(|at| *x.get(at.wrapping_sub(by as usize)).unwrap_or(&Bit::ZERO))
        };
        match [a, b].map(|it| Known::of(it).whole()) {
            [Some(a), Some(b)] => constant(a * b),
            [Some(0), _] | [_, Some(0)] => constant(0),
            [Some(factor), _] if factor.is_power_of_two() => shifted(b, factor.ilog2()),
            [_, Some(factor)] if factor.is_power_of_two() => shifted(a, factor.ilog2()),
            _ => {
                let id = self.intern(Node::Product(*a.min(b), *a.max(b)), &[]);
                from_fn(|index| Bit::of(id, index))
            }
        }
    }

    pub fn lookup_in_memory(&mut self, first: Location, index: Limb, known: Known) -> Limb {
        self.limb(Node::Lookup(Table::Memory(first), index), known.bits())
    }

    pub fn lookup(&mut self, entries: Vec<u16>, index: Limb) -> Limb {
        let known = entries.iter().map(|&value| Known {
            mask: u16::MAX,
            value,
        });
        let known = known.reduce(Known::meet).unwrap_or_default();
        let number = self.tables.iter().position(|table| *table == entries);
        let number = number.unwrap_or_else(|| {
            self.tables.push(entries);
            self.tables.len() - 1
        });
        self.limb(Node::Lookup(Table::Constant(number), index), known.bits())
    }

    /// `bits` are those that simplify. If all do, there is no need for the node.
    fn limb(&mut self, node: Node, bits: [Option<Bit>; 16]) -> Limb {
        if bits.iter().all(Option::is_some) {
            return bits.map(|bit| bit.unwrap_or(Bit::UNKNOWN));
        }
        let id = self.intern(node, &bits);
        self.limb_of(id)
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

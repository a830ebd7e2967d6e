//! Loads whose address depends on data.
//!
//! Adding a table's address leaves adders in the graph, which differ with the address. So those
//! are evaluated for every value of the bits that feed them, and only those bits are kept.

use std::array::from_fn;
use std::collections::BTreeSet;

use super::cpu::{Access, Space};
use super::layout::{Layout, Meaning, Part};
use crate::tune::graph::{Bit, CARRY, Graph, Known, Limb, Node, NodeId, Source, byte_at};
use crate::tune::location::{Base, Location};
use crate::tune::subject::Cause;

pub const MOST_INDEX_BITS: usize = 10;

/// An address as a function of few bits.
struct Address<'a> {
    graph: &'a Graph,
    bits: [Bit; 16],
    adders: BTreeSet<NodeId>,
    inputs: Vec<Bit>,
}

/// The operands of an adder that adds a constant.
fn adding_a_constant(graph: &Graph, id: NodeId) -> Option<(Limb, Limb, Bit)> {
    let is_constant = |byte| Known::of(byte).whole().is_some();
    match graph.node(id) {
        Node::Sum(a, b, carry) if is_constant(a) || is_constant(b) => Some((*a, *b, *carry)),
        _ => None,
    }
}

/// The adders that make the high limb of an address or carry into it. Other adders belong to the
/// index, and following those would only widen it.
fn carrying_into(graph: &Graph, high: Limb) -> BTreeSet<NodeId> {
    let (mut adders, mut pending) = (BTreeSet::new(), vec![high]);
    while let Some(byte) = pending.pop() {
        for bit in byte {
            // A word is loaded from its address without bit 0.
            let is_whole = byte[1..] == graph.limb_of(bit.node())[1..];
            let carry = Some(graph.simplest(bit)).filter(|it| it.index() == CARRY);
            adders.extend(
                carry
                    .map(Bit::node)
                    .filter(|&it| adding_a_constant(graph, it).is_some()),
            );
            if let Some((a, b, carry)) = adding_a_constant(graph, bit.node())
                && is_whole
                && adders.insert(bit.node())
            {
                pending.extend([a, b, [carry; 16]]);
            }
        }
    }
    adders
}

/// Whether it adds a constant to so small a number that nothing carries.
fn never_carries(graph: &Graph, id: NodeId) -> bool {
    let is_alone = adding_a_constant(graph, id).is_some_and(|it| it.2.constant().is_some());
    is_alone && graph.simplest(Bit::of(id, CARRY)).constant().is_some()
}

/// The adders that `bits` pass through, and the bits that feed those.
fn walk(
    graph: &Graph,
    bits: &[Bit],
    passes: impl Fn(NodeId) -> bool,
) -> (BTreeSet<NodeId>, BTreeSet<Bit>) {
    let (mut adders, mut inputs) = (BTreeSet::new(), BTreeSet::new());
    let mut pending = bits.to_vec();
    while let Some(bit) = pending.pop() {
        let bit = graph.simplest(bit);
        let node = graph.node(bit.node());
        if !passes(bit.node()) {
            inputs.extend(bit.constant().is_none().then_some(bit.plain()));
        } else if adders.insert(bit.node()) {
            pending.extend(node.operands());
        }
    }
    (adders, inputs)
}

/// The input that is added into an address, and so is a pointer. An AVR's takes two locations.
pub fn pointer_in(graph: &Graph, address: &[Bit; 16]) -> Option<Location> {
    let initial = |bits: &[Bit]| {
        let (_, inputs) = walk(graph, bits, |id| matches!(graph.node(id), Node::Sum(..)));
        let tops = inputs
            .into_iter()
            .filter(|bit| bit.index() == graph.bits - 1);
        let locations = tops.filter_map(|bit| match graph.node(bit.node()) {
            Node::Input(Source::Initial(location), _) => Some(*location),
            _ => None,
        });
        locations.collect::<Vec<_>>()
    };
    let (low, high) = (
        initial(&address[..graph.bits]),
        initial(&address[graph.bits..]),
    );
    let is_pointer = |it: &&Location| {
        graph.bits == 16 || high.contains(&it.plus(1)) && !low.contains(&it.plus(1))
    };
    low.iter().rfind(is_pointer).copied()
}

/// The number, or the table's start if it is that plus an index.
pub fn base_address(graph: &Graph, bits: [Bit; 16]) -> Option<u16> {
    let address = Address::of(graph, bits).ok()?;
    (address.inputs.is_empty() || !address.adders.is_empty()).then(|| address.at(0))
}

impl<'a> Address<'a> {
    fn of(graph: &'a Graph, bits: [Bit; 16]) -> Result<Self, Cause> {
        let high = carrying_into(
            graph,
            if graph.bits == 8 {
                byte_at(&bits, 8)
            } else {
                bits
            },
        );
        let (adders, inputs) = walk(graph, &bits, |id| {
            high.contains(&id) || never_carries(graph, id)
        });
        if inputs.len() > MOST_INDEX_BITS || inputs.contains(&Bit::UNKNOWN) {
            return Err(Cause::WideIndex(MOST_INDEX_BITS));
        }
        Ok(Self {
            graph,
            bits,
            adders,
            inputs: inputs.into_iter().collect(),
        })
    }

    /// The address, if bit n of `values` is that of input n.
    fn at(&self, values: usize) -> u16 {
        let mut sums: Vec<(NodeId, u32)> = Vec::new();
        let number = |sums: &[(NodeId, u32)], bits: &[Bit]| {
            let value = |bit: Bit| {
                let bit = self.graph.simplest(bit);
                let sum = sums.iter().find(|it| it.0 == bit.node());
                let input = || self.inputs.iter().position(|it| it.plain() == bit.plain());
                let plain = match sum {
                    Some(sum) => sum.1 >> bit.index() & 1 == 1,
                    None => input()
                        .is_some_and(|n| (values >> n & 1 == 1) ^ self.inputs[n].is_inverted()),
                };
                u32::from(plain ^ bit.is_inverted())
            };
            bits.iter().rev().fold(0, |all, &bit| all << 1 | value(bit))
        };
        for &id in &self.adders {
            if let Node::Sum(a, b, carry) = self.graph.node(id) {
                let sum = number(&sums, a) + number(&sums, b) + number(&sums, &[*carry]);
                sums.push((id, sum | sum >> self.graph.bits << CARRY));
            }
        }
        number(&sums, &self.bits) as u16
    }

    /// How far input `n` moves the address.
    fn weight(&self, n: usize) -> i32 {
        i32::from(self.at(1 << n)) - i32::from(self.at(0))
    }
}

pub struct Lookup {
    pub value: Limb,
    /// The variable memory that it can read.
    pub locations: Vec<Location>,
    /// The datum that it reads, if that is a constant.
    pub constant: Option<usize>,
    /// If it reads words in memory that was taken for bytes, nothing else is of use.
    pub word_in: Option<Base>,
}

impl Lookup {
    const NONE: Self = Self {
        value: [Bit::ZERO; 16],
        locations: Vec::new(),
        constant: None,
        word_in: None,
    };
}

pub fn lookup(
    graph: &mut Graph,
    layout: &Layout,
    access: Access,
    constant_at: &dyn Fn(Location) -> Option<u16>,
) -> Result<Lookup, Cause> {
    let (space, mut address) = (access.space, Address::of(graph, access.address)?);
    // In the order and the sense of the index that the source has, if it has a plain one.
    let weights = (0..address.inputs.len()).map(|n| (address.weight(n), address.inputs[n]));
    let mut weighted: Vec<_> = weights
        .map(|(by, bit)| (by.abs(), bit ^ (by < 0)))
        .collect();
    weighted.sort();
    address.inputs = weighted.iter().map(|it| it.1).collect();
    let addresses: Vec<_> = (0..1 << weighted.len()).map(|it| address.at(it)).collect();

    let datum = |address| layout.datum(address).filter(|_| space == Space::Data);
    if let Some((index, table)) = datum(addresses[0])
        && (addresses.iter()).any(|&it| datum(it).is_none_or(|other| other.0 != index))
    {
        return Err(Cause::IndexPastTable(table.name.clone()));
    }
    let (mut entries, mut locations) = (Vec::new(), Vec::new());
    for &address in &addresses {
        match layout.meaning(access, address)? {
            Meaning::Constant(value) => entries.push(value),
            Meaning::WordIn(base) => {
                return Ok(Lookup {
                    word_in: Some(base),
                    ..Lookup::NONE
                });
            }
            Meaning::At(_, Part(Some(_))) => return Err(Cause::StrangeLookup),
            Meaning::At(location, _) => {
                entries.extend(constant_at(location));
                locations.push(location);
            }
        }
    }
    let index =
        |bit_at: &dyn Fn(usize) -> Option<Bit>| from_fn(|at| bit_at(at).unwrap_or(Bit::ZERO));
    if entries.len() == addresses.len() {
        let index = index(&|at| weighted.get(at).map(|it| it.1));
        let constant = datum(addresses[0]).filter(|it| it.1.content.is_some());
        return Ok(Lookup {
            value: graph.lookup(entries, index),
            constant: constant.map(|it| it.0),
            ..Lookup::NONE
        });
    }

    let offset = |values: usize| {
        let set = (weighted.iter().enumerate()).filter(|(n, _)| values >> n & 1 == 1);
        set.fold(0, |offset, (_, it)| offset | it.0)
    };
    let first = *locations.first().ok_or(Cause::StrangeLookup)?;
    let is_plain = (0..addresses.len())
        .map(|it| first.plus(offset(it)))
        .eq(locations.iter().copied());
    if !is_plain || weighted.iter().any(|it| it.0.count_ones() != 1) {
        return Err(Cause::StrangeLookup);
    }
    let index = index(&|at| weighted.iter().find(|it| it.0 == 1 << at).map(|it| it.1));
    Ok(Lookup {
        value: graph.lookup_in_memory(first, index, layout.shape.unwritten(first.base)),
        locations,
        ..Lookup::NONE
    })
}

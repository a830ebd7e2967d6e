//! Proves that two functions leave the same outputs, for all data.

use std::array::from_fn;
use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

use super::circuit::{Circuit, Signal};
use crate::tune::graph::{Bit, CARRY, Graph, Limb, Logic, Node, Source, Table};
use crate::tune::lift::Effect;
use crate::tune::location::Location;
use crate::tune::{Cause, Stage, Watcher};

/// A function of which only this is used: equal arguments give equal results.
#[derive(PartialEq, Eq, Hash)]
enum Opaque {
    Input(Source, usize),
    Product([Signal; 8], [Signal; 8], usize),
    Memory(Location, Vec<Signal>, usize),
    /// One bit of each entry of a table.
    Table(Vec<Signal>, Vec<bool>),
}

struct Prover<'a> {
    watcher: Watcher<'a>,
    /// The nodes that are done, and all of them.
    progress: (usize, usize),
    circuit: Circuit,
    opaque: FxHashMap<Opaque, Signal>,
}

/// The first location in which the two may differ, or which only the second accesses.
pub fn difference(
    old: (&Graph, &Effect),
    new: (&Graph, &Effect),
    watcher: Watcher,
) -> Result<Option<Location>, Cause> {
    let mut loaded = new.1.loaded.difference(&old.1.loaded);
    let stray = loaded.find(|it| !old.1.stored.contains(it));
    if let Some(&location) = stray.or(new.1.stored.difference(&old.1.stored).next()) {
        return Ok(Some(location));
    }
    let mut prover = Prover {
        watcher,
        progress: (0, old.0.len() + new.0.len()),
        circuit: Circuit::new(),
        opaque: FxHashMap::default(),
    };
    let [first, initial] = prover.values(old.0, [&old.1.outputs, &old.1.initial])?;
    prover.circuit.begin_second_function();
    let [second] = prover.values(new.0, [&new.1.outputs])?;
    let differs = |it: &&Location| first.get(it) != second.get(it).or(initial.get(it));
    Ok(first.keys().chain(second.keys()).find(differs).copied())
}

impl Prover<'_> {
    fn opaque(&mut self, function: Opaque) -> Signal {
        *self
            .opaque
            .entry(function)
            .or_insert_with(|| self.circuit.free())
    }

    fn values<const N: usize>(
        &mut self,
        graph: &Graph,
        all: [&BTreeMap<Location, Limb>; N],
    ) -> Result<[BTreeMap<Location, [Signal; 16]>; N], Cause> {
        let is_needed = graph.cone(all.iter().flat_map(|it| it.values()).flatten().copied());
        let mut signals = vec![[Signal::ZERO; CARRY + 1]; graph.len()];
        let of = |signals: &[[Signal; CARRY + 1]], bit: Bit| {
            signals[bit.node()][bit.index()] ^ bit.is_inverted()
        };
        for id in (0..graph.len()).filter(|&id| is_needed[id]) {
            self.watcher
                .hear(Stage::Proving, self.progress.0 + id, self.progress.1)?;
            let operands: Vec<_> = graph
                .node(id)
                .operands()
                .map(|bit| of(&signals, bit))
                .collect();
            let results = self.node(graph, graph.node(id), &operands);
            signals[id][..results.len()].copy_from_slice(&results);
        }
        self.progress.0 += graph.len();
        Ok(all.map(|it| {
            it.iter()
                .map(|(&location, limb)| (location, limb.map(|bit| of(&signals, bit))))
                .collect()
        }))
    }

    fn node(&mut self, graph: &Graph, node: &Node, operands: &[Signal]) -> Vec<Signal> {
        let (circuit, bits) = (&mut self.circuit, 0..graph.bits);
        let pair = |bit: usize| (operands[bit], operands[16 + bit]);
        match *node {
            Node::Reserved => Vec::new(),
            Node::Input(source, _) => bits
                .map(|bit| self.opaque(Opaque::Input(source, bit)))
                .collect(),
            Node::Logic(Logic::And, ..) => bits.map(pair).map(|(a, b)| circuit.and(a, b)).collect(),
            Node::Logic(Logic::Or, ..) => {
                bits.map(pair).map(|(a, b)| !circuit.and(!a, !b)).collect()
            }
            Node::Logic(Logic::Xor, ..) => bits.map(pair).map(|(a, b)| circuit.xor(a, b)).collect(),
            Node::Sum(..) => {
                let (mut sum, mut carry) = (Vec::new(), operands[32]);
                for (a, b) in bits.map(pair) {
                    let half = circuit.xor(a, b);
                    sum.push(circuit.xor(half, carry));
                    carry = circuit.majority([a, b, carry]);
                }
                sum.resize(CARRY, Signal::ZERO);
                [sum, vec![carry]].concat()
            }
            Node::Product(..) => {
                let (a, b): ([_; 8], [_; 8]) =
                    (from_fn(|bit| pair(bit).0), from_fn(|bit| pair(bit).1));
                self.product(a.min(b), a.max(b))
            }
            Node::Lookup(Table::Memory(first), _) => bits
                .map(|bit| self.opaque(Opaque::Memory(first, operands.to_vec(), bit)))
                .collect(),
            Node::Lookup(Table::Constant(number), _) => self.lookup(graph.table(number), operands),
        }
    }

    /// A factor may be constant only by a proof, and the other function then has no product.
    fn product(&mut self, a: [Signal; 8], b: [Signal; 8]) -> Vec<Signal> {
        let value = |byte: [Signal; 8]| {
            let mut bits = byte.into_iter().rev();
            bits.try_fold(0, |all, it| {
                (it.plain() == Signal::ZERO).then(|| all << 1 | u32::from(it.is_inverted()))
            })
        };
        let shifted = |byte: [Signal; 8], factor: u32, bit: usize| {
            *byte
                .get(bit.wrapping_sub(factor.trailing_zeros() as usize))
                .unwrap_or(&Signal::ZERO)
        };
        let bits = (0..16).map(|bit| match (value(a), value(b)) {
            (Some(a), Some(b)) => Signal::ZERO ^ ((a * b) >> bit & 1 == 1),
            (Some(factor), _) if factor.count_ones() <= 1 => shifted(b, factor, bit),
            (_, Some(factor)) if factor.count_ones() <= 1 => shifted(a, factor, bit),
            _ => self.opaque(Opaque::Product(a, b, bit)),
        });
        bits.collect()
    }

    /// The table is put in terms of its distinct inputs in their order, whatever its layout was.
    fn lookup(&mut self, table: &[u16], index: &[Signal]) -> Vec<Signal> {
        let mut inputs: Vec<_> = index
            .iter()
            .map(|it| it.plain())
            .filter(|&it| it != Signal::ZERO)
            .collect();
        inputs.sort_unstable();
        inputs.dedup();
        let places: Vec<_> = index
            .iter()
            .map(|it| inputs.binary_search(&it.plain()).ok())
            .collect();
        let entry = |values: usize| {
            let bits = index.iter().zip(&places).rev();
            let bits = bits.map(|(signal, place)| {
                place.is_some_and(|it| values >> it & 1 == 1) ^ signal.is_inverted()
            });
            table[bits.fold(0, |all, bit| all << 1 | usize::from(bit))]
        };
        let entries: Vec<_> = (0..1 << inputs.len()).map(entry).collect();
        let column = |bit: usize| {
            let column: Vec<_> = entries
                .iter()
                .map(|it| (it ^ entries[0]) >> bit & 1 == 1)
                .collect();
            let plain = match column.contains(&true) {
                true => self.opaque(Opaque::Table(inputs.clone(), column)),
                false => Signal::ZERO,
            };
            plain ^ (entries[0] >> bit & 1 == 1)
        };
        (0..16).map(column).collect()
    }
}

//! From the graph's bits to gates on limbs.

use rustc_hash::{FxHashMap, FxHashSet};

use super::netlist::{Gate, Net, Netlist};
use super::wiring::{Wire, gather};
use crate::compiler::Target;
use crate::tune::graph::{
    Bit, CARRY, Graph, Known, Limb, Logic, Node, NodeId, Table, byte_at, constant,
};

struct Translator<'a> {
    graph: &'a Graph,
    netlist: Netlist,
    /// For a sum, the first sum that takes its carry.
    followers: FxHashMap<NodeId, NodeId>,
    /// The net of each node's low limb and of the rest, with whether the rest is inverted.
    nets: Vec<Option<([Net; 2], bool)>>,
}

pub fn translate(target: Target, graph: &Graph, outputs: &[Limb]) -> Netlist {
    let is_needed = graph.cone(outputs.iter().flatten().copied());
    let needed = (0..graph.len()).filter(|&id| is_needed[id] && *graph.node(id) != Node::Reserved);
    let mut translator = Translator {
        graph,
        netlist: Netlist::new(target),
        followers: FxHashMap::default(),
        nets: vec![None; graph.len()],
    };
    for id in needed.clone() {
        if let Node::Sum(.., carry) = graph.node(id)
            && *carry == Bit::of(carry.node(), CARRY)
            && matches!(graph.node(carry.node()), Node::Sum(..))
        {
            translator.followers.entry(carry.node()).or_insert(id);
        }
    }
    needed.for_each(|id| _ = translator.node(id));
    translator.netlist.outputs = outputs.iter().map(|it| translator.limb(it)).collect();
    translator.netlist
}

fn is_constant(byte: &Limb) -> bool {
    Known::of(byte).whole().is_some()
}

/// Whether its complement is at least as easy to make as it is.
fn is_inverted(byte: &Limb) -> bool {
    byte.iter()
        .all(|bit| bit.is_inverted() || bit.constant().is_some())
}

impl Translator<'_> {
    fn node(&mut self, id: NodeId) -> ([Net; 2], bool) {
        if let Some(nets) = self.nets[id] {
            return nets;
        }
        let nets = match *self.graph.node(id) {
            Node::Reserved => [self.netlist.constant(0); 2],
            Node::Input(source, _) => [self.netlist.add(Gate::Source(source)); 2],
            Node::Logic(logic, a, b) => {
                let (a, b) = (self.limb(&a), self.limb(&b));
                [self.netlist.logic(logic, a, b); 2]
            }
            Node::Lookup(table, index) => {
                let limbs = match (self.netlist.target, table) {
                    (Target::Avr, _) if byte_at(&index, 8) == constant(0) => vec![index],
                    (Target::Avr, _) => vec![byte_at(&index, 0), byte_at(&index, 8)],
                    // Its entries are words.
                    (_, Table::Constant(_)) => vec![std::array::from_fn(|at| {
                        if at == 0 { Bit::ZERO } else { index[at - 1] }
                    })],
                    _ => vec![index],
                };
                let index = limbs.iter().map(|it| self.limb(it)).collect();
                [self.netlist.add(Gate::Lookup(table, index)); 2]
            }
            Node::Product(a, b) => {
                let factors = [a, b].map(|it| self.limb(&it));
                let product = self.netlist.add(Gate::Product(factors));
                [0, 1].map(|part| self.netlist.add(Gate::Part(product, part)))
            }
            Node::Sum(.., carry) => {
                self.chain(id, carry);
                return self.node(id);
            }
        };
        *self.nets[id].insert((nets, false))
    }

    fn limb(&mut self, byte: &Limb) -> Net {
        // A flag that is not followed can only lie in bits that nothing needs.
        let byte = byte.map(|bit| {
            if bit.plain() == Bit::UNKNOWN {
                Bit::ZERO
            } else {
                bit
            }
        });
        let Some(first) = byte.iter().find(|bit| bit.constant().is_none()) else {
            return self.netlist.constant(Known::of(&byte).value);
        };
        let whole = self.graph.limb_of(first.node());
        if byte == whole || byte == self.graph.not(&whole) {
            let flips = if byte == whole {
                0
            } else {
                self.netlist.ones()
            };
            let ([net, _], _) = self.node(first.node());
            return self.netlist.with_constant(Logic::Xor, net, flips);
        }

        let (mut wires, mut flips) = ([None; 16], 0);
        for (at, bit) in byte.into_iter().enumerate() {
            let mut is_inverted = bit.is_inverted();
            if bit.constant().is_none() {
                let (nets, rest_is_inverted) = self.node(bit.node());
                let (is_rest, known) = (
                    bit.index() >= self.graph.bits,
                    Known::of(&self.graph.limb_of(bit.node())),
                );
                let is_carry = is_rest && matches!(self.graph.node(bit.node()), Node::Sum(..));
                is_inverted ^= is_rest && rest_is_inverted;
                wires[at] = Some(Wire {
                    net: nets[usize::from(is_rest)],
                    index: (!is_carry).then_some((bit.index() % self.graph.bits) as u8),
                    zeros: if is_rest {
                        0
                    } else {
                        known.mask & !known.value
                    },
                });
            }
            flips |= u16::from(is_inverted) << at;
        }
        let gathered = gather(&mut self.netlist, wires);
        let logic = if flips == Known::of(&byte).value {
            Logic::Or
        } else {
            Logic::Xor
        };
        self.netlist.with_constant(logic, gathered, flips)
    }

    /// Translates a sum, and those that its carry can run on into.
    fn chain(&mut self, first: NodeId, carry: Bit) {
        let mut links = Vec::new();
        let mut next = Some(first);
        while let Some((id, &Node::Sum(a, b, _))) = next.map(|id| (id, self.graph.node(id))) {
            if id != first && self.waits_for_a_sum(&[a, b], first) {
                break;
            }
            // The second is the one that a subtraction takes.
            let key = |it: &Limb| (is_constant(it), is_inverted(it));
            links.push(if key(&a) > key(&b) {
                (id, b, a)
            } else {
                (id, a, b)
            });
            next = self.followers.get(&id).copied();
        }
        // An AVR can subtract a constant, but not add one.
        let is_avr = self.netlist.target == Target::Avr;
        let subtracts = match carry.constant() {
            Some(false) => {
                is_avr && links.iter().all(|it| is_constant(&it.2)) && links[0].2 != constant(0)
            }
            Some(true) => true,
            None => links.iter().all(|it| is_inverted(&it.2)),
        };
        if subtracts && carry == Bit::ZERO {
            links[0].2 = constant(Known::of(&links[0].2).value - 1);
        }
        let mut operands = Vec::new();
        for (_, a, b) in &links {
            operands.extend([
                self.limb(a),
                self.limb(&if subtracts { self.graph.not(b) } else { *b }),
            ]);
        }
        if carry.constant().is_none() {
            let mut byte = constant(0);
            byte[0] = carry ^ (subtracts && is_avr);
            operands.push(self.limb(&byte));
        }
        let chain = self.netlist.add(Gate::Chain {
            subtracts,
            operands,
        });
        for (index, (id, ..)) in links.into_iter().enumerate() {
            let parts = [0, 1].map(|part| self.netlist.add(Gate::Part(chain, 2 * index + part)));
            self.nets[id] = Some((parts, subtracts || !is_avr));
        }
    }

    /// Whether the bytes need a sum from `first` on, which would break the carry.
    fn waits_for_a_sum(&self, bytes: &[Limb], first: NodeId) -> bool {
        let mut pending: Vec<_> = bytes.iter().flatten().map(|bit| bit.node()).collect();
        let mut seen = FxHashSet::default();
        while let Some(id) = pending.pop() {
            if id >= first && seen.insert(id) {
                if matches!(self.graph.node(id), Node::Sum(..)) {
                    return true;
                }
                pending.extend(self.graph.node(id).operands().map(Bit::node));
            }
        }
        false
    }
}

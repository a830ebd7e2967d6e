//! All the code that can be found, whether it ran or not, as blocks with edges.

use std::collections::BTreeSet;
use std::ops::Range;

use avrhash_sim_core::isa::Style;
use avrhash_sim_core::{Arrival, Flow, Machine};
use petgraph::unionfind::UnionFind;
use rustc_hash::FxHashMap;

use super::explorer::{Explorer, successors};
use super::op::Op;
use crate::{Profile, Samples};

pub struct Code {
    /// By address.
    pub ops: Vec<Op>,
    pub blocks: Vec<Block>,
    pub units: Vec<Unit>,
    /// The block at which `main` starts.
    pub main: Option<usize>,
}

#[derive(Default)]
pub struct Block {
    pub ops: Range<usize>,
    /// After a branch: the next block, then its target. A call goes on after itself.
    pub successors: Vec<usize>,
    pub predecessors: Vec<usize>,
    /// The one that its call names, or those that a call by a pointer was seen to reach.
    pub callees: Vec<usize>,
    /// It can also lead to where nothing is known, or end the run.
    pub is_open: bool,
    /// A function starts here.
    pub is_entry: bool,
    /// Only a computed jump leads here.
    pub is_stray: bool,
    pub unit: usize,
}

/// The blocks that jumps and branches join: a function, and those with which it shares code.
#[derive(Default)]
pub struct Unit {
    pub blocks: Vec<usize>,
    /// It has a computed jump, so it may have edges that are not known.
    pub is_tangled: bool,
    pub reveals_stack: bool,
}

impl Block {
    pub fn last(&self) -> usize {
        self.ops.end - 1
    }
}

impl Code {
    /// `leaps` are the addresses of returns that serve as computed jumps.
    pub fn find(
        (machine, style): (&Machine, &Style),
        (run, samples): (&Profile, &Samples),
        leaps: &BTreeSet<u32>,
    ) -> Self {
        let symbols = machine.program().symbols();
        let nodes = run.nodes.iter().filter(|it| it.arrival != Arrival::Jump);
        let starts = symbols.functions().iter().map(|it| it.range.start);
        let mut entries: BTreeSet<u32> = starts.chain(nodes.map(|node| node.entry)).collect();
        let mut explorer = Explorer::new(machine, style, leaps);
        entries
            .iter()
            .for_each(|&entry| _ = explorer.explore(entry));
        let strays = explorer.strays(run.instructions.keys().copied());
        let ops = explorer.finish(samples);
        let calls = ops.iter().filter(|op| is_call(op));
        entries.extend(calls.filter_map(|op| op.effect.flow.target()));
        let mut code = Self {
            blocks: split(&ops, &entries, &strays),
            units: Vec::new(),
            main: None,
            ops,
        };
        code.main = symbols
            .find("main")
            .and_then(|it| code.block_at(it.address));
        code.connect(machine, run);
        code.unite(machine);
        code
    }

    pub fn op_at(&self, address: u32) -> Option<usize> {
        let found = self.ops.binary_search_by_key(&address, |op| op.address);
        found.ok()
    }

    pub fn block_at(&self, address: u32) -> Option<usize> {
        let start = |block: &Block| self.ops[block.ops.start].address;
        self.blocks.binary_search_by_key(&address, start).ok()
    }

    pub fn start(&self, block: usize) -> u32 {
        self.ops[self.blocks[block].ops.start].address
    }

    pub fn last(&self, block: usize) -> &Op {
        &self.ops[self.blocks[block].last()]
    }

    pub fn ops_of<'a>(&'a self, unit: &'a Unit) -> impl Iterator<Item = usize> + Clone + 'a {
        (unit.blocks.iter()).flat_map(|&block| self.blocks[block].ops.clone())
    }

    /// The function that a block calls by name.
    pub fn direct_callee(&self, block: usize) -> Option<usize> {
        let callee = self.blocks[block].callees.first().copied();
        self.last(block).effect.flow.target().and(callee)
    }

    /// Whether a skip passes over just this instruction. Without it, the skip would take the next.
    pub fn is_skipped(&self, op: usize) -> bool {
        let (before, op) = (op.checked_sub(1).map(|it| &self.ops[it]), &self.ops[op]);
        before.is_some_and(|before| before.effect.flow == Flow::Branch(op.effect.next))
    }

    fn connect(&mut self, machine: &Machine, run: &Profile) {
        let mut reached: FxHashMap<u32, BTreeSet<u32>> = FxHashMap::default();
        for node in run.nodes.iter().filter(|it| it.arrival == Arrival::Call) {
            reached.entry(node.site).or_default().insert(node.entry);
        }
        for index in 0..self.blocks.len() {
            let op = self.last(index);
            let targets = successors(machine, op);
            let successors: Vec<_> = targets.iter().filter_map(|&it| self.block_at(it)).collect();
            let named = op.effect.flow.target();
            let seen = reached.get(&op.address).filter(|_| named.is_none());
            let callees = named.iter().chain(seen.into_iter().flatten());
            let callees = callees.filter(|_| is_call(op));
            let callees: Vec<_> = callees.filter_map(|&it| self.block_at(it)).collect();
            let is_open = successors.len() < targets.len()
                || (targets.is_empty() && op.effect.flow != Flow::Return);
            for &successor in &successors {
                self.blocks[successor].predecessors.push(index);
            }
            let block = &mut self.blocks[index];
            (block.successors, block.callees, block.is_open) = (successors, callees, is_open);
        }
    }

    fn unite(&mut self, machine: &Machine) {
        let mut joined = UnionFind::new(self.blocks.len());
        for (index, block) in self.blocks.iter().enumerate() {
            let owner = || self.block_at(machine.program().function_entry(self.start(index)));
            let owner = block.is_stray.then(owner).flatten();
            for &other in block.successors.iter().chain(&owner) {
                joined.union(index, other);
            }
        }
        let mut numbers = FxHashMap::default();
        for (index, block) in self.blocks.iter_mut().enumerate() {
            block.unit = *numbers.entry(joined.find_mut(index)).or_insert_with(|| {
                self.units.push(Unit::default());
                self.units.len() - 1
            });
            let (unit, ops) = (&mut self.units[block.unit], &self.ops[block.ops.clone()]);
            unit.blocks.push(index);
            unit.is_tangled |= block.is_stray || (block.is_open && ops.iter().any(jumps_away));
            unit.reveals_stack |= ops.iter().any(|op| op.reveals_stack);
        }
    }
}

pub fn is_call(op: &Op) -> bool {
    matches!(op.effect.flow, Flow::Call { .. })
}

fn jumps_away(op: &Op) -> bool {
    let flow = op.effect.flow;
    matches!(flow, Flow::Jump(_) | Flow::Branch(_)) && flow.target() != Some(op.address)
}

fn split(ops: &[Op], entries: &BTreeSet<u32>, strays: &BTreeSet<u32>) -> Vec<Block> {
    let mut leaders = entries | strays;
    let mut ends = Vec::new();
    for (index, op) in ops.iter().enumerate() {
        let following = ops.get(index + 1).map(|it| it.address);
        let is_end = op.effect.flow != Flow::Next || following != Some(op.effect.next);
        leaders.extend(op.effect.flow.target());
        leaders.extend(is_end.then_some(op.effect.next));
        ends.push(is_end);
    }
    let mut blocks: Vec<Block> = Vec::new();
    for (index, op) in ops.iter().enumerate() {
        match blocks.last_mut() {
            Some(block) if !ends[index - 1] && !leaders.contains(&op.address) => block.ops.end += 1,
            _ => blocks.push(Block {
                ops: index..index + 1,
                is_entry: entries.contains(&op.address),
                is_stray: strays.contains(&op.address),
                ..Block::default()
            }),
        }
    }
    blocks
}

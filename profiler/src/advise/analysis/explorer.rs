//! Finds instructions by following the flow.

use std::collections::{BTreeMap, BTreeSet};

use avrhash_sim_core::isa::Style;
use avrhash_sim_core::{Flow, InstructionClass, Machine};

use super::op::Op;
use crate::Samples;

pub struct Explorer<'a> {
    machine: &'a Machine,
    style: &'a Style,
    /// The addresses of returns that serve as computed jumps.
    leaps: &'a BTreeSet<u32>,
    ops: BTreeMap<u32, Op>,
}

impl<'a> Explorer<'a> {
    pub fn new(machine: &'a Machine, style: &'a Style, leaps: &'a BTreeSet<u32>) -> Self {
        Self {
            machine,
            style,
            leaps,
            ops: BTreeMap::new(),
        }
    }

    /// Adds what can be reached from `root`. Returns whether that is new.
    pub fn explore(&mut self, root: u32) -> bool {
        let (known, mut pending) = (self.ops.len(), vec![root]);
        let map = &self.machine.program().device().map;
        while let Some(address) = pending.pop() {
            // Code in RAM may have been other code earlier in the run.
            let is_fixed = map.kind_at(address).is_some_and(|it| it.holds_programs());
            let is_new = is_fixed && !self.ops.contains_key(&address);
            let Some(mut effect) = is_new.then(|| self.machine.effect(address)).flatten() else {
                continue;
            };
            if self.leaps.contains(&address) {
                effect.flow = Flow::Jump(None);
            }
            let op = Op::new(address, effect, self.style);
            pending.extend(op.effect.flow.target());
            pending.extend(successors(self.machine, &op));
            self.ops.insert(address, op);
        }
        self.ops.len() > known
    }

    /// Adds the code to which only computed jumps lead, and returns where it starts: whatever else
    /// `ran`, and the rest of each function that makes such a jump, itself or through a helper.
    pub fn strays(&mut self, ran: impl Iterator<Item = u32>) -> BTreeSet<u32> {
        let mut strays: BTreeSet<u32> = ran.filter(|&address| self.explore(address)).collect();
        let symbols = self.machine.program().symbols();
        let owner = |address| {
            symbols
                .function_containing(address)
                .map(|it| (it.range.start, it.range.end, it.sized))
        };
        let computed = self
            .ops
            .values()
            .filter(|op| op.effect.flow == Flow::Jump(None));
        let jumpers: BTreeSet<_> = computed.filter_map(|op| owner(op.address)).collect();
        let helped = self.ops.values().filter(|op| {
            matches!(op.effect.flow, Flow::Jump(Some(to)) if owner(to).is_some_and(|it| jumpers.contains(&it)))
        });
        let helped: BTreeSet<_> = helped.filter_map(|op| owner(op.address)).collect();
        let code_end = self.machine.program().device().flash.end;
        for &(start, end, _) in jumpers.union(&helped).filter(|(.., is_sized)| *is_sized) {
            let mut address = start;
            while address < end.min(code_end) {
                strays.extend(self.explore(address).then_some(address));
                address += self
                    .ops
                    .get(&address)
                    .map_or(2, |op| op.effect.length.into());
            }
        }
        strays
    }

    /// By address.
    pub fn finish(self, samples: &Samples) -> Vec<Op> {
        let mut ops: Vec<Op> = self.ops.into_values().collect();
        mark_register_pointers(&mut ops, samples);
        ops
    }
}

/// Where an instruction leads within its function.
pub fn successors(machine: &Machine, op: &Op) -> Vec<u32> {
    let next = op.effect.next;
    let ends_function = || {
        let function = machine.program().symbols().function_containing(op.address);
        function.is_some_and(|it| it.sized && it.range.end == next)
    };
    match op.effect.flow {
        Flow::Branch(target) => vec![next, target],
        Flow::Jump(Some(target)) if target != op.address => vec![target],
        Flow::Call { .. } if ends_function() => Vec::new(),
        Flow::Next | Flow::Call { .. } => vec![next],
        _ => Vec::new(),
    }
}

/// An access that the bus did not see has reached a register, as pointers can on a classic AVR.
/// Where one has, so may any that was not watched.
fn mark_register_pointers(ops: &mut [Op], samples: &Samples) {
    let is_access = |op: &Op| op.effect.class == InstructionClass::LoadStore && !op.moves_stack;
    let missed = |op: &Op| Some(samples.sites.get(&op.address)?.fewest_accesses < op.accesses());
    if ops
        .iter()
        .any(|op| is_access(op) && missed(op) == Some(true))
    {
        for op in ops.iter_mut().filter(|op| is_access(op)) {
            op.is_wild |= missed(op).unwrap_or(true);
        }
    }
}

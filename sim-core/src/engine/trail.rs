//! How micro-ops go from one block to the next without returning to the block engine.

use super::blocks::Edge;
use super::context::{Run, follow, moment};
use super::fast::Parts;
use super::micro_ops::Leave;
use super::translate::Block;
use crate::call_tree::{CallTree, Transfer};
use crate::isa::Isa;

pub(super) struct Trail<'a, 'b, I: Isa> {
    /// The blocks that it may lead to.
    pub blocks: &'a [Block<I>],
    pub edges: &'b mut [Edge],
    pub tree: &'b mut CallTree,
    pub deadline: u64,
    pub interrupt_waits: bool,
    /// See [`Context::is_ahead`](super::context::Context::is_ahead).
    pub is_ahead: bool,
    pub run: Run,
}

impl<'a, I: Isa> Trail<'a, '_, I> {
    /// Counts an exit of `from` and returns the next block, if that can run at once.
    #[inline(always)]
    pub fn go_on(
        &mut self,
        from: &Block<I>,
        leave: Leave,
        cpu: &mut Parts,
    ) -> Option<&'a Block<I>> {
        let (Leave::Exit(exit) | Leave::Goto(exit, _)) = leave else {
            return None;
        };
        let edge = self.edges.get_mut(self.run.first_edge as usize + exit)?;
        let (block, exit) = (self.blocks.get(edge.block as usize)?, from.exits.get(exit)?);
        let budget = self.run.budget - u64::from(exit.cycles);
        if u64::from(block.most_cycles) >= budget
            || matches!(leave, Leave::Goto(_, target) if target != edge.address)
        {
            return None;
        }
        if exit.transfer != Transfer::Local {
            let cpu = (&*cpu.registers, &mut *cpu.stack);
            let mut at = moment::<I>(cpu, exit, edge.address, self.deadline - budget);
            if !follow(self.tree, exit.transfer, &mut at, edge.node)
                || self.tree.may_have_crossed_scope()
            {
                self.is_ahead = true;
                return None;
            }
        }
        self.run = Run {
            first_edge: edge.leads_from(self.run.first_edge),
            budget,
        };
        edge.count += 1;
        Some(block)
    }
}

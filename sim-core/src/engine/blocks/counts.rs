//! Spreads the counts of the edges over instructions.

use super::{BlockEngine, Edge, Visit};
use crate::isa::Isa;
use crate::site_table::SiteTable;

impl<I: Isa> BlockEngine<I> {
    pub(super) fn edges_of(&self, visit: &Visit) -> &[Edge] {
        let exits = self.blocks[visit.block as usize].exits.len();
        &self.edges[visit.first_edge as usize..][..exits]
    }

    pub fn add_counts(&self, sites: &mut SiteTable) {
        for visit in self.visits() {
            let (block, edges) = (&self.blocks[visit.block as usize], self.edges_of(visit));
            // A member has run as often as the block was left at it or after it.
            let mut executions: u64 = edges.iter().map(|edge| edge.count).sum();
            let mut exits = block.exits.iter().zip(edges).peekable();
            for (index, member) in (0..).zip(&block.members) {
                if executions == 0 {
                    break;
                }
                let (mut taken, mut left) = (0, 0);
                while let Some((exit, edge)) = exits.next_if(|(exit, _)| exit.member == index) {
                    left += edge.count;
                    taken += if exit.taken { edge.count } else { 0 };
                }
                let cycles = (executions - taken) * u64::from(member.instruction.cycles)
                    + taken * u64::from(member.instruction.taken_cycles);
                sites.add(visit.node, member.address, executions, taken, cycles);
                executions -= left;
            }
        }
        let left = self.early_leaves.iter();
        let left = left.map(|(&(first_edge, ran), &count)| (first_edge, ran, count));
        let paused = self.pauses.iter();
        let paused = paused.map(|pause| (pause.entry.first_edge, pause.entry.member as usize, 1));
        for (first_edge, ran, count) in left.chain(paused) {
            let visit = self.visit_of[first_edge as usize];
            for member in &self.blocks[visit.block as usize].members[..ran] {
                let cycles = count * u64::from(member.instruction.cycles);
                sites.add(visit.node, member.address, count, 0, cycles);
            }
        }
    }

    /// Forgets the counts and the time, and keeps every translation.
    ///
    /// The tree may number its nodes anew, so compiled code must have its links checked again.
    pub fn clear_counts(&mut self) {
        (self.edges.iter_mut()).for_each(|edge| (edge.count, edge.code) = (0, None));
        self.early_leaves.clear();
        self.pauses.clear();
        self.pace.restart();
        self.polls.wake();
        self.ram_rests_until = 0;
    }
}

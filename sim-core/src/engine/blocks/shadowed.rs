//! Goes from visit to visit as the walk does, while a [`Shadow`] runs each block.

use super::{BlockEngine, Handover};
use crate::engine::{Engine, Leave, State};
use crate::isa::Isa;
use crate::shadow::{Plan, Shadow};

impl<I: Isa> BlockEngine<I> {
    /// Runs whole blocks that end before `deadline`. The state is [calm](State::is_calm).
    pub fn run_shadowed(
        &mut self,
        isa: &I,
        state: &mut State,
        deadline: u64,
        shadow: &mut Shadow,
    ) -> Handover {
        self.abandon_pauses();
        let mut next = self.begin(isa, state, Engine::Block);
        loop {
            let visit = match next {
                Ok(entry) => self.visit_of[entry.first_edge as usize],
                Err(handover) => return handover,
            };
            let block = &mut self.blocks[visit.block as usize];
            if state.cycles + u64::from(block.most_cycles) >= deadline {
                return Handover::NearDeadline;
            }
            let plan = (block.plan).get_or_insert_with(|| Box::new(Plan::new(&block.members)));
            let exit = match shadow.run_block(isa, state, plan, &block.members) {
                Leave::Exit(exit) => (exit, None, false),
                Leave::Goto(exit, target) => (exit, Some(target), false),
                Leave::Trap(ran) => {
                    if let [.., last, trapped] = &block.members[..=ran] {
                        (state.previous_pc, state.pc) = (last.address, trapped.address);
                        state.cycles += u64::from(trapped.start);
                    }
                    self.leave_early(visit.first_edge, ran);
                    return Handover::OneStep;
                }
            };
            next = self.take_exit(isa, state, Engine::Block, visit.first_edge, exit);
        }
    }
}

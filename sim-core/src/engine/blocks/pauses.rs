//! Stops a block at a deadline, and goes on with it afterwards.
//!
//! A block that is paused has counted nothing yet. When the code comes back to that place, as it
//! does after an interrupt, the rest runs and its exit counts for the whole.

use super::walk::End;
use super::{BlockEngine, Entry};
use crate::engine::State;
use crate::engine::context::Run;
use crate::engine::micro_ops::{self, Leave, Stoppable};
use crate::engine::trail::Trail;
use crate::isa::Isa;

/// There are several because tasks take turns.
const MOST_PAUSES: usize = 8;

#[derive(Clone, Copy)]
pub(super) struct Pause {
    address: u32,
    node: u32,
    pub entry: Entry,
}

impl<I: Isa> BlockEngine<I> {
    /// The block that was paused at the program counter, if one was.
    #[inline(always)]
    pub(super) fn paused_at(&self, state: &State) -> Option<Entry> {
        let place = (state.pc, state.tree.node);
        let mut pauses = self.pauses.iter();
        let pause = pauses.rfind(|it| (it.address, it.node) == place);
        pause.map(|pause| pause.entry)
    }

    /// Takes up a pause.
    #[inline(always)]
    pub(super) fn resume(&mut self, entry: Entry) {
        match self.pauses.iter().rposition(|it| it.entry == entry) {
            Some(last) if last + 1 == self.pauses.len() => self.pauses.truncate(last),
            Some(index) => _ = self.pauses.remove(index),
            None => unreachable!("an entry within a block comes from a pause"),
        }
    }

    /// Runs the members that begin before `deadline` as micro-ops. The clock is at the block's
    /// start, before and after.
    #[inline(never)]
    pub(super) fn run_part(
        &mut self,
        isa: &I,
        state: &mut State,
        Entry { first_edge, member }: Entry,
        deadline: u64,
    ) -> End {
        let (from, budget) = (member as usize, deadline - state.cycles);
        let block = &mut self.blocks[self.visit_of[first_edge as usize].block as usize];
        let stoppable = block.stoppable.take();
        let stoppable = stoppable.unwrap_or_else(|| Stoppable::new(&block.members));
        let Stoppable { ops, thresholds } = &stoppable;
        let in_time = thresholds[from..].iter();
        let end = from + in_time.take_while(|&&it| u64::from(it) < budget).count();

        let State {
            cpu,
            memory,
            touched,
            tree,
            ..
        } = state;
        let mut trail = Trail {
            blocks: &[],
            edges: &mut [],
            tree,
            deadline,
            interrupt_waits: cpu.interrupt_waits,
            is_ahead: false,
            run: Run {
                first_edge: 0,
                budget,
            },
        };
        let start = (&*block, &ops[..end], from);
        let leave = micro_ops::run(isa, (cpu, memory, touched), start, &mut trail);
        block.stoppable = Some(stoppable);
        let exits_passed = block.members.get(end).map(|it| it.exits_before.into());
        match leave {
            Leave::Exit(exit) if Some(exit) == exits_passed => End::Stopped(end),
            Leave::Exit(exit) => End::Exit(exit, None, false),
            Leave::Goto(exit, target) => End::Exit(exit, Some(target), false),
            Leave::Trap(member) => End::Stopped(member),
        }
    }

    /// Moves the state from the start of a block to a member. Returns whether that has reached
    /// the deadline, and so the block is paused. Otherwise it is left.
    #[inline(always)]
    pub(super) fn stop_before(
        &mut self,
        state: &mut State,
        (first_edge, member): (u32, usize),
        deadline: u64,
    ) -> bool {
        let visit = self.visit_of[first_edge as usize];
        let [.., last, next] = &self.blocks[visit.block as usize].members[..=member] else {
            return false;
        };
        (state.previous_pc, state.pc) = (last.address, next.address);
        state.cycles += u64::from(next.start);
        if state.cycles < deadline {
            self.leave_early(first_edge, member);
            return false;
        }
        if self.pauses.len() == MOST_PAUSES {
            let oldest = self.pauses.remove(0).entry;
            self.leave_early(oldest.first_edge, oldest.member as usize);
        }
        let member = member as u32;
        self.pauses.push(Pause {
            address: state.pc,
            node: visit.node,
            entry: Entry { first_edge, member },
        });
        true
    }

    /// Counts what has run of the paused blocks, which will then not go on.
    pub(super) fn abandon_pauses(&mut self) {
        while let Some(Pause { entry, .. }) = self.pauses.pop() {
            self.leave_early(entry.first_edge, entry.member as usize);
        }
    }
}

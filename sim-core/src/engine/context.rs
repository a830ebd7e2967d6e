//! What running blocks call on: the call tree, and the rest of the chip.

use super::State;
use super::stepper::{Effects, Outcome};
use super::translate::{Exit, Member};
use crate::call_tree::{CallTree, Moment, Transfer};
use crate::cpu::RegisterFile;
use crate::isa::Isa;
use crate::stack::StackGauge;
use crate::{FaultCause, Flow};

/// Skipping fewer cycles of a wait than this is not worth finding its loop.
const SHORTEST_SKIP: u64 = 64;
/// Two reads by one instruction that are so close look like a wait.
const LONGEST_LAP: u64 = 32;
/// A wait that cannot be skipped is looked at again after so many cycles.
const CYCLES_BETWEEN_TRIES: u64 = 4000;

/// A run through linked visits, before and after.
#[derive(Clone, Copy)]
pub(super) struct Run {
    /// Of the visit that runs first, and then of the one that ran last.
    pub first_edge: u32,
    /// The cycles from the start of that visit to the deadline.
    pub budget: u64,
}

/// Just after an exit, which ended at `cycles`.
#[inline(always)]
pub(super) fn moment<'a, I: Isa>(
    (registers, stack): (&'a RegisterFile, &'a mut StackGauge),
    exit: &Exit,
    target: u32,
    cycles: u64,
) -> Moment<'a> {
    Moment {
        site: exit.site,
        target,
        cycles,
        top: registers[usize::from(I::STACK_POINTER)].wrapping_add(I::STACK_BIAS),
        registers,
        stack,
    }
}

/// Follows an exit to what may be the node `guess`. Returns whether the run goes on there at once.
#[inline(always)]
pub(super) fn follow(tree: &mut CallTree, transfer: Transfer, at: &mut Moment, guess: u32) -> bool {
    tree.follow(transfer, at, guess);
    tree.node == guess && !tree.host_call_has_returned() && !tree.has_events()
}

pub(super) type Executed = Result<Outcome, Box<FaultCause>>;

pub(super) struct Context<'a, I: Isa> {
    pub isa: &'a I,
    pub state: &'a mut State,
    pub deadline: u64,
    pub code_version: u32,
    pub polls: &'a mut PollFinder,
    /// The tree has already followed the exit by which the run came back.
    pub is_ahead: bool,
    /// The member at which the run came back has been executed, and the stepper must retire it.
    pub unretired: Option<Executed>,
}

/// How a block goes on after a member has been served.
#[derive(Clone, Copy, PartialEq, Eq)]
#[repr(u32)]
pub(super) enum Served {
    /// It cannot: see [`Context::unretired`].
    Leave = 0,
    Next = 1,
    Taken = 2,
}

impl<I: Isa> Context<'_, I> {
    /// Runs a member on the whole bus, by way of `execute`. Its visit began with `budget` cycles
    /// left, and any extra cycles of the member come off that.
    #[inline(always)]
    pub fn serve(
        &mut self,
        member: &Member<I>,
        budget: &mut u64,
        execute: impl FnOnce(&I, &mut State) -> Executed,
    ) -> Served {
        self.state.pc = member.address;
        self.state.cycles = self.deadline - *budget + u64::from(member.start);
        match execute(self.isa, self.state) {
            Ok(outcome)
                if self.is_ordinary(member, outcome)
                    && (self.state.output.extra_cycles == 0
                        || self.take_extra_cycles(member, budget)) =>
            {
                outcome.target.map_or(Served::Next, |_| Served::Taken)
            }
            executed => {
                self.unretired = Some(executed);
                Served::Leave
            }
        }
    }

    /// Whether all that the block engine assumed before the member still holds.
    #[inline(always)]
    fn is_ordinary(&mut self, member: &Member<I>, outcome: Outcome) -> bool {
        let state = &*self.state;
        let host = &state.output;
        let may_interrupt = state.schedule.pending.is_some()
            && (state.interrupts_enabled::<I>() || !state.cpu.interrupt_waits);
        let is_special = may_interrupt
            | (state.deadline(u64::MAX) < self.deadline)
            | state.asleep
            | outcome.asks_for_break
            | host.exit_value.is_some()
            | host.reset.is_some()
            | host.polls.is_alert()
            | state.memory.waits.is_on()
            | (state.memory.code_version() != self.code_version)
            | !matches!(member.instruction.flow, Flow::Next | Flow::Branch(_));
        !is_special
            && match outcome.effects {
                Effects::StableRead(until) => !self.polls.is_wait(state.pc, state.cycles, until),
                _ => true,
            }
    }

    #[inline(never)]
    fn take_extra_cycles(&mut self, member: &Member<I>, budget: &mut u64) -> bool {
        let state = &mut *self.state;
        let extra = u64::try_from(state.output.extra_cycles).ok();
        let Some(extra) = extra.filter(|extra| extra + u64::from(member.most_cycles) < *budget)
        else {
            return false;
        };
        let node = state.cpu.unopened.running_node(state.tree.node);
        state.sites.add(node, state.pc, 0, 0, extra);
        (state.output.extra_cycles, *budget) = (0, *budget - extra);
        true
    }
}

/// Spots the loops that [`skip_polling`](super::stepper::skip_polling) should look at.
#[derive(Default)]
pub(super) struct PollFinder {
    /// The instruction and the cycle of the last stable read.
    last: (u32, u64),
    rests_until: u64,
    pub has_found: bool,
}

impl PollFinder {
    #[inline(always)]
    fn is_wait(&mut self, address: u32, now: u64, stable_until: u64) -> bool {
        if now < self.rests_until || stable_until < now + SHORTEST_SKIP {
            return false;
        }
        let (last_address, then) = std::mem::replace(&mut self.last, (address, now));
        self.has_found = last_address == address && now.wrapping_sub(then) <= LONGEST_LAP;
        if self.has_found {
            self.rests_until = stable_until.min(now + CYCLES_BETWEEN_TRIES);
        }
        self.has_found
    }

    /// The loop was skipped, so the next is worth a look too.
    pub fn wake(&mut self) {
        self.rests_until = 0;
    }
}

//! Gives each part of a run to the fastest engine that can run it exactly.

use super::blocks::Handover;
use super::stepper::{self, Until};
use super::{Engine, Engines, Halt, State};
use crate::isa::Isa;
use crate::{Activity, Stop};

/// When a run comes back, by the machine's clock.
#[derive(Clone, Copy)]
pub struct Limits {
    /// At the first instruction boundary that has reached this.
    pub(crate) end: u64,
    /// Near this, wherever that costs least.
    pub(crate) pause: u64,
}

impl<I: Isa> Engines<I> {
    /// See [`Processor::run`](super::Processor::run).
    pub(super) fn dispatch(
        &mut self,
        state: &mut State,
        engine: Engine,
        Limits { end, pause }: Limits,
    ) -> Result<(), Halt> {
        let (isa, decoded, blocks) = (&self.isa, &mut self.decoded, &mut self.blocks);
        // Blocks begun at each of the last instructions before a deadline would be wasted.
        let mut nearing = None;
        while state.cycles < end.min(pause) && !state.must_pause() {
            state.follow_scope();
            let exact_deadline = state.deadline(end);
            let deadline = exact_deadline.min(pause);
            // Each instruction's wait depends on those before it, so blocks cannot count it.
            let steps = engine == Engine::Step || state.memory.waits.is_on();
            if state.is_calm::<I>() {
                let handover = match steps || nearing.is_some() {
                    true => Handover::Quickly(Until::Deadline),
                    false => {
                        blocks.run(isa, state, engine, (deadline, deadline == exact_deadline))?
                    }
                };
                match handover {
                    Handover::Again => continue,
                    Handover::OneStep => {}
                    Handover::NearDeadline if deadline < exact_deadline => return Ok(()),
                    Handover::NearDeadline => {
                        nearing = Some(deadline);
                        stepper::run_quickly(isa, decoded, state, deadline, Until::Deadline);
                    }
                    Handover::Quickly(until) => {
                        if stepper::run_quickly(isa, decoded, state, deadline, until) {
                            continue;
                        }
                    }
                    Handover::Polling => {
                        if stepper::skip_polling(isa, decoded, state, deadline)? {
                            blocks.note_skip();
                        }
                        continue;
                    }
                }
            }
            if state.is_at_breakpoint() {
                return Err(Halt::Stop(Stop::Breakpoint));
            }
            let is_there = nearing
                .take_if(|deadline| state.cycles >= *deadline)
                .is_some();
            if state.deadline(u64::MAX) <= state.cycles {
                stepper::catch_up(state)?;
                // A block that this event has paused goes on, unless events follow every instruction.
                let has_time = state.deadline(u64::MAX) > state.cycles + 1;
                if !steps && !is_there && has_time && state.is_calm::<I>() {
                    continue;
                }
            }
            // A sleep of any length is one step, so it need not pause.
            let limit = if state.asleep { end } else { end.min(pause) };
            stepper::step_after_events(isa, decoded, state, limit, None)?;
            if is_there {
                blocks.note_event(match state.activity {
                    Activity::Interrupt => state.previous_pc,
                    _ => state.pc,
                });
            }
        }
        Ok(())
    }
}

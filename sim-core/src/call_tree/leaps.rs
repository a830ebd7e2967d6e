//! What a leap of the stack pointer meant, as the next transfer shows.
//!
//! | The pointer is | A call or an interrupt | A return or a computed jump | A direct jump |
//! |---|---|---|---|
//! | Where a stack left off | Resumes it | Resumes it | Shows nothing yet |
//! | Anywhere else | Opens a private stack | Starts a task | Shows nothing yet |
//!
//! So a pointer that is borrowed for data and put back is no switch.

use std::cmp::Reverse;

use super::frames::{Frame, Frames, NO_SLOT};
use super::stacks::{MAIN, StackId};
use super::{CallTree, Moment, NO_NODE, Transfer};
use crate::Arrival;
use crate::function_map::{FunctionId, NO_FUNCTION};
use crate::stack::{Leap, NOWHERE, Span, Zone};

/// A call returns to at most so many bytes after its own address.
const LONGEST_CALL: u32 = 8;

enum Meaning {
    /// This stack goes on. It may be the running one.
    Resume(StackId),
    NewTask,
    PrivateStack {
        may_be_frame: bool,
    },
    Unknown,
}

/// The calls of a stack, as seen from a top that lies within it.
struct Holder<'a> {
    id: StackId,
    frames: &'a Frames,
    top: u32,
}

impl Holder<'_> {
    fn is_within_innermost_call(&self) -> bool {
        (self.frames.all.last()).is_none_or(|frame| self.top <= frame.base)
    }

    fn is_at_innermost_slot(&self) -> bool {
        (self.frames.all.last()).is_none_or(|frame| self.top == frame.slot)
    }

    fn returns_to(&self, target: u32) -> bool {
        let call = self.frames.all.get(self.frames.called());
        call.is_some_and(|it| it.base == self.top && target.wrapping_sub(it.site) <= LONGEST_CALL)
    }

    /// Whether it is where some call was made, as after `longjmp`.
    fn is_between_calls(&self) -> bool {
        self.frames.all.iter().any(|frame| frame.base == self.top)
    }

    /// Whether it has been emptied, as by firmware that starts again.
    fn is_reset(&self) -> bool {
        let is_gone = |frame: &Frame| frame.slot == NO_SLOT || frame.slot < self.top;
        self.id == MAIN && self.frames.all.iter().all(is_gone)
    }

    /// Whether the call whose frame holds the top is running `function`.
    fn runs(&self, function: FunctionId) -> bool {
        let inward = self.frames.all.iter().rev();
        let mut kept = inward.skip_while(|frame| frame.slot < self.top).peekable();
        let slot = kept.peek().map(|frame| frame.slot);
        kept.take_while(|frame| Some(frame.slot) == slot)
            .any(|frame| frame.function == function)
    }
}

impl CallTree {
    /// Acts on what the stack pointer has done since the last transfer. Returns whether
    /// `transfer` is still to be followed on the stack that runs now.
    #[cold]
    pub(super) fn settle(&mut self, transfer: Transfer, at: &mut Moment) -> bool {
        at.stack.complete_half();
        let Some(leap) = at.stack.leap else {
            return true;
        };
        let top = match transfer {
            Transfer::Call(pushed) | Transfer::Interrupt(pushed) => at.top + u32::from(pushed),
            _ => at.top,
        };
        let holder = self.holder(top, at);
        let meaning = match transfer {
            Transfer::Call(_) => self.of_call(holder, leap, true),
            Transfer::Interrupt(_) => self.of_call(holder, leap, false),
            Transfer::Return | Transfer::ComputedJump => self.of_return(holder, transfer, at),
            _ => self.of_jump(holder, at),
        };
        match meaning {
            Meaning::Resume(id) => self.resume(id, top, at),
            Meaning::PrivateStack { may_be_frame } => {
                self.open_private_stack(transfer, top, may_be_frame, at)
            }
            Meaning::NewTask if at.stack.layout.room(top).is_some() => {
                self.start_task(transfer, at.stack.landing, at);
                return false;
            }
            _ => {
                let function = self.functions.owner(at.target);
                if function != self.functions.owner(at.site) {
                    self.move_while_away(function, transfer, at);
                }
                return false;
            }
        }
        true
    }

    /// The stack whose part in use holds `top`. Several do, if one was carved from another, has
    /// overflowed into another, or has ended and left its memory to another.
    fn holder(&self, top: u32, at: &Moment) -> Option<Holder<'_>> {
        let stacks = self.stacks.all.iter().enumerate();
        let holders = stacks.filter_map(|(id, stack)| {
            let is_running = id == self.stacks.running;
            let (frames, low, room) = match is_running {
                true => (&self.frames, at.stack.home_low(), at.stack.room),
                false => (&stack.frames, stack.low, stack.room),
            };
            let holds = (low..=room.ceiling).contains(&top) && (is_running || frames.calls() != 0);
            holds.then_some((Holder { id, frames, top }, room.ceiling))
        });
        let best = holders.max_by_key(|(holder, ceiling)| {
            let is_innermost = holder.is_within_innermost_call();
            (
                holder.returns_to(at.target),
                is_innermost,
                Reverse(*ceiling),
            )
        });
        best.map(|(holder, _)| holder)
    }

    fn of_call(&self, holder: Option<Holder>, leap: Leap, is_call: bool) -> Meaning {
        let Some(holder) = holder else {
            let may_be_frame = leap.zone != Zone::Away;
            return Meaning::PrivateStack { may_be_frame };
        };
        let is_running = holder.id == self.stacks.running;
        // The first task may be called on an array in the caller's own frame.
        let may_be_first_task = is_call && !self.stacks.has_tasks && !leap.has_left_home;
        let goes_on = match holder.is_within_innermost_call() {
            true => !may_be_first_task || holder.is_at_innermost_slot(),
            false => holder.is_between_calls(),
        };
        match goes_on || holder.is_reset() {
            true => Meaning::Resume(holder.id),
            false => Meaning::PrivateStack {
                may_be_frame: is_running,
            },
        }
    }

    fn of_return(&self, holder: Option<Holder>, transfer: Transfer, at: &Moment) -> Meaning {
        let function = self.functions.owner(at.target);
        let is_jump = transfer == Transfer::ComputedJump;
        let is_entry = self.is_entry(at.target);
        // Code may dispatch within itself while the pointer walks over data.
        let stays = !is_entry
            && self.frames.find(function).is_some()
            && (is_jump || function != NO_FUNCTION && !self.is_in_handler());
        let Some(holder) = holder else {
            return if stays {
                Meaning::Unknown
            } else {
                Meaning::NewTask
            };
        };
        let is_tail_call = holder.id == self.stacks.running && holder.is_at_innermost_slot();
        if holder.returns_to(at.target) || is_tail_call || is_jump && holder.is_reset() {
            Meaning::Resume(holder.id)
        } else if stays && is_jump && !holder.is_within_innermost_call() {
            Meaning::Unknown
        } else if !is_entry && (holder.is_between_calls() || holder.runs(function)) {
            Meaning::Resume(holder.id)
        } else {
            Meaning::NewTask
        }
    }

    fn of_jump(&self, holder: Option<Holder>, at: &Moment) -> Meaning {
        let holder = holder.filter(|holder| holder.id == self.stacks.running);
        let goes_on = |holder: &Holder| {
            holder.is_at_innermost_slot()
                || holder.is_between_calls()
                || holder.is_reset()
                || holder.runs(self.functions.owner(at.target))
        };
        (holder.filter(goes_on)).map_or(Meaning::Unknown, |holder| Meaning::Resume(holder.id))
    }

    /// Whether a function starts here. A return to 0 is a crash, and starts nothing.
    pub(super) fn is_entry(&self, address: u32) -> bool {
        address != 0 && self.functions.starts_at(address)
    }

    fn is_in_handler(&self) -> bool {
        let call = self.frames.all.get(self.frames.called());
        call.is_some_and(|frame| frame.arrival == Arrival::Interrupt)
    }

    /// As [`CallTree::move_to`], but whatever the pointer has done since a leap counts for no
    /// frame yet.
    pub(super) fn move_while_away(
        &mut self,
        function: FunctionId,
        transfer: Transfer,
        at: &mut Moment,
    ) {
        let Some(mut leap) = at.stack.leap else {
            return self.move_to(function, transfer, at, NO_NODE);
        };
        let first = self.frames.all.len();
        self.stacks.running().first_jump_away.get_or_insert(first);
        let (low, borrowed, home_low) = (at.stack.low, at.stack.borrowed, at.stack.home_low());
        (at.stack.low, at.stack.borrowed) = (home_low, NOWHERE);
        self.move_to(function, transfer, at, NO_NODE);
        leap.home_low = home_low.min(at.stack.low);
        (at.stack.low, at.stack.borrowed) = (low.min(leap.home_low), borrowed);
        (at.stack.leap, at.stack.harmless) = (Some(leap), Span::default());
    }
}

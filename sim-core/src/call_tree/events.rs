//! What the call tree tells an observer.

use super::CallTree;
use super::frames::{Frame, Kind};
use crate::{Arrival, StackFrame};

/// The calls that an [`Observer`](crate::Observer) wants to hear of.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Calls {
    /// No calls.
    #[default]
    None,
    /// Those of the functions at these addresses, and every interrupt.
    Of(Vec<u32>),
    /// Every call.
    All,
}

impl Calls {
    pub(crate) fn union(self, other: Self) -> Self {
        match (self, other) {
            (Self::Of(first), Self::Of(second)) => Self::Of([first, second].concat()),
            (Self::None, calls) | (calls, Self::None) => calls,
            _ => Self::All,
        }
    }

    #[inline(always)]
    pub(super) fn include(&self, entry: u32, arrival: Arrival) -> bool {
        match self {
            Self::None => false,
            Self::Of(entries) => arrival == Arrival::Interrupt || entries.contains(&entry),
            Self::All => true,
        }
    }
}

/// A function under way.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub struct Call {
    /// The function's address.
    pub entry: u32,
    /// How it was reached.
    pub arrival: Arrival,
    /// The instruction that led to it, or that it interrupted.
    pub site: u32,
    /// The stack's top with the return address on it. `u32::MAX` if nothing called it.
    pub slot: u32,
    /// The stack's top before the call, or `u32::MAX` likewise.
    pub base: u32,
    /// Its index in [`Counters::nodes`](crate::Counters::nodes).
    pub node: usize,
}

/// A call has begun or ended, or another stack has taken over.
///
/// The calls on each stack nest. But of tail calls that go round in a circle, only the first and
/// the last of each function are told to have ended.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub struct CallEvent {
    /// Which of those. The rest is as in [`Call`]; for a switch, that of the innermost call, if
    /// there is one yet.
    pub kind: CallEventKind,
    /// The function's address.
    pub entry: u32,
    /// How it was reached.
    pub arrival: Arrival,
    /// The instruction that led to it, or that it interrupted.
    pub site: u32,
    /// The stack's top with the return address on it.
    pub slot: u32,
    /// The stack's top before the call.
    pub base: u32,
    /// The number of functions under way in its task, with this one.
    pub depth: usize,
    /// The number of its stack. The main one is 0.
    pub stack: usize,
}

/// What happened to a call.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum CallEventKind {
    /// Its first instruction is next.
    Entered,
    /// It has ended.
    Left,
    /// Its stack is now the running one. This is told at the first call or return after the stack
    /// pointer was written, and before that one's own event.
    Switched,
}

impl CallTree {
    /// The number of functions under way in the running task.
    #[inline(always)]
    pub fn depth(&self) -> usize {
        self.frames.depth() + self.stacks.outer_depth
    }

    /// The number of the running stack, as in [`CallEvent::stack`].
    #[inline(always)]
    pub fn stack_id(&self) -> usize {
        self.stacks.running
    }

    /// The calls and interrupts under way on that stack.
    #[inline(always)]
    pub fn open_calls(&self) -> usize {
        self.frames.calls()
    }

    /// The running task's calls, innermost first.
    pub fn calls(&self) -> impl Iterator<Item = Call> {
        let callers = self.stacks.with_callers(self.stacks.running).skip(1);
        let callers = callers.map(|id| &self.stacks.all[id].frames);
        let frames = [&self.frames].into_iter().chain(callers);
        let frames = frames.flat_map(|frames| frames.all.iter().rev());
        (frames.filter(|frame| frame.kind != Kind::Dropped)).map(|frame| self.call_of(frame))
    }

    fn call_of(&self, frame: &Frame) -> Call {
        let key = self.nodes.all[frame.node as usize].key;
        Call {
            entry: key.entry,
            arrival: frame.arrival,
            site: frame.site,
            slot: frame.slot,
            base: frame.base,
            node: frame.node as usize,
        }
    }

    /// The functions under way, innermost first, when the innermost is at `address`.
    pub fn backtrace(&self, mut address: u32) -> Vec<StackFrame> {
        let frames = self.calls().map(|call| StackFrame {
            entry: call.entry,
            address: std::mem::replace(&mut address, call.site),
        });
        frames.collect()
    }

    /// Keeps events for these calls from now on.
    pub fn report(&mut self, calls: Calls) {
        self.reported = calls;
        self.events.clear();
    }

    /// Reports the innermost call as if it had just begun.
    pub fn report_innermost(&mut self) {
        self.tell(CallEventKind::Entered);
    }

    #[inline(always)]
    pub fn has_events(&self) -> bool {
        !self.events.is_empty()
    }

    pub fn take_events(&mut self) -> Vec<CallEvent> {
        std::mem::take(&mut self.events)
    }

    #[inline(always)]
    pub(super) fn tell(&mut self, kind: CallEventKind) {
        self.watch_scope(kind);
        if !matches!(self.reported, Calls::None) {
            self.keep_event(kind);
        }
    }

    #[inline(never)]
    fn keep_event(&mut self, kind: CallEventKind) {
        let frame = self.frames.all.last().filter(|it| it.kind != Kind::Dropped);
        let call = frame.map(|frame| self.call_of(frame));
        let is_wanted = call.is_some_and(|call| self.reported.include(call.entry, call.arrival));
        if is_wanted || kind == CallEventKind::Switched {
            self.events.push(CallEvent {
                kind,
                entry: call.map_or(self.stacks.all[self.stacks.running].entry, |it| it.entry),
                arrival: call.map_or(Arrival::Task, |call| call.arrival),
                site: call.map_or(0, |call| call.site),
                slot: call.map_or(u32::MAX, |call| call.slot),
                base: call.map_or(u32::MAX, |call| call.base),
                depth: self.depth(),
                stack: self.stacks.running,
            });
        }
    }
}

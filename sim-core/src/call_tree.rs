//! Follows calls and returns as they happen, on every stack.
//!
//! A call ends when its return address leaves the stack, whichever instruction takes it off.
//! That one rule keeps the tree right through push/ret jumps, `longjmp` and interrupts.
//! A jump into another function opens a frame that ends together with its parent's.
//!
//! This file follows the running stack. [`leaps`] decides when another one takes over.

mod allocations;
mod events;
mod frames;
mod leaps;
mod nodes;
mod scope;
mod stacks;
mod switching;
mod tally;
pub(crate) mod unopened;

use std::sync::Arc;

use crate::cpu::RegisterFile;
use crate::function_map::{FunctionId, FunctionMap, NO_FUNCTION};
use crate::stack::StackGauge;
use crate::{Arrival, Flow};
use allocations::Allocation;
pub use events::{Call, CallEvent, CallEventKind, Calls};
use frames::{Frame, Frames, Kind, NO_SLOT};
use nodes::{Key, Nodes};
use stacks::Stacks;

pub(crate) const NO_NODE: u32 = u32::MAX;
/// More than a stack can hold. Only long chains of jumps within deep recursion get so far.
const MOST_FRAMES: usize = 1 << 18;

/// What a change of the program counter can mean for the tree.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Transfer {
    /// Nothing: it stays within a function.
    Local,
    FallThrough,
    Jump,
    /// A jump that stays within its function more often than not.
    ComputedJump,
    /// Holds the bytes pushed.
    Call(u8),
    /// Holds the bytes pushed.
    Interrupt(u8),
    Return,
}

/// The moment just after a transfer.
pub(crate) struct Moment<'a> {
    pub site: u32,
    pub target: u32,
    pub cycles: u64,
    pub top: u32,
    pub registers: &'a RegisterFile,
    pub stack: &'a mut StackGauge,
}

impl Moment<'_> {
    /// For a rare path, so that the common one can keep this in the host's registers.
    #[inline(always)]
    fn copy(&mut self) -> Moment<'_> {
        Moment {
            stack: self.stack,
            ..*self
        }
    }
}

#[derive(Clone)]
pub(crate) struct CallTree {
    functions: Arc<FunctionMap>,
    nodes: Nodes,
    /// Those of the running stack.
    frames: Frames,
    stacks: Stacks,
    /// The innermost frame's node.
    pub node: u32,
    is_in_host_call: bool,
    host_call_has_returned: bool,
    reported: Calls,
    events: Vec<CallEvent>,
    allocations: Vec<Allocation>,
    scope: Calls,
    may_have_crossed_scope: bool,
}

impl CallTree {
    pub fn new(functions: Arc<FunctionMap>) -> Self {
        Self {
            nodes: Nodes::new(functions.clone()),
            functions,
            frames: Frames::default(),
            stacks: Stacks::default(),
            node: NO_NODE,
            is_in_host_call: false,
            host_call_has_returned: false,
            reported: Calls::None,
            events: Vec::new(),
            allocations: Vec::new(),
            scope: Calls::None,
            may_have_crossed_scope: false,
        }
    }

    /// What it means when an instruction at `site`, followed by `next`, goes its `flow`'s way.
    #[inline]
    pub fn classify(&self, site: u32, next: u32, flow: Flow) -> Transfer {
        let crossing = |target, transfer| {
            if self.functions.owner(site) == self.functions.owner(target) {
                Transfer::Local
            } else {
                transfer
            }
        };
        match flow {
            Flow::Next => crossing(next, Transfer::FallThrough),
            Flow::Branch(target) | Flow::Jump(Some(target)) => crossing(target, Transfer::Jump),
            Flow::Jump(None) => Transfer::ComputedJump,
            // Compilers call the next instruction just to take stack space.
            Flow::Call { target, .. }
                if target == Some(next) && !self.functions.starts_at(next) =>
            {
                crossing(next, Transfer::FallThrough)
            }
            Flow::Call { pushed, .. } => Transfer::Call(pushed),
            Flow::Return => Transfer::Return,
        }
    }

    /// Opens the outermost frame, for code that nothing called.
    pub fn start(&mut self, at: &mut Moment) {
        self.open(Arrival::Reset, at.target, (NO_SLOT, NO_SLOT), at, NO_NODE);
    }

    /// Opens a call by the host, which has pushed so many bytes.
    pub fn begin_host_call(&mut self, pushed: u8, at: &mut Moment) {
        if at.stack.leap.is_some() {
            at.stack.resume(at.stack.room, at.stack.low);
        }
        self.call(Arrival::Call, pushed, at, NO_NODE);
        if let Some(frame) = self.frames.all.last_mut() {
            frame.kind = Kind::CalledByHost;
        }
        (self.is_in_host_call, self.host_call_has_returned) = (true, false);
    }

    pub fn is_in_host_call(&self) -> bool {
        self.is_in_host_call
    }

    #[inline(always)]
    pub fn host_call_has_returned(&self) -> bool {
        self.host_call_has_returned
    }

    /// As [`CallTree::host_call_has_returned`], but says so only once.
    pub fn end_host_call(&mut self) -> bool {
        self.is_in_host_call &= !self.host_call_has_returned;
        std::mem::take(&mut self.host_call_has_returned)
    }

    /// The innermost call's first instruction starts only after so many cycles.
    pub fn delay_start(&mut self, cycles: u64) {
        if let Some(frame) = self.frames.all.last_mut() {
            frame.start += cycles;
            self.nodes.all[frame.node as usize].entry_cycles += cycles;
        }
    }

    /// Updates the tree. `guess` is the node that this transfer led to before, if any.
    #[inline(always)]
    pub fn follow(&mut self, transfer: Transfer, at: &mut Moment, guess: u32) {
        match transfer {
            Transfer::Local => {}
            _ if at.stack.is_unsettled && !self.settle(transfer, &mut at.copy()) => {}
            Transfer::Call(pushed) => self.call(Arrival::Call, pushed, at, guess),
            Transfer::Interrupt(pushed) => self.call(Arrival::Interrupt, pushed, at, guess),
            Transfer::Return => {
                if !self.allocations.is_empty() {
                    self.end_allocation(&mut at.copy());
                }
                self.unwind(at.top, at);
                let function = self.functions.owner(at.target);
                if (self.frames.all.last()).is_none_or(|frame| frame.function != function) {
                    self.arrive(function, transfer, &mut at.copy(), guess);
                }
            }
            _ => self.jump(transfer, &mut at.copy(), guess),
        }
    }

    #[inline(always)]
    fn call(&mut self, arrival: Arrival, pushed: u8, at: &mut Moment, guess: u32) {
        let base = at.top + u32::from(pushed);
        if (self.frames.all.last()).is_some_and(|frame| frame.slot < base) {
            self.abandon(pushed, &mut at.copy());
        }
        self.open(arrival, at.target, (at.top, base), at, guess);
    }

    /// Ends the calls whose return addresses a new one has overwritten.
    #[cold]
    fn abandon(&mut self, pushed: u8, at: &mut Moment) {
        let base = at.top + u32::from(pushed);
        self.unwind(base, at);
        // Firmware that has crashed and starts again has not returned to the host.
        self.host_call_has_returned = false;
        if self.frames.all.is_empty() {
            self.leave_last_call(at.site, base, at);
            self.settle(Transfer::Call(pushed), at);
        }
    }

    #[inline(never)]
    fn jump(&mut self, transfer: Transfer, at: &mut Moment, guess: u32) {
        let function = self.functions.owner(at.target);
        if function == NO_FUNCTION || function != self.functions.owner(at.site) {
            self.unwind(at.top, at);
            self.host_call_has_returned &= transfer == Transfer::ComputedJump;
            self.arrive(function, transfer, at, guess);
        }
    }

    /// Ends the calls whose return address lies below `top`.
    #[inline(always)]
    fn unwind(&mut self, top: u32, at: &mut Moment) {
        while (self.frames.all.last()).is_some_and(|frame| frame.slot < top) {
            self.close(at.cycles, at.stack, true);
        }
    }

    /// Goes on in `function`, after a return or a jump.
    #[inline(never)]
    fn arrive(&mut self, function: FunctionId, transfer: Transfer, at: &mut Moment, guess: u32) {
        if !self.frames.all.is_empty() {
            return self.move_to(function, transfer, at, guess);
        }
        self.leave_last_call(at.target, at.top, at);
        if (self.frames.all.last()).is_some_and(|frame| frame.function != function) {
            self.move_while_away(function, transfer, at);
        }
    }

    /// Makes `function` the innermost frame without a call.
    fn move_to(&mut self, function: FunctionId, transfer: Transfer, at: &mut Moment, guess: u32) {
        let Some(&innermost) = self.frames.all.last() else {
            return;
        };
        let held = self.frames.find(function);
        let calls_again = held.is_some()
            && function != NO_FUNCTION
            && innermost.slot != NO_SLOT
            && at.target == self.functions.entry(function);
        if calls_again {
            // The first call is the longest and the new one the shortest, so any between can go.
            if let Some((_, true)) = held {
                self.frames.drop_last(function, &mut at.stack.low);
            }
        } else if held.is_some() || function == NO_FUNCTION {
            // It comes back from shared code. Code outside every function belongs to the one
            // that was called.
            let kept = held.map_or(self.frames.called(), |(last, _)| last);
            while self.frames.all.len() > kept + 1 {
                self.close(at.cycles, at.stack, true);
            }
            return;
        }
        // Start-up code is a sequence of pieces, each falling into the next.
        let is_piece = transfer == Transfer::FallThrough && innermost.slot == NO_SLOT;
        if innermost.is_by_jump() && (is_piece || self.frames.all.len() >= MOST_FRAMES) {
            self.close(at.cycles, at.stack, true);
            at.site = innermost.site;
        }
        let (entry, place) = (
            self.functions.entry(function),
            (innermost.slot, innermost.base),
        );
        self.open(Arrival::Jump, entry, place, at, guess);
    }

    #[inline(always)]
    fn open(
        &mut self,
        arrival: Arrival,
        entry: u32,
        (slot, base): (u32, u32),
        at: &mut Moment,
        guess: u32,
    ) {
        // A timer falls on every instruction in turn, and a node for each would fill memory.
        let interrupted =
            (arrival == Arrival::Interrupt).then(|| self.nodes.all.get(self.node as usize));
        let key = Key {
            parent: self.node,
            site: interrupted
                .flatten()
                .map_or(at.site, |parent| parent.key.entry),
            entry,
            arrival,
        };
        self.node = self.nodes.find(key, guess);
        self.nodes.all[self.node as usize].calls += 1;
        let function = self.functions.owner(entry);
        if self.functions.is_allocator(at.target) {
            self.begin_allocation(function, base, &mut at.copy());
        }
        self.frames.push(Frame {
            node: self.node,
            function,
            site: at.site,
            slot,
            base,
            caller_low: at.stack.enter(at.top, slot != NO_SLOT),
            start: at.cycles,
            arrival,
            kind: match arrival {
                Arrival::Jump => Kind::Jumped,
                _ => Kind::Called,
            },
        });
        self.tell(CallEventKind::Entered);
    }

    /// Ends the innermost frame. One that has not finished is cut short by the end of the run, of
    /// its task, or by a reset.
    #[inline(always)]
    fn close(&mut self, cycles: u64, stack: &mut StackGauge, has_finished: bool) {
        self.tell(CallEventKind::Left);
        let Some(frame) = self.frames.all.pop() else {
            return;
        };
        if frame.is_by_jump() {
            self.frames.unlink(&frame);
        }
        if frame.kind != Kind::Dropped {
            let node = &mut self.nodes.all[frame.node as usize];
            let cycles = cycles.saturating_sub(frame.start);
            if has_finished {
                node.min_cycles = node.min_cycles.min(cycles);
                self.host_call_has_returned |= frame.kind == Kind::CalledByHost;
            } else {
                node.unfinished_calls += 1;
            }
            node.max_cycles = node.max_cycles.max(cycles);
            let base = match frame.slot {
                NO_SLOT => stack.room.base,
                _ => frame.base,
            };
            node.stack_bytes = node.stack_bytes.max(stack.bytes(base, stack.low));
        }
        stack.low = stack.low.min(frame.caller_low);
        self.node = self.frames.all.last().map_or(NO_NODE, |frame| frame.node);
    }
}

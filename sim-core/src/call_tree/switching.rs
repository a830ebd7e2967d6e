//! Going from one stack to another.
//!
//! A *task* has calls of its own, whose time stands still while it does not run. A *private
//! stack* holds calls that belong to a call on another, as an interrupt stack does. If its caller
//! goes on before those have returned, it has been a task all along.

use std::mem::{swap, take};

use super::frames::{Frame, Frames, Kind};
use super::stacks::{MAIN, Stack, StackId};
use super::{CallEventKind, CallTree, Moment, NO_NODE, Transfer};
use crate::stack::{NOWHERE, Room, StackGauge};
use crate::{Arrival, StackKind, Victim};

/// Beyond so many, the one that has waited longest is forgotten.
const MOST_STACKS: usize = 256;
/// A task's first registers, which the kernel pops, take no more bytes.
const LARGEST_CONTEXT: u32 = 96;

impl CallTree {
    /// Stops the running stack, whose low mark is `low`. Until the next [`CallTree::load`], every
    /// stack is in the table.
    pub(super) fn unload(&mut self, low: u32, cycles: u64, gauge: &StackGauge) {
        self.stacks.judge(gauge, self.frames.lowest(low));
        let stack = self.stacks.running();
        swap(&mut stack.frames, &mut self.frames);
        (stack.low, stack.room) = (low, gauge.room);
        (stack.paused, stack.last_ran) = (cycles, cycles);
    }

    pub(super) fn load(&mut self, id: StackId, gauge: &mut StackGauge) {
        let stacks = &mut self.stacks;
        stacks.running = id;
        let callers = stacks.with_callers(id).skip(1);
        stacks.outer_depth = callers.map(|id| stacks.all[id].frames.depth()).sum();
        let innermost = |id: StackId| stacks.all[id].frames.all.last();
        let innermost = stacks.with_callers(id).find_map(innermost);
        self.node = innermost.map_or(NO_NODE, |frame| frame.node);
        swap(&mut stacks.all[id].frames, &mut self.frames);
        gauge.resume(stacks.all[id].room, stacks.all[id].low);
    }

    fn suspend(&mut self, at: &Moment) {
        self.unload(at.stack.home_low(), at.cycles, at.stack);
        let mut next = Some(self.stacks.running);
        while let Some(stack) = next.map(|id| &mut self.stacks.all[id]) {
            (stack.was_suspended, next) = (true, stack.caller);
        }
    }

    /// Goes on with the calls of a stack, at `top`.
    pub(super) fn resume(&mut self, id: StackId, top: u32, at: &mut Moment) {
        if id == self.stacks.running {
            at.stack.resume(at.stack.room, at.stack.low.min(top));
        } else {
            self.suspend(at);
            if let Some(callee) = self.stacks.all[id].callee {
                let (stack, low) = (&self.stacks.all[callee], self.stacks.all[id].low);
                // Such as a `longjmp` over an array of variable length.
                if stack.may_be_frame && (low..=top).contains(&stack.room.base) {
                    self.end_calls(callee, at.stack, true);
                } else {
                    self.make_task(callee, at.stack);
                }
            }
            let waited = at.cycles.saturating_sub(self.stacks.all[id].paused);
            let mut next = Some(id);
            while let Some(stack) = next.map(|id| &mut self.stacks.all[id]) {
                stack
                    .frames
                    .all
                    .iter_mut()
                    .for_each(|it| it.start += waited);
                next = stack.caller;
            }
            self.load(id, at.stack);
            self.tell(CallEventKind::Switched);
        }
        self.stacks.running().first_jump_away = None;
        self.stacks.check_damage(top);
    }

    /// Starts a task at the transfer's target. The kernel pointed at `landing` to pop its registers.
    pub(super) fn start_task(&mut self, transfer: Transfer, landing: u32, at: &mut Moment) {
        let Some(room) = at.stack.layout.room(at.top) else {
            return;
        };
        self.suspend(at);
        let left = self.stacks.running;
        let stack = &self.stacks.all[left];
        if stack.kind == StackKind::Task
            && (stack.lowest + 1..stack.low).contains(&at.top)
            && transfer == Transfer::Return
            && !self.is_entry(at.target)
        {
            // The last task has overwritten the address at which this one was to start.
            let hit = (at.top - 1, Victim::Stack(Some(at.target)));
            let overflow = self.stacks.describe(at.stack, stack.lowest, hit);
            self.stacks.note(left, overflow);
        }
        let is_replaced =
            |stack: &Stack| stack.kind != StackKind::Main && stack.room.base == at.top;
        for id in 0..self.stacks.all.len() {
            if is_replaced(&self.stacks.all[id]) {
                self.end_calls(id, at.stack, false);
            }
        }
        let entry = self.functions.entry_around(at.target);
        let is_same =
            |it: &Stack| it.kind == StackKind::Task && is_replaced(it) && it.entry == entry;
        let task = Stack::new(StackKind::Task, room, at.cycles);
        let id = self.add_stack(task, is_same, at.stack);
        (self.stacks.has_tasks, at.stack.may_leap_to_frame) = (true, false);
        self.load(id, at.stack);
        self.stacks.running().entry = entry;
        self.tell(CallEventKind::Switched);
        self.open_task_root(at.target, at.top, at);
        if at.top.wrapping_sub(landing) <= LARGEST_CONTEXT {
            at.stack.low = landing;
        }
    }

    fn open_task_root(&mut self, address: u32, top: u32, at: &mut Moment) {
        let (entry, is_entry) = (self.functions.entry_around(address), self.is_entry(address));
        let stack = self.stacks.running();
        if is_entry && !stack.is_named {
            (stack.entry, stack.is_named) = (entry, true);
        }
        // Counting may have begun in the middle of a function.
        let room = &mut at.stack.room;
        if room.base < top && top <= room.memory_end && top - room.base <= LARGEST_CONTEXT {
            (room.base, room.ceiling) = (top, top);
        }
        let mut at = Moment {
            site: entry,
            top,
            ..at.copy()
        };
        self.open(Arrival::Task, entry, (top, top), &mut at, NO_NODE);
    }

    /// The call or interrupt that has just been pushed at `top` is the first on its stack.
    pub(super) fn open_private_stack(
        &mut self,
        transfer: Transfer,
        top: u32,
        may_be_frame: bool,
        at: &mut Moment,
    ) {
        let layout = &at.stack.layout;
        // The code may have made a frame there first. Or it has walked far over data.
        let landed = at.stack.leap.and_then(|_| layout.room(at.stack.landing));
        let is_call = matches!(transfer, Transfer::Call(_));
        let landed = landed.filter(|room| top <= room.base && (is_call || room.floor <= top));
        // Outside RAM there is no room to overflow, and the return will fail.
        let nowhere = Room {
            floor: 0,
            base: top,
            ceiling: top,
            memory_end: top,
            block_start: 0,
        };
        let mut room = landed.or_else(|| layout.room(top)).unwrap_or(nowhere);
        if at.stack.is_unused() && self.stacks.running == MAIN && room.floor != 0 {
            // Start-up code has moved the main stack.
            (self.frames.all.iter_mut()).for_each(|frame| frame.caller_low = NOWHERE);
            return at.stack.resume(room, top);
        }
        let caller = self.stacks.running;
        if may_be_frame {
            room.floor = at.stack.floor();
        }
        let went_lower = may_be_frame && at.stack.low < at.stack.home_low();
        let low = if went_lower { at.stack.low } else { top };
        self.unload(at.stack.home_low(), at.cycles, at.stack);
        let is_same = |it: &Stack| {
            (it.kind, it.may_be_frame) == (StackKind::Private, may_be_frame)
                && (may_be_frame || it.room.base == room.base || it.entry == at.target)
        };
        let stack = Stack {
            entry: at.target,
            caller: Some(caller),
            may_be_frame,
            low,
            ..Stack::new(StackKind::Private, room, at.cycles)
        };
        let id = self.add_stack(stack, is_same, at.stack);
        self.stacks.all[caller].callee = Some(id);
        self.load(id, at.stack);
        self.tell(CallEventKind::Switched);
    }

    /// A stack that is used again and again keeps one place in the table.
    fn add_stack(
        &mut self,
        mut stack: Stack,
        is_same: impl Fn(&Stack) -> bool,
        gauge: &mut StackGauge,
    ) -> StackId {
        let all = &mut self.stacks.all;
        if let Some(id) = all
            .iter()
            .position(|it| it.frames.calls() == 0 && is_same(it))
        {
            (stack.entry, stack.bytes) = (all[id].entry, all[id].bytes);
            stack.frames = take(&mut all[id].frames);
            all[id] = stack;
            return id;
        }
        if all.len() < MOST_STACKS {
            all.push(stack);
            return all.len() - 1;
        }
        let others = (MAIN + 1..all.len()).filter(|&id| Some(id) != stack.caller);
        let id = others
            .min_by_key(|&id| all[id].last_ran)
            .unwrap_or(MAIN + 1);
        // The calls of the one that takes its place may lead back to it.
        if let Some(callee) = all[id].callee {
            self.make_task(callee, gauge);
        }
        self.end_calls(id, gauge, false);
        self.stacks.all[id] = stack;
        id
    }

    /// The running stack has no call left, and the code at `address` goes on with it at `top`.
    pub(super) fn leave_last_call(&mut self, address: u32, top: u32, at: &mut Moment) {
        let stack = self.stacks.running();
        if stack.kind == StackKind::Task {
            return self.open_task_root(address, top, at);
        }
        let Some(caller) = stack.caller else {
            return;
        };
        let (may_be_frame, base, low) = (stack.may_be_frame, at.stack.room.base, at.stack.low);
        self.unload(low, at.cycles, at.stack);
        (self.stacks.running().caller, self.stacks.all[caller].callee) = (None, None);
        self.load(caller, at.stack);
        self.tell(CallEventKind::Switched);
        let is_innermost = (self.frames.all.last()).is_none_or(|frame| top <= frame.slot);
        if !(may_be_frame && is_innermost && at.stack.low <= base) {
            at.stack.leap_to(base);
        }
        if may_be_frame {
            at.stack.low = at.stack.low.min(low);
        }
    }

    /// Parts a private stack from its caller, whose time has then stood still since the leap.
    pub(super) fn make_task(&mut self, id: StackId, gauge: &mut StackGauge) {
        (self.stacks.has_tasks, gauge.may_leap_to_frame) = (true, false);
        let all = &mut self.stacks.all;
        let Some(caller) = all[id].caller.take() else {
            return;
        };
        // The task's function may have been reached by a jump.
        let first = all[caller].first_jump_away.take();
        let Stack { frames, low, .. } = &mut all[caller];
        let chain = frames.called() + 1..frames.all.len();
        let first = first.filter(|first| chain.contains(first));
        let mut moved = frames.take_from(first.unwrap_or(chain.end), low);
        let stack = &mut all[id];
        for (index, frame) in moved.iter_mut().enumerate() {
            *frame = Frame {
                slot: stack.room.base,
                base: stack.room.base,
                caller_low: NOWHERE,
                kind: if index == 0 {
                    Kind::Called
                } else {
                    Kind::Jumped
                },
                ..*frame
            };
        }
        moved.extend(stack.frames.take_from(0, &mut stack.low));
        stack.frames = Frames::default();
        moved.iter().for_each(|&frame| stack.frames.push(frame));
        (stack.kind, stack.may_be_frame) = (StackKind::Task, false);
        if let Some(room) = gauge.layout.room(stack.room.base) {
            stack.room.floor = room.floor;
        }
        all[caller].callee = None;
        if let Some(root) = moved.first() {
            all[caller].paused = root.start;
            let node = &mut self.nodes.all[root.node as usize];
            // A node whose calls have returned before stays under their caller.
            node.is_task |= node.key.arrival != Arrival::Interrupt && node.min_cycles == u64::MAX;
            (all[id].entry, all[id].is_named) = (node.key.entry, node.is_task);
        }
    }

    /// Ends the calls on a stack that is not running, and on those that it has called.
    pub(super) fn end_calls(&mut self, id: StackId, gauge: &mut StackGauge, have_finished: bool) {
        let callees = std::iter::successors(Some(id), |&id| self.stacks.all[id].callee);
        for id in Vec::from_iter(callees).into_iter().rev() {
            self.load(id, gauge);
            let cycles = self.stacks.running().paused;
            while !self.frames.all.is_empty() {
                self.close(cycles, gauge, have_finished);
            }
            let stack = self.stacks.running();
            swap(&mut stack.frames, &mut self.frames);
            (stack.low, stack.damage, stack.first_jump_away) = (gauge.low, None, None);
            let low = if stack.may_be_frame {
                stack.low
            } else {
                NOWHERE
            };
            if let Some(caller) = stack.caller.take().map(|id| &mut self.stacks.all[id]) {
                (caller.callee, caller.paused, caller.low) = (None, cycles, caller.low.min(low));
            }
        }
    }
}

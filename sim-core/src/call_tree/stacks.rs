//! Every stack that firmware has used: how deep it went, and what it ran into.

use std::ops::Range;

use super::frames::{Frames, NO_SLOT};
use crate::stack::{NOWHERE, Room, StackGauge};
use crate::{StackKind, StackOverflow, Victim};

pub(super) type StackId = usize;
pub(super) const MAIN: StackId = 0;

#[derive(Clone)]
pub(super) struct Stack {
    pub kind: StackKind,
    /// The function that it began with, and whether it began at that function's start.
    pub entry: u32,
    pub is_named: bool,
    /// These three are the tree's and the gauge's while it runs.
    pub frames: Frames,
    pub room: Room,
    pub low: u32,
    /// A private stack's first call came from here, and is part of the innermost call there.
    pub caller: Option<StackId>,
    pub callee: Option<StackId>,
    /// Whether it may be no more than a frame on its caller's stack, and so counts there.
    pub may_be_frame: bool,
    /// The first frame that a jump has opened since the pointer leapt away.
    pub first_jump_away: Option<usize>,
    /// The clock when it began, and when it last stopped running.
    pub began: u64,
    pub last_ran: u64,
    /// The clock from which the time of its calls stands still.
    pub paused: u64,
    pub was_suspended: bool,
    /// Its lowest top and its peak when it last stopped.
    pub lowest: u32,
    pub bytes: u32,
    /// Another stack has overwritten the byte below this address. That is an overflow only if
    /// this one goes on: the memory of a task that has ended may be anyone's.
    pub damage: Option<(u32, StackId, StackOverflow)>,
}

impl Stack {
    pub fn new(kind: StackKind, room: Room, began: u64) -> Self {
        Self {
            kind,
            entry: 0,
            is_named: false,
            frames: Frames::default(),
            room,
            low: NOWHERE,
            caller: None,
            callee: None,
            may_be_frame: false,
            first_jump_away: None,
            began,
            last_ran: began,
            paused: began,
            was_suspended: false,
            lowest: NOWHERE,
            bytes: 0,
            damage: None,
        }
    }

    pub fn owner(&self) -> Option<u32> {
        (self.kind != StackKind::Main).then_some(self.entry)
    }

    /// The end of the highest bytes within `range` that it surely needs: its first, or a return
    /// address. What lies between those may be a stack that was carved from it.
    fn needs_within(&self, range: &Range<u32>) -> Option<u32> {
        let frames = self.frames.all.iter().filter(|frame| frame.slot != NO_SLOT);
        let ends = frames.map(|frame| frame.base).chain([self.room.base]);
        let hit = ends.filter(|&end| range.start < end && end <= range.end);
        hit.max().filter(|_| !self.frames.all.is_empty())
    }
}

#[derive(Clone)]
pub(super) struct Stacks {
    pub all: Vec<Stack>,
    pub running: StackId,
    /// The functions under way on the stacks that called the running one.
    pub outer_depth: usize,
    pub has_tasks: bool,
    /// The first, with the stack that made it.
    pub overflow: Option<(StackId, StackOverflow)>,
}

impl Default for Stacks {
    fn default() -> Self {
        Self {
            all: vec![Stack::new(StackKind::Main, Room::default(), 0)],
            running: MAIN,
            outer_depth: 0,
            has_tasks: false,
            overflow: None,
        }
    }
}

impl Stacks {
    pub fn running(&mut self) -> &mut Stack {
        &mut self.all[self.running]
    }

    /// A stack, and those whose calls it continues.
    pub fn with_callers(&self, id: StackId) -> impl Iterator<Item = StackId> {
        std::iter::successors(Some(id), |&id| self.all[id].caller)
    }

    /// An overflow of the running stack, which has been down to `lowest`.
    pub fn describe(
        &self,
        gauge: &StackGauge,
        lowest: u32,
        (hit, victim): (u32, Victim),
    ) -> StackOverflow {
        let stack = &self.all[self.running];
        let (owner, base) = match stack.caller.filter(|_| stack.may_be_frame) {
            Some(caller) => (self.all[caller].owner(), self.all[caller].room.base),
            None => (stack.owner(), gauge.room.base),
        };
        StackOverflow {
            task: owner,
            stack_bytes: gauge.bytes(base, lowest),
            low: gauge.layout.linked(lowest),
            hit: gauge.layout.linked(hit),
            victim,
        }
    }

    /// The stacks that the running one has run into since it last stopped: each with the end of
    /// the bytes that it lost, and whether it is sure to have needed them.
    fn intrusions(&self, base: u32, lowest: u32) -> impl Iterator<Item = (StackId, u32, bool)> {
        let intruder = &self.all[self.running];
        let new = lowest..intruder.lowest.min(base.saturating_sub(1));
        let others = if new.is_empty() { &[][..] } else { &self.all };
        others.iter().enumerate().filter_map(move |(id, victim)| {
            // Two stacks that were in use together were given different memory. But the main
            // stack was given all that is free.
            let is_sure = self.running != MAIN && victim.last_ran > intruder.began;
            Some((id, victim.needs_within(&new)?, is_sure))
        })
    }

    fn intrusion(&self, gauge: &StackGauge, lowest: u32, id: StackId, end: u32) -> StackOverflow {
        let victim = Victim::Stack(self.all[id].owner());
        self.describe(gauge, lowest, (end - 1, victim))
    }

    /// The first overflow so far, if the running stack has been down to `lowest`.
    pub fn overflow(&self, gauge: &StackGauge, lowest: u32) -> Option<(StackId, StackOverflow)> {
        let collision = gauge.layout.collision(&gauge.room, lowest);
        let collision = collision.map(|hit| self.describe(gauge, lowest, hit));
        let new = collision.or_else(|| {
            let sure = self.intrusions(gauge.room.base, lowest).filter(|it| it.2);
            let (id, end, _) = sure.max_by_key(|&(_, end, _)| end)?;
            Some(self.intrusion(gauge, lowest, id, end))
        });
        let block_start = gauge.room.block_start;
        let in_heap = || self.describe(gauge, lowest, (block_start - 1, Victim::Heap));
        let new = new.or_else(|| (lowest < block_start).then(in_heap));
        first_of(self.overflow, new.map(|new| (self.running, new)))
    }

    pub fn note(&mut self, id: StackId, overflow: StackOverflow) {
        self.overflow = first_of(self.overflow, Some((id, overflow)));
    }

    /// The running stack stops, and has been down to `lowest`.
    pub fn judge(&mut self, gauge: &StackGauge, lowest: u32) {
        self.overflow = self.overflow(gauge, lowest);
        let intrusions: Vec<_> = self.intrusions(gauge.room.base, lowest).collect();
        for (id, end, _) in intrusions {
            let damage = (end, self.running, self.intrusion(gauge, lowest, id, end));
            self.all[id].damage.get_or_insert(damage);
        }
        let stack = self.running();
        stack.lowest = stack.lowest.min(lowest);
        stack.bytes = stack.bytes.max(gauge.bytes(gauge.room.base, lowest));
    }

    /// The running stack goes on at `top`.
    pub fn check_damage(&mut self, top: u32) {
        if let Some((end, intruder, overflow)) = self.running().damage.take()
            && top <= end
        {
            self.note(intruder, overflow);
        }
    }
}

/// Later overflows are mostly the first one's effects. But the same one may grow, and a buffer of
/// the host's may lie on its way.
fn first_of(
    old: Option<(StackId, StackOverflow)>,
    new: Option<(StackId, StackOverflow)>,
) -> Option<(StackId, StackOverflow)> {
    let (Some((id, first)), Some((new_id, next))) = (old, new) else {
        return old.or(new);
    };
    let is_deeper = next.low < first.low;
    if !first.is_firmwares_fault() && (next.is_firmwares_fault() || is_deeper) {
        return new;
    }
    // What it ran into beyond its block says more.
    if id == new_id
        && first.victim == Victim::Heap
        && next.is_firmwares_fault()
        && next.low <= first.low
    {
        return new;
    }
    let grown = StackOverflow {
        stack_bytes: next.stack_bytes,
        low: next.low,
        ..first
    };
    Some((
        id,
        if id == new_id && is_deeper {
            grown
        } else {
            first
        },
    ))
}

//! Measures the stack that firmware really uses.
//!
//! The lowest stack pointer is not the answer. An 8-bit CPU writes the pointer a half at a
//! time, and in between it can be 255 bytes too low. And a pointer that *leaps*, to a value that
//! does not come from the old one, may be another task's, or may now point at data. The gauge only
//! notes a leap. The call tree learns what it meant from the next call, return or jump.

mod heap;
mod layout;

use std::ops::Range;
use std::sync::Arc;

use crate::Program;
use crate::isa::{CallingConvention, Origin, StackChange};
pub(crate) use heap::BLOCK_ALLOCATORS;
pub(crate) use layout::{RamLayout, Room};

/// Stands for "no stack used".
pub(crate) const NOWHERE: u32 = u32::MAX;
/// The number of values that a stack pointer can have, on one CPU or another.
const POINTER_RANGES: [u32; 3] = [1 << 8, 1 << 16, 1 << 20];
/// A pointer so little past the end of its memory has been popped too far, and has not wrapped.
const SLIP_BYTES: u32 = 16;

#[derive(Debug, Clone, Copy)]
struct HalfWrite {
    high: bool,
    origin: Origin,
    top: u32,
}

/// A range in the form that one comparison can test.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Span {
    pub start: u32,
    pub length: u32,
}

/// Where a leap has taken the pointer.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Zone {
    /// Into the part of the running stack that is in use.
    Home,
    /// Below that, where it can only be making a frame, unless a task starts there.
    Below,
    Away,
}

/// A leap whose meaning is not yet known.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Leap {
    pub zone: Zone,
    /// The low mark when the pointer left [`Zone::Home`].
    pub home_low: u32,
    pub has_left_home: bool,
}

/// All addresses are those of the newest byte on the stack, in data space.
#[derive(Debug, Clone)]
pub(crate) struct StackGauge {
    /// The lowest top since the innermost call began.
    pub low: u32,
    /// [`NOWHERE`] while the pointer is no stack, otherwise 0, so that a push needs no branch.
    pub borrowed: u32,
    /// While the pointer is away, writing it anywhere in here changes nothing but the landing.
    pub harmless: Span,
    /// Where the last leap took the pointer.
    pub landing: u32,
    /// The running stack's. It is empty until the pointer has been in RAM.
    pub room: Room,
    /// Whether there is a leap, or half a write.
    pub is_unsettled: bool,
    pub leap: Option<Leap>,
    /// How far a frame went below address 0, where `low` stops.
    pub below_zero: u32,
    /// Whether there is a [`Zone::Below`].
    pub may_leap_to_frame: bool,
    /// Whether anything has been called. Until then the stack can be placed again.
    has_called: bool,
    is_one_page: bool,
    half_write: Option<HalfWrite>,
    pub layout: Arc<RamLayout>,
}

impl StackGauge {
    pub fn new(program: &Program, convention: &CallingConvention) -> Self {
        let layout = RamLayout::new(program, convention);
        Self {
            low: NOWHERE,
            borrowed: NOWHERE,
            harmless: Span::default(),
            landing: 0,
            room: Room::default(),
            is_unsettled: false,
            leap: None,
            below_zero: 0,
            may_leap_to_frame: layout.has_only_stack_in_free_ram(),
            has_called: false,
            is_one_page: layout.is_one_page(),
            half_write: None,
            layout: Arc::new(layout),
        }
    }

    /// Counts from an empty stack at `top`, if that is in RAM.
    pub fn restart(&mut self, top: u32) {
        let is_same = (self.room.floor + 1..=self.room.ceiling).contains(&top);
        let room = is_same.then_some(self.room);
        if let Some(room) = room.or_else(|| self.layout.room(top)) {
            (self.half_write, self.below_zero) = (None, 0);
            self.resume(Room { base: top, ..room }, top);
        }
    }

    /// Makes this the running stack, and forgets any leap.
    pub fn resume(&mut self, room: Room, low: u32) {
        (self.room, self.low, self.borrowed) = (room, low, 0);
        (self.leap, self.harmless) = (None, Span::default());
        self.is_unsettled = self.half_write.is_some();
    }

    /// Declares that the host keeps data here.
    pub fn reserve(&mut self, range: Range<u32>) {
        Arc::make_mut(&mut self.layout).reserve(range);
        if let Some(room) = self.layout.room(self.room.ceiling) {
            (self.room.floor, self.harmless) = (room.floor, Span::default());
        }
    }

    #[inline(always)]
    pub fn track(&mut self, change: StackChange, top: u32) {
        match change {
            StackChange::Pushed => self.reach(top),
            StackChange::Written(origin)
                if top.wrapping_sub(self.harmless.start) < self.harmless.length =>
            {
                if origin == Origin::Elsewhere {
                    self.landing = top;
                }
            }
            StackChange::Written(origin) => self.write(origin, top),
            StackChange::LowWritten(origin) => self.write_half(false, origin, top),
            StackChange::HighWritten(origin) => self.write_half(true, origin, top),
        }
    }

    #[inline(always)]
    fn reach(&mut self, top: u32) {
        self.low = self.low.min(top | self.borrowed);
    }

    /// A frame that reaches static data is an overflow, and still counts as stack.
    #[inline(always)]
    fn write(&mut self, origin: Origin, top: u32) {
        if origin == Origin::Frame && top | self.borrowed <= self.room.memory_end {
            self.reach(top);
        } else {
            self.write_unusually(origin, top);
        }
    }

    #[inline(never)]
    fn write_unusually(&mut self, origin: Origin, top: u32) {
        let is_free = || (self.room.floor + 2..=self.room.base).contains(&top);
        match origin {
            _ if self.room == Room::default() => self.place(top),
            Origin::Elsewhere if self.is_unused() && is_free() => self.place(top),
            Origin::Elsewhere => self.leap_to(top),
            Origin::Frame if !self.is_borrowed() => self.wrap(top),
            Origin::Frame if self.is_home(top) => self.leap_to(top),
            Origin::Frame => self.ignore_writes_around(top),
        }
    }

    /// Whether the stack has held nothing, so that start-up code may still move it.
    pub fn is_unused(&self) -> bool {
        !self.has_called && self.home_low() >= self.room.base
    }

    fn place(&mut self, top: u32) {
        if let Some(room) = self.layout.room(top) {
            self.resume(room, top);
        }
    }

    /// A frame that is larger than all the addresses below it takes the pointer to the highest.
    fn wrap(&mut self, top: u32) {
        let end = self.room.memory_end;
        let range = POINTER_RANGES.into_iter().find(|&range| top <= range);
        let below_zero = range.map_or(NOWHERE, |range| range - top);
        if top > end + SLIP_BYTES && (self.is_one_page || below_zero < top - end) {
            (self.low, self.below_zero) = (0, self.below_zero.max(below_zero));
        }
    }

    /// The low mark, without what has happened since the pointer left the stack.
    pub fn home_low(&self) -> u32 {
        let away = self.leap.filter(|leap| leap.zone != Zone::Home);
        away.map_or(self.low, |leap| leap.home_low)
    }

    fn is_home(&self, top: u32) -> bool {
        (self.home_low()..=self.room.ceiling).contains(&top)
    }

    pub fn leap_to(&mut self, top: u32) {
        let home_low = self.home_low();
        // A pointer that pushes starts just past its buffer.
        let zone = match (self.room.floor + 2..home_low).contains(&top) {
            _ if self.is_home(top) => Zone::Home,
            true if self.may_leap_to_frame => Zone::Below,
            _ => Zone::Away,
        };
        self.leap = Some(Leap {
            zone,
            home_low,
            has_left_home: zone != Zone::Home || self.leap.is_some_and(|old| old.has_left_home),
        });
        (self.landing, self.is_unsettled) = (top, true);
        if zone == Zone::Away {
            self.borrowed = NOWHERE;
            self.ignore_writes_around(top);
        } else {
            (self.borrowed, self.harmless) = (0, Span::default());
            self.reach(top);
        }
    }

    /// All that lies above the stack's room is away, and so is all below it.
    fn ignore_writes_around(&mut self, top: u32) {
        let Some(leap) = self.leap.filter(|leap| leap.zone == Zone::Away) else {
            return;
        };
        let (start, end) = match top > self.room.ceiling {
            true => (self.room.ceiling + 1, NOWHERE),
            false => (0, leap.home_low.min(self.room.floor + 2)),
        };
        let length = end - start;
        self.harmless = Span { start, length };
    }

    #[inline(never)]
    fn write_half(&mut self, high: bool, origin: Origin, top: u32) {
        match self.half_write.take() {
            _ if self.is_one_page && high => return,
            _ if self.is_one_page => return self.write(origin, top),
            Some(other) if other.high != high => {
                self.is_unsettled = self.leap.is_some();
                let is_frame = other.origin == Origin::Frame;
                return self.write(if is_frame { origin } else { other.origin }, top);
            }
            // The same half again: this firmware moves the stack by that half alone.
            Some(same) => self.write(same.origin, same.top),
            None => {}
        }
        (self.half_write, self.is_unsettled) = (Some(HalfWrite { high, origin, top }), true);
        if origin == Origin::Elsewhere {
            self.borrowed = NOWHERE;
        }
    }

    /// A half that is still alone at a call or a return was the whole write.
    pub fn complete_half(&mut self) {
        if let Some(half) = self.half_write.take() {
            self.is_unsettled = self.leap.is_some();
            self.write(half.origin, half.top);
        }
    }

    pub fn forget_half(&mut self) {
        self.half_write = None;
    }

    #[inline(always)]
    pub fn is_borrowed(&self) -> bool {
        self.borrowed != 0
    }

    /// Starts to measure a function on its own, and returns its caller's low mark.
    #[inline(always)]
    pub fn enter(&mut self, top: u32, is_call: bool) -> u32 {
        self.has_called |= is_call;
        std::mem::replace(&mut self.low, top | self.borrowed)
    }

    /// The bytes from `base` down to `low`.
    #[inline(always)]
    pub fn bytes(&self, base: u32, low: u32) -> u32 {
        base.saturating_sub(low) + if low == 0 { self.below_zero } else { 0 }
    }

    /// The lowest address that the running stack may use.
    #[inline(always)]
    pub fn floor(&self) -> u32 {
        self.room.floor
    }

    /// The first byte outside its room that the innermost call has overrun.
    pub fn collision(&self) -> Option<u32> {
        let collision = self.layout.collision(&self.room, self.low);
        collision.map(|(address, _)| address)
    }
}

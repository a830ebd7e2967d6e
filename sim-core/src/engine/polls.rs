//! Recognises a loop that waits for a register which will never change.
//!
//! Now and then a read of such a register begins a *lap*, which the stepper alone runs. If the
//! lap comes back to that read with the same registers, and has changed no memory and met no
//! other peripheral, then only an interrupt can end the loop.

use crate::isa::Cpu;

const READS_BETWEEN_LAPS: u32 = 256;
const MOST_INSTRUCTIONS_IN_LAP: u32 = 256;
/// How long handlers get to write the register themselves: 2 s at 16 MHz.
const PATIENCE_CYCLES: u64 = 1 << 25;

#[derive(Default, Clone)]
pub(crate) struct PollWatch {
    reads: u32,
    /// Whether the access under way is a steady read.
    is_steady: bool,
    /// The running instruction's steady read, if that matters.
    read: Option<Read>,
    lap: Option<Lap>,
    /// The read that every closed lap has begun at, and since which cycle.
    waiting: Option<(u32, u64)>,
}

#[derive(Clone)]
struct Read {
    reason: String,
    is_unmodelled: bool,
}

#[derive(Clone)]
struct Lap {
    address: u32,
    cpu: Box<Cpu>,
    instructions: u32,
    reads_memory: bool,
}

/// What a closed lap shows. Both hold the register and why it cannot change.
pub(super) enum Verdict {
    Endless(String),
    UntilInterrupt(String),
}

impl PollWatch {
    #[inline(always)]
    pub fn is_in_lap(&self) -> bool {
        self.lap.is_some()
    }

    /// Whether [`PollWatch::after_instruction`] has anything to do.
    #[inline]
    pub(super) fn is_alert(&self) -> bool {
        self.lap.is_some() || self.read.is_some()
    }

    #[inline]
    pub fn steady_read(&mut self, is_unmodelled: bool, reason: impl FnOnce() -> String) {
        self.is_steady = true;
        self.reads += 1;
        if self.is_in_lap() || self.reads >= READS_BETWEEN_LAPS {
            self.reads = 0;
            self.read = Some(Read {
                reason: reason(),
                is_unmodelled,
            });
        }
    }

    /// Returns whether it was a steady read.
    #[inline(always)]
    pub(super) fn after_peripheral_read(&mut self) -> bool {
        let was_steady = std::mem::take(&mut self.is_steady);
        if !was_steady && self.is_in_lap() {
            self.progress();
        }
        was_steady
    }

    #[inline]
    pub(super) fn after_memory_read(&mut self) {
        if let Some(lap) = &mut self.lap {
            lap.reads_memory = true;
        }
    }

    /// The lap did something that may lead somewhere.
    pub fn progress(&mut self) {
        if self.lap.take().is_some() {
            self.waiting = None;
        }
    }

    /// The lap shows nothing either way.
    #[inline]
    pub(super) fn abandon_lap(&mut self) {
        self.lap = None;
    }

    pub(super) fn after_instruction(
        &mut self,
        address: u32,
        cpu: &Cpu,
        now: u64,
        interruptible: bool,
    ) -> Option<Verdict> {
        let read = self.read.take();
        let Some(lap) = &mut self.lap else {
            self.lap = read.map(|_| Lap {
                address,
                cpu: Box::new(cpu.clone()),
                instructions: 0,
                reads_memory: false,
            });
            return None;
        };
        lap.instructions += 1;
        let is_closed = lap.address == address
            && lap.cpu.registers == cpu.registers
            && lap.cpu.flags == cpu.flags;
        let Some(read) = read.filter(|_| is_closed) else {
            if lap.instructions > MOST_INSTRUCTIONS_IN_LAP {
                self.progress();
            }
            return None;
        };

        let heeds_handlers = lap.reads_memory || !read.is_unmodelled;
        let earlier = self.waiting.filter(|&(at, _)| at == address);
        let since = earlier.map_or(now, |(_, since)| since);
        (self.lap, self.waiting) = (None, Some((address, since)));
        let is_overdue = now - since >= PATIENCE_CYCLES;
        if !interruptible || (is_overdue && !heeds_handlers) {
            Some(Verdict::Endless(read.reason))
        } else {
            is_overdue.then_some(Verdict::UntilInterrupt(read.reason))
        }
    }
}

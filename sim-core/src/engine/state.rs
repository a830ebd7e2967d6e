//! The state that the engines share.

use std::collections::BTreeSet;

use super::stepper::Resets;
use crate::call_tree::{CallTree, Moment};
use crate::isa::{Bus, Cpu, Host, Isa, Memory, Peripherals, Schedule, Width};
use crate::site_table::SiteTable;
use crate::{Activity, Touched};

/// Everything about a machine that does not depend on its instruction set.
#[derive(Clone)]
pub struct State {
    pub(crate) cpu: Cpu,
    pub(crate) pc: u32,
    /// The instruction that is to blame if `pc` holds no code.
    pub(crate) previous_pc: u32,
    pub(crate) cycles: u64,
    pub(crate) memory: Memory,
    pub(crate) peripherals: Box<dyn Peripherals>,
    pub(crate) schedule: Schedule,
    pub(crate) output: Host,
    pub(crate) asleep: bool,
    /// What the last step was.
    pub(crate) activity: Activity,
    /// The next instruction runs before any interrupt.
    pub(crate) interrupts_delayed: bool,
    pub(crate) resets: Resets,
    pub(crate) breakpoints: BTreeSet<u32>,
    pub(crate) tree: CallTree,
    pub(crate) sites: SiteTable,
    /// An observer's, or else empty.
    pub(crate) touched: Touched,
}

impl Clone for Box<dyn Peripherals> {
    fn clone(&self) -> Self {
        self.snapshot()
    }
}

impl State {
    /// Reads a word of code.
    #[inline]
    pub(crate) fn fetch(&self, address: u32) -> Option<u16> {
        if let Some(word) = self.memory.flash.read(Width::Word, address) {
            return Some(word as u16);
        }
        let byte = |offset| {
            self.peek(address.checked_add(offset)?)
                .filter(|_| self.memory.unified)
        };
        Some(u16::from_le_bytes([byte(0)?, byte(1)?]))
    }

    /// Reads a byte of data space with no side effect.
    pub(crate) fn peek(&self, address: u32) -> Option<u8> {
        let in_memory = self
            .memory
            .read_data(Width::Byte, address)
            .map(|byte| byte as u8);
        in_memory.or_else(|| self.peripherals.peek(&self.memory, address))
    }

    /// Lets the peripherals act, and learns their new schedule.
    #[inline(always)]
    pub(crate) fn with_bus<T>(
        &mut self,
        action: impl FnOnce(&mut dyn Peripherals, &mut Bus) -> T,
    ) -> T {
        let (peripherals, mut bus, schedule) = self.bus(0);
        let result = action(peripherals, &mut bus);
        peripherals.plan(schedule);
        result
    }

    /// The peripherals, their bus during an instruction of so many cycles, and their schedule.
    #[inline(always)]
    pub(super) fn bus(&mut self, cycles: u8) -> (&mut dyn Peripherals, Bus<'_>, &mut Schedule) {
        let bus = Bus {
            now: self.cycles,
            end: self.cycles + u64::from(cycles),
            pc: self.pc,
            cpu: &self.cpu,
            memory: &mut self.memory,
            host: &mut self.output,
        };
        (&mut *self.peripherals, bus, &mut self.schedule)
    }

    /// The tree, and the present as it needs to see it: just after a transfer from `site`.
    #[inline(always)]
    pub(crate) fn moment(&mut self, site: u32, top: u32) -> (&mut CallTree, Moment<'_>) {
        let moment = Moment {
            site,
            target: self.pc,
            cycles: self.cycles,
            top,
            registers: &self.cpu.registers,
            stack: &mut self.cpu.stack,
        };
        (&mut self.tree, moment)
    }

    /// Whether the machine must hear of what the tree has just done.
    #[inline(always)]
    pub(crate) fn must_pause(&self) -> bool {
        self.tree.host_call_has_returned() || self.tree.has_events()
    }

    /// Starts or stops the marking, after the tree has moved. Returns whether that has changed.
    #[inline(always)]
    pub(super) fn follow_scope(&mut self) -> bool {
        let change = self.tree.take_scope_change();
        let is_out = &mut self.touched.is_out_of_scope;
        change.is_some_and(|is_within| std::mem::replace(is_out, !is_within) == is_within)
    }

    /// The clock at the next event, or else at `end`.
    #[inline(always)]
    pub(crate) fn deadline(&self, end: u64) -> u64 {
        self.schedule.next_event.map_or(end, |event| event.min(end))
    }

    #[inline(always)]
    pub(super) fn interrupts_enabled<I: Isa>(&self) -> bool {
        self.cpu.flag(I::INTERRUPT_FLAG) != 0
    }

    /// Whether the next step is an instruction, with nothing to do before or after it.
    #[inline(always)]
    pub(super) fn is_calm<I: Isa>(&self) -> bool {
        let interrupt_due = self.schedule.pending.is_some() && self.interrupts_enabled::<I>();
        let event_due = self.deadline(u64::MAX) <= self.cycles;
        let is_in_lap = self.output.polls.is_in_lap();
        let is_busy = interrupt_due || event_due || is_in_lap || self.output.reset.is_some();
        !(self.asleep || self.interrupts_delayed || is_busy)
    }

    #[inline]
    pub(crate) fn is_at_breakpoint(&self) -> bool {
        !self.asleep && self.breakpoints.contains(&self.pc)
    }
}

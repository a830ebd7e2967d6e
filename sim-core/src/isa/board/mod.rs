//! The one framework of peripherals: it routes each access to the peripherals that asked for the
//! register, runs them when their events fall due, and keeps track of their interrupts.

mod access;
mod agenda;
mod interrupt;
mod peripheral;
mod quiet;
mod registers;
mod wiring;

use std::sync::Arc;

use access::StableRead;
use agenda::Agenda;
pub use interrupt::{Interrupt, Trigger};
use peripheral::{Boxed, Effects};
pub use peripheral::{Context, Data, Forecast, Peripheral, Platform, QuietWrite};
pub use registers::Registers;
pub use wiring::Wiring;
use wiring::{Circuit, Sources};

use super::{Bus, Layout, Schedule, Width};
use crate::FaultCause;

/// A set of a board's peripherals, a bit each.
pub type Units = u64;
/// All of them.
pub const EVERY_UNIT: Units = Units::MAX;

/// The indices of a set's members.
#[inline(always)]
fn each(mut units: Units) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let index = (units != 0).then(|| units.trailing_zeros() as usize);
        units &= units.wrapping_sub(1);
        index
    })
}

/// The peripherals of one chip, and their registers.
#[derive(Clone)]
pub struct Board<P: Platform> {
    /// Every register.
    pub io: Registers,
    /// What the peripherals share.
    pub chip: P,
    circuit: Arc<Circuit>,
    units: Vec<Box<dyn Boxed<P>>>,
    agenda: Agenda,
    /// A bit for each of the circuit's interrupts that asks for the CPU.
    requests: u128,
    effects: Effects,
    last_read: StableRead,
}

impl<P: Platform> Board<P> {
    fn new(circuit: Circuit, io: Registers, chip: P, units: Vec<Box<dyn Boxed<P>>>) -> Self {
        Self {
            io,
            chip,
            circuit: Arc::new(circuit),
            agenda: Agenda::new(units.len()),
            units,
            requests: 0,
            effects: Effects::default(),
            last_read: StableRead {
                access: (Width::Byte, 0),
                value: 0,
                until: 0,
            },
        }
    }

    /// A copy of a board that has never run, whose peripherals start at `cycle`.
    pub fn started_at(&self, cycle: u64) -> Self {
        let mut board = self.clone();
        board.agenda.stop(EVERY_UNIT, 0);
        board.agenda.resume(EVERY_UNIT, cycle);
        board
    }

    /// The chip's names.
    pub fn layout(&self) -> &Layout {
        &self.circuit.layout
    }

    /// The peripherals that see a write to `address`.
    pub fn writers(&self, address: u16) -> Units {
        self.circuit.wires[usize::from(address)].writers
    }

    /// Whether the byte at `address` does what it does on the chip.
    pub fn is_modelled(&self, address: u16) -> bool {
        let wire = self.circuit.wires.get(usize::from(address));
        wire.is_some_and(|wire| wire.is_modelled)
    }

    #[inline(always)]
    fn with_unit<T>(
        &mut self,
        bus: &mut Bus,
        (unit, width, cycle): (usize, Width, u64),
        action: impl FnOnce(&mut dyn Boxed<P>, &mut Context<P>) -> T,
    ) -> T {
        let mut context = Context {
            now: cycle.saturating_sub(self.agenda.lag(unit)),
            cycle,
            width,
            io: &mut self.io,
            chip: &mut self.chip,
            bus,
            circuit: &self.circuit,
            effects: &mut self.effects,
        };
        action(&mut *self.units[unit], &mut context)
    }

    #[inline(always)]
    fn plan(&mut self, unit: usize, forecast: Forecast) {
        self.agenda.plan(unit, forecast);
        self.sample_requests(unit);
    }

    #[inline(always)]
    fn sample_requests(&mut self, unit: usize) {
        let Sources { all, set } = &self.circuit.sources[unit];
        let pending = all.iter().filter(|(source, _)| source.is_pending(&self.io));
        self.requests = pending.fold(self.requests & !set, |requests, (_, bit)| requests | bit);
    }

    /// Carries out what the peripherals have asked for.
    #[inline(always)]
    fn settle(&mut self, bus: &mut Bus, cycle: u64) -> Result<(), FaultCause> {
        if self.effects.notified == 0 && self.effects.fault.is_none() {
            return Ok(());
        }
        let notified = std::mem::take(&mut self.effects.notified);
        self.run(bus, notified, cycle)
    }

    /// Has these peripherals, and any that they notify, catch up to `cycle` and refresh.
    pub fn run(&mut self, bus: &mut Bus, mut units: Units, cycle: u64) -> Result<(), FaultCause> {
        self.last_read.until = 0;
        while units != 0 {
            for unit in each(units & self.agenda.running) {
                let place = (unit, Width::Byte, cycle);
                let forecast = self.with_unit(bus, place, |it, at| it.advance(at));
                self.plan(unit, forecast);
            }
            units = std::mem::take(&mut self.effects.notified);
        }
        self.effects.fault.take().map_or(Ok(()), Err)
    }

    /// Carries out every event that is due at or before `cycle`.
    #[inline]
    pub fn advance(&mut self, bus: &mut Bus, cycle: u64) -> Result<(), FaultCause> {
        self.run(bus, self.agenda.due_by(cycle), cycle)
    }

    /// All of `units` catch up to `cycle`, then each gets `action`, and then all refresh.
    pub fn update(
        &mut self,
        bus: &mut Bus,
        units: Units,
        cycle: u64,
        action: impl FnMut(&mut dyn Peripheral<P>, &mut Context<P>),
    ) -> Result<(), FaultCause> {
        self.visit(bus, (units, Width::Byte, cycle), action);
        self.refresh(bus, units, cycle)
    }

    fn visit(
        &mut self,
        bus: &mut Bus,
        (units, width, cycle): (Units, Width, u64),
        mut action: impl FnMut(&mut dyn Peripheral<P>, &mut Context<P>),
    ) {
        self.last_read.until = 0;
        for unit in each(units & self.agenda.running) {
            self.with_unit(bus, (unit, width, cycle), |it, at| it.catch_up(at));
        }
        for unit in each(units & self.agenda.running) {
            self.with_unit(bus, (unit, width, cycle), |it, at| action(it, at));
        }
    }

    fn refresh(&mut self, bus: &mut Bus, units: Units, cycle: u64) -> Result<(), FaultCause> {
        for unit in each(units & self.agenda.running) {
            let place = (unit, Width::Byte, cycle);
            let forecast = self.with_unit(bus, place, |it, at| it.refresh(at));
            self.plan(unit, forecast);
        }
        self.settle(bus, cycle)
    }

    /// What is to come, if the most urgent vector simply goes first.
    #[inline(always)]
    pub fn schedule(&self) -> Schedule {
        let first = (self.requests != 0).then(|| self.requests.trailing_zeros() as usize);
        Schedule {
            next_event: self.agenda.next_event(),
            pending: first.map(|index| self.circuit.interrupts[index].vector),
            may_interrupt: self.agenda.busy() != 0,
        }
    }

    /// Every reason to interrupt, the most urgent first.
    pub fn interrupts(&self) -> &[Interrupt] {
        &self.circuit.interrupts
    }

    /// A bit for each of them that asks for the CPU.
    #[inline]
    pub fn requests(&self) -> u128 {
        self.requests
    }

    /// A bit for each of them that belongs to one of these peripherals.
    #[inline]
    pub fn sources_of(&self, units: Units) -> u128 {
        each(units).fold(0, |set, unit| set | self.circuit.sources[unit].set)
    }

    /// The peripherals that expect to raise an interrupt.
    #[inline]
    pub fn busy(&self) -> Units {
        self.agenda.busy()
    }

    /// The peripherals that have an event at or before `cycle`.
    #[inline]
    pub fn due_by(&self, cycle: u64) -> Units {
        self.agenda.due_by(cycle)
    }

    /// The CPU has taken this interrupt.
    pub fn acknowledge(&mut self, vector: u32) {
        self.last_read.until = 0;
        let mut requests = self.requests;
        while requests != 0 {
            let source = self.circuit.interrupts[requests.trailing_zeros() as usize];
            requests &= requests - 1;
            if source.vector == vector {
                if let Trigger::Flag(flag) = source.trigger {
                    self.io.set(flag, false);
                }
                if self.units[source.unit].acknowledge(&mut self.io, vector) {
                    self.agenda.set_due(source.unit, 0);
                }
                self.sample_requests(source.unit);
            }
        }
    }

    /// The peripherals whose clocks stop in this sleep mode.
    pub fn stopped_in(&self, sleep_mode: u8) -> Units {
        let stops = |unit: &dyn Boxed<P>| Units::from(!unit.runs_in(&self.io, sleep_mode));
        let units = self.units.iter();
        units.rfold(0, |units, unit| units << 1 | stops(&**unit))
    }

    /// Stops the clocks of these peripherals. Their registers then only hold values.
    pub fn stop(&mut self, units: Units, cycle: u64) {
        self.last_read.until = 0;
        self.agenda.stop(units, cycle);
    }

    /// Lets them go on from where they stopped.
    pub fn resume(&mut self, units: Units, cycle: u64) {
        self.last_read.until = 0;
        self.agenda.resume(units, cycle);
    }

    /// The firmware has exited, or gone to sleep for good.
    pub fn finish(&mut self, bus: &mut Bus) {
        for unit in each(self.agenda.running) {
            self.with_unit(bus, (unit, Width::Byte, bus.now), |it, at| it.finish(at));
        }
    }
}

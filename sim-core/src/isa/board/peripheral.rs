//! What a peripheral is, and what it can see.

use super::wiring::Circuit;
use super::{Registers, Units};
use crate::FaultCause;
use crate::isa::{Bus, Layout, Width};

/// What all the peripherals of a chip share, such as its clocks, and the rules of their bus.
pub trait Platform: Clone + Send + Sync + 'static {
    /// The widest value on the bus.
    type Data: Data;
    /// Whether the highest vector goes first, and not the lowest.
    const HIGHEST_VECTOR_FIRST: bool;
    /// Whether an interrupt's flag is cleared by writing a 1 to it, and not written as it is.
    const ONES_CLEAR_FLAGS: bool;
}

/// A byte or a word.
pub trait Data: Copy + Into<u16> {
    /// Whether it can hold a word.
    const IS_WIDE: bool;
    /// As much of `word` as it holds.
    fn from_word(word: u16) -> Self;
}

impl Data for u8 {
    const IS_WIDE: bool = false;

    #[inline]
    fn from_word(word: u16) -> Self {
        word as u8
    }
}

impl Data for u16 {
    const IS_WIDE: bool = true;

    #[inline]
    fn from_word(word: u16) -> Self {
        word
    }
}

/// A peripheral. It is only called for the registers that it asked [`Wiring`](super::Wiring)
/// for, and when its [`Forecast`] falls due. Each access is `catch_up`, then `read` or `write`,
/// then `refresh`.
pub trait Peripheral<P: Platform>: Send + Sync + 'static {
    /// Does whatever happened up to `at.now`.
    fn catch_up(&mut self, _at: &mut Context<P>) {}

    /// The register's value, unless that is simply what is stored.
    fn read(&mut self, _at: &mut Context<P>, _address: u16) -> Option<P::Data> {
        None
    }

    /// What to store, which may be something else than `value`, or nothing. Until then the
    /// register holds its old value.
    fn write(&mut self, _at: &mut Context<P>, _address: u16, value: P::Data) -> Option<P::Data> {
        Some(value)
    }

    /// Does a whole write of a byte that it has declared [quiet](super::Wiring::quiet), if that
    /// changes no forecast, no interrupt and nothing outside it. Otherwise it changes nothing.
    /// Returns whether it has written.
    fn write_quietly(&mut self, _io: &mut Registers, _write: QuietWrite, _now: u64) -> bool {
        false
    }

    /// Takes in the registers as they now are.
    fn refresh(&mut self, _at: &mut Context<P>) -> Forecast {
        Forecast::default()
    }

    /// A command from an instruction, in the ISA's own codes.
    fn command(&mut self, _at: &mut Context<P>, _code: u8) {}

    /// The CPU has taken one of its interrupts. Returns whether its forecast may have changed.
    fn acknowledge(&mut self, _io: &mut Registers, _vector: u32) -> bool {
        false
    }

    /// The host is about to call a function, in place of `main`.
    fn before_host_call(&mut self, _at: &mut Context<P>) {}

    /// The firmware has exited, or gone to sleep for good.
    fn finish(&self, _at: &mut Context<P>) {}

    /// Whether its clock runs in this sleep mode, in the ISA's own numbers.
    fn runs_in(&self, _io: &Registers, sleep_mode: u8) -> bool {
        sleep_mode == 0
    }
}

/// See [`Peripheral::write_quietly`].
#[derive(Debug, Clone, Copy)]
pub struct QuietWrite {
    /// The register's.
    pub address: u16,
    /// What the firmware writes.
    pub value: u8,
    /// What the register would then hold, if [`Peripheral::write`] let the value through.
    pub stored: u8,
}

/// When a peripheral next needs to run, if the firmware leaves it alone.
#[derive(Debug, Clone, Copy, Default)]
pub struct Forecast {
    /// The cycle, on the clock of [`Context::now`].
    pub at: Option<u64>,
    /// Whether it will raise an interrupt, then or later.
    pub may_interrupt: bool,
}

impl Forecast {
    /// An event that raises an interrupt.
    #[inline]
    pub fn interrupt(at: Option<u64>) -> Self {
        let may_interrupt = at.is_some();
        Self { at, may_interrupt }
    }
}

/// What a peripheral can see and change.
pub struct Context<'a, 'b, P> {
    /// The cycles for which this peripheral's clock has run since the last reset.
    pub now: u64,
    /// That of the access under way.
    pub width: Width,
    /// Every register.
    pub io: &'a mut Registers,
    /// What the chip's peripherals share.
    pub chip: &'a mut P,
    /// The CPU, the memories and the host.
    pub bus: &'a mut Bus<'b>,
    pub(super) cycle: u64,
    pub(super) circuit: &'a Circuit,
    pub(super) effects: &'a mut Effects,
}

/// What peripherals ask of their board.
#[derive(Clone, Default)]
pub(super) struct Effects {
    pub notified: Units,
    pub fault: Option<FaultCause>,
    pub unchanged_until: u64,
}

impl<'a, P> Context<'a, '_, P> {
    /// The chip's names.
    pub fn layout(&self) -> &'a Layout {
        &self.circuit.layout
    }

    /// [`Context::now`] on the CPU's clock.
    pub fn cycle(&self) -> u64 {
        self.cycle
    }

    /// The name of the register at `address`.
    pub fn name(&self, address: u16) -> String {
        self.circuit.name(address)
    }

    /// Tells the user something, once.
    pub fn note(&mut self, note: impl AsRef<str>) {
        self.bus.host.note(note);
    }

    /// Says that no event to come can change the register being read, and why.
    pub fn steady(&mut self, address: u16, reason: &str) {
        let name = || self.circuit.name(address);
        self.bus
            .host
            .read_steady(|| format!("{}, {reason}", name()));
    }

    /// Says that the read under way has no effect, and that it gives the same before `cycle`.
    /// The peripheral is then not asked again, and an engine may skip a loop that polls it.
    #[inline]
    pub fn unchanged_until(&mut self, cycle: u64) {
        self.effects.unchanged_until = cycle;
    }

    /// Has these peripherals catch up and refresh, once this one is done.
    #[inline]
    pub fn notify(&mut self, units: Units) {
        self.effects.notified |= units;
    }

    /// Ends the run.
    pub fn fail(&mut self, reason: impl Into<String>) {
        let cause = FaultCause::Peripheral(reason.into());
        self.effects.fault.get_or_insert(cause);
    }
}

/// A peripheral in a box. An access to a register that has one owner costs one indirect call.
pub(super) trait Boxed<P: Platform>: Peripheral<P> {
    fn duplicate(&self) -> Box<dyn Boxed<P>>;
    fn advance(&mut self, at: &mut Context<P>) -> Forecast;
    fn load(&mut self, at: &mut Context<P>, address: u16, value: &mut P::Data) -> Forecast;
    fn store(&mut self, at: &mut Context<P>, address: u16, value: P::Data) -> Forecast;
}

impl<P: Platform, T: Peripheral<P> + Clone> Boxed<P> for T {
    fn duplicate(&self) -> Box<dyn Boxed<P>> {
        Box::new(self.clone())
    }

    fn advance(&mut self, at: &mut Context<P>) -> Forecast {
        self.catch_up(at);
        self.refresh(at)
    }

    fn load(&mut self, at: &mut Context<P>, address: u16, value: &mut P::Data) -> Forecast {
        self.catch_up(at);
        let read = self.read(at, address);
        *value = read.unwrap_or_else(|| at.stored(address));
        self.refresh(at)
    }

    fn store(&mut self, at: &mut Context<P>, address: u16, value: P::Data) -> Forecast {
        self.catch_up(at);
        if let Some(value) = self.write(at, address, value) {
            let value = value.into();
            (at.circuit).store::<P>(at.io, at.bus.host, at.width, address, value);
        }
        self.refresh(at)
    }
}

impl<P: Platform> Context<'_, '_, P> {
    #[inline]
    fn stored(&self, address: u16) -> P::Data {
        P::Data::from_word(match P::Data::IS_WIDE {
            true => self.io.load(self.width, address),
            false => self.io[address].into(),
        })
    }
}

impl<P: Platform> Clone for Box<dyn Boxed<P>> {
    fn clone(&self) -> Self {
        (**self).duplicate()
    }
}

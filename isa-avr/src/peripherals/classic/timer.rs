//! The 8-, 10- and 16-bit timers. They count, capture and raise their flags; they drive no pins.

use avrhash_sim_core::isa::board::{Forecast, Peripheral, Registers};

use super::capture::CaptureInput;
use super::counter::{CAPTURE, Counter, Events, Lap, Top};
use super::gpio::Watchers;
use super::timer_registers::{HighBits, TimerRegisters};
use crate::devices::Model;
use crate::peripherals::clock::{Oscillator, WATCH_CRYSTAL_HERTZ};
use crate::peripherals::power::{ADC_NOISE_REDUCTION, EXTENDED_STANDBY, IDLE, POWER_SAVE};
use crate::peripherals::prescaler::Prescaler;
use crate::peripherals::shared::{Context, Shared, Wiring, lose};

#[derive(Clone)]
pub struct Timer {
    name: &'static str,
    registers: TimerRegisters,
    /// Whether it keeps the CPU's clock in power-save.
    keeps_clock: bool,

    counter: Counter,
    prescaler: Prescaler,
    is_held: bool,
    /// What the prescaler counts, if not the CPU's cycles.
    crystal: Option<Oscillator>,
    input: CaptureInput,
    /// The high byte of a 16-bit access.
    temporary: u8,
    /// Whether a setting may have changed since the last refresh.
    is_stale: bool,
    wanted: Events,
    /// To the next of those. Any write ends it, since that may clear a flag or change the count.
    lap: Option<Lap>,
}

impl Timer {
    pub fn new(
        wiring: &mut Wiring,
        model: &Model,
        name: &'static str,
        watchers: &mut Watchers,
    ) -> Option<Self> {
        let n = name.strip_prefix("Timer")?;
        let registers = TimerRegisters::new(wiring, model, n)?;
        let has_capture = registers.capture.is_some() && registers.high_bits == HighBits::Latched;
        let mut timer = Self {
            name,
            keeps_clock: registers.asynchronous.exists()
                && !model.has_trait("whole-register-writes"),
            counter: Counter::new(registers.largest_count()),
            prescaler: Prescaler::default(),
            is_held: false,
            crystal: None,
            input: match has_capture {
                true => CaptureInput::new(wiring, n, watchers),
                false => CaptureInput::default(),
            },
            temporary: 0,
            is_stale: true,
            wanted: 0,
            lap: None,
            registers,
        };
        if let Some(top) = timer.registers.top_register() {
            timer.set_value(&mut wiring.io, top, 0xff);
            timer.counter.settle();
        }
        Some(timer)
    }

    /// The count, a compare register or the capture register, if its low byte is at `address`.
    fn value(&self, address: u16) -> Option<u16> {
        let mut compare = self.registers.compare.iter().zip(self.counter.buffered);
        match Some(address) {
            low if low == Some(self.registers.count) => Some(self.counter.count),
            low if low == self.registers.capture => Some(self.counter.buffered_capture),
            low => compare.find_map(|(&own, value)| (own == low).then_some(value)),
        }
    }

    fn set_value(&mut self, io: &mut Registers, address: u16, value: u16) {
        self.lap = None;
        let (counter, mut compare) = (&mut self.counter, self.registers.compare.iter());
        if address == self.registers.count {
            (counter.count, counter.is_blocked) = (value, true);
        } else if let Some(channel) = compare.position(|&low| low == Some(address)) {
            counter.buffered[channel] = value;
        } else {
            counter.buffered_capture = value;
            if self.registers.high_bits == HighBits::Latched {
                counter.capture = value;
            }
        }
        self.show(io, address, value);
    }

    #[inline]
    fn show(&self, io: &mut Registers, address: u16, value: u16) {
        match self.registers.high_bits {
            HighBits::Latched => io.set_word(address, value),
            _ => io[address] = value as u8,
        }
    }

    #[inline]
    fn raise(&self, io: &mut Registers, mut events: Events) {
        while events != 0 {
            io.set(self.registers.flags[events.trailing_zeros() as usize], true);
            events &= events - 1;
        }
    }

    #[inline]
    fn run_to(&mut self, io: &mut Registers, cycle: u64) {
        let time = self.crystal.map_or(cycle, |crystal| crystal.ticks(cycle));
        let ticks = self.prescaler.run_to(time);
        if ticks != 0 {
            let events = self.counter.run_in(&mut self.lap, self.wanted, ticks);
            self.raise(io, events);
            self.show(io, self.registers.count, self.counter.count);
        }
    }

    /// The cycle at which one of these events next comes.
    #[inline]
    fn next(&self, io: &Registers, events: Events) -> Option<u64> {
        let counts = events != 0 && self.prescaler.divisor.is_some();
        let tick = match &self.lap {
            _ if !counts => None,
            Some(lap) if events == self.wanted => Some(lap.ticks_left),
            _ => self.counter.ticks_until(events),
        };
        let time = tick.and_then(|tick| self.prescaler.cycle_of(tick));
        let counted = time.map(|time| self.crystal.map_or(time, |it| it.cycle_of(time)));
        let captured = self.input.next_edge(io).filter(|_| events & CAPTURE != 0);
        counted.into_iter().chain(captured).min()
    }

    fn choose_clock(&mut self, at: &mut Context) {
        let (name, registers) = (self.name, &self.registers);
        if at.io.get(registers.asynchronous) != self.crystal.is_some() {
            self.prescaler = Prescaler::default();
            if self.crystal.take().is_some() {
                self.prescaler.run_to(at.now);
            } else {
                self.crystal = Some(Oscillator::start(at, WATCH_CRYSTAL_HERTZ));
                at.note(format!("{name} is taken to count a crystal of 32,768 Hz"));
            }
        }
        if self.is_held || at.io.get(registers.prescaler_reset) {
            self.prescaler.reset();
            self.is_held = at.io.get(registers.synchronise);
        }
        let clock = usize::from(at.io.field(&registers.clock_bits)).checked_sub(1);
        let divisor = clock.and_then(|clock| registers.prescalers.get(clock).copied());
        self.prescaler.divisor = divisor.filter(|&divisor| divisor == 1 || !self.is_held);
        if clock.is_some() && divisor.is_none() {
            at.note(format!(
                "{name} is clocked by a pin, which nothing drives, so it stands still"
            ));
        }
    }
}

impl Peripheral<Shared> for Timer {
    #[inline]
    fn catch_up(&mut self, at: &mut Context) {
        while let Some(edge) = self.input.take_edge(at.io, at.now) {
            if let Some(capture) = self.registers.capture
                && self.counter.top != Top::Capture
            {
                self.run_to(at.io, edge);
                self.set_value(at.io, capture, self.counter.count);
                self.raise(at.io, CAPTURE);
            }
        }
        self.run_to(at.io, at.now);
    }

    /// Reading a low byte latches the high one. The 16-bit compare registers need no latch.
    fn read(&mut self, at: &mut Context, address: u16) -> Option<u8> {
        let registers = &self.registers;
        if registers.flags.iter().any(|flag| flag.address == address) {
            let lowered = !at.io.field(&registers.flags) & 0x1f;
            at.unchanged_until(self.next(at.io, lowered).unwrap_or(u64::MAX));
            return None;
        }
        let latches = |low| low == registers.count || Some(low) == registers.capture;
        match registers.high_bits {
            HighBits::Latched if latches(address) => self.temporary = at.io[address + 1],
            HighBits::Latched if latches(address.wrapping_sub(1)) => return Some(self.temporary),
            HighBits::Shared(high) => at.io[high] = (self.value(address)? >> 8) as u8,
            _ => {}
        }
        None
    }

    fn write(&mut self, at: &mut Context, address: u16, value: u8) -> Option<u8> {
        (self.is_stale, self.lap) = (true, None);
        let is_latched = self.registers.high_bits == HighBits::Latched;
        if is_latched && self.value(address.wrapping_sub(1)).is_some() {
            self.temporary = value;
            return None;
        }
        if self.value(address).is_none() {
            return Some(value);
        }
        let high = match self.registers.high_bits {
            HighBits::Shared(high) => at.io[high] & 3,
            _ => self.temporary,
        };
        let word = u16::from_le_bytes([value, high]);
        if Some(address) == self.registers.capture && self.counter.top != Top::Capture {
            let reason = "the timer was not yet in a mode that counts up to it";
            return (word != self.counter.capture).then(|| lose(at, address, reason))?;
        }
        self.set_value(at.io, address, word);
        None
    }

    #[inline]
    fn refresh(&mut self, at: &mut Context) -> Forecast {
        if std::mem::take(&mut self.is_stale) {
            let mode = usize::from(at.io.field(&self.registers.mode_bits));
            (self.counter.waveform, self.counter.top) = self.registers.modes[mode];
            self.counter.settle();
            self.choose_clock(at);
            self.wanted = at.io.field(&self.registers.enables);
        }
        if let Some(crystal) = &mut self.crystal {
            crystal.retune(at);
        }
        self.input.sample(at.io, at.now);
        if self.lap.is_none() && self.wanted != 0 && self.prescaler.divisor.is_some() {
            self.lap = self.counter.lap(self.wanted);
        }
        // Also if the flag is set: an event counted late would raise it again after its interrupt.
        Forecast::interrupt(self.next(at.io, self.wanted))
    }

    fn runs_in(&self, _io: &Registers, sleep_mode: u8) -> bool {
        match sleep_mode {
            IDLE => true,
            ADC_NOISE_REDUCTION => self.crystal.is_some(),
            POWER_SAVE | EXTENDED_STANDBY => self.crystal.is_some() || self.keeps_clock,
            _ => false,
        }
    }
}

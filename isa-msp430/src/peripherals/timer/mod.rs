//! Timer_A and Timer_B. The output units drive no pins.
//!
//! Where the guides are silent: a count above a new period goes to 0 next and sets TAIFG, or in
//! up/down mode turns round. While the period is 0 the count stands still, and a new period starts
//! it from 0.

mod capture;
mod counter;
mod latches;

use avrhash_sim_core::isa::board::{Forecast, Peripheral, Registers, Trigger};
use avrhash_sim_core::isa::{Bit, Instance};

use super::clocks::{Source, Ticker};
use super::shared::{At, Cause, Shared, Wiring, earlier, holds_until, take_vector};
use counter::{Counter, Counting};
use latches::Latches;

// Offsets from TAxCTL.
const CHANNEL_CONTROLS: u16 = 0x02;
const COUNT: u16 = 0x10;
const COMPARES: u16 = 0x12;
const EXPANSION: u16 = 0x20;

// Bits of TAxCTL.
const CLEAR: u16 = 0x04;
const UP_OR_UP_DOWN: u16 = 0x10;
const SOURCES: [Source; 4] = [Source::None, Source::Aclk, Source::Smclk, Source::None];
/// Where Timer_B wraps, by CNTL.
const MAXIMA: [u16; 4] = [0xffff, 0x0fff, 0x03ff, 0x00ff];

#[derive(Clone)]
pub struct Timer {
    base: u16,
    channels: u16,
    /// TAxIV, and what it holds for an overflow.
    vector_register: (u16, u16),
    /// Whether it has TAxEX0, a second divider.
    has_expansion: bool,
    /// Only Timer_B has them.
    latches: Option<Latches>,
    /// The channel whose input B is ACLK.
    aclk_channel: Option<u16>,
    ticker: Ticker,
    edges: Ticker,
    is_descending: bool,
    /// The ticks that the dividers hold towards the next count.
    divided: u64,
    /// Channel 0's value at the last refresh, if there was one.
    period: Option<u16>,
    /// A bit for each channel whose captured count has yet to be read.
    unread: u8,
}

impl Timer {
    pub fn connect(wiring: &mut Wiring, Instance { name, .. }: Instance) -> Option<Self> {
        let layout = wiring.layout.clone();
        let register = |ending: &str| layout.register(&format!("{name}{ending}"));
        wiring.instance(name)?;
        let (base, is_timer_b) = (register("CTL")?, name.starts_with("TB"));
        let channels = (0..7).take_while(|n| register(&format!("CCTL{n}")).is_some());
        let (channels, has_expansion) = (channels.count() as u16, register("EX0").is_some());
        let overflow_code = if is_timer_b || has_expansion {
            0x0e
        } else {
            0x0a
        };
        let aclk_channel = layout.fact(&format!("{name}.aclk"));
        let timer = Self {
            base,
            channels,
            vector_register: (register("IV")?, overflow_code),
            has_expansion,
            latches: is_timer_b.then(|| Latches::new(base, channels)),
            aclk_channel: aclk_channel.and_then(|channel| channel.parse().ok()),
            ticker: Ticker::new(Source::None),
            edges: Ticker::new(Source::None),
            is_descending: false,
            divided: 0,
            period: None,
            unread: 0,
        };
        let (letter, number) = name[1..].split_at(1);
        for index in 0..=channels {
            let shared = u8::from(index != 0);
            let vectors = match number {
                "" => format!("TIMER{letter}{shared}|TIMER0_{letter}{shared}"),
                _ => format!("TIMER{number}_{letter}{shared}"),
            };
            let Cause { enable, flag } = timer.cause(index);
            let trigger = if index == 0 {
                Trigger::Flag
            } else {
                Trigger::StickyFlag
            };
            wiring.interrupt(&vectors, enable, trigger(flag));
        }
        Some(timer)
    }

    fn control(&self, channel: u16) -> u16 {
        self.base + CHANNEL_CONTROLS + 2 * channel
    }

    fn compare(&self, io: &Registers, channel: u16) -> u16 {
        match &self.latches {
            Some(latches) => latches.values[usize::from(channel)],
            None => io.word(self.base + COMPARES + 2 * channel),
        }
    }

    /// By priority: the channels, and then the overflow as one more.
    fn cause(&self, index: u16) -> Cause {
        let (address, enable) = match index == self.channels {
            true => (self.base, 0x02),
            false => (self.control(index), 0x10),
        };
        Cause {
            enable: Bit::new(address, enable),
            flag: Bit::new(address, 0x01),
        }
    }

    fn counter(&self, io: &Registers) -> Counter {
        let control = io.word(self.base);
        let length = self.latches.map_or(0, |_| control >> 11 & 3);
        let most = MAXIMA[usize::from(length)];
        let (counting, top) = match (control >> 4 & 3, self.compare(io, 0)) {
            (0, top) | (1 | 3, top @ 0) => (Counting::Stopped, top),
            (1, top) if top <= most => (Counting::Up, top),
            (3, top) if top <= most => (Counting::UpDown, top),
            _ => (Counting::Up, most),
        };
        Counter {
            counting,
            top: top.into(),
            value: (io.word(self.base + COUNT) & most).into(),
            is_descending: self.is_descending,
        }
    }

    fn divisor(&self, io: &Registers) -> u64 {
        let expansion = match self.has_expansion {
            true => io[self.base + EXPANSION] & 7,
            false => 0,
        };
        u64::from(expansion + 1) << (io[self.base] >> 6)
    }

    /// The counts until the counter next sets a cause's flag.
    fn until(&self, io: &Registers, counter: &Counter, cause: u16) -> Option<u64> {
        let target = match cause == self.channels {
            true => 0,
            false if io.word(self.control(cause)) & capture::CAPTURE != 0 => return None,
            false => self.compare(io, cause),
        };
        counter.until(target.into())
    }

    fn until_load(&self, io: &Registers, counter: &Counter) -> Option<u64> {
        let awaited = self.latches.as_ref()?.awaited_counts(io);
        awaited
            .filter_map(|count| counter.until(count.into()))
            .min()
    }

    fn cycle_after(&self, at: &At, counts: Option<u64>) -> Option<u64> {
        let ticks = counts? * self.divisor(at.io) - self.divided;
        self.ticker.when(ticks, &at.chip.clocks)
    }

    /// The cycle at which one of these causes may next set its flag.
    fn next_flag(&self, at: &At, causes: impl Iterator<Item = u16>) -> Option<u64> {
        let counter = self.counter(at.io);
        let (mut counts, mut capture) = (None, None);
        for cause in causes {
            counts = earlier(counts, self.until(at.io, &counter, cause));
            counts = earlier(counts, self.until_load(at.io, &counter));
            capture = earlier(capture, self.next_capture(at.io, &at.chip.clocks, cause));
        }
        earlier(self.cycle_after(at, counts), capture)
    }

    fn next_interrupt(&self, at: &At) -> Option<u64> {
        let enabled = (0..=self.channels).filter(|&it| at.io.get(self.cause(it).enable));
        self.next_flag(at, enabled)
    }

    fn count_until(&mut self, at: &mut At, cycle: u64) {
        let elapsed = self.ticker.elapsed(&at.chip.clocks, cycle);
        if elapsed == 0 {
            return;
        }
        let (ticks, divisor) = (elapsed.saturating_add(self.divided), self.divisor(at.io));
        let mut counts = ticks / divisor;
        self.divided = ticks % divisor;
        while counts != 0 {
            let mut counter = self.counter(at.io);
            let load = self
                .until_load(at.io, &counter)
                .filter(|&load| load <= counts);
            let step = load.unwrap_or(counts);
            for cause in 0..=self.channels {
                let flag = self.cause(cause).flag;
                let is_due = |due| due <= step;
                if !at.io.get(flag) && self.until(at.io, &counter, cause).is_some_and(is_due) {
                    at.io.set(flag, true);
                }
            }
            counter.advance(step);
            at.io.set_word(self.base + COUNT, counter.value as u16);
            (self.is_descending, counts) = (counter.is_descending, counts - step);
            if let (Some(latches), Some(_)) = (&mut self.latches, load) {
                latches.load_at(at.io, counter.value as u16);
            }
        }
    }

    /// Any access to TAxIV names the most urgent of the shared causes, and clears its flag.
    fn take_vector(&self, at: &mut At) -> Option<u16> {
        let code = |cause| match cause == self.channels {
            true => self.vector_register.1,
            false => 2 * cause,
        };
        take_vector(at, (1..=self.channels).map(|it| (self.cause(it), code(it))))
    }
}

impl Peripheral<Shared> for Timer {
    fn catch_up(&mut self, at: &mut At) {
        if let Some(channel) = self.watcher() {
            self.follow_aclk(at, channel);
        }
        self.count_until(at, at.now);
    }

    fn read(&mut self, at: &mut At, address: u16) -> Option<u16> {
        if address == self.vector_register.0 {
            let code = self.take_vector(at);
            if code.is_none() {
                holds_until(at, self.next_interrupt(at));
            }
            return Some(code.unwrap_or(0));
        }
        let change = match address.wrapping_sub(self.base) & !1 {
            0 => self.next_flag(at, [self.channels].into_iter()),
            COUNT => {
                let is_counting = self.counter(at.io).counting != Counting::Stopped;
                self.cycle_after(at, is_counting.then_some(1))
            }
            offset @ ..EXPANSION => {
                let channel = offset % COUNT / 2 - 1;
                self.unread &= !(u8::from(offset > COUNT) << channel);
                match self.watcher() == Some(channel) {
                    true => earlier(
                        self.edges.when(1, &at.chip.clocks),
                        self.next_flag(at, [channel].into_iter()),
                    ),
                    false => self.next_flag(at, (offset < COUNT).then_some(channel).into_iter()),
                }
            }
            _ => None,
        };
        holds_until(at, change);
        None
    }

    fn write(&mut self, at: &mut At, address: u16, value: u16) -> Option<u16> {
        if address & !1 == self.vector_register.0 {
            self.take_vector(at);
            return None;
        }
        let old = at.io.word(address & !1);
        at.io.store(at.width, address, value);
        match address.wrapping_sub(self.base) & !1 {
            0 => {
                let control = at.io.word(self.base);
                if control & CLEAR != 0 {
                    (self.divided, self.is_descending) = (0, false);
                    at.io.set_word(self.base + COUNT, 0);
                    at.io.set_word(self.base, control & !CLEAR);
                }
                if control & 0x30 != 0 && SOURCES[usize::from(control >> 8 & 3)] == Source::None {
                    let name = at.name(self.base);
                    at.note(format!(
                        "{name} takes the clock from a pin, so its timer stands still"
                    ));
                }
            }
            offset @ ..COUNT => self.channel_written(at, offset / 2 - 1, old),
            offset @ COMPARES..EXPANSION => {
                if let Some(latches) = &mut self.latches {
                    latches.written |= 1 << ((offset - COMPARES) / 2);
                }
            }
            _ => {}
        }
        self.divided %= self.divisor(at.io);
        None
    }

    fn refresh(&mut self, at: &mut At) -> Forecast {
        match (&mut self.latches, self.period) {
            (Some(latches), None) => latches.load(at.io, |_| true),
            (Some(latches), _) => latches.load_immediate(at.io),
            _ => {}
        }
        let (control, period) = (at.io.word(self.base), self.compare(at.io, 0));
        // A timer that a period of 0 has halted starts again upwards from 0.
        if self.period.replace(period) == Some(0) && period != 0 && control & UP_OR_UP_DOWN != 0 {
            at.io.set_word(self.base + COUNT, 0);
            self.is_descending = false;
        }
        let source = match control & 0x30 {
            0 => Source::None,
            _ => SOURCES[usize::from(control >> 8 & 3)],
        };
        self.ticker.select(at, source);
        Forecast::interrupt(self.next_interrupt(at))
    }
}

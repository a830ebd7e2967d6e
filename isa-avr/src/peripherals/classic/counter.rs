//! The counting of a timer, apart from its registers and its clock.
//!
//! As in the data sheets' timing diagrams, everything happens on the tick that leaves a value.

/// What a tick can raise, one bit each. The three compare matches are bits 0 to 2.
pub type Events = u8;
pub const OVERFLOW: Events = 1 << 3;
pub const CAPTURE: Events = 1 << 4;
const EVENTS: usize = 5;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Waveform {
    /// Also "clear timer on compare". Compare registers take effect at once.
    Normal,
    /// The same, but the count overflows at its top.
    OverflowAtTop,
    FastPwm,
    PhaseCorrect,
    PhaseAndFrequencyCorrect,
}

/// Where the count turns.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Top {
    Fixed(u16),
    Compare(usize),
    Capture,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Counter {
    pub waveform: Waveform,
    pub top: Top,
    /// 0xff or 0xffff.
    pub max: u16,
    pub count: u16,
    pub is_falling: bool,
    /// Writing the count blocks compare matches for one tick.
    pub is_blocked: bool,
    pub compare: [u16; 3],
    /// What the firmware last wrote to the compare registers.
    pub buffered: [u16; 3],
    pub capture: u16,
    pub buffered_capture: u16,
}

/// Enough stops for the count to wrap once and then go through two periods.
const STOPS_TO_REPEAT: usize = 40;

/// Beyond so many ticks it pays to look for a period.
const LONG_RUN: u64 = 256;

impl Counter {
    pub fn new(max: u16) -> Self {
        Self {
            waveform: Waveform::Normal,
            top: Top::Fixed(max),
            max,
            count: 0,
            is_falling: false,
            is_blocked: false,
            compare: [0; 3],
            buffered: [0; 3],
            capture: 0,
            buffered_capture: 0,
        }
    }

    /// Call after changing the mode or a compare register.
    pub fn settle(&mut self) {
        self.is_falling &= self.is_dual_slope();
        if matches!(self.waveform, Waveform::Normal | Waveform::OverflowAtTop) {
            (self.compare, self.capture) = (self.buffered, self.buffered_capture);
        }
    }

    fn is_dual_slope(&self) -> bool {
        use Waveform::*;
        matches!(self.waveform, PhaseCorrect | PhaseAndFrequencyCorrect)
    }

    fn top(&self) -> u16 {
        match self.top {
            Top::Fixed(top) => top,
            Top::Compare(channel) => self.compare[channel],
            Top::Capture => self.capture,
        }
    }

    /// Modes with a fixed top ignore the higher bits.
    fn next_compare(&self) -> [u16; 3] {
        match self.top {
            Top::Fixed(top) => self.buffered.map(|value| value & top),
            _ => self.buffered,
        }
    }

    fn tick(&mut self) -> Events {
        let (count, is_blocked) = (self.count, std::mem::take(&mut self.is_blocked));
        let raise = |condition: bool, event: Events| if condition { event } else { 0 };
        let matches = |channel: usize| !is_blocked && self.compare[channel] == count;
        let events: Events = (0..3)
            .map(|channel| raise(matches(channel), 1 << channel))
            .sum();
        let at_top = match self.top {
            Top::Compare(channel) => matches(channel),
            _ => count == self.top(),
        } && !self.is_falling;
        let at_bottom = self.is_falling && count == 0;
        let (overflows, reloads) = match self.waveform {
            Waveform::Normal => (count == self.max, false),
            Waveform::OverflowAtTop => (at_top, false),
            Waveform::FastPwm => (at_top, at_top),
            Waveform::PhaseCorrect => (at_bottom, at_top),
            Waveform::PhaseAndFrequencyCorrect => (at_bottom, at_bottom),
        };
        if reloads {
            (self.compare, self.capture) = (self.next_compare(), self.buffered_capture);
        }
        self.is_falling ^= self.is_dual_slope() && (at_top || at_bottom);
        self.count = match (self.is_falling, at_top) {
            (true, _) => count.saturating_sub(1),
            (false, true) => 0,
            (false, false) if at_bottom => self.top().min(1),
            (false, false) => count.wrapping_add(1) & self.max,
        };
        events | raise(overflows, OVERFLOW) | raise(at_top && self.top == Top::Capture, CAPTURE)
    }

    /// The ticks that do nothing but count, before one that may do more.
    fn quiet_ticks(&self) -> u16 {
        // That of a mark which has been passed wraps round, and fits no `u16`.
        let distance = |mark: u16| match self.is_falling {
            true => u32::from(self.count).wrapping_sub(mark.into()),
            false => u32::from(mark).wrapping_sub(self.count.into()),
        };
        let ends = distance(0)
            .min(distance(self.top()))
            .min(distance(self.max));
        let nearest =
            (self.compare.iter()).fold(ends, |nearest, &mark| nearest.min(distance(mark)));
        let nearest = u16::try_from(nearest).unwrap_or(0);
        if self.is_blocked { 0 } else { nearest }
    }

    fn glide(&mut self, ticks: u16) {
        self.count = if self.is_falling {
            self.count - ticks
        } else {
            self.count + ticks
        };
    }

    /// Counts so many ticks, in a time that does not depend on their number.
    pub fn run(&mut self, mut ticks: u64) -> Events {
        let mut events = 0;
        let is_long = ticks > LONG_RUN;
        let mut last_bottom: Option<(Self, u64)> = None;
        loop {
            let quiet = ticks.min(self.quiet_ticks().into());
            self.glide(quiet as u16);
            ticks -= quiet;
            if is_long && self.count == 0 && self.is_falling == self.is_dual_slope() {
                if let Some((_, then)) = last_bottom.filter(|(state, _)| state == self) {
                    ticks %= then - ticks;
                }
                last_bottom = Some((*self, ticks));
            }
            if ticks == 0 {
                return events;
            }
            events |= self.tick();
            ticks -= 1;
        }
    }

    /// The ticks up to the first that raises one of `wanted`.
    pub fn lap(&self, wanted: Events) -> Option<Lap> {
        let (mut end, mut ticks, mut last_raised) = (*self, 0, [0; EVENTS]);
        (0..STOPS_TO_REPEAT).find_map(|_| {
            let quiet = end.quiet_ticks();
            end.glide(quiet);
            ticks += u64::from(quiet) + 1;
            let events = end.tick();
            for (event, last) in last_raised.iter_mut().enumerate() {
                *last = if events >> event & 1 != 0 {
                    ticks
                } else {
                    *last
                };
            }
            (events & wanted != 0).then(|| Lap {
                ticks,
                ticks_left: ticks,
                last_raised,
                end,
                repeats: end == *self,
            })
        })
    }

    /// The number of that tick.
    pub fn ticks_until(&self, wanted: Events) -> Option<u64> {
        self.lap(wanted).map(|lap| lap.ticks)
    }

    /// As [`Counter::run`], but it skips to the end of the `lap` that it is in, and keeps that up
    /// to date.
    #[inline]
    pub fn run_in(&mut self, lap: &mut Option<Lap>, wanted: Events, mut ticks: u64) -> Events {
        let mut events = 0;
        if let Some(ended) = lap.as_mut().filter(|lap| lap.ticks_left <= ticks) {
            (*self, events) = (ended.end, ended.events_left());
            ticks -= std::mem::replace(&mut ended.ticks_left, ended.ticks);
            if !ended.repeats {
                *lap = self.lap(wanted);
            }
        }
        match lap {
            Some(lap) if ticks < lap.ticks_left => lap.ticks_left -= ticks,
            _ => *lap = None,
        }
        if ticks != 0 {
            events |= self.run(ticks);
        }
        events
    }
}

/// The way to an event. A timer that is left alone mostly goes the same way again.
#[derive(Debug, Clone, Copy)]
pub struct Lap {
    ticks: u64,
    pub ticks_left: u64,
    /// By event, the number of the last tick that raises it, or else 0.
    last_raised: [u64; EVENTS],
    end: Counter,
    repeats: bool,
}

impl Lap {
    #[inline]
    fn events_left(&self) -> Events {
        let passed = self.ticks - self.ticks_left;
        let last = self.last_raised.iter();
        last.rfold(0, |events, &last| events << 1 | u8::from(last > passed))
    }
}

#[cfg(test)]
mod tests {
    use super::Waveform::*;
    use super::*;

    /// Every mode, with registers at and around the values where something happens.
    fn counters() -> impl Iterator<Item = Counter> {
        const VALUES: [u16; 5] = [0, 1, 7, 30, 31];
        let waveforms = [Normal, FastPwm, PhaseCorrect, PhaseAndFrequencyCorrect];
        let tops = [
            Top::Fixed(15),
            Top::Fixed(31),
            Top::Compare(0),
            Top::Capture,
        ];
        (0..4 * 4 * 2 * 625).map(move |case: usize| {
            let value = |digit: u32| VALUES[case / 32 / 5usize.pow(digit) % 5];
            let mut counter = Counter {
                waveform: waveforms[case % 4],
                top: tops[case / 4 % 4],
                is_blocked: case / 16 % 2 == 1,
                count: value(0),
                compare: [value(1), 9, 20],
                buffered: [value(2), 3, 20],
                capture: value(3),
                buffered_capture: value(3),
                ..Counter::new(31)
            };
            counter.settle();
            counter
        })
    }

    #[test]
    fn skipping_ahead_is_the_same_as_ticking() {
        for start in counters() {
            let mut ticked = start;
            let raised: Vec<_> = (0..500).map(|_| ticked.tick()).collect();
            let mut skipped = start;
            let all = raised.iter().fold(0, |all, events| all | events);
            assert_eq!((skipped.run(500), skipped), (all, ticked), "{start:?}");
            for event in (0..5).map(|bit| 1 << bit) {
                let first = raised.iter().position(|events| events & event != 0);
                let first = first.map(|index| index as u64 + 1);
                assert_eq!(start.ticks_until(event), first, "{event} of {start:?}");
            }
            // This would not end if any mode failed to find its period.
            skipped.run(1 << 60);
        }
    }

    #[test]
    fn going_by_laps_is_the_same_as_running() {
        for (start, wanted) in counters().zip([1, OVERFLOW, 2 | OVERFLOW].into_iter().cycle()) {
            let (mut plain, mut lapped, mut lap) = (start, start, None);
            for ticks in [3, 0, 29, 33, 1, 8, 8, 31, 100, 2, 32, 32, 9] {
                lap = lap.or_else(|| lapped.lap(wanted));
                assert_eq!(lap.map(|it| it.ticks_left), plain.ticks_until(wanted));
                let raised = plain.run(ticks);
                let told = lapped.run_in(&mut lap, wanted, ticks);
                assert_eq!((told, lapped), (raised, plain), "{start:?}");
            }
        }
    }
}

//! Running for an observer.

use std::mem::{swap, take};

use super::Machine;
use crate::{Activity, Calls, Observer, RegisterWrite, Step, Stop};

/// More than any instruction set has.
const REGISTERS: usize = 64;

impl Machine {
    /// As [`Machine::run`], with `observer` watching.
    pub fn run_with(&mut self, observer: &mut dyn Observer) -> Stop {
        let mut step = Step::default();
        let mut stop = self.begin_watching(observer);
        let stop = loop {
            match stop {
                Some(stop) => break stop,
                None => stop = self.watch_stretch(observer, &mut step),
            }
        };
        self.state.tree.report(Calls::None);
        stop
    }

    /// As [`Machine::step`], with `observer` watching.
    pub fn step_with(&mut self, observer: &mut dyn Observer) -> Option<Stop> {
        let stop = (self.begin_watching(observer))
            .or_else(|| self.check_limits().err())
            .or_else(|| self.reached_until())
            .or_else(|| self.watch_step(observer, &mut Step::default()));
        self.state.tree.report(Calls::None);
        stop
    }

    fn begin_watching(&mut self, observer: &mut dyn Observer) -> Option<Stop> {
        self.state.tree.report(observer.calls());
        // A call by the host begins before any observer is at hand.
        if take(&mut self.has_new_call) {
            self.state.tree.report_innermost();
        }
        self.open_root();
        self.tell_calls(observer).then_some(Stop::Until)
    }

    /// Runs on, at least until the observer has been told something.
    fn watch_stretch(&mut self, observer: &mut dyn Observer, step: &mut Step) -> Option<Stop> {
        let steps_from = observer.steps_from().unwrap_or(u64::MAX);
        // A shadow's blocks do not mark what they touch.
        let needs_steps = observer.shadow().is_some() && observer.touched().is_some();
        if steps_from <= self.cycles() || needs_steps {
            return (self.check_limits().err())
                .or_else(|| self.reached_breakpoint())
                .or_else(|| self.watch_step(observer, step));
        }
        self.borrow_touched(observer);
        let stop = self.run_stretch(self.origin.saturating_add(steps_from), observer.shadow());
        self.return_touched(observer);
        let has_broken = self.tell_calls(observer);
        stop.or(has_broken.then_some(Stop::Until))
    }

    fn watch_step(&mut self, observer: &mut dyn Observer, step: &mut Step) -> Option<Stop> {
        let cycle = self.cycles();
        let is_wanted = observer.steps_from().is_some_and(|from| from <= cycle);
        if is_wanted && observer.before_step(self).is_break() {
            return Some(Stop::Until);
        }
        (step.address, step.cycle) = (self.state.pc, cycle);
        let mut old = [0; REGISTERS];
        if is_wanted {
            old.copy_from_slice(&self.state.cpu.registers[..REGISTERS]);
            step.old_status = self.status();
        }
        step.accesses.clear();

        let deadline = self.clock_at_limit();
        self.borrow_touched(observer);
        let (state, log) = (&mut self.state, &mut step.accesses);
        let stepped = match observer.shadow() {
            Some(shadow) => {
                let stepped = self.processor.step_shadowed(state, deadline, shadow);
                log.extend(shadow.accesses());
                stepped
            }
            None => self.processor.step(state, deadline, Some(log)),
        };
        self.return_touched(observer);
        let stop = self.after_step(stepped);

        let mut has_broken = false;
        step.cycles = self.cycles() - cycle;
        // A stop may come instead of a step, or after one.
        let has_reset = stop.is_none() && self.state.activity == Activity::Reset;
        if is_wanted && (step.cycles > 0 || has_reset) {
            (step.activity, step.status) = (self.state.activity, self.status());
            let both = (0..).zip(
                old.into_iter()
                    .zip(self.state.cpu.registers.iter().copied()),
            );
            let writes = both.map(|(index, (old, new))| RegisterWrite { index, old, new });
            step.registers.clear();
            step.registers
                .extend(writes.filter(|one| one.old != one.new));
            has_broken |= observer.step(self, step).is_break();
        }
        has_broken |= self.tell_calls(observer);
        stop.or(has_broken.then_some(Stop::Until))
    }

    /// Whether the running code belongs to one of these calls, and to no handler within it.
    pub(crate) fn is_within(&self, calls: &Calls) -> bool {
        self.state.tree.is_within(calls)
    }

    fn borrow_touched(&mut self, observer: &mut dyn Observer) {
        if let Some(touched) = observer.touched() {
            touched.prepare(self);
            swap(touched, &mut self.state.touched);
        }
        self.state.tree.set_scope(&self.state.touched.scope);
    }

    fn return_touched(&mut self, observer: &mut dyn Observer) {
        if let Some(touched) = observer.touched() {
            swap(touched, &mut self.state.touched);
        }
    }

    /// Returns whether the observer broke.
    fn tell_calls(&mut self, observer: &mut dyn Observer) -> bool {
        let mut has_broken = false;
        if self.state.tree.has_events() {
            for event in self.state.tree.take_events() {
                has_broken |= observer.call(self, &event).is_break();
            }
        }
        has_broken
    }
}

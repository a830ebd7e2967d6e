//! Observers that are made of others.

use std::ops::ControlFlow::{self, Continue};

use super::{Observer, Step, Touched};
use crate::shadow::Shadow;
use crate::{Activity, CallEvent, Calls, Machine};

/// Passes every method on to `$inner`, which is an `Option` of a reference to an observer.
macro_rules! forward {
    ($this:ident => $inner:expr) => {
        fn calls(&mut $this) -> Calls {
            $inner.map_or(Calls::None, |inner| inner.calls())
        }

        fn call(&mut $this, machine: &Machine, event: &CallEvent) -> ControlFlow<()> {
            $inner.map_or(Continue(()), |inner| inner.call(machine, event))
        }

        fn steps_from(&mut $this) -> Option<u64> {
            $inner?.steps_from()
        }

        fn before_step(&mut $this, machine: &Machine) -> ControlFlow<()> {
            $inner.map_or(Continue(()), |inner| inner.before_step(machine))
        }

        fn step(&mut $this, machine: &Machine, step: &Step) -> ControlFlow<()> {
            $inner.map_or(Continue(()), |inner| inner.step(machine, step))
        }

        fn touched(&mut $this) -> Option<&mut Touched> {
            $inner?.touched()
        }

        fn shadow(&mut $this) -> Option<&mut Shadow> {
            $inner?.shadow()
        }
    };
}

impl<O: Observer + ?Sized> Observer for &mut O {
    forward!(self => Some(&mut **self));
}

impl<O: Observer> Observer for Option<O> {
    forward!(self => self.as_mut());
}

fn wants_step(observer: &mut impl Observer, cycle: u64) -> bool {
    observer.steps_from().is_some_and(|from| from <= cycle)
}

fn either_breaks(first: ControlFlow<()>, second: ControlFlow<()>) -> ControlFlow<()> {
    first?;
    second
}

/// A machine marks one [`Touched`]. While both have one, the second is marked from single steps.
impl<A: Observer, B: Observer> Observer for (A, B) {
    fn calls(&mut self) -> Calls {
        self.0.calls().union(self.1.calls())
    }

    fn call(&mut self, machine: &Machine, event: &CallEvent) -> ControlFlow<()> {
        either_breaks(self.0.call(machine, event), self.1.call(machine, event))
    }

    fn steps_from(&mut self) -> Option<u64> {
        if self.0.touched().is_some() && self.1.touched().is_some() {
            return Some(0);
        }
        let both = [self.0.steps_from(), self.1.steps_from()];
        both.into_iter().flatten().min()
    }

    fn before_step(&mut self, machine: &Machine) -> ControlFlow<()> {
        if let (Some(_), Some(second)) = (self.0.touched(), self.1.touched()) {
            second.prepare(machine);
        }
        let cycle = machine.cycles();
        let first = wants_step(&mut self.0, cycle).then(|| self.0.before_step(machine));
        let second = wants_step(&mut self.1, cycle).then(|| self.1.before_step(machine));
        either_breaks(
            first.unwrap_or(Continue(())),
            second.unwrap_or(Continue(())),
        )
    }

    fn step(&mut self, machine: &Machine, step: &Step) -> ControlFlow<()> {
        if let (Some(_), Some(second)) = (self.0.touched(), self.1.touched())
            && step.activity == Activity::Instruction
            && second.is_marking()
        {
            step.accesses.iter().for_each(|access| second.mark(access));
        }
        let first = wants_step(&mut self.0, step.cycle).then(|| self.0.step(machine, step));
        let second = wants_step(&mut self.1, step.cycle).then(|| self.1.step(machine, step));
        either_breaks(
            first.unwrap_or(Continue(())),
            second.unwrap_or(Continue(())),
        )
    }

    fn touched(&mut self) -> Option<&mut Touched> {
        self.0.touched().or(self.1.touched())
    }

    fn shadow(&mut self) -> Option<&mut Shadow> {
        self.0.shadow().or(self.1.shadow())
    }
}

//! Every observer sees the same on every engine, and none changes the run.

use std::collections::BTreeSet;
use std::ops::ControlFlow::{self, Break, Continue};

use avrhash_firmware::builtins;
use avrhash_sim_core::{
    Activity, Arrival, CallEvent, CallEventKind, Calls, Machine, Observer, Program, Step, Stop,
    Touched,
};
use avrhash_tests::{Engines, fixture, load};
use rayon::prelude::*;

const CYCLES: u64 = 120_000;

fn for_each_program(test: impl Fn(&Program, &str) + Sync) {
    let kinds = ["timer", "areas", "load", "store"].iter();
    let names = kinds.flat_map(|kind| ["avr", "msp430"].map(|isa| format!("{kind}_{isa}")));
    let names = names.chain(["ram_code".into(), "waits".into()]);
    let mut programs =
        Vec::from_iter(names.map(|name| (fixture(&format!("engines_{name}")), name)));
    let hashes = builtins().unwrap().into_iter().step_by(12);
    programs.extend(hashes.map(|hash| (load(hash.elf().unwrap()), hash.name.clone())));
    (programs.par_iter()).for_each(|(program, name)| test(program, name));
}

fn limited(program: &Program) -> Machine {
    let mut machine = program.machine();
    machine.set_cycle_limit(CYCLES);
    machine
}

/// Every step from a cycle on.
#[derive(Debug, Default, PartialEq)]
struct Steps(u64, Vec<Step>);

impl Observer for Steps {
    fn steps_from(&mut self) -> Option<u64> {
        Some(self.0)
    }

    fn step(&mut self, _: &Machine, step: &Step) -> ControlFlow<()> {
        self.1.push(step.clone());
        Continue(())
    }
}

/// Every call, with the machine as it then was.
#[derive(Debug, Default, PartialEq)]
struct Events(Vec<(CallEvent, u64, u32, u32)>);

impl Observer for Events {
    fn calls(&mut self) -> Calls {
        Calls::All
    }

    fn call(&mut self, machine: &Machine, event: &CallEvent) -> ControlFlow<()> {
        (self.0).push((*event, machine.cycles(), machine.pc(), machine.status()));
        Continue(())
    }
}

/// Marks what is touched, in interrupt handlers too or else only outside them.
struct Marks {
    touched: Touched,
    spares_handlers: bool,
    handlers: u32,
}

impl Marks {
    fn new(program: &Program, spares_handlers: bool) -> Self {
        Self {
            touched: Touched::new(program.device()),
            spares_handlers,
            handlers: 0,
        }
    }

    fn lists(&self) -> [Vec<u32>; 2] {
        [
            self.touched.loaded().collect(),
            self.touched.stored().collect(),
        ]
    }
}

impl Observer for Marks {
    fn calls(&mut self) -> Calls {
        Calls::Of(Vec::new())
    }

    fn call(&mut self, _: &Machine, event: &CallEvent) -> ControlFlow<()> {
        match (event.arrival, event.kind) {
            (Arrival::Interrupt, CallEventKind::Entered) => self.handlers += 1,
            (Arrival::Interrupt, CallEventKind::Left) => self.handlers -= 1,
            _ => {}
        }
        Continue(())
    }

    fn touched(&mut self) -> Option<&mut Touched> {
        (!self.spares_handlers || self.handlers == 0).then_some(&mut self.touched)
    }
}

fn accessed(steps: &[Step]) -> [Vec<u32>; 2] {
    [false, true].map(|is_store| {
        let own = steps
            .iter()
            .filter(|step| step.activity == Activity::Instruction);
        let accesses = own.flat_map(|step| &step.accesses);
        let chosen = accesses.filter(|access| access.is_store == is_store);
        let bytes = chosen.flat_map(|access| access.address..access.address + access.bytes);
        Vec::from_iter(BTreeSet::from_iter(bytes))
    })
}

#[test]
fn alone_and_together_they_see_the_same_on_every_engine() {
    for_each_program(|program, name| {
        let mut plain = limited(program);
        let end = (plain.run(), plain.counters());

        let mut all = (
            (Steps::default(), Events::default()),
            (Marks::new(program, false), Marks::new(program, true)),
        );
        let mut stepped = limited(program);
        assert_eq!(
            (stepped.run_with(&mut all), stepped.counters()),
            end,
            "{name}"
        );
        let ((steps, events), (marks, own_marks)) = all;
        assert_eq!(marks.lists(), accessed(&steps.1), "{name}");
        assert!(!marks.lists()[0].is_empty(), "{name}");

        let watch = |observer: &mut dyn Observer, machine: &mut Machine| {
            machine.set_cycle_limit(CYCLES);
            assert_eq!(
                (machine.run_with(observer), machine.counters()),
                end,
                "{name}"
            );
        };
        for expected in [marks, own_marks] {
            Engines::new(program).all(name, |machine| {
                let mut marks = Marks::new(program, expected.spares_handlers);
                watch(&mut marks, machine);
                assert_eq!(marks.lists(), expected.lists(), "{name}");
            });
        }
        let late = end.1.cycles - 500;
        Engines::new(program).all(name, |machine| {
            let mut both = (Events::default(), Steps(late, Vec::new()));
            watch(&mut both, machine);
            assert!(both.0 == events, "{name}");
            let first = steps.1.partition_point(|step| step.cycle < late);
            assert_eq!(both.1.1, steps.1[first..], "{name}");
        });
    });
}

/// Marks what it is lent.
struct Lender(Touched);

impl Observer for Lender {
    fn touched(&mut self) -> Option<&mut Touched> {
        Some(&mut self.0)
    }
}

/// The steps within the calls of a function, without the handlers that interrupt it.
struct StepsWithin(u32, bool, Vec<Step>);

impl Observer for StepsWithin {
    fn steps_from(&mut self) -> Option<u64> {
        Some(0)
    }

    fn before_step(&mut self, machine: &Machine) -> ControlFlow<()> {
        let mut calls = machine.calls_under_way();
        let nearest = calls.find(|it| it.entry == self.0 || it.arrival == Arrival::Interrupt);
        self.1 = nearest.is_some_and(|call| call.entry == self.0);
        Continue(())
    }

    fn step(&mut self, _: &Machine, step: &Step) -> ControlFlow<()> {
        self.2.extend(self.1.then(|| step.clone()));
        Continue(())
    }
}

#[test]
fn marks_that_are_limited_to_a_function_are_those_of_its_steps() {
    let test = |program: &Program, name: &str| {
        let mut plain = limited(program);
        plain.run();
        let mut nodes = plain.counters().nodes;
        nodes.sort_by_key(|node| node.calls);
        let (hottest, middle) = (&nodes[nodes.len() - 1], &nodes[nodes.len() / 2]);
        for entry in [hottest.entry, middle.entry] {
            let within = || Lender(Touched::within(vec![entry]));
            let lists = |it: Lender| [it.0.loaded().collect(), Vec::from_iter(it.0.stored())];
            let mut all = (StepsWithin(entry, false, Vec::new()), (within(), within()));
            limited(program).run_with(&mut all);
            let (expected, (first, second)) = (accessed(&all.0.2), all.1);
            assert_eq!(lists(first), expected, "{name}");
            assert_eq!(lists(second), expected, "{name}");
            Engines::new(program).all(name, |machine| {
                let mut marks = within();
                machine.set_cycle_limit(CYCLES);
                machine.run_with(&mut marks);
                assert_eq!(lists(marks), expected, "{name}");
            });
        }
    };
    for_each_program(test);
    for name in ["kernel_avr", "kernel_msp430"] {
        test(&fixture(name), name);
    }
}

#[test]
fn steps_tell_every_change_with_its_old_value() {
    for_each_program(|program, name| {
        let (mut machine, mut steps) = (limited(program), Steps::default());
        let ram = program.device().linked_ram();
        let state = |machine: &Machine| {
            let registers = Vec::from_iter((0..64).map(|index| machine.register(index)));
            (
                registers,
                machine.status(),
                machine.read(ram.clone()).unwrap(),
            )
        };
        let first = state(&machine);
        machine.run_with(&mut steps);
        let (mut registers, mut status, mut bytes) = state(&machine);
        for step in steps.1.iter().rev() {
            assert_eq!(
                std::mem::replace(&mut status, step.old_status),
                step.status,
                "{name}"
            );
            for write in &step.registers {
                let register = &mut registers[usize::from(write.index)];
                assert_eq!(std::mem::replace(register, write.old), write.new, "{name}");
            }
            for access in step
                .accesses
                .iter()
                .rev()
                .filter(|one| ram.contains(&one.address))
            {
                let size = access.bytes as usize;
                let place = &mut bytes[(access.address - ram.start) as usize..][..size];
                assert_eq!(place, &access.value.to_le_bytes()[..size], "{name}");
                place.copy_from_slice(&access.old.to_le_bytes()[..size]);
            }
        }
        assert!((registers, status, bytes) == first, "{name}");
    });
}

#[test]
fn a_break_ends_the_run_just_after_its_event() {
    struct Until(u32);
    impl Observer for Until {
        fn calls(&mut self) -> Calls {
            Calls::Of(vec![self.0])
        }

        fn call(&mut self, _: &Machine, _: &CallEvent) -> ControlFlow<()> {
            Break(())
        }
    }
    let program = fixture("exit_42");
    let main = program.symbols().find("main").unwrap().address;
    let mut engines = Engines::new(&program);
    let mut run = || engines.all("main", |it| (it.run_with(&mut Until(main)), it.pc()));
    assert_eq!(run(), (Stop::Until, main));
    assert_eq!(run().0, Stop::Until);
    assert_eq!(run().0, Stop::Exit(42));
}

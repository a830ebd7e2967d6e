//! Tasks and coroutines, under the kernel of `kernel.c`.

use std::collections::BTreeSet;

use avrhash_profiler::{Profile, describe_overflow, stack_rows};
use avrhash_sim_core::{Image, Machine, Observer, Program, StackKind, Stop, Touched};
use avrhash_tests::ARCHITECTURES;

use crate::support::*;

const STACK_BYTES: u32 = 160;
const STATIC: u8 = 0;
const POOL: u8 = 1;
const HEAP: u8 = 2;
const CARVED: u8 = 3;

type Options<'a> = &'a [(&'a str, u8)];

/// Takes `machine`, which may run a stripped copy of `program`, to `main`, and sets the options.
fn configure(machine: &mut Machine, program: &Program, options: Options) {
    let address = |name| program.symbols().find(name).unwrap().address;
    machine.set_breakpoints([address("main")]);
    assert_eq!(machine.run(), Stop::Breakpoint);
    machine.set_breakpoints([]);
    for &(name, value) in options {
        assert!(machine.write(address(name), &[value]));
    }
}

fn run_kernel(program: &Program, options: Options) -> Machine {
    on_every_engine(program, |machine| {
        configure(machine, program, options);
        assert_eq!(machine.run(), Stop::Exit(0), "{options:?}");
    })
}

fn in_every_way(check: impl Fn(&Program, Options)) {
    for isa in &ISAS {
        let program = isa.fixture("kernel");
        for placement in [STATIC, POOL, HEAP, CARVED] {
            for (is_preemptive, has_tick_stack) in [(0, 0), (1, 0), (1, 1)] {
                let options = [
                    ("placement", placement),
                    ("is_preemptive", is_preemptive),
                    ("has_tick_stack", has_tick_stack),
                ];
                println!("{} with {options:?}", isa.name);
                check(&program, &options);
            }
        }
    }
}

/// The outermost frames of the stacks that hold `function`.
fn roots_of(machine: &Machine, function: &str) -> BTreeSet<String> {
    let stacks = stacks(&Profile::of(machine)).into_keys();
    let holding = stacks.filter(|stack| stack.split(';').any(|frame| frame == function));
    (holding.map(|stack| stack.split(';').next().unwrap().into())).collect()
}

#[test]
fn each_task_is_a_root_and_its_calls_are_whole() {
    in_every_way(|program, options| {
        let machine = run_kernel(program, options);
        assert_eq!(machine.stack_overflow(), None);
        for (task, function) in [("task_a", "crunch_a"), ("task_b", "crunch_b")] {
            assert_eq!(roots_of(&machine, function), [task.into()].into());
            let calls = calls(&machine, function);
            assert_eq!((calls.calls, calls.unfinished_calls), (1, 0));
            // One is counted by the task's clock, and the other by its instructions.
            assert_eq!(calls.max_cycles, Some(calls.total_cycles));
        }
    });
}

#[test]
fn without_its_interrupts_a_preempted_call_takes_what_it_takes_alone() {
    in_every_way(|program, options| {
        if options[1] == ("is_preemptive", 1) {
            let mut alone = program.machine();
            configure(&mut alone, program, options);
            alone.restart_counters();
            let entry = program.symbols().find("crunch_b").unwrap().address;
            alone.begin_call(entry, &[]).unwrap();
            assert_eq!(alone.run(), Stop::Returned);

            let calls = calls(&run_kernel(program, options), "crunch_b");
            assert!(calls.interrupt_cycles > 1000);
            assert_eq!(calls.total_cycles - calls.interrupt_cycles, alone.cycles());
        }
    });
}

struct Stores(Touched);

impl Observer for Stores {
    fn touched(&mut self) -> Option<&mut Touched> {
        Some(&mut self.0)
    }
}

#[test]
fn a_tasks_peak_is_the_lowest_byte_that_it_wrote() {
    in_every_way(|program, options| {
        let (mut machine, mut stores) = (program.machine(), Stores(Touched::new(program.device())));
        configure(&mut machine, program, options);
        assert_eq!(machine.run_with(&mut stores), Stop::Exit(0));
        let rows = stack_rows(program, &machine.counters());
        let mut expected = vec![("main", None), ("task", Some("task_a"))];
        expected.extend((options[2].1 == 1).then_some(("private", Some("choose_task"))));
        expected.push(("task", Some("task_b")));
        let found = rows.iter().map(|row| (row.kind, row.function.as_deref()));
        assert_eq!(Vec::from_iter(found), expected);
        assert!(rows[0].stack_bytes < 2 * STACK_BYTES + 40, "{rows:?}");
        for row in &rows[1..] {
            let lowest = stores
                .0
                .stored()
                .find(|&at| at >= row.address - STACK_BYTES);
            assert_eq!(Some(row.address - row.stack_bytes), lowest, "{row:?}");
        }
    });
}

#[test]
fn a_tick_may_come_before_the_first_task_has_started() {
    for isa in &ISAS {
        for placement in [STATIC, HEAP, CARVED] {
            let options = [("placement", placement), ("start_delay", 200)];
            let machine = run_kernel(&isa.fixture("kernel"), &options);
            assert_eq!(machine.stack_overflow(), None);
            assert_eq!(roots_of(&machine, "crunch_a"), ["task_a".into()].into());
            let calls = calls(&machine, "crunch_a");
            assert_eq!(
                (calls.calls, calls.max_cycles),
                (1, Some(calls.total_cycles))
            );
        }
    }
}

#[test]
fn tasks_are_followed_in_a_file_with_no_symbols() {
    in_every_way(|program, options| {
        let bare = Image::from_segments(program.image().segments());
        let bare = Program::load(bare, ARCHITECTURES, Some(&program.device().name)).unwrap();
        let mut machine = bare.machine();
        configure(&mut machine, program, options);
        assert_eq!(machine.run(), Stop::Exit(0));
        assert_eq!(machine.stack_overflow(), None);
        let named = run_kernel(program, options);
        let address = program.symbols().find("crunch_b").unwrap().address;
        let found = calls(&machine, &format!("{address:#06x}"));
        assert_eq!(found, calls(&named, "crunch_b"));
    });
}

#[test]
fn an_overflow_names_its_task_and_what_it_hit() {
    for isa in &ISAS {
        let program = isa.fixture("kernel");
        let victims = [
            (STATIC, "`below`"),
            (POOL, "the stack of `task_a`"),
            (HEAP, "the stack of `task_a`"),
            (CARVED, "the stack of `task_a`"),
        ];
        for (placement, victim) in victims {
            for is_preemptive in [0, 1] {
                let options = [
                    ("placement", placement),
                    ("is_preemptive", is_preemptive),
                    ("depth", 11),
                ];
                // It may well crash.
                let machine = on_every_engine(&program, |machine| {
                    configure(machine, &program, &options);
                    machine.set_cycle_limit(100_000);
                    machine.run();
                });
                let message = describe_overflow(&program, &machine.stack_overflow().unwrap());
                assert!(
                    message.contains("the stack of `task_b` grew")
                        && message.contains(&format!("ran into {victim}")),
                    "{} with {options:?}: {message}",
                    isa.name
                );
            }
        }
    }
}

#[test]
fn a_stack_on_the_heap_overflows_as_soon_as_it_leaves_its_block() {
    for isa in &ISAS {
        let program = isa.fixture("kernel");
        let options = |depth| [("placement", HEAP), ("heap_gap", 80), ("depth", depth)];
        assert_eq!(run_kernel(&program, &options(1)).stack_overflow(), None);
        let machine = on_every_engine(&program, |machine| {
            configure(machine, &program, &options(11));
            machine.set_cycle_limit(100_000);
            machine.run();
        });
        let message = describe_overflow(&program, &machine.stack_overflow().unwrap());
        assert!(
            message.contains("the stack of `task_b` grew")
                && message.contains("ran into what lies below its block of the heap"),
            "{}: {message}",
            isa.name
        );
    }
}

#[test]
fn a_private_stack_whose_caller_goes_on_is_a_task() {
    for isa in &ISAS {
        let machine = call(&isa.fixture("stacks"), "runs_coroutine", 0);
        assert_eq!(roots_of(&machine, "yields"), ["coroutine".into()].into());
        assert_eq!(machine.counters().stacks[1].kind, StackKind::Task);
        for function in ["runs_coroutine", "yields"] {
            let calls = calls(&machine, function);
            assert_eq!((calls.calls, calls.unfinished_calls), (1, 0));
            assert_eq!(calls.max_cycles, Some(calls.total_cycles), "{function}");
        }
    }
}

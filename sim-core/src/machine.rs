//! A chip that runs a program.

mod advising;
mod calling;
mod inspecting;
mod observing;
mod running;
mod shadowed;
mod snapshot;
mod surroundings;

use std::collections::BTreeSet;
use std::ops::{ControlFlow, Range};
use std::sync::Arc;

use crate::call_tree::CallTree;
use crate::engine::stepper::Resets;
use crate::engine::{Processor, State};
use crate::function_map::FunctionMap;
use crate::isa::{Cpu, Memory, Peripherals};
use crate::stack::StackGauge;
use crate::{Activity, Counters, Engine, Program, StackOverflow, StackUse};
pub use calling::Argument;
pub use snapshot::Snapshot;

/// A fraction of a second, even for an observer of every step.
const CYCLES_BETWEEN_POLLS: u64 = 1 << 19;

type Monitor = Box<dyn FnMut(u64) -> ControlFlow<()> + Send>;

/// A running chip. It always keeps its profile; see [`Machine::counters`].
pub struct Machine {
    program: Program,
    processor: Box<dyn Processor>,
    state: State,
    engine: Engine,
    /// The clock when counting began.
    origin: u64,
    /// The cycles that had been waited by then.
    waits_origin: u64,
    cycle_limit: u64,
    monitor: Option<Monitor>,
    next_poll: u64,
    /// The stack's top before the host's call, while there is one.
    host_top: u32,
    /// The host has begun a call, and nothing has run since.
    has_new_call: bool,
    /// Of the host's last call.
    arguments: Vec<Argument>,
    /// These are among the state's breakpoints too.
    until: BTreeSet<u32>,
}

impl Machine {
    pub(crate) fn new(
        program: Program,
        processor: Box<dyn Processor>,
        memory: Memory,
        peripherals: Box<dyn Peripherals>,
        functions: Arc<FunctionMap>,
        pc: u32,
    ) -> Self {
        let mut cpu = Cpu::new(StackGauge::new(&program, &processor.calling_convention()));
        processor.reset(&mut cpu);
        let state = State {
            cpu,
            pc,
            previous_pc: pc,
            cycles: 0,
            memory,
            schedule: peripherals.schedule(),
            peripherals,
            output: Default::default(),
            asleep: false,
            activity: Activity::Instruction,
            interrupts_delayed: false,
            resets: Resets::new(pc),
            breakpoints: Default::default(),
            tree: CallTree::new(functions),
            sites: Default::default(),
            touched: Default::default(),
        };
        let mut machine = Self {
            program,
            processor,
            state,
            engine: Engine::default(),
            origin: 0,
            waits_origin: 0,
            cycle_limit: u64::MAX,
            monitor: None,
            next_poll: CYCLES_BETWEEN_POLLS,
            host_top: 0,
            has_new_call: false,
            arguments: Vec::new(),
            until: BTreeSet::new(),
        };
        machine.state.output.clock_hz = machine.program.device().clock_hz;
        machine.restart_counters();
        machine
    }

    /// What it runs.
    pub fn program(&self) -> &Program {
        &self.program
    }

    /// Chooses the engine. The default is the fastest.
    pub fn set_engine(&mut self, engine: Engine) {
        self.engine = engine;
    }

    /// Stops at the first instruction boundary at which [`Machine::cycles`] has reached `limit`.
    pub fn set_cycle_limit(&mut self, limit: u64) {
        self.cycle_limit = limit;
    }

    /// The limit that was set, or else `u64::MAX`.
    pub fn cycle_limit(&self) -> u64 {
        self.cycle_limit
    }

    /// Calls `monitor` with the cycle count many times a second. It may interrupt the run.
    pub fn set_monitor(&mut self, monitor: impl FnMut(u64) -> ControlFlow<()> + Send + 'static) {
        self.monitor = Some(Box::new(monitor));
    }

    pub(crate) fn stop_when(&mut self, should_stop: impl Fn() -> bool + Send + 'static) {
        // Many short runs would each be over before the first poll.
        if should_stop() {
            self.next_poll = 0;
        }
        self.set_monitor(move |_| match should_stop() {
            true => ControlFlow::Break(()),
            false => ControlFlow::Continue(()),
        });
    }

    /// Makes [`Machine::run`] stop before the instructions at these addresses, and no others.
    pub fn set_breakpoints(&mut self, addresses: impl IntoIterator<Item = u32>) {
        let mut breakpoints = BTreeSet::from_iter(addresses);
        breakpoints.extend(&self.until);
        if breakpoints != self.state.breakpoints {
            self.state.breakpoints = breakpoints;
            self.processor.drop_translations(&mut self.state.sites);
        }
    }

    /// Ends running and stepping with [`Stop::Until`](crate::Stop::Until) before the instructions at these
    /// addresses, whatever breakpoints are set later.
    pub fn set_until(&mut self, addresses: impl IntoIterator<Item = u32>) {
        let breakpoints = &self.state.breakpoints - &self.until;
        self.until = addresses.into_iter().collect();
        self.set_breakpoints(breakpoints);
    }

    /// The cycles since counting began.
    pub fn cycles(&self) -> u64 {
        self.state.cycles - self.origin
    }

    /// The part of [`Machine::cycles`] that comes from a model of wait states.
    pub fn wait_cycles(&self) -> u64 {
        self.state.memory.waits.total() - self.waits_origin
    }

    /// How often the chip has reset itself, as a watchdog makes it.
    pub fn resets(&self) -> u64 {
        self.state.resets.count
    }

    /// Everything counted so far.
    pub fn counters(&self) -> Counters {
        let mut sites = self.state.sites.clone();
        self.processor.add_block_counts(&mut sites);
        let sites = sites.into_sorted();
        let tally = (self.state.tree).tally(self.state.cycles, &self.state.cpu.stack);
        Counters {
            cycles: self.cycles(),
            instructions: sites.iter().map(|site| site.executions).sum(),
            stack_bytes: tally.stacks.first().map_or(0, |main| main.bytes),
            stacks: tally.stacks,
            stack_overflow: self.stack_overflow(),
            nodes: tally.nodes,
            merged_sites: tally.merged_sites,
            merged_paths: tally.merged_paths,
            sites,
        }
    }

    /// [`Counters::stacks`] alone.
    pub fn stacks(&self) -> Vec<StackUse> {
        let tree = &self.state.tree;
        tree.tally(self.state.cycles, &self.state.cpu.stack).stacks
    }

    /// The first stack that has grown into memory which is not its own, even before
    /// [`Machine::restart_counters`]. This is far quicker than [`Machine::counters`].
    pub fn stack_overflow(&self) -> Option<StackOverflow> {
        self.state.tree.stack_overflow(&self.state.cpu.stack)
    }

    /// Forgets the counts and the calls under way, so that what follows is measured alone.
    pub fn restart_counters(&mut self) {
        self.origin = self.state.cycles;
        self.waits_origin = self.state.memory.waits.total();
        self.processor.clear_block_counts();
        self.state.sites = Default::default();
        self.state.tree.clear(&self.state.cpu.stack);
        let top = self.stack_top();
        self.state.cpu.stack.restart(top);
    }

    /// Declares that these linker addresses hold data, as a variable does, and not stack.
    pub fn reserve(&mut self, range: Range<u32>) {
        let device = self.program.device();
        let range = device.pointer(range.start)..device.pointer(range.end);
        self.state.cpu.stack.reserve(range);
    }
}

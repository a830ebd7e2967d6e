//! The options that all jobs share.

use std::io::{self, Cursor, Read, Write};
use std::ops::ControlFlow;
use std::sync::Arc;

use anyhow::{Context, Result};
use avrhash_profiler::Function;
use avrhash_sim_core::{Engine, Machine, Program};

use crate::{InterfaceOptions, Toolchain};

/// How to build, simulate and call firmware. Set what you need, and end with
/// `..Options::default()`.
#[derive(Clone)]
pub struct Options {
    /// The chip, instead of the one that the file names.
    pub mcu: Option<String>,
    /// More compiler flags for sources, one in each string.
    pub cflags: Vec<String>,
    /// What builds sources. With `None`, the system's compiler if it is installed.
    pub toolchain: Option<Toolchain>,
    /// The bytes of RAM, instead of the chip's own.
    pub ram_size: Option<u32>,
    /// The CPU's frequency in hertz.
    pub clock: Option<u32>,
    /// Where each run is stopped.
    pub max_cycles: u64,
    /// Results never depend on it.
    pub engine: Engine,
    /// The function, label or address at which the run ends.
    pub until: Option<String>,
    /// What the firmware's serial port receives.
    pub input: Option<Input>,
    /// With a message, the start-up code runs and then the hash is called on it.
    /// Without one, the firmware runs from reset.
    pub message: Option<Vec<u8>>,
    /// With a message: check its tag and decrypt it, instead of making the tag.
    pub decrypting: bool,
    /// How the hash is called.
    pub interface: InterfaceOptions,
    /// Hears of the job as it goes, and can stop it.
    pub monitor: Arc<dyn Monitor>,
}

impl Options {
    /// The usual [`Options::max_cycles`].
    pub const MAX_CYCLES: u64 = 1_000_000_000;
}

impl Default for Options {
    fn default() -> Self {
        Self {
            mcu: None,
            cflags: Vec::new(),
            toolchain: None,
            ram_size: None,
            clock: None,
            max_cycles: Self::MAX_CYCLES,
            engine: Engine::default(),
            until: None,
            input: None,
            message: None,
            decrypting: false,
            interface: InterfaceOptions::default(),
            monitor: Arc::new(Unattended),
        }
    }
}

/// A front end's view of a job under way. Several threads may call it.
pub trait Monitor: Send + Sync {
    /// Hears each of the report's notes as it arises.
    fn note(&self, _note: &str) {}

    /// Called many times a second.
    fn progress(&self, _progress: Progress) {}

    /// Asked many times a second. Once it is true, it must stay so.
    fn should_stop(&self) -> bool {
        false
    }

    /// Where the firmware's console output goes as it is printed.
    fn console(&self) -> Option<Box<dyn Write + Send>> {
        None
    }
}

struct Unattended;

impl Monitor for Unattended {}

/// How far a job has come.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Progress {
    /// So many cycles of one run, and their limit.
    Cycles(u64, u64),
    /// So many of so many things, such as "messages".
    Items(usize, usize, &'static str),
}

type Reader = Box<dyn Read + Send>;

/// Bytes for the firmware's serial port. A job that makes several runs opens it for each.
#[derive(Clone)]
pub struct Input(Arc<dyn Fn() -> io::Result<Reader> + Send + Sync>);

impl Input {
    /// A stream. One that fails with [`io::ErrorKind::WouldBlock`] is asked again later.
    pub fn new(open: impl Fn() -> io::Result<Reader> + Send + Sync + 'static) -> Self {
        Self(Arc::new(open))
    }
}

impl From<Vec<u8>> for Input {
    fn from(bytes: Vec<u8>) -> Self {
        Self::new(move || Ok(Box::new(Cursor::new(bytes.clone()))))
    }
}

impl Options {
    /// A machine for one of a job's many runs, which shows no progress of its own.
    pub(crate) fn machine(&self, program: &Program) -> Machine {
        let mut machine = program.machine();
        machine.set_cycle_limit(self.max_cycles);
        machine.set_engine(self.engine);
        if let Some(hertz) = self.clock {
            machine.set_clock(hertz);
        }
        if self.monitor.should_stop() {
            // A short run would be over before the monitor is first asked.
            machine.set_cycle_limit(0);
        }
        let monitor = self.monitor.clone();
        machine.set_monitor(move |_| flow(&*monitor));
        machine
    }

    /// The same, with `until` and `input`.
    pub(crate) fn wired_machine(&self, program: &Program) -> Result<Machine> {
        let mut machine = self.machine(program);
        if let Some(name) = &self.until {
            let place = Function::find(program, name).context("option `until`")?;
            machine.set_until(place.entries);
        }
        if let Some(Input(open)) = &self.input {
            machine.set_console_input(open()?);
        }
        Ok(machine)
    }

    /// The same, for the run that the user is waiting for.
    pub(crate) fn attended_machine(&self, program: &Program) -> Result<Machine> {
        let mut machine = self.wired_machine(program)?;
        if let Some(console) = self.monitor.console() {
            machine.set_console_output(console);
        }
        let (monitor, limit) = (self.monitor.clone(), self.max_cycles);
        machine.set_monitor(move |cycles| {
            monitor.progress(Progress::Cycles(cycles, limit));
            flow(&*monitor)
        });
        Ok(machine)
    }
}

pub(crate) fn flow(monitor: &dyn Monitor) -> ControlFlow<()> {
    match monitor.should_stop() {
        true => ControlFlow::Break(()),
        false => ControlFlow::Continue(()),
    }
}

//! Firmware to its end.

use avrhash_profiler::{Profile, Row, StackRow, View, stack_rows};
use avrhash_sim_core::Machine;
use serde::Serialize;

use crate::loaded::Loaded;
use crate::report::job;
use crate::session::Session;
use crate::{Error, Firmware, Options, Outcome, Report};

const HOTTEST_FUNCTIONS: usize = 8;

/// Among the errors of a run whose [`Run::exit_value`] is not 0.
pub const EXIT_VALUE_ERROR: &str = "the firmware's exit value is not 0";

/// The figures of a whole run.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Run {
    /// How it ended.
    #[serde(flatten)]
    pub outcome: Outcome,
    /// What `main` returned, if it did.
    pub exit_value: Option<u32>,
    /// From reset, or in the hash's calls.
    pub cycles: u64,
    /// The part of those that comes from a model of wait states.
    pub wait_cycles: u64,
    /// The CPU's frequency, if it is known.
    pub clock_hz: Option<u32>,
    /// The cycles as time.
    pub seconds: Option<f64>,
    /// Those that were executed.
    pub instructions: u64,
    /// If the hash was called: the cycles before that, which are no part of `cycles`.
    pub startup_cycles: Option<u64>,
    /// The peak of the main stack.
    pub stack_bytes: u32,
    /// That of every stack, the main one first.
    pub stacks: Vec<StackRow>,
    /// The first MiB that the firmware printed.
    pub console: String,
    /// By their own cycles.
    pub hottest_functions: Vec<Row>,
}

/// Runs firmware to its end, or its hash on [`Options::message`]. An exit value other than 0 fails.
pub fn run(firmware: &Firmware, options: &Options) -> Result<Report<Run>, Error> {
    job(options, |log| {
        let loaded = Loaded::open(firmware, options, log)?;
        let session = Session::run(&loaded, options, log, &mut Machine::run)?;
        if let Some(1..) = session.exit_value() {
            log.fail(EXIT_VALUE_ERROR);
        }
        let (counters, clock_hz) = (&session.counters, session.machine.clock());
        Ok(Run {
            outcome: session.outcome(),
            exit_value: session.exit_value(),
            cycles: counters.cycles,
            wait_cycles: session.machine.wait_cycles(),
            clock_hz,
            seconds: clock_hz.map(|hertz| counters.cycles as f64 / f64::from(hertz)),
            instructions: counters.instructions,
            startup_cycles: session.startup_cycles,
            stack_bytes: counters.stack_bytes,
            stacks: stack_rows(&loaded.program, counters),
            console: String::from_utf8_lossy(session.machine.console()).into(),
            hottest_functions: hottest(Profile::from_counters(&session.machine, session.counters)),
        })
    })
}

fn hottest(profile: Profile) -> Vec<Row> {
    let mut functions = profile.rows(View::Function);
    functions.retain(|row| row.cycles != 0);
    functions.truncate(HOTTEST_FUNCTIONS);
    functions
}

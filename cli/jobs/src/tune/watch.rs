//! What a run of the firmware shows of the function's surroundings.

use std::collections::BTreeSet;
use std::ops::ControlFlow;
use std::sync::Arc;

use anyhow::Result;
use avrhash_kernels::tune::{Aliasing, Analysis, Datum};
use avrhash_profiler::Footprint;
use avrhash_sim_core::{CallEvent, CallEventKind, Calls, Machine, Observer};

use crate::loaded::Loaded;
use crate::report::Log;
use crate::session::Session;
use crate::{Monitor, Options, Verdict};

/// The firmware is watched for so long at most, as much of it never ends.
const WATCHED_CYCLES: u64 = 100_000_000;

/// What the firmware's own calls of the function show.
pub struct Surroundings {
    pub aliasings: BTreeSet<Aliasing>,
    /// As `measure` has it, and the part that is the first values of variables, which stay.
    pub flash_bytes: u32,
    pub kept_flash_bytes: u32,
    /// The RAM that neither variables nor the stack took.
    pub spare_stack: u32,
}

/// For runs that are only a small part of the job, and so show no progress of their own.
struct OnlyStops(Arc<dyn Monitor>);

impl Monitor for OnlyStops {
    fn should_stop(&self) -> bool {
        self.0.should_stop()
    }
}

/// Collects how the firmware's own calls break what is assumed of their pointers.
struct RealCalls<'a> {
    analysis: &'a Analysis<'a>,
    entry: u32,
    aliasings: BTreeSet<Aliasing>,
}

impl Observer for RealCalls<'_> {
    fn calls(&mut self) -> Calls {
        Calls::Of(vec![self.entry])
    }

    fn call(&mut self, machine: &Machine, event: &CallEvent) -> ControlFlow<()> {
        if event.kind == CallEventKind::Entered && event.entry == self.entry {
            self.aliasings.extend(self.analysis.aliasing(machine));
        }
        ControlFlow::Continue(())
    }
}

/// Runs the firmware for a while. Only its own faults count against it.
pub fn run(
    loaded: &Loaded,
    options: &Options,
    observer: &mut dyn Observer,
    log: &mut Log,
) -> Result<Machine> {
    let options = Options {
        max_cycles: options.max_cycles.min(WATCHED_CYCLES),
        monitor: Arc::new(OnlyStops(options.monitor.clone())),
        ..options.clone()
    };
    let mut own = Log::default();
    let session = Session::run(loaded, &options, &mut own, &mut |it| it.run_with(observer))?;
    if own.verdict() >= Verdict::Failed {
        log.adopt(&loaded.name, own);
    }
    Ok(session.machine)
}

impl Surroundings {
    pub fn of<'a>(
        loaded: &Loaded,
        options: &Options,
        analysis: &Analysis,
        entry: u32,
        data: impl Iterator<Item = &'a Datum>,
        log: &mut Log,
    ) -> Result<Self> {
        let mut calls = RealCalls {
            analysis,
            entry,
            aliasings: BTreeSet::new(),
        };
        let (program, mut footprint) = (&loaded.program, Footprint::new([entry]));
        let machine = run(loaded, options, &mut (&mut calls, &mut footprint), log)?;
        if machine.wait_cycles() != 0 {
            log.note("the cycles leave out wait states; `measure` gives them for the linked code");
        }
        let is_kept = |datum: &&Datum| {
            let linked = program.device().data_origin + datum.range.start
                ..program.device().data_origin + datum.range.end;
            datum.content.is_some()
                && footprint.touches(program, &linked)
                && analysis.constants().all(|it| it.range != datum.range)
        };
        let taken: usize = program
            .static_data()
            .iter()
            .map(ExactSizeIterator::len)
            .sum();
        let free = program.device().ram.len().saturating_sub(taken) as u32;
        Ok(Self {
            aliasings: calls.aliasings,
            flash_bytes: footprint.flash_bytes(&machine),
            kept_flash_bytes: data.filter(is_kept).map(|it| it.range.len() as u32).sum(),
            spare_stack: free.saturating_sub(machine.stack_bytes()),
        })
    }
}

//! Faster assembly for a compiled function.

mod assumptions;
mod data;
mod result;

use std::collections::BTreeSet;
use std::ops::ControlFlow;
use std::sync::Arc;

use anyhow::{Context, Result, anyhow, bail, ensure};
use avrhash_kernels::tune::{
    Aliasing, Analysis, Cause, Datum, Figures, Limits, Refusal, Stage, Subject, Watcher, Wording,
};
use avrhash_profiler::{Declarations, Footprint, Function, SourceMap, function_name};
use avrhash_sim_core::{Binding, CallEvent, CallEventKind, Calls, Machine, Observer, Program};
use serde::Serialize;

use crate::loaded::Loaded;
use crate::report::{Log, job};
use crate::session::Session;
use crate::words::{grouped, printable};
use crate::{Error, Firmware, Monitor, Options, Progress, Report, Verdict};
use data::{Constancy, Stores};

/// The firmware is watched for so long at most, as much of it never ends.
const WATCHED_CYCLES: u64 = 100_000_000;
const LEAST_FLASH_LIMIT: u32 = 4096;
/// The stack that the new code may take beyond the old.
const MORE_STACK: u32 = 64;
/// What [`TuneOptions::effort`] counts.
const TASKS_OF_EFFORT: u64 = 2_000_000;
/// Each takes a proof.
const MOST_ALIASINGS: usize = 8;

/// What [`tune`] may do.
#[derive(Debug, Clone)]
pub struct TuneOptions {
    /// The most bytes of code and tables. With `None`, twice the old ones or 4 KB.
    pub max_flash: Option<u32>,
    /// The size of the function's result, if the file does not show it.
    pub returns: Option<u32>,
    /// How long the search is. 0 takes its first guesses.
    pub effort: u32,
}

impl Default for TuneOptions {
    fn default() -> Self {
        Self {
            max_flash: None,
            returns: None,
            effort: 10,
        }
    }
}

/// What a function takes, as `measure` counts it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Costs {
    /// Of one call.
    pub cycles: u64,
    /// With callees and tables.
    pub flash_bytes: u32,
    /// With callees and the return address.
    pub stack_bytes: u32,
}

/// A function, and its replacement.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Tune {
    /// The built-in's name, or the file's.
    pub firmware: String,
    /// The chip.
    pub mcu: String,
    /// Its symbol.
    pub function: String,
    /// The most flash that the new code could have.
    pub max_flash: u32,
    /// The old code.
    pub before: Costs,
    /// The new code. `None` if the search did not end.
    pub after: Option<Costs>,
    /// Whether the new code was proved equal to the old, and also ran alike on the simulator.
    pub proved: bool,
    /// What that rests on.
    pub assumptions: Vec<String>,
    /// The assembly, if it is proved and faster.
    #[serde(skip)]
    pub source: Option<String>,
}

/// Writes `function` again. Its path must not depend on its data.
pub fn tune(
    firmware: &Firmware,
    options: &Options,
    function: &str,
    tune: &TuneOptions,
) -> Result<Report<Tune>, Error> {
    job(options, |log| {
        let loaded = Loaded::open(firmware, options, log)?;
        let program = &loaded.program;
        ensure!(
            avrhash_isa_avr::AVR
                .chip_named(&program.device().name)
                .is_some(),
            "only AVR code can be tuned, and the {} is none; `advise` works on any",
            program.device().name
        );
        let (name, entry) = symbol(program, function, log)?;
        let job = Job {
            loaded: &loaded,
            options,
            name,
            entry,
            lines: SourceMap::of(program),
        };
        job.run(tune, log)
    })
}

/// Whether an assembler takes it as it is.
fn is_plain_symbol(name: &str) -> bool {
    name.chars()
        .all(|it| it.is_ascii_alphanumeric() || it == '_')
}

fn symbol(program: &Program, function: &str, log: &mut Log) -> Result<(String, u32)> {
    let [entry] = Function::find(program, function)?.entries[..] else {
        bail!("several functions are called `{function}`; give the address of one");
    };
    let named = program
        .symbols()
        .find(function)
        .filter(|it| it.address == entry);
    let symbol = named.or_else(|| program.symbols().at(entry));
    let symbol =
        symbol.with_context(|| format!("{entry:#06x} has no symbol for new code to define"))?;
    let name = printable(&symbol.name);
    ensure!(
        is_plain_symbol(&name),
        "the compiler made `{name}` for its own use, and may have changed its arguments; drop the \
         function's `static`, and build without -flto"
    );
    if symbol.binding == Binding::Local {
        log.note(format_args!(
            "`{name}` is `static`; declare it `extern` where the new code replaces it"
        ));
    }
    Ok((name, entry))
}

struct Job<'a> {
    loaded: &'a Loaded,
    options: &'a Options,
    name: String,
    entry: u32,
    lines: SourceMap,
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

impl Job<'_> {
    fn run(&self, tune: &TuneOptions, log: &mut Log) -> Result<Tune> {
        let (program, mut stores) = (
            &self.loaded.program,
            Stores::new(&self.loaded.program, self.options.message.is_some()),
        );
        let machine = self.watch(&mut stores, log)?;
        let declarations = Declarations::of(program.image());
        let data = data::survey(&machine, &stores, &declarations, self.entry);
        let declared = tune.returns.or(declarations.result_bytes(self.entry));
        let result_bytes = declared.or_else(|| result::bytes_read(&machine, self.entry)).with_context(|| {
            format!("nothing in the file calls `{}` or gives its type; give the size of its result with option `returns`, 0 for void", self.name)
        })?;

        // A table that other files can reach is read at run time, unless the path depends on it.
        let [careful, bold] =
            [Constancy::Private, Constancy::Unwritten].map(|least_sure| Subject {
                mcu: program.device().name.clone(),
                flash: machine
                    .read(program.device().flash.clone())
                    .unwrap_or_default(),
                entry: self.entry,
                results: result::registers(result_bytes),
                data: (data.iter())
                    .map(|(datum, constancy)| Datum {
                        content: datum.content.clone().filter(|_| *constancy <= least_sure),
                        ..datum.clone()
                    })
                    .collect(),
            });
        let watcher = |stage, done, total| self.hear(stage, done, total);
        let refuse = |refusal| self.refusal(&machine, refusal);
        let lift = |subject| Analysis::new(subject, Watcher(&watcher)).map(|it| (it, subject));
        let retry = |refusal| {
            if careful.data == bold.data {
                Err(refusal)
            } else {
                lift(&bold)
            }
        };
        let (analysis, subject) = lift(&careful).or_else(retry).map_err(refuse)?;

        let mut calls = RealCalls {
            analysis: &analysis,
            entry: self.entry,
            aliasings: BTreeSet::new(),
        };
        let mut footprint = Footprint::new([self.entry]);
        let watched = self.watch(&mut (&mut calls, &mut footprint), log)?;
        ensure!(
            calls.aliasings.len() <= MOST_ALIASINGS,
            "the firmware lets the buffers of `{}` overlap in over {MOST_ALIASINGS} ways",
            self.name
        );
        let before = costs(
            analysis.measure(program).map_err(refuse)?,
            footprint.flash_bytes(&watched),
        );
        let mut report = Tune {
            firmware: self.loaded.name.clone(),
            mcu: subject.mcu.clone(),
            function: self.name.clone(),
            max_flash: self.flash_limit(tune, before, log),
            before,
            after: None,
            proved: false,
            assumptions: assumptions::list(&analysis, subject, &data, declared.is_none()),
            source: None,
        };
        if !log.has_passed() {
            return Ok(report);
        }
        let spare_stack = spare_stack(&watched);
        let limits = Limits {
            flash_bytes: report.max_flash,
            stack_bytes: before.stack_bytes + MORE_STACK.min(spare_stack),
            effort: u64::from(tune.effort) * TASKS_OF_EFFORT,
        };
        match self.write(&analysis, limits, &calls.aliasings, &report) {
            Ok((source, after)) => {
                (report.after, report.proved) = (Some(after), true);
                report.source = self
                    .judge(before, after, spare_stack, log)
                    .then_some(source);
            }
            Err(Refusal {
                cause: Cause::Interrupted,
                ..
            }) => {}
            Err(refusal) => return Err(refuse(refusal)),
        }
        Ok(report)
    }

    fn hear(&self, stage: Stage, done: usize, total: usize) -> ControlFlow<()> {
        let things = match stage {
            Stage::Lifting => None,
            Stage::Planning => Some("loops planned"),
            Stage::Scheduling => Some("orders tried"),
            Stage::Proving => Some("operations proved"),
            Stage::Trying => Some("runs compared"),
        };
        things.into_iter().for_each(|it| {
            self.options
                .monitor
                .progress(Progress::Items(done, total, it))
        });
        crate::options::flow(&*self.options.monitor)
    }

    /// Runs the firmware for a while. Only its own faults count against it.
    fn watch(&self, observer: &mut dyn Observer, log: &mut Log) -> Result<Machine> {
        let options = Options {
            max_cycles: self.options.max_cycles.min(WATCHED_CYCLES),
            monitor: Arc::new(OnlyStops(self.options.monitor.clone())),
            ..self.options.clone()
        };
        let mut own = Log::default();
        let session = Session::run(self.loaded, &options, &mut own, &mut |it| {
            it.run_with(observer)
        })?;
        if own.verdict() >= Verdict::Failed {
            log.adopt(&self.loaded.name, own);
        }
        Ok(session.machine)
    }

    fn flash_limit(&self, tune: &TuneOptions, before: Costs, log: &mut Log) -> u32 {
        let (program, asked) = (
            &self.loaded.program,
            tune.max_flash
                .unwrap_or(LEAST_FLASH_LIMIT.max(2 * before.flash_bytes)),
        );
        let flash = &program.device().flash;
        let segments = program
            .image()
            .segments()
            .filter(|it| flash.contains(&it.0));
        let used: usize = segments.map(|it| it.1.len()).sum();
        let own = program
            .symbols()
            .function_containing(self.entry)
            .map_or(0, |it| it.range.len());
        let free = (flash.len() + own).saturating_sub(used) as u32;
        if free < asked {
            log.note(format_args!(
                "the chip's flash has room for only {} bytes of new code",
                grouped(free)
            ));
        }
        asked.min(free)
    }

    /// The new source, once it has passed every check.
    fn write(
        &self,
        analysis: &Analysis,
        limits: Limits,
        aliasings: &BTreeSet<Aliasing>,
        report: &Tune,
    ) -> Result<(String, Costs), Refusal> {
        let assumed = report.assumptions.iter().map(|it| format!("\n- {it}"));
        let about = format!(
            "{} for the {}, written again by `tune`. Its time does not depend on its data.\nIt equals the old code if:{}",
            self.name,
            report.mcu,
            assumed.collect::<String>()
        );
        let wording = Wording {
            function: &self.name,
            about: &about,
            origin: &|it| self.place(it),
        };
        let source = analysis.write(limits, &wording)?;
        let new = analysis.assemble(&source, &self.name)?;
        let checked = analysis.compare(&self.loaded.program, &new)?;
        for aliasing in [None].into_iter().chain(aliasings.iter().map(Some)) {
            analysis.prove(&new, aliasing)?;
        }
        Ok((source, costs(checked.figures, checked.flash_bytes)))
    }

    /// Whether the new code is worth having.
    fn judge(&self, before: Costs, after: Costs, spare_stack: u32, log: &mut Log) -> bool {
        let more_stack = after.stack_bytes.saturating_sub(before.stack_bytes);
        if after.cycles >= before.cycles {
            log.leave_undecided(format_args!(
                "nothing faster was found: `{}` takes {} cycles, and the best new code {}",
                self.name,
                grouped(before.cycles),
                grouped(after.cycles)
            ));
        } else if more_stack > spare_stack {
            log.leave_undecided(format_args!(
                "the new code takes {more_stack} more bytes of stack, and the firmware has only {spare_stack} to spare"
            ));
        }
        log.has_passed()
    }

    fn place(&self, address: u32) -> String {
        let function = function_name(&self.loaded.program, address);
        self.lines
            .location(address)
            .map_or(function, ToString::to_string)
    }

    fn refusal(&self, machine: &Machine, Refusal { address, cause }: Refusal) -> anyhow::Error {
        let instruction = address.map_or(String::new(), |address| {
            let text = machine
                .instruction(address)
                .map_or("the word".into(), |it| format!("`{it}`"));
            format!("{text} at {address:#06x} ({}): ", self.place(address))
        });
        let advice = if let Cause::TooLarge(_) = cause {
            "; option `max_flash` allows more"
        } else {
            ""
        };
        anyhow!(
            "cannot tune `{}`: {instruction}{}{advice}",
            self.name,
            printable(&cause.to_string())
        )
    }
}

fn costs(
    Figures {
        cycles,
        stack_bytes,
    }: Figures,
    flash_bytes: u32,
) -> Costs {
    Costs {
        cycles,
        flash_bytes,
        stack_bytes,
    }
}

/// The RAM that neither variables nor the stack took in a run.
fn spare_stack(machine: &Machine) -> u32 {
    let program = machine.program();
    let taken: usize = program
        .static_data()
        .iter()
        .map(ExactSizeIterator::len)
        .sum();
    (program.device().ram.len().saturating_sub(taken) as u32).saturating_sub(machine.stack_bytes())
}

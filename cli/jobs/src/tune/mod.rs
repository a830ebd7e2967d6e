//! Faster assembly for a compiled function.

mod assumptions;
mod data;
mod result;
mod symbol;
mod watch;

use std::collections::BTreeSet;
use std::ops::ControlFlow;

use anyhow::{Context, Result, anyhow, ensure};
use avrhash_kernels::compiler::Target;
use avrhash_kernels::tune::{
    Aliasing, Analysis, Cause, Datum, Figures, Limits, Refusal, Stage, Subject, Watcher, Wording,
};
use avrhash_profiler::{Declarations, SourceMap, function_name};
use avrhash_sim_core::Machine;
use serde::Serialize;

use crate::loaded::Loaded;
use crate::report::{Log, job};
use crate::words::{grouped, printable};
use crate::{Error, Firmware, Options, Progress, Report};
use data::{Constancy, Stores};
use watch::Surroundings;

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
        let is_avr = avrhash_isa_avr::AVR
            .chip_named(&program.device().name)
            .is_some();
        let target = if is_avr { Target::Avr } else { Target::Msp430 };
        ensure!(
            program.machine().calling_convention().results.first()
                == Some(&result::registers(target, 2).start),
            "this file has the calling convention of the old mspgcc, which is not supported"
        );
        let (name, entry) = symbol::find(program, function, log)?;
        let job = Job {
            loaded: &loaded,
            options,
            target,
            name,
            entry,
            lines: SourceMap::of(program),
        };
        job.run(tune, log)
    })
}

struct Job<'a> {
    loaded: &'a Loaded,
    options: &'a Options,
    target: Target,
    name: String,
    entry: u32,
    lines: SourceMap,
}

impl Job<'_> {
    fn run(&self, tune: &TuneOptions, log: &mut Log) -> Result<Tune> {
        let (program, mut stores) = (
            &self.loaded.program,
            Stores::new(&self.loaded.program, self.options.message.is_some()),
        );
        let machine = watch::run(self.loaded, self.options, &mut stores, log)?;
        let declarations = Declarations::of(program.image());
        let data = data::survey(&machine, &stores, &declarations, self.entry);
        let declared = tune.returns.or(declarations.result_bytes(self.entry));
        let read = || result::bytes_read(&machine, self.target, self.entry);
        let result_bytes = declared.or_else(read).with_context(|| format!("cannot tune `{}`: a caller reads the carry that it leaves, which the calling convention does not allow", self.name))?;

        // A table that other files can reach is read at run time, unless the path depends on it.
        let [careful, bold] =
            [Constancy::Private, Constancy::Unwritten].map(|least_sure| Subject {
                mcu: program.device().name.clone(),
                target: self.target,
                flash: Subject::flash_of(&machine),
                own_flash: 0..0,
                entry: self.entry,
                results: result::registers(self.target, result_bytes),
                possible_results: result::registers(self.target, declared.map_or(8, |_| 0)),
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

        let all_data = data.iter().map(|it| &it.0);
        let calls = Surroundings::of(
            self.loaded,
            self.options,
            &analysis,
            self.entry,
            all_data,
            log,
        )?;
        ensure!(
            calls.aliasings.len() <= MOST_ALIASINGS,
            "the firmware lets the buffers of `{}` overlap in over {MOST_ALIASINGS} ways",
            self.name
        );
        let before = costs(
            analysis.measure(program).map_err(refuse)?,
            calls.flash_bytes,
        );
        let mut report = Tune {
            firmware: self.loaded.name.clone(),
            mcu: subject.mcu.clone(),
            function: self.name.clone(),
            max_flash: self.flash_limit(tune, before, log),
            before,
            after: None,
            proved: false,
            assumptions: assumptions::list(&analysis, subject, &data),
            source: None,
        };
        if !log.has_passed() {
            return Ok(report);
        }
        let (kept_bytes, spare_stack) = (calls.kept_flash_bytes, calls.spare_stack);
        let limits = Limits {
            keeps_logic: false,
            flash_bytes: report.max_flash.saturating_sub(kept_bytes),
            stack_bytes: before.stack_bytes + MORE_STACK.min(spare_stack),
            effort: u64::from(tune.effort) * TASKS_OF_EFFORT,
        };
        let write = |limits| self.write(&analysis, limits, &calls.aliasings, &report);
        let written = write(limits).or_else(|refusal| match refusal.cause {
            Cause::Unproved(_) => write(Limits {
                keeps_logic: true,
                ..limits
            }),
            _ => Err(refusal),
        });
        match written {
            Ok((source, mut after)) => {
                after.flash_bytes += kept_bytes;
                (report.after, report.proved) = (Some(after), true);
                report.source = self
                    .judge(before, after, spare_stack, log)
                    .then_some(source);
            }
            Err(Refusal {
                cause: Cause::Interrupted,
                ..
            }) => {}
            Err(Refusal {
                cause: Cause::TooLarge(bytes),
                ..
            }) => return Err(refuse(Cause::TooLarge(bytes + kept_bytes).into())),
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

//! One module for each command.

mod advise;
mod audit;
mod bench;
mod build;
mod completions;
mod diff;
mod explain;
mod explore;
mod export;
mod flame;
mod gdb;
mod list;
mod measure;
mod playground;
mod profile;
mod run;
mod trace;
mod tune;
mod verify;

use anyhow::Result;

use crate::output::Status;

#[derive(clap::Subcommand)]
pub enum Command {
    Run(run::Run),
    Measure(measure::Measure),
    Profile(profile::Profile),
    Advise(advise::Advise),
    Tune(tune::Tune),
    Flame(flame::Flame),
    Diff(diff::Diff),
    Verify(verify::Verify),
    Audit(audit::Audit),
    List(list::List),
    Bench(bench::Bench),
    Export(export::Export),
    Build(build::Build),
    Trace(trace::Trace),
    Explore(explore::Explore),
    Playground(playground::Playground),
    Explain(explain::Explain),
    Gdb(gdb::Gdb),
    Completions(completions::Completions),
}

impl Command {
    pub fn run(self) -> Result<Status> {
        match self {
            Self::Run(command) => command.run(),
            Self::Measure(command) => command.run(),
            Self::Profile(command) => command.run(),
            Self::Advise(command) => command.run(),
            Self::Tune(command) => command.run(),
            Self::Flame(command) => command.run(),
            Self::Diff(command) => command.run(),
            Self::Audit(command) => command.run(),
            Self::Verify(command) => command.run(),
            Self::List(command) => command.run(),
            Self::Bench(command) => command.run(),
            Self::Build(command) => command.run(),
            Self::Completions(command) => command.run(),
            Self::Gdb(command) => command.run(),
            Self::Export(command) => command.run(),
            Self::Trace(command) => command.run(),
            Self::Explore(command) => command.run(),
            Self::Playground(command) => command.run(),
            Self::Explain(command) => command.run(),
        }
    }
}

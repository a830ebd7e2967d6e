//! `tune`: faster assembly for a compiled function.

use std::path::PathBuf;

use anyhow::Result;
use avrhash_jobs::files;
use avrhash_jobs::tune::{self, Costs, TuneOptions};
use avrhash_jobs::words::grouped;

use crate::arguments::{RunArguments, values};
use crate::output::{Format, Status};
use crate::table::table;

/// Write a function again as faster assembly, proved equal to it
#[derive(clap::Args)]
#[command(after_help = "Examples:
  avrhash-sim tune sha256.c --mcu atmega328p --function compress -o compress.S
  avrhash-sim tune firmware.elf --function permute --max-flash 16K -o permute.S")]
pub struct Tune {
    /// The function, by name or by address; its path must not depend on its data
    #[arg(long, short, value_name = "F")]
    function: String,
    /// The assembly file to write; - is standard output
    #[arg(long, short, value_name = "FILE.S")]
    output: PathBuf,
    /// The most bytes of code and tables [default: twice the old ones, or 4K]
    #[arg(long, value_name = "N", value_parser = values::memory_size)]
    max_flash: Option<u32>,
    /// The bytes of the function's result, 0 for void [default: as the file shows]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(..=8))]
    returns: Option<u32>,
    /// How long to search; 0 takes the first guesses
    #[arg(long, value_name = "N", default_value_t = TuneOptions::default().effort)]
    effort: u32,
    #[command(flatten)]
    format: Format,
    #[command(flatten)]
    run: RunArguments,
}

impl Tune {
    pub fn run(self) -> Result<Status> {
        self.format.check_beside(&self.output, "-o")?;
        files::check_assembly_destination(&self.output, self.run.inputs())?;
        let (firmware, options) = self.run.read()?;
        let tune = TuneOptions {
            max_flash: self.max_flash,
            returns: self.returns,
            effort: self.effort,
        };
        let report = avrhash_jobs::tune(&firmware, &options, &self.function, &tune)?;
        let source = report.source.as_deref().map(str::as_bytes);
        (self.format).report_file(&report, &self.output, source, || summary(&report))
    }
}

fn summary(report: &tune::Tune) -> String {
    let (before, after) = (report.before, report.after.unwrap_or(report.before));
    let row = |(name, costs): (&str, Costs)| {
        let figures = [
            costs.cycles,
            costs.flash_bytes.into(),
            costs.stack_bytes.into(),
        ];
        [name.into()]
            .into_iter()
            .chain(figures.map(grouped))
            .collect()
    };
    let figures = table(
        &["code", ">cycles", ">flash", ">stack"],
        [("before", before), ("after", after)].map(row),
    );
    let conditions = report.assumptions.iter().map(|it| format!("\n  - {it}"));
    format!(
        ": {} is {:.2} times as fast on the {}\n\n{figures}\n\nIt is proved equal to the old code, and ran alike on the simulator{}{}",
        report.function,
        before.cycles as f64 / after.cycles as f64,
        report.mcu,
        if report.assumptions.is_empty() {
            "."
        } else {
            ". This assumes that:"
        },
        conditions.collect::<String>()
    )
}

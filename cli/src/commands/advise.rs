//! `advise`: what to change, by what it would save.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::fmt::Write;

use anyhow::Result;
use avrhash_jobs::Report;
use avrhash_jobs::advise::{self, AdviceKind, SourcedAdvice, Split};
use avrhash_jobs::words::{counted, grouped, printable};

use crate::arguments::RunArguments;
use crate::output::{Format, Status};
use crate::table::{share, table};
use crate::terminal::HEADING;

const MOST_MESSAGES: usize = 3;
const MOST_FUNCTIONS: usize = 8;
const WIDEST_SOURCE: usize = 110;

/// Say what to change, by the cycles or bytes that it would save
#[derive(clap::Args)]
#[command(after_help = "Examples:
  avrhash-sim advise sha256.c --mcu atmega128
  avrhash-sim advise firmware.elf --function compress --top 30")]
pub struct Advise {
    /// Only what runs within this function, callees included
    #[arg(long, short, value_name = "F")]
    function: Option<String>,
    /// Show so many groups, each of one kind on one line; --json has all
    #[arg(long, value_name = "N", default_value_t = 10)]
    top: usize,
    #[command(flatten)]
    format: Format,
    #[command(flatten)]
    run: RunArguments,
}

impl Advise {
    pub fn run(self) -> Result<Status> {
        let (firmware, options) = self.run.read()?;
        let report = avrhash_jobs::advise(&firmware, &options, self.function.as_deref())?;
        self.format.report(&report, |report| text(report, self.top))
    }
}

/// Advice of one kind on one line, or in one function if that has no lines. It is never empty.
type Group<'a> = Vec<&'a SourcedAdvice>;

fn text(report: &Report<advise::Advise>, top: usize) -> String {
    let total = report.total_cycles;
    let (tables, code): (Vec<_>, Vec<_>) =
        (report.advice.iter()).partition(|it| it.advice.kind == AdviceKind::TableInRam);
    let groups = groups(&code);
    let mut parts: Vec<_> = groups
        .iter()
        .take(top)
        .map(|it| describe(it, total))
        .collect();
    if let Some(rest) = groups.get(top..).filter(|rest| !rest.is_empty()) {
        let rest = rest.concat();
        let (places, saved) = (
            counted(rest.len(), "more place"),
            counted(cycles(&rest) as usize, "cycle"),
        );
        parts.push(format!("{saved} at {places}; --top shows them"));
    }
    if !tables.is_empty() {
        let bytes = grouped(bytes(&tables).unsigned_abs());
        let lines = tables.iter().map(|it| printable(&it.advice.message));
        let heading = format!("{HEADING}{bytes} bytes of RAM{HEADING:#}  table_in_ram");
        parts.push(heading + &listed(lines.collect(), top));
    }
    parts.push(work_table(&report.functions));
    parts.push(match report.saved_cycles {
        _ if report.advice.is_empty() => format!("no advice for these {} cycles", grouped(total)),
        saved => format!(
            "the advice would save {} of {} cycles ({})",
            grouped(saved),
            grouped(total),
            share(saved, total)
        ),
    });
    parts.join("\n\n")
}

fn cycles(group: &[&SourcedAdvice]) -> u64 {
    group.iter().map(|it| it.advice.cycles).sum()
}

fn bytes(group: &[&SourcedAdvice]) -> i64 {
    group.iter().map(|it| it.advice.bytes).sum()
}

fn groups<'a>(all: &[&'a SourcedAdvice]) -> Vec<Group<'a>> {
    let mut groups: BTreeMap<_, Group> = BTreeMap::new();
    for &one in all {
        let key = (&one.advice.function, &one.advice.location, one.advice.kind);
        groups.entry(key).or_default().push(one);
    }
    let mut groups: Vec<_> = groups.into_values().collect();
    groups.sort_by_cached_key(|group| Reverse((cycles(group), bytes(group))));
    groups
}

fn describe(group: &Group, total: u64) -> String {
    let SourcedAdvice { advice, source } = group[0];
    let saved = cycles(group);
    let size = match bytes(group) {
        0 => String::new(),
        bytes => format!(
            ", {} bytes {}",
            grouped(bytes.unsigned_abs()),
            if bytes > 0 { "smaller" } else { "larger" }
        ),
    };
    let place = match &advice.location {
        Some(line) => format!("{line} in {}", advice.function),
        None => advice.function.clone(),
    };
    let mut text = format!(
        "{HEADING}{} ({}){HEADING:#}{size}  {}  {}",
        counted(saved as usize, "cycle"),
        share(saved, total),
        <&str>::from(advice.kind),
        printable(&place),
    );
    if let Some(source) = source {
        let shown: String = source
            .trim()
            .replace('\t', " ")
            .chars()
            .take(WIDEST_SOURCE)
            .collect();
        let _ = write!(text, "\n  | {}", printable(&shown));
    }
    let lines = group.iter().map(|it| {
        format!(
            "{:#06x}  {}",
            it.advice.address,
            printable(&it.advice.message)
        )
    });
    text + &listed(lines.collect(), MOST_MESSAGES)
}

/// The first of some lines, indented.
fn listed(mut lines: Vec<String>, most: usize) -> String {
    let more = lines.len().saturating_sub(most);
    lines.truncate(most);
    lines.extend((more != 0).then(|| format!("and {} more", grouped(more as u64))));
    lines.iter().map(|line| format!("\n  {line}")).collect()
}

fn work_table(functions: &[Split]) -> String {
    let row = |it: &Split| {
        let shares =
            [it.arithmetic, it.memory, it.moves, it.control].map(|part| share(part, it.cycles));
        [
            [printable(&it.function), grouped(it.cycles)].as_slice(),
            &shares,
        ]
        .concat()
    };
    let headings = [
        "function",
        ">own cycles",
        ">arithmetic",
        ">memory",
        ">moves",
        ">control",
    ];
    table(&headings, functions.iter().take(MOST_FUNCTIONS).map(row))
}

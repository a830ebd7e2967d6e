//! The stacks of a run and their overflows, with names.

use avrhash_sim_core::{Counters, Extent, Program, StackKind, StackOverflow, StackUse, Victim};
use serde::Serialize;

use crate::function_name;

/// Padding may follow a variable.
const MOST_PADDING: u32 = 8;

/// One stack's peak.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct StackRow {
    /// `main`, `task`, or `private` for one on which other code makes calls.
    pub kind: &'static str,
    /// The first function that ran on it, unless it is the main one.
    pub function: Option<String>,
    /// The variable that holds it, if any does.
    pub variable: Option<String>,
    /// The address just above its first byte.
    pub address: u32,
    /// Its peak.
    pub stack_bytes: u32,
}

/// Every stack that a run used, the main one first.
pub fn stack_rows(program: &Program, counters: &Counters) -> Vec<StackRow> {
    let row = |stack: &StackUse| StackRow {
        kind: match stack.kind {
            StackKind::Main => "main",
            StackKind::Task => "task",
            _ => "private",
        },
        function: stack.entry.map(|entry| function_name(program, entry)),
        variable: (program.symbols())
            .object_containing(stack.base.saturating_sub(2))
            .map(|variable| variable.name.clone()),
        address: stack.base,
        stack_bytes: stack.bytes,
    };
    counters.stacks.iter().map(row).collect()
}

/// The first variable that an overflow hit.
pub fn overflowed_variable<'a>(
    program: &'a Program,
    overflow: &StackOverflow,
) -> Option<&'a Extent> {
    let lowest = overflow.hit.saturating_sub(MOST_PADDING);
    let mut nearby = (lowest..=overflow.hit).rev();
    nearby.find_map(|at| program.symbols().object_containing(at))
}

/// What overflowed, and into what.
pub fn describe_overflow(program: &Program, overflow: &StackOverflow) -> String {
    let stack_of = |task: Option<u32>, main: &str| match task {
        Some(entry) => format!("the stack of `{}`", function_name(program, entry)),
        None => main.into(),
    };
    let address = program.device().pointer(overflow.hit);
    let victim = match overflow.victim {
        Victim::HostBuffer => {
            return format!(
                "the stack stops short of the firmware's variables, but reaches a buffer that was \
                 placed in free RAM for this call, at {address:#06x}; double the chip's RAM with \
                 option `ram_size`"
            );
        }
        Victim::Stack(task) => format!("{} at {address:#06x}", stack_of(task, "the main stack")),
        Victim::Heap => format!("what lies below its block of the heap, at {address:#06x}"),
        Victim::EndOfRam => format!("what lies below the RAM, at {address:#06x}"),
        _ => variables_hit(program, overflow, address),
    };
    format!(
        "stack overflow: {} grew to {} bytes and ran into {victim}",
        stack_of(overflow.task, "the stack"),
        grouped(overflow.stack_bytes.into()),
    )
}

fn variables_hit(program: &Program, overflow: &StackOverflow, address: u32) -> String {
    let Some(first) = overflowed_variable(program, overflow) else {
        return format!("static data at {address:#06x}");
    };
    let mut further = overflow.low..first.range.start;
    let deepest = further.find_map(|at| program.symbols().object_containing(at));
    let further = deepest.map(|deepest| format!(", and on into `{}`", deepest.name));
    let further = further.unwrap_or_default();
    format!("`{}` at {address:#06x}{further}", first.name)
}

/// With commas between the thousands.
pub(crate) fn grouped(number: u64) -> String {
    match number / 1000 {
        0 => number.to_string(),
        thousands => format!("{},{:03}", grouped(thousands), number % 1000),
    }
}

//! The flash and the static RAM that some functions need.
//!
//! Code is found by following the flow, and tables by following constants to the loads that use
//! them. What the run touched is added, for pointers that come from memory or from the caller.
//! One byte brings in its whole variable or table. A handler that interrupts the functions is no
//! part of them, nor is another task.

use std::collections::BTreeSet;
use std::ops::Range;

use avrhash_sim_core::{Machine, MemoryKind, Observer, Program, StackKind, Stop, Touched};
use rangemap::RangeSet;

use crate::data::{Data, as_linked};
use crate::reach::{reachable_code, vectors};
use crate::tables::code_and_data;
use crate::{Function, Profile};

/// Watches the calls of some functions.
#[derive(Debug, Clone)]
pub struct Footprint {
    function: Function,
    touched: Touched,
}

/// The flash that some functions need.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub struct Flash {
    /// The code, the tables and the initial data that they can reach.
    pub bytes: u32,
    /// The part that is data with no symbol. Nothing says where one such table ends and the next
    /// begins, so this may be too much.
    pub unnamed_bytes: u32,
}

impl Observer for Footprint {
    fn touched(&mut self) -> Option<&mut Touched> {
        Some(&mut self.touched)
    }
}

impl Footprint {
    /// A footprint of the functions at `entries`, so far empty.
    pub fn new(entries: impl IntoIterator<Item = u32>) -> Self {
        let entries = Vec::from_iter(entries);
        Self {
            touched: Touched::within(entries.clone()),
            function: Function {
                name: String::new(),
                entries,
            },
        }
    }

    /// As [`Machine::run`], but watching.
    pub fn run(&mut self, machine: &mut Machine) -> Stop {
        machine.run_with(self)
    }

    fn loaded<'a>(&'a self, program: &'a Program) -> impl Iterator<Item = u32> + 'a {
        let loaded = self.touched.loaded();
        loaded.map(|address| as_linked(program, address))
    }

    fn stored<'a>(&'a self, program: &'a Program) -> impl Iterator<Item = u32> + 'a {
        let stored = self.touched.stored();
        stored.map(|address| as_linked(program, address))
    }

    /// Whether the functions loaded or stored at any of these linker addresses.
    pub fn touches(&self, program: &Program, range: &Range<u32>) -> bool {
        let mut all = self.loaded(program).chain(self.stored(program));
        all.any(|address| range.contains(&address))
    }

    /// The [`Flash::bytes`], for a caller that has no profile at hand.
    pub fn flash_bytes(&self, machine: &Machine) -> u32 {
        self.flash(machine, &Profile::of(machine)).bytes
    }

    /// The flash that the functions need. `profile` is that of the machine's whole run.
    pub fn flash(&self, machine: &Machine, profile: &Profile) -> Flash {
        let (program, entries) = (machine.program(), &self.function.entries);
        // What ran adds the targets of computed jumps and calls.
        let ran = profile.within(&self.function);
        let in_handler = ran.handler_nodes();
        let own = ran.sites.iter().filter(|site| !in_handler[site.node]);
        let roots = own.map(|site| site.address).chain(entries.iter().copied());

        let all_code = || {
            let all_run = profile.instructions.keys().copied();
            reachable_code(machine, all_run.chain(vectors(machine)))
        };
        let stacks = stack_memory(machine);
        let touched = self.loaded(program).chain(self.stored(program));
        let touched = touched.filter(|at| !stacks.contains(at)).collect();
        let (code, data) = code_and_data(machine, entries, roots.collect(), &touched, &all_code);
        let named = &code | &data.named;
        let bytes = in_flash(program, &(&named | &data.unnamed));
        Flash {
            bytes,
            unnamed_bytes: bytes - in_flash(program, &named),
        }
    }

    /// The RAM that the functions used, besides the stack.
    /// `input` does not count if they only read it, nor `output` if they only wrote it.
    /// `context` counts up to the last byte that they used.
    pub fn static_ram_bytes(
        &self,
        machine: &Machine,
        [input, output, context]: [Range<u32>; 3],
    ) -> u32 {
        let program = machine.program();
        // A loop may read one byte past its data, and that takes no RAM.
        let static_data = program.static_data();
        let is_static = |at: &u32| static_data.iter().any(|data| data.contains(at));
        let loaded = (self.loaded(program)).filter(|at| is_static(at) && !input.contains(at));
        let stored = self.stored(program).filter(|at| !output.contains(at));
        let stacks = stack_memory(machine);
        let is_variable = |at: &u32| !stacks.contains(at) || context.contains(at);
        let touched = BTreeSet::from_iter(loaded.chain(stored).filter(is_variable));

        let mut used = Data::around(program, touched.iter().copied(), RangeSet::new).named;
        used.extend(touched.iter().map(|&address| address..address + 1));
        let last = touched.range(context.clone()).next_back();
        used.extend(last.map(|last| context.start..last + 1));

        let map = &program.device().map;
        let ram = map.regions().iter().filter(|it| it.kind == MemoryKind::Ram);
        bytes_within(&used, ram.map(|region| map.linked_range(region)))
    }
}

/// What calls' figures count as stack. A private stack is not among that, and the variables that
/// a stack has overflowed into are still variables.
fn stack_memory(machine: &Machine) -> RangeSet<u32> {
    let overflow = machine.stack_overflow();
    let mut stacks = machine.stacks();
    stacks.retain(|stack| stack.kind != StackKind::Private);
    let ranges = stacks.iter().map(|stack| {
        let own = overflow.filter(|overflow| overflow.task == stack.entry);
        let floor = own.map_or(0, |overflow| overflow.hit + 1);
        stack.base.saturating_sub(stack.bytes).max(floor)..stack.base
    });
    ranges.filter(|range| !range.is_empty()).collect()
}

/// A message that the host put in free flash is no part of the program.
fn in_flash(program: &Program, used: &RangeSet<u32>) -> u32 {
    let image = program.image();
    let initialised = image.sections().iter().filter(|data| data.initialised);
    let sections = initialised.map(|section| section.range.clone());
    let kind = |range: &Range<u32>| program.device().map.kind_at(range.start);
    let ranges = image.segment_ranges().chain(sections);
    bytes_within(
        used,
        ranges.filter(|it| kind(it) != Some(MemoryKind::Eeprom)),
    )
}

fn bytes_within(used: &RangeSet<u32>, ranges: impl IntoIterator<Item = Range<u32>>) -> u32 {
    let ranges = RangeSet::from_iter(ranges.into_iter().filter(|range| !range.is_empty()));
    let both = used.intersection(&ranges);
    both.map(|range| range.end - range.start).sum()
}

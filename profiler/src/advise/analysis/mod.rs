//! What holds of the code for every input. Each instruction is known only by its `Effect`.

pub mod code;
mod doubts;
mod evaluation;
mod explorer;
mod liveness;
pub mod memory;
pub mod op;
mod starts;
pub mod state;
mod summary;
pub mod sums;
pub mod values;

use std::collections::BTreeSet;

use avrhash_sim_core::isa::Style;
use avrhash_sim_core::{Arrival, Machine};

use crate::{Profile, Samples};
use code::{Code, Unit};
use doubts::Doubts;
use liveness::{Liveness, leaves_interrupt};
use memory::{Base, Place};
use op::{FLAGS, Op, REGISTERS, Set, flag_slot, only, set_of};
use values::Values;

/// The code, and who else may see its registers and memory.
pub struct Survey<'a> {
    pub machine: &'a Machine,
    pub samples: &'a Samples,
    pub style: Style,
    pub code: Code,
    pub live: Liveness,
    /// The same with only the results that a caller reads. C has many registers for results, and a
    /// shift at the end of a function is apt to count in one of them.
    pub in_use: Liveness,
    /// What C expects a function to preserve.
    pub saved: Set,
    /// The registers that an interrupt handler uses without saving them.
    pub shared: Set,
    /// Those, and whatever does more than hold a value.
    pub pinned: Set,
    /// Whether a handler or another task may see any variable.
    pub has_company: bool,
}

/// `run` is the profile of the whole run.
pub fn analyse<'a>(
    machine: &'a Machine,
    run: &Profile,
    samples: &'a Samples,
) -> (Survey<'a>, Values) {
    let attempt = |doubts: &Doubts| {
        let survey = Survey::new(machine, run, samples, &doubts.leaps);
        let values = Values::find(&survey, &doubts.without_zero);
        (survey, values)
    };
    let first = attempt(&Doubts::default());
    let doubts = Doubts::find(&first.0, &first.1);
    if doubts == Doubts::default() {
        return first;
    }
    drop(first);
    attempt(&doubts)
}

impl<'a> Survey<'a> {
    fn new(
        machine: &'a Machine,
        run: &Profile,
        samples: &'a Samples,
        leaps: &BTreeSet<u32>,
    ) -> Self {
        let style = machine.style();
        let code = Code::find((machine, &style), (run, samples), leaps);
        let general = set_of(style.general_registers.clone());
        let handlers = handlers(&code, run);
        let shared = shared_registers(&code, &handlers) & general;
        let pinned = shared | (REGISTERS & !general) | only(flag_slot(style.interrupt_flag));
        let is_task = |arrival| arrival == Arrival::Task;
        let touches_variables = |&unit: &usize| {
            let mut ops = code.ops_of(&code.units[unit]).map(|op| &code.ops[op]);
            ops.any(|op| op.accesses() != 0 && !op.moves_stack || code::is_call(op))
        };
        let saved = set_of(style.convention.saved.iter().copied());
        let owed = saved | set_of(style.convention.zero);
        let results = set_of(style.convention.results.iter().copied());
        Self {
            live: Liveness::find(&code, pinned, owed | results),
            in_use: Liveness::find(&code, pinned, owed),
            saved,
            has_company: handlers.iter().any(touches_variables)
                || run.nodes.iter().any(|node| is_task(node.arrival)),
            machine,
            samples,
            style,
            code,
            shared,
            pinned,
        }
    }

    pub fn unit_of(&self, op: usize) -> &Unit {
        let block = self.code.blocks.partition_point(|it| it.ops.end <= op);
        &self.code.units[self.code.blocks[block].unit]
    }

    /// What a wild instruction may change. A request is served as a C function would be.
    fn wild_changes(&self, op: &Op) -> Set {
        let general = set_of(self.style.general_registers.clone());
        let zero = self.style.convention.zero.map_or(0, only);
        match op.effect.makes_request && op.effect.control.is_some() {
            true => FLAGS | (general & !self.saved & !zero),
            false => FLAGS | general,
        }
    }

    /// Whether an access is to memory that changes only when this code stores to it.
    fn is_private(&self, op: usize, place: &Place) -> bool {
        let ram = &self.machine.program().device().ram;
        let seen = || self.samples.sites.get(&self.code.ops[op].address);
        match place.base {
            Base::Frame => true,
            _ if self.has_company => false,
            Base::Fixed => place.address.known().is_some_and(|it| ram.contains(&it)),
            _ => seen().is_some_and(|seen| seen.stays_in_ram),
        }
    }
}

/// The units that serve interrupts, whether any came or not.
fn handlers(code: &Code, run: &Profile) -> BTreeSet<usize> {
    let taken = run
        .nodes
        .iter()
        .filter(|it| it.arrival == Arrival::Interrupt);
    let taken = taken.filter_map(|node| code.block_at(node.entry));
    let ends = (0..code.blocks.len()).filter(|&block| leaves_interrupt(code.last(block)));
    let blocks = taken.chain(ends);
    blocks.map(|block| code.blocks[block].unit).collect()
}

fn shared_registers(code: &Code, handlers: &BTreeSet<usize>) -> Set {
    let mut shared = 0;
    for &handler in handlers {
        let (mut used, mut pushed) = (0, 0);
        let (mut seen, mut pending) = (BTreeSet::from([handler]), vec![handler]);
        while let Some(unit) = pending.pop().map(|unit| &code.units[unit]) {
            for op in code.ops_of(unit).map(|op| &code.ops[op]) {
                used |= op.reads | op.writes;
                pushed |= if op.is_push() { op.reads } else { 0 };
            }
            let callees = unit.blocks.iter().flat_map(|&it| &code.blocks[it].callees);
            let callees = callees.map(|&callee| code.blocks[callee].unit);
            pending.extend(callees.filter(|&callee| seen.insert(callee)));
        }
        shared |= used & !pushed;
    }
    shared
}

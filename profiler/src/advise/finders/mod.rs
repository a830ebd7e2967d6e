//! One module for each family of advice. An instruction belongs to the first that claims it.

mod calls;
mod saves;
mod shifts;
mod shortcuts;
mod stores;
mod tables;
mod waste;

use avrhash_sim_core::RegisterFile;
use rustc_hash::{FxHashMap, FxHashSet};

use super::analysis::Survey;
use super::analysis::code::Code;
use super::analysis::op::{Set, members};
use super::analysis::state::Fact;
use super::analysis::values::Values;
use super::counts::{Count, counts};
use crate::{Advice, AdviceKind, Profile};

/// Machine code does not say what was `volatile`.
const UNLESS_VOLATILE: &str = "unless that memory is volatile";

struct Search<'a> {
    profile: &'a Profile,
    survey: &'a Survey<'a>,
    code: &'a Code,
    values: &'a Values,
    registers: RegisterFile,
    counts: FxHashMap<u32, Count>,
    /// By instruction.
    is_claimed: Vec<bool>,
    /// The units from which advice takes the loading of a constant.
    loses_constants: FxHashSet<usize>,
    found: Vec<Advice>,
}

/// What a change saves.
#[derive(Debug, Clone, Copy, Default)]
struct Saving {
    count: u64,
    cycles: u64,
    bytes: i64,
}

pub fn find(profile: &Profile, survey: &Survey, values: &Values) -> Vec<Advice> {
    let mut search = Search {
        profile,
        survey,
        code: &survey.code,
        values,
        registers: profile.program.registers(),
        counts: counts(profile, &FxHashSet::default()),
        is_claimed: vec![false; survey.code.ops.len()],
        loses_constants: FxHashSet::default(),
        found: Vec::new(),
    };
    let finders = [
        shifts::in_calls,
        shifts::in_loops,
        saves::find,
        waste::find,
        stores::find,
        shortcuts::find,
        calls::find,
        tables::find,
    ];
    finders.iter().for_each(|find| find(&mut search));
    search.found
}

impl<'a> Search<'a> {
    fn count(&self, op: usize) -> Count {
        let count = self.counts.get(&self.code.ops[op].address);
        count.copied().unwrap_or_default()
    }

    fn times(&self, op: usize) -> u64 {
        self.count(op).executions
    }

    /// Whether an instruction may be changed or removed.
    fn is_free(&self, op: usize) -> bool {
        !self.is_claimed[op] && !self.code.is_skipped(op)
    }

    /// The function that a block calls, if that call ran and could be done without.
    fn replaceable_callee(&self, block: usize) -> Option<usize> {
        let (call, callee) = (
            self.code.blocks[block].last(),
            self.code.direct_callee(block),
        );
        callee.filter(|_| callee != self.code.main && self.times(call) != 0 && self.is_free(call))
    }

    /// `None` where a computed jump might prove it wrong.
    fn fact(&self, op: usize) -> Option<&'a Fact> {
        let fact = self.values.facts[op].as_ref();
        fact.filter(|_| !self.survey.unit_of(op).is_tangled)
    }

    /// What these instructions cost.
    fn cost(&self, ops: &[usize]) -> Saving {
        let all = || ops.iter().map(|&op| (self.times(op), &self.code.ops[op]));
        Saving {
            count: all().next().map_or(0, |(times, _)| times),
            cycles: all().map(|(times, op)| times * op.cycles()).sum(),
            bytes: all().map(|(_, op)| op.bytes()).sum(),
        }
    }

    /// An instruction in backticks.
    fn quote(&self, op: usize) -> String {
        let instruction = self.survey.machine.instruction(self.code.ops[op].address);
        instruction.map_or(String::new(), |it| format!("`{it}`"))
    }

    fn name(&self, register: u8) -> &str {
        let found = self
            .registers
            .registers
            .iter()
            .find(|it| it.index == register);
        found.map_or("a register", |it| &it.name)
    }

    fn names(&self, registers: Set) -> String {
        Vec::from_iter(members(registers).map(|it| self.name(it))).join(" and ")
    }

    /// Gives advice at the first of `ops`, and claims them all.
    fn advise(&mut self, kind: AdviceKind, ops: &[usize], saving: Saving, message: String) {
        let Some(&first) = ops.first().filter(|_| saving.count != 0) else {
            return;
        };
        ops.iter().for_each(|&op| self.is_claimed[op] = true);
        let address = self.code.ops[first].address;
        self.found.push(Advice {
            kind,
            function: self.profile.name(self.count(first).function).into(),
            address,
            addresses: ops.iter().map(|&op| self.code.ops[op].address).collect(),
            location: self.profile.source().location(address).cloned(),
            count: saving.count,
            cycles: saving.cycles,
            bytes: saving.bytes,
            message,
        });
    }

    /// The same where the advice is to remove them.
    fn remove(&mut self, kind: AdviceKind, ops: &[usize], message: String) {
        self.advise(kind, ops, self.cost(ops), message);
    }
}

impl Saving {
    /// What is left if something takes so many cycles each time, and so many bytes, instead.
    fn less(self, cycles: u64, bytes: i64) -> Option<Self> {
        let saving = Self {
            cycles: self.cycles.checked_sub(self.count * cycles)?,
            bytes: self.bytes - bytes,
            ..self
        };
        (saving.cycles > 0 || saving.bytes > 0).then_some(saving)
    }
}

fn counted(count: impl Into<u64>, noun: &str) -> String {
    match count.into() {
        1 => format!("1 {noun}"),
        count => format!("{count} {noun}s"),
    }
}

//! Recognises a loop or a callee as a shift, by running it.

use rustc_hash::FxHashMap;

use super::recipe::Shift;
use super::wiring::{self, Counter, Outcome};
use crate::advise::analysis::Survey;
use crate::advise::analysis::op::{Set, members, only, set_of};

/// In bits.
const WIDEST: usize = 64;

/// Where some code starts, and the test for the addresses that belong to it.
pub type Region<'a> = (usize, &'a dyn Fn(u32) -> bool);

/// Code that shifts some registers in place.
pub struct Routine {
    pub counter: Counter,
    /// The lowest first.
    pub lanes: Vec<u8>,
    /// Whether it counts on the zero register.
    pub needs_zero: bool,
    passes: FxHashMap<u32, Option<Pass>>,
}

/// What it does for one count, whatever it shifts.
#[derive(Debug, Clone, Copy)]
pub struct Pass {
    pub shift: Shift,
    /// Without its first instruction, which is not the same for all calls.
    pub cycles: u64,
    /// What else it changes.
    pub spoils: Set,
    /// Those of them that end as constants, as a counter does.
    pub spends: Set,
    pub exit: u32,
}

impl Routine {
    /// `reads` is what its instructions read.
    pub fn recognise(survey: &Survey, (first, is_within): Region, reads: Set) -> Option<Self> {
        let general = set_of(survey.style.general_registers.clone());
        let registers = members(reads & general).map(Counter::Register);
        let mut counters = [Counter::Nowhere, Counter::Stack]
            .into_iter()
            .chain(registers);
        counters.find_map(|counter| {
            let outcome = wiring::run(survey, first, is_within, (counter, 1))?;
            Some(Self {
                lanes: lanes(&outcome, general)?,
                needs_zero: (survey.style.convention.zero).is_some_and(|zero| {
                    reads & only(zero) != 0 && counter != Counter::Register(zero)
                }),
                counter,
                passes: FxHashMap::default(),
            })
        })
    }

    pub fn pass(
        &mut self,
        survey: &Survey,
        (first, is_within): Region,
        count: u32,
    ) -> Option<Pass> {
        *self.passes.entry(count).or_insert_with(|| {
            let outcome = wiring::run(survey, first, is_within, (self.counter, count))?;
            Some(Pass {
                shift: Shift::recognise(&Vec::from_iter(outcome.bits(&self.lanes)))?,
                cycles: outcome.cycles - survey.code.ops[first].cycles(),
                spoils: outcome.changed & !set_of(self.lanes.iter().copied()),
                spends: set_of(
                    members(outcome.changed).filter(|&it| outcome.constant(it).is_some()),
                ),
                exit: outcome.exit,
            })
        })
    }
}

/// The most registers that hold a shifted value, by their numbers or by the order of their writes.
fn lanes(outcome: &Outcome, general: Set) -> Option<Vec<u8>> {
    let holds_data = |&register: &u8| {
        outcome.changed & general & only(register) != 0 && outcome.constant(register).is_none()
    };
    let written: Vec<u8> = outcome.order.iter().copied().filter(holds_data).collect();
    let backwards: Vec<u8> = written.iter().rev().copied().collect();
    let numbered: Vec<u8> = members(set_of(written.iter().copied())).collect();
    let lengths = (1..=written.len().min(WIDEST / outcome.width)).rev();
    let mut all = lengths
        .flat_map(|length| [&numbered, &written, &backwards].map(|it| it.windows(length)))
        .flatten();
    let shifts = |lanes: &&[u8]| Shift::recognise(&Vec::from_iter(outcome.bits(lanes))).is_some();
    all.find(shifts).map(Vec::from)
}

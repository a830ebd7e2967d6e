//! Where a first look at the code finds that it breaks the usual rules.

use std::collections::BTreeSet;

use avrhash_sim_core::Flow;

use super::Survey;
use super::memory::Base;
use super::sums::Sum;
use super::values::Values;

#[derive(Default, PartialEq)]
pub struct Doubts {
    /// The addresses of returns that do not take their caller's address from the stack.
    pub leaps: BTreeSet<u32>,
    /// Those of functions that may be called with something else than 0 in the zero register.
    pub without_zero: BTreeSet<u32>,
}

impl Doubts {
    pub fn find(survey: &Survey, values: &Values) -> Self {
        let code = &survey.code;
        let is_leap = |&block: &usize| {
            let accesses = values.facts[code.blocks[block].last()]
                .iter()
                .flat_map(|it| &it.accesses);
            let in_frame = accesses.filter(|it| it.place.base == Base::Frame);
            let lowest = in_frame.map(|it| it.place.offset).min();
            code.last(block).effect.flow == Flow::Return && lowest.is_some_and(|it| it != 0)
        };
        let leaps = (0..code.blocks.len()).filter(is_leap);
        let mut doubts = Self {
            leaps: leaps.map(|block| code.last(block).address).collect(),
            ..Self::default()
        };
        let blocks = 0..code.blocks.len();
        let mut callers: Vec<_> = blocks
            .filter(|&it| values.ends[it].is_some() && !values.has_zero(survey, it))
            .collect();
        let mut units = BTreeSet::new();
        while let Some(caller) = callers.pop() {
            for &callee in &code.blocks[caller].callees {
                doubts.without_zero.insert(code.start(callee));
                let unit = code.blocks[callee].unit;
                if units.insert(unit) {
                    callers.extend(&code.units[unit].blocks);
                }
            }
        }
        doubts
    }
}

impl Values {
    /// Whether the zero register, if there is one, surely holds 0 at the end of a block.
    pub fn has_zero(&self, survey: &Survey, block: usize) -> bool {
        let (zero, end) = (survey.style.convention.zero, self.ends[block].as_ref());
        zero.is_none_or(|zero| end.is_some_and(|it| it.registers[usize::from(zero)] == Sum::of(0)))
    }
}

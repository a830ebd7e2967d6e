//! What a call leaves alone.

use avrhash_sim_core::Flow;

use super::Survey;
use super::code::{Unit, is_call};
use super::op::{REGISTERS, Set, members, only};
use super::state::State;
use super::sums::Sum;
use super::values::{Solver, Values};

/// What a caller needs to know.
#[derive(Debug, Clone, Copy)]
pub struct Summary {
    pub preserved: Set,
    /// If the zero register is 0 before the call, it is after.
    pub keeps_zero: bool,
    /// It may reach arguments on the stack.
    pub looks_up_stack: bool,
}

impl Summary {
    pub fn and(self, other: Self) -> Self {
        Self {
            preserved: self.preserved & other.preserved,
            keeps_zero: self.keeps_zero && other.keeps_zero,
            looks_up_stack: self.looks_up_stack || other.looks_up_stack,
        }
    }
}

impl Values {
    /// Of what a block calls. A call by a pointer, or one that recurs, is held to C's convention.
    pub fn callee(&self, survey: &Survey, block: usize) -> Summary {
        let code = &survey.code;
        let conventional = Summary {
            preserved: survey.saved,
            keeps_zero: true,
            looks_up_stack: true,
        };
        let of = |callee: usize| self.summaries[code.blocks[callee].unit].unwrap_or(conventional);
        let seen = code.blocks[block].callees.iter().map(|&callee| of(callee));
        (code.direct_callee(block).map(of)).unwrap_or_else(|| seen.fold(conventional, Summary::and))
    }
}

impl Solver<'_> {
    pub(super) fn summarise(&mut self, at_return: &State) -> Summary {
        let mut preserved = 0;
        for register in members(REGISTERS) {
            if at_return.slots[usize::from(register)] == self.evaluator.given(register) {
                preserved |= only(register);
            }
        }
        let keeps =
            |zero| preserved & only(zero) != 0 || at_return.slots[usize::from(zero)] == Sum::of(0);
        Summary {
            preserved,
            keeps_zero: self.survey.style.convention.zero.is_none_or(keeps),
            looks_up_stack: false,
        }
    }

    /// Where not all paths are known: what C expects, less what is written and never popped.
    pub(super) fn guess_summary(&self, unit: &Unit) -> Summary {
        let code = &self.survey.code;
        let (mut written, mut popped) = (0, 0);
        for op in code.ops_of(unit).map(|op| &code.ops[op]) {
            *(if op.is_pop() {
                &mut popped
            } else {
                &mut written
            }) |= op.writes;
        }
        for &block in unit.blocks.iter().filter(|&&it| is_call(code.last(it))) {
            written |= !self.values.callee(self.survey, block).preserved;
        }
        Summary {
            preserved: self.survey.saved & (popped | !written),
            keeps_zero: true,
            looks_up_stack: true,
        }
    }

    pub(super) fn looks_up_stack(&self, unit: &Unit) -> bool {
        let code = &self.survey.code;
        let looks = |at: usize| {
            let (op, facts) = (&code.ops[at], self.values.facts[at].iter());
            let uses_stack = op.reads & only(self.survey.style.stack_pointer) != 0;
            let mut accesses = facts.flat_map(|fact| &fact.accesses);
            uses_stack
                && op.effect.flow != Flow::Return
                && accesses.any(|it| !it.place.is_own_frame())
        };
        unit.reveals_stack || code.ops_of(unit).any(looks)
    }
}

//! What registers and memory hold at each instruction, whatever the input.
//!
//! Callees are done before their callers, which need to know what a call leaves alone.

use std::collections::BTreeSet;

use avrhash_sim_core::Flow;
use avrhash_sim_core::isa::Operator;
use petgraph::graphmap::DiGraphMap;
use petgraph::visit::DfsPostOrder;
use rustc_hash::FxHashMap;

use super::Survey;
use super::code::{Unit, is_call};
use super::evaluation::Evaluator;
use super::liveness::leaves_interrupt;
use super::memory::{Base, Cells};
use super::op::{EVERYTHING, only};
use super::starts::Starts;
use super::state::{Fact, JUNK, State};
use super::summary::Summary;
use super::sums::{Sum, Unknown};

const MOST_ENTRIES_APART: usize = 3;

pub struct Values {
    /// By instruction. `None` if no path leads there.
    pub facts: Vec<Option<Fact>>,
    /// By block: at its end, but before its call.
    pub ends: Vec<Option<End>>,
    /// By unit.
    pub summaries: Vec<Option<Summary>>,
    /// The constant parts of the addresses of stores, each with its unit.
    pub stored_near: BTreeSet<(i32, usize)>,
}

pub struct End {
    pub registers: Vec<Sum>,
    /// The first argument on the stack.
    pub on_stack: Option<Sum>,
}

pub(super) struct Solver<'a> {
    pub survey: &'a Survey<'a>,
    pub evaluator: Evaluator<'a>,
    pub values: Values,
    without_zero: &'a BTreeSet<u32>,
}

impl Values {
    pub fn find(survey: &Survey, without_zero: &BTreeSet<u32>) -> Self {
        let code = &survey.code;
        let mut solver = Solver {
            survey,
            without_zero,
            evaluator: Evaluator::new(survey),
            values: Self {
                facts: vec![None; code.ops.len()],
                ends: code.blocks.iter().map(|_| None).collect(),
                summaries: vec![None; code.units.len()],

                stored_near: BTreeSet::new(),
            },
        };
        let root = code.units.len();
        let calls = code.blocks.iter().flat_map(|block| {
            let callees = block.callees.iter();
            callees.map(|&callee| (block.unit, code.blocks[callee].unit))
        });
        let mut graph = DiGraphMap::<usize, ()>::from_edges(calls);
        graph.add_node(root);
        graph.extend((0..root).map(|unit| (root, unit)));
        let mut order = DfsPostOrder::new(&graph, root);
        while let Some(unit) = order.next(&graph).filter(|&unit| unit != root) {
            solver.values.summaries[unit] = Some(solver.solve(&code.units[unit]));
        }
        solver.values
    }
}

impl Solver<'_> {
    fn solve(&mut self, unit: &Unit) -> Summary {
        let code = &self.survey.code;
        // libgcc's 64-bit shifts share code to which one of them passes a bit in the zero register.
        // Only apart can each be seen to clear it. The facts that stand are those found last.
        let entries = unit.blocks.iter().filter(|&&it| code.blocks[it].is_entry);
        let entries: Vec<usize> = entries.copied().collect();
        let each_keeps_zero = (2..=MOST_ENTRIES_APART).contains(&entries.len())
            && (entries.iter()).all(|&entry| self.follow(unit, &[entry]).keeps_zero);
        let mut summary = self.follow(unit, &unit.blocks);
        summary.keeps_zero |= each_keeps_zero;
        if unit.is_tangled {
            summary = self.guess_summary(unit);
        }
        summary.looks_up_stack |= self.looks_up_stack(unit);
        summary
    }

    /// Follows every path from those of `roots` at which code can be entered.
    fn follow(&mut self, unit: &Unit, roots: &[usize]) -> Summary {
        let code = &self.survey.code;
        let is_handler = (unit.blocks.iter()).any(|&block| leaves_interrupt(code.last(block)));
        let mut starts = Starts::default();
        for &block in roots {
            if let Some(state) = self.first_state(block, is_handler) {
                starts.begin(block, state);
            }
        }
        let mut returns = FxHashMap::default();
        while let Some((block, mut state)) = starts.take() {
            let condition = self.run(block, &mut state);
            if code.last(block).effect.flow == Flow::Return {
                returns.insert(block, self.summarise(&state));
            }
            for (next, state) in self.edges(block, &state, condition) {
                starts.arrive(&mut self.evaluator, (block, next), state);
            }
        }
        let harmless = Summary {
            preserved: EVERYTHING,
            keeps_zero: true,
            looks_up_stack: false,
        };
        returns.into_values().fold(harmless, Summary::and)
    }

    fn first_state(&mut self, index: usize, is_handler: bool) -> Option<State> {
        let (survey, evaluator) = (self.survey, &mut self.evaluator);
        let block = &survey.code.blocks[index];
        if !block.is_entry && !block.is_stray {
            return None;
        }
        let mut slots = std::array::from_fn(|slot| match block.is_stray {
            true => evaluator.any(slot as u8, Unknown::Joined(index, slot as u8)),
            false => evaluator.given(slot as u8),
        });
        if !block.is_stray {
            slots[usize::from(survey.style.stack_pointer)] = evaluator.stack;
        }
        let (address, reset) = (
            survey.code.start(index),
            survey.machine.program().device().flash.start,
        );
        let follows_c = !is_handler && address != reset && !self.without_zero.contains(&address);
        if let Some(zero) = survey.style.convention.zero.filter(|_| follows_c) {
            slots[usize::from(zero)] = Sum::of(0);
        }
        let cells = Cells::default();
        Some(State { slots, cells })
    }

    /// Returns the condition of its branch.
    fn run(&mut self, index: usize, state: &mut State) -> Option<Sum> {
        let survey = self.survey;
        let (block, mut condition) = (&survey.code.blocks[index], None);
        let ends_in_call = is_call(survey.code.last(index));
        let pointer = usize::from(survey.style.stack_pointer);
        for at in block.ops.clone() {
            let calls = ends_in_call && at == block.last();
            if calls {
                self.note_end(index, state);
            }
            let before = state.slots[pointer];
            let (mut fact, found) = self.evaluator.run(at, state);
            if calls {
                state.slots[pointer] = before;
                self.return_from_call(index, state);
                fact.top = self.evaluator.top(state);
            }
            let stores = fact
                .accesses
                .iter()
                .filter(|it| it.is_store && it.place.base != Base::Frame);
            self.values
                .stored_near
                .extend(stores.map(|it| (it.place.offset, block.unit)));
            (self.values.facts[at], condition) = (Some(fact), found);
        }
        if !ends_in_call {
            self.note_end(index, state);
        }
        condition
    }

    fn note_end(&mut self, block: usize, state: &State) {
        let cell = (self.evaluator.top(state)).and_then(|top| state.cells.in_frame(top));
        self.values.ends[block] = Some(End {
            registers: state.slots[..self.survey.style.general_registers.end.into()].to_vec(),
            on_stack: cell.map(|cell| cell.value),
        });
    }

    fn return_from_call(&mut self, block: usize, state: &mut State) {
        let (survey, callee) = (self.survey, self.values.callee(self.survey, block));
        let is_zero =
            |&zero: &u8| callee.keeps_zero && state.slots[usize::from(zero)] == Sum::of(0);
        let zero = survey.style.convention.zero.filter(is_zero).map_or(0, only);
        let kept = callee.preserved | zero | only(survey.style.stack_pointer);
        (self.evaluator).clobber(state, survey.code.blocks[block].last(), !kept);
        (state.cells).retain(|cell| cell.is_owed || (cell.is_saved && !callee.looks_up_stack));
    }

    /// The blocks that can follow, each with the state in which it is reached.
    fn edges(
        &mut self,
        block: usize,
        state: &State,
        condition: Option<Sum>,
    ) -> Vec<(usize, State)> {
        let successors = &self.survey.code.blocks[block].successors;
        let mut edges: Vec<_> = successors.iter().map(|&it| (it, state.clone())).collect();
        let Some(condition) = condition.filter(|_| edges.len() == 2) else {
            return edges;
        };
        if let Some(number) = condition.known() {
            return vec![edges.swap_remove(usize::from(number != 0))];
        }
        // avr-gcc counts some loops in the zero register, which so ends as it began.
        let zero = self.survey.style.convention.zero.map(usize::from);
        if let Some(zero) = zero.filter(|&zero| state.slots[zero] != JUNK) {
            let sums = &mut self.evaluator.sums;
            let is_zero = sums.is_zero(state.slots[zero]);
            if condition == sums.apply(Operator::Xor, is_zero, Sum::of(1)) {
                edges[0].1.slots[zero] = Sum::of(0);
            }
        }
        edges
    }
}

//! The registers and flags that some path can still read.
//!
//! Calls are followed into their callees, and returns out to every caller, since assembly has
//! conventions of its own. What C expects is live at every return besides.

use std::collections::BTreeSet;

use avrhash_sim_core::Flow;

use super::code::{Code, is_call};
use super::op::{EVERYTHING, Op, Set};

pub struct Liveness {
    /// By instruction. After a call means after its callee has returned.
    pub after: Vec<Set>,
    /// By block.
    pub before: Vec<Set>,
    /// By instruction: it touches no memory, and only dead instructions read what it writes.
    pub is_dead: Vec<bool>,
}

/// What the code from some point up to its function's return does.
#[derive(Clone, Copy, Default, PartialEq)]
struct Demand {
    read: Set,
    /// What it may leave as it is.
    passed: Set,
}

impl Demand {
    const NEUTRAL: Self = Self {
        read: 0,
        passed: EVERYTHING,
    };
    const UNKNOWN: Self = Self {
        read: EVERYTHING,
        passed: EVERYTHING,
    };

    fn given(self, live_after: Set) -> Set {
        self.read | (self.passed & live_after)
    }

    fn then(self, later: Self) -> Self {
        Self {
            read: self.given(later.read),
            passed: self.passed & later.passed,
        }
    }

    fn of(op: &Op) -> Self {
        Self {
            read: op.needs(0),
            passed: !op.writes,
        }
    }
}

impl Liveness {
    /// `pinned` is live everywhere, and `expected` at every return.
    pub fn find(code: &Code, pinned: Set, expected: Set) -> Self {
        let demands = demands(code, pinned);
        let at_returns = at_returns(code, pinned, expected, &demands);
        let mut liveness = Self {
            after: vec![EVERYTHING; code.ops.len()],
            before: Vec::new(),
            is_dead: vec![false; code.ops.len()],
        };
        for (index, block) in code.blocks.iter().enumerate() {
            let mut live = after(code, index, pinned, &demands).given(at_returns[index]);
            for at in block.ops.clone().rev() {
                let op = &code.ops[at];
                live |= pinned;
                liveness.after[at] = live;
                if is_call(op) {
                    live = callee(code, index, &demands).given(live);
                }
                let is_pure = op.is_plain() && op.accesses() == 0 && op.writes != 0;
                liveness.is_dead[at] = is_pure && op.writes & live == 0 && !code.is_skipped(at);
                if !liveness.is_dead[at] {
                    live = op.needs(live);
                }
            }
            liveness.before.push(live | pinned);
        }
        liveness
    }
}

/// Whether it ends an interrupt handler, which it shows by doing more than a return.
pub fn leaves_interrupt(op: &Op) -> bool {
    op.effect.flow == Flow::Return && (op.is_wild || !op.effect.flags.is_empty())
}

/// What follows a block, once any callee has returned.
fn after(code: &Code, block: usize, pinned: Set, demands: &[Demand]) -> Demand {
    let (last, block) = (code.last(block), &code.blocks[block]);
    let own = match last.effect.flow {
        _ if block.is_open || leaves_interrupt(last) => Demand::UNKNOWN,
        Flow::Return => Demand::NEUTRAL,
        _ => Demand::default(),
    };
    block.successors.iter().fold(own, |all, &next| Demand {
        read: all.read | demands[next].read | pinned,
        passed: all.passed | demands[next].passed,
    })
}

fn callee(code: &Code, block: usize, demands: &[Demand]) -> Demand {
    match code.direct_callee(block) {
        Some(callee) => demands[callee],
        None if is_call(code.last(block)) => Demand::UNKNOWN,
        None => Demand::NEUTRAL,
    }
}

/// For the start of each block.
fn demands(code: &Code, pinned: Set) -> Vec<Demand> {
    let mut dependents: Vec<_> = (code.blocks.iter().map(|it| it.predecessors.clone())).collect();
    let mut own = Vec::new();
    for (index, block) in code.blocks.iter().enumerate() {
        let ops = code.ops[block.ops.clone()].iter().map(Demand::of);
        own.push(ops.fold(Demand::NEUTRAL, Demand::then));
        if let Some(callee) = code.direct_callee(index) {
            dependents[callee].push(index);
        }
    }
    let mut demands = vec![Demand::default(); code.blocks.len()];
    let mut pending = BTreeSet::from_iter(0..code.blocks.len());
    while let Some(block) = pending.pop_last() {
        let later = after(code, block, pinned, &demands);
        let demand = own[block].then(callee(code, block, &demands).then(later));
        if demand != std::mem::replace(&mut demands[block], demand) {
            pending.extend(&dependents[block]);
        }
    }
    demands
}

/// For each block, what is live when its function returns.
fn at_returns(code: &Code, pinned: Set, expected: Set, demands: &[Demand]) -> Vec<Set> {
    let at_first = code.blocks.iter().map(|block| match block.is_stray {
        true => EVERYTHING,
        false => expected,
    });
    let mut live: Vec<Set> = at_first.collect();
    let mut pending = BTreeSet::from_iter(0..code.blocks.len());
    while let Some(index) = pending.pop_first() {
        let (block, here) = (&code.blocks[index], live[index]);
        let returned = after(code, index, pinned, demands).given(here);
        let successors = block.successors.iter().map(|&it| (it, here));
        // Everything is live at the end of a run, but `main` owes it only what C expects.
        let callees = block.callees.iter().filter(|&&it| Some(it) != code.main);
        for (next, more) in successors.chain(callees.map(|&it| (it, returned))) {
            if more & !live[next] != 0 {
                live[next] |= more;
                pending.insert(next);
            }
        }
    }
    live
}

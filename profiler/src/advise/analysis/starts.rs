//! The state at the start of each block, as the paths to it are merged.

use std::collections::BTreeSet;

use rustc_hash::FxHashMap;

use super::evaluation::Evaluator;
use super::memory::Cell;
use super::state::State;
use super::sums::Unknown;

#[derive(Default)]
pub struct Starts {
    /// Each with the block from which it was first reached, unless a function starts there.
    known: FxHashMap<usize, (State, Option<usize>)>,
    pending: BTreeSet<usize>,
}

impl Starts {
    pub fn begin(&mut self, block: usize, state: State) {
        self.known.insert(block, (state, None));
        self.pending.insert(block);
    }

    /// A block that is to be run again. The lowest comes first, so that a loop settles before what
    /// follows it.
    pub fn take(&mut self) -> Option<(usize, State)> {
        let block = self.pending.pop_first()?;
        Some((block, self.known.get(&block)?.0.clone()))
    }

    pub fn arrive(
        &mut self,
        evaluator: &mut Evaluator,
        (from, to): (usize, usize),
        mut state: State,
    ) {
        let block = &evaluator.survey.code.blocks[to];
        let is_join = block.predecessors.len() > 1 || block.is_entry || block.is_stray;
        let Some((known, first)) = self.known.get_mut(&to).filter(|_| is_join) else {
            // A loop that polls a variable must not be told that it has the value already.
            state.cells.retain(|cell| cell.is_saved || !is_join);
            self.known.insert(to, (state, Some(from)));
            self.pending.insert(to);
            return;
        };
        let agrees = |cell: &Cell| {
            (state.cells.at(&cell.place)).is_some_and(|it| it.is_saved && it.value == cell.value)
        };
        let mut has_changed = known.cells.retain(agrees);
        // What enters a loop replaces what entered before, and is checked against the loop again.
        // Merging the two would lose track of all that an inner loop only carries along.
        let others = || block.predecessors.iter().copied().filter(|&it| it != from);
        let enters_loop = *first == Some(from) && from < to && others().all(|it| it >= to);
        for (slot, (ours, theirs)) in (0..).zip(known.slots.iter_mut().zip(state.slots)) {
            if *ours != theirs {
                let joined = evaluator.any(slot, Unknown::Joined(to, slot));
                if *ours != joined {
                    (*ours, has_changed) = (if enters_loop { theirs } else { joined }, true);
                }
            }
        }
        if has_changed {
            let again = others().filter(|it| enters_loop && self.known.contains_key(it));
            self.pending.extend(again.chain([to]));
        }
    }
}

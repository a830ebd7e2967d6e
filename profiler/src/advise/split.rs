//! Each function's cycles by the kind of work.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use avrhash_sim_core::isa::Term;
use avrhash_sim_core::{InstructionClass, Machine};
use rustc_hash::FxHashMap;
use serde::Serialize;

use crate::Profile;

/// A function's own cycles. The four parts add up to them.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Split {
    /// Its name.
    pub function: String,
    /// Without its callees.
    pub cycles: u64,
    /// Arithmetic, logic, shifts and comparisons. With an operand in memory, one cycle of each.
    pub arithmetic: u64,
    /// Loads, stores, pushes and pops, and reaching such operands.
    pub memory: u64,
    /// Copies of registers and constants.
    pub moves: u64,
    /// Jumps, branches, calls, returns and waiting.
    pub control: u64,
}

impl Profile {
    /// For each function that ran on `machine`, the costliest first.
    pub fn splits(&self, machine: &Machine) -> Vec<Split> {
        let reaches_memory = |address| {
            let terms = machine.effect(address).map(|effect| effect.terms);
            (terms.iter().flatten()).any(|term| matches!(term, Term::Load(..)))
        };
        let mut in_memory = FxHashMap::default();
        let mut splits: BTreeMap<u32, Split> = BTreeMap::new();
        for site in &self.sites {
            let split = splits.entry(self.nodes[site.node].entry).or_default();
            split.cycles += site.cycles;
            match self.instructions.get(&site.address).map(|it| it.class) {
                Some(InstructionClass::Alu) => {
                    let known = in_memory.entry(site.address);
                    let own = match known.or_insert_with(|| reaches_memory(site.address)) {
                        true => site.executions.min(site.cycles),
                        false => site.cycles,
                    };
                    split.arithmetic += own;
                    split.memory += site.cycles - own;
                }
                Some(InstructionClass::LoadStore) => split.memory += site.cycles,
                Some(InstructionClass::Move) => split.moves += site.cycles,
                _ => split.control += site.cycles,
            }
        }
        let named = splits.into_iter().map(|(entry, split)| Split {
            function: self.name(entry).into(),
            ..split
        });
        let mut splits: Vec<_> = named.collect();
        splits.sort_by_key(|split| Reverse(split.cycles));
        splits
    }
}

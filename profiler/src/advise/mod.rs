//! What to change in the code that ran, and what each change would save.
//!
//! Whether a change is right is settled on the code alone, for every input. The run says how
//! often each instruction counts, and where pointers led.

mod analysis;
mod counts;
mod finders;
mod samples;
mod split;

use std::cmp::Reverse;

use avrhash_sim_core::Machine;
use serde::Serialize;

use crate::{Location, Profile};
pub use samples::Samples;
pub use split::Split;

/// What is wasteful.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
#[serde(into = "&str")]
#[non_exhaustive]
pub enum AdviceKind {
    /// A shift or a rotation done by a loop.
    ShiftLoop,
    /// The same done by a call.
    ShiftCall,
    /// A load of a value that a register holds.
    RedundantLoad,
    /// An instruction that leaves everything as it was.
    NoEffect,
    /// A store that nothing reads.
    DeadStore,
    /// A result that nothing reads.
    DeadResult,
    /// A register that is pushed and popped for nothing.
    NeedlessSave,
    /// Two moves that could be one.
    UnpairedMoves,
    /// A call that costs more than its body.
    CostlyCall,
    /// A table in RAM that is only read.
    TableInRam,
    /// A constant that need not take a word.
    ConstantGenerator,
    /// A slow way to reach memory.
    SlowAddressing,
}

impl From<AdviceKind> for &str {
    fn from(kind: AdviceKind) -> Self {
        match kind {
            AdviceKind::ShiftLoop => "shift_loop",
            AdviceKind::ShiftCall => "shift_call",
            AdviceKind::RedundantLoad => "redundant_load",
            AdviceKind::NoEffect => "no_effect",
            AdviceKind::DeadStore => "dead_store",
            AdviceKind::DeadResult => "dead_result",
            AdviceKind::NeedlessSave => "needless_save",
            AdviceKind::UnpairedMoves => "unpaired_moves",
            AdviceKind::CostlyCall => "costly_call",
            AdviceKind::TableInRam => "table_in_ram",
            AdviceKind::ConstantGenerator => "constant_generator",
            AdviceKind::SlowAddressing => "slow_addressing",
        }
    }
}

/// One change. No two save the same cycle, and all can be made together.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Advice {
    /// What is wasteful.
    pub kind: AdviceKind,
    /// The function that ran it.
    pub function: String,
    /// The first instruction that it concerns. For a table, one that reads it.
    pub address: u32,
    /// All the instructions that it concerns, that one first.
    pub addresses: Vec<u32>,
    /// That instruction's line.
    pub location: Option<Location>,
    /// How often that place was reached.
    pub count: u64,
    /// The cycles that the run would save, wait states apart.
    pub cycles: u64,
    /// The flash that it would save, or for a table the RAM. Negative if the code grows.
    pub bytes: i64,
    /// What to do, and what that rests on.
    pub message: String,
}

impl Profile {
    /// The changes to this profile's code, the greatest saving first. `samples` has watched the
    /// run of `machine`.
    pub fn advise(&self, machine: &Machine, samples: &Samples) -> Vec<Advice> {
        let (survey, values) = analysis::analyse(machine, &Self::of(machine), samples);
        let mut advice = finders::find(self, &survey, &values);
        advice.sort_by_key(|one| (Reverse((one.cycles, one.bytes)), one.address));
        advice
    }
}

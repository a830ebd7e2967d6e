//! What is known between instructions, and of each.

use super::memory::{Cells, Place};
use super::op::{SLOTS, Set};
use super::sums::Sum;

/// Stands for a value that nothing reads. Other advice may remove the instruction that made it,
/// so no advice may rest on it.
pub const JUNK: Sum = Sum {
    shape: u32::MAX,
    constant: 0,
};

#[derive(Clone)]
pub struct State {
    pub slots: [Sum; SLOTS],
    pub cells: Cells,
}

#[derive(Debug, Clone, Copy)]
pub struct Access {
    pub place: Place,
    pub value: Sum,
    pub is_store: bool,
    /// It reaches memory that only this code can see change.
    pub is_private: bool,
}

/// What holds at an instruction, on every path to it.
#[derive(Debug, Clone, Default)]
pub struct Fact {
    /// Those of data space: loads, then stores.
    pub accesses: Vec<Access>,
    /// The live slots to which it gives the value that they had.
    pub unchanged: Set,
    /// Whether one of those is a constant.
    pub has_constant: bool,
    /// The registers that hold what its last load reads, as far as C uses their bits.
    pub holders: Set,
    /// The top of the stack after it, as an offset from `Base::Frame`.
    pub top: Option<i32>,
    /// For a push, whether it saves what the caller had in that register.
    pub saves_given: bool,
}

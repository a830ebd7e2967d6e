//! From blocks on real registers to the text of a function.

mod avr;
mod choice;
mod frame;
mod function;
mod loops;
mod msp430;
mod pointers;
mod text;

pub use function::{Function, Piece};
pub use pointers::estimate;
pub use text::text;

use super::structure::{Anchor, Place};
use crate::compiler::{Instruction, Op, Operand, Register};

/// Code whose accesses have no pointers yet.
#[derive(Debug, Clone, Copy)]
pub enum Line {
    Run(Instruction<Register>),
    Load(u8, Place),
    Store(Place, u8),
    /// An MSP430 changes a register by what is in memory, or the reverse.
    With(Op, u8, Place),
    Within(Op, Place, Operand<Register>),
    /// Makes the computed address: a place, plus an index in one register or two.
    Point(Place, u8, Option<u8>),
    /// What the next lines do, and to how many bits.
    Title((&'static str, usize)),
    /// The pair of registers from this one holds a pointer.
    Adopt(Anchor, u8),
    /// Whether X holds data from here on.
    LendX(bool),
    /// One of the plan's loops, with the register of its counter unless that is on the stack.
    Open {
        index: usize,
        times: usize,
        counter: Option<u8>,
    },
    Close,
}

/// Code that is ready to be written.
#[derive(Debug, Clone, Copy)]
pub enum Code {
    /// With the place that it accesses or takes the address of.
    Run(Instruction<Register>, Option<Place>),
    /// To the start of this loop.
    Jump(Instruction<Register>, usize),
    Title((&'static str, usize)),
    Start(usize),
}

#[derive(Debug, Clone, Copy, Default)]
pub struct Costs {
    pub cycles: u64,
    pub bytes: u32,
}

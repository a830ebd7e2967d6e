//! What advice must know of an instruction set beyond what its instructions do.

use std::ops::Range;

use super::CallingConvention;

/// Reads a word of code.
pub type Fetch<'a> = &'a dyn Fn(u32) -> Option<u16>;

/// How good code is written for one chip.
pub trait Stylist {
    /// Its habits.
    fn style(&self) -> Style;

    /// A cheaper spelling of the instruction at `address`.
    fn respell(&self, _address: u32, _fetch: Fetch) -> Option<Shortcut> {
        None
    }

    /// One instruction that does what these two do when they follow each other, flags apart.
    fn fuse(&self, first: u32, second: u32, fetch: Fetch) -> Option<Shortcut>;
}

/// A chip's habits. A move, a shift or a logical operation on registers takes a cycle and a word.
#[derive(Debug, Clone)]
pub struct Style {
    /// What C code expects of a function.
    pub convention: CallingConvention,
    /// The registers that serve only to hold values.
    pub general_registers: Range<u8>,
    /// See [`Isa::STACK_POINTER`](super::Isa::STACK_POINTER).
    pub stack_pointer: u8,
    /// See [`Isa::STACK_BIAS`](super::Isa::STACK_BIAS).
    pub stack_bias: u32,
    /// See [`Isa::INTERRUPT_FLAG`](super::Isa::INTERRUPT_FLAG).
    pub interrupt_flag: u8,
    /// A step of one bit in a shift to the left.
    pub shift_left: BitStep,
    /// The same to the right, filling with zeros.
    pub shift_right: BitStep,
    /// The same, filling with the sign.
    pub shift_signed: BitStep,
    /// The same in a rotation to the left.
    pub rotate_left: BitStep,
    /// The same in a rotation to the right.
    pub rotate_right: BitStep,
    /// The instructions that move a value by one byte, where a register holds two.
    pub byte_step: Option<&'static str>,
    /// How a table is kept out of RAM, as the end of a sentence.
    pub table_in_flash: &'static str,
}

/// How a value of several registers is moved by one bit.
#[derive(Debug, Clone, Copy)]
pub struct BitStep {
    /// Such as `lsl, rol`.
    pub mnemonics: &'static str,
    /// The instructions that each step takes besides one for each register.
    pub extra: u32,
    /// Those that only the first step takes.
    pub setup: u32,
}

impl BitStep {
    /// With no [`BitStep::setup`].
    pub const fn new(mnemonics: &'static str, extra: u32) -> Self {
        Self {
            mnemonics,
            extra,
            setup: 0,
        }
    }
}

/// Why one instruction is cheaper than what it replaces.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Trick {
    /// It moves two registers at once.
    PairedMove,
    /// Its constant needs no word of its own.
    GeneratedConstant,
    /// It reaches memory in a quicker way.
    Addressing,
    /// It moves a pointer as far as two others do.
    OneStep,
}

/// An instruction that can stand for one or two others.
#[derive(Debug, Clone)]
pub struct Shortcut {
    /// Why it is cheaper.
    pub trick: Trick,
    /// As it is written.
    pub text: String,
    /// Its cycles.
    pub cycles: u8,
    /// Its size in bytes.
    pub length: u8,
    /// Whether it sets flags as the first instruction that it replaces does. It sets no others.
    pub keeps_flags: bool,
}

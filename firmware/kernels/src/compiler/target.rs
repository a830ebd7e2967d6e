//! The two instruction sets, as far as the compiler must tell them apart.

use super::{Instruction, Op, Operand, Register};

/// A set of registers, a bit each.
pub type Registers = u32;

/// The members of a set, from the lowest.
pub(crate) fn members(set: impl Into<u64>) -> impl Iterator<Item = u8> {
    let mut set = set.into();
    std::iter::from_fn(move || {
        let lowest = (set != 0).then(|| set.trailing_zeros() as u8);
        set &= set.wrapping_sub(1);
        lowest
    })
}

/// An instruction set.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Target {
    /// 8-bit AVR, with avr-gcc's calling convention.
    Avr,
    /// The classic MSP430, with its EABI.
    Msp430,
}

impl Target {
    /// The width of a register. The part of a wide word that fills one is a *limb*.
    pub fn limb_bytes(self) -> usize {
        self.either(1, 2)
    }

    /// The same in bits.
    pub fn limb_bits(self) -> usize {
        8 * self.limb_bytes()
    }

    /// The first on AVR, and the second on MSP430.
    pub fn either<T>(self, avr: T, msp430: T) -> T {
        match self {
            Self::Avr => avr,
            Self::Msp430 => msp430,
        }
    }

    pub(crate) fn general_registers(self) -> Registers {
        self.either(u32::MAX, 0xfff0)
    }

    /// The registers that a function must give back as it found them.
    pub(crate) fn call_saved_registers(self) -> Registers {
        self.either(0x3003_fffc, 0x07f0)
    }

    /// Where pointer argument number `index` arrives.
    pub(super) fn argument(self, index: u8) -> Register {
        Register(self.either(24 - 2 * index, 12 + index))
    }

    /// Loads a limb from memory.
    pub fn load<R>(self, to: R, from: Operand<R>) -> Instruction<R> {
        let (op, from) = match (self, from) {
            (Self::Msp430, Operand::Displaced(pointer, 0)) => (Op::Mov, Operand::Indirect(pointer)),
            (Self::Msp430, from) => (Op::Mov, from),
            (_, from @ Operand::Static(_)) => (Op::Lds, from),
            (_, from @ Operand::Displaced(..)) => (Op::Ldd, from),
            (_, from) => (Op::Ld, from),
        };
        Instruction::new(op, Operand::Register(to), from)
    }

    /// Stores a limb to memory.
    pub fn store<R>(self, to: Operand<R>, from: R) -> Instruction<R> {
        let op = match to {
            _ if self == Self::Msp430 => Op::Mov,
            Operand::Static(_) => Op::Sts,
            Operand::Displaced(..) => Op::Std,
            _ => Op::St,
        };
        Instruction::new(op, to, Operand::Register(from))
    }

    /// Loads a constant. It keeps the carry.
    pub fn set<R>(self, to: R, constant: u16) -> Instruction<R> {
        let to = Operand::Register(to);
        match constant {
            0 => Instruction::new(Op::Clr, to, ()),
            _ => Instruction::new(self.either(Op::Ldi, Op::Mov), to, i32::from(constant)),
        }
    }
}

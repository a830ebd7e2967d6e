//! Instructions as data, on real registers or on a program's virtual ones.

use std::fmt::{self, Display};

use super::Target;

/// Appends an instruction, its destination first on both targets: `emit!(out, Eor, a, b)`.
macro_rules! emit {
    ($out:expr, $op:ident) => {
        $crate::compiler::emit!($out, $op, (), ())
    };
    ($out:expr, $op:ident, $only:expr) => {
        $crate::compiler::emit!($out, $op, $only, ())
    };
    ($out:expr, $op:ident, $first:expr, $second:expr) => {{
        let op = $crate::compiler::Op::$op;
        let instruction = $crate::compiler::Instruction::new(op, $first, $second);
        $crate::compiler::Assembler::push(&mut *$out, instruction)
    }};
}
pub(crate) use emit;

/// Takes instructions whose registers are of type `R`.
pub trait Assembler<R> {
    /// The instruction set.
    fn target(&self) -> Target;
    /// Appends an instruction.
    fn push(&mut self, instruction: Instruction<R>);
}

/// A mnemonic of either target.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
#[expect(missing_docs, reason = "the vendors' manuals define them")]
#[rustfmt::skip]
pub enum Op {
    Adc, Add, And, Call, Clr, Dec, Jmp, Mov, Pop, Push, Ret,
    Adiw, Andi, Bld, Brcc, Brcs, Breq, Brne, Brtc, Bst, Cli, Clt, Com, Cpi, Eor, In, Ld, Ldd, Ldi, Lds, Lsl,
    Lsr, Movw, Mul, Or, Out, Rcall, Rjmp, Rol, Ror, Sbc, Sbci, Sbiw, Sbrc, Sbrs, Set, St, Std, Sts,
    Subi, Swap, Lpm, Ori, Sec, Sub,
    /// This and the next four are macros of `avr_core.inc`, which reach all of any chip's flash.
    FarCall, LoadFlash, SelectFlash, ResumeFlash, ReleaseFlash,
    Addc, Bic, Bis, Bit, Br, Cmp, Inv, Jc, Jeq, Jnc, Jne, MovB, Rla, Rlc, Rrc, Subc, Swpb, XorB, Xor,
}

impl Op {
    pub(super) const COUNT: usize = Self::Xor as usize + 1;
}

impl Display for Op {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::FarCall => f.write_str("far_call"),
            Self::LoadFlash => f.write_str("load_flash"),
            Self::SelectFlash => f.write_str("select_flash"),
            Self::ResumeFlash => f.write_str("resume_flash"),
            Self::ReleaseFlash => f.write_str("release_flash"),
            Self::MovB => f.write_str("mov.b"),
            Self::XorB => f.write_str("xor.b"),
            _ => f.write_str(&format!("{self:?}").to_lowercase()),
        }
    }
}

/// A real register, by its number.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Register(pub u8);

impl Display for Register {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "r{}", self.0)
    }
}

/// A name that the assembler or the linker resolves, plus an offset.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Symbol(pub &'static str, pub usize);

impl Display for Symbol {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self(name, 0) => write!(f, "{name}"),
            Self(name, offset) => write!(f, "{name}+{offset}"),
        }
    }
}

/// An operand. An AVR pointer is named by its low register.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Operand<R> {
    /// The instruction has fewer operands.
    None,
    /// A register.
    Register(R),
    /// A constant, a bit's number or a port.
    Number(i32),
    /// An address as a constant.
    Address(Symbol),
    /// Its low byte.
    Low(Symbol),
    /// Its high byte.
    High(Symbol),
    /// Where a jump or a call goes.
    Label(&'static str),
    /// Memory at a fixed address.
    Static(Symbol),
    /// Memory at a pointer.
    Indirect(R),
    /// Memory at a pointer plus a displacement.
    Displaced(R, usize),
    /// Memory at a pointer, which then moves on.
    Next(R),
    /// Memory at an AVR's pointer, which first moves back.
    Previous(R),
}

impl<R: Copy> Operand<R> {
    /// The register that it names, as a value or as a pointer.
    pub fn register(self) -> Option<R> {
        match self {
            Self::Register(r) | Self::Indirect(r) | Self::Displaced(r, _) => Some(r),
            Self::Next(r) | Self::Previous(r) => Some(r),
            _ => None,
        }
    }

    /// Whether it lies in memory.
    pub fn is_memory(self) -> bool {
        matches!(
            self,
            Self::Static(_)
                | Self::Indirect(_)
                | Self::Displaced(..)
                | Self::Next(_)
                | Self::Previous(_)
        )
    }

    /// The same operand on another register.
    pub fn map<S>(self, rename: impl FnOnce(R) -> S) -> Operand<S> {
        match self {
            Self::None => Operand::None,
            Self::Register(r) => Operand::Register(rename(r)),
            Self::Number(number) => Operand::Number(number),
            Self::Address(symbol) => Operand::Address(symbol),
            Self::Low(symbol) => Operand::Low(symbol),
            Self::High(symbol) => Operand::High(symbol),
            Self::Label(label) => Operand::Label(label),
            Self::Static(symbol) => Operand::Static(symbol),
            Self::Indirect(r) => Operand::Indirect(rename(r)),
            Self::Displaced(r, offset) => Operand::Displaced(rename(r), offset),
            Self::Next(r) => Operand::Next(rename(r)),
            Self::Previous(r) => Operand::Previous(rename(r)),
        }
    }
}

impl<R> From<()> for Operand<R> {
    fn from((): ()) -> Self {
        Self::None
    }
}

impl<R> From<i32> for Operand<R> {
    fn from(number: i32) -> Self {
        Self::Number(number)
    }
}

impl<R> From<u8> for Operand<R> {
    fn from(number: u8) -> Self {
        Self::Number(number.into())
    }
}

impl<R> From<usize> for Operand<R> {
    fn from(number: usize) -> Self {
        Self::Number(number as i32)
    }
}

impl<R> From<&'static str> for Operand<R> {
    fn from(label: &'static str) -> Self {
        Self::Label(label)
    }
}

impl From<Register> for Operand<Register> {
    fn from(register: Register) -> Self {
        Self::Register(register)
    }
}

/// One instruction.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Instruction<R> {
    /// What it does.
    pub op: Op,
    /// The destination, then the source.
    pub operands: [Operand<R>; 2],
}

impl<R> Instruction<R> {
    /// An operand that it lacks is `()`.
    pub fn new(op: Op, first: impl Into<Operand<R>>, second: impl Into<Operand<R>>) -> Self {
        Self {
            op,
            operands: [first.into(), second.into()],
        }
    }
}

impl Instruction<Register> {
    /// As `target`'s assembler takes it.
    pub fn text(&self, target: Target) -> String {
        let mut operands: Vec<_> = (self.operands.iter())
            .filter(|operand| **operand != Operand::None)
            .map(|&operand| spell(target, operand))
            .collect();
        if target == Target::Msp430 {
            operands.reverse();
        }
        format!("{} {}", self.op, operands.join(", "))
            .trim_end()
            .into()
    }
}

fn spell(target: Target, operand: Operand<Register>) -> String {
    use Target::{Avr, Msp430};
    let letter = |low: Register| match low.0 {
        26 => "X",
        28 => "Y",
        30 => "Z",
        _ => "?",
    };
    match (target, operand) {
        (_, Operand::None) => String::new(),
        (_, Operand::Register(register)) => register.to_string(),
        (_, Operand::Label(label)) => label.into(),
        (_, Operand::Low(symbol)) => format!("lo8({symbol})"),
        (_, Operand::High(symbol)) => format!("hi8({symbol})"),
        (Avr, Operand::Number(number @ 10..)) => format!("{number:#04x}"),
        (Avr, Operand::Number(number)) => number.to_string(),
        (Avr, Operand::Address(symbol) | Operand::Static(symbol)) => symbol.to_string(),
        (Avr, Operand::Indirect(pointer)) => letter(pointer).into(),
        (Avr, Operand::Displaced(pointer, offset)) => format!("{}+{offset}", letter(pointer)),
        (Avr, Operand::Next(pointer)) => format!("{}+", letter(pointer)),
        (_, Operand::Previous(pointer)) => format!("-{}", letter(pointer)),
        // LLVM finds the constant generator for -1, but not for 0xffff.
        (Msp430, Operand::Number(0xffff)) => "#-1".into(),
        (Msp430, Operand::Number(number @ 256..)) => format!("#{number:#06x}"),
        (Msp430, Operand::Number(number)) => format!("#{number}"),
        (Msp430, Operand::Address(symbol)) => format!("#{symbol}"),
        (Msp430, Operand::Static(symbol)) => format!("&{symbol}"),
        (Msp430, Operand::Indirect(pointer)) => format!("@{pointer}"),
        (Msp430, Operand::Displaced(pointer, offset)) => format!("{}({pointer})", offset as i16),
        (Msp430, Operand::Next(pointer)) => format!("@{pointer}+"),
    }
}

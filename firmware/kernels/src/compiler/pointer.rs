//! The AVR's pointers and data addresses, for generators that choose their own registers.

use std::ops::Add;

use super::{Assembler, Listing, Operand, Register, Symbol, Target, Word, emit};

impl Register {
    /// Whether an AVR's LDI, ANDI, SUBI and their like can use it.
    pub fn takes_immediates(self) -> bool {
        let ldi = Target::Avr.set(self, 1);
        ldi.facts(Target::Avr).allowed[0] >> self.0 & 1 == 1
    }

    /// Whether MOVW can move this register and `high` together.
    pub fn pairs_with(self, high: Self) -> bool {
        self.0.is_multiple_of(2) && high.0 == self.0 + 1
    }

    /// Loads it.
    pub fn load(self, out: &mut Listing, from: Address) {
        out.push(Target::Avr.load(self, from.into()));
    }

    /// Stores it.
    pub fn store(self, out: &mut Listing, to: Address) {
        out.push(Target::Avr.store(to.into(), self));
    }
}

/// A pair of registers that can address data.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[expect(missing_docs, reason = "they have no other names")]
pub enum Pointer {
    X = 26,
    Y = 28,
    Z = 30,
}

impl Pointer {
    /// The largest displacement of LDD and STD, and the largest step of ADIW and SBIW.
    pub const REACH: usize = 63;

    /// Its low register.
    pub fn low(self) -> Register {
        Register(self as u8)
    }

    /// Its high register.
    pub fn high(self) -> Register {
        Register(self as u8 + 1)
    }

    /// Both.
    pub fn word(self) -> Word<2> {
        Word([self.low(), self.high()])
    }

    /// The byte that it points at.
    pub fn pointee(self) -> Operand<Register> {
        Operand::Indirect(self.low())
    }

    /// Points at `symbol`.
    pub fn set(self, out: &mut Listing, symbol: &'static str) {
        emit!(out, Ldi, self.low(), Operand::Low(Symbol(symbol, 0)));
        emit!(out, Ldi, self.high(), Operand::High(Symbol(symbol, 0)));
    }

    /// Moves by `bytes` in two cycles, and changes the flags.
    pub fn advance(self, out: &mut impl Assembler<Register>, bytes: isize) {
        if bytes.unsigned_abs() > Self::REACH {
            self.word().add_constant(out, bytes as u64);
        } else if bytes > 0 {
            emit!(out, Adiw, self.low(), bytes.unsigned_abs());
        } else if bytes < 0 {
            emit!(out, Sbiw, self.low(), bytes.unsigned_abs());
        }
    }
}

/// A place in RAM. Each kind takes two cycles to load or store.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Address {
    /// A symbol and an offset. Needs no pointer, but twice the flash.
    Static(&'static str, usize),
    /// Y or Z and a displacement.
    Displaced(Pointer, usize),
    /// Wherever the pointer is; each access moves it on by a byte.
    Next(Pointer),
}

impl Add<usize> for Address {
    type Output = Self;

    fn add(self, bytes: usize) -> Self {
        match self {
            Self::Static(symbol, offset) => Self::Static(symbol, offset + bytes),
            Self::Displaced(pointer, offset) => Self::Displaced(pointer, offset + bytes),
            Self::Next(_) => self,
        }
    }
}

impl From<Address> for Operand<Register> {
    fn from(address: Address) -> Self {
        match address {
            Address::Static(name, offset) => Self::Static(Symbol(name, offset)),
            Address::Displaced(pointer, offset) => Self::Displaced(pointer.low(), offset),
            Address::Next(pointer) => Self::Next(pointer.low()),
        }
    }
}

impl<const N: usize> Word<N> {
    /// `N` registers in a row.
    pub fn starting_at(first: u8) -> Self {
        Self(std::array::from_fn(|byte| Register(first + byte as u8)))
    }

    /// Loads it, the lowest byte first.
    pub fn load(self, out: &mut Listing, from: Address) {
        for (byte, register) in self.0.into_iter().enumerate() {
            register.load(out, from + byte);
        }
    }

    /// Stores it likewise.
    pub fn store(self, out: &mut Listing, to: Address) {
        for (byte, register) in self.0.into_iter().enumerate() {
            register.store(out, to + byte);
        }
    }

    /// Copies a word that shares no register with this one, by pairs where they line up.
    pub fn copy(self, out: &mut Listing, source: Self) {
        let moves: Vec<_> = self.0.into_iter().zip(source.0).collect();
        let paired = |low: (Register, Register), high: (Register, Register)| {
            low.0.pairs_with(high.0) && low.1.pairs_with(high.1)
        };
        for &(to, from) in &moves {
            if moves.iter().any(|&high| paired((to, from), high)) {
                emit!(out, Movw, to, from);
            } else if !moves.iter().any(|&low| paired(low, (to, from))) {
                emit!(out, Mov, to, from);
            }
        }
    }
}

//! The domain in which whatever is unknown counts as 0, so that `table[index]` is `table`.

use std::ops::{Add, BitAnd, BitOr, BitXor, Mul, Shl, Shr, Sub};

use super::{Reference, Way};
use crate::bits::operators;
use crate::engine::State;
use crate::isa::{Control, Domain, Isa, Request, StackChange, Trap, Value, Width};
use crate::{Flow, Space};

/// More than any instruction set has.
pub(super) const REGISTERS: usize = 40;
/// An unknown part that is no larger is an index, and no pointer.
const LARGEST_INDEX: u32 = 0xfff;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Guess {
    value: u32,
    /// The bits into which something unknown went, other than by a carry.
    unknown: u32,
    is_exact: bool,
    /// The register that it has just been read from.
    source: Option<u8>,
}

impl Guess {
    pub fn any(bits: u32) -> Self {
        Self {
            value: 0,
            unknown: bits,
            is_exact: false,
            source: None,
        }
    }

    pub fn exact(self) -> Option<u32> {
        self.is_exact.then_some(self.value)
    }

    pub fn is_unknown(self) -> bool {
        !self.is_exact && self.value == 0 && self.unknown != 0
    }

    /// What holds whichever of the two it is.
    pub fn or(self, other: Self) -> Self {
        let bits = |guess: Self| guess.value | guess.unknown;
        let highest = (bits(self) | bits(other)).leading_zeros();
        match self == other {
            true => self,
            false => Self::any(u32::MAX.unbounded_shr(highest)),
        }
    }

    fn with(self, other: Self, value: u32, unknown: u32) -> Self {
        Self {
            value,
            unknown,
            is_exact: self.is_exact && other.is_exact,
            source: None,
        }
    }

    fn mixed(self, other: Self, operation: fn(u32, u32) -> u32) -> Self {
        let value = operation(self.value, other.value);
        self.with(other, value, self.unknown | other.unknown)
    }

    fn masked(self, mask: Self) -> Self {
        let possible = |guess: Self| guess.exact().unwrap_or(u32::MAX);
        let unknown = (self.unknown | mask.unknown) & possible(self) & possible(mask);
        self.with(mask, self.value & mask.value, unknown)
    }
}

impl From<u32> for Guess {
    fn from(value: u32) -> Self {
        Self {
            value,
            unknown: 0,
            is_exact: true,
            source: None,
        }
    }
}

impl Value for Guess {
    fn is_zero(self) -> Self {
        self.with(self, (self.value == 0).into(), 0)
    }
}

operators! { Guess:
    Add add |a, b| a.mixed(b, u32::wrapping_add);
    Sub sub |a, b| a.mixed(b, u32::wrapping_sub);
    Mul mul |a, b| a.mixed(b, u32::wrapping_mul);
    BitOr bitor |a, b| a.mixed(b, u32::bitor);
    BitAnd bitand |a, b| a.masked(b);
    BitXor bitxor |a, b| match a.source {
        Some(_) if a.source == b.source => 0.into(),
        _ => a.mixed(b, u32::bitxor),
    };
}

impl Shl<u32> for Guess {
    type Output = Self;

    fn shl(self, by: u32) -> Self {
        self.with(
            self,
            self.value.wrapping_shl(by),
            self.unknown.wrapping_shl(by),
        )
    }
}

impl Shr<u32> for Guess {
    type Output = Self;

    fn shr(self, by: u32) -> Self {
        self.with(
            self,
            self.value.wrapping_shr(by),
            self.unknown.wrapping_shr(by),
        )
    }
}

pub type Registers = [Guess; REGISTERS];

/// Runs instructions on guesses.
pub struct Guesser<'a> {
    pub(super) registers: Registers,
    pub(super) flags: [Guess; 16],
    /// Of the instruction.
    pub(super) address: u32,
    pub(super) found: &'a mut dyn FnMut(Reference),
}

impl Guesser<'_> {
    fn note(&mut self, space: Space, address: Guess, is_store: bool) {
        let way = match address.unknown {
            _ if address.is_exact => Way::Exact,
            ..=LARGEST_INDEX => Way::Indexed,
            _ => Way::Offset,
        };
        let address = space.at(address.value);
        (self.found)(Reference {
            address,
            way,
            stored_by: is_store.then_some(self.address),
        });
    }
}

impl Domain for Guesser<'_> {
    type Value = Guess;

    fn register(&mut self, index: u8) -> Guess {
        Guess {
            source: Some(index),
            ..self.registers[usize::from(index) % REGISTERS]
        }
    }

    fn set_register(&mut self, index: u8, value: Guess) {
        let source = None;
        self.registers[usize::from(index) % REGISTERS] = Guess { source, ..value };
    }

    fn flag(&mut self, flag: u8) -> Guess {
        self.flags[usize::from(flag % 16)]
    }

    fn set_flag(&mut self, flag: u8, value: impl FnOnce(&mut Self) -> Guess) {
        let value = value(self);
        self.flags[usize::from(flag % 16)] = value.with(value, value.value, 0);
    }

    fn load(&mut self, width: Width, address: Guess) -> Result<Guess, Trap> {
        self.note(Space::Data, address, false);
        Ok(Guess::any(width.mask()))
    }

    fn store(&mut self, _: Width, address: Guess, _: Guess) -> Result<(), Trap> {
        self.note(Space::Data, address, true);
        Ok(())
    }

    fn load_program(&mut self, address: Guess) -> Result<Guess, Trap> {
        self.note(Space::Program, address, false);
        Ok(Guess::any(0xff))
    }

    fn resolve(&self, address: Guess) -> Option<u32> {
        address.exact()
    }

    fn move_stack(&mut self, _: StackChange, _: Guess) {}

    fn request(&mut self, _: Request, _: Guess) -> Result<(), Trap> {
        Ok(())
    }
}

/// An instruction set, with its types erased.
pub trait Interpreter {
    /// Registers of which nothing is known.
    fn unknown_registers(&self) -> Registers;

    /// Runs the instruction at `address`. Returns its flow, as far as constants decide it, and
    /// the address after it.
    fn guess(&self, state: &State, address: u32, guesser: &mut Guesser) -> Option<(Flow, u32)>;
}

impl<I: Isa> Interpreter for I {
    fn unknown_registers(&self) -> Registers {
        std::array::from_fn(|index| Guess::any(self.register_bits(index as u8)))
    }

    fn guess(&self, state: &State, address: u32, guesser: &mut Guesser) -> Option<(Flow, u32)> {
        let decoded = self.decode(address, &|at| state.fetch(at)).ok()?;
        guesser.address = address;
        let control = self.execute(guesser, decoded.opcode, &decoded.operands);
        let computed = match control {
            Ok(Control::Goto(value) | Control::TakenIf(value)) => value.exact(),
            _ => None,
        };
        let target = decoded.flow.target().or(computed);
        let flow = match (decoded.flow, computed) {
            (Flow::Branch(_), Some(0)) => Flow::Next,
            (Flow::Branch(_), Some(_)) | (Flow::Jump(_), _) => Flow::Jump(target),
            (Flow::Call { pushed, .. }, _) => Flow::Call { target, pushed },
            (flow, _) => flow,
        };
        Some((flow, decoded.next))
    }
}

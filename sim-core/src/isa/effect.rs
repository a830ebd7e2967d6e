//! What one instruction does, as data that needs no knowledge of its instruction set.

use std::cell::RefCell;
use std::ops::{Add, BitAnd, BitOr, BitXor, Mul, Shl, Shr, Sub};

use super::{Control, Decoded, Domain, Isa, Request, StackChange, Trap, Value, Width};
use crate::bits::operators;
use crate::{Flow, InstructionClass};

/// An operation of [`Value`].
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
#[allow(missing_docs, reason = "each is the operator of its name")]
pub enum Operator {
    Add,
    Sub,
    Mul,
    And,
    Or,
    Xor,
    Shl,
    Shr,
}

impl Operator {
    /// Its result for two numbers.
    pub fn apply(self, a: u32, b: u32) -> u32 {
        match self {
            Self::Add => a.wrapping_add(b),
            Self::Sub => a.wrapping_sub(b),
            Self::Mul => a.wrapping_mul(b),
            Self::And => a & b,
            Self::Or => a | b,
            Self::Xor => a ^ b,
            Self::Shl => a.wrapping_shl(b),
            Self::Shr => a.wrapping_shr(b),
        }
    }
}

/// A constant, or one of an [`Effect`]'s terms.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Operand {
    /// This number.
    Constant(u32),
    /// An index in [`Effect::terms`].
    Term(u32),
}

/// A value that an instruction reads or computes.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Term {
    /// A register, as it was before the instruction.
    Register(u8),
    /// Likewise a flag.
    Flag(u8),
    /// From this address of data space.
    Load(Width, Operand),
    /// A byte from this address of program space.
    LoadProgram(Operand),
    /// See [`Value::is_zero`].
    IsZero(Operand),
    /// The second operand of a shift is a constant.
    Binary(Operator, Operand, Operand),
}

/// One run of [`Isa::execute`], written down. A pointer is taken to lead to memory, although on
/// some chips it can lead to a register.
#[derive(Debug, Clone)]
pub struct Effect {
    /// Each refers only to earlier ones. Some may be of no use.
    pub terms: Vec<Term>,
    /// The registers that it writes, each once.
    pub registers: Vec<(u8, Operand)>,
    /// Likewise the flags.
    pub flags: Vec<(u8, Operand)>,
    /// Each with its address and its value.
    pub stores: Vec<(Width, Operand, Operand)>,
    /// `None` if the instruction cannot be run on unknown values, so that all this is incomplete.
    pub control: Option<Control<Operand>>,
    /// Whether it may make a [`Request`].
    pub makes_request: bool,
    /// Where it can go.
    pub flow: Flow,
    /// The address of the following instruction.
    pub next: u32,
    /// Its size in bytes.
    pub length: u8,
    /// Its cycles, unless it is a branch that is taken.
    pub cycles: u8,
    /// Its cycles when it is a branch that is taken.
    pub taken_cycles: u8,
    /// What kind of work it is.
    pub class: InstructionClass,
}

impl Effect {
    pub(crate) fn of<I: Isa>(isa: &I, decoded: &Decoded<I>) -> Self {
        let terms = RefCell::default();
        let mut writer = Writer {
            terms: &terms,
            effect: Self {
                terms: Vec::new(),
                registers: Vec::new(),
                flags: Vec::new(),
                stores: Vec::new(),
                control: None,
                makes_request: false,
                flow: decoded.flow,
                next: decoded.next,
                length: decoded.length,
                cycles: decoded.cycles,
                taken_cycles: decoded.taken_cycles,
                class: isa.classify(decoded),
            },
        };
        let control = isa.execute(&mut writer, decoded.opcode, &decoded.operands);
        Self {
            control: control.ok().map(|control| match control {
                Control::Next => Control::Next,
                Control::TakenIf(condition) => Control::TakenIf(condition.operand()),
                Control::Goto(target) => Control::Goto(target.operand()),
            }),
            terms: terms.take(),
            ..writer.effect
        }
    }
}

type Terms = RefCell<Vec<Term>>;

#[derive(Clone, Copy)]
enum Written<'a> {
    Constant(u32),
    Term(u32, &'a Terms),
}

impl<'a> Written<'a> {
    /// Equal terms are one, so that a register can be seen to cancel itself.
    #[inline(never)]
    fn new(terms: &'a Terms, term: Term) -> Self {
        let mut all = terms.borrow_mut();
        let index = all.iter().position(|known| *known == term);
        let index = index.unwrap_or_else(|| {
            all.push(term);
            all.len() - 1
        });
        Self::Term(index as u32, terms)
    }

    fn operand(self) -> Operand {
        match self {
            Self::Constant(number) => Operand::Constant(number),
            Self::Term(index, _) => Operand::Term(index),
        }
    }

    #[inline(never)]
    fn with(self, operator: Operator, other: Self) -> Self {
        use Operator::*;
        let (a, b) = (self.operand(), other.operand());
        match (operator, self, other) {
            (_, Self::Constant(a), Self::Constant(b)) => Self::Constant(operator.apply(a, b)),
            (Sub | Xor, ..) if a == b => Self::Constant(0),
            (And | Or, ..) if a == b => self,
            (And | Mul, Self::Constant(0), _) | (And | Mul, _, Self::Constant(0)) => 0.into(),
            (_, _, Self::Constant(0)) => self,
            (Add | Or | Xor, Self::Constant(0), _) => other,
            (_, Self::Term(_, terms), _) | (_, _, Self::Term(_, terms)) => {
                Self::new(terms, Term::Binary(operator, a, b))
            }
        }
    }
}

impl From<u32> for Written<'_> {
    fn from(number: u32) -> Self {
        Self::Constant(number)
    }
}

impl Value for Written<'_> {
    fn is_zero(self) -> Self {
        match self {
            Self::Constant(number) => Self::Constant((number == 0).into()),
            Self::Term(_, terms) => Self::new(terms, Term::IsZero(self.operand())),
        }
    }
}

operators! { <'a> Written<'a>:
    Add add |a, b| a.with(Operator::Add, b);
    Sub sub |a, b| a.with(Operator::Sub, b);
    Mul mul |a, b| a.with(Operator::Mul, b);
    BitAnd bitand |a, b| a.with(Operator::And, b);
    BitOr bitor |a, b| a.with(Operator::Or, b);
    BitXor bitxor |a, b| a.with(Operator::Xor, b);
    Shl shl |a, b| a.with(Operator::Shl, b);
    Shr shr |a, b| a.with(Operator::Shr, b);
}

struct Writer<'a> {
    terms: &'a Terms,
    effect: Effect,
}

impl<'a> Writer<'a> {
    #[inline(never)]
    fn read(&self, written: &[(u8, Operand)], index: u8, before: Term) -> Written<'a> {
        match written.iter().find(|(known, _)| *known == index) {
            Some(&(_, Operand::Constant(number))) => Written::Constant(number),
            Some(&(_, Operand::Term(term))) => Written::Term(term, self.terms),
            None => Written::new(self.terms, before),
        }
    }
}

#[inline(never)]
fn write(written: &mut Vec<(u8, Operand)>, index: u8, value: Written) {
    written.retain(|(known, _)| *known != index);
    written.push((index, value.operand()));
}

impl<'a> Domain for Writer<'a> {
    type Value = Written<'a>;

    fn register(&mut self, index: u8) -> Written<'a> {
        self.read(&self.effect.registers, index, Term::Register(index))
    }

    fn set_register(&mut self, index: u8, value: Written<'a>) {
        write(&mut self.effect.registers, index, value);
    }

    fn flag(&mut self, flag: u8) -> Written<'a> {
        self.read(&self.effect.flags, flag, Term::Flag(flag))
    }

    fn set_flag(&mut self, flag: u8, value: impl FnOnce(&mut Self) -> Written<'a>) {
        let value = value(self);
        write(&mut self.effect.flags, flag, value);
    }

    fn load(&mut self, width: Width, address: Written<'a>) -> Result<Written<'a>, Trap> {
        let term = Term::Load(width, address.operand());
        Ok(Written::new(self.terms, term))
    }

    fn store(&mut self, width: Width, at: Written<'a>, value: Written<'a>) -> Result<(), Trap> {
        (self.effect.stores).push((width, at.operand(), value.operand()));
        Ok(())
    }

    fn load_program(&mut self, address: Written<'a>) -> Result<Written<'a>, Trap> {
        let term = Term::LoadProgram(address.operand());
        Ok(Written::new(self.terms, term))
    }

    fn resolve(&self, address: Written<'a>) -> Option<u32> {
        match address {
            Written::Constant(number) => Some(number),
            Written::Term(..) => None,
        }
    }

    fn move_stack(&mut self, _: StackChange, _: Written<'a>) {}

    fn request(&mut self, _: Request, condition: Written<'a>) -> Result<(), Trap> {
        self.effect.makes_request |= condition.operand() != Operand::Constant(0);
        Ok(())
    }
}

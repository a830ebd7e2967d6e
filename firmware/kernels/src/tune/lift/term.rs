//! The values that `execute` computes with while one instruction is lifted.
//!
//! They only record what is done to them. Just those that reach a register, memory or the carry
//! become part of the graph.

use std::array::from_fn;
use std::cell::{Cell, RefCell};
use std::ops::{Add, BitAnd, BitOr, BitXor, Mul, Not, Shl, Shr, Sub};

use avrhash_sim_core::isa::Value;

use super::carries;
use crate::tune::graph::{Bit, Graph, Known, Limb, Logic, byte_at, constant};

/// A set of registers and flags, a bit each.
pub type Cells = u64;

#[derive(Clone, Copy)]
pub enum Term<'a> {
    /// With the cells that it was computed from.
    Known(u32, Cells),
    Open(&'a Terms, usize),
}

#[derive(Clone, Copy, PartialEq)]
enum Operator {
    Add,
    Subtract,
    Multiply,
    Logic(Logic),
}

#[derive(Clone, Copy)]
enum Expression {
    Known(u32),
    Limb(Limb),
    Binary(Operator, usize, usize),
    /// To the left if positive.
    Shift(usize, i32),
    IsZero(usize),
}

/// The open terms of one instruction.
#[derive(Default)]
pub struct Terms {
    expressions: RefCell<Vec<Expression>>,
    /// The cells whose constants have met data.
    mixed: Cell<Cells>,
}

type Bits = [Bit; 32];

impl Terms {
    /// Ends an instruction. Returns the cells whose constants met data in it.
    pub fn finish(&self) -> Cells {
        self.expressions.borrow_mut().clear();
        self.mixed.take()
    }

    pub fn limb(&self, byte: Limb, from: Cells) -> Term<'_> {
        match Known::of(&byte).whole() {
            Some(value) => Term::Known(value.into(), from),
            None => self.open(Expression::Limb(byte)),
        }
    }

    fn open(&self, expression: Expression) -> Term<'_> {
        Term::Open(self, self.add(expression))
    }

    fn add(&self, expression: Expression) -> usize {
        let mut expressions = self.expressions.borrow_mut();
        expressions.push(expression);
        expressions.len() - 1
    }

    fn index(&self, term: Term) -> usize {
        match term {
            Term::Open(_, index) => index,
            Term::Known(value, from) => {
                self.mixed.set(self.mixed.get() | from);
                self.add(Expression::Known(value))
            }
        }
    }
}

impl Term<'_> {
    pub fn known(self) -> Option<u32> {
        match self {
            Self::Known(value, _) => Some(value),
            Self::Open(..) => None,
        }
    }

    /// The lowest first.
    pub fn bits(self, graph: &mut Graph) -> Bits {
        match self {
            Self::Known(value, _) => constant_bits(value),
            Self::Open(terms, index) => evaluate(&terms.expressions.borrow(), index, graph),
        }
    }

    fn binary(self, operator: Operator, other: Self, known: fn(u32, u32) -> u32) -> Self {
        match (self, other) {
            (Self::Known(a, from), Self::Known(b, also)) => Self::Known(known(a, b), from | also),
            (Self::Open(terms, _), _) | (_, Self::Open(terms, _)) => {
                let (a, b) = (terms.index(self), terms.index(other));
                terms.open(Expression::Binary(operator, a, b))
            }
        }
    }

    fn shift(self, left: i32, known: impl Fn(u32) -> u32) -> Self {
        match self {
            Self::Known(value, from) => Self::Known(known(value), from),
            Self::Open(terms, index) => terms.open(Expression::Shift(index, left)),
        }
    }
}

fn constant_bits(value: u32) -> Bits {
    from_fn(|index| Bit::ZERO ^ (value >> index & 1 == 1))
}

/// The number, if every bit is constant.
pub fn number(bits: &[Bit]) -> Option<u32> {
    bits.iter()
        .rev()
        .try_fold(0, |all, bit| Some(all << 1 | u32::from(bit.constant()?)))
}

fn widened(low: &[Bit]) -> Bits {
    let mut bits = [Bit::ZERO; 32];
    bits[..low.len()].copy_from_slice(low);
    bits
}

/// Applies an operation to each pair of limbs, from the lowest.
fn by_limbs(
    a: &Bits,
    b: &Bits,
    width: usize,
    mut operation: impl FnMut(&Limb, &Limb) -> Limb,
) -> Bits {
    let mut result = [Bit::ZERO; 32];
    for first in (0..32).step_by(width) {
        let [a, b] = [a, b].map(|bits| {
            let mut limb = [Bit::ZERO; 16];
            limb[..width].copy_from_slice(&bits[first..first + width]);
            limb
        });
        result[first..first + width].copy_from_slice(&operation(&a, &b)[..width]);
    }
    result
}

fn evaluate(all: &[Expression], index: usize, graph: &mut Graph) -> Bits {
    let zero = constant(0);
    match all[index] {
        Expression::Known(value) => constant_bits(value),
        Expression::Limb(limb) => widened(&limb),
        Expression::IsZero(of) => {
            let bits = evaluate(all, of, graph);
            let mut set = bits.into_iter().filter(|&bit| bit != Bit::ZERO);
            widened(&[match (set.next(), set.next()) {
                (only, None) => !only.unwrap_or(Bit::ZERO),
                _ if bits.contains(&Bit::ONE) => Bit::ZERO,
                _ => Bit::UNKNOWN,
            }])
        }
        Expression::Shift(of, left) => {
            let (bits, by, mut shifted) = (
                evaluate(all, of, graph),
                left.unsigned_abs() as usize,
                [Bit::ZERO; 32],
            );
            match left > 0 {
                true => shifted[by..].copy_from_slice(&bits[..32 - by]),
                false => shifted[..32 - by].copy_from_slice(&bits[by..]),
            }
            shifted
        }
        Expression::Binary(Operator::Logic(logic), a, b) => {
            let (a, b) = (evaluate(all, a, graph), evaluate(all, b, graph));
            by_limbs(&a, &b, graph.bits, |a, b| match logic {
                Logic::And if *a == zero || *b == zero => zero,
                Logic::Or | Logic::Xor if *a == zero => *b,
                Logic::Or | Logic::Xor if *b == zero => *a,
                _ => graph.logic(logic, a, b),
            })
        }
        Expression::Binary(Operator::Multiply, a, b) => {
            let (a, b) = (evaluate(all, a, graph), evaluate(all, b, graph));
            if let Some((a, b)) = number(&a).zip(number(&b)) {
                return constant_bits(a.wrapping_mul(b));
            }
            // Only an AVR multiplies data, and it keeps 16 bits.
            let mut product = [Bit::UNKNOWN; 32];
            product[..16].copy_from_slice(&graph.product(&byte_at(&a, 0), &byte_at(&b, 0)));
            for (x, y) in [(0, 8), (8, 0)] {
                let cross = byte_at(&graph.product(&byte_at(&a, x), &byte_at(&b, y)), 0);
                let (high, _) = graph.sum(&byte_at(&product, 8), &cross, Bit::ZERO);
                product[8..16].copy_from_slice(&high[..8]);
            }
            product
        }
        Expression::Binary(operator, a, b) => {
            let (mut a, mut b, mut carry) = (a, evaluate(all, b, graph), Bit::ZERO);
            // In a + b + c, a single bit c is the carry into one adder.
            if let Expression::Binary(inner, first, second) = all[a]
                && inner == operator
                && b[1..].iter().all(|&bit| bit == Bit::ZERO)
            {
                (a, carry, b) = (first, b[0], evaluate(all, second, graph));
            }
            if operator == Operator::Subtract {
                (b, carry) = (b.map(Not::not), !carry);
            }
            by_limbs(&evaluate(all, a, graph), &b, graph.bits, |a, b| {
                let sum;
                (sum, carry) = carries::sum(graph, a, b, carry);
                sum
            })
        }
    }
}

impl From<u32> for Term<'_> {
    fn from(value: u32) -> Self {
        Self::Known(value, 0)
    }
}

impl Value for Term<'_> {
    fn is_zero(self) -> Self {
        match self {
            Self::Known(value, from) => Self::Known((value == 0).into(), from),
            Self::Open(terms, index) => terms.open(Expression::IsZero(index)),
        }
    }
}

macro_rules! recorded {
    ($($name:ident $method:ident $operator:expr, $known:path;)*) => {$(
        impl<'a, Other: Into<Term<'a>>> $name<Other> for Term<'a> {
            type Output = Self;

            fn $method(self, other: Other) -> Self {
                self.binary($operator, other.into(), $known)
            }
        }
    )*};
}

recorded! {
    Add add Operator::Add, u32::wrapping_add;
    Sub sub Operator::Subtract, u32::wrapping_sub;
    Mul mul Operator::Multiply, u32::wrapping_mul;
    BitAnd bitand Operator::Logic(Logic::And), u32::bitand;
    BitOr bitor Operator::Logic(Logic::Or), u32::bitor;
    BitXor bitxor Operator::Logic(Logic::Xor), u32::bitxor;
}

impl Shl<u32> for Term<'_> {
    type Output = Self;

    fn shl(self, by: u32) -> Self {
        self.shift(by as i32, |value| value << by)
    }
}

impl Shr<u32> for Term<'_> {
    type Output = Self;

    fn shr(self, by: u32) -> Self {
        self.shift(-(by as i32), |value| value >> by)
    }
}

//! The values that `execute` computes with while one instruction is lifted.
//!
//! They only record what is done to them. Just those that reach a register, memory or the carry
//! become part of the graph.

use std::array::from_fn;
use std::cell::{Cell, RefCell};
use std::ops::{Add, BitAnd, BitOr, BitXor, Mul, Not, Shl, Shr, Sub};

use avrhash_sim_core::isa::Value;

use crate::tune::graph::{Bit, Byte, Graph, Known, Logic, constant};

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
    Byte(Byte),
    Binary(Operator, usize, usize),
    /// To the left if positive.
    Shift(usize, i32),
    IsZero,
}

/// The open terms of one instruction.
#[derive(Default)]
pub struct Terms {
    expressions: RefCell<Vec<Expression>>,
    /// The cells whose constants have met data.
    mixed: Cell<Cells>,
}

type Bytes = [Byte; 4];

impl Terms {
    /// Ends an instruction. Returns the cells whose constants met data in it.
    pub fn finish(&self) -> Cells {
        self.expressions.borrow_mut().clear();
        self.mixed.take()
    }

    pub fn byte(&self, byte: Byte, from: Cells) -> Term<'_> {
        match Known::of(&byte).whole() {
            Some(value) => Term::Known(value.into(), from),
            None => self.open(Expression::Byte(byte)),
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

    /// Its low two bytes.
    pub fn bytes(self, graph: &mut Graph) -> [Byte; 2] {
        match self {
            Self::Known(value, _) => (value as u16).to_le_bytes().map(constant),
            Self::Open(terms, index) => {
                let [low, high, ..] = evaluate(&terms.expressions.borrow(), index, graph);
                [low, high]
            }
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

fn evaluate(all: &[Expression], index: usize, graph: &mut Graph) -> Bytes {
    let zero = [Bit::ZERO; 8];
    match all[index] {
        Expression::Known(value) => value.to_le_bytes().map(constant),
        Expression::Byte(byte) => [byte, zero, zero, zero],
        Expression::IsZero => [
            from_fn(|at| [Bit::ZERO, Bit::UNKNOWN][usize::from(at == 0)]),
            zero,
            zero,
            zero,
        ],
        Expression::Shift(of, left) => {
            let (bytes, mut shifted) = (evaluate(all, of, graph), [zero; 4]);
            let (by, bits) = (left.unsigned_abs() as usize, bytes.as_flattened());
            match left > 0 {
                true => shifted.as_flattened_mut()[by..].copy_from_slice(&bits[..32 - by]),
                false => shifted.as_flattened_mut()[..32 - by].copy_from_slice(&bits[by..]),
            }
            shifted
        }
        Expression::Binary(Operator::Logic(logic), a, b) => {
            let (a, b) = (evaluate(all, a, graph), evaluate(all, b, graph));
            from_fn(|at| match logic {
                Logic::And if a[at] == zero || b[at] == zero => zero,
                Logic::Or | Logic::Xor if a[at] == zero => b[at],
                Logic::Or | Logic::Xor if b[at] == zero => a[at],
                _ => graph.logic(logic, &a[at], &b[at]),
            })
        }
        Expression::Binary(Operator::Multiply, a, b) => {
            // No instruction keeps more than 16 bits of a product.
            let (a, b) = (evaluate(all, a, graph), evaluate(all, b, graph));
            let [low, mut high] = graph.product(&a[0], &b[0]);
            for (x, y) in [(a[0], b[1]), (a[1], b[0])] {
                let [cross, _] = graph.product(&x, &y);
                high = graph.sum(&high, &cross, Bit::ZERO).0;
            }
            [low, high, [Bit::UNKNOWN; 8], [Bit::UNKNOWN; 8]]
        }
        Expression::Binary(operator, a, b) => {
            let (mut a, mut b, mut carry) = (a, evaluate(all, b, graph), Bit::ZERO);
            // In a + b + c, a single bit c is the carry into one adder.
            if let Expression::Binary(inner, first, second) = all[a]
                && inner == operator
                && b.as_flattened()[1..].iter().all(|&bit| bit == Bit::ZERO)
            {
                (a, carry, b) = (first, b[0][0], evaluate(all, second, graph));
            }
            if operator == Operator::Subtract {
                (b, carry) = (b.map(|byte| byte.map(Not::not)), !carry);
            }
            let a = evaluate(all, a, graph);
            from_fn(|at| {
                let sum;
                (sum, carry) = graph.sum(&a[at], &b[at], carry);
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
            Self::Open(terms, _) => terms.open(Expression::IsZero),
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

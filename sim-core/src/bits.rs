//! Numbers of which only some bits are known.

use std::ops::{Add, BitAnd, BitOr, BitXor, Mul, Shl, Shr, Sub};

use crate::isa::Value;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Bits {
    /// The bits that are surely 1.
    ones: u32,
    /// The bits that may be either.
    unknown: u32,
}

impl Bits {
    /// Any number of this width.
    pub fn any(width: u32) -> Self {
        Self {
            ones: 0,
            unknown: 1u32.checked_shl(width).map_or(u32::MAX, |top| top - 1),
        }
    }

    pub fn known(self) -> Option<u32> {
        (self.unknown == 0).then_some(self.ones)
    }

    fn possible(self) -> u32 {
        self.ones | self.unknown
    }

    fn between(ones: u32, possible: u32) -> Self {
        Self {
            ones,
            unknown: possible & !ones,
        }
    }

    fn arithmetic(self, other: Self, operation: fn(u32, u32) -> u32) -> Self {
        let both = self.known().zip(other.known());
        both.map_or(Self::any(32), |(a, b)| operation(a, b).into())
    }
}

impl From<u32> for Bits {
    fn from(ones: u32) -> Self {
        Self { ones, unknown: 0 }
    }
}

impl Value for Bits {
    fn is_zero(self) -> Self {
        Self::between((self.possible() == 0).into(), (self.ones == 0).into())
    }
}

/// Gives a type operators, each from an expression in its two operands.
macro_rules! operators {
    (<$life:lifetime> $type:ty: $($operator:ident $method:ident |$a:ident, $b:ident| $result:expr;)*) => {$(
        impl<$life, Other: Into<$type>> $operator<Other> for $type {
            type Output = Self;

            fn $method(self, other: Other) -> Self {
                let ($a, $b): (Self, Self) = (self, other.into());
                $result
            }
        }
    )*};
    ($type:ty: $($rules:tt)*) => {
        operators! { <'unused> $type: $($rules)* }
    };
}
pub(crate) use operators;

operators! { Bits:
    Add add |a, b| a.arithmetic(b, u32::wrapping_add);
    Sub sub |a, b| a.arithmetic(b, u32::wrapping_sub);
    Mul mul |a, b| a.arithmetic(b, u32::wrapping_mul);
    BitAnd bitand |a, b| Bits::between(a.ones & b.ones, a.possible() & b.possible());
    BitOr bitor |a, b| Bits::between(a.ones | b.ones, a.possible() | b.possible());
    BitXor bitxor |a, b| {
        let (ones, unknown) = (a.ones ^ b.ones, a.unknown | b.unknown);
        Bits::between(ones & !unknown, ones | unknown)
    };
}

impl Shl<u32> for Bits {
    type Output = Self;

    fn shl(self, by: u32) -> Self {
        Self::between(self.ones.wrapping_shl(by), self.possible().wrapping_shl(by))
    }
}

impl Shr<u32> for Bits {
    type Output = Self;

    fn shr(self, by: u32) -> Self {
        Self::between(self.ones.wrapping_shr(by), self.possible().wrapping_shr(by))
    }
}

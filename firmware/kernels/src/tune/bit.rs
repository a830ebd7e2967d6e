//! References to bits, and limbs of them.

use std::array::from_fn;
use std::ops::{BitXor, Not};

/// A node's index. Every node comes after its operands.
pub type NodeId = usize;

/// A bit of a node, or its complement.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Bit(u32);

/// The lowest bit first. An AVR's has 0 in its upper half.
pub type Limb = [Bit; 16];
/// The index of a sum's carry out.
pub const CARRY: usize = 16;

impl Bit {
    pub const ZERO: Self = Self(0);
    pub const ONE: Self = Self(1);
    /// A flag that is not followed, because only a branch on data could use it.
    pub const UNKNOWN: Self = Self(1 << 6);

    pub fn of(node: NodeId, index: usize) -> Self {
        Self((node << 6 | index << 1) as u32)
    }

    pub fn node(self) -> NodeId {
        self.0 as usize >> 6
    }

    pub fn index(self) -> usize {
        self.0 as usize >> 1 & 31
    }

    pub fn is_inverted(self) -> bool {
        self.0 & 1 == 1
    }

    pub fn plain(self) -> Self {
        Self(self.0 & !1)
    }

    pub fn constant(self) -> Option<bool> {
        (self.0 < 2).then_some(self.0 == 1)
    }
}

impl Not for Bit {
    type Output = Self;

    fn not(self) -> Self {
        self ^ true
    }
}

impl BitXor<bool> for Bit {
    type Output = Self;

    fn bitxor(self, invert: bool) -> Self {
        Self(self.0 ^ u32::from(invert))
    }
}

pub fn constant(value: u16) -> Limb {
    from_fn(|index| Bit::ZERO ^ (value >> index & 1 == 1))
}

/// The byte from this bit on, as a limb.
pub fn byte_at(bits: &[Bit], first: usize) -> Limb {
    from_fn(|index| {
        if index < 8 {
            bits[first + index]
        } else {
            Bit::ZERO
        }
    })
}

/// The bits of a limb that are constant.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct Known {
    pub mask: u16,
    pub value: u16,
}

impl Known {
    /// Any number of so many bits.
    pub fn any(bits: usize) -> Self {
        let mask = (u32::MAX << bits) as u16;
        Self { mask, value: 0 }
    }

    pub fn of(byte: &Limb) -> Self {
        let mut known = Self::default();
        for (index, bit) in byte.iter().enumerate() {
            known.mask |= u16::from(bit.0 < 2) << index;
            known.value |= u16::from(bit.0 == 1) << index;
        }
        known
    }

    pub fn whole(self) -> Option<u16> {
        (self.mask == u16::MAX).then_some(self.value)
    }

    /// The constant bits, where they are known.
    pub(super) fn bits(self) -> [Option<Bit>; 16] {
        let value = constant(self.value);
        from_fn(|index| (self.mask >> index & 1 == 1).then_some(value[index]))
    }

    /// What holds of both.
    pub fn meet(self, other: Self) -> Self {
        let mask = self.mask & other.mask & !(self.value ^ other.value);
        let value = self.value & mask;
        Self { mask, value }
    }
}

//! The hardware multiplier: 16 by 16 bits, or MPY32. Its results are ready at once.
//!
//! It has no events, and hashes use it heavily, so it stands beside the board and not on it.

use avrhash_sim_core::isa::{self, Width};

use crate::devices::Model;

// Offsets from MPY. The first operand's address selects the operation.
const OP2: u32 = 0x08;
const RESLO: u32 = 0x0a;
const RESHI: u32 = 0x0c;
const SUMEXT: u32 = 0x0e;
const MPY32L: u32 = 0x10;
const OP2L: u32 = 0x20;
const OP2H: u32 = 0x22;
const RES0: u32 = 0x24;
const MPY32CTL0: u32 = 0x2c;

// Bits of MPY32CTL0.
const CARRY: u16 = 0x01;
const FRACTIONAL: u16 = 0x04;
const SATURATE: u16 = 0x08;
const SIGNED: u16 = 0x10;
const ACCUMULATE: u16 = 0x20;
const WIDE_FIRST: u16 = 0x40;
const WIDE_SECOND: u16 = 0x80;

#[derive(Clone, Copy, Default)]
pub struct Multiplier {
    base: u32,
    /// The size of its registers in all, which is 0 on a chip with none.
    bytes: u32,
    /// Whether a signed operation extends the sign of a byte.
    extends_bytes: bool,
    first: [u16; 2],
    second: [u16; 2],
    result: u64,
    sum_extension: u16,
    /// The 16-bit multiplier has this state too, but no register shows it.
    control: u16,
}

impl Multiplier {
    pub fn new(model: &Model) -> Self {
        let Some(instance) = model.facts.instances().find(|it| it.name == "MPY") else {
            return Self::default();
        };
        let base = model
            .facts
            .items(instance.block)
            .find_map(|item| match item {
                isa::Item::Register(register) => Some(register.address.into()),
                _ => None,
            });
        Self {
            base: base.unwrap_or(0),
            bytes: 2 + if instance.kind() == "MPY32" {
                MPY32CTL0
            } else {
                SUMEXT
            },
            extends_bytes: instance.kind() != "MPY",
            ..Self::default()
        }
    }

    /// Where its factors go and its results come from, for an audit to follow.
    pub fn addresses(&self) -> isa::Multiplier {
        let at = |offsets: &[u32]| {
            let addresses = offsets.iter().map(|offset| self.base + offset);
            addresses.filter(|&address| self.owns(address)).collect()
        };
        let wide = |operation: u32| MPY32L + 4 * operation;
        isa::Multiplier {
            first: at(&[0, 2, wide(0), wide(1)]),
            first_accumulating: at(&[4, 6, wide(2), wide(3)]),
            second: at(&[OP2, OP2L]),
            high_words: at(&[wide(0) + 2, wide(1) + 2, wide(2) + 2, wide(3) + 2, OP2H]),
            results: vec![
                at(&[RESLO, RES0]),
                at(&[RESHI, RES0 + 2]),
                at(&[RES0 + 4]),
                at(&[RES0 + 6]),
                at(&[SUMEXT]),
            ],
        }
    }

    #[inline(always)]
    pub fn owns(&self, address: u32) -> bool {
        address.wrapping_sub(self.base) < self.bytes
    }

    #[inline(always)]
    pub fn read(&self, width: Width, address: u32) -> u32 {
        let word = match (address - self.base) & !1 {
            offset @ (RESLO | RESHI) => (self.shown_result() >> (8 * (offset - RESLO))) as u16,
            offset @ RES0..MPY32CTL0 => (self.shown_result() >> (8 * (offset - RES0))) as u16,
            ..OP2 => self.first[0],
            OP2 | OP2L => self.second[0],
            OP2H => self.second[1],
            SUMEXT => self.sum_extension,
            MPY32CTL0 => self.control,
            offset => self.first[offset as usize / 2 % 2],
        };
        match width {
            Width::Word => word.into(),
            Width::Byte => word.to_le_bytes()[address as usize % 2].into(),
        }
    }

    #[inline(always)]
    pub fn write(&mut self, width: Width, address: u32, value: u16) {
        match address - self.base {
            offset if offset % 2 == 1 => {}
            offset @ ..OP2 => self.set_first(offset / 2, 0, width, value),
            offset @ MPY32L..OP2L => {
                self.set_first((offset - MPY32L) / 4, offset / 2 % 2, width, value)
            }
            offset @ (OP2 | OP2L | OP2H) => {
                self.second[usize::from(offset == OP2H)] = self.extend(width, value);
                self.set_control(WIDE_SECOND, offset != OP2);
                if offset != OP2L {
                    self.multiply();
                }
            }
            offset @ (RESLO | RESHI) => self.set_result_word(offset - RESLO, value),
            offset @ RES0..MPY32CTL0 => self.set_result_word(offset - RES0, value),
            MPY32CTL0 => self.control = value,
            _ => {}
        }
    }

    fn extend(&self, width: Width, value: u16) -> u16 {
        if self.extends_bytes && width == Width::Byte && self.has(SIGNED) {
            value as i8 as u16
        } else {
            value
        }
    }

    fn set_first(&mut self, operation: u32, half: u32, width: Width, value: u16) {
        self.set_control(SIGNED, operation & 1 != 0);
        self.set_control(ACCUMULATE, operation & 2 != 0);
        self.set_control(WIDE_FIRST, half == 1);
        self.first[half as usize] = self.extend(width, value);
    }

    fn set_result_word(&mut self, offset: u32, value: u16) {
        self.result = self.result & !(0xffff << (8 * offset)) | u64::from(value) << (8 * offset);
    }

    fn has(&self, bit: u16) -> bool {
        self.control & bit != 0
    }

    fn set_control(&mut self, bit: u16, on: bool) {
        self.control = self.control & !bit | if on { bit } else { 0 };
    }

    fn operand(&self, [low, high]: [u16; 2], wide: u16) -> i64 {
        let both = u32::from(high) << 16 | u32::from(low);
        match (self.has(wide), self.has(SIGNED)) {
            (false, false) => low.into(),
            (false, true) => (low as i16).into(),
            (true, false) => both.into(),
            (true, true) => (both as i32).into(),
        }
    }

    fn result_bits(&self) -> u32 {
        if self.has(WIDE_FIRST | WIDE_SECOND) {
            64
        } else {
            32
        }
    }

    fn multiply(&mut self) {
        let bits = self.result_bits();
        let mask = u64::MAX >> (64 - bits);
        let first = self.operand(self.first, WIDE_FIRST);
        let product = first.wrapping_mul(self.operand(self.second, WIDE_SECOND));
        let earlier = if self.has(ACCUMULATE) { self.result } else { 0 };
        let (sum, overflowed) = (product as u64 & mask).overflowing_add(earlier & mask);
        let sign = |value: u64| value >> (bits - 1) & 1 != 0;
        // MPYC is the bit above the result. In a signed sum, both terms extend their signs to it.
        let extensions = self.has(SIGNED) && sign(earlier) != (product < 0);
        let carry = (overflowed || sum > mask) != extensions;
        self.result = earlier.wrapping_add(product as u64);
        self.sum_extension = match self.has(SIGNED) {
            true if sign(sum) => 0xffff,
            true => 0,
            false => carry.into(),
        };
        self.set_control(CARRY, carry);
    }

    /// The fractional and saturation modes change only what the firmware reads.
    #[inline]
    fn shown_result(&self) -> u64 {
        if !self.has(FRACTIONAL | SATURATE) {
            return self.result;
        }
        let top = self.result_bits() - 1;
        let bit = |index: u32| self.result >> index & 1 != 0;
        let is_negative = self.has(CARRY);
        let overflows =
            bit(top) != is_negative || (self.has(FRACTIONAL) && bit(top - 1) != is_negative);
        match (self.has(SATURATE) && overflows, is_negative) {
            (true, true) => u64::MAX << top,
            (true, false) => (1 << top) - 1,
            _ => self.result << u8::from(self.has(FRACTIONAL)),
        }
    }
}

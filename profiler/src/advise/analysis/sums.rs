//! Values as sums of unknowns, in a form that makes equal values look alike.
//!
//! A mask is written with divisions: `x & 0xff` is `x - 256 * (x >> 8)`. So the carries of an
//! addition done byte by byte cancel, and a pointer shows as a base plus an offset. A sum is a
//! whole number, and stands for its low 32 bits.

use std::rc::Rc;

use avrhash_sim_core::isa::Operator;
use rustc_hash::FxHashMap;

/// A longer or larger sum becomes an unknown of its own.
const MOST_PARTS: usize = 8;
const LARGEST: i64 = 1 << 33;
const LARGEST_FACTOR: i64 = 1 << 24;

/// Equal sums are equal for every input.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Sum {
    /// Its unknowns and their factors, as an index in [`Sums`]. 0 has none.
    pub shape: u32,
    pub constant: i64,
}

impl Sum {
    pub const fn of(constant: i64) -> Self {
        Self { shape: 0, constant }
    }

    pub fn known(self) -> Option<u32> {
        (self.shape == 0).then_some(self.constant as u32)
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Unknown {
    /// What a slot held when the function was called.
    Given(u8),
    /// The stack pointer at that time.
    Stack,
    /// What a slot holds where paths meet, at this block.
    Joined(usize, u8),
    /// What this instruction last read or made, by a number of the caller's choice.
    Made(usize, u32),
    Quotient(Sum, u32),
    IsZero(Sum),
    /// The upper 16 bits of an AND.
    HighAnd(Sum, Sum),
    Result(Operator, Sum, Sum),
}

type Parts = Rc<[(u32, i64)]>;
/// The least and the greatest.
type Bounds = (i128, i128);

struct Shape {
    /// Unknowns by rising index, with their factors.
    parts: Parts,
    bounds: Bounds,
}

pub struct Sums {
    unknowns: Vec<(Unknown, Bounds)>,
    sums: FxHashMap<Unknown, Sum>,
    shapes: Vec<Shape>,
    indices: FxHashMap<Parts, u32>,
}

impl Sums {
    pub fn new() -> Self {
        let mut sums = Self {
            unknowns: Vec::new(),
            sums: FxHashMap::default(),
            shapes: Vec::new(),
            indices: FxHashMap::default(),
        };
        sums.intern(Vec::new(), 0);
        sums
    }

    /// A number from 0 to `most`.
    pub fn unknown(&mut self, unknown: Unknown, most: u32) -> Sum {
        self.unknown_within(unknown, (0, most.into()))
    }

    fn unknown_within(&mut self, unknown: Unknown, bounds: Bounds) -> Sum {
        if let Some(&sum) = self.sums.get(&unknown) {
            return sum;
        }
        self.unknowns.push((unknown, bounds));
        let sum = self.intern(vec![(self.unknowns.len() as u32 - 1, 1)], 0);
        self.sums.insert(unknown, sum);
        sum
    }

    fn intern(&mut self, parts: Vec<(u32, i64)>, constant: i64) -> Sum {
        if let Some(&shape) = self.indices.get(&parts[..]) {
            return Sum { shape, constant };
        }
        let each = parts.iter();
        let each = each.map(|&(unknown, factor)| scaled(self.unknowns[unknown as usize].1, factor));
        let bounds = each.fold((0, 0), |all, one| (all.0 + one.0, all.1 + one.1));
        let (shape, parts) = (self.shapes.len() as u32, Parts::from(parts));
        self.indices.insert(parts.clone(), shape);
        self.shapes.push(Shape { parts, bounds });
        Sum { shape, constant }
    }

    fn parts(&self, sum: Sum) -> Parts {
        self.shapes[sum.shape as usize].parts.clone()
    }

    fn bounds(&self, sum: Sum) -> Bounds {
        let ((low, high), constant) = (self.shapes[sum.shape as usize].bounds, sum.constant);
        (low + i128::from(constant), high + i128::from(constant))
    }

    /// Records bounds that hold for every input.
    fn bounded(&mut self, sum: Sum, (low, high): Bounds) -> Sum {
        let (known, constant) = (&mut self.shapes[sum.shape as usize].bounds, sum.constant);
        known.0 = known.0.max(low - i128::from(constant));
        known.1 = known.1.min(high - i128::from(constant));
        sum
    }

    /// `a + factor * b`
    pub fn add(&mut self, a: Sum, factor: i64, b: Sum) -> Sum {
        let constant = a.constant + factor * b.constant;
        if b.shape == 0 {
            return Sum { constant, ..a };
        }
        let mut parts = self.parts(a).to_vec();
        for &(unknown, own) in self.parts(b).iter() {
            match parts.binary_search_by_key(&unknown, |part| part.0) {
                Ok(at) => parts[at].1 += factor * own,
                Err(at) => parts.insert(at, (unknown, factor * own)),
            }
        }
        parts.retain(|part| part.1 != 0);
        let (one, other) = (self.bounds(a), scaled(self.bounds(b), factor));
        let sum = self.intern(parts, constant);
        self.bounded(sum, (one.0 + other.0, one.1 + other.1))
    }

    /// `a >> bits`, rounding down.
    fn quotient(&mut self, a: Sum, bits: u32) -> Sum {
        let (low, high) = self.bounds(a);
        if bits == 0 {
            return a;
        } else if low >> bits == high >> bits {
            return Sum::of((low >> bits) as i64);
        }
        // Every shift that leaves only the sign is written alike.
        let leaves_sign = |&fewer: &u32| fewer < bits && low >> fewer >= -1 && high >> fewer <= 0;
        let bits = [8, 16, 24].into_iter().find(leaves_sign).unwrap_or(bits);
        let (parts, mask) = (self.parts(a), (1 << bits) - 1);
        let (mut whole, rest): (Vec<_>, Vec<_>) = parts.iter().partition(|part| part.1 & mask == 0);
        whole
            .iter_mut()
            .for_each(|part: &mut (u32, i64)| part.1 >>= bits);
        let whole = self.intern(whole, a.constant >> bits);
        let rest = self.intern(rest, a.constant & mask);
        let rest = self.indivisible_quotient(rest, bits);
        let sum = self.add(whole, 1, rest);
        self.bounded(sum, (low >> bits, high >> bits))
    }

    fn indivisible_quotient(&mut self, a: Sum, bits: u32) -> Sum {
        let (low, high) = self.bounds(a);
        if low >> bits == high >> bits {
            return Sum::of((low >> bits) as i64);
        }
        // (x + (y >> m)) >> n is ((x << m) + y) >> (m + n).
        for &(index, factor) in self.parts(a).iter() {
            if let (inner @ Unknown::Quotient(y, more), _) = self.unknowns[index as usize]
                && factor == 1
                && bits + more <= 24
            {
                let inner = self.unknown(inner, 0);
                let x = self.add(a, -1, inner);
                let both = self.add(y, 1 << more, x);
                return self.quotient(both, bits + more);
            }
        }
        self.unknown_within(Unknown::Quotient(a, bits), (low >> bits, high >> bits))
    }

    /// The bits of `a` from `first` up to `end`, moved down.
    fn field(&mut self, a: Sum, first: u32, end: u32) -> Sum {
        let (from, above) = (self.quotient(a, first), self.quotient(a, end));
        let sum = self.add(from, -(1 << (end - first)), above);
        self.bounded(sum, (0, (1 << (end - first)) - 1))
    }

    /// The greatest that its 32 bits can be, rounded up to all ones.
    fn cover(&self, a: Sum) -> u32 {
        let (low, high) = self.bounds(a);
        let high = u32::try_from(high).ok().filter(|_| low >= 0);
        u32::MAX.unbounded_shr(high.unwrap_or(u32::MAX).leading_zeros())
    }

    /// Whether its bits under `mask`, which are the lowest, are always `bits`.
    fn ends_in(&self, a: Sum, mask: u32, bits: u32) -> bool {
        let parts = self.parts(a);
        a.constant as u32 & mask == bits && parts.iter().all(|part| part.1 as u32 & mask == 0)
    }

    pub fn is_zero(&mut self, a: Sum) -> Sum {
        match a.known() {
            Some(number) => Sum::of((number == 0).into()),
            None => self.unknown(Unknown::IsZero(a), 1),
        }
    }

    pub fn apply(&mut self, operator: Operator, a: Sum, b: Sum) -> Sum {
        if let Some((a, b)) = a.known().zip(b.known()) {
            return Sum::of(operator.apply(a, b).into());
        }
        let commutes = !matches!(operator, Operator::Sub | Operator::Shl | Operator::Shr);
        let (a, b) = if commutes && a.shape == 0 {
            (b, a)
        } else {
            (a, b)
        };
        let most = match (operator, self.exactly(operator, a, b)) {
            (_, Some(sum)) if self.is_small(sum) => return sum,
            (_, Some(sum)) => self.cover(sum),
            (Operator::And, _) => self.cover(a) & self.cover(b),
            (Operator::Or | Operator::Xor, _) => self.cover(a) | self.cover(b),
            _ => u32::MAX,
        };
        self.unknown(Unknown::Result(operator, a, b), most)
    }

    fn is_small(&self, sum: Sum) -> bool {
        let (parts, (low, high)) = (self.parts(sum), self.bounds(sum));
        let factors = parts.iter().map(|part| part.1).chain([sum.constant]);
        let mut numbers = factors.map(i128::from).chain([low, high]);
        parts.len() <= MOST_PARTS && numbers.all(|number| number.abs() <= LARGEST.into())
    }

    fn exactly(&mut self, operator: Operator, a: Sum, b: Sum) -> Option<Sum> {
        use Operator::*;
        let (zero, cover) = (Sum::of(0), self.cover(a));
        let factor = |factor: i64| (factor <= LARGEST_FACTOR).then_some(factor);
        Some(match (operator, b.known()) {
            (Add, _) => self.add(a, 1, b),
            (Sub, _) => self.add(a, -1, b),
            (Mul, Some(number)) => self.add(zero, factor(number.into())?, a),
            (Shl, Some(bits)) => self.add(zero, factor(1 << (bits % 32))?, a),
            (Shr, Some(bits)) => self.field(a, bits % 32, 32),
            (And, Some(0)) => zero,
            (And, Some(mask))
                if mask.count_zeros() == mask.leading_zeros() + mask.trailing_zeros() =>
            {
                let field = self.field(a, mask.trailing_zeros(), 32 - mask.leading_zeros());
                self.add(zero, factor(1 << mask.trailing_zeros())?, field)
            }
            // An indexed address on MSP430X is masked to 16 bits or to 20.
            (And, None) if self.ends_in(b, 0xffff, 0xffff) => {
                let low = self.field(a, 0, 16);
                let high = self.unknown(Unknown::HighAnd(a, b), 0xffff);
                self.add(low, 1 << 16, high)
            }
            (And | Or, _) if a == b => a,
            (Xor, _) if a == b => zero,
            (Or | Xor, _) if self.ends_in(b, cover, 0) || self.ends_in(a, self.cover(b), 0) => {
                self.add(a, 1, b)
            }
            (Xor, Some(ones)) if ones >= cover && ones & ones.wrapping_add(1) == 0 => {
                self.add(b, -1, a)
            }
            _ => return None,
        })
    }

    /// What is left of it modulo a power of 2.
    pub fn modulo(&mut self, a: Sum, modulus: i64) -> Sum {
        let parts = self.parts(a);
        let parts = parts.iter().map(|part| (part.0, part.1 & (modulus - 1)));
        let parts = parts.filter(|part| part.1 != 0).collect();
        self.intern(parts, a.constant & (modulus - 1))
    }

    /// Whether it comes from the function's arguments alone.
    pub fn is_given(&self, a: Sum) -> bool {
        let unknown = |part: &(u32, i64)| self.unknowns[part.0 as usize].0;
        let is_plain = |part: &(u32, i64)| matches!(unknown(part), Unknown::Given(_));
        self.parts(a).iter().all(|part| match unknown(part) {
            // Aligning a pointer halves it.
            Unknown::Quotient(inner, 1) => self.parts(inner).iter().all(is_plain),
            _ => is_plain(part),
        })
    }
}

fn scaled((low, high): Bounds, factor: i64) -> Bounds {
    let (one, other) = (low * i128::from(factor), high * i128::from(factor));
    (one.min(other), one.max(other))
}

#[cfg(test)]
mod tests;

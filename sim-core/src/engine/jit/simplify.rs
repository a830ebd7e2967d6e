//! Algebra on the graph.
//!
//! Besides the usual identities, these rules see through a pointer that is kept and moved a byte
//! at a time. Its accesses then become one base with constant offsets, and share a bounds check.

use super::graph::{Graph, Id, Node, Op, Op::*, below, smear};

impl Graph {
    /// The simplest node for `a op b`.
    pub fn binary(&mut self, op: Op, a: Id, b: Id) -> Id {
        match (self.as_constant(a), self.as_constant(b)) {
            (Some(a), Some(b)) => self.constant(op.apply(a, b)),
            (_, Some(b)) => self.by_constant(op, a, b),
            (Some(a), _) if op.commutes() => self.by_constant(op, b, a),
            _ => self.of_variables(op, a, b),
        }
    }

    /// The simplest node for `a op constant`.
    pub fn immediate(&mut self, op: Op, a: Id, constant: u32) -> Id {
        match self.as_constant(a) {
            Some(a) => self.constant(op.apply(a, constant)),
            None => self.by_constant(op, a, constant),
        }
    }

    fn of_variables(&mut self, op: Op, a: Id, b: Id) -> Id {
        if matches!(op, Add | Or | Xor)
            && let Some(rotated) = self.joined_rotation(a, b)
        {
            return rotated;
        }
        match op {
            Sub | Xor if a == b => return self.constant(0),
            And | Or | Min if a == b => return a,
            Add if a == b => return self.immediate(Shl, a, 1),
            Add => {
                if let Some((half, 1)) = self.with_constant(Shl, a) {
                    return self.unsimplified(AddTwice, b, half);
                }
            }
            Or => {
                if let Some(word) = self.rejoined(a, b) {
                    return word;
                }
            }
            _ => {}
        }
        self.unsimplified(op, a, b)
    }

    fn by_constant(&mut self, op: Op, a: Id, constant: u32) -> Id {
        let bits = self.bits(a);
        let simpler = match (op, constant) {
            (Add | Sub | Or | Xor | Shl | Shr, 0) | (Mul, 1) => Some(a),
            (Sub, _) => Some(self.immediate(Add, a, constant.wrapping_neg())),
            (Mul, _) if constant.is_power_of_two() => {
                Some(self.immediate(Shl, a, constant.ilog2()))
            }
            (Or, _) if bits & constant == 0 => Some(self.immediate(Add, a, constant)),
            (And, _) if bits & !constant == 0 => Some(a),
            (And, _) if constant > smear(bits) => {
                Some(self.immediate(And, a, constant & smear(bits)))
            }
            (Add | Or | Xor, _) => self.merged(op, a, constant),
            (And, 0xff) => (self.byte_sum(a))
                .or_else(|| self.masked_rotation(a, constant))
                .or_else(|| self.merged(op, a, constant))
                .or_else(|| self.masked(a, constant)),
            (And, _) => (self.masked_rotation(a, constant))
                .or_else(|| self.merged(op, a, constant))
                .or_else(|| self.masked(a, constant)),
            (Shr, 8) => (self.byte_sum(a).map(Self::carry_of))
                .or_else(|| self.shifted_out(a, 8))
                .or_else(|| self.high_byte(a)),
            (Shr, _) => self.shifted_out(a, constant),
            (Equal, 0) if bits == 1 => Some(self.immediate(Xor, a, 1)),
            (Equal, 0) => match self.node(a) {
                Node::Binary(Xor, left, right) => Some(self.binary(Equal, left, right)),
                _ => None,
            },
            _ => None,
        };
        simpler.unwrap_or_else(|| {
            let constant = self.constant(constant);
            self.unsimplified(op, a, constant)
        })
    }

    /// Two constants in a row, for an operation that is associative.
    fn merged(&mut self, op: Op, a: Id, constant: u32) -> Option<Id> {
        let (inner, first) = self.with_constant(op, a)?;
        Some(self.immediate(op, inner, op.apply(first, constant)))
    }

    /// A value cut to a byte or more, and perhaps made even.
    fn masked(&mut self, a: Id, mask: u32) -> Option<Id> {
        if mask < 0xff || mask | 1 != smear(mask) {
            return None;
        }
        let simpler = match self.borrowing_byte(a, mask) {
            Some(byte) => byte,
            None => self.narrowed(a, mask),
        };
        (simpler != a).then(|| self.immediate(And, simpler, mask))
    }

    /// A value that agrees with `a` in the `wanted` bits, which are contiguous.
    fn narrowed(&mut self, a: Id, wanted: u32) -> Id {
        let Node::Binary(op, left, right) = self.node(a) else {
            return a;
        };
        let span = smear(wanted);
        match (op, self.as_constant(right)) {
            (And, Some(mask)) if wanted & !mask == 0 => self.narrowed(left, wanted),
            (Or, None) if self.bits(left) & wanted == 0 => self.narrowed(right, wanted),
            (Add, Some(addend)) => {
                let carries_in = addend & below(wanted) != 0;
                let left = self.narrowed(left, if carries_in { span } else { wanted });
                let unused = span.leading_zeros();
                let nearest_zero = ((addend << unused) as i32 >> unused) as u32;
                self.immediate(Add, left, nearest_zero)
            }
            (Shr, Some(8)) if span == 0xff => {
                let word = self.narrowed(left, 0xffff);
                self.immediate(Shr, word, 8)
            }
            _ => a,
        }
    }

    /// `high + constant - borrow(low - constant)` is the high byte of one wider sum.
    fn borrowing_byte(&mut self, a: Id, mask: u32) -> Option<Id> {
        let (Node::Binary(Sub, high, borrow), 0xff) = (self.node(a), mask) else {
            return None;
        };
        let (difference, 31) = self.with_constant(Shr, borrow)? else {
            return None;
        };
        let (low, low_addend) = self.with_constant(Add, difference)?;
        if self.bits(low) > 0xff || low_addend.wrapping_neg() > 0xff {
            return None;
        }
        let (high, high_addend) = self.as_sum(high);
        let high = self.immediate(Shl, high, 8);
        let word = self.binary(Or, high, low);
        let sum = self.immediate(Add, word, (high_addend << 8).wrapping_add(low_addend));
        Some(self.immediate(Shr, sum, 8))
    }

    /// What leaves a shift through the carry does not depend on what enters, so the bytes of a
    /// wide shift need not wait for each other.
    fn shifted_out(&mut self, sum: Id, count: u32) -> Option<Id> {
        let Node::Binary(AddTwice, carry, value) = self.node(sum) else {
            return None;
        };
        let is_shift = self.bits(carry) == 1 && self.bits(value) < 1 << 31;
        is_shift.then(|| self.immediate(Shr, value, count - 1))
    }

    /// `word >> 8`, in the form that [`Graph::rejoined`] knows.
    fn high_byte(&mut self, word: Id) -> Option<Id> {
        match self.node(word) {
            Node::Binary(Or, high, low) if self.bits(low) <= 0xff => {
                let (high, shift) = self.with_constant(Shl, high)?;
                (shift == 8 && self.bits(high) <= 0xff).then_some(high)
            }
            _ => {
                let (sum, mask) = self.with_constant(And, word)?;
                self.with_constant(Add, sum)?;
                let shifted = self.immediate(Shr, sum, 8);
                Some(self.immediate(And, shifted, mask >> 8))
            }
        }
    }

    /// `high | low`, if they are the two bytes of one word.
    fn rejoined(&mut self, high: Id, low: Id) -> Option<Id> {
        let (high, 8) = self.with_constant(Shl, high)? else {
            return None;
        };
        let shifted = match self.with_constant(And, high) {
            Some((shifted, 0xff)) => shifted,
            _ if self.bits(high) <= 0xff => high,
            _ => return None,
        };
        let (word, 8) = self.with_constant(Shr, shifted)? else {
            return None;
        };
        (self.immediate(And, word, 0xff) == low).then(|| self.immediate(And, word, 0xffff))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A node's sample is computed from the node as simplified, so it must equal the plain result.
    #[test]
    fn simplifying_keeps_every_value() {
        const CONSTANTS: [u32; 10] = [0, 1, 2, 0x80, 0xfe, 0xff, 0xff, 0x100, 0xfffe, 0xffff];
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..20_000 {
            let mut graph = Graph::default();
            let inputs = [1, 0xff, 0xff, 0xffff].map(|bits| (bits, random.u32(..) & bits));
            let mut values = Vec::from(inputs.map(|(bits, value)| graph.input(bits, value)));
            for _ in 0..30 {
                let op = [Add, Add, Sub, Mul, And, And, Or, Xor, Shl, Shr, Min, Equal];
                let op = op[random.usize(..op.len())];
                let a = values[values.len() - 1 - random.usize(..4)];
                let b = match op {
                    Shl | Shr => graph.constant([1, 7, 8, 8, 8, 31][random.usize(..6)]),
                    _ if random.bool() => graph.constant(CONSTANTS[random.usize(..10)]),
                    _ => values[random.usize(..values.len())],
                };
                let result = graph.binary(op, a, b);
                let expected = op.apply(graph.sample(a), graph.sample(b));
                assert_eq!(graph.sample(result), expected);
                assert_eq!(expected & !graph.bits(result), 0);
                values.push(result);
            }
        }
    }

    #[test]
    fn a_pointer_moved_by_bytes_keeps_its_base() {
        let join = |graph: &mut Graph, high, low| {
            let high = graph.immediate(Shl, high, 8);
            graph.binary(Or, high, low)
        };
        let mut graph = Graph::default();
        let (mut high, mut low) = (graph.input(0xff, 0x10), graph.input(0xff, 0x20));
        let base = join(&mut graph, high, low);
        let mut total = 0u32;
        for step in [0xfe2f, 0x01d1, 0x0081, 0xff7e, 0x1234] {
            let difference = graph.immediate(Sub, low, step & 0xff);
            let borrow = graph.immediate(Shr, difference, 31);
            low = graph.immediate(And, difference, 0xff);
            high = graph.immediate(Sub, high, step >> 8);
            high = graph.binary(Sub, high, borrow);
            high = graph.immediate(And, high, 0xff);
            total += step;
            let moved = graph.immediate(Sub, base, total);
            let expected = graph.immediate(And, moved, 0xffff);
            assert_eq!(join(&mut graph, high, low), expected);
        }
    }
}

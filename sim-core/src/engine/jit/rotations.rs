//! Finds the rotations that small CPUs make of shifts, swaps, sums and products.

use super::graph::{Graph, Id, Node, Op, Op::*};

impl Graph {
    /// The sum of two values, if they are the two parts of a rotated byte.
    pub fn joined_rotation(&mut self, a: Id, b: Id) -> Option<Id> {
        let parts = |high, low| {
            let (byte, left) = self.as_byte_shifted_left(high)?;
            let is_rest = self.as_shifted_right(low)? == (byte, 8 - left);
            is_rest.then_some((byte, left))
        };
        let (byte, left) = parts(a, b).or_else(|| parts(b, a))?;
        Some(self.rotated(RotateByte, byte, left))
    }

    /// `a & mask`, if that is `(x << n | x >> width - n) & mask` for an `x` that fits the mask.
    pub fn masked_rotation(&mut self, a: Id, mask: u32) -> Option<Id> {
        let (op, Node::Binary(Or, a, b)) = (rotation_of(mask)?, self.node(a)) else {
            return None;
        };
        let parts = |high, low| {
            let (value, left) = self.with_constant(Shl, high)?;
            let right = mask.count_ones().checked_sub(left)?;
            let is_rest = self.with_constant(Shr, low)? == (value, right);
            (is_rest && self.bits(value) <= mask).then_some((value, left))
        };
        let (value, left) = parts(a, b).or_else(|| parts(b, a))?;
        Some(self.rotated(op, value, left))
    }

    fn rotated(&mut self, op: Op, value: Id, count: u32) -> Id {
        let (value, earlier) = self.with_constant(op, value).unwrap_or((value, 0));
        match (earlier + count) % if op == RotateByte { 8 } else { 16 } {
            0 => value,
            count => self.immediate(op, value, count),
        }
    }

    /// As `(byte << count) & 0xff`, with a count from 1 to 7.
    fn as_byte_shifted_left(&self, id: Id) -> Option<(Id, u32)> {
        let (byte, count) = match self.node(id) {
            Node::ByteSum(..) => (self.as_doubled(id)?, 1),
            Node::Binary(And, ..) => match self.with_constant(And, id)? {
                (shifted, 0xff) => self.with_constant(Shl, shifted)?,
                _ => return None,
            },
            _ => {
                let (masked, count) = self.with_constant(Shl, id)?;
                let (byte, mask) = self.with_constant(And, masked)?;
                (mask == 0xff >> count).then_some((byte, count))?
            }
        };
        (self.bits(byte) <= 0xff && (1..8).contains(&count)).then_some((byte, count))
    }

    /// As `value >> count`.
    fn as_shifted_right(&self, id: Id) -> Option<(Id, u32)> {
        if self.node(id) == Node::Carry {
            return Some((self.as_doubled(id - 1)?, 7));
        }
        let (value, count) = self.with_constant(Shr, id)?;
        match self.with_constant(Shl, value) {
            Some((inner, left)) if left < count && self.bits(inner).leading_zeros() >= left => {
                Some((inner, count - left))
            }
            _ => Some((value, count)),
        }
    }

    /// The byte that a sum adds to itself, with no carry.
    fn as_doubled(&self, sum: Id) -> Option<Id> {
        match self.node(sum) {
            Node::ByteSum(a, b, carry) if a == b && self.as_constant(carry).is_some() => Some(a),
            _ => None,
        }
    }
}

fn rotation_of(mask: u32) -> Option<Op> {
    match mask {
        0xff => Some(RotateByte),
        0xffff => Some(RotateWord),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use std::cell::RefCell;

    use super::super::term::Term;
    use super::*;

    type Idiom = for<'a> fn(Term<'a>) -> Term<'a>;

    fn assert_rotates(op: Op, mask: u32, count: u32, idiom: impl Fn(Term) -> Term) {
        for value in [0, 1, 0x8080, 0x5aa7, 0xffff] {
            let graph = RefCell::new(Graph::default());
            let input = graph.borrow_mut().input(mask, value & mask);
            let result = idiom(Term::Node(&graph, input)).id(&graph);
            let graph = graph.into_inner();
            assert_eq!(graph.with_constant(op, result), Some((input, count)));
            assert_eq!(graph.sample(result), op.apply(value & mask, count));
        }
    }

    #[test]
    fn each_way_to_rotate_becomes_one_operation() {
        let swap: Idiom = |x| ((x << 4u32) | (x >> 4u32)) & 0xffu32;
        let add_carry: Idiom = |x| (((x + x) & 0xffu32) + ((x + x) >> 8u32)) & 0xffu32;
        let shift_in: Idiom = |x| ((x & 1u32) << 7u32) | (x >> 1u32);
        assert_rotates(RotateByte, 0xff, 4, swap);
        assert_rotates(RotateByte, 0xff, 1, add_carry);
        assert_rotates(RotateByte, 0xff, 7, shift_in);
        assert_rotates(RotateByte, 0xff, 5, |x| add_carry(swap(x)));
        for count in 1..8 {
            assert_rotates(RotateByte, 0xff, count, |x| {
                let product = (x * (1u32 << count)) & 0xffffu32;
                (product & 0xffu32) | ((product >> 8u32) & 0xffu32)
            });
        }
        assert_rotates(RotateWord, 0xffff, 8, |x| {
            ((x << 8u32) | (x >> 8u32)) & 0xffffu32
        });
    }
}

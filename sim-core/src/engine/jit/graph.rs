//! The values that a block computes, as a graph in which equal expressions are one node.

use rustc_hash::FxHashMap;

/// The index of a node. Operands come before their users.
pub type Id = u32;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Op {
    Add,
    /// `a + 2 * b`: a shift through the carry, and one instruction on the host.
    AddTwice,
    Sub,
    Mul,
    And,
    Or,
    Xor,
    /// By a constant below 32.
    Shl,
    /// By a constant below 32.
    Shr,
    /// Of a value that fits a byte, to the left by a constant.
    RotateByte,
    /// Likewise.
    RotateWord,
    Min,
    /// 1 or 0.
    Equal,
}

impl Op {
    pub fn apply(self, a: u32, b: u32) -> u32 {
        match self {
            Self::Add => a.wrapping_add(b),
            Self::AddTwice => a.wrapping_add(b << 1),
            Self::Sub => a.wrapping_sub(b),
            Self::Mul => a.wrapping_mul(b),
            Self::And => a & b,
            Self::Or => a | b,
            Self::Xor => a ^ b,
            Self::Shl => a.wrapping_shl(b),
            Self::Shr => a.wrapping_shr(b),
            Self::RotateByte => (a as u8).rotate_left(b).into(),
            Self::RotateWord => (a as u16).rotate_left(b).into(),
            Self::Min => a.min(b),
            Self::Equal => (a == b).into(),
        }
    }

    pub fn commutes(self) -> bool {
        use Op::*;
        matches!(self, Add | Mul | And | Or | Xor | Min | Equal)
    }

    /// The bits that the result can have, given those that the operands can have.
    fn bits(self, a: u32, b: u32) -> u32 {
        match self {
            Self::Add => smear(a.saturating_add(b)),
            Self::AddTwice => smear(a.saturating_add(b).saturating_add(b)),
            Self::Sub => u32::MAX,
            Self::Mul => smear(a.saturating_mul(b)),
            Self::And | Self::Shl | Self::Shr => self.apply(a, b),
            Self::RotateByte | Self::RotateWord => self.apply(a, b),
            Self::Or | Self::Xor | Self::Min => a | b,
            Self::Equal => 1,
        }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Node {
    Constant(u32),
    /// Read from a register, a flag or memory.
    Input,
    Binary(Op, Id, Id),
    /// Of two bytes and a carry, which is 0 if it is constant.
    ByteSum(Id, Id, Id),
    /// What comes out of the [`Node::ByteSum`] just before it.
    Carry,
}

struct Facts {
    node: Node,
    bits: u32,
    sample: u32,
}

#[derive(Default)]
pub struct Graph {
    facts: Vec<Facts>,
    ids: FxHashMap<Node, Id>,
}

impl Graph {
    /// The id that the next node will get.
    pub fn end(&self) -> Id {
        self.facts.len() as Id
    }

    pub fn node(&self, id: Id) -> Node {
        self.facts[id as usize].node
    }

    /// The bits that the value can have.
    pub fn bits(&self, id: Id) -> u32 {
        self.facts[id as usize].bits
    }

    /// Roughly what the value would be if the block ran now. It is only good for guesses.
    pub fn sample(&self, id: Id) -> u32 {
        self.facts[id as usize].sample
    }

    pub fn as_constant(&self, id: Id) -> Option<u32> {
        match self.node(id) {
            Node::Constant(number) => Some(number),
            _ => None,
        }
    }

    /// The operands, if the value is an `op` of something and a constant.
    pub fn with_constant(&self, op: Op, id: Id) -> Option<(Id, u32)> {
        match self.node(id) {
            Node::Binary(found, a, b) if found == op => Some((a, self.as_constant(b)?)),
            _ => None,
        }
    }

    /// The value as something plus a constant.
    pub fn as_sum(&self, id: Id) -> (Id, u32) {
        self.with_constant(Op::Add, id).unwrap_or((id, 0))
    }

    pub fn input(&mut self, bits: u32, sample: u32) -> Id {
        let node = Node::Input;
        self.facts.push(Facts { node, bits, sample });
        self.end() - 1
    }

    pub fn constant(&mut self, number: u32) -> Id {
        self.intern(Node::Constant(number), number, number)
    }

    /// The operation as it stands, unless its result must be zero.
    pub fn unsimplified(&mut self, op: Op, a: Id, b: Id) -> Id {
        let sample = op.apply(self.sample(a), self.sample(b));
        match op.bits(self.bits(a), self.bits(b)) {
            0 => self.constant(0),
            bits => self.intern(Node::Binary(op, a, b), bits, sample),
        }
    }

    pub fn add_bytes(&mut self, a: Id, b: Id, carry: Id) -> Id {
        let nine_bits = self.sample(a) + self.sample(b) + self.sample(carry);
        let id = self.intern(Node::ByteSum(a, b, carry), 0xff, nine_bits & 0xff);
        if Self::carry_of(id) == self.end() {
            let (node, bits, sample) = (Node::Carry, 1, nine_bits >> 8);
            self.facts.push(Facts { node, bits, sample });
        }
        id
    }

    pub fn carry_of(sum: Id) -> Id {
        sum + 1
    }

    /// The values that a value is computed from.
    pub fn operands(&self, id: Id) -> [Option<Id>; 3] {
        match self.node(id) {
            Node::Binary(_, a, b) => [Some(a), Some(b), None],
            Node::ByteSum(a, b, carry) => [a, b, carry].map(Some),
            _ => [None; 3],
        }
    }

    fn intern(&mut self, node: Node, bits: u32, sample: u32) -> Id {
        *self.ids.entry(node).or_insert_with(|| {
            self.facts.push(Facts { node, bits, sample });
            self.facts.len() as Id - 1
        })
    }
}

/// Sets every bit below the highest.
pub fn smear(bits: u32) -> u32 {
    u32::MAX.unbounded_shr(bits.leading_zeros())
}

/// The bits below the lowest.
pub fn below(bits: u32) -> u32 {
    !bits & bits.wrapping_sub(1)
}

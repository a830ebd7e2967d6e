//! A block as tasks on unlimited registers. A task's steps stay together, as a carry needs.

use arrayvec::ArrayVec;

use crate::compiler::{Op, Target};
use crate::tune::location::Location;
use crate::tune::structure::{Anchor, Place};

/// A limb that is computed once, by its index.
pub type Value = usize;

/// So many limbs share one computed address.
pub const MOST_INDEXED: usize = 4;

/// Where a value is at the start.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Start {
    Computed,
    Constant(u16),
    Home(Place),
    /// In this column of one of [`Tasks::constants`].
    Parameter(usize, usize),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Action {
    /// Changes a copy of its first operand, by any second one.
    Change(Op),
    /// BST of this bit, or an MSP430's BIT with this mask, which sets the carry.
    TakeBit(u8),
    /// BLD
    PutBit(u8),
    /// The carry in every bit. It stays as it is.
    SpreadCarry,
    Multiply,
    /// XORs its operand into its result, in any order with the others that do.
    Absorb,
    /// Leaves its operand in this one of [`Tasks::outputs`].
    Store(usize),
    /// Adds its first operands to an address, and loads its results or stores its other operands
    /// there, as this one of [`Tasks::indexed`] says.
    Indexed(usize),
}

#[derive(Debug, Clone)]
pub struct Step {
    pub action: Action,
    pub reads: ArrayVec<Value, { 2 + MOST_INDEXED }>,
    pub writes: ArrayVec<Value, MOST_INDEXED>,
}

impl Step {
    pub fn new(action: Action, reads: &[Value], writes: &[Value]) -> Self {
        Self {
            action,
            reads: reads.iter().copied().collect(),
            writes: writes.iter().copied().collect(),
        }
    }
}

#[derive(Debug, Clone)]
pub struct Task {
    pub steps: Vec<Step>,
    /// For a comment, if it is worth one: what it does, and to how many bits.
    pub title: Option<(&'static str, usize)>,
    /// The tasks that must read what it overwrites.
    pub after: Vec<usize>,
}

#[derive(Debug, Clone)]
pub struct Output {
    pub value: Value,
    pub place: Place,
    /// If it is the same in every pass.
    pub location: Option<Location>,
    /// The inputs whose homes it overwrites in some pass.
    pub clobbers: Vec<Value>,
}

#[derive(Debug, Clone)]
pub struct Indexed {
    pub start: Place,
    pub index_limbs: usize,
    pub offsets: Vec<i32>,
    pub clobbers: Vec<Value>,
}

/// A table in flash with a row for each pass.
#[derive(Debug, Clone)]
pub struct Constants {
    pub anchor: Anchor,
    pub columns: Vec<Vec<u16>>,
}

#[derive(Debug, Clone)]
pub struct Tasks {
    pub target: Target,
    pub values: Vec<Start>,
    /// In the order of the old code, which is a valid one.
    pub tasks: Vec<Task>,
    pub outputs: Vec<Output>,
    pub indexed: Vec<Indexed>,
    pub constants: Vec<Constants>,
    /// The inputs that lie in the same location in every pass.
    pub fixed_inputs: Vec<(Location, Value)>,
}

impl Tasks {
    pub fn new(target: Target) -> Self {
        Self {
            target,
            values: Vec::new(),
            tasks: Vec::new(),
            outputs: Vec::new(),
            indexed: Vec::new(),
            constants: Vec::new(),
            fixed_inputs: Vec::new(),
        }
    }

    pub fn value(&mut self, start: Start) -> Value {
        self.values.push(start);
        self.values.len() - 1
    }

    pub fn task(&mut self, steps: Vec<Step>, title: Option<(&'static str, usize)>) -> usize {
        let after = Vec::new();
        self.tasks.push(Task {
            steps,
            title,
            after,
        });
        self.tasks.len() - 1
    }

    /// Adds an output, and the task that stores it.
    pub fn store(&mut self, output: Output) -> usize {
        let step = Step::new(Action::Store(self.outputs.len()), &[output.value], &[]);
        self.outputs.push(output);
        self.task(vec![step], None)
    }
}

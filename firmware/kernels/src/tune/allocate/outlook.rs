//! What lies ahead of each value, once the steps are in order.

use crate::compiler::{Op, Target};
use crate::tune::lower::{Action, Start, Step, Value};
use crate::tune::schedule::Sequence;

/// The number of a step. The block's end counts as one more.
pub type Time = u32;
pub const NEVER: Time = Time::MAX;

#[derive(Clone, Copy)]
pub struct Outlook {
    pub first_read: Time,
    pub last_read: Time,
    pub made: Time,
    /// The register in which it, or a value that takes over from it, must end the block.
    pub goal: Option<u8>,
    /// Whether it, or such a value, meets an instruction that takes a constant.
    pub takes_constant: bool,
    /// One of the outputs that it is.
    pub output: Option<usize>,
}

pub struct Future {
    pub values: Vec<Outlook>,
    /// For each operand of each step, when it is read next.
    pub next_reads: Vec<[Time; 6]>,
    pub next_multiply: Vec<Time>,
    /// For each output, when it is stored, and the first step at which its place is free.
    pub stored_at: Vec<Time>,
    pub free_from: Vec<Time>,
}

/// The form of an instruction that takes a constant for its second operand.
pub fn with_constant(target: Target, op: Op) -> Option<Op> {
    Some(match op {
        _ if target == Target::Msp430 => op,
        Op::And => Op::Andi,
        Op::Or => Op::Ori,
        Op::Sub => Op::Subi,
        Op::Sbc => Op::Sbci,
        _ => return None,
    })
}

/// The operands whose register can take the result.
pub fn changeable(step: &Step) -> &[Value] {
    match step.action {
        Action::Change(Op::Sub | Op::Sbc | Op::Subc | Op::Bic) => &step.reads[..1],
        Action::Change(_) | Action::PutBit(_) => &step.reads,
        _ => &[],
    }
}

impl Future {
    pub fn of(sequence: &Sequence) -> Self {
        let (steps, end) = (&sequence.steps, sequence.steps.len() as Time);
        let unused = Outlook {
            first_read: NEVER,
            last_read: 0,
            made: 0,
            goal: None,
            takes_constant: false,
            output: None,
        };
        let mut future = Self {
            values: vec![unused; sequence.values.len()],
            next_reads: vec![[NEVER; 6]; steps.len()],
            next_multiply: vec![NEVER; steps.len() + 1],
            stored_at: vec![NEVER; sequence.outputs()],
            free_from: vec![NEVER; sequence.outputs()],
        };
        for &(value, register) in &sequence.goals {
            let outlook = &mut future.values[value];
            (outlook.first_read, outlook.last_read, outlook.goal) = (end, end, Some(register));
        }
        for (time, step) in steps.iter().enumerate().rev() {
            future.look_back(sequence, time, step);
        }
        for output in (0..sequence.outputs()).filter(|&it| future.stored_at[it] != NEVER) {
            let busy_until = |&value: &Value| match sequence.values[value] {
                Start::Home(_) => future.values[value].last_read + 1,
                _ => future.values[value].made + 1,
            };
            let clobbers = sequence.output(output).clobbers.iter();
            future.free_from[output] = clobbers.map(busy_until).max().unwrap_or(0);
        }
        future
    }

    fn look_back(&mut self, sequence: &Sequence, at: usize, step: &Step) {
        let time = at as Time;
        self.next_multiply[at] = match step.action {
            Action::Multiply => time,
            _ => self.next_multiply[at + 1],
        };
        step.writes
            .iter()
            .for_each(|&it| self.values[it].made = time);
        let is_constant = |&it: &Value| matches!(sequence.values[it], Start::Constant(_));
        let takes_constant = matches!(step.action, Action::Change(op) if with_constant(sequence.tasks.target, op).is_some())
            && step.reads.iter().any(is_constant);
        for &result in step.writes.iter().take(1) {
            self.values[result].takes_constant |= takes_constant;
            let heir = self.values[result];
            for &operand in changeable(step) {
                let outlook = &mut self.values[operand];
                if outlook.first_read == NEVER {
                    (outlook.goal, outlook.takes_constant) = (heir.goal, heir.takes_constant);
                }
            }
        }
        if let Action::Store(output) = step.action {
            self.stored_at[output] = time;
            self.values[step.reads[0]].output = Some(output);
        }
        for (next, &value) in self.next_reads[at].iter_mut().zip(&step.reads) {
            *next = self.values[value].first_read;
        }
        for &value in &step.reads {
            let outlook = &mut self.values[value];
            (outlook.first_read, outlook.last_read) = (time, outlook.last_read.max(time));
        }
    }
}

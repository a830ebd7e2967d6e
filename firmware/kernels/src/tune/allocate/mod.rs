//! Gives a block real registers, by Belady's rule.
//!
//! The generators' allocator keeps a whole state in one small frame. Here the registers are a
//! cache of the old code's memory: a value is loaded from its home, and spilled to the home that
//! it will have, or to one that is empty just then.

mod homes;
mod outlook;
mod registers;

use outlook::{Future, NEVER, Time, changeable, with_constant};

use super::convention::Convention;
use super::emit::Line;
use super::lower::{Action, Start, Step, Value};
use super::schedule::Sequence;
use super::structure::{Origin, Place};
use crate::compiler::target::Registers;
use crate::compiler::{Instruction, Op, Operand, Register, Target};

/// Those that MUL writes.
const PRODUCT: Registers = 3;

#[derive(Debug, Clone, Copy)]
pub struct Policy {
    pub registers: Registers,
    /// What freeing a register is worth if that takes no store, in quarters of one that does.
    pub clean_weight: u64,
    /// Whether it spills into the caller's buffers, where results will be stored later.
    pub borrows_buffers: bool,
}

#[derive(Default)]
pub struct Allocation {
    pub lines: Vec<Line>,
    pub changed_registers: Registers,
    /// For each table of constants, its columns in the order in which they are loaded.
    pub columns: Vec<Vec<usize>>,
}

/// Where a value is now.
#[derive(Clone, Copy)]
struct Whereabouts {
    registers: Registers,
    home: Option<Place>,
    next_read: Time,
    last_read: Time,
}

struct Allocator<'a> {
    target: Target,
    convention: &'static Convention,
    sequence: &'a Sequence<'a>,
    future: &'a Future,
    policy: Policy,
    /// For each step, a bit for each operand that will be evicted before it is read again.
    departures: &'a mut [u8],
    values: Vec<Whereabouts>,
    holders: [Value; 32],
    occupied: Registers,
    /// The registers that this step needs.
    locked: Registers,
    /// The registers that values must end in.
    goals: Registers,
    newest: u8,
    /// The first step at which each output's place, and each spill slot, is free.
    outputs_free_from: Vec<Time>,
    slots_free_from: Vec<Time>,
    is_stored: Vec<bool>,
    now: Time,
    result: Allocation,
}

pub fn allocate(sequence: &Sequence, policy: Policy) -> Allocation {
    // A copy is not needed if its original is about to be evicted, which a rehearsal shows.
    let (future, mut departures) = (Future::of(sequence), vec![0; sequence.steps.len() + 1]);
    Allocator::new(sequence, &future, policy, &mut departures).run();
    Allocator::new(sequence, &future, policy, &mut departures).run()
}

fn lowest(registers: Registers) -> Registers {
    registers & registers.wrapping_neg()
}

impl<'a> Allocator<'a> {
    fn new(
        sequence: &'a Sequence,
        future: &'a Future,
        policy: Policy,
        departures: &'a mut [u8],
    ) -> Self {
        let values =
            (sequence.values.iter().zip(&future.values)).map(|(start, outlook)| Whereabouts {
                registers: 0,
                home: if let Start::Home(place) = *start {
                    Some(place)
                } else {
                    None
                },
                next_read: outlook.first_read,
                last_read: NEVER,
            });
        Self {
            target: sequence.tasks.target,
            convention: Convention::of(sequence.tasks.target),
            sequence,
            future,
            policy,
            departures,
            values: values.collect(),
            holders: [0; 32],
            occupied: 0,
            locked: 0,
            goals: sequence.goals.iter().map(|it| 1 << it.1).sum(),
            newest: 1,
            outputs_free_from: future.free_from.clone(),
            slots_free_from: Vec::new(),
            is_stored: vec![false; sequence.outputs()],
            now: 0,
            result: Allocation {
                lines: Vec::with_capacity(2 * sequence.steps.len()),
                changed_registers: 0,
                columns: vec![Vec::new(); sequence.tasks.constants.len()],
            },
        }
    }

    fn run(mut self) -> Allocation {
        for &(value, register) in &self.sequence.entry {
            if self.values[value].next_read != NEVER {
                self.occupy(register, value);
            }
        }
        let mut titles = self.sequence.titles.iter().peekable();
        for (time, step) in self.sequence.steps.iter().enumerate() {
            if let Some(&(_, task)) = titles.next_if(|it| it.0 == time) {
                (self.result.lines).extend(self.sequence.tasks.tasks[task].title.map(Line::Title));
            }
            self.now = time as Time;
            self.locked = step
                .reads
                .iter()
                .fold(0, |all, &it| all | lowest(self.values[it].registers));
            for (&value, &next) in step.reads.iter().zip(&self.future.next_reads[time]) {
                self.values[value].next_read = next;
            }
            self.step(step);
            step.reads
                .iter()
                .for_each(|&it| self.values[it].last_read = self.now);
            for &value in step.reads.iter().chain(&step.writes) {
                if self.values[value].next_read == NEVER {
                    self.vacate(self.values[value].registers);
                }
            }
        }
        (self.now, self.locked) = (self.sequence.steps.len() as Time, 0);
        self.reach_goals();
        self.result
    }

    fn step(&mut self, step: &Step) {
        match step.action {
            Action::Change(op) => self.change(op, step),
            Action::TakeBit(bit) => {
                let register = self.fetch(step.reads[0]);
                self.run_on(self.target.either(Op::Bst, Op::Bit), register, bit);
            }
            Action::PutBit(bit) => {
                let register = self.fetch_to_change(step.reads[0], step.writes[0]);
                self.run_on(Op::Bld, register, bit);
            }
            Action::SpreadCarry => {
                let register = self.place(step.writes[0], Registers::MAX);
                self.run_on(
                    self.target.either(Op::Sbc, Op::Subc),
                    register,
                    Register(register),
                );
            }
            Action::Multiply => self.multiply(step),
            Action::Store(output) if self.is_stored[output] => {}
            Action::Store(output) => {
                self.fetch(step.reads[0]);
                self.rescue(&self.sequence.output(output).clobbers);
                self.store_output(output);
            }
            Action::Indexed(index) => self.indexed(index, step),
            Action::Absorb => unreachable!("a sequence has XORs in their place"),
        }
    }

    fn change(&mut self, op: Op, step: &Step) {
        let (result, goal) = (step.writes[0], self.future.values[step.writes[0]].goal);
        let fitness = |&value: &Value| {
            let is_free = self.constant(value).is_none() && self.is_expendable(value);
            // What an MSP430 can use in memory is better left there.
            let is_free = (
                self.home_of_result(step, value).is_some(),
                is_free && self.operand_in_memory(value).is_none(),
                is_free,
            );
            let is_in_place = goal.is_some_and(|it| self.values[value].registers >> it & 1 == 1);
            // A constant is as quick to load as anything is to copy.
            let is_cheap =
                self.constant(value).is_some() == with_constant(self.target, op).is_none();
            let is_in_the_way = self.values[value].registers & PRODUCT != 0;
            (
                is_free,
                is_in_place,
                is_cheap,
                self.values[value].next_read == NEVER,
                !is_in_the_way,
            )
        };
        let changed = changeable(step)
            .iter()
            .copied()
            .rev()
            .max_by_key(fitness)
            .unwrap_or(step.reads[0]);
        let other = step
            .reads
            .get(usize::from(step.reads[0] == changed))
            .copied();
        let immediate = with_constant(self.target, op).zip(other.and_then(|it| self.constant(it)));
        if let Some(output) = self.home_of_result(step, changed) {
            let source = match (immediate, other) {
                (Some((_, constant)), _) => i32::from(constant).into(),
                (_, Some(other)) => Register(self.fetch(other)).into(),
                _ => Operand::None,
            };
            return self.change_at_home(output, op, source);
        }
        let Some(other) = other else {
            let register = self.fetch_to_change(changed, result);
            return self.run_on(op, register, ());
        };
        if let Some(place) = self.operand_in_memory(other).filter(|_| other != changed) {
            let register = self.fetch_to_change(changed, result);
            self.result.changed_registers |= 1 << register;
            return self.result.lines.push(Line::With(op, register, place));
        }
        let source = immediate.is_none().then(|| self.fetch(other));
        let register = self.fetch_to_change(changed, result);
        match immediate.filter(|_| self.convention.takes_constants >> register & 1 == 1) {
            Some((op, constant)) => self.run_on(op, register, i32::from(constant)),
            None => {
                let source = source.unwrap_or_else(|| self.fetch(other));
                self.run_on(op, register, Register(source));
            }
        }
    }

    fn multiply(&mut self, step: &Step) {
        let factors = [0, 1].map(|it| self.fetch(step.reads[it]));
        self.clear_product_registers();
        self.vacate(PRODUCT);
        self.run_on(Op::Mul, factors[0], Register(factors[1]));
        (0..)
            .zip(&step.writes)
            .for_each(|(register, &half)| self.occupy(register, half));
    }

    /// Nothing may come between the address and its accesses, which have a pointer to themselves.
    fn indexed(&mut self, index: usize, step: &Step) {
        let indexed = &self.sequence.tasks.indexed[index];
        let operands: Vec<_> = step.reads.iter().map(|&it| self.fetch(it)).collect();
        let (index, stored) = operands.split_at(indexed.index_limbs);
        self.rescue(&indexed.clobbers);
        for &value in step.reads[..index.len()]
            .iter()
            .filter(|_| stored.is_empty())
        {
            if self.values[value].next_read == NEVER {
                self.locked &= !self.values[value].registers;
                self.vacate(self.values[value].registers);
            }
        }
        let loaded: Vec<_> = step
            .writes
            .iter()
            .map(|&it| self.place(it, Registers::MAX))
            .collect();
        let lines = &mut self.result.lines;
        lines.push(Line::Point(indexed.start, index[0], index.get(1).copied()));
        let places = indexed
            .offsets
            .iter()
            .map(|&it| Origin::Computed.like(indexed.start).at(it));
        lines.extend(
            loaded
                .into_iter()
                .zip(places.clone())
                .map(|(register, place)| Line::Load(register, place)),
        );
        lines.extend(
            stored
                .iter()
                .zip(places)
                .map(|(&register, place)| Line::Store(place, register)),
        );
    }

    fn constant(&self, value: Value) -> Option<u16> {
        match self.sequence.values[value] {
            Start::Constant(constant) => Some(constant),
            _ => None,
        }
    }

    fn run_on(&mut self, op: Op, register: u8, operand: impl Into<Operand<Register>>) {
        let instruction = Instruction::new(op, Register(register), operand);
        self.result.changed_registers |=
            u32::from(!matches!(op, Op::Bst | Op::Bit | Op::Mul)) << register;
        self.result.changed_registers |= if op == Op::Mul { PRODUCT } else { 0 };
        self.result.lines.push(Line::Run(instruction));
    }
}

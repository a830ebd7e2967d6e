//! Lifts one whole call. Data is symbolic and pointers are numbers, so counters and addresses
//! come out as constants, and a branch that does not is a branch on data.

use std::array::from_fn;
use std::collections::{BTreeMap, BTreeSet};

use avrhash_sim_core::Flow;
use rustc_hash::FxHashMap;

use super::Lifter;
use super::code::Code;
use super::cpu::{Onward, State};
use super::layout::Layout;
use super::memory::Memory;
use super::trace::{Step, Trace};
use crate::compiler::Target;
use crate::compiler::target::members;
use crate::tune::convention::Convention;
use crate::tune::graph::{Bit, Graph, Known, Limb, Source, constant};
use crate::tune::location::{Base, CELLS, FIRST_FLAG, Location, STACK_POINTER_HIGH};
use crate::tune::subject::{Cause, Refusal};

/// Ten times what the slowest Keccak in C takes.
pub const MOST_STEPS: usize = 8_000_000;
const MOST_NODES: usize = 1_000_000;
/// Fewer bytes are more likely the upper part of a temporary.
const LEAST_WIPED: usize = 4;

/// What a call does to the world.
#[derive(Default)]
pub struct Effect {
    /// Its result and the memory that it stores to, and what that memory held before.
    pub outputs: BTreeMap<Location, Limb>,
    pub initial: BTreeMap<Location, Limb>,
    /// The instruction that last wrote each location.
    pub writers: FxHashMap<Location, u32>,
    /// The memory outside its own stack that it loads from, and that it stores to.
    pub loaded: BTreeSet<Location>,
    pub stored: BTreeSet<Location>,
    /// The constant data that it loads, by their indices.
    pub constants: BTreeSet<usize>,
    /// Whether it stores zeros over data on its stack, and never reads them.
    pub wipes_stack: bool,
    pub trace: Trace,
}

pub struct Failure {
    pub refusal: Refusal,
    /// An input that would have to be a pointer, or memory that would have to be words.
    pub pointer: Option<Location>,
    pub words: Option<Base>,
    /// What it had done by then.
    pub effect: Box<Effect>,
}

pub fn lift(lifter: &Lifter, layout: &Layout, graph: &mut Graph) -> Result<Effect, Failure> {
    let mut memory = Memory::new(layout);
    let mut state = memory.enter(graph);
    let entry = state.cells;
    let ran = (memory.run(lifter, &mut state, graph)).map_err(|cause| cause.at(memory.address));
    match ran.and_then(|()| memory.leave(&entry, &state.cells, graph)) {
        Ok(()) => Ok(memory.effect),
        Err(refusal) => Err(Failure {
            refusal,
            pointer: memory.pointer,
            words: memory.words,
            effect: Box::new(memory.effect),
        }),
    }
}

impl Memory<'_> {
    fn enter(&mut self, graph: &mut Graph) -> State {
        let (layout, target) = (self.layout, self.layout.subject.target);
        let convention = Convention::of(target);
        let mut cells: [Limb; CELLS] = from_fn(|cell| {
            let bits = match (cell as u8).checked_sub(FIRST_FLAG) {
                Some(flag) => usize::from(convention.clear_flags >> flag & 1 == 0),
                None if cell < 32 && convention.zero != Some(cell as u8) => target.limb_bits(),
                None => 0,
            };
            graph.input(
                Source::Initial(Location::register(cell as u8)),
                Known::any(bits),
            )
        });
        let stack_pointer = Location::register(convention.stack_pointer);
        let pointers = layout
            .shape
            .pointers
            .iter()
            .copied()
            .zip(layout.pointers.iter().copied());
        for (location, address) in
            pointers.chain([(stack_pointer, layout.stack - convention.stack_bias)])
        {
            let high = if location == stack_pointer {
                Location::register(STACK_POINTER_HIGH)
            } else {
                location.plus(1)
            };
            let halves = [(location, address & 0xff), (high, address >> 8)];
            for &(at, value) in target.either(&halves[..], &[(location, address)]) {
                match at.base {
                    Base::Registers => cells[at.offset as usize] = constant(value),
                    _ => self.put(at, constant(value)),
                }
            }
        }
        for (cell, limb) in (0..).zip(&cells) {
            (self.effect.trace).note(Location::register(cell), Known::of(limb));
        }
        State::new(target, cells)
    }

    fn run(&mut self, lifter: &Lifter, state: &mut State, graph: &mut Graph) -> Result<(), Cause> {
        let (code, target) = (&*lifter.code, lifter.subject.target);
        let (mut work, mut guard, mut returns) = (0, Bit::ONE, Vec::new());
        while self.effect.trace.steps.len() < MOST_STEPS && graph.len() < MOST_NODES {
            lifter.heed(self.effect.trace.steps.len())?;
            let facts = code.instruction(self.address).ok_or(Cause::Undecodable)?;
            self.stack_top = state.stack_top().ok_or(Cause::StoresByData)?;
            let interrupts =
                &state.cells[usize::from(FIRST_FLAG + Convention::of(target).interrupt_flag)];
            self.has_interrupts_off = interrupts[0] == Bit::ZERO;
            if facts.ends_interrupt {
                return Err(Cause::Convention("it is an interrupt handler".into()));
            }
            returns.retain(|&slot| slot >= self.stack_top);
            if facts.flow == Flow::Return && self.stack_top == self.layout.stack {
                return if facts.returns_far {
                    Err(Cause::Far)
                } else {
                    Ok(())
                };
            }
            let trace = &mut self.effect.trace;
            trace.steps.push(Step {
                address: self.address,
                first_access: trace.accesses.len() as u32,
                work,
                depth: returns.len() as u8,
                is_guard: false,
            });
            let nodes = graph.len();
            let done = state.step(code, self.address, guard, graph, self)?;

            for cell in members(done.written) {
                let location = Location::register(cell);
                (self.effect.trace).note(location, Known::of(&state.cells[usize::from(cell)]));
                self.effect.writers.insert(location, self.address);
            }
            let pushes = done.written >> Convention::of(target).stack_pointer & 1 == 1;
            let stores = self.stores.drain(..);
            let stores = stores
                .filter(|it| !pushes || Known::of(it).whole().is_none())
                .count();
            work += (graph.len() - nodes + if pushes { 0 } else { stores }) as u32;
            let mut is_data = done.handles_data || stores != 0;

            guard = Bit::ONE;
            let next = match done.onward {
                Onward::Next => facts.next,
                Onward::TakenIf(taken) => match taken.constant() {
                    Some(true) => facts.flow.target().ok_or(Cause::Undecodable)?,
                    Some(false) => facts.next,
                    None if taken.plain() != Bit::UNKNOWN
                        && target == Target::Avr
                        && skips_one(code, self.address) =>
                    {
                        (guard, is_data) = (!taken, true);
                        self.effect
                            .trace
                            .steps
                            .last_mut()
                            .into_iter()
                            .for_each(|it| it.is_guard = true);
                        facts.next
                    }
                    None => return Err(Cause::BranchesOnData),
                },
                Onward::Goto(target) => target.ok_or(Cause::BranchesOnData)?,
            };
            if is_data {
                self.effect.trace.data_instructions.insert(self.address);
            }
            if matches!(facts.flow, Flow::Call { .. }) && next != facts.next {
                returns.extend(state.stack_top());
            }
            self.address = next;
        }
        Err(Cause::TooLong(self.effect.trace.steps.len()))
    }

    fn leave(&mut self, entry: &[Limb], cells: &[Limb], graph: &mut Graph) -> Result<(), Refusal> {
        let (effect, target) = (&mut self.effect, self.layout.subject.target);
        effect.wipes_stack = self.wiped.len() * target.limb_bytes() >= LEAST_WIPED;
        let convention = Convention::of(target);
        let kept = members(target.call_saved_registers()).chain(convention.zero);
        let mut kept = kept.chain([FIRST_FLAG + convention.interrupt_flag]);
        if let Some(cell) = kept.find(|&cell| entry[usize::from(cell)] != cells[usize::from(cell)])
        {
            let what = match cell {
                FIRST_FLAG.. => Cause::SideEffect,
                _ => Cause::Convention(format!("r{cell} is not restored")),
            };
            return Err(what.at(effect.writers[&Location::register(cell)]));
        }
        if let Some((_, &reader)) =
            (self.looked_up.iter()).find(|it| effect.writers.contains_key(it.0))
        {
            return Err(Cause::LooksUpChangedMemory.at(reader));
        }
        for register in self.layout.shape.results.iter().copied() {
            (effect.outputs).insert(Location::register(register), cells[usize::from(register)]);
        }
        for &location in effect.stored.iter().filter(|it| it.base != Base::Stack) {
            let initial = graph.input(
                Source::Initial(location),
                self.layout.shape.unwritten(location.base),
            );
            effect.initial.insert(location, initial);
            effect.outputs.insert(location, self.contents[&location]);
        }
        Ok(())
    }
}

/// Whether a branch passes over one instruction on registers, which then takes the same time.
fn skips_one(code: &dyn Code, address: u32) -> bool {
    let skip = code.instruction(address);
    let both = skip.and_then(|skip| Some((skip, code.instruction(skip.next)?)));
    both.is_some_and(|(skip, skipped)| {
        skip.flow == Flow::Branch(skipped.next)
            && skipped.flow == Flow::Next
            && !skipped.touches_memory
    })
}

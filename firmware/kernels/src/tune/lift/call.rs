//! Lifts one whole call. Data is symbolic and pointers are numbers, so counters and addresses
//! come out as constants, and a branch that does not is a branch on data.

use std::array::from_fn;
use std::collections::{BTreeMap, BTreeSet};

use avrhash_sim_core::Flow;
use avrhash_sim_core::isa::Control;
use rustc_hash::FxHashMap;

use super::Lifter;
use super::cpu::{Bus, Code, STACK_POINTER, Space, State, members, number};
use super::layout::{Layout, Meaning};
use super::lookup::{lookup, pointer_in};
use super::trace::{Access, Step, Trace};
use crate::tune::graph::{Bit, Byte, Graph, Known, Source, constant};
use crate::tune::location::{Base, CELLS, FIRST_FLAG, Location, STACK_POINTER_HIGH};
use crate::tune::subject::{Cause, Refusal};

/// Ten times what the slowest Keccak in C takes.
pub const MOST_STEPS: usize = 8_000_000;
const MOST_NODES: usize = 1_000_000;
const ZERO_REGISTER: usize = 1;
const CALL_SAVED: [std::ops::Range<usize>; 2] = [2..18, 28..30];
const INTERRUPT_FLAG: usize = FIRST_FLAG as usize + 7;
const RETURN_ADDRESS_BYTES: i32 = 3;

/// What a call does to the world.
#[derive(Default)]
pub struct Effect {
    /// Its result, and the memory that it changes.
    pub outputs: BTreeMap<Location, Byte>,
    /// The instruction that last wrote each location.
    pub writers: FxHashMap<Location, u32>,
    /// The memory outside its own stack that it loads from, and that it stores to.
    pub loaded: BTreeSet<Location>,
    pub stored: BTreeSet<Location>,
    /// The constant data that it loads, by their indices.
    pub constants: BTreeSet<usize>,
    pub trace: Trace,
}

pub struct Failure {
    pub refusal: Refusal,
    /// An input that would have to be a pointer.
    pub pointer: Option<Location>,
    /// What it had done by then.
    pub effect: Box<Effect>,
}

struct Memory<'a> {
    layout: &'a Layout<'a>,
    bytes: FxHashMap<Location, Byte>,
    effect: Effect,
    /// The instruction that runs, and the stack pointer before it.
    address: u32,
    stack_pointer: u16,
    stores: Vec<Byte>,
    /// What lookups can read, each with one that does.
    looked_up: BTreeMap<Location, u32>,
    pointer: Option<Location>,
}

/// `pointers` says where the function finds each of the layout's.
pub fn lift(
    lifter: &Lifter,
    layout: &Layout,
    pointers: &[Location],
    graph: &mut Graph,
) -> Result<Effect, Failure> {
    let mut memory = Memory {
        layout,
        bytes: FxHashMap::default(),
        effect: Effect::default(),
        address: layout.subject.entry,
        stack_pointer: layout.stack - 1,
        stores: Vec::new(),
        looked_up: BTreeMap::new(),
        pointer: None,
    };
    let mut state = memory.enter(pointers, graph);
    let entry = state.cells;
    let ran = (memory.run(lifter, &mut state, graph)).map_err(|cause| cause.at(memory.address));
    match ran.and_then(|()| memory.leave(&entry, &state.cells, graph)) {
        Ok(()) => Ok(memory.effect),
        Err(refusal) => Err(Failure {
            refusal,
            pointer: memory.pointer,
            effect: Box::new(memory.effect),
        }),
    }
}

impl Memory<'_> {
    fn enter(&mut self, pointers: &[Location], graph: &mut Graph) -> State {
        let mut cells: [Byte; CELLS] = from_fn(|cell| {
            let mask = match cell as u8 {
                ..STACK_POINTER => 0,
                FIRST_FLAG.. => 0xfe,
                _ => 0xff,
            };
            let source = Source::Initial(Location::register(cell as u8));
            graph.input(source, Known { mask, value: 0 })
        });
        cells[ZERO_REGISTER] = constant(0);
        let [low, high] = self.stack_pointer.to_le_bytes().map(constant);
        (
            cells[usize::from(STACK_POINTER)],
            cells[usize::from(STACK_POINTER_HIGH)],
        ) = (low, high);
        for (location, address) in pointers.iter().zip(&self.layout.pointers) {
            for (half, byte) in (0..).zip(address.to_le_bytes().map(constant)) {
                match location.plus(half) {
                    at if at.base == Base::Registers => cells[at.offset as usize] = byte,
                    at => self.put(at, byte),
                }
            }
        }
        for (cell, byte) in (0..).zip(&cells) {
            (self.effect.trace).note(Location::register(cell), Known::of(byte));
        }
        State::new(cells)
    }

    fn run(&mut self, lifter: &Lifter, state: &mut State, graph: &mut Graph) -> Result<(), Cause> {
        let code = &*lifter.code;
        let (mut work, mut guard, mut returns) = (0, Bit::ONE, Vec::new());
        while self.effect.trace.steps.len() < MOST_STEPS && graph.len() < MOST_NODES {
            lifter.heed(self.effect.trace.steps.len())?;
            let facts = code.instruction(self.address).ok_or(Cause::Undecodable)?;
            self.stack_pointer = state.stack_pointer().ok_or(Cause::StoresByData)?;
            returns.retain(|&slot| slot >= self.stack_pointer);
            if facts.flow == Flow::Return && self.stack_pointer == self.layout.stack - 1 {
                return Ok(());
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
                let location = Location::register(cell as u8);
                (self.effect.trace).note(location, Known::of(&state.cells[cell]));
                self.effect.writers.insert(location, self.address);
            }
            let pushes = done.written >> STACK_POINTER & 1 == 1;
            let stores = self.stores.drain(..);
            let stores = stores
                .filter(|it| !pushes || Known::of(it).whole().is_none())
                .count();
            work += (graph.len() - nodes + if pushes { 0 } else { stores }) as u32;
            let mut is_data = done.handles_data || stores != 0;

            guard = Bit::ONE;
            let next = match done.control {
                Control::Next => facts.next,
                Control::TakenIf([[taken, ..], ..]) => match taken.constant() {
                    Some(true) => facts.flow.target().ok_or(Cause::Undecodable)?,
                    Some(false) => facts.next,
                    None if taken.plain() != Bit::UNKNOWN && skips_one(code, self.address) => {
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
                Control::Goto([low, middle, high]) => {
                    let target = number(&[low, middle]).zip(Known::of(&high).whole());
                    let (low, high) = target.ok_or(Cause::BranchesOnData)?;
                    u32::from(high) << 16 | u32::from(low)
                }
            };
            if is_data {
                self.effect.trace.data_instructions.insert(self.address);
            }
            if matches!(facts.flow, Flow::Call { .. }) && next != facts.next {
                returns.extend(state.stack_pointer());
            }
            self.address = next;
        }
        Err(Cause::TooLong(self.effect.trace.steps.len()))
    }

    fn leave(&mut self, entry: &[Byte], cells: &[Byte], graph: &mut Graph) -> Result<(), Refusal> {
        let effect = &mut self.effect;
        let kept = CALL_SAVED
            .into_iter()
            .flatten()
            .chain([ZERO_REGISTER, INTERRUPT_FLAG]);
        if let Some(cell) = kept.into_iter().find(|&cell| entry[cell] != cells[cell]) {
            let what = match cell {
                INTERRUPT_FLAG => Cause::SideEffect,
                _ => Cause::Convention(format!("r{cell} is not restored")),
            };
            return Err(what.at(effect.writers[&Location::register(cell as u8)]));
        }
        if let Some((_, &reader)) =
            (self.looked_up.iter()).find(|it| effect.writers.contains_key(it.0))
        {
            return Err(Cause::LooksUpChangedMemory.at(reader));
        }
        for register in self.layout.subject.results.clone() {
            (effect.outputs).insert(Location::register(register), cells[usize::from(register)]);
        }
        for &location in effect.stored.iter().filter(|it| it.base != Base::Stack) {
            let value = self.bytes[&location];
            if value != graph.input(Source::Initial(location), Known::default()) {
                effect.outputs.insert(location, value);
            }
        }
        Ok(())
    }

    fn put(&mut self, location: Location, value: Byte) {
        self.bytes.insert(location, value);
        self.effect.trace.note(location, Known::of(&value));
    }

    /// `lowest` is how far below the stack pointer the access may go.
    fn check(&self, location: Location, lowest: i32) -> Result<(), Cause> {
        let top = i32::from(self.stack_pointer) - i32::from(self.layout.stack);
        match location.base {
            Base::Stack if location.offset < top - lowest => Err(Cause::BelowTheStack),
            Base::Variable(index) => match &self.layout.subject.data[index as usize] {
                datum if datum.is_global => Ok(()),
                datum => Err(Cause::PrivateVariable(datum.name.clone())),
            },
            _ => Ok(()),
        }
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

impl Bus for Memory<'_> {
    fn load(&mut self, graph: &mut Graph, space: Space, address: [Byte; 2]) -> Result<Byte, Cause> {
        let Some(known) = number(&address) else {
            self.pointer = pointer_in(graph, &address);
            let constant_at = |at| Known::of(self.bytes.get(&at)?).whole();
            let found = lookup(graph, self.layout, (space, address), &constant_at)?;
            self.pointer = None;
            for location in found.locations {
                self.check(location, -1)?;
                self.looked_up.insert(location, self.address);
                self.effect.loaded.insert(location);
            }
            self.effect.constants.extend(found.constant);
            self.effect.trace.accesses.push(Access::Lookup);
            return Ok(found.value);
        };
        Ok(match self.layout.meaning(space, known)? {
            Meaning::Constant(value) => {
                let datum = self.layout.datum(known).filter(|_| space == Space::Data);
                self.effect.constants.extend(datum.map(|it| it.0));
                self.effect.trace.accesses.push(Access::Constant(value));
                constant(value)
            }
            Meaning::At(location) => {
                self.check(location, -1)?;
                self.effect.trace.accesses.push(Access::At(location));
                self.effect
                    .loaded
                    .extend((!location.is_private()).then_some(location));
                let initial = || graph.input(Source::Initial(location), Known::default());
                *self.bytes.entry(location).or_insert_with(initial)
            }
        })
    }

    fn store(&mut self, graph: &Graph, address: [Byte; 2], value: Byte) -> Result<(), Cause> {
        let Some(known) = number(&address) else {
            self.pointer = pointer_in(graph, &address);
            return Err(Cause::StoresByData);
        };
        let Meaning::At(location) = self.layout.meaning(Space::Data, known)? else {
            let name = self.layout.datum(known).map(|it| it.1.name.clone());
            return Err(Cause::StoresToConstant(name.unwrap_or_default()));
        };
        self.check(location, RETURN_ADDRESS_BYTES - 1)?;
        if location.base == Base::Stack && (0..2).contains(&location.offset) {
            return Err(Cause::Convention("it changes its return address".into()));
        }
        self.effect.trace.accesses.push(Access::At(location));
        self.effect
            .stored
            .extend((!location.is_private()).then_some(location));
        self.effect.writers.insert(location, self.address);
        self.stores.push(value);
        self.put(location, value);
        Ok(())
    }
}

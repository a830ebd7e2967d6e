//! The block engine: chains translated blocks, and counts how each is left.
//!
//! A *visit* is a block as run within one node of the call tree, and an *edge* is one exit of a
//! visit. An edge holds a counter and remembers the visit that it led to. So the whole profile
//! costs one increment for each block, and is spread over instructions only for a report.
//! Translations belong to the code: a call path adds nothing to them but its edges.

mod counts;
mod pace;
mod pauses;
mod shadowed;
mod upkeep;
mod walk;
mod warming;

use std::ops::Range;

use rustc_hash::FxHashMap;

use super::context::PollFinder;
use super::jit::{Code, Jit};
use super::stepper::Until;
use super::translate::{Block, translate};
use super::{Engine, State};
use crate::Calls;
use crate::isa::Isa;
use pace::Pace;
use pauses::Pause;

pub(super) struct BlockEngine<I: Isa> {
    blocks: Vec<Block<I>>,
    block_at: FxHashMap<u32, u32>,
    micro_ops: usize,
    /// The first edge of each visit, by node and address.
    visit_at: FxHashMap<(u32, u32), u32>,
    edges: Vec<Edge>,
    /// By edge.
    visit_of: Vec<Visit>,
    /// How often a visit was left early, by its first edge and the number of members that had run.
    early_leaves: FxHashMap<(u32, usize), u64>,
    /// The oldest first.
    pauses: Vec<Pause>,
    /// The versions of the code in flash and in RAM that the blocks were made from.
    versions: [u32; 2],
    /// The offsets in RAM that the blocks know to hold code.
    code_in_ram: Range<u32>,
    has_blocks_in_ram: bool,
    /// Code in RAM that was rewritten is stepped until this cycle.
    ram_rests_until: u64,
    /// The calls that were reported when the edges were linked, and those in scope.
    watched: (Calls, Calls),
    pace: Pace,
    polls: PollFinder,
    jit: Jit,
}

#[derive(Clone, Copy)]
struct Visit {
    block: u32,
    node: u32,
    first_edge: u32,
}

/// Where a visit is entered: at its start, unless it was paused.
// Two numbers stay in the host's registers. A larger value is copied by parts, and stalls it.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Entry {
    first_edge: u32,
    member: u32,
}

impl Entry {
    #[inline(always)]
    fn start(first_edge: u32) -> Self {
        Self {
            first_edge,
            member: 0,
        }
    }
}

/// The fields after the count describe the visit that it last led to.
#[derive(Clone, Copy)]
#[repr(C, align(32))]
pub(super) struct Edge {
    pub count: u64,
    pub code: Option<Code>,
    /// In bytes, from the first edge of this visit to the first of that one.
    /// [`Edge::IS_REPEATABLE`] may be added.
    pub distance: i32,
    pub block: u32,
    pub address: u32,
    pub node: u32,
}

impl Edge {
    /// Marks a call that compiled code may leave [unopened](crate::call_tree::unopened).
    pub const IS_REPEATABLE: i32 = 1;

    const UNLINKED: Self = Self {
        count: 0,
        code: None,
        distance: 0,
        block: u32::MAX,
        address: u32::MAX,
        node: u32::MAX,
    };

    /// The first edge of the next visit, given that of its own.
    #[inline(always)]
    pub fn leads_from(&self, first_edge: u32) -> u32 {
        first_edge.wrapping_add_signed(self.distance >> size_of::<Self>().ilog2())
    }
}

/// A block can be compiled in two ways.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Version {
    /// It runs only if it will end before the deadline.
    Whole,
    /// It can be entered at any member, and stops at the deadline. It is far slower.
    Stoppable,
}

/// What must follow when the block engine comes back.
pub(super) enum Handover {
    /// Nothing: it has run at least one instruction.
    Again,
    /// The next instruction is the stepper's.
    OneStep,
    /// So are the next few.
    Quickly(Until),
    /// So are all up to the deadline, which is near.
    NearDeadline,
    /// The firmware seems to be waiting for a peripheral.
    Polling,
}

impl<I: Isa> Default for BlockEngine<I> {
    fn default() -> Self {
        Self {
            blocks: Vec::new(),
            block_at: FxHashMap::default(),
            micro_ops: 0,
            visit_at: FxHashMap::default(),
            edges: Vec::new(),
            visit_of: Vec::new(),
            early_leaves: FxHashMap::default(),
            pauses: Vec::new(),
            versions: [0; 2],
            code_in_ram: 0..0,
            has_blocks_in_ram: false,
            ram_rests_until: 0,
            watched: Default::default(),
            pace: Pace::default(),
            polls: PollFinder::default(),
            jit: Jit::default(),
        }
    }
}

impl<I: Isa> BlockEngine<I> {
    /// An event has stopped the blocks, and the code goes on at this address.
    pub fn note_event(&mut self, resume: u32) {
        self.pace.note_event(resume);
    }

    /// A wait has been skipped.
    pub fn note_skip(&mut self) {
        self.polls.wake();
    }

    pub fn compiled_blocks(&self) -> usize {
        let compiled = self.blocks.iter().map(|block| block.compiled.code());
        compiled.flatten().count()
    }

    fn visits(&self) -> impl Iterator<Item = &Visit> {
        let firsts = (0..).zip(&self.visit_of);
        firsts.filter_map(|(edge, visit)| (edge == visit.first_edge).then_some(visit))
    }

    /// The visit that goes on or starts at the program counter, if one can.
    #[inline(always)]
    fn entry(&mut self, isa: &I, state: &mut State, engine: Engine) -> Result<Entry, Handover> {
        if let Some(entry) = self.paused_at(state) {
            return Ok(entry);
        }
        match self.visit_at.get(&(state.tree.node, state.pc)) {
            Some(&first_edge) => Ok(Entry::start(first_edge)),
            None => self.add_visit(isa, state, engine),
        }
    }

    #[inline(never)]
    fn add_visit(&mut self, isa: &I, state: &mut State, engine: Engine) -> Result<Entry, Handover> {
        let (node, address) = (state.tree.node, state.pc);
        let rests = state.cycles < self.ram_rests_until && state.memory.holds_code_in_ram(address);
        if engine != Engine::EagerJit && (rests || self.pace.resumes_at(address)) {
            return Err(Handover::Quickly(Until::NextBlock(self.pace.page_bytes)));
        }
        let block = self.block(isa, state, address);
        if self.needs_upkeep(state) {
            return Err(Handover::Again);
        }
        let exits = self.blocks[block as usize].exits.len();
        if exits == 0 {
            return Err(Handover::OneStep);
        }
        let first_edge = self.edges.len() as u32;
        let visit = Visit {
            block,
            node,
            first_edge,
        };
        self.visit_at.insert((node, address), first_edge);
        self.edges.resize(self.edges.len() + exits, Edge::UNLINKED);
        self.visit_of.resize(self.edges.len(), visit);
        Ok(Entry::start(first_edge))
    }

    /// The index of the block at `address`.
    fn block(&mut self, isa: &I, state: &mut State, address: u32) -> u32 {
        *self.block_at.entry(address).or_insert_with(|| {
            let block = translate(isa, state, address, self.pace.page_bytes);
            self.micro_ops += block.ops.len();
            self.has_blocks_in_ram |= block.is_in_ram;
            self.blocks.push(block);
            self.blocks.len() as u32 - 1
        })
    }
}

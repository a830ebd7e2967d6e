//! Compiles hot blocks to x86-64, for any instruction set.
//!
//! [`record`] runs a block's instructions on [`term`]s, which gives a [`graph`] of values and the
//! [`actions`] that use them. [`schedule`] moves what only a way out needs into that way out.
//! [`emit`] writes the code, [`native`] runs it, and it calls the [`helpers`].
//!
//! Compiled code never reports anything itself. At whatever it cannot do, it writes out the exact
//! state before that instruction, and the block engine carries on from there.
//!
//! | Step | File | Result |
//! |---|---|---|
//! | Record | `record.rs`, `term.rs` | A graph of values, and the loads, stores and exits in order |
//! | Simplify | `simplify.rs` | Constants are folded and needless masks go. A pointer that moves a byte at a time becomes a base and an offset |
//! | Rotate | `rotations.rs` | Shifts, swaps, sums and products that rotate a byte or a word become one rotation |
//! | Chain | `chains.rs` | Sums and left shifts of several bytes go through the host's carry flag |
//! | Bound | `bounds.rs` | All the accesses from one base share one bounds check |
//! | Schedule | `schedule.rs`, `deferred.rs` | A flag is computed only on the way out of the block. If the next block overwrites it, it is computed only should that block give up first |
//! | Emit | `emit.rs`, `allocate.rs`, `exits.rs`, `services.rs`, `encoding.rs` | x86-64 code, with dynasmrt for its labels. Within a block, values stay in ten host registers |
//! | Run | `native.rs` | The only unsafe code |
//!
//! An access is compiled for the memory that it reaches when the block is compiled. If its bounds
//! check fails, the code writes out the exact state before that instruction and the block engine
//! carries on. After four such failures the block is compiled again, with code that tries RAM,
//! flash and the AVR's registers in turn.
//!
//! Compiled code finds the next block beside its profile counter, so it is never
//! patched. Memory is writable while code is copied in, and executable afterwards, never both.

mod actions;
mod allocate;
mod bounds;
mod calls;
mod chains;
mod deferred;
mod emit;
mod encoding;
mod exits;
mod graph;
mod helpers;
mod native;
mod record;
mod rotations;
mod schedule;
mod services;
mod simplify;
mod term;
mod x64;

use std::mem::offset_of;

use super::blocks::{Edge, Version};
use super::context::{Context, Run};
use super::micro_ops::Leave;
use super::translate::{Block, FlagsWanted};
use super::{Engine, State};
use crate::Touched;
use crate::call_tree::Transfer;
use crate::isa::{ALL_FLAGS, Cpu, Flags, Isa};
use actions::{BlockLayout, Layout, MarkLayout};
use deferred::{NO_RECIPE, Recipe};
use emit::{Assembled, Plan};
use exits::Successor;
pub(super) use native::Code;
use native::CodeMemory;
use schedule::Onward;

pub(super) const IS_AVAILABLE: bool = true;
/// Beyond so many bytes of code, only the blocks that become hot again keep theirs.
const CAPACITY: usize = 1 << 26;
/// So many failed guesses about addresses get a block compiled again.
const PATIENCE: u32 = 4;
/// Compiling a block takes about as long as running its micro-ops so many times.
const RUNS_PER_COMPILATION: u32 = 200;
/// Only short blocks meet deadlines often enough for a stoppable version to pay.
const LONGEST_STOPPABLE: usize = 64;
/// The system calls that make code executable take about as long as so many micro-ops.
const MICRO_OPS_PER_INSTALL: usize = 5000;
/// Going from one block to the next outside compiled code takes about as long as so many.
const MICRO_OPS_PER_BLOCK: usize = 8;

#[derive(Default)]
pub(super) struct Jit {
    memory: Option<CodeMemory>,
    /// Once an observer has lent a [`Touched`], all code sets marks.
    marks: Option<MarkLayout>,
    /// Takes those marks while none is lent.
    unwanted_marks: Vec<u8>,
    /// Blocks and their code, which is made executable in batches.
    waiting: Vec<(usize, Version, Assembled)>,
    /// The micro-ops that those blocks may still run before it is.
    allowance: usize,
    recipes: Vec<Recipe>,
    /// The system would not make memory executable.
    is_refused: bool,
}

/// What the JIT knows of one block.
#[derive(Default)]
pub(super) struct Compiled {
    code: Option<Code>,
    /// Those of the stoppable version, by member. The last members may have none.
    entries: Vec<Code>,
    /// The first of those, where compiled code can read it.
    first_entry: Option<Code>,
    /// By [`Version`].
    stages: [Stage; 2],
    /// See [`actions::Recording::guesses`].
    guesses: Vec<(usize, usize)>,
    failed_guesses: u32,
    /// The members whose addresses have defied a guess.
    irregular: Vec<usize>,
}

#[derive(Clone, Copy)]
enum Stage {
    /// It has run so often as micro-ops.
    Warming(u32),
    Waiting,
    /// It has code, or cannot have any.
    Done,
}

impl Default for Stage {
    fn default() -> Self {
        Self::Warming(0)
    }
}

/// What to do before a block that has no code runs.
pub(super) enum Readiness {
    Cold,
    Compile,
    Install,
}

impl Compiled {
    #[inline(always)]
    pub fn code(&self) -> Option<Code> {
        self.code
    }

    /// Where a version starts to run from a member on.
    #[inline(always)]
    pub fn entry(&self, version: Version, member: usize) -> Option<Code> {
        match version {
            Version::Whole => self.code,
            Version::Stoppable if member == 0 => self.first_entry,
            Version::Stoppable => self.entries.get(member).copied(),
        }
    }

    /// Learns that the code gave up before `member`, and drops it if that happens often.
    #[inline(never)]
    pub fn gave_up(&mut self, member: usize) {
        let guesses = self.guesses.iter();
        let mut covered = guesses.filter(|guess| guess.0 == member).peekable();
        self.failed_guesses += u32::from(covered.peek().is_some());
        if self.failed_guesses >= PATIENCE {
            self.irregular.extend(covered.map(|guess| guess.1));
            (self.code, self.failed_guesses) = (None, 0);
            self.stages[Version::Whole as usize] = Stage::Warming(RUNS_PER_COMPILATION);
            self.guesses.clear();
        }
    }
}

impl Jit {
    /// Makes sure that the code can set the marks of `touched`.
    #[inline(always)]
    pub fn prepare<I: Isa>(
        &mut self,
        touched: &Touched,
        blocks: &mut [Block<I>],
        edges: &mut [Edge],
    ) {
        if touched.is_lent() && self.marks != Some(MarkLayout::of(touched)) {
            self.forget(blocks, edges);
            self.marks = Some(MarkLayout::of(touched));
            self.unwanted_marks = vec![0; touched.marks.len()];
        }
    }

    #[cold]
    fn forget<I: Isa>(&mut self, blocks: &mut [Block<I>], edges: &mut [Edge]) {
        edges.iter_mut().for_each(|edge| edge.code = None);
        for block in blocks {
            block.compiled = Compiled::default();
        }
        self.memory = None;
        self.waiting.clear();
        self.recipes.clear();
    }

    /// Counts a run of a block as micro-ops.
    #[inline(always)]
    pub fn warm<I: Isa>(
        &mut self,
        block: &mut Block<I>,
        version: Version,
        engine: Engine,
    ) -> Readiness {
        match &mut block.compiled.stages[version as usize] {
            Stage::Warming(runs) if *runs < RUNS_PER_COMPILATION && engine != Engine::EagerJit => {
                *runs += 1;
                Readiness::Cold
            }
            Stage::Warming(_) => Readiness::Compile,
            Stage::Waiting => {
                let cost = block.ops.len() + MICRO_OPS_PER_BLOCK;
                self.allowance = self.allowance.saturating_sub(cost);
                match self.allowance {
                    0 => Readiness::Install,
                    _ => Readiness::Cold,
                }
            }
            Stage::Done => Readiness::Cold,
        }
    }

    /// Compiles the block at `index`, which is about to run, if it can. `successors` holds, for
    /// each of its exits, the block that it goes on to, if that is known. If it `meets_deadlines`
    /// often, it also goes on to their stoppable versions.
    pub fn compile<I: Isa>(
        &mut self,
        isa: &I,
        state: &State,
        (blocks, edges): (&mut [Block<I>], &mut [Edge]),
        (index, version): (usize, Version),
        (successors, meets_deadlines): (&[Option<usize>], bool),
    ) {
        if self.memory.as_ref().is_some_and(|it| it.bytes() > CAPACITY) {
            self.forget(blocks, edges);
        }
        blocks[index].compiled.stages[version as usize] = Stage::Done;
        if version == Version::Stoppable && blocks[index].members.len() > LONGEST_STOPPABLE {
            return;
        }
        let new_memory = || CodeMemory::new(Layout::new(isa, &state.memory, self.marks));
        let layout = &self.memory.get_or_insert_with(new_memory).layout;
        if self.is_refused || !layout.has_room_for_marks() {
            return;
        }
        let block = &blocks[index];
        let successor = |next: usize| Successor {
            most_cycles: blocks[next].most_cycles,
            is_loop: next == index && version == Version::Whole,
        };
        let recording = record::record(
            isa,
            state,
            layout,
            (block, version),
            &block.compiled.irregular,
        );
        let onward = |exit: usize| {
            let wanted = successors[exit].map(|next| blocks[next].flags_wanted);
            match (block.exits[exit].transfer, wanted) {
                (Transfer::Local, Some(wanted)) => Onward::Chain(wanted),
                (Transfer::Local, None) => Onward::Never,
                // The run may pause before that block, and then every flag is seen.
                (_, wanted) => Onward::Follow(FlagsWanted {
                    read: wanted.map_or(ALL_FLAGS, |wanted| wanted.read),
                    at_traps: ALL_FLAGS,
                }),
            }
        };
        let plan = Plan {
            graph: &recording.graph,
            schedule: &schedule::schedule(&recording, onward, meets_deadlines, &mut self.recipes),
            layout,
            exits: &block.exits,
            most_cycles: block.most_cycles,
            version,
            blocks: BlockLayout {
                bytes: size_of::<Block<I>>() as i32,
                first_entry: offset_of!(Block<I>, compiled.first_entry) as i32,
            },
            successors: &Vec::from_iter(successors.iter().map(|next| next.map(successor))),
            follow: helpers::follow_for::<I>,
        };
        if let Some(code) = plan.assemble() {
            let compiled = &mut blocks[index].compiled;
            compiled.stages[version as usize] = Stage::Waiting;
            if version == Version::Whole {
                compiled.guesses = recording.guesses;
            }
            if self.waiting.is_empty() {
                self.allowance = MICRO_OPS_PER_INSTALL + edges.len();
            }
            self.waiting.push((index, version, code));
        }
    }

    /// Makes the code that is waiting executable.
    #[cold]
    pub fn install<I: Isa>(&mut self, blocks: &mut [Block<I>], edges: &mut [Edge]) {
        let waiting = std::mem::take(&mut self.waiting);
        let Some(memory) = self.memory.as_mut().filter(|_| !waiting.is_empty()) else {
            return;
        };
        let Ok(codes) = memory.add(waiting.iter().map(|(.., code)| &*code.bytes)) else {
            self.is_refused = true;
            return self.forget(blocks, edges);
        };
        let mut replaces_code = false;
        for ((index, version, assembled), code) in waiting.iter().zip(codes) {
            let compiled = &mut blocks[*index].compiled;
            compiled.stages[*version as usize] = Stage::Done;
            if *version == Version::Whole {
                compiled.code = Some(code);
                replaces_code |= !compiled.irregular.is_empty();
            } else {
                compiled.entries = (assembled.entries.iter().map(|&at| code.at(at))).collect();
                compiled.first_entry = compiled.entries.first().copied();
            }
        }
        if replaces_code {
            let is_irregular = |block: &Block<I>| !block.compiled.irregular.is_empty();
            for edge in edges {
                (edge.code).take_if(|_| blocks.get(edge.block as usize).is_some_and(is_irregular));
            }
        }
    }

    /// Computes those of the `wanted` flags that the last exit of compiled code has deferred.
    #[inline(always)]
    pub fn settle_flags(&self, cpu: &mut Cpu, wanted: Flags) {
        let index = cpu.deferred[usize::from(deferred::NUMBER)].checked_sub(1);
        if let Some(index) = index.filter(|_| wanted != 0) {
            self.recipes[index as usize].follow(cpu, wanted);
        }
    }

    /// See [`CodeMemory::run`].
    #[inline(always)]
    pub fn run<I: Isa>(
        &mut self,
        code: Code,
        context: &mut Context<I>,
        (blocks, edges): (&[Block<I>], &mut [Edge]),
        run: &mut Run,
    ) -> Leave {
        let memory = self.memory.as_ref().expect("the code is in it");
        let State { cpu, tree, .. } = context.state;
        cpu.deferred[usize::from(deferred::NUMBER)] = NO_RECIPE;
        cpu.blocks = blocks.as_ptr().expose_provenance();
        tree.prepare(&mut cpu.unopened);
        let leave = memory.run(code, context, &mut self.unwanted_marks, edges, run);
        let State { cpu, tree, .. } = context.state;
        tree.open_late(&mut cpu.unopened, context.deadline);
        leave
    }
}

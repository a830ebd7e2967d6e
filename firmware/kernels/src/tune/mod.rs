//! Writes a compiled function again, as faster assembly.
//!
//! | Step | Module | Result |
//! |---|---|---|
//! | Lift | `lift` | What a call computes, as a `graph` of limbs, and its trace |
//! | Find loops | `structure` | Blocks and loops, and where each limb lies in every pass |
//! | Lower | `lower` | Each block as tasks, with the cheapest shifts and logic |
//! | Order | `schedule` | The tasks in a row |
//! | Allocate | `allocate` | Real registers |
//! | Emit | `emit` | Pointers, the frame and the text |
//! | Search | `search` | The best of many ways to do the five above |
//! | Check | `check` | A proof, and trials on the simulator |

mod allocate;
mod bit;
mod check;
mod convention;
mod emit;
mod graph;
mod lift;
mod location;
mod lower;
mod schedule;
mod search;
mod structure;
mod subject;

use std::collections::BTreeSet;
use std::ops::{ControlFlow, Range};

use avrhash_isa_avr::TABLES;

pub use check::{Aliasing, Assembled, Checked};
pub use subject::{Cause, Datum, Refusal, Subject};

use crate::compiler::Target;
use graph::Graph;
use lift::{Effect, Lifter, Shape};
use location::{Base, Location};
use search::{Chip, Search};
use structure::{Planner, Repeats};

/// Below this, a chip ignores the high bytes of its pointers.
const LEAST_DATA_SPACE: u32 = 0x100;

/// What a call takes, with its return but not the caller's call instruction.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Figures {
    /// They do not depend on the data.
    pub cycles: u64,
    /// With the return address.
    pub stack_bytes: u32,
}

/// What the new code and the search may take.
#[derive(Debug, Clone, Copy)]
pub struct Limits {
    /// For code and tables.
    pub flash_bytes: u32,
    /// It takes more only if no code that fits the flash keeps to this.
    pub stack_bytes: u32,
    /// About how many tasks the search allocates, over all its trials.
    pub effort: u64,
    /// Whether it leaves the logic as the old code has it, which is slower and easier to prove.
    pub keeps_logic: bool,
}

/// A part of the work.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Stage {
    /// Following the old code or the new. It counts instructions, of the most that it would.
    Lifting,
    /// Choosing how far to unroll. It counts the loops of each round of trials.
    Planning,
    /// Improving the blocks. It counts trials.
    Scheduling,
    /// It counts operations.
    Proving,
    /// It counts runs on the simulator.
    Trying,
}

/// Hears how much of a stage is done, and of how much. It can end the work.
#[derive(Clone, Copy)]
pub struct Watcher<'a>(pub &'a dyn Fn(Stage, usize, usize) -> ControlFlow<()>);

impl Watcher<'_> {
    fn hear(self, stage: Stage, done: usize, total: usize) -> Result<(), Cause> {
        self.0(stage, done, total)
            .continue_value()
            .ok_or(Cause::Interrupted)
    }
}

/// The words of the new source.
pub struct Wording<'a> {
    /// The function's symbol.
    pub function: &'a str,
    /// The opening comment.
    pub about: &'a str,
    /// Where an instruction of the old code comes from, such as its source line.
    pub origin: &'a dyn Fn(u32) -> String,
}

/// The memory behind one of a function's pointers.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Buffer {
    /// Such as `r24`, for a pointer that arrives in r25:r24.
    pub name: String,
    /// The offsets that are used.
    pub extent: Range<i32>,
    /// Whether any is stored to.
    pub is_written: bool,
    /// Whether it must lie at an even address.
    pub is_aligned: bool,
}

/// A function that can be taken.
pub struct Analysis<'a> {
    lifter: Lifter<'a>,
    graph: Graph,
    effect: Effect,
    chip: Chip,
}

impl<'a> Analysis<'a> {
    /// Lifts it.
    pub fn new(subject: &'a Subject, watcher: Watcher<'a>) -> Result<Self, Refusal> {
        let chip = TABLES.chip(&subject.mcu);
        let has = |feature| chip.iter().any(|it| it.list("has").any(|it| it == feature));
        let ram = chip.as_ref().and_then(|it| it.range("ram"));
        let is_avr = subject.target == Target::Avr;
        if is_avr && (!has("movw") || ram.is_none_or(|it| it.end <= LEAST_DATA_SPACE)) {
            return Err(Cause::SmallChip(subject.mcu.clone()).into());
        }
        let mut shape = Shape::default();
        shape.words.extend((!is_avr).then_some(Base::Stack));
        let (mut lifter, mut graph) = (
            Lifter::new(subject, shape, watcher)?,
            Graph::new(subject.target),
        );
        lifter.find_shape()?;
        let effect = lifter.find_results(&mut graph)?;
        Ok(Self {
            effect,
            lifter,
            graph,
            chip: Chip {
                has_quick_shifts: !is_avr || has("mul"),
            },
        })
    }

    /// The source of the fastest code that it finds. That is yet to be checked.
    pub fn write(&self, limits: Limits, wording: &Wording) -> Result<String, Refusal> {
        let repeats = Repeats::of(&self.effect.trace);
        let mut search = Search {
            planner: Planner::new(&self.lifter, &self.effect, &repeats, limits.keeps_logic),
            chip: self.chip,
            limits,
            loops_tried: 0,
            guesses: Default::default(),
        };
        let best = search.run()?;
        let pointers: Vec<_> = self.buffers().map(|it| it.name).collect();
        Ok(emit::text(
            self.lifter.subject,
            &best.plan,
            &best.function,
            wording,
            &pointers,
        ))
    }

    /// What its pointers lead to.
    pub fn buffers(&self) -> impl Iterator<Item = Buffer> {
        (0..self.lifter.shape.pointers.len() as u8).map(|number| Buffer {
            name: self.pointer_name(number),
            is_aligned: self.lifter.shape.words.contains(&Base::Pointer(number)),
            extent: self.extent(Base::Pointer(number)),
            is_written: self
                .effect
                .stored
                .iter()
                .any(|it| it.base == Base::Pointer(number)),
        })
    }

    /// The data that it uses by name, and takes as they come.
    pub fn variables(&self) -> impl Iterator<Item = &Datum> {
        self.variable_bases().filter_map(|base| match base {
            Base::Variable(index) => self.lifter.subject.data.get(index as usize),
            _ => None,
        })
    }

    /// The data whose content goes into the new code.
    pub fn constants(&self) -> impl Iterator<Item = &Datum> {
        self.effect
            .constants
            .iter()
            .map(|&it| &self.lifter.subject.data[it])
    }

    fn accessed(&self) -> impl Iterator<Item = Location> + Clone {
        self.effect
            .loaded
            .iter()
            .chain(&self.effect.stored)
            .copied()
    }

    fn variable_bases(&self) -> impl Iterator<Item = Base> {
        let bases = self.accessed().map(|it| it.base);
        BTreeSet::from_iter(bases.filter(|it| matches!(it, Base::Variable(_)))).into_iter()
    }

    /// The offsets that it uses from a base.
    fn extent(&self, base: Base) -> Range<i32> {
        let offsets = self
            .accessed()
            .filter(|it| it.base == base)
            .map(|it| it.offset);
        offsets.clone().min().unwrap_or(0)
            ..offsets
                .max()
                .map_or(0, |it| it + self.lifter.shape.bytes_of(base))
    }

    fn pointer_name(&self, number: u8) -> String {
        self.describe(self.lifter.shape.pointers[usize::from(number)])
    }

    fn describe(&self, Location { base, offset }: Location) -> String {
        match base {
            Base::Registers => format!("r{offset}"),
            Base::Stack => format!(
                "SP[{}]",
                offset
                    + i32::from(convention::Convention::of(self.lifter.subject.target).stack_bias)
            ),
            Base::Pointer(number) => format!("{}[{offset}]", self.pointer_name(number)),
            Base::Variable(index) => format!(
                "{}[{offset}]",
                self.lifter.subject.data[index as usize].name
            ),
        }
    }
}

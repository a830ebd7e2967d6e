//! The record of one call, from which any stretch of it can be lifted again by itself.

use rustc_hash::{FxHashMap, FxHashSet};

use super::layout::Meaning;
use crate::tune::graph::Known;
use crate::tune::location::{Base, CELLS, Location};

/// The number of a step.
pub type Time = usize;

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Step {
    pub address: u32,
    pub first_access: u32,
    /// The nodes made and the bytes stored before it: a measure of the work so far.
    pub work: u32,
    /// The calls under way.
    pub depth: u8,
    /// A skip on data. The next step is what it may skip.
    pub is_guard: bool,
}

pub struct Trace {
    pub steps: Vec<Step>,
    /// `None` for a lookup.
    pub accesses: Vec<Option<Meaning>>,
    /// The instructions that ever handle data, or store other than by pushing.
    pub data_instructions: FxHashSet<u32>,
    /// For each cell and each byte of memory, every change in what is known of it, with the first
    /// step that sees it.
    cells: Vec<Vec<(u32, Known)>>,
    memory: FxHashMap<Location, Vec<(u32, Known)>>,
}

impl Default for Trace {
    fn default() -> Self {
        Self {
            steps: Vec::new(),
            accesses: Vec::new(),
            data_instructions: FxHashSet::default(),
            cells: vec![Vec::new(); CELLS],
            memory: FxHashMap::default(),
        }
    }
}

impl Trace {
    /// Notes what the steps so far have left in a location.
    pub fn note(&mut self, location: Location, known: Known) {
        let history = match location.base {
            Base::Registers => &mut self.cells[location.offset as usize],
            _ => self.memory.entry(location).or_default(),
        };
        if history.last().map_or(Known::default(), |it| it.1) != known {
            history.push((self.steps.len() as u32, known));
        }
    }

    /// What is known of a location before a step.
    pub fn known(&self, location: Location, time: Time) -> Known {
        let history = match location.base {
            Base::Registers => self.cells.get(location.offset as usize),
            _ => self.memory.get(&location),
        };
        let history = history.map_or(&[][..], Vec::as_slice);
        let passed = history.partition_point(|it| it.0 as Time <= time);
        history[..passed].last().map_or(Known::default(), |it| it.1)
    }
}

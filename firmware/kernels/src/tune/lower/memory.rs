//! How a block reaches its inputs, its outputs and its constants in every pass.
//!
//! An address that goes up evenly gets a pointer that moves with the loops. Any other gets its
//! distance from a table, as does a constant that varies.

use std::collections::BTreeMap;

use rustc_hash::{FxHashMap, FxHashSet};

use super::tasks::{Action, Constants, Indexed, MOST_INDEXED, Output, Start, Step, Tasks, Value};
use crate::tune::graph::{Source, Table};
use crate::tune::location::Location;
use crate::tune::structure::{Block, DEEPEST, Origin, Place, Plan, counts, strides};

/// The tables of lookups, of all blocks.
#[derive(Debug, Clone, Default)]
pub struct Tables(pub Vec<Vec<u16>>);

/// Accesses that lie at the same distances from pass to pass, and so can share an address.
type Pattern = (Origin, Vec<i32>);

pub struct Memory<'a> {
    plan: &'a Plan,
    block: &'a Block,
    index: usize,
    passes: Vec<usize>,
    tables: &'a mut Tables,
    inputs: FxHashMap<Source, Value>,
    homes: FxHashMap<Place, Value>,
    parameters: FxHashMap<Vec<u16>, Value>,
    /// For each of the tasks' tables of constants, the loops that it varies with.
    varies_with: Vec<[bool; DEEPEST]>,
    /// The inputs that each pass finds in each location.
    readers: FxHashMap<(usize, Location), Vec<Value>>,
}

impl<'a> Memory<'a> {
    pub fn new(plan: &'a Plan, index: usize, tables: &'a mut Tables) -> Self {
        let block = &plan.blocks[index];
        Self {
            plan,
            block,
            index,
            passes: plan.passes(block),
            tables,
            inputs: FxHashMap::default(),
            homes: FxHashMap::default(),
            parameters: FxHashMap::default(),
            varies_with: Vec::new(),
            readers: FxHashMap::default(),
        }
    }

    fn word_limbs(&self) -> usize {
        MOST_INDEXED / self.plan.target.limb_bytes()
    }

    /// The place, or else the first pass's and the pattern.
    fn reach(&self, locations: &[Location]) -> Result<Place, (Place, Pattern)> {
        let mut place = self.plan.homes.place(locations[0]);
        let distances: Vec<_> = locations
            .iter()
            .map(|it| it.offset - locations[0].offset)
            .collect();
        let even = strides(&distances, &self.passes);
        place.anchor.strides = even.ok_or((place, (place.anchor.origin, distances)))?;
        Ok(place)
    }

    pub fn input(&mut self, tasks: &mut Tasks, source: Source) -> Value {
        if let Source::Parameter(number) = source {
            return self.parameter(tasks, self.block.template.parameters[number].clone());
        }
        let locations = self.block.template.locations(source).unwrap_or_default();
        match self.reach(&locations) {
            Ok(place) if self.homes.contains_key(&place) => return self.homes[&place],
            Ok(place) => {
                let value = self.add_input(tasks, source, Start::Home(place), &locations);
                self.homes.insert(place, value);
                (tasks.fixed_inputs).extend(
                    place
                        .anchor
                        .depth()
                        .is_none()
                        .then_some((locations[0], value)),
                );
            }
            Err((_, pattern)) if !self.inputs.contains_key(&source) => {
                self.gather(tasks, source, &pattern)
            }
            Err(_) => {}
        }
        self.inputs[&source]
    }

    fn add_input(
        &mut self,
        tasks: &mut Tasks,
        source: Source,
        start: Start,
        locations: &[Location],
    ) -> Value {
        let value = tasks.value(start);
        self.inputs.insert(source, value);
        for access in locations.iter().copied().enumerate() {
            self.readers.entry(access).or_default().push(value);
        }
        value
    }

    /// Loads an input, and the next few of its word.
    fn gather(&mut self, tasks: &mut Tasks, source: Source, pattern: &Pattern) {
        let block = self.block;
        let waiting = block
            .inputs
            .iter()
            .filter(|it| !self.inputs.contains_key(&it.0));
        let placed = waiting.filter_map(|(source, locations)| {
            let (place, own) = self.reach(locations).err()?;
            (own == *pattern).then_some((place, *source, locations))
        });
        let mut word: Vec<_> = placed.collect();
        word.sort();
        let first = word.iter().position(|it| it.1 == source).unwrap_or(0);
        let word = word
            .chunks(self.word_limbs())
            .nth(first / self.word_limbs())
            .unwrap_or_default();
        let values: Vec<_> = word
            .iter()
            .map(|it| self.add_input(tasks, it.1, Start::Computed, it.2))
            .collect();
        let places: Vec<_> = word.iter().map(|it| it.0).collect();
        let (action, index) = self.indexed(tasks, &places, &pattern.1, Vec::new());
        tasks.task(vec![Step::new(action, &index, &values)], None);
    }

    fn indexed(
        &mut self,
        tasks: &mut Tasks,
        places: &[Place],
        distances: &[i32],
        clobbers: Vec<Value>,
    ) -> (Action, Vec<Value>) {
        let least = distances.iter().copied().min().unwrap_or(0);
        let (bits, mask) = (
            self.plan.target.limb_bits(),
            self.plan.target.either(0xff, 0xffff),
        );
        let limb = |shift| {
            distances
                .iter()
                .map(|it| ((it - least) >> shift) as u16 & mask)
                .collect()
        };
        let index: Vec<_> = (0..16)
            .step_by(bits)
            .map(|shift| self.parameter(tasks, limb(shift)))
            .collect();
        tasks.indexed.push(Indexed {
            start: places[0].plus(least),
            index_limbs: index.len(),
            offsets: places
                .iter()
                .map(|it| it.offset - places[0].offset)
                .collect(),
            clobbers,
        });
        (Action::Indexed(tasks.indexed.len() - 1), index)
    }

    pub fn lookup(&mut self, tasks: &mut Tasks, table: Table, index: &[Value]) -> Value {
        let mut index = index.to_vec();
        let start = match table {
            Table::Memory(location) => {
                if index.len() * self.plan.target.limb_bytes() == 1 {
                    index.push(self.parameter(tasks, vec![0]));
                }
                self.plan.homes.place(location)
            }
            Table::Constant(number) => {
                let (entries, all) = (self.block.template.graph.table(number), &mut self.tables.0);
                let number = all.iter().position(|it| it == entries).unwrap_or_else(|| {
                    all.push(entries.to_vec());
                    all.len() - 1
                });
                Origin::Table(number as u16, entries.len() as u16).at(0)
            }
        };
        let value = tasks.value(Start::Computed);
        let step = Step::new(Action::Indexed(tasks.indexed.len()), &index, &[value]);
        tasks.indexed.push(Indexed {
            start,
            index_limbs: index.len(),
            offsets: vec![0],
            clobbers: Vec::new(),
        });
        tasks.task(vec![step], None);
        value
    }

    /// The value that has these constants, one for each pass.
    fn parameter(&mut self, tasks: &mut Tasks, mut all: Vec<u16>) -> Value {
        if all.iter().all(|&it| it == all[0]) {
            all.truncate(1);
        }
        if let Some(&value) = self.parameters.get(&all) {
            return value;
        }
        let start = match all[..] {
            [constant] => Start::Constant(constant),
            _ => self.column(tasks, &all),
        };
        *self.parameters.entry(all).or_insert(tasks.value(start))
    }

    fn column(&mut self, tasks: &mut Tasks, all: &[u16]) -> Start {
        let counts = |pass| counts(pass, &self.passes);
        let varies: [_; DEEPEST] = std::array::from_fn(|depth| {
            let span: usize = self.passes.iter().skip(depth + 1).product();
            (0..all.len()).any(|pass| all[pass] != all[pass - counts(pass)[depth] * span])
        });
        let is_row = |&pass: &usize| {
            (counts(pass).iter().zip(varies)).all(|(&count, varies)| varies || count == 0)
        };
        let table = self
            .varies_with
            .iter()
            .position(|it| *it == varies)
            .unwrap_or_else(|| {
                let anchor =
                    Origin::Constants(self.index as u16, self.varies_with.len() as u8).anchor();
                tasks.constants.push(Constants {
                    anchor,
                    columns: Vec::new(),
                });
                self.varies_with.push(varies);
                self.varies_with.len() - 1
            });
        let columns = &mut tasks.constants[table].columns;
        columns.push(
            (0..all.len())
                .filter(is_row)
                .map(|pass| all[pass])
                .collect(),
        );
        Start::Parameter(table, columns.len() - 1)
    }

    /// Stores the outputs, each after the tasks that read what it overwrites.
    pub fn finish(
        mut self,
        tasks: &mut Tasks,
        outputs: impl Iterator<Item = (Value, Vec<Location>)>,
    ) {
        let mut users = vec![Vec::new(); tasks.values.len()];
        for (index, task) in tasks.tasks.iter().enumerate() {
            for step in &task.steps {
                let from_home = step
                    .reads
                    .iter()
                    .filter(|&&it| tasks.values[it] != Start::Computed);
                let gathered = step
                    .writes
                    .iter()
                    .filter(|_| matches!(step.action, Action::Indexed(_)));
                from_home
                    .chain(gathered)
                    .for_each(|&it| users[it].push(index));
            }
        }
        let mut scattered: BTreeMap<Pattern, Vec<_>> = BTreeMap::new();
        let mut stores = Vec::new();
        for (value, locations) in outputs {
            let readers = locations
                .iter()
                .copied()
                .enumerate()
                .filter_map(|it| self.readers.get(&it));
            let mut clobbers =
                Vec::from_iter(FxHashSet::<Value>::from_iter(readers.flatten().copied()));
            clobbers.sort_unstable();
            match self.reach(&locations) {
                Ok(place) if tasks.values[value] == Start::Home(place) => {}
                Ok(place) => {
                    let location = place.anchor.depth().is_none().then_some(locations[0]);
                    let output = Output {
                        value,
                        place,
                        location,
                        clobbers: clobbers.clone(),
                    };
                    stores.push((tasks.store(output), clobbers));
                }
                Err((place, pattern)) => scattered
                    .entry(pattern)
                    .or_default()
                    .push((place, value, clobbers)),
            }
        }
        for ((_, distances), mut all) in scattered {
            all.sort();
            for word in all.chunks(self.word_limbs()) {
                let places: Vec<_> = word.iter().map(|it| it.0).collect();
                let clobbers: Vec<_> = word.iter().flat_map(|it| it.2.clone()).collect();
                let (action, mut reads) =
                    self.indexed(tasks, &places, &distances, clobbers.clone());
                reads.extend(word.iter().map(|it| it.1));
                stores.push((
                    tasks.task(vec![Step::new(action, &reads, &[])], None),
                    clobbers,
                ));
            }
        }
        for (task, clobbers) in stores {
            tasks.tasks[task].after = clobbers.iter().flat_map(|&it| users[it].clone()).collect();
        }

        for (constants, varies) in tasks.constants.iter_mut().zip(&self.varies_with) {
            let mut bytes = constants.columns.len() * self.plan.target.limb_bytes();
            for (depth, times) in self
                .passes
                .iter()
                .enumerate()
                .rev()
                .filter(|it| varies[it.0])
            {
                constants.anchor.strides[depth] = bytes as i16;
                bytes *= times;
            }
        }
    }
}

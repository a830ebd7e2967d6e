//! A list scheduler that keeps a rough picture of the registers. What it weighs is searched for.

use std::collections::BTreeSet;

use fastrand::Rng;

use super::{Dependencies, Order};
use crate::compiler::Op;
use crate::tune::lower::{Action, Start, Task, Tasks, Value};
use crate::tune::structure::{Origin, Place};

/// So many ready users of one value are looked at.
const MOST_USERS: usize = 6;
/// A pointer that has reached a place probably reaches this far around it.
const NEAR: i32 = 32;

/// What counts against a task.
#[derive(Debug, Clone, Copy)]
pub struct Weights {
    /// An operand that must be loaded.
    load: f32,
    /// A register more in use.
    growth: f32,
    /// Lying far ahead in the basic order.
    distance: f32,
    /// Lying behind more shifts and additions than the first task of that order.
    depth: f32,
    /// Operands that have been waiting, as against those just made.
    age: f32,
    /// An access that needs a pointer moved.
    reach: f32,
    /// Being a store.
    store: f32,
    /// The share of the registers that it takes to hold values.
    registers: f32,
    /// Whether the basic order is by demand, rather than that of the old code.
    is_on_demand: bool,
}

impl Weights {
    /// Good ones to start from: for additions and rotations, for layers of logic, and for neither.
    pub fn usual() -> impl Iterator<Item = Self> {
        let rows = [
            [1.0, 1.0, 1.0, 0.0, 0.0, 0.5, 0.0],
            [2.0, 1.0, 0.1, 0.0, 0.05, 1.0, 0.0],
            [2.0, 1.0, 0.1, 8.0, 0.05, 1.0, 0.0],
            [0.2, 3.0, 2.0, 0.0, 0.0, 0.0, 0.0],
        ];
        rows.into_iter()
            .flat_map(|[load, growth, distance, depth, age, reach, store]| {
                [false, true].map(|is_on_demand| Self {
                    load,
                    growth,
                    distance,
                    depth,
                    age,
                    reach,
                    store,
                    registers: 0.85,
                    is_on_demand,
                })
            })
    }

    pub fn vary(&mut self, rng: &mut Rng) {
        let change = |weight: &mut f32, rng: &mut Rng| {
            *weight = match rng.u8(..6) {
                0 => 0.0,
                1 => (6.0 * rng.f32() - 4.0).exp(),
                _ => weight.max(0.02) * (2.0 * rng.f32() - 1.0).exp(),
            };
        };
        match rng.u8(..9) {
            0 => change(&mut self.load, rng),
            1 => change(&mut self.growth, rng),
            2 => change(&mut self.distance, rng),
            3 => change(&mut self.depth, rng),
            4 => change(&mut self.age, rng),
            5 => change(&mut self.reach, rng),
            6 => change(&mut self.store, rng),
            7 => self.registers = 0.3 + 0.7 * rng.f32(),
            _ => self.is_on_demand ^= true,
        }
    }
}

struct Scheduler<'a> {
    tasks: &'a Tasks,
    needs: &'a Dependencies,
    weights: Weights,
    ranks: Vec<usize>,
    depths: Vec<u32>,
    /// For each task, the number of tasks that it still waits for, or `DONE`.
    waiting: Vec<usize>,
    ready: BTreeSet<(usize, usize)>,
    /// For each value, how many users remain, and whether it has been made or begun.
    remaining: Vec<usize>,
    exists: Vec<bool>,
    /// The values in registers, the newest last, and when each value was last used if it is one.
    hot: Vec<Value>,
    used_at: Vec<Option<usize>>,
    pointers: [Option<Place>; 2],
    order: Order,
}

const DONE: usize = usize::MAX;

impl Dependencies {
    pub fn greedy(&self, tasks: &Tasks, weights: Weights) -> Order {
        let mut ranks: Vec<_> = (0..self.before.len()).collect();
        if weights.is_on_demand {
            (self.on_demand().into_iter().enumerate()).for_each(|(rank, task)| ranks[task] = rank);
        }
        let mut depths: Vec<u32> = Vec::new();
        for (task, before) in tasks.tasks.iter().zip(&self.before) {
            let deepest = before.iter().map(|&it| depths[it]).max().unwrap_or(0);
            depths.push(deepest + u32::from(mixes_bits(task)));
        }
        let free = (0..ranks.len()).filter(|&it| self.before[it].is_empty());
        let mut scheduler = Scheduler {
            tasks,
            needs: self,
            weights,
            ready: free.map(|it| (ranks[it], it)).collect(),
            ranks,
            depths,
            waiting: self.before.iter().map(Vec::len).collect(),
            remaining: self.users.iter().map(Vec::len).collect(),
            exists: vec![false; tasks.values.len()],
            hot: Vec::new(),
            used_at: vec![None; tasks.values.len()],
            pointers: [None; 2],
            order: Vec::new(),
        };
        while let Some(task) = scheduler.best() {
            scheduler.take(task);
        }
        scheduler.order
    }
}

fn mixes_bits(task: &Task) -> bool {
    let is_bitwise = |op| {
        matches!(
            op,
            Op::And | Op::Or | Op::Eor | Op::Com | Op::Bis | Op::Bic | Op::Xor | Op::Inv
        )
    };
    match task.steps[0].action {
        Action::Change(op) => !is_bitwise(op),
        action => !matches!(action, Action::Absorb | Action::Store(_)),
    }
}

impl Scheduler<'_> {
    fn best(&self) -> Option<usize> {
        let &(_, first) = self.ready.first()?;
        let users = self.hot.iter().flat_map(|&value| {
            let users = self.needs.users[value].iter().copied();
            users.filter(|&it| self.waiting[it] == 0).take(MOST_USERS)
        });
        let scored = users
            .chain([first])
            .map(|task| (self.score(task, first), self.ranks[task], task));
        let best = scored.min_by(|a, b| a.0.total_cmp(&b.0).then(a.1.cmp(&b.1)));
        best.map(|it| it.2)
    }

    /// The values that a task needs in registers.
    fn operands(&self, task: usize) -> impl Iterator<Item = Value> + Clone {
        let sums = self.needs.writes[task]
            .iter()
            .filter(|&&it| self.exists[it]);
        self.needs.reads[task].iter().chain(sums).copied()
    }

    /// The places outside the frame that it would access.
    fn places(&self, task: usize) -> impl Iterator<Item = Place> {
        let cold = self.needs.reads[task]
            .iter()
            .filter(|&&it| self.used_at[it].is_none());
        let homes = cold.filter_map(|&it| match self.tasks.values[it] {
            Start::Home(place) => Some(place),
            _ => None,
        });
        let stored = match self.tasks.tasks[task].steps[0].action {
            Action::Store(output) => Some(self.tasks.outputs[output].place),
            _ => None,
        };
        homes
            .chain(stored)
            .filter(|it| it.anchor.origin != Origin::Slots)
    }

    fn score(&self, task: usize, first: usize) -> f32 {
        let (mut cold, mut count, mut newest) = (0, 0, 0);
        for value in self.operands(task) {
            count += 1;
            cold += i32::from(self.used_at[value].is_none());
            newest = newest.max(self.used_at[value].unwrap_or(0));
        }
        let freed = self.needs.reads[task]
            .iter()
            .filter(|&&it| self.remaining[it] == 1);
        let made = self.needs.writes[task]
            .iter()
            .filter(|&&it| !self.exists[it]);
        let growth = cold + made.count() as i32 - freed.count() as i32;
        let is_far = |place: &Place| {
            !self
                .pointers
                .iter()
                .flatten()
                .any(|it| is_near(*it, *place))
        };
        let is_store = self.needs.writes[task].is_empty();
        let Weights {
            load,
            distance,
            depth,
            age,
            reach,
            store,
            ..
        } = self.weights;
        let width = (count as f32 / 2.0).max(1.0);
        (load * cold as f32 + self.weights.growth * growth as f32) / width
            + distance * (self.ranks[task] - self.ranks[first] + 1).ilog2() as f32
            + depth * self.depths[task].saturating_sub(self.depths[first]) as f32
            + age * (self.order.len() - newest).min(32) as f32
            + reach * f32::from(self.places(task).any(|it| is_far(&it)))
            + store * f32::from(is_store)
    }

    fn take(&mut self, task: usize) {
        for place in self.places(task).collect::<Vec<_>>() {
            if !self.pointers[0].is_some_and(|it| is_near(it, place)) {
                self.pointers[1] = self.pointers[0];
            }
            self.pointers[0] = Some(place);
        }
        self.ready.remove(&(self.ranks[task], task));
        self.waiting[task] = DONE;
        self.order.push(task);
        for &next in &self.needs.after[task] {
            self.waiting[next] -= 1;
            if self.waiting[next] == 0 {
                self.ready.insert((self.ranks[next], next));
            }
        }
        let is_absorb = self.tasks.tasks[task].steps[0].action == Action::Absorb;
        let reads = self.needs.reads[task].iter().map(|&it| (it, true));
        for (value, is_use) in
            reads.chain(self.needs.writes[task].iter().map(|&it| (it, is_absorb)))
        {
            self.remaining[value] -= usize::from(is_use);
            self.exists[value] = true;
            self.hot.retain(|&it| it != value);
            self.used_at[value] = (self.remaining[value] != 0).then_some(self.order.len());
            self.hot.extend(self.used_at[value].map(|_| value));
        }
        let registers = self.weights.registers * self.tasks.target.either(26.0, 11.0);
        let excess = self.hot.len().saturating_sub(registers as usize);
        self.hot
            .drain(..excess)
            .for_each(|it| self.used_at[it] = None);
    }
}

fn is_near(a: Place, b: Place) -> bool {
    a.anchor == b.anchor && (a.offset - b.offset).abs() <= NEAR
}

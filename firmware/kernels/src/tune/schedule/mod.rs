//! The order of a block's tasks.

mod greedy;
mod sequence;

use fastrand::Rng;

pub use greedy::Weights;
pub use sequence::{Resident, Sequence};

use super::lower::{Action, Start, Tasks, Value};

/// The indices of tasks.
pub type Order = Vec<usize>;

/// What each task needs and gives.
pub struct Dependencies {
    before: Vec<Vec<usize>>,
    after: Vec<Vec<usize>>,
    /// Without constants, and without what a task makes only for itself.
    reads: Vec<Vec<Value>>,
    writes: Vec<Vec<Value>>,
    /// For each value, the tasks that read it, or XOR into it.
    users: Vec<Vec<usize>>,
}

impl Dependencies {
    pub fn of(tasks: &Tasks) -> Self {
        let (count, values) = (tasks.tasks.len(), tasks.values.len());
        let mut all = Self {
            before: Vec::new(),
            after: vec![Vec::new(); count],
            reads: Vec::new(),
            writes: Vec::new(),
            users: vec![Vec::new(); values],
        };
        let mut makers: Vec<Vec<usize>> = vec![Vec::new(); values];
        for (index, task) in tasks.tasks.iter().enumerate() {
            let writes: Vec<_> = task.steps.iter().flat_map(|it| it.writes.clone()).collect();
            let mut reads: Vec<_> = task.steps.iter().flat_map(|it| it.reads.clone()).collect();
            reads.retain(|it| {
                !writes.contains(it) && !matches!(tasks.values[*it], Start::Constant(_))
            });
            reads.sort_unstable();
            reads.dedup();
            let mut before: Vec<_> = reads
                .iter()
                .flat_map(|&it| &makers[it])
                .chain(&task.after)
                .copied()
                .collect();
            before.sort_unstable();
            before.dedup();
            before.iter().for_each(|&it| all.after[it].push(index));
            let sum = writes
                .first()
                .filter(|_| task.steps[0].action == Action::Absorb);
            reads
                .iter()
                .chain(sum)
                .for_each(|&it| all.users[it].push(index));
            writes.iter().for_each(|&it| makers[it].push(index));
            all.before.push(before);
            all.reads.push(reads);
            all.writes.push(writes);
        }
        for writes in &mut all.writes {
            writes.retain(|&it| !all.users[it].is_empty());
        }
        all
    }

    /// Each task as late as it can be, when the stores keep their order.
    fn on_demand(&self) -> Order {
        let (mut order, mut is_seen) = (Vec::new(), vec![false; self.before.len()]);
        for last in (0..self.before.len()).filter(|&it| self.after[it].is_empty()) {
            let mut path = vec![(last, 0)];
            while let Some((task, next)) = path.pop() {
                let Some(&earlier) = self.before[task].get(next) else {
                    order.push(task);
                    continue;
                };
                path.push((task, next + 1));
                if !std::mem::replace(&mut is_seen[earlier], true) {
                    path.push((earlier, 0));
                }
            }
        }
        order
    }

    /// Moves a few neighbours some way, with all that must stay behind them or ahead of them.
    pub fn disturb(&self, order: &mut Order, rng: &mut Rng) {
        let is_earlier = rng.bool();
        if is_earlier {
            order.reverse();
        }
        let first = rng.usize(..order.len());
        let (count, distance) = (1 << rng.u32(..4), 1 << rng.u32(1..8));
        let (count, distance) = (rng.usize(1..=count), rng.usize(1..=distance));
        let end = order.len().min(first + count + distance);
        let ties = if is_earlier {
            &self.after
        } else {
            &self.before
        };
        let (mut moved, mut passed) = (Vec::new(), Vec::new());
        for (index, &task) in order[first..end].iter().enumerate() {
            let moves = index < count || ties[task].iter().any(|it| moved.contains(it));
            if moves { &mut moved } else { &mut passed }.push(task);
        }
        order.splice(first..end, passed.into_iter().chain(moved));
        if is_earlier {
            order.reverse();
        }
    }
}

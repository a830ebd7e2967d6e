//! The search for one block's order and policy. Each trial is allocated, and costs what that does.

use std::rc::Rc;

use fastrand::Rng;
use rustc_hash::FxHashSet;

use super::Chip;
use crate::compiler::target::{Registers, members};
use crate::tune::allocate::{Allocation, Policy, allocate};
use crate::tune::convention::Convention;
use crate::tune::emit::{Line, estimate};
use crate::tune::location::Location;
use crate::tune::lower::{Bias, ONLY_STEPS, Tables, Tasks, lower};
use crate::tune::schedule::{Dependencies, Order, Resident, Sequence, Weights};
use crate::tune::structure::Plan;

const BIASES: [Bias; 5] = [4, 3, 5, 6, ONLY_STEPS];
/// What a counter costs more on the stack.
const STACKED_COUNTER_CYCLES: f64 = 4.0;
/// Of the trials of a search, this share goes to the scheduler's weights, and the rest to moves.
const WEIGHING: usize = 12;
/// At first, a move that loses this many cycles is kept about one time in three.
const TEMPERATURE: f64 = 0.6;

#[derive(Debug, Clone, Copy)]
pub struct Settings {
    pub bias: Bias,
    weights: Weights,
    clean_weight: u64,
    borrows_buffers: bool,
    pub lends_x: bool,
    residents: usize,
    counts_in_register: bool,
}

#[derive(Clone)]
pub struct Finding {
    pub settings: Settings,
    pub order: Rc<Order>,
    pub cycles: f64,
    cost: f64,
}

/// What a block may cost besides cycles.
#[derive(Clone, Copy)]
pub struct Prices {
    /// In cycles of the whole call.
    pub flash_byte: f64,
    /// The bytes of frame that are free of charge.
    pub frame_bytes: i32,
}

/// A block of a plan.
pub struct Block<'a> {
    plan: &'a Plan,
    index: usize,
    chip: Chip,
    /// What moving accesses touch in the loops around it, and so must stay at home.
    at_home: FxHashSet<Location>,
}

type Lowered = Rc<(Tasks, Dependencies)>;

impl<'a> Block<'a> {
    pub fn new(plan: &'a Plan, index: usize, chip: Chip) -> Self {
        let outermost = plan.blocks[index]
            .loops
            .first()
            .filter(|_| plan.is_body(index));
        let others = plan
            .blocks
            .iter()
            .filter(|it| outermost.is_some() && it.loops.first() == outermost);
        let at_home = others.flat_map(|it| it.moving().flatten()).collect();
        Self {
            plan,
            index,
            chip,
            at_home,
        }
    }

    /// What it keeps in registers from pass to pass, and its counter's, if it is a loop's body.
    pub fn residents(
        &self,
        sequence: &Sequence,
        settings: &Settings,
        registers: Registers,
    ) -> (Vec<Resident>, Option<u8>) {
        if !self.plan.is_body(self.index) {
            return (Vec::new(), None);
        }
        let mut free: Vec<_> =
            members(registers & Convention::of(self.plan.target).for_residents).collect();
        let counter = free.pop_if(|_| settings.counts_in_register);
        let mut chosen = sequence.best_residents(&self.at_home);
        chosen.truncate(settings.residents.min(free.len()));
        chosen.sort_unstable();
        let resident = |((location, has_left_home), register)| Resident {
            location,
            register,
            has_left_home,
        };
        (
            chosen.into_iter().zip(free).map(resident).collect(),
            counter,
        )
    }

    pub fn allocate(
        sequence: &Sequence,
        settings: &Settings,
        registers: Registers,
        counter: Option<u8>,
    ) -> Allocation {
        let convention = Convention::of(sequence.tasks.target);
        let lent = if settings.lends_x {
            convention.spare_pointer
        } else {
            0
        };
        let policy = Policy {
            registers: (registers | convention.scratch | lent) & !counter.map_or(0, |it| 1 << it),
            clean_weight: settings.clean_weight,
            borrows_buffers: settings.borrows_buffers,
        };
        allocate(sequence, policy)
    }

    fn lowered(&self, bias: Bias) -> Lowered {
        let tasks = lower(self.plan, self.index, bias, &mut Tables::default());
        let dependencies = Dependencies::of(&tasks);
        Rc::new((tasks, dependencies))
    }

    fn try_out(
        &self,
        tasks: &Tasks,
        order: Rc<Order>,
        settings: Settings,
        prices: Prices,
    ) -> Finding {
        let (mut sequence, registers) = (
            Sequence::new(tasks, &order),
            Convention::of(tasks.target).data_registers[0],
        );
        let (residents, counter) = self.residents(&sequence, &settings, registers);
        sequence.bind(self.plan, self.index, &residents, &residents);
        let mut lines = Self::allocate(&sequence, &settings, registers, counter).lines;
        lines.splice(..0, settings.lends_x.then_some(Line::LendX(true)));
        let (costs, frame_bytes) = estimate(tasks.target, lines);

        let block = &self.plan.blocks[self.index];
        let runs = block.stretches.len() as f64;
        let passes = self.plan.passes(block).last().map_or(1.0, |&it| it as f64);
        let is_stacked = self.plan.is_body(self.index) && counter.is_none();
        let cycles = costs.cycles as f64
            + STACKED_COUNTER_CYCLES * f64::from(is_stacked)
            // Residents are loaded before the loop and stored after it, and X is given up.
            + (2 * residents.len() + 6 * usize::from(settings.lends_x)) as f64 / passes;
        let bytes = f64::from(costs.bytes) + 3.0 * residents.len() as f64;
        let excess = (frame_bytes - prices.frame_bytes).max(0);
        let cost =
            cycles + prices.flash_byte * bytes / runs + f64::from(excess) * (1.0 + cycles / 200.0);
        Finding {
            settings,
            order,
            cycles: cycles * runs,
            cost,
        }
    }

    /// The best of a few that are usually good.
    pub fn first_guess(&self, prices: Prices, goes_on: &dyn Fn() -> bool) -> Finding {
        let bias = if self.chip.has_quick_shifts {
            BIASES[0]
        } else {
            ONLY_STEPS
        };
        let (tasks, dependencies) = &*self.lowered(bias);
        let usual = Weights::usual()
            .enumerate()
            .take_while(|it| it.0 == 0 || goes_on());
        let ordered = usual.map(|(_, weights)| {
            let settings = Settings {
                bias,
                weights,
                clean_weight: 6,
                borrows_buffers: false,
                lends_x: false,
                residents: self.plan.target.either(16, 6),
                counts_in_register: tasks.tasks.len() < self.plan.target.either(100, 20),
            };
            self.try_out(
                tasks,
                dependencies.greedy(tasks, weights).into(),
                settings,
                prices,
            )
        });
        let mut best = ordered.reduce(cheaper).expect("there are usual weights");
        let changes: [fn(&mut Settings); 4] = [
            |it| it.borrows_buffers = true,
            |it| it.lends_x = true,
            |it| it.residents = 22,
            |it| it.residents /= 3,
        ];
        for change in changes.into_iter().take_while(|_| goes_on()) {
            let mut settings = best.settings;
            change(&mut settings);
            let trial = self.try_out(tasks, best.order.clone(), settings, prices);
            best = cheaper(best, trial);
        }
        best
    }

    /// Searches on from a finding. `goes_on` hears of each trial, and can end the search.
    pub fn improve(
        &self,
        start: &Finding,
        prices: Prices,
        trials: usize,
        goes_on: &mut dyn FnMut() -> bool,
    ) -> Finding {
        let mut rng = Rng::with_seed(self.index as u64);
        let mut all = vec![(start.settings.bias, self.lowered(start.settings.bias))];
        let mut lowered = all[0].1.clone();
        let mut current = self.try_out(&lowered.0, start.order.clone(), start.settings, prices);
        if current.order.len() < 2 {
            return current;
        }
        // Moves are lost on a block that has more tasks than there are trials.
        let weighing = if trials < current.order.len() {
            trials / 3
        } else {
            (trials / WEIGHING).min(600)
        };
        for _ in (0..weighing).take_while(|_| goes_on()) {
            let mut settings = current.settings;
            (0..rng.u8(1..4)).for_each(|_| settings.weights.vary(&mut rng));
            if rng.u8(..3) == 0 {
                settings.vary(&mut rng);
            }
            if self.chip.has_quick_shifts && rng.u8(..6) == 0 {
                settings.bias = BIASES[rng.usize(..BIASES.len())];
            }
            let known = all
                .iter()
                .position(|it| it.0 == settings.bias)
                .unwrap_or_else(|| {
                    all.push((settings.bias, self.lowered(settings.bias)));
                    all.len() - 1
                });
            let (tasks, dependencies) = &*all[known].1;
            let trial = self.try_out(
                tasks,
                dependencies.greedy(tasks, settings.weights).into(),
                settings,
                prices,
            );
            if trial.cost <= current.cost {
                (current, lowered) = (trial, all[known].1.clone());
            }
        }

        let (mut best, moves) = (current.clone(), trials.saturating_sub(3 * weighing));
        for done in (0..moves).take_while(|_| goes_on()) {
            let (mut order, mut settings) = (current.order.clone(), current.settings);
            match rng.u8(..40) {
                0 => settings.vary(&mut rng),
                _ => lowered.1.disturb(Rc::make_mut(&mut order), &mut rng),
            }
            let trial = self.try_out(&lowered.0, order, settings, prices);
            let temperature = TEMPERATURE * (moves - done) as f64 / moves as f64;
            if trial.cost - current.cost <= -temperature * rng.f64().ln() {
                best = cheaper(best, trial.clone());
                current = trial;
            }
        }
        best
    }
}

fn cheaper(best: Finding, other: Finding) -> Finding {
    if other.cost < best.cost { other } else { best }
}

impl Settings {
    fn vary(&mut self, rng: &mut Rng) {
        match rng.u8(..6) {
            0 => self.clean_weight = rng.u64(4..=10),
            1 => self.borrows_buffers ^= true,
            2 => self.lends_x ^= true,
            3 => self.counts_in_register ^= true,
            _ => self.residents = rng.usize(..=22) >> rng.u8(..2),
        }
    }
}

//! The search for the fastest function that fits: first over how far each loop is unrolled, with
//! a quick guess for each block, and then over the blocks of the best plan.

mod block;

use std::ops::Range;
use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::convention::Convention;
use super::emit::{Function, Piece};
use super::lift::Time;
use super::location::{Base, Location};
use super::lower::{Tables, lower};
use super::schedule::{Resident, Sequence};
use super::structure::{Mismatch, Plan, Planner, Repeat, Unrolling};
use super::subject::Cause;
use super::{Limits, Stage};
use crate::compiler::target::Registers;
use block::{Block, Finding, Prices};

/// The most passes of a loop that are written out in its body.
const MOST_UNROLLED: usize = 64;
/// The most that two bytes count.
const MOST_PASSES: usize = 1 << 16;
/// More would fill the flash of any chip.
const MOST_OPERATIONS: usize = 100_000;
/// No operation takes less flash.
const BYTES_OF_WORK: usize = 2;
/// A plan that is this much too large may still fit once its blocks are improved.
const LEEWAY: f64 = 1.1;
/// What a byte of flash is worth in cycles while there is room, and while there is not.
const FLASH_PRICES: [f64; 2] = [0.05, 16.0];
/// The stack that saved registers and pointers take.
const FRAME_OVERHEAD: i32 = 26;

#[derive(Clone, Copy)]
pub struct Chip {
    /// Whether it has MUL or SWPB to shift by.
    pub has_quick_shifts: bool,
}

/// What makes two blocks the same: their stretches, the passes of their loops, and the outputs that are needed.
type Identity = (Vec<Range<Time>>, Vec<usize>, Vec<bool>);

pub struct Candidate {
    unrolling: Unrolling,
    pub plan: Plan,
    findings: Vec<Finding>,
    pub function: Function,
}

pub struct Search<'a> {
    pub planner: Planner<'a>,
    pub chip: Chip,
    pub limits: Limits,
    pub loops_tried: usize,
    pub guesses: FxHashMap<Identity, Finding>,
}

impl Search<'_> {
    pub fn run(&mut self) -> Result<Rc<Candidate>, Cause> {
        let all = self.candidates()?;
        let best_within = |leeway: f64| all.iter().min_by_key(|it| self.rank(it, leeway)).cloned();
        let mut chosen: Vec<_> = [1.0, LEEWAY].into_iter().filter_map(best_within).collect();
        chosen.dedup_by(|a, b| {
            a.function.costs.cycles * 103 > b.function.costs.cycles * 100 && self.fits(b)
                || Rc::ptr_eq(a, b)
        });
        for index in 0..chosen.len() {
            let improved = self.improved(&chosen[index])?;
            chosen.push(Rc::new(improved));
        }
        let best = chosen.into_iter().min_by_key(|it| self.rank(it, 1.0));
        let bytes = best.as_ref().map_or(0, |it| it.function.costs.bytes);
        best.filter(|it| self.fits(it))
            .ok_or(Cause::TooLarge(bytes))
    }

    fn fits(&self, candidate: &Candidate) -> bool {
        candidate.function.costs.bytes <= self.limits.flash_bytes
    }

    fn rank(&self, candidate: &Candidate, leeway: f64) -> (u32, u32, u64) {
        self.rank_of(&candidate.function, leeway)
    }

    /// Lower is better: the excess of flash, that of stack, and the cycles with a little for size.
    fn rank_of(&self, function: &Function, leeway: f64) -> (u32, u32, u64) {
        let Function {
            costs, stack_bytes, ..
        } = function;
        let flash = costs
            .bytes
            .saturating_sub((f64::from(self.limits.flash_bytes) * leeway) as u32);
        let price = (f64::from(costs.bytes) * FLASH_PRICES[0]) as u64;
        (
            flash,
            stack_bytes.saturating_sub(self.limits.stack_bytes),
            costs.cycles + price,
        )
    }

    /// From the smallest plan, each step unrolls the loop that gains most for its bytes.
    fn candidates(&mut self) -> Result<Vec<Rc<Candidate>>, Cause> {
        let mut repeats = self.planner.repeats.all();
        repeats.sort_by_key(|it| it.id);
        let options: Vec<_> = repeats.iter().map(|it| self.options(it)).collect();
        let mut current = self.nearest_valid(options.iter().map(|it| it[0]).collect(), &options)?;
        let mut all = vec![current.clone()];
        let work = self
            .planner
            .effect
            .trace
            .steps
            .last()
            .map_or(0, |it| it.work);
        if BYTES_OF_WORK * work as usize <= self.limits.flash_bytes as usize {
            all.extend(self.nearest_valid(vec![None; options.len()], &options).ok());
        }
        loop {
            let (mut best, now) = (None, self.rank(&current, LEEWAY));
            for (repeat, options) in repeats.iter().zip(&options) {
                self.loops_tried = repeat.id;
                let own = current.unrolling[repeat.id];
                for &option in options
                    .iter()
                    .filter(|&&it| it != own && own.is_some() && (it > own || it.is_none()))
                {
                    let added = option.unwrap_or(repeat.times) - own.unwrap_or(1);
                    let bytes = current.function.costs.bytes as usize
                        + added * self.least_bytes(repeat, &current.unrolling);
                    if bytes as f64
                        > LEEWAY
                            * f64::from(self.limits.flash_bytes.max(current.function.costs.bytes))
                    {
                        continue;
                    }
                    let mut unrolling = current.unrolling.clone();
                    unrolling[repeat.id] = option;
                    let trial = match self.candidate(unrolling) {
                        Ok(Err(Mismatch(_))) | Err(Cause::TooManyOperations(_)) => continue,
                        Ok(Ok(trial)) => trial,
                        Err(cause) => return Err(cause),
                    };
                    let (old, new) = (current.function.costs, trial.function.costs);
                    let gain = (old.cycles as f64 - new.cycles as f64)
                        / (f64::from(new.bytes) - f64::from(old.bytes)).max(1.0);
                    if self.rank(&trial, LEEWAY) < now
                        && best.as_ref().is_none_or(|it: &(f64, _)| gain > it.0)
                    {
                        best = Some((gain, trial.clone()));
                    }
                    all.push(trial);
                }
            }
            match best {
                Some((_, next)) => current = next,
                None => return Ok(all),
            }
        }
    }

    /// The least flash that one more pass of a repeat takes.
    fn least_bytes(&self, repeat: &Repeat, unrolling: &Unrolling) -> usize {
        let inner = repeat.inner.iter();
        let own = (repeat.work as usize)
            .saturating_sub(inner.clone().map(|it| it.times * it.work as usize).sum());
        let inner =
            inner.map(|it| unrolling[it.id].unwrap_or(it.times) * self.least_bytes(it, unrolling));
        BYTES_OF_WORK * own + inner.sum::<usize>()
    }

    /// How many of its passes may make one, rising, and then none.
    fn options(&self, repeat: &Repeat) -> Vec<Option<usize>> {
        let suits = |&it: &usize| {
            (repeat.times.is_multiple_of(it) || it.is_power_of_two() && it <= 8)
                && repeat.times / it <= MOST_PASSES
        };
        (1..=MOST_UNROLLED.min(repeat.times / 2))
            .filter(suits)
            .map(Some)
            .chain([None])
            .collect()
    }

    /// Unrolls loops further until their passes agree.
    fn nearest_valid(
        &mut self,
        mut unrolling: Unrolling,
        options: &[Vec<Option<usize>>],
    ) -> Result<Rc<Candidate>, Cause> {
        loop {
            match self.candidate(unrolling.clone())? {
                Ok(candidate) => return Ok(candidate),
                Err(Mismatch(Some(repeat))) => {
                    let mut later = options[repeat]
                        .iter()
                        .skip_while(|it| **it != unrolling[repeat]);
                    unrolling[repeat] = later.nth(1).copied().flatten();
                }
                Err(Mismatch(None)) => {
                    let rolled = unrolling.iter_mut().rfind(|it| it.is_some());
                    *rolled.ok_or(Cause::StrangeLookup)? = None;
                }
            }
        }
    }

    fn prices(&self, plan: &Plan, flash_byte: f64) -> Prices {
        let frame_bytes =
            self.limits.stack_bytes as i32 - plan.homes.array_bytes() as i32 - FRAME_OVERHEAD;
        Prices {
            flash_byte,
            frame_bytes,
        }
    }

    fn candidate(
        &mut self,
        unrolling: Unrolling,
    ) -> Result<Result<Rc<Candidate>, Mismatch>, Cause> {
        let (watcher, tried, loops) = (
            self.planner.lifter.watcher,
            self.loops_tried,
            unrolling.len(),
        );
        let report = || watcher.hear(Stage::Planning, tried, loops);
        report()?;
        let plan = match self.planner.plan(&unrolling) {
            Ok(plan) => plan,
            Err(mismatch) => return Ok(Err(mismatch)),
        };
        let operations: usize = plan
            .blocks
            .iter()
            .map(super::structure::Block::operations)
            .sum();
        if operations > MOST_OPERATIONS {
            return Err(Cause::TooManyOperations(MOST_OPERATIONS));
        }
        let (mut findings, prices) = (Vec::new(), self.prices(&plan, FLASH_PRICES[0]));
        for (index, block) in plan.blocks.iter().enumerate() {
            report()?;
            let key = (
                block.stretches.clone(),
                plan.passes(block),
                block.kept.clone(),
            );
            let goes_on = || report().is_ok();
            let guess = || Block::new(&plan, index, self.chip).first_guess(prices, &goes_on);
            findings.push(self.guesses.entry(key).or_insert_with(guess).clone());
        }
        let function = self.function(
            &plan,
            &findings,
            Convention::of(plan.target).data_registers[0],
        );
        Ok(Ok(Rc::new(Candidate {
            unrolling,
            plan,
            findings,
            function,
        })))
    }

    fn improved(&self, candidate: &Candidate) -> Result<Candidate, Cause> {
        let Candidate {
            unrolling,
            plan,
            findings,
            ..
        } = candidate;
        let prices = self.prices(plan, FLASH_PRICES[usize::from(!self.fits(candidate))]);
        let cycles: f64 = findings.iter().map(|it| it.cycles).sum();
        let trials = |finding: &Finding| {
            let (steps, tasks) = (
                self.limits.effort as f64 * finding.cycles / cycles,
                finding.order.len(),
            );
            // A small block has few orders.
            (steps as usize / (tasks + 10)).min(200 * tasks)
        };
        let (total, mut done) = (findings.iter().map(trials).sum(), 0);
        let (mut improved, watcher) = (Vec::new(), self.planner.lifter.watcher);
        for (index, finding) in findings.iter().enumerate() {
            let (block, start) = (Block::new(plan, index, self.chip), done);
            improved.push(block.improve(finding, prices, trials(finding), &mut || {
                done += 1;
                watcher.hear(Stage::Scheduling, done, total).is_ok()
            }));
            done = start + trials(finding);
            watcher.hear(Stage::Scheduling, done, total)?;
        }
        // The blocks were improved with all registers, and the first guesses may do better with few.
        let sets = Convention::of(plan.target).data_registers.into_iter();
        let functions = sets.flat_map(|registers| {
            [&improved, findings].map(|it| self.function(plan, it, registers))
        });
        let function = functions.min_by_key(|it| self.rank_of(it, 1.0));
        Ok(Candidate {
            unrolling: unrolling.clone(),
            plan: plan.clone(),
            findings: improved,
            function: function.expect("there are sets of registers"),
        })
    }

    fn function(&self, plan: &Plan, findings: &[Finding], registers: Registers) -> Function {
        let mut tables = Tables::default();
        let lowered = findings
            .iter()
            .enumerate()
            .map(|(index, it)| lower(plan, index, it.settings.bias, &mut tables));
        let tasks: Vec<_> = lowered.collect();
        let mut sequences: Vec<_> = tasks
            .iter()
            .zip(findings)
            .map(|(tasks, it)| Sequence::new(tasks, &it.order))
            .collect();
        let residents = |index: usize| {
            Block::new(plan, index, self.chip).residents(
                &sequences[index],
                &findings[index].settings,
                registers,
            )
        };
        let kept: Vec<_> = (0..findings.len()).map(residents).collect();

        let in_place = |register| Resident {
            location: Location::register(register),
            register,
            has_left_home: true,
        };
        let is_live = |&it: &u8| {
            let location = Base::Registers.at(it.into());
            plan.blocks[0].live_after.contains(&location)
                || tasks[0].fixed_inputs.iter().any(|it| it.0 == location)
        };
        let arguments: Vec<_> = Convention::of(plan.target)
            .arguments
            .clone()
            .filter(is_live)
            .map(in_place)
            .collect();
        let results: Vec<_> = self
            .planner
            .lifter
            .shape
            .results
            .iter()
            .copied()
            .map(in_place)
            .collect();
        let pieces = sequences.iter_mut().enumerate().map(|(index, sequence)| {
            let (entry, exit) = match plan.is_body(index) {
                true => (&kept[index].0, &kept[index].0),
                false => (
                    index.checked_sub(1).map_or(&arguments, |it| &kept[it].0),
                    kept.get(index + 1).map_or(&results, |it| &it.0),
                ),
            };
            sequence.bind(plan, index, entry, exit);
            let (settings, counter) = (&findings[index].settings, kept[index].1);
            let allocation = Block::allocate(sequence, settings, registers, counter);
            Piece {
                tasks: &tasks[index],
                allocation,
                lends_x: settings.lends_x,
                counter,
            }
        });
        let pieces: Vec<_> = pieces.collect();
        Function::new(
            plan,
            &self.planner.lifter.shape.pointers,
            &pieces,
            &tables.0,
        )
    }
}

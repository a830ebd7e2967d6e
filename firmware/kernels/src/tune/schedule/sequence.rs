//! A block's steps in one order, with what must be in registers at its two ends.

use rustc_hash::FxHashSet;

use super::Order;
use crate::compiler::Op;
use crate::tune::location::{Base, Location};
use crate::tune::lower::{Action, Output, Start, Step, Tasks, Value};
use crate::tune::structure::Plan;

/// A location that is in a register between two blocks.
#[derive(Debug, Clone, Copy)]
pub struct Resident {
    pub location: Location,
    pub register: u8,
    /// Otherwise the register is a copy, and the home still holds it too.
    pub has_left_home: bool,
}

pub struct Sequence<'a> {
    pub tasks: &'a Tasks,
    pub steps: Vec<Step>,
    /// The first step of each task that has a title, and that task.
    pub titles: Vec<(usize, usize)>,
    pub values: Vec<Start>,
    /// They are numbered on from those of the tasks.
    more_outputs: Vec<Output>,
    /// The values that are in registers at the start, and those that must be at the end.
    pub entry: Vec<(Value, u8)>,
    pub goals: Vec<(Value, u8)>,
}

impl<'a> Sequence<'a> {
    /// With everything at home at both ends.
    pub fn new(tasks: &'a Tasks, order: &Order) -> Self {
        let mut values = tasks.values.clone();
        let mut terms = vec![0u8; values.len()];
        for step in order.iter().map(|&it| &tasks.tasks[it].steps[0]) {
            step.writes
                .first()
                .into_iter()
                .for_each(|&it| terms[it] += u8::from(step.action == Action::Absorb));
        }
        let mut so_far: Vec<Option<Value>> = vec![None; values.len()];
        let (mut steps, mut titles) = (Vec::with_capacity(2 * order.len()), Vec::new());
        for &index in order {
            let task = &tasks.tasks[index];
            if task.steps[0].action != Action::Absorb {
                titles.extend(task.title.map(|_| (steps.len(), index)));
                steps.extend_from_slice(&task.steps);
                continue;
            }
            let (term, sum) = (task.steps[0].reads[0], task.steps[0].writes[0]);
            terms[sum] -= 1;
            so_far[sum] = Some(so_far[sum].map_or(term, |earlier| {
                let result = if terms[sum] == 0 { sum } else { values.len() };
                values.extend((result != sum).then_some(Start::Computed));
                steps.push(Step::new(
                    Action::Change(tasks.target.either(Op::Eor, Op::Xor)),
                    &[earlier, term],
                    &[result],
                ));
                result
            }));
        }
        Self {
            tasks,
            steps,
            titles,
            values,
            more_outputs: Vec::new(),
            entry: Vec::new(),
            goals: Vec::new(),
        }
    }

    pub fn outputs(&self) -> usize {
        self.tasks.outputs.len() + self.more_outputs.len()
    }

    pub fn output(&self, index: usize) -> &Output {
        let own = &self.tasks.outputs;
        own.get(index)
            .unwrap_or_else(|| &self.more_outputs[index - own.len()])
    }

    fn output_at(&self, location: Location) -> Option<usize> {
        self.tasks
            .outputs
            .iter()
            .position(|it| it.location == Some(location))
    }

    /// The locations that a loop with this body gains most by keeping in registers: those that
    /// are used last in one pass and first in the next. Each with whether it leaves its home.
    pub fn best_residents(&self, excluded: &FxHashSet<Location>) -> Vec<(Location, bool)> {
        let mut uses = vec![(usize::MAX, 0); self.values.len()];
        let is_work = |it: &(usize, &Step)| !matches!(it.1.action, Action::Store(_));
        for (time, step) in self.steps.iter().enumerate().filter(is_work) {
            for &value in step.reads.iter().chain(&step.writes) {
                uses[value] = (uses[value].0.min(time), time);
            }
        }
        let inputs = self.tasks.fixed_inputs.iter();
        let inputs = inputs.filter(|it| !excluded.contains(&it.0) && uses[it.1].0 != usize::MAX);
        let ranked = inputs.map(|&(location, input)| {
            let output = self.output_at(location).map(|it| self.output(it).value);
            let idle = uses[input].0 + self.steps.len() - uses[output.unwrap_or(input)].1;
            // One that changes saves a store as well as a load.
            let idle = if output.is_some() { idle } else { 2 * idle };
            (
                idle,
                location,
                output.is_some() || location.base == Base::Registers,
            )
        });
        let mut ranked: Vec<_> = ranked.collect();
        ranked.sort_unstable();
        ranked.into_iter().map(|it| (it.1, it.2)).collect()
    }

    /// Puts these locations in registers at the start and at the end of the plan's block.
    pub fn bind(&mut self, plan: &Plan, block: usize, entry: &[Resident], exit: &[Resident]) {
        let mut inputs = self.tasks.fixed_inputs.clone();
        let mut input = |values: &mut Vec<Start>, location| {
            let known = inputs.iter().find(|it| it.0 == location).map(|it| it.1);
            known.unwrap_or_else(|| {
                values.push(Start::Home(plan.homes.place(location)));
                inputs.push((location, values.len() - 1));
                values.len() - 1
            })
        };
        let mut stays_away = Vec::new();
        for resident in exit {
            let output = self.output_at(resident.location);
            stays_away.extend(output.filter(|_| resident.has_left_home).map(Action::Store));
            let value = match output {
                Some(output) => self.output(output).value,
                None => input(&mut self.values, resident.location),
            };
            self.goals.push((value, resident.register));
        }
        let mut first_steps = Vec::new();
        for &Resident {
            location,
            register,
            has_left_home,
        } in entry
        {
            let value = input(&mut self.values, location);
            self.entry.push((value, register));
            if !has_left_home {
                continue;
            }
            self.values[value] = Start::Computed;
            if self.output_at(location).is_none()
                && plan.blocks[block].live_after.contains(&location)
                && !exit
                    .iter()
                    .any(|it| it.location == location && it.has_left_home)
            {
                first_steps.push(Step::new(Action::Store(self.outputs()), &[value], &[]));
                self.more_outputs.push(Output {
                    value,
                    place: plan.homes.place(location),
                    location: Some(location),
                    clobbers: Vec::new(),
                });
            }
        }

        let is_dropped = |step: &Step| {
            matches!(step.action, Action::Store(_)) && stays_away.contains(&step.action)
        };
        let (mut dropped, mut seen) = (0, 0);
        for (first, _) in &mut self.titles {
            dropped += self.steps[seen..*first]
                .iter()
                .filter(|it| is_dropped(it))
                .count();
            (seen, *first) = (*first, *first - dropped + first_steps.len());
        }
        self.steps.retain(|step| !is_dropped(step));
        self.steps.splice(..0, first_steps);
    }
}

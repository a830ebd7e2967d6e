//! Finds the loops of a trace, as stretches that repeat.
//!
//! Only the instructions that handle data count. So it does not matter where a loop has its test,
//! how long its counters take, or whether it is a row of calls rather than a loop at all.

use std::ops::Range;

use rustc_hash::FxHashMap;

use super::place::DEEPEST;
use crate::tune::lift::{Time, Trace};

/// Less work than this is smaller without a loop.
const LEAST_WORK: u32 = 16;
/// So many places are tried for each pair of instructions, each with so many periods.
const SAMPLES: usize = 8;
const PERIODS: usize = 16;

#[derive(Debug, Clone)]
pub struct Repeat {
    /// Its number among all.
    pub id: usize,
    /// In data steps, from the start of the pass around it.
    pub start: usize,
    pub period: usize,
    pub times: usize,
    /// Of one pass.
    pub work: u32,
    pub inner: Vec<Repeat>,
}

pub struct Repeats {
    /// The time of each data step.
    pub times: Vec<Time>,
    pub outermost: Vec<Repeat>,
}

struct Finder<'a> {
    trace: &'a Trace,
    times: &'a [Time],
    addresses: Vec<u32>,
    count: usize,
}

impl Repeats {
    pub fn of(trace: &Trace) -> Self {
        let is_data = |&time: &Time| trace.data_instructions.contains(&trace.steps[time].address);
        let times: Vec<_> = (0..trace.steps.len()).filter(is_data).collect();
        let mut finder = Finder {
            trace,
            times: &times,
            addresses: times.iter().map(|&it| trace.steps[it].address).collect(),
            count: 0,
        };
        let outermost = finder.all(0..times.len(), 0);
        Self { times, outermost }
    }

    /// Each before those inside it.
    pub fn all(&self) -> Vec<&Repeat> {
        let mut all: Vec<_> = self.outermost.iter().collect();
        let mut next = 0;
        while let Some(&repeat) = all.get(next) {
            all.extend(&repeat.inner);
            next += 1;
        }
        all
    }
}

impl Finder<'_> {
    fn all(&mut self, range: Range<usize>, depth: usize) -> Vec<Repeat> {
        let (mut found, mut pending) = (Vec::new(), vec![range.clone()]);
        while let Some(part) = pending.pop().filter(|_| depth < DEEPEST) {
            let Some((start, period, times)) = self.best(part.clone()) else {
                continue;
            };
            let end = start + period * times;
            pending.extend([part.start..start, end..part.end]);
            self.count += 1;
            found.push(Repeat {
                id: self.count - 1,
                start: start - range.start,
                period,
                times,
                // The first pass may have little to do, as much is still constant.
                work: self.work(start..end).div_ceil(times as u32),
                inner: self.all(end - period..end, depth + 1),
            });
        }
        found.sort_by_key(|it| it.start);
        found
    }

    fn work(&self, range: Range<usize>) -> u32 {
        let steps = &self.trace.steps;
        let last = (self.times[range.end - 1] + 1).min(steps.len() - 1);
        steps[last].work - steps[self.times[range.start]].work
    }

    /// The start, the period and the passes of the repeat that saves most code.
    fn best(&self, range: Range<usize>) -> Option<(usize, usize, usize)> {
        if range.len() < 2 || self.work(range.clone()) < LEAST_WORK {
            return None;
        }
        let mut places: FxHashMap<&[u32], Vec<usize>> = FxHashMap::default();
        for (at, pair) in range.clone().zip(self.addresses[range.clone()].windows(2)) {
            places.entry(pair).or_default().push(at);
        }
        let mut candidates = Vec::new();
        for places in places.values() {
            for first in (0..places.len()).step_by(places.len().div_ceil(SAMPLES)) {
                let later = places[first + 1..].iter().take(PERIODS);
                candidates.extend(later.map(|&it| (it - places[first], places[first])));
            }
        }
        candidates.sort_unstable();

        let (mut runs, mut tried) = (Vec::<(usize, Range<usize>)>::new(), (0, 0));
        for (period, at) in candidates {
            let covers = |(shorter, run): &(usize, Range<usize>)| {
                period % shorter == 0 && run.start <= at && at + period < run.end
            };
            if tried.0 == period && at < tried.1 || runs.iter().any(covers) {
                continue;
            }
            let repeats = |&it: &usize| self.addresses[it] == self.addresses[it + period];
            let start = at - (range.start..at).rev().take_while(repeats).count();
            let last = at + (at..range.end - period).take_while(repeats).count();
            tried = (period, last);
            if last - start >= period && self.work(start..last + period) >= LEAST_WORK {
                runs.push((period, start..last + period));
            }
        }
        let whole_passes = runs.into_iter().map(|(period, run)| {
            // A pass is best cut outside of calls.
            let starts = run.start..=run.start + run.len() % period;
            let start = starts.min_by_key(|&it| self.trace.steps[self.times[it]].depth);
            (start.unwrap_or(run.start), period, run.len() / period)
        });
        whole_passes
            .max_by_key(|&(start, period, times)| self.work(start + period..start + period * times))
    }
}

//! From machine code to a graph, through the instruction set's one `execute`.

mod call;
mod carries;
mod code;
mod cpu;
mod layout;
mod lookup;
mod memory;
mod replay;
mod results;
mod term;
mod trace;

pub use call::Effect;
pub use layout::{Overlap, Shape};
pub use replay::Template;
pub use trace::{Time, Trace};

use super::convention::Convention;
use super::graph::Graph;
use super::location::{Base, Location};
use super::subject::{Cause, Refusal, Subject};
use super::{Stage, Watcher};
use call::Failure;
use code::Code;
use layout::Layout;

/// Code must do the same in so many placements of its stack and its buffers.
const PLACEMENTS: usize = 4;
const STEPS_BETWEEN_POLLS: usize = 1 << 14;

/// A function, ready to be lifted.
pub struct Lifter<'a> {
    pub subject: &'a Subject,
    pub shape: Shape,
    pub watcher: Watcher<'a>,
    code: Box<dyn Code>,
}

impl<'a> Lifter<'a> {
    pub fn new(subject: &'a Subject, shape: Shape, watcher: Watcher<'a>) -> Result<Self, Refusal> {
        let code = code::code(subject).ok_or(Cause::SmallChip(subject.mcu.clone()))?;
        Ok(Self {
            subject,
            shape,
            watcher,
            code,
        })
    }

    /// Lets the watcher end a long stretch of steps.
    fn heed(&self, step: Time) -> Result<(), Cause> {
        match (step + 1).is_multiple_of(STEPS_BETWEEN_POLLS) {
            true => self.watcher.hear(Stage::Lifting, step, call::MOST_STEPS),
            false => Ok(()),
        }
    }

    /// Each input is data until it is used as an address, and memory is bytes until it is used by words.
    pub fn find_shape(&mut self) -> Result<(), Refusal> {
        loop {
            let mut graph = Graph::new(self.subject.target);
            let Err(failure) = self.attempt(&self.shape, &[], 0, &mut graph)? else {
                return Ok(());
            };
            let found = match failure.refusal.cause {
                Cause::BranchesOnData => self.pointer_that_is_tested(),
                _ => failure.pointer,
            };
            match (
                found.filter(|it| !self.shape.pointers.contains(it)),
                failure.words,
            ) {
                (Some(pointer), _) => self.shape.pointers.push(pointer),
                (_, Some(base)) => _ = self.shape.words.insert(base),
                _ => return Err(failure.refusal),
            }
        }
    }

    /// A pointer may be compared before it is used. So all that can be one are tried as one.
    fn pointer_that_is_tested(&self) -> Option<Location> {
        let (mut all, known) = (self.shape.clone(), self.shape.pointers.len());
        let others = Convention::of(self.subject.target)
            .first_arguments
            .map(Location::register);
        all.pointers.extend(
            others
                .into_iter()
                .filter(|it| !self.shape.pointers.contains(it)),
        );
        let (effect, words) = match self
            .attempt(&all, &[], 2, &mut Graph::new(self.subject.target))
            .ok()?
        {
            Ok(effect) => (effect, None),
            Err(failure) => (*failure.effect, failure.words),
        };
        let used = effect.loaded.iter().chain(&effect.stored).map(|it| it.base);
        used.chain(words).find_map(|base| match base {
            Base::Pointer(index) if usize::from(index) >= known => {
                Some(all.pointers[usize::from(index)])
            }
            _ => None,
        })
    }

    fn attempt(
        &self,
        shape: &Shape,
        overlaps: &[Overlap],
        placement: usize,
        graph: &mut Graph,
    ) -> Result<Result<Effect, Failure>, Refusal> {
        let layout = Layout::new(self.subject, shape, overlaps, placement)?;
        Ok(call::lift(self, &layout, graph))
    }

    /// What a call does, which must not depend on where anything lies.
    pub fn effect(&self, overlaps: &[Overlap], graph: &mut Graph) -> Result<Effect, Refusal> {
        self.effect_without(&[], overlaps, graph)
    }

    /// The same, but first it settles which of the registers that may hold a result do.
    pub fn find_results(&mut self, graph: &mut Graph) -> Result<Effect, Refusal> {
        let (sure, possible) = (
            self.subject.results.clone(),
            self.subject.possible_results.clone(),
        );
        let doubtful: Vec<_> = possible.filter(|it| !sure.contains(it)).collect();
        self.shape.results = sure.chain(doubtful.iter().copied()).collect();
        let effect = self.effect_without(&doubtful, &[], graph)?;
        self.shape
            .results
            .retain(|&it| effect.outputs.contains_key(&Location::register(it)));
        match results::possible_address(self.subject, graph, &effect) {
            Some((location, name)) => {
                Err(self.blame(&effect, location, Cause::PossibleAddress(name)))
            }
            None => Ok(effect),
        }
    }

    fn blame(&self, effect: &Effect, location: Location, cause: Cause) -> Refusal {
        cause.at(*effect.writers.get(&location).unwrap_or(&self.subject.entry))
    }

    /// Leaves out those of the `doubtful` registers that cannot hold a result.
    fn effect_without(
        &self,
        doubtful: &[u8],
        overlaps: &[Overlap],
        graph: &mut Graph,
    ) -> Result<Effect, Refusal> {
        let mut lift = |placement| {
            let attempt = self.attempt(&self.shape, overlaps, placement, graph)?;
            attempt.map_err(|failure| failure.refusal)
        };
        let (mut first, doubtful) = (
            lift(0)?,
            Vec::from_iter(doubtful.iter().map(|&it| Location::register(it))),
        );
        for placement in 1..PLACEMENTS {
            let other = lift(placement)?;
            let mut paths = first
                .trace
                .steps
                .windows(2)
                .zip(other.trace.steps.iter().skip(1));
            if let Some((ours, _)) = paths.find(|(ours, theirs)| ours[1].address != theirs.address)
            {
                return Err(Cause::BranchesOnAddress.at(ours[0].address));
            }
            (first.outputs).retain(|location, value| {
                !doubtful.contains(location) || other.outputs[location] == *value
            });
            let all = first
                .outputs
                .keys()
                .chain(other.outputs.keys())
                .filter(|it| !doubtful.contains(it));
            let mut differing = all.filter(|it| first.outputs.get(it) != other.outputs.get(it));
            if let Some(&location) = differing.next() {
                return Err(self.blame(&first, location, Cause::LeaksAddress));
            }
        }
        first.outputs.retain(|location, value| {
            let is_data = || {
                first.writers.contains_key(location)
                    && results::stray_input(self.subject, graph, [&*value].into_iter()).is_none()
            };
            !doubtful.contains(location) || is_data()
        });
        match results::stray_input(self.subject, graph, first.outputs.values()) {
            Some(cause) => Err(cause.at(self.subject.entry)),
            None => Ok(first),
        }
    }
}

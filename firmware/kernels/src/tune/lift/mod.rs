//! From machine code to a graph, through the instruction set's one `execute`.

mod call;
mod cpu;
mod layout;
mod lookup;
mod replay;
mod term;
mod trace;

pub use call::Effect;
pub use layout::Overlap;
pub use replay::Template;
pub use trace::{Time, Trace};

use super::graph::{Bit, Graph, Source};
use super::location::{Base, Location};
use super::subject::{Cause, Refusal, Subject};
use super::{Stage, Watcher};
use call::Failure;
use cpu::Code;
use layout::Layout;

/// Code must do the same in so many placements of its stack and its buffers.
const PLACEMENTS: usize = 4;
const STEPS_BETWEEN_POLLS: usize = 1 << 14;
const ARGUMENT_REGISTERS: std::ops::Range<i32> = 8..26;
/// The low registers of the first arguments, if they are pointers.
const FIRST_ARGUMENTS: [u8; 4] = [24, 22, 20, 18];

/// A function, ready to be lifted.
pub struct Lifter<'a> {
    pub subject: &'a Subject,
    /// Where it finds each of its pointers.
    pub pointers: Vec<Location>,
    pub watcher: Watcher<'a>,
    code: Box<dyn Code>,
}

impl<'a> Lifter<'a> {
    pub fn new(
        subject: &'a Subject,
        pointers: Vec<Location>,
        watcher: Watcher<'a>,
    ) -> Result<Self, Refusal> {
        let code = cpu::code(subject).ok_or(Cause::SmallChip(subject.mcu.clone()))?;
        Ok(Self {
            subject,
            pointers,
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

    /// Finds out which inputs are pointers: each is data until it is used as an address.
    pub fn find_pointers(&mut self) -> Result<(), Refusal> {
        loop {
            let Err(failure) = self.attempt(&self.pointers, &[], 0, &mut Graph::default())? else {
                return Ok(());
            };
            let found = match failure.refusal.cause {
                Cause::BranchesOnData => self.pointer_that_is_tested(),
                _ => failure.pointer,
            };
            match found.filter(|it| !self.pointers.contains(it)) {
                Some(pointer) => self.pointers.push(pointer),
                None => return Err(failure.refusal),
            }
        }
    }

    /// A pointer may be compared before it is used. So all that can be one are tried as one.
    fn pointer_that_is_tested(&self) -> Option<Location> {
        let others = FIRST_ARGUMENTS.map(Location::register).into_iter();
        let others = others.filter(|it| !self.pointers.contains(it));
        let all: Vec<_> = self.pointers.iter().copied().chain(others).collect();
        let tried = self.attempt(&all, &[], 2, &mut Graph::default()).ok()?;
        let effect = tried.unwrap_or_else(|failure| *failure.effect);
        let used = effect.loaded.iter().chain(&effect.stored);
        used.into_iter().find_map(|location| match location.base {
            Base::Pointer(index) => all
                .get(usize::from(index))
                .filter(|it| !self.pointers.contains(it))
                .copied(),
            _ => None,
        })
    }

    fn attempt(
        &self,
        pointers: &[Location],
        overlaps: &[Overlap],
        placement: usize,
        graph: &mut Graph,
    ) -> Result<Result<Effect, Failure>, Refusal> {
        let layout = Layout::new(self.subject, pointers.len(), overlaps, placement)?;
        Ok(call::lift(self, &layout, pointers, graph))
    }

    /// What a call does, which must not depend on where anything lies.
    pub fn effect(&self, overlaps: &[Overlap], graph: &mut Graph) -> Result<Effect, Refusal> {
        let mut lift = |placement| {
            let attempt = self.attempt(&self.pointers, overlaps, placement, graph)?;
            attempt.map_err(|failure| failure.refusal)
        };
        let first = lift(0)?;
        for placement in 1..PLACEMENTS {
            let other = lift(placement)?;
            let mut paths = first
                .trace
                .steps
                .windows(2)
                .zip(&other.trace.steps[1.min(other.trace.steps.len())..]);
            if let Some((ours, _)) = paths.find(|(ours, theirs)| ours[1].address != theirs.address)
            {
                return Err(Cause::BranchesOnAddress.at(ours[0].address));
            }
            let all = first.outputs.keys().chain(other.outputs.keys());
            let mut differing = all.filter(|it| first.outputs.get(it) != other.outputs.get(it));
            if let Some(location) = differing.next() {
                let writer = first.writers.get(location);
                return Err(Cause::LeaksAddress.at(*writer.unwrap_or(&self.subject.entry)));
            }
        }
        self.check_inputs(&first, graph)?;
        Ok(first)
    }

    /// Outputs may depend only on arguments, and on memory that is not the function's own.
    fn check_inputs(&self, effect: &Effect, graph: &Graph) -> Result<(), Refusal> {
        let cone = graph.cone(effect.outputs.values().flatten().copied());
        let stray = graph.sources(&cone).find_map(|source| match source {
            Source::Initial(Location {
                base: Base::Registers,
                offset,
            }) => (!ARGUMENT_REGISTERS.contains(&offset))
                .then(|| "a register or a flag that is no argument"),
            Source::Initial(location) => location
                .is_private()
                .then_some("stack that it has not written"),
            _ => None,
        });
        let flag = cone[Bit::UNKNOWN.node()].then_some("flags other than C and T");
        match stray.or(flag) {
            Some(what) => {
                Err(Cause::Convention(format!("its results depend on {what}"))
                    .at(self.subject.entry))
            }
            None => Ok(()),
        }
    }
}

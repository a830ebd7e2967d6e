//! Keeps a guessed chip from changing any result.
//!
//! Where several chips fit a file, it runs on one of them. They share a CPU, so they can only
//! differ at a peripheral, a vector, a memory or its wait states. The run ends at the first such place.

use std::sync::Arc;

use rustc_hash::FxHashSet;

use crate::isa::{Bus, Chip, Contact, Memory, Peripherals, Schedule, Width};
use crate::{FaultCause, LoadError};

const MOST_NAMES_SHOWN: usize = 4;

/// The chips that fit a file, with the one that runs it first.
#[derive(Clone)]
pub(crate) struct Candidates(Arc<[Box<dyn Chip>]>);

impl Candidates {
    /// Fails if their CPUs differ.
    pub fn new(chips: Vec<Box<dyn Chip>>) -> Result<Self, LoadError> {
        let core = |index: usize| chips[index].device().core;
        if let Some(other) = chips.iter().find(|it| it.device().core != core(0)) {
            return Err(LoadError::WrongChip(format!(
                "this file does not name its chip, and fits both the {} and the {}, whose cycles \
                 differ; choose one with option `mcu`",
                chips[0].device().name,
                other.device().name
            )));
        }
        Ok(Self(chips.into()))
    }

    pub fn note(&self) -> String {
        let mut names: Vec<_> = self.0.iter().map(|chip| &*chip.device().name).collect();
        let (chosen, more) = (
            names.remove(0),
            names.len().saturating_sub(MOST_NAMES_SHOWN),
        );
        let rest = format!("{more} more");
        names.truncate(MOST_NAMES_SHOWN);
        names.extend((more != 0).then_some(&*rest));
        let others = match names.as_slice() {
            [] => String::new(),
            names => format!(", as it would on {}", names.join(", ")),
        };
        format!(
            "this file does not name its chip; it runs as {chosen}{others}; option `mcu` chooses another"
        )
    }

    pub fn guard(&self, peripherals: Box<dyn Peripherals>) -> Box<dyn Peripherals> {
        self.guard_with(peripherals, None)
    }

    fn guard_with(
        &self,
        peripherals: Box<dyn Peripherals>,
        objection: Option<FaultCause>,
    ) -> Box<dyn Peripherals> {
        Box::new(Guarded {
            candidates: self.clone(),
            inner: peripherals,
            agreed: FxHashSet::default(),
            objection,
        })
    }

    /// A chip that has nothing at this place is not the one that the firmware was written for.
    fn dissenter(&self, contact: Contact) -> Option<&str> {
        let ours = self.0[0].meaning(contact);
        let mut others = self.0[1..].iter();
        let other = others.find(|chip| chip.meaning(contact).is_some_and(|it| Some(it) != ours))?;
        Some(&other.device().name)
    }
}

/// Keeps the chips that one kind of evidence favours most, which is all if it favours none.
pub fn keep_best<T, Score: Ord>(items: &mut Vec<T>, score: impl Fn(&T) -> Score) {
    let scores: Vec<_> = items.iter().map(score).collect();
    let (best, mut scores) = (scores.iter().max(), scores.iter());
    items.retain(|_| scores.next() == best);
}

struct Guarded {
    candidates: Candidates,
    inner: Box<dyn Peripherals>,
    agreed: FxHashSet<Contact>,
    /// What ends the run before its next instruction.
    objection: Option<FaultCause>,
}

impl Guarded {
    fn confirm(&mut self, contact: Contact) -> Result<(), FaultCause> {
        if self.agreed.contains(&contact) {
            return Ok(());
        }
        let Some(other) = self.candidates.dissenter(contact) else {
            self.agreed.insert(contact);
            return Ok(());
        };
        let place = match contact {
            Contact::Address(address) => format!("what lies at {address:#06x}"),
            Contact::Vector(_) => "the vector of the interrupt that is due".into(),
            Contact::Clock(_) => "their wait states at this frequency".into(),
        };
        Err(FaultCause::UnknownChip(format!(
            "it fits both the {} and the {other}, which differ in {place}",
            self.candidates.0[0].device().name
        )))
    }

    fn is_agreed(&self, address: u32) -> bool {
        self.agreed.contains(&Contact::Address(address))
    }

    fn review<T>(&mut self, outcome: Result<T, FaultCause>) -> Result<T, FaultCause> {
        if let Some(vector) = self.inner.schedule().pending {
            self.confirm(Contact::Vector(vector))?;
        }
        outcome.map_err(|cause| match cause {
            FaultCause::LoadOutside(address) | FaultCause::StoreOutside(address) => {
                FaultCause::UnknownChip(format!(
                    "it reaches {address:#06x}, where the {} has no memory",
                    self.candidates.0[0].device().name
                ))
            }
            other => other,
        })
    }
}

#[deny(
    clippy::missing_trait_methods,
    reason = "each must reach the real peripherals"
)]
impl Peripherals for Guarded {
    fn snapshot(&self) -> Box<dyn Peripherals> {
        (self.candidates).guard_with(self.inner.snapshot(), self.objection.clone())
    }

    fn read(&mut self, bus: &mut Bus, width: Width, address: u32) -> Result<u32, FaultCause> {
        self.confirm(Contact::Address(address))?;
        let outcome = self.inner.read(bus, width, address);
        self.review(outcome)
    }

    fn write(
        &mut self,
        bus: &mut Bus,
        width: Width,
        address: u32,
        value: u32,
    ) -> Result<(), FaultCause> {
        self.confirm(Contact::Address(address))?;
        let outcome = self.inner.write(bus, width, address, value);
        self.review(outcome)
    }

    fn read_and_plan(
        &mut self,
        bus: &mut Bus,
        width: Width,
        address: u32,
        schedule: &mut Schedule,
    ) -> Result<u32, Box<FaultCause>> {
        let read = self.read(bus, width, address);
        *schedule = self.schedule();
        Ok(read?)
    }

    fn write_and_plan(
        &mut self,
        bus: &mut Bus,
        (width, address): (Width, u32),
        value: u32,
        schedule: &mut Schedule,
    ) -> Result<(), Box<FaultCause>> {
        let written = self.write(bus, width, address, value);
        *schedule = self.schedule();
        Ok(written?)
    }

    fn read_quietly(&self, width: Width, address: u32) -> Option<u16> {
        let value = self.inner.read_quietly(width, address);
        value.filter(|_| self.is_agreed(address))
    }

    fn may_write_quietly(&self, width: Width, address: u32) -> bool {
        self.is_agreed(address) && self.inner.may_write_quietly(width, address)
    }

    fn write_quietly(&mut self, width: Width, address: u32, value: u16, end: u64) -> bool {
        self.is_agreed(address) && self.inner.write_quietly(width, address, value, end)
    }

    fn plan(&self, schedule: &mut Schedule) {
        *schedule = self.schedule();
    }

    fn advance(&mut self, bus: &mut Bus) -> Result<(), FaultCause> {
        self.objection.clone().map_or(Ok(()), Err)?;
        let outcome = self.inner.advance(bus);
        self.review(outcome)
    }

    fn preload(&mut self, address: u32, bytes: &[u8]) -> bool {
        self.inner.preload(address, bytes)
    }

    fn peek(&self, memory: &Memory, address: u32) -> Option<u8> {
        self.inner.peek(memory, address)
    }

    fn stored(&self, address: u32) -> Option<u8> {
        self.inner.stored(address)
    }

    fn read_program(&mut self, bus: &mut Bus, address: u32) -> Result<Option<u8>, FaultCause> {
        self.inner.read_program(bus, address)
    }

    fn set_clock(&mut self, bus: &mut Bus, hertz: u32) {
        self.objection = self.confirm(Contact::Clock(hertz)).err();
        self.inner.set_clock(bus, hertz);
    }

    fn will_reset(&self, memory: &Memory, pc: u32) -> bool {
        self.inner.will_reset(memory, pc)
    }

    fn restart(&mut self, bus: &mut Bus) -> Option<u32> {
        self.inner.restart(bus)
    }

    fn command(&mut self, bus: &mut Bus, code: u8) -> Result<(), FaultCause> {
        self.inner.command(bus, code)
    }

    fn sleep(&mut self, bus: &mut Bus) -> bool {
        self.inner.sleep(bus)
    }

    fn schedule(&self) -> Schedule {
        let schedule = self.inner.schedule();
        Schedule {
            next_event: self
                .objection
                .as_ref()
                .map_or(schedule.next_event, |_| Some(0)),
            ..schedule
        }
    }

    fn acknowledge(&mut self, vector: u32) {
        self.inner.acknowledge(vector);
    }

    fn wake(&mut self, now: u64) {
        self.inner.wake(now);
    }

    fn before_host_call(&mut self, bus: &mut Bus) -> Result<(), FaultCause> {
        self.inner.before_host_call(bus)
    }

    fn finish(&mut self, bus: &mut Bus) {
        self.inner.finish(bus);
    }
}

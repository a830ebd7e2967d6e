//! Memory during one whole call.

use std::collections::{BTreeMap, BTreeSet};

use rustc_hash::FxHashMap;

use super::call::Effect;
use super::cpu::{Access, Bus, Space};
use super::layout::{Layout, Meaning};
use super::lookup::{lookup, pointer_in};
use crate::tune::convention::Convention;
use crate::tune::graph::{Graph, Known, Limb, Source, constant};
use crate::tune::location::{Base, Location};
use crate::tune::subject::Cause;

pub struct Memory<'a> {
    pub layout: &'a Layout<'a>,
    pub contents: FxHashMap<Location, Limb>,
    pub effect: Effect,
    /// The instruction that runs, the top of the stack before it, and what it has stored.
    pub address: u32,
    pub stack_top: u16,
    pub stores: Vec<Limb>,
    pub has_interrupts_off: bool,
    /// Where its stack has had zeros stored over data, and has not been read since.
    pub wiped: BTreeSet<Location>,
    /// What lookups can read, each with one that does.
    pub looked_up: BTreeMap<Location, u32>,
    /// What would mend the access that has just failed.
    pub pointer: Option<Location>,
    pub words: Option<Base>,
}

impl<'a> Memory<'a> {
    pub fn new(layout: &'a Layout) -> Self {
        Self {
            layout,
            contents: FxHashMap::default(),
            effect: Effect::default(),
            address: layout.subject.entry,
            stack_top: layout.stack,
            stores: Vec::new(),
            has_interrupts_off: false,
            wiped: BTreeSet::new(),
            looked_up: BTreeMap::new(),
            pointer: None,
            words: None,
        }
    }

    pub fn put(&mut self, location: Location, value: Limb) {
        self.contents.insert(location, value);
        self.effect.trace.note(location, Known::of(&value));
    }

    fn get(&mut self, graph: &mut Graph, location: Location) -> Limb {
        self.effect
            .loaded
            .extend((!location.is_private()).then_some(location));
        let initial = || {
            graph.input(
                Source::Initial(location),
                self.layout.shape.unwritten(location.base),
            )
        };
        *self.contents.entry(location).or_insert_with(initial)
    }

    /// `pushed` is how far below the top of the stack the access may go.
    fn check(&self, location: Location, pushed: i32) -> Result<(), Cause> {
        let top = i32::from(self.stack_top) - i32::from(self.layout.stack);
        match location.base {
            Base::Stack if location.offset < top - pushed => Err(Cause::BelowTheStack),
            _ if self.has_interrupts_off && !location.is_private() => Err(Cause::CriticalSection),
            Base::Variable(index) => match &self.layout.subject.data[index as usize] {
                datum if datum.is_global => Ok(()),
                datum => Err(Cause::PrivateVariable(datum.name.clone())),
            },
            _ => Ok(()),
        }
    }

    fn misaligned(&mut self, base: Base) -> Cause {
        self.words = Some(base);
        Cause::Misaligned
    }

    fn look_up(&mut self, graph: &mut Graph, access: Access) -> Result<Limb, Cause> {
        self.pointer = pointer_in(graph, &access.address);
        if access.space == Space::Flash
            && self.pointer.take().is_some()
            && lookup(graph, self.layout, access, &|_| None).is_err()
        {
            return Err(Cause::FlashPointer);
        }
        let constant_at = |at| Known::of(self.contents.get(&at)?).whole();
        let found = lookup(graph, self.layout, access, &constant_at)?;
        self.pointer = None;
        if let Some(base) = found.word_in {
            return Err(self.misaligned(base));
        }
        for location in found.locations {
            self.check(location, 0)?;
            self.looked_up.insert(location, self.address);
            self.effect.loaded.insert(location);
        }
        self.effect.constants.extend(found.constant);
        self.effect.trace.accesses.push(None);
        Ok(found.value)
    }
}

impl Bus for Memory<'_> {
    fn load(&mut self, graph: &mut Graph, access: Access) -> Result<Limb, Cause> {
        let Some(address) = access.known_address() else {
            return self.look_up(graph, access);
        };
        let meaning = self.layout.meaning(access, address)?;
        self.effect.trace.accesses.push(Some(meaning));
        match meaning {
            Meaning::WordIn(base) => Err(self.misaligned(base)),
            Meaning::Constant(value) => {
                let datum = self
                    .layout
                    .datum(address)
                    .filter(|_| access.space == Space::Data);
                self.effect.constants.extend(datum.map(|it| it.0));
                Ok(constant(value))
            }
            Meaning::At(location, part) => {
                self.check(location, 0)?;
                self.wiped.remove(&location);
                Ok(part.of(self.get(graph, location)))
            }
        }
    }

    fn store(&mut self, graph: &mut Graph, access: Access, value: Limb) -> Result<(), Cause> {
        let Some(address) = access.known_address() else {
            self.pointer = pointer_in(graph, &access.address);
            return Err(Cause::StoresByData);
        };
        let meaning = self.layout.meaning(access, address)?;
        let (location, part) = match meaning {
            Meaning::At(location, part) => (location, part),
            Meaning::WordIn(base) => return Err(self.misaligned(base)),
            Meaning::Constant(_) => {
                let name = self.layout.datum(address).map(|it| it.1.name.clone());
                return Err(Cause::StoresToConstant(name.unwrap_or_default()));
            }
        };
        self.check(
            location,
            Convention::of(self.layout.subject.target).most_pushed,
        )?;
        if location.base == Base::Stack && (0..2).contains(&location.offset) {
            return Err(Cause::Convention("it changes its return address".into()));
        }
        self.effect.trace.accesses.push(Some(meaning));
        self.effect
            .stored
            .extend((!location.is_private()).then_some(location));
        self.effect.writers.insert(location, self.address);
        self.stores.push(value);
        let whole = part.stored(value, || self.get(graph, location));
        let held_data = self
            .contents
            .get(&location)
            .is_some_and(|it| Known::of(it).whole().is_none());
        match value == constant(0) && location.is_private() {
            true => self.wiped.extend(held_data.then_some(location)),
            false => _ = self.wiped.remove(&location),
        }
        self.put(location, whole);
        Ok(())
    }
}

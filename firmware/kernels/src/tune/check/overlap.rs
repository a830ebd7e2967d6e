//! How the buffers of a real call lie in one another. The new code may take them to be apart, so
//! each way in which the firmware lets them overlap needs a proof of its own.

use avrhash_sim_core::{Machine, MemoryKind};

use crate::compiler::Target;
use crate::tune::Analysis;
use crate::tune::lift::Overlap;
use crate::tune::location::Base;

/// The pointers of one call, as far as they break what is assumed.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum Aliasing {
    /// One of them has this value, which is null or a peripheral's.
    NoMemory(u32),
    /// One of them has this odd value, and its memory is used by words.
    Odd(u32),
    /// Memory that is written is reached in two ways.
    Overlaps(Vec<Overlap>),
}

impl Analysis<'_> {
    /// That of the call which `machine` has just entered, if there is any.
    pub fn aliasing(&self, machine: &Machine) -> Option<Aliasing> {
        let (origin, mut buffers) = (machine.program().device().data_origin, Vec::new());
        for &location in &self.lifter.shape.pointers {
            let halves = match self.address(location, machine.stack_top(), &buffers) {
                Some(address) => machine.read(origin + address..origin + address + 2)?,
                None if self.lifter.subject.target == Target::Msp430 => {
                    machine.register(location.offset as u8).to_le_bytes().into()
                }
                None => (0..2)
                    .map(|half| machine.register(location.offset as u8 + half) as u8)
                    .collect(),
            };
            let address = u32::from(halves[1]) << 8 | u32::from(halves[0]);
            let first =
                address.wrapping_add_signed(self.extent(Base::Pointer(buffers.len() as u8)).start);
            let kind = machine
                .program()
                .device()
                .map
                .kind_at(origin.wrapping_add(first));
            if address == 0 || matches!(kind, None | Some(MemoryKind::Io | MemoryKind::Registers)) {
                return Some(Aliasing::NoMemory(address));
            }
            if address % 2 == 1
                && self
                    .lifter
                    .shape
                    .words
                    .contains(&Base::Pointer(buffers.len() as u8))
            {
                return Some(Aliasing::Odd(address));
            }
            buffers.push(address);
        }

        let pointers = (0..buffers.len() as u8).map(Base::Pointer);
        let bases: Vec<_> = self.variable_bases().chain(pointers).collect();
        let start = |base: Base| self.address(base.at(0), 0, &buffers).unwrap_or(0) as i32;
        let is_written = |base| self.effect.stored.iter().any(|it| it.base == base);
        let mut overlaps = Vec::new();
        for (index, &base) in bases.iter().enumerate() {
            let Base::Pointer(pointer) = base else {
                continue;
            };
            let meets = |&&other: &&Base| {
                let (own, theirs, distance) = (
                    self.extent(base),
                    self.extent(other),
                    start(base) - start(other),
                );
                (is_written(base) || is_written(other))
                    && own.start + distance < theirs.end
                    && theirs.start < own.end + distance
            };
            let host = bases[..index].iter().find(meets);
            overlaps.extend(host.map(|&host| Overlap {
                pointer,
                lies_at: host.at(start(base) - start(host)),
            }));
        }
        (!overlaps.is_empty()).then_some(Aliasing::Overlaps(overlaps))
    }
}

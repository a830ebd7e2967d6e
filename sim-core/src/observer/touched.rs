//! The bytes that were loaded and stored.

use crate::isa::Width;
use crate::{Access, Calls, Device, Machine, Space};

/// A mark for each byte of a chip that was loaded, and one for each that was stored.
///
/// Addresses are those that instructions used, so a byte that was reached through a mirror is
/// marked in the mirror. What the CPU pushes to take an interrupt is left out.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Touched {
    /// A byte for each mark, so that setting one is a plain store: the loads from data space, the
    /// stores to it, and the loads from program space.
    pub(crate) marks: Vec<u8>,
    /// The length of each of the first two parts.
    pub(crate) data_bytes: u32,
    data_origin: u32,
    /// See [`Touched::within`]. With no calls, there is no limit.
    pub(crate) scope: Calls,
    pub(crate) is_out_of_scope: bool,
}

impl Touched {
    /// With nothing marked.
    pub fn new(device: &Device) -> Self {
        let end_of = |space| {
            let regions = device.map.regions().iter().filter(|one| one.space == space);
            regions.map(|region| region.range.end).max().unwrap_or(0)
        };
        let data_bytes = end_of(Space::Data);
        Self {
            marks: vec![0; (2 * data_bytes + end_of(Space::Program)) as usize],
            data_bytes,
            data_origin: device.data_origin,
            ..Self::default()
        }
    }

    /// For any chip. It is marked only during calls of the functions at `entries`, and not by the
    /// handlers that interrupt those. This is far quicker than to hear of each call.
    pub fn within(entries: Vec<u32>) -> Self {
        Self {
            scope: Calls::Of(entries),
            ..Self::default()
        }
    }

    /// Makes it fit for the machine's next step.
    pub(crate) fn prepare(&mut self, machine: &Machine) {
        if self.scope == Calls::None {
            return;
        }
        if self.marks.is_empty() {
            let scope = std::mem::take(&mut self.scope);
            *self = Self {
                scope,
                ..Self::new(machine.program().device())
            };
        }
        self.is_out_of_scope = !machine.is_within(&self.scope);
    }

    /// The linker addresses that were loaded, rising.
    pub fn loaded(&self) -> impl Iterator<Item = u32> + '_ {
        let (data, rest) = self.marks.split_at(self.data_bytes as usize);
        marked(&rest[data.len()..], 0).chain(marked(data, self.data_origin))
    }

    /// The linker addresses that were stored to, rising.
    pub fn stored(&self) -> impl Iterator<Item = u32> + '_ {
        let length = self.data_bytes as usize;
        marked(&self.marks[length..2 * length], self.data_origin)
    }

    /// Removes every mark.
    pub fn clear(&mut self) {
        self.marks.fill(0);
    }

    #[inline(always)]
    pub(crate) fn is_lent(&self) -> bool {
        !self.marks.is_empty()
    }

    /// Whether the next instruction is to mark it.
    #[inline(always)]
    pub(crate) fn is_marking(&self) -> bool {
        self.is_lent() && !self.is_out_of_scope
    }

    pub(crate) fn mark(&mut self, access: &Access) {
        let width = match access.bytes {
            1 => Width::Byte,
            _ => Width::Word,
        };
        let index = match access.address.checked_sub(self.data_origin) {
            Some(address) if address >= self.data_bytes => return,
            Some(address) if access.is_store => self.data_bytes + address,
            Some(address) => address,
            None => 2 * self.data_bytes + access.address,
        };
        crate::memory::write(&mut self.marks, width, index, 0x0101);
    }
}

fn marked(marks: &[u8], origin: u32) -> impl Iterator<Item = u32> + '_ {
    let set = (origin..).zip(marks).filter(|(_, mark)| **mark != 0);
    set.map(|(address, _)| address)
}

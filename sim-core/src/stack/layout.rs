//! Where a stack can lie, and how far it may grow from there.

use std::fmt;
use std::ops::Range;

use super::heap::Heap;
use crate::isa::CallingConvention;
use crate::{MemoryKind, Program, Space, Victim};

const ALLOCATORS: [&str; 3] = ["malloc", "sbrk", "_sbrk"];

/// The addresses that belong to one stack.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(crate) struct Room {
    /// The stack overflows when it goes below this.
    pub floor: u32,
    /// The top from which its size is counted.
    pub base: u32,
    /// Its top when it is empty. Above `base` only if counting began within a call.
    pub ceiling: u32,
    /// The end of the memory that holds it.
    pub memory_end: u32,
    /// The start of the block of the heap that holds it, or else 0.
    pub block_start: u32,
}

/// All addresses are in data space.
#[derive(Clone)]
pub(crate) struct RamLayout {
    program: Program,
    /// RAM and FRAM. Banks of RAM that adjoin are one.
    memories: Vec<Range<u32>>,
    static_data: Vec<Range<u32>>,
    host_data: Vec<Range<u32>>,
    pub heap: Heap,
}

impl fmt::Debug for RamLayout {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_struct("RamLayout").finish_non_exhaustive()
    }
}

impl RamLayout {
    pub fn new(program: &Program, convention: &CallingConvention) -> Self {
        let map = &program.device().map;
        let of_kind = |kind| {
            let regions = map.regions().iter();
            let regions = regions.filter(move |one| one.space == Space::Data && one.kind == kind);
            regions.map(|region| region.range.clone())
        };
        let mut memories: Vec<_> = of_kind(MemoryKind::Ram).collect();
        memories.sort_by_key(|bank| bank.start);
        memories.dedup_by(|next, bank| {
            let adjoins = next.start == bank.end;
            bank.end = if adjoins { next.end } else { bank.end };
            adjoins
        });
        memories.extend(of_kind(MemoryKind::Fram));
        let ram = program.device().linked_ram();
        let sections = program.image().sections().iter().map(|it| it.range.clone());
        let elsewhere = sections.filter(|section| !ram.contains(&section.start));
        let sections = elsewhere
            .chain(program.static_data())
            .filter_map(|section| {
                let start = map.locate(section.start);
                let memory = memories.iter().find(|one| one.contains(&start.offset))?;
                let end = start.offset.saturating_add(section.len() as u32);
                let range = start.offset..end.min(memory.end);
                (start.space == Space::Data && !range.is_empty()).then_some(range)
            });
        Self {
            static_data: sections.collect(),
            program: program.clone(),
            memories,
            host_data: Vec::new(),
            heap: Heap::new(convention),
        }
    }

    pub fn reserve(&mut self, range: Range<u32>) {
        self.host_data.push(range);
    }

    /// Whether the RAM between the variables and the stack is known to hold nothing.
    pub fn has_only_stack_in_free_ram(&self) -> bool {
        let allocates = |name: &&str| self.program.symbols().find(name).is_some();
        !self.program.image().sections().is_empty() && !ALLOCATORS.iter().any(allocates)
    }

    /// Whether the stack pointer has only eight bits.
    pub fn is_one_page(&self) -> bool {
        self.memories.iter().all(|memory| memory.end <= 0x100)
    }

    pub fn linked(&self, address: u32) -> u32 {
        self.program.device().data_origin + address
    }

    fn all_data(&self) -> impl Iterator<Item = &Range<u32>> {
        self.static_data.iter().chain(&self.host_data)
    }

    /// The variable that holds `address`, or else the bytes between its neighbours in its section.
    fn data_at(&self, address: u32) -> Option<Range<u32>> {
        let section = self.all_data().find(|data| data.contains(&address))?;
        let (symbols, linked) = (self.program.symbols(), self.linked(address));
        let linked = match symbols.object_containing(linked) {
            Some(variable) => variable.range.clone(),
            None => {
                let all = symbols.objects();
                let (below, above) = all.split_at(all.partition_point(|v| v.range.start <= linked));
                let start = below.last().map_or(0, |variable| variable.range.end);
                start..above.first().map_or(u32::MAX, |next| next.range.start)
            }
        };
        let pointer = |linked: u32| linked.saturating_sub(self.linked(0));
        Some(pointer(linked.start).max(section.start)..pointer(linked.end).min(section.end))
    }

    /// The room of a stack that is empty at `top`, if there is memory for one.
    pub fn room(&self, top: u32) -> Option<Room> {
        let mut memories = self.memories.iter();
        let memory = memories.find(|memory| (memory.start + 1..=memory.end).contains(&top))?;
        // Assembly often gives the first byte that is pushed a label of its own.
        let inside = top.saturating_sub(2);
        // Start-up code puts the stack at the end of the RAM, whatever the linker has put there.
        let is_own = |_: &Range<u32>| top != memory.end || self.is_called_a_stack(inside);
        let start = self
            .data_at(inside)
            .filter(is_own)
            .map_or(top, |own| own.start);
        let below = self.all_data().filter(|data| data.start < start);
        let ends = below.map(|data| data.end.min(start));
        Some(Room {
            floor: ends.fold(memory.start, u32::max),
            base: top,
            ceiling: top,
            memory_end: memory.end,
            block_start: self.heap.start_of_stack(top).unwrap_or(0),
        })
    }

    fn is_called_a_stack(&self, address: u32) -> bool {
        let linked = self.linked(address);
        let sections = self.program.image().sections().iter();
        let sections = sections.filter(|section| section.range.contains(&linked));
        let variable = self.program.symbols().object_containing(linked);
        (sections.map(|section| &section.name))
            .chain(variable.map(|variable| &variable.name))
            .any(|name| name.to_lowercase().contains("stack"))
    }

    /// The first byte that a stack hit on its way down to `low`, and whose it is. The firmware's
    /// own data comes before the host's.
    pub fn collision(&self, room: &Room, low: u32) -> Option<(u32, Victim)> {
        if low >= room.floor {
            return None;
        }
        let first_of = |ranges: &[Range<u32>], victim| {
            let hit = ranges
                .iter()
                .filter(|it| it.start < room.floor && low < it.end);
            let end = hit.map(|data| data.end.min(room.floor)).max()?;
            Some((end - 1, victim))
        };
        let memory = self.memories.iter().find(|it| it.end == room.memory_end);
        let outside = memory.filter(|memory| low < memory.start);
        first_of(&self.static_data, Victim::StaticData)
            .or(outside.map(|memory| (memory.start - 1, Victim::EndOfRam)))
            .or_else(|| first_of(&self.host_data, Victim::HostBuffer))
    }
}

//! What a block does, in order, to the values in its graph.

use std::ops::{Range, RangeInclusive};

use super::graph::{Graph, Id};
use crate::Touched;
use crate::isa::{Bank, Isa, Memory, StackChange, Width};

/// A part of the [`Cpu`](crate::isa::Cpu).
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Place {
    Register(u8),
    Flag(u8),
    /// The stack gauge's low mark.
    StackLow,
    /// The stack gauge's mask for a pointer that is no stack.
    StackBorrowed,
    InterruptWaits,
    /// See [`deferred`](super::deferred).
    Deferred(u8),
}

/// A memory that compiled code can reach.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Area {
    Ram,
    /// The parts of the RAM on either side of its code, which are all that stores may reach.
    RamBelowCode,
    RamAboveCode,
    Flash,
    /// The registers that are mapped into data space.
    Registers,
}

/// The addresses of each [`Area`].
#[derive(Debug, Clone, Default)]
pub struct Layout {
    pub ram: Range<u32>,
    pub flash: Range<u32>,
    pub mapped_registers: u8,
    /// Its register and its [bias](Isa::STACK_BIAS).
    pub stack_pointer: (u8, u32),
    pub flash_is_data: bool,
    pub code_in_ram: Range<u32>,
    pub marks: Option<MarkLayout>,
}

/// The size of a block, and the offset of its stoppable version's first entry.
#[derive(Clone, Copy)]
pub struct BlockLayout {
    pub bytes: i32,
    pub first_entry: i32,
}

/// The shape of a [`Touched`].
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct MarkLayout {
    pub bytes: usize,
    data_bytes: u32,
}

impl MarkLayout {
    #[inline(always)]
    pub fn of(touched: &Touched) -> Self {
        Self {
            bytes: touched.marks.len(),
            data_bytes: touched.data_bytes,
        }
    }
}

impl Layout {
    pub fn new<I: Isa>(isa: &I, memory: &Memory, marks: Option<MarkLayout>) -> Self {
        let range = |bank: &Bank| bank.start..bank.start + bank.bytes.len() as u32;
        let (ram, code) = (memory.ram.start, &memory.ram.code.span);
        Self {
            stack_pointer: (I::STACK_POINTER, I::STACK_BIAS),
            flash_is_data: memory.unified,
            code_in_ram: ram + code.start..ram + code.end,
            marks,
            ram: range(&memory.ram),
            flash: range(&memory.flash),
            mapped_registers: isa.mapped_registers(),
        }
    }

    /// Where the mark of address 0 would be, for such an access that gets one.
    pub fn first_mark(&self, area: Area, is_store: bool) -> Option<u32> {
        let data_bytes = self.marks?.data_bytes;
        match area {
            Area::Registers => None,
            Area::Flash if !self.flash_is_data => Some(2 * data_bytes),
            _ => Some(if is_store { data_bytes } else { 0 }),
        }
    }

    /// It fails only for a [`Touched`] that was made for another chip.
    pub fn has_room_for_marks(&self) -> bool {
        let ends = [
            (Area::Ram, true, self.ram.end),
            (Area::Flash, false, self.flash.end),
        ];
        ends.into_iter().all(|(area, is_store, end)| {
            let both = self.marks.zip(self.first_mark(area, is_store));
            both.is_none_or(|(marks, first)| (first + end) as usize <= marks.bytes)
        })
    }

    /// The addresses at which an access of this width lies wholly in the area. May be empty.
    pub fn starts(&self, area: Area, width: Width) -> Range<u32> {
        let range = match (area, width) {
            (Area::Ram, _) => self.ram.clone(),
            (Area::RamBelowCode, _) => self.ram.start..self.code_in_ram.start,
            (Area::RamAboveCode, _) => self.code_in_ram.end..self.ram.end,
            (Area::Flash, _) => self.flash.clone(),
            (Area::Registers, Width::Byte) => 0..self.mapped_registers.into(),
            (Area::Registers, Width::Word) => 0..0,
        };
        range.start..range.end.saturating_sub(width as u32 - 1)
    }
}

/// Where a load or a store goes.
#[derive(Debug, Clone, Copy)]
pub enum Address {
    /// Inside the area: it is constant, or an earlier [`Action::Check`] has bounded its base.
    Within(Area, Option<Id>, i32),
    /// In whichever of the areas holds it. If none does, the block departs.
    Among(&'static [Area], Id, DepartureId),
}

impl Address {
    /// The value that it depends on.
    pub fn base(self) -> Option<Id> {
        match self {
            Self::Within(_, base, _) => base,
            Self::Among(_, address, _) => Some(address),
        }
    }
}

/// A [quiet](crate::isa::Peripherals::read_quietly) access to a peripheral's register.
#[derive(Debug, Clone, Copy)]
pub struct PortAccess {
    /// The address of the helper to call.
    pub function: usize,
    pub width: Width,
    pub address: u32,
    /// The cycles from the block's start to the instruction's end.
    pub end: u32,
    /// For when it turns out not to be quiet.
    pub departure: DepartureId,
}

/// An index in [`Recording::departures`].
pub type DepartureId = usize;

#[derive(Debug, Clone)]
pub enum Action {
    /// Before a member of a stoppable version, with its [threshold](crate::engine::Member::threshold).
    /// Every place is up to date.
    Boundary(usize, u32),
    Compute(Id),
    /// The place holds this input.
    Get(Place, Id),
    /// The register now has this value, which may be put there at any time.
    Assign(Place, Id),
    Put(Place, Id),
    /// The next action may change the place.
    Forget(Place),
    Load(Id, Width, Address),
    Store(Id, Width, Address),
    LoadPort(Id, PortAccess),
    StorePort(Id, PortAccess),
    /// Departs unless the value is in the range.
    Check(Id, RangeInclusive<u32>, DepartureId),
    /// Departs if the two values' being equal is as given.
    DepartIf(Id, Id, bool, DepartureId),
    Depart(DepartureId),
    /// Tells the stack gauge of a written stack pointer.
    MoveStack(StackChange, Id),
    /// Calls the function at the first address on the member at the second, with every place up
    /// to date. The value is how the member was [`Served`](crate::engine::context::Served).
    Serve(usize, usize, Id),
    /// Says which recipe the flags that were not put follow from.
    Defer(u32),
    /// Goes on to the compiled block behind this exit, if it can run now.
    Chain(usize),
    /// Or else to its stoppable version, once every flag is up to date.
    ChainToStoppable(usize),
    /// As `Chain`, for an exit that the call tree must follow, with its target if computed.
    Follow(usize, Option<Id>),
    /// Returns to the block engine.
    Return(Way),
}

impl Action {
    /// The values that the action itself reads.
    pub fn operands(&self, graph: &Graph) -> impl Iterator<Item = Id> + use<> {
        if let Self::Compute(id) = *self {
            return graph.operands(id).into_iter().flatten();
        }
        let [first, second] = match *self {
            Self::Load(_, _, address) => [address.base(), None],
            Self::Store(value, _, address) => [address.base(), Some(value)],
            Self::Follow(_, target) => [target, None],
            Self::DepartIf(a, b, ..) => [Some(a), Some(b)],
            Self::Put(_, value)
            | Self::StorePort(value, _)
            | Self::Check(value, ..)
            | Self::MoveStack(_, value)
            | Self::Return(Way::Goto(_, value)) => [Some(value), None],
            _ => [None; 2],
        };
        [first, second, None].into_iter().flatten()
    }

    pub fn departure(&self) -> Option<DepartureId> {
        match *self {
            Self::Load(_, _, Address::Among(.., departure))
            | Self::Store(_, _, Address::Among(.., departure))
            | Self::LoadPort(_, PortAccess { departure, .. })
            | Self::StorePort(_, PortAccess { departure, .. })
            | Self::Check(.., departure)
            | Self::DepartIf(.., departure)
            | Self::Depart(departure) => Some(departure),
            _ => None,
        }
    }
}

/// How compiled code leaves a block.
#[derive(Debug, Clone, Copy)]
pub enum Way {
    Exit(usize),
    /// By an exit whose target is this value.
    Goto(usize, Id),
    /// Before this member, from which the block engine runs the rest.
    Resume(usize),
}

/// A way out, and the exact state of the CPU there.
pub struct Departure {
    pub way: Way,
    /// Every place that has been assigned.
    pub changes: Vec<(Place, Id)>,
}

/// A block, as the recorder saw it.
pub struct Recording {
    pub graph: Graph,
    /// Each with the end of the graph at its time. None computes yet.
    pub actions: Vec<(Id, Action)>,
    pub departures: Vec<Departure>,
    /// A member that checks a guess, and a member that relies on that check.
    pub guesses: Vec<(usize, usize)>,
    /// Then even a load whose value is not needed has an effect.
    pub sets_marks: bool,
}

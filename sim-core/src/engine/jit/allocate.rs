//! Keeps track of where each value is, and finds host registers for new ones.
//!
//! A guest register is a value's first home in memory. So a copy from one to another costs
//! nothing until the block is left, and a value that is evicted is often just where it belongs.

use std::mem::offset_of;

use super::actions::Place;
use super::graph::{Graph, Id};
use super::schedule::Lifetimes;
use super::x64::{self, Assembler, Memory, Operand, Register, Size, VALUE_REGISTERS};
use crate::isa::Cpu;
use crate::stack::StackGauge;

/// The block has more live values than the frame can hold.
pub struct TooManyValues;

/// A place in memory for a value.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Cell {
    Place(Place),
    Spill(u8),
}

impl Cell {
    fn memory(self) -> (Memory, Size) {
        let in_cpu = |offset: usize| Memory::Cpu(offset as i32 - offset_of!(Cpu, registers) as i32);
        let in_gauge = |offset| (in_cpu(offset_of!(Cpu, stack) + offset), Size::Long);
        match self {
            Self::Spill(slot) => (Memory::Frame(x64::SPILLS + 4 * i32::from(slot)), Size::Long),
            Self::Place(Place::Register(index)) => (Memory::Cpu(4 * i32::from(index)), Size::Long),
            Self::Place(Place::Flag(flag)) => {
                let offset = offset_of!(Cpu, flags) + usize::from(flag);
                (in_cpu(offset), Size::Byte)
            }
            Self::Place(Place::InterruptWaits) => {
                (in_cpu(offset_of!(Cpu, interrupt_waits)), Size::Byte)
            }
            Self::Place(Place::Deferred(index)) => (
                in_cpu(offset_of!(Cpu, deferred) + 4 * usize::from(index)),
                Size::Long,
            ),
            Self::Place(Place::StackLow) => in_gauge(offset_of!(StackGauge, low)),
            Self::Place(Place::StackBorrowed) => in_gauge(offset_of!(StackGauge, borrowed)),
        }
    }
}

/// Where the values are at one point in the code.
#[derive(Clone, Default)]
pub struct Locations {
    registers: [Option<Id>; 16],
    cells: Vec<(Cell, Id)>,
    /// The values that guest registers have been assigned.
    homes: Vec<(Place, Id)>,
}

pub struct Allocator<'a> {
    pub code: &'a mut Assembler,
    pub lifetimes: Lifetimes,
    pub at: Locations,
    graph: &'a Graph,
    /// The registers that the current action relies on, one bit each.
    pinned: u16,
}

impl<'a> Allocator<'a> {
    pub fn new(
        code: &'a mut Assembler,
        graph: &'a Graph,
        lifetimes: Lifetimes,
        at: Locations,
    ) -> Self {
        Self {
            code,
            lifetimes,
            at,
            graph,
            pinned: 0,
        }
    }

    /// Frees the registers of values that this action used last.
    pub fn end_action(&mut self) {
        self.pinned = 0;
        for held in &mut self.at.registers {
            held.take_if(|id| !self.lifetimes.outlives_action(*id));
        }
    }

    /// For a call or a boundary, which nothing but constants outlives.
    pub fn lose_registers(&mut self) {
        self.at.registers = Default::default();
    }

    /// The registers whose values a call within this action would lose.
    pub fn at_risk(&self) -> Vec<Register> {
        let is_used = |&register: &Register| self.at.registers[usize::from(register)].is_some();
        x64::LOST_IN_CALLS.into_iter().filter(is_used).collect()
    }

    /// The register that holds a value, if one does. It stays there for this action.
    pub fn holder(&mut self, id: Id) -> Option<Register> {
        let register = self.at.registers.iter().position(|&at| at == Some(id))?;
        self.pinned |= 1 << register;
        Some(register as Register)
    }

    pub fn has(&self, id: Id) -> bool {
        self.at.registers.contains(&Some(id)) || self.cell_of(id).is_some()
    }

    /// For a place that no value is ever read from.
    pub fn put_number(&mut self, place: Place, number: u32) {
        let (memory, size) = Cell::Place(place).memory();
        x64::store_constant(self.code, memory, size, number);
    }

    fn cell_of(&self, id: Id) -> Option<Cell> {
        let found = self.at.cells.iter().find(|&&(_, held)| held == id);
        found.map(|&(cell, _)| cell)
    }

    fn content(&self, cell: Cell) -> Option<Id> {
        let found = self.at.cells.iter().find(|&&(at, _)| at == cell);
        found.map(|&(_, id)| id)
    }

    /// Where a value can be read, and with which size.
    fn source(&mut self, id: Id) -> (Operand, Size) {
        if let Some(number) = self.graph.as_constant(id) {
            return (Operand::Constant(number), Size::Long);
        }
        if let Some(register) = self.holder(id) {
            return (Operand::Register(register), Size::Long);
        }
        let cell = self.cell_of(id).expect("a live value is somewhere");
        let (memory, size) = cell.memory();
        (Operand::Memory(memory), size)
    }

    /// A value as an operand. One in memory is good only until the next register is taken.
    pub fn operand(&mut self, id: Id) -> Result<Operand, TooManyValues> {
        match self.source(id) {
            (operand, Size::Long) => Ok(operand),
            _ => self.in_register(id).map(Operand::Register),
        }
    }

    pub fn in_register(&mut self, id: Id) -> Result<Register, TooManyValues> {
        if let Some(register) = self.holder(id) {
            return Ok(register);
        }
        let register = self.take_register()?;
        self.copy(register, Size::Long, id);
        self.define(register, id);
        Ok(register)
    }

    /// Copies the low `size` of a value.
    pub fn copy(&mut self, to: Register, size: Size, id: Id) {
        let (from, stored_size) = self.source(id);
        let size = if size == Size::Long {
            stored_size
        } else {
            size
        };
        x64::load(self.code, to, size, from);
    }

    /// The register of an operand that nothing needs after this action.
    pub fn expiring(&mut self, id: Id) -> Option<Register> {
        let register = self.holder(id)?;
        (!self.lifetimes.outlives_action(id)).then_some(register)
    }

    pub fn define(&mut self, register: Register, id: Id) {
        self.at.registers[usize::from(register)] = Some(id);
    }

    /// A free register, or else the one whose value is read last.
    pub fn take_register(&mut self) -> Result<Register, TooManyValues> {
        let urgency = |&register: &Register| match self.at.registers[usize::from(register)] {
            Some(id) if self.lifetimes.is_live(id) => u64::from(self.lifetimes.next_read(id)),
            _ => u64::MAX,
        };
        let is_unpinned = |register: &Register| self.pinned & (1 << register) == 0;
        let unpinned = VALUE_REGISTERS.into_iter().rev().filter(is_unpinned);
        let register = unpinned.max_by_key(urgency).ok_or(TooManyValues)?;
        self.evict(register)?;
        self.pinned |= 1 << register;
        Ok(register)
    }

    /// Empties a register, and keeps its value in memory if that is still needed.
    fn evict(&mut self, register: Register) -> Result<(), TooManyValues> {
        let Some(id) = self.at.registers[usize::from(register)].take() else {
            return Ok(());
        };
        let is_kept = self.graph.as_constant(id).is_some() || self.cell_of(id).is_some();
        if is_kept || !self.lifetimes.is_live(id) {
            return Ok(());
        }
        self.at.cells.retain(|&(_, id)| self.lifetimes.is_live(id));
        let homes = self.at.homes.iter().filter(|&&(_, value)| value == id);
        let mut homes = homes.map(|&(place, _)| Cell::Place(place));
        let mut slots = (0..x64::SPILL_SLOTS).map(Cell::Spill);
        let cell = homes
            .find(|&cell| self.only_copy_in(cell).is_none())
            .or_else(|| slots.find(|&cell| self.content(cell).is_none()))
            .ok_or(TooManyValues)?;
        self.write(cell, register, id);
        Ok(())
    }

    /// The live value that would be lost with this cell.
    fn only_copy_in(&self, cell: Cell) -> Option<Id> {
        let id = self.content(cell)?;
        let is_elsewhere = |&(other, held): &(Cell, Id)| held == id && other != cell;
        let is_safe = !self.lifetimes.is_live(id)
            || self.graph.as_constant(id).is_some()
            || self.at.registers.contains(&Some(id))
            || self.at.cells.iter().any(is_elsewhere);
        (!is_safe).then_some(id)
    }

    fn write(&mut self, cell: Cell, from: Register, id: Id) {
        let (memory, size) = cell.memory();
        x64::store(self.code, memory, size, from);
        self.at.cells.retain(|&(at, _)| at != cell);
        self.at.cells.push((cell, id));
    }

    /// Notes that a place holds a value.
    pub fn found(&mut self, place: Place, id: Id) {
        self.at.cells.push((Cell::Place(place), id));
    }

    /// Notes that a value may be written to a place from now on.
    pub fn assign(&mut self, place: Place, id: Option<Id>) {
        self.at.homes.retain(|&(at, _)| at != place);
        self.at.homes.extend(id.map(|id| (place, id)));
    }

    /// Saves what a place holds, if need be, so that it can be overwritten.
    pub fn vacate(&mut self, place: Place) -> Result<(), TooManyValues> {
        self.assign(place, None);
        let cell = Cell::Place(place);
        if let Some(id) = self.only_copy_in(cell) {
            self.in_register(id)?;
        }
        self.at.cells.retain(|&(at, _)| at != cell);
        Ok(())
    }

    pub fn put(&mut self, place: Place, id: Id) -> Result<(), TooManyValues> {
        let cell = Cell::Place(place);
        if self.content(cell) == Some(id) {
            return Ok(());
        }
        if let Some(number) = self.graph.as_constant(id) {
            self.vacate(place)?;
            let (memory, size) = cell.memory();
            x64::store_constant(self.code, memory, size, number);
            self.found(place, id);
        } else {
            let register = self.in_register(id)?;
            self.vacate(place)?;
            self.write(cell, register, id);
        }
        Ok(())
    }
}

//! The domain of the block engine, and the part of a machine that it works on.

use std::cell::Cell;
use std::ops::Range;

use crate::cpu::{FlagFile, RegisterFile};
use crate::isa::{
    ALL_FLAGS, Cpu, Domain, Flags, Isa, Memory, Request, StackChange, Trap, WaitStates, Width, Word,
};
use crate::stack::StackGauge;
use crate::{Touched, memory};

/// What no block can change.
pub(super) struct Map<'a> {
    flash: &'a [u8],
    ram_start: u32,
    flash_start: u32,
    flash_is_data: bool,
    mapped_registers: u8,
    /// Whether any of the rest matters.
    is_watched: bool,
    ram_bytes: u32,
    /// The offsets in RAM that hold code. Only the stepper's domain may write there.
    code: Range<u32>,
    /// See [`Touched`].
    marks: &'a [Cell<u8>],
    data_bytes: u32,
}

impl<'a> Map<'a> {
    /// Returns the RAM and the wait states too.
    #[inline(always)]
    pub fn split(
        isa: &impl Isa,
        memory: &'a mut Memory,
        touched: &'a mut Touched,
    ) -> (Self, &'a mut [u8], &'a mut WaitStates) {
        let code = memory.ram.code.span.clone();
        let marks = match touched.is_out_of_scope {
            true => &mut [][..],
            false => &mut touched.marks[..],
        };
        let map = Self {
            flash: &memory.flash.bytes,
            ram_start: memory.ram.start,
            flash_start: memory.flash.start,
            flash_is_data: memory.unified && !memory.waits.is_on(),
            mapped_registers: isa.mapped_registers(),
            is_watched: !marks.is_empty() || !code.is_empty(),
            ram_bytes: memory.ram.bytes.len() as u32,
            code,
            data_bytes: touched.data_bytes,
            marks: Cell::from_mut(marks).as_slice_of_cells(),
        };
        (map, &mut memory.ram.bytes, &mut memory.waits)
    }

    fn mark(&self, index: u32, width: Width) {
        let marks = self.marks.iter().skip(index as usize);
        marks.take(width as usize).for_each(|mark| mark.set(1));
    }

    fn is_in_ram(&self, address: u32) -> bool {
        address.wrapping_sub(self.ram_start) < self.ram_bytes
    }

    fn is_in_flash(&self, address: u32) -> bool {
        (address.wrapping_sub(self.flash_start) as usize) < self.flash.len()
    }

    #[cold]
    #[inline(never)]
    fn watch_load(&self, width: Width, address: u32) {
        if self.is_in_ram(address) || self.flash_is_data && self.is_in_flash(address) {
            self.mark(address, width);
        }
    }

    #[cold]
    #[inline(never)]
    fn watch_program_load(&self, address: u32) {
        if self.is_in_flash(address) {
            self.mark(2 * self.data_bytes + address, Width::Byte);
        }
    }

    #[cold]
    #[inline(never)]
    fn watch_store(&self, width: Width, address: u32) -> Result<(), Trap> {
        if self.is_in_ram(address) {
            let offset = address - self.ram_start;
            if offset < self.code.end && offset + width as u32 > self.code.start {
                return Err(Trap);
            }
            self.mark(self.data_bytes + address, width);
        }
        Ok(())
    }
}

/// What a block can reach by itself.
pub(super) struct Parts<'a> {
    pub registers: &'a mut RegisterFile,
    pub flags: &'a mut FlagFile,
    pub stack: &'a mut StackGauge,
    pub ram: &'a mut [u8],
    pub map: &'a Map<'a>,
}

impl<'a> Parts<'a> {
    #[inline(always)]
    pub fn new(cpu: &'a mut Cpu, ram: &'a mut [u8], map: &'a Map<'a>) -> Self {
        Self {
            registers: &mut cpu.registers,
            flags: &mut cpu.flags,
            stack: &mut cpu.stack,
            ram,
            map,
        }
    }

    /// A copy, so that the original stays in the host's registers even if this is passed on.
    #[inline(always)]
    pub fn with_flags(&mut self, flags: Flags) -> Fast<'_> {
        let parts = Parts {
            registers: self.registers,
            flags: self.flags,
            stack: self.stack,
            ram: self.ram,
            map: self.map,
        };
        Fast { parts, flags }
    }
}

/// Plain numbers, some of the flags, and only the main RAM and flash and the mapped registers.
pub(super) struct Fast<'a> {
    parts: Parts<'a>,
    flags: Flags,
}

impl Fast<'_> {
    #[inline(always)]
    fn mapped_register(&mut self, width: Width, address: u32) -> Result<&mut u32, Trap> {
        if width == Width::Byte && address < self.parts.map.mapped_registers.into() {
            Ok(&mut self.parts.registers[address as usize])
        } else {
            Err(Trap)
        }
    }
}

impl Domain for Fast<'_> {
    type Value = Word;

    #[inline(always)]
    fn register(&mut self, index: u8) -> Word {
        Word(self.parts.registers[usize::from(index)])
    }

    #[inline(always)]
    fn set_register(&mut self, index: u8, value: Word) {
        self.parts.registers[usize::from(index)] = value.0;
    }

    #[inline(always)]
    fn flag(&mut self, flag: u8) -> Word {
        Word(self.parts.flags[usize::from(flag % 16)].into())
    }

    #[inline(always)]
    fn set_flag(&mut self, flag: u8, value: impl FnOnce(&mut Self) -> Word) {
        if self.flags == ALL_FLAGS || self.flags & (1 << flag) != 0 {
            let value = value(self);
            self.parts.flags[usize::from(flag % 16)] = value.0 as u8;
        }
    }

    #[inline(always)]
    fn load(&mut self, width: Width, Word(address): Word) -> Result<Word, Trap> {
        let Parts { ram, map, .. } = &self.parts;
        if map.is_watched {
            map.watch_load(width, address);
        }
        let in_flash = || memory::read(map.flash, width, address.wrapping_sub(map.flash_start));
        match memory::read(ram, width, address.wrapping_sub(map.ram_start)) {
            Some(value) => Ok(Word(value)),
            None if map.flash_is_data && in_flash().is_some() => in_flash().map(Word).ok_or(Trap),
            None => Ok(Word(*self.mapped_register(width, address)?)),
        }
    }

    #[inline(always)]
    fn store(&mut self, width: Width, Word(address): Word, value: Word) -> Result<(), Trap> {
        if self.parts.map.is_watched {
            self.parts.map.watch_store(width, address)?;
        }
        let offset = address.wrapping_sub(self.parts.map.ram_start);
        if memory::write(self.parts.ram, width, offset, value.0).is_none() {
            *self.mapped_register(width, address)? = value.0;
        }
        Ok(())
    }

    #[inline(always)]
    fn load_program(&mut self, Word(address): Word) -> Result<Word, Trap> {
        if self.parts.map.is_watched {
            self.parts.map.watch_program_load(address);
        }
        let offset = address.wrapping_sub(self.parts.map.flash_start);
        memory::read(self.parts.map.flash, Width::Byte, offset)
            .map(Word)
            .ok_or(Trap)
    }

    #[inline(always)]
    fn resolve(&self, _: Word) -> Option<u32> {
        None
    }

    #[inline(always)]
    fn move_stack(&mut self, change: StackChange, top: Word) {
        self.parts.stack.track(change, top.0);
    }

    #[inline(always)]
    fn request(&mut self, _: Request, condition: Word) -> Result<(), Trap> {
        if condition.0 == 0 { Ok(()) } else { Err(Trap) }
    }
}

//! The main RAM and flash.

mod watch;

use std::ops::Range;

use crate::Device;
use crate::isa::{WaitStates, Width};
use watch::CodeWatch;

const ERASED: u8 = 0xff;

/// A run of memory at an address.
#[derive(Debug, Clone)]
pub struct Bank {
    pub(crate) start: u32,
    pub(crate) bytes: Vec<u8>,
    pub(crate) code: CodeWatch,
}

impl Bank {
    /// A bank over `range`, full of `fill`.
    pub fn new(range: Range<u32>, fill: u8) -> Self {
        Self {
            start: range.start,
            bytes: vec![fill; range.len()],
            code: CodeWatch::default(),
        }
    }

    /// The `length` bytes at `address`, if the bank holds them all.
    #[inline(always)]
    pub fn slice(&self, address: u32, length: usize) -> Option<&[u8]> {
        let offset = address.wrapping_sub(self.start) as usize;
        self.bytes.get(offset..)?.get(..length)
    }

    /// The same, to change.
    #[inline(always)]
    pub fn slice_mut(&mut self, address: u32, length: usize) -> Option<&mut [u8]> {
        let offset = address.wrapping_sub(self.start) as usize;
        let bytes = self.bytes.get_mut(offset..)?.get_mut(..length)?;
        self.code.write(offset as u32, length as u32);
        Some(bytes)
    }

    /// Reads a byte or a word, if the bank holds it.
    #[inline(always)]
    pub fn read(&self, width: Width, address: u32) -> Option<u32> {
        read(&self.bytes, width, address.wrapping_sub(self.start))
    }

    /// Writes a byte or a word, if the bank holds it.
    #[inline(always)]
    pub fn write(&mut self, width: Width, address: u32, value: u32) -> Option<()> {
        let offset = address.wrapping_sub(self.start);
        write(&mut self.bytes, width, offset, value)?;
        self.code.write(offset, width as u32);
        Some(())
    }

    /// Copies `bytes` to `address`, if the bank holds them all.
    pub fn fill_from(&mut self, address: u32, bytes: &[u8]) -> Option<()> {
        self.slice_mut(address, bytes.len())?.copy_from_slice(bytes);
        Some(())
    }

    fn fetch_to_translate(&mut self, address: u32) -> Option<u16> {
        let word = self.read(Width::Word, address)?;
        self.code.add(address - self.start);
        Some(word as u16)
    }

    fn take_over(&mut self, old: &mut Self) {
        old.code.replace(&old.bytes, &self.bytes);
        self.code = std::mem::take(&mut old.code);
    }
}

/// In this form its bounds take one comparison.
#[inline(always)]
fn word_at(offset: usize) -> Range<usize> {
    offset..offset.wrapping_add(2)
}

#[inline(always)]
pub(crate) fn read(bytes: &[u8], width: Width, offset: u32) -> Option<u32> {
    let offset = offset as usize;
    Some(match width {
        Width::Byte => (*bytes.get(offset)?).into(),
        Width::Word => u16::from_le_bytes(*bytes.get(word_at(offset))?.first_chunk()?).into(),
    })
}

#[inline(always)]
pub(crate) fn write(bytes: &mut [u8], width: Width, offset: u32, value: u32) -> Option<()> {
    let offset = offset as usize;
    match width {
        Width::Byte => *bytes.get_mut(offset)? = value as u8,
        Width::Word => {
            *bytes.get_mut(word_at(offset))?.first_chunk_mut()? = (value as u16).to_le_bytes()
        }
    }
    Some(())
}

/// The two memories that the fast engines reach directly.
#[derive(Debug, Clone)]
pub struct Memory {
    /// The main RAM, in data space.
    pub ram: Bank,
    pub(crate) flash: Bank,
    /// What accesses to a slow memory cost.
    pub waits: WaitStates,
    /// Whether data space holds the flash, and program space the RAM.
    pub(crate) unified: bool,
    pub(crate) data_origin: u32,
}

impl Memory {
    pub(crate) fn new(device: &Device) -> Self {
        let unified = device.has_one_address_space();
        Self {
            ram: Bank::new(device.ram.clone(), 0),
            flash: Bank::new(device.flash.clone(), ERASED),
            waits: WaitStates::default(),
            unified,
            data_origin: device.data_origin,
        }
    }

    /// The main flash, in program space.
    pub fn flash(&self) -> &Bank {
        &self.flash
    }

    /// The main flash, to reprogram.
    pub fn flash_mut(&mut self) -> &mut Bank {
        &mut self.flash
    }

    /// Writes a byte or a word of the main flash.
    pub fn write_flash(&mut self, width: Width, address: u32, value: u32) -> Option<()> {
        self.flash.write(width, address, value)
    }

    /// Changes whenever code that an engine has translated is written.
    #[inline(always)]
    pub(crate) fn code_version(&self) -> u32 {
        self.flash.code.version.wrapping_add(self.ram.code.version)
    }

    /// Whether the engines must report an access of this address to [`Memory::waits`]. The
    /// peripherals report those of other memories.
    #[inline(always)]
    pub(crate) fn waits_at(&self, address: u32) -> bool {
        self.waits.is_on() && self.flash.read(Width::Byte, address).is_some()
    }

    /// Whether an instruction at `address` would lie in the main RAM.
    #[inline(always)]
    pub(crate) fn holds_code_in_ram(&self, address: u32) -> bool {
        self.unified && self.ram.read(Width::Byte, address).is_some()
    }

    /// Reads a word of code for an engine to translate.
    pub(crate) fn fetch_to_translate(&mut self, address: u32) -> Option<u16> {
        match self.holds_code_in_ram(address) {
            true => self.ram.fetch_to_translate(address),
            false => self.flash.fetch_to_translate(address),
        }
    }

    /// Takes the place of `old`, whose translations hold wherever the code is the same.
    pub(crate) fn take_over(&mut self, old: &mut Self) {
        self.ram.take_over(&mut old.ram);
        self.flash.take_over(&mut old.flash);
    }

    #[inline(always)]
    pub(crate) fn read_data(&self, width: Width, address: u32) -> Option<u32> {
        let in_flash = || self.flash.read(width, address).filter(|_| self.unified);
        self.ram.read(width, address).or_else(in_flash)
    }
}

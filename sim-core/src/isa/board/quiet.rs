//! The accesses of single bytes that need no bus. See [`Peripherals::read_quietly`].
//!
//! | Chips | Quiet reads | Quiet writes |
//! |---|---|---|
//! | AVR | Registers that only the firmware changes, such as `PORTB` | Ports whose pins no interrupt or capture input watches, and registers such as `GPIOR0` |
//! | MSP430 | The multiplier | The multiplier |
//!
//! The instruction must hold the address itself. After four accesses that turn out not to be quiet,
//! the block is compiled again with the full call.
//!
//! [`Peripherals::read_quietly`]: crate::isa::Peripherals::read_quietly

use super::wiring::Wire;
use super::{Board, Platform, QuietWrite};

/// Who takes the quiet writes of a byte.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(super) enum QuietWriter {
    #[default]
    Nobody,
    /// It only holds a value.
    Storage,
    Unit(u8),
}

impl Wire {
    /// Once every peripheral is connected.
    pub fn choose_quiet_writer(&mut self) {
        self.quiet_writer = match (self.writers, self.quiet_writer) {
            _ if !self.is_modelled || self.strobes | self.inert != 0 => QuietWriter::Nobody,
            (0, _) => QuietWriter::Storage,
            (writers, QuietWriter::Unit(unit)) if writers == 1 << unit => self.quiet_writer,
            _ => QuietWriter::Nobody,
        };
    }
}

impl<P: Platform> Board<P> {
    /// The byte at `address`, if no peripheral sees its reads.
    #[inline(always)]
    pub fn read_quietly(&self, address: u16) -> Option<u8> {
        let wire = self.circuit.wires.get(usize::from(address))?;
        let byte = self.io.0.get(usize::from(address)).copied();
        byte.filter(|_| wire.is_modelled && wire.readers == 0)
    }

    /// Whether [`Board::write_quietly`] can ever succeed there.
    pub fn may_write_quietly(&self, address: u16) -> bool {
        let wire = self.circuit.wires.get(usize::from(address));
        wire.is_some_and(|wire| wire.quiet_writer != QuietWriter::Nobody)
    }

    /// As [`Board::write`], or else it returns `false` and has changed nothing.
    #[inline(always)]
    pub fn write_quietly(&mut self, address: u16, value: u8, cycle: u64) -> bool {
        let Some(wire) = self.circuit.wires.get(usize::from(address)) else {
            return false;
        };
        // Asking a peripheral again gives the same, so this is no change.
        self.last_read.until = 0;
        let stored = wire.stored(self.io[address], value);
        match wire.quiet_writer {
            QuietWriter::Unit(unit) if self.agenda.running & wire.writers != 0 => {
                let now = cycle.saturating_sub(self.agenda.lag(unit.into()));
                let write = QuietWrite {
                    address,
                    value,
                    stored,
                };
                self.units[usize::from(unit)].write_quietly(&mut self.io, write, now)
            }
            QuietWriter::Storage => {
                self.io[address] = stored;
                true
            }
            _ => false,
        }
    }
}

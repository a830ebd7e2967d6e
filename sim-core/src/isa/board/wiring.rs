//! Connects peripherals to the registers that they look up by name.

use std::cmp::Reverse;
use std::sync::Arc;

use super::peripheral::{Boxed, Data};
use super::quiet::QuietWriter;
use super::{Board, Interrupt, Peripheral, Platform, Registers, Trigger, Units};
use crate::isa::{Bit, Host, Layout, Width};

/// How the byte at one address behaves, whichever peripherals share it.
#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Wire {
    pub readers: Units,
    pub writers: Units,
    pub is_modelled: bool,
    /// Flags that writing a 1 clears.
    flags: u8,
    /// Bits that a write leaves as they are.
    read_only: u8,
    /// Bits that act when written, and then read as 0.
    pub strobes: u8,
    /// Bits that do nothing here, although they do on the chip.
    pub inert: u8,
    pub quiet_writer: QuietWriter,
}

impl Wire {
    /// What the byte holds after a write.
    #[inline(always)]
    pub fn stored(&self, old: u8, value: u8) -> u8 {
        let kept = old & (self.flags & !value | self.read_only);
        value & !(self.flags | self.read_only) | kept
    }
}

/// The part of a board that never changes, which its copies share.
pub(super) struct Circuit {
    pub layout: Arc<Layout>,
    pub wires: Vec<Wire>,
    /// The most urgent first.
    pub interrupts: Vec<Interrupt>,
    /// By peripheral.
    pub sources: Vec<Sources>,
}

/// One peripheral's interrupts.
#[derive(Clone, Default)]
pub(super) struct Sources {
    /// Each with its bit.
    pub all: Vec<(Interrupt, u128)>,
    pub set: u128,
}

impl Circuit {
    pub fn name(&self, address: u16) -> String {
        let name = self.layout.name(address);
        name.unwrap_or_else(|| format!("the I/O register at {address:#06x}"))
    }

    /// Who is concerned by an access.
    #[inline(always)]
    pub fn wire<P: Platform>(&self, width: Width, address: u16) -> Wire {
        let mut wire = self.wires[usize::from(address)];
        if P::Data::IS_WIDE && width == Width::Word {
            let high = self.wires[usize::from(address) + 1];
            wire.readers |= high.readers;
            wire.writers |= high.writers;
            wire.is_modelled |= high.is_modelled;
        }
        wire
    }

    /// Stores what the peripherals have let through.
    #[inline(always)]
    pub fn store<P: Platform>(
        &self,
        io: &mut Registers,
        host: &mut Host,
        width: Width,
        address: u16,
        value: u16,
    ) {
        self.store_byte(io, host, address, value as u8);
        if P::Data::IS_WIDE && width == Width::Word {
            self.store_byte(io, host, address + 1, (value >> 8) as u8);
        }
    }

    #[inline(always)]
    fn store_byte(&self, io: &mut Registers, host: &mut Host, address: u16, value: u8) {
        let wire = &self.wires[usize::from(address)];
        io[address] = wire.stored(io[address], value);
        if value & wire.inert != 0 {
            self.note_inert(host, Bit::new(address, value & wire.inert));
        }
    }

    #[cold]
    fn note_inert(&self, host: &mut Host, bits: Bit) {
        let register = self.name(bits.address);
        for bit in self.layout.names_of(bits) {
            host.note(format!(
                "{bit} in {register} is not modelled: setting it does nothing"
            ));
        }
    }
}

/// A board under construction. What is asked of it concerns the peripheral being added.
pub struct Wiring<P: Platform> {
    /// The chip's names.
    pub layout: Arc<Layout>,
    /// The registers as after a reset.
    pub io: Registers,
    /// What the chip's peripherals share.
    pub chip: P,
    wires: Vec<Wire>,
    interrupts: Vec<Interrupt>,
    units: Vec<Box<dyn Boxed<P>>>,
    /// The wires as they were before the peripheral being added changed them.
    undo: Vec<(u16, Wire)>,
}

impl<P: Platform> Wiring<P> {
    /// Registers fill the addresses below `end`. They start with their values from the table.
    pub fn new(layout: Arc<Layout>, end: u16, chip: P) -> Self {
        let mut io = Registers(vec![0; end.into()]);
        let mut wires = vec![Wire::default(); end.into()];
        for register in layout.registers() {
            let bytes = (0..register.bytes.min(4)).map(|byte| (register.address + byte, 8 * byte));
            for (address, shift) in bytes.filter(|&(address, _)| address < end) {
                io[address] |= (register.reset >> shift) as u8;
                wires[usize::from(address)].read_only = !(register.mask >> shift) as u8;
            }
        }
        Self {
            layout,
            io,
            chip,
            wires,
            interrupts: Vec::new(),
            units: Vec::new(),
            undo: Vec::new(),
        }
    }

    /// Adds the peripheral that `connect` makes, and returns its bit. If it makes none, because
    /// the chip lacks a register, then what it had asked for stays unmodelled.
    pub fn add<U: Peripheral<P> + Clone>(
        &mut self,
        connect: impl FnOnce(&mut Self) -> Option<U>,
    ) -> Units {
        let (unit, interrupts) = (self.unit(), self.interrupts.len());
        self.undo.clear();
        if let Some(peripheral) = connect(self) {
            self.units.push(Box::new(peripheral));
            return unit;
        }
        self.interrupts.truncate(interrupts);
        for (address, wire) in self.undo.drain(..).rev() {
            self.wires[usize::from(address)] = wire;
        }
        0
    }

    /// The bit of the peripheral being added.
    pub fn unit(&self) -> Units {
        1 << self.units.len()
    }

    fn wire(&mut self, address: u16) -> Option<&mut Wire> {
        let wire = self.wires.get_mut(usize::from(address))?;
        self.undo.push((address, *wire));
        Some(wire)
    }

    /// A byte that only holds a value, on the chip too.
    pub fn storage(&mut self, address: u16) -> Option<u16> {
        self.wire(address)?.is_modelled = true;
        Some(address)
    }

    /// A byte that only the firmware changes, so that its reads need not be seen.
    pub fn setting_at(&mut self, address: u16) -> Option<u16> {
        self.wire(address)?.writers |= self.unit();
        self.storage(address)
    }

    /// A byte whose reads and writes are both seen.
    pub fn address(&mut self, address: u16) -> Option<u16> {
        self.wire(address)?.readers |= self.unit();
        self.setting_at(address)
    }

    /// A byte whose writes [`Peripheral::write_quietly`] can mostly do.
    pub fn quiet(&mut self, address: u16) {
        let unit = self.units.len() as u8;
        if let Some(wire) = self.wire(address) {
            wire.quiet_writer = QuietWriter::Unit(unit);
        }
    }

    /// [`Wiring::address`] by name. Of a wider register this is only the first byte.
    pub fn register(&mut self, names: &str) -> Option<u16> {
        self.address(self.layout.register(names)?)
    }

    /// Likewise, with the byte after it.
    pub fn word(&mut self, names: &str) -> Option<u16> {
        let low = self.register(names)?;
        self.address(low + 1).and(Some(low))
    }

    /// [`Wiring::setting_at`] by name.
    pub fn setting(&mut self, names: &str) -> Option<u16> {
        self.setting_at(self.layout.register(names)?)
    }

    /// Every byte of every register of an instance. Returns its base, or else its lowest address.
    pub fn instance(&mut self, name: &str) -> Option<u16> {
        let layout = self.layout.clone();
        for register in layout.registers_of(name) {
            for byte in 0..register.bytes {
                self.address(register.address + byte)?;
            }
        }
        let base = layout.instances().find(|it| it.name == name)?.base;
        base.or_else(|| layout.registers_of(name).map(|it| it.address).min())
    }

    /// A bit, in a register whose reads and writes are both seen.
    pub fn bit(&mut self, names: &str) -> Bit {
        let bit = self.layout.bit(names);
        if bit.exists() {
            self.address(bit.address);
        }
        bit
    }

    /// A bit that only the firmware changes.
    pub fn option(&mut self, names: &str) -> Bit {
        let bit = self.layout.bit(names);
        if bit.exists() {
            self.setting_at(bit.address);
        }
        bit
    }

    fn mark(&mut self, bit: Bit, mask: impl FnOnce(&mut Wire) -> &mut u8) -> Bit {
        if let Some(wire) = self.wire(bit.address) {
            *mask(wire) |= bit.mask;
        }
        bit
    }

    /// A bit that is set for the `refresh` after its write, and then reads as 0.
    pub fn strobe(&mut self, names: &str) -> Bit {
        let bit = self.option(names);
        self.mark(bit, |wire| &mut wire.strobes)
    }

    /// Makes these bits flags that writing a 1 clears.
    pub fn flag(&mut self, bits: Bit) -> Bit {
        self.mark(bits, |wire| &mut wire.flags)
    }

    /// Makes writes leave these bits alone.
    pub fn read_only(&mut self, bits: Bit) -> Bit {
        self.mark(bits, |wire| &mut wire.read_only)
    }

    /// Says that each of these bits is not modelled. Setting one gets a note.
    pub fn inert(&mut self, names: &str) {
        for name in names.split('|') {
            self.mark(self.layout.bit(name), |wire| &mut wire.inert);
        }
    }

    /// A signal inside a peripheral. It lies beyond the registers that firmware can reach.
    pub fn hidden_bit(&mut self) -> Bit {
        self.io.0.push(0);
        Bit::at(self.io.0.len() as u16 - 1, 0)
    }

    /// An interrupt, if the chip has a vector with one of these names.
    pub fn interrupt(&mut self, vectors: &str, enable: Bit, trigger: Trigger) {
        self.interrupt_at(self.layout.vector(vectors), enable, trigger);
    }

    /// The same by number. The peripheral must be connected to the bits' registers.
    pub fn interrupt_at(&mut self, vector: Option<u32>, enable: Bit, trigger: Trigger) {
        if let Trigger::Flag(flag) | Trigger::StickyFlag(flag) | Trigger::EachFlag(flag) = trigger
            && P::ONES_CLEAR_FLAGS
        {
            self.flag(flag);
        }
        if let Some(vector) = vector.filter(|_| enable.exists()) {
            self.interrupts.push(Interrupt {
                vector,
                unit: self.units.len(),
                enable,
                trigger,
            });
        }
    }

    /// The board, as after a reset at cycle 0.
    pub fn finish(mut self) -> Board<P> {
        assert!(self.interrupts.len() <= 128 && self.units.len() < 64);
        match P::HIGHEST_VECTOR_FIRST {
            true => self.interrupts.sort_by_key(|it| Reverse(it.vector)),
            false => self.interrupts.sort_by_key(|it| it.vector),
        }
        let mut sources = vec![Sources::default(); self.units.len()];
        for (index, source) in self.interrupts.iter().enumerate() {
            sources[source.unit].all.push((*source, 1 << index));
            sources[source.unit].set |= 1 << index;
        }
        self.wires.iter_mut().for_each(Wire::choose_quiet_writer);
        let circuit = Circuit {
            layout: self.layout,
            wires: self.wires,
            interrupts: self.interrupts,
            sources,
        };
        Board::new(circuit, self.io, self.chip, self.units)
    }
}

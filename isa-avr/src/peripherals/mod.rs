//! Data space outside the RAM: the I/O registers, the peripherals behind them, and any other
//! memory that is mapped there.
//!
//! Where the documents are silent or conflict, beyond the cases in `docs/avr.md`:
//!
//! | Question | Choice |
//! |---|---|
//! | When SPI's flag rises, and how long I²C's start and stop take | After 8 clocks; one clock each |
//! | The periods of the ATmega128's watchdog depend on the voltage | Those at 5 V |
//! | An EEPROM write on the ATmega163 takes 2,048 cycles of an oscillator that firmware must calibrate | Calibrated, to 1 MHz |
//! | Whether a timer "at TOP" (TCB, and the XMEGA's) or "at BOTTOM" (single slope) raises its flag on reaching or on leaving it | As the count goes from TOP to 0, like TCA's normal mode |
//! | The phase of a prescaler when its timer starts | TCA's and TCB's start with the timer. The XMEGA's is shared, and runs from reset |
//! | Early AVRxt data sheets have entry clear TXCIF, and ignore LVL0PRI without round robin | As the later ones: TXCIF stays, and LVL0PRI always counts |
//! | Some AVRxt data sheets describe a second transmit buffer | One, as on the other cores |
//! | How a fractional divisor spreads over the bits of a frame | Frames in a row have the exact mean length. An AVRxt's BAUD below 64 counts as 64 |
//! | How long INTn, input capture and the newer ports' flags take to follow a pin | The 3 cycles of a pin change |
//! | When a transmitter starts, within a period of its baud clock | At once |

mod assembly;
mod classic;
mod clock;
pub mod command;
mod conventions;
mod external_ram;
mod memories;
mod modern;
mod nonvolatile;
mod power;
mod prescaler;
mod shared;
mod spi;
mod usart;
mod usart_registers;
mod usb;

use std::sync::Arc;

use avrhash_sim_core::FaultCause;
use avrhash_sim_core::isa::board::{Board, Units};
use avrhash_sim_core::isa::{Bus, Memory, Peripherals, Schedule, Width};

use crate::chip::DATA_ORIGIN;
use crate::devices::{Core, Model};
use crate::opcode::flag;
use assembly::{Assembly, Parts};
use external_ram::ExternalRam;
use modern::Controller;
use shared::Shared;

#[derive(Clone)]
pub struct IoSpace {
    board: Board<Shared>,
    parts: Arc<Parts>,
    /// The board and its controller as a reset leaves them.
    pristine: Arc<(Board<Shared>, Option<Controller>)>,
    core: Core,
    vector_bytes: u32,
    /// `None` where the lowest vector simply goes first.
    controller: Option<Controller>,
    external_ram: Option<ExternalRam>,
    /// The peripherals that sleep has stopped, and those that power reduction has.
    sleeping: Units,
    powered_off: Units,
    last_des_end: Option<u64>,
    last_quick_load: Option<u64>,
}

impl IoSpace {
    pub fn new(model: &Model) -> Self {
        let (board, parts, controller, external_ram) = Assembly::of(model).finish();
        Self {
            pristine: Arc::new((board.clone(), controller.clone())),
            board,
            parts: Arc::new(parts),
            core: model.core,
            vector_bytes: model.vector_bytes(),
            controller,
            external_ram,
            sleeping: 0,
            powered_off: 0,
            last_des_end: None,
            last_quick_load: None,
        }
    }

    /// The names of what is modelled.
    pub fn names(&self) -> Vec<&'static str> {
        self.parts.names.clone()
    }

    /// The register at a data address, if there is one.
    #[inline(always)]
    fn register(&self, address: u32) -> Option<u16> {
        (self.parts.registers.contains(&address)).then_some(address as u16)
    }

    /// Sends a command to some peripherals.
    fn tell(&mut self, bus: &mut Bus, units: Units, code: u8) -> Result<(), FaultCause> {
        self.date_requests(bus, bus.end)?;
        let told = (self.board).update(bus, units, bus.end, |unit, at| unit.command(at, code));
        self.sample_requests(bus.end);
        told
    }

    #[inline(always)]
    fn store(&mut self, bus: &mut Bus, register: u16, value: u8) -> Result<(), FaultCause> {
        if self.powered_off != 0 && self.loses_write(bus, register) {
            return Ok(());
        }
        (self.board).write(bus, Width::Byte, register, value.into(), bus.end)?;
        if self.board.chip.powered_off != self.powered_off {
            self.switch_power(bus)?;
        }
        Ok(())
    }

    /// The register at a data address, unless an access to any has work to do first.
    #[inline(always)]
    fn quiet_register(&self, address: u32) -> Option<u16> {
        let register = self.register(address).filter(|_| self.sleeping == 0)?;
        match &self.controller {
            None => Some(register),
            Some(controller) => {
                let register = self.parts.virtual_ports.resolve(&self.board.io, register);
                controller
                    .ignores(&self.board, register)
                    .then_some(register)
            }
        }
    }

    /// The vector that the CPU would take, and its place in the table.
    #[inline(always)]
    fn offer(&self) -> (Schedule, Option<u32>) {
        let schedule = self.board.schedule();
        match &self.controller {
            None => (schedule, schedule.pending),
            Some(controller) => controller.offer(schedule),
        }
    }
}

fn interrupts_enabled(bus: &Bus) -> bool {
    bus.cpu.flags[usize::from(flag::I)] != 0
}

/// An instruction reads in its last cycle, and what it writes holds from its end.
impl Peripherals for IoSpace {
    fn snapshot(&self) -> Box<dyn Peripherals> {
        Box::new(self.clone())
    }

    fn preload(&mut self, address: u32, bytes: &[u8]) -> bool {
        let start = address.wrapping_sub(DATA_ORIGIN);
        let last = start.saturating_add(bytes.len().saturating_sub(1) as u32);
        match &mut self.external_ram {
            Some(ram) if ram.holds(start) && ram.holds(last) => {
                let cells = (start..).zip(bytes);
                cells.for_each(|(at, byte)| *ram.byte_mut(&self.board.io, at) = *byte);
                true
            }
            _ => self.board.chip.memories.load(address, bytes),
        }
    }

    fn peek(&self, memory: &Memory, address: u32) -> Option<u8> {
        let io = &self.board.io;
        match self.register(address) {
            Some(register) => Some(io[self.parts.virtual_ports.resolve(io, register)]),
            None => self.peek_memory(memory, address),
        }
    }

    fn stored(&self, address: u32) -> Option<u8> {
        self.board.chip.memories.peek(address)
    }

    #[inline(always)]
    fn read(&mut self, bus: &mut Bus, _: Width, address: u32) -> Result<u32, FaultCause> {
        let Some(register) = self.register(address) else {
            return self.read_memory(bus, address);
        };
        self.wake_up(bus.now);
        if self.controller.is_some() {
            return self.read_modern(bus, register);
        }
        let cycle = bus.end.saturating_sub(1).max(bus.now);
        Ok(self.board.read(bus, Width::Byte, register, cycle)?.into())
    }

    #[inline(always)]
    fn write(
        &mut self,
        bus: &mut Bus,
        _: Width,
        address: u32,
        value: u32,
    ) -> Result<(), FaultCause> {
        let Some(register) = self.register(address) else {
            return self.write_memory(bus, address, value as u8);
        };
        self.wake_up(bus.now);
        match self.controller {
            Some(_) => self.write_modern(bus, register, value as u8),
            None => self.store(bus, register, value as u8),
        }
    }

    fn read_quietly(&self, _: Width, address: u32) -> Option<u16> {
        let byte = self.board.read_quietly(self.quiet_register(address)?);
        byte.map(u16::from)
    }

    fn may_write_quietly(&self, _: Width, address: u32) -> bool {
        let register = self.quiet_register(address);
        register.is_some_and(|register| self.board.may_write_quietly(register))
    }

    fn write_quietly(&mut self, _: Width, address: u32, value: u16, end: u64) -> bool {
        let register = self.quiet_register(address);
        register.is_some_and(|register| self.board.write_quietly(register, value as u8, end))
    }

    fn read_program(&mut self, bus: &mut Bus, address: u32) -> Result<Option<u8>, FaultCause> {
        if !self.board.chip.guards_flash {
            return Ok(None);
        }
        self.board.chip.access = (address, None);
        self.tell(bus, self.parts.programmer, command::LOAD_PROGRAM_MEMORY)?;
        Ok(self.board.chip.access.1)
    }

    fn command(&mut self, bus: &mut Bus, code: u8) -> Result<(), FaultCause> {
        match code {
            command::AVRTEST.. => return conventions::avrtest_call(bus, code - command::AVRTEST),
            command::QUICK_LOAD => {
                bus.host.add_cycles(-1);
                self.last_quick_load = Some(bus.now);
            }
            command::DES_ROUND => {
                let extra = u8::from(self.last_des_end != Some(bus.now));
                bus.host.add_cycles(extra.into());
                self.last_des_end = Some(bus.end + u64::from(extra));
            }
            command::WATCHDOG_RESET => return self.tell(bus, self.parts.watchdog, code),
            command::STORE_PROGRAM_MEMORY if self.parts.programmer == 0 => {
                let reason = "self-programming is not modelled on this chip";
                return Err(FaultCause::Peripheral(reason.into()));
            }
            command::STORE_PROGRAM_MEMORY => {
                self.tell(bus, self.parts.programmer, code)?;
                self.release_hold();
            }
            _ => self.tell_controller(bus, code),
        }
        Ok(())
    }

    fn will_reset(&self, _memory: &Memory, pc: u32) -> bool {
        self.board.chip.will_reset && Some(pc) != self.parts.exit_loop
    }

    fn restart(&mut self, bus: &mut Bus) -> Option<u32> {
        let (board, controller) = &*self.pristine;
        let old = std::mem::replace(&mut self.board, board.started_at(bus.now));
        let (chip, flags) = (&mut self.board.chip, old.chip.reset_flags);
        chip.clock = old.chip.clock.after_reset();
        chip.memories = old.chip.memories;
        self.board.io.set_number(flags, old.io.number(flags));
        (self.controller, self.sleeping, self.powered_off) = (controller.clone(), 0, 0);
        None
    }

    fn sleep(&mut self, bus: &mut Bus) -> bool {
        self.release_hold();
        let sleeps = self.fall_asleep(bus);
        self.reschedule();
        sleeps
    }

    fn wake(&mut self, now: u64) {
        self.wake_up(now);
    }

    #[inline]
    fn schedule(&self) -> Schedule {
        let (mut schedule, place) = self.offer();
        if let Some(place) = place {
            let chip = &self.board.chip;
            let address = chip.first_vector + place * self.vector_bytes;
            schedule.pending = (!chip.holds_interrupts).then_some(address);
            schedule.may_interrupt |= chip.holds_interrupts;
        }
        schedule
    }

    fn advance(&mut self, bus: &mut Bus) -> Result<(), FaultCause> {
        match self.controller {
            Some(_) => self.advance_modern(bus),
            None => self.board.advance(bus, bus.now),
        }
    }

    fn finish(&mut self, bus: &mut Bus) {
        self.board.finish(bus);
    }

    /// The vector is the one that was offered.
    fn acknowledge(&mut self, _address: u32) {
        if let Some(vector) = self.offer().0.pending {
            self.board.acknowledge(vector);
            self.enter_level();
        }
    }
}

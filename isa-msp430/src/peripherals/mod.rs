//! Everything on the bus besides the main RAM and flash. An access takes effect as its
//! instruction ends.
//!
//! # Sources
//!
//! | Fact | Checked against |
//! |---|---|
//! | USART's modulation | SLAU049, chapter 13 |
//! | USCI's modulation | SLAU144J, tables 15-2 and 15-3 and section 15.3.11. That UCBRFx is ignored with a divisor of 1: a third party's copy of SLAU208 |
//! | eUSCI's modulation | SLAU367P, section 30.3.11. The start bit takes the top bit of UCBRSx: only that order makes the settings of table 30-4 the best ones |
//! | The timers' modes, changes of period, and COV | SLAU049, chapter 11; SLAU367P, chapter 25. The restart after a period of 0: a third party's notes from a guide |
//! | SUMEXT, MPYC and operands of 8 and 24 bits | SLAU049, section 7.2.2; SLAU367P, sections 5.2.2.1 to 5.2.5 |
//! | The F1611's flash controller | SLAU049, table 5-1. ACCVIFG: the 4xx family's guide |
//! | The F5529's flash controller | TI's header and `flashctl.c` of its driver library. The banks: a third party's copy of the data sheet's table. FCTL3 after a reset: a report on TI's forum |
//! | Memories, registers and vectors | TI's device list and headers, from which `isa-msp430/devices/generate.py` makes the tables |
//! | The bits of the clock systems, serial ports and ADCs | TI's headers |
//!
//! `docs/msp430.md` lists what could not be checked.

mod adc;
mod clocks;
mod command;
mod debugger_io;
mod gpio;
mod memories;
mod multiplier;
mod serial;
mod shared;
mod system;
mod timer;
mod watchdog;
mod wiring;

use std::sync::Arc;

use avrhash_sim_core::FaultCause;
use avrhash_sim_core::isa::board::{Board, EVERY_UNIT, Units};
use avrhash_sim_core::isa::{Bit, Bus, Memory, Peripherals, Schedule, Width};

use crate::devices::Model;
use crate::ending::Ending;
pub use command::Command;
pub use debugger_io::DebuggerIo;
use memories::Memories;
pub use memories::required_waits;
pub use multiplier::Multiplier;
use shared::{Reset, Shared};
pub use wiring::{modelled, register_meaning};

const RESET_VECTOR: u32 = 0xfffe;
const EXIT_VALUE_REGISTER: usize = 12;

#[derive(Clone)]
pub struct Msp430Peripherals {
    board: Board<Shared>,
    multiplier: Multiplier,
    memories: Memories,
    after_reset: Arc<(Board<Shared>, Multiplier)>,
    /// The peripherals that count a clock.
    clocked: Units,
    io_end: u32,
    debugger_io: Option<DebuggerIo>,
    ending: Ending,
    /// The cycle of the last reset, from which the board counts.
    started: u64,
    stated_hz: Option<u32>,
    /// The last register read, and whether an event to come could change it.
    last_read: (u32, bool),
    last_vector: u32,
    exit_value: Option<u32>,
}

impl Msp430Peripherals {
    pub fn new(model: &Model, debugger_io: Option<DebuggerIo>, ending: Ending) -> Self {
        let (board, clocked, memories) = wiring::connect(model);
        let multiplier = Multiplier::new(model);
        Self {
            after_reset: Arc::new((board.clone(), multiplier)),
            board,
            multiplier,
            memories,
            clocked,
            io_end: model.io_end,
            debugger_io,
            ending,
            started: 0,
            stated_hz: None,
            last_read: (0, false),
            last_vector: 0,
            exit_value: None,
        }
    }

    /// Takes up a change of the clocks' registers, the low-power bits or the wait states.
    fn retune(&mut self, bus: &mut Bus) -> Result<(), FaultCause> {
        self.board.chip.must_retune = false;
        self.board.run(bus, self.clocked, bus.end)?;
        let clocks = &mut self.board.chip.clocks;
        let tree = clocks.system.tree(&self.board.io);
        clocks.retune(tree, self.stated_hz, bus.end.saturating_sub(self.started));
        if clocks.overrides_stated_frequency() {
            bus.host.note(
                "the firmware tunes its DCO against ACLK, so from then on the CPU's frequency \
                 follows its settings, and not option `clock`",
            );
        }
        if let Some(fram) = self.memories.fram {
            let chosen = fram.chosen(&self.board.io).unwrap_or(0);
            let waits = chosen.max(fram.required(clocks.cpu_hz()));
            bus.memory.waits.set(waits, self.memories.non_volatile());
        }
        self.board.run(bus, self.clocked, bus.end)
    }

    fn read_register(
        &mut self,
        bus: &mut Bus,
        width: Width,
        address: u32,
    ) -> Result<u32, FaultCause> {
        self.board.chip.may_change = None;
        let value = self.board.read(bus, width, address as u16, bus.end)?;
        // No peripheral is asked about a plain setting, nor twice about the same.
        let is_repeated = self.last_read == (address, true);
        let may_change = self.board.chip.may_change.unwrap_or(is_repeated);
        self.last_read = (address, may_change);
        if !may_change && self.board.is_modelled(address as u16) {
            bus.host.read_steady(|| {
                let name = self.board.layout().name(address as u16);
                let name = name.unwrap_or_else(|| "the byte".into());
                format!("{name} ({address:#06x}), which no event to come will change")
            });
        }
        Ok(value.into())
    }

    /// A CPU that runs from flash is held until the flash is done.
    fn write_memory(
        &mut self,
        bus: &mut Bus,
        width: Width,
        address: u32,
        value: u32,
    ) -> Result<(), FaultCause> {
        let busy = self
            .memories
            .write(bus, &mut self.board, width, address, value);
        let busy = busy.ok_or(FaultCause::StoreOutside(address))?;
        if self.memories.fram.is_some() {
            return Ok(());
        }
        if bus.memory.flash().read(Width::Byte, bus.pc).is_some() {
            bus.host.add_cycles(busy.try_into().unwrap_or(i32::MAX / 2));
        } else if busy != 0 {
            self.board.chip.flash_busy_until = (bus.end - self.started).saturating_add(busy);
        }
        // This makes the board ask the controller again.
        self.board.run(bus, 0, bus.end)
    }

    fn switch_clock(&mut self, bus: &mut Bus, change: Command) -> Result<(), FaultCause> {
        let clocks = &mut self.board.chip.clocks;
        match change {
            _ if !clocks.system.can_stop() => return Ok(()),
            Command::StopSmclk => clocks.is_smclk_stopped = true,
            Command::StartSmclk => clocks.is_smclk_stopped = false,
            _ => clocks.is_aclk_stopped = matches!(change, Command::StopAclk),
        }
        self.retune(bus)
    }
}

impl Peripherals for Msp430Peripherals {
    fn snapshot(&self) -> Box<dyn Peripherals> {
        Box::new(self.clone())
    }

    fn preload(&mut self, address: u32, bytes: &[u8]) -> bool {
        self.memories.preload(address, bytes)
    }

    fn peek(&self, memory: &Memory, address: u32) -> Option<u8> {
        match address {
            _ if self.multiplier.owns(address) => {
                Some(self.multiplier.read(Width::Byte, address) as u8)
            }
            _ if address < self.io_end => Some(self.board.io[address as u16]),
            _ => Some(self.memories.peek(memory, Width::Byte, address)? as u8),
        }
    }

    #[inline(always)]
    fn read(&mut self, bus: &mut Bus, width: Width, address: u32) -> Result<u32, FaultCause> {
        match address {
            _ if self.multiplier.owns(address) => Ok(self.multiplier.read(width, address)),
            _ if address < self.io_end => self.read_register(bus, width, address),
            _ => self.memories.read(bus, width, address),
        }
    }

    fn write(
        &mut self,
        bus: &mut Bus,
        width: Width,
        address: u32,
        value: u32,
    ) -> Result<(), FaultCause> {
        if self.multiplier.owns(address) {
            self.multiplier.write(width, address, value as u16);
            return Ok(());
        }
        if address >= self.io_end {
            return self.write_memory(bus, width, address, value);
        }
        (self.board).write(bus, width, address as u16, value as u16, bus.end)?;
        match self.board.chip.must_retune {
            true => self.retune(bus),
            false => Ok(()),
        }
    }

    fn read_quietly(&self, width: Width, address: u32) -> Option<u16> {
        let multiplier = &self.multiplier;
        (multiplier.owns(address)).then(|| multiplier.read(width, address) as u16)
    }

    fn may_write_quietly(&self, _: Width, address: u32) -> bool {
        self.multiplier.owns(address)
    }

    fn write_quietly(&mut self, width: Width, address: u32, value: u16, _: u64) -> bool {
        let is_quiet = self.multiplier.owns(address);
        if is_quiet {
            self.multiplier.write(width, address, value);
        }
        is_quiet
    }

    fn set_clock(&mut self, bus: &mut Bus, hertz: u32) {
        self.stated_hz = Some(hertz);
        // No peripheral of this family fails by the passing of time.
        let _ = self.retune(bus);
    }

    fn will_reset(&self, _: &Memory, pc: u32) -> bool {
        self.board.chip.awaits_watchdog && !self.ending.is_in_exit(pc)
    }

    fn restart(&mut self, bus: &mut Bus) -> Option<u32> {
        let old = std::mem::replace(&mut self.board, self.after_reset.0.started_at(bus.now));
        (self.multiplier, self.started, self.exit_value) = (self.after_reset.1, bus.now, None);
        let (cause, layout) = (old.chip.reset.unwrap_or(Reset::PowerOn), old.layout());
        self.board.chip.unreported_resets = old.chip.unreported_resets | cause.bit();
        for instance in layout.instances().filter(|_| cause.is_partial()) {
            let is_timer = instance.kind().starts_with("TIMER");
            let registers = layout.registers_of(instance.name);
            for register in registers
                .filter(|it| is_timer || (instance.kind() == "PORT" && it.name.ends_with("OUT")))
            {
                for address in register.address..register.address + register.bytes {
                    self.board.io[address] = old.io[address];
                }
            }
        }
        let is_watchdogs = matches!(cause, Reset::WatchdogTimeout | Reset::WatchdogPassword);
        let flags = layout.register("IFG1|SFRIFG1").unwrap_or(0);
        self.board.io.set(Bit::new(flags, 0x01), is_watchdogs);
        let _ = self.retune(bus);
        let vector = self.memories.peek(bus.memory, Width::Word, RESET_VECTOR);
        vector
            .filter(|&vector| vector != 0xffff)
            .map(|vector| vector & !1)
    }

    fn command(&mut self, bus: &mut Bus, code: u8) -> Result<(), FaultCause> {
        match Command::from_code(code) {
            Command::NoHandler => {
                return Err(FaultCause::Peripheral(format!(
                    "an interrupt was taken, but its vector at {:#06x} is erased; give it a \
                     handler, or do not enable it",
                    self.last_vector
                )));
            }
            Command::ServeDebuggerIo => self.debugger_io.into_iter().for_each(|io| io.serve(bus)),
            Command::KeepExitValue => {
                let value = bus.cpu.registers[EXIT_VALUE_REGISTER] & 0xffff;
                self.exit_value.get_or_insert(value);
            }
            Command::Exit => bus.host.exit(self.exit_value.unwrap_or(1)),
            Command::Wait(cycles) => bus.host.add_cycles(cycles.into()),
            change => self.switch_clock(bus, change)?,
        }
        Ok(())
    }

    #[inline]
    fn schedule(&self) -> Schedule {
        self.board.schedule()
    }

    fn advance(&mut self, bus: &mut Bus) -> Result<(), FaultCause> {
        self.board.advance(bus, bus.end)
    }

    fn acknowledge(&mut self, vector: u32) {
        self.last_vector = vector;
        self.board.acknowledge(vector);
    }

    fn before_host_call(&mut self, bus: &mut Bus) -> Result<(), FaultCause> {
        (self.board).update(bus, EVERY_UNIT, bus.end, |unit, at| {
            unit.before_host_call(at)
        })
    }

    fn finish(&mut self, bus: &mut Bus) {
        self.board.finish(bus);
        let Some(fram) = self.memories.fram else {
            return;
        };
        let hertz = self.board.chip.clocks.cpu_hz();
        let required = fram.required(hertz);
        if fram
            .chosen(&self.board.io)
            .is_some_and(|chosen| chosen < required)
        {
            bus.host.note(format!(
                "at {} MHz the FRAM needs NWAITS = {required} in FRCTL0, which the firmware does \
                 not set; the cycles are counted as if it did",
                f64::from(hertz) / 1e6
            ));
        }
    }
}

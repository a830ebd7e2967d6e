//! Everything in a chip besides the CPU, the main RAM and the main flash.

use super::{Cpu, Host, Memory, Width};
use crate::FaultCause;

/// What peripherals can see and change.
pub struct Bus<'a> {
    /// The cycle at which the running instruction began.
    pub now: u64,
    /// The cycle at which it ends, if it takes no branch. Between instructions, `now`.
    pub end: u64,
    /// The address of the running instruction.
    pub pc: u32,
    /// The registers.
    pub cpu: &'a Cpu,
    /// The main RAM and flash.
    pub memory: &'a mut Memory,
    /// The console, the notes and the engine.
    pub host: &'a mut Host,
}

/// What the peripherals will do if the firmware leaves them alone.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Schedule {
    /// The cycle at which [`Peripherals::advance`] is next needed.
    pub next_event: Option<u64>,
    /// The most urgent interrupt that waits for the CPU.
    pub pending: Option<u32>,
    /// Whether an event to come can raise an interrupt.
    pub may_interrupt: bool,
}

/// Peripherals are driven by events, so code that does not touch them pays nothing.
pub trait Peripherals: Send + Sync {
    /// A copy in the same state.
    fn snapshot(&self) -> Box<dyn Peripherals>;

    /// Offers a part of the image that lies outside the main flash and RAM, by its linker
    /// address. Returns whether the chip has a place for it.
    fn preload(&mut self, address: u32, bytes: &[u8]) -> bool;

    /// A byte of a space that instructions cannot address, such as EEPROM, by its linker address.
    fn stored(&self, _address: u32) -> Option<u8> {
        None
    }

    /// Reads a byte of data space with no side effect, for the host and for fetching code.
    fn peek(&self, memory: &Memory, address: u32) -> Option<u8>;

    /// The firmware reads data space.
    fn read(&mut self, bus: &mut Bus, width: Width, address: u32) -> Result<u32, FaultCause>;

    /// The firmware writes data space.
    fn write(
        &mut self,
        bus: &mut Bus,
        width: Width,
        address: u32,
        value: u32,
    ) -> Result<(), FaultCause>;

    /// [`Peripherals::read`] and [`Peripherals::schedule`] with one dynamic call.
    fn read_and_plan(
        &mut self,
        bus: &mut Bus,
        width: Width,
        address: u32,
        schedule: &mut Schedule,
    ) -> Result<u32, Box<FaultCause>> {
        let read = self.read(bus, width, address);
        self.plan(schedule);
        read.map_err(boxed)
    }

    /// The same for [`Peripherals::write`].
    fn write_and_plan(
        &mut self,
        bus: &mut Bus,
        (width, address): (Width, u32),
        value: u32,
        schedule: &mut Schedule,
    ) -> Result<(), Box<FaultCause>> {
        let written = self.write(bus, width, address, value).map_err(boxed);
        self.plan(schedule);
        written
    }

    /// What [`Peripherals::read`] would give, if it would be *quiet*: if it would change nothing,
    /// whatever the time. Compiled code then goes on at once.
    fn read_quietly(&self, _width: Width, _address: u32) -> Option<u16> {
        None
    }

    /// Whether [`Peripherals::write_quietly`] is worth trying.
    fn may_write_quietly(&self, _width: Width, _address: u32) -> bool {
        false
    }

    /// Does as [`Peripherals::write`] would for an instruction that ends at `end`, before the next
    /// event, if that concerns neither the schedule nor anything on the [`Bus`]. Otherwise it
    /// changes nothing. Returns whether it has written.
    fn write_quietly(&mut self, _width: Width, _address: u32, _value: u16, _end: u64) -> bool {
        false
    }

    /// Stores [`Peripherals::schedule`] in place. A copy of what was just stored in parts stalls the host.
    #[inline]
    fn plan(&self, schedule: &mut Schedule) {
        *schedule = self.schedule();
    }

    /// The stepper reads a byte of program space. `Some` takes the place of the flash's byte.
    /// While that can be, or the read can fail, keep an event due in every cycle.
    fn read_program(&mut self, _bus: &mut Bus, _address: u32) -> Result<Option<u8>, FaultCause> {
        Ok(None)
    }

    /// The user has given the CPU's frequency.
    fn set_clock(&mut self, _bus: &mut Bus, _hertz: u32) {}

    /// Carries out the reset that [`Host::request_reset`] asked for. Returns where the CPU starts,
    /// unless that is where the program first did.
    fn restart(&mut self, _bus: &mut Bus) -> Option<u32> {
        None
    }

    /// Whether an event to come will reset the chip, while the firmware sleeps or jumps to itself
    /// at `pc`. If not, and no interrupt can arrive, the run ends. So it should in `exit`.
    fn will_reset(&self, _memory: &Memory, _pc: u32) -> bool {
        false
    }

    /// An instruction made a [`Request::Command`](super::Request::Command).
    fn command(&mut self, _bus: &mut Bus, _code: u8) -> Result<(), FaultCause> {
        Ok(())
    }

    /// An instruction asks to sleep. Returns whether the chip does.
    fn sleep(&mut self, _bus: &mut Bus) -> bool {
        true
    }

    /// Asked again after every call that takes `&mut self`.
    fn schedule(&self) -> Schedule {
        Schedule::default()
    }

    /// Carries out every event that is due at or before `bus.now`.
    fn advance(&mut self, _bus: &mut Bus) -> Result<(), FaultCause> {
        Ok(())
    }

    /// The CPU has taken this interrupt.
    fn acknowledge(&mut self, _vector: u32) {}

    /// The CPU wakes at this cycle, to take the interrupt that is acknowledged next.
    fn wake(&mut self, _now: u64) {}

    /// The host is about to call a function, which `main` may never have prepared for.
    fn before_host_call(&mut self, _bus: &mut Bus) -> Result<(), FaultCause> {
        Ok(())
    }

    /// The firmware has exited, or gone to sleep for good.
    fn finish(&mut self, _bus: &mut Bus) {}
}

#[cold]
fn boxed(cause: FaultCause) -> Box<FaultCause> {
    Box::new(cause)
}

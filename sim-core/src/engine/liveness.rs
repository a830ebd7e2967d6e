//! Finds the flags that an instruction need not compute, by running its definition on unknown values.

use crate::bits::Bits;
use crate::isa::{
    ALL_FLAGS, Bank, Control, Decoded, Domain, Flags, Isa, Memory, Request, StackChange, Trap,
    Width,
};

/// How an instruction deals with the flags.
#[derive(Debug, Clone, Copy)]
pub(super) struct FlagUse {
    /// The flags that it sets.
    pub written: Flags,
    /// The flags that must be right before it.
    pub live_before: Flags,
    /// Those that are seen even if its accesses by pointers do not trap.
    pub read: Flags,
    /// The flags that it must compute.
    pub needed: Flags,
    pub reads_program: bool,
    /// It can trap after a store, which is then made again.
    pub may_repeat_store: bool,
}

/// Wherever a block can be left, every flag is live. So the stepper, an interrupt or a fault
/// always finds the very state that stepping would have made.
pub(super) fn flag_use<I: Isa>(
    isa: &I,
    memory: &Memory,
    instruction: &Decoded<I>,
    live_after: Flags,
) -> FlagUse {
    let mut probe = Probe {
        ram: &memory.ram,
        live_after,
        read: 0,
        written: 0,
        read_back: 0,
        may_trap: false,
        needs_bus: false,
        reads_program: false,
        has_stored: false,
        may_repeat_store: false,
    };
    let control = isa.execute(&mut probe, instruction.opcode, &instruction.operands);
    // An instruction that repeats itself hands its carry from one round to the next.
    if probe.read_back & !live_after != 0 {
        return flag_use(isa, memory, instruction, live_after | probe.read_back);
    }
    let may_leave = !matches!(control, Ok(Control::Next));
    let live_after = if may_leave { ALL_FLAGS } else { live_after };
    let live_before = if may_leave || probe.may_trap {
        ALL_FLAGS
    } else {
        probe.read | (live_after & !probe.written)
    };
    FlagUse {
        written: probe.written,
        live_before,
        read: if may_leave || probe.needs_bus {
            ALL_FLAGS
        } else {
            probe.read
        },
        needed: probe.written & live_after,
        reads_program: probe.reads_program,
        may_repeat_store: probe.may_repeat_store,
    }
}

struct Probe<'a> {
    ram: &'a Bank,
    live_after: Flags,
    read: Flags,
    written: Flags,
    /// Those that it reads after setting them.
    read_back: Flags,
    may_trap: bool,
    /// It makes a request, or an access to a fixed address that traps.
    needs_bus: bool,
    reads_program: bool,
    has_stored: bool,
    may_repeat_store: bool,
}

impl Probe<'_> {
    fn access(&mut self, width: Width, address: Bits) {
        let in_ram = address.known().and_then(|at| self.ram.read(width, at));
        self.may_repeat_store |= self.has_stored;
        self.may_trap |= in_ram.is_none();
        self.needs_bus |= in_ram.is_none() && address.known().is_some();
    }
}

impl Domain for Probe<'_> {
    type Value = Bits;

    fn register(&mut self, _: u8) -> Bits {
        Bits::any(32)
    }

    fn set_register(&mut self, _: u8, _: Bits) {}

    fn flag(&mut self, flag: u8) -> Bits {
        self.read |= 1 << flag;
        self.read_back |= self.written & (1 << flag);
        Bits::any(32)
    }

    fn set_flag(&mut self, flag: u8, value: impl FnOnce(&mut Self) -> Bits) {
        self.written |= 1 << flag;
        if self.live_after & (1 << flag) != 0 {
            value(self);
        }
    }

    fn load(&mut self, width: Width, address: Bits) -> Result<Bits, Trap> {
        self.access(width, address);
        Ok(Bits::any(32))
    }

    fn store(&mut self, width: Width, address: Bits, _: Bits) -> Result<(), Trap> {
        self.access(width, address);
        self.has_stored = true;
        let offset = address.known().map(|at| at.wrapping_sub(self.ram.start));
        if offset.is_some_and(|at| self.ram.code.overlaps(at, width as u32)) {
            (self.may_trap, self.needs_bus) = (true, true);
        }
        Ok(())
    }

    fn load_program(&mut self, _: Bits) -> Result<Bits, Trap> {
        (self.may_trap, self.reads_program) = (true, true);
        self.may_repeat_store |= self.has_stored;
        Ok(Bits::any(32))
    }

    fn resolve(&self, _: Bits) -> Option<u32> {
        None
    }

    fn move_stack(&mut self, _: StackChange, _: Bits) {}

    fn request(&mut self, _: Request, _: Bits) -> Result<(), Trap> {
        (self.may_trap, self.needs_bus) = (true, true);
        self.may_repeat_store |= self.has_stored;
        Ok(())
    }
}

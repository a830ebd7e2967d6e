//! What an instruction may do to the machine.

use super::Value;

/// A set of status flags, one bit each, numbered as in the status register.
pub type Flags = u16;

/// Every flag.
pub const ALL_FLAGS: Flags = Flags::MAX;

/// The domain cannot finish this instruction.
///
/// A fast engine then hands the instruction to the stepper, which runs it again from its
/// start. So an instruction makes all its loads, stores and requests before it changes a
/// register or a flag, and a store that it repeats must do no harm.
#[derive(Debug, Clone, Copy)]
pub struct Trap;

/// The size of a memory access. Words are little-endian.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[repr(u8)]
pub enum Width {
    /// 8 bits.
    Byte = 1,
    /// 16 bits.
    Word = 2,
}

impl Width {
    pub(crate) fn mask(self) -> u32 {
        (1 << (8 * self as u32)) - 1
    }
}

/// How an instruction moved the stack pointer. Releasing stack by a pop needs no report.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum StackChange {
    /// By a push or a call.
    Pushed,
    /// By a write of the whole pointer.
    Written(Origin),
    /// By a write of its low byte only.
    LowWritten(Origin),
    /// By a write of its high byte only.
    HighWritten(Origin),
}

/// Where a new stack pointer came from.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Origin {
    /// From the old one, to make or release a frame.
    Frame,
    /// From elsewhere, so it may now be a data pointer.
    Elsewhere,
}

/// Something beyond registers and memory. Only the stepper can grant these.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Request {
    /// Stop the CPU until an interrupt.
    Sleep,
    /// End the run, as a debugger's breakpoint would.
    Break,
    /// Hand a code of the ISA's choosing to [`Peripherals::command`](super::Peripherals::command).
    Command(u8),
}

/// Where execution goes after an instruction.
#[derive(Debug, Clone, Copy)]
pub enum Control<V> {
    /// To the next instruction.
    Next,
    /// To the target in the instruction's [`Flow`](crate::Flow), if the value is not zero.
    TakenIf(V),
    /// To a computed byte address.
    Goto(V),
}

/// One interpretation of instructions: running them, or learning something about them.
pub trait Domain {
    /// What registers, flags and memory hold in this interpretation.
    type Value: Value;

    /// Reads a register. The ISA numbers them.
    fn register(&mut self, index: u8) -> Self::Value;

    /// Writes a register. The value already fits its width.
    fn set_register(&mut self, index: u8, value: Self::Value);

    /// Reads a flag, as 0 or 1.
    fn flag(&mut self, flag: u8) -> Self::Value;

    /// Sets a flag to 0 or 1. The closure is not called if nothing can read the flag.
    fn set_flag(&mut self, flag: u8, value: impl FnOnce(&mut Self) -> Self::Value);

    /// Reads data space.
    fn load(&mut self, width: Width, address: Self::Value) -> Result<Self::Value, Trap>;

    /// Writes data space. The value already fits the width.
    fn store(&mut self, width: Width, address: Self::Value, value: Self::Value)
    -> Result<(), Trap>;

    /// Reads a byte of program space.
    fn load_program(&mut self, address: Self::Value) -> Result<Self::Value, Trap>;

    /// The number behind an address, for an ISA that maps registers into data space.
    /// A domain that answers `None` must trap on every access outside RAM, flash and the
    /// [mapped registers](super::Isa::mapped_registers).
    fn resolve(&self, address: Self::Value) -> Option<u32>;

    /// Reports a move of the stack. `top` is the address of its newest byte.
    fn move_stack(&mut self, change: StackChange, top: Self::Value);

    /// Makes a request, if `condition` is not zero.
    fn request(&mut self, request: Request, condition: Self::Value) -> Result<(), Trap>;
}

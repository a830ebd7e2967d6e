//! Registers and flags, in one layout for every instruction set.

use crate::call_tree::unopened::UnopenedCall;
use crate::stack::StackGauge;

/// Each is 0 or 1, at its bit number in the status register.
pub(crate) type FlagFile = [u8; 16];
/// There are 256, so that a `u8` index needs no bounds check.
pub(crate) type RegisterFile = [u32; 256];

/// How many values compiled code may save in place of computing flags.
pub(crate) const DEFERRED_VALUES: usize = 7;

/// The state of a CPU, less its program counter.
#[derive(Debug, Clone)]
// In this order, compiled code reaches every field with a one-byte offset from the registers.
#[repr(C)]
pub struct Cpu {
    pub(crate) stack: StackGauge,
    /// Tells blocks that an interrupt would be taken if they let it in.
    ///
    /// It also keeps the carry flag unaligned. Otherwise the compiler reads that as a whole word,
    /// and the host stalls on it after a store of one byte.
    pub(crate) interrupt_waits: bool,
    /// The status register's bits.
    pub flags: FlagFile,
    /// By the ISA's numbers.
    pub registers: RegisterFile,
    /// There is none outside compiled code.
    pub(crate) unopened: UnopenedCall,
    /// Compiled code's own: those values, and which flags follow from them.
    pub(crate) deferred: [u32; DEFERRED_VALUES + 1],
    /// Also its own: where its marks go, and where they will once it has crossed their scope.
    #[cfg(jit)]
    pub(crate) marks: [usize; 2],
    /// And the address of the first block.
    #[cfg(jit)]
    pub(crate) blocks: usize,
}

impl Cpu {
    pub(crate) fn new(stack: StackGauge) -> Self {
        Self {
            registers: [0; 256],
            unopened: UnopenedCall::NONE,
            deferred: Default::default(),
            #[cfg(jit)]
            marks: [0; 2],
            #[cfg(jit)]
            blocks: 0,
            interrupt_waits: false,
            flags: [0; 16],
            stack,
        }
    }

    #[inline(always)]
    pub(crate) fn flag(&self, flag: u8) -> u32 {
        self.flags[usize::from(flag % 16)].into()
    }

    #[inline(always)]
    pub(crate) fn set_flag(&mut self, flag: u8, value: u32) {
        self.flags[usize::from(flag % 16)] = value as u8;
    }
}

//! Names for the limbs of a machine that do not depend on where a caller puts its buffers.

/// The number of the first flag among the registers.
pub const FIRST_FLAG: u8 = 40;
/// The ISA's registers, the high byte of an AVR's stack pointer, and its flags.
pub const CELLS: usize = 49;
pub const STACK_POINTER_HIGH: u8 = 39;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Base {
    /// The offset is the register's number.
    Registers,
    /// Offset 0 is where the return address starts, so the function's own stack is below it.
    Stack,
    /// The buffer behind one of the function's pointers, by its number.
    Pointer(u8),
    /// One of the subject's data, by its index.
    Variable(u32),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Location {
    pub base: Base,
    pub offset: i32,
}

impl Location {
    pub fn register(number: u8) -> Self {
        Base::Registers.at(number.into())
    }

    pub fn plus(self, bytes: i32) -> Self {
        self.base.at(self.offset + bytes)
    }

    /// Whether it is the function's own, so that nothing outside can tell where it is kept.
    pub fn is_private(self) -> bool {
        self.base == Base::Registers || self.base == Base::Stack && self.offset < 0
    }
}

impl Base {
    pub fn at(self, offset: i32) -> Location {
        Location { base: self, offset }
    }
}

//! What `tune` must know of each target's registers.

use std::ops::Range;

use crate::compiler::Target;
use crate::compiler::target::Registers;

pub struct Convention {
    pub stack_pointer: u8,
    /// What to add to it to reach the newest byte on the stack.
    pub stack_bias: u16,
    /// How far below that one instruction may store.
    pub most_pushed: i32,
    pub arguments: Range<u8>,
    /// Where the first arguments arrive, if they are pointers.
    pub first_arguments: [u8; 4],
    /// The register that is 0 between functions.
    pub zero: Option<u8>,
    /// The flags that can carry data into a register, a bit each.
    pub data_flags: u16,
    pub interrupt_flag: u8,
    /// The flags that are clear while the CPU runs.
    pub clear_flags: u16,
    /// The registers for data, with fewer and fewer of those that must be saved.
    pub data_registers: [Registers; 5],
    /// Those that always hold data besides, and those of the pointer that can.
    pub scratch: Registers,
    pub spare_pointer: Registers,
    /// The registers that can hold a location between blocks.
    pub for_residents: Registers,
    /// The registers that an instruction with a constant can change.
    pub takes_constants: Registers,
    /// The first register of each of the three pointers. The second is on the frame.
    pub pointers: [u8; 3],
}

const AVR: Convention = Convention {
    stack_pointer: 32,
    stack_bias: 1,
    most_pushed: 3,
    arguments: 8..26,
    first_arguments: [24, 22, 20, 18],
    zero: Some(1),
    data_flags: 0x41,
    interrupt_flag: 7,
    clear_flags: 0,
    data_registers: [
        0x03ff_fffc,
        0x03ff_ffc0,
        0x03ff_fc00,
        0x03ff_c000,
        0x03fc_0000,
    ],
    scratch: 3,
    spare_pointer: 3 << 26,
    for_residents: 0x00ff_fffc,
    takes_constants: 0xffff_0000,
    pointers: [26, 28, 30],
};

const MSP430: Convention = Convention {
    stack_pointer: 1,
    stack_bias: 0,
    most_pushed: 32,
    arguments: 12..16,
    first_arguments: [12, 13, 14, 15],
    zero: None,
    data_flags: 1,
    interrupt_flag: 3,
    clear_flags: 0xf0,
    data_registers: [0xf7c0, 0xf780, 0xf700, 0xf700, 0xf700],
    scratch: 1 << 11,
    spare_pointer: 1 << 5,
    for_residents: 0xf7c0,
    takes_constants: Registers::MAX,
    pointers: [5, 1, 4],
};

impl Convention {
    pub fn of(target: Target) -> &'static Self {
        target.either(&AVR, &MSP430)
    }
}

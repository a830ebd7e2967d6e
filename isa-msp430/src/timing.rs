//! Cycles, laid out as in TI's guides: SLAU049F for the classic CPU, SLAU144 for the first
//! CPUX and SLAU367P for CPUXv2.
//!
//! The guides have no row for the constant generators. They are timed as registers.
//!
//! CMP and BIT with PC as their destination take the "to PC" column, since the tables go by mode.
//! RRUX, SWPBX and SXTX have no row, and are timed as RRAX. For Format I, timing a generated
//! constant as a register reproduces published counts from IAR's simulator, and a quotation of
//! erratum CPU4 gives such a PUSH 3 cycles.

use crate::devices::Core;
use crate::encoding::{Count, Encoded, Operand, Set};
use crate::opcode::register::{PC, SP};
use crate::opcode::{Operation::*, Size};

/// Taken or not.
const JUMP: u8 = 2;
/// Stands where decoding has refused the instruction.
const NA: u8 = 0;

/// The columns are Rn, @Rn, @Rn+, #N, x(Rn), EDE and &EDE.
type Row = [u8; 7];

/// The rows of Format I are by destination, and the columns by source.
struct Table {
    to_register: Row,
    to_pc: Row,
    to_memory: Row,
    /// What MOV, BIT and CMP save on a destination in memory.
    memory_discount: u8,
    /// What MOV, ADD and SUB save on PC as the destination.
    pc_discount: Row,
    /// RRA, RRC, SWPB and SXT.
    shift: Row,
    push: Row,
    call: Row,
    /// What PUSH and CALL cost more with x(SP).
    stack_index_penalty: u8,
    reti: u8,
}

#[rustfmt::skip]
const CLASSIC: Table = Table {
    to_register: [1, 2, 2, 2,  3, 3, 3],
    to_pc:       [2, 2, 3, 3,  3, 3, 3],
    to_memory:   [4, 5, 5, 5,  6, 6, 6],
    shift:       [1, 3, 3, NA, 4, 4, 4],
    push:        [3, 4, 5, 4,  5, 5, 5],
    call:        [4, 4, 5, 5,  5, 5, 5],
    memory_discount: 0,
    pc_discount: [0; 7],
    stack_index_penalty: 0,
    reti: 5,
};

#[rustfmt::skip]
const CPUXV2: Table = Table {
    to_register: [1, 2, 2, 2,  3, 3, 3],
    to_pc:       [3, 4, 4, 3,  5, 5, 5],
    to_memory:   [4, 5, 5, 5,  6, 6, 6],
    shift:       [1, 3, 3, NA, 4, 4, 4],
    push:        [3, 3, 3, 3,  4, 4, 4],
    call:        [4, 4, 4, 4,  5, 5, 6],
    memory_discount: 1,
    ..CLASSIC
};

/// `.B` and `.W` with an extension word. Each repetition adds one cycle.
#[rustfmt::skip]
const EXTENDED: Table = Table {
    to_register: [2, 3, 3, 3,  4, 4, 4],
    to_pc:       [4, 5, 5, 4,  6, 6, 6],
    pc_discount: [0, 0, 0, 1,  1, 1, 1],
    to_memory:   [5, 6, 6, 6,  7, 7, 7],
    shift:       [2, 4, 4, NA, 5, 5, 5],
    push:        [4, 4, 4, 4,  5, 5, 5],
    call:        [NA; 7],
    memory_discount: 1,
    stack_index_penalty: 1,
    reti: NA,
};

/// `.A` with an extension word.
#[rustfmt::skip]
const EXTENDED_ADDRESS: Table = Table {
    to_register: [2, 4, 4, 3,  5,  5,  5],
    to_pc:       [4, 6, 6, 4,  7,  7,  7],
    to_memory:   [7, 9, 9, 8,  10, 10, 10],
    shift:       [2, 6, 6, NA, 7,  7,  7],
    push:        [5, 6, 6, 5,  7,  7,  7],
    memory_discount: 2,
    ..EXTENDED
};

/// MOVA and CALLA.
#[rustfmt::skip]
const ADDRESS: Table = Table {
    to_register: [1, 3,  3,  2,  4,  4,  4],
    to_pc:       [3, 5,  5,  3,  6,  6,  6],
    to_memory:   [4, NA, NA, NA, NA, NA, NA],
    call:        [5, 6,  6,  5,  5,  7,  7],
    shift:       [NA; 7],
    push:        [NA; 7],
    stack_index_penalty: 1,
    ..CLASSIC
};

/// CMPA, ADDA and SUBA.
#[rustfmt::skip]
const ADDRESS_ARITHMETIC: Table = Table {
    to_register: [1, NA, NA, 3, NA, NA, NA],
    to_pc:       [3, NA, NA, 3, NA, NA, NA],
    ..ADDRESS
};

/// The tables of one generation of MSP430X.
struct Tables {
    base: Table,
    extended: Table,
    extended_address: Table,
    address: Table,
    address_arithmetic: Table,
}

const SECOND_GENERATION: Tables = Tables {
    base: CPUXV2,
    extended: EXTENDED,
    extended_address: EXTENDED_ADDRESS,
    address: ADDRESS,
    address_arithmetic: ADDRESS_ARITHMETIC,
};

/// It differs mostly where PC is written.
#[rustfmt::skip]
const FIRST_GENERATION: Tables = Tables {
    base: Table {
        to_pc: [2, 3, 3, 3, 3, 3, 3],
        call:  [3, 4, 4, 4, 4, 4, 4],
        stack_index_penalty: 1,
        reti: 3,
        ..CPUXV2
    },
    extended: Table {
        to_pc: [3, 3, 4, 4, 5, 5, 5],
        ..EXTENDED
    },
    extended_address: Table {
        to_pc: [3, 4, 5, 4, 6, 6, 6],
        push:  [5, 6, 6, 6, 7, 7, 7],
        ..EXTENDED_ADDRESS
    },
    address: Table {
        to_pc: [2, 3, 3, 3, 4, 4, 4],
        call:  [4, 5, 5, 4, 6, 6, 6],
        ..ADDRESS
    },
    address_arithmetic: Table {
        to_pc: [2, NA, NA, 3, NA, NA, NA],
        ..ADDRESS_ARITHMETIC
    },
};

pub fn interrupt_entry(core: Core) -> u8 {
    if core == Core::CpuX { 5 } else { 6 }
}

/// The cycles of an instruction. One that takes its count from a register is timed as running once.
pub fn cycles(core: Core, instruction: &Encoded) -> u8 {
    let count = match instruction.count {
        Count::Fixed(count) => count,
        Count::InRegister(_) => 1,
    };
    let is_wide = instruction.size == Size::Address;
    let tables = match core {
        Core::CpuX => &FIRST_GENERATION,
        _ => &SECOND_GENERATION,
    };
    let table = match (instruction.set, instruction.operation) {
        (Set::Multiple, Pushm | Popm) => return 2 + if is_wide { 2 * count } else { count },
        (Set::Multiple, _) => return count,
        (Set::Base, _) if core == Core::Classic => &CLASSIC,
        (Set::Base, _) => &tables.base,
        (Set::Extended, _) if is_wide => &tables.extended_address,
        (Set::Extended, _) => &tables.extended,
        (Set::Address, Mov | Call) => &tables.address,
        (Set::Address, _) => &tables.address_arithmetic,
    };
    table.look_up(instruction) + count - 1
}

impl Table {
    fn look_up(&self, instruction: &Encoded) -> u8 {
        let operation = instruction.operation;
        let Some(first) = instruction.source.or(instruction.destination) else {
            return self.reti;
        };
        let column = column(first);
        let penalty = match first {
            Operand::Indexed(SP, _) => self.stack_index_penalty,
            _ => 0,
        };
        match (operation, instruction.destination) {
            (Rrc | Swpb | Rra | Sxt, _) => self.shift[column],
            (Push, _) => self.push[column] + penalty,
            (Call, _) => self.call[column] + penalty,
            (_, None) => JUMP,
            (Mov | Add | Sub, Some(Operand::Register(PC))) => {
                self.to_pc[column] - self.pc_discount[column]
            }
            (_, Some(Operand::Register(PC))) => self.to_pc[column],
            (_, Some(Operand::Register(_))) => self.to_register[column],
            (Mov | Bit | Cmp, _) => self.to_memory[column] - self.memory_discount,
            _ => self.to_memory[column],
        }
    }
}

fn column(operand: Operand) -> usize {
    match operand {
        Operand::Register(_) | Operand::Generated(_) => 0,
        Operand::Indirect(_) => 1,
        Operand::Increment(_) => 2,
        Operand::Immediate(_) => 3,
        Operand::Indexed(..) => 4,
        Operand::Symbolic(_) => 5,
        Operand::Absolute(_) => 6,
    }
}

//! The x86-64 instructions that compiled code is made of, and what its registers are for.
//!
//! | Register | Holds |
//! |---|---|
//! | `rax` | scratch, within one action |
//! | `r12` | the running visit's first edge |
//! | `r13` | the guest's registers, within its `Cpu` |
//! | `r14` | the cycles left before the deadline |
//! | `r15` | where guest address 0 would be, were it in RAM |
//! | `rsp` | the frame: [`FRAME_BYTES`] of spill slots, then the fields below |

use dynasmrt::x64::X64Relocation;
use dynasmrt::{DynasmApi, VecAssembler};

use super::encoding::{Other, Sizes, encode};
use super::graph::Op;

pub type Assembler = VecAssembler<X64Relocation>;

/// A host register, by its number in an instruction.
pub type Register = u8;

pub const SCRATCH: Register = 0;
/// The registers that hold values: `rcx`, `rdx`, `rbx`, `rbp`, `rsi`, `rdi` and `r8` to `r11`.
pub const VALUE_REGISTERS: [Register; 10] = [1, 2, 3, 5, 6, 7, 8, 9, 10, 11];
/// Those of them that a callee may change.
pub const LOST_IN_CALLS: [Register; 8] = [1, 2, 6, 7, 8, 9, 10, 11];
pub const RAM_BASE: Register = 15;

pub const SPILL_SLOTS: u8 = 128;
/// With the four pushes before it and the return address, this keeps `rsp` a multiple of 16.
pub const FRAME_BYTES: i32 = 4 * SPILL_SLOTS as i32 + 8;
/// The call that enters compiled code pushes its return address below the frame.
pub const SPILLS: i32 = 8;
/// Where guest address 0 would be, were it in flash.
pub const FLASH_BASE: i32 = SPILLS + FRAME_BYTES;
/// The address of the `Context`.
pub const CONTEXT: i32 = FLASH_BASE + 8;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Size {
    Byte,
    Word,
    Long,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Memory {
    Cpu(i32),
    Frame(i32),
    Offset(Register, i32),
    Indexed(Register, Register, i32),
    /// The first register plus twice the second.
    Doubled(Register, Register),
    /// The guest register whose number this holds.
    GuestRegister(Register),
}

/// A 32-bit operand.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Operand {
    Register(Register),
    Memory(Memory),
    Constant(u32),
}

macro_rules! x64 {
    ($code:expr; $($instructions:tt)*) => {
        dynasmrt::dynasm!($code; .arch x64; $($instructions)*)
    };
}
pub(super) use x64;

/// The operations that take a register and any operand, by their part of the opcode.
#[derive(Clone, Copy)]
enum Arithmetic {
    Add = 0,
    Or = 1,
    AddWithCarry = 2,
    And = 4,
    Sub = 5,
    Xor = 6,
    Compare = 7,
}

/// Likewise.
#[derive(Clone, Copy)]
enum Shift {
    RotateLeft = 0,
    Left = 4,
    Right = 5,
}

impl Operand {
    /// Or else the constant.
    fn as_other(self) -> Result<Other, u32> {
        match self {
            Self::Register(register) => Ok(Other::Register(register)),
            Self::Memory(memory) => Ok(Other::Memory(memory)),
            Self::Constant(number) => Err(number),
        }
    }
}

fn arithmetic(code: &mut Assembler, kind: Arithmetic, to: Register, right: Operand) {
    let (kind, left) = (kind as u8, Other::Register(to));
    match right.as_other().map_err(|number| number as i32) {
        Ok(right) => encode(code, Sizes::Longs, &[kind << 3 | 3], to, right),
        Err(small @ -128..128) => {
            encode(code, Sizes::Longs, &[0x83], kind, left);
            code.push_i8(small as i8);
        }
        Err(number) => {
            encode(code, Sizes::Longs, &[0x81], kind, left);
            code.push_i32(number);
        }
    }
}

fn shift(code: &mut Assembler, kind: Shift, size: Size, register: Register, count: u32) {
    let (sizes, opcode) = match size {
        Size::Byte => (Sizes::OtherIsByte, 0xc0),
        Size::Word => (Sizes::Words, 0xc1),
        Size::Long => (Sizes::Longs, 0xc1),
    };
    encode(
        code,
        sizes,
        &[opcode],
        kind as u8,
        Other::Register(register),
    );
    code.push(count as u8);
}

/// Copies the low `size` of an operand, extended with zeros. It leaves the host's flags alone.
pub fn load(code: &mut Assembler, to: Register, size: Size, from: Operand) {
    match (from.as_other(), size) {
        (Err(number), _) => {
            code.extend((to >= 8).then_some(0x41));
            code.push(0xb8 | to & 7);
            code.push_u32(number);
        }
        (Ok(Other::Register(from)), Size::Long) if from == to => {}
        (Ok(from), Size::Byte) => encode(code, Sizes::OtherIsByte, &[0x0f, 0xb6], to, from),
        (Ok(from), Size::Word) => encode(code, Sizes::Longs, &[0x0f, 0xb7], to, from),
        (Ok(from), Size::Long) => encode(code, Sizes::Longs, &[0x8b], to, from),
    }
}

/// Loads one of the host's pointers.
pub fn load_address(code: &mut Assembler, to: Register, from: Memory) {
    encode(code, Sizes::Quads, &[0x8b], to, Other::Memory(from));
}

pub fn store(code: &mut Assembler, to: Memory, size: Size, from: Register) {
    let (sizes, opcode) = match size {
        Size::Byte => (Sizes::Bytes, 0x88),
        Size::Word => (Sizes::Words, 0x89),
        Size::Long => (Sizes::Longs, 0x89),
    };
    encode(code, sizes, &[opcode], from, Other::Memory(to));
}

pub fn store_constant(code: &mut Assembler, to: Memory, size: Size, number: u32) {
    let (sizes, opcode, bytes) = match size {
        Size::Byte => (Sizes::OtherIsByte, 0xc6, 1),
        Size::Word => (Sizes::Words, 0xc7, 2),
        Size::Long => (Sizes::Longs, 0xc7, 4),
    };
    encode(code, sizes, &[opcode], 0, Other::Memory(to));
    code.extend(&number.to_le_bytes()[..bytes]);
}

/// The low 32 bits of an address, as a way to add without overwriting an operand.
pub fn load_sum(code: &mut Assembler, to: Register, sum: Memory) {
    encode(code, Sizes::Longs, &[0x8d], to, Other::Memory(sum));
}

pub fn compare(code: &mut Assembler, left: Register, right: Operand) {
    match right {
        Operand::Constant(0) => encode(code, Sizes::Longs, &[0x85], left, Other::Register(left)),
        _ => arithmetic(code, Arithmetic::Compare, left, right),
    }
}

/// `to = to op right`
pub fn operate(code: &mut Assembler, op: Op, to: Register, right: Operand) {
    match (op, right) {
        (Op::Add, _) => arithmetic(code, Arithmetic::Add, to, right),
        (Op::Sub, _) => arithmetic(code, Arithmetic::Sub, to, right),
        (Op::And, _) => arithmetic(code, Arithmetic::And, to, right),
        (Op::Or, _) => arithmetic(code, Arithmetic::Or, to, right),
        (Op::Xor, _) => arithmetic(code, Arithmetic::Xor, to, right),
        (Op::Shl, Operand::Constant(count)) => shift(code, Shift::Left, Size::Long, to, count),
        (Op::Shr, Operand::Constant(count)) => shift(code, Shift::Right, Size::Long, to, count),
        (Op::RotateByte, Operand::Constant(count)) => {
            shift(code, Shift::RotateLeft, Size::Byte, to, count);
        }
        (Op::RotateWord, Operand::Constant(count)) => {
            shift(code, Shift::RotateLeft, Size::Word, to, count);
        }
        (Op::Shl | Op::Shr | Op::RotateByte | Op::RotateWord, _) => {
            unreachable!("a `Value` shifts only by a number")
        }
        (Op::Equal, _) => {
            compare(code, to, right);
            x64!(code; sete al);
            load(code, to, Size::Byte, Operand::Register(SCRATCH));
        }
        (Op::AddTwice, Operand::Register(from)) => load_sum(code, to, Memory::Doubled(to, from)),
        (Op::Mul, Operand::Register(from)) => {
            encode(code, Sizes::Longs, &[0x0f, 0xaf], to, Other::Register(from));
        }
        (Op::Min, Operand::Register(from)) => {
            const MOVE_IF_ABOVE: [u8; 2] = [0x0f, 0x47];
            compare(code, to, right);
            encode(
                code,
                Sizes::Longs,
                &MOVE_IF_ABOVE,
                to,
                Other::Register(from),
            );
        }
        (Op::AddTwice | Op::Mul | Op::Min, _) => {
            load(code, SCRATCH, Size::Long, right);
            operate(code, op, to, Operand::Register(SCRATCH));
        }
    }
}

/// Adds to the low byte of `to`, and sets the carry flag.
pub fn add_byte(code: &mut Assembler, has_carry: bool, to: Register, right: Operand) {
    let kind = match has_carry {
        true => Arithmetic::AddWithCarry,
        false => Arithmetic::Add,
    } as u8;
    match right.as_other() {
        Ok(right) => encode(code, Sizes::Bytes, &[kind << 3 | 2], to, right),
        Err(number) => {
            encode(code, Sizes::OtherIsByte, &[0x80], kind, Other::Register(to));
            code.push(number as u8);
        }
    }
}

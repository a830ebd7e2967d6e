//! The shortest encodings of instructions with a register and a second operand.
//!
//! `dynasm!` gives every register that is a variable a prefix, and long blocks run no faster than
//! the host can fetch them.

use dynasmrt::DynasmApi;

use super::x64::{Assembler, Memory, Register};

const STACK: Register = 4;
const CPU: Register = 13;

/// The second operand.
#[derive(Clone, Copy)]
pub enum Other {
    Register(Register),
    Memory(Memory),
}

/// The sizes of the operands.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Sizes {
    Bytes,
    /// The register has 32 bits, or is a part of the opcode.
    OtherIsByte,
    Words,
    Longs,
    Quads,
}

/// `register` may be a part of the opcode. An immediate operand is the caller's to add.
pub fn encode(code: &mut Assembler, sizes: Sizes, opcode: &[u8], register: Register, other: Other) {
    let (base, index, offset) = match other {
        Other::Register(base) => (base, None, None),
        Other::Memory(Memory::Cpu(at)) => (CPU, None, Some(at)),
        Other::Memory(Memory::Frame(at)) => (STACK, None, Some(at)),
        Other::Memory(Memory::Offset(base, at)) => (base, None, Some(at)),
        Other::Memory(Memory::Indexed(base, index, at)) => (base, Some((index, 0)), Some(at)),
        Other::Memory(Memory::Doubled(base, index)) => (base, Some((index, 1)), Some(0)),
        Other::Memory(Memory::GuestRegister(index)) => (CPU, Some((index, 2)), Some(0)),
    };
    if sizes == Sizes::Words {
        code.push(0x66);
    }
    let high_index = index.map_or(0, |(index, _)| index >> 3);
    let rex =
        u8::from(sizes == Sizes::Quads) << 3 | register >> 3 << 2 | high_index << 1 | base >> 3;
    // Without a prefix, these numbers mean the second bytes of the first four registers.
    let has_new_byte = sizes == Sizes::Bytes && register >= 4
        || matches!(sizes, Sizes::Bytes | Sizes::OtherIsByte) && offset.is_none() && base >= 4;
    if rex != 0 || has_new_byte {
        code.push(0x40 | rex);
    }
    code.extend(opcode);

    let (register, base) = ((register & 7) << 3, base & 7);
    let Some(offset) = offset else {
        return code.push(0xc0 | register | base);
    };
    let (mode, offset_bytes) = match offset {
        0 if base != CPU & 7 => (0x00, 0),
        -128..128 => (0x40, 1),
        _ => (0x80, 4),
    };
    match index.or((base == STACK).then_some((STACK, 0))) {
        Some((index, scale)) => {
            code.extend([
                mode | register | STACK,
                scale << 6 | (index & 7) << 3 | base,
            ]);
        }
        None => code.push(mode | register | base),
    }
    code.extend(&offset.to_le_bytes()[..offset_bytes]);
}

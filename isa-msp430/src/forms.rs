//! The cases that the block engine specialises. Arithmetic on wide numbers makes runs of one
//! instruction, so those get forms of their own. Before an access by a pointer every flag is live.

use avrhash_sim_core::isa::{ALL_FLAGS as ALL, Flags, FormGroup, Idiom};

use crate::opcode::{Mode, Mode::*, Opcode, Operation, Operation::*, Size, Size::*, flag};

const NONE: Flags = 0;
const CARRY: Flags = 1 << flag::C;

/// Every opcode of one size with these operations, sources and destinations.
macro_rules! each {
    ($size:expr, $operations:expr, $sources:expr => $destinations:expr) => {
        &product::<{ $operations.len() * $sources.len() * $destinations.len() }>(
            $size,
            &$operations,
            &$sources,
            &$destinations,
        )
    };
}

/// Opcodes, the sets of flags to offer for each, and the lengths of run. Cheaper forms come first.
/// An operand that an instruction lacks is a constant.
#[rustfmt::skip]
pub const FORMS: &[FormGroup<Opcode>] = &[
    (each!(Word, [Mov], [Register, Indexed, Increment] => [Register, Indexed]),      &[NONE], &[4, 2, 1]),
    (each!(Word, [Mov], [Constant, Absolute] => [Register, Indexed]),                &[NONE], &[1]),
    (each!(Word, [Mov], [Register, Constant, Indexed, Increment] => [Absolute]),     &[NONE], &[1]),
    (each!(Word, [Mov], [Register, Constant, Increment] => [ProgramCounter]),        &[NONE], &[1]),
    (each!(Byte, [Mov], [Register, Constant, Indexed, Increment] => [Register, Indexed]), &[NONE], &[1]),
    (each!(Word, [Push], [Register] => [Constant]),                                  &[NONE], &[4, 1]),
    (each!(Word, [Call], [Register, Constant] => [Constant]),                        &[NONE], &[1]),
    (each!(Word, [Swpb], [Constant] => [Register]),                                  &[NONE], &[4, 2, 1]),
    (each!(Word, [Bis, Bic], [Register, Constant, Indexed, Increment] => [Register]), &[NONE], &[1]),
    (each!(Word, [Bis, Bic], [Register] => [Indexed]),                               &[NONE], &[1]),
    (each!(Word, [Bic], [Constant] => [StackPointer]),                               &[NONE], &[1]),
    // Compiled C takes its carries from SR, and shifts one bit at a time.
    (each!(Word, [Mov], [Status] => [Register, Indexed]),                            &[NONE], &[1]),
    (each!(Word, [Bic], [Status] => [Register]),                                     &[NONE], &[1]),
    (each!(Word, [Add], [Register] => [Register]),                                   &[NONE], &[7, 6, 5, 4, 3, 2]),
    (each!(Word, [Rra], [Constant] => [Register]),                                   &[NONE], &[7, 6, 5, 4, 3, 2]),

    (each!(Word, [Xor, And], [Register] => [Register]),                              &[NONE], &[4, 3, 2, 1]),
    (each!(Word, [Addc], [Register] => [Register]),                                  &[CARRY], &[3, 2]),
    (each!(Word, [Rrc], [Constant] => [Register]),                                   &[CARRY], &[4, 3, 2]),
    (each!(Word, [Add, Addc, Sub, Subc], [Register, Constant] => [Register]),        &[NONE, CARRY], &[1]),
    (each!(Word, [Rrc, Rra], [Constant] => [Register]),                              &[NONE, CARRY], &[1]),
    (each!(Word, [Xor, And], [Constant] => [Register]),                              &[NONE], &[1]),
    (each!(Byte, [Xor, And], [Register] => [Register]),                              &[NONE], &[1]),
    (each!(Word, [Bit], [Constant] => [Register]),                                   &[CARRY], &[1]),
    (each!(Word, [SetFlags, ClearFlags], [Constant] => [Status]),                    &[CARRY], &[1]),

    (each!(Word, [Xor, And], [Indexed, Increment] => [Register]),                    &[ALL], &[4]),
    (each!(Word, [Addc], [Indexed, Increment] => [Register]),                        &[ALL], &[3]),
    (each!(Word, [Xor, And, Add, Addc], [Indexed, Increment] => [Register]),         &[NONE], &[1]),
    (each!(Word, [Add, Addc, Sub, Subc, Cmp, Xor, And],
           [Register, Constant, Indexed, Increment] => [Register]),                  &[ALL], &[1]),
    (each!(Word, [Add, Addc, Cmp, Xor, And],
           [Register, Constant, Indexed, Increment] => [Indexed]),                   &[ALL], &[1]),
    (each!(Word, [Add, Addc, Xor], [Absolute] => [Register]),                        &[ALL], &[1]),
    (each!(Word, [Add, Sub, Cmp, Xor], [Constant] => [StackPointer]),                &[ALL], &[1]),
    (each!(Word, [Rrc, Rra, Sxt, Bit], [Constant] => [Register]),                    &[ALL], &[1]),
    (each!(Byte, [Add, Cmp, Xor, And], [Register, Constant, Indexed, Increment] => [Register]), &[ALL], &[1]),
    (each!(Byte, [Xor], [Register, Increment] => [Indexed]),                         &[ALL], &[1]),
    (each!(Word, [Jne, Jeq, Jnc, Jc, Jn, Jge, Jl, Jmp], [Absolute] => [Constant]),   &[ALL], &[1]),

    (each!(Address, [Mov], [Register, Constant, FarIndexed] => [Register]),          &[NONE], &[1]),
    (each!(Address, [Mov], [Increment] => [ProgramCounter]),                         &[NONE], &[1]),
    (each!(Address, [Call], [Constant] => [Constant]),                               &[NONE], &[1]),
    (each!(Address, [Add, Cmp], [Register, Constant] => [Register]),                 &[ALL], &[1]),
];

const MOV: Opcode = Opcode::new(Mov, Word, Register, Register);
const MOV_BYTE: Opcode = Opcode::new(Mov, Byte, Register, Register);
const MOV_CONSTANT: Opcode = Opcode::new(Mov, Word, Constant, Register);
const MOV_STATUS: Opcode = Opcode::new(Mov, Word, Status, Register);
const BIC: Opcode = Opcode::new(Bic, Word, Register, Register);
const BIC_STATUS: Opcode = Opcode::new(Bic, Word, Status, Register);
const BIS: Opcode = Opcode::new(Bis, Word, Register, Register);
const ADD: Opcode = Opcode::new(Add, Word, Register, Register);
const ADDC: Opcode = Opcode::new(Addc, Word, Register, Register);
const CMP: Opcode = Opcode::new(Cmp, Word, Register, Register);
const AND: Opcode = Opcode::new(And, Word, Register, Register);
const XOR: Opcode = Opcode::new(Xor, Word, Register, Register);
const SWPB: Opcode = Opcode::new(Swpb, Word, Constant, Register);
const RRC: Opcode = Opcode::new(Rrc, Word, Constant, Register);
const RRA: Opcode = Opcode::new(Rra, Word, Constant, Register);
const CLRC: Opcode = Opcode::new(ClearFlags, Word, Constant, Status);

/// What compilers write most for numbers wider than a word.
#[rustfmt::skip]
pub const IDIOMS: &[Idiom<Opcode>] = &[
    // A carry as a number.
    &[(ADD, NONE), (CMP, ALL), (MOV_CONSTANT, NONE), (BIC_STATUS, NONE)],
    &[(ADD, NONE), (CMP, ALL), (MOV_STATUS, NONE)],
    &[(CMP, ALL), (MOV_CONSTANT, NONE), (BIC_STATUS, NONE)],
    &[(CMP, ALL), (MOV_STATUS, NONE)],
    &[(MOV_CONSTANT, NONE), (BIC, NONE), (ADD, NONE)],
    &[(MOV_CONSTANT, NONE), (BIC, NONE)],
    // Shifts that bring in zeros, by bytes and by bits.
    &[(SWPB, NONE), (MOV_BYTE, NONE)],
    &[(MOV_BYTE, NONE), (SWPB, NONE)],
    &[(CLRC, CARRY), (RRC, NONE), (RRA, NONE)],
    &[(CLRC, CARRY), (RRC, CARRY)],
    &[(ADD, CARRY), (ADDC, CARRY), (ADDC, CARRY), (ADDC, CARRY)],
    &[(ADD, CARRY), (ADDC, CARRY)],
    // Boolean functions.
    &[(BIS, NONE), (XOR, NONE)],
    &[(BIS, NONE), (MOV, NONE)],
    &[(MOV, NONE), (AND, NONE), (XOR, NONE)],
    &[(MOV, NONE), (XOR, NONE)],
];

/// The multiplier's operands and results, and the bits of a port.
pub const PORT_OPCODES: &[Opcode] = &[
    Opcode::new(Mov, Word, Register, Absolute),
    Opcode::new(Mov, Word, Constant, Absolute),
    Opcode::new(Mov, Word, Indexed, Absolute),
    Opcode::new(Mov, Word, Increment, Absolute),
    Opcode::new(Mov, Word, Absolute, Register),
    Opcode::new(Mov, Word, Absolute, Indexed),
    Opcode::new(Add, Word, Absolute, Register),
    Opcode::new(Addc, Word, Absolute, Register),
    Opcode::new(Xor, Byte, Constant, Absolute),
    Opcode::new(Bit, Byte, Constant, Absolute),
];

const fn product<const N: usize>(
    size: Size,
    operations: &[Operation],
    sources: &[Mode],
    destinations: &[Mode],
) -> [Opcode; N] {
    let mut opcodes = [Opcode::new(Mov, size, Register, Register); N];
    let mut index = 0;
    while index < N {
        opcodes[index].operation = operations[index / destinations.len() / sources.len()];
        opcodes[index].source = sources[index / destinations.len() % sources.len()];
        opcodes[index].destination = destinations[index % destinations.len()];
        index += 1;
    }
    opcodes
}

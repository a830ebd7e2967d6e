//! How good MSP430 code is written.

use avrhash_sim_core::isa::{BitStep, Fetch, Isa, Shortcut, Style, Stylist, Trick};

use crate::cpu::Msp430;
use crate::devices::Core;
use crate::encoding::{self, Encoded, Operand, Operand::*, Set};
use crate::opcode::register::{CG, SP};
use crate::opcode::{Operation::*, Size};
use crate::{disassemble, timing};

const GENERATED: [i32; 6] = [0, 1, 2, 4, 8, -1];

impl Stylist for Msp430 {
    fn style(&self) -> Style {
        Style {
            convention: self.calling_convention(),
            general_registers: 4..16,
            stack_pointer: Self::STACK_POINTER,
            stack_bias: Self::STACK_BIAS,
            interrupt_flag: Self::INTERRUPT_FLAG,
            shift_left: BitStep::new("rla, rlc", 0),
            // Once its top bit is clear, RRA shifts zeros in.
            shift_right: BitStep {
                setup: 1,
                ..BitStep::new("clrc, rrc, and from the second on rra, rrc", 0)
            },
            shift_signed: BitStep::new("rra, rrc", 0),
            rotate_left: BitStep::new("rla, rlc, adc", 1),
            rotate_right: BitStep::new("bit #1, rrc", 1),
            byte_step: Some("swpb, xor.b, xor"),
            table_in_flash: "declare it `const`",
        }
    }

    fn respell(&self, address: u32, fetch: Fetch) -> Option<Shortcut> {
        let old = self.base_instruction(address, fetch)?;
        let (trick, mut new) = match (old.source, old.destination) {
            (Some(Immediate(number)), _) => {
                (Trick::GeneratedConstant, self.generated(old, number)?)
            }
            // A push or a call on the classic CPU reads `0(SP)` and `@SP` at different moments.
            (Some(Indexed(SP, 0)), None) => return None,
            (Some(Indexed(register, 0)), _) if is_pointer(register) => {
                let source = Some(Indirect(register));
                (Trick::Addressing, Encoded { source, ..old })
            }
            (None, Some(Indexed(register, 0))) if is_pointer(register) => {
                let destination = Some(Indirect(register));
                (Trick::Addressing, Encoded { destination, ..old })
            }
            _ => return None,
        };
        new.length -= 2;
        let keeps_flags = old.operation != And || new.operation == And;
        Some(self.shortcut(trick, &new, keeps_flags))
    }

    fn fuse(&self, first: u32, second: u32, fetch: Fetch) -> Option<Shortcut> {
        let mut access = self.base_instruction(first, fetch)?;
        let addition = self.base_instruction(second, fetch)?;
        let (pointer, spared) = match access.source? {
            Indirect(register) => (register, 0),
            Indexed(register, 0) => (register, 2),
            _ => return None,
        };
        let is_step = |operand| operand == Generated(access.size.bytes() as i32);
        let steps = (addition.operation, addition.size) == (Add, Size::Word)
            && addition.source.is_some_and(is_step)
            && addition.destination == Some(Register(pointer));
        let is_apart = match access.destination? {
            Register(register) | Indexed(register, _) => register != pointer,
            _ => true,
        };
        (access.source, access.length) = (Some(Increment(pointer)), access.length - spared);
        (steps && is_apart && pointer > CG).then(|| self.shortcut(Trick::Addressing, &access, true))
    }
}

impl Msp430 {
    fn base_instruction(&self, address: u32, fetch: Fetch) -> Option<Encoded> {
        let encoded = encoding::read(address, self.address_mask, fetch).ok();
        encoded.filter(|encoded| encoded.set == Set::Base)
    }

    fn shortcut(&self, trick: Trick, new: &Encoded, keeps_flags: bool) -> Shortcut {
        let (mnemonic, operands) = disassemble::text(new);
        Shortcut {
            trick,
            text: format!("{mnemonic} {operands}").trim_end().into(),
            cycles: timing::cycles(self.model.core, new),
            length: new.length,
            keeps_flags,
        }
    }

    /// The instruction with no word for its constant, which is `number`.
    fn generated(&self, old: Encoded, number: u32) -> Option<Encoded> {
        let mask = old.size.mask();
        let generator = |number: u32| {
            let mut all = GENERATED.into_iter();
            all.find(|&one| one as u32 & mask == number & mask)
                .map(Generated)
        };
        let with = |operation, source: Operand| Encoded {
            operation,
            source: Some(source),
            ..old
        };
        let is_erratum = self.model.core == Core::Classic && matches!(number, 4 | 8);
        match (old.operation, generator(number), old.destination) {
            (Call, ..) => None,
            // CPU4: the classic CPU cannot push these two from the generator.
            (Push, ..) if is_erratum => None,
            (operation, Some(source), _) => Some(with(operation, source)),
            (Add, ..) => Some(with(Sub, generator(number.wrapping_neg())?)),
            (Sub, ..) => Some(with(Add, generator(number.wrapping_neg())?)),
            (And, _, Some(Register(register))) if number == 0xff && register > CG => {
                Some(Encoded {
                    size: Size::Byte,
                    ..with(Mov, Register(register))
                })
            }
            (And, ..) => Some(with(Bic, generator(!number)?)),
            _ => None,
        }
    }
}

/// Indirect modes of the others are constants.
fn is_pointer(register: u8) -> bool {
    register == SP || register > CG
}

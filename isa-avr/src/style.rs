//! How good AVR code is written.

use avrhash_sim_core::isa::{BitStep, Fetch, Isa, Shortcut, Style, Stylist, Trick};

use crate::cpu::Avr;
use crate::devices::{Core, Features};
use crate::encoding::{Encoded, Format};
use crate::opcode::{Opcode::*, Operands};
use crate::{disassemble, timing};

impl Stylist for Avr {
    fn style(&self) -> Style {
        Style {
            convention: self.calling_convention(),
            general_registers: 0..32,
            stack_pointer: Self::STACK_POINTER,
            stack_bias: Self::STACK_BIAS,
            interrupt_flag: Self::INTERRUPT_FLAG,
            shift_left: BitStep::new("lsl, rol", 0),
            shift_right: BitStep::new("lsr, ror", 0),
            shift_signed: BitStep::new("asr, ror", 0),
            rotate_left: BitStep::new("lsl, rol, adc", 1),
            rotate_right: BitStep::new("bst, lsr, ror, bld", 2),
            byte_step: None,
            table_in_flash: match self.model.core {
                Core::Xt | Core::Reduced => {
                    "declare it `const`; each byte that is read then takes a cycle more"
                }
                Core::Classic | Core::Xm => {
                    "declare it `const __flash`, or PROGMEM and read it with pgm_read; \
                     each byte that is read then takes about a cycle more"
                }
            },
        }
    }

    fn fuse(&self, first: u32, second: u32, fetch: Fetch) -> Option<Shortcut> {
        let first = self.fetch_encoded(first, &fetch).ok()?;
        let second = self.fetch_encoded(second, &fetch).ok()?;
        let (trick, fused) = match (first.opcode, second.opcode) {
            (Mov, Mov) if self.has(Features::MOVW) => {
                (Trick::PairedMove, paired(first.operands, second.operands)?)
            }
            (Adiw | Sbiw, Adiw | Sbiw) => (Trick::OneStep, summed(first, second)?),
            // With pointers of one byte, `Z+` does not carry as ADIW does.
            (_, Adiw) if self.pointer_mask > 0xff => {
                (Trick::Addressing, stepping(first, second.operands)?)
            }
            _ => return None,
        };
        let (mnemonic, operands) = disassemble::text(fused);
        let (core, pushed) = (self.model.core, self.return_address_bytes);
        Some(Shortcut {
            trick,
            text: format!("{mnemonic} {operands}"),
            cycles: timing::cycles(core, fused.opcode, fused.operands, pushed),
            length: 2,
            keeps_flags: trick != Trick::OneStep,
        })
    }
}

fn paired(one: Operands, other: Operands) -> Option<Encoded> {
    let is_pair = one.d ^ other.d == 1 && one.r ^ other.r == 1 && one.d % 2 == one.r % 2;
    is_pair.then_some(Encoded {
        opcode: Movw,
        format: Format::PairPair,
        operands: Operands {
            d: one.d & !1,
            r: one.r & !1,
            k: 0,
        },
    })
}

fn summed(one: Encoded, other: Encoded) -> Option<Encoded> {
    let step = |it: Encoded| i32::from(it.operands.k) * if it.opcode == Adiw { 1 } else { -1 };
    let sum = step(one) + step(other);
    let k = sum.unsigned_abs() as u16;
    (one.operands.d == other.operands.d && (1..64).contains(&k)).then_some(Encoded {
        opcode: if sum > 0 { Adiw } else { Sbiw },
        operands: Operands { k, ..one.operands },
        ..one
    })
}

/// The access that also adds 1 to its pointer.
fn stepping(access: Encoded, addition: Operands) -> Option<Encoded> {
    let opcode = match (access.opcode, access.format) {
        (Ldd, _) => LdInc,
        (Std, _) => StInc,
        (Lpm, Format::Indirect(_)) => LpmInc,
        _ => return None,
    };
    let Operands { d, r, k } = access.operands;
    let fits = k == 0 && d & !1 != r && (addition.d, addition.k) == (r, 1);
    fits.then_some(Encoded { opcode, ..access })
}

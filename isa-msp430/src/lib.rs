//! The MSP430 instruction set and MSP430X, with the timing of their three CPUs, and their chips.
//!
//! For [`Machine::register`](avrhash_sim_core::Machine::register), 1 is SP and 4 to 15 are
//! R4 to R15. R0 is [`Machine::pc`](avrhash_sim_core::Machine::pc) and R2 is
//! [`Machine::status`](avrhash_sim_core::Machine::status).
//!
//! ```
//! use avrhash_isa_msp430::MSP430;
//! use avrhash_sim_core::{Image, Program, Stop};
//!
//! // mov #42, r12; inc r12; jmp $
//! let code = [0x3c, 0x40, 0x2a, 0x00, 0x1c, 0x53, 0xff, 0x3f];
//! let image = Image::from_segments([(0x4000, &code[..]), (0xfffe, &[0x00, 0x40])]);
//! let mut machine = Program::load(image, &[MSP430], Some("msp430f1611"))?.machine();
//! assert_eq!(machine.run(), Stop::Exit(43));
//! assert_eq!(machine.cycles(), 3);
//! # Ok::<(), avrhash_sim_core::LoadError>(())
//! ```

mod alu;
mod attributes;
mod calling_convention;
mod chip;
mod cpu;
mod decode;
mod devices;
mod disassemble;
mod encode;
mod encoding;
mod ending;
mod evidence;
mod execute;
mod explain;
mod forms;
mod identify;
mod memory_map;
mod opcode;
mod operand;
mod peripherals;
mod stack;
mod status;
mod style;
mod target;
mod timing;

use avrhash_sim_core::Architecture;
#[doc(hidden)]
pub use {cpu::instruction_set, devices::TABLES, target::Target};

/// The MSP430 chips, for [`Program::load`](avrhash_sim_core::Program::load).
pub const MSP430: Architecture = Architecture::new(&chip::Msp430Family);

//! The 8-bit AVR instruction set, with the timing of each core: AVR, AVRe, AVRe+, AVRxm, AVRxt
//! and AVRrc.
//!
//! For [`Machine::register`](avrhash_sim_core::Machine::register), 0 to 31 are r0 to r31,
//! 32 is SP, 33 RAMPZ and 34 EIND.
//!
//! ```
//! use avrhash_isa_avr::AVR;
//! use avrhash_sim_core::{Image, Program, Stop};
//!
//! // ldi r24, 42; adiw r24, 1; rjmp .-2
//! let code = [0x8a, 0xe2, 0x01, 0x96, 0xff, 0xcf];
//! let program = Program::load(Image::from_segments([(0, &code[..])]), &[AVR], Some("attiny45"))?;
//! let mut machine = program.machine();
//! assert_eq!(machine.run(), Stop::Exit(43));
//! assert_eq!(machine.cycles(), 3);
//! # Ok::<(), avrhash_sim_core::LoadError>(())
//! ```

mod alu;
mod calling_convention;
mod candidates;
mod chip;
mod cpu;
mod data_space;
mod decode;
mod des;
mod devices;
mod disassemble;
mod encode;
mod encoding;
mod execute;
mod explain;
mod forms;
mod identify;
mod memory_map;
mod opcode;
mod peripherals;
mod simulators;
mod stack_frames;
mod style;
mod timing;

use avrhash_sim_core::Architecture;

#[doc(hidden)]
pub use cpu::instruction_set;
#[doc(hidden)]
pub use devices::TABLES;

/// The AVR chips, for [`Program::load`](avrhash_sim_core::Program::load).
pub const AVR: Architecture = Architecture::new(&chip::AvrFamily);

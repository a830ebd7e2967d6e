//! The contract between the engines and an instruction set.
//!
//! It joins the crates of this workspace and changes with them; it is not public API.
//! `docs/architecture.md` explains how to add an instruction set.

pub mod assembly;
pub mod board;
mod console;
mod convention;
mod domain;
mod effect;
mod forms;
mod gdb;
mod host;
mod manual;
mod peripherals;
mod style;
mod tables;
mod value;

use std::fmt::Debug;

pub use console::Received;
pub use convention::{BusEffects, CallingConvention, EepromPort, Multiplier};
pub use domain::{ALL_FLAGS, Control, Domain, Flags, Origin, Request, StackChange, Trap, Width};
pub use effect::{Effect, Operand, Operator, Term};
pub(crate) use forms::{Form, form_at};
pub use forms::{FormGroup, Idiom};
pub use gdb::GdbRegister;
pub use host::Host;
pub use manual::{Manual, Meaning, Reading, Statement};
pub use peripherals::{Bus, Peripherals, Schedule};
pub use style::{BitStep, Fetch, Shortcut, Style, Stylist, Trick};
pub use tables::{Bit, ChipFacts, Instance, Item, Layout, RegisterFacts, Tables};
pub use value::{Value, Word};

pub use crate::cpu::Cpu;
pub use crate::engine::{Processor, processor};
pub use crate::guess::keep_best;
pub use crate::memory::{Bank, Memory};
pub use crate::wait_states::WaitStates;
use crate::{Argument, Device, FaultCause, Flow, Image, InstructionClass, LoadError};

/// An instruction set, as one chip implements it.
pub trait Isa: Stylist + Send + 'static {
    /// Selects the code that runs an instruction. Keep it a few plain bytes: the block
    /// engine specialises [`Isa::execute`] by passing it as a constant.
    type Opcode: Copy + Eq + Debug + Send + 'static;
    /// The rest of an instruction.
    type Operands: Copy + Debug + Send;

    /// The register that holds the stack pointer.
    const STACK_POINTER: u8;
    /// What to add to the stack pointer to reach the newest byte on the stack.
    const STACK_BIAS: u32;
    /// The flag that lets interrupts in.
    const INTERRUPT_FLAG: u8;
    /// The cases worth their own code in the block engine; at most 254. The first that fits
    /// is taken, and other instructions run unspecialised.
    const FORMS: &'static [FormGroup<Self::Opcode>];
    /// Sequences that are common enough to run with one dispatch. They come before the forms,
    /// and count among the 254.
    const IDIOMS: &'static [Idiom<Self::Opcode>] = &[];
    /// The opcodes that most often reach a peripheral at a fixed address; at most 16. The JIT
    /// calls a copy of [`Isa::execute`] that is specialised for each.
    const PORT_OPCODES: &'static [Self::Opcode] = &[];

    /// Decodes the instruction at `address`. `fetch` reads a word of code.
    fn decode(
        &self,
        address: u32,
        fetch: &impl Fn(u32) -> Option<u16>,
    ) -> Result<Decoded<Self>, FaultCause>;

    /// The one definition of what each instruction does. See [`Trap`] for the order of effects.
    fn execute<D: Domain>(
        &self,
        domain: &mut D,
        opcode: Self::Opcode,
        operands: &Self::Operands,
    ) -> Result<Control<D::Value>, Trap>;

    /// The mnemonic and operands at `address`, also of an instruction that this chip lacks.
    fn disassemble(&self, address: u32, fetch: &impl Fn(u32) -> Option<u16>) -> (String, String);

    /// What kind of work an instruction is.
    fn classify(&self, instruction: &Decoded<Self>) -> InstructionClass;

    /// Taking an interrupt, as an instruction whose flow is a call. `None` if the ISA's
    /// peripherals never raise this vector.
    fn interrupt(&self, _vector: u32, _resume: u32, _asleep: bool) -> Option<Decoded<Self>> {
        None
    }

    /// Whether one more instruction runs before an interrupt, when this one has let them in.
    fn delays_interrupts(&self, _opcode: Self::Opcode) -> bool {
        true
    }

    /// Whether it does so even if they were enabled before.
    fn always_delays_interrupts(&self, _opcode: Self::Opcode) -> bool {
        false
    }

    /// So many registers, from the first, are also the bytes at the bottom of data space.
    fn mapped_registers(&self) -> u8 {
        0
    }

    /// The bits that a register can have set. The fewer, the better the JIT's code.
    fn register_bits(&self, _index: u8) -> u32 {
        u32::MAX
    }

    /// Whether a compiler uses this push or call only to take stack space for a frame.
    fn only_makes_room(
        &self,
        _instruction: &Decoded<Self>,
        _fetch: &impl Fn(u32) -> Option<u16>,
    ) -> bool {
        false
    }

    /// What C code expects of a function.
    fn calling_convention(&self) -> CallingConvention;

    /// What a store can set off outside the CPU.
    fn bus_effects(&self) -> BusEffects;

    /// Sets the registers that are not zero after a reset.
    fn reset(&self, cpu: &mut Cpu);

    /// The value of a C function that returns `int`.
    fn return_value(&self, cpu: &Cpu) -> u32;

    /// What a C caller does before the first instruction of its callee.
    fn prepare_call(&self, arguments: &[Argument], return_address: u32) -> CallSetup;
}

/// A decoded instruction.
#[derive(Debug)]
pub struct Decoded<I: Isa + ?Sized> {
    /// Which operation.
    pub opcode: I::Opcode,
    /// On what.
    pub operands: I::Operands,
    /// Its size in bytes.
    pub length: u8,
    /// The address of the following instruction, which may wrap.
    pub next: u32,
    /// Where it can go.
    pub flow: Flow,
    /// Its cycles, unless it is a [`Flow::Branch`] that is taken.
    pub cycles: u8,
    /// Its cycles when it is a branch that is taken.
    pub taken_cycles: u8,
}

impl<I: Isa> Clone for Decoded<I> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<I: Isa> Copy for Decoded<I> {}

/// The state that a call passes to a function.
#[derive(Debug, Default)]
pub struct CallSetup {
    /// Registers and their values.
    pub registers: Vec<(u8, u32)>,
    /// Bytes to push, from the lowest address: the return address, then arguments.
    pub stack: Vec<u8>,
}

/// A family of chips with one instruction set.
pub trait Family: Sync {
    /// The name that messages use, such as "AVR".
    fn name(&self) -> &'static str;

    /// Whether ELF files with this `e_machine` are for this family.
    fn runs(&self, elf_machine: u16) -> bool;

    /// The chips that are modelled by name.
    fn devices(&self) -> Vec<Device>;

    /// The name of the chip that has this lower-case name, or is on the board that has it.
    fn chip_named(&self, name: &str) -> Option<String> {
        let mut names = self.devices().into_iter().map(|device| device.name);
        names.find(|one| one == name)
    }

    /// The names of one chip for each kind of CPU.
    fn typical_chips(&self) -> Vec<String> {
        self.devices().into_iter().map(|it| it.name).collect()
    }

    /// The names of boards, each with that of its chip.
    fn boards(&self) -> Vec<(&'static str, &'static str)> {
        Vec::new()
    }

    /// Whether a file with no header is surely for this family.
    fn recognises(&self, _image: &Image) -> bool {
        false
    }

    /// The chips that fit an image, with the one to run it on first. `None` if it names its own.
    fn candidates(&self, _image: &Image) -> Option<Vec<String>> {
        None
    }

    /// The chip called `name`, or else the one that the image is for. `Ok(None)` means that
    /// the name is unknown. A guess is explained in `notes`.
    fn chip(
        &self,
        image: &Image,
        name: Option<&str>,
        notes: &mut Vec<String>,
    ) -> Result<Option<Box<dyn Chip>>, LoadError>;
}

/// A place where firmware meets its chip, besides the main RAM and flash.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Contact {
    /// In data space.
    Address(u32),
    /// As in [`Schedule::pending`].
    Vector(u32),
    /// The CPU's frequency that the user gives, in hertz.
    Clock(u32),
}

/// One chip, from which any number of machines are made.
pub trait Chip: Send + Sync {
    /// Its name and memories.
    fn device(&self) -> &Device;

    /// Its instruction set in words.
    fn manual(&self) -> &'static dyn Manual;

    /// Its CPU: [`processor`] of its [`Isa`].
    fn processor(&self) -> Box<dyn Processor>;

    /// Its peripherals, as after a reset.
    fn peripherals(&self) -> Box<dyn Peripherals>;

    /// Words that are the same for two chips only if both act the same there. `None` if this one
    /// has nothing there. Only the [`Family::candidates`] of a file are asked.
    fn meaning(&self, _contact: Contact) -> Option<String> {
        None
    }

    /// The same chip with so many bytes of RAM, or else why there can be none.
    fn with_ram(&self, _bytes: u32) -> Result<Box<dyn Chip>, String> {
        Err("its memory map is fixed".into())
    }

    /// Where it starts to run this image.
    fn reset_address(&self, image: &Image) -> Result<u32, LoadError>;
}

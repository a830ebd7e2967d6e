//! The CPU of one chip, as the engines see it.

use avrhash_sim_core::isa::{
    BusEffects, CallSetup, CallingConvention, Control, Cpu, Decoded, Domain, FormGroup, Idiom, Isa,
    Trap,
};
use avrhash_sim_core::{Argument, FaultCause, Flow, Image, InstructionClass};

use crate::calling_convention::Abi;
use crate::decode::number;
use crate::devices::Model;
use crate::ending::Ending;
use crate::opcode::{Mode, Opcode, Operands, Operation::*, Size, flag, register};
use crate::peripherals::{DebuggerIo, Multiplier};
use crate::{disassemble, encoding, forms, timing};

#[derive(Debug, Clone)]
pub struct Msp430 {
    pub(crate) model: Model,
    pub(crate) address_mask: u32,
    abi: Abi,
    pub(crate) ending: Ending,
    pub(crate) debugger_io: Option<DebuggerIo>,
}

/// The CPU of the chip with this name, for a tool that runs instructions in a domain of its own.
pub fn instruction_set(mcu: &str) -> Option<impl Isa + use<>> {
    Model::named(mcu).map(|model| Msp430::new(model, &Image::default()))
}

impl Msp430 {
    pub fn new(model: Model, image: &Image) -> Self {
        Self {
            address_mask: model.core.address_size().mask(),
            abi: Abi::of(image, model.core),
            ending: Ending::find(image),
            debugger_io: DebuggerIo::find(image),
            model,
        }
    }
}

impl Isa for Msp430 {
    type Opcode = Opcode;
    type Operands = Operands;

    const STACK_POINTER: u8 = register::SP;
    const STACK_BIAS: u32 = 0;
    const INTERRUPT_FLAG: u8 = flag::GIE;
    const FORMS: &'static [FormGroup<Opcode>] = forms::FORMS;
    const IDIOMS: &'static [Idiom<Opcode>] = forms::IDIOMS;
    const PORT_OPCODES: &'static [Opcode] = forms::PORT_OPCODES;

    fn decode(
        &self,
        address: u32,
        fetch: &impl Fn(u32) -> Option<u16>,
    ) -> Result<Decoded<Self>, FaultCause> {
        self.decode_at(address, fetch)
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn execute<D: Domain>(
        &self,
        cpu: &mut D,
        opcode: Opcode,
        operands: &Operands,
    ) -> Result<Control<D::Value>, Trap> {
        self.run(cpu, opcode, operands)
    }

    fn disassemble(&self, address: u32, fetch: &impl Fn(u32) -> Option<u16>) -> (String, String) {
        match (
            encoding::read(address, self.address_mask, fetch),
            fetch(address),
        ) {
            (Ok(encoded), _) => disassemble::text(&encoded),
            (Err(_), Some(word)) => (".word".into(), format!("{word:#06x}")),
            (Err(_), None) => ("?".into(), String::new()),
        }
    }

    /// Arithmetic is arithmetic wherever its operands lie.
    fn classify(&self, instruction: &Decoded<Self>) -> InstructionClass {
        let opcode = instruction.opcode;
        match opcode.operation {
            _ if instruction.flow != Flow::Next => InstructionClass::Control,
            Push | Pushm | Popm => InstructionClass::LoadStore,
            Mov if opcode.source.is_in_memory() || opcode.destination.is_in_memory() => {
                InstructionClass::LoadStore
            }
            // NOP, and the way into a low-power mode.
            AskDebugger => InstructionClass::Control,
            Mov if opcode.destination == Mode::Constant => InstructionClass::Control,
            Bis if opcode.destination == Mode::Status => InstructionClass::Control,
            Mov => InstructionClass::Move,
            _ => InstructionClass::Alu,
        }
    }

    /// A vector is known by its address. Waking from a low-power mode costs nothing more.
    fn interrupt(&self, vector: u32, resume: u32, _asleep: bool) -> Option<Decoded<Self>> {
        let cycles = timing::interrupt_entry(self.model.core);
        Some(Decoded {
            opcode: Opcode::new(Interrupt, Size::Word, Mode::Absolute, Mode::Constant),
            operands: Operands {
                source: number(vector),
                destination: number(resume),
            },
            length: 0,
            next: resume,
            flow: Flow::Call {
                target: None,
                pushed: 4,
            },
            cycles,
            taken_cycles: cycles,
        })
    }

    fn delays_interrupts(&self, opcode: Opcode) -> bool {
        opcode.operation != Reti
    }

    fn register_bits(&self, _: u8) -> u32 {
        self.address_mask
    }

    fn calling_convention(&self) -> CallingConvention {
        self.abi.convention()
    }

    fn bus_effects(&self) -> BusEffects {
        BusEffects {
            multiplier: Multiplier::new(&self.model).addresses(),
            ..BusEffects::default()
        }
    }

    fn reset(&self, _cpu: &mut Cpu) {}

    fn return_value(&self, cpu: &Cpu) -> u32 {
        cpu.registers[usize::from(self.abi.result_register())] & 0xffff
    }

    fn prepare_call(&self, arguments: &[Argument], return_address: u32) -> CallSetup {
        self.abi.prepare_call(arguments, return_address)
    }
}

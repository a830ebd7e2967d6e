//! The AVR CPU of one chip, as the engines see it.

use avrhash_sim_core::isa::{
    BusEffects, CallSetup, CallingConvention, Control, Cpu, Decoded, Domain, EepromPort, FormGroup,
    Idiom, Isa, Trap,
};
use avrhash_sim_core::{Argument, FaultCause, Flow, InstructionClass};

use crate::devices::{Core, Features, Model};
use crate::opcode::{Opcode, Opcode::*, Operands, flag, register};
use crate::{calling_convention, disassemble, forms, timing};

#[derive(Debug)]
pub struct Avr {
    pub(crate) model: Model,
    /// For byte addresses.
    pub(crate) pc_mask: u32,
    pub(crate) pointer_mask: u32,
    pub(crate) return_address_bytes: u8,
    /// The data address of port 0.
    pub(crate) first_port: u32,
    /// By port, the bits that SBI and CBI do not write back.
    pub(crate) spared_bits: [u8; 32],
}

/// The CPU of the chip with this name, for a tool that runs instructions in a domain of its own.
pub fn instruction_set(mcu: &str) -> Option<impl Isa + use<>> {
    crate::devices::find(mcu).map(|facts| Avr::new(Model::new(facts)))
}

impl Avr {
    pub fn new(model: Model) -> Self {
        let first_port = model.core.first_port();
        let is_small = model.core.is_classic() && model.ram.end <= 0x100;
        Self {
            first_port,
            spared_bits: model.bits_spared_by_sbi(),
            pc_mask: model.flash_bytes.next_power_of_two() - 1,
            pointer_mask: if is_small { 0xff } else { 0xffff },
            return_address_bytes: if model.features.include(Features::EIJMP) {
                3
            } else {
                2
            },
            model,
        }
    }

    #[inline(always)]
    pub(crate) fn has(&self, features: Features) -> bool {
        self.model.features.include(features)
    }
}

impl Isa for Avr {
    type Opcode = Opcode;
    type Operands = Operands;

    const STACK_POINTER: u8 = register::SP;
    const STACK_BIAS: u32 = 1;
    const INTERRUPT_FLAG: u8 = flag::I;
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
        match (self.fetch_encoded(address, fetch), fetch(address)) {
            (Ok(encoded), _) => disassemble::text(encoded),
            (Err(_), Some(word)) => (".word".into(), format!("{word:#06x}")),
            (Err(_), None) => ("?".into(), String::new()),
        }
    }

    fn classify(&self, instruction: &Decoded<Self>) -> InstructionClass {
        match instruction.opcode {
            _ if instruction.flow != Flow::Next => InstructionClass::Control,
            Nop | Sleep | Wdr | Break | Syscall => InstructionClass::Control,
            Mov | Movw | Ldi => InstructionClass::Move,
            Ldd | LdInc | LdDec | Lds | Std | StInc | StDec | Sts | Lpm | LpmInc | Elpm
            | ElpmInc | Spm | Push | Pop | In | Out | Sbi | Cbi | SpmInc | Xch | Las | Lac
            | Lat => InstructionClass::LoadStore,
            _ => InstructionClass::Alu,
        }
    }

    fn interrupt(&self, vector: u32, resume: u32, asleep: bool) -> Option<Decoded<Self>> {
        Some(self.interrupt_entry(vector, resume, asleep))
    }

    fn always_delays_interrupts(&self, opcode: Opcode) -> bool {
        opcode == Reti
    }

    fn mapped_registers(&self) -> u8 {
        self.first_port as u8
    }

    fn register_bits(&self, index: u8) -> u32 {
        if index == register::SP { 0xffff } else { 0xff }
    }

    fn only_makes_room(
        &self,
        instruction: &Decoded<Self>,
        fetch: &impl Fn(u32) -> Option<u16>,
    ) -> bool {
        calling_convention::only_makes_room(instruction, fetch, self.model.core == Core::Reduced)
    }

    fn calling_convention(&self) -> CallingConvention {
        calling_convention::convention(self.model.core == Core::Reduced)
    }

    fn bus_effects(&self) -> BusEffects {
        let layout = &self.model.layout;
        let (read, write) = (layout.bit("EERE"), layout.bit("EEPE|EEWE"));
        let address = ["EEARL|EEAR", "EEARH"].map(|name| layout.register(name));
        BusEffects {
            stalls: timing::stalls(&self.model),
            eeprom: layout.register("EEDR").map(|data| EepromPort {
                address: address.into_iter().flatten().map(u32::from).collect(),
                data: data.into(),
                control: read.address.into(),
                read: read.mask,
                write: write.mask,
            }),
            ..BusEffects::default()
        }
    }

    fn reset(&self, cpu: &mut Cpu) {
        if !self.model.has_trait("stack-pointer-starts-at-0") {
            cpu.registers[usize::from(register::SP)] = self.model.ram.end - 1;
        }
    }

    fn return_value(&self, cpu: &Cpu) -> u32 {
        cpu.registers[25] << 8 | cpu.registers[24]
    }

    fn prepare_call(&self, arguments: &[Argument], return_address: u32) -> CallSetup {
        calling_convention::prepare_call(
            arguments,
            return_address,
            self.return_address_bytes,
            self.model.core == Core::Reduced,
        )
    }
}

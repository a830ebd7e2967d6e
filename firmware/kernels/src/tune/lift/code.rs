//! The machine code of a function, decoded as it is met.

use std::cell::OnceCell;

use avrhash_sim_core::isa::{self, Control, Isa, Trap};
use avrhash_sim_core::{Flow, InstructionClass};

use super::cpu::Cpu;
use super::term::Term;
use crate::compiler::Target;
use crate::tune::subject::Subject;

/// An instruction set, with its types erased and its code at hand.
pub trait Code {
    fn instruction(&self, address: u32) -> Option<Facts>;
    fn execute<'a>(&self, address: u32, cpu: &mut Cpu<'a, '_>) -> Result<Control<Term<'a>>, Trap>;
}

#[derive(Clone, Copy)]
pub struct Facts {
    pub next: u32,
    pub flow: Flow,
    pub touches_memory: bool,
    /// Whether it returns by a 20-bit address.
    pub returns_far: bool,
    pub ends_interrupt: bool,
    /// Whether it is a store, whose requests are only about the CPU's own ports.
    pub is_port_store: bool,
}

type Decoded<I> = Option<(isa::Decoded<I>, Facts)>;

struct Flash<I: Isa> {
    isa: I,
    bytes: Vec<u8>,
    decoded: Vec<OnceCell<Decoded<I>>>,
}

pub fn code(subject: &Subject) -> Option<Box<dyn Code>> {
    fn boxed(isa: impl Isa, flash: &[u8]) -> Box<dyn Code> {
        let decoded = vec![OnceCell::new(); flash.len() / 2];
        Box::new(Flash {
            isa,
            bytes: flash.into(),
            decoded,
        })
    }
    Some(match subject.target {
        Target::Avr => boxed(
            avrhash_isa_avr::instruction_set(&subject.mcu)?,
            &subject.flash,
        ),
        Target::Msp430 => boxed(
            avrhash_isa_msp430::instruction_set(&subject.mcu)?,
            &subject.flash,
        ),
    })
}

impl<I: Isa> Flash<I> {
    fn decode(&self, address: u32) -> Option<&(isa::Decoded<I>, Facts)> {
        let decode = || {
            let fetch = |at: u32| {
                let bytes = self.bytes.get(at as usize..)?.first_chunk()?;
                Some(u16::from_le_bytes(*bytes))
            };
            let decoded = self.isa.decode(address, &fetch).ok()?;
            let (class, mnemonic) = (
                self.isa.classify(&decoded),
                self.isa.disassemble(address, &fetch).0,
            );
            let facts = Facts {
                next: decoded.next,
                flow: decoded.flow,
                touches_memory: class == InstructionClass::LoadStore,
                returns_far: mnemonic == "reta",
                ends_interrupt: mnemonic == "reti",
                is_port_store: matches!(&*mnemonic, "out" | "sts"),
            };
            Some((decoded, facts))
        };
        let cell = self.decoded.get(address as usize / 2)?;
        cell.get_or_init(decode).as_ref()
    }
}

impl<I: Isa> Code for Flash<I> {
    fn instruction(&self, address: u32) -> Option<Facts> {
        self.decode(address).map(|it| it.1)
    }

    fn execute<'a>(&self, address: u32, cpu: &mut Cpu<'a, '_>) -> Result<Control<Term<'a>>, Trap> {
        let (decoded, facts) = self.decode(address).ok_or(Trap)?;
        cpu.grants_requests = facts.is_port_store;
        self.isa.execute(cpu, decoded.opcode, &decoded.operands)
    }
}

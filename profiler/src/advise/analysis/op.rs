//! One instruction, with the registers and flags that it reads and writes.

use avrhash_sim_core::isa::{Control, Effect, Operand, Style, Term};
use avrhash_sim_core::{Flow, InstructionClass};

/// Registers and flags, a bit for each.
pub type Set = u64;
pub const SLOTS: usize = Set::BITS as usize;
const FIRST_FLAG: u8 = 48;
pub const EVERYTHING: Set = Set::MAX;
pub const REGISTERS: Set = (1 << FIRST_FLAG) - 1;
pub const FLAGS: Set = !REGISTERS;

/// The place of a flag in a [`Set`]. That of a register is its number.
pub fn flag_slot(flag: u8) -> u8 {
    FIRST_FLAG + flag % 16
}

pub fn only(slot: u8) -> Set {
    1 << slot
}

pub fn set_of(slots: impl IntoIterator<Item = u8>) -> Set {
    slots.into_iter().fold(0, |set, slot| set | only(slot))
}

pub fn members(set: Set) -> impl Iterator<Item = u8> {
    let rests = std::iter::successors(Some(set), |rest| Some(rest & rest.wrapping_sub(1)));
    let rests = rests.take_while(|&rest| rest != 0);
    rests.map(|rest| rest.trailing_zeros() as u8)
}

pub struct Op {
    pub address: u32,
    pub effect: Effect,
    pub reads: Set,
    pub writes: Set,
    /// From data space or program space.
    pub loads: usize,
    /// It may read anything and change anything, as a system call does.
    pub is_wild: bool,
    pub moves_stack: bool,
    /// It copies the stack pointer, so that others can point into the stack.
    pub reveals_stack: bool,
}

impl Op {
    pub fn new(address: u32, mut effect: Effect, style: &Style) -> Self {
        // A call of the next instruction only takes stack space.
        if matches!(effect.flow, Flow::Call { target, .. } if target == Some(effect.next)) {
            effect.flow = Flow::Next;
        }
        let (mut sources, mut reads, mut loads) = (Vec::<Set>::new(), 0, 0);
        let of = |sources: &[Set], operand| match operand {
            Operand::Constant(_) => 0,
            Operand::Term(term) => sources[term as usize],
        };
        for term in &effect.terms {
            sources.push(match *term {
                Term::Register(register) => only(register),
                Term::Flag(flag) => only(flag_slot(flag)),
                Term::IsZero(a) => of(&sources, a),
                Term::Binary(_, a, b) => of(&sources, a) | of(&sources, b),
                Term::Load(_, address) | Term::LoadProgram(address) => {
                    (reads, loads) = (reads | of(&sources, address), loads + 1);
                    0
                }
            });
        }
        let (mut writes, mut copied) = (0, 0);
        for (slot, value) in outputs(&effect) {
            writes |= only(slot);
            reads |= of(&sources, value);
            if style.general_registers.contains(&slot) {
                copied |= of(&sources, value);
            }
        }
        for &(_, address, value) in &effect.stores {
            reads |= of(&sources, address) | of(&sources, value);
            copied |= of(&sources, value);
        }
        if let Some(Control::TakenIf(value) | Control::Goto(value)) = effect.control {
            reads |= of(&sources, value);
        }
        let stack_pointer = only(style.stack_pointer);
        Self {
            address,
            reads,
            writes,
            loads,
            is_wild: effect.makes_request || effect.control.is_none(),
            moves_stack: writes & stack_pointer != 0,
            reveals_stack: copied & stack_pointer != 0,
            effect,
        }
    }

    /// What it writes, by slot.
    pub fn outputs(&self) -> impl Iterator<Item = (u8, Operand)> {
        outputs(&self.effect)
    }

    pub fn accesses(&self) -> usize {
        self.loads + self.effect.stores.len()
    }

    /// Whether it only does its work and goes on.
    pub fn is_plain(&self) -> bool {
        self.effect.flow == Flow::Next && !self.is_wild
    }

    fn is_stack_access(&self) -> bool {
        self.is_plain() && self.moves_stack && self.effect.class == InstructionClass::LoadStore
    }

    pub fn is_push(&self) -> bool {
        self.is_stack_access() && !self.effect.stores.is_empty()
    }

    pub fn is_pop(&self) -> bool {
        self.is_stack_access() && self.loads != 0
    }

    pub fn cycles(&self) -> u64 {
        self.effect.cycles.into()
    }

    pub fn bytes(&self) -> i64 {
        self.effect.length.into()
    }

    /// What must be right before it, given what must be after it.
    pub fn needs(&self, live_after: Set) -> Set {
        match self.is_wild {
            true => EVERYTHING,
            false => self.reads | (live_after & !self.writes),
        }
    }
}

fn outputs(effect: &Effect) -> impl Iterator<Item = (u8, Operand)> {
    let flags = effect.flags.iter();
    let flags = flags.map(|&(flag, value)| (flag_slot(flag), value));
    effect.registers.iter().copied().chain(flags)
}

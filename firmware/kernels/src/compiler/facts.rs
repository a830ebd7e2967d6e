//! What an instruction costs and changes, and which registers it takes.
//!
//! None of that is written here. A sample of each form goes to the simulator's own encoder,
//! decoder and `execute`, once.

use std::sync::{Mutex, OnceLock, PoisonError};

use avrhash_isa_avr::AVR;
use avrhash_isa_msp430::MSP430;
use avrhash_sim_core::{Explainer, Explanation};

use super::target::Registers;
use super::{Instruction, Op, Operand, Register, Symbol, Target};

const KINDS: usize = 10;
/// A sample's registers, for each operand.
const SAMPLES: [[u8; 2]; 2] = [[24, 22], [10, 11]];
const AVR_SAMPLE_POINTER: u8 = 30;

/// The facts of one form: a mnemonic with one kind of operand in each place.
#[derive(Debug, Clone, Copy)]
pub struct Facts {
    /// Its cycles, if it does not branch.
    pub cycles: u32,
    /// Its size.
    pub bytes: u32,
    /// Whether it may branch or skip.
    pub branches: bool,
    /// Whether it changes the register that each operand names.
    pub writes: [bool; 2],
    /// The registers that it changes without naming them.
    pub also_writes: Registers,
    /// The registers that each operand may name.
    pub allowed: [Registers; 2],
    /// The flags that it reads, a bit each.
    pub flags_read: u16,
    /// The flags that it writes.
    pub flags_written: u16,
}

impl<R: Copy> Instruction<R> {
    /// Its facts on `target`'s reference chip.
    ///
    /// # Panics
    /// If the target has no such form, which is a mistake in a generator.
    pub fn facts(&self, target: Target) -> &'static Facts {
        static KNOWN: [[[OnceLock<Facts>; KINDS * KINDS]; Op::COUNT]; 2] =
            [const { [const { [const { OnceLock::new() }; KINDS * KINDS] }; Op::COUNT] }; 2];
        let [first, second] = self.operands.map(|operand| kind(target, operand));
        KNOWN[target as usize][self.op as usize][KINDS * first + second].get_or_init(|| {
            let sample = Instruction {
                op: self.op,
                operands: [0, 1].map(|place| sample(target, place, self.operands[place])),
            };
            learn(target, sample)
        })
    }
}

/// Operands of one kind cost the same.
fn kind<R>(target: Target, operand: Operand<R>) -> usize {
    match operand {
        Operand::None => 0,
        Operand::Register(_) => 1,
        Operand::Number(-1 | 0 | 1 | 2 | 4 | 8 | 0xffff) => 2,
        Operand::Number(_) | Operand::Low(_) | Operand::High(_) if target == Target::Avr => 2,
        Operand::Number(_) | Operand::Low(_) | Operand::High(_) | Operand::Address(_) => 3,
        Operand::Label(_) => 4,
        Operand::Static(_) => 5,
        Operand::Indirect(_) => 6,
        Operand::Displaced(..) => 7,
        Operand::Next(_) => 8,
        Operand::Previous(_) => 9,
    }
}

fn sample<R: Copy>(target: Target, place: usize, operand: Operand<R>) -> Operand<Register> {
    let register = match target {
        Target::Avr if operand.is_memory() => AVR_SAMPLE_POINTER,
        _ => SAMPLES[target as usize][place],
    };
    match (kind(target, operand), operand.map(|_| Register(register))) {
        (2, _) => Operand::Number(1),
        (3, _) => Operand::Number(100),
        (_, Operand::Label(_)) => Operand::Label(".+2"),
        (_, Operand::Static(_)) => Operand::Static(Symbol("0x1200", 0)),
        (_, Operand::Displaced(pointer, _)) => Operand::Displaced(pointer, 2),
        (_, operand) => operand,
    }
}

fn explain(target: Target, instruction: Instruction<Register>) -> Option<Explanation> {
    static EXPLAINERS: Mutex<[Option<Explainer>; 2]> = Mutex::new([None, None]);
    let mut explainers = EXPLAINERS.lock().unwrap_or_else(PoisonError::into_inner);
    let explainer = &mut explainers[target as usize];
    if explainer.is_none() {
        *explainer = match target {
            Target::Avr => Explainer::new(&AVR, Some("atmega128")),
            Target::Msp430 => Explainer::new(&MSP430, Some("msp430f1611")),
        };
    }
    // Each macro stands for the instruction in it that touches its operands.
    let [first, second] = instruction.operands;
    let text = match instruction.op {
        Op::LoadFlash => instruction.text(target).replace("load_flash", "elpm"),
        Op::SelectFlash | Op::ResumeFlash => {
            let text = Instruction::new(Op::Ldi, second, 1).text(target);
            return explainer.as_mut()?.explain(&text).pop();
        }
        Op::ReleaseFlash => Instruction::new(Op::Out, 0x3b, first).text(target),
        _ => instruction.text(target),
    };
    let explanation = explainer.as_mut()?.explain(&text).pop()?;
    explanation.disassembly.is_some().then_some(explanation)
}

fn learn(target: Target, sample: Instruction<Register>) -> Facts {
    let explanation = explain(target, sample);
    let cost = |it: &Explanation| it.timings.first()?.cost.clone();
    let Some((cost, explanation)) = explanation.and_then(|it| Some((cost(&it)?, it))) else {
        panic!("{target:?} has no `{}`", sample.text(target));
    };

    let written = explanation.registers_written.iter();
    let written = written.filter_map(|&index| 1u32.checked_shl(index.into()));
    let written = written.fold(0, |all, register| all | register) & target.general_registers();
    let named = sample.operands.map(|operand| {
        let registers = if target == Target::Avr { 3 } else { 1 };
        operand.register().map_or(0, |low| registers << low.0)
    });
    let allowed = [0, 1].map(|place| {
        let accepts = |&number: &u8| {
            let mut trial = sample;
            trial.operands[place] = trial.operands[place].map(|_| Register(number));
            trial.operands[place].register().is_some() && explain(target, trial).is_some()
        };
        let candidates = (0..32).filter(|number| target.general_registers() >> number & 1 == 1);
        candidates.filter(accepts).map(|number| 1 << number).sum()
    });
    let flags_written = explanation.flags_written.iter();
    Facts {
        cycles: cost.cycles,
        bytes: cost.bytes,
        branches: cost.taken_cycles.is_some(),
        writes: named.map(|registers| registers & written != 0),
        also_writes: written & !(named[0] | named[1]),
        allowed,
        flags_read: explanation.flags_read.iter().map(|it| 1 << it.bit).sum(),
        flags_written: flags_written.map(|(flag, _)| 1 << flag.bit).sum(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn facts(target: Target, op: Op, operands: [Operand<()>; 2]) -> &'static Facts {
        Instruction { op, operands }.facts(target)
    }

    #[test]
    fn the_avr_manual_comes_through() {
        let register = Operand::Register(());
        let mul = facts(Target::Avr, Op::Mul, [register; 2]);
        assert_eq!(
            (mul.cycles, mul.writes, mul.also_writes),
            (2, [false; 2], 3)
        );
        let andi = facts(Target::Avr, Op::Andi, [register, Operand::Number(15)]);
        assert_eq!((andi.allowed[0], andi.writes[0]), (0xffff_0000, true));
        let ldd = facts(Target::Avr, Op::Ldd, [register, Operand::Displaced((), 9)]);
        assert_eq!(
            (ldd.allowed[1], ldd.writes),
            (1 << 28 | 1 << 30, [true, false])
        );
        let ror = facts(Target::Avr, Op::Ror, [register, Operand::None]);
        assert_eq!(ror.flags_read, 1);
    }

    #[test]
    fn the_msp430_has_a_cost_for_each_addressing_mode() {
        let (register, memory) = (Operand::Register(()), Operand::Displaced((), 6));
        let cycles = |operands| facts(Target::Msp430, Op::Xor, operands).cycles;
        assert_eq!(cycles([register, Operand::Number(8)]), 1);
        assert_eq!(cycles([register, Operand::Number(9)]), 2);
        assert_eq!(cycles([register, memory]), 3);
        assert_eq!(cycles([memory, register]), 4);
    }
}

//! Runs code on bits that are only moved about, to see where each ends up.

use avrhash_sim_core::isa::{Control, Operand, Operator, Term};
use rustc_hash::FxHashMap;

use crate::advise::analysis::Survey;
use crate::advise::analysis::op::{REGISTERS, SLOTS, Set, flag_slot, only, set_of};

/// 0, 1, or a bit of the input. Its lowest bit negates it.
pub type Bit = u16;
type Bits = [Bit; 32];
/// Computed from several bits.
const MIXED: Bit = Bit::MAX;

/// Enough for a shift by any fixed count, and for each unit of a count that is given.
const MOST_STEPS: u32 = 400;
const STEPS_PER_COUNT: u32 = 24;
/// Any address would do that a pointer of one byte can hold.
const TOP: u32 = 0xf0;
const LOWEST: u32 = 0x60;

/// Where code is told how far to shift.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Counter {
    Nowhere,
    Register(u8),
    Stack,
}

pub struct Outcome {
    slots: [Bits; SLOTS],
    /// The bits of a register.
    pub width: usize,
    pub changed: Set,
    /// The registers in the order in which they were first written.
    pub order: Vec<u8>,
    pub cycles: u64,
    /// The address at which it ended.
    pub exit: u32,
}

impl Outcome {
    /// The bits of these registers, the lowest first: as they were, and as they are.
    pub fn bits<'a>(&'a self, registers: &'a [u8]) -> impl Iterator<Item = (Bit, Bit)> + 'a {
        let of = move |&slot: &u8| {
            (0..self.width).map(move |at| (input(slot, at), self.slots[usize::from(slot)][at]))
        };
        registers.iter().flat_map(of)
    }

    pub fn constant(&self, slot: u8) -> Option<u32> {
        known(&self.slots[usize::from(slot)])
    }
}

/// Runs from the instruction `first` for as long as the address `is_within`. `None` if the code
/// branches on its input, or reaches any memory but its own stack.
pub fn run(
    survey: &Survey,
    first: usize,
    is_within: &dyn Fn(u32) -> bool,
    (counter, count): (Counter, u32),
) -> Option<Outcome> {
    let style = &survey.style;
    let width = style.convention.register_mask.count_ones() as usize;
    let mut wires = Wires {
        slots: std::array::from_fn(|slot| {
            let bits = if only(slot as u8) & REGISTERS == 0 {
                1
            } else {
                width
            };
            std::array::from_fn(|at| if at < bits { input(slot as u8, at) } else { 0 })
        }),
        stack: FxHashMap::default(),
    };
    wires.slots[usize::from(style.stack_pointer)] = constant(TOP - style.stack_bias);
    if let Some(zero) = style.convention.zero {
        wires.slots[usize::from(zero)] = constant(0);
    }
    let mut before = wires.slots;
    match counter {
        Counter::Register(register) => {
            wires.slots[usize::from(register)] = constant(count);
            // The zero register is to end as 0, whatever it counts from.
            if style.convention.zero != Some(register) {
                before = wires.slots;
            }
        }
        Counter::Stack => wires.store(TOP, 2, &constant(count)),
        Counter::Nowhere => {}
    }

    let (mut at, mut cycles, mut order) = (first, 0, Vec::new());
    for _ in 0..MOST_STEPS + STEPS_PER_COUNT * count.min(64) {
        let (next, spent) = wires.step(survey, at)?;
        cycles += u64::from(spent);
        for &(register, _) in &survey.code.ops[at].effect.registers {
            if !order.contains(&register) {
                order.push(register);
            }
        }
        if !is_within(next) {
            let differs = |&slot: &u8| wires.slots[usize::from(slot)] != before[usize::from(slot)];
            return Some(Outcome {
                changed: set_of((0..SLOTS as u8).filter(differs)),
                slots: wires.slots,
                exit: next,
                width,
                order,
                cycles,
            });
        }
        at = survey.code.op_at(next)?;
    }
    None
}

struct Wires {
    slots: [Bits; SLOTS],
    stack: FxHashMap<u32, [Bit; 8]>,
}

impl Wires {
    /// Returns where the instruction leads, and its cycles.
    fn step(&mut self, survey: &Survey, at: usize) -> Option<(u32, u8)> {
        let op = &survey.code.ops[at];
        let effect = Some(&op.effect).filter(|_| !op.is_wild)?;
        let mut terms = vec![None; effect.terms.len()];
        let mut value = |operand| self.value(&effect.terms, &mut terms, operand);
        for (at, term) in (0..).zip(&effect.terms) {
            if matches!(term, Term::Load(..) | Term::LoadProgram(_)) {
                value(Operand::Term(at))?;
            }
        }
        let went = match effect.control? {
            Control::TakenIf(it) if known(&value(it)?)? != 0 => (
                effect.flow.target().unwrap_or(effect.next),
                effect.taken_cycles,
            ),
            Control::Goto(target) => (known(&value(target)?)?, effect.cycles),
            _ => (effect.next, effect.cycles),
        };
        let (mut stores, mut outputs) = (Vec::new(), Vec::new());
        for &(width, address, stored) in &effect.stores {
            let address = known(&value(address)?).filter(|it| (LOWEST..TOP).contains(it))?;
            stores.push((address, width as u32, value(stored)?));
        }
        for (slot, output) in op.outputs() {
            let is_needed = (survey.live.after[at] | REGISTERS) & only(slot) != 0;
            outputs.push((
                slot,
                if is_needed {
                    value(output)?
                } else {
                    [MIXED; 32]
                },
            ));
        }
        stores
            .iter()
            .for_each(|(address, bytes, bits)| self.store(*address, *bytes, bits));
        outputs
            .into_iter()
            .for_each(|(slot, bits)| self.slots[usize::from(slot)] = bits);
        Some(went)
    }

    fn store(&mut self, address: u32, bytes: u32, bits: &Bits) {
        self.stack
            .extend((address..address + bytes).zip(bits.as_chunks().0.iter().copied()));
    }

    fn value(&self, terms: &[Term], found: &mut [Option<Bits>], operand: Operand) -> Option<Bits> {
        let at = match operand {
            Operand::Constant(number) => return Some(constant(number)),
            Operand::Term(at) => at as usize,
        };
        if found[at].is_some() {
            return found[at];
        }
        let mut value = |operand| self.value(terms, found, operand);
        let bits = match terms[at] {
            Term::Register(register) => self.slots[usize::from(register)],
            Term::Flag(flag) => self.slots[usize::from(flag_slot(flag))],
            Term::Load(width, address) => {
                let (address, mut bits) = (known(&value(address)?)?, constant(0));
                for (offset, byte) in (0..width as u32).zip(bits.as_chunks_mut().0) {
                    *byte = *self.stack.get(&address.wrapping_add(offset))?;
                }
                bits
            }
            Term::LoadProgram(_) => return None,
            Term::IsZero(a) => {
                let mut bits = constant(0);
                bits[0] = value(a)?.into_iter().map(not).fold(1, and);
                bits
            }
            Term::Binary(operator, a, b) => apply(operator, &value(a)?, &value(b)?),
        };
        found[at] = Some(bits);
        found[at]
    }
}

fn input(slot: u8, at: usize) -> Bit {
    2 + 2 * (32 * Bit::from(slot) + at as Bit)
}

fn constant(number: u32) -> Bits {
    std::array::from_fn(|at| (number >> at & 1) as Bit)
}

fn known(bits: &Bits) -> Option<u32> {
    (bits.iter().rev()).try_fold(0, |number, &bit| {
        (bit <= 1).then_some(number << 1 | u32::from(bit))
    })
}

fn not(a: Bit) -> Bit {
    if a == MIXED { a } else { a ^ 1 }
}

fn and(a: Bit, b: Bit) -> Bit {
    match (a, b) {
        (0, _) | (_, 0) => 0,
        (1, other) | (other, 1) => other,
        _ if a == b => a,
        _ if a == not(b) => 0,
        _ => MIXED,
    }
}

fn or(a: Bit, b: Bit) -> Bit {
    not(and(not(a), not(b)))
}

fn xor(a: Bit, b: Bit) -> Bit {
    or(and(a, not(b)), and(not(a), b))
}

fn add(a: &Bits, b: &Bits, mut carry: Bit) -> Bits {
    std::array::from_fn(|at| {
        let (a, b, sum) = (a[at], b[at], xor(xor(a[at], b[at]), carry));
        carry = or(and(a, b), and(xor(a, b), carry));
        sum
    })
}

fn apply(operator: Operator, a: &Bits, b: &Bits) -> Bits {
    let each = |gate: fn(Bit, Bit) -> Bit| std::array::from_fn(|at| gate(a[at], b[at]));
    let moved = |by: isize| {
        std::array::from_fn(|at| a.get(at.wrapping_add_signed(by)).copied().unwrap_or(0))
    };
    match (operator, known(a), known(b)) {
        (_, Some(a), Some(b)) => constant(operator.apply(a, b)),
        (Operator::And, ..) => each(and),
        (Operator::Or, ..) => each(or),
        (Operator::Xor, ..) => each(xor),
        (Operator::Add, ..) => add(a, b, 0),
        (Operator::Sub, ..) => add(a, &b.map(not), 1),
        (Operator::Shl, _, Some(by)) => moved(-((by % 32) as isize)),
        (Operator::Shr, _, Some(by)) => moved((by % 32) as isize),
        _ => [MIXED; 32],
    }
}

//! Runs one instruction on sums.

use avrhash_sim_core::isa::{Control, Operand, Operator, Term, Width};

use super::Survey;
use super::memory::{Base, Cell, Place};
use super::op::{SLOTS, Set, flag_slot, members, only, set_of};
use super::state::{Access, Fact, JUNK, State};
use super::sums::{Sum, Sums, Unknown};

/// What evaluating any instruction needs.
pub struct Evaluator<'a> {
    pub survey: &'a Survey<'a>,
    pub sums: Sums,
    /// The stack pointer when a function is called.
    pub stack: Sum,
    /// The greatest value of each slot.
    limits: [u32; SLOTS],
    modulus: i32,
}

impl<'a> Evaluator<'a> {
    pub fn new(survey: &'a Survey<'a>) -> Self {
        let program = survey.machine.program();
        let mut limits =
            std::array::from_fn(|slot| if slot < flag_slot(0).into() { 0xff } else { 1 });
        for register in program.registers().registers {
            limits[usize::from(register.index)] = (1 << register.bits) - 1;
        }
        // The stack is aligned as a register is wide.
        let alignment = survey.style.convention.register_mask.count_ones() / 8;
        let mut sums = Sums::new();
        let stack = sums.unknown(Unknown::Stack, 0xffff / alignment);
        Self {
            stack: sums.add(Sum::of(0), alignment.into(), stack),
            // Places that differ in the low bits of their addresses differ on any chip.
            modulus: if program.device().ram.end <= 0x100 {
                0x100
            } else {
                0x1_0000
            },
            survey,
            sums,
            limits,
        }
    }

    pub fn any(&mut self, slot: u8, unknown: Unknown) -> Sum {
        self.sums.unknown(unknown, self.limits[usize::from(slot)])
    }

    pub fn given(&mut self, slot: u8) -> Sum {
        self.any(slot, Unknown::Given(slot))
    }

    /// Gives these slots values of which nothing is known.
    pub fn clobber(&mut self, state: &mut State, op: usize, slots: Set) {
        let live = self.survey.live.after[op];
        for slot in members(slots) {
            state.slots[usize::from(slot)] = match live & only(slot) {
                0 => JUNK,
                _ => self.any(slot, Unknown::Made(op, !u32::from(slot))),
            };
        }
    }

    fn place(&mut self, address: Sum, width: Width) -> Place {
        let (modulus, low) = (self.modulus, self.sums.modulo(address, self.modulus.into()));
        let mut offset = low.constant as i32;
        let base = match low.shape {
            0 => Base::Fixed,
            shape if shape == self.stack.shape => Base::Frame,
            shape if self.sums.is_given(low) => Base::Argument(shape),
            shape => Base::Other(shape),
        };
        if base == Base::Frame {
            // Frames are far larger than the arguments above them.
            let most = modulus / 4;
            offset = (offset - self.survey.style.stack_bias as i32 - most).rem_euclid(modulus);
            offset += most - modulus;
        }
        Place {
            base,
            offset,
            bytes: width as i32,
            address,
            modulus,
        }
    }

    pub fn top(&mut self, state: &State) -> Option<i32> {
        let style = &self.survey.style;
        let pointer = state.slots[usize::from(style.stack_pointer)];
        let bias = Sum::of(style.stack_bias.into());
        let top = self.sums.add(pointer, 1, bias);
        let top = self.place(top, Width::Byte);
        (top.base == Base::Frame).then_some(top.offset)
    }

    /// Runs an instruction. Also returns the condition of a branch.
    pub fn run(&mut self, index: usize, state: &mut State) -> (Fact, Option<Sum>) {
        let survey = self.survey;
        let (op, live) = (&survey.code.ops[index], survey.live.after[index]);
        let mut run = Run {
            evaluator: self,
            state,
            index,
            terms: vec![None; op.effect.terms.len()],
            fact: Fact::default(),
        };
        for (at, term) in (0..).zip(&op.effect.terms) {
            if matches!(term, Term::Load(..)) {
                run.value(Operand::Term(at));
            }
        }
        let condition = match op.effect.control {
            Some(Control::TakenIf(condition)) => Some(run.value(condition)),
            _ => None,
        };
        let outputs = op.outputs().map(|(slot, value)| match live & only(slot) {
            0 => (slot, JUNK),
            _ => (slot, run.value(value)),
        });
        let outputs: Vec<_> = outputs.collect();
        for &(width, address, value) in &op.effect.stores {
            run.store(width, address, value);
        }
        let mut fact = run.fact;
        for (slot, value) in outputs {
            if std::mem::replace(&mut state.slots[usize::from(slot)], value) == value
                && value != JUNK
            {
                fact.unchanged |= only(slot);
                fact.has_constant |= value.known().is_some();
            }
        }
        if op.is_wild {
            self.clobber(state, index, survey.wild_changes(op));
            state.cells.retain(|cell| cell.is_saved);
        }
        if op.moves_stack || !op.effect.stores.is_empty() {
            fact.top = self.top(state);
            // An interrupt may overwrite what lies beyond the top.
            let is_safe =
                |place: &Place| place.base != Base::Frame || Some(place.offset) >= fact.top;
            state.cells.retain(|cell| is_safe(&cell.place));
        }
        (fact, condition)
    }
}

/// One instruction under way.
struct Run<'a, 'b> {
    evaluator: &'a mut Evaluator<'b>,
    state: &'a mut State,
    index: usize,
    terms: Vec<Option<Sum>>,
    fact: Fact,
}

impl Run<'_, '_> {
    fn value(&mut self, operand: Operand) -> Sum {
        let at = match operand {
            Operand::Constant(number) => return Sum::of(number.into()),
            Operand::Term(at) => at,
        };
        if let Some(known) = self.terms[at as usize] {
            return known;
        }
        let fresh = Unknown::Made(self.index, at);
        let value = match self.evaluator.survey.code.ops[self.index].effect.terms[at as usize] {
            Term::Register(register) => self.slot(register, fresh),
            Term::Flag(flag) => self.slot(flag_slot(flag), fresh),
            Term::Load(width, address) => self.load(width, address, fresh),
            Term::LoadProgram(_) => self.evaluator.sums.unknown(fresh, 0xff),
            Term::IsZero(a) => {
                let a = self.value(a);
                self.evaluator.sums.is_zero(a)
            }
            Term::Binary(operator, a, b) => self.binary(operator, a, b),
        };
        *self.terms[at as usize].insert(value)
    }

    fn binary(&mut self, operator: Operator, a: Operand, b: Operand) -> Sum {
        let (a, b) = (self.value(a), self.value(b));
        self.evaluator.sums.apply(operator, a, b)
    }

    fn slot(&mut self, slot: u8, fresh: Unknown) -> Sum {
        match self.state.slots[usize::from(slot)] {
            value if value != JUNK && self.evaluator.survey.shared & only(slot) == 0 => value,
            _ => self.evaluator.any(slot, fresh),
        }
    }

    fn locate(&mut self, width: Width, address: Operand) -> (Place, bool) {
        let (address, survey) = (self.value(address), self.evaluator.survey);
        let place = self.evaluator.place(address, width);
        (place, survey.is_private(self.index, &place))
    }

    fn load(&mut self, width: Width, address: Operand, fresh: Unknown) -> Sum {
        let ((place, is_private), survey) = (self.locate(width, address), self.evaluator.survey);
        let is_pop = survey.code.ops[self.index].is_pop();
        let cell = self.state.cells.at(&place).copied().filter(|_| is_private);
        let value = match cell.filter(|cell| is_pop || !cell.is_saved) {
            Some(cell) => cell.value,
            None => (self.evaluator.sums).unknown(fresh, (1 << (8 * place.bytes)) - 1),
        };
        if is_private && cell.is_none() {
            self.state.cells.remember(Cell::plain(place, value));
        }
        let mask = Sum::of(survey.style.convention.register_mask.into());
        let holds = |&register: &u8| match self.state.slots[usize::from(register)] {
            JUNK => false,
            held => held == value || self.evaluator.sums.apply(Operator::And, held, mask) == value,
        };
        let candidates = survey
            .style
            .general_registers
            .clone()
            .filter(|_| cell.is_some());
        self.fact.holders = set_of(candidates.filter(holds)) & !survey.pinned;
        self.fact.has_constant |= value.known().is_some();
        let is_store = false;
        self.fact.accesses.push(Access {
            place,
            value,
            is_store,
            is_private,
        });
        value
    }

    fn store(&mut self, width: Width, address: Operand, value: Operand) {
        let ((place, is_private), value) = (self.locate(width, address), self.value(value));
        let survey = self.evaluator.survey;
        self.state.cells.disturb(&place);
        if is_private {
            let op = &survey.code.ops[self.index];
            let mut saved = members(op.reads & survey.saved).filter(|_| op.is_push());
            self.fact.saves_given = saved.any(|register| {
                let given = self.evaluator.given(register);
                let mask = Sum::of((1 << (8 * place.bytes)) - 1);
                self.evaluator.sums.apply(Operator::And, given, mask) == value
            });
            let is_hidden = op.is_push() && !survey.unit_of(self.index).reveals_stack;
            let is_saved = self.fact.saves_given || is_hidden;
            self.state.cells.remember(Cell {
                is_saved,
                is_owed: self.fact.saves_given,
                ..Cell::plain(place, value)
            });
        } else {
            // It may set off a peripheral that writes to memory.
            (self.state.cells).retain(|cell| cell.place.base == Base::Frame);
        }
        let is_store = true;
        self.fact.accesses.push(Access {
            place,
            value,
            is_store,
            is_private,
        });
    }
}

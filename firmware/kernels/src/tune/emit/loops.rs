//! Loops: their counters, and pointers that must end each pass as they began it.

use super::pointers::{Pass, State, X, Y, Z};
use super::{Code, Line};
use crate::compiler::{Instruction, Op, Operand, Register, Symbol, Target, emit};
use crate::tune::structure::{Anchor, Origin, Place};

/// Between blocks, an AVR has no value in these.
const SCRATCH: [Register; 3] = [Register(0), Register(1), Register(24)];
/// What one byte counts.
const MOST_PASSES: usize = 256;
/// How far back a branch and a relative jump reach, in bytes.
const BRANCH_REACH: u32 = 126;
const JUMP_REACH: u32 = 4090;
const MSP430_JUMP_REACH: u32 = 1020;
/// It stands for the label of the loop that goes with an instruction.
pub const LABEL: &str = "?";

impl Pass<'_> {
    /// Runs from the line that opens a loop to the one that closes it.
    pub(super) fn repeat(&mut self, index: usize, times: usize, counter: Option<u8>) {
        let (open, depth) = (self.now, self.passes.len());
        let mut nesting = 0;
        let closes = |line: &Line| {
            nesting += i32::from(matches!(line, Line::Open { .. }))
                - i32::from(matches!(line, Line::Close));
            nesting == 0
        };
        let close = open + self.lines[open..].iter().position(closes).unwrap_or(0);

        let head = self.rehearse(close);
        self.conform(&head);
        let counters = self.set_counters(times, counter.map(Register));
        self.add(Code::Start(index));
        let start = self.costs.bytes;
        self.passes.push(times as u64);
        self.pass(close);
        self.conform(&head);
        for (place, &counter) in counters.iter().enumerate() {
            let stacked = &SCRATCH[..if counter.is_some() { 0 } else { place + 1 }];
            stacked.iter().for_each(|&it| emit!(self, Pop, it));
            emit!(self, Dec, counter.unwrap_or(SCRATCH[place].into()));
            stacked.iter().rev().for_each(|&it| emit!(self, Push, it));
            self.branch_back(index, self.costs.bytes - start);
            self.passes.truncate(depth);
        }
        counters
            .iter()
            .filter(|it| it.is_none())
            .for_each(|_| emit!(self, Pop, SCRATCH[0]));
        self.state.retain(|anchor| anchor.depth() != Some(depth));
    }

    /// Returns each limb of the counter, the lowest first. `None` is on top of the stack.
    fn set_counters(
        &mut self,
        times: usize,
        register: Option<Register>,
    ) -> Vec<Option<Operand<Register>>> {
        if self.target == Target::Msp430 {
            // It has a slot in the frame, as a pointer would, for each depth.
            let mut name = Origin::Computed.anchor();
            name.strides[self.passes.len()] = 1;
            let counter = register.map_or_else(|| self.slot(name)[0], Operand::from);
            emit!(self, Mov, counter, i32::from(times as u16));
            return vec![Some(counter)];
        }
        let register = register.filter(|_| times <= MOST_PASSES);
        let counts = [times.div_ceil(MOST_PASSES), times];
        let set = |&count: &usize| {
            emit!(self, Ldi, SCRATCH[2], count as u8);
            match register {
                Some(counter) => emit!(self, Mov, counter, SCRATCH[2]),
                None => emit!(self, Push, SCRATCH[2]),
            }
            register.map(Operand::from)
        };
        counts[usize::from(times <= MOST_PASSES)..]
            .iter()
            .map(set)
            .collect()
    }

    /// Runs the body, and moves the loop's anchors on. That only changes what pointers mean.
    fn pass(&mut self, close: usize) {
        let depth = self.passes.len() - 1;
        self.now += 1;
        self.run(close);
        for place in self
            .state
            .held
            .iter_mut()
            .flatten()
            .chain(&mut self.state.saved)
        {
            place.offset -= i32::from(place.anchor.strides[depth]);
        }
    }

    /// The state in which a pass leaves the pointers, and so the one to start from.
    fn rehearse(&mut self, close: usize) -> State {
        let (open, depth) = (self.now, self.passes.len());
        let before = (
            self.state.clone(),
            self.code.len(),
            self.costs,
            self.slots.len(),
        );
        let mut own: Vec<Place> = Vec::new();
        for place in self.lines[open..close]
            .iter()
            .filter_map(|line| line.place())
        {
            let anchor = place.anchor.outside(depth + 1);
            if anchor.depth() == Some(depth) && own.iter().all(|it| it.anchor != anchor) {
                own.push(anchor.at(place.offset));
            }
        }
        self.state.saved.extend(&own);
        self.passes.push(1);
        self.pass(close);
        self.passes.pop();

        self.now = open;
        let mut head = std::mem::replace(&mut self.state, before.0);
        head.retain(|anchor| {
            self.is_needed(anchor) || Some(anchor) == self.state.held[Y].map(|it| it.anchor)
        });
        head.saved.retain(|it| it.anchor.depth() != Some(depth));
        own.retain(|place| {
            head.held
                .iter()
                .flatten()
                .all(|it| it.anchor != place.anchor)
        });
        head.saved.extend(own);
        head.page = None;
        self.code.truncate(before.1);
        self.costs = before.2;
        self.slots.truncate(before.3);
        head
    }

    fn conform(&mut self, head: &State) {
        for &place in &head.saved {
            if !self.state.saved.contains(&place) {
                let pointer = self.holder(place.anchor).unwrap_or(Z);
                self.aim_at(pointer, place);
                self.save_pointer(pointer, place);
            }
        }
        for pointer in [X, Z, Y] {
            head.held[pointer]
                .into_iter()
                .for_each(|place| self.aim_at(pointer, place));
        }
        self.state = head.clone();
    }

    fn branch_back(&mut self, index: usize, bytes: u32) {
        let (skip, op, to) = match (self.target, bytes) {
            (Target::Avr, ..=BRANCH_REACH) => (None, Op::Brne, LABEL.into()),
            (Target::Avr, ..=JUMP_REACH) => (Some(".+2"), Op::Rjmp, LABEL.into()),
            (Target::Avr, _) => (Some(".+4"), Op::Jmp, LABEL.into()),
            (_, ..=MSP430_JUMP_REACH) => (None, Op::Jne, LABEL.into()),
            _ => (Some(".+6"), Op::Br, Operand::Address(Symbol(LABEL, 0))),
        };
        if let Some(past) = skip {
            self.add(Code::Run(
                Instruction::new(self.target.either(Op::Breq, Op::Jeq), past, ()),
                None,
            ));
        }
        self.add(Code::Jump(Instruction::new(op, to, ()), index));
    }
}

impl State {
    fn retain(&mut self, keeps: impl Fn(Anchor) -> bool) {
        self.held = self.held.map(|it| it.filter(|it| keeps(it.anchor)));
        self.saved.retain(|it| keeps(it.anchor));
    }
}

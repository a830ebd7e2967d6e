//! Gives each access a pointer. Y stays on the frame. X and Z are a cache of the other addresses,
//! which wait in the frame. An MSP430 has SP for Y, and two registers for the others.

use rustc_hash::FxHashMap;

use super::avr::POINTERS;
use super::choice::{Choice, reach};
use super::frame::Frame;
use super::{Code, Costs, Line};
use crate::compiler::{Assembler, Instruction, Op, Operand, Register, Symbol, Target, emit};
use crate::tune::convention::Convention;
use crate::tune::structure::{Anchor, DEEPEST, Origin, Place};

pub const X: usize = 0;
pub const Y: usize = 1;
pub const Z: usize = 2;

pub const CARRY: u16 = 1;

/// It stands for the address of the place that goes with an instruction.
pub const ADDRESS: Symbol = Symbol("?", 0);
/// The same, negated.
pub const NEGATED: Symbol = Symbol("-(?)", 0);

pub type Held = [Option<Place>; 3];

#[derive(Debug, Clone, Default)]
pub struct State {
    pub held: Held,
    /// What the frame holds of each anchor.
    pub saved: Vec<Place>,
    /// The table whose high address byte is in ZH.
    pub page: Option<Origin>,
}

pub struct Pass<'a> {
    pub target: Target,
    pub lines: &'a [Line],
    pub now: usize,
    pub state: State,
    pub lends_x: bool,
    /// Whether the carry is needed across the start of each line.
    pub carry_is_live: Vec<bool>,
    /// The last line that needs each anchor, or the end of the loops around that.
    last_uses: FxHashMap<Anchor, usize>,
    /// The anchors that have room in the frame, in order.
    pub slots: Vec<Anchor>,
    pub computed_is_flash: bool,
    /// The passes of each open loop.
    pub passes: Vec<u64>,
    pub code: Vec<Code>,
    pub costs: Costs,
}

/// What a block costs by itself, with the bytes of its frame.
pub fn estimate(target: Target, mut lines: Vec<Line>) -> (Costs, i32) {
    let frame = Frame::new(target, &lines, 0, 0);
    frame.resolve(&mut lines, 0);
    let mut pass = Pass::new(target, &lines, Vec::new());
    pass.state.held[Y] = Some(Origin::Frame.at(0));
    pass.state.saved = pass.last_uses.keys().map(|it| it.at(0)).collect();
    pass.run(lines.len());
    (pass.costs, frame.bytes)
}

impl Assembler<Register> for Pass<'_> {
    fn target(&self) -> Target {
        self.target
    }

    fn push(&mut self, instruction: Instruction<Register>) {
        self.add(Code::Run(instruction, None));
    }
}

impl<'a> Pass<'a> {
    pub fn new(target: Target, lines: &'a [Line], slots: Vec<Anchor>) -> Self {
        let (mut carry_is_live, mut last_uses) =
            (vec![false; lines.len() + 1], FxHashMap::default());
        let (mut ends, mut previous) = (Vec::new(), None);
        for (index, line) in lines.iter().enumerate().rev() {
            carry_is_live[index] = carry_is_live[index + 1];
            match line {
                Line::Run(instruction) => {
                    let facts = instruction.facts(target);
                    carry_is_live[index] &= facts.flags_written & CARRY == 0;
                    carry_is_live[index] |= facts.flags_read & CARRY != 0;
                }
                Line::Close => ends.push(index),
                Line::Open { .. } => _ = ends.pop(),
                _ => {}
            }
            if let Some(Place { anchor, .. }) = line.place()
                && previous.replace(anchor) != Some(anchor)
            {
                for depth in 0..=DEEPEST {
                    last_uses
                        .entry(anchor.outside(depth))
                        .or_insert(*ends.first().unwrap_or(&index));
                }
            }
        }
        Self {
            target,
            lines,
            now: 0,
            state: State::default(),
            lends_x: false,
            carry_is_live,
            last_uses,
            slots,
            computed_is_flash: false,
            passes: Vec::new(),
            code: Vec::with_capacity(lines.len() * 5 / 4),
            costs: Costs::default(),
        }
    }

    pub fn add(&mut self, code: Code) {
        if let Code::Run(instruction, _) | Code::Jump(instruction, _) = code {
            let facts = instruction.facts(self.target);
            self.costs.cycles += u64::from(facts.cycles) * self.passes.iter().product::<u64>();
            self.costs.bytes += facts.bytes;
        }
        self.code.push(code);
    }

    pub fn about(
        &mut self,
        place: Place,
        op: Op,
        first: impl Into<Operand<Register>>,
        second: impl Into<Operand<Register>>,
    ) {
        self.add(Code::Run(Instruction::new(op, first, second), Some(place)));
    }

    /// Runs up to a line.
    pub fn run(&mut self, end: usize) {
        let target = self.target;
        while self.now < end {
            match self.lines[self.now] {
                Line::Run(instruction) => {
                    if self.target == Target::Avr
                        && self.carry_is_live[self.now + 1]
                        && instruction.facts(self.target).flags_read & CARRY == 0
                        && !self.carry_is_live[self.now]
                    {
                        self.prepare_for_chain();
                    }
                    self.push(instruction);
                }
                Line::Load(register, place) => {
                    self.access(place, false, |at| target.load(Register(register), at))
                }
                Line::Store(place, register) => {
                    self.access(place, true, |at| target.store(at, Register(register)))
                }
                Line::With(op, register, place) => self.access(place, false, |at| {
                    Instruction::new(op, Register(register), at)
                }),
                Line::Within(op, place, source) => {
                    self.access(place, true, |at| Instruction::new(op, at, source))
                }
                Line::Point(place, low, high) => {
                    self.state.held = self
                        .state
                        .held
                        .map(|it| it.filter(|it| it.anchor.origin != Origin::Computed));
                    match target {
                        Target::Avr => self.point_avr(place, Register(low), high.map(Register)),
                        Target::Msp430 => self.point_msp430(place, Register(low)),
                    }
                }
                Line::Title(title) => self.add(Code::Title(title)),
                Line::Adopt(anchor, low) => self.adopt(anchor.at(0), low),
                Line::LendX(lends) => {
                    self.release(X);
                    self.lends_x = lends;
                }
                Line::Open {
                    index,
                    times,
                    counter,
                } => self.repeat(index, times, counter),
                Line::Close => {}
            }
            self.now += 1;
        }
    }

    fn access(
        &mut self,
        place: Place,
        is_written: bool,
        instruction: impl Fn(Operand<Register>) -> Instruction<Register>,
    ) {
        match self.target {
            Target::Avr => self.access_avr(place, instruction),
            Target::Msp430 => self.access_msp430(place, is_written, instruction),
        }
    }

    /// A pointer's register, or the low one of its pair.
    pub fn register(&self, pointer: usize) -> Register {
        Register(Convention::of(self.target).pointers[pointer])
    }

    fn copy(&mut self, pointer: usize, from: Register) {
        self.push(Instruction::new(
            self.target.either(Op::Movw, Op::Mov),
            self.register(pointer),
            from,
        ));
    }

    pub fn is_needed(&self, anchor: Anchor) -> bool {
        anchor.origin != Origin::Computed
            && self
                .last_uses
                .get(&anchor)
                .is_some_and(|&it| it >= self.now)
    }

    fn adopt(&mut self, place: Place, low: u8) {
        match [Z, X].into_iter().find(|&it| self.state.held[it].is_none()) {
            _ if !self.is_needed(place.anchor) => {}
            Some(pointer) => {
                self.copy(pointer, Register(low));
                self.state.held[pointer] = Some(place);
            }
            None => self.save(Register(low), place),
        }
    }

    pub fn holder(&self, anchor: Anchor) -> Option<usize> {
        [Y, Z, X]
            .into_iter()
            .find(|&it| self.state.held[it].is_some_and(|it| it.anchor == anchor))
    }

    pub fn aim_at(&mut self, pointer: usize, place: Place) {
        self.aim(
            place.anchor,
            Choice {
                pointer,
                low: place.offset,
                high: place.offset,
            },
        );
    }

    /// Makes a pointer hold an anchor, at whichever offset that has. The carry stays as it is.
    pub fn bring(&mut self, pointer: usize, anchor: Anchor) {
        self.aim(
            anchor,
            Choice {
                pointer,
                low: i32::MIN,
                high: i32::MAX,
            },
        );
    }

    pub fn aim(&mut self, anchor: Anchor, choice: Choice) {
        let Choice { pointer, low, high } = choice;
        let register = self.register(pointer);
        let offset = if let Some(held) = self.state.held[pointer].filter(|it| it.anchor == anchor) {
            held.offset
        } else if anchor.is_symbol() {
            self.release(pointer);
            let (op, parts) = self.target.either(
                (
                    Op::Ldi,
                    &[Operand::Low(ADDRESS), Operand::High(ADDRESS)][..],
                ),
                (Op::Mov, &[Operand::Address(ADDRESS)]),
            );
            for (half, &part) in (0..).zip(parts) {
                self.about(anchor.at(high), op, Register(register.0 + half), part);
            }
            high
        } else if let Some(other) = self.holder(anchor) {
            self.release(pointer);
            self.copy(pointer, self.register(other));
            self.state.held[other].map_or(0, |it| it.offset)
        } else if let Some(&saved) = self.state.saved.iter().find(|it| it.anchor == anchor) {
            self.release(pointer);
            for (half, slot) in (0..).zip(self.slot(anchor)) {
                self.push(self.target.load(Register(register.0 + half), slot));
            }
            saved.offset
        } else {
            // A loop is about to begin, and its pointer starts as the one around it.
            let depth = anchor
                .depth()
                .expect("an address that is needed is never dropped");
            self.aim(anchor.outside(depth), choice);
            let start = self.state.held[pointer].map_or(0, |it| it.offset);
            self.release(pointer);
            start
        };
        let wanted = offset.clamp(low, high);
        match self.target {
            Target::Avr => POINTERS[pointer].advance(self, (wanted - offset) as isize),
            Target::Msp430 if wanted != offset => emit!(self, Add, register, wanted - offset),
            Target::Msp430 => {}
        }
        self.state.held[pointer] = Some(anchor.at(wanted));
    }

    /// Empties a pointer, and saves what would else be lost.
    pub fn release(&mut self, pointer: usize) {
        self.state.page = self.state.page.filter(|_| pointer != Z);
        if let Some(place) = self.state.held[pointer].take()
            && self.is_needed(place.anchor)
            && !place.anchor.is_symbol()
            && self.holder(place.anchor).is_none()
            && self.state.saved.iter().all(|it| it.anchor != place.anchor)
        {
            self.save_pointer(pointer, place);
        }
    }

    pub fn save_pointer(&mut self, pointer: usize, place: Place) {
        self.save(self.register(pointer), place);
    }

    fn save(&mut self, low: Register, place: Place) {
        for (half, slot) in (0..).zip(self.slot(place.anchor)) {
            self.push(self.target.store(slot, Register(low.0 + half)));
        }
        self.state.saved.retain(|it| it.anchor != place.anchor);
        self.state.saved.push(place);
    }

    /// The limbs in which an anchor is saved, once Y reaches them.
    pub fn slot(&mut self, anchor: Anchor) -> Vec<Operand<Register>> {
        let index = self
            .slots
            .iter()
            .position(|&it| it == anchor)
            .unwrap_or_else(|| {
                self.slots.push(anchor);
                self.slots.len() - 1
            });
        let place = Origin::Frame.at(2 * index as i32);
        if self.target == Target::Avr {
            self.aim(
                place.anchor,
                Choice {
                    pointer: Y,
                    low: reach(Y, place.plus(1)).0,
                    high: place.offset,
                },
            );
        }
        let first = (place.offset - self.state.held[Y].map_or(0, |it| it.offset)) as usize;
        let limbs = (first..first + 2).step_by(self.target.limb_bytes());
        limbs
            .map(|it| Operand::Displaced(self.register(Y), it))
            .collect()
    }
}

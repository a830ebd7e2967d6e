//! Gives each access a pointer. Y stays on the frame. X and Z are a cache of the other addresses,
//! which wait in the frame.

use rustc_hash::FxHashMap;

use super::choice::{Choice, choose, displaces, reach};
use super::frame::Frame;
use super::{Code, Costs, Line};
use crate::compiler::function::SREG;
use crate::compiler::{
    Assembler, Instruction, Op, Operand, Pointer, Register, Symbol, Target, emit,
};
use crate::tune::structure::{Anchor, DEEPEST, Origin, Place};

pub const X: usize = 0;
pub const Y: usize = 1;
pub const Z: usize = 2;
const POINTERS: [Pointer; 3] = [Pointer::X, Pointer::Y, Pointer::Z];
const CARRY: u16 = 1;
const PAGE: u16 = 256;
/// It stands for the address of the place that goes with an instruction.
pub const ADDRESS: Symbol = Symbol("@", 0);
/// The same, negated.
pub const NEGATED: Symbol = Symbol("-(@)", 0);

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
    pub lines: &'a [Line],
    pub now: usize,
    pub state: State,
    lends_x: bool,
    /// Whether the carry is needed across the start of each line.
    carry_is_live: Vec<bool>,
    /// The last line that needs each anchor, or the end of the loops around that.
    last_uses: FxHashMap<Anchor, usize>,
    /// The anchors that have room in the frame, in order.
    pub slots: Vec<Anchor>,
    computed_is_flash: bool,
    /// The passes of each open loop.
    pub passes: Vec<u64>,
    pub code: Vec<Code>,
    pub costs: Costs,
}

/// What a block costs by itself, with the bytes of its frame.
pub fn estimate(mut lines: Vec<Line>) -> (Costs, i32) {
    let frame = Frame::new(&lines, 0, 0);
    frame.resolve(&mut lines, 0);
    let mut pass = Pass::new(&lines, Vec::new());
    pass.state.held[Y] = Some(Origin::Frame.at(0));
    pass.state.saved = pass.last_uses.keys().map(|it| it.at(0)).collect();
    pass.run(lines.len());
    (pass.costs, frame.bytes)
}

impl Assembler<Register> for Pass<'_> {
    fn target(&self) -> Target {
        Target::Avr
    }

    fn push(&mut self, instruction: Instruction<Register>) {
        self.add(Code::Run(instruction, None));
    }
}

impl<'a> Pass<'a> {
    pub fn new(lines: &'a [Line], slots: Vec<Anchor>) -> Self {
        let (mut carry_is_live, mut last_uses) =
            (vec![false; lines.len() + 1], FxHashMap::default());
        let (mut ends, mut previous) = (Vec::new(), None);
        for (index, line) in lines.iter().enumerate().rev() {
            carry_is_live[index] = carry_is_live[index + 1];
            match line {
                Line::Run(instruction) => {
                    let facts = instruction.facts(Target::Avr);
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
            let facts = instruction.facts(Target::Avr);
            self.costs.cycles += u64::from(facts.cycles) * self.passes.iter().product::<u64>();
            self.costs.bytes += facts.bytes;
        }
        self.code.push(code);
    }

    fn about(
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
        while self.now < end {
            match self.lines[self.now] {
                Line::Run(instruction) => {
                    if self.carry_is_live[self.now + 1]
                        && instruction.facts(Target::Avr).flags_read & CARRY == 0
                        && !self.carry_is_live[self.now]
                    {
                        self.prepare_for_chain();
                    }
                    self.push(instruction);
                }
                Line::Load(register, place) => {
                    self.access(place, |at| Target::Avr.load(Register(register), at))
                }
                Line::Store(place, register) => {
                    self.access(place, |at| Target::Avr.store(at, Register(register)))
                }
                Line::Point(place, low, high) => {
                    self.point(place, Register(low), high.map(Register))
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
                emit!(self, Movw, POINTERS[pointer].low(), Register(low));
                self.state.held[pointer] = Some(place);
            }
            None => self.save(Register(low), place),
        }
    }

    /// Moving a pointer destroys the carry, so it is done before a chain of carries begins.
    fn prepare_for_chain(&mut self) {
        let (mut held, mut locked) = (self.state.held, [false; 3]);
        for index in (self.now + 1..)
            .take_while(|&it| self.carry_is_live[it])
            .collect::<Vec<_>>()
        {
            let Some(place) = self.lines[index].place() else {
                continue;
            };
            let pointer = reaching(&held, place).or_else(|| {
                let choice = choose(&held, self.lends_x, locked, place, &self.lines[index + 1..])?;
                self.aim(place.anchor, choice);
                held[choice.pointer] = self.state.held[choice.pointer];
                Some(choice.pointer)
            });
            if let Some(pointer) = pointer {
                locked[pointer] = true;
                self.operand(&mut held, pointer, place, index);
            }
        }
    }

    fn access(
        &mut self,
        place: Place,
        instruction: impl Fn(Operand<Register>) -> Instruction<Register>,
    ) {
        let is_computed = place.anchor.origin == Origin::Computed;
        let pointer = reaching(&self.state.held, place).or_else(|| {
            let holder = self.holder(place.anchor).filter(|_| is_computed);
            let exact = holder.map(|pointer| Choice {
                pointer,
                low: place.offset,
                high: place.offset,
            });
            let ahead = &self.lines[self.now + 1..];
            let choice = exact
                .or_else(|| choose(&self.state.held, self.lends_x, [false; 3], place, ahead))?;
            self.keeping_carry(|pass| pass.aim(place.anchor, choice));
            Some(choice.pointer)
        });
        let mut held = self.state.held;
        let operand = pointer.map_or(Operand::Static(ADDRESS), |it| {
            self.operand(&mut held, it, place, self.now)
        });
        self.state.held = held;
        let mut instruction = instruction(operand);
        if place.anchor.origin.is_flash() || is_computed && self.computed_is_flash {
            instruction.op = Op::Lpm;
            instruction.operands[1] = if is_computed {
                Pointer::Z.pointee()
            } else {
                operand
            };
        }
        self.add(Code::Run(instruction, Some(place)));
    }

    fn keeping_carry(&mut self, change: impl FnOnce(&mut Self)) {
        let (first, costs) = (self.code.len(), self.costs);
        change(self);
        let spoils = |code: &Code| matches!(code, Code::Run(it, _) if it.facts(Target::Avr).flags_written & CARRY != 0);
        if self.carry_is_live[self.now] && self.code[first..].iter().any(spoils) {
            let (change, scratch) = (self.code.split_off(first), Register(0));
            self.costs = costs;
            emit!(self, Push, scratch);
            emit!(self, In, scratch, SREG);
            change.into_iter().for_each(|code| self.add(code));
            emit!(self, Out, SREG, scratch);
            emit!(self, Pop, scratch);
        }
    }

    /// How a pointer that reaches `place` accesses it at a line, which may move the pointer.
    fn operand(
        &self,
        held: &mut Held,
        pointer: usize,
        place: Place,
        line: usize,
    ) -> Operand<Register> {
        let (low, offset) = (
            POINTERS[pointer].low(),
            held[pointer].map_or(0, |it| it.offset),
        );
        if displaces(pointer, place) {
            return Operand::Displaced(low, (place.offset - offset) as usize);
        }
        let ahead = self.lines[line + 1..]
            .iter()
            .take(64)
            .filter_map(|it| it.place());
        let mut own = ahead
            .filter(|&it| it.anchor == place.anchor && reaching(held, it).is_none_or(|it| it == X));
        let (operand, after) = match () {
            _ if offset > place.offset => (Operand::Previous(low), place),
            _ if pointer == X && own.next().is_some_and(|it| it.offset <= place.offset) => {
                (Operand::Indirect(low), place)
            }
            _ => (Operand::Next(low), place.plus(1)),
        };
        held[pointer] = Some(after);
        operand
    }

    fn point(&mut self, start: Place, low: Register, high: Option<Register>) {
        self.computed_is_flash = start.anchor.origin.is_flash();
        let pointer = if self.computed_is_flash || self.lends_x {
            Z
        } else {
            X
        };
        let [to_low, to_high] = POINTERS[pointer].word().0;
        let page = self.state.page;
        self.holder(Origin::Computed.anchor())
            .into_iter()
            .for_each(|it| self.state.held[it] = None);
        match high {
            // Such a table is aligned, so that no index carries.
            None => {
                self.release(pointer);
                emit!(self, Mov, to_low, low);
                if !matches!(start.anchor.origin, Origin::Table(_, PAGE)) {
                    self.about(start, Op::Subi, to_low, Operand::Low(NEGATED));
                }
                self.state.page = Some(start.anchor.origin);
                if page != self.state.page {
                    self.about(start, Op::Ldi, to_high, Operand::High(ADDRESS));
                }
            }
            Some(high) if start.anchor.is_symbol() => {
                self.release(pointer);
                emit!(self, Mov, to_low, low);
                emit!(self, Mov, to_high, high);
                self.about(start, Op::Subi, to_low, Operand::Low(NEGATED));
                self.about(start, Op::Sbci, to_high, Operand::High(NEGATED));
            }
            Some(high) => {
                self.aim_at(pointer, start);
                self.release(pointer);
                emit!(self, Add, to_low, low);
                emit!(self, Adc, to_high, high);
            }
        }
        self.state.held[pointer] = Some(Origin::Computed.at(0));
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

    fn aim(&mut self, anchor: Anchor, choice: Choice) {
        let Choice { pointer, low, high } = choice;
        let [to_low, to_high] = POINTERS[pointer].word().0;
        let offset = if let Some(held) = self.state.held[pointer].filter(|it| it.anchor == anchor) {
            held.offset
        } else if anchor.is_symbol() {
            self.release(pointer);
            self.about(anchor.at(high), Op::Ldi, to_low, Operand::Low(ADDRESS));
            self.about(anchor.at(high), Op::Ldi, to_high, Operand::High(ADDRESS));
            high
        } else if let Some(other) = self.holder(anchor) {
            self.release(pointer);
            emit!(self, Movw, to_low, POINTERS[other].low());
            self.state.held[other].map_or(0, |it| it.offset)
        } else if let Some(&saved) = self.state.saved.iter().find(|it| it.anchor == anchor) {
            self.release(pointer);
            let [first, second] = self.slot(anchor);
            emit!(self, Ldd, to_low, first);
            emit!(self, Ldd, to_high, second);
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
        POINTERS[pointer].advance(self, (wanted - offset) as isize);
        self.state.held[pointer] = Some(anchor.at(wanted));
    }

    /// Empties a pointer, and saves what would else be lost.
    fn release(&mut self, pointer: usize) {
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
        self.save(POINTERS[pointer].low(), place);
    }

    fn save(&mut self, low: Register, place: Place) {
        let [first, second] = self.slot(place.anchor);
        emit!(self, Std, first, low);
        emit!(self, Std, second, Register(low.0 + 1));
        self.state.saved.retain(|it| it.anchor != place.anchor);
        self.state.saved.push(place);
    }

    /// Brings Y within reach of the two bytes in which an anchor is saved.
    fn slot(&mut self, anchor: Anchor) -> [Operand<Register>; 2] {
        let index = self
            .slots
            .iter()
            .position(|&it| it == anchor)
            .unwrap_or_else(|| {
                self.slots.push(anchor);
                self.slots.len() - 1
            });
        let place = Origin::Frame.at(2 * index as i32);
        self.aim(
            place.anchor,
            Choice {
                pointer: Y,
                low: reach(Y, place.plus(1)).0,
                high: place.offset,
            },
        );
        let displacement = place.offset - self.state.held[Y].map_or(0, |it| it.offset);
        [0, 1].map(|half| Operand::Displaced(Pointer::Y.low(), displacement as usize + half))
    }
}

fn reaching(held: &Held, place: Place) -> Option<usize> {
    [Y, Z, X].into_iter().find(|&pointer| {
        let (low, high) = reach(pointer, place);
        held[pointer]
            .is_some_and(|it| it.anchor == place.anchor && (low..=high).contains(&it.offset))
    })
}

//! An AVR's accesses. Y and Z reach 64 bytes, X only one, and only Z reaches flash.

use super::Code;
use super::choice::{Choice, choose, displaces, reach};
use super::pointers::{ADDRESS, CARRY, Held, NEGATED, Pass, X, Y, Z};
use crate::compiler::function::SREG;
use crate::compiler::{Instruction, Op, Operand, Pointer, Register, Target, emit};
use crate::tune::structure::{Origin, Place};

pub const POINTERS: [Pointer; 3] = [Pointer::X, Pointer::Y, Pointer::Z];
const PAGE: u16 = 256;

impl Pass<'_> {
    /// Moving a pointer destroys the carry, so it is done before a chain of carries begins.
    pub(super) fn prepare_for_chain(&mut self) {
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

    pub(super) fn access_avr(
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

    pub(super) fn point_avr(&mut self, start: Place, low: Register, high: Option<Register>) {
        self.computed_is_flash = start.anchor.origin.is_flash();
        let pointer = if self.computed_is_flash || self.lends_x {
            Z
        } else {
            X
        };
        let [to_low, to_high] = POINTERS[pointer].word().0;
        let page = self.state.page;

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
}

fn reaching(held: &Held, place: Place) -> Option<usize> {
    [Y, Z, X].into_iter().find(|&pointer| {
        let (low, high) = reach(pointer, place);
        held[pointer]
            .is_some_and(|it| it.anchor == place.anchor && (low..=high).contains(&it.offset))
    })
}

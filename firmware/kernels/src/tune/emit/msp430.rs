//! An MSP430's accesses. Any displacement reaches, so a pointer only has to hold the right anchor.

use super::Code;
use super::pointers::{ADDRESS, Pass, X, Y, Z};
use crate::compiler::{Instruction, Op, Operand, Register, emit};
use crate::tune::structure::{Origin, Place};

impl Pass<'_> {
    /// `instruction` takes the operand in memory, which is its source unless `is_written`.
    pub(super) fn access_msp430(
        &mut self,
        place: Place,
        is_written: bool,
        instruction: impl Fn(Operand<Register>) -> Instruction<Register>,
    ) {
        let holder = self.holder(place.anchor);
        let operand = if holder.is_none() && place.anchor.is_symbol() {
            Operand::Static(ADDRESS)
        } else {
            let pointer = holder.unwrap_or_else(|| self.idlest_pointer());
            self.bring(pointer, place.anchor);
            let (register, held) = (
                self.register(pointer),
                self.state.held[pointer].unwrap_or(place),
            );
            match place.offset - held.offset {
                0 if !is_written && pointer == Y => Operand::Indirect(register),
                // That is a cycle quicker than a displacement, and may be so for the next too.
                0 if !is_written => {
                    self.state.held[pointer] =
                        Some(place.plus(2 - i32::from(place.anchor.is_narrow)));
                    Operand::Next(register)
                }
                distance => Operand::Displaced(register, usize::from(distance as u16)),
            }
        };
        let mut instruction = instruction(operand);
        if place.anchor.is_narrow {
            instruction.op = Op::MovB;
        }
        self.add(Code::Run(instruction, Some(place)));
    }

    /// The one whose anchor is needed last.
    fn idlest_pointer(&self) -> usize {
        let idleness = |&pointer: &usize| {
            let held = self.state.held[pointer].filter(|it| self.is_needed(it.anchor))?;
            let mut ahead = self.lines[self.now..]
                .iter()
                .take(256)
                .filter_map(|it| it.place());
            Some(
                ahead
                    .position(|it| it.anchor == held.anchor)
                    .unwrap_or(usize::MAX - 1),
            )
        };
        let usable = [X, Z].into_iter().filter(|&it| it == Z || !self.lends_x);
        usable
            .max_by_key(|it| idleness(it).unwrap_or(usize::MAX))
            .unwrap_or(Z)
    }

    pub(super) fn point_msp430(&mut self, start: Place, index: Register) {
        let pointer = self.idlest_pointer();
        let register = self.register(pointer);
        let offset = if start.anchor.is_symbol() {
            self.release(pointer);
            emit!(self, Mov, register, index);
            self.about(start, Op::Add, register, Operand::Address(ADDRESS));
            0
        } else {
            self.bring(pointer, start.anchor);
            let held = self.state.held[pointer].map_or(0, |it| it.offset);
            self.release(pointer);
            emit!(self, Add, register, index);
            held - start.offset
        };
        self.state.held[pointer] = Some(Origin::Computed.like(start).at(offset));
    }
}

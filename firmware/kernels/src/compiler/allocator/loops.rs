//! Loops: what the body carries must end where it began.

use super::liveness::NEVER;
use super::{Allocator, Line, Time};
use crate::compiler::program::{Cell, Origin};
use crate::compiler::target::{Registers, members};
use crate::compiler::{Instruction, Op, Operand, Symbol, Target, Until};

/// The label of a loop's start.
const START: &str = "1b";

/// Where a carried cell is at the start.
#[derive(Clone, Copy)]
enum Place {
    /// With the steps from the start to its first use.
    Register(u8, Time),
    Slot(usize),
}

pub(super) struct OpenLoop {
    pub times: u32,
    end: Time,
    /// By cell.
    places: Vec<Option<Place>>,
    registers: Registers,
    bytes_before: u32,
    first_line: usize,
}

impl Allocator<'_> {
    /// Gives the registers to the carried cells that are needed first.
    pub(super) fn start_loop(&mut self, index: usize) {
        let this = &self.program.loops[index];
        let mut heads = this.carried.clone();
        heads.sort_by_key(|&(head, tail)| (head != tail, self.locations[head].next_use));
        let mut room = this.resident;
        let is_resident = |&&(head, _): &&(Cell, Cell)| {
            let width = usize::from(self.width(head));
            let is_constant = matches!(self.program.cells[head].origin, Origin::Constant(_));
            let fits = width <= room || is_constant;
            room = room.saturating_sub(width);
            fits
        };
        let resident: Vec<_> = heads.iter().filter(is_resident).map(|it| it.0).collect();
        for cell in self.occupants.into_iter().flatten() {
            if !resident.contains(&cell) {
                self.spill(cell);
            }
        }
        // None of them may be left to its origin, which the body would read on every pass.
        for &(head, _) in heads.iter().filter(|(head, _)| !resident.contains(head)) {
            if self.locations[head].slot.is_none() {
                self.fetch(head);
                self.locations[head].changed = true;
                self.spill(head);
            }
        }
        for &head in &resident {
            self.fetch(head);
        }

        let (mut places, mut registers) = (vec![None; self.locations.len()], 0);
        self.slots.reserved = vec![false; self.slots.bytes()];
        for &(head, _) in &heads {
            let location = self.locations[head];
            places[head] = if let Some(register) = location.register {
                // The body may change it.
                self.locations[head].changed = true;
                self.release_slot(head);
                registers |= self.span(head, register);
                Some(Place::Register(register, location.next_use - self.now))
            } else {
                location.slot.map(|slot| {
                    let end = slot + self.bytes_of(head);
                    self.slots.reserved[slot..end].fill(true);
                    Place::Slot(slot)
                })
            };
        }
        let is_end = |&time: &Time| {
            let action = self.liveness.steps[time as usize].0.action;
            matches!(action, super::Action::LoopEnd(_))
        };
        self.line(Line::LoopStart);
        self.open_loop = Some(OpenLoop {
            times: this.times as u32,
            end: (self.now..).find(is_end).unwrap_or(NEVER),
            places,
            registers,
            bytes_before: self.result.bytes,
            first_line: self.result.lines.len(),
        });
    }

    pub(super) fn end_loop(&mut self, index: usize) {
        let carried = &self.program.loops[index].carried;
        let mut moves = Vec::new();
        for &(_, tail) in carried {
            match self.goal(tail) {
                Some(Place::Slot(slot)) if self.locations[tail].register.is_some() => {
                    self.move_to_slot(tail, slot);
                    self.vacate(tail);
                }
                Some(Place::Register(register, _)) => moves.push((tail, register)),
                _ => {}
            }
        }
        for &(_, tail) in carried {
            if let Some(Place::Slot(slot)) = self.goal(tail) {
                self.move_to_slot(tail, slot);
                self.vacate(tail);
            }
        }
        self.move_in_parallel(&moves);
        for (tail, register) in moves {
            if self.locations[tail].register.is_none() {
                self.occupy(register, tail);
                self.reload(register, tail);
            }
            self.release_slot(tail);
            self.locations[tail].changed = true;
        }
        if let Some(open) = self
            .open_loop
            .as_ref()
            .filter(|_| self.program.pushes_spills)
        {
            self.push_spills(open.first_line);
        }
    }

    /// Moves those of the cells that are in registers. A cycle opens by way of a free register.
    fn move_in_parallel(&mut self, moves: &[(Cell, u8)]) {
        let goals = self.open_loop.as_ref().map_or(0, |it| it.registers);
        loop {
            let mut pending = moves.iter().copied().filter(|&(cell, goal)| {
                let register = self.locations[cell].register;
                register.is_some_and(|register| register != goal)
            });
            let is_clear = |&(cell, goal): &(Cell, u8)| self.span(cell, goal) & !self.free == 0;
            if let Some((cell, goal)) = pending.clone().find(is_clear) {
                self.relocate(cell, goal);
                continue;
            }
            let is_in_the_way = |&(cell, _): &(Cell, u8)| {
                let register = self.locations[cell].register.unwrap_or_default();
                self.span(cell, register) & goals != 0
            };
            let Some((cell, _)) = pending.find(is_in_the_way) else {
                return;
            };
            match members(self.free & !goals).find(|_| self.width(cell) == 1) {
                Some(spare) => self.relocate(cell, spare),
                None => self.spill(cell),
            }
        }
    }

    /// The shortest branch that reaches. It is taken on every pass but the last.
    pub(super) fn branch_back(&mut self, until: Until) {
        let start = self.open_loop.as_ref().map_or(0, |it| it.bytes_before);
        let (again, leave) = match until {
            Until::Equal => self.target.either((Op::Brne, Op::Breq), (Op::Jne, Op::Jeq)),
            Until::Carry => self.target.either((Op::Brcc, Op::Brcs), (Op::Jnc, Op::Jc)),
        };
        if self.result.bytes - start + 2 <= self.target.either(128, 1024) {
            self.emit(Instruction::new(again, START, ()));
        } else if self.target == Target::Avr {
            self.emit(Instruction::new(leave, ".+2", ()));
            self.emit(Instruction::new(Op::Rjmp, START, ()));
        } else {
            self.emit(Instruction::new(leave, ".+6", ()));
            self.emit(Instruction::new(
                Op::Br,
                Operand::Address(Symbol(START, 0)),
                (),
            ));
        }
        self.open_loop = None;
        self.slots.reserved.clear();
    }

    /// Whether the carried cells are in their places, where they must stay until the branch.
    pub(super) fn is_closing_loop(&self) -> bool {
        self.open_loop
            .as_ref()
            .is_some_and(|open| open.end <= self.now)
    }

    fn goal(&self, cell: Cell) -> Option<Place> {
        self.open_loop.as_ref()?.places[self.liveness.outlooks[cell].goal?]
    }

    pub(super) fn goal_slot(&self, cell: Cell) -> Option<usize> {
        match self.goal(cell)? {
            Place::Slot(slot) => Some(slot),
            Place::Register(..) => None,
        }
    }

    /// The register in which `cell` must end the loop, and those in which others must.
    pub(super) fn goal_registers(&self, cell: Cell) -> (Registers, Registers) {
        let all = self.open_loop.as_ref().map_or(0, |it| it.registers);
        match self.goal(cell) {
            Some(Place::Register(register, _)) => (1 << register, all),
            _ => (0, all),
        }
    }

    /// If `time` is the loop's end, how much longer `cell` goes unused. For ever, if it must be
    /// stored anyway.
    pub(super) fn wait_after_loop(&self, cell: Cell, time: Time) -> Time {
        match &self.open_loop {
            Some(open) if open.end == time && time != self.now => match self.goal(cell) {
                Some(Place::Register(_, steps)) => steps,
                _ => NEVER / 2,
            },
            _ => 0,
        }
    }
}

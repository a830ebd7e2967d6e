//! Which registers a cell gets, and which cell must give them up.

use super::liveness::NEVER;
use super::{Allocator, Time};
use crate::compiler::program::Cell;
use crate::compiler::target::{Registers, members};
use crate::compiler::{Instruction, Op, Register};

impl Allocator<'_> {
    /// Brings `cell` into registers, if it is not there. Returns the first.
    pub(super) fn fetch(&mut self, cell: Cell) -> u8 {
        if let Some(register) = self.locations[cell].register {
            return register;
        }
        self.fetch_base(cell);
        let register = self.make_room(cell);
        self.occupy(register, cell);
        self.reload(register, cell);
        register
    }

    /// A cell that has taken over another's registers may need better ones.
    pub(super) fn move_if_not_allowed(&mut self, cell: Cell) {
        let is_allowed = |this: &Self| {
            let register = this.locations[cell].register.unwrap_or_default();
            this.liveness.outlooks[cell].allowed >> register & 1 == 1
        };
        if !is_allowed(self) {
            let register = self.make_room(cell);
            self.relocate(cell, register);
        }
    }

    /// Free registers that `cell` may have.
    fn make_room(&mut self, cell: Cell) -> u8 {
        let outlook = self.liveness.outlooks[cell];
        let usable = match outlook.outlives_product {
            true => !self.liveness.product_registers,
            false => Registers::MAX,
        };
        while (self.free & usable).count_ones() < self.width(cell).into() {
            // A register that it wishes for saves a move later.
            let worth = |&register: &u8| {
                let occupant = self.occupants[usize::from(register)]?;
                let first = self.locations[occupant].register?;
                let is_wished = outlook.wished >> first & 1 == 1;
                Some((
                    self.idleness(occupant) * if is_wished { 5 } else { 4 },
                    register,
                ))
            };
            let victim = members(!self.free & usable).max_by_key(worth);
            self.evict(victim.unwrap_or_default());
        }
        let mut wanted = [outlook.wished, outlook.allowed].into_iter();
        let found = wanted.find_map(|set| {
            let free = self.best_free(cell, set, self.free);
            free.or_else(|| self.clear_by_moving(cell, set))
        });
        found.unwrap_or_else(|| self.clear_by_evicting(cell, outlook.allowed))
    }

    /// The place among `set` that `cell` likes best, of those that lie in `free`.
    fn best_free(&self, cell: Cell, set: Registers, free: Registers) -> Option<u8> {
        let whole_pairs = free & free >> 1 & 0x5555_5555;
        let (places, lonely) = match self.width(cell) {
            2 => (set & whole_pairs, 0),
            _ => (set & free, !(whole_pairs * 3)),
        };
        let (goal, other_goals) = self.goal_registers(cell);
        // The lowest will do, since the fewest cells can use it.
        let likings = [goal, !other_goals & lonely, !other_goals, Registers::MAX];
        likings
            .into_iter()
            .find_map(|liked| members(places & liked).next())
    }

    /// A move is cheaper than another spill.
    fn clear_by_moving(&mut self, cell: Cell, set: Registers) -> Option<u8> {
        let plan = |first: u8| {
            let (mut free, mut moves) = (self.free & !self.span(cell, first), [None; 2]);
            for (index, occupant) in self.occupants_at(cell, first).enumerate() {
                let outlook = self.liveness.outlooks[occupant];
                let is_forced = set == self.liveness.outlooks[cell].allowed;
                let places = if is_forced {
                    outlook.allowed
                } else {
                    outlook.wished
                };
                let to = self
                    .best_free(occupant, places, free)
                    .filter(|_| occupant != cell)?;
                free &= !self.span(occupant, to);
                moves[index] = Some((occupant, to));
            }
            Some((first, moves))
        };
        let (first, moves) = members(set)
            .filter_map(plan)
            .max_by_key(|(first, moves)| (moves[1].is_none(), self.least_idleness(cell, *first)))?;
        for (occupant, to) in moves.into_iter().flatten() {
            self.relocate(occupant, to);
        }
        Some(first)
    }

    fn clear_by_evicting(&mut self, cell: Cell, set: Registers) -> u8 {
        let first = members(set).max_by_key(|&first| self.least_idleness(cell, first));
        let first =
            first.expect("a cell's instructions allow it no register: copy it between them");
        members(self.span(cell, first)).for_each(|register| self.evict(register));
        first
    }

    fn least_idleness(&self, cell: Cell, first: u8) -> u64 {
        let occupants = self.occupants_at(cell, first);
        occupants
            .map(|it| self.idleness(it))
            .min()
            .unwrap_or(u64::MAX)
    }

    /// The cells that are in the way of `cell` at `first`.
    fn occupants_at(&self, cell: Cell, first: u8) -> impl Iterator<Item = Cell> {
        let low = self.occupants[usize::from(first)];
        let high = self.occupants[usize::from(first + self.width(cell) - 1)];
        low.into_iter().chain(high.filter(|_| high != low))
    }

    fn evict(&mut self, register: u8) {
        if let Some(cell) = self.occupants[usize::from(register)] {
            self.evicted.push((self.locations[cell].last_use, cell));
            self.spill(cell);
        }
    }

    /// The steps that the registers of `cell` would be free for, by what freeing them costs:
    /// a load, or a store and a load.
    fn idleness(&self, cell: Cell) -> u64 {
        let location = self.locations[cell];
        let weight = if location.changed {
            4
        } else {
            self.program.clean_weight
        };
        u64::from(weight) * u64::from(self.wait(cell, location.next_use))
    }

    /// How long it is until `cell` is really needed, if its next use is at `time`.
    fn wait(&self, cell: Cell, time: Time) -> Time {
        (time - self.now).saturating_add(self.wait_after_loop(cell, time))
    }

    /// Whether `cell`, which this step could use in memory, is needed before what it would evict.
    pub(super) fn is_worth_a_register(&self, cell: Cell) -> bool {
        let next = self.liveness.next_use(self.now, cell);
        let wait = self.wait(cell, next);
        let mut residents = self.occupants.iter().flatten();
        let waits_longer = |&it: &Cell| self.wait(it, self.locations[it].next_use) > wait;
        wait < NEVER / 4 && (self.free != 0 || residents.any(waits_longer))
    }

    pub(super) fn relocate(&mut self, cell: Cell, to: u8) {
        if let Some(from) = self.locations[cell].register {
            self.vacate(cell);
            self.occupy(to, cell);
            self.move_registers(cell, to, from);
        }
    }

    pub(super) fn move_registers(&mut self, cell: Cell, to: u8, from: u8) {
        let op = if self.width(cell) == 2 {
            Op::Movw
        } else {
            Op::Mov
        };
        self.emit(Instruction::new(op, Register(to), Register(from)));
    }

    pub(super) fn occupy(&mut self, first: u8, cell: Cell) {
        let span = self.span(cell, first);
        members(span).for_each(|register| self.occupants[usize::from(register)] = Some(cell));
        self.free &= !span;
        self.result.used_registers |= span;
        self.locations[cell].register = Some(first);
    }

    pub(super) fn vacate(&mut self, cell: Cell) {
        if let Some(first) = self.locations[cell].register.take() {
            let span = self.span(cell, first);
            members(span).for_each(|register| self.occupants[usize::from(register)] = None);
            self.free |= span;
        }
    }

    pub(super) fn span(&self, cell: Cell, first: u8) -> Registers {
        ((1 << self.width(cell)) - 1) << first
    }
}

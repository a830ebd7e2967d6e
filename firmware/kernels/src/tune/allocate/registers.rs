//! Which register a value gets, and which value must give one up.

use super::outlook::{NEVER, Time, changeable};
use super::{Allocator, PRODUCT};
use crate::compiler::target::{Registers, members};
use crate::compiler::{Op, Register, Target};
use crate::tune::lower::Value;

const EVEN: Registers = 0x5555_5555;
/// A copy is made so many steps early, if MOVW makes it for nothing.
const EARLY: Time = 24;
/// No value ends a block in these, except a function's result.
const SPARE: Registers = 3 << 24;

impl Allocator<'_> {
    pub(super) fn occupy(&mut self, register: u8, value: Value) {
        self.vacate(1 << register);
        self.holders[usize::from(register)] = value;
        self.values[value].registers |= 1 << register;
        self.occupied |= 1 << register;
        self.locked |= 1 << register;
    }

    pub(super) fn vacate(&mut self, registers: Registers) {
        for register in members(registers & self.occupied) {
            self.values[self.holders[usize::from(register)]].registers &= !(1 << register);
        }
        self.occupied &= !registers;
    }

    fn free(&self) -> Registers {
        self.policy.registers & !self.occupied & !self.locked
    }

    /// The register of `value`, after it is loaded if need be.
    pub(super) fn fetch(&mut self, value: Value) -> u8 {
        let held = members(self.values[value].registers).next();
        let register = held.unwrap_or_else(|| {
            let register = self.place(value, self.loadable(value));
            self.load(register, value);
            register
        });
        self.locked |= 1 << register;
        register
    }

    fn loadable(&self, value: Value) -> Registers {
        match self.constant(value) {
            Some(1..) => self.convention.takes_constants,
            _ => Registers::MAX,
        }
    }

    /// Whether this step may destroy a register of its operand at no cost.
    pub(super) fn is_expendable(&self, value: Value) -> bool {
        self.is_leaving(self.now, value) || self.values[value].registers.count_ones() > 1
    }

    pub(super) fn is_leaving(&self, time: Time, value: Value) -> bool {
        let time = time as usize;
        let operand = self.sequence.steps[time]
            .reads
            .iter()
            .position(|&it| it == value);
        operand.is_some_and(|it| {
            self.future.next_reads[time][it] == NEVER || self.departures[time] >> it & 1 == 1
        })
    }

    /// A register that holds `value`, and from now on `result`.
    pub(super) fn fetch_to_change(&mut self, value: Value, result: Value) -> u8 {
        let is_loaded = self.values[value].registers != 0;
        let is_expendable = self.is_expendable(value);
        if !is_loaded
            && (self.constant(value).is_some()
                || is_expendable && self.values[value].home.is_some())
        {
            let register = self.place(result, self.loadable(value));
            self.load(register, value);
            return register;
        }
        let source = self.fetch(value);
        if is_expendable {
            let register = members(self.values[value].registers)
                .last()
                .unwrap_or(source);
            let goal = self.future.values[result].goal;
            let register = goal
                .filter(|it| self.values[value].registers >> it & 1 == 1)
                .unwrap_or(register);
            self.keep_elsewhere(register);
            self.occupy(register, result);
            return register;
        }
        self.copy_pair(source, result).unwrap_or_else(|| {
            let register = self.place(result, Registers::MAX);
            self.run_on(Op::Mov, register, Register(source));
            register
        })
    }

    /// Copies a register by MOVW, if its neighbour is about to be copied too.
    fn copy_pair(&mut self, source: u8, result: Value) -> Option<u8> {
        let neighbour = self.holders[usize::from(source ^ 1)];
        let next = self.values[neighbour].next_read;
        let step = self.sequence.steps.get(next as usize)?;
        let needs_copy = |&it: &Value| self.constant(it).is_none() && !self.is_leaving(next, it);
        let is_wanted = self.target == Target::Avr
            && self.values[neighbour].registers == 1 << (source ^ 1)
            && next <= self.now + EARLY
            && changeable(step).contains(&neighbour)
            && changeable(step).iter().all(needs_copy);
        let free = self.free() & self.lasting(result);
        let pairs = (free & free >> 1 & EVEN) << (source & 1);
        let register = self.best(result, pairs).filter(|_| is_wanted)?;
        self.move_pair(register & !1, source & !1);
        self.occupy(register, result);
        self.occupy(register ^ 1, neighbour);
        Some(register)
    }

    fn move_pair(&mut self, to: u8, from: u8) {
        self.run_on(Op::Movw, to, Register(from));
        self.result.changed_registers |= 3 << to;
    }

    /// The registers that no MUL takes while `value` is needed.
    fn lasting(&self, value: Value) -> Registers {
        match self.future.values[value].last_read > self.future.next_multiply[self.now as usize] {
            true => !PRODUCT,
            false => Registers::MAX,
        }
    }

    /// Gives `value` one of these registers.
    pub(super) fn place(&mut self, value: Value, allowed: Registers) -> u8 {
        let allowed = allowed & self.lasting(value) & self.policy.registers;
        let register = self.best(value, self.free() & allowed).unwrap_or_else(|| {
            let victim = members(allowed & !self.locked).max_by_key(|&it| self.idleness(it));
            let victim = victim.expect("a step needs fewer registers than any policy has");
            self.evict(victim);
            victim
        });
        self.occupy(register, value);
        self.result.changed_registers |= 1 << register;
        self.newest = register;
        register
    }

    fn best(&self, value: Value, mut registers: Registers) -> Option<u8> {
        let outlook = self.future.values[value];
        let wants_upper = outlook.takes_constant || self.constant(value).is_some_and(|it| it != 0);
        let free = self.free();
        let likings = [
            outlook.goal.map_or(0, |it| 1 << it),
            if wants_upper {
                self.convention.takes_constants
            } else {
                0
            },
            !self.goals,
            // The bytes of a word come in turn, and MOVW can copy two that lie side by side.
            1 << (self.newest | 1),
            free & free >> 1 & EVEN,
            !self.convention.takes_constants,
        ];
        for liked in likings {
            registers &= if registers & liked != 0 {
                liked
            } else {
                Registers::MAX
            };
        }
        members(registers).next()
    }

    /// The steps that a register would be free for, by what freeing it costs.
    fn idleness(&self, register: u8) -> u64 {
        let value = self.holders[usize::from(register)];
        let place = self.values[value];
        let weight = match () {
            _ if place.registers.count_ones() > 1 || self.constant(value).is_some() => 12,
            _ if place.home.is_some() || self.free_output(value).is_some() => {
                self.policy.clean_weight
            }
            _ => 4,
        };
        weight * u64::from(place.next_read - self.now)
    }

    fn evict(&mut self, register: u8) {
        let value = self.holders[usize::from(register)];
        let last = self.values[value].last_read as usize;
        if let Some(step) = self
            .sequence
            .steps
            .get(last)
            .filter(|_| self.values[value].registers == 1 << register)
        {
            let operand = step.reads.iter().position(|&it| it == value);
            self.departures[last] |= operand.map_or(0, |it| 1 << it);
        }
        self.keep_elsewhere(register);
        self.vacate(1 << register);
    }

    /// Moves what is still needed out of MUL's way.
    pub(super) fn clear_product_registers(&mut self) {
        let is_needed = |this: &Self, register: u8| {
            let value = this.holders[usize::from(register)];
            let place = this.values[value];
            place.registers == 1 << register
                && place.next_read != NEVER
                && this.constant(value).is_none()
        };
        for register in members(PRODUCT & self.occupied) {
            if self.values[self.holders[usize::from(register)]].registers != 1 << register {
                self.vacate(1 << register);
            }
        }
        let free = self.free() & !PRODUCT;
        if let Some(pair) = self.best(self.holders[0], free & free >> 1 & EVEN)
            && is_needed(self, 0)
            && is_needed(self, 1)
        {
            self.move_pair(pair, 0);
            (0..2).for_each(|half| self.occupy(pair + half, self.holders[usize::from(half)]));
            return;
        }
        for register in 0..2 {
            let value = self.holders[usize::from(register)];
            if is_needed(self, register) {
                let others = self.policy.registers & !PRODUCT & !self.locked;
                let is_idler = |it| {
                    self.occupied >> it & 1 == 0 || self.idleness(it) > self.idleness(register)
                };
                match members(others).any(is_idler) {
                    true => {
                        let to = self.place(value, !PRODUCT);
                        self.run_on(Op::Mov, to, Register(register));
                    }
                    false => self.evict(register),
                }
            }
        }
    }

    /// Ends the block with each value in the register that the next one expects.
    pub(super) fn reach_goals(&mut self) {
        let goals = &self.sequence.goals;
        let is_placed =
            |this: &Self, (value, goal): (Value, u8)| this.values[value].registers >> goal & 1 == 1;
        loop {
            let pending = goals.iter().copied();
            let mut pending =
                pending.filter(|&it| !is_placed(self, it) && self.values[it.0].registers != 0);
            let is_clear = |&(_, goal): &(Value, u8)| {
                let holder = self.holders[usize::from(goal)];
                self.values[holder].registers != 1 << goal
            };
            let (value, to) = match (pending.clone().find(is_clear), pending.next()) {
                (Some(next), _) => next,
                // They go round in circles. Everything then lies in a goal, so the scratch is free.
                (None, Some((_, goal))) => (
                    self.holders[usize::from(goal)],
                    self.convention.scratch.trailing_zeros() as u8,
                ),
                (None, None) => break,
            };
            let from = members(self.values[value].registers).next().unwrap_or(to);
            let neighbour = (self.holders[usize::from(from ^ 1)], to ^ 1);
            if self.target == Target::Avr
                && from & 1 == to & 1
                && self.occupied >> (from ^ 1) & 1 == 1
                && goals.contains(&neighbour)
                && !is_placed(self, neighbour)
                && self.values[self.holders[usize::from(to ^ 1)]].registers != 3 << (to & !1)
                && is_clear(&neighbour)
            {
                self.move_pair(to & !1, from & !1);
                self.occupy(to ^ 1, neighbour.0);
            } else {
                self.run_on(Op::Mov, to, Register(from));
            }
            self.occupy(to, value);
        }
        for &(value, goal) in goals {
            if is_placed(self, (value, goal)) {
                continue;
            }
            let mut source = members(self.values[value].registers).next();
            if source.is_none() && self.loadable(value) >> goal & 1 == 0 {
                source = members(SPARE).next();
                source.into_iter().for_each(|it| self.load(it, value));
            }
            match source {
                Some(source) => self.run_on(Op::Mov, goal, Register(source)),
                None => self.load(goal, value),
            }
            self.occupy(goal, value);
        }
    }
}

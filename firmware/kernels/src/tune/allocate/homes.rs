//! Where values wait while they have no register.

use super::Allocator;
use super::outlook::NEVER;
use crate::compiler::target::members;
use crate::compiler::{Op, Operand, Register, Target};
use crate::tune::emit::Line;
use crate::tune::lower::{Action, Start, Step, Value};
use crate::tune::structure::{Origin, Place};

impl Allocator<'_> {
    pub(super) fn load(&mut self, register: u8, value: Value) {
        let place = match (self.sequence.values[value], self.values[value].home) {
            (Start::Constant(constant), _) => {
                let set = self.target.set(Register(register), constant);
                return self.run_on(set.op, register, set.operands[1]);
            }
            (_, Some(home)) => home,
            // The table is laid out as it is read, so a parameter is loaded only once.
            (Start::Parameter(table, column), None) => {
                let columns = &mut self.result.columns[table];
                columns.push(column);
                self.sequence.tasks.constants[table]
                    .anchor
                    .at(((columns.len() - 1) * self.target.limb_bytes()) as i32)
            }
            (_, None) => unreachable!("a value is made before it is read"),
        };
        self.result.changed_registers |= 1 << register;
        self.result.lines.push(Line::Load(register, place));
    }

    /// Where an MSP430 can use an operand that is not worth a register.
    pub(super) fn operand_in_memory(&self, value: Value) -> Option<Place> {
        let place = self.values[value];
        let stays = self.target == Target::Msp430 && place.registers == 0;
        place
            .home
            .filter(|it| stays && !it.anchor.is_narrow && self.is_leaving(self.now, value))
    }

    /// The output that a step's result is, if that goes where this operand lies and is not needed
    /// in a register.
    pub(super) fn home_of_result(&self, step: &Step, operand: Value) -> Option<usize> {
        let (home, result) = (
            self.operand_in_memory(operand)?,
            self.future.values[step.writes[0]],
        );
        let output = result
            .output
            .filter(|&it| self.sequence.output(it).place == home)?;
        let is_free = self.outputs_free_from[output] <= self.now + 1
            && self.values[operand].next_read == NEVER;
        let is_only_stored = result.first_read == result.last_read && result.goal.is_none();
        // A byte instruction leaves the upper byte of memory as it is.
        let is_plain = step.action != Action::Change(Op::XorB)
            && step.reads.iter().filter(|&&it| it == operand).count() == 1;
        (is_free && is_only_stored && is_plain).then_some(output)
    }

    pub(super) fn change_at_home(&mut self, index: usize, op: Op, source: Operand<Register>) {
        let output = self.sequence.output(index);
        self.result
            .lines
            .push(Line::Within(op, output.place, source));
        self.values[output.value].home = Some(output.place);
        (self.is_stored[index], self.outputs_free_from[index]) = (true, NEVER);
    }

    /// The output that `value` is, if it can be stored now.
    pub(super) fn free_output(&self, value: Value) -> Option<usize> {
        let output = self.future.values[value].output?;
        (!self.is_stored[output] && self.outputs_free_from[output] <= self.now).then_some(output)
    }

    /// Makes sure that the value in a register outlives it.
    pub(super) fn keep_elsewhere(&mut self, register: u8) {
        let value = self.holders[usize::from(register)];
        let place = self.values[value];
        let is_safe = place.home.is_some() || place.registers != 1 << register;
        if is_safe || place.next_read == NEVER || self.constant(value).is_some() {
            return;
        }
        if let Some(output) = self.free_output(value) {
            return self.store_output(output);
        }
        let slot = self.empty_place(value);
        self.values[value].home = Some(slot);
        self.result.lines.push(Line::Store(slot, register));
    }

    /// A place that nothing else needs while `value` does.
    fn empty_place(&mut self, value: Value) -> Place {
        let end = self.future.values[value].last_read + 1;
        let fits = |&output: &usize| {
            self.outputs_free_from[output] <= self.now && end <= self.future.stored_at[output]
        };
        let borrowable = (0..self.is_stored.len()).filter(fits).filter_map(|output| {
            let anchor = self.sequence.output(output).place.anchor;
            let is_near =
                matches!(anchor.origin, Origin::Slots | Origin::Arrays) && anchor.depth().is_none();
            (is_near || self.policy.borrows_buffers && !anchor.is_narrow).then_some((
                !is_near,
                self.future.stored_at[output],
                output,
            ))
        });
        if let Some((.., output)) = borrowable.min() {
            self.outputs_free_from[output] = end;
            return self.sequence.output(output).place;
        }
        let slots = &mut self.slots_free_from;
        let slot = slots
            .iter()
            .position(|&it| it <= self.now)
            .unwrap_or(slots.len());
        slots.resize(slots.len().max(slot + 1), 0);
        slots[slot] = end;
        Place::spill_slot(slot)
    }

    /// Loads the inputs that are still needed, before their homes are overwritten.
    pub(super) fn rescue(&mut self, inputs: &[Value]) {
        for &input in inputs {
            let Start::Home(home) = self.sequence.values[input] else {
                continue;
            };
            if self.values[input].home == Some(home) && self.values[input].next_read != NEVER {
                let locked = self.locked;
                self.fetch(input);
                (self.values[input].home, self.locked) = (None, locked);
            }
        }
    }

    /// The value is in a register.
    pub(super) fn store_output(&mut self, index: usize) {
        let output = self.sequence.output(index);
        let place = &mut self.values[output.value];
        let stores = members(place.registers)
            .take(1)
            .map(|it| Line::Store(output.place, it));
        self.result.lines.extend(stores);
        place.home = place.home.or(Some(output.place));
        (self.is_stored[index], self.outputs_free_from[index]) = (true, NEVER);
    }
}

//! The stepper's domain: plain numbers, every flag, and the whole address space.

use std::mem::take;

use crate::engine::State;
use crate::isa::{
    Bus, Control, Decoded, Domain, Isa, Peripherals, Request, StackChange, Trap, Width, Word,
};
use crate::{Access, Activity, FaultCause, Flow};

/// What is left to do for an instruction that has been executed.
#[derive(Clone, Copy)]
pub(crate) struct Outcome {
    /// Where it jumps to, if it does.
    pub target: Option<u32>,
    pub asks_for_break: bool,
    /// Whether interrupts were enabled before it.
    pub were_enabled: bool,
    pub effects: Effects,
}

impl Outcome {
    #[inline(always)]
    pub fn takes_branch<I: Isa>(&self, instruction: &Decoded<I>) -> bool {
        self.target.is_some() && matches!(instruction.flow, Flow::Branch(_))
    }
}

/// What an instruction did beyond the CPU.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Effects {
    None,
    /// Nothing but a read of a peripheral, which gives the same until this cycle.
    StableRead(u64),
    Other,
}

/// Executes the instruction at the program counter. `opcode` is its own, and may be a constant.
/// Then `INLINE` should be set, which copies the code of each access into it.
#[inline(always)]
pub(crate) fn execute_as<I: Isa, const INLINE: bool>(
    isa: &I,
    state: &mut State,
    opcode: I::Opcode,
    instruction: &Decoded<I>,
    log: Option<&mut Vec<Access>>,
) -> Result<Outcome, Box<FaultCause>> {
    let were_enabled = state.interrupts_enabled::<I>();
    let mut domain = Exact::<INLINE> {
        cycles: instruction.cycles,
        state,
        log,
        fault: None,
        asks_for_break: false,
        effects: Effects::None,
    };
    let control = isa.execute(&mut domain, opcode, &instruction.operands);
    if let Some(cause) = domain.fault {
        return Err(cause);
    }
    Ok(Outcome {
        target: match control {
            Ok(Control::Goto(Word(target))) => Some(target),
            Ok(Control::TakenIf(Word(1..))) => instruction.flow.target(),
            _ => None,
        },
        asks_for_break: domain.asks_for_break,
        were_enabled,
        effects: domain.effects,
    })
}

struct Exact<'a, const INLINE: bool> {
    state: &'a mut State,
    cycles: u8,
    log: Option<&'a mut Vec<Access>>,
    fault: Option<Box<FaultCause>>,
    asks_for_break: bool,
    effects: Effects,
}

impl<const INLINE: bool> Exact<'_, INLINE> {
    #[inline(always)]
    fn with_bus<T>(&mut self, action: impl FnOnce(&mut dyn Peripherals, &mut Bus) -> T) -> T {
        let cycles = u64::from(self.cycles);
        self.state.with_bus(|peripherals, bus| {
            bus.end += cycles;
            action(peripherals, bus)
        })
    }

    #[inline(always)]
    fn or_trap<T>(&mut self, result: Result<T, impl Into<Box<FaultCause>>>) -> Result<T, Trap> {
        match result {
            Ok(value) => Ok(value),
            Err(cause) => {
                self.fault.get_or_insert(cause.into());
                Err(Trap)
            }
        }
    }

    #[inline(always)]
    fn is_watched(&self) -> bool {
        self.log.is_some() || self.state.touched.is_marking()
    }

    /// `old` is what a store replaced.
    #[inline(always)]
    fn record(&mut self, origin: u32, width: Width, address: u32, value: u32, old: Option<u32>) {
        if self.is_watched() {
            let access = Access {
                address: origin + address,
                bytes: width as u32,
                value,
                old: old.unwrap_or(value),
                is_store: old.is_some(),
            };
            record(self.state, self.log.as_deref_mut(), access);
        }
    }

    #[inline(always)]
    fn read(&mut self, width: Width, Word(address): Word) -> Result<Word, Trap> {
        let State { memory, output, .. } = &mut *self.state;
        if memory.waits_at(address) {
            output.extra_cycles += memory.waits.read(address) as i32;
        }
        let value = match memory.read_data(width, address) {
            Some(value) => {
                output.polls.after_memory_read();
                value
            }
            None => self.read_peripheral(width, address)?,
        };
        self.record(self.state.memory.data_origin, width, address, value, None);
        Ok(Word(value))
    }

    #[inline(always)]
    fn write(&mut self, width: Width, Word(address): Word, Word(value): Word) -> Result<(), Trap> {
        self.effects = Effects::Other;
        let old = match self.log {
            Some(_) => peek(self.state, width, address),
            None => 0,
        };
        let State { memory, output, .. } = &mut *self.state;
        if memory.waits_at(address) {
            output.extra_cycles += memory.waits.write(address) as i32;
        }
        if output.polls.is_in_lap() && memory.ram.read(width, address) != Some(value) {
            output.polls.progress();
        }
        if memory.ram.write(width, address, value).is_none() {
            let (chip, mut bus, schedule) = self.state.bus(self.cycles);
            let written = chip.write_and_plan(&mut bus, (width, address), value, schedule);
            self.or_trap(written)?;
        }
        let origin = self.state.memory.data_origin;
        self.record(origin, width, address, value, Some(old));
        Ok(())
    }

    #[inline(never)]
    fn read_apart(&mut self, width: Width, address: Word) -> Result<Word, Trap> {
        self.read(width, address)
    }

    #[inline(never)]
    fn write_apart(&mut self, width: Width, address: Word, value: Word) -> Result<(), Trap> {
        self.write(width, address, value)
    }

    #[inline(always)]
    fn read_peripheral(&mut self, width: Width, address: u32) -> Result<u32, Trap> {
        let (chip, mut bus, schedule) = self.state.bus(self.cycles);
        let read = chip.read_and_plan(&mut bus, width, address, schedule);
        let host = &mut self.state.output;
        let (until, is_steady) = (
            take(&mut host.stable_until),
            host.polls.after_peripheral_read(),
        );
        // A steady read counts towards finding an endless wait, so none may be skipped.
        self.effects = match self.effects {
            Effects::None if until != 0 && !is_steady => Effects::StableRead(until),
            _ => Effects::Other,
        };
        self.or_trap(read)
    }
}

#[inline(never)]
fn record(state: &mut State, log: Option<&mut Vec<Access>>, access: Access) {
    if state.touched.is_marking() && state.activity == Activity::Instruction {
        state.touched.mark(&access);
    }
    if let Some(log) = log {
        log.push(access);
    }
}

#[inline(never)]
fn peek(state: &State, width: Width, address: u32) -> u32 {
    let byte = |at: u32| u32::from(state.peek(address + at).unwrap_or(0)) << (8 * at);
    (0..width as u32).map(byte).sum()
}

impl<const INLINE: bool> Domain for Exact<'_, INLINE> {
    type Value = Word;

    #[inline(always)]
    fn register(&mut self, index: u8) -> Word {
        Word(self.state.cpu.registers[usize::from(index)])
    }

    #[inline(always)]
    fn set_register(&mut self, index: u8, value: Word) {
        self.state.cpu.registers[usize::from(index)] = value.0;
    }

    #[inline(always)]
    fn flag(&mut self, flag: u8) -> Word {
        Word(self.state.cpu.flag(flag))
    }

    #[inline(always)]
    fn set_flag(&mut self, flag: u8, value: impl FnOnce(&mut Self) -> Word) {
        let value = value(self);
        self.state.cpu.set_flag(flag, value.0);
    }

    #[inline(always)]
    fn load(&mut self, width: Width, address: Word) -> Result<Word, Trap> {
        if INLINE {
            self.read(width, address)
        } else {
            self.read_apart(width, address)
        }
    }

    #[inline(always)]
    fn store(&mut self, width: Width, address: Word, value: Word) -> Result<(), Trap> {
        if INLINE {
            self.write(width, address, value)
        } else {
            self.write_apart(width, address, value)
        }
    }

    fn load_program(&mut self, Word(address): Word) -> Result<Word, Trap> {
        let special = self.with_bus(|chip, bus| chip.read_program(bus, address));
        let special = self.or_trap(special)?.map(u32::from);
        let byte = special.or(self.state.memory.flash.read(Width::Byte, address));
        let byte = self.or_trap(byte.ok_or(FaultCause::ProgramLoadOutside(address)))?;
        self.record(0, Width::Byte, address, byte, None);
        Ok(Word(byte))
    }

    #[inline(always)]
    fn resolve(&self, address: Word) -> Option<u32> {
        Some(address.0)
    }

    #[inline(always)]
    fn move_stack(&mut self, change: StackChange, top: Word) {
        self.effects = Effects::Other;
        self.state.cpu.stack.track(change, top.0);
    }

    #[inline]
    fn request(&mut self, request: Request, condition: Word) -> Result<(), Trap> {
        match request {
            _ if condition.0 == 0 => return Ok(()),
            Request::Sleep => self.state.asleep = self.with_bus(|chip, bus| chip.sleep(bus)),
            Request::Break => self.asks_for_break = true,
            Request::Command(code) => {
                let done = self.with_bus(|chip, bus| chip.command(bus, code));
                self.or_trap(done)?;
            }
        }
        self.effects = Effects::Other;
        Ok(())
    }
}

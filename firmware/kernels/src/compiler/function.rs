//! Functions that C can call: their frames, and the registers that they save.

use super::allocator::{Allocation, Line, allocate};
use super::schedule::Dependencies;
use super::target::Registers;
use super::{Assembler, Listing, Operand, Pointer, Program, Register, Symbol, Target, Word, emit};

// I/O addresses, which are the same on every AVR.
const SPL: u8 = 0x3d;
const SPH: u8 = 0x3e;
pub(crate) const SREG: u8 = 0x3f;
pub(crate) const MSP430_SP: Register = Register(1);

/// Where the allocator keeps what has no register.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Frame {
    /// In static RAM of this name. That needs no pointer, but the function is not re-entrant.
    Static(&'static str),
    /// On the stack. An AVR gives Y for it, and reaches 63 bytes.
    Stack,
    /// In so many bytes at the first argument, where the function also finds its input.
    Argument(usize),
}

impl Frame {
    fn pointer(self, target: Target) -> Option<Register> {
        match (self, target) {
            (Self::Static(_), _) => None,
            (_, Target::Avr) => Some(Pointer::Y.low()),
            (Self::Stack, Target::Msp430) => Some(MSP430_SP),
            (Self::Argument(_), Target::Msp430) => Some(target.argument(0)),
        }
    }

    pub(super) fn free_registers(self, target: Target) -> Registers {
        let pointer = self.pointer(target);
        target.general_registers() & !pointer.map_or(0, |low| target.either(3, 1) << low.0)
    }

    pub(super) fn slot(self, target: Target, offset: usize) -> Operand<Register> {
        match (self, self.pointer(target)) {
            (Self::Static(name), _) => Operand::Static(Symbol(name, offset)),
            // An AVR's SP is one below the last byte pushed.
            (Self::Stack, Some(pointer)) => {
                Operand::Displaced(pointer, offset + target.either(1, 0))
            }
            (_, pointer) => Operand::Displaced(pointer.unwrap_or(MSP430_SP), offset),
        }
    }

    pub(super) fn holds(self, target: Target, bytes: usize) -> bool {
        match self {
            Self::Stack if target == Target::Avr => bytes <= Pointer::REACH,
            Self::Argument(size) => bytes <= size,
            _ => true,
        }
    }
}

/// What the body of a function costs, without its entry and exit.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Costs {
    /// With each loop's branch counted as not taken, or as a far one that is.
    pub cycles: u32,
    /// Of its code.
    pub flash_bytes: u32,
    /// Of its frame.
    pub frame_bytes: usize,
}

impl Program {
    /// What it would cost.
    pub fn costs(&self) -> Costs {
        let allocation = self.allocation();
        Costs {
            cycles: allocation.cycles,
            flash_bytes: allocation.bytes,
            frame_bytes: allocation.frame_bytes,
        }
    }

    fn allocation(&self) -> Allocation {
        let dependencies = Dependencies::of(self);
        let distances = dependencies.distances(&self.findings);
        allocate(self, &dependencies.order(&distances))
    }

    /// Writes the program as a function, with the RAM that it needs.
    ///
    /// # Panics
    /// If its frame cannot hold what it spills.
    pub fn write_function(&self, out: &mut Listing, name: &str) {
        let allocation = self.allocation();
        let bytes = allocation.frame_bytes;
        assert!(
            self.frame.holds(self.target, bytes),
            "{name} spills {bytes} bytes"
        );

        let changed = allocation.used_registers | !self.frame.free_registers(self.target);
        out.function(name, |out| {
            preserving(out, changed, |out| {
                out.region(ENTRY, |out| self.open_frame(out, bytes));
                self.write_lines(out, &allocation);
                if self.frame == Frame::Stack {
                    out.region(ENTRY, |out| self.move_stack(out, bytes as isize));
                }
            });
        });
        if let Frame::Static(symbol) = self.frame {
            out.variable(symbol, self.target.limb_bytes(), bytes);
        }
    }

    fn open_frame(&self, out: &mut Listing, bytes: usize) {
        match (self.frame, self.target) {
            (Frame::Stack, _) => self.move_stack(out, -(bytes as isize)),
            (Frame::Argument(_), Target::Avr) => Pointer::Y.word().copy(out, Word::starting_at(24)),
            _ => {}
        }
    }

    fn move_stack(&self, out: &mut Listing, bytes: isize) {
        match self.target {
            Target::Avr => move_stack_pointer(out, Pointer::Y, bytes),
            Target::Msp430 => emit!(out, Add, MSP430_SP, bytes as i32),
        }
    }

    fn write_lines(&self, out: &mut Listing, allocation: &Allocation) {
        let mut open = Vec::new();
        for &(line, region) in &allocation.lines {
            let parents = std::iter::successors(Some(region), |&it| Some(self.regions[it].0));
            let mut path: Vec<_> = parents.take_while(|&it| it != 0).collect();
            path.reverse();
            while !path.starts_with(&open) {
                open.pop();
                out.close_region();
            }
            for &region in &path[open.len()..] {
                out.open_region(self.regions[region].1);
            }
            open = path;
            match line {
                Line::Instruction(instruction) => out.push(instruction),
                Line::Task(task) if self.tasks[task].name.is_empty() => {}
                Line::Task(task) => out.comment(&self.tasks[task].name),
                Line::LoopStart => out.label(1),
            }
        }
        open.iter().for_each(|_| out.close_region());
    }
}

/// The region of what the calling convention costs.
const ENTRY: &str = "entry and exit";

/// Wraps `body`, which may change every register, as a function that C can call.
pub fn preserving_registers(out: &mut Listing, body: impl FnOnce(&mut Listing)) {
    preserving(out, Registers::MAX, body);
}

fn preserving(out: &mut Listing, changed: Registers, body: impl FnOnce(&mut Listing)) {
    let saved = changed & out.target().call_saved_registers();
    let saved = (0..32)
        .filter(|number| saved >> number & 1 == 1)
        .map(Register);
    out.region(ENTRY, |out| {
        saved
            .clone()
            .for_each(|register| emit!(out, Push, register));
    });
    body(out);
    out.region(ENTRY, |out| {
        saved.rev().for_each(|register| emit!(out, Pop, register));
        if out.target() == Target::Avr {
            emit!(out, Clr, Register(1));
        }
        emit!(out, Ret);
    });
}

/// Copies an AVR's SP, which is one below the last byte pushed.
pub fn read_stack_pointer(out: &mut Listing, pointer: Pointer) {
    emit!(out, In, pointer.low(), SPL);
    emit!(out, In, pointer.high(), SPH);
}

/// Moves an AVR's SP by `bytes`, leaves its new value in `pointer`, and changes r0.
///
/// After a move down, the frame starts at `pointer` + 1. No interrupt sees half of SP.
pub fn move_stack_pointer(out: &mut Listing, pointer: Pointer, bytes: isize) {
    read_stack_pointer(out, pointer);
    pointer.advance(out, bytes);
    write_stack_pointer(out, pointer);
}

/// The second half of that.
pub fn write_stack_pointer(out: &mut Listing, pointer: Pointer) {
    let (low, high) = (pointer.low(), pointer.high());
    out.line("#ifdef __AVR_XMEGA__");
    out.comment("Writing SPL holds interrupts off until SPH is written.");
    emit!(out, Out, SPL, low);
    emit!(out, Out, SPH, high);
    out.line("#else");
    out.comment("Interrupts resume one instruction late.");
    emit!(out, In, Register(0), SREG);
    emit!(out, Cli);
    emit!(out, Out, SPH, high);
    emit!(out, Out, SREG, Register(0));
    emit!(out, Out, SPL, low);
    out.line("#endif");
}

//! The function as assembly that stands alone.

use super::loops::LABEL;
use super::pointers::ADDRESS;
use super::{Code, Function};
use crate::compiler::function::{
    MSP430_SP, move_stack_pointer, read_stack_pointer, write_stack_pointer,
};
use crate::compiler::target::members;
use crate::compiler::{Listing, Memory, Operand, Pointer, Register, Target, emit};
use crate::tune::structure::{Origin, Place, Plan};
use crate::tune::{Subject, Wording};

const COMMENT_COLUMN: usize = 24;

struct Writer<'a> {
    subject: &'a Subject,
    plan: &'a Plan,
    function: &'a Function,
    names: &'a Wording<'a>,
    pointers: &'a [String],
}

pub fn text(
    subject: &Subject,
    plan: &Plan,
    function: &Function,
    names: &Wording,
    pointers: &[String],
) -> String {
    let writer = Writer {
        subject,
        plan,
        function,
        names,
        pointers,
    };
    let mut out = Listing::standing_alone(plan.target, &as_comment(names.about));
    out.function(names.function, |out| writer.function(out));
    for (origin, bytes) in &function.tables {
        // A lookup sets only the low byte of an address, if its index is a byte.
        let is_aligned =
            plan.target == Target::Avr && matches!(origin, Origin::Table(..)) && bytes.len() <= 256;

        out.table(
            Memory::Flash,
            &writer.symbol(*origin),
            if is_aligned { bytes.len() } else { 2 },
            bytes,
        );
    }
    out.finish()
}

/// Text from the user's files must not end a comment.
fn as_comment(text: &str) -> String {
    text.replace('*', "_").replace('\\', "/")
}

impl Writer<'_> {
    fn function(&self, out: &mut Listing) {
        let saved: Vec<_> = members(self.function.saved_registers)
            .map(Register)
            .collect();
        saved.iter().for_each(|&it| emit!(out, Push, it));
        let is_avr = self.plan.target == Target::Avr;
        match self.function.frame {
            Some((bytes @ 1.., _)) if !is_avr => emit!(out, Sub, MSP430_SP, bytes),
            Some(_) if !is_avr => {}
            Some((0, _)) => read_stack_pointer(out, Pointer::Y),
            Some((bytes, _)) => move_stack_pointer(out, Pointer::Y, -bytes as isize),
            None => {}
        }
        self.function
            .body
            .iter()
            .for_each(|&code| self.code(out, code));
        out.line("");
        let mut frame = self.function.frame;
        if let Some((bytes @ 1.., offset)) = frame.as_mut().filter(|_| self.plan.wipes_frame) {
            self.wipe(out, *bytes, *offset);
            *offset = *bytes;
        }
        match frame {
            Some((bytes @ 1.., offset)) if is_avr => {
                Pointer::Y.advance(out, (bytes - 1 - offset) as isize);
                write_stack_pointer(out, Pointer::Y);
            }
            Some((bytes @ 1.., _)) => emit!(out, Add, MSP430_SP, bytes),
            _ => {}
        }
        saved.iter().rev().for_each(|&it| emit!(out, Pop, it));
        if self.function.clears_r1 {
            emit!(out, Clr, Register(1));
        }
        emit!(out, Ret);
    }

    /// An AVR's Y is at `offset` in the frame, and ends just past it.
    fn wipe(&self, out: &mut Listing, bytes: i32, offset: i32) {
        out.comment("The old code wipes its stack.");
        if self.plan.target == Target::Avr {
            let (zero, count) = (Register(1), Pointer::X);
            Pointer::Y.advance(out, -offset as isize);
            emit!(out, Clr, zero);
            emit!(out, Ldi, count.low(), bytes & 0xff);
            emit!(out, Ldi, count.high(), bytes >> 8);
            out.label(1);
            emit!(out, St, Operand::Next(Pointer::Y.low()), zero);
            emit!(out, Sbiw, count.low(), 1);
            emit!(out, Brne, "1b");
        } else {
            let pointer = Register(11);
            emit!(out, Mov, pointer, MSP430_SP);
            emit!(out, Add, pointer, bytes);
            out.label(1);
            emit!(out, Sub, pointer, 2);
            emit!(out, Clr, Operand::Displaced(pointer, 0));
            emit!(out, Cmp, pointer, MSP430_SP);
            emit!(out, Jne, "1b");
        }
    }

    fn code(&self, out: &mut Listing, code: Code) {
        let label = |index: usize| format!(".Lloop{}", index + 1);
        match code {
            Code::Run(instruction, place) => {
                let text = instruction.text(self.plan.target);
                match place {
                    Some(place) if text.contains(ADDRESS.0) => {
                        let offset = if place.offset == 0 {
                            String::new()
                        } else {
                            format!("{:+}", place.offset)
                        };
                        out.indented(
                            text.replace(ADDRESS.0, &(self.symbol(place.anchor.origin) + &offset)),
                        );
                    }
                    Some(place) if self.is_worth_naming(place) => {
                        out.indented(format_args!(
                            "{text:COMMENT_COLUMN$}/* {} */",
                            self.name(place)
                        ));
                    }
                    _ => out.indented(text),
                }
            }
            Code::Jump(instruction, index) => {
                out.indented(
                    instruction
                        .text(self.plan.target)
                        .replace(LABEL, &label(index)),
                );
                out.line("");
            }
            Code::Title((what, bits)) => out.comment(format_args!("{what}, {bits} bits")),
            Code::Start(index) => {
                let this = &self.plan.loops[index];
                let each = match this.unrolled {
                    1 => String::new(),
                    passes => format!(", each for {passes} old ones"),
                };
                let origin = as_comment(&(self.names.origin)(this.address));
                out.line("");
                out.comment(format_args!(
                    "Loop {}: {} passes{each}, from {origin}",
                    index + 1,
                    this.times
                ));
                out.label(label(index));
            }
        }
    }

    fn is_worth_naming(&self, place: Place) -> bool {
        matches!(
            place.anchor.origin,
            Origin::Pointer(_) | Origin::Variable(_)
        )
    }

    /// Such as `state[8 + 40 i]`, where i counts the passes of the outermost loop.
    fn name(&self, place: Place) -> String {
        let strides = place
            .anchor
            .strides
            .into_iter()
            .zip('i'..)
            .filter(|it| it.0 != 0);
        let strides = strides.map(|(stride, counter)| {
            format!(
                " {} {} {counter}",
                ["+", "-"][usize::from(stride < 0)],
                stride.abs()
            )
        });
        format!(
            "{}[{}{}]",
            self.symbol(place.anchor.origin),
            place.offset,
            strides.collect::<String>()
        )
    }

    fn symbol(&self, origin: Origin) -> String {
        let position = self.function.tables.iter().position(|it| it.0 == origin);
        match origin {
            Origin::Pointer(number) => as_comment(&self.pointers[usize::from(number)]),
            Origin::Variable(index) => self.subject.data[index as usize].name.clone(),
            _ => format!("{}_table{}", self.names.function, position.unwrap_or(0) + 1),
        }
    }
}

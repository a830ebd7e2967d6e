//! The function as assembly that stands alone.

use super::loops::LABEL;
use super::pointers::ADDRESS;
use super::{Code, Function};
use crate::compiler::function::{move_stack_pointer, read_stack_pointer, write_stack_pointer};
use crate::compiler::target::members;
use crate::compiler::{Listing, Memory, Pointer, Register, Target, emit};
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
    let mut out = Listing::standing_alone(Target::Avr, &as_comment(names.about));
    out.function(names.function, |out| writer.function(out));
    for (origin, bytes) in &function.tables {
        // A lookup sets only the low byte of an address, if its index is a byte.
        let is_aligned = matches!(origin, Origin::Table(..)) && bytes.len() <= 256;
        let padded = [&bytes[..], &[0][..bytes.len() % 2]].concat();
        out.table(
            Memory::Flash,
            &writer.symbol(*origin),
            if is_aligned { padded.len() } else { 2 },
            &padded,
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
        match self.function.frame {
            Some((0, _)) => read_stack_pointer(out, Pointer::Y),
            Some((bytes, _)) => move_stack_pointer(out, Pointer::Y, -bytes as isize),
            None => {}
        }
        self.function
            .body
            .iter()
            .for_each(|&code| self.code(out, code));
        out.line("");
        if let Some((bytes @ 1.., offset)) = self.function.frame {
            Pointer::Y.advance(out, (bytes - 1 - offset) as isize);
            write_stack_pointer(out, Pointer::Y);
        }
        saved.iter().rev().for_each(|&it| emit!(out, Pop, it));
        if self.function.clears_r1 {
            emit!(out, Clr, Register(1));
        }
        emit!(out, Ret);
    }

    fn code(&self, out: &mut Listing, code: Code) {
        let label = |index: usize| format!(".Lloop{}", index + 1);
        match code {
            Code::Run(instruction, place) => {
                let text = instruction.text(Target::Avr);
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
                out.indented(instruction.text(Target::Avr).replace(LABEL, &label(index)));
                out.line("");
            }
            Code::Title((what, bytes)) => out.comment(format_args!("{what}, {} bits", 8 * bytes)),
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

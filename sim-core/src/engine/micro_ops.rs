//! Runs the instructions of one block, each through a copy of [`Isa::execute`] that the
//! compiler has specialised for one of the ISA's [`Form`]s.

use std::ops::ControlFlow::{self, Break, Continue};

use seq_macro::seq;

use super::fast::{Map, Parts};
use super::trail::Trail;
use super::translate::{Block, Member};
use crate::Touched;
use crate::cpu::{FlagFile, RegisterFile};
use crate::isa::{ALL_FLAGS, Control, Cpu, Flags, Form, Isa, Memory, Trap, Word, form_at};
use crate::stack::StackGauge;

const UNSPECIALISED: u8 = u8::MAX;
/// See [`Member::is_guarded`].
const GUARDED: u8 = u8::MAX - 1;

/// An instruction, and the index of the form that runs it.
#[repr(align(8))]
pub(super) struct MicroOp<I: Isa> {
    form: u8,
    pub opcode: I::Opcode,
    pub operands: I::Operands,
}

impl<I: Isa> MicroOp<I> {
    fn new(member: &Member<I>, form: Option<usize>) -> Self {
        Self {
            form: match form {
                _ if member.is_guarded => GUARDED,
                Some(form) => form as u8,
                None => UNSPECIALISED,
            },
            opcode: member.instruction.opcode,
            operands: member.instruction.operands,
        }
    }
}

/// The ISA's specialisations share one numbering: its idioms, and then its forms.
struct Forms<I>(I);

impl<I: Isa> Forms<I> {
    const ALL: [Option<Form<I::Opcode>>; GUARDED as usize] = {
        let mut forms = [None; GUARDED as usize];
        let mut index = 0;
        while I::IDIOMS.len() + index < forms.len() {
            forms[I::IDIOMS.len() + index] = form_at(I::FORMS, index);
            index += 1;
        }
        assert!(form_at(I::FORMS, index).is_none(), "too many forms");
        forms
    };

    const fn idiom_part(idiom: usize, part: usize) -> Option<(I::Opcode, Flags)> {
        if idiom >= I::IDIOMS.len() || part >= I::IDIOMS[idiom].len() {
            return None;
        }
        assert!(I::IDIOMS[idiom].len() <= 6, "too long an idiom");
        Some(I::IDIOMS[idiom][part])
    }
}

/// One micro-op for each member.
pub(super) fn lower<I: Isa>(members: &[Member<I>]) -> Box<[MicroOp<I>]> {
    let forms = &Forms::<I>::ALL;
    let fits = |at: usize, opcode, flags: Flags| {
        members.get(at).is_some_and(|member: &Member<I>| {
            member.instruction.opcode == opcode
                && member.needed_flags & !flags == 0
                && !member.is_guarded
        })
    };
    let micro_op = |(index, member): (usize, &Member<I>)| {
        let opcode = member.instruction.opcode;
        let idiom = I::IDIOMS.iter().position(|idiom| {
            let mut parts = (index..).zip(*idiom);
            idiom[0].0 == opcode && parts.all(|(at, &(opcode, flags))| fits(at, opcode, flags))
        });
        let form = idiom.or_else(|| {
            forms.iter().position(|form| {
                form.as_ref().is_some_and(|form| {
                    let mut run = index..index + usize::from(form.repeat);
                    form.opcode == opcode && run.all(|at| fits(at, opcode, form.flags))
                })
            })
        });
        MicroOp::new(member, form)
    };
    members.iter().enumerate().map(micro_op).collect()
}

/// A block's micro-ops with every flag and no fusing, so that it can be left before any of them.
pub(super) struct Stoppable<I: Isa> {
    pub ops: Box<[MicroOp<I>]>,
    /// See [`Member::threshold`].
    pub thresholds: Box<[u32]>,
}

impl<I: Isa> Stoppable<I> {
    #[cold]
    pub fn new(members: &[Member<I>]) -> Self {
        let forms = &Forms::<I>::ALL;
        let micro_op = |member: &Member<I>| {
            let fits = |form: &Form<I::Opcode>| {
                (form.opcode, form.repeat) == (member.instruction.opcode, 1)
                    && member.written_flags & !form.flags == 0
            };
            let form = forms.iter().position(|it| it.as_ref().is_some_and(fits));
            MicroOp::new(member, form)
        };
        Self {
            ops: members.iter().map(micro_op).collect(),
            thresholds: members.iter().map(Member::threshold).collect(),
        }
    }
}

/// How a block was left. Its exits are numbered in order; running off its end is the last.
#[derive(Clone, Copy)]
pub(crate) enum Leave {
    Exit(usize),
    /// By an exit whose target was computed.
    Goto(usize, u32),
    /// Before an instruction that needs more than RAM and flash. Holds its index.
    Trap(usize),
}

struct Cursor<'a, I: Isa> {
    ops: &'a [MicroOp<I>],
    exits_passed: usize,
}

/// A block, the micro-ops of its first members or of all, and the index of the one to begin with.
type Start<'a, I> = (&'a Block<I>, &'a [MicroOp<I>], usize);

/// Runs those, and then each block that the trail leads on to. Returns how the last was left.
#[inline(always)]
pub(super) fn run<I: Isa>(
    isa: &I,
    (cpu, memory, touched): (&mut Cpu, &mut Memory, &mut Touched),
    start: Start<I>,
    trail: &mut Trail<I>,
) -> Leave {
    let Cpu {
        registers,
        flags,
        stack,
        ..
    } = cpu;
    let (map, ram, _) = Map::split(isa, memory, touched);
    run_apart(isa, registers, flags, ram, stack, &map, start, trail)
}

/// Only of separate arguments does the compiler know that they cannot overlap. It then keeps a
/// carry or a register in the host's own from one instruction of a form to the next.
#[inline(never)]
#[expect(clippy::too_many_arguments)]
fn run_apart<I: Isa>(
    isa: &I,
    registers: &mut RegisterFile,
    flags: &mut FlagFile,
    ram: &mut [u8],
    stack: &mut StackGauge,
    map: &Map,
    (mut block, ops, from): Start<I>,
    trail: &mut Trail<I>,
) -> Leave {
    let parts = &mut Parts {
        registers,
        flags,
        stack,
        ram,
        map,
    };
    let mut length = ops.len();
    let mut cursor = Cursor {
        ops: &ops[from..],
        exits_passed: match from {
            0 => 0,
            _ => block.members[from].exits_before.into(),
        },
    };
    loop {
        let Some(leave) = run_block(isa, parts, &mut cursor, trail.interrupt_waits) else {
            return Leave::Trap(length - cursor.ops.len());
        };
        let Some(next) = trail.go_on(block, leave, parts) else {
            return leave;
        };
        (block, cursor.ops, cursor.exits_passed) = (next, &next.ops, 0);
        length = next.ops.len();
    }
}

/// Returns `None` at a trap.
#[cfg_attr(not(debug_assertions), inline(always))]
fn run_block<I: Isa>(
    isa: &I,
    parts: &mut Parts,
    cursor: &mut Cursor<I>,
    interrupt_waits: bool,
) -> Option<Leave> {
    while let Some(op) = cursor.ops.first() {
        let flow = seq!(FORM in 0..254 {
            match op.form {
                #(FORM if const { Forms::<I>::ALL[FORM].is_some() } => run_form::<I, FORM>(isa, parts, cursor),)*
                #(FORM if const { Forms::<I>::idiom_part(FORM, 0).is_some() } => run_idiom::<I, FORM>(isa, parts, cursor),)*
                GUARDED if interrupt_waits => Break(None),
                _ => cursor.run_one(isa, parts, op, op.opcode, ALL_FLAGS),
            }
        });
        if let Break(leave) = flow {
            return leave;
        }
    }
    Some(Leave::Exit(cursor.exits_passed))
}

/// Breaks with `None` at a trap.
type Progress = ControlFlow<Option<Leave>>;

// Forced inlining is what specialises the forms, but unoptimised it only bloats them.
#[cfg_attr(not(debug_assertions), inline(always))]
fn run_form<I: Isa, const FORM: usize>(
    isa: &I,
    parts: &mut Parts,
    cursor: &mut Cursor<I>,
) -> Progress {
    if let Some(form) = const { Forms::<I>::ALL[FORM] }
        && let Some(ops) = cursor.ops.get(..form.repeat.into())
    {
        for op in ops {
            cursor.run_one(isa, parts, op, form.opcode, form.flags)?;
        }
        return Continue(());
    }
    Break(None)
}

#[cfg_attr(not(debug_assertions), inline(always))]
fn run_idiom<I: Isa, const IDIOM: usize>(
    isa: &I,
    parts: &mut Parts,
    cursor: &mut Cursor<I>,
) -> Progress {
    let Some(ops) = cursor.ops.get(..I::IDIOMS[IDIOM].len()) else {
        return Break(None);
    };
    seq!(PART in 0..6 {
        if const { Forms::<I>::idiom_part(IDIOM, PART).is_some() }
            && let Some((opcode, flags)) = const { Forms::<I>::idiom_part(IDIOM, PART) }
        {
            cursor.run_one(isa, parts, &ops[PART], opcode, flags)?;
        }
    });
    Continue(())
}

impl<I: Isa> Cursor<'_, I> {
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn run_one(
        &mut self,
        isa: &I,
        parts: &mut Parts,
        op: &MicroOp<I>,
        opcode: I::Opcode,
        flags: Flags,
    ) -> Progress {
        match isa.execute(&mut parts.with_flags(flags), opcode, &op.operands) {
            Ok(Control::Next) => {}
            Ok(Control::TakenIf(Word(0))) => self.exits_passed += 1,
            Ok(Control::TakenIf(_)) => return Break(Some(Leave::Exit(self.exits_passed))),
            Ok(Control::Goto(target)) => {
                return Break(Some(Leave::Goto(self.exits_passed, target.0)));
            }
            Err(Trap) => return Break(None),
        }
        self.ops = &self.ops[1..];
        Continue(())
    }
}

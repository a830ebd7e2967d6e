//! The calls that compiled code makes in the middle of a block, with its values kept in place.

// `dynasm!` converts every register that is a variable.
#![allow(clippy::useless_conversion)]

use std::mem::offset_of;

use dynasmrt::{DynamicLabel, DynasmApi, DynasmLabelApi};

use super::actions::PortAccess;
use super::allocate::TooManyValues;
use super::emit::Emitter;
use super::graph::Id;
use super::helpers;
use super::x64::{self, Assembler, Operand, Register, SCRATCH, Size, x64};
use crate::isa::{Cpu, Origin, StackChange};
use crate::stack::StackGauge;

/// The offset from `r13`.
const GAUGE: i32 = offset_of!(Cpu, stack) as i32 - offset_of!(Cpu, registers) as i32;

/// Calls `function`, and keeps the `saved` registers. `pass` is told how far `rsp` has moved.
fn call(
    code: &mut Assembler,
    function: usize,
    saved: &[Register],
    pass: impl Fn(&mut Assembler, i32),
) {
    // An even number keeps `rsp` aligned.
    let padding = saved.last().filter(|_| saved.len() % 2 == 1);
    let pushed = saved.iter().chain(padding);
    for &register in pushed.clone() {
        x64!(code; push Rq(register));
    }
    pass(code, 8 * pushed.clone().count() as i32);
    x64!(code; mov rax, QWORD function as i64; call rax);
    for &register in pushed.rev() {
        x64!(code; pop Rq(register));
    }
}

/// Tells the gauge of a write of the stack pointer that is not harmless.
pub struct GaugeCall {
    start: DynamicLabel,
    back: DynamicLabel,
    change: StackChange,
    saved: Vec<Register>,
}

impl GaugeCall {
    /// It is entered with the top in `eax`, less the start of the harmless span.
    pub fn emit(&self, code: &mut Assembler) {
        let start = GAUGE + offset_of!(StackGauge, harmless.start) as i32;
        x64!(code; =>self.start; add eax, [r13 + start]);
        tell_gauge(code, self.change, &self.saved);
        x64!(code; jmp =>self.back);
    }
}

/// The top is in `eax`.
fn tell_gauge(code: &mut Assembler, change: StackChange, saved: &[Register]) {
    let function = helpers::move_stack as *const () as usize;
    call(code, function, saved, |code, _| {
        x64!(code; lea rdi, [r13 + GAUGE]; mov esi, helpers::number_of(change); mov edx, eax);
    });
}

impl Emitter<'_, '_> {
    /// A kernel that borrows the pointer writes it often, so a harmless write takes no jump.
    pub fn move_stack(&mut self, change: StackChange, top: Id) {
        let saved = self.values.at_risk();
        self.values.copy(SCRATCH, Size::Long, top);
        let StackChange::Written(origin) = change else {
            return tell_gauge(self.values.code, change, &saved);
        };
        let (start, back) = (self.new_label(), self.new_label());
        let code = &mut *self.values.code;
        x64!(code
            ; sub eax, [r13 + GAUGE + offset_of!(StackGauge, harmless.start) as i32]
            ; cmp eax, [r13 + GAUGE + offset_of!(StackGauge, harmless.length) as i32]
            ; jae =>start
        );
        if origin == Origin::Elsewhere {
            x64!(code
                ; add eax, [r13 + GAUGE + offset_of!(StackGauge, harmless.start) as i32]
                ; mov [r13 + GAUGE + offset_of!(StackGauge, landing) as i32], eax
            );
        }
        x64!(code; =>back);
        self.gauge_calls.push(GaugeCall {
            start,
            back,
            change,
            saved,
        });
    }

    pub fn load_port(&mut self, id: Id, access: PortAccess) -> Result<(), TooManyValues> {
        let to = self.values.take_register()?;
        self.call_port(access, |_| {});
        let value = Operand::Register(SCRATCH);
        x64::load(self.values.code, to, Size::Long, value);
        self.values.define(to, id);
        Ok(())
    }

    pub fn store_port(&mut self, id: Id, access: PortAccess) {
        self.values.copy(SCRATCH, Size::Long, id);
        self.call_port(access, |code| {
            x64!(code; mov ecx, eax; lea r8, [r14 - access.end as i32]);
        });
    }

    fn call_port(&mut self, access: PortAccess, pass_more: impl Fn(&mut Assembler)) {
        let (saved, not_quiet) = (self.values.at_risk(), self.label_for(access.departure));
        call(self.values.code, access.function, &saved, |code, moved| {
            x64!(code; mov rdi, [rsp + x64::CONTEXT + moved]; mov esi, access.width as i32; mov edx, access.address as i32);
            pass_more(code);
        });
        x64!(self.values.code; test eax, eax; js =>not_quiet);
    }
}

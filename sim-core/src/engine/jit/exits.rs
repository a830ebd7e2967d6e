//! The code by which a block goes on to the next, calls the peripherals, or goes back to the
//! block engine.
//!
//! It finds the next block in its edge, which is data. So code is never patched, and one copy of
//! it serves every visit to a block.

use std::mem::offset_of;

use dynasmrt::{DynasmApi, DynasmLabelApi};

use super::actions::Way;
use super::emit::Emitter;
use super::graph::Id;
use super::native;
use super::x64::{self, Register, SCRATCH, Size, x64};
use crate::call_tree::Transfer;
use crate::engine::blocks::{Edge, Version};
use crate::isa::Cpu;

/// The block behind an exit that stays in its function.
#[derive(Clone, Copy)]
pub struct Successor {
    pub most_cycles: u32,
    /// Whether it is the block itself.
    pub is_loop: bool,
}

/// The offset from `r12` of a field of an exit's edge.
pub fn in_edge(exit: usize, field: usize) -> i32 {
    (exit * size_of::<Edge>() + field) as i32
}

impl Emitter<'_, '_> {
    /// Falls through if the next block has no code, or might not end before the deadline.
    pub fn chain(&mut self, exit: usize) {
        let next = self.plan.successors[exit].expect("only such exits are chained");
        let cycles = self.plan.exits[exit].cycles + next.most_cycles;
        let (stay, code) = (self.new_label(), in_edge(exit, offset_of!(Edge, code)));
        x64!(self.values.code; cmp r14, cycles as i32; jbe =>stay);
        if next.is_loop {
            self.count(exit);
            x64!(self.values.code; jmp =>self.start);
        } else {
            x64!(self.values.code; mov rax, [r12 + code]; test rax, rax; jz =>stay);
            self.take_link(exit);
        }
        x64!(self.values.code; =>stay);
    }

    /// Falls through if the edge is not linked, if the next block has no such version, or if the
    /// exit reaches the deadline.
    pub fn chain_to_stoppable(&mut self, exit: usize) {
        let (stay, blocks) = (self.new_label(), self.plan.blocks);
        x64!(self.values.code
            ; cmp r14, self.plan.exits[exit].cycles as i32
            ; jbe =>stay
            ; cmp QWORD [r12 + in_edge(exit, offset_of!(Edge, code))], 0
            ; je =>stay
            ; imul eax, [r12 + in_edge(exit, offset_of!(Edge, block))], blocks.bytes
            ; add rax, [r13 + (offset_of!(Cpu, blocks) - offset_of!(Cpu, registers)) as i32]
            ; mov rax, [rax + blocks.first_entry]
            ; test rax, rax
            ; jz =>stay
        );
        self.take_link(exit);
        x64!(self.values.code; =>stay);
    }

    /// Falls through if the next block has no code, if the target is not the one that was linked,
    /// or if the exit reaches the deadline.
    /// Every value has been put by now, so the call may overwrite the registers that held them.
    pub fn follow(&mut self, exit: usize, target: Option<Id>) {
        let address = in_edge(exit, offset_of!(Edge, address));
        let code = in_edge(exit, offset_of!(Edge, code));
        let taken = &self.plan.exits[exit];
        let stay = self.new_label();
        if self.plan.version == Version::Stoppable {
            x64!(self.values.code; cmp r14, taken.cycles as i32; jbe =>stay);
        }
        if let Some(target) = target {
            self.values.copy(SCRATCH, Size::Long, target);
            x64!(self.values.code; cmp eax, [r12 + address]; jne =>stay);
        }
        x64!(self.values.code; cmp QWORD [r12 + code], 0; je =>stay);
        let (in_full, followed) = (self.new_label(), self.new_label());
        match taken.transfer {
            Transfer::Call(pushed) => self.note_call(exit, pushed, in_full),
            Transfer::Return => self.end_noted_call(exit, in_full),
            _ => x64!(self.values.code; jmp =>in_full),
        }
        x64!(self.values.code; =>followed; mov rax, [r12 + code]);
        self.take_link(exit);
        x64!(self.values.code
            ; =>in_full
            ; mov rdi, [rsp + x64::CONTEXT]
            ; lea rsi, [r12 + in_edge(exit, 0)]
            ; mov rdx, QWORD std::ptr::from_ref(taken).expose_provenance() as i64
            ; mov rcx, r14
            ; mov rax, QWORD (self.plan.follow)(taken.transfer) as i64
            ; call rax
            ; test al, al
            ; jnz =>followed
            ; mov edx, [r12 + address]
            ; mov eax, native::encode(Way::Goto(exit, Id::default()))
            ; ret
            ; =>stay
        );
    }

    /// To the code in `rax`.
    fn take_link(&mut self, exit: usize) {
        self.count(exit);
        let code = &mut *self.values.code;
        x64!(code; movsxd rcx, DWORD [r12 + in_edge(exit, offset_of!(Edge, distance))]);
        if let Transfer::Call(_) = self.plan.exits[exit].transfer {
            x64!(code; and rcx, BYTE !Edge::IS_REPEATABLE as _);
        }
        x64!(code; add r12, rcx; jmp rax);
    }

    /// Does what the block engine does between two blocks.
    fn count(&mut self, exit: usize) {
        x64!(self.values.code
            ; add QWORD [r12 + in_edge(exit, offset_of!(Edge, count))], 1
            ; sub r14, self.plan.exits[exit].cycles as i32
        );
    }

    /// See [`Action::Serve`](super::actions::Action::Serve).
    pub fn serve(&mut self, function: usize, member: usize, served: Id) {
        const RCX: Register = 1;
        x64!(self.values.code
            ; mov rdi, [rsp + x64::CONTEXT]
            ; mov rsi, QWORD member as i64
            ; mov rdx, r14
            ; mov rax, QWORD function as i64
            ; call rax
            ; mov r14, rdx
            ; mov ecx, eax
        );
        self.values.lose_registers();
        self.values.define(RCX, served);
    }

    pub fn leave(&mut self, way: Way) {
        if let Way::Goto(_, target) = way {
            const RDX: Register = 2;
            self.values.copy(RDX, Size::Long, target);
        }
        x64!(self.values.code; mov eax, native::encode(way); ret);
    }
}

//! Executable memory, and the way into and out of the code in it. All `unsafe` code is here.

#![allow(unsafe_code)]

use std::arch::asm;
use std::io;
use std::mem::offset_of;
use std::num::NonZeroUsize;

use dynasmrt::mmap::{ExecutableBuffer, MutableBuffer};

use super::actions::{Layout, Way};
use super::x64::FRAME_BYTES;
use crate::engine::blocks::Edge;
use crate::engine::context::{Context, Run};
use crate::engine::micro_ops::Leave;
use crate::isa::{Cpu, Isa};

/// Small, because changing a mapping's protection takes time for each page.
const CHUNK_BYTES: usize = 1 << 16;
const CODE_ALIGNMENT: usize = 16;

/// Where a block's code first checks that it will end before the deadline.
pub(super) const CHECKED_ENTRY: usize = 3;
/// Where it starts for a caller that has checked.
pub(super) const ENTRY: usize = 16;

/// An entry of a compiled block.
#[derive(Debug, Clone, Copy)]
#[repr(transparent)]
pub struct Code(NonZeroUsize);

impl Code {
    /// The entry at a later offset, given the [`ENTRY`].
    pub fn at(self, offset: usize) -> Self {
        Self(self.0.saturating_add(offset - ENTRY))
    }

    /// The [`CHECKED_ENTRY`], given the [`ENTRY`].
    #[inline(always)]
    pub fn checked(self) -> Self {
        NonZeroUsize::new(self.0.get() - (ENTRY - CHECKED_ENTRY)).map_or(self, Self)
    }
}

/// Holds code that was compiled for one layout of memory. No page is ever both writable and
/// executable, and code never moves.
pub struct CodeMemory {
    pub layout: Layout,
    chunks: Vec<ExecutableBuffer>,
}

impl CodeMemory {
    pub fn new(layout: Layout) -> Self {
        let chunks = Vec::new();
        Self { layout, chunks }
    }

    pub fn bytes(&self) -> usize {
        self.chunks.iter().map(ExecutableBuffer::size).sum()
    }

    /// Returns the [`ENTRY`] of each. After an error, none of the code that it has held may be run.
    pub fn add<'a>(&mut self, codes: impl Iterator<Item = &'a [u8]>) -> io::Result<Vec<Code>> {
        let start_in = |chunk: &[u8]| chunk.len().next_multiple_of(CODE_ALIGNMENT);
        let mut entries = Vec::new();
        let mut chunk = match self.chunks.pop() {
            Some(chunk) => chunk.make_mut()?,
            None => MutableBuffer::new(CHUNK_BYTES)?,
        };
        for code in codes {
            if start_in(&chunk) + code.len() > chunk.size() {
                let fresh = MutableBuffer::new(code.len().max(CHUNK_BYTES))?;
                (self.chunks).push(std::mem::replace(&mut chunk, fresh).make_exec()?);
            }
            let start = start_in(&chunk);
            chunk.set_len(start + code.len());
            chunk[start..].copy_from_slice(code);
            let address = NonZeroUsize::new(chunk[start + ENTRY..].as_ptr().expose_provenance());
            entries.push(address.map(Code).ok_or(io::ErrorKind::Other)?);
        }
        self.chunks.push(chunk.make_exec()?);
        Ok(entries)
    }

    /// Runs `code`, and the blocks that it is linked to, for fewer than `budget` cycles.
    /// After a trap, the rest of the last block can still run as micro-ops.
    ///
    /// The block engine upholds what no type can: `code` and every link in `edges` came from
    /// this memory, each with the first edge of a visit to the block that it was compiled from.
    #[inline(always)]
    pub fn run<I: Isa>(
        &self,
        code: Code,
        context: &mut Context<I>,
        unwanted_marks: &mut [u8],
        edges: &mut [Edge],
        run: &mut Run,
    ) -> Leave {
        let (Layout { ram, flash, .. }, state) = (&self.layout, &mut *context.state);
        if let Some(layout) = self.layout.marks {
            let address = |marks: &mut [u8]| {
                assert_eq!(marks.len(), layout.bytes);
                marks.as_mut_ptr().expose_provenance()
            };
            state.cpu.marks = [address(unwanted_marks); 2];
            if state.touched.is_lent() {
                let place = usize::from(state.touched.is_out_of_scope);
                state.cpu.marks[place] = address(&mut state.touched.marks);
            }
        }
        let memory = &mut state.memory;
        assert!(memory.ram.bytes.len() == ram.len() && memory.flash.bytes.len() == flash.len());
        let ram_base = memory
            .ram
            .bytes
            .as_mut_ptr()
            .wrapping_sub(ram.start as usize);
        let flash_base = memory
            .flash
            .bytes
            .as_mut_ptr()
            .wrapping_sub(flash.start as usize);
        let registers = (&raw mut state.cpu).wrapping_byte_add(offset_of!(Cpu, registers));
        let edges = edges.as_mut_ptr();
        let mut first_edge = edges.wrapping_add(run.first_edge as usize);
        let (way, target): (usize, usize);
        // SAFETY: `code` is mapped and executable while `self` lives, and follows the convention
        // in `x64`. It touches only:
        // - its frame, which is made here and leaves the stack aligned for its calls;
        // - fields of the `Cpu`, at offsets that `u8` indices and `offset_of!` keep inside it;
        // - RAM, and flash to read, at addresses that it has checked against `self.layout`,
        //   whose lengths are those of the banks,
        //   and the marks of those addresses, for which the layout has room in both sets;
        // - edges of visits, all of which are in `edges`, and to read, the block of a linked edge;
        // - counts in the node of an edge that was linked since the tree was last cleared, by way
        //   of a pointer that is renewed whenever the nodes can have moved.
        // It calls only the `helpers`, with pointers to what is borrowed here and to parts of its
        // own block. They never move or resize a bank or the marks.
        // All that it writes is borrowed mutably here. Of the registers that Rust relies on,
        // it changes `rbx` and `rbp`, which are saved, and those named below.
        unsafe {
            asm!(
                "push rbx",
                "push rbp",
                "push rsi",
                "push rdx",
                "sub rsp, {frame}",
                "call rax",
                "add rsp, {frame} + 16",
                "pop rbp",
                "pop rbx",
                frame = const FRAME_BYTES,
                inout("rax") code.0.get() => way,
                inout("rdx") flash_base.expose_provenance() => target,
                in("rsi") &raw mut *context,
                inout("r12") first_edge,
                in("r13") registers,
                inout("r14") run.budget,
                in("r15") ram_base,
                clobber_abi("sysv64"),
            );
        }
        run.first_edge = ((first_edge.addr() - edges.addr()) / size_of::<Edge>()) as u32;
        decode(way as i32, target as u32)
    }
}

/// What compiled code returns in `eax`. A computed target goes in `edx`.
pub(super) fn encode(way: Way) -> i32 {
    match way {
        Way::Exit(exit) => 2 * exit as i32,
        Way::Goto(exit, _) => 2 * exit as i32 + 1,
        Way::Resume(member) => !(member as i32),
    }
}

#[inline(always)]
fn decode(way: i32, target: u32) -> Leave {
    match usize::try_from(way) {
        Ok(way) if way % 2 == 0 => Leave::Exit(way / 2),
        Ok(way) => Leave::Goto(way / 2, target),
        Err(_) => Leave::Trap(!way as usize),
    }
}

//! The blocks that an allocator has handed out, for the stacks that lie in them.

use std::collections::BTreeMap;
use std::ops::Range;

use crate::cpu::RegisterFile;
use crate::isa::CallingConvention;

/// The functions that take a size and return a block.
pub(crate) const BLOCK_ALLOCATORS: [&str; 2] = ["malloc", "pvPortMalloc"];
/// A stack starts no further than this from the end of its block.
const LARGEST_SLACK: u32 = 16;

#[derive(Clone)]
pub(crate) struct Heap {
    /// Those of an `int`, the lowest first. The first argument is passed in them too.
    registers: Vec<u8>,
    /// The end of each, by its start. One that was freed stays until another overlaps it.
    blocks: BTreeMap<u32, u32>,
}

impl Heap {
    pub fn new(convention: &CallingConvention) -> Self {
        let count = if convention.register_mask == 0xff {
            2
        } else {
            1
        };
        Self {
            registers: convention.results.iter().copied().take(count).collect(),
            blocks: BTreeMap::new(),
        }
    }

    /// The size that an allocator is being given, or the address that it has just returned.
    pub fn value_in(&self, registers: &RegisterFile) -> u32 {
        let parts = self.registers.iter();
        parts.rfold(0, |value, &index| {
            value << 8 | registers[usize::from(index)]
        })
    }

    pub fn add(&mut self, block: Range<u32>) {
        while let Some((&start, &end)) = self.blocks.range(..block.end).next_back()
            && end > block.start
        {
            self.blocks.remove(&start);
        }
        self.blocks.insert(block.start, block.end);
    }

    /// The start of the block of a stack that is empty at `top`, if it has one.
    pub fn start_of_stack(&self, top: u32) -> Option<u32> {
        let (&start, &end) = self.blocks.range(..top).next_back()?;
        (top..=top + LARGEST_SLACK).contains(&end).then_some(start)
    }
}

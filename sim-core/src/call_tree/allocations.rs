//! Learns the blocks of the heap from the calls of its allocators.

use std::sync::Arc;

use super::{CallTree, Moment};
use crate::function_map::FunctionId;

/// Each task may be within an allocator, and `longjmp` may leave one.
const MOST_UNDER_WAY: usize = 16;

/// A call of an allocator that has not returned.
#[derive(Clone, Copy)]
pub(super) struct Allocation {
    function: FunctionId,
    /// The stack's top before the call, and so after it.
    base: u32,
    bytes: u32,
}

impl CallTree {
    #[cold]
    pub(super) fn begin_allocation(&mut self, function: FunctionId, base: u32, at: &mut Moment) {
        self.allocations.retain(|call| call.base != base);
        if self.allocations.len() == MOST_UNDER_WAY {
            self.allocations.remove(0);
        }
        self.allocations.push(Allocation {
            function,
            base,
            bytes: at.stack.layout.heap.value_in(at.registers),
        });
    }

    /// At a return, before it has ended any frame.
    #[cold]
    pub(super) fn end_allocation(&mut self, at: &mut Moment) {
        let returns =
            |it: &Allocation| it.base == at.top && self.frames.find(it.function).is_some();
        let Some(index) = self.allocations.iter().position(returns) else {
            return;
        };
        let bytes = self.allocations.remove(index).bytes;
        let start = at.stack.layout.heap.value_in(at.registers);
        if start != 0 && bytes != 0 {
            let heap = &mut Arc::make_mut(&mut at.stack.layout).heap;
            heap.add(start..start.saturating_add(bytes));
        }
    }
}

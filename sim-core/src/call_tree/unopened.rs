//! A call that has begun, but has no frame yet.
//!
//! Most calls return before anything else concerns the tree. Compiled code only notes such a call,
//! and at its return adds one to its node, if it was no shorter, longer or deeper than all before.
//! In every other case the frame is opened late, as it would have been at once.

use super::nodes::Key;
use super::{CallTree, Calls};
use crate::Arrival;
#[cfg(jit)]
use {
    super::frames::{Frame, Kind},
    super::nodes::Node,
    std::mem::offset_of,
};

/// The return address while there is no such call.
pub(crate) const NO_CALL: u32 = u32::MAX;

#[derive(Debug, Clone)]
#[cfg_attr(not(jit), expect(dead_code))]
pub(crate) struct UnopenedCall {
    pub return_address: u32,
    pub node: u32,
    /// As in a frame.
    pub slot: u32,
    pub base: u32,
    pub caller_low: u32,
    /// The cycles from its start to the run's deadline.
    pub budget: u64,
    /// The innermost frame's node and slot.
    pub caller: u32,
    pub caller_slot: u32,
    /// The address of the first node.
    pub nodes: usize,
}

impl UnopenedCall {
    pub const NONE: Self = Self {
        return_address: NO_CALL,
        node: 0,
        slot: 0,
        base: 0,
        caller_low: 0,
        budget: 0,
        caller: 0,
        caller_slot: 0,
        nodes: 0,
    };

    /// The node in which instructions run, given the tree's.
    pub fn running_node(&self, innermost: u32) -> u32 {
        match self.return_address {
            NO_CALL => innermost,
            _ => self.node,
        }
    }
}

/// Where compiled code finds the parts of a node.
#[cfg(jit)]
impl UnopenedCall {
    pub const NODE_BYTES: usize = size_of::<Node>();
    pub const CALLS: usize = offset_of!(Node, calls);
    pub const MIN_CYCLES: usize = offset_of!(Node, min_cycles);
    pub const MAX_CYCLES: usize = offset_of!(Node, max_cycles);
    pub const STACK_BYTES: usize = offset_of!(Node, stack_bytes);
}

impl CallTree {
    pub fn reported(&self) -> &Calls {
        &self.reported
    }

    /// Whether the call that has just been followed may be left unopened when it comes again.
    /// That holds until the nodes are cleared, or other calls are reported or in scope.
    pub fn is_repeatable(
        &self,
        caller: u32,
        (site, return_address): (u32, u32),
        entry: u32,
    ) -> bool {
        let [.., outer, frame] = &self.frames.all[..] else {
            return false;
        };
        let key = Key {
            parent: caller,
            site,
            entry,
            arrival: Arrival::Call,
        };
        (outer.node, frame.node) == (caller, self.node)
            && self.nodes.all[self.node as usize].key == key
            && outer.function == self.functions.owner(return_address)
            && !self.reported.include(entry, Arrival::Call)
            && !self.functions.is_allocator(entry)
            && !self.scope.include(entry, Arrival::Call)
    }

    /// Says that there is no such call, and what one would have to know of the tree as it is now.
    #[cfg(jit)]
    #[inline(always)]
    pub fn prepare(&mut self, call: &mut UnopenedCall) {
        let innermost = self
            .frames
            .all
            .last()
            .filter(|frame| frame.node == self.node);
        (call.return_address, call.caller) = (NO_CALL, self.node);
        call.caller_slot = innermost.map_or(0, |frame| frame.slot);
        call.nodes = self.nodes.all.as_mut_ptr().expose_provenance();
    }

    /// Opens its frame, if there is such a call.
    #[cfg(jit)]
    #[inline(always)]
    pub fn open_late(&mut self, call: &mut UnopenedCall, deadline: u64) {
        if std::mem::replace(&mut call.return_address, NO_CALL) == NO_CALL {
            return;
        }
        let node = &mut self.nodes.all[call.node as usize];
        node.calls += 1;
        self.node = call.node;
        self.frames.all.push(Frame {
            node: call.node,
            function: self.functions.owner(node.key.entry),
            site: node.key.site,
            slot: call.slot,
            base: call.base,
            caller_low: call.caller_low,
            start: deadline - call.budget,
            arrival: Arrival::Call,
            kind: Kind::Called,
        });
    }
}

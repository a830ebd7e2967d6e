//! What the profiler asks about code in order to give advice.

use super::Machine;
use crate::isa::{CallingConvention, Effect, Shortcut, Style};

#[doc(hidden)]
impl Machine {
    /// What the instruction at `address` does, if this chip can run it.
    pub fn effect(&self, address: u32) -> Option<Effect> {
        self.processor.effect(&self.state, address)
    }

    /// What C code expects of a function.
    pub fn calling_convention(&self) -> CallingConvention {
        self.processor.calling_convention()
    }

    /// The habits of this chip's code.
    pub fn style(&self) -> Style {
        self.processor.stylist().style()
    }

    /// See [`Stylist::respell`](crate::isa::Stylist::respell).
    pub fn respell(&self, address: u32) -> Option<Shortcut> {
        (self.processor.stylist()).respell(address, &|at| self.state.fetch(at))
    }

    /// See [`Stylist::fuse`](crate::isa::Stylist::fuse).
    pub fn fuse(&self, first: u32, second: u32) -> Option<Shortcut> {
        (self.processor.stylist()).fuse(first, second, &|at| self.state.fetch(at))
    }
}

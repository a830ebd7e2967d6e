//! From one long trace back to loops.

mod liveness;
mod place;
mod plan;
mod repeats;

pub use place::{Anchor, DEEPEST, Origin, Place, counts, strides};
pub use plan::{Block, Item, Mismatch, Plan, Planner, Unrolling};
pub use repeats::{Repeat, Repeats};

//! Everything that is learnt by watching a run, on any instruction set.
//!
//! ```
//! use avrhash_isa_avr::AVR;
//! use avrhash_profiler::{Profile, View};
//! use avrhash_sim_core::{Image, Program};
//!
//! // rcall 0x0004; rjmp .-2; and at 0x0004: nop; ret
//! let code = [0x01, 0xd0, 0xff, 0xcf, 0x00, 0x00, 0x08, 0x95];
//! let program = Program::load(Image::from_segments([(0, &code[..])]), &[AVR], Some("attiny45"))?;
//! let mut machine = program.machine();
//! machine.run();
//!
//! let hottest = &Profile::of(&machine).rows(View::Function)[0];
//! assert_eq!((hottest.name.as_str(), hottest.cycles), ("0x0004", 5));
//! # Ok::<(), avrhash_sim_core::LoadError>(())
//! ```

mod advise;
mod audit;
mod calls;
mod changes;
mod data;
mod explore;
mod flame;
mod footprint;
mod graph;
mod loops;
mod marks;
mod names;
mod outline;
mod profile;
mod reach;
mod regions;
mod saved;
mod source;
mod spans;
mod stacks;
mod tables;
mod views;
mod waits;
mod window;

pub use advise::{Advice, AdviceKind, Samples, Split};
pub use audit::{Audit, CallSite, Finding, FindingKind, Severity, Watch};
pub use calls::Calls;
pub use changes::Change;
pub use explore::{LayoutError, Page, Recording, StateLayout};
pub use flame::FlameFormat;
pub use footprint::{Flash, Footprint};
pub use names::{Function, UnknownFunction, function_name};
pub use profile::Profile;
pub use regions::{Region, RegionKind, RegionMap};
pub use saved::{SavedProfile, SavedProfileError};
pub use source::{Declarations, InlinedCall, Location, SourceMap, SourceText, is_source_name};
pub use stacks::{StackRow, describe_overflow, overflowed_variable, stack_rows};
pub use views::{Row, View};
pub use waits::Waits;
pub use window::Window;

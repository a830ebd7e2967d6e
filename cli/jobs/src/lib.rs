//! Every job of avrhash-sim as a function: firmware and options in, a report with its verdict out.
//! `docs/library.md` is the guide.
//!
//! ```
//! use avrhash_jobs::{Firmware, Options, run};
//!
//! let options = Options { message: Some(b"abc".to_vec()), ..Options::default() };
//! let report = run(&Firmware::builtin("sha512.paper@atmega128"), &options)?;
//! assert!(report.ok);
//! # Ok::<(), avrhash_jobs::Error>(())
//! ```

pub mod advise;
pub mod audit;
pub mod bench;
pub mod build;
pub mod diff;
pub mod explain;
pub mod explore;
pub mod export;
mod fault;
pub mod files;
mod firmware;
pub mod flame;
pub mod gdb;
mod interface;
mod judge;
pub mod list;
pub mod live;
mod loaded;
pub mod measure;
mod options;
pub mod profile;
mod report;
pub mod run;
mod saved;
mod session;
mod submission;
pub mod trace;
pub mod tune;
pub mod verify;
pub mod words;

use avrhash_sim_core::Architecture;

pub use advise::advise;
pub use audit::audit;
pub use avrhash_harness::test_message;
pub use avrhash_profiler::{FlameFormat, Row, View};
pub use avrhash_sim_core::Engine;
pub use avrhash_toolchain::Toolchain;
pub use bench::bench;
pub use build::build;
pub use diff::diff;
pub use explain::explain;
pub use explore::explore;
pub use export::{export, export_library};
pub use fault::{FaultReport, Frame};
pub use firmware::Firmware;
pub use flame::flame;
pub use gdb::gdb;
pub use interface::InterfaceOptions;
pub use measure::measure;
pub use options::{Input, Monitor, Options, Progress};
pub use profile::profile;
pub use report::{Error, Report, Verdict};
pub use run::run;
pub use saved::SavedRun;
pub use session::{DigestCheck, Outcome};
pub use trace::trace;
pub use tune::tune;
pub use verify::verify;

/// Every instruction set that the jobs know.
pub const ARCHITECTURES: &[Architecture] = &[avrhash_isa_avr::AVR, avrhash_isa_msp430::MSP430];

/// Has the examples of the manual compiled and run.
#[cfg(doctest)]
#[doc = include_str!("../../../docs/library.md")]
struct Manual;

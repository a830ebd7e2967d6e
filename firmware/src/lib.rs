//! The built-in hash firmware, and its catalogue.
//!
//! ```
//! use avrhash_firmware::{Caller, Interface, builtins};
//! use avrhash_isa_avr::AVR;
//! use avrhash_sim_core::{Image, Machine, Program};
//!
//! let builtins = builtins()?;
//! let paper = builtins.iter().find(|builtin| builtin.name == "sha512.paper@atmega128").unwrap();
//! let image = Image::parse(paper.elf()?)?;
//! let interface = Interface::from_descriptor(&image)?.unwrap();
//! let program = Program::load(image, &[AVR], None)?;
//!
//! let caller = Caller::new(&program, &interface)?;
//! let mut machine = program.machine();
//! caller.start(&mut machine)?;
//! let digest = caller.hash(&mut machine, b"abc", &mut Machine::run)?;
//! assert_eq!(digest, caller.algorithm().digest(b"abc"));
//! println!("{} cycles", machine.cycles());
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod catalogue;
mod library;
mod sources;

pub use avrhash_harness::{Caller, Interface};
pub use catalogue::{
    Builtin, CatalogueError, Figures, Origin, Published, Recipe, builtin, builtins,
};
pub use library::library;
pub use sources::{Names, SourceFile};

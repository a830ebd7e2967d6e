//! The kernel [`compiler`], the generators that write the built-in kernels with it, and
//! [`tune`], which writes compiled code again.
//!
//! The generators' output is not committed. What searches found for them is, in `findings/`.
//!
//! ```
//! use avrhash_kernels::compiler::{Findings, Frame, Listing, Program, Target};
//!
//! // void step(uint32_t x[2]) { x[0] = rotr(x[0] + x[1], 12); }
//! let mut program = Program::new(Target::Avr, Frame::Static("scratch"), &Findings::default());
//! let [x] = program.pointer_arguments();
//! let (first, second) = (program.input::<4>(x, 0), program.input(x, 4));
//! let sum = program.add(first, second);
//! let rotated = program.rotate_right(sum, 12);
//! program.store(x, 0, rotated);
//!
//! let mut listing = Listing::new(Target::Avr, "An example.");
//! program.write_function(&mut listing, "step");
//! assert_eq!(listing.finish().matches("swap").count(), 4);
//! ```

mod ascon;
mod blake;
pub mod compiler;
mod groestl;
mod keccak;
mod sha1;
mod sha2;
pub mod tune;

use compiler::function::Costs;
use compiler::search::Search;
use compiler::{Findings, Program};

/// A name, with the text of its file in `findings/`.
macro_rules! findings {
    ($name:literal) => {
        (
            $name,
            include_str!(concat!(
                env!("CARGO_MANIFEST_DIR"),
                "/findings/",
                $name,
                ".txt"
            )),
        )
    };
}
use findings;

/// How much of a kernel to build. A search tries its moves on a few rounds, which stand for all.
#[derive(Clone, Copy)]
enum Extent {
    Whole,
    Sample,
}

impl Extent {
    fn rounds(self, whole: usize, sample: usize) -> usize {
        match self {
            Self::Whole => whole,
            Self::Sample => sample,
        }
    }
}

/// Writes one source.
pub struct Generator {
    /// That of the built-in image whose kernel it writes, if there is one.
    pub name: &'static str,
    findings: &'static str,
    source: fn(&Findings) -> String,
    /// The program, for a search.
    program: Option<fn(&Findings, Extent) -> Program>,
}

const FAMILIES: &[&[Generator]] = &[
    ascon::GENERATORS,
    blake::GENERATORS,
    groestl::GENERATORS,
    keccak::GENERATORS,
    sha1::GENERATORS,
    sha2::GENERATORS,
];

impl Generator {
    /// One that chooses its own order and registers.
    const fn fixed(name: &'static str, source: fn(&Findings) -> String) -> Self {
        Self {
            name,
            findings: "",
            source,
            program: None,
        }
    }

    const fn searched(
        (name, findings): (&'static str, &'static str),
        source: fn(&Findings) -> String,
        program: fn(&Findings, Extent) -> Program,
    ) -> Self {
        Self {
            name,
            findings,
            source,
            program: Some(program),
        }
    }

    /// The generator of this name.
    pub fn named(name: &str) -> Option<&'static Self> {
        FAMILIES
            .iter()
            .copied()
            .flatten()
            .find(|it| it.name == name)
    }

    /// Its committed findings.
    pub fn findings(&self) -> Findings {
        Findings::parse(self.findings)
    }

    /// Its source, under these findings.
    pub fn source(&self, findings: &Findings) -> String {
        (self.source)(findings)
    }

    /// What the body of its kernel costs. `None` if it chooses its own registers.
    pub fn costs(&self, findings: &Findings) -> Option<Costs> {
        Some(self.program?(findings, Extent::Whole).costs())
    }

    /// Searches on from `start`, if it leaves anything to choose.
    pub fn search(&self, search: Search, start: Findings) -> Findings {
        match self.program {
            Some(program) => search.run(&|findings| program(findings, Extent::Sample), start),
            None => start,
        }
    }
}

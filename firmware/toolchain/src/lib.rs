//! From sources to an ELF file.

mod avr_names;
#[doc(hidden)]
pub mod builtin;
mod error;
mod folder;
mod system;

use std::path::{Path, PathBuf};

pub use error::BuildError;
pub use folder::beside_sources;

/// The header with which firmware marks regions and describes its hash.
pub const AVRHASH_H: &str = include_str!("../include/avrhash.h");

/// What makes a program of sources.
#[derive(Debug, Clone, Copy, PartialEq, Eq, serde::Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Toolchain {
    /// The installed avr-gcc, or clang and ld.lld.
    System,
    /// Our own assembler and linker, which take no C.
    Builtin,
}

/// A program to make from sources.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Build {
    /// The chip, such as `atmega128`.
    pub mcu: String,
    /// C, C++ and assembly files, in link order. A folder stands for the sources in it.
    pub sources: Vec<PathBuf>,
    /// They follow `-Os` and the debug flags, and so can replace them.
    /// Those that start with `-Wl,`, `-l` or `-L` go to the linker.
    pub flags: Vec<String>,
    /// Symbols that the host will use, which the linker must keep even if the program does not.
    pub keep: Vec<String>,
    /// Where the tools run, if not in the current folder.
    pub folder: Option<PathBuf>,
    /// With `None`, the system's if it is installed and knows the chip, and else the built-in one.
    pub toolchain: Option<Toolchain>,
}

/// A linked program.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Built {
    /// The ELF file, with debug information.
    pub elf: Vec<u8>,
    /// What the tools printed.
    pub warnings: String,
    /// The sources had no `main`, so one that only returns 0 was added.
    pub added_main: bool,
    /// What made it.
    pub toolchain: Toolchain,
}

impl Build {
    /// A build with no flags, in the current folder.
    pub fn new(mcu: &str, sources: impl IntoIterator<Item = impl Into<PathBuf>>) -> Self {
        Self {
            mcu: mcu.to_lowercase(),
            sources: sources.into_iter().map(Into::into).collect(),
            flags: Vec::new(),
            keep: Vec::new(),
            folder: None,
            toolchain: None,
        }
    }

    /// Whether a file is one that a compiler takes, by its extension.
    pub fn is_source(path: &Path) -> bool {
        let extension = path.extension().and_then(|extension| extension.to_str());
        matches!(
            extension,
            Some("c" | "S" | "s" | "sx" | "cpp" | "cc" | "cxx")
        )
    }

    /// Compiles each source, with `avrhash.h` and SUPERCOP's headers on the include path, and
    /// links them.
    pub fn run(&self) -> Result<Built, BuildError> {
        let build = folder::expand(self)?;
        if self.toolchain == Some(Toolchain::Builtin) {
            return builtin::build(&build);
        }
        let is_assembly = build.sources.iter().all(|it| builtin::is_assembly(it));
        match system::build(&build) {
            Err(
                BuildError::MissingTool { .. }
                | BuildError::UnknownChip { .. }
                | BuildError::NoMsp430Backend,
            ) if is_assembly && self.toolchain.is_none() => builtin::build(&build),
            built => built,
        }
    }
}

/// A compiler would take `-x.c` for an option and `@x.c` for a file of options.
fn not_an_option(path: &Path) -> PathBuf {
    match path.to_string_lossy().starts_with(['-', '@']) {
        true => Path::new(".").join(path),
        false => path.into(),
    }
}

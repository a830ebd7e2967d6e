//! The firmware that a job is given.

use std::path::PathBuf;

use anyhow::{Result, anyhow};
use avrhash_firmware::{Builtin, builtin, builtins};
use avrhash_sim_core::nearest_names;

/// What to run. [`files::firmware`](crate::files::firmware) makes one from a name that a user typed.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Firmware {
    /// A built-in image, such as `sha512.paper@atmega128`.
    Builtin(String),
    /// The content of an ELF, Intel HEX or TI-TXT file.
    Image {
        /// What reports call it.
        name: String,
        /// The content.
        bytes: Vec<u8>,
        /// Where to look for its sources. With `None`, no file is read.
        source_folder: Option<PathBuf>,
    },
    /// A C, C++ or assembly file, or a folder of them, for the installed compiler.
    Sources(PathBuf),
}

impl Firmware {
    /// The built-in image of this name.
    pub fn builtin(name: &str) -> Self {
        Self::Builtin(name.into())
    }

    /// The content of a firmware file, with no sources.
    pub fn image(name: &str, bytes: impl Into<Vec<u8>>) -> Self {
        Self::Image {
            name: name.into(),
            bytes: bytes.into(),
            source_folder: None,
        }
    }

    /// The built-in images that have `part` in their names. There is at least one.
    pub fn builtins_matching(part: &str) -> Result<Vec<Self>, crate::Error> {
        let (all, part) = (builtins().map_err(anyhow::Error::new)?, part.to_lowercase());
        let matching = all.iter().filter(|builtin| builtin.name.contains(&part));
        let matching: Vec<_> = matching.map(|one| Self::builtin(&one.name)).collect();
        if matching.is_empty() {
            return Err(no_such_builtin(&part, FILE_OR_BUILTIN, &all).into());
        }
        Ok(matching)
    }
}

pub(crate) const FILE_OR_BUILTIN: &str = "file or built-in image";

/// The built-in image of this name. `what` says what the name could have been.
pub(crate) fn find_builtin(name: &str, what: &str) -> Result<Builtin> {
    match builtin(name)? {
        Some(found) => Ok(found),
        None => Err(no_such_builtin(name, what, &builtins()?)),
    }
}

fn no_such_builtin(name: &str, what: &str, all: &[Builtin]) -> anyhow::Error {
    let names = || all.iter().map(|builtin| builtin.name.as_str());
    let containing: Vec<_> = names()
        .filter(|known| known.contains(&name.to_lowercase()))
        .map(String::from)
        .collect();
    let candidates = if containing.is_empty() {
        nearest_names(name, names())
    } else {
        containing
    };
    anyhow!(
        "no {what} is called `{name}`; the nearest built-in images are\n  {}\n\
         and the list of images shows them all",
        candidates.join("\n  ")
    )
}

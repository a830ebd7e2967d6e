//! For front ends: from the names that users type to a job's input, and its output to files.

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, ensure};
use avrhash_profiler::is_source_name;
use avrhash_toolchain::Build;
use same_file::Handle;

use crate::diff::Side;
use crate::firmware::{FILE_OR_BUILTIN, find_builtin};
use crate::{Error, Firmware, SavedRun};

/// Far more than any chip here can hold or hash in reasonable time.
pub const LARGEST_FILE: u64 = 256 << 20;

/// Whether the name is `-`, which stands for standard input or output.
pub fn is_standard_stream(path: &Path) -> bool {
    path == Path::new("-")
}

/// The content of a file, or of standard input.
pub fn read(path: &Path) -> Result<Vec<u8>, Error> {
    let read = || -> Result<Vec<u8>> {
        let too_large = || format!("it is larger than {} MB", LARGEST_FILE >> 20);
        let source: Box<dyn Read> = if is_standard_stream(path) {
            Box::new(io::stdin())
        } else {
            let file = File::open(path)?;
            let metadata = file.metadata()?;
            ensure!(!metadata.is_dir(), "it is a folder");
            ensure!(metadata.len() <= LARGEST_FILE, too_large());
            Box::new(file)
        };
        // A pipe does not tell its size beforehand.
        let mut bytes = Vec::new();
        source.take(LARGEST_FILE + 1).read_to_end(&mut bytes)?;
        ensure!(bytes.len() as u64 <= LARGEST_FILE, too_large());
        Ok(bytes)
    };
    Ok(read().with_context(|| format!("cannot read {}", path.display()))?)
}

/// A source, a folder of sources, a file, or else the built-in image of that name.
pub fn firmware(name: &Path) -> Result<Firmware, Error> {
    let text = name.to_string_lossy();
    // `export NAME -o NAME` makes a folder that must not hide the image.
    if could_be_builtin(name) && !name.is_file() {
        match find_builtin(&text, FILE_OR_BUILTIN) {
            Ok(builtin) => return Ok(Firmware::Builtin(builtin.name)),
            Err(error) if !name.exists() => return Err(error.into()),
            Err(_) => {}
        }
    }
    if Build::is_source(name) || name.is_dir() {
        return Ok(Firmware::Sources(name.into()));
    }
    Ok(Firmware::Image {
        name: text.into(),
        bytes: read(name)?,
        source_folder: Some(name.parent().unwrap_or(name).into()),
    })
}

fn could_be_builtin(name: &Path) -> bool {
    let text = name.to_string_lossy();
    let is_file_name = text.ends_with(".elf") || Build::is_source(name);
    !text.contains(std::path::is_separator) && !is_file_name && !is_standard_stream(name)
}

/// The same for each name, but one that is no file may be any part of built-in images' names.
/// No names stand for all of those.
pub fn firmware_matching(names: &[PathBuf]) -> Result<Vec<Firmware>, Error> {
    if names.is_empty() {
        return Firmware::builtins_matching("");
    }
    let mut chosen = Vec::new();
    for name in names {
        let builtins = (could_be_builtin(name) && !name.is_file())
            .then(|| Firmware::builtins_matching(&name.to_string_lossy()))
            .filter(|builtins| builtins.is_ok() || !name.exists());
        for one in builtins.unwrap_or_else(|| Ok(vec![firmware(name)?]))? {
            if !chosen.contains(&one) {
                chosen.push(one);
            }
        }
    }
    Ok(chosen)
}

/// Firmware, or a saved profile.
pub fn firmware_or_profile(name: &Path) -> Result<Side, Error> {
    let is_json = (name.extension()).is_some_and(|end| end.eq_ignore_ascii_case("json"));
    let saved = |bytes: &[u8]| match SavedRun::parse(bytes) {
        Ok(saved) => Ok(Side::Saved(Box::new(saved))),
        Err(error) => Err(anyhow!("{}: {error}", name.display()).into()),
    };
    if is_json {
        return saved(&read(name)?);
    }
    match firmware(name)? {
        Firmware::Image { bytes, .. } if SavedRun::is_json(&bytes) => saved(&bytes),
        firmware => Ok(Side::Firmware(firmware)),
    }
}

/// Refuses, before any work is done, an output that has no folder, is one of the inputs, or has
/// the name of a source or header.
pub fn check_destination(
    path: &Path,
    inputs: impl IntoIterator<Item = impl AsRef<Path>>,
) -> Result<(), Error> {
    check_place(path, inputs)?;
    let file = fs::canonicalize(path).ok().filter(|file| file.is_file());
    match is_source_name(path) || file.as_deref().is_some_and(is_source_name) {
        true => cannot_write(
            path,
            "that is the name of a source or header; choose another",
        ),
        false => Ok(()),
    }
}

/// The same for assembly, which may have such a name. It may replace only a file that is empty or
/// that this program generated.
pub fn check_assembly_destination(
    path: &Path,
    inputs: impl IntoIterator<Item = impl AsRef<Path>>,
) -> Result<(), Error> {
    if !avrhash_toolchain::builtin::is_assembly(path) {
        return check_destination(path, inputs);
    }
    check_place(path, inputs)?;
    let old = if path.is_file() {
        read(path)?
    } else {
        Vec::new()
    };
    match old.is_empty() || old.starts_with(avrhash_kernels::compiler::listing::OPENING.as_bytes())
    {
        true => Ok(()),
        false => cannot_write(
            path,
            "it holds a source that avrhash-sim did not write; choose another name",
        ),
    }
}

fn cannot_write(path: &Path, reason: impl std::fmt::Display) -> Result<(), Error> {
    Err(anyhow!("cannot write {}: {reason}", path.display()).into())
}

fn check_place(
    path: &Path,
    inputs: impl IntoIterator<Item = impl AsRef<Path>>,
) -> Result<(), Error> {
    if is_standard_stream(path) {
        return Ok(());
    }
    let refuse = |reason: String| cannot_write(path, reason);
    if let Some(folder) = path.parent().filter(|&folder| folder != Path::new(""))
        && matches!(folder.try_exists(), Ok(false))
    {
        return refuse(format!("the folder {} does not exist", folder.display()));
    }
    let destination = identity(path);
    for input in inputs {
        let input = input.as_ref();
        if destination.is_some() && identity(input) == destination {
            let input = input.display();
            return refuse(format!(
                "that would overwrite the input {input}; choose another name"
            ));
        }
    }
    Ok(())
}

/// What is the same under all of a file's names. Opening a pipe could block, so it has none.
fn identity(path: &Path) -> Option<Handle> {
    match is_standard_stream(path) {
        true => Handle::stdin().ok(),
        false => path.is_file().then(|| Handle::from_path(path).ok())?,
    }
}

/// Writes a file whole or not at all.
pub fn write(path: &Path, bytes: &[u8]) -> Result<(), Error> {
    Ok(replace(path, bytes).with_context(|| format!("cannot write {}", path.display()))?)
}

fn replace(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let old = fs::metadata(path).ok();
    if old.as_ref().is_some_and(|old| !old.is_file()) {
        // A device or a pipe must not be renamed over.
        return fs::write(path, bytes);
    }
    // Write through a symbolic link, not over it.
    let path = fs::canonicalize(path).or_else(|_| std::path::absolute(path))?;
    let Some(folder) = path.parent() else {
        // One of Windows' devices, such as NUL.
        return fs::write(path, bytes);
    };
    let create = |name: &Path| File::create_new(name);
    let mut file = tempfile::Builder::new()
        .make_in(folder, create)
        .map_err(|error| io::Error::from(error.kind()))?;
    file.write_all(bytes)?;
    if let Some(old) = old {
        file.as_file().set_permissions(old.permissions())?;
    }
    file.persist(&path)?;
    Ok(())
}

/// The same, making its folders if need be. A different file that is in the way may hold the
/// user's changes, so it is kept as `FILE.~N~`. Returns that name.
pub fn write_with_backup(path: &Path, bytes: &[u8]) -> Result<Option<PathBuf>, Error> {
    if let Some(folder) = path.parent() {
        fs::create_dir_all(folder)
            .with_context(|| format!("cannot make the folder {}", folder.display()))?;
    }
    let is_in_the_way = path.is_file() && !fs::read(path).is_ok_and(|old| old == bytes);
    let mut names = (1u32..).map(|number| {
        let mut name = path.as_os_str().to_owned();
        name.push(format!(".~{number}~"));
        PathBuf::from(name)
    });
    let backup = names.find(|name| name.symlink_metadata().is_err());
    let backup = backup.filter(|_| is_in_the_way);
    if let Some(backup) = &backup {
        fs::rename(path, backup).with_context(|| format!("cannot back up {}", path.display()))?;
    }
    write(path, bytes)?;
    Ok(backup)
}

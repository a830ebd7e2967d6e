//! The text of source lines.

use std::collections::HashMap;
use std::fs::{self, File};
use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::{Location, printable};

/// Larger files are taken not to be source.
const LARGEST_FILE: u64 = 16 << 20;
/// No more than this is read from disk in all.
const MOST_BYTES: u64 = 64 << 20;

/// Of C, C++, assembly, Arduino sketches, Rust and linker scripts, in lower case.
const SOURCE_EXTENSIONS: [&str; 29] = [
    "c", "h", "i", "cc", "cp", "cpp", "cxx", "c++", "hh", "hp", "hpp", "hxx", "h++", "ii", "inl",
    "ipp", "tcc", "tpp", "s", "sx", "asm", "s43", "s90", "inc", "ino", "pde", "rs", "ld", "lds",
];

/// Whether a file is a source or a header, by its extension.
pub fn is_source_name(path: &Path) -> bool {
    let extension = path.extension().unwrap_or_default();
    (SOURCE_EXTENSIONS.iter()).any(|known| extension.eq_ignore_ascii_case(known))
}

/// Source files, each read once.
#[derive(Debug, Clone, Default)]
pub struct SourceText {
    /// Where files are looked for, if on disk.
    folder: Option<PathBuf>,
    /// By path, or by name if they are not on disk.
    files: HashMap<Arc<str>, Option<Lines>>,
    bytes_read: u64,
}

#[derive(Debug, Clone)]
struct Lines {
    text: Vec<u8>,
    starts: Vec<u32>,
}

impl SourceText {
    /// Files are read from where the compiler had them, or else from `folder`.
    pub fn on_disk(folder: impl Into<PathBuf>) -> Self {
        Self {
            folder: Some(folder.into()),
            ..Self::default()
        }
    }

    /// These files only, each given as its name without a folder and its text.
    pub fn from_files(files: impl IntoIterator<Item = (String, String)>) -> Self {
        let files = files.into_iter();
        let files = files.map(|(name, text)| (name.into(), Some(Lines::new(text.into()))));
        Self {
            files: files.collect(),
            ..Self::default()
        }
    }

    /// The text of a line, with tabs as spaces and no other control characters.
    pub fn line(&mut self, location: &Location) -> Option<String> {
        let key = match &self.folder {
            Some(_) => &*location.file,
            None => location.file_name(),
        };
        if !self.files.contains_key(key) {
            let lines = self.find(location).map(Lines::new);
            self.files.insert(key.into(), lines);
        }
        self.files.get(key)?.as_ref()?.get(location.line)
    }

    fn find(&mut self, location: &Location) -> Option<Vec<u8>> {
        let folder = self.folder.as_ref()?;
        // The compiler may have run on Windows.
        let file = location.file.replace('\\', "/");
        let mut places = Vec::new();
        // There, merely looking at `//host/share` would offer that host the user's credentials.
        if !(cfg!(windows) && file.starts_with('/')) {
            places.extend([folder.join(&file), file.into()]);
        }
        places.push(folder.join(location.file_name()));
        let limit = LARGEST_FILE.min(MOST_BYTES.saturating_sub(self.bytes_read));
        let text = places.iter().find_map(|path| read_plain(path, limit))?;
        self.bytes_read += text.len() as u64;
        Some(text)
    }
}

/// The path comes from the firmware file, so it may name anything: a pipe, a device, a file of
/// passwords, or a link to one.
fn read_plain(path: &Path, limit: u64) -> Option<Vec<u8>> {
    let path = &fs::canonicalize(path)
        .ok()
        .filter(|it| is_source_name(it))?;
    let metadata = fs::metadata(path).ok()?;
    if !metadata.is_file() || metadata.len() > limit {
        return None;
    }
    let mut text = Vec::new();
    let mut file = File::open(path).ok()?.take(metadata.len());
    file.read_to_end(&mut text).ok()?;
    Some(text)
}

impl Lines {
    fn new(text: Vec<u8>) -> Self {
        let (text, ..) = encoding_rs::UTF_8.decode(&text);
        let text = text.into_owned().into_bytes();
        let breaks = (1..).zip(&text).filter(|(_, byte)| **byte == b'\n');
        let starts = [0].into_iter().chain(breaks.map(|(next, _)| next));
        Self {
            starts: starts.collect(),
            text,
        }
    }

    fn get(&self, line: u32) -> Option<String> {
        let start = *self.starts.get(line.checked_sub(1)? as usize)? as usize;
        let end = self.starts.get(line as usize);
        let text = self
            .text
            .get(start..end.map_or(self.text.len(), |&end| end as usize))?;
        let pieces = text.trim_ascii_end().split(|&byte| byte == b'\t');
        Some(printable(&pieces.collect::<Vec<_>>().join(&b"    "[..])))
    }
}

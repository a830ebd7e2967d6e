//! From an address to its place in the source.

mod declarations;
mod dwarf;
mod stabs;
mod text;

use std::collections::{BTreeMap, HashSet};
use std::fmt;
use std::ops::Range;
use std::sync::Arc;

use avrhash_sim_core::Program;
use serde::Serialize;

pub use declarations::Declarations;
pub use text::{SourceText, is_source_name};

/// Longer names and paths are cut.
const LONGEST_NAME: usize = 1024;
/// Deeper inlining is left out.
const DEEPEST_INLINING: usize = 64;

/// A line of a source file. It displays as `name.c:12`, without the folder.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
#[non_exhaustive]
pub struct Location {
    /// The path as the compiler recorded it.
    #[serde(serialize_with = "str::serialize")]
    pub file: Arc<str>,
    /// Counted from 1.
    pub line: u32,
}

impl Location {
    /// The file's name without its folder.
    pub fn file_name(&self) -> &str {
        self.file.rsplit(['/', '\\']).next().unwrap_or_default()
    }
}

impl fmt::Display for Location {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.pad(&format!("{}:{}", self.file_name(), self.line))
    }
}

/// One place where the compiler put a function's body instead of a call.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct InlinedCall {
    /// The function that was inlined.
    pub function: Arc<str>,
    /// Where the source calls it.
    pub call_site: Option<Location>,
    /// The index of the inlined call that holds this one. It is lower than this one's.
    pub(crate) parent: Option<usize>,
}

/// What a program's debug information says about its code: DWARF 2 to 5, or STABS.
#[derive(Debug, Clone, Default)]
pub struct SourceMap {
    lines: AddressMap<Location>,
    inlined: Vec<InlinedCall>,
    innermost_inlined: AddressMap<usize>,
    notes: Vec<String>,
}

impl SourceMap {
    /// Reads it. What is missing or damaged is left out; see [`SourceMap::notes`].
    pub fn of(program: &Program) -> Self {
        let mut found = Findings::default();
        let results = [
            ("DWARF", dwarf::read(program.image(), &mut found)),
            ("STABS", stabs::read(program, &mut found)),
        ];
        let notes = results.into_iter().filter_map(|(format, result)| {
            let reason = result.err()?;
            Some(format!(
                "some source lines are missing, because the {format} debug information cannot be read: {reason}"
            ))
        });
        Self {
            notes: notes.collect(),
            ..found.into_map(program)
        }
    }

    /// The line that the instruction at `address` came from. In inlined code, that is a line of
    /// the innermost inlined function.
    pub fn location(&self, address: u32) -> Option<&Location> {
        self.lines.get(address)
    }

    /// The inlined calls that hold `address`, innermost first.
    pub fn inlined(&self, address: u32) -> impl Iterator<Item = &InlinedCall> {
        self.inlined_indices(address).map(|(_, call)| call)
    }

    pub(crate) fn inlined_indices(
        &self,
        address: u32,
    ) -> impl Iterator<Item = (usize, &InlinedCall)> {
        let call = |index: usize| Some((index, self.inlined.get(index)?));
        let innermost = self.innermost_inlined.get(address).copied().and_then(call);
        std::iter::successors(innermost, move |(_, inner)| call(inner.parent?))
    }

    /// What the user should know about damaged debug information.
    pub fn notes(&self) -> &[String] {
        &self.notes
    }
}

/// The lines of one unbroken stretch of code.
#[derive(Default)]
struct Sequence {
    /// Each holds from its address to the next one's.
    rows: Vec<(u32, Option<Location>)>,
    end: u32,
}

impl Sequence {
    fn start(&self) -> u32 {
        self.rows.first().map_or(self.end, |(address, _)| *address)
    }
}

/// What the readers have found so far.
#[derive(Default)]
struct Findings {
    sequences: Vec<Sequence>,
    inlined: Vec<InlinedCall>,
    /// With the index of its call. Outer calls come first.
    inlined_ranges: Vec<(Range<u32>, usize)>,
    names: HashSet<Arc<str>>,
}

impl Findings {
    fn name(&mut self, text: &str) -> Arc<str> {
        let name = printable(text.as_bytes());
        if let Some(known) = self.names.get(name.as_str()) {
            return known.clone();
        }
        let name = Arc::from(name);
        self.names.insert(Arc::clone(&name));
        name
    }

    fn into_map(self, program: &Program) -> SourceMap {
        let mut map = SourceMap::default();
        // Linkers leave the lines of the functions that they drop at address 0. Real code is
        // there only if it ends with a function and runs into no other lines.
        let starts = self.sequences.iter().map(Sequence::start);
        let lowest_other = starts.filter(|&start| start != 0).min();
        let functions = program.symbols().functions().iter();
        let ends: HashSet<u32> = functions.map(|function| function.range.end).collect();
        for sequence in &self.sequences {
            let fits = lowest_other.is_none_or(|other| sequence.end <= other)
                && ends.contains(&sequence.end);
            if sequence.start() == 0 && !fits {
                continue;
            }
            let row_ends = sequence.rows.iter().skip(1).map(|(address, _)| *address);
            for ((start, location), end) in sequence.rows.iter().zip(row_ends.chain([sequence.end]))
            {
                if let Some(location) = location {
                    map.lines.paint(*start..end, location.clone());
                }
            }
        }
        for (range, index) in self.inlined_ranges {
            map.innermost_inlined.paint(range, index);
        }
        map.inlined = self.inlined;
        map
    }
}

/// A name from a file, with nothing in it that could steer a terminal or break XML.
pub(crate) fn printable(name: &[u8]) -> String {
    let name = String::from_utf8_lossy(name.get(..LONGEST_NAME).unwrap_or(name));
    name.replace(
        |c: char| c.is_control() || matches!(c, '\u{fffe}' | '\u{ffff}'),
        "\u{fffd}",
    )
}

/// `path` within `folder`, unless it is absolute here or on Windows.
fn join(folder: &str, path: &str) -> String {
    let is_absolute = path.starts_with(['/', '\\']) || path.as_bytes().get(1) == Some(&b':');
    let path = path.trim_start_matches("./");
    if is_absolute || matches!(folder, "" | "." | "./") {
        path.into()
    } else {
        format!("{}/{path}", folder.trim_end_matches('/'))
    }
}

/// Values over ranges of addresses: by start, the end and the value.
#[derive(Debug, Clone)]
struct AddressMap<T>(BTreeMap<u32, (u32, T)>);

impl<T> Default for AddressMap<T> {
    fn default() -> Self {
        Self(BTreeMap::new())
    }
}

impl<T: Clone> AddressMap<T> {
    fn get(&self, address: u32) -> Option<&T> {
        let (_, (end, value)) = self.0.range(..=address).next_back()?;
        (address < *end).then_some(value)
    }

    /// Gives `range` this value, over whatever it had.
    fn paint(&mut self, range: Range<u32>, value: T) {
        if range.is_empty() {
            return;
        }
        self.split(range.start);
        self.split(range.end);
        while let Some((&covered, _)) = self.0.range(range.clone()).next() {
            self.0.remove(&covered);
        }
        self.0.insert(range.start, (range.end, value));
    }

    fn split(&mut self, at: u32) {
        if let Some((_, (end, value))) = self.0.range_mut(..at).next_back()
            && *end > at
        {
            let rest = (std::mem::replace(end, at), value.clone());
            self.0.insert(at, rest);
        }
    }
}

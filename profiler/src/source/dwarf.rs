//! Reads line tables and inlined calls from DWARF.
//!
//! Units can share tables, and entries can share lists of ranges, so a small file could ask for
//! endless work. Every step is therefore paid for from an allowance that the file's size sets.

use std::collections::{HashMap, hash_map};
use std::ops::Range;
use std::sync::Arc;

use avrhash_sim_core::Image;
use gimli::{AttributeValue, EndianSlice, LittleEndian};

use super::{DEEPEST_INLINING, Findings, InlinedCall, Location, Sequence, join, printable};
use crate::names::demangle;

type Bytes<'a> = EndianSlice<'a, LittleEndian>;
pub(super) type Unit<'a> = gimli::Unit<Bytes<'a>>;
pub(super) type Entry<'a, 'u> = gimli::DebuggingInformationEntry<'u, 'u, Bytes<'a>>;

const STEPS_PER_BYTE: usize = 2;
/// What keeping one more name costs.
const STEPS_PER_NAME: usize = 8;
/// An inlined call refers to its abstract function, and that perhaps to a declaration.
const LONGEST_REFERENCE_CHAIN: usize = 4;

#[derive(Debug, thiserror::Error)]
enum Error {
    #[error("{}", .0.to_string().to_lowercase().trim_end_matches('.'))]
    Format(#[from] gimli::Error),
    #[error("its tables repeat themselves beyond reason")]
    TooMuch,
}

pub(super) fn read(image: &Image, found: &mut Findings) -> Result<(), String> {
    let mut bytes = 0;
    let section = |id: gimli::SectionId| {
        let data = image.section_data(id.name()).unwrap_or_default();
        bytes += data.len();
        Ok::<_, String>(Bytes::new(data, LittleEndian))
    };
    let dwarf = gimli::Dwarf::load(section)?;
    let mut reader = Reader {
        dwarf: &dwarf,
        units: Vec::new(),
        found,
        allowance: bytes.saturating_mul(STEPS_PER_BYTE),
        files: HashMap::new(),
    };
    reader.read_all().map_err(|error| error.to_string())
}

struct Reader<'a, 'r> {
    dwarf: &'r gimli::Dwarf<Bytes<'a>>,
    /// In the order of their offsets.
    units: Vec<Arc<Unit<'a>>>,
    found: &'r mut Findings,
    allowance: usize,
    /// The paths of the unit that is being read, by index.
    files: HashMap<u64, Option<Arc<str>>>,
}

impl<'a> Reader<'a, '_> {
    /// Goes on past a damaged unit, and returns the first error.
    fn read_all(&mut self) -> Result<(), Error> {
        let mut result = self.find_units();
        for unit in self.units.clone() {
            self.files.clear();
            result = result.and(self.read_lines(&unit));
            result = result.and(self.read_inlined_calls(&unit));
        }
        result
    }

    fn spend(&mut self, steps: usize) -> Result<(), Error> {
        let left = self.allowance.checked_sub(steps);
        self.allowance = left.unwrap_or(0);
        left.map(drop).ok_or(Error::TooMuch)
    }

    fn find_units(&mut self) -> Result<(), Error> {
        let mut result = Ok(());
        let mut headers = self.dwarf.units();
        let mut abbreviations = HashMap::new();
        while let Some(header) = headers.next()? {
            let offset = header.debug_abbrev_offset().0;
            if let hash_map::Entry::Vacant(place) = abbreviations.entry(offset) {
                let table = self.dwarf.abbreviations(&header)?;
                let entries = (1..).map_while(|code| table.get(code));
                self.spend(entries.map(|entry| 1 + entry.attributes().len()).sum())?;
                place.insert(table);
            }
            match Unit::new_with_abbreviations(self.dwarf, header, abbreviations[&offset].clone()) {
                Ok(unit) => {
                    let lines = unit.line_program.as_ref();
                    self.spend(lines.map_or(0, |lines| lines.header().header_length()))?;
                    self.units.push(Arc::new(unit));
                }
                Err(error) => result = result.and(Err(error.into())),
            }
        }
        result
    }

    fn read_lines(&mut self, unit: &Unit<'a>) -> Result<(), Error> {
        let Some(program) = unit.line_program.clone() else {
            return Ok(());
        };
        self.spend(program.header().raw_program_buf().len())?;
        let mut rows = program.rows();
        let mut sequence = Sequence::default();
        while let Some((_, row)) = rows.next_row()? {
            let address = u32::try_from(row.address()).unwrap_or(u32::MAX);
            if row.end_sequence() {
                sequence.end = address;
                self.found.sequences.push(std::mem::take(&mut sequence));
            } else {
                let line = row.line().map(u64::from);
                let location = self.location(unit, Some(row.file_index()), line)?;
                sequence.rows.push((address, location));
            }
        }
        Ok(())
    }

    fn location(
        &mut self,
        unit: &Unit<'a>,
        file: Option<u64>,
        line: Option<u64>,
    ) -> Result<Option<Location>, Error> {
        let line = line.and_then(|line| u32::try_from(line).ok());
        let Some((index, line @ 1..)) = file.zip(line) else {
            return Ok(None);
        };
        if !self.files.contains_key(&index) {
            self.spend(STEPS_PER_NAME)?;
            let path = self.path(unit, index).map(|path| self.found.name(&path));
            self.files.insert(index, path);
        }
        let file = self.files[&index].clone();
        Ok(file.map(|file| Location { file, line }))
    }

    fn path(&self, unit: &Unit<'a>, index: u64) -> Option<String> {
        let header = unit.line_program.as_ref()?.header();
        let file = header.file(index)?;
        let mut path = self.text(unit, file.path_name())?;
        if file.directory_index() != 0 {
            path = join(&self.text(unit, file.directory(header)?)?, &path);
        }
        let root = unit.comp_dir.map(|root| printable(root.slice()));
        Some(join(&root.unwrap_or_default(), &path))
    }

    fn text(&self, unit: &Unit<'a>, value: AttributeValue<Bytes<'a>>) -> Option<String> {
        Some(printable(self.dwarf.attr_string(unit, value).ok()?.slice()))
    }

    fn read_inlined_calls(&mut self, unit: &Unit<'a>) -> Result<(), Error> {
        let mut entries = unit.entries();
        let mut depth = 0;
        // The inlined calls around the entry, each with its depth in the tree.
        let mut open: Vec<(isize, usize)> = Vec::new();
        let mut in_dropped_function = false;
        while let Some((descent, entry)) = entries.next_dfs()? {
            let attributes = unit.abbreviations.get(entry.code());
            self.spend(1 + attributes.map_or(0, |entry| entry.attributes().len() / 8))?;
            depth += descent;
            while open.pop_if(|(outer, _)| *outer >= depth).is_some() {}
            if entry.tag() == gimli::DW_TAG_subprogram {
                let ranges = self.ranges(unit, entry)?;
                in_dropped_function = ranges.first().is_some_and(|range| range.start == 0);
            }
            if entry.tag() == gimli::DW_TAG_inlined_subroutine
                && !in_dropped_function
                && open.len() < DEEPEST_INLINING
            {
                let index = self.found.inlined.len();
                self.add_inlined_call(unit, entry, open.last().map(|(_, index)| *index))?;
                open.push((depth, index));
            }
        }
        Ok(())
    }

    fn add_inlined_call(
        &mut self,
        unit: &Unit<'a>,
        entry: &Entry<'a, '_>,
        parent: Option<usize>,
    ) -> Result<(), Error> {
        self.spend(STEPS_PER_NAME)?;
        let number = |name| match entry.attr_value(name).ok()?? {
            AttributeValue::FileIndex(index) => Some(index),
            value => value.udata_value(),
        };
        let (file, line) = (gimli::DW_AT_call_file, gimli::DW_AT_call_line);
        let name = self.name(unit, entry, LONGEST_REFERENCE_CHAIN);
        let call = InlinedCall {
            function: self.found.name(name.as_deref().unwrap_or("(inlined)")),
            call_site: self.location(unit, number(file), number(line))?,
            parent,
        };
        let index = self.found.inlined.len();
        let ranges = self.ranges(unit, entry)?.into_iter();
        self.found.inlined.push(call);
        self.found.inlined_ranges.extend(ranges.map(|r| (r, index)));
        Ok(())
    }

    fn ranges(&mut self, unit: &Unit<'a>, entry: &Entry<'a, '_>) -> Result<Vec<Range<u32>>, Error> {
        let narrow = |address| u32::try_from(address).unwrap_or(u32::MAX);
        let mut ranges = Vec::new();
        if let Some(list) = entry.attr_value(gimli::DW_AT_ranges)?
            && let Some(mut list) = self.dwarf.attr_ranges(unit, list)?
        {
            while let Some(raw) = list.next_raw()? {
                self.spend(1)?;
                let range = list.convert_raw(raw)?;
                ranges.extend(range.map(|range| narrow(range.begin)..narrow(range.end)));
            }
        } else if let Some(low) = entry.attr_value(gimli::DW_AT_low_pc)?
            && let Some(high) = entry.attr_value(gimli::DW_AT_high_pc)?
            && let Some(low) = self.dwarf.attr_address(unit, low)?
        {
            let end = match high {
                AttributeValue::Udata(size) => Some(low.saturating_add(size)),
                address => self.dwarf.attr_address(unit, address)?,
            };
            ranges.extend(end.map(|end| narrow(low)..narrow(end)));
        }
        Ok(ranges)
    }

    /// The name of an entry, or of one that it refers to through at most `hops` others.
    fn name(&self, unit: &Unit<'a>, entry: &Entry<'a, '_>, hops: usize) -> Option<String> {
        let value = |name| entry.attr_value(name).ok().flatten();
        let own = value(gimli::DW_AT_linkage_name)
            .or_else(|| value(gimli::DW_AT_MIPS_linkage_name))
            .or_else(|| value(gimli::DW_AT_name));
        if let Some(name) = own {
            return Some(demangle(&self.text(unit, name)?));
        }
        let origin = value(gimli::DW_AT_abstract_origin);
        let (unit, offset) = match origin.or_else(|| value(gimli::DW_AT_specification))? {
            AttributeValue::UnitRef(offset) => (unit, offset),
            AttributeValue::DebugInfoRef(offset) => {
                let units = &self.units;
                let after = units.partition_point(|unit| unit.header.offset() <= offset.into());
                let unit = &**units.get(after.checked_sub(1)?)?;
                (unit, offset.to_unit_offset(&unit.header)?)
            }
            _ => return None,
        };
        self.name(unit, &unit.entry(offset).ok()?, hops.checked_sub(1)?)
    }
}

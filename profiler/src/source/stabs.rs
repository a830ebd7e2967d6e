//! Reads lines from STABS, which Debian's `avr-gcc -g` writes. They do not record inlining.

use std::sync::Arc;

use avrhash_sim_core::{Program, SymbolTable};

use super::{Findings, LONGEST_NAME, Location, Sequence, join, printable};

const ENTRY_BYTES: usize = 12;
/// Opens the entries of one object file; its value is the size of their strings.
const N_UNDF: u8 = 0x00;
/// Opens a function at an address, or with no name closes it at an offset.
const N_FUN: u8 = 0x24;
/// A line, at an offset within a function or at an address outside one.
const N_SLINE: u8 = 0x44;
/// The compiler's folder, then its main file; with no name, the end of both.
const N_SO: u8 = 0x64;
/// The file that the following lines are in.
const N_SOL: u8 = 0x84;

pub(super) fn read(program: &Program, found: &mut Findings) -> Result<(), String> {
    let image = program.image();
    let (entries, rest) = image
        .section_data(".stab")
        .unwrap_or_default()
        .as_chunks::<ENTRY_BYTES>();
    let mut reader = Reader {
        symbols: program.symbols(),
        found,
        strings: image.section_data(".stabstr").unwrap_or_default(),
        string_bytes: 0,
        folder: String::new(),
        file: None,
        function: None,
        rows: Vec::new(),
    };
    let result = entries.iter().try_for_each(|entry| reader.read(entry));
    reader.close(None);
    match (result, rest) {
        (Some(()), []) => Ok(()),
        (Some(()), _) => Err("it ends within an entry".into()),
        (None, _) => Err("a name lies outside its string table".into()),
    }
}

struct Reader<'a> {
    symbols: &'a SymbolTable,
    found: &'a mut Findings,
    /// From those of the current object file on.
    strings: &'a [u8],
    string_bytes: usize,
    folder: String,
    file: Option<Arc<str>>,
    function: Option<u32>,
    rows: Vec<(u32, Option<Location>)>,
}

impl Reader<'_> {
    fn read(&mut self, entry: &[u8; ENTRY_BYTES]) -> Option<()> {
        let [n0, n1, n2, n3, kind, _, l0, l1, v0, v1, v2, v3] = *entry;
        let name = u32::from_le_bytes([n0, n1, n2, n3]);
        let value = u32::from_le_bytes([v0, v1, v2, v3]);
        match kind {
            N_UNDF => {
                self.strings = self.strings.get(self.string_bytes..)?;
                self.string_bytes = value as usize;
            }
            N_SO => {
                self.close(None);
                match self.string(name)? {
                    folder if folder.is_empty() || folder.ends_with(['/', '\\']) => {
                        self.folder = folder
                    }
                    file => self.enter_file(&file),
                }
            }
            N_SOL => self.enter_file(&self.string(name)?),
            N_FUN if self.string(name)?.is_empty() => {
                self.close(self.function.map(|start| start.saturating_add(value)));
            }
            N_FUN => {
                self.close(None);
                self.function = Some(value);
            }
            N_SLINE => self.add_line(value, u16::from_le_bytes([l0, l1]).into()),
            _ => {}
        }
        Some(())
    }

    fn string(&self, offset: u32) -> Option<String> {
        let rest = self.strings.get(offset as usize..)?;
        let rest = rest.get(..LONGEST_NAME).unwrap_or(rest);
        rest.split(|&byte| byte == 0).next().map(printable)
    }

    fn enter_file(&mut self, path: &str) {
        self.file = Some(self.found.name(&join(&self.folder, path)));
    }

    fn add_line(&mut self, value: u32, line: u32) {
        let address = self.function.unwrap_or(0).saturating_add(value);
        // An assembly file may go on in another section.
        if self.function.is_none()
            && let Some(&(last, _)) = self.rows.last()
            && (address < last || self.function_end(last).is_some_and(|end| end <= address))
        {
            self.close(None);
        }
        let file = self.file.clone().filter(|_| line != 0);
        let location = file.map(|file| Location { file, line });
        self.rows.push((address, location));
    }

    fn function_end(&self, address: u32) -> Option<u32> {
        Some(self.symbols.function_containing(address)?.range.end)
    }

    /// Ends a run of lines. Assemblers do not say where, so theirs end with the function.
    fn close(&mut self, end: Option<u32>) {
        self.function = None;
        let rows = std::mem::take(&mut self.rows);
        if let Some(&(last, _)) = rows.last() {
            let end = end.or_else(|| self.function_end(last));
            self.found.sequences.push(Sequence {
                rows,
                end: end.unwrap_or(last),
            });
        }
    }
}

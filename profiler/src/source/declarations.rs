//! What DWARF says of types, as far as code that replaces a function must know it.

use std::collections::HashMap;

use avrhash_sim_core::Image;
use gimli::{AttributeValue, EndianSlice, LittleEndian};

use super::dwarf::{Entry, Unit};

/// More qualifiers and typedefs than this in a row are not followed.
const LONGEST_CHAIN: usize = 16;
/// A damaged file could have its units read again and again.
const MOST_UNITS: usize = 10_000;

/// The results of functions, and which variables are constants. Damaged parts are left out.
#[derive(Debug, Clone, Default)]
pub struct Declarations {
    result_bytes: HashMap<u32, u32>,
    /// By the name, and the low 16 bits of the address, on which compilers agree.
    constants: HashMap<(String, u16), bool>,
}

impl Declarations {
    /// Those of a file.
    pub fn of(image: &Image) -> Self {
        let section = |id: gimli::SectionId| {
            let data = image.section_data(id.name()).unwrap_or_default();
            Ok::<_, gimli::Error>(EndianSlice::new(data, LittleEndian))
        };
        let mut found = Self::default();
        let Ok(dwarf) = gimli::Dwarf::load(section) else {
            return found;
        };
        let mut headers = dwarf.units();
        let headers = std::iter::from_fn(|| headers.next().ok()?).take(MOST_UNITS);
        for unit in headers.filter_map(|header| dwarf.unit(header).ok()) {
            let mut entries = unit.entries();
            while let Ok(Some((_, entry))) = entries.next_dfs() {
                let text = |value| {
                    Some(
                        dwarf
                            .attr_string(&unit, value)
                            .ok()?
                            .to_string_lossy()
                            .into_owned(),
                    )
                };
                match entry.tag() {
                    gimli::DW_TAG_subprogram => found.result_bytes.extend(result(&unit, entry)),
                    gimli::DW_TAG_variable => {
                        let name = attribute(&unit, entry, gimli::DW_AT_name).and_then(text);
                        let key = name.zip(address(&unit, entry));
                        found
                            .constants
                            .extend(key.map(|key| (key, is_constant(&unit, entry))));
                    }
                    _ => {}
                }
            }
        }
        found
    }

    /// The size of what the function at `entry` returns: 0 for `void`.
    pub fn result_bytes(&self, entry: u32) -> Option<u32> {
        self.result_bytes.get(&entry).copied()
    }

    /// Whether the variable at `address` is `const` and not `volatile`. `name` is the source's.
    pub fn is_constant(&self, name: &str, address: u32) -> Option<bool> {
        self.constants.get(&(name.into(), address as u16)).copied()
    }
}

fn referred<'a, 'u>(
    unit: &'u Unit<'a>,
    value: AttributeValue<EndianSlice<'a, LittleEndian>>,
) -> Option<Entry<'a, 'u>> {
    match value {
        AttributeValue::UnitRef(offset) => unit.entry(offset).ok(),
        _ => None,
    }
}

/// An entry, and the declarations that it completes. `None` if one lies in another unit.
fn declarations<'a, 'u>(unit: &'u Unit<'a>, entry: &Entry<'a, 'u>) -> Option<Vec<Entry<'a, 'u>>> {
    let mut all = vec![entry.clone()];
    while all.len() < LONGEST_CHAIN {
        let value = |name| all.last()?.attr_value(name).ok()?;
        match value(gimli::DW_AT_abstract_origin).or_else(|| value(gimli::DW_AT_specification)) {
            Some(origin) => all.push(referred(unit, origin)?),
            None => return Some(all),
        }
    }
    None
}

fn attribute<'a, 'u>(
    unit: &'u Unit<'a>,
    entry: &Entry<'a, 'u>,
    name: gimli::DwAt,
) -> Option<AttributeValue<EndianSlice<'a, LittleEndian>>> {
    declarations(unit, entry)?
        .iter()
        .find_map(|it| it.attr_value(name).ok()?)
}

/// The type of an entry, then the one that this qualifies or is an array of, and so on.
fn types<'a, 'u>(unit: &'u Unit<'a>, entry: &Entry<'a, 'u>) -> impl Iterator<Item = Entry<'a, 'u>> {
    let of =
        move |entry: &Entry<'a, 'u>| referred(unit, attribute(unit, entry, gimli::DW_AT_type)?);
    let inner = move |outer: &Entry<'a, 'u>| of(outer).filter(|_| !is_pointer(outer));
    std::iter::successors(of(entry), inner).take(LONGEST_CHAIN)
}

fn is_pointer(entry: &Entry) -> bool {
    matches!(
        entry.tag(),
        gimli::DW_TAG_pointer_type | gimli::DW_TAG_reference_type
    )
}

fn result<'a, 'u>(unit: &'u Unit<'a>, function: &Entry<'a, 'u>) -> Option<(u32, u32)> {
    // An assembler describes functions too, but knows nothing of their types.
    let language = unit
        .entries_tree(None)
        .ok()?
        .root()
        .ok()?
        .entry()
        .attr_value(gimli::DW_AT_language)
        .ok()?;
    let is_typed = language != Some(AttributeValue::Language(gimli::DW_LANG_Mips_Assembler));
    let Some(AttributeValue::Addr(entry)) = function
        .attr_value(gimli::DW_AT_low_pc)
        .ok()
        .filter(|_| is_typed)?
    else {
        return None;
    };
    declarations(unit, function)?;
    let size = |it: Entry| {
        it.attr_value(gimli::DW_AT_byte_size)
            .ok()?
            .and_then(|it| it.udata_value())
            .or(is_pointer(&it).then_some(2))
    };
    let bytes = match attribute(unit, function, gimli::DW_AT_type) {
        Some(_) => types(unit, function).find_map(size)?,
        None => 0,
    };
    Some((entry.try_into().ok()?, bytes.try_into().ok()?))
}

fn address(unit: &Unit, variable: &Entry) -> Option<u16> {
    let expression = variable
        .attr_value(gimli::DW_AT_location)
        .ok()??
        .exprloc_value()?;
    match expression.operations(unit.encoding()).next().ok()?? {
        gimli::Operation::Address { address } => Some(address as u16),
        _ => None,
    }
}

fn is_constant<'a, 'u>(unit: &'u Unit<'a>, variable: &Entry<'a, 'u>) -> bool {
    let has = |tag| types(unit, variable).any(|it| it.tag() == tag);
    has(gimli::DW_TAG_const_type) && !has(gimli::DW_TAG_volatile_type)
}

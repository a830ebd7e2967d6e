//! Finds the chips that a file can be for.
//!
//! Each kind of evidence in turn keeps the chips that it favours:
//!
//! 1. The memories hold the file's segments and sections.
//! 2. MSP430X instructions or build attributes, and the address of the watchdog.
//! 3. The initial SP is the end of a RAM.
//! 4. The registers that the code and the symbols name, and any chip's name among the strings.
//! 5. The code starts where a flash does.

use std::collections::BTreeSet;
use std::ops::Range;

use avrhash_sim_core::isa::keep_best;
use avrhash_sim_core::{Image, MemoryKind, MemoryMap, Section};

use crate::attributes;
use crate::devices::{BOARDS, Core, Model, TABLES};
use crate::evidence::Evidence;
use crate::memory_map::memory_map;

/// GCC lists its options among the debug strings.
const OPTION: &[u8] = b" -mmcu=";
const LONGEST_NAME: usize = 24;

/// The chip that the file was surely built for.
pub fn named(image: &Image) -> Option<&'static str> {
    // Our linker scripts leave a section such as `.mcu.msp430f5529`, which stripping keeps.
    let mut sections = image.section_names();
    let linked = sections.find_map(|name| TABLES.chip(name.strip_prefix(".mcu.")?));
    let compiled = || {
        let strings = image.section_data(".debug_str")?;
        let option = strings.windows(OPTION.len()).position(|at| at == OPTION)?;
        TABLES.chip(&word_at(&strings[option + OPTION.len()..]))
    };
    linked.or_else(compiled).map(|chip| chip.name())
}

/// The letters and digits at the start of `bytes`, in lower case.
fn word_at(bytes: &[u8]) -> String {
    let letters = bytes.iter().take(LONGEST_NAME);
    let letters = letters.take_while(|byte| byte.is_ascii_alphanumeric());
    letters
        .map(|byte| char::from(byte.to_ascii_lowercase()))
        .collect()
}

/// The chips that the file mentions, as in `lnk_msp430g2553.cmd` or `__MSP430G2553__`.
fn mentioned(image: &Image) -> BTreeSet<&'static str> {
    let bytes = image.bytes();
    let places = (2..bytes.len()).filter(|&at| bytes[at..].starts_with(b"430"));
    let starts = places.flat_map(|at| [at.saturating_sub(3), at - 2]);
    let chips = starts.filter_map(|start| TABLES.chip(&word_at(&bytes[start..])));
    chips.map(|chip| chip.name()).collect()
}

/// Whether a file with no header starts as only MSP430 programs do.
pub fn is_msp430_code(image: &Image) -> bool {
    let stack = Evidence::of(image).initial_stack;
    stack.is_some_and(|top| Model::all().any(|model| model.ram.end == top))
}

/// The chips that fit the file best, with the one to run it on first. Empty if none can hold it.
pub fn candidates(image: &Image) -> Vec<Model> {
    let evidence = Evidence::of(image);
    let mut chips: Vec<_> = Model::all()
        .map(|model| (memory_map(&model), model))
        .collect();
    let holds = |map: &MemoryMap, range: &Range<u32>| {
        let kinds = [range.start, range.end - 1].map(|address| map.kind_at(address));
        kinds[0] == kinds[1] && !matches!(kinds[0], None | Some(MemoryKind::Rom))
    };
    let loads =
        |map: &_, range| holds(map, &range) && map.kind_at(range.start) != Some(MemoryKind::Io);
    chips.retain(|(map, _)| image.segment_ranges().all(|range| loads(map, range)));

    // Each kind of evidence, the surest first, keeps the chips that it favours most.
    let is_extended = attributes::is_extended(image) || evidence.has_extended_instruction;
    keep_best(&mut chips, |(_, model)| {
        !is_extended || model.core != Core::Classic
    });
    keep_best(&mut chips, |(_, model)| {
        (model.facts.number("watchdog"))
            .is_some_and(|address| evidence.watchdogs.contains(&address))
    });
    keep_best(&mut chips, |(map, model)| {
        let is_in_place = |it: &Section| {
            holds(map, &it.range)
                && (it.initialised || model.has_fram() || !model.flash.contains(&it.range.start))
        };
        image.sections().iter().all(is_in_place)
    });
    let top = evidence.initial_stack.unwrap_or(0);
    keep_best(&mut chips, |(_, model)| {
        model.ram.contains(&top.wrapping_sub(1))
    });
    keep_best(&mut chips, |(_, model)| {
        let linked = model.facts.range("link_ram").map_or(0, |ram| ram.end);
        [model.ram.end, linked]
            .iter()
            .any(|end| end.wrapping_sub(top) <= 2)
    });
    keep_best(&mut chips, |(map, model)| {
        let layout = model.facts.layout();
        let is_there = |&&address: &&u32| match address < model.io_end {
            true => layout.name(address as u16).is_some(),
            false => map.kind_at(address).is_some(),
        };
        // mspgcc puts two underscores before each register's name.
        let is_register = |(name, address): &&(String, u32)| {
            layout.register(name.trim_start_matches('_')).map(u32::from) == Some(*address)
        };
        let known = image.constants().iter().filter(is_register);
        (
            evidence.addresses.iter().filter(is_there).count(),
            known.count(),
        )
    });
    let mentioned = mentioned(image);
    keep_best(&mut chips, |(_, model)| mentioned.contains(model.name));
    keep_best(&mut chips, |(_, model)| {
        let start = model
            .facts
            .range("link_flash")
            .map_or(0, |flash| flash.start);
        image.segments().any(|(address, _)| address == start)
    });
    if evidence.is_alike_on_every_cpu {
        keep_best(&mut chips, |(_, model)| {
            (model.core == Core::Classic, is_on_a_board(model))
        });
        chips.truncate(1);
    }

    // What stays within the smallest RAM runs the same on the others.
    let mut models: Vec<_> = chips.into_iter().map(|(_, model)| model).collect();
    let ram_bytes = |model: &Model| {
        model
            .facts
            .range("link_ram")
            .unwrap_or(model.ram.clone())
            .len()
    };
    models.sort_by_key(|model| (ram_bytes(model), !is_on_a_board(model), model.flash.len()));
    models
}

fn is_on_a_board(model: &Model) -> bool {
    BOARDS.iter().any(|(_, chip)| *chip == model.name)
}

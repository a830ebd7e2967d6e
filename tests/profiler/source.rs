//! Source lines, from whole and from damaged debug information.

use std::ops::Range;
use std::process::Command;

use avrhash_profiler::{FlameFormat, Profile, SourceMap, SourceText, View};
use avrhash_sim_core::Program;
use avrhash_tests::{fixture, fixture_path, load, repository, run_tool};

use crate::support::*;

const FORMATS: [&str; 5] = [
    "shifts_stabs",
    "shifts_dwarf2",
    "shifts_dwarf3",
    "shifts_dwarf4",
    "shifts_dwarf5",
];

fn text() -> SourceText {
    SourceText::on_disk(repository("tests/fixtures/profiler"))
}

#[test]
fn every_format_puts_a_call_on_its_line() {
    for name in FORMATS {
        let machine = run(&fixture(name));
        let profile = Profile::of(&machine);
        assert_eq!(profile.source().notes(), [""; 0], "{name}");
        let each = calls(&machine, "compress").max_cycles.unwrap();
        for line in ["shifts.c:33", "shifts.c:34"] {
            let row = row(&profile, View::Line, line);
            assert_eq!(
                (row.count, row.inclusive_cycles),
                (1, Some(row.cycles + each)),
                "{name}"
            );
            let source = text().line(&row.location.unwrap());
            assert_eq!(source.as_deref(), Some("    compress(state, 64);"));
        }
    }
}

#[test]
fn a_path_that_was_recorded_on_windows_is_followed() {
    let profile = Profile::of(&run(&fixture("shifts_dwarf4")));
    let mut location = row(&profile, View::Line, "shifts.c:33").location.unwrap();
    location.file = r"fixtures\profiler\shifts.c".into();
    let source = SourceText::on_disk(repository("tests")).line(&location);
    assert_eq!(source.as_deref(), Some("    compress(state, 64);"));
}

#[test]
fn assembly_has_lines_too() {
    for isa in &ISAS {
        let profile = Profile::of(&call(&isa.fixture("regions"), "labelled", 0));
        let hottest = profile.rows(View::Line).remove(0);
        assert_eq!((hottest.count, hottest.cycles), (3, 2 * 3 + isa.last_count));
        assert_eq!(
            text().line(&hottest.location.unwrap()).unwrap().trim(),
            "count_down again"
        );
    }
}

#[test]
fn the_lines_of_a_dropped_function_do_not_land_on_the_vectors() {
    for name in ["shifts_stabs", "shifts_dwarf2"] {
        let program = fixture(name);
        let source = SourceMap::of(&program);
        let first = program
            .symbols()
            .find("compress.constprop.0")
            .unwrap()
            .address;
        assert_eq!(
            (0..first).find_map(|address| source.location(address)),
            None
        );
    }
}

#[test]
fn inlined_calls_lead_back_to_the_function() {
    for name in ["shifts_dwarf3", "shifts_dwarf5"] {
        let program = fixture(name);
        let source = SourceMap::of(&program);
        let mut chains = std::collections::BTreeSet::new();
        for address in program.device().flash.clone() {
            if source
                .location(address)
                .is_some_and(|location| location.line == 15)
            {
                let calls = source.inlined(address);
                let calls = calls.map(|call| {
                    format!(
                        "{}@{}",
                        call.function,
                        call.call_site.as_ref().unwrap().line
                    )
                });
                chains.insert(calls.collect::<Vec<_>>().join(" "));
            }
        }
        assert_eq!(
            Vec::from_iter(chains),
            ["rotr@16 Sigma0@25", "rotr@17 Sigma1@24"]
        );
    }
}

/// Where the file holds a section.
fn place(elf: &[u8], program: &Program, section: &str) -> Option<Range<usize>> {
    let data = program.image().section_data(section)?;
    let start = elf
        .windows(data.len().max(1))
        .position(|window| window == data)?;
    Some(start..start + data.len())
}

#[test]
fn damaged_debug_information_costs_a_note_and_no_cycles() {
    for (name, section) in [
        ("shifts_dwarf2", ".debug_line"),
        ("shifts_dwarf5", ".debug_info"),
        ("shifts_stabs", ".stab"),
    ] {
        let mut elf = std::fs::read(fixture_path(name)).unwrap();
        let range = place(&elf, &fixture(name), section).unwrap();
        elf[range].fill(0x64);
        let machine = run(&load(&elf));
        let profile = Profile::of(&machine);
        assert_eq!(profile.source().notes().len(), 1, "{name}");
        let rows = profile.rows(View::Line);
        assert!(rows.iter().all(|row| row.location.is_none()));
        assert_eq!(
            rows.iter().map(|row| row.cycles).sum::<u64>(),
            machine.cycles()
        );
    }
}

#[test]
fn views_add_up_whatever_happens_to_the_debug_sections() {
    let mut random = fastrand::Rng::with_seed(4);
    let sections = [
        ".debug_info",
        ".debug_abbrev",
        ".debug_line",
        ".debug_ranges",
        ".debug_rnglists",
        ".debug_addr",
        ".stab",
        ".debug_avrhash",
    ];
    for name in [
        "shifts_stabs",
        "shifts_dwarf3",
        "shifts_dwarf5",
        "regions_avr",
        "regions_c_avr",
    ] {
        let (whole, program) = (std::fs::read(fixture_path(name)).unwrap(), fixture(name));
        let places: Vec<_> = sections
            .iter()
            .filter_map(|section| place(&whole, &program, section))
            .collect();
        for _ in 0..20 {
            let mut elf = whole.clone();
            for _ in 0..random.usize(1..12) {
                let section = random.choice(&places).unwrap();
                let at = random.usize(section.clone());
                elf[at] = [0, 1, 0xff, random.u8(..)][random.usize(..4)];
            }
            let mut machine = load(&elf).machine();
            machine.set_cycle_limit(2000);
            machine.run();
            let profile = Profile::of(&machine);
            crate::sums::assert_adds_up(&profile, machine.cycles());
            assert!(
                !file(&profile, FlameFormat::Folded)
                    .contains(|c: char| c != '\n' && c.is_control())
            );
        }
    }
}

#[test]
#[ignore = "needs binutils-avr and llvm"]
fn lines_agree_with_addr2line() {
    let images = [
        "sha512.portable@atmega128",
        "sha512.paper@atmega128",
        "sha512.portable@msp430f1611",
    ];
    let images = images.map(|name| repository(&format!("firmware/images/{name}.elf")));
    for path in FORMATS
        .map(|name| fixture_path(name).into())
        .into_iter()
        .chain(images)
    {
        let program = load(&std::fs::read(&path).unwrap());
        let mut rows = Profile::of(&run(&program)).rows(View::Instruction);
        // They give start-up code the lines of dropped functions.
        rows.retain(|row| !row.function.as_ref().unwrap().starts_with('_'));
        let is_stabs = path.ends_with("shifts_stabs.elf");
        let mut tool = Command::new(if is_stabs {
            "avr-addr2line"
        } else {
            "llvm-addr2line"
        });
        tool.arg("-e").arg(&path).args(
            rows.iter()
                .map(|row| format!("{:#x}", row.address.unwrap())),
        );
        let answers = run_tool(&mut tool);
        assert_eq!(answers.lines().count(), rows.len());
        for (row, answer) in rows.iter().zip(answers.lines()) {
            let place = answer.split(' ').next().unwrap().rsplit('/').next();
            let theirs = place.filter(|place| !place.ends_with(":0") && !place.ends_with('?'));
            let ours = row.location.as_ref().map(ToString::to_string);
            assert_eq!(ours.as_deref(), theirs, "{path:?} at {:#x?}", row.address);
        }
    }
}

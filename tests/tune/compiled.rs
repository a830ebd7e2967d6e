//! Kernels in C. The new code is assembled by GNU as, and linked in the old code's place.

use std::path::{Path, PathBuf};
use std::process::Command;

use avrhash_jobs::tune::{Tune, TuneOptions};
use avrhash_jobs::{Firmware, Options, measure, tune};
use avrhash_sim_core::Stop;
use avrhash_tests::{load, repository, run_tool, shared};
use rayon::prelude::*;

use crate::support::{MEGA, MSP430, quickly};

/// A program, or the MSP430 for our usual way with clang, and a level of optimisation.
#[derive(Debug, Clone, Copy)]
pub struct Compiler(pub &'static str, pub &'static str);

const USUAL: Compiler = Compiler("avr-gcc", "-Os");
const FOR_MSP430: [Compiler; 3] = [
    Compiler(MSP430, "-Os"),
    Compiler(MSP430, "-O2"),
    Compiler(MSP430, "-O3"),
];
const COMPILERS: [Compiler; 6] = [
    USUAL,
    Compiler("avr-gcc", "-O2"),
    Compiler("avr-gcc", "-O3"),
    Compiler("clang", "-Os"),
    Compiler("clang", "-O2"),
    Compiler("clang", "-O3"),
];

fn kernels(folder: PathBuf) -> Vec<PathBuf> {
    let files = folder.read_dir().unwrap().map(|it| it.unwrap().path());
    let mut all: Vec<_> = files
        .filter(|it| it.extension().is_some_and(|it| it == "c"))
        .collect();
    all.sort();
    all
}

/// Builds a program, with `tuned` in place of its `kernel` if there is that.
fn build(source: &Path, Compiler(name, level): Compiler, tuned: Option<&str>) -> Vec<u8> {
    let folder = tempfile::tempdir().unwrap();
    let [object, assembly, elf] = ["old.o", "new.S", "all.elf"].map(|it| folder.path().join(it));
    std::fs::write(&assembly, tuned.unwrap_or_default()).unwrap();
    if name == MSP430 {
        let mut build = avrhash_toolchain::Build::new(name, [source, &assembly]);
        build.flags = vec![
            level.into(),
            format!("-I{}", repository("tests/tune/kernels").display()),
        ];
        build.flags.extend(tuned.map(|_| "-Dnoinline=weak".into()));
        return build.run().unwrap().elf;
    }
    let mcu = format!("-mmcu={MEGA}");
    let mut compile = Command::new(name);
    compile
        .args([&mcu, level, "-std=gnu11", "-c", "-I"])
        .arg(repository("tests/tune/kernels"));
    if name == "clang" {
        compile.args(["--target=avr", "-isystem", "/usr/lib/avr/include"]);
    }
    run_tool(
        compile
            .args(tuned.map(|_| "-Dnoinline=weak"))
            .arg(source)
            .arg("-o")
            .arg(&object),
    );

    let mut link = Command::new("avr-gcc");
    link.args([&mcu, "-Wl,-u,__do_copy_data,-u,__do_clear_bss", "-o"]);
    run_tool(link.args([&elf, &object, &assembly]));
    std::fs::read(elf).unwrap()
}

fn exit(elf: &[u8]) -> Stop {
    load(elf).machine().run()
}

/// The cycles, the flash and the stack of a program's `kernel`.
fn measured(elf: &[u8]) -> (u64, u32, u32) {
    let report = measure(
        &Firmware::image("k", elf),
        &Options::default(),
        "kernel",
        &[],
    )
    .unwrap();
    (
        report.calls.max_cycles.unwrap(),
        report.flash_bytes,
        report.calls.stack_bytes,
    )
}

/// Tunes a program's `kernel`, and checks the report against the program that is linked with it.
pub fn replace(source: &Path, compiler: Compiler, options: &TuneOptions) -> Tune {
    let (old, context) = (
        build(source, compiler, None),
        format!("{} by {compiler:?}", source.display()),
    );
    let report = tune(
        &Firmware::image("k", old.clone()),
        &Options::default(),
        "kernel",
        options,
    );
    let report = report
        .unwrap_or_else(|error| panic!("{context}: {error}"))
        .figures;
    let (before, after) = (report.before, report.after.unwrap());
    assert_eq!(
        measured(&old),
        (before.cycles, before.flash_bytes, before.stack_bytes),
        "{context}"
    );
    assert!(
        report.proved && after.flash_bytes <= report.max_flash,
        "{context}"
    );
    if let Some(tuned) = &report.source {
        let new = build(source, compiler, Some(tuned));
        assert_eq!(exit(&new), exit(&old), "{context}");
        assert_eq!(
            measured(&new),
            (after.cycles, after.flash_bytes, after.stack_bytes),
            "{context}"
        );
        assert_eq!(
            load(&new).static_data(),
            load(&old).static_data(),
            "{context}"
        );
    }
    report
}

/// Prints the table of `docs/tuning.md`, and returns the geometric mean of its gains.
fn gain(kernels: &[PathBuf], compilers: &[Compiler]) -> f64 {
    let row = |source: &PathBuf| {
        let builds: Vec<_> = compilers
            .iter()
            .map(|&it| (build(source, it, None), it))
            .collect();
        // clang 14 miscompiles some.
        let right = builds.iter().filter(|it| exit(&it.0) == exit(&builds[0].0));
        let (best, Compiler(name, level)) = right
            .map(|it| (measured(&it.0).0, it.1))
            .min_by_key(|it| it.0)
            .unwrap();
        let Tune {
            before,
            after,
            source: tuned,
            ..
        } = replace(source, compilers[0], &TuneOptions::default());
        let after = after.filter(|_| tuned.is_some()).unwrap();
        assert!(after.stack_bytes <= before.stack_bytes + 66);
        let gain = best as f64 / after.cycles as f64;
        println!(
            "| {} | {} / {} | {best} ({name} {level}) | {} / {} | {gain:.2} |",
            source.file_stem().unwrap().display(),
            before.cycles,
            before.flash_bytes,
            after.cycles,
            after.flash_bytes
        );
        gain.ln()
    };
    let mean = (kernels.par_iter().map(row).sum::<f64>() / kernels.len() as f64).exp();
    println!("geometric mean: {mean:.2}");
    mean
}

#[test]
#[ignore = "needs avr-gcc, clang and the shared kernels"]
fn the_shared_kernels_get_twice_as_fast_as_any_compiler_makes_them() {
    assert!(gain(&kernels(shared("kernels")), &COMPILERS) >= 2.0);
}

#[test]
#[ignore = "needs clang and the shared kernels"]
fn they_do_on_the_msp430_too() {
    assert!(gain(&kernels(shared("kernels")), &FOR_MSP430) >= 2.0);
}

#[test]
#[ignore = "needs avr-gcc and clang"]
fn kernels_in_other_styles_do_too() {
    assert!(gain(&kernels(repository("tests/tune/kernels")), &COMPILERS) >= 2.0);
}

#[test]
#[ignore = "needs avr-gcc and clang"]
fn the_code_of_other_compilers_and_levels_is_taken() {
    let compilers = [
        Compiler("avr-gcc", "-O0"),
        Compiler("avr-gcc", "-O3"),
        Compiler("clang", "-Os"),
    ];
    kernels(repository("tests/tune/kernels"))
        .par_iter()
        .for_each(|source| {
            // clang 14 miscompiles PRESENT.
            let is_sound = |it: &&Compiler| {
                exit(&build(source, **it, None)) == exit(&build(source, USUAL, None))
            };
            for &compiler in compilers.iter().filter(is_sound) {
                assert!(
                    replace(
                        source,
                        compiler,
                        &TuneOptions {
                            returns: None,
                            ..quickly()
                        }
                    )
                    .source
                    .is_some()
                );
            }
        });
}

//! What differs on Windows and macOS, as far as any system can show it.

use std::collections::HashSet;
use std::fs::{self, File};

use avrhash_firmware::{builtins, library};
use avrhash_tests::fixture_path;

use crate::build::Project;
use crate::sim::command;

#[test]
fn exported_files_have_names_that_every_system_allows() {
    let all = builtins().unwrap();
    let exports = all.iter().map(|builtin| builtin.sources().unwrap());
    for files in exports.chain([library().unwrap()]) {
        let mut names = HashSet::new();
        for name in files.iter().map(|file| &file.name) {
            assert!(!name.contains(|c| r#"<>:"\|?*"#.contains(c)), "{name}");
            assert!(names.insert(name.to_lowercase()), "{name}");
        }
    }
}

#[test]
fn a_file_on_standard_input_is_not_overwritten() {
    let project = Project::new(&[]);
    let (file, echo) = (project.path("a.elf"), fixture_path("echo"));
    fs::copy(&echo, &file).unwrap();
    let mut flame = command(&["flame", "-", "-o", &file]);
    let output = flame.stdin(File::open(&file).unwrap()).output().unwrap();
    let message = String::from_utf8(output.stderr).unwrap();
    assert!(message.contains("overwrite the input"), "{message}");
    assert_eq!(fs::read(file).unwrap(), fs::read(echo).unwrap());
}

/// Runs a source with a `clang` that only prints `message` and fails. Returns the status and
/// standard error.
#[cfg(unix)]
fn run_with_failing_clang(source: (&str, &str), message: &str) -> (Option<i32>, String) {
    let project = Project::new(&[source]);
    // A script that was just written can be busy while another test forks.
    let script = avrhash_tests::repository("tests/fixtures/failing_tool");
    std::os::unix::fs::symlink(script, project.path("clang")).unwrap();
    let output = command(&["run", &project.path(source.0), "--mcu=msp430f1611"])
        .envs([("PATH", &*project.path("")), ("MESSAGE", message)])
        .output()
        .unwrap();
    let messages = String::from_utf8(output.stderr).unwrap();
    (output.status.code(), messages)
}

#[test]
#[cfg(unix)]
fn a_clang_without_msp430_leaves_assembly_to_the_built_in_assembler() {
    let refusal = "error: unknown target triple 'msp430', please use -triple or -arch";
    let assembly = ("a.S", ".global main\nmain: clr r12\nret\n");
    let (status, messages) = run_with_failing_clang(assembly, refusal);
    assert_eq!(status, Some(0), "{messages}");
    let (status, messages) = run_with_failing_clang(("a.c", ""), refusal);
    assert_eq!(status, Some(2));
    assert!(messages.contains("cannot compile for MSP430"), "{messages}");
}

#[test]
#[cfg(unix)]
fn a_compilers_carriage_returns_are_not_shown() {
    let (_, messages) = run_with_failing_clang(("a.c", ""), "first\r\nsecond\r\n");
    assert!(messages.contains("first\nsecond\n"), "{messages}");
}

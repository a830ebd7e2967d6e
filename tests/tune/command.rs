//! The command's files, its JSON and its status.

use std::fs;

use crate::sim::{assert_refused, json, sim};
use crate::support::{Case, DELAY, MEGA};

#[test]
fn compiled_sha512_gets_four_times_as_fast_within_its_limits() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("compress.S").display().to_string();
    let subject = ["sha512.portable@atmega128", "--function", "sha512_compress"];
    let report = json(
        &[&["tune"], &subject[..], &["-o", &path, "--effort", "0"]].concat(),
        0,
    );
    let measured = json(&[&["measure"], &subject[..]].concat(), 0);
    let figure = |side: &str, name: &str| report[side][name].as_u64().unwrap();
    assert_eq!(
        (&report["proved"], &report["file"]),
        (&true.into(), &path.clone().into())
    );
    assert_eq!(measured["max_cycles"], figure("before", "cycles"));
    assert_eq!(measured["flash_bytes"], figure("before", "flash_bytes"));
    assert!(4 * figure("after", "cycles") <= figure("before", "cycles"));
    assert!(figure("after", "flash_bytes") <= 2 * figure("before", "flash_bytes"));
    assert!(figure("after", "stack_bytes") <= figure("before", "stack_bytes"));

    let source = fs::read_to_string(&path).unwrap();
    assert!(source.contains(".global sha512_compress") && source.contains("passes"));
    assert!(!source.contains("#include") && !source.contains(".data") && !source.contains(".bss"));
}

#[test]
fn it_replaces_only_its_own_output_and_writes_nothing_when_it_fails() {
    let folder = tempfile::tempdir().unwrap();
    let path = |name: &str| folder.path().join(name).display().to_string();
    let [slow, fast, branching] = [DELAY, "", "ld r19, Z | 1: dec r19 | brne 1b"].map(|more| {
        let case = Case::new(
            MEGA,
            &format!("movw r30, r24 | {more} | ld r18, Z | com r18 | st Z, r18 | ret"),
        );
        let elf = path(&format!("{}.elf", more.len()));
        fs::write(&elf, case.link(&case.function)).unwrap();
        elf
    });
    let (new, mine) = (path("new.S"), path("mine.S"));
    let tune = |elf, output| ["tune", elf, "--function", "f", "-o", output];

    assert_refused(
        &tune(&branching, &new),
        &["cannot tune `f`: `brne .-4` at 0x"],
    );
    assert_refused(&tune(&fast, &new), &["nothing faster was found"]);
    assert!(!fs::exists(&new).unwrap());
    for _ in 0..2 {
        let ran = sim(&tune(&slow, &new));
        assert!(
            ran.status == 0 && ran.stdout.contains("times as fast") && ran.stdout.ends_with('\n'),
            "{ran:?}"
        );
    }
    fs::write(&mine, "ret").unwrap();
    assert_refused(&tune(&slow, &mine), &["did not write"]);
    assert_refused(&tune(&slow, &path("new.c")), &["name of a source"]);
    assert_eq!(fs::read_to_string(&mine).unwrap(), "ret");
}

#[test]
fn compiled_sha256_gets_faster_on_the_msp430_too() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("compress.S").display().to_string();
    let report = json(
        &[
            "tune",
            "sha256.portable@msp430f1611",
            "-f",
            "sha256_compress",
            "-o",
            &path,
            "--effort",
            "0",
        ],
        0,
    );
    let cycles = |side: &str| report[side]["cycles"].as_u64().unwrap();
    assert!(report["proved"] == true && 3 * cycles("after") <= 2 * cycles("before"));
}

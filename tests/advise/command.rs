//! The command's text, its JSON and its status.

use avrhash_tests::fixture_path;

use crate::sim::{assert_refused, json, sim};
use crate::support::{AVR, assemble, source};

#[test]
fn compiled_rotations_come_first_with_their_lines() {
    let report = json(&["advise", "sha512.portable@atmega128", "--length", "3"], 0);
    let advice = report["advice"].as_array().unwrap();
    let cycles: Vec<_> = advice
        .iter()
        .map(|it| it["cycles"].as_u64().unwrap())
        .collect();
    assert!(cycles.is_sorted_by(|a, b| a >= b));
    assert_eq!(report["saved_cycles"], cycles.iter().sum::<u64>());
    let first = &advice[0];
    assert_eq!(first["kind"], "shift_call");
    assert!(
        first["message"]
            .as_str()
            .unwrap()
            .contains("`__rotldi3` rotates 64 bits")
    );
    assert!(first["address"].is_u64() && first["bytes"].is_i64() && first["function"].is_string());
    assert!(first["location"]["line"].is_u64() && first["source"].is_string());
    let functions = report["functions"].as_array().unwrap().iter();
    assert_eq!(
        report["total_cycles"],
        functions
            .map(|it| it["cycles"].as_u64().unwrap())
            .sum::<u64>()
    );
}

#[test]
fn the_text_groups_a_lines_advice_and_shows_only_text() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("f.S");
    let body = ".rept 30 | ldi r30, 1 ; \x1b[31m | .endr | cpi r22, 1 | cpi r22, 2 | ret";
    std::fs::write(&path, source(AVR, body)).unwrap();
    let path = path.to_str().unwrap();
    let text = sim(&[
        "advise",
        path,
        "--mcu",
        AVR,
        "--toolchain",
        "builtin",
        "-f",
        "f",
        "--top",
        "1",
    ])
    .stdout;
    assert!(
        text.starts_with("30 cycles (83.3%), 60 bytes smaller  dead_result  f.S:2 in f\n"),
        "{text}"
    );
    assert_eq!(text.matches("Remove").count(), 3, "{text}");
    assert!(
        text.contains("and 27 more") && text.contains("2 cycles at 2 more places"),
        "{text}"
    );
    assert!(text.contains("[31m") && !text.contains('\x1b'), "{text}");
}

#[test]
fn a_short_main_is_not_to_be_inlined() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("main.S");
    std::fs::write(&path, ".global main\nmain: lsl r24\nret\n").unwrap();
    let text = sim(&[
        "advise",
        path.to_str().unwrap(),
        "--mcu",
        AVR,
        "--toolchain",
        "builtin",
    ])
    .stdout;
    assert!(text.contains("no advice for these"), "{text}");
}

#[test]
fn it_is_judged_as_every_run_is() {
    assert_eq!(
        json(&["advise", &fixture_path("avr_wild_store")], 1)["stop"],
        "fault"
    );
    let wrong = [
        "advise",
        "sha256.fast@atmega128",
        "--length",
        "3",
        "--algorithm",
        "sha3-256",
    ];
    assert_eq!(json(&wrong, 1)["digest"]["ok"], false);
    let endless = json(
        &[
            "advise",
            &fixture_path("avr_endless"),
            "--max-cycles",
            "5000",
        ],
        124,
    );
    assert_eq!(endless["verdict"], "cycle_limit");
    assert_refused(
        &["advise", "sha256.fast@atmega128", "-f", "nothing"],
        &["nothing"],
    );
}

#[test]
fn a_large_firmware_is_advised_on_whole() {
    let round = "ldi r30, 3 | 1: lsl r22 | rol r23 | dec r30 | brne 1b | sts buffer, r22 | lds r20, buffer | add r18, r20";
    let elf = assemble(AVR, &format!(".rept 5000 | {round} | .endr | ret"));
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("large.elf");
    std::fs::write(&path, elf).unwrap();
    let report = json(&["advise", path.to_str().unwrap(), "-f", "f"], 0);
    assert_eq!(report["saved_cycles"], 5000 * (9 + 1));
}

//! `run`, and the options that every command shares with it.

use std::io::Write;
use std::process::Stdio;

use avrhash_tests::fixture_path;
use serde_json::{Value, json};

use crate::sim::{assert_refused, command, json, sim};

pub const PAPER: &str = "sha512.paper@atmega128";

#[test]
fn a_message_is_hashed_and_checked() {
    let report = json(&["run", PAPER, "--text", "abc"], 0);
    // From FIPS 180-4's example.
    assert!(
        report["digest"]["value"]
            .as_str()
            .unwrap()
            .starts_with("ddaf35a193617aba")
    );
    assert_eq!(report["digest"]["ok"], true);
}

#[test]
fn a_plain_elf_needs_no_flags() {
    let report = json(&["run", &fixture_path("exit_42")], 1);
    assert_eq!(report["mcu"], "atmega328p");
    assert_eq!(report["stop"], "exit");
    assert_eq!(report["exit_value"], 42);
    assert!(report["digest"].is_null());
}

#[test]
fn an_unknown_name_gets_the_nearest() {
    assert_refused(&["run", "sha512.papr@atmega128"], &[PAPER]);
}

#[test]
fn each_ending_has_its_stop_and_its_exit_status() {
    // The last column is the status under --exit-code.
    for (fixture, stop, exit_value, status, passed_on) in [
        ("avr_exit_0", "exit", json!(0), 0, 0),
        ("exit_42", "exit", json!(42), 1, 42),
        ("avr_exit_256", "exit", json!(256), 1, 1),
        ("avr_exit_minus_1", "exit", json!(65_535), 1, 255),
        ("avr_sleep", "sleep", json!(0), 0, 0),
        ("avr_break", "break", Value::Null, 0, 0),
        ("avr_wild_store", "fault", Value::Null, 1, 1),
        ("avr_endless", "cycle_limit", Value::Null, 124, 124),
    ] {
        let arguments = ["run", &fixture_path(fixture), "--max-cycles", "5k"];
        let report = json(&arguments, status);
        assert_eq!(
            (&report["stop"], &report["exit_value"]),
            (&json!(stop), &exit_value)
        );
        assert_eq!(
            sim(&[&arguments[..], &["--exit-code"]].concat()).status,
            passed_on,
            "{fixture}"
        );
    }
}

#[test]
fn until_ends_firmware_that_never_does() {
    let report = json(&["run", &fixture_path("avr_endless"), "--until", "tick"], 0);
    assert_eq!(report["stop"], "until");
}

#[test]
fn the_cycle_limit_is_exact() {
    let elf = fixture_path("avr_exit_0");
    let cycles = json(&["run", &elf], 0)["cycles"].as_u64().unwrap();
    assert_eq!(
        json(&["run", &elf, "--max-cycles", &cycles.to_string()], 0)["stop"],
        "exit"
    );
    let ran = sim(&["run", &elf, "--max-cycles", &(cycles - 1).to_string()]);
    assert_eq!(ran.status, 124);
    assert!(ran.stderr.contains("--max-cycles"), "{ran:?}");
    assert!(
        sim(&["run", "--help"])
            .stdout
            .split_whitespace()
            .collect::<String>()
            .contains("[default:1000000000]")
    );
}

#[test]
fn a_fault_names_the_instruction_its_function_and_the_calls() {
    let elf = fixture_path("avr_wild_store");
    let fault = &json(&["run", &elf], 1)["fault"];
    let stderr = sim(&["run", &elf]).stderr;
    let opening = format!(
        "error: fault in poke at {:#06x}, `st Z, r",
        fault["address"].as_u64().unwrap()
    );
    assert!(
        stderr.starts_with(&opening) && stderr.contains("store to 0x0910"),
        "{stderr}"
    );
    let calls: Vec<_> = stderr
        .lines()
        .skip(2)
        .filter_map(|line| line.split(' ').next_back())
        .collect();
    assert_eq!(calls[..3], ["poke", "fill", "main"]);
}

#[test]
fn a_stack_overflow_names_the_variable() {
    let ran = sim(&["run", &fixture_path("avr_overflow")]);
    assert!(
        ran.stderr.contains("stack overflow") && ran.stderr.contains("`victim`"),
        "{ran:?}"
    );
}

#[test]
fn results_do_not_depend_on_the_engine() {
    let default = json(&["run", PAPER], 0);
    assert_eq!(
        (
            &default["digest"]["ok"],
            &default["digest"]["message_bytes"]
        ),
        (&json!(true), &json!(500))
    );
    for engine in ["step", "block", "jit"] {
        assert_eq!(json(&["run", PAPER, "--engine", engine], 0), default);
    }
}

#[test]
fn every_message_option_gives_the_same_bytes() {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, [0, 1, 2]).unwrap();
    let wanted = json(&["run", PAPER, "--length", "3"], 0);
    for option in [
        ["--hex", "000102"],
        ["--hex", "0x00, 0X01:02"],
        ["--file", file.path().to_str().unwrap()],
    ] {
        assert_eq!(json(&[&["run", PAPER], &option[..]].concat(), 0), wanted);
    }

    let mut piped = command(&["run", PAPER, "--file", "-", "--json"]);
    let mut child = piped
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    child.stdin.take().unwrap().write_all(&[0, 1, 2]).unwrap();
    assert_eq!(
        serde_json::from_slice::<Value>(&child.wait_with_output().unwrap().stdout).unwrap(),
        wanted
    );

    for (text, hex) in [("", ""), ("-é", "2dC3a9")] {
        assert_eq!(
            json(&["run", PAPER, "--text", text], 0),
            json(&["run", PAPER, "--hex", hex], 0)
        );
    }
}

#[test]
fn a_message_that_cannot_be_hashed_is_refused() {
    assert_refused(&["run", PAPER, "--hex", "abc"], &["two digits"]);
    assert_refused(&["run", PAPER, "--hex", "hello!"], &["--text"]);
    assert_refused(
        &["run", PAPER, "--text", "a", "--length", "1"],
        &["--text", "--length"],
    );
    assert_refused(&["run", PAPER, "--length", "1e12"], &["at most"]);
    assert_refused(
        &["run", &fixture_path("exit_42"), "--text", "a"],
        &["descriptor", "--entry"],
    );
}

#[test]
fn a_closed_pipe_ends_quietly_with_the_usual_status() {
    let elf = fixture_path("exit_42");
    for (arguments, status) in [
        (&["run", &elf, "--exit-code"][..], 42),
        (&["profile", PAPER, "--json"], 0),
        (&["flame", PAPER, "-o", "-"], 0),
        (&["list"], 0),
    ] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let output = command(arguments).stdout(writer).output().unwrap();
        assert_eq!(
            (
                output.status.code(),
                &*String::from_utf8_lossy(&output.stderr)
            ),
            (Some(status), "")
        );
    }
}

#[test]
#[cfg(unix)]
fn a_long_run_shows_progress_and_reports_at_ctrl_c() {
    use std::io::{BufRead, BufReader};

    let mut endless = command(&[
        "run",
        &fixture_path("avr_endless"),
        "--max-cycles",
        "1e11",
        "--json",
    ]);
    let mut child = endless
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    let mut remarks = BufReader::new(child.stderr.take().unwrap())
        .lines()
        .map(Result::unwrap);
    let progress = remarks.next().unwrap();
    let interrupt = format!("kill -INT {}", child.id());
    avrhash_tests::run_tool(std::process::Command::new("sh").args(["-c", &interrupt]));
    assert!(
        progress.contains("of at most 100,000,000,000 cycles"),
        "{progress}"
    );
    assert!(remarks.any(|line| line.contains("interrupted")));

    let output = child.wait_with_output().unwrap();
    let report: Value = serde_json::from_slice(&output.stdout).unwrap();
    assert_eq!(
        (output.status.code(), &report["stop"]),
        (Some(130), &json!("interrupted"))
    );
    assert!(report["cycles"].as_u64().unwrap() > 1_000_000);
    assert_eq!(report["hottest_functions"][0]["name"], "tick");
}

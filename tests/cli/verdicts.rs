//! Nothing passes that was not checked, and no guess is held against the firmware.

use std::fs;

use avrhash_jobs::{Firmware, Options};
use avrhash_tests::fixture_path;
use serde_json::json;

use crate::sim::{assert_refused, json, sim};
use crate::verify::{failure_on, on};

const GUESSES: [&str; 2] = ["guesses_avr", "guesses_msp430"];
const PAPER: &str = "sha512.paper@atmega128";

#[test]
fn a_budget_needs_calls_that_returned() {
    let flags = "-f digest_first --entry digest_first --length 1 --until absorb --budget";
    let report = on("measure", "verify_avr", &format!("{flags} cycles=1M"), 2);
    assert_eq!(
        (&report["ok"], &report["budget"][0]["ok"]),
        (&json!(false), &json!(false))
    );
    // A part of a call can already be too much.
    on("measure", "verify_avr", &format!("{flags} cycles=10"), 1);
    let uncalled = on(
        "measure",
        "verify_avr",
        "-f no_hash --length 1 --budget cycles=1",
        1,
    );
    assert_eq!(uncalled["budget"][0]["ok"], false);
}

#[test]
fn a_budget_of_ram_counts_variables_and_stack() {
    let measure = |limit: u64, status| {
        let flags = format!("-f digest_first --entry digest_first --length 1 --budget ram={limit}");
        on("measure", "verify_avr", &flags, status)
    };
    let report = measure(10_000, 0);
    // The initial state and the constants.
    let ram = 32 + 256 + report["stack_bytes"].as_u64().unwrap();
    assert_eq!(report["ram_bytes"], ram);
    measure(ram, 0);
    measure(ram - 1, 1);
}

#[test]
fn a_stack_overflow_fails_every_command() {
    let folder = tempfile::tempdir().unwrap();
    let output = format!("-o {}", folder.path().join("out.svg").display());
    let (fixture, hash) = (
        "verify_cramped",
        "--entry reaches_table:digest,message,length --algorithm sha256",
    );
    let diff = format!("{} --length 1 --max-increase 0", fixture_path(fixture));
    for (command, flags) in [
        ("run", "--length 1"),
        ("measure", "--length 1 -f reaches_table --budget stack=1M"),
        ("profile", "--length 1"),
        ("flame", &format!("--length 1 {output}")),
        ("diff", &diff),
        ("verify", "--length 1"),
    ] {
        let report = on(command, fixture, &format!("{flags} {hash}"), 1);
        assert!(
            report["errors"].to_string().contains("stack overflow"),
            "{report}"
        );
    }
    assert_eq!(
        on("bench", fixture, &format!("--lengths 1 {hash}"), 1),
        json!([])
    );
}

#[test]
fn a_stack_that_meets_the_hosts_buffers_gives_no_verdict() {
    let hash = "--entry reaches_buffers:digest,message,length --algorithm sha256 --length 0";
    for command in ["run", "verify"] {
        assert_eq!(
            on(command, "verify_cramped", hash, 2)["verdict"],
            "undecided"
        );
    }
}

#[test]
fn a_gate_needs_right_digests_and_equal_work() {
    let (firmware, folder) = (fixture_path("verify_avr"), tempfile::tempdir().unwrap());
    let saved = folder.path().join("old.json").display().to_string();
    let save = |firmware: &str, flags: &str| {
        let mut words = vec!["profile", firmware, "--save", &saved];
        words.extend(flags.split_whitespace());
        json(&words, 0);
    };
    let refused = |firmware: &str, flags: &str, reason: &str| {
        let mut words = vec!["diff", &saved, firmware, "--max-increase", "50%"];
        words.extend(flags.split_whitespace());
        assert_refused(&words, &[reason]);
    };
    save(&firmware, "--entry digest_first --text abc");
    refused(
        &firmware,
        "--entry digest_first --text abd",
        "different messages",
    );
    refused(
        &firmware,
        "--entry bad_constant --text abc",
        "different digests",
    );
    refused(&firmware, "--until main", "no message");
    let wrong = [
        "--entry",
        "bad_constant",
        "--algorithm",
        "sha256",
        "--text",
        "abc",
    ];
    json(
        &[
            &["diff", &saved, &firmware, "--max-increase", "50%"],
            &wrong[..],
        ]
        .concat(),
        1,
    );

    save(&firmware, "--entry bad_constant --length 70");
    refused(&firmware, "--entry bad_constant --length 7", "70 bytes");
    save(&fixture_path("avr_exit_0"), "");
    refused(&fixture_path("exit_42"), "", "exit values");
    refused(&fixture_path("avr_exit_0"), "--until main", "same place");
    save(PAPER, "");
    let self_test = json(&["run", PAPER], 0)["digest"]["message_bytes"].to_string();
    refused(PAPER, &format!("--length {self_test}"), "from reset");
}

#[test]
fn answers_that_mostly_do_not_fit_give_no_verdict() {
    let sha256 = avrhash_harness::Algorithm::named("sha256").unwrap();
    let row = |length| {
        let message = vec![0; length];
        format!(
            "{},{}\n",
            hex::encode(&message),
            hex::encode(sha256.digest(&message))
        )
    };
    let file = tempfile::NamedTempFile::new().unwrap();
    for (lengths, status) in [(&[1, 2, 20_000, 20_001][..], 0), (&[1, 20_000, 20_001], 2)] {
        fs::write(&file, lengths.iter().copied().map(row).collect::<String>()).unwrap();
        let report = on(
            "verify",
            "verify_avr",
            &format!("--vectors {}", file.path().display()),
            status,
        );
        assert_eq!(
            (&report["skipped"], &report["ok"]),
            (&json!(2), &json!(status == 0))
        );
    }
}

#[test]
fn messages_and_digests_are_tried_at_odd_addresses() {
    for entry in ["reads_words", "writes_words"] {
        let flags = format!("--entry {entry} --random 0");
        let failure = failure_on("guesses_msp430", &flags, 1);
        assert_eq!(failure["odd_addresses"], true);
        assert!(
            failure["reason"]
                .as_str()
                .unwrap()
                .ends_with("--aligned-buffers")
        );
        on(
            "verify",
            "guesses_msp430",
            &format!("{flags} --length 9 --aligned-buffers"),
            0,
        );
        on("verify", "guesses_avr", &format!("{flags} --length 9"), 0);
    }
}

#[test]
fn an_argument_that_was_not_passed_is_not_read() {
    for fixture in GUESSES {
        let report = on(
            "verify",
            fixture,
            "--init init --update update --final final_with_room --length 70",
            0,
        );
        assert_eq!(
            report["calls"][2],
            "final_with_room(context, digest, digest_length16)"
        );
    }
}

#[test]
fn a_digest_may_take_a_fourth_call() {
    for fixture in GUESSES {
        let flags = "--init init --update update --final pad --squeeze extract --length 70";
        assert_eq!(
            on("verify", fixture, flags, 0)["calls"][3],
            "extract(digest, context)"
        );
    }
}

#[test]
fn a_length_that_may_be_a_byte_is_asked_about_once_it_matters() {
    let path = fixture_path("guesses_avr");
    on("run", "guesses_avr", "--entry byte_length --length 255", 0);
    for command in [&["run", "--length", "256"][..], &["verify"], &["bench"]] {
        assert_refused(
            &[command, &[&path, "--entry", "byte_length"]].concat(),
            &["length8"],
        );
    }
    on(
        "verify",
        "guesses_avr",
        "--entry byte_length:digest,message,length8 --random 0",
        0,
    );
    let failure = failure_on(
        "guesses_avr",
        "--entry byte_length:digest,message,length --random 0",
        1,
    );
    assert_eq!(failure["length"], 256);
}

#[test]
fn a_size_of_digest_does_not_stop_recognition() {
    let flags = "--entry digest_first:digest,message,length --digest-bytes 32 --length 9";
    assert_eq!(on("run", "verify_avr", flags, 0)["digest"]["ok"], true);
}

#[test]
fn rates_are_rounded_once() {
    // Some length has a rate from x.45 up to x.5, which two roundings would take to x + 1.
    let lengths = Vec::from_iter((1..60).map(|length: u32| length.to_string())).join(",");
    let row = &json(&["bench", PAPER, "--lengths", &lengths], 0)[0];
    let rates = row["message_cycles"].as_object().unwrap().iter();
    let mut rates = rates.map(|(length, cycles)| {
        (
            length,
            cycles.as_f64().unwrap() / length.parse::<f64>().unwrap(),
        )
    });
    let (length, rate) = rates
        .find(|(_, rate)| (0.45..0.5).contains(&rate.fract()))
        .unwrap();
    let table = sim(&["bench", PAPER, "--lengths", length])
        .stdout
        .replace(',', "");
    assert!(
        table.contains(&format!(" {} ", rate.floor())),
        "{rate}: {table}"
    );
}

#[test]
fn a_monitor_stops_the_trials_that_find_how_a_hash_is_called() {
    struct Stops;
    impl avrhash_jobs::Monitor for Stops {
        fn should_stop(&self) -> bool {
            true
        }
    }
    let firmware = Firmware::image("hash", fs::read(fixture_path("verify_avr")).unwrap());
    let mut options = Options::default();
    options.interface.entry = Some("digest_first".into());
    options.message = Some(vec![0]);
    assert!(avrhash_jobs::run(&firmware, &options).unwrap().ok);
    options.monitor = std::sync::Arc::new(Stops);
    let error = avrhash_jobs::run(&firmware, &options).unwrap_err();
    assert_eq!(error.to_string(), "interrupted");
}

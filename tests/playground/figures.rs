//! Projects of each kind.

use avrhash_jobs::{Firmware, Options, run};
use avrhash_playground::{Lesson, open, page};
use serde_json::{Value, json};

use crate::{answer, value};

const SHA256: &str = "sha256.balanced@atmega128";

fn source(text: &str) -> Value {
    json!({ "mcu": "atmega128", "files": [{ "name": "a.S", "text": text }] })
}

fn edited(old: &str, new: &str) -> Value {
    let files = value(json!({ "kind": "sources", "builtin": SHA256 }));
    let mut files = files.as_array().unwrap().iter();
    let mut file = files
        .find(|it| it["name"] == "sha256_balanced.S")
        .unwrap()
        .clone();
    let text = file["text"].as_str().unwrap();
    assert!(text.contains(old));
    file["text"] = text.replacen(old, new, 1).into();
    json!({ "builtin": SHA256, "files": [file], "message": "616263" })
}

fn figures(project: &Value) -> Value {
    value(json!({ "kind": "figures", "project": project }))
}

#[test]
fn advice_is_for_the_code_in_the_editor_even_if_it_never_ends() {
    let project = source(".global main\nmain: ldi r30, 1\nldi r30, 2\nout 0x18, r30\nrjmp main");
    let report = value(json!({ "kind": "advise", "project": project }));
    assert_eq!(report["verdict"], "cycle_limit");
    assert_eq!(report["advice"][0]["kind"], "dead_result");
    assert_eq!(report["advice"][0]["location"]["line"], 2);
}

#[test]
fn an_edit_of_a_builtin_costs_exactly_its_own_cycles() {
    let options = Options {
        message: Some(b"abc".into()),
        ..Options::default()
    };
    let command = run(&Firmware::builtin(SHA256), &options).unwrap().cycles;
    for (new, more) in [
        ("adiw ZL, 1", 0),
        ("adiw ZL, 1 ; a comment", 0),
        ("adiw ZL, 1\nnop\nnop", 2),
    ] {
        let figures = figures(&edited("adiw ZL, 1", new));
        assert_eq!(figures["run"]["cycles"], command + more, "{new}");
        assert_eq!(figures["run"]["digest"]["ok"], true);
        assert_eq!(figures["measure"]["function"], "sha256_compress");
        assert!(figures["folded"].as_str().unwrap().contains(";Maj "));
    }
}

#[test]
fn a_wrong_edit_fails_the_digest_and_verify() {
    let project = edited("rotate_right t1, 2", "rotate_right t1, 3");
    assert_eq!(figures(&project)["run"]["digest"]["ok"], false);
    let report = value(json!({ "kind": "verify", "project": project, "seed": 1 }));
    assert_eq!(report["first_failure"]["length"], 0);
}

#[test]
fn the_audit_finds_a_branch_on_the_message_at_its_line() {
    let project = edited(
        "    sbiw ZL, 2 * WORD_BYTES",
        "sbrc w_odd, 0\nrjmp .\nsbiw ZL, 2 * WORD_BYTES",
    );
    let report = value(json!({ "kind": "audit", "project": project, "secrets": [] }));
    let finding = &report["findings"][0];
    assert_eq!(
        (&report["ok"], &finding["kind"]),
        (&json!(false), &json!("secret_branch"))
    );
    let text = project["files"][0]["text"].as_str().unwrap();
    let line = text.lines().position(|it| it.starts_with("sbrc")).unwrap() + 1;
    assert_eq!(finding["location"]["line"], line);
}

#[test]
fn a_mistake_has_its_place_and_an_endless_loop_its_verdict() {
    let refusal = answer(json!({ "kind": "figures", "project": source("nop\n ldi r4, 1") }));
    let mistake = &refusal["diagnostics"][0];
    assert_eq!(
        (&mistake["locations"][0]["line"], &mistake["column"]),
        (&json!(2), &json!(6))
    );

    let endless = source(".global main\nmain: inc r0\nrjmp main");
    assert_eq!(figures(&endless)["run"]["verdict"], "cycle_limit");
    let recording = value(json!({ "kind": "record", "project": endless }));
    assert!(recording["html"].as_str().unwrap().len() < 500_000);
    assert!(answer(json!({ "kind": "other" }))["error"].is_string());
}

/// What the page's script reads.
fn data(html: &str) -> Value {
    let (_, rest) = html.split_once("id=\"lab-data\">").unwrap();
    serde_json::from_str(rest.split_once("</script>").unwrap().0).unwrap()
}

#[test]
fn every_example_runs_and_the_page_is_under_6_mb() {
    let html = page(None, &Lesson::all().unwrap());
    assert!(html.len() < 6_000_000);
    let data = data(&html);
    let exit_value = |starter: &Value| figures(&starter["project"])["run"]["exit_value"].clone();
    let values = Value::from_iter(data["starters"].as_array().unwrap().iter().map(exit_value));
    assert_eq!(values, json!([0, 0x31c3, 0, 3, 0x123]));
}

#[test]
fn a_name_cannot_end_the_pages_data() {
    let hex = b":02000000FFCF30\n:00000001FF\n";
    let firmware = Firmware::image("<!--<script>.hex", *hex);
    let html = page(Some(&open(&firmware, Some("attiny45")).unwrap()), &[]);
    assert!(!html.contains("<!--<script>"));
    assert_eq!(data(&html)["project"]["image"]["name"], "<!--<script>.hex");
}

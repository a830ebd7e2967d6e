//! `build`, and sources given to the other commands.

use std::fs;
use std::process::Command;

use tempfile::TempDir;

use crate::sim::{assert_refused, command, json, sim};

pub struct Project(TempDir);

impl Project {
    pub fn new(files: &[(&str, &str)]) -> Self {
        let project = Self(tempfile::tempdir().unwrap());
        for (name, text) in files {
            fs::create_dir_all(project.0.path().join(name).parent().unwrap()).unwrap();
            fs::write(project.path(name), text).unwrap();
        }
        project
    }

    pub fn path(&self, name: &str) -> String {
        self.0.path().join(name).display().to_string()
    }
}

const MAIN: (&str, &str) = (
    "main.c",
    "int answer(void);\nint main(void) { return answer() + OFFSET; }\n",
);

#[test]
#[cfg(target_os = "linux")]
fn a_missing_compiler_gets_the_command_that_installs_it() {
    let project = Project::new(&[MAIN]);
    for (mcu, fix) in [
        ("atmega128", "apt install gcc-avr avr-libc"),
        ("msp430f1611", "apt install clang lld"),
    ] {
        let output = command(&["run", &project.path("main.c"), "--mcu", mcu])
            .env("PATH", "")
            .output()
            .unwrap();
        assert_eq!(output.status.code(), Some(2));
        assert!(String::from_utf8(output.stderr).unwrap().contains(fix));
    }
}

#[test]
#[ignore = "needs avr-gcc"]
fn a_chip_that_the_compiler_lacks_gets_a_mend_that_works() {
    let project = Project::new(&[("f.c", "int f(void) { return 3; }"), ("bad.c", "int f( {")]);
    let (source, elf) = (project.path("f.c"), project.path("f.elf"));
    let build = ["build", &source, "--mcu", "atmega9999", "-o", &elf];
    let words = ["does not know the atmega9999", "-B PACK/gcc/dev/atmega9999"];
    assert_refused_with(&build, &words);

    // A pack whose start-up code is missing, and then one that is whole.
    let specs = Command::new("avr-gcc")
        .arg("-print-file-name=device-specs/specs-atmega8")
        .output();
    let specs = String::from_utf8(specs.unwrap().stdout).unwrap();
    let specs = fs::read_to_string(specs.trim()).unwrap();
    fs::create_dir(project.path("device-specs")).unwrap();
    let file = project.path("device-specs/specs-atmega9999");
    let pack = format!("--cflags=-B {}", project.path(""));
    let with_pack = [&build[..], &[&pack]].concat();
    fs::write(&file, specs.replace("crtatmega8", "crtatmega9999")).unwrap();
    assert_refused_with(&with_pack, &words);
    fs::write(&file, specs).unwrap();
    json(&with_pack, 0);

    let ran = sim(&["run", &project.path("bad.c"), "--mcu", "atmega8"]);
    assert!(ran.stderr.starts_with("error: avr-gcc failed"), "{ran:?}");
}

/// The compiler's own words hold "error:" too, which [`assert_refused`] does not allow.
#[track_caller]
fn assert_refused_with(arguments: &[&str], words: &[&str]) {
    let ran = sim(arguments);
    let says = |word: &&str| ran.stderr.contains(word);
    assert!(ran.status == 2 && words.iter().all(says), "{ran:?}");
}

#[test]
fn what_cannot_be_built_is_refused_before_any_tool_runs() {
    let project = Project::new(&[MAIN, ("notes.txt", "")]);
    let (main, elf) = (project.path("main.c"), project.path("out.elf"));
    assert_refused(&["run", &main], &["--mcu"]);
    assert_refused(
        &["run", &project.path("other.c"), "--mcu", "atmega8"],
        &["cannot read", "other.c"],
    );
    assert_refused(
        &[
            "build",
            &project.path("notes.txt"),
            "--mcu",
            "atmega8",
            "-o",
            &elf,
        ],
        &["not a source"],
    );
    assert_refused(
        &["build", &main, "--mcu", "atmega8", "-o", &main],
        &["overwrite the input"],
    );
    assert_refused(
        &["run", "sha512.paper@atmega128", "--cflags", "-O2"],
        &["--cflags"],
    );
    assert_eq!(fs::read_to_string(main).unwrap(), MAIN.1);
}

#[test]
#[ignore = "needs avr-gcc, clang and ld.lld"]
fn several_sources_are_linked_with_debug_information() {
    let avr = ".global answer\nanswer: ldi r24, 40\nldi r25, 0\nret\n";
    let msp430 = ".global answer\nanswer: mov #40, r12\nret\n";
    // 1 + 1 + 4, and 2 + 3.
    for (mcu, answer, cycles) in [("atmega328p", avr, 6), ("msp430f1611", msp430, 5)] {
        let project = Project::new(&[MAIN, ("answer.S", answer)]);
        let [main, answer, elf] = ["main.c", "answer.S", "out.elf"].map(|name| project.path(name));
        json(
            &[
                "build",
                &main,
                &answer,
                "--mcu",
                mcu,
                "--cflags",
                "-O1 -DOFFSET=2",
                "-o",
                &elf,
            ],
            0,
        );
        assert_eq!(json(&["run", &elf], 1)["exit_value"], 42);
        assert_eq!(
            json(&["measure", &elf, "--function", "answer"], 0)["max_cycles"],
            cycles
        );
        assert!(
            sim(&["profile", &elf, "--by", "line"])
                .stdout
                .contains("answer.S:2")
        );
    }
}

#[test]
#[ignore = "needs avr-gcc, clang and ld.lld"]
fn one_source_runs_directly_with_the_runtime_and_avrhash_h() {
    let source = "#include \"avrhash.h\"\nvolatile long long n = 1234567890123;\nint main(void) { return n / 1000 % 100; }\n";
    let project = Project::new(&[
        ("main.c", source),
        ("empty.c", "int f(void) { return 1; }\n"),
        ("broken.c", "int main( {"),
    ]);
    for mcu in ["attiny45", "atmega2560", "msp430f1611"] {
        assert_eq!(
            json(&["run", &project.path("main.c"), "--mcu", mcu], 1)["exit_value"],
            90
        );
        assert!(
            sim(&["run", &project.path("empty.c"), "--mcu", mcu])
                .stderr
                .contains("no global `main`")
        );
        let broken = sim(&["run", &project.path("broken.c"), "--mcu", mcu]);
        assert!(
            broken.status == 2 && broken.stderr.contains("broken.c:1:"),
            "{broken:?}"
        );
    }
}

#[test]
#[ignore = "needs clang and ld.lld"]
fn a_function_that_the_linker_dropped_is_named_as_the_cause() {
    let source = r#"#include "avrhash.h"
        void hash(char *digest, const char *message, unsigned length) { *digest = message[length]; }
        int main(void) { return 0; }
        AVRHASH_DESCRIPTOR(AVRHASH_ALGORITHM("sha256") AVRHASH_ONE_SHOT(hash, "digest,message,length"))"#;
    let project = Project::new(&[("main.c", source)]);
    let flags = "--cflags=-ffunction-sections -Wl,--gc-sections";
    assert_refused(
        &[
            "run",
            &project.path("main.c"),
            "--mcu=msp430f1611",
            flags,
            "--length=1",
        ],
        &["--undefined"],
    );
}

#[test]
#[ignore = "needs clang and ld.lld"]
fn each_msp430_gets_its_name_its_watchdog_and_its_vectors() {
    // The first loop outlasts a watchdog that runs. Then its interval timer interrupts.
    let source = r#"volatile int result = 40;
        __attribute__((interrupt(VECTOR))) void tick(void) { result = 42; }
        int main(void) {
            for (volatile int i = 0; i < 10000; i++) {}
            *(volatile int *)WDTCTL = 0x5a1b;
            *(volatile char *)IE = 1;
            __asm__ volatile("eint");
            while (result == 40) {}
            return result;
        }"#;
    let project = Project::new(&[("main.c", source)]);
    let (main, elf) = (project.path("main.c"), project.path("out.elf"));
    for (mcu, flags) in [
        ("msp430f1611", "-DVECTOR=11 -DWDTCTL=0x120 -DIE=0"),
        ("msp430f5529", "-DVECTOR=58 -DWDTCTL=0x15c -DIE=0x100"),
        (
            "msp430fr5969",
            "-DVECTOR=50 -DWDTCTL=0x15c -DIE=0x100 -Wl,-s",
        ),
    ] {
        json(
            &["build", &main, "--mcu", mcu, "--cflags", flags, "-o", &elf],
            0,
        );
        let report = json(&["run", &elf], 1);
        assert!(
            report["mcu"] == mcu && report["exit_value"] == 42,
            "{report}"
        );
        assert!(!sim(&["run", &elf]).stderr.contains("note:"));
    }
}

#[test]
#[ignore = "needs clang and ld.lld"]
fn a_failure_in_a_source_is_repeated_with_its_flags() {
    let source = "#include <string.h>\n\
                  int crypto_hash(char *out) { memset(out, FILL, 32); return 0; }\n";
    let project = Project::new(&[("hash.c", source)]);
    let path = project.path("hash.c");
    let flags = [
        "--mcu=msp430f1611",
        "--algorithm=sha256",
        "--cflags=-O1 -DFILL=0x5c",
    ];
    let failure = &json(&[&["verify", &path], &flags[..]].concat(), 1)["first_failure"];
    assert_eq!(failure["value"], "5c".repeat(32));
    let again = shlex::split(failure["reproduce"].as_str().unwrap()).unwrap();
    let again: Vec<_> = again[1..].iter().map(String::as_str).collect();
    assert_eq!(json(&again, 1)["first_failure"], *failure);
}

#[test]
fn assembly_runs_with_no_toolchain_installed() {
    let project = Project::new(&[
        (
            "a.S",
            "#include \"n.h\"\n.global main\nmain: ldi r24, N\nldi r25, M\nret",
        ),
        ("n.h", "#define N 0"),
        ("bad.S", "nop\n  ldi r4, 1"),
        ("main.c", ""),
    ]);
    let [good, bad, c] = ["a.S", "bad.S", "main.c"].map(|name| project.path(name));
    let mut run = command(&[
        "run",
        &good,
        "--mcu",
        "attiny45",
        "--cflags=-DM=0",
        "--json",
    ]);
    let output = run.env("PATH", "").output().unwrap();
    let report: serde_json::Value = serde_json::from_slice(&output.stdout).unwrap();
    assert_eq!(report["toolchain"], "builtin");
    assert_eq!(report["exit_value"], 0);

    let builtin = ["--mcu", "attiny45", "--toolchain", "builtin"];
    let refused =
        |source: &str, words| assert_refused(&[&["run", source], &builtin[..]].concat(), words);
    let ran = sim(&[&["run", &bad], &builtin[..]].concat());
    assert!(
        ran.status == 2
            && ran
                .stderr
                .contains("bad.S:2:7: error: ldi takes r16 to r31"),
        "{ran:?}"
    );
    refused(&c, &["only assembly", "main.c"]);
    let profile = ["profile", &good, "--by", "line", "--cflags=-DM=0"];
    let ran = sim(&[&profile[..], &builtin].concat());
    assert!(
        ran.stdout.contains("ldi r25, M") && ran.stderr.contains("builtin"),
        "{ran:?}"
    );
}

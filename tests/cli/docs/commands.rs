//! Runs the `sh` and `console` blocks of the manual, each page in its own copy of `docs/examples`.
//!
//! A command must exit with 0, or with N if it ends in `# status N`. In a `console` block, it must
//! also print the lines that are shown below it. The lessons have their own test.

use std::fs;
use std::net::TcpListener;
use std::path::Path;
use std::process::{Child, Command, Stdio};

use avrhash_tests::repository;

use super::manual;
use crate::lessons::copy_files;

/// A test cannot run this within itself, so it checks that `.ci/run` does.
const THE_TESTS: &str = "cargo test --workspace";

/// The port of the GDB example, for which a free one is put in.
const GDB_PORT: &str = "1234";

struct Shown<'a> {
    command: &'a str,
    status: i32,
    output: Vec<&'a str>,
}

impl<'a> Shown<'a> {
    fn new(line: &'a str) -> Self {
        let (command, comment) = line.split_once(" # ").unwrap_or((line, ""));
        let status = comment.strip_prefix("status ");
        Self {
            command: command.trim(),
            status: status.map_or(0, |status| status.parse().unwrap()),
            output: Vec::new(),
        }
    }

    /// Whether it compiles C, or uses a file that was compiled.
    fn needs_compiler(&self) -> bool {
        let mut words = self.command.split(' ');
        words.any(|word| word.ends_with(".c") || word.ends_with(".elf"))
    }
}

fn shown_commands(markdown: &str) -> Vec<Shown<'_>> {
    let mut commands: Vec<Shown> = Vec::new();
    let mut language = "";
    for line in markdown.lines().filter(|line| !line.is_empty()) {
        if let Some(opened) = line.strip_prefix("```") {
            language = opened;
            continue;
        }
        match (language, line.strip_prefix("$ ")) {
            ("sh", _) => commands.push(Shown::new(line)),
            ("console", Some(command)) => commands.push(Shown::new(command)),
            ("console", None) if line == "..." => {}
            ("console", None) => commands.last_mut().unwrap().output.push(line),
            ("", _) => {}
            _ => assert!(
                !line.starts_with("$ ") && !line.starts_with("avrhash-sim "),
                "only `sh` and `console` blocks are run: {line}"
            ),
        }
    }
    commands
}

fn shell(command: &str, folder: &Path) -> Command {
    let binaries = Path::new(env!("CARGO_BIN_EXE_avrhash-sim"))
        .parent()
        .unwrap();
    let path = format!("{}:{}", binaries.display(), std::env::var("PATH").unwrap());
    let mut shell = Command::new("sh");
    shell.args(["-c", &format!("exec 2>&1; {command}")]);
    shell.env("PATH", path).env_remove("CLICOLOR_FORCE");
    shell.current_dir(folder).stdin(Stdio::null());
    shell
}

/// A command that ends in `&`, and runs until its page is done.
struct Background(Child);

impl Drop for Background {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

/// What went wrong with the commands of one page.
fn failures(page: &Path, with_compilers: bool) -> Vec<String> {
    let text = fs::read_to_string(page).unwrap();
    let ci = fs::read_to_string(repository(".ci/run")).unwrap();
    let folder = tempfile::tempdir().unwrap();
    copy_files("docs/examples", folder.path());
    let free = TcpListener::bind("127.0.0.1:0").and_then(|listener| listener.local_addr());
    let port = free.unwrap().port().to_string();
    let words = |text: &str| text.split_whitespace().collect::<Vec<_>>().join(" ");

    let (mut failures, mut background) = (Vec::new(), Vec::new());
    for shown in shown_commands(&text) {
        if shown.command == THE_TESTS {
            assert!(ci.contains(THE_TESTS));
            continue;
        }
        if shown.needs_compiler() && !with_compilers {
            continue;
        }
        let mut command = shown
            .command
            .replace("cargo run --release --", "avrhash-sim");
        if command.contains("gdb ") {
            command = command.replace(GDB_PORT, &port);
        }
        if let Some(command) = command.strip_suffix('&') {
            let mut shell = shell(&format!("exec {command}"), folder.path());
            background.push(Background(shell.stdout(Stdio::null()).spawn().unwrap()));
            continue;
        }
        let ran = shell(&command, folder.path()).output().unwrap();
        let output = String::from_utf8_lossy(&ran.stdout);
        let lacks = |line: &&&str| !words(&output).contains(&words(line));
        let lacking: Vec<_> = shown.output.iter().filter(lacks).collect();
        if ran.status.code() != Some(shown.status) || !lacking.is_empty() {
            let (page, status) = (page.display(), ran.status);
            failures.push(format!(
                "{page}: {command}\n{status}, lacks {lacking:?}\n{output}"
            ));
        }
    }
    failures
}

fn check_manual(with_compilers: bool) {
    let lessons = repository("docs/lessons");
    let pages = manual().into_iter();
    let failures: Vec<_> = pages
        .filter(|page| !page.starts_with(&lessons))
        .flat_map(|page| failures(&page, with_compilers))
        .collect();
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}

#[test]
fn those_that_need_only_rust_do_as_shown() {
    check_manual(false);
}

#[test]
#[ignore = "needs avr-gcc, avr-gdb, clang and ld.lld"]
fn all_do_as_shown() {
    check_manual(true);
}

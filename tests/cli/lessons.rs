//! Runs the commands of the lessons, and checks the output that they show.

use std::fs;
use std::path::Path;
use std::process::Command;

use avrhash_tests::repository;

/// A line after `$`, and the lines that are shown of its output.
struct Example<'a> {
    command: &'a str,
    shown: Vec<&'a str>,
}

fn examples(markdown: &str) -> Vec<Example<'_>> {
    let blocks = markdown.split("```console\n").skip(1);
    let mut examples: Vec<Example> = Vec::new();
    for line in blocks.flat_map(|block| block.lines().take_while(|line| *line != "```")) {
        match line.strip_prefix("$ ") {
            Some(command) => examples.push(Example {
                command,
                shown: Vec::new(),
            }),
            None if line == "..." => {}
            None => examples.last_mut().unwrap().shown.push(line),
        }
    }
    examples
}

impl Example<'_> {
    /// Its exit status and its output.
    fn run(&self, folder: &Path) -> (Option<i32>, String) {
        let binaries = Path::new(env!("CARGO_BIN_EXE_avrhash-sim"))
            .parent()
            .unwrap();
        let path = format!("{}:{}", binaries.display(), std::env::var("PATH").unwrap());
        let mut shell = Command::new("sh");
        shell.args(["-c", &format!("exec 2>&1; {}", self.command)]);
        let output = shell
            .env("PATH", path)
            .current_dir(folder)
            .output()
            .unwrap();
        (
            output.status.code(),
            String::from_utf8(output.stdout).unwrap(),
        )
    }

    fn check(&self, folder: &Path) {
        let (status, output) = self.run(folder);
        assert_eq!(status, Some(0), "{}\n{output}", self.command);
        let words = |text: &str| text.split_whitespace().collect::<Vec<_>>().join(" ");
        for line in &self.shown {
            assert!(
                words(&output).contains(&words(line)),
                "{}\nlacks: {line}\n{output}",
                self.command
            );
        }
    }
}

pub fn copy_files(from: &str, to: &Path) {
    for entry in fs::read_dir(repository(from)).unwrap().map(Result::unwrap) {
        if entry.path().is_file() {
            fs::copy(entry.path(), to.join(entry.file_name())).unwrap();
        }
    }
}

#[test]
fn each_lesson_shows_true_output() {
    let folder = tempfile::tempdir().unwrap();
    copy_files("docs/lessons", folder.path());
    let mut checked = 0;
    for entry in fs::read_dir(repository("docs/lessons")).unwrap() {
        let path = entry.unwrap().path();
        if path.extension() == Some("md".as_ref()) {
            for example in examples(&fs::read_to_string(path).unwrap()) {
                example.check(folder.path());
                checked += 1;
            }
        }
    }
    assert!(checked >= 8);
}

//! The manual: its links, its commands, its generated parts, and the figures that it repeats.

use std::fs;
use std::path::{Path, PathBuf};

use avrhash_tests::repository;

use crate::sim::{json, sim};

#[cfg(unix)]
mod commands;

fn pages(folder: &Path) -> Vec<PathBuf> {
    let paths = fs::read_dir(folder)
        .unwrap()
        .map(|entry| entry.unwrap().path());
    let pages = |path: PathBuf| {
        if path.is_dir() {
            pages(&path)
        } else {
            vec![path]
        }
    };
    paths
        .flat_map(pages)
        .filter(|path| path.extension() == Some("md".as_ref()))
        .collect()
}

fn manual() -> Vec<PathBuf> {
    let mut manual = pages(&repository("docs"));
    manual.push(repository("README.md"));
    manual.sort();
    manual
}

#[test]
fn every_link_leads_somewhere() {
    let mut checked = 0;
    for page in manual() {
        let text = fs::read_to_string(&page).unwrap();
        let links = text
            .split("](")
            .skip(1)
            .filter_map(|rest| rest.split(')').next());
        for link in links.filter(|link| !link.contains("://")) {
            let (file, anchor) = link.split_once('#').unwrap_or((link, ""));
            let target = if file.is_empty() {
                page.clone()
            } else {
                page.with_file_name(file)
            };
            let target = fs::read(target).unwrap_or_else(|_| panic!("{}: {link}", page.display()));
            let target = String::from_utf8_lossy(&target);
            let mut headings = target.lines().filter_map(|line| line.strip_prefix('#'));
            let names_it = |heading: &str| {
                heading
                    .trim_start_matches('#')
                    .trim()
                    .to_lowercase()
                    .replace(' ', "-")
                    .replace('\'', "")
                    == anchor
            };
            assert!(
                anchor.is_empty() || headings.any(names_it),
                "{}: {link}",
                page.display()
            );
            checked += 1;
        }
    }
    assert!(checked > 50);
}

#[test]
fn the_readmes_headline_figures_are_on_the_results_page() {
    let read = |path| fs::read_to_string(repository(path)).unwrap();
    let (readme, results) = (read("README.md"), read("docs/results.md"));
    let rows = readme
        .lines()
        .skip_while(|line| !line.starts_with("| Hash |"))
        .skip(2);
    let rows: Vec<_> = rows.take_while(|line| line.starts_with('|')).collect();
    assert_eq!(rows.len(), 11);
    for row in rows {
        let cells: Vec<_> = row.split('|').map(str::trim).collect();
        let theirs = cells[3].trim_start_matches("about ");
        let ours: Vec<_> = cells[5..].iter().filter(|it| !it.is_empty()).collect();
        assert!(!ours.is_empty(), "{row}");
        for ours in ours {
            let beside_published = format!("| {ours} | {theirs} |");
            assert!(results.contains(&beside_published), "{row}");
        }
    }
}

/// The table of the commands, from `--help`.
fn command_table() -> String {
    let help = sim(&["--help"]).stdout;
    let lines = help.lines().skip_while(|line| *line != "Commands:").skip(1);
    let mut rows: Vec<(&str, String)> = Vec::new();
    for line in lines.take_while(|line| !line.is_empty()) {
        if line.starts_with("   ") {
            rows.last_mut().unwrap().1 += &format!(" {}", line.trim());
        } else {
            let (name, summary) = line.trim().split_once(' ').unwrap();
            rows.push((name, summary.trim().into()));
        }
    }
    let mut table = String::from("| Command | What it does |\n|---|---|\n");
    for (name, summary) in rows.iter().filter(|(name, _)| *name != "help") {
        table += &format!("| `{name}` | {summary} |\n");
    }
    table
}

#[test]
fn the_table_of_commands_is_current() {
    let path = repository("docs/commands.md");
    let page = fs::read_to_string(&path).unwrap();
    let (before, rest) = page.split_once("| Command |").unwrap();
    let (_, after) = rest.split_once("\n\n").unwrap();
    let current = format!("{before}{}\n{after}", command_table());
    if std::env::var_os("UPDATE_DOCS").is_some() {
        fs::write(path, current).unwrap();
    } else {
        assert_eq!(page, current, "run this test with UPDATE_DOCS=1");
    }
}

#[test]
fn the_json_reference_names_every_field() {
    let page = fs::read_to_string(repository("docs/json.md")).unwrap();
    let image = "sha256.balanced@atmega128";
    let commands: [&[&str]; 10] = [
        &["run", image, "--text", "abc"],
        &["measure", image, "--text", "abc", "-f", "sha256_compress"],
        &["profile", image, "--text", "abc"],
        &["advise", image, "--text", "abc"],
        &["diff", image, image, "--text", "abc"],
        &["verify", image, "--text", "abc"],
        &["audit", image, "--text", "abc"],
        &["bench", image, "--lengths", "8"],
        &["explain", "lsr r4"],
        &["list"],
    ];
    let mut missing = Vec::new();
    for command in commands {
        let report = json(command, 0);
        let fields = report.get(0).unwrap_or(&report).as_object().unwrap().keys();
        let unnamed = fields.filter(|field| !page.contains(&format!("`{field}`")));
        missing.extend(unnamed.map(|field| format!("{}: {field}", command[0])));
    }
    assert!(missing.is_empty(), "{missing:?}");
}

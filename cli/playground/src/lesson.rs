//! Lessons: a page of Markdown, whose `toml` block describes its exercise.

use std::path::Path;

use anyhow::{Context, Result, ensure};
use include_dir::{Dir, include_dir};
use serde::Serialize;

use crate::{Exercise, File};

static LESSONS: Dir = include_dir!("$CARGO_MANIFEST_DIR/$LESSONS");

/// A lesson, with all its files.
#[derive(Debug, Clone, Serialize)]
pub struct Lesson {
    /// Its first heading.
    pub title: String,
    /// Its Markdown, without the exercise's block.
    pub text: String,
    /// What the student starts from.
    pub files: Vec<File>,
    /// What is asked.
    pub exercise: Exercise,
}

impl Lesson {
    /// Ours, in their order.
    pub fn all() -> Result<Vec<Self>> {
        let read = |name: &str| -> Result<String> {
            let text = LESSONS.get_file(name).and_then(|file| file.contents_utf8());
            Ok(text.with_context(|| format!("{name} is missing"))?.into())
        };
        let names = LESSONS.files().filter_map(|file| file.path().to_str());
        let pages = names.filter(|name| name.ends_with(".md") && *name != "README.md");
        pages.map(|name| Self::parse(&read(name)?, &read)).collect()
    }

    /// A teacher's own, with its files beside it. It is tried once, so that no class meets its faults.
    pub fn read(path: &Path) -> Result<Self> {
        let beside = |name: &str| read_text(&path.with_file_name(name));
        let lesson = Self::parse(&read_text(path)?, &beside).and_then(|lesson| {
            lesson.exercise.check(&lesson.files, 0)?;
            Ok(lesson)
        });
        lesson.with_context(|| path.display().to_string())
    }

    /// The names of the files that it was made from, besides its page.
    pub fn inputs(&self) -> impl Iterator<Item = &String> {
        self.exercise.files.iter().chain(&self.exercise.reference)
    }

    fn parse(markdown: &str, read: &dyn Fn(&str) -> Result<String>) -> Result<Self> {
        let markdown = markdown.replace("\r\n", "\n");
        let block = markdown
            .rsplit_once("```toml")
            .and_then(|(before, rest)| Some((before, rest.split_once("```")?)));
        let (before, (block, after)) =
            block.context("a lesson needs a ```toml block that describes its exercise")?;
        let mut exercise: Exercise = toml::from_str(block).context("in its ```toml block")?;
        exercise.mcu.make_ascii_lowercase();
        let file = |name: &String| {
            let (text, name) = (read(name)?, name.clone());
            anyhow::Ok(File { name, text })
        };
        let files: Vec<_> = exercise.files.iter().map(file).collect::<Result<_>>()?;
        ensure!(!files.is_empty(), "`files` must name a source");
        exercise.model = files.clone();
        if let Some(reference) = &exercise.reference {
            exercise.model[0].text = read(reference)?;
        }
        let title = before
            .lines()
            .find_map(|line| line.trim().strip_prefix("# "));
        Ok(Self {
            title: title
                .context("a lesson needs a heading, such as `# Loops`")?
                .into(),
            text: format!("{before}{after}"),
            files,
            exercise,
        })
    }
}

pub(crate) fn read_text(path: &Path) -> Result<String> {
    let bytes = avrhash_jobs::files::read(path)?;
    Ok(encoding_rs::UTF_8.decode(&bytes).0.into())
}

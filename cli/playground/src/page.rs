//! Puts the simulator, the scripts, the lessons and any firmware into one file.

use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use avrhash_jobs::{Firmware, Options, run};
use avrhash_profiler::Page;
use avrhash_toolchain::builtin;
use base64::Engine as _;
use base64::engine::general_purpose::STANDARD as BASE64;
use include_dir::{Dir, include_dir};
use serde_json::{Value, json};

use crate::lesson::read_text;
use crate::project::original;
use crate::{File, Lesson, Project};

/// Each is `NAME@MCU.S`, and begins with its title in a comment.
static STARTERS: Dir = include_dir!("$CARGO_MANIFEST_DIR/starters");

const TEMPLATE: &str = include_str!("../page/index.html");
const STYLE: &str = include_str!("../page/lab.css");
const SCRIPT: &str = include_str!("../dist/lab.js");
const WORKER: &str = include_str!("../dist/worker.js");
const MODULE: &[u8] = include_bytes!("../dist/simulator.wasm.gz");

/// The page, which opens at `project` or else at the first lesson.
pub fn page(project: Option<&Project>, lessons: &[Lesson]) -> String {
    let data = json!({
        "project": project,
        "lessons": lessons,
        "starters": Value::from_iter(STARTERS.files().filter_map(starter)),
        "worker": WORKER,
        "module": BASE64.encode(MODULE),
    });
    let script = format!("data:text/javascript;base64,{}", BASE64.encode(SCRIPT));
    // With no `<` in it, the user's text cannot end its element. It goes in last.
    (TEMPLATE.replacen("/*STYLE*/", &(Page::style() + STYLE), 1))
        .replacen("/*SCRIPT*/", &script, 1)
        .replacen("/*DATA*/", &data.to_string().replace('<', "\\u003c"), 1)
}

fn starter(file: &include_dir::File) -> Option<Value> {
    let (name, mcu) = file.path().file_stem()?.to_str()?.split_once('@')?;
    let text = file.contents_utf8()?;
    let title = text.lines().next()?.trim_matches(['/', '*', ' ', '.']);
    let project = Project {
        mcu: Some(mcu.into()),
        files: vec![File {
            name: format!("{name}.S"),
            text: text.into(),
        }],
        ..Project::default()
    };
    Some(json!({ "title": title, "project": project }))
}

/// The project that a page opens at. An assembly source comes with the files that it includes.
pub fn open(firmware: &Firmware, mcu: Option<&str>) -> Result<Project> {
    let mut project = Project {
        mcu: mcu.map(str::to_lowercase),
        ..Project::default()
    };
    match firmware {
        Firmware::Builtin(name) => {
            ensure!(
                mcu.is_none(),
                "a built-in has its own chip, so option `mcu` does not apply"
            );
            project.builtin = Some(original(name)?.0.name.clone());
            project.message = Some(hex::encode("abc"));
        }
        Firmware::Image { name, bytes, .. } => {
            let options = Options {
                mcu: project.mcu.clone(),
                max_cycles: 0,
                ..Options::default()
            };
            run(firmware, &options)?;
            let (name, text) = (file_name(name.as_ref()), hex::encode(bytes));
            project.image = Some(File { name, text });
        }
        Firmware::Sources(path) if builtin::is_assembly(path) => {
            let mcu = project
                .mcu
                .as_deref()
                .context("a source names no chip; choose one with option `mcu`")?;
            project.files = with_includes(path, mcu)?;
        }
        _ => bail!(
            "the page has no C compiler; give it assembly, or the ELF file that `build` makes"
        ),
    }
    Ok(project)
}

/// A page is for handing out, and the folders above a file are nobody else's business.
fn file_name(path: &Path) -> String {
    path.file_name()
        .unwrap_or_default()
        .to_string_lossy()
        .into()
}

/// A source with mistakes is welcome, since the page is where they get fixed.
fn with_includes(path: &Path, mcu: &str) -> Result<Vec<File>> {
    let (name, text) = (file_name(path), read_text(path)?);
    let files = std::cell::RefCell::new(vec![File {
        name: name.clone(),
        text,
    }]);
    let read = |name: &str| {
        let known = files.borrow().iter().find(|it| it.name == name).cloned();
        let file = known.or_else(|| {
            let beside = Some(path.parent()?.join(name)).filter(|it| it.is_file())?;
            let (name, text) = (name.into(), read_text(&beside).ok()?);
            files.borrow_mut().push(File { name, text });
            files.borrow().last().cloned()
        });
        Some(file?.text.into())
    };
    let target = builtin::target(mcu)?;
    _ = builtin::Assembler::new(&target).link(&[name], &read);
    Ok(files.into_inner())
}

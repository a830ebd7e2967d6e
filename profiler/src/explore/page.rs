//! Puts a recording, the style and the scripts into one file.

use avrhash_sim_core::{Extent, Machine, Program};
use base64::Engine as _;
use base64::engine::general_purpose::STANDARD as BASE64;
use serde_json::{Value, json};

use super::Recording;
use super::sources::{self, File};
use super::tape::Cut;
use crate::SourceText;

macro_rules! assets {
    ($($name:literal)*) => {
        &[$(($name, include_str!(concat!("../../page/", $name)))),*]
    };
}

const TEMPLATE: &str = include_str!("../../page/index.html");
const STYLES: &[(&str, &str)] = assets!("layout.css" "panels.css");
const SCRIPTS: &[(&str, &str)] = assets!(
    "main.js" "tape.js" "replay.js" "costs.js" "dom.js" "list.js" "controls.js" "timeline.js"
    "now.js" "flame.js" "code.js" "registers.js" "memory.js" "state.js" "panels.js" "loops.js"
    "finder.js" "selection.js"
);
const COMPRESSION_LEVEL: u8 = 6;

/// A page that needs nothing else.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Page {
    /// The file's content.
    pub html: String,
    /// The steps that it replays.
    pub steps: usize,
    /// Their cycles.
    pub cycles: u64,
    /// Whether the call went on beyond them.
    pub is_cut: bool,
    /// The files whose text it holds.
    pub sources: Vec<String>,
}

impl Page {
    /// Its style sheet, for other pages that show the same panels.
    pub fn style() -> String {
        STYLES.iter().map(|(_, text)| *text).collect()
    }
}

impl Recording {
    /// The page, cut short if it would be larger than `most_bytes`. `machine` is the one that
    /// was recorded, and `ending` says why it stopped if it did not return. `None` if no step
    /// was recorded.
    pub fn into_page(
        mut self,
        machine: &Machine,
        title: &str,
        ending: Option<&str>,
        text: &mut SourceText,
        most_bytes: usize,
    ) -> Option<Page> {
        self.listing.fill_gaps(machine);
        let files = sources::link(
            &mut self.listing.rows,
            &self.source,
            &self.frames.regions,
            text,
        );
        let mut facts = self.facts(&files);
        facts["title"] = title.into();
        facts["ending"] = ending.into();
        let facts = pack(facts.to_string().as_bytes());

        let mut cut = Some(self.tape.whole()).filter(|whole| whole.steps > 0)?;
        loop {
            let tape = pack(&self.tape.bytes(&cut));
            let page = self.page(&facts, &tape, &cut, &files);
            let excess = page.html.len().saturating_sub(most_bytes);
            // Aim a little short, since some steps take more room than others.
            let share = 0.98 * (1.0 - excess as f64 / tape.len() as f64);
            let shorter = self.tape.cut((cut.steps as f64 * share) as usize);
            match shorter.or(self.tape.cut(cut.steps / 2)) {
                Some(shorter) if excess > 0 => cut = shorter,
                _ => return Some(page),
            }
        }
    }

    /// Everything but the steps. `types.d.ts` is its counterpart.
    fn facts(&self, files: &[File]) -> Value {
        json!({
            "subject": self.subject,
            "chip": chip(&self.program),
            "start": self.start,
            "frames": self.frames.all,
            "rows": self.listing.rows,
            "files": files,
            "sites": self.sites,
            "loop_site": self.loops.main_head(),
            "state": self.state,
        })
    }

    fn page(&self, facts: &str, tape: &str, cut: &Cut, files: &[File]) -> Page {
        let is_cut = self.is_cut || cut.steps < self.tape.steps();
        let data = json!({
            "steps": cut.steps, "is_cut": is_cut, "lengths": cut.lengths,
            "facts": facts, "tape": tape,
        });
        // Whatever came from the firmware is in base64 by now, so none of it can be markup.
        let html = (TEMPLATE.replacen("/*STYLE*/", &Page::style(), 1))
            .replacen("/*MODULES*/", &import_map(), 1)
            .replacen("/*DATA*/", &data.to_string(), 1);
        Page {
            html,
            steps: cut.steps,
            cycles: cut.cycles,
            is_cut,
            sources: files.iter().map(|file| file.path.clone()).collect(),
        }
    }
}

fn pack(bytes: &[u8]) -> String {
    BASE64.encode(miniz_oxide::deflate::compress_to_vec_zlib(
        bytes,
        COMPRESSION_LEVEL,
    ))
}

/// Lets the scripts import each other as the modules that they are.
fn import_map() -> String {
    let module = |&(name, text): &(&str, &str)| {
        let url = format!("data:text/javascript;base64,{}", BASE64.encode(text));
        (format!("page/{name}"), Value::from(url))
    };
    json!({ "imports": Value::Object(SCRIPTS.iter().map(module).collect()) }).to_string()
}

fn chip(program: &Program) -> Value {
    let (device, names) = (program.device(), program.registers());
    let registers = (names.registers.iter())
        .map(|it| json!({ "name": it.name, "bits": it.bits, "pair": it.pair }));
    let flags = (names.flags.iter())
        .map(|it| json!({ "name": it.name, "bit": it.bit, "meaning": it.meaning }));
    let object =
        |it: &Extent| json!({ "name": it.name, "start": it.range.start, "end": it.range.end });
    json!({
        "name": device.name,
        "core": device.core,
        "data_origin": device.data_origin,
        "ram_start": device.ram.start,
        "registers": Value::from_iter(registers),
        "status": names.status,
        "flags": Value::from_iter(flags),
        "objects": Value::from_iter(program.symbols().objects().iter().map(object)),
    })
}

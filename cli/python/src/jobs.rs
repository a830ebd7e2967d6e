//! Each job, by its name.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

use avrhash_jobs::audit::AuditOptions;
use avrhash_jobs::bench::BenchOptions;
use avrhash_jobs::diff::{DiffOptions, Increase, Side};
use avrhash_jobs::explore::ExploreOptions;
use avrhash_jobs::measure::Resource;
use avrhash_jobs::tune::TuneOptions;
use avrhash_jobs::verify::{Vectors, VerifyOptions};
use avrhash_jobs::{FlameFormat, Options, View, files, list};
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyDict};

use crate::keywords::{Keywords, choose, firmware};
use crate::signals::Signals;
use crate::{json, refuse};

const VIEWS: [(&str, View); 6] = [
    ("function", View::Function),
    ("instruction", View::Instruction),
    ("line", View::Line),
    ("loop", View::Loop),
    ("region", View::Region),
    ("opcode", View::Opcode),
];
const FLAME_FORMATS: [(&str, FlameFormat); 5] = [
    ("svg", FlameFormat::Svg),
    ("folded", FlameFormat::Folded),
    ("speedscope", FlameFormat::Speedscope),
    ("callgrind", FlameFormat::Callgrind),
    ("firefox", FlameFormat::Firefox),
];
const RESOURCES: [(&str, Resource); 4] = [
    ("cycles", Resource::Cycles),
    ("stack", Resource::Stack),
    ("flash", Resource::Flash),
    ("ram", Resource::Ram),
];

/// A report's JSON, and the file that goes with it.
type Made = (String, Option<Vec<u8>>);
/// A job whose arguments have been read.
type Work = Box<dyn FnOnce(&Options) -> PyResult<Made> + Send>;

/// `subjects` are the firmware, or whatever else the command takes without a flag.
#[pyfunction]
pub fn job(
    py: Python,
    name: &str,
    subjects: Vec<Bound<PyAny>>,
    keywords: Bound<PyDict>,
) -> PyResult<Made> {
    let (keywords, signals) = (Keywords(keywords), Arc::<Signals>::default());
    let options = keywords.options(signals.clone())?;
    let work = match (name, &subjects[..]) {
        ("bench", _) => bench(&subjects, &keywords)?,
        ("diff", [old, new]) => diff([old, new], &keywords)?,
        ("build", _) => build(&subjects)?,
        ("explain", [line]) => explain(line.extract()?),
        ("images", []) => return Ok((json(&list::images().map_err(refuse)?)?, None)),
        ("algorithms", []) => return Ok((json(&list::algorithms())?, None)),
        ("devices", []) => return Ok((json(&list::devices())?, None)),
        (_, [one]) => on_firmware(name, firmware(one)?, &keywords)?,
        _ => return Err(refuse(format!("there is no job `{name}`"))),
    };
    keywords.finish()?;
    signals.attend(py, || work(&options))?
}

/// `file` takes the file out of the report.
fn work<R: serde::Serialize + 'static>(
    job: impl FnOnce(&Options) -> Result<R, avrhash_jobs::Error> + Send + 'static,
    file: fn(R) -> Option<Vec<u8>>,
) -> Work {
    Box::new(move |options| {
        let report = job(options).map_err(refuse)?;
        Ok((json(&report)?, file(report)))
    })
}

fn on_firmware(
    name: &str,
    firmware: avrhash_jobs::Firmware,
    keywords: &Keywords,
) -> PyResult<Work> {
    Ok(match name {
        "run" => work(
            move |options| avrhash_jobs::run(&firmware, options),
            |_| None,
        ),
        "measure" => {
            let function: String = keywords.or_default("function")?;
            let limits = keywords
                .or_default::<BTreeMap<String, u64>>("budget")?
                .into_iter();
            let budget =
                limits.map(|(name, limit)| Ok((choose("a budget", &name, &RESOURCES)?, limit)));
            let budget = budget.collect::<PyResult<Vec<_>>>()?;
            work(
                move |options| avrhash_jobs::measure(&firmware, options, &function, &budget),
                |_| None,
            )
        }
        "profile" => {
            let function: Option<String> = keywords.take("function")?;
            let by = keywords.choice("by", &VIEWS)?.unwrap_or(View::Function);
            let profile = move |options: &_| {
                avrhash_jobs::profile(&firmware, options, function.as_deref(), by)
            };
            work(profile, |report| {
                Some(report.saved.as_ref()?.to_json().into())
            })
        }
        "advise" => {
            let function: Option<String> = keywords.take("function")?;
            work(
                move |options| avrhash_jobs::advise(&firmware, options, function.as_deref()),
                |_| None,
            )
        }
        "tune" => {
            let function: String = keywords.or_default("function")?;
            let tune = TuneOptions {
                max_flash: keywords.take("max_flash")?,
                returns: keywords.take("returns")?,
                effort: (keywords.take("effort")?).unwrap_or(TuneOptions::default().effort),
            };
            let tune = move |options: &_| avrhash_jobs::tune(&firmware, options, &function, &tune);
            work(tune, |report| report.figures.source.map(Vec::from))
        }
        "flame" => {
            let function: Option<String> = keywords.take("function")?;
            let format = keywords
                .choice("format", &FLAME_FORMATS)?
                .unwrap_or(FlameFormat::Svg);
            let flame = move |options: &_| {
                avrhash_jobs::flame(&firmware, options, function.as_deref(), format)
            };
            work(flame, |report| report.figures.content)
        }
        "explore" => {
            let explore = ExploreOptions {
                function: keywords.take("function")?,
                call: (keywords.take("call")?).unwrap_or(ExploreOptions::default().call),
                max_bytes: keywords
                    .take("max_bytes")?
                    .unwrap_or(ExploreOptions::default().max_bytes),
            };
            let explore = move |options: &_| avrhash_jobs::explore(&firmware, options, &explore);
            work(explore, |report| report.figures.html.map(Vec::from))
        }
        "verify" => {
            let read = |path: PathBuf| {
                Vectors::parse(&files::read(&path).map_err(refuse)?).map_err(refuse)
            };
            let verify = VerifyOptions {
                vectors: keywords.take("vectors")?.map(read).transpose()?,
                seed: keywords.or_default("seed")?,
                random: keywords
                    .take::<u16>("random")?
                    .map_or(VerifyOptions::default().random, usize::from),
                cuts: keywords.or_default("cuts")?,
                squeeze_cuts: keywords.or_default("squeeze_cuts")?,
            };
            work(
                move |options| avrhash_jobs::verify(&firmware, options, &verify),
                |_| None,
            )
        }
        "audit" => {
            let kinds = keywords.or_default::<Vec<String>>("deny")?;
            let denied = kinds.iter().map(|kind| kind.parse().map_err(refuse));
            let audit = AuditOptions {
                secrets: keywords.or_default("secret")?,
                public: keywords.or_default("public")?,
                excused: keywords.or_default("excuse")?,
                denied: denied.collect::<PyResult<_>>()?,
                from_reset: keywords.or_default("from_reset")?,
            };
            work(
                move |options| avrhash_jobs::audit(&firmware, options, &audit),
                |_| None,
            )
        }
        _ => return Err(refuse(format!("there is no job `{name}`"))),
    })
}

fn bench(subjects: &[Bound<PyAny>], keywords: &Keywords) -> PyResult<Work> {
    let all = files::firmware_matching(&paths(subjects)?).map_err(refuse)?;
    let bench = BenchOptions {
        lengths: keywords.or_default("lengths")?,
        page: keywords.or_default("page")?,
        names: Vec::from_iter(keywords.or_default::<BTreeMap<_, _>>("names")?),
    };
    let bench = move |options: &_| avrhash_jobs::bench(&all, options, &bench);
    Ok(work(bench, |report| report.figures.page.map(Vec::from)))
}

fn diff(sides: [&Bound<PyAny>; 2], keywords: &Keywords) -> PyResult<Work> {
    let [old, new] = sides.map(|side| match side.cast::<PyBytes>() {
        Ok(bytes) => Side::of_file("firmware", bytes.as_bytes()).map_err(refuse),
        Err(_) => files::firmware_or_profile(&side.extract::<PathBuf>()?).map_err(refuse),
    });
    let (old, new) = (old?, new?);
    let millionths = keywords
        .take("max_increase_millionths")?
        .map(Increase::Millionths);
    let diff = DiffOptions {
        function: keywords.take("function")?,
        max_increase: keywords
            .take("max_increase")?
            .map(Increase::Cycles)
            .or(millionths),
        by: keywords.choice("by", &VIEWS)?.unwrap_or(View::Function),
        draws: true,
    };
    Ok(work(
        move |options| avrhash_jobs::diff(&old, &new, options, &diff),
        |report| report.figures.flamegraph,
    ))
}

fn build(subjects: &[Bound<PyAny>]) -> PyResult<Work> {
    let sources = paths(subjects)?;
    Ok(work(
        move |options| avrhash_jobs::build(&sources, options),
        |report| Some(report.figures.elf),
    ))
}

fn explain(line: String) -> Work {
    work(
        move |options| avrhash_jobs::explain(&line, options.mcu.as_deref()),
        |_| None,
    )
}

fn paths(subjects: &[Bound<PyAny>]) -> PyResult<Vec<PathBuf>> {
    subjects.iter().map(|subject| subject.extract()).collect()
}

/// Writes a file whole or not at all, and never over a source.
#[pyfunction]
pub fn save(path: PathBuf, content: Vec<u8>) -> PyResult<()> {
    files::check_destination(&path, [""; 0])
        .and_then(|()| files::write(&path, &content))
        .map_err(refuse)
}

//! The page's requests. Each stands alone, so the page may restart the module at any time.

use anyhow::Result;
use avrhash_firmware::builtins;
use avrhash_jobs::audit::AuditOptions;
use avrhash_jobs::explore::ExploreOptions;
use avrhash_jobs::verify::VerifyOptions;
use avrhash_jobs::{Verdict, advise, audit, explain, explore, run, verify};
use avrhash_toolchain::builtin::{self, Diagnostics};
use serde::Deserialize;
use serde_json::{Value, json};

use crate::figures::{CYCLES_OF_A_RUNAWAY, figures};
use crate::project::{Built, original};
use crate::{Exercise, Project};

/// Its counterpart is `Answers` in `page/types.d.ts`.
#[derive(Deserialize)]
#[serde(tag = "kind", rename_all = "lowercase")]
enum Request {
    Catalogue,
    Sources {
        builtin: String,
    },
    Explain {
        line: String,
        mcu: String,
    },
    Figures {
        project: Project,
    },
    Run {
        project: Project,
    },
    Record {
        project: Project,
    },
    Advise {
        project: Project,
    },
    Verify {
        project: Project,
        seed: u64,
    },
    Audit {
        project: Project,
        secrets: Vec<String>,
    },
    Check {
        project: Project,
        exercise: Exercise,
        seed: u64,
    },
}

/// The answer to a request in JSON: its `value`, or else an `error` and any `diagnostics`.
pub fn answer(request: &[u8]) -> Value {
    let request = serde_json::from_slice(request).map_err(anyhow::Error::new);
    match request.and_then(value) {
        Ok(value) => json!({ "value": value }),
        Err(error) => {
            let diagnostics = error
                .downcast_ref::<Diagnostics>()
                .map_or(&[][..], |it| &it.0);
            json!({ "error": format!("{error:#}"), "diagnostics": diagnostics })
        }
    }
}

fn value(request: Request) -> Result<Value> {
    Ok(match request {
        Request::Catalogue => catalogue()?,
        Request::Sources { builtin } => json!(original(&builtin)?.1),
        Request::Explain { line, mcu } => json!(explain(&line, Some(&mcu))?),
        Request::Figures { project } => figures(project.build()?)?,
        Request::Run { project } => {
            let built = project.build()?;
            json!(run(&built.firmware, &built.options)?)
        }
        Request::Record { project } => record(cut_short(project.build()?)?)?,
        Request::Advise { project } => {
            let built = cut_short(project.build()?)?;
            json!(advise(&built.firmware, &built.options, None)?)
        }
        Request::Verify { project, seed } => {
            let built = on_many_messages(project)?;
            let messages = VerifyOptions {
                seed,
                ..VerifyOptions::default()
            };
            json!(verify(&built.firmware, &built.options, &messages)?)
        }
        Request::Audit { project, secrets } => {
            let built = on_many_messages(project)?;
            let subject = AuditOptions {
                secrets,
                ..AuditOptions::default()
            };
            json!(audit(&built.firmware, &built.options, &subject)?)
        }
        Request::Check {
            project,
            exercise,
            seed,
        } => json!(exercise.check(&project.files, seed)?),
    })
}

/// Without a message, these jobs choose their own.
fn on_many_messages(mut project: Project) -> Result<Built> {
    project.message = None;
    let mut built = project.build()?;
    built.options.max_cycles = avrhash_jobs::Options::MAX_CYCLES;
    Ok(built)
}

fn catalogue() -> Result<Value> {
    let images = builtins()?;
    let images = images
        .iter()
        .map(|it| json!({ "name": it.name, "summary": it.summary }));
    let chips = builtin::chips().map(|(isa, names)| json!({ "architecture": isa, "names": names }));
    Ok(json!({ "builtins": Value::from_iter(images), "chips": Value::from_iter(chips) }))
}

/// With a low limit, if its run does not end.
fn cut_short(mut built: Built) -> Result<Built> {
    if run(&built.firmware, &built.options)?.verdict == Verdict::CycleLimit {
        built.options.max_cycles = CYCLES_OF_A_RUNAWAY;
    }
    Ok(built)
}

/// The explorer's page, whose panels the playground takes over.
fn record(built: Built) -> Result<Value> {
    let subject = ExploreOptions {
        function: built.function,
        ..ExploreOptions::default()
    };
    let report = explore(&built.firmware, &built.options, &subject)?;
    Ok(json!({ "html": report.html, "errors": report.errors }))
}

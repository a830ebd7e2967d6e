//! One call, as a page to step through.

use std::path::Path;

use anyhow::Result;
use avrhash_harness::Algorithm;
use avrhash_profiler::{Function, Page, Recording, Window};
use avrhash_sim_core::Stop;
use serde::Serialize;

use crate::loaded::Loaded;
use crate::report::{Log, job};
use crate::session::Session;
use crate::words::{counted, grouped};
use crate::{Error, Firmware, Options, Outcome, Report, judge};

/// What to record.
#[derive(Debug, Clone)]
pub struct ExploreOptions {
    /// A call of this function. The default is the kernel, or else the hash if there is
    /// a message, or else `main`.
    pub function: Option<String>,
    /// Which of its calls, from 1.
    pub call: u64,
    /// The recording is cut to keep the page within this size.
    pub max_bytes: u64,
}

impl Default for ExploreOptions {
    fn default() -> Self {
        Self {
            function: None,
            call: 1,
            max_bytes: 5_000_000,
        }
    }
}

/// An offline page that replays a call.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Explore {
    /// How the run ended.
    #[serde(flatten)]
    pub outcome: Outcome,
    /// `None` if the recording is of the whole run.
    pub function: Option<String>,
    /// The page's size.
    pub bytes: usize,
    /// The steps that it replays.
    pub steps: usize,
    /// Their cycles.
    pub cycles: u64,
    /// Whether the call went on beyond them.
    pub cut: bool,
    /// The files whose text is in the page, for whoever hands it out to know.
    pub sources: Vec<String>,
    /// The page. `None` if nothing was recorded, or the run was interrupted.
    #[serde(skip)]
    pub html: Option<String>,
}

/// Records one call.
pub fn explore(
    firmware: &Firmware,
    options: &Options,
    explore: &ExploreOptions,
) -> Result<Report<Explore>, Error> {
    job(options, |log| {
        let mut loaded = Loaded::open(firmware, options, log)?;
        if options.message.is_some() {
            loaded.interface = loaded.caller(log)?.interface().clone();
        }
        let function = match &explore.function {
            Some(name) => Some(Function::find(&loaded.program, name)?),
            None => usual_function(&loaded, options.message.is_some()),
        };
        let (session, page) = record(&loaded, options, function.as_ref(), explore, log)?;
        match (&page, &function) {
            (Some(page), _) => note_limits(page, explore.max_bytes, log),
            (None, _) if session.stop == Stop::Interrupted => {}
            (None, Some(function)) if explore.call > 1 => log.fail(format_args!(
                "{} has no call {}",
                function.name, explore.call
            )),
            (None, Some(function)) => judge::calls(&loaded.program, function, 0, log),
            (None, None) if log.has_passed() => log.fail("no instruction was recorded"),
            (None, None) => {}
        }
        Ok(Explore {
            outcome: session.outcome(),
            function: function.map(|function| function.name),
            bytes: page.as_ref().map_or(0, |page| page.html.len()),
            steps: page.as_ref().map_or(0, |page| page.steps),
            cycles: page.as_ref().map_or(0, |page| page.cycles),
            cut: page.as_ref().is_some_and(|page| page.is_cut),
            sources: page
                .as_ref()
                .map_or(Vec::new(), |page| page.sources.clone()),
            html: page.map(|page| page.html),
        })
    })
}

/// `None` stands for the whole run, of firmware that has no symbols.
fn usual_function(loaded: &Loaded, has_message: bool) -> Option<Function> {
    let (program, hash) = (&loaded.program, &loaded.interface);
    // A hash that takes pieces is handed the message that way.
    let last_call = if hash.streams() {
        if hash.finish.is_some() {
            &hash.finish
        } else {
            &hash.squeeze
        }
    } else {
        &hash.one_shot
    };
    let last_call = last_call.as_ref().filter(|_| has_message);
    let entry = hash.kernel.or(last_call.map(|entry| entry.address));
    let function = entry.map(|entry| Function::at(program, entry));
    function.or_else(|| Function::find(program, "main").ok())
}

fn record(
    loaded: &Loaded,
    options: &Options,
    function: Option<&Function>,
    explore: &ExploreOptions,
    log: &mut Log,
) -> Result<(Session, Option<Page>)> {
    let layout = match &loaded.builtin {
        Some(builtin) => builtin.state_layout()?,
        None => None,
    };
    let mut recording = Recording::new(&loaded.program, layout)?;
    recording.set_subject(subject(loaded, options, function, explore.call));
    let mut window = Window::new(&mut recording, function, 0..u64::MAX).only_call(explore.call);
    let session = Session::run(loaded, options, log, &mut |machine| {
        match machine.run_with(&mut window) {
            // With no function to leave, the first of the host's calls is the recording.
            Stop::Returned if function.is_none() => Stop::Until,
            stop => stop,
        }
    })?;
    if session.stop == Stop::Interrupted {
        return Ok((session, None));
    }
    // A page is for handing out, and the folders above the file are nobody else's business.
    let title = Path::new(&loaded.name).file_name().unwrap_or_default();
    let ending = judge::stop(&session.machine, &session.stop).map(|(_, reason)| reason);
    let page = recording.into_page(
        &session.machine,
        &title.to_string_lossy(),
        ending.as_deref(),
        &mut loaded.source_text()?,
        explore.max_bytes.try_into().unwrap_or(usize::MAX),
    );
    Ok((session, page))
}

/// Such as `Call 2 of compress, hashing “abc”: 3 bytes, 1 block of 64`.
fn subject(loaded: &Loaded, options: &Options, function: Option<&Function>, call: u64) -> String {
    const MOST_SHOWN: usize = 16;
    let call = function.map_or("The whole run".into(), |it| {
        format!("Call {call} of {}", it.name)
    });
    let own =
        (loaded.interface.self_test_bytes).map(|bytes| (bytes as usize, "its test message".into()));
    let given = options.message.as_ref().map(|message| {
        let shown = &message[..message.len().min(MOST_SHOWN)];
        let more = if shown.len() < message.len() {
            "…"
        } else {
            ""
        };
        let text = match shown.iter().all(|byte| matches!(byte, b' '..=b'~')) {
            true => format!("“{}{more}”", String::from_utf8_lossy(shown)),
            false => format!("{}{more}", hex::encode(shown)),
        };
        (message.len(), text)
    });
    let Some((bytes, message)) = given.or(own) else {
        return format!("{call}, from reset");
    };
    let algorithm = loaded
        .interface
        .algorithm
        .as_deref()
        .and_then(Algorithm::named);
    let block = algorithm.map(|it| it.block_bytes).filter(|&it| it > 0);
    let blocks =
        block.map(|block| format!(", {} of {block}", counted(bytes.div_ceil(block), "block")));
    format!(
        "{call}, hashing {message}: {}{}",
        counted(bytes, "byte"),
        blocks.unwrap_or_default()
    )
}

fn note_limits(page: &Page, max_bytes: u64, log: &mut Log) {
    if page.is_cut {
        log.note(format_args!(
            "the call is too long for one page, so the recording is cut after {} cycles; \
             option `function` picks a shorter one",
            grouped(page.cycles)
        ));
    }
    if page.html.len() as u64 > max_bytes {
        log.note(format_args!(
            "even so short a recording needs more than {} bytes",
            grouped(max_bytes)
        ));
    }
}

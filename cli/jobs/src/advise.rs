//! What to change, by what it would save.

use avrhash_profiler::Samples;
pub use avrhash_profiler::{Advice, AdviceKind, Split};
use avrhash_sim_core::Machine;
use serde::Serialize;

use crate::loaded::Loaded;
use crate::report::job;
use crate::session::Session;
use crate::{Error, Firmware, Options, Outcome, Report, Verdict};

/// The changes that would make a run cheaper.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Advise {
    /// How the run ended.
    #[serde(flatten)]
    pub outcome: Outcome,
    /// The function that it is limited to.
    pub function: Option<String>,
    /// All its cycles.
    pub total_cycles: u64,
    /// What all the advice together would save of them.
    pub saved_cycles: u64,
    /// The greatest saving first.
    pub advice: Vec<SourcedAdvice>,
    /// Each function's own cycles by the kind of work, the costliest first.
    pub functions: Vec<Split>,
}

/// Advice with the text of its line.
#[derive(Debug, Clone, Serialize)]
pub struct SourcedAdvice {
    /// The change.
    #[serde(flatten)]
    pub advice: Advice,
    /// The text, if the source can be had.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub source: Option<String>,
}

/// Advises on the code of a run, or on what runs within `function`.
pub fn advise(
    firmware: &Firmware,
    options: &Options,
    function: Option<&str>,
) -> Result<Report<Advise>, Error> {
    job(options, |log| {
        let loaded = Loaded::open(firmware, options, log)?;
        let mut samples = Samples::new(&loaded.program, options.message.is_some());
        let run = &mut |machine: &mut Machine| machine.run_with(&mut samples);
        let (session, profile) = Session::profile(&loaded, options, function, log, run)?;
        let advice = match log.verdict() {
            Verdict::Interrupted => Vec::new(),
            _ => profile.advise(&session.machine, &samples),
        };
        log.notes(profile.source().notes());
        let has_lines = advice.iter().any(|advice| advice.location.is_some());
        if !has_lines && !advice.is_empty() {
            log.note("this code has no source lines; build it with -g, and do not strip it");
        }
        let text = has_lines.then(|| loaded.source_text()).transpose()?;
        let mut text = text.unwrap_or_default();
        let sourced = |advice: Advice| SourcedAdvice {
            source: (advice.location.as_ref()).and_then(|location| text.line(location)),
            advice,
        };
        Ok(Advise {
            outcome: session.outcome(),
            function: function.map(String::from),
            total_cycles: profile.total_cycles(),
            saved_cycles: advice.iter().map(|advice| advice.cycles).sum(),
            advice: advice.into_iter().map(sourced).collect(),
            functions: profile.splits(&session.machine),
        })
    })
}

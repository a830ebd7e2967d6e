//! What every job returns.

use std::fmt::Display;
use std::ops::{Deref, DerefMut};
use std::sync::Arc;

use serde::Serialize;

use crate::{Monitor, Options, Toolchain};

/// How a job ended. Of two verdicts, the greater stands.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Verdict {
    /// Everything that was asked for was checked, and held.
    #[default]
    Passed,
    /// A check could not be made.
    Undecided,
    /// The firmware reached the cycle limit.
    CycleLimit,
    /// The firmware is at fault.
    Failed,
    /// The [`Monitor`] stopped the job.
    Interrupted,
}

/// A job's figures, which it dereferences to, and what is to be made of them.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Report<T> {
    /// What was measured.
    #[serde(flatten)]
    pub figures: T,
    /// What built the firmware, if that was given as sources.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub toolchain: Option<Toolchain>,
    /// Whether the verdict is [`Verdict::Passed`].
    pub ok: bool,
    /// How the job ended.
    pub verdict: Verdict,
    /// Why it did not pass.
    pub errors: Vec<String>,
    /// What was assumed, found by trial, or left out.
    pub notes: Vec<String>,
}

impl<T> Deref for Report<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.figures
    }
}

impl<T> DerefMut for Report<T> {
    fn deref_mut(&mut self) -> &mut T {
        &mut self.figures
    }
}

/// Why a job has no report: its options make no sense, or its input cannot be read.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct Error(String);

impl From<anyhow::Error> for Error {
    fn from(error: anyhow::Error) -> Self {
        Self(format!("{error:#}"))
    }
}

/// The verdict and the remarks of a job under way.
#[derive(Default)]
pub(crate) struct Log {
    monitor: Option<Arc<dyn Monitor>>,
    toolchain: Option<Toolchain>,
    verdict: Verdict,
    errors: Vec<String>,
    notes: Vec<String>,
}

/// Does the work, and reports its figures with whatever it has logged.
pub(crate) fn job<T>(
    options: &Options,
    work: impl FnOnce(&mut Log) -> anyhow::Result<T>,
) -> Result<Report<T>, Error> {
    let mut log = Log {
        monitor: Some(options.monitor.clone()),
        ..Log::default()
    };
    let figures = work(&mut log)?;
    if options.monitor.should_stop() && log.verdict != Verdict::Interrupted {
        log.conclude(Verdict::Interrupted, "interrupted");
    }
    Ok(Report {
        figures,
        toolchain: log.toolchain,
        ok: log.has_passed(),
        verdict: log.verdict,
        errors: log.errors,
        notes: log.notes,
    })
}

impl Log {
    /// Each is kept once, however many runs give it.
    pub fn note(&mut self, note: impl Display) {
        let note = note.to_string();
        if !self.notes.contains(&note) {
            self.monitor.iter().for_each(|monitor| monitor.note(&note));
            self.notes.push(note);
        }
    }

    pub fn notes(&mut self, notes: impl IntoIterator<Item = impl Display>) {
        notes.into_iter().for_each(|note| self.note(note));
    }

    pub fn built_by(&mut self, toolchain: Toolchain) {
        self.toolchain = Some(toolchain);
        if toolchain == Toolchain::Builtin {
            self.note("built with the builtin toolchain");
        }
    }

    /// The job can no longer end better than `verdict`.
    pub fn conclude(&mut self, verdict: Verdict, reason: impl Display) {
        self.verdict = self.verdict.max(verdict);
        let reason = reason.to_string();
        if !self.errors.contains(&reason) {
            self.errors.push(reason);
        }
    }

    pub fn fail(&mut self, reason: impl Display) {
        self.conclude(Verdict::Failed, reason);
    }

    pub fn leave_undecided(&mut self, reason: impl Display) {
        self.conclude(Verdict::Undecided, reason);
    }

    pub fn should_stop(&self) -> bool {
        self.monitor.as_ref().is_some_and(|it| it.should_stop())
    }

    pub fn verdict(&self) -> Verdict {
        self.verdict
    }

    pub fn has_passed(&self) -> bool {
        self.verdict == Verdict::Passed
    }

    /// Takes over the log of a part of the job, which concerns the firmware called `name`.
    pub fn adopt(&mut self, name: &str, part: Self) {
        self.notes(part.notes.iter().map(|note| format!("{name}: {note}")));
        self.toolchain = self.toolchain.or(part.toolchain);
        for error in part.errors {
            self.conclude(part.verdict, format_args!("{name}: {error}"));
        }
    }
}

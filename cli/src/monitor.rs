//! Shows that long work is under way, and lets Ctrl-C end it with a report.

use std::io::{IsTerminal, Write, stderr, stdout};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, Once};
use std::time::{Duration, Instant};

use avrhash_jobs::words::grouped;
use avrhash_jobs::{Monitor, Progress};
use indicatif::{ProgressBar, ProgressStyle};

use crate::console::{self, Echo};
use crate::output::{self, Status};

/// Shorter work shows nothing.
const PATIENCE: Duration = Duration::from_secs(1);

static INTERRUPTED: AtomicBool = AtomicBool::new(false);
static PROGRESS_LINE: Mutex<Option<ProgressBar>> = Mutex::new(None);

/// Attends a job for the person, or the log, at standard error.
pub struct Attendant {
    started: Instant,
    /// A terminal sees one line change; a log gets it ever more rarely.
    next_logged: Mutex<Duration>,
    shows_progress: bool,
    shows_console: bool,
}

impl Default for Attendant {
    fn default() -> Self {
        Self {
            started: Instant::now(),
            next_logged: Mutex::new(2 * PATIENCE),
            shows_progress: true,
            shows_console: false,
        }
    }
}

impl Attendant {
    pub fn with_console() -> Self {
        Self {
            shows_console: true,
            ..Self::default()
        }
    }

    /// For a command that prints as it goes.
    pub fn without_progress() -> Self {
        Self {
            shows_progress: false,
            ..Self::default()
        }
    }

    fn describe(&self, progress: Progress) -> String {
        match progress {
            Progress::Cycles(cycles, limit) => {
                let rate = cycles as f64 / self.started.elapsed().as_secs_f64() / 1e6;
                let (cycles, limit) = (grouped(cycles), grouped(limit));
                format!(
                    "running: {cycles} of at most {limit} cycles, {rate:.0} MHz; Ctrl-C stops and reports"
                )
            }
            Progress::Items(done, planned, things) => format!("done: {done} of {planned} {things}"),
        }
    }
}

impl Monitor for Attendant {
    fn note(&self, note: &str) {
        output::note(note);
    }

    fn progress(&self, progress: Progress) {
        let elapsed = self.started.elapsed();
        if elapsed < PATIENCE || !self.shows_progress {
            return;
        }
        if !stderr().is_terminal() {
            if let Ok(mut next) = self.next_logged.lock()
                && elapsed >= *next
            {
                *next = 2 * elapsed;
                let _ = writeln!(stderr(), "{}", self.describe(progress));
            }
        } else if let Ok(mut line) = PROGRESS_LINE.lock()
            // The line would overwrite the firmware's output.
            && !(console::has_printed() && stdout().is_terminal())
        {
            let spinner =
                || ProgressBar::new_spinner().with_style(ProgressStyle::default_spinner());
            let line = line.get_or_insert_with(spinner);
            line.set_message(self.describe(progress));
            line.tick();
        }
    }

    /// From the first time on, one Ctrl-C stops the job, and a second the process.
    fn should_stop(&self) -> bool {
        static HANDLER: Once = Once::new();
        HANDLER.call_once(|| {
            // Without a handler Ctrl-C still ends the process, only with no report.
            let _ = ctrlc::set_handler(|| {
                if INTERRUPTED.swap(true, Ordering::Relaxed) {
                    std::process::exit(Status::INTERRUPTED.0.into());
                }
                // This thread must be free for the second.
                let _ = std::thread::Builder::new().spawn(|| {
                    std::thread::sleep(PATIENCE / 2);
                    output::note("stopping; a second Ctrl-C ends at once, with no report");
                });
            });
        });
        was_interrupted() || console::is_closed()
    }

    fn console(&self) -> Option<Box<dyn Write + Send>> {
        self.shows_console.then(|| Box::new(Echo::default()) as _)
    }
}

pub fn was_interrupted() -> bool {
    INTERRUPTED.load(Ordering::Relaxed)
}

pub fn clear_progress() {
    let line = PROGRESS_LINE.lock().ok().and_then(|mut line| line.take());
    line.iter().for_each(ProgressBar::finish_and_clear);
}

/// Clears the progress line and ends the firmware's output, so that something else can be printed.
pub fn make_room() {
    clear_progress();
    console::finish();
}

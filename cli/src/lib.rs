//! The `avrhash-sim` command. It parses arguments and prints reports; `avrhash-jobs` does the work.

mod arguments;
mod clock;
mod commands;
mod console;
mod monitor;
mod output;
mod shell;
mod table;
mod terminal;

use std::ffi::OsString;
use std::io::{self, Write};

use clap::Parser;

use crate::output::Status;

/// An exact simulator and profiler for hash firmware on AVR and MSP430.
#[derive(Parser)]
#[command(
    name = "avrhash-sim",
    version,
    max_term_width = 100,
    after_help = "Example:\n  avrhash-sim run sha512.paper@atmega128"
)]
struct Arguments {
    #[command(subcommand)]
    command: commands::Command,
}

/// Runs the command with these words, its own name first, and returns its exit status.
pub fn main(words: Vec<OsString>) -> u8 {
    let is_unsafe = |word: &OsString| word.to_string_lossy().contains(char::is_control);
    let status = match Arguments::try_parse_from(&words) {
        Ok(arguments) => arguments.command.run().unwrap_or_else(output::refuse),
        // Its message repeats an argument as it is.
        Err(error) if error.use_stderr() && words.iter().any(is_unsafe) => {
            output::remark(error.to_string().trim_end());
            Status::NO_VERDICT
        }
        Err(error) => error.exit(),
    };
    // Within Python, nothing else would. Whoever wrote has already met any error.
    let _ = io::stdout().flush();
    status.0
}

//! Joins the firmware's console to the terminal, a file or a pipe.

use std::fs::File;
use std::io::{self, BufReader, ErrorKind, IsTerminal, Read, Write};
use std::path::Path;
use std::sync::atomic::{AtomicBool, AtomicU8, Ordering};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use avrhash_jobs::{Input, files};
use encoding_rs::{Decoder, UTF_8};

use crate::monitor::{clear_progress, was_interrupted};

/// About a serial frame, so that firmware which waits for a key runs near its real speed.
const KEY_WAIT: Duration = Duration::from_millis(1);

/// The last byte of the firmware's that was shown, or 0.
static LAST_SHOWN: AtomicU8 = AtomicU8::new(0);
static IS_CLOSED: AtomicBool = AtomicBool::new(false);

/// Feeds the firmware from a file, or from standard input.
pub fn input(path: &Path) -> Result<Input> {
    if files::is_standard_stream(path) {
        return Ok(Input::new(|| Ok(Box::new(StandardInput::start()))));
    }
    let check = || {
        ensure!(!path.metadata()?.is_dir(), "it is a folder");
        Ok(())
    };
    let name = format!("cannot read {}", path.display());
    check().context(name.clone())?;
    let path = path.to_owned();
    Ok(Input::new(move || match File::open(&path) {
        Ok(file) => Ok(Box::new(BufReader::new(file))),
        Err(error) => Err(io::Error::other(format!("{name}: {error}"))),
    }))
}

/// A pipe is waited for, so that the run is the same each time. A person is not.
struct StandardInput {
    bytes: Receiver<io::Result<u8>>,
    is_typed: bool,
}

impl StandardInput {
    fn start() -> Self {
        let (sender, bytes) = mpsc::sync_channel(4096);
        std::thread::spawn(move || io::stdin().lock().bytes().try_for_each(|b| sender.send(b)));
        let is_typed = io::stdin().is_terminal();
        Self { bytes, is_typed }
    }
}

impl Read for StandardInput {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let Some(first) = buffer.first_mut() else {
            return Ok(0);
        };
        while !was_interrupted() {
            match self.bytes.recv_timeout(KEY_WAIT) {
                Ok(byte) => return byte.map(|byte| *first = byte).map(|()| 1),
                Err(RecvTimeoutError::Disconnected) => return Ok(0),
                Err(RecvTimeoutError::Timeout) if self.is_typed => break,
                Err(RecvTimeoutError::Timeout) => {}
            }
        }
        Err(ErrorKind::WouldBlock.into())
    }
}

/// The firmware's output on standard output, less whatever could steer a terminal.
pub struct Echo {
    /// UTF-8 spells a second set of control characters as 0xc2 and a byte below 0xa0.
    holds_c2: bool,
    /// For a terminal, because Windows' refuses whatever is not UTF-8.
    decoder: Option<Decoder>,
}

impl Default for Echo {
    fn default() -> Self {
        let is_terminal = io::stdout().is_terminal();
        Self {
            holds_c2: false,
            decoder: is_terminal.then(|| UTF_8.new_decoder_without_bom_handling()),
        }
    }
}

impl Echo {
    /// Takes one character at most.
    fn show(&mut self, bytes: &[u8]) -> io::Result<()> {
        let Some(decoder) = &mut self.decoder else {
            return io::stdout().write_all(bytes);
        };
        let mut text = [0; 16];
        let (_, _, length, _) = decoder.decode_to_utf8(bytes, &mut text, false);
        io::stdout().write_all(&text[..length])
    }
}

impl Write for Echo {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if !has_printed() && self.decoder.is_some() {
            clear_progress();
        }
        for &byte in bytes {
            let shown: &[u8] = match (std::mem::replace(&mut self.holds_c2, byte == 0xc2), byte) {
                (_, 0xc2) | (true, 0x80..0xa0) => continue,
                (true, 0xa0..0xc0) => &[0xc2, byte],
                _ if byte.is_ascii_control() && !b"\n\t".contains(&byte) => continue,
                _ => &[byte],
            };
            LAST_SHOWN.store(byte, Ordering::Relaxed);
            notice_closing(self.show(shown))?;
        }
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        notice_closing(io::stdout().flush())
    }
}

fn notice_closing(written: io::Result<()>) -> io::Result<()> {
    written.inspect_err(|error| {
        IS_CLOSED.fetch_or(error.kind() == ErrorKind::BrokenPipe, Ordering::Relaxed);
    })
}

/// Whether the reader of the firmware's output has gone.
pub fn is_closed() -> bool {
    IS_CLOSED.load(Ordering::Relaxed)
}

pub fn has_printed() -> bool {
    LAST_SHOWN.load(Ordering::Relaxed) != 0
}

/// Ends the last line and leaves an empty one, if anything was shown.
pub fn finish() {
    let gap: &[u8] = match LAST_SHOWN.swap(0, Ordering::Relaxed) {
        0 => b"",
        b'\n' => b"\n",
        _ => b"\n\n",
    };
    // The report that follows will meet any error too.
    let _ = io::stdout().write_all(gap);
}

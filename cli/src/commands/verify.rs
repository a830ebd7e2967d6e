//! `verify`: a hash's digests against the host's, on many messages.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use avrhash_jobs::verify::{self, FailureReport, Vectors, VerifyOptions};
use avrhash_jobs::words::grouped;
use avrhash_jobs::{Options, Report, files, test_message};

use crate::arguments::{InterfaceArguments, MachineArguments, MessageArguments};
use crate::output::{self, Format, Status};
use crate::table::{fields, verdict};
use crate::terminal::with_flags;

/// More would not fit a line.
const MOST_BYTES_SHOWN: usize = 64;

/// Compare a hash, an XOF, a MAC or a cipher with the host's, on many inputs
#[derive(clap::Args)]
#[command(after_help = "Examples:
  avrhash-sim verify sha512.paper@atmega128
  avrhash-sim verify mine.elf --entry sha256
  avrhash-sim verify mine.elf --init my_init --update my_update --final my_final
  avrhash-sim verify mine.elf --entry hmac:digest,key,key_length,message,length --algorithm hmac-sha256
  avrhash-sim verify crypto_aead/mine/ref --mcu atmega128 --vectors LWC_AEAD_KAT_128_128.txt")]
pub struct Verify {
    /// An ELF file, a source or a folder of sources, or a built-in image such as sha512.paper@atmega128
    #[arg(value_name = "FW")]
    firmware: PathBuf,
    /// Use the known answers in a NIST .rsp file, ACVP's JSON, a KAT file or two columns of hex.
    /// With a message, only that one's
    #[arg(long, value_name = "FILE", conflicts_with = "cuts")]
    vectors: Option<PathBuf>,
    /// Chooses the random messages and splits
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
    /// How many messages of random length to add, in random pieces
    #[arg(long, value_name = "N", default_value_t = 64, value_parser = clap::value_parser!(u32).range(..=100_000))]
    random: u32,
    /// With one message: start a new update at each of these offsets. One that is repeated, or
    /// lies at either end, makes an empty update
    #[arg(
        long,
        value_name = "N,...",
        value_delimiter = ',',
        requires = "MessageArguments"
    )]
    cuts: Vec<usize>,
    /// Likewise, start a new squeeze at each of these offsets in the output
    #[arg(
        long,
        value_name = "N,...",
        value_delimiter = ',',
        requires = "MessageArguments",
        conflicts_with = "vectors"
    )]
    squeeze_cuts: Vec<usize>,
    #[command(flatten)]
    format: Format,
    #[command(flatten)]
    message: MessageArguments,
    #[command(flatten)]
    interface: InterfaceArguments,
    #[command(flatten)]
    machine: MachineArguments,
}

impl Verify {
    pub fn run(self) -> Result<Status> {
        let firmware = files::firmware(&self.firmware)?;
        let options = Options {
            message: self.message.read()?,
            ..self.machine.options(&self.interface)?
        };
        let verify = VerifyOptions {
            vectors: self.vectors.as_deref().map(read_vectors).transpose()?,
            seed: self.seed,
            random: self.random as usize,
            cuts: self.cuts.clone(),
            squeeze_cuts: self.squeeze_cuts.clone(),
        };
        let mut report = avrhash_jobs::verify(&firmware, &options, &verify)?;
        if let Some(failure) = &mut report.first_failure {
            failure.reproduce = Some(self.command(failure));
        }
        self.format.print(&report, |report| self.text(report))?;
        // The text has already given the reason for a failure.
        Ok(match report.first_failure {
            Some(_) => report.verdict.into(),
            None => output::conclude(&report),
        })
    }

    /// A command that makes the failed trial alone.
    fn command(&self, failure: &FailureReport) -> String {
        let mut firmware = self.firmware.display().to_string();
        if firmware.starts_with('-') && !files::is_standard_stream(&self.firmware) {
            firmware.insert_str(0, "./");
        }
        let mut words = vec!["avrhash-sim".into(), "verify".into(), firmware];
        words.extend((self.vectors.iter()).map(|path| format!("--vectors={}", path.display())));
        words.extend(match self.vectors {
            Some(_) => self.interface.words(),
            None => self.interface.with_inputs_of(failure).words(),
        });
        words.extend(self.machine.words());
        words.extend(
            if failure.message == hex::encode(test_message(failure.length)) {
                ["--length".into(), failure.length.to_string()]
            } else {
                ["--hex".into(), failure.message.clone()]
            },
        );
        if let Some(cuts @ [_, ..]) = failure.cuts.as_deref() {
            words.extend(["--cuts".into(), list(cuts, ",")]);
        }
        if !failure.squeeze_cuts.is_empty() {
            words.extend(["--squeeze-cuts".into(), list(&failure.squeeze_cuts, ",")]);
        }
        crate::shell::command_line(&words)
    }

    fn text(&self, report: &Report<verify::Verify>) -> String {
        let against = match (&self.vectors, report.algorithm) {
            (Some(path), _) => format!("the known answers in {}", path.display()),
            (None, Some(name)) => format!("the host's {name}"),
            (None, None) => "nothing, since it gave no digest to recognise".into(),
        };
        let (count, longest) = (report.messages as u64, report.longest_message as u64);
        let mut lines = vec![("firmware", format!("{} on {}", report.firmware, report.mcu))];
        lines.extend(report.calls.iter().map(|call| ("calls", call.clone())));
        lines.push(("against", against));
        lines.extend(report.caveat.map(|caveat| ("caveat", caveat.into())));
        let tried = format!("{}, of up to {} bytes", grouped(count), grouped(longest));
        lines.push(("messages", tried));
        if report.forgeries != 0 {
            lines.push(("forgeries", grouped(report.forgeries as u64)));
        }
        if report.skipped != 0 {
            let skipped = grouped(report.skipped as u64);
            let why = "which do not fit, are not whole bytes, or are for something else";
            lines.push(("skipped", format!("{skipped}, {why}")));
        }
        let verdict = verdict(report.verdict);
        match &report.first_failure {
            Some(failure) => {
                lines.push((
                    "check",
                    format!("{verdict}: {}", with_flags(&failure.reason)),
                ));
                lines.extend(failure_lines(failure));
            }
            None if report.ok => lines.push(("check", format!("{verdict}, all match"))),
            None => lines.push(("check", format!("{verdict}, with no failure so far"))),
        }
        fields(&lines)
    }
}

fn read_vectors(path: &Path) -> Result<Vectors> {
    Vectors::parse(&files::read(path)?).with_context(|| path.display().to_string())
}

fn list(numbers: &[usize], separator: &str) -> String {
    let numbers: Vec<_> = numbers.iter().map(usize::to_string).collect();
    numbers.join(separator)
}

fn failure_lines(failure: &FailureReport) -> Vec<(&'static str, String)> {
    let how = match failure.cuts.as_deref() {
        None => "in one call".into(),
        Some([]) => "through update".into(),
        Some(cuts) => format!("with a new update at {}", list(cuts, ", ")),
    };
    let empty = if failure.empty_update {
        ", so that one is empty"
    } else {
        ""
    };
    let length = grouped(failure.length as u64);
    let mut lines = vec![("shortest", format!("{length} bytes, {how}{empty}"))];
    if !failure.squeeze_cuts.is_empty() {
        lines.push((
            "squeezes",
            format!("a new one at {}", list(&failure.squeeze_cuts, ", ")),
        ));
    }
    let values = [
        ("message", Some(&failure.message)),
        ("key", failure.key.as_ref()),
        ("nonce", failure.nonce.as_ref()),
        ("ad", failure.ad.as_ref()),
        ("claim", failure.claim.as_ref()),
        (
            if failure.nonce.is_some() {
                "output"
            } else {
                "digest"
            },
            failure.value.as_ref(),
        ),
        ("expected", Some(&failure.expected)),
    ];
    for (label, hex) in values {
        match hex.map(|hex| hex.split_at(hex.len().min(2 * MOST_BYTES_SHOWN))) {
            None | Some(("", _)) => {}
            Some((whole, "")) => lines.push((label, whole.into())),
            Some((start, _)) => lines.push((label, format!("{start}..."))),
        }
    }
    lines.extend(failure.reproduce.clone().map(|command| ("repeat", command)));
    lines
}

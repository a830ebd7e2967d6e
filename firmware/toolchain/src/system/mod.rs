//! Builds with the compilers that are installed.

mod avr;
pub(crate) mod msp430;
mod supercop;

use std::ffi::OsString;
use std::fs;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::{AVRHASH_H, Build, BuildError, Built, not_an_option};

/// A tool, and its first arguments.
type Invocation = (&'static str, Vec<OsString>);

/// What differs between the toolchains.
trait Tools {
    /// The Debian packages that hold them.
    fn packages(&self) -> &'static str;
    /// Puts into the scratch folder whatever the chip needs and the tools lack.
    fn prepare(&self, job: &mut Job) -> Result<(), BuildError>;
    fn compiler(&self, job: &Job) -> Invocation;
    /// The arguments follow the objects.
    fn linker(&self, job: &Job) -> Invocation;
    /// The error that a tool's messages stand for, if there is a better one than their text.
    fn explain(&self, _job: &Job, _messages: &str) -> Option<BuildError> {
        None
    }
}

struct Job<'a> {
    build: &'a Build,
    tools: &'a dyn Tools,
    scratch: PathBuf,
    objects: Vec<PathBuf>,
    runtime: Vec<PathBuf>,
    keep: Vec<String>,
    warnings: String,
}

pub(crate) fn build(build: &Build) -> Result<Built, BuildError> {
    let scratch = tempfile::tempdir()?;
    let tools: &dyn Tools = match msp430::is_target(&build.mcu) {
        true => &msp430::Clang,
        false => &avr::Gcc::new(build),
    };
    let mut job = Job {
        build,
        tools,
        scratch: dunce::canonicalize(scratch.path())?,
        objects: Vec::new(),
        runtime: Vec::new(),
        keep: build.keep.clone(),
        warnings: String::new(),
    };
    fs::write(job.scratch.join("avrhash.h"), AVRHASH_H)?;
    supercop::write_headers(&job.scratch)?;
    tools.prepare(&mut job)?;
    for source in &build.sources {
        let object = job.compile(source, &build.flags)?;
        job.objects.push(object);
    }

    let mut linked = job.link();
    let mut missing = undefined_symbols(&linked);
    let added_main = missing.iter().any(|symbol| symbol == "main");
    if added_main {
        let source = job.scratch.join("empty_main.c");
        fs::write(&source, "int main(void) { return 0; }\n")?;
        let object = job.compile(&source, &device_pack_flags(&build.flags))?;
        job.objects.push(object);
        linked = job.link();
        missing = undefined_symbols(&linked);
    }
    // Link-time optimisation drops what only inline assembly names, as the descriptor does.
    if !missing.is_empty() && build.flags.iter().any(|flag| flag.starts_with("-flto")) {
        job.keep.extend(missing);
        linked = job.link();
    }
    Ok(Built {
        elf: linked?,
        warnings: job.warnings,
        added_main,
        toolchain: crate::Toolchain::System,
    })
}

/// `-B DIR` and `-BDIR`, without which avr-gcc may not know the chip.
fn device_pack_flags(flags: &[String]) -> Vec<String> {
    let previous = [""].into_iter().chain(flags.iter().map(String::as_str));
    let flags = flags.iter().zip(previous);
    let flags = flags.filter(|(flag, previous)| flag.starts_with("-B") || *previous == "-B");
    flags.map(|(flag, _)| flag.clone()).collect()
}

/// From the words of GNU ld and of ld.lld.
fn undefined_symbols(linked: &Result<Vec<u8>, BuildError>) -> Vec<String> {
    let Err(BuildError::Failed { messages, .. }) = linked else {
        return Vec::new();
    };
    let symbol = |line: &str| {
        let gnu = line.split_once("undefined reference to `");
        let (_, symbol) = gnu.or(line.split_once("undefined symbol: "))?;
        Some(symbol.trim_end_matches('\'').into())
    };
    messages.lines().filter_map(symbol).collect()
}

fn is_for_linker(flag: &str) -> bool {
    ["-Wl,", "-l", "-L"]
        .iter()
        .any(|prefix| flag.starts_with(prefix))
}

impl Job<'_> {
    fn compile(&mut self, source: &Path, flags: &[String]) -> Result<PathBuf, BuildError> {
        // Numbered, because sources in different folders can share a name.
        let number = self.runtime.len() + self.objects.len();
        let name = source.file_name().unwrap_or_default().to_string_lossy();
        let object = self.scratch.join(format!("{number}-{name}.o"));

        let (tool, mut arguments) = self.tools.compiler(self);
        let flags = flags.iter().filter(|flag| !is_for_linker(flag));
        arguments.extend(flags.map(Into::into));
        arguments.extend(["-I".into(), self.scratch.clone().into(), "-c".into()]);
        let mut source = not_an_option(source);
        // The driver hands the bare name to the compiler proper, which expands `@FILE` too.
        if name.starts_with('@') {
            let extension = source.extension().filter(|&extension| extension != "s");
            let stand_in = self.scratch.join("source");
            let stand_in = stand_in.with_extension(extension.unwrap_or("S".as_ref()));
            fs::write(&stand_in, "")?;
            let included = std::mem::replace(&mut source, stand_in);
            arguments.extend(["-include".into(), included.into()]);
        }
        arguments.extend([source.into(), "-o".into(), object.clone().into()]);
        self.run_tool(tool, arguments)?;
        Ok(object)
    }

    fn link(&mut self) -> Result<Vec<u8>, BuildError> {
        let program = self.scratch.join("program.elf");
        let mut arguments: Vec<OsString> = self.objects.iter().map(Into::into).collect();
        arguments.extend(["-o".into(), program.clone().into()]);
        let (tool, rest) = self.tools.linker(self);
        arguments.extend(rest);
        let is_symbol =
            |name: &&String| (name.chars()).all(|c| c.is_ascii_alphanumeric() || "_.$".contains(c));
        for symbol in self.keep.iter().filter(is_symbol) {
            arguments.extend(["-u".into(), symbol.into()]);
        }
        self.run_tool(tool, arguments)?;
        Ok(fs::read(program)?)
    }

    fn run_tool(&mut self, tool: &'static str, arguments: Vec<OsString>) -> Result<(), BuildError> {
        let mut command = Command::new(tool);
        // The messages are searched for English words.
        command.args(arguments).env("LC_ALL", "C");
        if let Some(folder) = &self.build.folder {
            command.current_dir(folder);
        }
        let output = command.output().map_err(|error| match error.kind() {
            ErrorKind::NotFound => BuildError::MissingTool {
                tool,
                packages: self.tools.packages(),
            },
            _ => BuildError::Failed {
                tool,
                messages: error.to_string(),
            },
        })?;
        // On Windows the tools end lines with CR LF, and use both separators.
        let mut messages = String::from_utf8_lossy(&output.stderr).replace("\r\n", "\n");
        for separator in ['/', '\\'] {
            messages = messages.replace(&format!("{}{separator}", self.scratch.display()), "");
        }
        if !output.status.success() {
            let explained = self.tools.explain(self, &messages);
            return Err(explained.unwrap_or(BuildError::Failed { tool, messages }));
        }
        self.warnings += &messages;
        Ok(())
    }
}

//! The one way from firmware to a program whose hash can be called.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use avrhash_firmware::Builtin;
use avrhash_harness::{Caller, Interface};
use avrhash_profiler::SourceText;
use avrhash_sim_core::{Image, Program};

use crate::build::compile;
use crate::firmware::find_builtin;
use crate::interface::signatures;
use crate::report::Log;
use crate::submission::read_api;
use crate::words::printable;
use crate::{ARCHITECTURES, Firmware, Options};

/// A program on its chip, and what is known of its hash.
pub(crate) struct Loaded {
    /// The built-in's name, or the file's path.
    pub name: String,
    pub program: Program,
    /// The descriptor, with what the options add.
    pub interface: Interface,
    pub builtin: Option<Builtin>,
    /// Its sources had no `main`, so a run from reset does nothing of theirs.
    pub lacks_main: bool,
    source_folder: Option<PathBuf>,
}

impl Loaded {
    pub fn open(firmware: &Firmware, options: &Options, log: &mut Log) -> Result<Self> {
        check_cflags([firmware], options)?;
        Self::open_as_told(firmware, options, log)
    }

    /// For a job on several, of which only some may be sources. See [`check_cflags`].
    pub fn open_among_others(
        firmware: &Firmware,
        options: &Options,
        log: &mut Log,
    ) -> Result<Self> {
        if matches!(firmware, Firmware::Builtin(_)) && !options.interface.symbols().is_empty() {
            let mut plain = options.clone();
            plain.interface = options.interface.inputs_only();
            let builtin = Self::open_as_told(firmware, &plain, log)?;
            let is_absent = |symbol: &String| {
                !symbol.starts_with("0x") && builtin.program.symbols().find(symbol).is_none()
            };
            // Those options are then meant for the user's own firmware.
            if let Some(symbol) = options.interface.symbols().into_iter().find(is_absent) {
                log.note(format_args!(
                    "it has no `{symbol}`, so it is called in its usual way"
                ));
                return Ok(builtin);
            }
            return builtin.with_interface(options);
        }
        Self::open_as_told(firmware, options, log)
    }

    /// The same program, called as other options say.
    fn with_interface(mut self, options: &Options) -> Result<Self> {
        let descriptor = Interface::from_descriptor(self.program.image())?.unwrap_or_default();
        let interface = options.interface.apply(&self.program, descriptor);
        self.interface = interface.with_context(|| self.name.clone())?;
        Ok(self)
    }

    fn open_as_told(firmware: &Firmware, options: &Options, log: &mut Log) -> Result<Self> {
        let (mut builtin, mut lacks_main) = (None, false);
        let (name, file, source_folder) = match firmware {
            Firmware::Builtin(name) => {
                let found = builtin.insert(find_builtin(name, "built-in image")?);
                (found.name.clone(), found.elf()?.to_vec(), None)
            }
            Firmware::Image {
                name,
                bytes,
                source_folder,
            } => (name.clone(), bytes.clone(), source_folder.clone()),
            Firmware::Sources(path) => {
                let keep = options.interface.symbols();
                let built = compile(std::slice::from_ref(path), keep, options, log)?;
                lacks_main = built.added_main;
                let folder = path.parent().map(Path::to_path_buf);
                (path.display().to_string(), built.elf, folder)
            }
        };
        let name = printable(&name);
        let (program, mut interface) = load(file, options).with_context(|| name.clone())?;
        if let Firmware::Sources(path) = firmware {
            read_api(path, &mut interface);
        }
        log.notes(program.notes());
        Ok(Self {
            name,
            program,
            interface,
            builtin,
            lacks_main,
            source_folder,
        })
    }

    /// The text of its sources: a built-in's own, or else the files on disk.
    pub fn source_text(&self) -> Result<SourceText> {
        let Some(builtin) = &self.builtin else {
            let folder = self.source_folder.as_ref();
            return Ok(folder.map(SourceText::on_disk).unwrap_or_default());
        };
        let files = builtin.sources()?.into_iter();
        Ok(SourceText::from_files(
            files.map(|file| (file.name, file.text)),
        ))
    }

    /// Whether it has a hash that can be called without further options.
    pub fn has_hash(&self) -> bool {
        self.interface.has_hash(&self.program)
    }

    /// The way to call its hash.
    pub fn caller(&self, log: &mut Log) -> Result<Caller> {
        Caller::new(&self.program, &self.discover(log)?).with_context(|| self.name.clone())
    }

    /// Its interface, complete. Notes what had to be found by trial.
    pub fn discover(&self, log: &mut Log) -> Result<Interface> {
        let given = &self.interface;
        let found = given.discover(&self.program);
        // Trials that were cut short show nothing.
        let is_as_given = |found: &Interface| {
            given.algorithm.is_some() && given.entry_points().eq(found.entry_points())
        };
        ensure!(
            found.as_ref().is_ok_and(is_as_given) || !log.should_stop(),
            "interrupted"
        );
        let found = found.with_context(|| self.name.clone())?;
        if !given.entry_points().eq(found.entry_points()) {
            let calls = signatures(&self.program, &found).join(", ");
            log.note(format_args!("calling {calls}"));
        }
        if let (None, Some(algorithm)) = (&given.algorithm, found.reference()) {
            let size = found.digest_bytes.filter(|_| given.digest_bytes.is_none());
            let size = size.map_or(String::new(), |bytes| {
                format!(", with {bytes} bytes of output")
            });
            log.note(format_args!(
                "the hash is recognised as {}{size}",
                algorithm.name
            ));
        }
        Ok(found)
    }
}

/// Flags that no compiler will see must not seem to have had an effect.
pub(crate) fn check_cflags<'a>(
    all: impl IntoIterator<Item = &'a Firmware>,
    options: &Options,
) -> Result<()> {
    let compiles = (all.into_iter()).any(|one| matches!(one, Firmware::Sources(_)));
    ensure!(
        compiles || options.cflags.is_empty(),
        "option `cflags` is for a source or a folder of sources, and nothing is compiled here"
    );
    Ok(())
}

fn load(file: Vec<u8>, options: &Options) -> Result<(Program, Interface)> {
    let image = Image::parse(file)?;
    let descriptor = Interface::from_descriptor(&image)?.unwrap_or_default();
    let mcu = options.mcu.as_ref().or(descriptor.mcu.as_ref());
    let mut program = Program::load(image, ARCHITECTURES, mcu.map(String::as_str))?;
    if let Some(bytes) = options.ram_size {
        program = program.with_ram_size(bytes)?;
    }
    let interface = options.interface.apply(&program, descriptor)?;
    let monitor = options.monitor.clone();
    let program = program.with_interruption(move || monitor.should_stop());
    Ok((program, interface))
}

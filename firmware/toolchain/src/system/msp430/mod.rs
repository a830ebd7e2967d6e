//! clang, ld.lld and our MSP430 runtime.

pub(crate) mod chip_files;

use std::ffi::OsString;
use std::fs;

use avrhash_isa_msp430::Target;
use include_dir::{Dir, include_dir};

use super::{Invocation, Job, Tools, is_for_linker};
use crate::{Build, BuildError};

static RUNTIME: Dir = include_dir!("$CARGO_MANIFEST_DIR/runtime/msp430");

const LINKER_SCRIPT: &str = "chip.ld";

pub(super) struct Clang;

/// Whether this is the name of an MSP430 or of its board, or is meant to be.
pub(super) fn is_target(mcu: &str) -> bool {
    mcu.starts_with("msp430") || Target::named(mcu).is_some()
}

impl Tools for Clang {
    fn packages(&self) -> &'static str {
        "clang lld"
    }

    fn prepare(&self, job: &mut Job) -> Result<(), BuildError> {
        let mcu = &job.build.mcu;
        let chip = Target::named(mcu).ok_or_else(|| BuildError::NoLinkerScript(mcu.clone()))?;
        RUNTIME.extract(&job.scratch)?;
        fs::write(
            job.scratch.join(LINKER_SCRIPT),
            chip_files::linker_script(&chip),
        )?;
        fs::write(job.scratch.join("msp430.h"), chip_files::header(&chip))?;
        fs::write(
            job.scratch.join(format!("{}.h", chip.name)),
            "#include \"msp430.h\"\n",
        )?;
        let files = RUNTIME.files().map(|file| job.scratch.join(file.path()));
        let mut sources: Vec<_> = files.filter(|path| Build::is_source(path)).collect();
        sources.sort();
        for source in sources {
            let object = job.compile(&source, &["-ffunction-sections".into(), "-g0".into()])?;
            job.runtime.push(object);
        }
        Ok(())
    }

    fn compiler(&self, job: &Job) -> Invocation {
        let name = Target::named(&job.build.mcu).map_or("msp430", |chip| chip.name);
        let arguments = vec![
            "--target=msp430".into(),
            "-ffreestanding".into(),
            "-gdwarf-4".into(),
            // It keeps the scratch folder's name out of the program.
            format!("-ffile-prefix-map={}=.", job.scratch.display()).into(),
            "-Os".into(),
            // TI's own `msp430.h`, if the flags bring it, chooses the chip by this.
            format!("-D__{}__", name.to_uppercase()).into(),
        ];
        ("clang", arguments)
    }

    fn linker(&self, job: &Job) -> Invocation {
        let mut arguments: Vec<OsString> = vec![
            "-n".into(),
            "-L".into(),
            job.scratch.clone().into(),
            "-T".into(),
            job.scratch.join(LINKER_SCRIPT).into(),
            // As from a library, so that only the helpers in use are linked.
            "--start-lib".into(),
        ];
        arguments.extend(job.runtime.iter().map(Into::into));
        arguments.push("--end-lib".into());
        let flags = job.build.flags.iter().filter(|flag| is_for_linker(flag));
        let words = flags.flat_map(|flag| flag.trim_start_matches("-Wl,").split(','));
        arguments.extend(words.map(Into::into));
        ("ld.lld", arguments)
    }

    /// The words are those of the compiler, of its assembler, and of the stand-in that macOS has
    /// for clang until Xcode's tools are installed.
    fn explain(&self, _: &Job, messages: &str) -> Option<BuildError> {
        let signs = [
            "No available targets are compatible with triple",
            "unknown target triple 'msp430",
            "xcode-select: ",
        ];
        let lacks_backend = signs.iter().any(|words| messages.contains(words));
        lacks_backend.then_some(BuildError::NoMsp430Backend)
    }
}

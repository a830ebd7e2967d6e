//! What can go wrong in a build.

use std::io;

/// Why there is no program.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum BuildError {
    /// A tool is not on the `PATH`.
    #[error("{tool} is not installed; {}", how_to_install(.tool, .packages))]
    #[non_exhaustive]
    MissingTool {
        /// Its command.
        tool: &'static str,
        /// The Debian packages of its toolchain.
        packages: &'static str,
    },
    /// A tool refused the sources.
    #[error("{tool} failed:\n{}", .messages.trim_end())]
    #[non_exhaustive]
    Failed {
        /// Its command.
        tool: &'static str,
        /// What it printed.
        messages: String,
    },
    /// avr-gcc, or its C library, lacks the files for this chip.
    #[error(
        "the installed avr-gcc or its avr-libc does not know the {mcu}. If that name is right, \
         install newer ones, or unpack the chip's pack from packs.download.microchip.com and give \
         option `cflags` '-B PACK/gcc/dev/{mcu} -I PACK/include'. avr-gcc said:\n{}",
        .messages.trim_end()
    )]
    #[non_exhaustive]
    UnknownChip {
        /// The chip.
        mcu: String,
        /// What avr-gcc printed.
        messages: String,
    },
    /// clang was built without MSP430, as Apple's is.
    #[error(
        "this clang cannot compile for MSP430; {}",
        how_to_install("clang", "clang lld")
    )]
    NoMsp430Backend,
    /// Our MSP430 runtime does not know this chip's memory.
    #[error("there is no linker script for the {0}; the list of devices names the chips")]
    NoLinkerScript(String),
    /// The built-in toolchain was given C.
    #[error("the built-in toolchain takes only assembly, and {0} needs a C compiler")]
    NotAssembly(String),
    /// The built-in toolchain cannot obey a flag.
    #[error(
        "the built-in toolchain cannot obey {0}; it takes -D, -U, -I, -include, -nostartfiles, \
         -Wl,--gc-sections and -Wl,--undefined=NAME"
    )]
    UnknownFlag(String),
    /// A folder holds no sources, or several programs.
    #[error("{0}")]
    Folder(String),
    /// The scratch folder could not be used.
    #[error("cannot build in a temporary folder: {0}")]
    Io(#[from] io::Error),
}

fn how_to_install(tool: &str, packages: &str) -> String {
    let advice = match (std::env::consts::OS, tool) {
        ("macos", "avr-gcc") => "run: brew tap osx-cross/avr && brew install avr-gcc",
        ("macos", _) => "run `brew install llvm lld`, and put their bin folders first on the PATH",
        ("windows", "avr-gcc") => "put the bin folder of Microchip's or Arduino's on the PATH",
        ("windows", _) => "put the bin folder of an LLVM that has the MSP430 target on the PATH",
        _ => return format!("on Debian or Ubuntu, run: sudo apt install {packages}"),
    };
    advice.into()
}

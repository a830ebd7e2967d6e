//! The flags that several commands share.

mod interface;
mod machine;
mod message;
pub mod values;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::Result;
use avrhash_jobs::{Firmware, Options, files};

use crate::console;
use crate::monitor::Attendant;
pub use interface::InterfaceArguments;
pub use machine::{MachineArguments, ToolchainChoice, split_flags};
pub use message::MessageArguments;

/// What to run, and how.
#[derive(clap::Args)]
pub struct RunArguments {
    /// An ELF, HEX or TI-TXT file, a source or a folder of sources, or a built-in image such as sha512.paper@atmega128
    #[arg(value_name = "FW")]
    pub firmware: PathBuf,
    /// End the run when it reaches this function, label or address
    #[arg(long, value_name = "SYMBOL")]
    until: Option<String>,
    /// Feed this file to the firmware's serial port; - is standard input
    #[arg(long, value_name = "PATH")]
    input: Option<PathBuf>,
    /// Check the tag of the message and decrypt it, instead of making the tag
    #[arg(long, requires = "MessageArguments")]
    decrypting: bool,
    #[command(flatten)]
    message: MessageArguments,
    #[command(flatten)]
    interface: InterfaceArguments,
    #[command(flatten)]
    machine: MachineArguments,
}

impl RunArguments {
    pub fn read(&self) -> Result<(Firmware, Options)> {
        Ok((files::firmware(&self.firmware)?, self.options()?))
    }

    /// The same, showing the firmware's console output as it happens.
    pub fn read_with_console(&self) -> Result<(Firmware, Options)> {
        let (firmware, mut options) = self.read()?;
        options.monitor = Arc::new(Attendant::with_console());
        Ok((firmware, options))
    }

    pub fn options(&self) -> Result<Options> {
        Ok(Options {
            until: self.until.clone(),
            input: self.input.as_deref().map(console::input).transpose()?,
            message: self.message.read()?,
            decrypting: self.decrypting,
            ..self.machine.options(&self.interface)?
        })
    }

    /// The files that it reads.
    pub fn inputs(&self) -> impl Iterator<Item = &PathBuf> {
        let inputs = [&self.firmware].into_iter();
        inputs.chain(&self.input).chain(&self.message.file)
    }

    /// See [`files::check_destination`].
    pub fn check_destination(&self, path: &Path) -> Result<()> {
        Ok(files::check_destination(path, self.inputs())?)
    }
}

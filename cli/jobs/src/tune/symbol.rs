//! The symbol that the new code defines.

use anyhow::{Context, Result, bail, ensure};
use avrhash_profiler::Function;
use avrhash_sim_core::{Binding, Program};

use crate::report::Log;
use crate::words::printable;

/// Whether an assembler takes it as it is.
pub fn is_plain(name: &str) -> bool {
    name.chars()
        .all(|it| it.is_ascii_alphanumeric() || it == '_')
}

/// Its name and its address.
pub fn find(program: &Program, function: &str, log: &mut Log) -> Result<(String, u32)> {
    let [entry] = Function::find(program, function)?.entries[..] else {
        bail!("several functions are called `{function}`; give the address of one");
    };
    let named = program
        .symbols()
        .find(function)
        .filter(|it| it.address == entry);
    let symbol = named.or_else(|| program.symbols().at(entry));
    let symbol =
        symbol.with_context(|| format!("{entry:#06x} has no symbol for new code to define"))?;
    let name = printable(&symbol.name);
    ensure!(
        is_plain(&name),
        "the compiler made `{name}` for its own use, and may have changed its arguments; drop the \
         function's `static`, and build without -flto"
    );
    if symbol.binding == Binding::Local {
        log.note(format_args!(
            "`{name}` is `static`; declare it `extern` where the new code replaces it"
        ));
    }
    Ok((name, entry))
}

//! The options that say how to call a hash.

use anyhow::{Context, Result, anyhow, bail, ensure};
use avrhash_harness::{Algorithm, EntryPoint, Interface, NamedBuffer, Parameter, algorithms};
use avrhash_profiler::Function;
use avrhash_sim_core::{Program, SymbolKind, nearest_names};

/// They add to the firmware's descriptor, or override it. `docs/verify.md` is the guide.
///
/// A function is `NAME` or `NAME:ARGUMENTS`, and a buffer `SYMBOL[+OFFSET]` or an address.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct InterfaceOptions {
    /// What it computes. The standards' spellings, such as SHA-512/256, will do.
    pub algorithm: Option<String>,
    /// The function that hashes, authenticates or encrypts a whole message.
    pub entry: Option<String>,
    /// The function that starts a message.
    pub init: Option<String>,
    /// The function that takes a piece of it.
    pub update: Option<String>,
    /// The function that ends it, usually called `final`.
    pub finish: Option<String>,
    /// The function that gives a piece of an XOF's output, or the digest if `final` does not.
    pub squeeze: Option<String>,
    /// The function that checks a tag, and decrypts.
    pub decrypt: Option<String>,
    /// What that returns for a genuine tag, if not 0.
    pub accepts: Option<u16>,
    /// The key, instead of the usual one.
    pub key: Option<Vec<u8>>,
    /// The nonce, likewise.
    pub nonce: Option<Vec<u8>>,
    /// The associated data, instead of none.
    pub ad: Option<Vec<u8>>,
    /// Where the key goes, with `:BYTES` after it if the symbol has no size.
    pub key_buffer: Option<String>,
    /// The size of the key, where the algorithm leaves it open.
    pub key_bytes: Option<u32>,
    /// Messages and digests must lie at even addresses.
    pub aligned_buffers: bool,
    /// A cipher's output must not overlap its input.
    pub no_overlap: bool,
    /// The context.
    pub context: Option<String>,
    /// The room for the context.
    pub context_bytes: Option<u32>,
    /// Where the message goes, with `:BYTES` after it if the symbol has no size.
    pub message_buffer: Option<String>,
    /// Where the digest is left.
    pub digest_buffer: Option<String>,
    /// The size of the digest or the tag, or the length of an XOF's output.
    pub digest_bytes: Option<u32>,
    /// Update takes whole blocks of so many bytes only, and final takes the rest.
    pub whole_blocks: Option<u32>,
    /// The message pointer is a flash address.
    pub message_in_flash: bool,
    /// The functions may change every register but SP.
    pub clobbers_registers: bool,
    /// The compression function or permutation.
    pub kernel: Option<String>,
    /// The function up to which the firmware runs before its hash is called, if not `main`.
    pub start_at: Option<String>,
}

fn algorithm(text: &str) -> Result<String> {
    let found = Algorithm::spelt(text);
    found.map(|known| known.name.into()).with_context(|| {
        let nearest = nearest_names(text, algorithms().map(|known: &Algorithm| known.name));
        format!(
            "option `algorithm`: the host has no reference for `{text}`; the nearest are {}. \
             Any other hash is verified with option `vectors`",
            nearest.join(", ")
        )
    })
}

impl InterfaceOptions {
    /// Whether they name a function to call.
    pub(crate) fn names_functions(&self) -> bool {
        self.entry.is_some() || self.names_steps()
    }

    /// Without those that describe one firmware's code and buffers.
    pub(crate) fn inputs_only(&self) -> Self {
        Self {
            key: self.key.clone(),
            nonce: self.nonce.clone(),
            ad: self.ad.clone(),
            ..Self::default()
        }
    }

    fn names_steps(&self) -> bool {
        self.init.is_some()
            || self.update.is_some()
            || self.finish.is_some()
            || self.squeeze.is_some()
    }

    /// The descriptor, with what these options say.
    pub(crate) fn apply(&self, program: &Program, descriptor: Interface) -> Result<Interface> {
        let mut interface = self.with_functions(program, descriptor)?;
        interface.message_in_flash |= self.message_in_flash;
        interface.clobbers_registers |= self.clobbers_registers;
        interface.aligned_buffers |= self.aligned_buffers;
        interface.no_overlap |= self.no_overlap;
        interface.accepts = self.accepts.or(interface.accepts);
        interface.given.key.clone_from(&self.key);
        interface.given.nonce.clone_from(&self.nonce);
        interface.given.ad.clone_from(&self.ad);
        // `main` knows nothing of these.
        if self.key.is_some()
            || self.ad.is_some()
            || self.digest_bytes.is_some()
            || self.key_bytes.is_some()
        {
            interface.self_test_bytes = None;
        }
        let data = |text: &Option<String>| {
            let place = text.as_deref().map(|text| variable(program, text, false));
            anyhow::Ok(place.transpose()?.map(|(address, _)| address))
        };
        let code =
            |text: &Option<String>| text.as_deref().map(|f| function(program, f)).transpose();
        for (field, given) in [
            (&mut interface.context, data(&self.context)?),
            (&mut interface.digest, data(&self.digest_buffer)?),
            (&mut interface.kernel, code(&self.kernel)?),
            (&mut interface.ready_at, code(&self.start_at)?),
            (&mut interface.context_bytes, self.context_bytes),
            (&mut interface.digest_bytes, self.digest_bytes),
            (&mut interface.key_bytes, self.key_bytes),
            (&mut interface.whole_blocks, self.whole_blocks),
        ] {
            *field = given.or(*field);
        }
        let buffer = |text: &String, option, in_flash, usual_bytes| {
            let (address, bytes) = variable(program, text, in_flash)?;
            let bytes = bytes.or(usual_bytes).with_context(|| {
                format!(
                    "the size of `{text}` is not known; give it, as in option `{option}` {text}:64"
                )
            })?;
            anyhow::Ok(Some(NamedBuffer::new(address, bytes)))
        };
        if let Some(text) = &self.message_buffer {
            let (in_flash, block) = (interface.message_in_flash, interface.whole_blocks);
            interface.message = buffer(text, "message_buffer", in_flash, block)?;
        }
        if let Some(text) = &self.key_buffer {
            interface.key = buffer(text, "key_buffer", false, interface.key_bytes)?;
        }
        let named = self.algorithm.as_deref().map(algorithm).transpose()?;
        interface.algorithm = named.or(interface.algorithm);
        Ok(interface)
    }

    fn with_functions(&self, program: &Program, descriptor: Interface) -> Result<Interface> {
        let entry = |text: &Option<String>| {
            let entry = text
                .as_deref()
                .map(|f| entry_point(program, f, &descriptor));
            entry.transpose()
        };
        let one_shot = entry(&self.entry)?;
        let is_another_hash = one_shot.as_ref().is_some_and(|ours| {
            let mut theirs = descriptor.entry_points();
            theirs.all(|theirs| theirs.address != ours.address)
        });
        let mut interface = if is_another_hash {
            Interface::default()
        } else {
            descriptor.clone()
        };
        if self.names_functions() {
            (interface.one_shot, interface.self_test_bytes) = (one_shot, None);
        }
        if self.names_steps() {
            interface.init = entry(&self.init)?.or(interface.init);
            interface.update = entry(&self.update)?.or(interface.update);
            interface.finish = entry(&self.finish)?.or(interface.finish);
            interface.squeeze = entry(&self.squeeze)?.or(interface.squeeze);
            ensure!(
                interface.streams(),
                "a hash that takes pieces needs option `update`, and option `final` or option `squeeze`"
            );
        } else if self.entry.is_some() {
            (interface.init, interface.update, interface.finish) = (None, None, None);
            interface.squeeze = None;
        }
        interface.decrypt = entry(&self.decrypt)?.or(interface.decrypt);
        Ok(interface)
    }

    /// The symbols that they name.
    pub(crate) fn symbols(&self) -> Vec<String> {
        let functions = [&self.entry, &self.init, &self.update, &self.finish];
        let places = [&self.squeeze, &self.decrypt, &self.kernel, &self.start_at];
        let buffers = [
            &self.context,
            &self.message_buffer,
            &self.digest_buffer,
            &self.key_buffer,
        ];
        let all = functions.into_iter().chain(places).chain(buffers).flatten();
        let symbols = all.filter_map(|text| text.split([':', '(', '+']).next());
        symbols.map(|symbol| symbol.trim().into()).collect()
    }
}

/// `NAME`, `NAME:ARGUMENTS` or `NAME(ARGUMENTS)`.
fn entry_point(program: &Program, text: &str, descriptor: &Interface) -> Result<EntryPoint> {
    let bracketed = text.strip_suffix(')').and_then(|text| text.split_once('('));
    // The colons of a C++ name come in pairs.
    let colon = text
        .rsplit_once(':')
        .filter(|(name, _)| !name.ends_with(':'));
    let Some((name, list)) = bracketed.or(colon) else {
        let address = function(program, text)?;
        let described = descriptor.entry_points().find(|e| e.address == address);
        let open = || EntryPoint::with_unknown_parameters(address);
        return Ok(described.cloned().unwrap_or_else(open));
    };
    let parameters = Parameter::parse_list(&list.to_lowercase())
        .map_err(|error| anyhow!("`{text}` has {error}"))?;
    Ok(EntryPoint::new(function(program, name.trim())?, parameters))
}

pub(crate) fn function(program: &Program, name: &str) -> Result<u32> {
    let symbol = program.symbols().find(name);
    match (symbol, &Function::find(program, name)?.entries[..]) {
        // The compiler's clones of a function take other arguments.
        (Some(symbol), _) => Ok(symbol.address),
        (None, [only]) => Ok(*only),
        _ => bail!("several functions are called `{name}`; give the symbol or the address"),
    }
}

fn hex_number(text: &str) -> Option<u32> {
    u32::from_str_radix(text.strip_prefix("0x")?, 16).ok()
}

/// The linker address and the size of `SYMBOL[+OFFSET][:BYTES]`, or of `0xADDRESS[:BYTES]`.
pub(crate) fn variable(
    program: &Program,
    text: &str,
    in_flash: bool,
) -> Result<(u32, Option<u32>)> {
    let split = |text: &'_ str, mark| {
        let parts = text.rsplit_once(mark);
        let parts =
            parts.and_then(|(rest, n)| Some((rest.len(), hex_number(n).or(n.parse().ok())?)));
        parts.map_or((text.len(), None), |(end, number)| (end, Some(number)))
    };
    let (end, bytes) = split(text, ':');
    let (end, offset) = split(&text[..end], '+');
    let (name, offset) = (&text[..end], offset.unwrap_or(0));
    let (symbols, origin) = (program.symbols(), program.device().data_origin);
    let (address, size) = match (hex_number(name), symbols.find(name)) {
        (Some(pointer), _) if pointer < origin && !in_flash => (origin + pointer, 0),
        (Some(address), _) => (address, 0),
        (None, Some(symbol)) if symbol.kind != SymbolKind::Function => {
            (symbol.address, symbol.size)
        }
        (None, Some(_)) => bail!("`{name}` is a function, not a variable"),
        (None, None) => {
            let known = symbols.objects().iter().map(|object| object.name.as_str());
            match nearest_names(name, known).join(", ") {
                nearest if nearest.is_empty() => {
                    bail!("there is no variable `{name}`; give an address, as in 0x0100:16")
                }
                nearest => bail!("there is no variable `{name}`; the nearest are {nearest}"),
            }
        }
    };
    let rest = size.checked_sub(offset).filter(|&rest| rest != 0);
    Ok((address.saturating_add(offset), bytes.or(rest)))
}

/// The calls of a hash, as in `init(context), update(context, message, length16)`.
pub(crate) fn signatures(program: &Program, interface: &Interface) -> Vec<String> {
    let signature = |entry: &EntryPoint| {
        let parameters: Vec<_> = entry.parameters.iter().map(Parameter::to_string).collect();
        let name = avrhash_profiler::function_name(program, entry.address);
        format!("{name}({})", parameters.join(", "))
    };
    interface.entry_points().map(signature).collect()
}

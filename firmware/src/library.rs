//! The shipping hashes as one library for Arduino, PlatformIO and Make.

use std::collections::BTreeMap;

use avrhash_toolchain::Build;
use include_dir::{Dir, include_dir};
use serde::Deserialize;

use crate::{CatalogueError, Names, SourceFile};

static SKELETON: Dir = include_dir!("$CARGO_MANIFEST_DIR/library");
const MANIFEST: &str = include_str!("../library.toml");

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Manifest {
    part: Vec<Part>,
}

/// `library.toml` describes the fields.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Part {
    files: Vec<String>,
    generated: BTreeMap<String, String>,
    names: Names,
    only: Option<String>,
    prelude: String,
    prefix: String,
}

/// Every file of the library, by its path in the library's folder.
pub fn library() -> Result<Vec<SourceFile>, CatalogueError> {
    let manifest: Manifest = toml::from_str(MANIFEST)
        .map_err(|error| CatalogueError(format!("library.toml: {error}")))?;
    let mut files = vec![SourceFile::avrhash_h()];
    for part in &manifest.part {
        let embedded = part.files.iter();
        let embedded = embedded.map(|path| SourceFile::embedded(path, &part.names));
        let generated = part.generated.iter();
        let generated = generated.map(|(name, generator)| SourceFile::generated(name, generator));
        for file in embedded.chain(generated) {
            files.push(part.adapt(file?));
        }
    }
    for file in &mut files {
        file.name.insert_str(0, "src/");
    }
    add_folder(&mut files, &SKELETON);
    files.sort_by(|a, b| a.name.cmp(&b.name));
    Ok(files)
}

impl Part {
    /// The Arduino IDE compiles every source, whatever the chip.
    fn adapt(&self, file: SourceFile) -> SourceFile {
        if !Build::is_source(file.name.as_ref()) {
            return file;
        }
        let Self {
            prelude, prefix, ..
        } = self;
        let body = format!("{prelude}\n{}", file.text);
        let body = match &self.only {
            Some(condition) => format!("#if {condition}\n{body}#endif\n"),
            None => body,
        };
        let text = format!("#include \"avrhash_config.h\"\n{body}");
        SourceFile::new(format!("{prefix}{}", file.name), text)
    }
}

fn add_folder(files: &mut Vec<SourceFile>, folder: &Dir) {
    for file in folder.files() {
        let text = file.contents_utf8().unwrap_or_default();
        let text = text.replace("@VERSION@", env!("CARGO_PKG_VERSION"));
        files.push(SourceFile::new(file.path().to_string_lossy(), text));
    }
    folder.dirs().for_each(|inner| add_folder(files, inner));
}

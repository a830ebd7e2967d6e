//! The built-in images, read from the `*.toml` manifests under `hashes/`.

use std::collections::BTreeMap;

use include_dir::{Dir, File, include_dir};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::sources::{HASHES, Names, SourceFile};

static IMAGES: Dir = include_dir!("$CARGO_MANIFEST_DIR/images");

/// A fault in the embedded catalogue. The tests rule these out for a release.
#[derive(Debug, thiserror::Error)]
#[error("the built-in catalogue is broken: {0}")]
pub struct CatalogueError(pub(crate) String);

/// One built-in image.
#[derive(Debug, Clone, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Builtin {
    /// `ALGORITHM.VARIANT@MCU`.
    pub name: String,
    /// The method, in one line.
    pub summary: String,
    /// The symbol of the compression function, permutation or cipher.
    pub kernel: String,
    /// How the image is built.
    pub build: Recipe,
    /// What a paper, or the best public code, reports for the same job.
    pub published: Option<Published>,
    /// The figures that this image promises not to exceed.
    #[serde(default)]
    pub limits: Figures,
    state: Option<toml::Table>,
}

/// The ingredients of an image.
#[derive(Debug, Clone, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Recipe {
    /// The file in `drivers/` that holds `main` and the descriptor.
    pub driver: String,
    /// The header that declares the entry points, by its path under `hashes/`.
    pub header: String,
    /// Sources and includes, by their paths under `hashes/`.
    #[serde(default)]
    pub files: Vec<String>,
    /// The name of the source that this image's generator writes.
    pub generated: Option<String>,
    /// What the templates among the files, which have `NAME` in their names, are filled with.
    #[serde(default)]
    pub names: Names,
    /// What the entry points begin with, if not the algorithm's name.
    pub prefix: Option<String>,
    /// Extra compiler flags.
    #[serde(default)]
    pub flags: Vec<String>,
}

/// Someone else's figures, with their origin.
#[derive(Debug, Clone, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Published {
    /// Authors and year.
    pub citation: String,
    /// Where the figures come from.
    #[serde(default)]
    pub origin: Origin,
    /// What a reader must know to compare fairly.
    pub note: Option<String>,
    /// Whether their cycle counts include the caller's call instruction.
    #[serde(default)]
    pub counts_call: bool,
    /// Their figures.
    pub figures: Figures,
}

/// How someone else's figures were obtained.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Deserialize, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Origin {
    /// The source prints them.
    #[default]
    Published,
    /// We measured the source's code.
    Measured,
    /// We measured its cycles, and the source prints its sizes.
    MeasuredCycles,
    /// We estimated its cycles from others that the source prints, and it prints its sizes.
    EstimatedCycles,
}

/// Costs of a hash, as far as they are known.
#[derive(Debug, Clone, Default, Deserialize, Serialize)]
#[serde(deny_unknown_fields, default)]
#[non_exhaustive]
pub struct Figures {
    /// The longest call of the kernel.
    pub kernel_cycles: Option<u64>,
    /// Flash that the kernel reaches.
    pub kernel_flash_bytes: Option<u64>,
    /// Peak stack of the kernel.
    pub kernel_stack_bytes: Option<u64>,
    /// Message cycles by length in bytes.
    pub message_cycles: BTreeMap<usize, u64>,
    /// What one more byte of a long message costs.
    pub long_cycles_per_byte: Option<u64>,
    /// Flash that the entry points reach.
    pub flash_bytes: Option<u64>,
    /// Static data, context and peak stack.
    pub ram_bytes: Option<u64>,
    /// Static data and context, without the stack.
    pub static_ram_bytes: Option<u64>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Manifest {
    image: Vec<Builtin>,
}

fn manifests() -> impl Iterator<Item = &'static File<'static>> {
    let files = HASHES.dirs().flat_map(Dir::files);
    files.filter(|file| file.path().extension() == Some("toml".as_ref()))
}

fn images_in(file: &File) -> Result<Vec<Builtin>, CatalogueError> {
    let manifest: Manifest = toml::from_slice(file.contents())
        .map_err(|error| CatalogueError(format!("{}: {error}", file.path().display())))?;
    Ok(manifest.image)
}

/// Every built-in image, sorted by name.
pub fn builtins() -> Result<Vec<Builtin>, CatalogueError> {
    let mut all = Vec::new();
    for file in manifests() {
        all.extend(images_in(file)?);
    }
    all.sort_by(|a, b| a.name.cmp(&b.name));
    Ok(all)
}

/// The built-in image of this name, in upper or lower case.
pub fn builtin(name: &str) -> Result<Option<Builtin>, CatalogueError> {
    let name = name.to_ascii_lowercase();
    // Searching a manifest is far quicker than parsing it.
    let mentions = |file: &&File| file.contents_utf8().is_none_or(|text| text.contains(&name));
    for file in manifests().filter(mentions) {
        if let Some(found) = images_in(file)?.into_iter().find(|it| it.name == name) {
            return Ok(Some(found));
        }
    }
    Ok(None)
}

impl Builtin {
    /// The hash function, such as `sha512`.
    pub fn algorithm(&self) -> &str {
        self.name.split('.').next().unwrap_or_default()
    }

    /// The method, such as `paper`.
    pub fn variant(&self) -> &str {
        self.name.split(['.', '@']).nth(1).unwrap_or_default()
    }

    /// The chip, such as `atmega128`.
    pub fn mcu(&self) -> &str {
        self.name.rsplit('@').next().unwrap_or_default()
    }

    /// The linked image.
    pub fn elf(&self) -> Result<&'static [u8], CatalogueError> {
        let file = IMAGES.get_file(format!("{}.elf", self.name));
        file.map(File::contents)
            .ok_or_else(|| CatalogueError(format!("{} has no image", self.name)))
    }

    /// Where the image keeps its algorithm's state, for a viewer that knows the fields.
    pub fn state_layout<T: DeserializeOwned>(&self) -> Result<Option<T>, CatalogueError> {
        let layout = self.state.clone().map(toml::Table::try_into).transpose();
        layout.map_err(|error| CatalogueError(format!("{}: {error}", self.name)))
    }

    /// The header and sources of the hash, without its driver.
    pub fn sources(&self) -> Result<Vec<SourceFile>, CatalogueError> {
        let mut sources = vec![SourceFile::avrhash_h()];
        for path in std::iter::once(&self.build.header).chain(&self.build.files) {
            sources.push(SourceFile::embedded(path, &self.build.names)?);
        }
        if let Some(name) = &self.build.generated {
            sources.push(SourceFile::generated(name, &self.name)?);
        }
        Ok(sources)
    }

    /// The name of its header among those.
    pub fn header(&self) -> Result<String, CatalogueError> {
        Ok(SourceFile::embedded(&self.build.header, &self.build.names)?.name)
    }

    /// What the names of its entry points begin with, such as `sha3_256`.
    pub fn prefix(&self) -> String {
        let prefix = self.build.prefix.as_deref().unwrap_or(self.algorithm());
        prefix.replace('-', "_")
    }
}

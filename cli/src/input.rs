//! The files that commands are given.

use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use anyhow::{Context, anyhow, ensure};
use botauth_core::config::yaml::{Document, LocatedError};
use botauth_core::{Config, Site};

/// Far above any config, request or key set, and small enough to refuse a log or a device at once.
const MAX_FILE_MIB: u64 = 16;

/// How a message names `path`.
pub fn name(path: &Path) -> String {
    if path == "-" { "standard input".into() } else { path.display().to_string() }
}

/// Reads a whole file, or standard input for `-`.
pub fn read(path: &Path) -> anyhow::Result<Vec<u8>> {
    let limit = MAX_FILE_MIB << 20;
    let mut bytes = Vec::new();
    let mut fill = |source: &mut dyn Read| source.take(limit + 1).read_to_end(&mut bytes);
    let size = match path == "-" {
        true => fill(&mut io::stdin()),
        false => File::open(path).and_then(|mut file| fill(&mut file)),
    };
    let size = size.with_context(|| format!("cannot read {}", name(path)))?;
    ensure!(size as u64 <= limit, "{} is larger than {MAX_FILE_MIB} MiB", name(path));
    Ok(bytes)
}

/// A YAML or JSON file. Its errors read `file:line: place: problem`.
pub struct ConfigFile {
    pub path: PathBuf,
    pub document: Document,
}

impl ConfigFile {
    pub fn open(path: &Path) -> anyhow::Result<Self> {
        let document = Document::parse(&read(path)?).map_err(|error| in_file(path, error))?;
        Ok(Self { path: path.into(), document })
    }

    pub fn site(&self) -> anyhow::Result<Site> {
        self.document.site().map_err(|error| in_file(&self.path, error))
    }
}

pub fn in_file(path: &Path, error: LocatedError) -> anyhow::Error {
    anyhow!("{}:{error}", name(path))
}

/// The site of `--config`. Without one: any host, any signer, no rules.
pub fn site(config: Option<&Path>) -> anyhow::Result<Site> {
    match config {
        Some(path) => ConfigFile::open(path)?.site(),
        None => Ok(Site::new(Config::open())?),
    }
}

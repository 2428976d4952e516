//! `--cache-dir`: one file for each listed source, which holds its last good edition.

use std::error::Error;
use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;
use std::{fs, io};

use botauth_core::Timestamp;
use serde::{Deserialize, Serialize};
use tempfile::NamedTempFile;

use super::caching::Caching;
use super::content::{Content, SourceId, hash_of};
use super::life::Edition;
use crate::file::read_bounded;
use crate::log::{Throttle, describe, throttled};

const VERSION: u32 = 1;
/// Twice the longest list.
const MAX_FILE_BYTES: u64 = 8 << 20;
/// Replicas may share a folder, so a file that is being written is left alone for this long.
const ABANDONED_AFTER: Duration = Duration::from_secs(3600);
/// Replicas' clocks differ by less. A copy from further ahead would never expire.
const CLOCK_SKEW: Duration = Duration::from_secs(60);
const UNFINISHED: &str = ".botauth-unfinished-";

#[derive(Serialize, Deserialize)]
struct CacheFile<T> {
    version: u32,
    /// One changed digit would leave good JSON that names someone else's addresses.
    checksum: u64,
    source: T,
}

#[derive(Serialize, Deserialize)]
struct Record {
    id: SourceId,
    fetched_at_ms: u64,
    asked_at_ms: u64,
    caching: Caching,
    content: Arc<Content>,
}

pub(super) struct Saved {
    pub id: SourceId,
    pub edition: Edition,
    pub asked_at: Timestamp,
}

pub(crate) struct CacheDir {
    path: PathBuf,
    failures: Throttle,
}

impl CacheDir {
    /// Makes the folder, and checks that it can be written.
    pub fn open(path: &Path) -> io::Result<Self> {
        let dir = Self { path: path.into(), failures: Throttle::default() };
        dir.new_file().map(|_| dir)
    }

    /// Files that are not ours are left alone.
    pub(super) fn load(&self, now: Timestamp) -> impl Iterator<Item = Saved> {
        fs::read_dir(&self.path).into_iter().flatten().flatten().filter_map(move |entry| {
            let (path, name) = (entry.path(), entry.file_name().into_string().ok()?);
            let age = || entry.metadata().ok()?.modified().ok()?.elapsed().ok();
            if name.starts_with(UNFINISHED) && age() > Some(ABANDONED_AFTER) {
                let _ = fs::remove_file(&path);
            }
            let is_ours =
                name.starts_with("botauth-") && path.extension() == Some(OsStr::new("json"));
            let read = is_ours.then(|| read(&path, now))?.inspect_err(|error| {
                let cause = describe(&**error);
                tracing::warn!(?path, cause, "ignored a damaged cache file; it is safe to delete");
            });
            read.ok()
        })
    }

    pub(super) fn save(&self, Saved { id, edition, asked_at }: Saved) {
        let path = self.path_of(&id);
        let source = Record {
            id,
            fetched_at_ms: edition.fetched_at.as_millis(),
            asked_at_ms: asked_at.as_millis(),
            caching: edition.caching,
            content: edition.content,
        };
        let file = CacheFile { version: VERSION, checksum: hash_of(&source), source };
        if let Err(error) = self.write(&path, &file) {
            throttled!(
                self.failures,
                ?path,
                cause = describe(&error),
                "cannot write a cache file, so a restart will lose its evidence; check --cache-dir"
            );
        }
    }

    pub(super) fn remove(&self, id: &SourceId) {
        let _ = fs::remove_file(self.path_of(id));
    }

    fn write(&self, path: &Path, content: &CacheFile<Record>) -> io::Result<()> {
        let mut file = self.new_file()?;
        io::Write::write_all(&mut file, &serde_json::to_vec(content)?)?;
        file.as_file().sync_all()?;
        file.persist(path)?;
        Ok(())
    }

    /// The folder may be deleted at any time.
    fn new_file(&self) -> io::Result<NamedTempFile> {
        fs::create_dir_all(&self.path)?;
        NamedTempFile::with_prefix_in(UNFINISHED, &self.path)
    }

    fn path_of(&self, id: &SourceId) -> PathBuf {
        self.path.join(format!("botauth-{}-{:016x}.json", <&str>::from(id.kind), hash_of(id)))
    }
}

fn read(path: &Path, now: Timestamp) -> Result<Saved, Box<dyn Error>> {
    let json = read_bounded(path, MAX_FILE_BYTES)?;
    let CacheFile::<serde::de::IgnoredAny> { version, .. } = serde_json::from_slice(&json)?;
    if version != VERSION {
        return Err(format!("it is version {version}, and this botauth reads {VERSION}").into());
    }
    let CacheFile::<Record> { checksum, source, .. } = serde_json::from_slice(&json)?;
    if checksum != hash_of(&source) {
        return Err("its checksum is wrong".into());
    }
    let fetched_at = Timestamp::from_millis(source.fetched_at_ms);
    if fetched_at > now + CLOCK_SKEW {
        return Err("it is dated in the future".into());
    }
    let edition = Edition::new(source.content, source.caching, fetched_at);
    Ok(Saved { id: source.id, edition, asked_at: Timestamp::from_millis(source.asked_at_ms) })
}

//! The trust bands of `--trust`, reread as the file changes.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use botauth_core::evidence::protocol::{Document, Freshness};
use botauth_core::policy::{TrustBands, TrustFile};
use parking_lot::Mutex;

use crate::file::read_bounded;
use crate::log::{Throttle, describe, throttled};
use crate::service::{Fault, TICK, millis};
use crate::source::hash_of;

/// Room for tens of thousands of bots.
const MAX_FILE_BYTES: u64 = 1 << 20;
/// How long a worker keeps its bands while the service is down. Conduct changes slowly.
const USABLE_FOR: Duration = Duration::from_secs(7 * 24 * 3600);

#[derive(Default)]
pub(crate) struct Trust {
    state: Mutex<State>,
    failures: Throttle,
}

#[derive(Default)]
struct State {
    /// The last good bands, and their version.
    bands: Option<(u64, TrustBands)>,
    /// Why the file cannot be used just now.
    failure: Option<String>,
}

impl Trust {
    /// A bad file does not stop the start, since keys and ranges matter more than bands.
    pub fn follow(path: Option<PathBuf>) -> Arc<Self> {
        let trust = Arc::new(Self::default());
        let Some(path) = path else {
            trust.state.lock().bands = Some((hash_of(&TrustBands::new()), TrustBands::new()));
            return trust;
        };
        trust.reread(&path);
        let weak = Arc::downgrade(&trust);
        // The content is compared, since times and inodes miss quick edits and swapped links.
        tokio::spawn(async move {
            while let (Some(trust), path) = (weak.upgrade(), path.clone()) {
                let _ = tokio::task::spawn_blocking(move || trust.reread(&path)).await;
                tokio::time::sleep(TICK).await;
            }
        });
        trust
    }

    pub fn is_ok(&self) -> bool {
        self.state.lock().failure.is_none()
    }

    pub fn answer(&self, held: Option<u64>) -> Result<Document<TrustBands>, Fault> {
        let State { bands, failure } = &*self.state.lock();
        let none = || Fault::source(failure.clone().unwrap_or_default());
        let (version, bands) = bands.as_ref().ok_or_else(none)?;
        Ok(Document {
            version: *version,
            content: (held != Some(*version)).then(|| bands.clone()),
            freshness: if failure.is_some() { Freshness::LastGood } else { Freshness::Cached },
            usable_for_ms: millis(USABLE_FOR),
            refetch_in_ms: 0,
        })
    }

    fn reread(&self, path: &Path) {
        let json = read_bounded(path, MAX_FILE_BYTES).map_err(|error| describe(&error));
        match json.and_then(|json| TrustFile::from_json(&json).map_err(|error| describe(&error))) {
            Ok(TrustFile { bots, .. }) => {
                let (version, count) = (hash_of(&bots), bots.len());
                let state = State { bands: Some((version, bots)), failure: None };
                let before = std::mem::replace(&mut *self.state.lock(), state);
                if before.failure.is_some() || before.bands.is_none_or(|it| it.0 != version) {
                    tracing::info!(?path, bots = count, "read the trust file");
                }
            }
            Err(cause) => {
                throttled!(
                    self.failures,
                    ?path,
                    cause,
                    "the trust file is unusable, and any last good bands serve meanwhile; write it \
                     again with `botauth audit --trust-out`"
                );
                self.state.lock().failure = Some(cause);
            }
        }
    }
}

//! The counter store, for `limit` and `single_use`.

mod memory;
mod valkey;

use botauth_core::evidence::protocol::{CountAnswer, CountKind};
use parking_lot::Mutex;
use sha2::{Digest, Sha256};

use crate::metrics::Report;
use crate::now;
use crate::service::Fault;
use memory::Windows;
pub(crate) use valkey::Valkey;

/// One for each rule and bot in a minute.
const MAX_LIMITS: usize = 100_000;
/// Some 250 signatures a second that last an hour each, in under 100 MB.
const MAX_SINGLE_USES: usize = 900_000;
/// Twice the longest life of a signature.
const MAX_WINDOW_MS: u64 = 48 * 3600 * 1000;

/// A hash, so that every counter takes the same room.
type Key = [u8; 16];

pub(crate) struct Count {
    kind: CountKind,
    key: Key,
    limit: u32,
    window_ms: u64,
}

impl Count {
    pub fn new(kind: CountKind, key: &str, limit: u32, window_ms: u64) -> Self {
        let digest = Sha256::digest(key);
        let key = std::array::from_fn(|index| digest[index]);
        Self { kind, key, limit, window_ms: window_ms.clamp(1, MAX_WINDOW_MS) }
    }

    fn answer(&self, uses: u64, retry_in_ms: u64) -> CountAnswer {
        match uses <= self.limit.into() {
            true => CountAnswer::Within,
            false => CountAnswer::Exceeded { retry_in_ms },
        }
    }
}

pub(crate) fn name_of(kind: CountKind) -> &'static str {
    match kind {
        CountKind::Limit => "limit",
        CountKind::SingleUse => "single_use",
    }
}

pub(crate) enum Counters {
    /// By [`CountKind`].
    Memory([Mutex<Windows>; 2]),
    Shared(Valkey),
}

impl Counters {
    pub fn in_memory() -> Self {
        Self::Memory([MAX_LIMITS, MAX_SINGLE_USES].map(|room| Windows::new(room).into()))
    }

    pub async fn count(&self, count: Count) -> Result<CountAnswer, Fault> {
        match self {
            Self::Memory(windows) => {
                let answer = windows[count.kind as usize].lock().count(&count, now());
                answer
                    .ok_or_else(|| Fault::busy("the counter store is full; --redis has more room"))
            }
            Self::Shared(valkey) => valkey.count(&count).await,
        }
    }

    pub fn report(&self, report: &Report) {
        let is_up = match self {
            Self::Memory(windows) => {
                for kind in [CountKind::Limit, CountKind::SingleUse] {
                    report.cache(name_of(kind), windows[kind as usize].lock().len());
                }
                true
            }
            Self::Shared(valkey) => valkey.is_up(),
        };
        report.up.set(&[("part", "counter_store")], is_up.into());
    }
}

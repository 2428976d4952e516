//! The counter store, for `limit` and `single_use`.

mod memory;

use botauth_core::evidence::protocol::{CountAnswer, CountKind};
use parking_lot::Mutex;
use sha2::{Digest, Sha256};

use crate::now;
use crate::service::Fault;
use memory::Windows;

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

pub(crate) struct Counters {
    /// By [`CountKind`].
    memory: [Mutex<Windows>; 2],
}

impl Counters {
    pub fn new() -> Self {
        Self { memory: [MAX_LIMITS, MAX_SINGLE_USES].map(|room| Windows::new(room).into()) }
    }

    /// How many windows are held in memory.
    pub fn held(&self, kind: CountKind) -> usize {
        self.memory[kind as usize].lock().len()
    }

    pub async fn count(&self, count: Count) -> Result<CountAnswer, Fault> {
        let answer = self.memory[count.kind as usize].lock().count(&count, now());
        answer.ok_or_else(|| Fault::busy("the counter store is full, and --redis has more room"))
    }
}

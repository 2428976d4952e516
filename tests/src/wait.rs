use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};

/// Only a failing test waits this long, so it is set for the most loaded machine.
pub(crate) const PATIENCE: Duration = Duration::from_secs(120);

const POLL_INTERVAL: Duration = Duration::from_millis(20);

/// Polls until `probe` gives a value. Its first error ends the wait.
pub fn wait_for<T>(what: &str, mut probe: impl FnMut() -> Result<Option<T>>) -> Result<T> {
    let start = Instant::now();
    loop {
        if let Some(found) = probe()? {
            return Ok(found);
        }
        ensure!(start.elapsed() < PATIENCE, "gave up waiting for {what}");
        thread::sleep(POLL_INTERVAL);
    }
}

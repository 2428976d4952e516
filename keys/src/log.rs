//! Keeps the log readable: one line for a cause, and few lines for a flood.

use std::error::Error;
use std::iter::successors;
use std::time::{Duration, Instant};

use parking_lot::Mutex;

/// Often enough to follow an outage, and too seldom to fill a disk.
const QUIET_FOR: Duration = Duration::from_secs(30);
/// Room for any real chain of errors, but not for a page of a stranger's text.
const MAX_CAUSE_CHARS: usize = 600;

/// Lets one line through, and then none for a while.
#[derive(Default)]
pub(crate) struct Throttle(Mutex<(Option<Instant>, u64)>);

impl Throttle {
    /// If a line may be written now, how many were held back before it.
    pub fn admit(&self) -> Option<u64> {
        let (written, held_back) = &mut *self.0.lock();
        if written.is_some_and(|written| written.elapsed() < QUIET_FOR) {
            *held_back += 1;
            return None;
        }
        *written = Some(Instant::now());
        Some(std::mem::take(held_back))
    }
}

/// A warning that passes through a [`Throttle`].
macro_rules! throttled {
    ($throttle:expr, $($line:tt)+) => {
        if let Some(suppressed) = $throttle.admit() {
            tracing::warn!(suppressed, $($line)+);
        }
    };
}
pub(crate) use throttled;

/// An error and its causes, on one line and without control characters.
pub(crate) fn describe(error: &(dyn Error + 'static)) -> String {
    let mut text = String::new();
    for cause in successors(Some(error), |&error| error.source()).map(ToString::to_string) {
        if !text.contains(&cause) {
            text += if text.is_empty() { "" } else { ": " };
            text += &cause;
        }
    }
    text.chars().take(MAX_CAUSE_CHARS).map(|c| if c.is_control() { ' ' } else { c }).collect()
}

//! Counters for one replica. No I/O, no clock.

use std::cmp::Reverse;
use std::collections::{BinaryHeap, HashMap};
use std::time::Duration;

use botauth_core::Timestamp;
use botauth_core::evidence::protocol::CountAnswer;

use super::{Count, Key};
use crate::service::millis;

/// Each count clears at most this many ended windows, so that none pays for a whole backlog.
const SWEEP: usize = 64;

/// No open window is ever evicted, as that would let a signature be used again.
pub(crate) struct Windows {
    capacity: usize,
    open: HashMap<Key, (Timestamp, u32)>,
    by_end: BinaryHeap<Reverse<(Timestamp, Key)>>,
}

impl Windows {
    pub fn new(capacity: usize) -> Self {
        Self { capacity, open: HashMap::new(), by_end: BinaryHeap::new() }
    }

    pub fn len(&self) -> usize {
        self.open.len()
    }

    /// `None` if there is no room for another window.
    pub fn count(&mut self, count: &Count, now: Timestamp) -> Option<CountAnswer> {
        self.sweep(now);
        let (end, uses) = match self.open.get(&count.key) {
            Some(&(end, uses)) if now < end => (end, uses.saturating_add(1)),
            _ if self.by_end.len() >= self.capacity => return None,
            _ => {
                let end = now + Duration::from_millis(count.window_ms);
                self.by_end.push(Reverse((end, count.key)));
                (end, 1)
            }
        };
        self.open.insert(count.key, (end, uses));
        Some(count.answer(uses.into(), millis(end.since(now))))
    }

    fn sweep(&mut self, now: Timestamp) {
        for _ in 0..SWEEP {
            match self.by_end.peek() {
                Some(&Reverse((end, key))) if end <= now => {
                    self.by_end.pop();
                    // The key may have opened a new window since.
                    if self.open.get(&key).is_some_and(|open| open.0 == end) {
                        self.open.remove(&key);
                    }
                }
                _ => return,
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use botauth_core::evidence::protocol::CountKind;

    use super::*;

    fn count(windows: &mut Windows, key: &str, limit: u32, secs: u64) -> Option<CountAnswer> {
        windows.count(&Count::new(CountKind::Limit, key, limit, 60_000), Timestamp::from_secs(secs))
    }

    #[test]
    fn the_first_use_opens_the_window() {
        let windows = &mut Windows::new(8);
        assert_eq!(count(windows, "a", 2, 10), Some(CountAnswer::Within));
        assert_eq!(count(windows, "a", 2, 30), Some(CountAnswer::Within));
        assert_eq!(count(windows, "a", 2, 69), Some(CountAnswer::Exceeded { retry_in_ms: 1000 }));
        assert_eq!(count(windows, "b", 2, 69), Some(CountAnswer::Within));
        assert_eq!(count(windows, "a", 2, 70), Some(CountAnswer::Within));
    }

    #[test]
    fn a_full_store_refuses_new_keys_and_forgets_none() {
        let windows = &mut Windows::new(200);
        for key in 0..200 {
            assert_eq!(count(windows, &key.to_string(), 1, 0), Some(CountAnswer::Within));
        }
        assert_eq!(count(windows, "new", 1, 59), None);
        // Some of these open a new window before their old one is swept.
        for expected in [CountAnswer::Within, CountAnswer::Exceeded { retry_in_ms: 60_000 }] {
            for key in 0..200 {
                assert_eq!(count(windows, &key.to_string(), 1, 60), Some(expected));
            }
        }
    }
}

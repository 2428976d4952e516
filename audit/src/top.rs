//! Counts the most frequent of any number of names, in bounded memory.

use std::cmp::Reverse;

use hashbrown::HashMap;

/// Up to this many names, counts are exact. At it the rarer half is forgotten, so a count can only
/// be too low.
const MAX_NAMES: usize = 2048;
/// A longer name is counted by its start.
const MAX_NAME_BYTES: usize = 80;

/// Each name keeps a `T` from its first sighting.
#[derive(Debug, Default)]
pub(crate) struct Top<T = ()>(HashMap<Box<[u8]>, (u64, T)>);

impl<T> Top<T> {
    pub fn add(&mut self, name: &[u8], count: u64, first: impl FnOnce() -> T) {
        let name = &name[..name.len().min(MAX_NAME_BYTES)];
        if let Some((held, _)) = self.0.get_mut(name) {
            *held += count;
            return;
        }
        if self.0.len() >= MAX_NAMES {
            let kept = Self(std::mem::take(&mut self.0)).ranked().take(MAX_NAMES / 2);
            self.0.extend(kept.map(|(name, count, first)| (name, (count, first))));
        }
        self.0.insert(name.into(), (count, first()));
    }

    /// The most frequent first.
    pub fn ranked(self) -> impl Iterator<Item = (Box<[u8]>, u64, T)> {
        let mut all: Vec<_> =
            self.0.into_iter().map(|(name, (n, first))| (name, n, first)).collect();
        all.sort_unstable_by(|a, b| (Reverse(a.1), &a.0).cmp(&(Reverse(b.1), &b.0)));
        all.into_iter()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_frequent_name_outlasts_a_flood_of_rare_ones() {
        let mut top = Top::default();
        for n in 0..50_000 {
            top.add(n.to_string().as_bytes(), 1, || ());
            if n % 100 == 0 {
                top.add(b"frequent", 1, || ());
            }
            assert!(top.0.len() <= MAX_NAMES);
        }
        assert_eq!(top.ranked().next(), Some((b"frequent"[..].into(), 500, ())));
    }
}

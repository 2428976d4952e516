//! Bounds on what strangers can cause, each with a share for one /24 or /48.

use std::collections::{HashMap, VecDeque};
use std::hash::Hash;
use std::sync::Arc;

use ipnet::IpNet;
use lru::LruCache;
use parking_lot::Mutex;

#[derive(Clone, Copy)]
pub(crate) struct Room {
    pub total: usize,
    /// The most that one network may take.
    pub share: usize,
}

/// A cap on work under way.
pub(crate) struct Budget {
    room: Room,
    taken: Arc<Mutex<Taken>>,
}

#[derive(Default)]
struct Taken {
    total: usize,
    by_network: HashMap<IpNet, usize>,
}

/// Gives its place back when dropped.
pub(crate) struct Permit(Arc<Mutex<Taken>>, IpNet);

impl Budget {
    pub fn new(room: Room) -> Self {
        Self { room, taken: Arc::default() }
    }

    pub fn take(&self, network: IpNet) -> Option<Permit> {
        let mut taken = self.taken.lock();
        let own = taken.by_network.get(&network).copied().unwrap_or(0);
        if taken.total >= self.room.total || own >= self.room.share {
            return None;
        }
        taken.total += 1;
        taken.by_network.insert(network, own + 1);
        Some(Permit(self.taken.clone(), network))
    }

    pub fn in_use(&self) -> usize {
        self.taken.lock().total
    }
}

impl Drop for Permit {
    fn drop(&mut self) {
        let mut taken = self.0.lock();
        taken.total -= 1;
        if let Some(own @ 2..) = taken.by_network.remove(&self.1) {
            taken.by_network.insert(self.1, own - 1);
        }
    }
}

/// An LRU cache in which a network that has its share evicts only its own entries.
pub(crate) struct FairCache<K, V> {
    room: Room,
    entries: LruCache<K, (IpNet, V)>,
    /// Oldest first.
    by_network: HashMap<IpNet, VecDeque<K>>,
}

impl<K: Clone + Eq + Hash, V> FairCache<K, V> {
    pub fn new(room: Room) -> Self {
        Self { room, entries: LruCache::unbounded(), by_network: HashMap::new() }
    }

    pub fn len(&self) -> usize {
        self.entries.len()
    }

    pub fn get(&mut self, key: &K) -> Option<&V> {
        self.entries.get(key).map(|(_, value)| value)
    }

    pub fn put(&mut self, network: IpNet, key: K, value: V) {
        self.remove(&key);
        let evicted = match self.by_network.get(&network) {
            Some(own) if own.len() >= self.room.share => own.front(),
            _ if self.len() >= self.room.total => self.entries.peek_lru().map(|(key, _)| key),
            _ => None,
        };
        if let Some(evicted) = evicted.cloned() {
            self.remove(&evicted);
        }
        self.by_network.entry(network).or_default().push_back(key.clone());
        self.entries.put(key, (network, value));
    }

    pub fn remove(&mut self, key: &K) {
        if let Some((network, _)) = self.entries.pop(key)
            && let Some(own) = self.by_network.get_mut(&network)
        {
            if let Some(place) = own.iter().position(|own| own == key) {
                own.remove(place);
            }
            if own.is_empty() {
                self.by_network.remove(&network);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    const ROOM: Room = Room { total: 5, share: 2 };

    fn network(number: u8) -> IpNet {
        format!("10.0.{number}.0/24").parse().unwrap()
    }

    #[test]
    fn a_budget_has_a_total_and_a_share() {
        let budget = Budget::new(ROOM);
        let permits = [1, 1, 1, 2, 2, 3, 4].map(|number| budget.take(network(number)));
        assert_eq!(
            permits.each_ref().map(Option::is_some),
            [true, true, false, true, true, true, false]
        );
        drop(permits);
        assert_eq!((budget.in_use(), budget.taken.lock().by_network.len()), (0, 0));
    }

    #[test]
    fn a_flood_from_one_network_evicts_only_its_own() {
        let mut cache = FairCache::new(ROOM);
        cache.put(network(1), 0, ());
        (1..100).for_each(|key| cache.put(network(2), key, ()));
        assert_eq!(
            (0..100).filter(|key| cache.get(key).is_some()).collect::<Vec<_>>(),
            [0, 98, 99]
        );
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn a_cache_keeps_its_bounds(puts in prop::collection::vec((0..6_u8, 0..12_u8), 0..100)) {
            let mut cache = FairCache::new(ROOM);
            for (owner, key) in puts {
                cache.put(network(owner), key, owner);
                prop_assert_eq!(cache.get(&key), Some(&owner));
                let shares: Vec<_> = cache.by_network.values().map(VecDeque::len).collect();
                prop_assert!(shares.iter().all(|share| (1..=ROOM.share).contains(share)));
                prop_assert!(cache.len() <= ROOM.total && cache.len() == shares.iter().sum::<usize>());
            }
        }
    }
}

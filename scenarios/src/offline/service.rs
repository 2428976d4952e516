//! Answers lookups from a case's world, as `botauth serve` would from the internet.

use std::collections::{BTreeSet, HashMap};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::net::IpAddr;
use std::time::Duration;

use botauth_core::Timestamp;
use botauth_core::address::{RangeSet, dns, parse_list};
use botauth_core::evidence::lifetimes::{
    KEYS_LAST_GOOD, LIST_LAST_GOOD, LIST_LIFETIME, MIN_KEYS_LIFETIME, REFETCH_EVERY,
};
use botauth_core::evidence::protocol::{
    Answer, CountAnswer, DnsAnswer, Document, Failure, Freshness, Lookup,
};
use botauth_core::key::{Jwk, parse_key_set};
use botauth_core::name::NamePattern;
use ipnet::IpNet;

use crate::world::{Counters, DnsFault, ServiceState, WebFault, World, split_list_url};

/// From a fetch: how long its copy is fresh, and how long it serves if later fetches fail.
const KEYS_LIFE: (Duration, Duration) =
    (MIN_KEYS_LIFETIME, MIN_KEYS_LIFETIME.saturating_add(KEYS_LAST_GOOD));
const LIST_LIFE: (Duration, Duration) = (LIST_LIFETIME, LIST_LAST_GOOD);
const DNS_TTL: Duration = Duration::from_mins(5);

#[derive(Default)]
pub(super) struct StandIn {
    /// Every URL and DNS name that has been looked up.
    pub asked: BTreeSet<String>,
    key_sets: HashMap<String, Fetched<Vec<Jwk>>>,
    lists: HashMap<String, Fetched<Vec<IpNet>>>,
    /// Uses so far, and the end of their window.
    counts: HashMap<String, (u32, Timestamp)>,
}

impl StandIn {
    pub fn answer(&mut self, lookup: &Lookup, world: &World, now: Timestamp) -> Answer {
        let is_strangers =
            matches!(lookup, Lookup::Dns { .. } | Lookup::Keys { discovered_by: Some(_), .. });
        let answer = match world.service {
            ServiceState::Down | ServiceState::Absent => Err(Failure::Service),
            ServiceState::Hung => Err(Failure::Timeout),
            ServiceState::Flooded if is_strangers => Err(Failure::Busy),
            ServiceState::Up | ServiceState::Flooded => self.look_up(lookup, world, now),
        };
        answer.unwrap_or_else(Answer::Failed)
    }

    fn look_up(
        &mut self,
        lookup: &Lookup,
        world: &World,
        now: Timestamp,
    ) -> Result<Answer, Failure> {
        let asked = &mut self.asked;
        let mut fetch = |url: &str| {
            asked.insert(url.into());
            match world.pages.get(url) {
                Some(Ok(body)) => Ok(body.as_bytes()),
                Some(Err(WebFault::Hung)) => Err(Failure::Timeout),
                Some(Err(WebFault::Down)) | None => Err(Failure::Source),
            }
        };
        Ok(match lookup {
            Lookup::Keys { url, refetch, .. } => {
                let held = self.key_sets.entry(url.clone()).or_default();
                Answer::Keys(held.get(KEYS_LIFE, *refetch, now, || {
                    parse_key_set(fetch(url)?).map_err(|_| Failure::Source)
                })?)
            }
            Lookup::Ranges { url, .. } => {
                let held = self.lists.entry(url.clone()).or_default();
                Answer::Ranges(held.get(LIST_LIFE, false, now, || {
                    let (url, service) = split_list_url(url);
                    let list = parse_list(fetch(url)?, service).ok();
                    list.filter(|list| RangeSet::new(list).is_ok()).ok_or(Failure::Source)
                })?)
            }
            Lookup::Dns { address, patterns } => {
                Answer::Dns(self.resolve(*address, patterns, world)?)
            }
            Lookup::Trust { .. } => {
                let bands = || Ok(world.trust.clone());
                Answer::Trust(Fetched::default().get(LIST_LIFE, false, now, bands)?)
            }
            Lookup::Count { .. } if world.counters == Counters::Down => {
                return Err(Failure::Source);
            }
            Lookup::Count { key, limit, window_ms, .. } => {
                let (uses, end) = self.counts.entry(key.clone()).or_default();
                if *end <= now {
                    (*uses, *end) = (0, now + Duration::from_millis(*window_ms));
                }
                *uses += 1;
                Answer::Count(match *uses <= *limit {
                    true => CountAnswer::Within,
                    false => CountAnswer::Exceeded { retry_in_ms: millis(end.since(now)) },
                })
            }
        })
    }

    fn resolve(
        &mut self,
        address: IpAddr,
        patterns: &[NamePattern],
        world: &World,
    ) -> Result<DnsAnswer, Failure> {
        self.asked.insert(address.to_string());
        let names = records(world.names.get(&address))?;
        let candidates = dns::candidates(names.iter().map(String::as_str), patterns);
        let forward = candidates.into_iter().map(|name| {
            self.asked.insert(name.clone());
            let addresses = records(world.addresses.get(&name));
            (name, addresses)
        });
        Ok(DnsAnswer { finding: dns::conclude(address, forward)?, ttl_ms: millis(DNS_TTL) })
    }
}

fn records<T: Clone>(found: Option<&Result<Vec<T>, DnsFault>>) -> Result<Vec<T>, Failure> {
    found.cloned().unwrap_or(Ok(Vec::new())).map_err(|_| Failure::Source)
}

/// The last good copy of a document, and how the latest fetch went.
struct Fetched<T> {
    good: Option<(T, Timestamp)>,
    failure: Option<Failure>,
    fetch_at: Timestamp,
    refetch_at: Timestamp,
}

impl<T> Default for Fetched<T> {
    fn default() -> Self {
        let past = Timestamp::default();
        Self { good: None, failure: None, fetch_at: past, refetch_at: past }
    }
}

impl<T: Clone + serde::Serialize> Fetched<T> {
    fn get(
        &mut self,
        (fresh_for, usable_for): (Duration, Duration),
        refetch: bool,
        now: Timestamp,
        fetch: impl FnOnce() -> Result<T, Failure>,
    ) -> Result<Document<T>, Failure> {
        let refetch = refetch && self.refetch_at <= now;
        if refetch {
            self.refetch_at = now + REFETCH_EVERY;
        }
        let fetches = refetch || self.fetch_at <= now;
        if fetches {
            self.failure =
                fetch().map(|content| self.good = Some((content, now + usable_for))).err();
            // A source that is failing is tried for every lookup.
            self.fetch_at = if self.failure.is_some() { now } else { now + fresh_for };
        }
        let good = self.good.as_ref().filter(|(_, end)| now < *end);
        let (content, end) = good.ok_or(self.failure.unwrap_or(Failure::Source))?;
        let mut version = DefaultHasher::new();
        serde_json::json!(content).hash(&mut version);
        Ok(Document {
            version: version.finish(),
            content: Some(content.clone()),
            freshness: match self.failure {
                Some(_) => Freshness::LastGood,
                None if fetches => Freshness::JustFetched,
                None => Freshness::Cached,
            },
            usable_for_ms: millis(end.since(now)),
            refetch_in_ms: millis(self.refetch_at.since(now)),
        })
    }
}

fn millis(duration: Duration) -> u64 {
    duration.as_millis().try_into().unwrap_or(u64::MAX)
}

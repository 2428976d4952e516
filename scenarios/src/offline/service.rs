//! Answers lookups from a case's world, as `botauth serve` would from the internet.

use std::collections::{BTreeSet, HashMap};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::net::IpAddr;
use std::time::Duration;

use botauth_core::Timestamp;
use botauth_core::address::{RangeSet, dns, parse_list};
use botauth_core::evidence::protocol::{
    Answer, CountAnswer, DnsAnswer, Document, Failure, Freshness, Lookup,
};
use botauth_core::key::{Jwk, parse_key_set};
use botauth_core::name::NamePattern;
use ipnet::IpNet;

use crate::world::{Counters, DnsFault, ServiceState, WebFault, World, split_list_url};

/// How long a fetched copy stands, and how much longer it serves if fetches fail.
const KEYS_LIFE: (Duration, Duration) = (Duration::from_mins(5), Duration::from_hours(24));
const LIST_LIFE: (Duration, Duration) = (Duration::from_hours(1), Duration::from_hours(7 * 24));
const REFETCH_THROTTLE: Duration = Duration::from_secs(10);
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
    latest: Option<(Result<(), Failure>, Timestamp)>,
}

impl<T> Default for Fetched<T> {
    fn default() -> Self {
        Self { good: None, latest: None }
    }
}

impl<T: Clone + serde::Serialize> Fetched<T> {
    fn get(
        &mut self,
        (fresh_for, last_good_for): (Duration, Duration),
        refetch: bool,
        now: Timestamp,
        fetch: impl FnOnce() -> Result<T, Failure>,
    ) -> Result<Document<T>, Failure> {
        let stands_for = |ok| if ok && !refetch { fresh_for } else { REFETCH_THROTTLE };
        let standing = self.latest.filter(|(result, at)| now < *at + stands_for(result.is_ok()));
        let (result, fetched_at) = standing
            .unwrap_or_else(|| (fetch().map(|content| self.good = Some((content, now))), now));
        self.latest = Some((result, fetched_at));
        let good =
            self.good.as_ref().map(|(content, at)| (content, *at + fresh_for + last_good_for));
        let Some((content, end)) = good.filter(|(_, end)| now < *end) else {
            return Err(result.err().unwrap_or(Failure::Source));
        };
        let mut version = DefaultHasher::new();
        serde_json::json!(content).hash(&mut version);
        Ok(Document {
            version: version.finish(),
            content: Some(content.clone()),
            freshness: match (result, standing) {
                (Err(_), _) => Freshness::LastGood,
                (Ok(()), None) => Freshness::JustFetched,
                (Ok(()), Some(_)) => Freshness::Cached,
            },
            usable_for_ms: millis(end.since(now)),
            refetch_in_ms: millis((fetched_at + REFETCH_THROTTLE).since(now)),
        })
    }
}

fn millis(duration: Duration) -> u64 {
    duration.as_millis().try_into().unwrap_or(u64::MAX)
}

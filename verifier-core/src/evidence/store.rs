//! Where evidence is kept, and how an answer changes it.

use std::net::IpAddr;
use std::num::NonZeroUsize;
use std::sync::Arc;
use std::time::Duration;

use ipnet::IpNet;
use lru::LruCache;

use super::flights::{Arrival, Flights, Landing, Subject, Ticket};
use super::held::Held;
use super::protocol::{Answer, CountAnswer, CountKind, DnsFinding, Failure, Freshness, Lookup};
use crate::address::RangeSet;
use crate::key::{Jwk, KeySet, MAX_KEYS};
use crate::name::MAX_NAME_BYTES;
use crate::policy::TrustBands;
use crate::signature::Signer;
use crate::{Service, Site, Timestamp};

/// For each of the two DNS caches. The largest crawlers that need DNS use a few thousand addresses.
const DNS_ENTRIES: NonZeroUsize = NonZeroUsize::new(8192).unwrap();
/// Fewer than a hundred signers are known to exist.
const MAX_DISCOVERED_SIGNERS: usize = 512;
const MAX_DISCOVERED_BYTES: usize = 4 << 20;
/// One for each rule and bot that is past its limit.
const SPENT_COUNTERS: NonZeroUsize = NonZeroUsize::new(1024).unwrap();
/// After the counter store fails, requests go without it for this long, and do not wait.
const COUNT_BACKOFF: Duration = Duration::from_secs(1);

pub(crate) struct Evidence {
    pub(super) site: Arc<Site>,
    pub(super) service: Service,
    pub(super) flights: Flights,
    pub(super) listed_keys: Vec<Held<Arc<KeySet>>>,
    pub(super) ranges: Vec<Held<RangeSet>>,
    pub(super) trust: Held<Arc<TrustBands>>,
    pub(super) discovered_keys: LruCache<Signer, Held<Arc<KeySet>>>,
    /// Only a bot's operator can make a name confirm, so impostors evict no real crawler from here.
    pub(super) confirmed: LruCache<(IpAddr, usize), Held<DnsFinding>>,
    pub(super) unconfirmed: LruCache<(IpAddr, usize), Held<DnsFinding>>,
    /// When each spent counter starts again. Until then it refuses without a lookup.
    pub(super) spent: LruCache<String, Timestamp>,
    /// By [`CountKind`].
    pub(super) counts_resume_at: [Timestamp; 2],
}

impl Evidence {
    pub fn new(site: Arc<Site>, service: Service) -> Self {
        Self {
            service,
            flights: Flights::default(),
            listed_keys: vec![Held::default(); site.catalog.signers().len()],
            ranges: vec![Held::default(); site.catalog.lists().len()],
            trust: Held::default(),
            discovered_keys: LruCache::unbounded(),
            confirmed: LruCache::sparse(DNS_ENTRIES),
            unconfirmed: LruCache::sparse(DNS_ENTRIES),
            spent: LruCache::sparse(SPENT_COUNTERS),
            counts_resume_at: Default::default(),
            site,
        }
    }

    pub fn has_lookups(&self) -> bool {
        self.flights.has_unsent()
    }

    pub fn take_lookups(&mut self) -> Vec<(Ticket, Lookup)> {
        self.flights.take_unsent()
    }

    /// Starts the refresh of each listed key set and list that has been used and is due.
    pub fn refresh(&mut self, now: Timestamp) {
        fn due<T>(held: &[Held<T>], now: Timestamp) -> impl Iterator<Item = usize> {
            (0..held.len()).filter(move |&index| held[index].wants_refresh(now))
        }
        let mut subjects: Vec<_> = due(&self.listed_keys, now).map(Subject::ListedKeys).collect();
        subjects.extend(due(&self.ranges, now).map(Subject::Ranges));
        subjects.extend(self.trust.wants_refresh(now).then_some(Subject::Trust));
        for subject in subjects {
            self.board(&subject, None, false);
        }
    }

    /// Joins or starts the lookup of a piece of evidence. `payer` is charged for a stranger's.
    pub(super) fn board(
        &mut self,
        subject: &Subject,
        payer: Option<IpNet>,
        refetch: bool,
    ) -> Option<Arrival> {
        let catalog = &self.site.catalog;
        let keys = |signer: &Signer, held| Lookup::Keys {
            url: signer.to_string(),
            held,
            refetch,
            discovered_by: payer,
        };
        self.flights.board(subject, payer, || match *subject {
            Subject::ListedKeys(index) => {
                keys(&catalog.signers()[index].signer, self.listed_keys[index].version())
            }
            // A discovered set may be evicted before the answer comes, so it is always sent whole.
            Subject::DiscoveredKeys(ref signer) => keys(signer, None),
            Subject::Ranges(index) => Lookup::Ranges {
                url: catalog.lists()[index].clone(),
                held: self.ranges[index].version(),
            },
            Subject::Dns(address, bot) => {
                Lookup::Dns { address, patterns: catalog.bots()[bot].dns.clone() }
            }
            Subject::Trust | Subject::Count(..) => Lookup::Trust { held: self.trust.version() },
        })
    }

    pub fn learn(&mut self, Ticket(subject): Ticket, answer: Answer, now: Timestamp) {
        let Some(flight) = self.flights.remove(&subject) else { return };
        let landing = match (subject, flight.lookup) {
            (_, Lookup::Count { key, window_ms, kind, .. }) => {
                self.learn_count(key, window_ms, kind, answer, now)
            }
            (Subject::ListedKeys(index), _) => {
                learn_keys(&mut self.listed_keys[index], answer, now)
            }
            (Subject::DiscoveredKeys(signer), _) => {
                let held = self.discovered_keys.get_or_insert_mut(signer, Held::default);
                let landing = learn_keys(held, answer, now);
                self.trim_discovered();
                landing
            }
            (Subject::Ranges(index), _) => {
                let held = &mut self.ranges[index];
                let result = match answer {
                    Answer::Ranges(list) => {
                        held.update(list, |list| RangeSet::new(&list).ok(), now)
                    }
                    other => Err(failure_of(&other)),
                };
                settle(held, result, now)
            }
            (Subject::Dns(address, bot), _) => self.learn_dns((address, bot), answer, now),
            (Subject::Trust | Subject::Count(..), _) => {
                let result = match answer {
                    Answer::Trust(bands) => {
                        self.trust.update(bands, |bands| Some(bands.into()), now)
                    }
                    other => Err(failure_of(&other)),
                };
                settle(&mut self.trust, result, now)
            }
        };
        flight.arrival.get_or_init(|| landing);
    }

    fn learn_dns(&mut self, key: (IpAddr, usize), answer: Answer, now: Timestamp) -> Landing {
        let mut held = self.confirmed.pop(&key).unwrap_or_default();
        let result = match answer {
            Answer::Dns(answer) => match &answer.finding {
                DnsFinding::Confirmed(name) if name.len() > MAX_NAME_BYTES => Err(Failure::Service),
                _ => {
                    held = Held::found(answer, now);
                    Ok(Freshness::Cached)
                }
            },
            other => Err(failure_of(&other)),
        };
        let landing = settle(&mut held, result, now);
        self.unconfirmed.pop(&key);
        match held.usable(now) {
            Some(DnsFinding::Confirmed(_)) => self.confirmed.put(key, held),
            _ => self.unconfirmed.put(key, held),
        };
        landing
    }

    fn learn_count(
        &mut self,
        key: String,
        window_ms: u64,
        kind: CountKind,
        answer: Answer,
        now: Timestamp,
    ) -> Landing {
        let Answer::Count(count) = answer else {
            self.counts_resume_at[kind as usize] = now + COUNT_BACKOFF;
            return Landing::Failed(failure_of(&answer));
        };
        if let (CountKind::Limit, CountAnswer::Exceeded { retry_in_ms }) = (kind, count) {
            self.spent.put(key, now + Duration::from_millis(retry_in_ms.min(window_ms)));
        }
        Landing::Counted(count)
    }

    fn trim_discovered(&mut self) {
        let size = |held: &Held<Arc<KeySet>>| held.value().map_or(0, |keys| keys.bytes());
        let mut bytes: usize = self.discovered_keys.iter().map(|(_, held)| size(held)).sum();
        while (bytes > MAX_DISCOVERED_BYTES || self.discovered_keys.len() > MAX_DISCOVERED_SIGNERS)
            && let Some((_, oldest)) = self.discovered_keys.pop_lru()
        {
            bytes -= size(&oldest);
        }
    }
}

fn learn_keys(held: &mut Held<Arc<KeySet>>, answer: Answer, now: Timestamp) -> Landing {
    let read = |keys: Vec<Jwk>| (keys.len() <= MAX_KEYS).then(|| Arc::new(KeySet::new(&keys)));
    let result = match answer {
        Answer::Keys(keys) => held.update(keys, read, now),
        other => Err(failure_of(&other)),
    };
    settle(held, result, now)
}

fn settle<T>(held: &mut Held<T>, result: Result<Freshness, Failure>, now: Timestamp) -> Landing {
    match result {
        Ok(Freshness::LastGood) => Landing::Failed(Failure::Source),
        Ok(freshness) => Landing::Heard { just_fetched: freshness == Freshness::JustFetched },
        Err(failure) => {
            held.fail(failure, now);
            Landing::Failed(failure)
        }
    }
}

/// An answer of the wrong kind is the service's fault.
fn failure_of(answer: &Answer) -> Failure {
    match answer {
        Answer::Failed(failure) => *failure,
        _ => Failure::Service,
    }
}

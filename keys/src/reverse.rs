//! Forward-confirmed reverse DNS, with its caches and its cap.

use std::collections::HashMap;
use std::net::IpAddr;
use std::sync::Arc;
use std::time::Duration;

use botauth_core::Timestamp;
use botauth_core::address::dns::{candidates, conclude};
use botauth_core::address::network_of;
use botauth_core::evidence::protocol::{DnsAnswer, DnsFinding, Failure};
use botauth_core::name::NamePattern;
use futures_util::StreamExt;
use futures_util::stream::FuturesUnordered;
use parking_lot::Mutex;
use tokio::sync::SetOnce;
use tokio::time::{Instant, timeout_at};

use crate::log::{Throttle, describe, throttled};
use crate::metrics::{Metrics, Report};
use crate::net::{DnsError, Records};
use crate::service::{Fault, millis};
use crate::source::hash_of;
use crate::strangers::{Budget, FairCache, Room};
use crate::{Network, now};

/// A check takes some tens of milliseconds, so this is thousands of new addresses a second.
const CHECKS: Room = Room { total: 1024, share: 2 * crate::CONCURRENCY };
/// Eight times what a worker holds. A crawler may fill whole networks, so it has no share.
const CONFIRMED: Room = Room { total: 65_536, share: 65_536 };
/// A share holds every address of a /24, for two bots.
const REFUTED: Room = Room { total: 65_536, share: 512 };
/// For both steps together, so that a failure is known within the default `timeout_ms`.
const CHECK_TIMEOUT: Duration = Duration::from_millis(1500);
/// Whoever holds the address sets the TTL, and could otherwise make every request a query.
const MIN_TTL: Duration = Duration::from_secs(60);
const MAX_CONFIRMED_TTL: Duration = Duration::from_secs(24 * 3600);
/// A crawler's new address may get its name late, and must not be refused for long.
const MAX_REFUTED_TTL: Duration = Duration::from_secs(600);

type Question = (IpAddr, Arc<[NamePattern]>);
/// A question with a hash for its patterns. Their many small allocations would fragment the heap as
/// a flood turns the cache over.
type Key = (IpAddr, u64);
type Finding = (DnsFinding, Timestamp);

pub(crate) struct ReverseDns {
    network: Network,
    metrics: Metrics,
    budget: Budget,
    state: Mutex<State>,
    failures: Throttle,
}

struct State {
    /// Only a bot's operator can make a name confirm, so impostors evict no real crawler from here.
    confirmed: FairCache<Key, Finding>,
    refuted: FairCache<Key, Finding>,
    under_way: HashMap<Key, Arc<SetOnce<Result<Finding, Fault>>>>,
}

impl ReverseDns {
    pub fn new(network: Network, metrics: Metrics) -> Self {
        let state = Mutex::new(State {
            confirmed: FairCache::new(CONFIRMED),
            refuted: FairCache::new(REFUTED),
            under_way: HashMap::new(),
        });
        Self { network, metrics, budget: Budget::new(CHECKS), state, failures: Throttle::default() }
    }

    pub fn report(&self, report: &Report) {
        report.work("dns_checks", self.budget.in_use());
        let state = self.state.lock();
        report.cache("dns_confirmed", state.confirmed.len());
        report.cache("dns_refuted", state.refuted.len());
    }

    pub async fn answer(self: &Arc<Self>, question: Question) -> Result<DnsAnswer, Fault> {
        let (finding, expires) = self.find_or_start(question)?.wait().await.clone()?;
        Ok(DnsAnswer { finding, ttl_ms: millis(expires.since(now())) })
    }

    fn find_or_start(
        self: &Arc<Self>,
        question: Question,
    ) -> Result<Arc<SetOnce<Result<Finding, Fault>>>, Fault> {
        let key = (question.0, hash_of(&question.1));
        let State { confirmed, refuted, under_way } = &mut *self.state.lock();
        let held = confirmed.get(&key).or_else(|| refuted.get(&key));
        if let Some(held) = held.filter(|(_, expires)| now() < *expires) {
            return Ok(Arc::new(Ok(held.clone()).into()));
        }
        if let Some(outcome) = under_way.get(&key) {
            return Ok(outcome.clone());
        }
        let permit = self.budget.take(network_of(question.0));
        let permit = permit.ok_or_else(|| Fault::busy("too many DNS checks are under way"))?;
        let outcome = under_way.entry(key).or_default().clone();
        let (this, landing) = (self.clone(), outcome.clone());
        tokio::spawn(async move {
            let checked = this.check(&question).await;
            drop(permit);
            let _ = landing.set(this.keep(key, checked));
        });
        Ok(outcome)
    }

    async fn check(&self, (address, patterns): &Question) -> Result<Finding, DnsError> {
        let deadline = Instant::now() + CHECK_TIMEOUT;
        let Records { values: names, mut ttl } = self.network.reverse(*address).await?;
        let forward = |name: String| async move {
            let found = timeout_at(deadline, self.network.forward(&name, *address)).await;
            (found.unwrap_or_else(|_| Err(DnsError::Timeout(name.clone()))), name)
        };
        let names = candidates(names.iter().map(String::as_str), patterns);
        let mut queries: FuturesUnordered<_> = names.into_iter().map(forward).collect();
        let (mut answers, mut error) = (Vec::new(), None);
        let mut finding = conclude(*address, []);
        // One name that confirms is enough, however slow the others are.
        while !matches!(finding, Ok(DnsFinding::Confirmed(_)))
            && let Some((found, name)) = queries.next().await
        {
            match &found {
                Ok(found) => ttl = ttl.min(found.ttl),
                Err(failed) => error = Some(failed.clone()),
            }
            answers.push((name, found.map(|found| found.values).map_err(|_| Failure::Source)));
            finding = conclude(*address, answers.iter().cloned());
        }
        let (finding, longest) = match (finding, error) {
            (Ok(found @ DnsFinding::Confirmed(_)), _) => (found, MAX_CONFIRMED_TTL),
            (_, Some(error)) => return Err(error),
            (_, None) => (DnsFinding::Refuted, MAX_REFUTED_TTL),
        };
        Ok((finding, now() + ttl.clamp(MIN_TTL, longest)))
    }

    fn keep(&self, key: Key, checked: Result<Finding, DnsError>) -> Result<Finding, Fault> {
        let State { confirmed, refuted, under_way } = &mut *self.state.lock();
        under_way.remove(&key);
        let address = key.0;
        let finding = checked.map_err(|error| {
            let cause = describe(&error);
            self.metrics.dns_checks.add(["failed"]);
            throttled!(self.failures, %address, cause,
                "a DNS check failed; if this goes on for real crawlers, check the resolver (--dns)");
            Fault::source(cause)
        })?;
        let (result, right, wrong) = match finding.0 {
            DnsFinding::Confirmed(_) => ("confirmed", confirmed, refuted),
            DnsFinding::Refuted => ("refuted", refuted, confirmed),
        };
        self.metrics.dns_checks.add([result]);
        wrong.remove(&key);
        right.put(network_of(address), key, finding.clone());
        Ok(finding)
    }
}

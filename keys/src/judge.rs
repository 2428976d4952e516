//! Drives the core's verifier against a service in the same process.

use std::num::NonZeroUsize;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Once};
use std::thread::available_parallelism;
use std::time::Instant;

use botauth_core::evidence::Ticket;
use botauth_core::evidence::protocol::{Answer, Lookup};
use botauth_core::verifier::{self, Claims};
use botauth_core::{Decision, Inquiry, Peer, Request, Site, Timestamp, Verifier};
use futures_util::future::join_all;
use parking_lot::Mutex;
use tokio::sync::Notify;
use tokio::task::JoinHandle;

use crate::Service;
use crate::service::TICK;

/// How many calls of [`Judge::judge`] a command may have under way at once.
///
/// While it keeps to this with a judge from [`Judge::new`], and each inquiry claims one bot, none is
/// refused as busy, even if every address is from one network.
pub const CONCURRENCY: usize = 64;

/// A verifier allows one network 32 lookups at once. This gives each half of that.
const COMMAND_SHARDS: usize = CONCURRENCY / 16;
/// More than anyone reads.
const MAX_FAILURES: usize = 64;

/// A lookup that failed, or was answered with a last good copy. Neither text has control characters.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct FailedLookup {
    /// The URL, or the address.
    pub subject: String,
    pub cause: String,
}

type Given = dyn Fn(&Lookup) -> Option<Answer> + Send + Sync;

/// Judges requests for one site, from any number of tasks. Cheap to clone.
#[derive(Clone)]
pub struct Judge {
    site: Arc<Site>,
    service: Service,
    shards: Arc<[Arc<Shard>]>,
    purpose: Purpose,
    /// A time, and the instant at which it was that time.
    epoch: Option<(Timestamp, Instant)>,
    given: Option<Arc<Given>>,
    failures: Arc<Mutex<Vec<FailedLookup>>>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Purpose {
    Command,
    Server,
}

struct Shard {
    verifier: Mutex<Verifier>,
    landed: Notify,
    refreshing: Once,
}

impl Judge {
    /// For a command. See [`CONCURRENCY`].
    pub fn new(site: Arc<Site>, service: Service) -> Self {
        Self::with_shards(site, service, Purpose::Command, COMMAND_SHARDS)
    }

    /// For a server: each thread has its own verifier, and no call outlasts its inquiry's deadline.
    pub fn serving(site: Arc<Site>, service: Service) -> Self {
        let threads = available_parallelism().map_or(1, NonZeroUsize::get);
        Self::with_shards(site, service, Purpose::Server, threads)
    }

    fn with_shards(site: Arc<Site>, service: Service, purpose: Purpose, count: usize) -> Self {
        let shard = |_| {
            let verifier = Verifier::new(site.clone(), verifier::Service::Present).into();
            Arc::new(Shard { verifier, landed: Notify::new(), refreshing: Once::new() })
        };
        let shards = (0..count).map(shard).collect();
        Self { site, service, shards, purpose, epoch: None, given: None, failures: Arc::default() }
    }

    /// Sets the judge's clock, which runs on from there.
    pub fn at(self, time: Timestamp) -> Self {
        Self { epoch: Some((time, Instant::now())), ..self }
    }

    /// Lets `given` answer each lookup first. Only those that it leaves reach the service.
    pub fn answering(
        self,
        given: impl Fn(&Lookup) -> Option<Answer> + Send + Sync + 'static,
    ) -> Self {
        Self { given: Some(Arc::new(given)), ..self }
    }

    pub fn site(&self) -> &Arc<Site> {
        &self.site
    }

    pub fn service(&self) -> &Service {
        &self.service
    }

    pub fn now(&self) -> Timestamp {
        self.epoch.map_or_else(crate::now, |(time, instant)| time + instant.elapsed())
    }

    /// Its deadline runs from now, so make it just before judging it.
    pub fn inquiry(&self, claims: Claims, peer: Peer) -> Inquiry {
        Inquiry::new(&self.site, claims, peer, self.now())
    }

    /// The first lookups that failed for a judge from [`Self::new`], each with its cause.
    pub fn failures(&self) -> Vec<FailedLookup> {
        self.failures.lock().clone()
    }

    /// Judges an inquiry, which must be a new one.
    pub async fn judge(&self, inquiry: &mut Inquiry, request: &Request<'_>) -> Decision {
        let counted;
        let shard = match self.purpose {
            Purpose::Server => &self.shards[thread_number() % self.shards.len()],
            Purpose::Command => {
                // Each call holds its shard, so the count of holders is the shard's load.
                let idlest = self.shards.iter().min_by_key(|shard| Arc::strong_count(shard));
                counted = idlest.unwrap_or(&self.shards[0]).clone();
                &counted
            }
        };
        let mut dns_checks = Vec::new();
        loop {
            let (decision, lookups) = {
                let mut verifier = shard.verifier.lock();
                (verifier.judge(inquiry, request, self.now()), verifier.take_lookups())
            };
            for (ticket, lookup) in lookups {
                let is_dns = matches!(lookup, Lookup::Dns { .. });
                let task = self.send(shard, ticket, lookup);
                dns_checks.extend((is_dns && self.purpose == Purpose::Command).then_some(task));
            }
            if let Some(decision) = decision {
                // Checks that outlived their inquiries would add up, and pass the caps.
                join_all(dns_checks).await;
                return decision;
            }
            self.wait(shard, inquiry).await;
        }
    }

    async fn wait(&self, shard: &Shard, inquiry: &Inquiry) {
        loop {
            // Made before the check, so that it catches a lookup that lands in between.
            let (landed, now) = (shard.landed.notified(), self.now());
            if inquiry.is_ready(now) {
                return;
            }
            let _ = tokio::time::timeout(inquiry.wake_at().since(now), landed).await;
        }
    }

    fn send(&self, shard: &Arc<Shard>, ticket: Ticket, lookup: Lookup) -> JoinHandle<()> {
        shard.refreshing.call_once(|| self.keep_fresh(shard));
        let (judge, shard) = (self.clone(), Arc::downgrade(shard));
        tokio::spawn(async move {
            let answer = judge.answer(lookup).await;
            if let Some(shard) = shard.upgrade() {
                shard.verifier.lock().learn(ticket, answer, judge.now());
                shard.landed.notify_waiters();
            }
        })
    }

    async fn answer(&self, lookup: Lookup) -> Answer {
        if let Some(answer) = self.given.as_ref().and_then(|given| given(&lookup)) {
            return answer;
        }
        let subject = match &lookup {
            _ if self.purpose == Purpose::Server => None,
            Lookup::Keys { url, .. } | Lookup::Ranges { url, .. } => Some(url.clone()),
            Lookup::Dns { address, .. } => Some(address.to_string()),
            Lookup::Trust { .. } | Lookup::Count { .. } => None,
        };
        let (answer, cause) = self.service.explain(lookup).await;
        if let Some((subject, cause)) = subject.zip(cause) {
            let mut failures = self.failures.lock();
            if failures.len() < MAX_FAILURES && failures.iter().all(|it| it.subject != subject) {
                failures.push(FailedLookup { subject, cause });
            }
        }
        answer
    }

    /// The task holds no shard, so it ends when the last clone of the judge is dropped.
    fn keep_fresh(&self, shard: &Arc<Shard>) {
        let (judge, shard) = (Self { shards: Arc::new([]), ..self.clone() }, Arc::downgrade(shard));
        tokio::spawn(async move {
            loop {
                tokio::time::sleep(TICK).await;
                let Some(shard) = shard.upgrade() else { return };
                let mut verifier = shard.verifier.lock();
                verifier.refresh(judge.now());
                for (ticket, lookup) in verifier.take_lookups() {
                    judge.send(&shard, ticket, lookup);
                }
            }
        });
    }
}

/// Threads are numbered as they first ask, so a runtime's workers get a shard each.
fn thread_number() -> usize {
    static NEXT: AtomicUsize = AtomicUsize::new(0);
    thread_local!(static NUMBER: usize = NEXT.fetch_add(1, Ordering::Relaxed));
    NUMBER.with(|number| *number)
}

//! The life of one key set or list: when it is fetched, and how long it serves. No I/O, no clock.

use std::sync::Arc;
use std::time::Duration;

use botauth_core::Timestamp;
use botauth_core::evidence::lifetimes::{
    KEYS_LAST_GOOD, LIST_LAST_GOOD, LIST_LIFETIME, MAX_KEYS_LIFETIME, MIN_KEYS_LIFETIME,
    REFETCH_EVERY,
};
use botauth_core::evidence::protocol::{Document, Freshness};

use super::caching::Caching;
use super::content::{Content, hash_of};
use crate::service::millis;

const HOUR: Duration = Duration::from_secs(3600);
/// The part of a lifetime after which a refresh starts. Even of the shortest lifetime, what remains
/// is longer than a fetch may take.
const REFRESH_FROM: f64 = 0.8;
const REFRESH_SPREAD: f64 = 0.1;
/// The wait after a failure is up to this part of the outage so far, so a blip is over at once.
const BACKOFF_PART: f64 = 0.2;
const MIN_BACKOFF: Duration = Duration::from_secs(1);
const MAX_BACKOFF: Duration = Duration::from_secs(300);
/// One wrong header must not outlast the last good copy.
const MAX_RETRY_AFTER: Duration = HOUR;
/// Without a lookup. No copy would have served for longer.
const FORGET_AFTER: Duration = LIST_LAST_GOOD;

pub(super) fn keys_lifetime(caching: &Caching) -> Duration {
    caching.fresh_for().clamp(MIN_KEYS_LIFETIME, MAX_KEYS_LIFETIME)
}

/// What one successful fetch gave.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Edition {
    pub content: Arc<Content>,
    version: u64,
    pub caching: Caching,
    pub fetched_at: Timestamp,
}

impl Edition {
    pub fn new(content: Arc<Content>, caching: Caching, fetched_at: Timestamp) -> Self {
        Self { version: hash_of(&content), content, caching, fetched_at }
    }

    /// After a 304.
    pub fn revalidated(&self, caching: Caching, fetched_at: Timestamp) -> Self {
        Self { caching: caching.over(&self.caching), fetched_at, ..self.clone() }
    }

    fn lifetime(&self) -> Duration {
        match *self.content {
            Content::Keys(_) => keys_lifetime(&self.caching),
            Content::Ranges(_) => LIST_LIFETIME,
        }
    }

    fn is_fresh(&self, now: Timestamp) -> bool {
        now < self.fetched_at + self.lifetime()
    }

    pub fn usable_until(&self) -> Timestamp {
        match *self.content {
            Content::Keys(_) => self.fetched_at + self.lifetime() + KEYS_LAST_GOOD,
            Content::Ranges(_) => self.fetched_at + LIST_LAST_GOOD,
        }
    }
}

/// What a lookup calls for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Plan {
    /// Answer with what is held, if anything.
    Answer,
    /// The same, and fetch in the background.
    Refresh,
    /// The copy has expired unnoticed: fetch, and fall back on it if that is slow.
    Revalidate,
    /// Nothing usable is held: fetch, and wait.
    Fetch,
    /// The asker lacks a key: fetch, wait, and start the throttle.
    Refetch,
}

#[derive(Debug, Default)]
pub(super) struct Life {
    edition: Option<Edition>,
    /// Since when every fetch has failed, and the latest cause.
    outage: Option<(Timestamp, String)>,
    /// When to fetch next: before expiry, or after a failure's backoff.
    due_at: Timestamp,
    refetch_at: Timestamp,
    asked_at: Timestamp,
}

impl Life {
    pub fn plan(&self, refetch: bool, is_fetching: bool, now: Timestamp) -> Plan {
        match self.usable(now) {
            _ if self.outage.is_some() && !self.is_due(now) => Plan::Answer,
            None => Plan::Fetch,
            // Joining a fetch costs the directory nothing.
            Some(_) if refetch && (is_fetching || self.refetch_at <= now) => Plan::Refetch,
            Some(edition) if self.outage.is_none() && !edition.is_fresh(now) => Plan::Revalidate,
            Some(_) if self.is_due(now) => Plan::Refresh,
            Some(_) => Plan::Answer,
        }
    }

    pub fn asked(&mut self, now: Timestamp) {
        self.asked_at = now;
    }

    pub fn asked_at(&self) -> Timestamp {
        self.asked_at
    }

    /// A fetch has been started for `plan`.
    pub fn started(&mut self, plan: Plan, now: Timestamp) {
        if plan == Plan::Refetch {
            self.refetch_at = now + REFETCH_EVERY;
        }
    }

    /// `jitter`, here and below, is from 0 to 1, and keeps replicas and sources out of step.
    pub fn succeeded(&mut self, edition: Edition, jitter: f64) {
        let refresh_in = edition.lifetime().mul_f64(REFRESH_FROM + REFRESH_SPREAD * jitter);
        self.due_at = edition.fetched_at + refresh_in;
        (self.edition, self.outage) = (Some(edition), None);
    }

    pub fn failed(&mut self, cause: String, retry_after: Duration, jitter: f64, now: Timestamp) {
        let since = self.outage.take().map_or(now, |(since, _)| since);
        let longest = now.since(since).mul_f64(BACKOFF_PART).min(MAX_BACKOFF);
        let backoff = longest.mul_f64(1.0 - jitter / 2.0).max(MIN_BACKOFF);
        self.due_at = now + backoff.max(retry_after.min(MAX_RETRY_AFTER));
        self.outage = Some((since, cause));
    }

    pub fn is_due(&self, now: Timestamp) -> bool {
        self.due_at <= now
    }

    pub fn is_forgotten(&self, now: Timestamp) -> bool {
        self.asked_at + FORGET_AFTER <= now
    }

    pub fn edition(&self) -> Option<&Edition> {
        self.edition.as_ref()
    }

    /// Why the latest fetch failed, if it did.
    pub fn failure(&self) -> Option<&str> {
        self.outage.as_ref().map(|(_, cause)| cause.as_str())
    }

    /// `just_fetched` says that a fetch succeeded while the asker waited.
    pub fn document(
        &self,
        held: Option<u64>,
        just_fetched: bool,
        now: Timestamp,
    ) -> Option<Document<Arc<Content>>> {
        let edition = self.usable(now)?;
        let freshness = match just_fetched {
            _ if self.outage.is_some() || !edition.is_fresh(now) => Freshness::LastGood,
            true => Freshness::JustFetched,
            false => Freshness::Cached,
        };
        let backoff_ends = self.outage.as_ref().map_or(now, |_| self.due_at);
        Some(Document {
            version: edition.version,
            content: (held != Some(edition.version)).then(|| edition.content.clone()),
            freshness,
            usable_for_ms: millis(edition.usable_until().since(now)),
            refetch_in_ms: millis(self.refetch_at.max(backoff_ends).since(now)),
        })
    }

    fn usable(&self, now: Timestamp) -> Option<&Edition> {
        self.edition().filter(|edition| now < edition.usable_until())
    }
}

#[cfg(test)]
mod tests;

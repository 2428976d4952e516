//! The life of one piece of evidence in a verifier.

use std::time::Duration;

use super::protocol::{DnsAnswer, DnsFinding, Document, Failure, Freshness};
use crate::Timestamp;

/// A verifier checks its copy with the service this often, in the background.
const REFRESH_EVERY: Duration = Duration::from_secs(30);
/// A copy left unchecked for this long is not used without asking, so a removed key stops in time
/// even where no background refresh runs.
const ASK_AFTER: Duration = Duration::from_secs(60);
/// After a failure, the background refresh tries again this soon.
const REFRESH_RETRY: Duration = Duration::from_secs(5);
/// After a failure with nothing held, requests go without for this long, and do not wait.
const BACKOFF: Duration = Duration::from_secs(1);
/// Past its TTL, a confirmed name serves for this long while it is refreshed in the background.
const DNS_REFRESH_WINDOW: Duration = Duration::from_secs(3600);
/// Past its TTL, a confirmed name serves for this long if DNS or the service is failing.
const DNS_LAST_GOOD: Duration = Duration::from_secs(24 * 3600);

#[derive(Clone, Debug)]
pub(super) struct Held<T> {
    copy: Option<(u64, T)>,
    usable_until: Timestamp,
    /// Set while the latest attempt to check the copy has failed.
    pub failure: Option<Failure>,
    /// From then a background refresh is due. Nothing is refreshed before its first use.
    refresh_at: Option<Timestamp>,
    /// From then a request asks, and waits.
    ask_at: Timestamp,
    /// From then a request that names a missing key may ask for a refetch.
    pub refetch_at: Timestamp,
}

impl<T> Default for Held<T> {
    fn default() -> Self {
        let past = Timestamp::default();
        Self {
            copy: None,
            usable_until: past,
            failure: None,
            refresh_at: None,
            ask_at: past,
            refetch_at: past,
        }
    }
}

impl<T> Held<T> {
    pub fn usable(&self, now: Timestamp) -> Option<&T> {
        self.value().filter(|_| now < self.usable_until)
    }

    pub fn value(&self) -> Option<&T> {
        self.copy.as_ref().map(|(_, value)| value)
    }

    pub fn version(&self) -> Option<u64> {
        self.copy.as_ref().map(|(version, _)| *version)
    }

    pub fn must_ask(&self, now: Timestamp) -> bool {
        self.ask_at <= now
    }

    pub fn wants_refresh(&self, now: Timestamp) -> bool {
        self.refresh_at.is_some_and(|due| due <= now)
    }

    /// `read` turns new content into the value, or rejects it. Returns the document's freshness.
    pub fn update<C>(
        &mut self,
        document: Document<C>,
        read: impl FnOnce(C) -> Option<T>,
        now: Timestamp,
    ) -> Result<Freshness, Failure> {
        if self.version() != Some(document.version) {
            self.copy =
                Some((document.version, document.content.and_then(read).ok_or(Failure::Service)?));
        }
        self.usable_until = now + Duration::from_millis(document.usable_for_ms);
        self.failure = (document.freshness == Freshness::LastGood).then_some(Failure::Source);
        let refresh_in = if self.failure.is_some() { REFRESH_RETRY } else { REFRESH_EVERY };
        self.refresh_at = Some(now + refresh_in);
        self.ask_at = self.usable_until.clamp(now + BACKOFF, now + ASK_AFTER);
        self.refetch_at = now + Duration::from_millis(document.refetch_in_ms).min(ASK_AFTER);
        Ok(document.freshness)
    }

    pub fn fail(&mut self, failure: Failure, now: Timestamp) {
        self.failure = Some(failure);
        self.refresh_at = Some(now + REFRESH_RETRY);
        self.ask_at = self.usable_until.clamp(now + BACKOFF, now + ASK_AFTER);
        self.refetch_at = now + BACKOFF;
    }
}

impl Held<DnsFinding> {
    pub fn found(DnsAnswer { finding, ttl_ms }: DnsAnswer, now: Timestamp) -> Self {
        let expires = now + Duration::from_millis(ttl_ms).clamp(BACKOFF, DNS_LAST_GOOD);
        let (refresh_at, ask_at, usable_until) = match finding {
            DnsFinding::Confirmed(_) => {
                (Some(expires), expires + DNS_REFRESH_WINDOW, expires + DNS_LAST_GOOD)
            }
            DnsFinding::Refuted => (None, expires, expires),
        };
        Self { copy: Some((0, finding)), refresh_at, ask_at, usable_until, ..Self::default() }
    }
}

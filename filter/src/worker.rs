//! One Envoy worker's verifier, with the requests that wait for it and the calls that it has made.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use botauth_core::evidence::Ticket;
use botauth_core::evidence::protocol::{Answer, Failure};
use botauth_core::verifier::Claims;
use botauth_core::{Decision, Inquiry, Peer, Service, Site, Timestamp, Verifier};
use proxy_wasm::hostcalls;
use proxy_wasm::types::Action;

use crate::callouts;
use crate::head::Head;
use crate::metrics::Metrics;
use crate::stream;

/// How often metrics are flushed and due evidence is refreshed.
const HOUSEKEEPING: Duration = Duration::from_secs(1);
/// A request cannot call as the root context, so it asks for the soonest tick that there is.
const SOONEST: Duration = Duration::from_millis(1);
/// One worker warns of a failing service at most this often.
const WARN_EVERY: Duration = Duration::from_secs(60);

pub struct Worker {
    root: u32,
    site: Arc<Site>,
    verifier: Verifier,
    metrics: Metrics,
    /// By context id. The core bounds how many may wait.
    waiting: HashMap<u32, Inquiry>,
    /// By callout token.
    calls: HashMap<u32, Ticket>,
    tick_at: Timestamp,
    kept_house_at: Timestamp,
    warn_from: Timestamp,
}

fn now() -> Timestamp {
    hostcalls::get_current_time().map(Timestamp::from).unwrap_or_default()
}

impl Worker {
    pub fn new(root: u32, site: Site) -> Self {
        let service = if site.service_cluster.is_some() {
            Service::Present
        } else {
            log::warn!(
                "botauth: no service_cluster, so only pinned keys and ranges are used, \
                 `limit` allows, and `single_use` answers 503"
            );
            Service::Absent
        };
        let (site, now) = (Arc::new(site), now());
        let mut worker = Self {
            root,
            verifier: Verifier::new(site.clone(), service),
            metrics: Metrics::new(&site.catalog),
            site,
            waiting: HashMap::new(),
            calls: HashMap::new(),
            tick_at: now,
            kept_house_at: now,
            warn_from: now,
        };
        worker.set_tick(now + HOUSEKEEPING, now);
        worker
    }

    pub fn on_request(&mut self, id: u32) -> Action {
        self.metrics.count_request();
        let head = Head::read();
        let request = head.request();
        stream::strip_forged_headers(&request);
        let claims = Claims::of(&self.site, &request);
        if claims.is_empty() {
            return self.conclude(&self.site.decide_visitor(&request), stream::peer);
        }
        let now = now();
        let mut inquiry = Inquiry::new(&self.site, claims, stream::peer(), now);
        let decision = self.verifier.judge(&mut inquiry, &request, now);
        if self.verifier.has_lookups() {
            self.tick_by(now + SOONEST, now);
        }
        match decision {
            Some(decision) => self.conclude(&decision, || inquiry.peer()),
            None => {
                self.tick_by(inquiry.wake_at(), now);
                self.waiting.insert(id, inquiry);
                Action::Pause
            }
        }
    }

    pub fn forget(&mut self, id: u32) {
        self.waiting.remove(&id);
    }

    pub fn on_tick(&mut self) {
        let now = now();
        // The second test notices a clock that was set back.
        if self.kept_house_at + HOUSEKEEPING <= now || now < self.kept_house_at {
            self.kept_house_at = now;
            self.flush_metrics();
            self.verifier.refresh(now);
        }
        self.advance(now);
    }

    pub fn on_answer(&mut self, token: u32, answer: Answer) {
        let now = now();
        if let Some(ticket) = self.calls.remove(&token) {
            self.learn(ticket, answer, now);
        }
        self.advance(now);
    }

    pub fn flush_metrics(&mut self) {
        self.metrics.flush(&self.site.catalog);
    }

    fn conclude(&mut self, decision: &Decision, peer: impl FnOnce() -> Peer) -> Action {
        self.metrics.count_decision(decision);
        let goes_on =
            !stream::is_notable(decision) || stream::carry_out(decision, peer().address());
        if goes_on { Action::Continue } else { Action::Pause }
    }

    /// Runs in the root context: judges again each request that is ready, and sends what is wanted.
    fn advance(&mut self, now: Timestamp) {
        loop {
            let ready: Vec<_> =
                self.waiting.extract_if(|_, inquiry| inquiry.is_ready(now)).collect();
            for (id, inquiry) in ready {
                self.resume(id, inquiry, now);
            }
            let _ = hostcalls::set_effective_context(self.root);
            if !self.verifier.has_lookups() {
                break;
            }
            for (ticket, lookup) in self.verifier.take_lookups() {
                match callouts::send(&self.site, &lookup) {
                    Some(token) => drop(self.calls.insert(token, ticket)),
                    None => self.learn(ticket, Answer::Failed(Failure::Service), now),
                }
            }
        }
        let wake_times = self.waiting.values().map(Inquiry::wake_at);
        self.set_tick(wake_times.fold(self.kept_house_at + HOUSEKEEPING, Timestamp::min), now);
    }

    fn resume(&mut self, id: u32, mut inquiry: Inquiry, now: Timestamp) {
        if hostcalls::set_effective_context(id).is_err() {
            return;
        }
        match self.verifier.judge(&mut inquiry, &Head::read().request(), now) {
            None => drop(self.waiting.insert(id, inquiry)),
            Some(decision) => {
                if self.conclude(&decision, || inquiry.peer()) == Action::Continue {
                    let _ = hostcalls::resume_http_request();
                }
            }
        }
    }

    fn learn(&mut self, ticket: Ticket, answer: Answer, now: Timestamp) {
        if let Answer::Failed(failure @ (Failure::Service | Failure::Timeout)) = answer {
            self.metrics.count_service_failure();
            if self.warn_from <= now {
                self.warn_from = now + WARN_EVERY;
                let cluster = self.site.service_cluster.as_deref().unwrap_or_default();
                let how = if failure == Failure::Timeout { "timed out" } else { "failed" };
                log::warn!(
                    "botauth: a lookup {how}; held evidence still serves. Check that cluster \
                     {cluster:?} exists and reaches `botauth serve`, and see that service's log"
                );
            }
        }
        self.verifier.learn(ticket, answer, now);
    }

    /// Setting the period restarts Envoy's timer, so a tick that comes soon enough is left alone.
    fn tick_by(&mut self, at: Timestamp, now: Timestamp) {
        if at < self.tick_at {
            self.set_tick(at, now);
        }
    }

    fn set_tick(&mut self, at: Timestamp, now: Timestamp) {
        self.tick_at = at;
        let _ = hostcalls::set_tick_period(at.since(now).clamp(SOONEST, HOUSEKEEPING));
    }
}

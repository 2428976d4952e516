//! One verifier on a stepped clock. The test plays the service, and chooses when it answers.

use std::net::IpAddr;
use std::sync::{Arc, LazyLock};
use std::time::Duration;

use botauth_core::evidence::Ticket;
use botauth_core::evidence::protocol::{
    Answer, DnsAnswer, DnsFinding, Document, Freshness, Lookup,
};
use botauth_core::key::Jwk;
use botauth_core::verifier::Claims;
use botauth_core::{
    Config, Inquiry, Peer, Reason, RequestBuf, Service, Site, Status, Timestamp, Verdict, Verifier,
};
use botauth_signer::{Algorithm, PrivateKey, Profile};

pub const SIGNER: &str = "https://chatgpt.com";
pub const CRAWLER: &str = "198.51.100.7";
pub const DAY: Duration = Duration::from_hours(24);

pub static KEY: LazyLock<PrivateKey> =
    LazyLock::new(|| PrivateKey::derive(Algorithm::Ed25519, "worker").unwrap());

/// Any host and any signer, with the default timeout of 2 s.
static SITE: LazyLock<Arc<Site>> = LazyLock::new(|| Site::new(Config::open()).unwrap().into());

pub struct Worker {
    pub verifier: Verifier,
    pub now: Timestamp,
}

/// A request that has arrived.
pub struct Visit {
    pub request: RequestBuf,
    pub inquiry: Inquiry,
}

impl Worker {
    pub fn new() -> Self {
        let verifier = Verifier::new(SITE.clone(), Service::Present);
        Self { verifier, now: Timestamp::from_secs(1_800_000_000) }
    }

    pub fn visit(&self, request: RequestBuf, address: &str) -> Visit {
        let peer = Peer::Connection(address.parse::<IpAddr>().unwrap());
        let inquiry = Inquiry::new(&SITE, Claims::of(&SITE, &request.view()), peer, self.now);
        Visit { request, inquiry }
    }

    pub fn signed(&self, signer: &str, address: &str) -> Visit {
        let mut request = RequestBuf::new("GET", "example.com", "/");
        Profile::new(signer).sign(&KEY, &mut request, self.now).unwrap();
        self.visit(request, address)
    }

    pub fn claiming(&self, user_agent: &str, address: &str) -> Visit {
        let mut request = RequestBuf::new("GET", "example.com", "/");
        request.push("user-agent", user_agent);
        self.visit(request, address)
    }

    /// `None` if the request must wait.
    pub fn judge(&mut self, visit: &mut Visit) -> Option<Verdict> {
        let decision = self.verifier.judge(&mut visit.inquiry, &visit.request.view(), self.now);
        decision.map(|decision| decision.verdict)
    }

    /// Judges to the end, giving this answer to every lookup.
    pub fn settle(&mut self, mut visit: Visit, answer: &Answer) -> Verdict {
        let request = visit.request.view();
        self.verifier.judge_with(&mut visit.inquiry, &request, self.now, |_| answer.clone()).verdict
    }

    pub fn lookups(&mut self) -> Vec<(Ticket, Lookup)> {
        self.verifier.take_lookups()
    }

    pub fn answer_all(&mut self, answer: &Answer) {
        for (ticket, _) in self.lookups() {
            self.verifier.learn(ticket, answer.clone(), self.now);
        }
    }

    /// Steps the clock, and runs the background refresh.
    pub fn tick(&mut self, by: Duration, answer: &Answer) {
        self.now = self.now + by;
        self.verifier.refresh(self.now);
        self.answer_all(answer);
    }
}

pub fn document<T>(version: u64, content: T, usable_for: Duration) -> Document<T> {
    Document {
        version,
        content: Some(content),
        freshness: Freshness::JustFetched,
        usable_for_ms: usable_for.as_millis() as u64,
        refetch_in_ms: 10_000,
    }
}

pub fn key_set(version: u64, keys: &[&Jwk]) -> Answer {
    Answer::Keys(document(version, keys.iter().copied().cloned().collect(), DAY))
}

pub fn our_keys() -> Answer {
    key_set(1, &[KEY.public_jwk()])
}

pub fn list(version: u64, prefix: &str) -> Answer {
    Answer::Ranges(document(version, vec![prefix.parse().unwrap()], DAY * 7))
}

pub fn dns(finding: DnsFinding) -> Answer {
    Answer::Dns(DnsAnswer { finding, ttl_ms: 300_000 })
}

pub fn confirmed() -> Answer {
    dns(DnsFinding::Confirmed("crawl.example".into()))
}

pub fn is_verified(verdict: Option<Verdict>) -> bool {
    verdict.is_some_and(|verdict| verdict.status == Status::Verified)
}

#[track_caller]
pub fn assert_unavailable(verdict: &Verdict, reason: Reason) {
    assert_eq!((verdict.status, verdict.reasons), (Status::Unavailable, reason.into()));
}

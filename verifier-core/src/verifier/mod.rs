//! The one loop that every interface drives.
//!
//! ```text
//! let mut inquiry = Inquiry::new(&site, Claims::of(&site, &request), peer, now);
//! until verifier.judge(&mut inquiry, &request, now) gives a decision:
//!     send each of verifier.take_lookups() to the service, and give its answer to verifier.learn()
//!     wait until inquiry.is_ready(now)
//! ```

mod address;
mod decide;
mod inquiry;
mod signatures;
mod weigh;

use std::sync::Arc;

pub use inquiry::{Claims, Event, Inquiry};

use crate::evidence::protocol::{Answer, Lookup};
use crate::evidence::{Asker, Evidence, Ticket};
use crate::key::Checker;
use crate::{Decision, Request, Site, Timestamp};

/// Whether anything answers the verifier's lookups.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Service {
    Present,
    /// Only pinned evidence is used.
    Absent,
}

/// One worker's view of the world: a site's config, and the evidence gathered for it so far.
pub struct Verifier {
    site: Arc<Site>,
    evidence: Evidence,
    checker: Checker,
}

/// A request cannot be judged until a lookup lands.
#[derive(Clone, Copy, Debug)]
struct Pending;

/// All that one attempt to judge a request works with.
struct Hearing<'a> {
    site: &'a Site,
    request: &'a Request<'a>,
    peer: crate::Peer,
    now: Timestamp,
    /// Whether a slow list has been waited for long enough to try DNS as well.
    impatient: bool,
    asker: Asker<'a>,
    checker: &'a mut Checker,
    events: Option<&'a mut Vec<Event>>,
}

impl Hearing<'_> {
    fn note(&mut self, event: impl FnOnce() -> Event) {
        if let Some(events) = &mut self.events {
            events.push(event());
        }
    }
}

impl Verifier {
    pub fn new(site: Arc<Site>, service: Service) -> Self {
        Self { evidence: Evidence::new(site.clone(), service), checker: Checker::new(), site }
    }

    pub fn site(&self) -> &Arc<Site> {
        &self.site
    }

    /// `None` while the request waits for a lookup. From the inquiry's deadline on, it always decides.
    pub fn judge(
        &mut self,
        inquiry: &mut Inquiry,
        request: &Request<'_>,
        now: Timestamp,
    ) -> Option<Decision> {
        let Inquiry { claims, peer, waits, patient_until, events } = inquiry;
        patient_until.take_if(|until| *until <= now);
        events.iter_mut().for_each(Vec::clear);
        let mut hearing = Hearing {
            site: &self.site,
            request,
            peer: *peer,
            now,
            impatient: patient_until.is_none(),
            asker: Asker::new(&mut self.evidence, waits, peer.address(), now),
            checker: &mut self.checker,
            events: events.as_mut(),
        };
        // Asked for beside the other evidence, so that a slow source cannot use up their time.
        let bands = hearing.trust_bands();
        hearing.weigh(claims).and_then(|finding| hearing.decide(finding, bands)).ok()
    }

    /// Judges a request where lookups are answered on the spot, as they are offline.
    pub fn judge_with(
        &mut self,
        inquiry: &mut Inquiry,
        request: &Request<'_>,
        mut now: Timestamp,
        mut answer: impl FnMut(&Lookup) -> Answer,
    ) -> Decision {
        loop {
            let decision = self.judge(inquiry, request, now);
            for (ticket, lookup) in self.take_lookups() {
                self.learn(ticket, answer(&lookup), now);
            }
            match decision {
                Some(decision) => return decision,
                // Someone else took the lookup, and cannot answer it while we run.
                None if !inquiry.is_ready(now) => now = inquiry.wake_at(),
                None => {}
            }
        }
    }

    /// Queues the background refreshes that are due. Call it every second or so, and no request
    /// waits for a listed key set or list that has been used before.
    pub fn refresh(&mut self, now: Timestamp) {
        self.evidence.refresh(now);
    }

    pub fn has_lookups(&self) -> bool {
        self.evidence.has_lookups()
    }

    /// The lookups to send. They belong to no request: each must reach [`Self::learn`], with a
    /// failure if need be, even when every client that wanted it has gone.
    pub fn take_lookups(&mut self) -> Vec<(Ticket, Lookup)> {
        self.evidence.take_lookups()
    }

    pub fn learn(&mut self, ticket: Ticket, answer: Answer, now: Timestamp) {
        self.evidence.learn(ticket, answer, now);
    }
}

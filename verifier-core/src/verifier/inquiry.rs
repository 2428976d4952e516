//! One request's progress towards a decision.

use std::sync::Arc;

use crate::catalog::{Bot, Claim};
use crate::evidence::Waits;
use crate::evidence::protocol::DnsFinding;
use crate::key::{Key, KeyError};
use crate::signature::Signer;
use crate::{Peer, Reason, Request, Site, Timestamp};

/// What a request says about itself.
#[derive(Clone, Debug, Default)]
pub struct Claims {
    /// The bots that its User-Agent names.
    pub named: Vec<Claim>,
    /// Whether it has a signature header of any kind.
    pub signed: bool,
}

impl Claims {
    pub fn of(site: &Site, request: &Request<'_>) -> Self {
        let user_agent = request.field("user-agent").unwrap_or_default();
        let is_signature = |name: &[u8]| name == b"signature-input" || name == b"signature";
        Self {
            named: site.catalog.claims(&user_agent),
            signed: request.fields.iter().any(|(name, _)| is_signature(name)),
        }
    }

    /// True for an ordinary visitor, whom [`Site::decide_visitor`] judges without time or address.
    pub fn is_empty(&self) -> bool {
        self.named.is_empty() && !self.signed
    }
}

impl From<Claim> for Claims {
    fn from(claim: Claim) -> Self {
        Self { named: vec![claim], signed: false }
    }
}

#[derive(Debug)]
pub struct Inquiry {
    pub(super) claims: Claims,
    pub(super) peer: Peer,
    pub(super) waits: Waits,
    /// Until then a list that is on its way is waited for alone.
    pub(super) patient_until: Option<Timestamp>,
    pub(super) events: Option<Vec<Event>>,
}

impl Inquiry {
    pub fn new(site: &Site, claims: Claims, peer: Peer, now: Timestamp) -> Self {
        let (waits, patient_until) =
            (Waits::until(now + site.timeout), Some(now + site.timeout / 2));
        Self { claims, peer, waits, patient_until, events: None }
    }

    /// Records each step, for [`Self::events`].
    pub fn explained(self) -> Self {
        Self { events: Some(Vec::new()), ..self }
    }

    pub fn claims(&self) -> &Claims {
        &self.claims
    }

    pub fn peer(&self) -> Peer {
        self.peer
    }

    /// The steps of the latest attempt to judge.
    pub fn events(&self) -> &[Event] {
        self.events.as_deref().unwrap_or_default()
    }

    /// When to judge again even if no lookup has landed.
    pub fn wake_at(&self) -> Timestamp {
        self.patient_until.unwrap_or(self.waits.deadline)
    }

    /// Whether judging again could get further.
    pub fn is_ready(&self, now: Timestamp) -> bool {
        self.wake_at() <= now || self.waits.has_news()
    }
}

/// A step in judging a request. Its text is the request's own: escape it before showing it.
#[derive(Clone, Debug)]
pub enum Event {
    /// A signature is taken up. The events to the next `SignatureJudged` are about it.
    Signature {
        label: String,
        signer: Option<Signer>,
        listed: bool,
    },
    Parameters {
        key_id: String,
        algorithm: Option<String>,
        created: Timestamp,
        expires: Timestamp,
    },
    Base(String),
    /// A key that `keyid` names.
    Key(Result<Arc<Key>, KeyError>),
    /// An unreadable signature has only this event.
    SignatureJudged(Result<(), Reason>),
    /// The address is checked for this bot. The events that follow are about it.
    Address(Arc<Bot>),
    /// Whether a list, or with no URL the bot's fixed ranges, holds the address.
    Ranges {
        url: Option<String>,
        holds: Result<bool, Reason>,
    },
    Dns(Result<DnsFinding, Reason>),
}

//! What a verifier asks of the service, and what comes back.
//!
//! Over HTTP, a [`Lookup`] is the JSON body of a POST to [`LOOKUP_PATH`], and the [`Answer`] is the
//! JSON body of a 200. Lifetimes are relative, so the two ends need not share a clock.

use std::net::IpAddr;
use std::sync::Arc;

use ipnet::IpNet;
use serde::{Deserialize, Serialize};

use crate::key::Jwk;
use crate::name::NamePattern;
use crate::policy::TrustBands;

pub const LOOKUP_PATH: &str = "/v1/lookup";

/// Room for the longest range list, in its wire form.
pub const MAX_ANSWER_BYTES: usize = 4 << 20;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Lookup {
    /// A signer's key set.
    Keys {
        url: String,
        /// The version that the asker holds.
        held: Option<u64>,
        /// A request named a key that the held version lacks: fetch again, if the throttle allows.
        refetch: bool,
        /// Set when the signer is not in the catalog or config: the network of the client that
        /// named it, whose share of the strangers' budget pays for the fetch.
        discovered_by: Option<IpNet>,
    },
    /// A listed bot's published ranges. A fragment in the URL selects a service of a SAIL file.
    Ranges { url: String, held: Option<u64> },
    /// Does a PTR name of the address match one of the patterns, and resolve back to it?
    Dns { address: IpAddr, patterns: Arc<[NamePattern]> },
    /// The trust band of each bot.
    Trust { held: Option<u64> },
    /// Counts one use of `key`, which may be used `limit` times in the window that its first use
    /// opens. A rate limit and a single-use signature (a limit of one) are both this.
    Count { key: String, limit: u32, window_ms: u64, kind: CountKind },
}

/// Each kind has its own room in the counter store, so neither can crowd out the other.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum CountKind {
    Limit,
    SingleUse,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Answer {
    Keys(Document<Vec<Jwk>>),
    Ranges(Document<Vec<IpNet>>),
    Dns(DnsAnswer),
    Trust(Document<TrustBands>),
    Count(CountAnswer),
    Failed(Failure),
}

/// The service's copy of something published.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Document<T> {
    /// A hash of the content, so that it means the same on every replica and after a restart.
    pub version: u64,
    /// Left out when the asker holds this version.
    pub content: Option<T>,
    pub freshness: Freshness,
    /// How long the content may serve if nothing more is heard, the last-good period included.
    pub usable_for_ms: u64,
    /// How long until a `refetch` would be honoured.
    pub refetch_in_ms: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Freshness {
    /// Fetched or revalidated while this lookup waited. Only then is a missing key really unknown.
    JustFetched,
    /// From the cache, and the latest fetch succeeded.
    Cached,
    /// The last good copy: the latest fetch failed.
    LastGood,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct DnsAnswer {
    pub finding: DnsFinding,
    /// How long the finding stands.
    pub ttl_ms: u64,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum DnsFinding {
    /// This name matches, and resolves back to the address.
    Confirmed(String),
    /// DNS answered every query, and no name passed both tests.
    Refuted,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum CountAnswer {
    Within,
    Exceeded { retry_in_ms: u64 },
}

/// Why evidence could not be had just now.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Failure {
    /// The service was down or answered nonsense. Only an asker concludes this.
    Service,
    /// No answer came in time. Only an asker concludes this.
    Timeout,
    /// The fetch, DNS query or counter store failed, and no last good copy is held.
    Source,
    /// A cap on what strangers can cause was reached.
    Busy,
}

//! A scenario file, as it is written.

mod shape;

use std::collections::BTreeMap;
use std::net::IpAddr;

use botauth_core::Proof;
use botauth_core::config::OneOrMany;
use botauth_core::policy::TrustBands;
use botauth_signer::AgentForm;
use serde::Deserialize;
use serde_json::{Map, Value};

pub use shape::Shape;

use crate::Via;
use crate::world::{Counters, DnsFault, ServiceState, WebFault};

/// Each name with its lines.
pub type Headers = BTreeMap<String, OneOrMany<String>>;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct FileSpec {
    pub config: Option<Map<String, Value>>,
    #[serde(default)]
    pub evidence: EvidenceSpec,
    pub cases: Vec<CaseSpec>,
}

/// A case, or one of its steps. Serde cannot both share fields between two types and refuse
/// unknown ones, so the loader refuses the first four in a step.
#[derive(Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct CaseSpec {
    pub name: Option<String>,
    pub config: Option<Map<String, Value>>,
    pub at: Option<Value>,
    pub steps: Option<Vec<CaseSpec>>,

    pub evidence: EvidenceSpec,
    pub wait: u32,
    pub repeat: Option<u16>,
    pub replay: bool,

    pub real: Option<String>,
    pub by: Option<Proof>,
    pub fake: Option<String>,
    pub address: Option<IpAddr>,
    pub via: Option<Via>,
    pub method: Option<String>,
    pub host: Option<String>,
    pub path: Option<String>,
    pub user_agent: Option<String>,
    pub headers: Option<Headers>,
    pub signed_by: OneOrMany<Shape<String, SignatureSpec>>,
    pub tamper: Option<Tamper>,
    pub expect: Option<Value>,
}

#[derive(Clone, Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct SignatureSpec {
    pub signer: String,
    pub key: Option<String>,
    pub label: Option<String>,
    pub form: Option<AgentForm>,
    pub covers: Option<Vec<String>>,
    /// Seconds from now.
    #[serde(default)]
    pub created: i32,
    pub lifetime: Option<u32>,
    pub keyid: Option<String>,
    pub alg: Option<bool>,
    pub nonce: Option<bool>,
    pub input: Option<String>,
    pub base: Option<String>,
}

/// Changes to a request after it has been signed.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Tamper {
    pub method: Option<String>,
    pub host: Option<String>,
    pub path: Option<String>,
    pub headers: Headers,
}

#[derive(Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct EvidenceSpec {
    pub keys: BTreeMap<String, Source<Shape<String, KeySpec>>>,
    pub lists: BTreeMap<String, Source<String>>,
    pub dns: BTreeMap<String, Shape<DnsFault, Vec<String>>>,
    pub trust: Option<TrustBands>,
    pub service: Option<ServiceState>,
    pub counters: Option<Counters>,
}

/// What a URL serves: a fault, entries in the usual format, or a literal body.
pub type Source<T> = Shape<WebFault, Vec<T>, Body>;

#[derive(Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Body {
    pub body: String,
}

#[derive(Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct KeySpec {
    pub key: Option<String>,
    /// Members to set, or with null to remove.
    pub jwk: Map<String, Value>,
    pub private: bool,
}

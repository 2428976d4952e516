//! A rule as the config writes it.

use serde::{Deserialize, Serialize};

use super::PathPrefix;
use crate::catalog::Category;
use crate::config::OneOrMany;
use crate::name::NamePattern;
use crate::signature::Signer;
use crate::{Proof, Status};

/// A rule matches when every matcher that it has does. A matcher takes one value or a list.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub struct RuleSpec {
    /// Sent on as `x-botauth-rule`, so that later filters can act on it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub name: Option<String>,
    #[serde(default, skip_serializing_if = "OneOrMany::is_absent")]
    pub status: OneOrMany<Status>,
    #[serde(default, skip_serializing_if = "OneOrMany::is_absent")]
    pub proof: OneOrMany<Proof>,
    /// Bot ids. `allow` needs the bot proven; `deny` and `limit` match a mere claim too.
    #[serde(default, skip_serializing_if = "OneOrMany::is_absent")]
    pub bot: OneOrMany<String>,
    #[serde(default, skip_serializing_if = "OneOrMany::is_absent")]
    pub operator: OneOrMany<String>,
    #[serde(default, skip_serializing_if = "OneOrMany::is_absent")]
    pub category: OneOrMany<Category>,
    /// Origins or key set URLs. Always needs a verified signature.
    #[serde(default, skip_serializing_if = "OneOrMany::is_absent")]
    pub signer: OneOrMany<Signer>,
    /// The bot's band in the service's `--trust` file.
    #[serde(default, skip_serializing_if = "OneOrMany::is_absent")]
    pub trust: OneOrMany<Trust>,
    #[serde(default, skip_serializing_if = "OneOrMany::is_absent")]
    pub host: OneOrMany<NamePattern>,
    /// Matches whole segments: `/api` covers `/api/v1`, and not `/apiary`.
    #[serde(default, skip_serializing_if = "OneOrMany::is_absent")]
    pub path: OneOrMany<PathPrefix>,
    pub action: RuleAction,
    /// For `limit`: the requests that each bot may make in a minute.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub per_minute: Option<u32>,
    /// For `allow`: match signatures only, and accept each once.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub single_use: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
pub enum RuleAction {
    Allow,
    Deny,
    Limit,
}

/// How well a bot has behaved on this site, as `botauth audit` judged it.
#[derive(
    Clone,
    Copy,
    Debug,
    Default,
    PartialEq,
    Eq,
    Hash,
    Serialize,
    Deserialize,
    strum::Display,
    strum::VariantArray,
)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Trust {
    High,
    Medium,
    Low,
    #[default]
    Unknown,
}

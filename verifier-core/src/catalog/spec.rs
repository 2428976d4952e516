//! A bot as the catalog and the config write it.

use serde::{Deserialize, Serialize};

use crate::address::RangeSource;
use crate::config::OneOrMany;
use crate::key::Jwk;
use crate::name::NamePattern;
use crate::signature::Signer;

/// A bot of your own, or changes to a listed one: a known `id` overrides only the fields given.
#[derive(Clone, Debug, Default, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub struct BotSpec {
    /// Its name in headers and rules: letters, digits, `-`, `_` and `.`.
    pub id: String,
    /// Who runs it. Default: the id.
    pub operator: Option<String>,
    /// Default: `other`.
    pub category: Option<Category>,
    /// The operator's documentation.
    pub docs: Option<String>,
    /// The tokens by which a User-Agent names it, in any case.
    #[serde(default)]
    pub user_agents: OneOrMany<String>,
    /// The origins or key set URLs that it signs as.
    #[serde(default)]
    pub signature_agents: OneOrMany<Signer>,
    /// Pins the public keys of its signers, which are then never fetched.
    #[serde(default)]
    pub keys: OneOrMany<Jwk>,
    /// URLs of published lists, and fixed addresses or CIDR ranges.
    #[serde(default)]
    pub ranges: OneOrMany<RangeSource>,
    /// Patterns for its reverse DNS names.
    #[serde(default)]
    pub dns: OneOrMany<NamePattern>,
    /// False if it also comes from addresses that `ranges` and `dns` miss: it is then never `spoofed`.
    pub complete: Option<bool>,
    /// Text in a User-Agent that shows it to be running on a user's own device: never `spoofed`.
    #[serde(default)]
    pub own_device_markers: OneOrMany<String>,
    /// True if a platform appends the token to its customers' User-Agents, so that it beats any other.
    pub appended: Option<bool>,
    /// How it reads robots.txt.
    pub robots: Option<RobotsConduct>,
}

impl BotSpec {
    /// This bot, with what it leaves out taken from `base`.
    pub(super) fn over(self, base: Self) -> Self {
        Self {
            id: base.id,
            operator: self.operator.or(base.operator),
            category: self.category.or(base.category),
            docs: self.docs.or(base.docs),
            user_agents: self.user_agents.or(base.user_agents),
            signature_agents: self.signature_agents.or(base.signature_agents),
            keys: self.keys.or(base.keys),
            ranges: self.ranges.or(base.ranges),
            dns: self.dns.or(base.dns),
            complete: self.complete.or(base.complete),
            own_device_markers: self.own_device_markers.or(base.own_device_markers),
            appended: self.appended.or(base.appended),
            robots: self.robots.or(base.robots),
        }
    }
}

#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    Serialize,
    Deserialize,
    strum::Display,
    strum::IntoStaticStr,
    strum::VariantArray,
)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Category {
    Search,
    AiSearch,
    AiTraining,
    AiAssistant,
    Ads,
    Preview,
    Feed,
    Monitoring,
    Seo,
    Other,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields)]
pub struct RobotsConduct {
    /// Its own token, then its fallbacks. Default: its first User-Agent token.
    pub tokens: Vec<String>,
    pub obeys: Obeys,
}

/// What the operator says the bot does with robots.txt.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, strum::Display)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Obeys {
    /// Its own group, or else `*`.
    AllGroups,
    /// Its own group only.
    OwnGroup,
    /// It does not claim to obey the file, as with fetchers that act for a user.
    Never,
    #[default]
    Unknown,
}

/// A robots.txt token that controls a use of the data, and that no request carries.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ControlToken {
    pub token: String,
    pub operator: String,
    pub category: Category,
}

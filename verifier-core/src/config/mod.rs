//! The config: one schema for the filter, forward-auth and the commands.

mod error;
mod one_or_many;
#[cfg(feature = "yaml")]
pub mod yaml;

use std::time::Duration;

use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

pub use error::{ConfigError, Place, Step, suggestion};
pub use one_or_many::OneOrMany;

use crate::address::ClientAddress;
use crate::catalog::{BotSpec, Catalog};
use crate::name::NamePattern;
use crate::policy::{Policy, RuleSpec};

const DEFAULT_TIMEOUT_MS: u32 = 2000;
/// No client waits longer than this.
const MAX_TIMEOUT_MS: u32 = 60_000;
/// For names that go into headers and metrics.
const MAX_LABEL_BYTES: usize = 64;

/// The config of botauth, as it is written.
#[derive(Clone, Debug, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub struct Config {
    /// The site's host names. A signature made for any other is not accepted. Use `*` only where
    /// routing already admits none but your hosts.
    pub hosts: OneOrMany<NamePattern>,
    pub client_address: ClientAddress,
    /// The Envoy cluster of `botauth serve`. Without it, the filter uses pinned evidence only.
    pub service_cluster: Option<String>,
    /// The longest that one request waits for evidence, in all. Default: 2000.
    pub timeout_ms: Option<u32>,
    /// Also fetch the keys of signers that are not in the catalog or config.
    #[serde(default)]
    pub discover: bool,
    /// Label and count what would be refused, and refuse nothing.
    #[serde(default)]
    pub dry_run: bool,
    /// Additions and changes to the catalog.
    pub bots: Option<Vec<BotSpec>>,
    /// The first rule that matches decides. With no match, the request is allowed.
    pub rules: Option<Vec<RuleSpec>>,
}

impl Config {
    /// For commands that judge a request without a config: any host, any signer, no rules.
    pub fn open() -> Self {
        Self {
            hosts: OneOrMany::from(vec![NamePattern::any()]),
            client_address: ClientAddress::Connection,
            service_cluster: None,
            timeout_ms: None,
            discover: true,
            dry_run: false,
            bots: None,
            rules: None,
        }
    }

    pub fn from_json(json: &[u8]) -> Result<Self, ConfigError> {
        let value = serde_json::from_slice(without_bom(json));
        from_value(value.map_err(|error| Place::root().error(format!("not JSON: {error}")))?)
    }
}

/// Reads a document that users write. An error names its place, and the nearest valid key or value.
pub fn from_value<T: DeserializeOwned>(value: Value) -> Result<T, ConfigError> {
    serde_path_to_error::deserialize(value).map_err(ConfigError::from)
}

/// Editors on Windows put a byte order mark before UTF-8.
pub fn without_bom(text: &[u8]) -> &[u8] {
    text.strip_prefix("\u{feff}".as_bytes()).unwrap_or(text)
}

pub(crate) fn check_label(label: &str, place: &Place) -> Result<(), ConfigError> {
    let allowed = |byte: u8| byte.is_ascii_alphanumeric() || b"-_.".contains(&byte);
    if (1..=MAX_LABEL_BYTES).contains(&label.len()) && label.bytes().all(allowed) {
        return Ok(());
    }
    Err(place.error(format!(
        "{label:?} must be 1 to {MAX_LABEL_BYTES} letters, digits, `-`, `_` or `.`"
    )))
}

/// A config that has been checked and indexed.
#[derive(Debug)]
pub struct Site {
    pub hosts: Vec<NamePattern>,
    pub client_address: ClientAddress,
    pub service_cluster: Option<String>,
    pub timeout: Duration,
    pub discover: bool,
    pub dry_run: bool,
    pub catalog: Catalog,
    pub policy: Policy,
}

impl Site {
    pub fn new(config: Config) -> Result<Self, ConfigError> {
        let error = |key, problem: &str| Err(Place::root().key(key).error(problem));
        let timeout_ms = config.timeout_ms.unwrap_or(DEFAULT_TIMEOUT_MS);
        if config.hosts.is_empty() {
            return error("hosts", "list the site's host names, such as [example.com]");
        }
        if !(1..=MAX_TIMEOUT_MS).contains(&timeout_ms) {
            return error("timeout_ms", &format!("must be 1 to {MAX_TIMEOUT_MS}"));
        }
        if config.service_cluster.as_deref() == Some("") {
            return error("service_cluster", "name an Envoy cluster, or leave the key out");
        }
        let catalog = Catalog::new(config.bots.unwrap_or_default())?;
        Ok(Self {
            policy: Policy::new(config.rules.unwrap_or_default(), &catalog, &config.hosts)?,
            catalog,
            hosts: config.hosts.into_vec(),
            client_address: config.client_address,
            service_cluster: config.service_cluster,
            timeout: Duration::from_millis(timeout_ms.into()),
            discover: config.discover,
            dry_run: config.dry_run,
        })
    }

    pub fn serves(&self, authority: &[u8]) -> bool {
        self.hosts.iter().any(|host| host.matches(authority))
    }
}

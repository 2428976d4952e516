//! What is published at a URL, and how it is read.

use std::error::Error;
use std::fmt;

use botauth_core::address::{RangeSet, parse_list};
use botauth_core::key::{Jwk, parse_key_set};
use ipnet::IpNet;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use crate::net::Fetch;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, strum::IntoStaticStr)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub(crate) enum Kind {
    Keys,
    Ranges,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) struct SourceId {
    pub kind: Kind,
    pub url: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Content {
    Keys(Vec<Jwk>),
    Ranges(Vec<IpNet>),
}

impl SourceId {
    pub(super) fn fetch(&self) -> Fetch {
        match self.kind {
            Kind::Keys => Fetch::key_set(&self.url),
            Kind::Ranges => Fetch::page(&self.url),
        }
    }

    pub(super) fn read(&self, body: &[u8]) -> Result<Content, Box<dyn Error + Send + Sync>> {
        if self.kind == Kind::Keys {
            return Ok(Content::Keys(parse_key_set(body)?));
        }
        let mut list = parse_list(body, self.url.split_once('#').map(|(_, service)| service))?;
        // So that a list in another order is the same version.
        list.sort_unstable();
        list.dedup();
        RangeSet::new(&list)?;
        Ok(Content::Ranges(list))
    }
}

/// For logs and metrics. A query may hold a token, so a hash stands for it.
impl fmt::Display for SourceId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.url.split_once('?') {
            Some((url, query)) => write!(f, "{url}?{:08x}", hash_of(&query) >> 32),
            None => f.write_str(&self.url),
        }
    }
}

/// The same on every replica, and after a restart.
pub(crate) fn hash_of(value: &impl Serialize) -> u64 {
    let digest = Sha256::digest(serde_json::to_vec(value).unwrap_or_default());
    digest.iter().take(8).fold(0, |hash, &byte| hash << 8 | u64::from(byte))
}

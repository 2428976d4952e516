//! A signer's identity: the URL of its key set, normalised.

use std::fmt;
use std::str::FromStr;
use std::sync::Arc;

use fluent_uri::Uri;
use fluent_uri::component::Host;
use serde::{Deserialize, Serialize};

use crate::name::is_dns_name;

/// Where an origin keeps its key set.
pub const DIRECTORY_PATH: &str = "/.well-known/http-message-signatures-directory";

/// Real ones are under 150 bytes.
const MAX_URL_BYTES: usize = 512;

/// The URL of a key set. An origin means its well-known directory. Any other URL is itself the key
/// set, and never has its origin's identity.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(try_from = "String")]
pub struct Signer(Arc<str>);

#[derive(Debug, thiserror::Error)]
#[error(
    "{0:?} is not an https:// URL without user, query or fragment, of at most {MAX_URL_BYTES} bytes"
)]
pub struct SignerError(String);

impl Signer {
    pub fn parse(url: &str) -> Option<Self> {
        let url = Uri::parse(Some(url).filter(|url| url.len() <= MAX_URL_BYTES)?).ok()?.normalize();
        let authority = url.authority()?;
        let has_host = match authority.host_parsed() {
            Host::RegName(name) => is_dns_name(name.as_str().as_bytes(), b""),
            Host::IpvFuture { .. } => false,
            _ => true,
        };
        let extras = authority.has_userinfo() || url.has_query() || url.has_fragment();
        if url.scheme().as_str() != "https" || !has_host || extras {
            return None;
        }
        let port = authority.port_to_u16().ok()?.filter(|&port| port != 443);
        let port = port.map(|port| format!(":{port}")).unwrap_or_default();
        let path =
            Some(url.path().as_str()).filter(|path| path.len() > 1).unwrap_or(DIRECTORY_PATH);
        Some(Self(format!("https://{}{port}{path}", authority.host()).into()))
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// The shortest spelling, which is what agents send: the origin, for a well-known directory.
    pub fn short(&self) -> &str {
        let origin = self.0.strip_suffix(DIRECTORY_PATH);
        origin.filter(|origin| origin.matches('/').count() == 2).unwrap_or(&self.0)
    }
}

impl FromStr for Signer {
    type Err = SignerError;

    fn from_str(url: &str) -> Result<Self, Self::Err> {
        Self::parse(url.trim()).ok_or_else(|| SignerError(url.into()))
    }
}

impl TryFrom<String> for Signer {
    type Error = SignerError;

    fn try_from(url: String) -> Result<Self, Self::Error> {
        url.parse()
    }
}

impl fmt::Display for Signer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn spellings_of_an_origin_are_one_signer() {
        let directory = format!("https://bots.example{DIRECTORY_PATH}");
        for url in [
            "https://bots.example",
            "HTTPS://Bots.Example:443/",
            "https://bots.example:",
            &directory,
        ] {
            let signer = Signer::parse(url).unwrap();
            assert_eq!((signer.as_str(), signer.short()), (&*directory, "https://bots.example"));
        }
    }

    #[test]
    fn any_other_url_is_its_own_signer() {
        let nested = format!("https://bots.example/user{DIRECTORY_PATH}");
        for url in ["https://bots.example/user/keys", "https://bots.example:8443/k", &nested] {
            assert_eq!(Signer::parse(url).unwrap().short(), url);
        }
    }

    #[test]
    fn unusable_urls_are_no_signer() {
        for url in [
            "http://bots.example",
            "https://user@bots.example",
            "https://bots.example/?q",
            "https://bots.example/#f",
            "https://bots.example:99999",
            "https://bots.example\\@evil.example",
            "https://a%2Fb.example",
            "https:///keys",
            "bots.example",
        ] {
            assert_eq!(Signer::parse(url), None, "{url}");
        }
    }
}

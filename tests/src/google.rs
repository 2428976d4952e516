use std::net::{IpAddr, Ipv4Addr};
use std::time::{Duration, SystemTime};

use anyhow::Result;
use botauth_core::RequestBuf;
use botauth_signer::{Algorithm, PrivateKey, Profile};
use serde_json::json;

use crate::{Internet, Reply, Request};

const LISTS: &str = "https://developers.google.com/static/crawling/ipranges";

/// Outlasts any test, and a reader's tries at the demo's curl lines.
const SIGNATURE_LIFETIME: Duration = Duration::from_secs(3600);

/// Google, as the stand-in internet plays it: at its real URLs, with a throwaway key and addresses
/// that are reserved for documentation.
pub struct Google {
    key: PrivateKey,
}

impl Google {
    pub const DIRECTORY: &str =
        "https://agent.bot.goog/.well-known/http-message-signatures-directory";
    pub const AGENT: &str = "Mozilla/5.0 (X11; Linux x86_64) AppleWebKit/537.36 (KHTML, like Gecko; \
                             compatible; Google-Agent) Chrome/141.0.0.0 Safari/537.36";
    pub const GOOGLEBOT: &str =
        "Mozilla/5.0 (compatible; Googlebot/2.1; +http://www.google.com/bot.html)";

    /// In Google-Agent's list.
    pub const AGENT_ADDRESS: IpAddr = IpAddr::V4(Ipv4Addr::new(192, 0, 2, 10));
    /// In Googlebot's list.
    pub const GOOGLEBOT_LISTED: IpAddr = IpAddr::V4(Ipv4Addr::new(192, 0, 2, 70));
    /// In no list, but DNS confirms it as Googlebot.
    pub const GOOGLEBOT_BY_DNS: IpAddr = IpAddr::V4(Ipv4Addr::new(198, 51, 100, 20));
    /// Nothing to do with Google.
    pub const STRANGER: IpAddr = IpAddr::V4(Ipv4Addr::new(203, 0, 113, 66));

    /// Publishes the key directory, the lists and the DNS records. Start the service afterwards.
    pub fn play(internet: &Internet) -> Result<Self> {
        let google = Self { key: PrivateKey::generate(Algorithm::Ed25519)?.with_short_kid() };
        internet.web.set(Self::DIRECTORY, google.directory());
        for (list, range) in
            [("user-triggered-agents", "192.0.2.0/27"), ("common-crawlers", "192.0.2.64/27")]
        {
            let reply = Reply::json(&json!({"prefixes": [{"ipv4Prefix": range}]}));
            internet.web.set(&format!("{LISTS}/{list}.json"), reply);
        }
        internet.dns.confirm(Self::GOOGLEBOT_BY_DNS, "crawl-198-51-100-20.googlebot.com")?;
        Ok(google)
    }

    pub fn key(&self) -> &PrivateKey {
        &self.key
    }

    /// What [`Google::DIRECTORY`] answers at first.
    pub fn directory(&self) -> Reply {
        Reply::ok(PrivateKey::key_set([&self.key]).to_string())
            .header("content-type", "application/http-message-signatures-directory+json")
            .header("cache-control", "public, max-age=3600")
    }

    /// The three signature headers, in Google's shape, for a request to example.com.
    pub fn signature(&self, method: &str, target: &str) -> Result<Vec<(String, String)>> {
        let mut request = RequestBuf::new(method, "example.com", target);
        let profile = Profile { lifetime: SIGNATURE_LIFETIME, ..Profile::google() };
        profile.sign(&self.key, &mut request, SystemTime::now().into())?;
        let text = |(name, value)| Ok((name, String::from_utf8(value)?));
        request.fields.into_iter().map(text).collect()
    }

    /// A signed Google-Agent request. It comes from a stranger's address, so that only the
    /// signature can prove it.
    pub fn signed(&self, method: &str, target: &str) -> Result<Request> {
        let request = Request::new(method, target).header("user-agent", Self::AGENT);
        Ok(request.headers(self.signature(method, target)?).client(Self::STRANGER))
    }
}

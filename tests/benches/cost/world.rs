//! The evidence, configs and requests that every part shares.

use std::net::{IpAddr, Ipv4Addr};
use std::time::SystemTime;

use anyhow::{Context, Result};
use botauth_core::catalog::Catalog;
use botauth_core::signature::DIRECTORY_PATH;
use botauth_core::{RequestBuf, Timestamp};
use botauth_signer::{Algorithm, GOOGLE_AGENT, PrivateKey, Profile};
use botauth_tests::{Internet, Reply, Request};
use serde_json::{Value, json};

pub const IN_RANGE: IpAddr = IpAddr::V4(Ipv4Addr::new(66, 249, 66, 1));
pub const IN_DNS: IpAddr = IpAddr::V4(Ipv4Addr::new(198, 51, 100, 7));
pub const ELSEWHERE: IpAddr = IpAddr::V4(Ipv4Addr::new(203, 0, 113, 9));

pub const GOOGLEBOT: &str = "Mozilla/5.0 AppleWebKit/537.36 (KHTML, like Gecko; compatible; Googlebot/2.1; +http://www.google.com/bot.html) Chrome/138.0.0.0 Safari/537.36";
pub const AGENT: &str = "Mozilla/5.0 (X11; Linux x86_64) AppleWebKit/537.36 (KHTML, like Gecko; compatible; Google-Agent) Chrome/138.0.0.0 Safari/537.36";
pub const CHROME: &str = "Mozilla/5.0 (Macintosh; Intel Mac OS X 10_15_7) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/138.0.0.0 Safari/537.36";

/// The listed signer of the many keys, and of the other algorithms.
pub const PARTNER: &str = "https://chatgpt.com";
const LONG_LIST: &str = "https://developers.google.com/long.json";
/// As many as Googlebot's real list has.
const PREFIXES: u32 = 320;

pub struct World {
    pub internet: Internet,
    pub catalog: Catalog,
    pub google_key: PrivateKey,
    /// A hundred Ed25519 keys.
    pub many_keys: Vec<PrivateKey>,
    /// One key of each other algorithm.
    pub other_keys: Vec<PrivateKey>,
}

impl World {
    pub fn new() -> Result<Self> {
        let derive = |(algorithm, n)| PrivateKey::derive(algorithm, &format!("bench {n}"));
        let others =
            [Algorithm::EcdsaP256, Algorithm::EcdsaP384, Algorithm::RsaPss, Algorithm::RsaV15];
        let world = Self {
            internet: Internet::start()?,
            catalog: Catalog::new(Vec::new())?,
            google_key: PrivateKey::derive(Algorithm::Ed25519, "bench")?.with_short_kid(),
            many_keys: (0..100)
                .map(|n| derive((Algorithm::Ed25519, n)))
                .collect::<Result<_, _>>()?,
            other_keys: others.into_iter().zip(0..).map(derive).collect::<Result<_, _>>()?,
        };
        let web = &world.internet.web;
        world.publish(GOOGLE_AGENT, PrivateKey::key_set([&world.google_key]));
        world
            .publish(PARTNER, PrivateKey::key_set(world.many_keys.iter().chain(&world.other_keys)));
        world.catalog.lists().iter().for_each(|url| web.set(url, list(PREFIXES)));
        web.set(LONG_LIST, list(10 * PREFIXES));
        world.internet.dns.set_ttl(86_400);
        world.internet.dns.confirm(IN_DNS, "crawl-198-51-100-7.googlebot.com")?;
        Ok(world)
    }

    fn publish(&self, origin: &str, keys: Value) {
        self.internet.web.set(&format!("{origin}{DIRECTORY_PATH}"), Reply::json(&keys));
    }

    /// A site's config with `times` as many bots, rules and Googlebot prefixes as the usual one.
    pub fn config(&self, times: usize) -> Result<Value> {
        let more_bots = (0..(times - 1) * self.catalog.bots().len()).map(|n| {
            // Each starts like a real token, so that the matcher cannot reject it at its first letter.
            let like = self.catalog.bots()[n % self.catalog.bots().len()]
                .id
                .get(..4)
                .context("a short id")?;
            let token = format!("{like}{:x}Bot", n.wrapping_mul(2_654_435_761) % 0xff_ffff);
            Ok(json!({"id": format!("bot-{n}"), "user_agents": token, "ranges": "192.0.2.0/24"}))
        });
        let mut bots: Vec<_> = more_bots.collect::<Result<_>>()?;
        if times > 1 {
            bots.push(json!({"id": "googlebot", "ranges": LONG_LIST}));
        }
        // No timed request matches these, so each is tried against them all.
        let more_rules = (1..times).flat_map(|n| {
            [
                json!({"bot": format!("bot-{n}"), "proof": "signature", "action": "allow"}),
                json!({"bot": format!("bot-{}", n + 10), "action": "allow"}),
                json!({"status": "unverified", "host": format!("www{n}.example.com"), "action": "deny"}),
                json!({"category": "ai-training", "path": format!("/docs{n}"), "action": "deny"}),
                json!({"category": "seo", "action": "limit", "per_minute": n}),
                json!({"path": format!("/private{n}"), "action": "deny"}),
            ]
        });
        let rules = [
            json!({"name": "signed-google", "bot": "google-agent", "proof": "signature", "action": "allow"}),
            json!({"name": "google", "bot": "google-agent", "action": "allow"}),
            json!({"status": ["spoofed", "invalid"], "action": "deny"}),
            json!({"category": "ai-training", "action": "deny"}),
            json!({"category": "seo", "action": "limit", "per_minute": 60}),
            json!({"name": "agents-only", "path": "/agent-api", "action": "deny"}),
        ];
        let rules: Vec<_> = more_rules.chain(rules).collect();
        Ok(
            json!({"hosts": ["example.com"], "client_address": "connection", "bots": bots, "rules": rules}),
        )
    }

    /// A Google-Agent request whose signature, with its random nonce, is like no other.
    pub fn signed_by_google(&self, n: usize) -> Result<RequestBuf> {
        signed(&Profile::google(), &self.google_key, bot_request(AGENT, n))
    }
}

/// A list in Google's format that holds [`IN_RANGE`].
fn list(prefixes: u32) -> Reply {
    let prefix = |n| json!({"ipv4Prefix": format!("{}/27", Ipv4Addr::from(0x42f9_4200 + 64 * n))});
    Reply::json(&json!({"prefixes": (0..prefixes).map(prefix).collect::<Vec<_>>()}))
}

pub fn now() -> Timestamp {
    SystemTime::now().into()
}

pub fn bot_request(user_agent: &str, n: usize) -> RequestBuf {
    let mut request = RequestBuf::new("GET", "example.com", &format!("/articles/{n}?ref=home"));
    request.push("user-agent", user_agent);
    request.push("accept", "text/html,application/xhtml+xml,application/xml;q=0.9,*/*;q=0.8");
    request.push("accept-encoding", "gzip, deflate, br");
    request
}

/// What a browser sends for a page.
pub fn visitor_request(n: usize) -> RequestBuf {
    let mut request = bot_request(CHROME, n);
    for (name, value) in [
        ("accept-language", "en-GB,en;q=0.9"),
        ("referer", "https://example.com/"),
        ("sec-ch-ua", r#""Not)A;Brand";v="8", "Chromium";v="138", "Google Chrome";v="138""#),
        ("sec-ch-ua-mobile", "?0"),
        ("sec-ch-ua-platform", r#""macOS""#),
        ("sec-fetch-dest", "document"),
        ("sec-fetch-mode", "navigate"),
        ("sec-fetch-site", "same-origin"),
        ("cookie", "session=4f1c2a9b7d3e4c5f8a6b0d1e2f3a4b5c; theme=dark"),
    ] {
        request.push(name, value);
    }
    request
}

pub fn signed(profile: &Profile, key: &PrivateKey, mut request: RequestBuf) -> Result<RequestBuf> {
    profile.sign(key, &mut request, now())?;
    Ok(request)
}

pub fn wire(request: &RequestBuf) -> Vec<u8> {
    let fields = request.fields.iter().map(|(name, value)| (name, value));
    Request::get(&request.target[..]).headers(fields).to_bytes()
}

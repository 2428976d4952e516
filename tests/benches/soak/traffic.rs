//! Each kind of request, and what may come of it.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};
use std::time::SystemTime;

use anyhow::{Result, ensure};
use botauth_core::RequestBuf;
use botauth_signer::{Algorithm, KeyId, PrivateKey, Profile};
use botauth_tests::{Connection, Google, Internet, Reply, Request};
use rand::{random, random_range};

/// Several times what a worker or the service holds, so that they keep evicting one another.
const DISCOVERED_SIGNERS: usize = 2000;
const DNS_CRAWLERS: u16 = 2000;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Kind {
    /// With a forged header of ours.
    Visitor,
    SignedAgent,
    ListedCrawler,
    DnsCrawler,
    DiscoveredSigner,
    /// Google's `keyid`, and another key's signature.
    ForgedSignature,
    /// Such a signature with some bytes of one header overwritten.
    JunkSignature,
    RandomKeyId,
    /// One that has no key set, or no address.
    RandomSigner,
    FakeCrawler,
}

/// In percent.
const MIX: [(Kind, usize); 10] = [
    (Kind::Visitor, 20),
    (Kind::SignedAgent, 10),
    (Kind::ListedCrawler, 3),
    (Kind::DnsCrawler, 3),
    (Kind::DiscoveredSigner, 2),
    (Kind::ForgedSignature, 7),
    (Kind::JunkSignature, 15),
    (Kind::RandomKeyId, 10),
    (Kind::RandomSigner, 5),
    (Kind::FakeCrawler, 25),
];

impl Kind {
    /// Steps through [`MIX`] by a stride that has no factor in common with 100, to interleave the kinds.
    pub fn of(number: usize) -> Self {
        let mut all = MIX.iter().flat_map(|&(kind, share)| std::iter::repeat_n(kind, share));
        all.nth(number * 37 % 100).unwrap_or(Self::Visitor)
    }

    /// A request that needs a lookup of its own may be `unavailable` in a flood.
    fn allows(self, outcome: &str) -> bool {
        let allowed: &[&str] = match self {
            Self::Visitor => &["200"],
            Self::SignedAgent => &["200 verified signature google-agent"],
            Self::ListedCrawler => &["200 verified ip-range googlebot"],
            Self::DnsCrawler => &["200 verified reverse-dns googlebot", "200 unavailable"],
            Self::DiscoveredSigner => &["200 verified signature", "200 unavailable"],
            Self::ForgedSignature => &["403 invalid"],
            Self::JunkSignature => &["403 invalid", "200 unverified", "200 unavailable", "200"],
            Self::RandomKeyId => &["200 unverified", "200 unavailable"],
            Self::RandomSigner => &["200 unavailable"],
            Self::FakeCrawler => &["403 spoofed", "200 unavailable"],
        };
        allowed.contains(&outcome)
    }
}

pub struct Traffic {
    google: Google,
    /// Each discovered signer's key, by its number.
    signers: Vec<PrivateKey>,
}

impl Traffic {
    pub fn new(internet: &Internet) -> Result<Self> {
        let signers = (0..DISCOVERED_SIGNERS).map(|number| {
            let key = PrivateKey::generate(Algorithm::Ed25519)?;
            internet.web.set(&signer_url(number), Reply::json(&PrivateKey::key_set([&key])));
            Ok(key)
        });
        for number in 0..DNS_CRAWLERS {
            internet.dns.confirm(crawler_address(number), &format!("c{number}.googlebot.com"))?;
        }
        Ok(Self { signers: signers.collect::<Result<_>>()?, google: Google::play(internet)? })
    }

    /// Sends one request. An outcome that its kind does not allow is an error.
    pub fn send(&self, kind: Kind, connection: &mut Connection) -> Result<String> {
        let number = random_range(..DISCOVERED_SIGNERS);
        let request = self.request(kind, number)?;
        let response = connection.send(&request)?;
        let (outcome, labels) =
            (response.outcome(&["status", "proof", "bot"])?, response.labels()?);
        let is_credited_wrongly = labels.get("signer").is_some_and(|signer| match kind {
            Kind::DiscoveredSigner => *signer != signer_url(number),
            _ => signer != Google::DIRECTORY,
        });
        ensure!(
            kind.allows(&outcome) && !is_credited_wrongly,
            "{kind:?} got {} {labels:?}:\n{}",
            response.status,
            request.to_bytes().escape_ascii()
        );
        Ok(outcome)
    }

    /// `signer` picks the stranger's key that signs it, where one does.
    fn request(&self, kind: Kind, signer: usize) -> Result<Request> {
        let (target, noise) = (format!("/{}", random::<u64>()), format!("{:x}", random::<u128>()));
        let (google, stranger) = (self.google.key(), &self.signers[signer]);
        let sign = |profile: Profile, key| {
            let mut request = RequestBuf::new("GET", "example.com", &target);
            profile.sign(key, &mut request, SystemTime::now().into()).map(|_| request.fields)
        };
        let forge = |key_id: &str| {
            sign(Profile { key_id: KeyId::Given(key_id.into()), ..Profile::google() }, stranger)
        };
        let line = |name: &str, value: &str| vec![(name.into(), value.into())];
        let fields = match kind {
            Kind::Visitor => line("x-botauth-status", "verified"),
            Kind::SignedAgent => sign(Profile::google(), google)?,
            Kind::ListedCrawler | Kind::DnsCrawler | Kind::FakeCrawler => {
                line("user-agent", Google::GOOGLEBOT)
            }
            Kind::DiscoveredSigner => sign(Profile::new(&signer_url(signer)), stranger)?,
            Kind::ForgedSignature => forge(google.kid())?,
            Kind::JunkSignature => spoil(forge(google.kid())?),
            Kind::RandomKeyId => forge(&noise)?,
            Kind::RandomSigner if random() => {
                sign(Profile::new(&format!("https://{noise}.example")), stranger)?
            }
            Kind::RandomSigner => sign(Profile::new(&signer_url(noise)), stranger)?,
        };
        let address = match kind {
            Kind::ListedCrawler => Google::GOOGLEBOT_LISTED,
            Kind::DnsCrawler => crawler_address(random_range(..DNS_CRAWLERS)),
            _ => random_address(),
        };
        Ok(Request::get(target).headers(fields).header("x-forwarded-for", address.to_string()))
    }
}

fn spoil(mut fields: Vec<(String, Vec<u8>)>) -> Vec<(String, Vec<u8>)> {
    let line = random_range(..fields.len());
    let value = &mut fields[line].1;
    for _ in 0..random_range(1..=4) {
        let at = random_range(..value.len());
        // Envoy itself refuses control characters.
        value[at] = if random() { random_range(0x20..0x7f) } else { random_range(0x80..=0xff) };
    }
    fields
}

fn signer_url(name: impl std::fmt::Display) -> String {
    format!("https://signers.example/{name}")
}

fn crawler_address(number: u16) -> IpAddr {
    Ipv6Addr::new(0x2001, 0xdb8, 0, 0, 0, 0, 0, number).into()
}

/// From the ranges for benchmarks and for documentation.
fn random_address() -> IpAddr {
    match random() {
        true => Ipv4Addr::new(198, random_range(18..=19), random(), random()).into(),
        false => Ipv6Addr::new(0x2001, 0xdb8, random(), 1, 0, 0, random(), random()).into(),
    }
}

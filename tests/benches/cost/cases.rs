//! The kinds of request that are timed in Envoy.

use std::net::IpAddr;

use anyhow::Result;
use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use botauth_core::RequestBuf;
use botauth_signer::{Algorithm, Profile};
use ed25519_dalek::{Signer, SigningKey};
use serde_json::{Value, json};

use crate::world::{
    AGENT, CHROME, ELSEWHERE, GOOGLEBOT, IN_DNS, IN_RANGE, PARTNER, World, bot_request, now,
    signed, visitor_request,
};

/// The listeners, in order.
#[derive(Clone, Copy, PartialEq)]
pub enum Filter {
    None,
    JwtAuthn,
    Botauth,
    /// With ten times the catalog, rules and prefixes.
    BotauthLarge,
    /// A module that makes the filter's calls to Envoy, and does no work.
    VisitorFloor,
    CrawlerFloor,
}

#[derive(Clone, Copy)]
pub enum Expect {
    /// 200, from a filter that is not ours.
    Passed,
    Visitor,
    Verified(&'static str),
    /// Refused with 403.
    Forged,
}

type Make<'w> = Box<dyn Fn(usize) -> Result<RequestBuf> + 'w>;

pub struct Case<'w> {
    pub name: String,
    pub filters: &'static [Filter],
    pub client: IpAddr,
    /// In each round.
    pub requests: usize,
    pub make: Make<'w>,
    pub expect: Expect,
    /// What it must reach, and the aim, in units of what `jwt_authn` adds.
    pub target: Option<(f64, f64)>,
}

impl<'w> Case<'w> {
    fn new(
        name: &str,
        requests: usize,
        expect: Expect,
        make: impl Fn(usize) -> Result<RequestBuf> + 'w,
    ) -> Self {
        let (name, make) = (name.into(), Box::new(make));
        Self {
            name,
            filters: &[Filter::Botauth],
            client: ELSEWHERE,
            requests,
            make,
            expect,
            target: None,
        }
    }

    fn aiming(self, must: f64, aim: f64) -> Self {
        Self {
            filters: &[Filter::Botauth, Filter::BotauthLarge],
            target: Some((must, aim)),
            ..self
        }
    }

    fn from(self, client: IpAddr) -> Self {
        Self { client, ..self }
    }
}

/// The first is the unit.
pub fn all(world: &World) -> Result<Vec<Case<'_>>> {
    let by_signature = Expect::Verified("signature");
    let repeated = world.signed_by_google(0)?;
    let googlebot = |n| Ok(bot_request(GOOGLEBOT, n));
    let visitor = |n| Ok(visitor_request(n));
    let forged = |signatures: usize| {
        move |n| {
            let mut request = bot_request(AGENT, n);
            for label in ["g", "h", "i"].into_iter().take(signatures) {
                request = signed(
                    &Profile { label: label.into(), ..Profile::google() },
                    &world.google_key,
                    request,
                )?;
            }
            request.target.push(b'x');
            Ok(request)
        }
    };
    let partner = |key, n| signed(&Profile::new(PARTNER), key, bot_request(CHROME, n));
    let with_long = |name, mut request: RequestBuf| {
        request.push(name, "Mozilla/5.0 Google like Gecko; ".repeat((59 << 10) / 31));
        request
    };
    let mut cases = vec![
        Case {
            filters: &[Filter::JwtAuthn],
            ..Case::new("jwt_authn, EdDSA token", 4000, Expect::Passed, with_token)
        },
        Case {
            filters: &[Filter::VisitorFloor],
            ..Case::new("Idle Wasm, a visitor's calls", 8000, Expect::Passed, visitor)
        },
        Case {
            filters: &[Filter::CrawlerFloor],
            ..Case::new("Idle Wasm, a crawler's calls", 8000, Expect::Passed, googlebot)
                .from(IN_RANGE)
        },
        Case::new("Fresh Ed25519 signature", 4000, by_signature, |n| world.signed_by_google(n))
            .aiming(0.75, 0.5),
        Case::new("Repeated signature", 8000, by_signature, move |_| Ok(repeated.clone()))
            .aiming(0.25, 0.15),
        Case::new("Crawler by range", 8000, Expect::Verified("ip_range"), googlebot)
            .from(IN_RANGE)
            .aiming(0.15, 0.1),
        Case::new("Crawler by cached DNS", 8000, Expect::Verified("reverse_dns"), googlebot)
            .from(IN_DNS)
            .aiming(0.15, 0.1),
        Case::new("Ordinary visitor", 8000, Expect::Visitor, visitor).aiming(0.09, 0.06),
        Case::new("Forged signature (403)", 2000, Expect::Forged, forged(1)),
        Case::new("Three forged signatures (403)", 1000, Expect::Forged, forged(3)),
        Case::new("100 keys in turn", 2000, by_signature, move |n| {
            partner(&world.many_keys[n % 100], n)
        }),
        Case::new("60 KiB cookie", 300, Expect::Visitor, move |n| {
            Ok(with_long("cookie", bot_request(CHROME, n)))
        }),
        Case::new("60 KiB User-Agent", 300, Expect::Visitor, move |n| {
            Ok(with_long("user-agent", bot_request(CHROME, n)))
        }),
    ];
    for key in &world.other_keys {
        let requests = if key.algorithm() == Algorithm::EcdsaP256 { 300 } else { 100 };
        cases.push(Case::new(
            &format!("Fresh {}", key.algorithm()),
            requests,
            by_signature,
            move |n| partner(key, n),
        ));
    }
    Ok(cases)
}

fn token_key() -> SigningKey {
    SigningKey::from_bytes(&[7; 32])
}

fn with_token(n: usize) -> Result<RequestBuf> {
    let claims = json!({"iss": "bench", "sub": n.to_string(), "exp": now().as_secs() + 300});
    let parts = [json!({"alg": "EdDSA", "typ": "JWT"}), claims];
    let signed = parts.map(|part| URL_SAFE_NO_PAD.encode(part.to_string())).join(".");
    let signature = URL_SAFE_NO_PAD.encode(token_key().sign(signed.as_bytes()).to_bytes());
    let mut request = bot_request(AGENT, n);
    request.push("authorization", format!("Bearer {signed}.{signature}"));
    Ok(request)
}

/// Envoy's native filter, refusing any request without a good token.
pub fn jwt_authn() -> Value {
    let x = URL_SAFE_NO_PAD.encode(token_key().verifying_key());
    let keys = json!({"keys": [{"kty": "OKP", "crv": "Ed25519", "alg": "EdDSA", "x": x}]});
    json!({
        "name": "envoy.filters.http.jwt_authn",
        "typed_config": {
            "@type": "type.googleapis.com/envoy.extensions.filters.http.jwt_authn.v3.JwtAuthentication",
            "providers": {"bench": {"issuer": "bench", "local_jwks": {"inline_string": keys.to_string()}}},
            "rules": [{"match": {"prefix": "/"}, "requires": {"provider_name": "bench"}}],
        },
    })
}

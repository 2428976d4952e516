//! A whole request through the verifier: signature headers, User-Agent, host, path and rules.
//!
//! The input is lines of `name: value`. `@method`, `@target` and `@source` set those parts. No
//! fuzzer finds a valid signature, so `@sign: INPUT` signs the request as it stands at that line,
//! and later lines may spoil it.

#![no_main]

use std::cell::RefCell;
use std::sync::{Arc, LazyLock};

use botauth_core::verifier::{Claims, Event};
use botauth_core::{
    Config, Inquiry, Peer, Proof, RequestBuf, Service, Site, Status, Timestamp, Verifier,
};
use botauth_signer::{Algorithm, PrivateKey, sign_input};
use serde_json::json;

const NOW: Timestamp = Timestamp::from_secs(1000);
/// One more than are judged. Signing is slow.
const MAX_SIGNED: usize = 4;

static KEY: LazyLock<PrivateKey> = LazyLock::new(|| key(Algorithm::Ed25519, "k"));

thread_local! {
    /// It outlives each input, so that its memory of good signatures is put to the test too.
    static VERIFIER: RefCell<Verifier> = Verifier::new(site(), Service::Absent).into();
}

fn key(algorithm: Algorithm, name: &str) -> PrivateKey {
    PrivateKey::derive(algorithm, name).unwrap().with_kid(name)
}

fn site() -> Arc<Site> {
    let others = [(Algorithm::Ed25519, "k2"), (Algorithm::EcdsaP256, "p256")];
    let others = others.map(|(algorithm, name)| key(algorithm, name).public_jwk().clone());
    let config = json!({
        "hosts": ["example.com", "*.example.com", "[::1]"],
        "client_address": "connection",
        "discover": true,
        "bots": [
            {"id": "a", "user_agents": "ABot", "signature_agents": "https://a.example",
             "keys": [KEY.public_jwk()], "ranges": ["192.0.2.0/24", "2001:db8::/32"]},
            {"id": "b", "user_agents": "BBot", "signature_agents": "https://b.example/keys",
             "keys": others, "ranges": "198.51.100.0/24"},
        ],
        "rules": [
            {"name": "once", "bot": "a", "path": "/pay", "single_use": true, "action": "allow"},
            {"name": "open", "host": "w*.example.com", "path": "/api/open", "action": "allow"},
            {"path": ["/api", "/caf%C3%A9"], "action": "deny"},
            {"status": "invalid", "action": "deny"},
            {"category": "search", "action": "limit", "per_minute": 1},
        ],
    });
    let config = Config::from_json(config.to_string().as_bytes()).unwrap();
    Site::new(config).unwrap().into()
}

/// The request, its peer, and each base that was signed.
fn read(input: &[u8]) -> (RequestBuf, Peer, Vec<String>) {
    let mut request = RequestBuf::new("GET", "example.com", "/");
    let (mut peer, mut bases) = (Peer::Unknown, Vec::new());
    for line in input.split(|&byte| byte == b'\n') {
        let Some(colon) = line.iter().position(|&byte| byte == b':') else { continue };
        let value = line[colon + 1..].trim_ascii_start();
        match &*String::from_utf8_lossy(&line[..colon]) {
            "@method" => request.method = value.into(),
            "@target" => request.target = value.into(),
            "@source" => peer = Peer::from_source_address(value),
            "@sign" if bases.len() < MAX_SIGNED => {
                bases.extend(sign_input(&KEY, &mut request, &String::from_utf8_lossy(value)));
            }
            name => request.push(name, value),
        }
    }
    (request, peer, bases)
}

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let (request, peer, signed) = read(input);
    let request = request.view();
    let (decision, inquiry) = VERIFIER.with_borrow_mut(|verifier| {
        let claims = Claims::of(verifier.site(), &request);
        let mut inquiry = Inquiry::new(verifier.site(), claims, peer, NOW).explained();
        let decision = verifier.judge(&mut inquiry, &request, NOW);
        (decision.expect("with no service, nothing waits"), inquiry)
    });

    let labels = decision.labels(peer.address());
    assert_eq!(labels.proof.is_some(), decision.verdict.status == Status::Verified);
    if decision.verdict.proof == Some(Proof::Signature) {
        let base = inquiry.events().iter().rev().find_map(|event| match event {
            Event::Base(base) => Some(base),
            _ => None,
        });
        assert!(signed.contains(base.unwrap()), "a base that was never signed verified");
        assert_eq!(labels.bot, Some("a"), "the key was credited to another signer");
    }
    let refusal = decision.refusal().map(|refusal| refusal.headers).unwrap_or_default();
    for (name, value) in labels.headers().chain(refusal.iter().map(|(name, it)| (*name, &**it))) {
        let is_printable = value.bytes().all(|byte| (b' '..=b'~').contains(&byte));
        assert!(is_printable && !value.is_empty(), "{name}: {value:?}");
    }
});

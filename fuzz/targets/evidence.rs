//! Key sets, trust files, and both directions of the service's protocol.
//!
//! Each line of the input is also one answer of the service, or a number of seconds to let pass.

#![no_main]

use std::sync::{Arc, LazyLock};
use std::time::Duration;

use botauth_core::evidence::protocol::{Answer, Failure, Lookup};
use botauth_core::key::{KeySet, parse_key_set};
use botauth_core::policy::TrustFile;
use botauth_core::verifier::Claims;
use botauth_core::{Config, Inquiry, Peer, Proof, RequestBuf, Service, Site, Timestamp, Verifier};

/// A request asks for each thing once or twice. More would mean that some answers make it loop.
const MAX_LOOKUPS: usize = 64;

static SITE: LazyLock<Arc<Site>> = LazyLock::new(|| {
    let config = br#"{
        "hosts": "*", "client_address": "connection", "discover": true,
        "bots": [{"id": "a", "user_agents": "ABot", "signature_agents": "https://a.example",
                  "ranges": "https://a.example/ranges", "dns": "*.a.example"}],
        "rules": [{"trust": "low", "action": "deny"}, {"bot": "a", "action": "limit", "per_minute": 1}]
    }"#;
    Site::new(Config::from_json(config).unwrap()).unwrap().into()
});

/// With Ed25519, R is the neutral point and S is zero. That holds for every message under a key of
/// small order, and under no sound key.
fn forged_request(agent: &str, now: Timestamp) -> RequestBuf {
    let mut request = RequestBuf::new("GET", "example.com", "/");
    let times = format!("created={0};expires={0}", now.as_secs());
    let input =
        format!(r#"s=("@authority" "signature-agent");{times};keyid="k";tag="web-bot-auth""#);
    request.push("user-agent", "ABot");
    request.push("signature-agent", agent);
    request.push("signature-input", input);
    request.push("signature", format!("s=:AQ{}==:", "A".repeat(84)));
    request
}

fn judge_on_answers(input: &[u8]) {
    let mut verifier = Verifier::new(SITE.clone(), Service::Present);
    let mut lines = input.split(|&byte| byte == b'\n').peekable();
    let mut now = Timestamp::from_secs(1000);
    for agent in ["https://a.example", "https://a.example", "https://discovered.example"] {
        let request = forged_request(agent, now);
        let (request, peer) = (request.view(), Peer::from_source_address(b"192.0.2.1:1"));
        let mut inquiry = Inquiry::new(&SITE, Claims::of(&SITE, &request), peer, now);
        let mut lookups = 0;
        verifier.refresh(now);
        let decision = verifier.judge_with(&mut inquiry, &request, now, |_| {
            lookups += 1;
            assert!(lookups <= MAX_LOOKUPS, "the request never stops asking");
            let answer = lines.next().and_then(|line| serde_json::from_slice(line).ok());
            answer.unwrap_or(Answer::Failed(Failure::Service))
        });
        assert_ne!(decision.verdict.proof, Some(Proof::Signature));
        let seconds = lines.next_if_map(|line| serde_json::from_slice::<u32>(line).or(Err(line)));
        now = now + Duration::from_secs(seconds.unwrap_or(0).into());
    }
}

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    if let Ok(jwks) = parse_key_set(input) {
        let keys = KeySet::new(&jwks);
        for key in keys.keys().iter().flatten() {
            assert!(keys.named(key.thumbprint()).next().is_some());
        }
        // One odd key must not keep the whole set from reaching a worker.
        let sent = serde_json::to_vec(&jwks).unwrap();
        let received: Vec<_> = serde_json::from_slice(&sent).unwrap();
        assert_eq!(KeySet::new(&received).keys().len(), keys.keys().len());
    }
    if let Ok(lookup) = serde_json::from_slice::<Lookup>(input) {
        let sent = serde_json::to_vec(&lookup).unwrap();
        serde_json::from_slice::<Lookup>(&sent).unwrap();
    }
    let _ = TrustFile::from_json(input);
    judge_on_answers(input);
});

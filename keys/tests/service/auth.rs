//! `/auth` on the real binary.

use std::fs;
use std::time::SystemTime;

use botauth_core::RequestBuf;
use botauth_signer::{Algorithm, PrivateKey, Profile};
use botauth_tests::{Internet, Reply, Request, Response, Service};
use serde_json::json;

use crate::world::*;

const FORWARDED: [(&str, &str); 4] = [
    ("X-Forwarded-Method", "POST"),
    ("X-Forwarded-Host", "shop.example"),
    ("X-Forwarded-Uri", "/cart?id=1"),
    ("X-Forwarded-For", "198.51.100.9"),
];

fn start(rules: serde_json::Value) -> (Internet, Service) {
    let (internet, config) = (internet(), tempfile::NamedTempFile::new().unwrap());
    internet.web.set(LIST, Reply::ok("192.0.2.0/24"));
    let bots = json!([
        {"id": "partner", "user_agents": "PartnerBot", "signature_agents": DIRECTORY, "ranges": LIST},
        {"id": "offline", "user_agents": "OfflineBot", "ranges": "https://bots.example/gone"},
    ]);
    let site = json!({
        "hosts": "shop.example", "client_address": "connection", "timeout_ms": 60_000,
        "bots": bots, "rules": rules,
    });
    fs::write(&config, site.to_string()).unwrap();
    let service = Service::start_with(&internet, |it| it.env("BOTAUTH_CONFIG", config.path()));
    (internet, service.unwrap())
}

fn ask(service: &Service, user_agent: &str, forwarded_for: &str) -> Response {
    let request = Request::new("PUT", "/auth?from=gateway").headers(FORWARDED);
    let request = request.header("x-forwarded-for", forwarded_for).header("user-agent", user_agent);
    request.header("x-botauth-status", "verified").send(service.addr()).unwrap()
}

#[test]
fn the_last_forwarded_address_is_judged() {
    let (_internet, service) = start(json!([]));
    for (forwarded_for, status) in [
        ("192.0.2.7", "verified"),
        ("junk, 203.0.113.1,192.0.2.7:4711", "verified"),
        ("[::ffff:192.0.2.7]", "verified"),
        ("192.0.2.7, 203.0.113.1", "spoofed"),
        ("192.0.2.7, unix:", "unavailable"),
    ] {
        let response = ask(&service, "PartnerBot", forwarded_for);
        assert_eq!(
            (response.status, response.header("x-botauth-status")),
            (200, Some(status)),
            "{forwarded_for}"
        );
    }
    let visitor = ask(&service, "Firefox", "192.0.2.7");
    assert_eq!((visitor.status, visitor.header("x-botauth-status")), (200, None));
    assert_mentions(&service.metrics().unwrap(), r#"{status="verified",action="allow"} 3"#);
}

#[test]
fn the_path_alone_selects_a_variant() {
    let (_internet, service) = start(json!([]));
    for (path, forged, answer) in [
        ("/auth/hops/1", "x-botauth-new", (200, Some("verified"))),
        ("/auth/hops/2", "x-botauth-new", (200, Some("unavailable"))),
        ("/auth?/hops/1", "x-botauth-new", (200, Some("spoofed"))),
        ("/auth/strict", "x-botauth-bot", (200, Some("spoofed"))),
        ("/auth/strict", "x-botauth-new", (409, Some("spoofed"))),
        ("/auth/hops/-1", "x-botauth-new", (404, None)),
    ] {
        let request = Request::get(path).headers(FORWARDED).header("user-agent", "PartnerBot");
        let request = request.header("x-forwarded-for", "192.0.2.7, 203.0.113.1");
        let response = request.header(forged, "1").send(service.addr()).unwrap();
        assert_eq!((response.status, response.header("x-botauth-status")), answer, "{path}");
    }
}

#[test]
fn each_refusal_keeps_its_status_and_headers() {
    let (_internet, service) = start(json!([
        {"status": "verified", "action": "limit", "per_minute": 1},
        {"path": "/cart", "action": "deny"},
    ]));
    for (user_agent, status, header) in [
        ("PartnerBot", 200, "x-botauth-bot"),
        ("PartnerBot", 429, "retry-after"),
        ("OfflineBot", 503, "retry-after"),
        ("Firefox", 403, "accept-signature"),
    ] {
        let response = ask(&service, user_agent, "192.0.2.7");
        assert_eq!(
            (response.status, response.header(header).is_some()),
            (status, true),
            "{user_agent}"
        );
    }
}

#[test]
fn a_signature_is_checked_against_the_forwarded_request() {
    let (internet, service) =
        start(json!([{"proof": "signature", "action": "allow", "single_use": true}]));
    let key = PrivateKey::derive(Algorithm::Ed25519, "partner").unwrap();
    internet.web.set(DIRECTORY, Reply::json(&PrivateKey::key_set([&key])));
    let mut signed = RequestBuf::new("POST", "shop.example", "/cart?id=1");
    Profile::new("https://bots.example").sign(&key, &mut signed, SystemTime::now().into()).unwrap();
    let request = Request::get("/auth").headers(FORWARDED).headers(signed.fields);

    let elsewhere =
        request.clone().header("x-forwarded-uri", "/admin").send(service.addr()).unwrap();
    assert_eq!(elsewhere.header("x-botauth-status"), Some("invalid"));
    assert_eq!(request.send(service.addr()).unwrap().header("x-botauth-signer"), Some(DIRECTORY));
    assert_eq!(request.send(service.addr()).unwrap().status, 429);
}

#[test]
fn a_missing_header_is_named() {
    let (_internet, service) = start(json!([]));
    for (missing, _) in FORWARDED {
        let others = FORWARDED.into_iter().filter(|(name, _)| *name != missing);
        let response = Request::get("/auth").headers(others).send(service.addr()).unwrap();
        assert_eq!(response.status, 400);
        assert_mentions(&response.text(), missing);
    }
    assert_eq!(service.process.log().matches("/auth was asked without").count(), 1);
}

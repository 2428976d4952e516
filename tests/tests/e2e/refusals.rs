//! What a refused client is told, and what the access log keeps.

use anyhow::Result;
use botauth_tests::{Envoy, Google, Request};
use serde_json::json;

use crate::world::World;

fn fake_googlebot(path: &str) -> Request {
    Request::get(path).header("user-agent", Google::GOOGLEBOT).client(Google::STRANGER)
}

#[test]
fn a_403_is_uncacheable_and_says_why_and_how_to_sign() -> Result<()> {
    let world = World::start()?;
    let envoy = Envoy::start(world.enforcing_site())?;
    // The first waits for evidence, and the second is refused from what the worker holds.
    for _ in 0..2 {
        let response = fake_googlebot("/").send(envoy.addr())?;
        assert_eq!(response.status, 403);
        assert_eq!(response.header("cache-control"), Some("no-store"));
        assert_eq!(response.header("x-botauth-status"), Some("spoofed"));
        let reason = response.header("x-botauth-reason");
        assert_eq!(reason, Some("address-not-in-ranges,dns-not-confirmed"));
        assert!(response.header("accept-signature").unwrap().contains(r#"tag="web-bot-auth""#));
    }
    assert_eq!(world.origin.count(), 0);
    Ok(())
}

#[test]
fn the_shipped_config_refuses_nothing_and_labels_what_it_would() -> Result<()> {
    let world = World::start()?;
    let envoy = Envoy::start(world.site())?;
    let verdict = fake_googlebot("/").send(envoy.addr())?.echo()?.verdict();
    assert_eq!((&*verdict["status"], &*verdict["action"]), ("spoofed", "would-deny"));
    Ok(())
}

#[test]
fn the_access_log_has_the_verdict_of_allowed_and_refused_requests() -> Result<()> {
    let world = World::start()?;
    let rules = json!([
        {"status": "spoofed", "action": "deny"},
        {"bot": "google-agent", "path": "/busy", "action": "limit", "per_minute": 1},
    ]);
    let envoy = Envoy::start(world.enforcing_site().set("rules", rules))?;

    let response = world.google.signed("POST", "/allowed")?.send(envoy.addr())?;
    let line = envoy.logged("/allowed")?;
    for (field, expected) in [
        ("client_address", json!(Google::STRANGER)),
        ("method", json!("POST")),
        ("authority", json!("example.com")),
        ("status", json!(200)),
        ("bytes", json!(response.body.len())),
        ("user_agent", json!(Google::AGENT)),
    ] {
        assert_eq!(line[field], expected, "{field}");
    }
    assert!(line["time"].as_str().unwrap().ends_with('Z'));
    let mut expected = json!(response.echo()?.verdict());
    expected["address"] = json!(Google::STRANGER);
    assert_eq!(envoy.logged_verdict("/allowed")?, expected);

    fake_googlebot("/refused").send(envoy.addr())?;
    assert_eq!(envoy.logged("/refused")?["status"], 403);
    let expected = json!({
        "status": "spoofed",
        "claim": "googlebot",
        "reason": "address-not-in-ranges,dns-not-confirmed",
        "action": "deny",
        "address": Google::STRANGER,
    });
    assert_eq!(envoy.logged_verdict("/refused")?, expected);

    world.google.signed("GET", "/busy/1")?.send(envoy.addr())?;
    let limited = world.google.signed("GET", "/busy/2")?.send(envoy.addr())?;
    assert_eq!(limited.status, 429);
    assert_eq!(envoy.logged("/busy/2")?["retry_after"], limited.header("retry-after").unwrap());
    Ok(())
}

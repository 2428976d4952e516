//! The filter's config, as Envoy hands it over.

use anyhow::Result;
use botauth_tests::{Envoy, Listener, Origin, Request};
use serde_json::json;

#[test]
fn a_struct_and_a_json_string_mean_the_same() -> Result<()> {
    let origin = Origin::start()?;
    // A Struct holds every number as a double.
    let config = json!({
        "hosts": ["example.com"],
        "client_address": "connection",
        "timeout_ms": 60_000,
        "bots": [{"id": "partner", "user_agents": ["PartnerBot"], "ranges": ["192.0.2.0/24"]}],
        "rules": [
            {"name": "slow", "path": "/search", "bot": "partner", "action": "limit", "per_minute": 1_000_000},
            {"name": "friend", "bot": "partner", "action": "allow"},
            {"action": "deny"},
        ],
    });
    let site = || Listener::new(origin.addr()).config(config.clone());
    let envoy = Envoy::builder().listeners([site(), site().config_as_string()]).start()?;
    for listener in [envoy.listener(0), envoy.listener(1)] {
        let partner = Request::get("/").header("user-agent", "PartnerBot/1.0");
        let verdict = partner.client("192.0.2.1".parse()?).send(listener)?.echo()?.verdict();
        assert_eq!((&*verdict["status"], &*verdict["rule"]), ("verified", "friend"));
        assert_eq!(Request::get("/").send(listener)?.status, 403);
    }
    Ok(())
}

#[test]
fn a_wrong_config_stops_the_start_and_names_the_key() -> Result<()> {
    let origin = Origin::start()?;
    let site = || Listener::new(origin.addr());
    let rule = json!([{"bot": "gogle-agent", "action": "allow"}]);
    for (site, words) in [
        (site().set("dryrun", true), &["dryrun", "dry_run"][..]),
        (site().set("timeout_ms", "soon").config_as_string(), &["timeout_ms"]),
        (site().set("rules", rule), &["rules[0].bot", "gogle-agent", "google-agent"]),
        (site().config(json!({"hosts": ["example.com"]})), &["client_address"]),
    ] {
        let failure = format!("{:#}", Envoy::start(site).err().expect("Envoy started"));
        let message = failure.lines().find(|line| line.contains("bad config")).expect(&failure);
        assert!(words.iter().all(|word| message.contains(word)), "{message}");
    }
    Ok(())
}

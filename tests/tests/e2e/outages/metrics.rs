//! The filter's metrics, and the alert rules that read them.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;

use anyhow::{Context, Result};
use botauth_signer::Profile;
use botauth_tests::{Google, Request, paths, wait_for};
use serde_json::{Value, json};

use super::gate::{Gate, googlebot, signed};
use crate::world::World;

/// Each sample of a Prometheus page: its name with its labels, and its value.
fn samples(page: &str) -> impl Iterator<Item = (&str, &str)> {
    page.lines().filter(|line| !line.starts_with('#')).filter_map(|line| line.rsplit_once(' '))
}

fn scrape(gate: &Gate) -> Result<String> {
    Ok(Request::get("/stats/prometheus").send(gate.envoy.admin())?.text())
}

#[test]
fn every_request_is_counted_under_fixed_names() -> Result<()> {
    let mut world = World::start()?;
    let rules = json!([
        {"status": ["spoofed", "invalid"], "action": "deny"},
        {"bot": "google-agent", "action": "limit", "per_minute": 1},
    ]);
    let mut gate = Gate::start(world.site().set("rules", rules))?;
    let stranger = signed(&Profile::new("https://stranger.example"), world.google.key(), "/")?;
    for request in [
        Request::get("/"),
        signed(&Profile::google(), world.google.key(), "/")?,
        stranger,
        googlebot(Google::GOOGLEBOT_LISTED),
        googlebot(Google::STRANGER),
    ] {
        gate.workers.iter_mut().try_for_each(|worker| worker.send(&request).map(drop))?;
    }
    world.service.process.kill()?;
    gate.expect(&googlebot(Google::GOOGLEBOT_BY_DNS), "200 unavailable service-unavailable")?;

    let expected = BTreeMap::from([
        ("requests", "12"),
        ("status_none", "2"),
        ("status_verified", "4"),
        ("status_unverified", "2"),
        ("status_spoofed", "2"),
        ("status_unavailable", "2"),
        ("proof_signature", "2"),
        ("proof_ip_range", "2"),
        ("reason_signer_not_listed", "2"),
        ("reason_address_not_in_ranges", "2"),
        ("reason_dns_not_confirmed", "2"),
        ("reason_service_unavailable", "2"),
        ("reason_rate_limited", "1"),
        ("action_allow", "9"),
        ("action_would_deny", "2"),
        ("action_would_limit", "1"),
        ("bot_google_agent_verified", "2"),
        ("bot_googlebot_verified", "2"),
        ("bot_googlebot_spoofed", "2"),
        ("bot_googlebot_unavailable", "2"),
    ]);
    // A worker hands over its counts one by one, and the bots' come last.
    wait_for("the last counts", || {
        let last = gate.envoy.stats("botauth.bot.googlebot.unavailable")?;
        Ok(last.into_values().find(|&count| count == 2))
    })?;
    let page = scrape(&gate)?;
    let mut found: BTreeMap<_, _> = samples(&page)
        .filter(|(_, value)| *value != "0")
        .filter_map(|(name, value)| {
            Some((name.strip_prefix("botauth_")?.strip_suffix("{}")?, value))
        })
        .collect();
    for unsteady in ["memory_bytes", "service_failures"] {
        found.remove(unsteady).with_context(|| format!("no {unsteady} in {found:?}"))?;
    }
    assert_eq!(found, expected);
    Ok(())
}

#[test]
fn the_alerts_read_only_metrics_and_labels_that_exist() -> Result<()> {
    let world = World::start()?;
    let mut gate = Gate::start(world.site())?;
    gate.warm(&world.google)?;
    wait_for("Googlebot's counters", || {
        Ok(gate.envoy.stats("botauth.bot.googlebot.unverified")?.into_keys().next())
    })?;
    let pages = scrape(&gate)? + &world.service.metrics()?;
    let exported: BTreeSet<_> = samples(&pages).flat_map(|(name, _)| words(name)).collect();

    let file = fs::read_to_string(paths::repository("envoy/alerts.yaml"))?;
    let alerts: Value = serde_saphyr::from_str(&file)?;
    for rule in alerts["groups"][0]["rules"].as_array().context("no rules")? {
        // None of the PromQL words that the rules use has an underscore, and every metric has.
        let words = words(rule["expr"].as_str().context("no expr")?);
        let names: Vec<_> = words.filter(|word| word.contains('_')).collect();
        assert!(!names.is_empty(), "{rule}");
        for name in names {
            assert!(
                exported.contains(name),
                "{} reads {name}, which is not exported",
                rule["alert"]
            );
        }
    }
    Ok(())
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|letter: char| !letter.is_ascii_alphanumeric() && letter != '_')
}

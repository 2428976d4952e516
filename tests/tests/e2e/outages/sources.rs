//! DNS and key directories fail, while the service is well.

use std::io::Write;
use std::net::{IpAddr, Ipv6Addr};
use std::sync::atomic::{AtomicU16, Ordering};
use std::time::Duration;

use anyhow::{Context, Result};
use botauth_core::key::MAX_KEY_SET_BYTES;
use botauth_signer::{PrivateKey, Profile};
use botauth_tests::{DnsFault, Google, Internet, Origin, Reply, Service};
use flate2::Compression;
use flate2::write::GzEncoder;
use serde_json::json;

use super::gate::{BY_DNS, Gate, SIGNED, TIMEOUT_MS, googlebot, new_key, signed};
use crate::world::World;

/// Longer than any test.
const AGES: Duration = Duration::from_secs(3600);

/// An address that DNS confirms as Googlebot, and that nobody has asked about.
pub fn new_crawler(world: &World) -> Result<IpAddr> {
    static NEXT: AtomicU16 = AtomicU16::new(1);
    let number = NEXT.fetch_add(1, Ordering::Relaxed);
    let address = Ipv6Addr::new(0x2001, 0xdb8, number, 0, 0, 0, 0, 1).into();
    world.internet.dns.confirm(address, &format!("crawl-{number}.googlebot.com"))?;
    Ok(address)
}

#[test]
fn failing_dns_refuses_nobody_and_proves_nobody() -> Result<()> {
    let world = World::start()?;
    let dns = &world.internet.dns;
    let mut gate = Gate::start(world.enforcing_site().set("timeout_ms", TIMEOUT_MS))?;
    gate.warm(&world.google)?;
    let mut crawlers = Vec::new();
    for fault in [DnsFault::ServFail, DnsFault::Refused, DnsFault::Slow(AGES), DnsFault::Silence] {
        dns.fail_all(fault);
        let crawler = googlebot(new_crawler(&world)?);
        gate.reach(&crawler, "200 unavailable dns-unavailable").context(format!("{fault:?}"))?;
        gate.expect_unharmed(&world.google)?;
        crawlers.push(crawler);
    }
    gate.expect_timeouts(|| Ok(googlebot(new_crawler(&world)?)))?;

    dns.heal();
    crawlers.iter().try_for_each(|crawler| gate.reach(crawler, BY_DNS))?;

    let names: Vec<_> = (0..500).map(|number| format!("fake-{number}.googlebot.com")).collect();
    dns.set_ptr(Google::STRANGER, &names)?;
    gate.reach(
        &googlebot(Google::STRANGER),
        "403 spoofed address-not-in-ranges,dns-not-confirmed",
    )?;
    let asked = dns.queries();
    let followed = names.iter().filter(|&name| asked.iter().any(|query| query.name == *name));
    assert_eq!(followed.count(), 4);
    gate.expect_unharmed(&world.google)
}

/// `text` and then a gigabyte of spaces, in about a megabyte.
fn gzip_bomb(text: &str) -> Result<Vec<u8>> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::default());
    encoder.write_all(text.as_bytes())?;
    let mut add_megabyte = || {
        encoder.write_all(&vec![b' '; 1 << 20])?;
        encoder.flush().map(|()| encoder.get_ref().len())
    };
    // The second block refers to nothing but spaces, so it can follow itself.
    let block = add_megabyte()?..add_megabyte()?;
    Ok([&encoder.get_ref()[..], &encoder.get_ref()[block].repeat(1024)].concat())
}

#[test]
fn a_failing_directory_costs_only_the_keys_that_are_not_held() -> Result<()> {
    const ELSEWHERE: &str = "https://partner.example/elsewhere";
    let (old, new) = (new_key()?, new_key()?);
    let (before, after) = (PrivateKey::key_set([&old]), PrivateKey::key_set([&old, &new]));
    // Each holds the new key, which would verify if the fault were overlooked.
    let faults = [
        ("down", Reply::status(503).body(after.to_string())),
        ("slow", Reply::json(&after).delay(AGES)),
        ("unending", Reply::json(&after).stall()),
        ("huge", Reply::ok(after.to_string() + &" ".repeat(8 * MAX_KEY_SET_BYTES))),
        ("redirect", Reply::status(302).header("location", ELSEWHERE)),
        ("bomb", Reply::ok(gzip_bomb(&after.to_string())?).header("content-encoding", "gzip")),
    ];
    let url = |state: &str, fault: &str| format!("https://partner.example/{state}/{fault}");
    let request = |state, fault, key| signed(&Profile::new(&url(state, fault)), key, "/");
    let both = |fault| ["warm", "cold"].map(|state| url(state, fault));
    let urls: Vec<_> = faults.iter().flat_map(|(fault, _)| both(fault)).collect();

    let internet = Internet::start()?;
    let google = Google::play(&internet)?;
    internet.web.set(ELSEWHERE, Reply::json(&after));
    let (service, origin) = (Service::start(&internet)?, Origin::start()?);
    let world = World { internet, google, service, origin };
    let web = &world.internet.web;
    let site = world.enforcing_site().set("timeout_ms", TIMEOUT_MS).set("discover", true);
    let mut gate =
        Gate::start(site.set("bots", json!([{"id": "partner", "signature_agents": urls}])))?;
    gate.warm(&world.google)?;

    for (fault, reply) in &faults {
        web.set(&url("warm", fault), Reply::json(&before));
        gate.reach(&request("warm", fault, &old)?, SIGNED)?;
        both(fault).iter().for_each(|url| web.set(url, reply.clone()));
    }
    // The first round starts every fetch, so that those that hang run out side by side.
    for (fault, _) in &faults {
        for state in ["warm", "cold"] {
            gate.workers[0].send(&request(state, fault, &new)?)?.echo()?;
        }
        gate.expect(&request("warm", fault, &old)?, SIGNED).context(*fault)?;
    }
    gate.expect_timeouts(|| {
        let key = new_key()?;
        web.set(&url("discovered", key.thumbprint()), Reply::hang());
        signed(&Profile::new(&url("discovered", key.thumbprint())), &key, "/")
    })?;
    for (fault, _) in &faults {
        for state in ["warm", "cold"] {
            let failed = "200 unavailable keys-unavailable";
            gate.reach(&request(state, fault, &new)?, failed).context(url(state, fault))?;
        }
        gate.expect(&request("warm", fault, &old)?, SIGNED).context(*fault)?;
        gate.expect_unharmed(&world.google)?;
    }
    assert_eq!(web.hits(ELSEWHERE), 0);
    let log = world.service.process.log();
    let is_cut_off = |line: &str| line.contains("cold/bomb") && line.contains("the body is over");
    assert!(log.lines().any(is_cut_off), "{log}");

    urls.iter().for_each(|url| web.set(url, Reply::json(&after)));
    for (fault, _) in &faults {
        for state in ["warm", "cold"] {
            gate.reach(&request(state, fault, &new)?, SIGNED).context(url(state, fault))?;
        }
    }
    Ok(())
}

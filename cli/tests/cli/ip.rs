use std::net::Ipv6Addr;

use anyhow::Result;
use botauth_core::{Config, Site};
use botauth_tests::{DnsFault, Reply};
use serde_json::json;

use crate::desk::Desk;

const GOOGLE: &str = "https://developers.google.com/static/crawling/ipranges/common-crawlers.json";
const OTHERS: &str = "2001:db8::/48";

/// Googlebot has 192.0.2.0/25, and by name 198.51.100.1. Every other list is of other addresses.
fn desk() -> Result<Desk> {
    let desk = Desk::new()?;
    for url in Site::new(Config::open())?.catalog.lists() {
        let sail = |name| format!("[[services]]\nname = '{name}'\nipv6_prefixes = ['{OTHERS}']");
        match url.split_once('#') {
            Some((url, service)) => desk.internet.web.set(url, Reply::ok(sail(service))),
            None => desk.internet.web.set(url, Reply::ok(OTHERS)),
        }
    }
    desk.internet
        .web
        .set(GOOGLE, Reply::json(&json!({"prefixes": [{"ipv4Prefix": "192.0.2.0/25"}]})));
    desk.internet.dns.confirm("192.0.2.1".parse()?, "crawl-1.googlebot.com")?;
    desk.internet.dns.confirm("198.51.100.1".parse()?, "crawl-2.googlebot.com")?;
    desk.internet.dns.set_ptr("203.0.113.1".parse()?, &["crawl-2.googlebot.com"])?;
    Ok(desk)
}

#[test]
fn an_address_gets_its_owner_range_and_name() -> Result<()> {
    let desk = desk()?;
    desk.run("ip 192.0.2.1")?
        .shows(0, &["verified googlebot +", "192.0.2.0/25 crawl-1.googlebot.com"]);
    let run = desk.run("ip 198.51.100.1 203.0.113.1 --json")?;
    let found = run.shows(1, &[]).json_lines()?;
    assert_eq!(
        (&found[0]["bot"], &found[0]["proof"]),
        (&json!("googlebot"), &json!("reverse-dns"))
    );
    assert!(!found[0]["bots"].as_array().unwrap().contains(&json!("bingbot")));
    assert_eq!(found[1], json!({"address": "203.0.113.1", "status": "none", "bots": []}));
    Ok(())
}

#[test]
fn a_claim_selects_the_evidence() -> Result<()> {
    let desk = desk()?;
    desk.run("ip 203.0.113.1 --as Googlebot")?.shows(1, &["203.0.113.1 spoofed"]);
    assert_eq!(desk.internet.web.requests().len(), 1);
    desk.run("ip 192.0.2.1 --as bingbot")?.shows(1, &["192.0.2.1 spoofed"]);
    desk.run("ip 192.0.2.1 --as gogglebot")?.shows(2, &["did you mean `googlebot`"]);
    Ok(())
}

#[test]
fn missing_evidence_refutes_nobody() -> Result<()> {
    let desk = desk()?;
    desk.internet.dns.fail_all(DnsFault::ServFail);
    desk.run("ip 203.0.113.1 --as googlebot")?.shows(1, &["unavailable - - - dns-unavailable"]);
    desk.internet.dns.heal();
    desk.internet.web.set(GOOGLE, Reply::status(503));
    desk.run("ip 203.0.113.1")?.shows(1, &["ranges-unavailable", "answered 503"]);
    Ok(())
}

#[test]
fn thousands_keep_their_order_with_one_fetch() -> Result<()> {
    let desk = desk()?;
    desk.internet.web.set(GOOGLE, Reply::ok("2001:db8::/118"));
    let addresses = (0..2000).map(|n| Ipv6Addr::new(0x2001, 0xdb8, 0, 0, 0, 0, 0, n * 31 % 1999));
    let input: String = addresses.clone().map(|address| format!("{address}\r\n")).collect();
    let found = desk.pipe(&input, "ip --as googlebot --json")?.json_lines()?;
    assert_eq!(found.len(), 2000);
    for (address, found) in addresses.zip(found) {
        assert_eq!(found["address"], address.to_string());
        assert_eq!(found["status"] == "verified", address.segments()[7] < 1024);
        assert_ne!(found["reason"], "lookups-busy");
    }
    assert_eq!(desk.internet.web.hits(GOOGLE), 1);
    Ok(())
}

#[test]
fn a_bad_line_is_named_and_the_rest_are_judged() -> Result<()> {
    let input = "\u{feff}192.0.2.2\n\n# a note\n192.0.2\n\"192.0.2.3:443\"\n[::ffff:192.0.2.4]";
    desk()?.pipe(input, "ip --as googlebot")?.shows(
        2,
        &["input:4: \"192.0.2\"", "192.0.2.2 verified", "192.0.2.3 verified", "192.0.2.4 verified"],
    );
    Ok(())
}

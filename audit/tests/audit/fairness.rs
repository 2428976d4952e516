//! Nobody is accused on evidence that cannot bear it.

use super::*;

fn fakes(address: &str) -> impl Iterator<Item = Value> {
    ["Googlebot", "bingbot"].into_iter().map(move |name| line(0, address, name, "/"))
}

/// Ten browsers behind each of ten addresses.
fn visitors_through_edges() -> impl Iterator<Item = Value> {
    (0..100).map(|n| line(n, &format!("203.0.113.{}", n % 10), &format!("Mozilla/5.{n}"), "/"))
}

#[test]
fn an_old_miss_is_unverified_and_an_old_hit_stands() -> Result {
    let (recent, old) = (-28 * 86_400, -30 * 86_400);
    let lines = [(recent, FAKE), (old, FAKE), (old, "203.0.113.2"), (old, REAL)];
    let report = audit(lines.map(|(second, address)| line(second, address, "Googlebot", "/")))?;
    let counts = bot(&report, "googlebot")?.counts;
    assert_eq!((counts.verified(), counts.spoofed(), counts[Status::Unverified]), (1, 1, 2));
    assert_eq!((report.impostors.len(), has_note(&report, "old-lines")), (1, true));
    Ok(())
}

#[test]
fn a_log_of_proxies_accuses_nobody() -> Result {
    let forwarded = fakes(FAKE).map(|line| with(line, "xff", "198.51.100.7")).collect();
    let shared = fakes(FAKE).chain(visitors_through_edges()).collect();
    let logs: [Vec<_>; 4] =
        [fakes("10.0.0.1").collect(), fakes("162.158.1.1").collect(), forwarded, shared];
    for log in logs {
        let report = audit(log)?;
        assert!(report.proxied && report.impostors.is_empty() && has_note(&report, "proxied"));
        assert_eq!((report.totals.spoofed(), report.totals[Status::Unavailable]), (0, 2));
        assert_eq!(report.timeline.periods[0].bots[Status::Unavailable], 2);
    }
    Ok(())
}

#[test]
fn a_public_balancer_is_noticed_in_a_log_of_bots_alone() -> Result {
    let names = ["Googlebot", "bingbot", "GPTBot"].into_iter().cycle().take(30);
    assert!(audit(names.map(|name| line(0, FAKE, name, "/")))?.proxied);
    Ok(())
}

#[test]
fn an_accused_address_that_relays_for_others_draws_a_warning() -> Result {
    let relayed = |name| with(line(0, FAKE, name, "/"), "x_forwarded_for", REAL);
    let relayed = ["Googlebot", "Chrome", "Firefox"].map(relayed);
    let direct = (0..9).map(|n| line(n, "198.51.100.1", "Safari", "/"));
    let report = audit(relayed.into_iter().chain(direct))?;
    assert!(!report.proxied && has_note(&report, "relaying-impostor"));
    Ok(())
}

#[test]
fn an_outage_costs_no_bot_its_band() -> Result {
    let earlier =
        br#"{"version": 1, "bots": {"googlebot": "high", "gptbot": "low", "ccbot": "low"}}"#;
    let earlier = botauth_core::policy::TrustFile::from_json(earlier)?;
    let reformed = (0..20).map(|n| line(n, REAL, "GPTBot", "/"));
    let report = audit(reformed.chain([line(0, "-", "Googlebot", "/")]))?;
    let bands = serde_json::to_value(report.trust_file(&earlier.bots).bots)?;
    assert_eq!(bands, json!({"googlebot": "high", "gptbot": "high"}));
    Ok(())
}

#[test]
fn a_large_cdn_is_noticed_from_a_sample_of_its_edges() -> Result {
    let edge = |n: i64| format!("2001:db8::{:x}", n % 20_000);
    let visitors = (0..60_000).map(|n| line(0, &edge(n), &format!("Mozilla/{}", n / 20_000), "/"));
    assert!(audit(visitors.chain(fakes(FAKE)))?.proxied);
    Ok(())
}

#[test]
fn impostors_cannot_pass_a_direct_log_off_as_proxied() -> Result {
    let direct = (0..100).map(|n| line(n, &format!("198.51.100.{n}"), "Mozilla/5.0", "/"));
    let disguised = fakes(FAKE).map(|line| with(line, "xff", "198.51.100.7"));
    let real = line(0, REAL, "Googlebot", "/");
    let logs: [Vec<_>; 3] = [
        fakes(FAKE).collect(),
        direct.chain(disguised).chain(fakes("162.158.1.1")).collect(),
        fakes(FAKE).chain(visitors_through_edges()).chain([real]).collect(),
    ];
    for log in logs {
        let report = audit(log)?;
        let accused: Vec<_> = report.impostors.iter().map(|it| it.address.to_string()).collect();
        assert_eq!((accused, report.totals.spoofed()), (vec![FAKE.to_owned()], 2));
    }
    Ok(())
}

#[test]
fn impostors_cannot_spoil_a_bots_name() -> Result {
    let fakes = (0..900).map(|n| with(line(n * 4, FAKE, "GPTBot", "/private"), "status", 429));
    let report = audit(fakes.chain((0..50).map(|n| line(n, REAL, "GPTBot", "/"))))?;
    assert_eq!(bot(&report, "gptbot")?.trust.to_string(), "high");
    Ok(())
}

#[test]
fn one_sites_robots_txt_binds_nobody_on_another() -> Result {
    let on = |host: &'static str, path: &'static str, requests| {
        (0..requests).map(move |n| with(line(n, REAL, "GPTBot", path), "host", host))
    };
    let ours = on("example.com", "/", 30).chain(on("WWW.example.com:443", "/", 30));
    let report = audit(ours.chain(on("other.example", "/private", 40)))?;
    assert_eq!(bot(&report, "gptbot")?.conduct.robots.disallowed, 0);
    assert!(has_note(&report, "several-sites"));
    Ok(())
}

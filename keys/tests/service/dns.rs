//! Forward-confirmed reverse DNS, against a real server.

use std::net::IpAddr;

use botauth_core::evidence::protocol::{Answer, DnsAnswer, DnsFinding, Failure, Lookup};
use botauth_tests::DnsFault;
use botauth_tests::internet::Dns;
use futures_util::FutureExt;

use crate::world::*;

const NAME: &str = "a.crawl.example";

fn check(address: IpAddr) -> Lookup {
    Lookup::Dns { address, patterns: ["*.crawl.example".parse().unwrap()].into() }
}

fn finding(answer: Answer) -> Result<DnsFinding, Failure> {
    match answer {
        Answer::Dns(answer) => Ok(answer.finding),
        Answer::Failed(failure) => Err(failure),
        other => panic!("{other:?}"),
    }
}

fn confirmed() -> Result<DnsFinding, Failure> {
    Ok(DnsFinding::Confirmed(NAME.into()))
}

#[test]
fn both_families_confirm_with_two_queries_for_all_who_ask() {
    for (address, asked, kind) in
        [("192.0.2.1", "::ffff:192.0.2.1", "A"), ("2001:db8::1", "2001:db8::1", "AAAA")]
    {
        let world = World::new();
        world.internet.dns.confirm(ip(address), "A.Crawl.Example").unwrap();
        let answers = world.ask_at_once(vec![check(ip(asked)); 50]);
        assert!(answers.into_iter().all(|answer| finding(answer) == confirmed()));
        world.internet.dns.fail_all(DnsFault::ServFail);
        assert_eq!(finding(world.ask(check(ip(address)))), confirmed());
        let mut kinds: Vec<_> =
            world.internet.dns.queries().iter().map(|it| it.kind.to_string()).collect();
        // A late answer causes its query to be sent again.
        kinds.dedup();
        assert_eq!(kinds, ["PTR", kind]);
        assert_mentions(
            &world.service.report(),
            r#"botauth_dns_checks_total{result="confirmed"} 1\n"#,
        );
    }
}

#[test]
fn no_name_no_data_and_another_address_are_a_no() {
    let world = World::new();
    let dns = &world.internet.dns;
    dns.set_addresses("v6.crawl.example", &[ip("2001:db8::1")]);
    dns.set_addresses(NAME, &[ip("192.0.2.99")]);
    let cases: [&[&str]; 5] = [
        &[],
        &["gone.crawl.example"],
        &["v6.crawl.example"],
        &[NAME],
        &["crawl.example.evil.example"],
    ];
    for (last, names) in (1..).zip(cases) {
        let address = IpAddr::from([192, 0, 2, last]);
        dns.set_ptr(address, names).unwrap();
        assert_eq!(finding(world.ask(check(address))), Ok(DnsFinding::Refuted), "{names:?}");
    }
    assert!(dns.queries().iter().all(|query| !query.name.contains("evil")));
}

#[test]
fn a_fault_at_either_step_is_a_failure_and_is_not_kept() {
    let (world, address) = (World::new(), ip("192.0.2.1"));
    let dns = &world.internet.dns;
    dns.confirm(address, NAME).unwrap();
    for fault in [DnsFault::ServFail, DnsFault::Refused, DnsFault::Silence] {
        for name in [&Dns::reverse_name(address), NAME] {
            dns.fail(name, fault);
            assert_eq!(
                finding(world.ask(check(address))),
                Err(Failure::Source),
                "{fault:?} {name}"
            );
            dns.heal();
        }
    }
    dns.fail_all(DnsFault::Truncated);
    assert_eq!(finding(world.ask(check(address))), confirmed());
}

#[test]
fn one_name_confirms_although_another_fails() {
    let (world, address) = (World::new(), ip("192.0.2.1"));
    let dns = &world.internet.dns;
    dns.set_addresses(NAME, &[address]);
    dns.set_ptr(address, &["down.crawl.example", "other.example", NAME]).unwrap();
    dns.fail("down.crawl.example", DnsFault::ServFail);
    assert_eq!(finding(world.ask(check(address))), confirmed());

    let names = RUNTIME.block_on(world.service.network().ptr_names(address)).unwrap();
    let names: Vec<_> = names.iter().map(|it| (&*it.name, it.resolves_back.clone().ok())).collect();
    assert_eq!(
        names,
        [("down.crawl.example", None), ("other.example", Some(false)), (NAME, Some(true))]
    );
}

#[test]
fn ttls_are_clamped() {
    let world = World::new();
    let cases =
        [(0, true, 1), (3600, true, 60), (9_999_999, true, 1440), (0, false, 1), (3600, false, 10)];
    for (last, (ttl, has_name, minutes)) in (1..).zip(cases) {
        let address = IpAddr::from([192, 0, 2, last]);
        world.internet.dns.set_ttl(ttl);
        if has_name {
            world.internet.dns.confirm(address, NAME).unwrap();
        }
        let Answer::Dns(DnsAnswer { ttl_ms, .. }) = world.ask(check(address)) else { panic!() };
        assert_eq!(ttl_ms.div_ceil(60_000), minutes, "{ttl} {has_name}");
    }
}

#[test]
fn a_flood_of_addresses_starves_only_its_own_network() {
    let (world, crawler) = (World::new(), ip("192.0.2.1"));
    world.internet.dns.confirm(crawler, NAME).unwrap();
    // Nothing lands while this runtime stands still.
    let still = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
    let _entered = still.enter();
    let flood = (0..200).map(|n| check(IpAddr::from([0x2001, 0xdb8, 1, n, 0, 0, 0, 1])));
    let at_once = flood.filter_map(|lookup| world.service.answer(lookup).now_or_never());
    assert_eq!(at_once.collect::<Vec<_>>(), vec![Answer::Failed(Failure::Busy); 200 - 128]);
    assert_eq!(finding(world.ask(check(crawler))), confirmed());
}

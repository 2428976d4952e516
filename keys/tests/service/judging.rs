//! The judge, as the commands use it.

use std::net::IpAddr;
use std::sync::Arc;
use std::time::Duration;

use botauth_core::evidence::protocol::{Answer, Failure};
use botauth_core::verifier::Claims;
use botauth_core::{Config, Peer, Proof, Reason, RequestBuf, Site, Status, Timestamp, Verdict};
use botauth_keys::{CONCURRENCY, Judge};
use botauth_tests::{DnsFault, Reply};
use futures_util::{StreamExt, stream};
use serde_json::json;

use crate::world::*;

fn judge(world: &World, method: (&str, &str), timeout_ms: u32) -> Judge {
    let bot = json!({"id": "partner", "user_agents": ["PartnerBot"], method.0: [method.1]});
    let config = json!({"hosts": "*", "client_address": "connection", "timeout_ms": timeout_ms, "bots": [bot]});
    let site = Site::new(Config::from_json(config.to_string().as_bytes()).unwrap()).unwrap();
    Judge::new(Arc::new(site), world.service.clone())
}

async fn verdict(judge: &Judge, address: IpAddr) -> Verdict {
    let mut request = RequestBuf::new("GET", "example.com", "/");
    request.push("user-agent", "PartnerBot/1.0");
    let mut inquiry =
        judge.inquiry(Claims::of(judge.site(), &request.view()), Peer::Given(address));
    judge.judge(&mut inquiry, &request.view()).await.verdict
}

#[test]
fn a_command_is_never_busy_even_when_its_inquiries_time_out() {
    let world = World::new();
    world.internet.dns.fail_all(DnsFault::Slow(Duration::from_millis(50)));
    for (network, timeout_ms) in [(1, 60_000), (2, 1)] {
        let judge = judge(&world, ("dns", "*.crawl.example"), timeout_ms);
        let addresses = (0..600).map(|n| IpAddr::from([0x2001, 0xdb8, network, n, 0, 0, 0, 1]));
        let verdicts = stream::iter(addresses).map(|address| verdict(&judge, address));
        let verdicts: Vec<_> = RUNTIME.block_on(verdicts.buffer_unordered(CONCURRENCY).collect());
        assert!(verdicts.iter().all(|verdict| !verdict.reasons.contains(Reason::LookupsBusy)));
        let expected = if timeout_ms == 1 { Status::Unavailable } else { Status::Spoofed };
        assert!(verdicts.iter().any(|verdict| verdict.status == expected));
    }
}

#[test]
fn a_lookup_that_hangs_ends_at_the_deadline() {
    let world = World::new();
    world.internet.web.set(LIST, Reply::hang());
    let judge = judge(&world, ("ranges", LIST), 100);
    assert!(
        RUNTIME.block_on(verdict(&judge, ip("192.0.2.1"))).reasons.contains(Reason::LookupTimeout)
    );
}

#[test]
fn a_failure_has_a_cause_and_the_judge_recovers_unasked() {
    let world = World::new();
    let judge = judge(&world, ("ranges", LIST), 60_000).at(Timestamp::from_secs(1_000_000));
    assert_eq!(RUNTIME.block_on(verdict(&judge, ip("192.0.2.1"))).status, Status::Unavailable);
    let failure = &judge.failures()[0];
    assert_eq!((&*failure.subject, &*failure.cause), (LIST, "the server answered 404"));

    world.internet.web.set(LIST, Reply::ok("192.0.2.0/24"));
    let heard = [r#"kind="ranges",result="cached""#, r#"kind="ranges",result="fetched""#];
    eventually("the judge's refresh", || {
        heard.iter().any(|it| world.service.report().contains(it))
    });
    assert_eq!(RUNTIME.block_on(verdict(&judge, ip("192.0.2.1"))).proof, Some(Proof::IpRange));
}

#[test]
fn given_answers_keep_the_judge_off_the_network() {
    let world = World::new();
    let judge = judge(&world, ("ranges", LIST), 60_000)
        .answering(|_| Some(Answer::Failed(Failure::Source)));
    assert!(
        RUNTIME
            .block_on(verdict(&judge, ip("192.0.2.1")))
            .reasons
            .contains(Reason::RangesUnavailable)
    );
    assert_eq!(world.internet.web.hits(LIST), 0);
}

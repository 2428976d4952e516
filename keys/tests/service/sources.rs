//! Key sets and lists, from the first fetch to an outage and back.

use std::time::Duration;

use botauth_core::evidence::protocol::{Answer, Failure, Freshness, Lookup};
use botauth_tests::Reply;
use futures_util::FutureExt;

use crate::world::*;

const FAILED: Answer = Answer::Failed(Failure::Source);

#[test]
fn all_who_ask_share_one_fetch_even_if_the_first_leaves() {
    let world = World::new();
    world.internet.web.set(DIRECTORY, key_set("a").delay(Duration::from_millis(200)));
    let _entered = RUNTIME.enter();
    assert_eq!(world.service.answer(keys(DIRECTORY, None)).now_or_never(), None);
    eventually("the fetch", || world.internet.web.hits(DIRECTORY) == 1);
    for answer in world.ask_at_once(vec![keys("https://Bots.Example", None); 200]) {
        assert!(matches!(&answer, Answer::Keys(keys) if kid(keys) == "a"), "{answer:?}");
    }
    assert_eq!(world.keys(false).freshness, Freshness::Cached);
    let requests = world.internet.web.requests();
    assert_eq!(requests.len(), 1);
    assert_mentions(&requests[0].header("accept"), "http-message-signatures-directory+json");
}

#[test]
fn a_refetch_brings_a_new_key_at_once_and_is_then_throttled() {
    let world = World::new();
    world.internet.web.set(DIRECTORY, key_set("old"));
    let cold = world.keys(true);
    assert_eq!((cold.freshness, cold.refetch_in_ms), (Freshness::JustFetched, 0));

    world.internet.web.set(DIRECTORY, key_set("new"));
    let rotated = world.keys(true);
    assert_eq!((kid(&rotated), rotated.freshness), ("new", Freshness::JustFetched));
    assert_ne!(rotated.version, cold.version);

    let throttled = world.keys(true);
    assert_eq!((throttled.freshness, world.internet.web.hits(DIRECTORY)), (Freshness::Cached, 2));
    assert!((1..=10_000).contains(&throttled.refetch_in_ms));
}

#[test]
fn an_unchanged_key_set_is_sent_neither_to_us_nor_by_us() {
    let world = World::new();
    world.internet.web.set_with(DIRECTORY, |request| match request.header("if-none-match") {
        Some("\"1\"") => Reply::status(304).header("cache-control", "max-age=7200"),
        _ => key_set("a").header("etag", "\"1\""),
    });
    let held = Some(world.keys(false).version);
    let lookup = Lookup::Keys { url: DIRECTORY.into(), held, refetch: true, discovered_by: None };
    let Answer::Keys(keys) = world.ask(lookup) else { panic!() };
    assert_eq!((keys.content, keys.freshness), (None, Freshness::JustFetched));
    assert_eq!(keys.usable_for_ms.div_ceil(3_600_000), 2 + 24);
    assert_mentions(&world.service.report(), r#"scope="listed",result="not_modified"} 1"#);
}

#[test]
fn the_last_good_keys_serve_until_the_directory_is_back() {
    let world = World::new();
    world.internet.web.set(DIRECTORY, key_set("old"));
    world.keys(false);
    world.internet.web.set(DIRECTORY, Reply::ok("<html>Sorry</html>"));
    let stale = world.keys(true);
    assert_eq!((kid(&stale), stale.freshness), ("old", Freshness::LastGood));
    let up = format!(r#"botauth_source_up{{kind="keys",url="{DIRECTORY}"}}"#);
    assert_mentions(&world.service.report(), &format!("{up} 0"));

    world.internet.web.set(DIRECTORY, key_set("new"));
    eventually("a refresh that nobody asked for", || {
        world.service.report().contains(&format!("{up} 1"))
    });
    let back = world.keys(false);
    assert_eq!((kid(&back), back.freshness), ("new", Freshness::Cached));
}

#[test]
fn retry_after_is_respected() {
    let world = World::new();
    world.internet.web.set(DIRECTORY, key_set("a"));
    world.keys(false);
    world.internet.web.set(DIRECTORY, Reply::status(429).header("retry-after", "900"));
    assert_eq!(world.keys(true).refetch_in_ms.div_ceil(300_000), 3);
}

#[test]
fn a_key_set_must_answer_200_itself() {
    let world = World::new();
    world.internet.web.set(DIRECTORY, key_set("a"));
    for (path, reply, cause) in [
        ("moved", Reply::status(301).header("location", DIRECTORY), "may not redirect"),
        ("unasked", Reply::status(304), "answered 304"),
        ("partial", Reply::status(206).body(r#"{"keys": []}"#), "answered 206"),
        ("huge", Reply::ok(vec![b' '; 200_000]), "over 131072 bytes"),
    ] {
        let url = format!("https://bots.example/{path}");
        world.internet.web.set(&url, reply);
        assert_eq!(world.ask(keys(&url, None)), FAILED);
        assert_mentions(&world.cause(keys(&url, None)), cause);
    }
    assert_eq!(world.internet.web.hits(DIRECTORY), 0);
}

#[test]
fn empty_html_and_absurd_lists_are_failures() {
    let world = World::new();
    for (index, body) in
        ["", "<html>192.0.2.1</html>", "0.0.0.0/0", r#"{"prefixes": []}"#].iter().enumerate()
    {
        let url = format!("{LIST}/{index}");
        world.internet.web.set(&url, Reply::ok(*body));
        assert_eq!(world.ask(ranges(&url)), FAILED, "{body}");
    }
    world.internet.web.set(LIST, Reply::ok("192.0.2.0/24"));
    let list = world.list();
    assert_eq!(list.content.unwrap(), ["192.0.2.0/24".parse().unwrap()]);
    assert_eq!(list.usable_for_ms.div_ceil(24 * 3_600_000), 7);
}

#[test]
fn a_flood_of_signers_starves_only_its_own_network() {
    let world = World::new();
    world.internet.web.set(DIRECTORY, key_set("a"));
    let junk = |n| keys(&format!("https://bots.example/junk{n}"), Some("198.51.100.0/24"));
    let others = [keys(DIRECTORY, None), keys(DIRECTORY, Some("203.0.113.0/24"))];
    (0..100).for_each(|n| {
        world.internet.web.set(&format!("https://bots.example/junk{n}"), Reply::hang())
    });
    let _entered = RUNTIME.enter();
    let at_once = (0..100).filter_map(|n| world.service.answer(junk(n)).now_or_never());
    assert_eq!(at_once.collect::<Vec<_>>(), vec![Answer::Failed(Failure::Busy); 100 - 16]);
    assert!(world.ask_at_once(others).iter().all(|answer| matches!(answer, Answer::Keys(_))));
    assert!(!world.service.report().contains("junk"));
}

#[test]
fn a_token_in_a_query_stays_out_of_metrics_and_causes() {
    let world = World::new();
    let url = "https://unknown.example/ips?token=hunter2";
    let told = world.cause(ranges(url)) + &world.service.report();
    assert!(told.contains("https://unknown.example/ips?") && !told.contains("hunter2"), "{told}");
}

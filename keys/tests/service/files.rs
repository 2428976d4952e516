//! The cache folder and the trust file.

use std::fs;
use std::path::{Path, PathBuf};

use botauth_core::evidence::protocol::{Answer, Failure, Freshness, Lookup};
use botauth_keys::ServiceOptions;
use botauth_tests::Reply;

use crate::world::*;

fn cached_in(dir: &Path) -> ServiceOptions {
    ServiceOptions { cache_dir: Some(dir.into()), ..Default::default() }
}

fn files(dir: &Path) -> Vec<PathBuf> {
    let paths = fs::read_dir(dir).into_iter().flatten().map(|entry| entry.unwrap().path());
    paths.filter(|path| path.extension().is_some_and(|it| it == "json")).collect()
}

#[test]
fn listed_evidence_survives_a_restart_during_an_outage() {
    let parent = tempfile::tempdir().unwrap();
    let dir = &parent.path().join("cache");
    let mut world = World::with(cached_in(dir));
    fs::remove_dir(dir).unwrap();
    world.internet.web.set(DIRECTORY, key_set("a"));
    world.internet.web.set(LIST, Reply::ok("192.0.2.0/24"));
    world.internet.web.set("https://bots.example/stranger", key_set("b"));
    world.ask(keys("https://bots.example/stranger", Some("192.0.2.0/24")));
    let (key_set, list) = (world.keys(false), world.list());
    eventually("both files", || files(dir).len() == 2);

    [DIRECTORY, LIST].iter().for_each(|url| world.internet.web.set(url, Reply::status(503)));
    world.restart(cached_in(dir));
    assert_eq!((world.keys(false).version, world.list().content), (key_set.version, list.content));
    assert!(world.list().usable_for_ms <= list.usable_for_ms, "a restart renews nothing");
    assert_eq!((world.internet.web.requests().len(), files(dir).len()), (3, 2));
}

#[test]
fn a_damaged_cache_file_is_ignored_and_replaced() {
    let dir = tempfile::tempdir().unwrap();
    let mut world = World::with(cached_in(dir.path()));
    world.internet.web.set(LIST, Reply::ok("192.0.2.0/24"));
    world.list();
    eventually("the file", || files(dir.path()).len() == 1);
    let path = &files(dir.path())[0];
    let good = fs::read_to_string(path).unwrap();
    let newer = good.replace(r#""version":1"#, r#""version":2"#);
    for damaged in ["", &good[..good.len() / 2], &good.replace("/24", "/14"), &newer] {
        fs::write(path, damaged).unwrap();
        world.restart(cached_in(dir.path()));
        assert_eq!(world.list().freshness, Freshness::JustFetched, "{damaged}");
        eventually("a new file", || fs::read_to_string(path).unwrap() != damaged);
    }
}

#[test]
fn the_trust_file_is_followed_and_a_broken_one_changes_nothing() {
    let dir = tempfile::tempdir().unwrap();
    let path = dir.path().join("trust.json");
    let world = World::with(ServiceOptions { trust: Some(path.clone()), ..Default::default() });
    assert_eq!(world.ask(Lookup::Trust { held: None }), Answer::Failed(Failure::Source));
    for (text, band, freshness) in [
        ("\u{feff}{\"version\": 1,\r\n\"bots\": {\"GPTBot\": \"low\"}}", "low", Freshness::Cached),
        (r#"{"version": 1, "bots": {"gptbot": "#, "low", Freshness::LastGood),
        (r#"{"version": 1, "bots": {"gptbot": "high"}}"#, "high", Freshness::Cached),
    ] {
        fs::write(&path, text).unwrap();
        eventually(text, || match world.ask(Lookup::Trust { held: None }) {
            Answer::Trust(bands) => {
                bands.freshness == freshness && bands.content.unwrap()["gptbot"].to_string() == band
            }
            _ => false,
        });
    }
}

#[test]
fn without_a_trust_file_there_are_no_bands() {
    let Answer::Trust(bands) = World::new().ask(Lookup::Trust { held: None }) else { panic!() };
    assert_eq!((bands.content, bands.freshness), (Some(Default::default()), Freshness::Cached));
}

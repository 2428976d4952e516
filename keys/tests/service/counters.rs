//! The counter store, in memory and on a real Valkey.

use std::fs;

use botauth_core::evidence::protocol::{Answer, CountAnswer, CountKind, Failure, Lookup};
use botauth_keys::{NetworkOptions, ServiceOptions};
use botauth_tests::{Port, Valkey};
use futures_util::FutureExt;
use futures_util::future::join_all;

use crate::world::*;

const WITHIN: Answer = Answer::Count(CountAnswer::Within);
const FAILED: Answer = Answer::Failed(Failure::Source);

fn count(kind: CountKind, limit: u32, window_ms: u64) -> Lookup {
    Lookup::Count { key: "k".into(), limit, window_ms, kind }
}

fn any_count() -> Lookup {
    count(CountKind::Limit, u32::MAX, 1)
}

fn on(url: String) -> ServiceOptions {
    ServiceOptions { redis: Some(url), ..Default::default() }
}

#[test]
fn a_limit_holds_exactly_in_memory_and_across_replicas() {
    let valkey = Valkey::start().unwrap();
    for replicas in
        [vec![World::new()], vec![World::with(on(valkey.url())), World::with(on(valkey.url()))]]
    {
        for (kind, limit) in [(CountKind::SingleUse, 1), (CountKind::Limit, 7)] {
            let asks = replicas
                .iter()
                .cycle()
                .take(100)
                .map(|it| it.service.answer(count(kind, limit, 600_000)));
            let answers = RUNTIME.block_on(join_all(asks));
            let is_exceeded = |answer: &&Answer| {
                matches!(
                    answer,
                    Answer::Count(CountAnswer::Exceeded { retry_in_ms: 300_000..=600_000 })
                )
            };
            assert_eq!(answers.iter().filter(|answer| **answer == WITHIN).count(), limit as usize);
            assert_eq!(answers.iter().filter(is_exceeded).count(), 100 - limit as usize);
        }
    }
}

#[test]
fn a_shared_window_ends() {
    let valkey = Valkey::start().unwrap();
    let world = World::with(on(valkey.url()));
    assert_eq!(world.ask(count(CountKind::Limit, 1, 200)), WITHIN);
    eventually("the next window", || world.ask(count(CountKind::Limit, 1, 200)) == WITHIN);
}

#[test]
fn counts_fail_at_once_while_the_store_is_down_or_hung_and_then_recover() {
    let mut valkey = Valkey::start().unwrap();
    valkey.process.kill().unwrap();
    let world = World::with(on(valkey.url()));
    let fails_at_once = || {
        RUNTIME.block_on(async { world.service.answer(any_count()).now_or_never() }) == Some(FAILED)
    };
    assert_eq!(world.ask(any_count()), FAILED);
    assert_mentions(&world.service.report(), r#"botauth_up{part="counter_store"} 0"#);

    valkey.restart().unwrap();
    eventually("the first connection", || world.ask(any_count()) == WITHIN);
    valkey.process.pause().unwrap();
    eventually("the hang to be noticed", fails_at_once);
    valkey.process.resume().unwrap();
    eventually("the end of the hang", || world.ask(any_count()) == WITHIN);
    valkey.restart().unwrap();
    eventually("a new connection", || world.ask(any_count()) == WITHIN);
}

#[test]
fn a_full_store_is_reported_as_down() {
    let valkey = Valkey::start_with(&["--maxmemory", "1"]).unwrap();
    let world = World::with(on(valkey.url()));
    eventually("a refusal for want of memory", || world.cause(any_count()).contains("maxmemory"));
    assert_mentions(&world.service.report(), r#"botauth_up{part="counter_store"} 0"#);
}

#[test]
fn tls_and_the_password_are_checked() {
    let (dir, port) = (tempfile::tempdir().unwrap(), Port::reserve().unwrap());
    let [cert, key] =
        ["cert.pem", "key.pem"].map(|name| dir.path().join(name).display().to_string());
    let issued = rcgen::generate_simple_self_signed(["valkey.example".to_owned()]).unwrap();
    fs::write(&cert, issued.cert.pem()).unwrap();
    fs::write(&key, issued.signing_key.serialize_pem()).unwrap();
    let tls_port = port.addr().port().to_string();
    let flags = [
        ["--tls-port", &tls_port],
        ["--tls-cert-file", &cert],
        ["--tls-key-file", &key],
        ["--tls-auth-clients", "no"],
        ["--requirepass", "open/sesame"],
    ];
    let _valkey = Valkey::start_with(flags.as_flattened()).unwrap();

    let with = |password: &str, ca_file: Option<&String>| {
        let internet = internet();
        internet.dns.set_addresses("valkey.example", &[port.addr().ip()]);
        let network =
            NetworkOptions { ca_file: ca_file.map(Into::into), ..network_options(&internet) };
        let url = format!("rediss://:{password}@valkey.example:{tls_port}");
        World { service: start(network, on(url)), internet }
    };
    let right = with("open%2Fsesame", Some(&cert));
    eventually("a count over TLS", || right.ask(any_count()) == WITHIN);
    let (untrusting, wrong) = (with("open%2Fsesame", None), with("sesame", Some(&cert)));
    eventually("a refusal of the certificate", || {
        untrusting.cause(any_count()).contains("certificate")
    });
    eventually("a refusal of the password", || wrong.cause(any_count()).contains("WRONGPASS"));
}

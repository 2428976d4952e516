//! `make soak`: a flood of junk mixed with good requests, through Envoy on two workers.

mod memory;
mod traffic;

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::{Duration, Instant};
use std::{env, thread};

use anyhow::{Context, Result, ensure};
use botauth_tests::{Connection, Envoy, Internet, Listener, Origin, Service, wait_for};
use serde_json::json;

use crate::memory::Usage;
use crate::traffic::{Kind, Traffic};

const DEFAULT_REQUESTS: usize = 1_000_000;
const CONNECTIONS: usize = 16;
const ROUNDS: usize = 20;
/// In a run of the default length, the largest cache (the service's refuted addresses) is full by then.
const WARM_UP_ROUNDS: usize = 8;
const TIME_LIMIT: Duration = Duration::from_secs(3600);

/// How often each kind of request got each outcome.
type Tally = BTreeMap<(Kind, String), usize>;

fn main() -> Result<()> {
    // Cargo adds `--bench`.
    let requests = env::args().skip(1).find(|argument| !argument.starts_with("--"));
    let requests = requests.map_or(Ok(DEFAULT_REQUESTS), |it| it.parse()).context("REQUESTS")?;

    let internet = Internet::start()?;
    let traffic = Traffic::new(&internet)?;
    let (service, origin) = (Service::start(&internet)?, Origin::start()?);
    let site = Listener::new(origin.addr())
        .service(service.addr())
        .trusted_hops(1)
        .set("client_address", "forwarded")
        .set("discover", true)
        .set("dry_run", false)
        .patch_http(|http| http["access_log"] = json!([]));
    let envoy = Envoy::builder().workers(2).listener(site).start()?;
    for mut worker in envoy.connect_to_each_worker(0, None)? {
        for kind in [Kind::SignedAgent, Kind::ListedCrawler] {
            wait_for("the first evidence", || Ok(traffic.send(kind, &mut worker).ok()))?;
        }
    }

    let (start, mut tally, mut usages) = (Instant::now(), Tally::new(), Vec::new());
    println!("{:>9} {:>8} {}", "Requests", "Seconds", Usage::HEADING);
    for round in 1..=ROUNDS {
        for (outcome, count) in flood(&traffic, &envoy, requests / ROUNDS, start)? {
            *tally.entry(outcome).or_default() += count;
        }
        envoy.ensure_no_vm_failure()?;
        internet.forget_traffic();
        let usage = Usage::of(&envoy, &service)?;
        println!("{:>9} {:>8} {usage}", requests / ROUNDS * round, start.elapsed().as_secs());
        usages.push(usage);
    }
    println!();
    for ((kind, outcome), count) in &tally {
        println!("{count:>9} {kind:?}: {outcome}");
    }
    for kind in [Kind::DnsCrawler, Kind::DiscoveredSigner] {
        let was_proven =
            |(it, outcome): &(Kind, String)| *it == kind && outcome.starts_with("200 verified");
        ensure!(tally.keys().any(was_proven), "no {kind:?} was ever verified");
    }
    memory::ensure_flat(&usages[WARM_UP_ROUNDS - 1..])
}

/// Gives each connection's counts.
fn flood(
    traffic: &Traffic,
    envoy: &Envoy,
    requests: usize,
    start: Instant,
) -> Result<impl Iterator<Item = ((Kind, String), usize)>> {
    let sent = AtomicUsize::new(0);
    let client = || {
        let (mut connection, mut tally) = (Connection::open(envoy.addr(), None)?, Tally::new());
        while let number = sent.fetch_add(1, Ordering::Relaxed)
            && number < requests
        {
            ensure!(start.elapsed() < TIME_LIMIT, "not done within {TIME_LIMIT:?}");
            let kind = Kind::of(number);
            *tally.entry((kind, traffic.send(kind, &mut connection)?)).or_default() += 1;
        }
        Ok(tally)
    };
    let tallies = thread::scope(|scope| {
        let clients = [(); CONNECTIONS].map(|()| scope.spawn(client));
        clients.map(|client| client.join().ok().context("a client panicked")?)
    });
    Ok(tallies.into_iter().collect::<Result<Vec<_>>>()?.into_iter().flatten())
}

//! The CPU and latency that the filter adds in a real Envoy, beside Envoy's own `jwt_authn`.

use std::collections::BTreeMap;

use anyhow::{Context, Result};
use botauth_tests::{Envoy, Listener, Response, Service, stand_in, wait_for};
use serde_json::{Value, json};

use crate::cases::{self, Case, Expect, Filter};
use crate::holds;
use crate::load::{Target, median, percentile};
use crate::world::{World, wire};

const ROUNDS: usize = 15;
/// Of each round's requests, one in this many is sent alone, for latency.
const ALONE: usize = 8;
const MAX_GROWTH: f64 = 1.2;

#[derive(Default)]
struct Samples {
    /// For each round: CPU with the filter, and for the same requests without it.
    cpu: Vec<(f64, f64)>,
    latencies: Vec<f64>,
}

impl Samples {
    fn added(&self) -> f64 {
        median(self.cpu.iter().map(|(with, without)| with - without))
    }

    fn whole(&self) -> f64 {
        median(self.cpu.iter().map(|(with, _)| *with))
    }
}

/// A listener that answers by itself, and does nothing but run its filter.
pub fn listener(service: &Service, config: Value, filter: Filter) -> Listener {
    Listener::new(service.addr()).service(service.addr()).config(config).patch_http(move |http| {
        http["access_log"] = json!([]);
        http["early_header_mutation_extensions"] = json!([]);
        http["route_config"]["virtual_hosts"][0]["routes"] =
            json!([{"match": {"prefix": "/"}, "direct_response": {"status": 200}}]);
        let filters = &mut http["http_filters"];
        match filter {
            Filter::None => *filters = json!([filters[1]]),
            Filter::JwtAuthn => filters[0] = cases::jwt_authn(),
            Filter::Botauth | Filter::VisitorFloor | Filter::CrawlerFloor => {}
            Filter::BotauthLarge => vm_config(http)["vm_id"] = "large".into(),
        }
    })
}

fn vm_config(http: &mut Value) -> &mut Value {
    &mut http["http_filters"][0]["typed_config"]["config"]["vm_config"]
}

pub fn run() -> Result<()> {
    let world = World::new()?;
    let service = Service::start(&world.internet)?;
    let mut builder = Envoy::builder();
    for (filter, times) in
        [(Filter::None, 1), (Filter::JwtAuthn, 1), (Filter::Botauth, 1), (Filter::BotauthLarge, 10)]
    {
        builder = builder.listener(listener(&service, world.config(times)?, filter));
    }
    let folder = tempfile::tempdir()?;
    for (filter, features) in [(Filter::VisitorFloor, &[][..]), (Filter::CrawlerFloor, &["labels"])]
    {
        let module = stand_in::compile("floor", features, folder.path())?;
        let code = json!({"local": {"filename": module}});
        let listener = listener(&service, json!({}), filter);
        builder = builder.listener(listener.patch_http(|http| vm_config(http)["code"] = code));
    }
    let envoy = builder.start()?;
    let cases = cases::all(&world)?;
    let mut samples: Vec<[Samples; 2]> = cases.iter().map(|_| Default::default()).collect();
    let mut counts = BTreeMap::new();
    for round in 0..=ROUNDS {
        for (case, samples) in cases.iter().zip(&mut samples) {
            for (&filter, samples) in case.filters.iter().zip(samples) {
                let mut warm_up = Samples::default();
                measure(&envoy, case, filter, if round == 0 { &mut warm_up } else { samples })?;
                for counter in counters(case.expect) {
                    *counts.entry(format!("wasmcustom.botauth.{counter}")).or_default() +=
                        case.requests as u64;
                }
            }
        }
        check_verdicts(&envoy, &counts)?;
    }
    envoy.ensure_no_vm_failure()?;
    report(&cases, &samples);
    Ok(())
}

fn measure(envoy: &Envoy, case: &Case<'_>, filter: Filter, samples: &mut Samples) -> Result<()> {
    let requests =
        (0..case.requests).map(|n| Ok(wire(&(case.make)(n)?))).collect::<Result<Vec<_>>>()?;
    let (alone, together) = requests.split_at(case.requests / ALONE);
    let status = if let Expect::Forged = case.expect { 403 } else { 200 };
    let target = |filter: Filter, is_right| Target {
        pid: envoy.process.pid(),
        addr: envoy.listener(filter as usize),
        client: Some(case.client),
        is_right,
    };
    let (as_expected, ok) = (|it: &Response| it.status == status, |it: &Response| it.status == 200);
    let (with, without) = (target(filter, &as_expected), target(Filter::None, &ok));
    samples.latencies.extend(with.latencies(alone).context(case.name.clone())?);
    samples.cpu.push((with.cpu(together).context(case.name.clone())?, without.cpu(together)?));
    Ok(())
}

fn counters(expect: Expect) -> Vec<String> {
    match expect {
        Expect::Passed => vec![],
        Expect::Visitor => vec!["status.none".into()],
        Expect::Verified(proof) => vec!["status.verified".into(), format!("proof.{proof}")],
        Expect::Forged => vec!["status.invalid".into(), "reason.signature_mismatch".into()],
    }
}

/// The filter's counters must account for every request, each with the verdict that it should get.
fn check_verdicts(envoy: &Envoy, expected: &BTreeMap<String, u64>) -> Result<()> {
    let mut actual = BTreeMap::new();
    let matched = wait_for("the expected verdicts", || {
        actual = envoy.stats(r"botauth\.(status|proof|reason\.signature)")?;
        actual.retain(|_, count| *count > 0);
        Ok((actual == *expected).then_some(()))
    });
    matched.with_context(|| format!("expected {expected:#?}, and the filter counted {actual:#?}"))
}

fn report(cases: &[Case<'_>], samples: &[[Samples; 2]]) {
    println!("In Envoy, one worker: medians of {ROUNDS} interleaved rounds, in µs\n");
    println!(
        "{:<32} {:>8} {:>8} {:>6} {:>7} {:>7}  target",
        "", "CPU", "added", "units", "p50", "p99"
    );
    let unit = samples[0][0].added();
    for (case, [usual, _]) in cases.iter().zip(samples) {
        let (name, whole, added, units) =
            (&case.name, usual.whole(), usual.added(), usual.added() / unit);
        let [p50, p99] =
            [50, 99].map(|percent| percentile(usual.latencies.iter().copied(), percent));
        let target = case.target.map(|(must, aim)| {
            format!("must {must:.2} {}, aim {aim:.2} {}", holds(units, must), holds(units, aim))
        });
        let target = target.unwrap_or_default();
        println!(
            "{name:<32} {whole:>8.1} {added:>8.1} {units:>6.2} {p50:>7.0} {p99:>7.0}  {target}"
        );
    }
    println!(
        "\nWith ten times the catalog, rules and prefixes (added CPU at most {MAX_GROWTH}x)\n"
    );
    for (case, [usual, large]) in
        cases.iter().zip(samples).filter(|(case, _)| case.target.is_some())
    {
        let (name, whole, added, growth) =
            (&case.name, large.whole(), large.added(), large.added() / usual.added());
        println!(
            "{name:<32} {whole:>8.1} {added:>8.1} {growth:>5.2}x  {}",
            holds(growth, MAX_GROWTH)
        );
    }
}

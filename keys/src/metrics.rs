//! The service's metrics. Every label value is ours or the operator's, never a stranger's.

use std::sync::atomic::AtomicU64;

use prometheus_client::encoding::text::encode;
use prometheus_client::metrics::counter::Counter;
use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::gauge::Gauge;
use prometheus_client::registry::Registry;

/// A counter with `N` labels, whose values are fixed words.
#[derive(Clone)]
pub(crate) struct Tally<const N: usize> {
    names: [&'static str; N],
    family: Family<Vec<(&'static str, &'static str)>, Counter>,
}

impl<const N: usize> Tally<N> {
    fn new(names: [&'static str; N]) -> Self {
        Self { names, family: Family::default() }
    }

    pub fn counter(&self, values: [&'static str; N]) -> Counter {
        self.family.get_or_create_owned(&self.names.into_iter().zip(values).collect())
    }

    pub fn add(&self, values: [&'static str; N]) {
        self.counter(values).inc();
    }
}

/// What is counted as it happens.
#[derive(Clone)]
pub(crate) struct Metrics {
    pub lookups: Tally<2>,
    pub fetches: Tally<3>,
    pub dns_checks: Tally<1>,
    pub verdicts: Tally<2>,
    pub auth_errors: Counter,
    pub connections: Gauge,
}

impl Metrics {
    pub fn new() -> Self {
        Self {
            lookups: Tally::new(["kind", "result"]),
            fetches: Tally::new(["kind", "scope", "result"]),
            dns_checks: Tally::new(["result"]),
            verdicts: Tally::new(["status", "action"]),
            auth_errors: Counter::default(),
            connections: Gauge::default(),
        }
    }

    pub fn report(&self) -> Report {
        let Self { lookups, fetches, dns_checks, verdicts, auth_errors, connections } =
            self.clone();
        let mut all = Registry::with_prefix("botauth");
        all.register("lookups", "Lookups answered", lookups.family);
        all.register("fetches", "Fetches of key sets and lists", fetches.family);
        all.register("dns_checks", "Addresses checked in DNS", dns_checks.family);
        all.register("auth_requests", "Requests judged by /auth", verdicts.family);
        all.register("auth_errors", "Requests to /auth that lacked a header", auth_errors);
        all.register("connections", "Open connections", connections);
        let mut gauges = |name, help| {
            let gauges = Gauges::default();
            all.register(name, help, gauges.0.clone());
            gauges
        };
        Report {
            cache_entries: gauges("cache_entries", "Entries in each cache"),
            under_way: gauges("under_way", "Work for strangers that is under way"),
            up: gauges("up", "Whether the counter store and the trust file are usable"),
            source_up: gauges("source_up", "Whether a listed source's latest fetch succeeded"),
            source_last_fetch: gauges("source_last_fetch", "The result of that fetch"),
            source_age: gauges(
                "source_age_seconds",
                "Time since a listed source's last good fetch",
            ),
            source_usable: gauges("source_usable_seconds", "Time until its copy stops serving"),
            all,
        }
    }
}

type Labels = Vec<(&'static str, String)>;

#[derive(Default)]
pub(crate) struct Gauges(Family<Labels, Gauge<u64, AtomicU64>>);

impl Gauges {
    pub fn set(&self, labels: &[(&'static str, &str)], value: u64) {
        let labels = labels.iter().map(|&(name, value)| (name, value.into())).collect();
        self.0.get_or_create(&labels).set(value);
    }
}

/// One scrape. Each part of the service sets its own gauges, so what it has dropped leaves no series.
pub(crate) struct Report {
    all: Registry,
    cache_entries: Gauges,
    under_way: Gauges,
    pub up: Gauges,
    pub source_up: Gauges,
    pub source_last_fetch: Gauges,
    pub source_age: Gauges,
    pub source_usable: Gauges,
}

impl Report {
    pub fn cache(&self, name: &str, entries: usize) {
        self.cache_entries.set(&[("cache", name)], entries as u64);
    }

    pub fn work(&self, name: &str, under_way: usize) {
        self.under_way.set(&[("work", name)], under_way as u64);
    }

    pub fn text(&self) -> String {
        let mut text = String::new();
        // Writing to a string cannot fail.
        let _ = encode(&mut text, &self.all);
        text
    }
}

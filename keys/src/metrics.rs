//! The service's counters. Every label value is ours or the operator's, never a stranger's.

use prometheus_client::metrics::counter::Counter;
use prometheus_client::metrics::family::Family;
use prometheus_client::registry::{Metric, Registry};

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

    fn metric(&self) -> impl Metric {
        self.family.clone()
    }
}

#[derive(Clone)]
pub(crate) struct Metrics {
    pub lookups: Tally<2>,
    pub fetches: Tally<3>,
    pub dns_checks: Tally<1>,
}

impl Metrics {
    pub fn new() -> Self {
        Self {
            lookups: Tally::new(["kind", "result"]),
            fetches: Tally::new(["kind", "scope", "result"]),
            dns_checks: Tally::new(["result"]),
        }
    }

    pub fn registry(&self) -> Registry {
        let mut registry = Registry::with_prefix("botauth");
        registry.register("lookups", "Lookups answered", self.lookups.metric());
        registry.register("fetches", "Fetches of key sets and lists", self.fetches.metric());
        registry.register("dns_checks", "Addresses checked in DNS", self.dns_checks.metric());
        registry
    }
}

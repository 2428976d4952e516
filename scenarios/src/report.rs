//! What a step expects, what came of it, and the two side by side.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use botauth_core::Decision;
use botauth_core::verdict::Labels;
use serde::Serialize;

/// Stands for a header that is not there.
pub(crate) const NONE: &str = "none";

/// Never empty.
#[derive(Clone, Debug)]
pub struct Expectation {
    /// As in [`Outcome::values`].
    pub(crate) values: Vec<(&'static str, String)>,
    /// URLs and DNS names that must not have been looked up.
    pub(crate) unasked: Vec<String>,
}

/// What came of one request.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Outcome {
    /// Our headers without their prefix, `action`, and `http`: 200 if the request went on.
    pub values: BTreeMap<String, String>,
    /// The URLs and DNS names that have been looked up in this case so far.
    pub asked: BTreeSet<String>,
}

impl Outcome {
    pub(crate) fn of(decision: &Decision, asked: BTreeSet<String>) -> Self {
        let labels = decision.labels(None);
        let http = decision.refusal().map_or(200, |refusal| refusal.status).to_string();
        let values = labels.headers().map(|(name, it)| (key_of(name), it));
        let values = values.chain([("action", decision.action_name()), ("http", &http)]);
        Self { values: values.map(|(key, value)| (key.into(), value.into())).collect(), asked }
    }

    pub fn value(&self, key: &str) -> &str {
        self.values.get(key).map_or(NONE, String::as_str)
    }

    /// The values in which `actual` differs from this outcome.
    pub fn compare(&self, actual: &Self) -> Vec<Check> {
        let keys = Labels::HEADERS.into_iter().map(key_of).chain(["http"]);
        let checks = keys.map(|key| actual.check(key, self.value(key)));
        checks.filter(|check| !check.passed()).collect()
    }

    fn check(&self, key: &'static str, expected: &str) -> Check {
        Check { key, expected: expected.into(), actual: self.value(key).into() }
    }
}

fn key_of(header: &str) -> &str {
    header.trim_start_matches("x-botauth-")
}

/// One expected value beside the actual one.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Check {
    pub key: &'static str,
    pub expected: String,
    pub actual: String,
}

impl Check {
    pub fn passed(&self) -> bool {
        self.expected == self.actual
    }
}

impl Expectation {
    pub fn check(&self, outcome: &Outcome) -> Vec<Check> {
        let values = self.values.iter().map(|(key, expected)| outcome.check(key, expected));
        let unasked = self.unasked.iter().map(|name| {
            let expected = format!("no lookup of {name}");
            let asked = outcome.asked.contains(name).then(|| format!("a lookup of {name}"));
            Check { key: "unasked", actual: asked.unwrap_or_else(|| expected.clone()), expected }
        });
        values.chain(unasked).collect()
    }
}

#[derive(Clone, Debug, Serialize)]
pub struct StepReport {
    pub line: u64,
    pub checks: Vec<Check>,
    pub outcome: Outcome,
}

impl StepReport {
    pub fn passed(&self) -> bool {
        self.checks.iter().all(Check::passed)
    }
}

/// A case's result. It displays as the checks that failed.
#[derive(Clone, Debug, Serialize)]
pub struct Report {
    /// One for each request sent.
    pub steps: Vec<StepReport>,
}

impl Report {
    pub fn passed(&self) -> bool {
        self.steps.iter().all(StepReport::passed)
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (number, step) in (1..).zip(&self.steps).filter(|(_, step)| !step.passed()) {
            writeln!(f, "  request {number}, line {}: {:?}", step.line, step.outcome.values)?;
            for Check { key, expected, actual } in step.checks.iter().filter(|it| !it.passed()) {
                writeln!(f, "    {key}: expected {expected:?}, got {actual:?}")?;
            }
        }
        Ok(())
    }
}

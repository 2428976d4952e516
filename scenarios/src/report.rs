//! What a step expects, what came of it, and the two side by side.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use botauth_core::Decision;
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
        let values = labels.headers().map(|(name, it)| (name.trim_start_matches("x-botauth-"), it));
        let values = values.chain([("action", decision.action_name()), ("http", &http)]);
        Self { values: values.map(|(key, value)| (key.into(), value.into())).collect(), asked }
    }

    pub fn value(&self, key: &str) -> &str {
        self.values.get(key).map_or(NONE, String::as_str)
    }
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
        let values = self.values.iter().map(|(key, expected)| Check {
            key,
            expected: expected.clone(),
            actual: outcome.value(key).into(),
        });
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

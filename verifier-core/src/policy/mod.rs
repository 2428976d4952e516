//! The site's rules: which one a judged request matches.

pub mod lint;
mod path;
mod rule;
mod spec;
mod trust_file;

use std::collections::BTreeMap;
use std::sync::Arc;

pub use path::PathPrefix;
pub use rule::{Effect, Rule};
pub use spec::{RuleAction, RuleSpec, Trust};
pub use trust_file::TrustFile;

use crate::catalog::Catalog;
use crate::config::{ConfigError, Place};
use crate::name::NamePattern;
use crate::{Request, Verdict};

/// The trust band of each bot, by id. A bot that is not here is `unknown`.
pub type TrustBands = BTreeMap<String, Trust>;

#[derive(Debug)]
pub struct Policy {
    rules: Vec<Arc<Rule>>,
    /// The rules that a request with no bot in it can match. Most requests are of that kind.
    for_visitors: Vec<Arc<Rule>>,
    uses_trust: bool,
}

impl Policy {
    pub(crate) fn new(
        specs: Vec<RuleSpec>,
        catalog: &Catalog,
        hosts: &[NamePattern],
    ) -> Result<Self, ConfigError> {
        let place = Place::root().key("rules");
        let compile = |(index, spec)| Rule::new(index, spec, catalog, hosts, &place.index(index));
        let rules = specs.into_iter().enumerate().map(compile).map(|rule| rule.map(Arc::new));
        let rules: Vec<_> = rules.collect::<Result<_, _>>()?;
        let admits_visitors = |rule: &&Arc<Rule>| rule.admits(&Verdict::default(), None);
        Ok(Self {
            for_visitors: rules.iter().filter(admits_visitors).cloned().collect(),
            uses_trust: rules.iter().any(|rule| !rule.spec.trust.is_absent()),
            rules,
        })
    }

    pub fn rules(&self) -> &[Arc<Rule>] {
        &self.rules
    }

    pub fn uses_trust(&self) -> bool {
        self.uses_trust
    }

    /// The rules whose `host` and `path` match, in order.
    pub(crate) fn covering<'a>(
        &'a self,
        request: &'a Request<'a>,
    ) -> impl Iterator<Item = &'a Rule> {
        let path = path::Readings::of(request);
        self.rules.iter().map(Arc::as_ref).filter(move |rule| rule.covers(request, &path))
    }

    /// The rule that decides. Crawlers must always be able to read `/robots.txt`, so there a rule
    /// that could refuse counts as no rule.
    pub fn deciding_rule(
        &self,
        verdict: &Verdict,
        bands: Option<&TrustBands>,
        request: &Request<'_>,
    ) -> Option<&Arc<Rule>> {
        let rules =
            if verdict.status == crate::Status::None { &self.for_visitors } else { &self.rules };
        let path = path::Readings::of(request);
        let rule =
            rules.iter().find(|rule| rule.admits(verdict, bands) && rule.covers(request, &path))?;
        // A name that anyone can type must not open a door that is shut to ordinary visitors.
        let shut = rule.limits_a_claim(verdict, bands).then(|| {
            let mut later = self.for_visitors.iter().filter(|later| later.index > rule.index);
            let door = later.find(|later| later.covers(request, &path));
            door.filter(|door| door.effect == Effect::Deny && door.admits(verdict, bands))
        });
        let rule = shut.flatten().unwrap_or(rule);
        let is_robots =
            matches!(request.method, b"GET" | b"HEAD") && request.target == b"/robots.txt";
        (!is_robots || rule.effect == Effect::Allow).then_some(rule)
    }
}

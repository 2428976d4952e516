//! robots.txt, as RFC 9309 defines it and with the slips that Google's parser forgives.
//!
//! Parse a file once, select each bot's rules once, then ask about any number of paths:
//!
//! ```
//! use botauth_core::catalog::Obeys;
//! use botauth_core::robots::RobotsTxt;
//!
//! let file = RobotsTxt::parse(b"User-agent: Googlebot\nDisallow: /private\n");
//! let rules = file.rules_for(&["Googlebot-Image", "Googlebot"], Obeys::AllGroups);
//! let decision = rules.check("/private/cat.png");
//! assert!(!decision.allowed);
//! assert_eq!(decision.line.map(|line| line.number), Some(2));
//! ```

mod generate;
mod index;
mod parse;
mod pattern;
#[cfg(test)]
mod tests;
mod warning;

use std::sync::Arc;

use serde::Serialize;

use crate::catalog::Obeys;
pub use generate::generate;
use index::RuleIndex;
use parse::Agent;
pub use parse::MAX_BYTES;
use pattern::Target;
pub use warning::{Problem, Warning};

/// A parsed robots.txt.
#[derive(Debug)]
pub struct RobotsTxt {
    agents: Vec<Agent>,
    index: Arc<RuleIndex>,
    warnings: Vec<Warning>,
}

/// The rules that bind one bot.
#[derive(Debug, Clone)]
pub struct Rules {
    group: Group,
    /// Whether each of the file's groups applies.
    selected: Vec<bool>,
    index: Arc<RuleIndex>,
}

/// Which part of the file a bot follows.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Group {
    /// The groups that name this token of the bot's.
    Named(String),
    /// The groups for `*`.
    Wildcard,
    /// None: the file does not name the bot, and has no `*` group that the bot heeds.
    Unmentioned,
    /// None: the bot does not claim to obey robots.txt.
    Exempt,
}

/// Whether a bot may fetch a path.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Decision<'a> {
    pub allowed: bool,
    /// The rule that won. With none, the path is allowed.
    pub line: Option<&'a Line>,
}

/// A line of the file.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct Line {
    /// Counted from 1.
    pub number: usize,
    /// As written, less its comment, and with control characters replaced.
    pub text: String,
}

impl RobotsTxt {
    /// Reads the first [`MAX_BYTES`]. Crawlers skip what they cannot read, so this never fails.
    pub fn parse(body: &[u8]) -> Self {
        let parse::Parsed { agents, rules, warnings } = parse::parse(body);
        Self { agents, index: Arc::new(RuleIndex::new(rules)), warnings }
    }

    /// Whether it has anything to say to any crawler.
    pub fn has_rules(&self) -> bool {
        !self.agents.is_empty()
    }

    /// What crawlers may read otherwise than the author meant.
    pub fn warnings(&self) -> &[Warning] {
        &self.warnings
    }

    /// The rules for the first of `tokens` that the file names, or else those for `*`.
    /// A bot whose conduct is unknown is held to the RFC.
    pub fn rules_for(&self, tokens: &[impl AsRef<str>], obeys: Obeys) -> Rules {
        let is_named = |token: &&str| self.agents.iter().any(|agent| agent.names(token));
        let has_wildcard = self.agents.iter().any(Agent::is_wildcard);
        let group = match (obeys, tokens.iter().map(AsRef::as_ref).find(is_named)) {
            (Obeys::Never, _) => Group::Exempt,
            (_, Some(token)) => Group::Named(token.to_owned()),
            (Obeys::AllGroups | Obeys::Unknown, None) if has_wildcard => Group::Wildcard,
            (_, None) => Group::Unmentioned,
        };

        let mut selected = vec![false; self.agents.last().map_or(0, |agent| agent.group + 1)];
        for agent in &self.agents {
            selected[agent.group] |= match &group {
                Group::Named(token) => agent.names(token),
                Group::Wildcard => agent.is_wildcard(),
                Group::Unmentioned | Group::Exempt => false,
            };
        }
        Rules { group, selected, index: Arc::clone(&self.index) }
    }
}

impl Rules {
    pub fn group(&self) -> &Group {
        &self.group
    }

    /// Judges a path with its query, or a whole URL. `/robots.txt` itself is always allowed.
    pub fn check(&self, target: impl AsRef<[u8]>) -> Decision<'_> {
        let target = Target::new(target.as_ref());
        let rule = if target.is_robots_txt() {
            None
        } else {
            self.index.winner(&target, |rule| self.selected[rule.group])
        };
        Decision { allowed: rule.is_none_or(|rule| rule.allow), line: rule.map(|rule| &rule.line) }
    }
}

//! How a bot behaved, judged on its verified requests alone. docs/audit.md gives the formula.

mod robots;
mod throttle;

use botauth_core::catalog::Bot;
use botauth_core::policy::Trust;
use botauth_core::robots::RobotsTxt;
use serde::Serialize;

pub(crate) use robots::site_of;
pub use robots::{BrokenRule, RobotsConduct};
pub use throttle::ThrottleConduct;

use crate::log::Hit;
use crate::tally::Span;

/// Fewer verified requests than this earn no `high`: the bot had little chance to misbehave.
const ENOUGH_REQUESTS: u64 = 20;

/// The outcome of one of the two checks.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, strum::Display)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Grade {
    Good,
    Fair,
    Poor,
    /// The bot acts for a user, and does not claim to obey robots.txt.
    Exempt,
    #[default]
    NotJudged,
}

#[derive(Clone, Debug, Default, Serialize)]
pub struct Conduct {
    pub robots: RobotsConduct,
    pub throttling: ThrottleConduct,
}

impl Conduct {
    pub(crate) fn trust(&self, verified: u64) -> Trust {
        let any = |grade| self.robots.grade == grade || self.throttling.grade == grade;
        if any(Grade::Poor) {
            Trust::Low
        } else if any(Grade::Fair) {
            Trust::Medium
        } else if any(Grade::Good) && verified >= ENOUGH_REQUESTS {
            Trust::High
        } else {
            Trust::Unknown
        }
    }

    /// Each check's name and grade, and the evidence in words.
    pub fn findings(&self) -> [(&'static str, Grade, &str); 2] {
        let Self { robots, throttling } = self;
        [
            ("robots.txt", robots.grade, &robots.evidence),
            ("429", throttling.grade, &throttling.evidence),
        ]
    }
}

/// What one bot's verified requests leave behind.
pub(crate) struct Record {
    robots: robots::Record,
    throttle: throttle::Record,
}

impl Record {
    pub fn new(bot: Option<&Bot>, file: Option<&RobotsTxt>) -> Self {
        Self { robots: robots::Record::new(bot, file), throttle: throttle::Record::default() }
    }

    pub fn add(&mut self, hit: &Hit<'_>) {
        self.robots.add(hit);
        self.throttle.add(hit);
    }

    /// The requests to each site, as [`site_of`] names them.
    pub fn sites(&self) -> impl Iterator<Item = (&[u8], u64)> {
        self.robots.sites()
    }

    /// `site` is the one that robots.txt belongs to, and `log` the time that the logs cover.
    pub fn judge(&self, site: &[u8], log: Span) -> Conduct {
        Conduct { robots: self.robots.judge(site), throttling: self.throttle.judge(log) }
    }
}

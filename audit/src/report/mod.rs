//! What an audit found. It serialises as the JSON report, and all of its text is safe to show.

mod build;
mod note;
mod timeline;

use std::fmt;
use std::net::IpAddr;
use std::ops::{AddAssign, Index, IndexMut};

use botauth_core::Status;
use botauth_core::catalog::Category;
use botauth_core::policy::{Trust, TrustBands, TrustFile};
use jiff::Timestamp;
use serde::ser::{Serialize, Serializer};
use strum::VariantArray;

pub(crate) use build::build;
pub use note::Note;
pub use timeline::{Period, Timeline};

pub use crate::conduct::{BrokenRule, Conduct, Grade, RobotsConduct, ThrottleConduct};

#[derive(Debug, serde::Serialize)]
pub struct Report {
    pub generated: Timestamp,
    /// The times of the earliest and the latest request.
    pub from: Option<Timestamp>,
    pub to: Option<Timestamp>,
    #[serde(flatten)]
    pub input: Input,
    /// Every request that was counted, visitors' included.
    pub totals: StatusCounts,
    /// The log holds proxies' addresses, so nobody is accused.
    pub proxied: bool,
    pub notes: Vec<Note>,
    /// The busiest first, here and below.
    pub bots: Vec<BotReport>,
    pub ai: Traffic,
    pub search: Traffic,
    pub categories: Vec<CategoryTraffic>,
    pub impostors: Vec<Impostor>,
    pub unknown_bots: Vec<UnknownBot>,
    pub unknown_bot_requests: u64,
    pub timeline: Timeline,
}

#[derive(Debug, Default, serde::Serialize)]
pub struct Input {
    pub files: Vec<String>,
    /// Without blank lines and comments.
    pub lines: u64,
    pub unreadable: u64,
    pub first_unreadable: Vec<UnreadableLine>,
    /// Where a file broke off.
    pub cut_short: Vec<UnreadableLine>,
    /// By `--since` or `--host`.
    pub left_out: u64,
    pub with_verdict: u64,
    #[serde(skip)]
    pub(crate) with_user_agent: u64,
}

#[derive(Clone, Debug, serde::Serialize)]
pub struct UnreadableLine {
    pub file: String,
    pub line: u64,
    pub problem: String,
}

impl fmt::Display for UnreadableLine {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}: {}", self.file, self.line, self.problem)
    }
}

/// `bytes`, `errors`, `redirects`, `sections` and `peak_hour` leave its impostors' requests out.
#[derive(Debug, serde::Serialize)]
pub struct BotReport {
    pub bot: String,
    pub operator: Option<String>,
    pub category: Category,
    #[serde(flatten)]
    pub counts: StatusCounts,
    pub addresses: u64,
    pub bytes: u64,
    pub errors: u64,
    pub redirects: u64,
    pub sections: Vec<Section>,
    pub peak_hour: Option<PeakHour>,
    pub trust: Trust,
    pub conduct: Conduct,
    /// Its requests in each period of the timeline.
    #[serde(skip)]
    pub series: Vec<StatusCounts>,
}

impl BotReport {
    /// Requests that were answered with an error or a redirect.
    pub fn wasted(&self) -> u64 {
        self.errors + self.redirects
    }
}

/// The first segment of a path.
#[derive(Debug, serde::Serialize)]
pub struct Section {
    pub path: String,
    pub requests: u64,
}

#[derive(Debug, serde::Serialize)]
pub struct PeakHour {
    pub start: Timestamp,
    pub requests: u64,
}

/// The traffic of some bots, without their impostors'.
#[derive(Clone, Copy, Debug, Default, serde::Serialize)]
pub struct Traffic {
    pub bots: u64,
    pub requests: u64,
    pub verified: u64,
    pub bytes: u64,
}

#[derive(Debug, serde::Serialize)]
pub struct CategoryTraffic {
    pub category: Category,
    #[serde(flatten)]
    pub traffic: Traffic,
}

#[derive(Debug, serde::Serialize)]
pub struct Impostor {
    pub address: IpAddr,
    pub requests: u64,
    /// The bots that it posed as.
    pub claims: Vec<String>,
    pub first: Timestamp,
    pub last: Timestamp,
}

#[derive(Debug, serde::Serialize)]
pub struct UnknownBot {
    pub name: String,
    pub requests: u64,
    /// The first that it sent.
    pub user_agent: String,
}

impl Report {
    /// The bands for `botauth serve --trust`. A bot that is left out is `unknown`. One that went
    /// unjudged for want of evidence keeps its `earlier` band, so that an outage changes no rule.
    pub fn trust_file(&self, earlier: &TrustBands) -> TrustFile {
        let band = |bot: &BotReport| match bot.trust {
            Trust::Unknown if bot.counts[Status::Unavailable] > bot.counts.verified() => {
                earlier.get(&bot.bot).copied()
            }
            Trust::Unknown => None,
            band => Some(band),
        };
        TrustFile::new(
            self.bots.iter().filter_map(|bot| Some((bot.bot.clone(), band(bot)?))).collect(),
        )
    }

    /// The requests that name a listed bot.
    pub fn bot_totals(&self) -> StatusCounts {
        self.bots.iter().map(|bot| bot.counts).sum()
    }

    /// The bots that have a band, the least trusted first.
    pub fn judged(&self) -> impl Iterator<Item = &BotReport> {
        let with = |band| self.bots.iter().filter(move |bot| bot.trust == band);
        [Trust::Low, Trust::Medium, Trust::High].into_iter().flat_map(with)
    }
}

pub(crate) fn is_ai(category: Category) -> bool {
    matches!(category, Category::AiSearch | Category::AiTraining | Category::AiAssistant)
}

pub(crate) fn moment(seconds: i64) -> Timestamp {
    Timestamp::from_second(seconds).unwrap_or_default()
}

/// Requests by status. It serialises as `requests`, and a key for each status.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct StatusCounts([u64; Status::VARIANTS.len()]);

impl StatusCounts {
    pub fn requests(&self) -> u64 {
        self.0.iter().sum()
    }

    pub fn verified(&self) -> u64 {
        self[Status::Verified]
    }

    pub fn spoofed(&self) -> u64 {
        self[Status::Spoofed]
    }

    /// All but the impostors'.
    pub fn own(&self) -> u64 {
        self.requests() - self.spoofed()
    }
}

impl Index<Status> for StatusCounts {
    type Output = u64;

    fn index(&self, status: Status) -> &u64 {
        &self.0[status as usize]
    }
}

impl IndexMut<Status> for StatusCounts {
    fn index_mut(&mut self, status: Status) -> &mut u64 {
        &mut self.0[status as usize]
    }
}

impl AddAssign for StatusCounts {
    fn add_assign(&mut self, other: Self) {
        self.0.iter_mut().zip(other.0).for_each(|(ours, theirs)| *ours += theirs);
    }
}

impl std::iter::Sum for StatusCounts {
    fn sum<I: Iterator<Item = Self>>(all: I) -> Self {
        let mut sum = Self::default();
        all.for_each(|counts| sum += counts);
        sum
    }
}

impl Serialize for StatusCounts {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let each = Status::VARIANTS.iter().map(|&status| (status.into(), self[status]));
        serializer.collect_map([("requests", self.requests())].into_iter().chain(each))
    }
}

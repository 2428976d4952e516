//! Did the bot keep to robots.txt?

use std::cmp::Reverse;
use std::collections::BTreeMap;

use botauth_core::catalog::{Bot, Category, Obeys};
use botauth_core::name::bare_name;
use botauth_core::robots::{Line, RobotsTxt, Rules};
use jiff::Timestamp;
use serde::Serialize;

use super::Grade;
use crate::log::Hit;
use crate::report::moment;
use crate::text::{count, counted, minute, printable, share};

/// One or two disallowed fetches are a slip.
const FAIR_FROM: u64 = 3;
/// `poor` needs this many, and this share of the bot's requests: a busy crawler strays now and then.
const POOR_FROM: u64 = 10;
const POOR_FROM_PERCENT: u64 = 1;
/// Requests to further sites in one log are not judged.
const MAX_SITES: usize = 1024;
/// Fetches against further rules are counted, without their rule.
const MAX_BROKEN_RULES: usize = 64;
const SHOWN_RULES: usize = 5;
/// For a host or a path that is kept: as long as any DNS name.
const MAX_TEXT_BYTES: usize = 255;

#[derive(Clone, Debug, Default, Serialize)]
pub struct RobotsConduct {
    pub grade: Grade,
    pub evidence: String,
    /// How often it asked for `/robots.txt`.
    pub fetched: u64,
    pub disallowed: u64,
    /// The most often broken first.
    pub broken_rules: Vec<BrokenRule>,
}

#[derive(Clone, Debug, Serialize)]
pub struct BrokenRule {
    pub line: usize,
    pub rule: String,
    pub requests: u64,
    /// The latest such request.
    pub path: String,
    pub time: Timestamp,
}

enum Duty {
    Rules(Rules),
    Exempt,
    NoFile,
    /// The file forbids nothing, or is no robots.txt at all.
    NoRules,
    /// The catalog lacks the bot, so its tokens are not known.
    UnknownBot,
}

pub(super) struct Record {
    duty: Duty,
    /// Each site has a robots.txt of its own, and which one we hold is known only at the end.
    sites: BTreeMap<Vec<u8>, Fetches>,
}

#[derive(Default)]
struct Fetches {
    requests: u64,
    of_file: u64,
    disallowed: u64,
    by_line: BTreeMap<usize, Breach>,
}

struct Breach {
    line: Line,
    requests: u64,
    latest: (i64, Vec<u8>),
}

/// A host in lower case, without its port and `www.`. Empty where the log names none.
pub(crate) fn site_of(host: &[u8]) -> Vec<u8> {
    let mut site = bare_name(&host[..host.len().min(MAX_TEXT_BYTES)]).to_ascii_lowercase();
    if site.starts_with(b"www.") {
        site.drain(..4);
    }
    site
}

fn is_exempt(bot: &Bot) -> bool {
    use Category::{AiAssistant, Feed, Monitoring, Preview};
    let acts_for_a_user = matches!(bot.category, AiAssistant | Feed | Monitoring | Preview);
    bot.robots.obeys == Obeys::Never || (bot.robots.obeys == Obeys::Unknown && acts_for_a_user)
}

impl Record {
    pub fn new(bot: Option<&Bot>, file: Option<&RobotsTxt>) -> Self {
        let duty = match (bot, file) {
            (Some(bot), _) if is_exempt(bot) => Duty::Exempt,
            (_, Some(file)) if !file.has_rules() => Duty::NoRules,
            (Some(bot), Some(file)) => {
                Duty::Rules(file.rules_for(&bot.robots.tokens, bot.robots.obeys))
            }
            (_, None) => Duty::NoFile,
            (None, Some(_)) => Duty::UnknownBot,
        };
        Self { duty, sites: BTreeMap::new() }
    }

    pub fn add(&mut self, hit: &Hit<'_>) {
        let (site, path) = (site_of(&hit.host), hit.path());
        if !path.starts_with(b"/")
            || self.sites.len() >= MAX_SITES && !self.sites.contains_key(&site)
        {
            return;
        }
        let fetches = self.sites.entry(site).or_default();
        fetches.requests += 1;
        fetches.of_file += u64::from(path == b"/robots.txt");
        let Duty::Rules(rules) = &self.duty else { return };
        let decision = rules.check(&hit.target);
        let Some(line) = decision.line.filter(|_| !decision.allowed) else { return };
        fetches.disallowed += 1;
        if fetches.by_line.len() < MAX_BROKEN_RULES || fetches.by_line.contains_key(&line.number) {
            let first = || Breach { line: line.clone(), requests: 0, latest: (i64::MIN, vec![]) };
            let breach = fetches.by_line.entry(line.number).or_insert_with(first);
            breach.requests += 1;
            let shown = &hit.target[..hit.target.len().min(MAX_TEXT_BYTES)];
            if (hit.time, shown) > (breach.latest.0, &breach.latest.1) {
                breach.latest = (hit.time, shown.to_vec());
            }
        }
    }

    pub fn sites(&self) -> impl Iterator<Item = (&[u8], u64)> {
        self.sites.iter().map(|(site, fetches)| (&site[..], fetches.requests))
    }

    pub fn judge(&self, site: &[u8]) -> RobotsConduct {
        let ours =
            || self.sites.iter().filter(|(it, _)| *it == site || it.is_empty()).map(|it| it.1);
        let sum = |part: fn(&Fetches) -> u64| ours().map(part).sum::<u64>();
        let (requests, disallowed) = (sum(|it| it.requests), sum(|it| it.disallowed));
        let fetched = sum(|it| it.of_file);

        let mut breaches: Vec<_> = ours().flat_map(|fetches| fetches.by_line.values()).collect();
        breaches.sort_by_key(|breach| Reverse(breach.requests));
        let last = breaches.iter().map(|breach| breach.latest.0).max().unwrap_or_default();
        let offences = || {
            let (share, last) = (share(disallowed, requests), minute(moment(last)));
            let (disallowed, requests) = (count(disallowed), counted(requests, "request"));
            format!(
                "{disallowed} of {requests} ({share}) went to disallowed paths, the last on {last}."
            )
        };
        let is_habit = disallowed >= POOR_FROM && disallowed * 100 >= requests * POOR_FROM_PERCENT;
        let (grade, finding) = match self.duty {
            Duty::Exempt => (Grade::Exempt, "It does not claim to obey robots.txt.".into()),
            Duty::NoFile => (Grade::NotJudged, "No --robots was given.".into()),
            Duty::NoRules => (Grade::NotJudged, "The robots.txt has no rules.".into()),
            Duty::UnknownBot => (Grade::NotJudged, "Give --config, to say who it is.".into()),
            _ if requests == 0 => (Grade::NotJudged, "No verified request to this site.".into()),
            _ if disallowed == 0 => (Grade::Good, "It fetched no disallowed path.".into()),
            _ if is_habit => (Grade::Poor, offences()),
            _ if disallowed >= FAIR_FROM => (Grade::Fair, offences()),
            _ => (Grade::Good, offences()),
        };
        let evidence = match fetched {
            0 if grade == Grade::Exempt || requests == 0 => finding,
            0 => format!("{finding} It never asked for the file."),
            _ => format!("{finding} It asked for the file {}.", counted(fetched, "time")),
        };
        let broken_rules = breaches.into_iter().take(SHOWN_RULES).map(Breach::shown).collect();
        RobotsConduct { grade, evidence, fetched, disallowed, broken_rules }
    }
}

impl Breach {
    fn shown(&self) -> BrokenRule {
        BrokenRule {
            line: self.line.number,
            rule: printable(self.line.text.as_bytes()),
            requests: self.requests,
            path: printable(&self.latest.1),
            time: moment(self.latest.0),
        }
    }
}

//! Did the bot slow down when it was answered 429?
//!
//! A 429 may be read long after the requests around it, so every request is counted into slots of
//! five seconds, and the rates are worked out at the end.

use std::collections::BTreeMap;
use std::ops::Range;

use serde::Serialize;

use super::Grade;
use crate::log::Hit;
use crate::tally::{DAY, Span};
use crate::text::{count, counted};

/// Fine enough for a `Retry-After` of a quarter of a minute.
const SLOT: i64 = 5;
/// Slots are allocated ten minutes at a time, so a rare bot takes little room.
const PAGE_SLOTS: i64 = 120;
/// A bot's latest 30 days of activity are kept, in about 1 MB.
const MAX_PAGES: usize = (30 * DAY / (SLOT * PAGE_SLOTS)) as usize;

/// The rate is compared over this long before and after a 429.
const WINDOW: i64 = 600;
/// Where the log starts or ends within a window, at least this much of it must be left.
const MIN_BEFORE: i64 = 60;
const MIN_AFTER: i64 = 300;
/// A bot that sent fewer requests than this before a 429 has no rate to lower.
const MIN_REQUESTS: u64 = 10;
/// A bot has slowed down if its rate fell below this share of what it was.
const SLOWED_TO: f64 = 0.8;
/// Requests that were on their way arrive within this many seconds of the 429.
const GRACE: i64 = 2;
/// Fewer requests than this before `Retry-After` has run out are a slip.
const TOO_EARLY_FROM: u64 = 3;
/// Episodes that the bot ignored.
const FAIR_FROM: u64 = 2;
const POOR_FROM: u64 = 3;
/// To keep on through this many minutes with a 429 is no slip, and is poor by itself.
const SUSTAINED_MINUTES: usize = 4;

#[derive(Clone, Debug, Default, Serialize)]
pub struct ThrottleConduct {
    pub grade: Grade,
    pub evidence: String,
    /// Responses with the status 429.
    pub responses: u64,
    /// Those that could be judged. Each starts with a 429, and lasts ten minutes.
    pub episodes: u64,
    pub ignored: u64,
    /// Mean requests a minute, over the episodes.
    pub rate_before: f64,
    pub rate_after: f64,
    /// Episodes with a logged `Retry-After` that it waited out, and that it did not.
    pub waited: u64,
    pub returned_early: u64,
}

#[derive(Default)]
pub(super) struct Record {
    pages: BTreeMap<i64, Box<Page>>,
    responses: u64,
}

struct Page {
    requests: [u16; PAGE_SLOTS as usize],
    /// One for each minute that has a 429.
    refusals: Vec<Refusal>,
}

/// The first 429 of a minute.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Refusal {
    time: i64,
    retry_after: Option<u32>,
    /// A bit for each second of the minute that has a 429.
    seconds: u64,
}

struct Episode {
    before: f64,
    after: f64,
    waited: Option<bool>,
    is_ignored: bool,
    is_sustained: bool,
}

impl Record {
    pub fn add(&mut self, hit: &Hit<'_>) {
        let slot = hit.time / SLOT;
        let empty = || Box::new(Page { requests: [0; _], refusals: Vec::new() });
        let page = self.pages.entry(slot / PAGE_SLOTS).or_insert_with(empty);
        let requests = &mut page.requests[(slot % PAGE_SLOTS) as usize];
        *requests = requests.saturating_add(1);
        if hit.status == 429 {
            self.responses += 1;
            let seconds = 1 << hit.time.rem_euclid(60);
            let refusal = Refusal { time: hit.time, retry_after: hit.retry_after, seconds };
            match page.refusals.binary_search_by_key(&(hit.time / 60), |held| held.time / 60) {
                Ok(at) => {
                    let held = &mut page.refusals[at];
                    *held = Refusal { seconds: held.seconds | seconds, ..refusal.min(*held) };
                }
                Err(at) => page.refusals.insert(at, refusal),
            }
        }
        if self.pages.len() > MAX_PAGES {
            self.pages.pop_first();
        }
    }

    fn requests(&self, slots: Range<i64>) -> u64 {
        let in_slot = |slot: i64| {
            Some(u64::from(
                self.pages.get(&(slot / PAGE_SLOTS))?.requests[(slot % PAGE_SLOTS) as usize],
            ))
        };
        (slots.start.max(0)..slots.end).filter_map(in_slot).sum()
    }

    fn episodes(&self, mut log: Span) -> Vec<Episode> {
        if let (Some((page, _)), MAX_PAGES) = (self.pages.first_key_value(), self.pages.len()) {
            log.first = log.first.max(page * PAGE_SLOTS * SLOT);
        }
        let refusals: Vec<_> = self.pages.values().flat_map(|page| &page.refusals).collect();
        let (mut rest, mut episodes) = (&refusals[..], Vec::new());
        let (mut usual, mut last_refused) = (0.0, i64::MIN);
        while let Some(&&Refusal { time, retry_after, .. }) = rest.first() {
            let within;
            (within, rest) = rest.split_at(rest.partition_point(|it| it.time < time + WINDOW));
            let split = time / SLOT + 1;
            let (lead, tail) = ((time - log.first).min(WINDOW), (log.last - time).min(WINDOW));
            let sent_before = self.requests(split - lead / SLOT..split);
            let rate = |requests: u64, seconds: i64| requests as f64 * 60.0 / seconds as f64;
            // While 429s keep coming, a bot that has slowed down need not slow down again.
            if time > last_refused.saturating_add(2 * WINDOW) {
                usual = 0.0;
            }
            last_refused = within.last().map_or(time, |refusal| refusal.time);
            if lead < MIN_BEFORE || tail < MIN_AFTER || sent_before < MIN_REQUESTS {
                continue;
            }
            let before = rate(sent_before, lead);
            let after = rate(self.requests(split..split + tail / SLOT), tail);
            usual = before.max(usual);
            let slowed = after < usual * SLOWED_TO || self.gave_up_a_burst(split, tail);
            let waits: Vec<_> = within.iter().filter_map(|it| self.waited(it, before)).collect();
            let kept = waits.iter().filter(|&&waited| waited).count();
            let waited = (!waits.is_empty()).then_some(kept * 2 > waits.len());
            // It may have done just as it was told.
            if retry_after.is_some() && waited.is_none() && !slowed {
                continue;
            }
            let is_ignored = waited != Some(true) && !slowed;
            let is_sustained = within.len() >= SUSTAINED_MINUTES;
            episodes.push(Episode { before, after, waited, is_ignored, is_sustained });
        }
        episodes
    }

    /// Whether no minute after a 429 had half the requests of the minute before it. Averaged over the
    /// idle minutes before it, the burst that tripped a limit looks like no rate at all.
    fn gave_up_a_burst(&self, split: i64, tail: i64) -> bool {
        const MINUTE: i64 = 60 / SLOT;
        let in_minute = |n| self.requests(split + n * MINUTE..split + (n + 1) * MINUTE);
        let burst = in_minute(-1);
        burst >= MIN_REQUESTS && (0..tail / 60).all(|n| in_minute(n) * 2 < burst)
    }

    /// `None` with no `Retry-After`, or one so short that a bot which kept its rate could pass for one
    /// that waited.
    fn waited(&self, refusal: &Refusal, per_minute: f64) -> Option<bool> {
        let (time, wait) = (refusal.time, refusal.retry_after?);
        // Refused more than twice as often as one that waits could be, with those on their way.
        let refused_seconds = u64::from(refusal.seconds.count_ones());
        if refused_seconds.saturating_sub(GRACE as u64 + TOO_EARLY_FROM) * u64::from(wait) > 120 {
            return Some(false);
        }
        let slots = (time + GRACE) / SLOT + 1..(time + i64::from(wait).min(WINDOW)) / SLOT;
        let expected = ((slots.end - slots.start) * SLOT) as f64 * per_minute / 60.0;
        let waited = self.requests(slots) < TOO_EARLY_FROM;
        (!waited || expected >= TOO_EARLY_FROM as f64).then_some(waited)
    }

    pub fn judge(&self, log: Span) -> ThrottleConduct {
        let episodes = self.episodes(log);
        let number = |test: fn(&&Episode) -> bool| episodes.iter().filter(test).count() as u64;
        let mean = |rate: fn(&Episode) -> f64| {
            let sum = episodes.iter().map(rate).fold(0.0, |sum, rate| sum + rate);
            (sum * 10.0 / episodes.len().max(1) as f64).round() / 10.0
        };
        let mut conduct = ThrottleConduct {
            responses: self.responses,
            episodes: episodes.len() as u64,
            ignored: number(|it| it.is_ignored),
            rate_before: mean(|it| it.before),
            rate_after: mean(|it| it.after),
            waited: number(|it| it.waited == Some(true)),
            returned_early: number(|it| it.waited == Some(false)),
            ..ThrottleConduct::default()
        };
        let is_habit =
            conduct.ignored >= POOR_FROM || number(|it| it.is_ignored && it.is_sustained) > 0;
        conduct.grade = if is_habit && conduct.ignored * 2 >= conduct.episodes {
            Grade::Poor
        } else if is_habit || conduct.ignored.max(conduct.returned_early) >= FAIR_FROM {
            Grade::Fair
        } else if conduct.episodes > conduct.ignored {
            Grade::Good
        } else {
            Grade::NotJudged
        };
        conduct.evidence = conduct.in_words();
        conduct
    }
}

impl ThrottleConduct {
    fn in_words(&self) -> String {
        let Self { episodes, ignored, rate_before, rate_after, waited, returned_early, .. } = *self;
        let answered = format!("It got a 429 on {}", counted(self.responses, "request"));
        let mut words = match (self.responses, episodes) {
            (0, _) => return "It never got a 429.".into(),
            (_, 0) => return format!("{answered}, with too little around that to judge by."),
            _ => format!(
                "{answered}, and backed off in {} of {}: {rate_before} requests a minute before, \
                 {rate_after} after.",
                count(episodes - ignored),
                counted(episodes, "episode"),
            ),
        };
        if let told @ 1.. = waited + returned_early {
            words +=
                &format!(" It waited out Retry-After in {} of {}.", count(waited), count(told));
        }
        words
    }
}

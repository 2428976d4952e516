//! Running totals. None of them depends on the order of lines.

use std::net::IpAddr;
use std::sync::Arc;

use botauth_core::catalog::{Bot, Catalog, Category};
use botauth_core::robots::RobotsTxt;
use botauth_core::{Proof, Status};
use hashbrown::HashMap;

use crate::conduct::Record;
use crate::log::{Hit, LoggedVerdict};
use crate::proxy::is_known_proxy;
use crate::report::StatusCounts;
use crate::sources::{MAX_SOURCES, Source};
use crate::text::printable;
use crate::top::Top;

pub(crate) const HOUR: i64 = 3600;
pub(crate) const DAY: i64 = 24 * HOUR;
/// Operators give up addresses, so today's evidence refutes no line that is older than this.
pub(crate) const REFUTABLE_DAYS: i64 = 30;
/// Bots that logged verdicts name and the catalog lacks: a site's own, which are a handful.
const MAX_EXTRA_BOTS: usize = 256;
/// Five years. Later hours are counted, but are missing from charts.
const MAX_HOURS: usize = 5 * 366 * 24;

pub(crate) struct Tally {
    /// The catalog's at their indexes, then any others.
    pub bots: Vec<BotTally>,
    by_id: HashMap<String, usize>,
    /// Requests that name no listed bot.
    pub others: Hours,
    /// With a User-Agent of each.
    pub unlisted: Top<String>,
    pub unlisted_requests: u64,
    pub span: Option<Span>,
    pub doubts: Doubts,
    /// Claims that an address proved, and those that it could have and did not.
    pub by_address: (u64, u64),
    addresses: usize,
    listed: usize,
    refutable_from: i64,
    robots: Option<Arc<RobotsTxt>>,
}

/// Requests whose status needs a word of explanation.
#[derive(Default)]
pub(crate) struct Doubts {
    pub too_old: u64,
    pub no_address: u64,
    pub proxy: u64,
    pub lookup_failed: u64,
    pub past_limit: u64,
}

/// The first and last of some times.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Span {
    pub first: i64,
    pub last: i64,
}

impl Span {
    pub fn widen(span: &mut Option<Self>, time: i64) {
        let Self { first, last } = span.unwrap_or(Self { first: time, last: time });
        *span = Some(Self { first: first.min(time), last: last.max(time) });
    }
}

/// Requests by hours since 1970, and by status.
#[derive(Default)]
pub(crate) struct Hours {
    pub total: StatusCounts,
    pub each: HashMap<i64, StatusCounts>,
}

impl Hours {
    fn add(&mut self, time: i64, status: Status) {
        self.total[status] += 1;
        if self.each.len() < MAX_HOURS || self.each.contains_key(&(time / HOUR)) {
            self.each.entry(time / HOUR).or_default()[status] += 1;
        }
    }
}

pub(crate) struct BotTally {
    pub id: String,
    pub category: Category,
    pub listed: Option<Arc<Bot>>,
    pub hours: Hours,
    pub addresses: HashMap<IpAddr, Spoofing>,
    pub own: Usage,
    /// Kept apart until the whole log shows whether its addresses can refute anybody.
    pub spoofed: Usage,
    pub record: Record,
}

/// The spoofed requests of one address under one bot's name.
#[derive(Default)]
pub(crate) struct Spoofing {
    pub requests: u64,
    pub span: Option<Span>,
}

#[derive(Default)]
pub(crate) struct Usage {
    pub bytes: u64,
    pub errors: u64,
    pub redirects: u64,
    pub sections: Top,
}

impl Usage {
    fn add(&mut self, hit: &Hit<'_>) {
        self.bytes = self.bytes.saturating_add(hit.bytes);
        self.errors += u64::from(hit.status >= 400);
        self.redirects += u64::from(matches!(hit.status, 300..=303 | 305..=399));
        if let path @ [b'/', rest @ ..] = hit.path() {
            let length = rest.iter().position(|&byte| byte == b'/').unwrap_or(rest.len());
            self.sections.add(&path[..=length], 1, || ());
        }
    }

    pub fn absorb(&mut self, other: Self) {
        self.bytes = self.bytes.saturating_add(other.bytes);
        self.errors += other.errors;
        self.redirects += other.redirects;
        other.sections.ranked().for_each(|(name, n, ())| self.sections.add(&name, n, || ()));
    }
}

impl Tally {
    pub fn new(catalog: &Catalog, robots: Option<Arc<RobotsTxt>>, now: i64) -> Self {
        let mut tally = Self {
            bots: Vec::new(),
            by_id: HashMap::new(),
            others: Hours::default(),
            unlisted: Top::default(),
            unlisted_requests: 0,
            span: None,
            doubts: Doubts::default(),
            by_address: (0, 0),
            addresses: 0,
            listed: catalog.bots().len(),
            refutable_from: now - REFUTABLE_DAYS * DAY,
            robots,
        };
        for bot in catalog.bots() {
            tally.enrol(&bot.id, bot.category, Some(bot.clone()));
        }
        tally
    }

    fn enrol(&mut self, id: &str, category: Category, listed: Option<Arc<Bot>>) -> usize {
        self.by_id.insert(id.to_owned(), self.bots.len());
        self.bots.push(BotTally {
            id: printable(id.as_bytes()),
            category,
            record: Record::new(listed.as_deref(), self.robots.as_deref()),
            listed,
            hours: Hours::default(),
            addresses: HashMap::new(),
            own: Usage::default(),
            spoofed: Usage::default(),
        });
        self.bots.len() - 1
    }

    pub fn visitor(&mut self, time: i64) {
        self.others.add(time, Status::None);
    }

    pub fn unlisted(&mut self, name: &[u8], user_agent: &[u8], status: Status, time: i64) {
        self.others.add(time, status);
        self.unlisted_requests += 1;
        self.unlisted.add(name, 1, || printable(user_agent));
    }

    /// A line that carries the verdict which the filter reached at the time.
    pub fn logged(
        &mut self,
        verdict: &LoggedVerdict,
        address: Option<IpAddr>,
        user_agent: &[u8],
        hit: &Hit<'_>,
    ) {
        let id = if verdict.status == Status::Verified { &verdict.bot } else { &verdict.claim };
        let bot = id.as_ref().and_then(|id| {
            let has_room = self.bots.len() < self.listed + MAX_EXTRA_BOTS;
            let known = self.by_id.get(id).copied();
            known.or_else(|| has_room.then(|| self.enrol(id, Category::Other, None)))
        });
        let Some(bot) = bot else {
            let name = verdict.signer.as_deref().unwrap_or("(signed, and not proven)");
            return self.unlisted(name.as_bytes(), user_agent, verdict.status, hit.time);
        };
        if let (Some(category), None) = (verdict.category, &self.bots[bot].listed) {
            self.bots[bot].category = category;
        }
        let status = match verdict.proof {
            Some(Proof::Signature) => verdict.status,
            _ => self.weigh_address(address, verdict.status),
        };
        self.claimed(bot, address, status, hit);
    }

    /// A line whose claim was checked against today's evidence.
    pub fn looked_up(&mut self, source: Source, found: Status, hit: &Hit<'_>) {
        let mut status = self.weigh_address(Some(source.address), found);
        if status == Status::Spoofed && hit.time < self.refutable_from {
            self.doubts.too_old += 1;
            status = Status::Unverified;
        }
        self.claimed(source.bot as usize, Some(source.address), status, hit);
    }

    /// A miss from a proxy's address says nothing about the client behind it.
    fn weigh_address(&mut self, address: Option<IpAddr>, status: Status) -> Status {
        match status {
            Status::Verified => self.by_address.0 += 1,
            Status::Spoofed | Status::Unavailable if address.is_some_and(is_known_proxy) => {
                self.by_address.1 += 1;
                self.doubts.proxy += 1;
                return Status::Unavailable;
            }
            Status::Spoofed => self.by_address.1 += 1,
            Status::Unavailable => self.doubts.lookup_failed += 1,
            _ => {}
        }
        status
    }

    pub fn claimed(&mut self, bot: usize, address: Option<IpAddr>, status: Status, hit: &Hit<'_>) {
        let bot = &mut self.bots[bot];
        bot.hours.add(hit.time, status);
        let has_room = |it: &IpAddr| self.addresses < MAX_SOURCES || bot.addresses.contains_key(it);
        if let Some(address) = address.filter(has_room) {
            let spoofing = bot.addresses.entry(address).or_insert_with(|| {
                self.addresses += 1;
                Spoofing::default()
            });
            if status == Status::Spoofed {
                spoofing.requests += 1;
                Span::widen(&mut spoofing.span, hit.time);
            }
        }
        if status == Status::Spoofed { &mut bot.spoofed } else { &mut bot.own }.add(hit);
        if status == Status::Verified {
            bot.record.add(hit);
        }
    }
}

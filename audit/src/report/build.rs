//! Turns the tallies into the report.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::net::IpAddr;

use botauth_core::Status;
use botauth_core::catalog::Category;
use jiff::Timestamp;
use strum::VariantArray;

use super::note::{Facts, notes};
use super::{BotReport, CategoryTraffic, Impostor, Input, PeakHour, Report, Section, Timeline};
use super::{StatusCounts, Traffic, UnknownBot, is_ai, moment};
use crate::Robots;
use crate::conduct::site_of;
use crate::proxy::ProxyWatch;
use crate::tally::{BotTally, HOUR, Span, Tally};
use crate::text::printable;

const SHOWN_SECTIONS: usize = 5;
const SHOWN_UNKNOWN_BOTS: usize = 20;

pub(crate) fn build(
    mut tally: Tally,
    input: Input,
    proxies: &ProxyWatch,
    robots: Option<&Robots>,
    now: Timestamp,
) -> Report {
    tally.bots.retain(|bot| bot.hours.total.requests() > 0);
    let proxied = proxies.is_proxied(tally.by_address.0, tally.by_address.1);
    if proxied {
        tally.bots.iter_mut().for_each(acquit);
    }
    let impostors = impostors(&tally.bots);
    let (site, has_others) = site_of_robots(&tally.bots, robots);
    let span = tally.span.unwrap_or(Span { first: 0, last: 0 });
    let mut timeline =
        tally.span.map(|span| Timeline::new(span, &tally.others)).unwrap_or_default();
    let mut bots: Vec<_> =
        tally.bots.into_iter().map(|bot| bot_report(bot, &site, span, &timeline)).collect();
    bots.sort_by_cached_key(|bot| (Reverse(bot.counts.requests()), bot.bot.clone()));
    bots.iter().for_each(|bot| timeline.add(bot));

    let in_category =
        |&category| CategoryTraffic { category, traffic: traffic(&bots, |it| it == category) };
    let mut categories: Vec<_> = Category::VARIANTS.iter().map(in_category).collect();
    categories.retain(|it| it.traffic.requests > 0);
    categories.sort_by_key(|it| Reverse(it.traffic.requests));
    let unknown = tally.unlisted.ranked().take(SHOWN_UNKNOWN_BOTS);
    let unknown = unknown.map(|(name, requests, user_agent)| UnknownBot {
        name: printable(&name),
        requests,
        user_agent,
    });

    let claims: StatusCounts = bots.iter().map(|bot| bot.counts).sum();
    let totals: StatusCounts = [claims, tally.others.total].into_iter().sum();
    Report {
        generated: moment(now.as_second()),
        from: tally.span.map(|span| moment(span.first)),
        to: tally.span.map(|span| moment(span.last)),
        notes: notes(Facts {
            input: &input,
            doubts: &tally.doubts,
            requests: totals.requests(),
            claims: claims.requests(),
            proxied,
            accused_relay: impostors.iter().map(|it| it.address).find(|&it| proxies.is_relay(it)),
            has_robots: robots.is_some(),
            one_site_of_many: has_others.then(|| printable(&site)),
        }),
        input,
        totals,
        proxied,
        ai: traffic(&bots, is_ai),
        search: traffic(&bots, |category| category == Category::Search),
        bots,
        categories,
        impostors,
        unknown_bots: unknown.collect(),
        unknown_bot_requests: tally.unlisted_requests,
        timeline,
    }
}

/// The addresses that refuted these requests were not their senders'.
fn acquit(bot: &mut BotTally) {
    for counts in bot.hours.each.values_mut().chain([&mut bot.hours.total]) {
        counts[Status::Unavailable] += std::mem::take(&mut counts[Status::Spoofed]);
    }
    bot.own.absorb(std::mem::take(&mut bot.spoofed));
    bot.addresses.values_mut().for_each(|spoofing| *spoofing = Default::default());
}

fn impostors(bots: &[BotTally]) -> Vec<Impostor> {
    let mut claims: Vec<(IpAddr, &str, u64, Span)> = Vec::new();
    for bot in bots {
        let refuted = bot.addresses.iter().filter_map(|(&address, spoofing)| {
            Some((address, bot.id.as_str(), spoofing.requests, spoofing.span?))
        });
        claims.extend(refuted);
    }
    claims.sort_unstable_by_key(|&(address, id, requests, _)| (address, Reverse(requests), id));
    let impostor = |claims: &[(IpAddr, &str, u64, Span)]| Impostor {
        address: claims[0].0,
        requests: claims.iter().map(|claim| claim.2).sum(),
        claims: claims.iter().map(|claim| claim.1.to_owned()).collect(),
        first: moment(claims.iter().map(|claim| claim.3.first).min().unwrap_or_default()),
        last: moment(claims.iter().map(|claim| claim.3.last).max().unwrap_or_default()),
    };
    let mut impostors: Vec<_> = claims.chunk_by(|a, b| a.0 == b.0).map(impostor).collect();
    impostors.sort_unstable_by_key(|it| (Reverse(it.requests), it.address));
    impostors
}

/// The site that the robots.txt speaks for: the one that served it, or else the most crawled. Also
/// whether the log has others.
fn site_of_robots(bots: &[BotTally], robots: Option<&Robots>) -> (Vec<u8>, bool) {
    let mut sites = BTreeMap::<&[u8], u64>::new();
    for (site, requests) in bots.iter().flat_map(|bot| bot.record.sites()) {
        *sites.entry(site).or_default() += requests;
    }
    sites.remove(&b""[..]);
    let busiest =
        sites.iter().max_by_key(|(_, requests)| **requests).map(|(site, _)| site.to_vec());
    let served_by = robots.and_then(|robots| Some(site_of(robots.host.as_ref()?.as_bytes())));
    let site = served_by.or(busiest).unwrap_or_default();
    let has_others = sites.keys().any(|other| *other != site);
    (site, has_others)
}

fn bot_report(bot: BotTally, site: &[u8], log: Span, timeline: &Timeline) -> BotReport {
    let conduct = bot.record.judge(site, log);
    let hours = bot.hours.each.iter().map(|(&hour, counts)| (counts.own(), Reverse(hour)));
    let peak_hour = hours.max().filter(|&(requests, _)| requests > 0);
    let sections = bot.own.sections.ranked().take(SHOWN_SECTIONS);
    BotReport {
        bot: bot.id,
        operator: bot.listed.map(|listed| printable(listed.operator.as_bytes())),
        category: bot.category,
        counts: bot.hours.total,
        addresses: bot.addresses.len() as u64,
        bytes: bot.own.bytes,
        errors: bot.own.errors,
        redirects: bot.own.redirects,
        sections: sections
            .map(|(path, requests, ())| Section { path: printable(&path), requests })
            .collect(),
        peak_hour: peak_hour
            .map(|(requests, Reverse(hour))| PeakHour { start: moment(hour * HOUR), requests }),
        trust: conduct.trust(bot.hours.total[Status::Verified]),
        conduct,
        series: timeline.series(&bot.hours),
    }
}

fn traffic(bots: &[BotReport], includes: impl Fn(Category) -> bool) -> Traffic {
    let mut sum = Traffic::default();
    for bot in bots.iter().filter(|bot| includes(bot.category) && bot.counts.own() > 0) {
        sum.bots += 1;
        sum.requests += bot.counts.own();
        sum.verified += bot.counts[Status::Verified];
        sum.bytes = sum.bytes.saturating_add(bot.bytes);
    }
    sum
}

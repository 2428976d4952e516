//! What unsigned crawlers are judged by: range lists, User-Agents and robots.txt.

use std::collections::BTreeSet;
use std::net::IpAddr;

use anyhow::{Context, Result};
use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use botauth_core::address::parse_list;
use botauth_core::catalog::{Catalog, Obeys};
use botauth_core::evidence::protocol::{Answer, Failure, Lookup};
use botauth_core::robots::RobotsTxt;
use botauth_core::{Peer, Proof, RequestBuf, Timestamp};
use serde::Deserialize;

use crate::{Data, Tally, judge};

/// Each list, a User-Agent that it proves, and its service if it is a SAIL file.
const LISTS: [(&str, &str, Option<&str>); 10] = [
    ("anthropic-sail.toml", "Claude-Agent", Some("Claude-Agent")),
    ("bingbot.json", "bingbot", None),
    ("ccbot.json", "CCBot", None),
    ("google-common-crawlers.json", "Googlebot", None),
    ("google-special-crawlers.json", "AdsBot-Google", None),
    ("google-user-triggered-agents.json", "Google-Agent", None),
    ("google-user-triggered-fetchers.json", "AppEngine-Google", None),
    ("openai-gptbot.json", "GPTBot", None),
    ("telegrambot.txt", "TelegramBot", None),
    ("uptimerobot.txt", "UptimeRobot", None),
];

/// The parser must find just what a blind scan for addresses does, and the list must prove its bot.
pub fn ranges(data: &Data, tally: &mut Tally) -> Result<()> {
    let site = judge::open_site()?;
    for (file, user_agent, service) in LISTS {
        let body = data.text(&format!("ranges/{file}"))?;
        let words = body.split(|c: char| c == '"' || c.is_whitespace());
        let scanned = words.filter_map(|word| word.split('/').next()?.parse::<IpAddr>().ok());
        let scanned: BTreeSet<_> = scanned.collect();
        let list = parse_list(body.as_bytes(), service).context(file)?;
        tally.check(file, &scanned, &list.iter().map(|prefix| prefix.addr()).collect());

        let mut request = RequestBuf::new("GET", "example.com", "/");
        request.push("user-agent", user_agent);
        let proof_at = |address: &IpAddr| {
            let answer = |lookup: &Lookup| match lookup {
                Lookup::Ranges { .. } => Answer::Ranges(judge::just_fetched(list.clone())),
                _ => Answer::Failed(Failure::Source),
            };
            judge::whole(&site, (&request, Peer::Given(*address)), Timestamp::default(), answer)
                .proof
        };
        let proofs = [scanned.first(), scanned.last(), Some(&[203, 0, 113, 1].into())];
        let (hit, id) = (Some(Proof::IpRange), format!("{file} proves {user_agent}"));
        tally.check(&id, [hit, hit, None], proofs.map(|address| address.and_then(proof_at)));
    }
    Ok(())
}

/// Calls `check` with the first column of each row, its User-Agent, and the bot that it claims.
fn each_user_agent(
    data: &Data,
    file: &str,
    mut check: impl FnMut(&Catalog, [&str; 2], Option<&str>),
) -> Result<()> {
    let catalog = Catalog::new(Vec::new())?;
    for row in data.text(&format!("user-agents/{file}"))?.lines().skip(1) {
        let columns: Vec<_> = row.splitn(4, '\t').collect();
        let [label, _, _, user_agent] = columns[..].try_into().context("not four columns")?;
        let claims = catalog.claims(user_agent.as_bytes());
        check(&catalog, [label, user_agent], claims.first().map(|claim| claim.bot.id.as_str()));
    }
    Ok(())
}

/// The listed bot that has this token, or else the token, which no claim can equal.
fn bot_with<'a>(catalog: &'a Catalog, token: &'a str) -> &'a str {
    let is_it = |listed: &String| listed.trim_end_matches(['-', '_']).eq_ignore_ascii_case(token);
    let bot = catalog.bots().iter().find(|bot| bot.user_agents.iter().any(is_it));
    bot.map_or(token, |bot| &bot.id)
}

pub fn crawlers(data: &Data, tally: &mut Tally) -> Result<()> {
    each_user_agent(data, "crawlers.tsv", |catalog, [token, user_agent], claim| {
        tally.check(user_agent, Some(bot_with(catalog, token)), claim);
    })
}

/// The file gives only the tokens that each string holds. A comparison claims nothing, and otherwise
/// the token that comes first is the claim.
pub fn ambiguous(data: &Data, tally: &mut Tally) -> Result<()> {
    each_user_agent(data, "ambiguous.tsv", |catalog, [tokens, user_agent], claim| {
        let lower = user_agent.to_lowercase();
        let places = tokens.split('+').filter(|&token| token != "-");
        let first =
            places.filter_map(|token| Some((lower.find(&token.to_lowercase())?, token))).min();
        let compares = |at: usize| lower[..at].ends_with("like ") || lower[..at].ends_with("with ");
        let expected = first.filter(|&(at, _)| !compares(at));
        tally.check(user_agent, expected.map(|(_, token)| bot_with(catalog, token)), claim);
    })
}

pub fn browsers(data: &Data, tally: &mut Tally) -> Result<()> {
    each_user_agent(data, "browsers.tsv", |_, [_, user_agent], claim| {
        tally.check(user_agent, None, claim);
    })
}

pub fn robots(data: &Data, tally: &mut Tally) -> Result<()> {
    #[derive(Deserialize)]
    struct Case {
        group: String,
        robots_txt_base64: String,
        url: String,
        user_agent: String,
        allowed: bool,
    }
    for (number, line) in (1..).zip(data.text("robots/google-correctness.jsonl")?.lines()) {
        let case: Case = serde_json::from_str(line)?;
        let file = RobotsTxt::parse(&STANDARD.decode(case.robots_txt_base64)?);
        let rules = file.rules_for(&[case.user_agent], Obeys::AllGroups);
        let id = format!("robots line {number} ({})", case.group);
        tally.check(&id, case.allowed, rules.check(case.url).allowed);
    }
    Ok(())
}

//! Who is in the sample log. The bots that misbehave are invented, and so are the addresses.

use anyhow::Result;
use serde_json::{Value, json};

use crate::{Google, Internet, Reply};

pub const ROBOTS_TXT: &str = "User-agent: *\nDisallow: /cart\nDisallow: /*?sort=\n";

pub(super) struct Actor {
    /// The listed bot that it names, if any.
    pub bot: &'static str,
    pub user_agent: &'static str,
    /// Each address is this, and then a number from `hosts`.
    pub network: &'static str,
    pub hosts: std::ops::Range<u32>,
    /// What the audit must make of each of its requests.
    pub status: &'static str,
    /// Its share of the log, in thousandths.
    pub share: u32,
    pub habit: Habit,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Habit {
    Polite,
    /// Fetches one disallowed path, once.
    Slips,
    /// A third of its requests are to disallowed paths.
    Trespasses,
    /// Comes in bursts, is answered 429, and keeps its pace.
    Pushes,
    /// Comes in bursts, is answered 429, and slows to a tenth.
    BacksOff,
}

const fn actor(
    (bot, user_agent): (&'static str, &'static str),
    (network, hosts): (&'static str, std::ops::Range<u32>),
    status: &'static str,
    share: u32,
    habit: Habit,
) -> Actor {
    Actor { bot, user_agent, network, hosts, status, share, habit }
}

const GOOGLEBOT: (&str, &str) = ("googlebot", Google::GOOGLEBOT);
const BINGBOT: (&str, &str) =
    ("bingbot", "Mozilla/5.0 (compatible; bingbot/2.0; +http://www.bing.com/bingbot.htm)");
const GPTBOT: (&str, &str) = (
    "gptbot",
    "Mozilla/5.0 AppleWebKit/537.36 (KHTML, like Gecko; compatible; GPTBot/1.2; +https://openai.com/gptbot)",
);
const CHATGPT: (&str, &str) = (
    "chatgpt-user",
    "Mozilla/5.0 AppleWebKit/537.36 (KHTML, like Gecko); compatible; ChatGPT-User/1.0; +https://openai.com/bot",
);
const CLAUDEBOT: (&str, &str) =
    ("claudebot", "Mozilla/5.0 AppleWebKit/537.36 (KHTML, like Gecko; compatible; ClaudeBot/1.0)");
const PETALBOT: (&str, &str) = (
    "petalbot",
    "Mozilla/5.0 (compatible; PetalBot;+https://webmaster.petalsearch.com/site/petalbot)",
);
const BYTESPIDER: (&str, &str) = ("bytespider", "Mozilla/5.0 (compatible; Bytespider)");
const GREEDYBOT: (&str, &str) = ("greedybot", "GreedyBot/3.1 (+https://greedy.example/bot)");
const PUSHYBOT: (&str, &str) = ("pushybot", "PushyBot/1.0 (+https://pushy.example/bot)");
const UNLISTED: (&str, &str) =
    ("", "Mozilla/5.0 (compatible; PriceSpider/2; +https://prices.example)");

pub(super) const CAST: [Actor; 16] = [
    actor(GOOGLEBOT, ("192.0.2.", 64..96), "verified", 80, Habit::Polite),
    actor(GOOGLEBOT, ("198.51.100.", 20..21), "verified", 4, Habit::Polite),
    actor(BINGBOT, ("2001:db8:b::", 1..200), "verified", 30, Habit::BacksOff),
    actor(GPTBOT, ("192.0.2.", 128..144), "verified", 45, Habit::Slips),
    actor(CHATGPT, ("192.0.2.", 144..160), "verified", 12, Habit::Trespasses),
    actor(CLAUDEBOT, ("2001:db8:c::", 1..400), "verified", 30, Habit::Polite),
    actor(PETALBOT, ("198.51.100.", 100..140), "verified", 10, Habit::Polite),
    actor(BYTESPIDER, ("2001:db8:d::", 1..900), "unverified", 18, Habit::Polite),
    actor(GREEDYBOT, ("192.0.2.", 160..176), "verified", 35, Habit::Trespasses),
    actor(PUSHYBOT, ("192.0.2.", 176..192), "verified", 8, Habit::Pushes),
    actor(GOOGLEBOT, ("203.0.113.", 66..68), "spoofed", 14, Habit::Trespasses),
    actor(BINGBOT, ("203.0.113.", 66..67), "spoofed", 3, Habit::Trespasses),
    actor(GPTBOT, ("203.0.113.", 200..203), "spoofed", 5, Habit::Trespasses),
    actor(UNLISTED, ("2001:db8:e::", 1..9), "none", 9, Habit::Trespasses),
    actor(("", "python-requests/2.32.3"), ("2001:db8:f::", 1..99), "none", 5, Habit::Polite),
    actor(("", "curl/8.11.1"), ("2001:db8:f::", 1..99), "none", 2, Habit::Polite),
];

/// The `bots` of a config that knows the invented ones.
pub fn own_bots() -> Value {
    let bot = |id, token, category, range| json!({"id": id, "operator": "Invented", "category": category, "user_agents": token, "ranges": range});
    json!([
        bot("greedybot", "GreedyBot", "ai-training", "192.0.2.160/28"),
        bot("pushybot", "PushyBot", "seo", "192.0.2.176/28"),
    ])
}

/// Adds the cast's lists and DNS records to a stand-in internet on which [`Google`] is played.
pub fn publish(internet: &Internet) -> Result<()> {
    for (url, kind, range) in [
        ("https://www.bing.com/toolbox/bingbot.json", "ipv6Prefix", "2001:db8:b::/64"),
        ("https://openai.com/gptbot.json", "ipv4Prefix", "192.0.2.128/28"),
        ("https://openai.com/chatgpt-user.json", "ipv4Prefix", "192.0.2.144/28"),
        ("https://claude.com/crawling/bots.json", "ipv6Prefix", "2001:db8:c::/64"),
    ] {
        internet.web.set(url, Reply::json(&json!({"prefixes": [{kind: range}]})));
    }
    for actor in CAST.iter().filter(|actor| actor.bot == PETALBOT.0) {
        for host in actor.hosts.clone() {
            let address = format!("{}{host}", actor.network).parse()?;
            internet.dns.confirm(address, &format!("petalbot-{host}.petalsearch.com"))?;
        }
    }
    Ok(())
}

/// One of some 2,000 browsers' User-Agents.
pub(super) fn browser(number: u32) -> String {
    const WEBKIT: &str = "AppleWebKit/537.36 (KHTML, like Gecko)";
    let (major, build) = (120 + number / 5 % 25, 6000 + number / 125 % 40);
    match number % 5 {
        0 | 1 => format!(
            "Mozilla/5.0 (Windows NT 10.0; Win64; x64) {WEBKIT} Chrome/{major}.0.{build}.0 Safari/537.36"
        ),
        2 => format!(
            "Mozilla/5.0 (Linux; Android 10; K) {WEBKIT} Chrome/{major}.0.{build}.0 Mobile Safari/537.36"
        ),
        3 => format!(
            "Mozilla/5.0 (iPhone; CPU iPhone OS 18_{0} like Mac OS X) AppleWebKit/605.1.15 (KHTML, \
             like Gecko) Version/18.{0} Mobile/15E148 Safari/604.1",
            major % 7
        ),
        _ => format!(
            "Mozilla/5.0 (X11; Linux x86_64; rv:{major}.0) Gecko/20100101 Firefox/{major}.0"
        ),
    }
}

//! What a reader must know to take the figures for what they are.

use std::net::IpAddr;

use serde::Serialize;

use super::Input;
use crate::sources::MAX_SOURCES;
use crate::tally::{Doubts, REFUTABLE_DAYS};
use crate::text::{count, counted};

#[derive(Debug, Serialize)]
pub struct Note {
    /// Stable, for scripts.
    pub code: &'static str,
    /// True if the figures fall short until the reader acts.
    pub warning: bool,
    pub text: String,
}

/// What the notes are made from.
pub(super) struct Facts<'a> {
    pub input: &'a Input,
    pub doubts: &'a Doubts,
    pub requests: u64,
    /// The requests that name a listed bot.
    pub claims: u64,
    pub proxied: bool,
    /// An impostor that may well be the site's own proxy.
    pub accused_relay: Option<IpAddr>,
    pub has_robots: bool,
    /// The site that robots.txt was applied to, if the log has others.
    pub one_site_of_many: Option<String>,
}

const FIND_THE_CLIENT: &str = "Name the field that holds the client's address with --ip-field.";

pub(super) fn notes(facts: Facts<'_>) -> Vec<Note> {
    let Facts { input, doubts, requests, claims, proxied, has_robots, .. } = facts;
    let mut notes = Vec::new();
    let mut add = |applies: bool, warning, code, text: String| {
        notes.extend(applies.then_some(Note { code, warning, text }));
    };
    let mut warn = |applies, code, text| add(applies, true, code, text);
    let unavailable =
        |n, why: &str| format!("Counted as unavailable: {} {why}", counted(n, "request"));

    warn(requests == 0 && input.left_out > 0, "all-left-out", {
        "--since or --host left out every line.".into()
    });
    warn(requests > 0 && input.with_user_agent == 0, "no-user-agents", {
        "No line has a User-Agent, so no bot can be named. Add it to the log's format.".into()
    });
    warn(proxied, "proxied", {
        "Nearly every address in this log is a proxy's, not a client's, so nobody is accused: each \
         miss counts as unavailable. "
            .to_owned()
            + FIND_THE_CLIENT
    });
    warn(!proxied && doubts.proxy > 0, "proxy-addresses", {
        unavailable(doubts.proxy, "from private or CDN addresses. ") + FIND_THE_CLIENT
    });
    if let Some(address) = facts.accused_relay {
        warn(true, "relaying-impostor", {
            format!("{address} forwards for many clients. If it is your proxy, it is no impostor. ")
                + FIND_THE_CLIENT
        });
    }
    warn(doubts.no_address > 0, "no-address", {
        unavailable(doubts.no_address, "with no client address. ") + FIND_THE_CLIENT
    });
    warn(doubts.lookup_failed > 0, "lookups-failed", {
        unavailable(
            doubts.lookup_failed,
            "for which a list, a key set or DNS could not be reached, or the logged verdict says so.",
        )
    });
    warn(doubts.past_limit > 0, "too-many-addresses", {
        let limit = count(MAX_SOURCES as u64);
        unavailable(doubts.past_limit, &format!("past {limit} addresses. Audit a shorter time."))
    });
    warn(input.unreadable > 0, "unreadable", {
        let named: Vec<_> = input.first_unreadable.iter().map(ToString::to_string).collect();
        let more = if input.unreadable > named.len() as u64 { "; …" } else { "." };
        let lines = counted(input.unreadable, "line");
        format!("{lines} could not be read. {}{more}", named.join("; "))
    });
    for place in &input.cut_short {
        warn(
            true,
            "cut-short",
            format!("A file breaks off, and the rest of it is missing. {place}."),
        );
    }
    if let Some(site) = facts.one_site_of_many {
        warn(has_robots, "several-sites", {
            format!(
                "robots.txt was applied to {site} alone, and the log has other sites. For one of those, \
                 give its --host and its own file."
            )
        });
    }

    let mut tell = |applies, code, text| add(applies, false, code, text);
    tell(doubts.too_old > 0, "old-lines", {
        let missed = counted(doubts.too_old, "request");
        format!(
            "Counted as unverified: {missed} that today's evidence does not confirm, since it \
             cannot refute a line older than {REFUTABLE_DAYS} days."
        )
    });
    tell(input.with_verdict > 0, "logged-verdicts", {
        format!("The verdict in the log was used for {}.", counted(input.with_verdict, "request"))
    });
    tell(requests > 0 && (input.with_verdict == 0 || input.with_verdict < claims), "signatures", {
        "Signatures are invisible in a line without botauth's verdict. Such a line is judged by its \
         User-Agent and address, so an agent that only signs looks like a visitor."
            .into()
    });
    tell(has_robots, "robots-today", {
        "Every line is held to the robots.txt given, which may not be the one that the bot saw. If \
         the file has changed, start --since a day after that."
            .into()
    });
    tell(!has_robots && claims > 0, "no-robots", {
        "Give --robots FILE or URL to see who keeps to robots.txt.".into()
    });
    notes
}

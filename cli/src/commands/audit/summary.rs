//! The report in a terminal.

use std::fmt::{self, Display, Formatter};

use anstyle::Style;
use botauth_audit::Report;
use botauth_audit::report::Grade;
use botauth_audit::text::{count, counted, minute, share, size};
use botauth_core::Status;
use botauth_core::policy::Trust;

use crate::output::{BAD, BOLD, DIM, DOUBT, GOOD, PLAIN, Table, Text, paint, status_style};

/// Rows of impostors and of unknown bots. The JSON report has the rest.
const SHOWN_ROWS: usize = 10;
const SHOWN_SECTIONS: usize = 3;

pub struct Summary<'a>(pub &'a Report);

impl Display for Summary<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let report = self.0;
        let (requests, claims) = (report.totals.requests(), report.bot_totals().requests());
        write!(f, "{}", paint(BOLD, counted(requests, "request")))?;
        if let Some((from, to)) = report.from.zip(report.to) {
            write!(f, " from {} to {} UTC", minute(from), minute(to))?;
        }
        writeln!(f, "; {} ({}) name a known bot.", count(claims), share(claims, requests))?;
        if !report.bots.is_empty() {
            self.identities(f)?;
            self.usage(f)?;
            self.purposes(f)?;
        }
        self.conduct(f)?;
        self.impostors(f)?;
        self.unknown_bots(f)?;
        writeln!(f)?;
        for note in report.notes.iter().rev() {
            let label = if note.warning { paint(DOUBT, "warning:") } else { paint(DIM, "note:") };
            writeln!(f, "{label} {}", paint(PLAIN, &note.text))?;
        }
        Ok(())
    }
}

impl Summary<'_> {
    fn identities(&self, f: &mut Formatter<'_>) -> fmt::Result {
        use Status::{Invalid, Spoofed, Unavailable, Unverified, Verified};
        let mut statuses = vec![Verified, Spoofed, Unverified, Unavailable];
        statuses.extend((self.0.totals[Invalid] > 0).then_some(Invalid));
        let headings = statuses.iter().map(<&str>::from);
        let headings = ["bot", "category", "requests"].into_iter().chain(headings).chain(["trust"]);
        let mut table = Table::new(headings).right(2..3 + statuses.len());
        for bot in &self.0.bots {
            let cell = |&status| match bot.counts[status] {
                0 => paint(DIM, "-"),
                requests => paint(status_style(status), count(requests)),
            };
            let start = [bot.bot.clone(), bot.category.to_string(), count(bot.counts.requests())];
            let cells = start.map(Text::from).into_iter().chain(statuses.iter().map(cell));
            table.row(cells.chain([paint(trust_style(bot.trust), bot.trust)]));
        }
        section(f, "Who is crawling", &table)
    }

    fn usage(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let headings = ["bot", "bytes", "errors", "redirects", "peak hour", "top sections"];
        let mut table = Table::new(headings).right(1..4);
        for bot in &self.0.bots {
            let Some(peak) = &bot.peak_hour else { continue };
            let sections = bot.sections.iter().take(SHOWN_SECTIONS).map(|it| it.path.as_str());
            table.row([
                bot.bot.clone(),
                size(bot.bytes),
                count(bot.errors),
                count(bot.redirects),
                format!("{} ({})", minute(peak.start), count(peak.requests)),
                sections.collect::<Vec<_>>().join(" "),
            ]);
        }
        section(f, "What they fetched, without their impostors", &table)
    }

    fn purposes(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let mut table = Table::new(["", "bots", "requests", "verified", "bytes"]).right(1..5);
        for (name, traffic) in [("AI", self.0.ai), ("search", self.0.search)] {
            let [bots, requests, verified] =
                [traffic.bots, traffic.requests, traffic.verified].map(count);
            table.row([name.into(), bots, requests, verified, size(traffic.bytes)]);
        }
        section(f, "AI beside search", &table)
    }

    /// Tells of the bots that have something to answer for, or that met a 429.
    fn conduct(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let mut table = Table::default();
        let unjudged = self.0.bots.iter().filter(|bot| bot.trust == Trust::Unknown);
        let mut is_empty = true;
        for bot in self.0.judged().chain(unjudged).filter(|bot| bot.counts.verified() > 0) {
            let mut name = [paint(BOLD, &bot.bot), paint(trust_style(bot.trust), bot.trust)];
            let telling = [
                bot.conduct.robots.grade != Grade::NotJudged,
                bot.conduct.throttling.responses > 0,
            ];
            for ((check, _, evidence), _) in
                bot.conduct.findings().into_iter().zip(telling).filter(|it| it.1)
            {
                let name = std::mem::replace(&mut name, ["".into(), "".into()]);
                table.row(name.into_iter().chain([paint(DIM, check), evidence.into()]));
                is_empty = false;
            }
        }
        if is_empty { Ok(()) } else { section(f, "Conduct, on verified requests", &table) }
    }

    fn impostors(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let mut table = Table::new(["address", "requests", "last seen", "posed as"]).right([1]);
        for it in self.0.impostors.iter().take(SHOWN_ROWS) {
            table.row([
                it.address.to_string(),
                count(it.requests),
                minute(it.last),
                it.claims.join(", "),
            ]);
        }
        match self.0.impostors.len() {
            0 => Ok(()),
            1..=SHOWN_ROWS => section(f, "Impostors", &table),
            all => {
                let title =
                    format!("Impostors: {SHOWN_ROWS} of {} (--json has all)", count(all as u64));
                section(f, &title, &table)
            }
        }
    }

    fn unknown_bots(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let mut table = Table::new(["name", "requests", "User-Agent"]).right([1]);
        for bot in self.0.unknown_bots.iter().take(SHOWN_ROWS) {
            table.row([&bot.name, &count(bot.requests), &bot.user_agent].map(String::as_str));
        }
        if self.0.unknown_bots.is_empty() { Ok(()) } else { section(f, "Top unknown bots", &table) }
    }
}

fn section(f: &mut Formatter<'_>, title: &str, table: &Table) -> fmt::Result {
    write!(f, "\n{}\n{table}", paint(BOLD.underline(), title))
}

fn trust_style(trust: Trust) -> Style {
    match trust {
        Trust::High => GOOD,
        Trust::Medium => DOUBT,
        Trust::Low => BAD,
        Trust::Unknown => DIM,
    }
}

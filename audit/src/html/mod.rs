//! The report as one page that needs no script and no network. The template escapes every value.

mod chart;

use askama::Template;
use botauth_core::Status;
use botauth_core::catalog::Category;
use botauth_core::policy::Trust;

use crate::report::{BotReport, Period, Report, StatusCounts, is_ai};
use crate::text::{self, count, counted, minute};
use chart::{Chart, Tick};

/// The JSON report has them all.
const SHOWN_IMPOSTORS: usize = 25;

/// As charts stack them, from the bottom.
const STATUSES: [Status; 5] =
    [Status::Verified, Status::Unverified, Status::Unavailable, Status::Invalid, Status::Spoofed];

#[derive(Template)]
#[template(path = "report.html")]
struct Page<'a> {
    report: &'a Report,
    claims: StatusCounts,
    ticks: Vec<Tick>,
}

/// A chart over the timeline, with what hovering over each period shows.
struct Figure {
    chart: Chart,
    tips: Vec<String>,
}

impl Report {
    pub fn to_html(&self) -> Result<String, askama::Error> {
        Page { report: self, claims: self.bot_totals(), ticks: chart::ticks(&self.timeline) }
            .render()
    }
}

impl Page<'_> {
    fn headline(&self) -> String {
        let impostors = counted(self.report.impostors.len() as u64, "address");
        let low = counted(self.low_trust(), "verified bot");
        match (self.report.impostors.len(), self.low_trust()) {
            _ if self.report.proxied => "This log shows proxies, so nobody is accused".into(),
            _ if self.report.bots.is_empty() => "No known bot is in this log".into(),
            (0, 0) => "No impostor or misbehaving bot was found".into(),
            (0, _) => format!("{low} misbehaved"),
            (_, 0) => format!("{impostors} posed as known bots"),
            _ => format!("{impostors} posed as known bots, and {low} misbehaved"),
        }
    }

    fn low_trust(&self) -> u64 {
        self.report.judged().filter(|bot| bot.trust == Trust::Low).count() as u64
    }

    fn period(&self) -> String {
        match self.report.timeline.step_hours as u64 {
            1 => "hour".into(),
            24 => "day".into(),
            hours if hours.is_multiple_of(24) => counted(hours / 24, "day"),
            hours => counted(hours, "hour"),
        }
    }

    fn figure(&self, chart: Chart, tip: impl Fn(&Period) -> String) -> Figure {
        let tip = |period: &Period| format!("{} UTC\n{}", minute(period.start), tip(period));
        Figure { chart, tips: self.report.timeline.periods.iter().map(tip).collect() }
    }

    fn status_figure(&self) -> Figure {
        let series: Vec<_> =
            self.report.timeline.periods.iter().map(|period| period.bots).collect();
        self.figure(by_status(&series), |period| {
            let line = |(status, n)| format!("{status}: {}", count(n));
            parts(&period.bots).map(line).collect::<Vec<_>>().join("\n")
        })
    }

    fn purpose_figure(&self) -> Figure {
        let series =
            |value: fn(&Period) -> u64| self.report.timeline.periods.iter().map(value).collect();
        let chart = Chart::lines(&[("search", series(|it| it.search)), ("ai", series(|it| it.ai))]);
        self.figure(chart, |it| format!("AI: {}\nsearch: {}", count(it.ai), count(it.search)))
    }

    /// For the width of bars.
    fn busiest_category(&self) -> u64 {
        self.report.categories.first().map_or(0, |it| it.traffic.requests)
    }
}

fn by_status(series: &[StatusCounts]) -> Chart {
    let of = |status: Status| (status.into(), series.iter().map(|counts| counts[status]).collect());
    Chart::stacked(&STATUSES.map(of))
}

/// The statuses that have any requests.
fn parts(counts: &StatusCounts) -> impl Iterator<Item = (Status, u64)> {
    STATUSES.into_iter().map(|status| (status, counts[status])).filter(|&(_, n)| n > 0)
}

/// The CSS width of a bar beside another: the longer of them is full.
fn width(value: &f64, other: &f64) -> String {
    format!("{:.1}%", value * 100.0 / value.max(*other).max(f64::MIN_POSITIVE))
}

fn portion(part: &u64, whole: u64) -> String {
    width(&(*part as f64), &(whole as f64))
}

fn is_suspect(bot: &BotReport) -> bool {
    matches!(bot.trust, Trust::Low | Trust::Medium)
}

fn purpose(category: &Category) -> &'static str {
    match category {
        Category::Search => "search",
        _ if is_ai(*category) => "ai",
        _ => "other",
    }
}

//! Whole audits of small logs. The lookups' real answers are tested end to end, with the command.

mod conduct;
mod fairness;

use std::cell::Cell;
use std::sync::Arc;

use botauth_audit::report::BotReport;
use botauth_audit::{Audit, AuditError, Judge, Options, Question, Report, Robots};
use botauth_core::robots::RobotsTxt;
use botauth_core::{Config, Site, Status};
use jiff::Timestamp;
use serde_json::{Value, json};

type Result<T = ()> = std::result::Result<T, Box<dyn std::error::Error>>;

/// Logs start here, a day before the audit.
const START: i64 = 1_800_000_000;
const REAL: &str = "192.0.2.1";
const FAKE: &str = "203.0.113.1";

/// Proves [`REAL`] alone. It answers as late as it can, and the latest question first.
struct SlowJudge<'a> {
    open: Vec<Question>,
    asked: &'a Cell<usize>,
}

impl Judge for SlowJudge<'_> {
    fn ask(&mut self, question: Question) {
        self.asked.set(self.asked.get() + 1);
        self.open.push(question);
    }

    fn answer(&mut self, wait: bool) -> Option<(Question, Status)> {
        let question = self.open.pop_if(|_| wait)?;
        let is_real = question.address.to_string() == REAL;
        Some((question, if is_real { Status::Verified } else { Status::Spoofed }))
    }
}

fn line(second: i64, address: &str, user_agent: &str, path: &str) -> Value {
    json!({"ts": START + second, "ip": address, "ua": user_agent, "path": path, "status": 200})
}

fn with(mut line: Value, key: &str, value: impl Into<Value>) -> Value {
    line[key] = value.into();
    line
}

fn audit_bytes(log: &[u8], options: &Options, asked: &Cell<usize>) -> Result<Report> {
    let (site, now) = (Site::new(Config::open())?, Timestamp::from_second(START + 86_400)?);
    let mut audit = Audit::new(&site, options, SlowJudge { open: Vec::new(), asked }, now);
    audit.read("log", log)?;
    Ok(audit.finish()?)
}

fn text(lines: impl IntoIterator<Item = Value>) -> Vec<u8> {
    lines.into_iter().flat_map(|line| format!("{line}\n").into_bytes()).collect()
}

fn audit(lines: impl IntoIterator<Item = Value>) -> Result<Report> {
    let file = Arc::new(RobotsTxt::parse(b"User-agent: *\nDisallow: /private\n"));
    let options = Options { robots: Some(Robots { file, host: None }), ..Options::default() };
    audit_bytes(&text(lines), &options, &Cell::new(0))
}

fn bot<'a>(report: &'a Report, id: &str) -> Result<&'a BotReport> {
    Ok(report.bots.iter().find(|bot| bot.bot == id).ok_or(format!("no {id} in the report"))?)
}

fn has_note(report: &Report, code: &str) -> bool {
    report.notes.iter().any(|note| note.code == code)
}

#[test]
fn each_source_is_asked_once_however_many_lines_wait() -> Result {
    let path = format!("/{}", "x".repeat(4000));
    let lines = (0..6000).map(|n| line(n, [REAL, FAKE, FAKE][n as usize % 3], "GPTBot", &path));
    let asked = Cell::new(0);
    let report = audit_bytes(&text(lines), &Options::default(), &asked)?;
    let counts = bot(&report, "gptbot")?.counts;
    assert_eq!((asked.get(), counts.verified(), counts.spoofed()), (2, 2000, 4000));
    Ok(())
}

#[test]
fn a_bots_figures_leave_its_impostors_out() -> Result {
    let real = |second, path, status| with(line(second, REAL, "GPTBot", path), "status", status);
    let lines = [
        real(0, "/docs/a", 200),
        real(3600, "https://example.com/docs?b", 304),
        real(3601, "/old/", 301),
        real(3602, "/docs/c", 404),
    ];
    let fakes = (0..9).map(|n| with(line(n, FAKE, "GPTBot", "/admin"), "status", 404));
    let report = audit(lines.into_iter().chain(fakes).map(|line| with(line, "bytes", 10)))?;
    let gptbot = serde_json::to_value(bot(&report, "gptbot")?)?;
    let expected = json!({
        "requests": 13, "verified": 4, "spoofed": 9, "bytes": 40, "errors": 1, "redirects": 1,
        "sections": [{"path": "/docs", "requests": 3}, {"path": "/old", "requests": 1}],
        "peak_hour": {"start": "2027-01-15T09:00:00Z", "requests": 3},
    });
    for (key, value) in expected.as_object().into_iter().flatten() {
        assert_eq!(&gptbot[key], value, "{key}");
    }
    assert_eq!((report.ai.requests, report.search.requests), (4, 0));
    Ok(())
}

#[test]
fn unreadable_lines_are_counted_and_the_first_are_named() -> Result {
    let read = |log: &[u8]| audit_bytes(log, &Options::default(), &Cell::new(0));
    let log = [b"\n".to_vec(), text([line(0, REAL, "GPTBot", "/")]), b"junk\n".repeat(9)].concat();
    let input = read(&log)?.input;
    let named: Vec<_> = input.first_unreadable.iter().map(|place| place.line).collect();
    assert_eq!((input.lines, input.unreadable, named), (10, 9, vec![3, 4, 5, 6, 7]));

    let error = read(b"junk\n").err().ok_or("a log of junk passed")?;
    assert!(matches!(error.downcast_ref(), Some(AuditError::NothingReadable(_))));
    assert!(read(b"")?.to_html()?.contains("No known bot"));
    Ok(())
}

#[test]
fn a_logged_verdict_is_used_and_needs_no_lookup() -> Result {
    let logged =
        |verdict: Value| with(line(0, FAKE, "Chrome", "/"), "botauth", verdict.to_string());
    let lines = [
        logged(json!({"status": "verified", "proof": "signature", "bot": "chatgpt-agent"})),
        logged(json!({"status": "invalid", "claim": "google-agent"})),
        logged(json!({"status": "verified", "bot": "partner", "category": "feed"})),
        logged(json!({"status": "verified", "signer": "https://new.example/keys"})),
    ];
    let asked = Cell::new(0);
    let report = audit_bytes(&text(lines), &Options::default(), &asked)?;
    assert_eq!(bot(&report, "chatgpt-agent")?.counts.verified(), 1);
    assert_eq!(bot(&report, "google-agent")?.counts[Status::Invalid], 1);
    assert_eq!(bot(&report, "partner")?.category.to_string(), "feed");
    assert_eq!(report.unknown_bots[0].name, "https://new.example/keys");
    assert_eq!((asked.get(), has_note(&report, "signatures")), (0, false));
    Ok(())
}

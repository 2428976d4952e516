//! Access logs in every format, all the way to the report's JSON and HTML.

#![no_main]

use std::sync::{Arc, LazyLock};

use botauth_audit::{AddressRule, Audit, Judge, Options, Question, Robots};
use botauth_core::robots::RobotsTxt;
use botauth_core::{Config, Site, Status};

/// The day after the seeds' lines.
const NOW: &str = "2026-10-11T00:00:00Z";
/// The dictionary and the seeds have it, and the page must never.
const MARKUP: &str = "<fuzz";

static SITE: LazyLock<Site> = LazyLock::new(|| Site::new(Config::open()).unwrap());
static ROBOTS: LazyLock<Arc<RobotsTxt>> =
    LazyLock::new(|| RobotsTxt::parse(b"User-agent: *\nDisallow: /private\n").into());

/// Proves IPv4 addresses, and refutes the rest.
#[derive(Default)]
struct ByFamily(Vec<Question>);

impl Judge for ByFamily {
    fn ask(&mut self, question: Question) {
        self.0.push(question);
    }

    fn answer(&mut self, _wait: bool) -> Option<(Question, Status)> {
        let question = self.0.pop()?;
        let status = if question.address.is_ipv4() { Status::Verified } else { Status::Spoofed };
        Some((question, status))
    }
}

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let field = input.len().is_multiple_of(4).then_some("x-forwarded-for");
    let options = Options {
        address: AddressRule::new(field, 0),
        robots: Some(Robots { file: ROBOTS.clone(), host: None }),
        ..Options::default()
    };
    let mut audit = Audit::new(&SITE, &options, ByFamily::default(), NOW.parse().unwrap());
    if let Ok(report) = audit.read("log", input).and_then(|()| audit.finish()) {
        serde_json::to_vec(&report).unwrap();
        assert!(!report.to_html().unwrap().contains(MARKUP));
    }
});

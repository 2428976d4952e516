//! `botauth audit`, from a log to a limit in Envoy.

use std::fs::{self, File};
use std::io::Write;
use std::process::Command;

use anyhow::{Result, ensure};
use botauth_core::policy::{Trust, TrustFile};
use botauth_tests::sample_log::{self, SampleLog};
use botauth_tests::{DnsFault, Envoy, Google, Internet, Request, Service, wait_for};
use flate2::write::GzEncoder;
use serde_json::{Value, json};
use tempfile::TempDir;

use crate::world::World;

const LINES: u64 = 20_000;

fn sample(internet: &Internet) -> Result<(TempDir, SampleLog)> {
    sample_log::publish(internet)?;
    let folder = tempfile::tempdir()?;
    let sample = SampleLog::write(folder.path(), LINES)?;
    Ok((folder, sample))
}

fn internet() -> Result<Internet> {
    let internet = Internet::start()?;
    Google::play(&internet)?;
    Ok(internet)
}

/// What a command prints, once it has succeeded.
pub fn printed(command: &mut Command) -> Result<String> {
    let output = command.output()?;
    ensure!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    Ok(String::from_utf8(output.stdout)?)
}

pub fn report(command: &mut Command) -> Result<Value> {
    Ok(serde_json::from_str(&printed(command.arg("--json"))?)?)
}

/// The row of `bots` for one of them.
pub fn row<'a>(report: &'a Value, id: &str) -> &'a Value {
    let mut rows = report["bots"].as_array().into_iter().flatten();
    rows.find(|row| row["bot"] == id).unwrap_or(&Value::Null)
}

#[test]
fn the_report_finds_exactly_what_was_planted() -> Result<()> {
    let internet = internet()?;
    let (_folder, sample) = sample(&internet)?;
    let report = report(sample.audit(&internet)?.args(["access.log", "./access.log"]))?;
    sample.check(&report)?;
    assert_eq!(report["unknown_bots"][0]["name"], "PriceSpider");

    assert_eq!(internet.web.hits("https://openai.com/gptbot.json"), 1);
    let petal = botauth_tests::internet::Dns::reverse_name("198.51.100.100".parse()?);
    assert_eq!(internet.dns.queries().iter().filter(|query| query.name == petal).count(), 1);
    Ok(())
}

#[test]
fn rotated_files_in_any_order_and_gzip_on_standard_input_give_the_same() -> Result<()> {
    let internet = internet()?;
    let (folder, sample) = sample(&internet)?;
    let log = fs::read_to_string(sample.log())?;
    let lines: Vec<_> = log.lines().collect();
    let parts: Vec<_> =
        lines.chunks(lines.len().div_ceil(3)).map(|it| it.join("\r\n") + "\r\n").collect();
    let [gzip, plain] = ["old.gz", "new.log"].map(|name| folder.path().join(name));
    let mut members = Vec::new();
    for part in [&parts[1], &parts[0]] {
        let mut member = GzEncoder::new(&mut members, flate2::Compression::fast());
        member.write_all(part.as_bytes())?;
        member.finish()?;
    }
    fs::write(&gzip, &members)?;
    fs::write(plain, format!("\u{feff}{}", parts[2]))?;
    sample.check(&report(
        sample.audit(&internet)?.args(["new.log", "-"]).stdin(File::open(&gzip)?),
    )?)?;

    fs::write(&gzip, &members[..members.len() - 1000])?;
    let cut = report(sample.audit(&internet)?.arg("old.gz"))?;
    assert_eq!(cut["cut_short"][0]["file"], "old.gz");
    assert!(cut["lines"].as_u64() > Some(LINES / 2));
    Ok(())
}

#[test]
fn without_evidence_nobody_is_accused() -> Result<()> {
    let internet = Internet::start()?;
    internet.dns.fail_all(DnsFault::ServFail);
    let folder = tempfile::tempdir()?;
    let sample = SampleLog::write(folder.path(), LINES)?;
    let report = report(sample.audit(&internet)?.args(["access.log", "--since", "3d"]))?;
    let googlebot = row(&report, "googlebot");
    assert_eq!(googlebot["unavailable"].as_u64().unwrap(), googlebot["requests"]);
    assert_eq!((&googlebot["trust"], &report["impostors"]), (&json!("unknown"), &json!([])));
    assert!(report["left_out"].as_u64() > Some(LINES / 2));
    Ok(())
}

#[test]
fn neither_an_input_nor_good_bands_are_overwritten_by_mistake() -> Result<()> {
    let internet = Internet::start()?;
    let (folder, sample) = sample(&internet)?;
    fs::write(folder.path().join("rotated.log"), "")?;
    fs::write(folder.path().join("trust.json"), "earlier bands")?;
    for (log, out) in [("rotated.log", "trust.json"), ("access.log", "robots.txt")] {
        let before = fs::read(folder.path().join(out))?;
        let run = sample.audit(&internet)?.args([log, "--trust-out", out]).output()?;
        assert_eq!((run.status.code(), fs::read(folder.path().join(out))?), (Some(2), before));
    }
    Ok(())
}

#[test]
fn the_offender_is_limited_in_envoy_until_the_trust_file_changes() -> Result<()> {
    let mut world = World::start()?;
    let (folder, sample) = sample(&world.internet)?;
    let audit = || {
        printed(sample.audit(&world.internet)?.args(["access.log", "--trust-out", "trust.json"]))
    };
    audit()?;
    let trust = folder.path().join("trust.json");
    world.service = Service::start_with(&world.internet, |serve| serve.arg("--trust").arg(&trust))?;
    let rules = json!([{"trust": "low", "action": "limit", "per_minute": 3}]);
    let envoy = Envoy::start(
        world.enforcing_site().set("bots", sample_log::own_bots()).set("rules", rules),
    )?;
    let send = |user_agent: &str, address: &str| {
        Request::get("/")
            .header("user-agent", user_agent)
            .client(address.parse()?)
            .send(envoy.addr())
    };
    let statuses = |user_agent, address| -> Result<Vec<_>> {
        (0..8).map(|_| Ok(send(user_agent, address)?.status)).collect()
    };

    let offender = statuses("GreedyBot", "192.0.2.160")?;
    assert!(offender.starts_with(&[200; 3]) && offender.contains(&429), "{offender:?}");
    assert_eq!(statuses("GPTBot", "192.0.2.128")?, [200; 8]);

    // By this file the first has done no wrong, and the second a great deal.
    fs::write(folder.path().join("robots.txt"), "User-agent: GPTBot\nDisallow: /\n")?;
    audit()?;
    wait_for("the new bands", || Ok((send("GPTBot", "192.0.2.128")?.status == 429).then_some(())))?;
    assert_eq!(statuses("GreedyBot", "192.0.2.160")?, [200; 8]);
    Ok(())
}

#[test]
fn a_version_1_trust_file_keeps_opening() -> Result<()> {
    let bots = TrustFile::from_json(include_bytes!("fixtures/trust-v1.json"))?.bots;
    assert_eq!(bots.into_values().collect::<Vec<_>>(), [Trust::Medium, Trust::High, Trust::Low]);
    Ok(())
}

#[test]
fn a_real_envoys_logs_are_read() -> Result<()> {
    let world = World::start()?;
    let (folder, sample) = sample(&world.internet)?;
    let text_log = folder.path().join("default.log");
    let logger = json!({"name": "envoy.access_loggers.file", "typed_config": {
        "@type": "type.googleapis.com/envoy.extensions.access_loggers.file.v3.FileAccessLog",
        "path": text_log,
    }});
    let rules =
        json!([{"bot": "googlebot", "proof": "ip-range", "action": "limit", "per_minute": 1}]);
    let site = world.enforcing_site().set("rules", rules);
    let envoy = Envoy::start(
        site.patch_http(|http| http["access_log"].as_array_mut().unwrap().push(logger)),
    )?;
    let googlebot = |address| {
        Request::get("/news/\"a\"")
            .header("user-agent", Google::GOOGLEBOT)
            .header("x-forwarded-for", "192.0.2.71")
            .client(address)
    };
    let requests = [
        world.google.signed("GET", "/shop")?,
        googlebot(Google::GOOGLEBOT_LISTED),
        googlebot(Google::GOOGLEBOT_LISTED),
        googlebot(Google::STRANGER),
        Request::get("/").header("user-agent", b"Mozilla/5.0 \xff"),
    ];
    for request in &requests {
        request.send(envoy.addr())?;
    }
    wait_for("both logs", || {
        let logs = [envoy.process.stdout().into_bytes(), fs::read(&text_log)?];
        let is_whole =
            |log: &Vec<u8>| log.iter().filter(|&&byte| byte == b'\n').count() == requests.len();
        Ok(logs.iter().all(is_whole).then_some(()))
    })?;
    fs::write(folder.path().join("shipped.log"), envoy.process.stdout())?;

    // The text format has no verdict, so there the signature is invisible.
    for (log, verdicts, agent) in [("shipped.log", 4, "verified"), ("default.log", 0, "spoofed")] {
        let report = report(sample.audit(&world.internet)?.arg(log))?;
        assert_eq!(
            [&report["lines"], &report["unreadable"], &report["with_verdict"]],
            [5, 0, verdicts]
        );
        assert_eq!(row(&report, "google-agent")[agent], 1, "{log}");
        let googlebot = row(&report, "googlebot");
        assert_eq!([&googlebot["verified"], &googlebot["spoofed"]], [2, 1], "{log}");
        assert_eq!(googlebot["sections"][0], json!({"path": "/news", "requests": 2}));
        assert_eq!(report["impostors"][0]["address"], Google::STRANGER.to_string());
    }
    Ok(())
}

#[test]
fn log_text_stays_text() -> Result<()> {
    const HOSTILE: &str = r"<script>alert(1)<\x2Fscript>\x1B[2J\xC2\x9B\xE2\x80\xAE\xFF\x0A\x22'&";
    let internet = internet()?;
    let (folder, sample) = sample(&internet)?;
    let line = |path: &str, user_agent: &str| {
        format!(
            "192.0.2.160 - - [01/Jan/2026:00:00:00 +0000] \"GET {path} HTTP/1.1\" 200 1 \"-\" \"{user_agent}\"\n"
        )
    };
    let log = line(&format!("/cart{HOSTILE}"), "GreedyBot").repeat(10)
        + &line("/", &format!("XBot {HOSTILE}"));
    let name = "<script>\x1b.log";
    fs::write(folder.path().join(name), log + "junk\n")?;

    let run = |flags: &[&str]| printed(sample.audit(&internet)?.arg(name).args(flags));
    let (terminal, json) = (run(&["--html", "report.html"])?, run(&["--json"])?);
    let html = fs::read_to_string(folder.path().join("report.html"))?;
    for output in [&terminal, &json, &html] {
        assert!(output.contains("alert(1)") && output.contains("u{1b}[2J"), "{output}");
        assert!(!output.contains(['\x1b', '\u{9b}', '\u{202e}']), "{output}");
    }
    assert!(!html.contains("<script") && !html.contains("src=") && !html.contains("href="));
    Ok(())
}

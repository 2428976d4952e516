//! `botauth robots`, on files and on sites.

use std::fs;
use std::process::Command;

use anyhow::Result;
use botauth_tests::{Internet, Process, Reply, paths};
use serde_json::json;

use crate::audit::{printed, report, row};

const URL: &str = "https://example.com/robots.txt";
const FILE: &str = "\
User-agent: *
Disallow: /a
User-agent: Googlebot/2.1
Allow: /a
User-agent: Google-Extended
Crawl-delay: 5
Disallow: /
";

fn robots(internet: &Internet) -> Result<Command> {
    let mut command = Process::command(paths::binary()?);
    command.arg("robots").args(internet.flags());
    Ok(command)
}

#[test]
fn each_bot_gets_its_ruling_and_the_site_its_facts() -> Result<()> {
    let internet = Internet::start()?;
    let moved = "https://www.example.com/robots.txt";
    internet.web.set(URL, Reply::status(301).header("location", moved));
    internet.web.set(moved, Reply::ok(FILE).header("content-type", "text/plain"));
    internet.web.set("https://example.com/llms.txt", Reply::ok("# Example"));

    let report = report(robots(&internet)?.args(["https://example.com", "/a/b"]))?;
    for (bot, allowed, line) in [
        ("gptbot", false, Some(2)),
        ("googlebot", true, Some(4)),
        ("applebot", true, Some(4)),
        ("adsbot-google", true, None),
        ("chatgpt-user", true, None),
        ("Google-Extended", false, Some(7)),
    ] {
        let row = row(&report, bot);
        assert_eq!(
            (&row["allowed"], row["line"]["number"].as_u64()),
            (&json!(allowed), line),
            "{bot}"
        );
    }
    assert_eq!(report["response"]["redirects"], json!([{"status": 301, "to": moved}]));
    assert_eq!(
        (&report["response"]["bytes"], &report["llms_txt"]),
        (&json!(FILE.len()), &json!(true))
    );
    let warnings = report["warnings"].to_string();
    assert!(
        warnings.contains("a version") && warnings.contains("Crawl-delay is not"),
        "{warnings}"
    );
    assert!(printed(robots(&internet)?.args([URL, "/a"]))?.contains("line 2: Disallow: /a"));
    Ok(())
}

#[test]
fn a_missing_file_allows_all_and_an_outage_nothing() -> Result<()> {
    let internet = Internet::start()?;
    internet.web.set("https://example.com/llms.txt", Reply::ok("<!doctype html>"));
    for (status, allowed) in [(404, true), (403, true), (429, false), (503, false)] {
        internet.web.set(URL, Reply::status(status).body("User-agent: *\nDisallow: /\n"));
        let report = report(robots(&internet)?.arg(URL))?;
        assert_eq!(row(&report, "googlebot")["allowed"], allowed, "{status}");
        assert_eq!(report["llms_txt"], false);
    }
    Ok(())
}

#[test]
fn a_generated_file_states_the_deny_rules() -> Result<()> {
    let (internet, folder) = (Internet::start()?, tempfile::tempdir()?);
    let [config, file] = ["botauth.yaml", "robots.txt"].map(|name| folder.path().join(name));
    let rules = "rules: [{category: ai-training, host: example.com, action: deny}]";
    fs::write(&config, format!("hosts: example.com\nclient_address: connection\n{rules}\n"))?;
    fs::write(&file, printed(robots(&internet)?.args(["--generate", "--config"]).arg(config))?)?;

    let report = report(robots(&internet)?.arg(file))?;
    assert_eq!(row(&report, "Applebot-Extended")["allowed"], false);
    for row in report["bots"].as_array().unwrap() {
        assert_eq!(row["allowed"], row["category"] != "ai-training", "{row}");
    }
    Ok(())
}

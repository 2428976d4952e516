//! The scenario format, as a user meets it.

use botauth_core::config::yaml::Document;
use botauth_scenarios::{Report, load};
use serde_json::json;

const MANUAL: &str = include_str!("../../../docs/scenarios.md");

fn run(file: &str, config: Option<&serde_json::Value>) -> Vec<Report> {
    let cases = load(file.as_bytes(), config).unwrap_or_else(|error| panic!("{error}"));
    cases.iter().map(|case| case.run().unwrap()).collect()
}

#[test]
fn the_manuals_examples_pass_under_its_config_however_they_are_saved() {
    let mut blocks =
        MANUAL.split("```yaml\n").skip(1).map(|rest| rest.split("```").next().unwrap());
    let config = Document::parse(blocks.next().unwrap().as_bytes()).unwrap();
    let files =
        blocks.flat_map(|file| [file.into(), format!("\u{feff}{}", file.replace('\n', "\r\n"))]);
    let reports: Vec<_> = files.flat_map(|file| run(&file, Some(config.value()))).collect();
    assert!(reports.len() >= 10);
    reports.iter().for_each(|report| assert!(report.passed(), "{report}"));
}

#[test]
fn a_failure_shows_expected_beside_actual() {
    let file = "cases:\n- name: a\n  fake: gptbot\n  expect:\n    status: verified\n    http: 200\n    \
                unasked: https://openai.com/gptbot.json";
    let [report] = run(file, None).try_into().unwrap();
    let checks: Vec<_> = report.steps[0].checks.iter().map(|it| (it.key, it.passed())).collect();
    assert_eq!(checks, [("status", false), ("http", true), ("unasked", false)]);
    assert!(!report.passed());
    assert!(
        report.to_string().contains(r#"status: expected "verified", got "spoofed""#),
        "{report}"
    );
}

#[test]
fn a_files_config_replaces_the_callers_and_a_cases_overrides_its_keys() {
    let callers = json!({"hosts": "*.site.example", "client_address": "forwarded", "rules": [{"action": "deny"}]});
    for file in [
        "cases: [{name: a, real: googlebot, expect: {status: verified, http: 403}}]",
        "cases: [{name: a, signed_by: google-agent, expect: verified}]",
        "cases: [{name: a, config: {dry_run: true}, expect: would-deny}]",
        "config: {}\ncases: [{name: a, expect: 200}]",
    ] {
        assert!(run(file, Some(&callers))[0].passed(), "{file}");
    }
}

#[test]
fn every_bot_that_can_be_proven_can_be_played() {
    let catalog = botauth_core::catalog::Catalog::new(Vec::new()).unwrap();
    let provable =
        catalog.bots().iter().filter(|bot| bot.has_address_method() || !bot.signers.is_empty());
    let cases =
        provable.map(|bot| json!({"name": bot.id, "real": bot.id, "expect": {"bot": bot.id}}));
    for report in run(&json!({"cases": cases.collect::<Vec<_>>()}).to_string(), None) {
        assert!(report.passed(), "{report}");
    }
}

#[test]
fn a_mistake_is_named_with_its_line() {
    for (lines, start, hint) in [
        ("fake: gptbot", "2: cases[0]: missing key `expect`", ""),
        ("expect: {}", "3: cases[0].expect:", "expects nothing"),
        ("expect: {bot: }", "3: cases[0].expect.bot:", "`none`"),
        ("expct: allow", "3: cases[0].expct: unknown key", "`expect`?"),
        ("expect: verifed", "3: cases[0].expect:", "`verified`?"),
        ("expect:\n    staus: none", "4: cases[0].expect.staus:", "`status`?"),
        (
            "expect: {reason: signature-expird}",
            "3: cases[0].expect.reason:",
            "`signature-expired`?",
        ),
        ("expect: 404", "3: cases[0].expect.http:", "unknown value"),
        ("expect: allow\n  real: gogglebot", "4: cases[0].real:", "`googlebot`?"),
        ("expect: allow\n  real: bytespider", "4: cases[0].real:", "nothing can prove"),
        ("expect: allow\n  signed_by: gptbot", "4: cases[0].signed_by", "no `signature_agents`"),
        (
            "expect: allow\n  signed_by: {signer: manus, lable: a}",
            "4: cases[0].signed_by.lable",
            "`label`?",
        ),
        (
            "expect: allow\n  signed_by: {signer: manus, covers: [date]}",
            "2: cases[0]",
            "component-missing",
        ),
        (
            "expect: allow\n  evidence: {lists: {gptbot: dwon}}",
            "4: cases[0].evidence.lists.gptbot",
            "`down`?",
        ),
        (
            "expect: allow\n  evidence: {lists: {gptbot: [1.2.3]}}",
            "4: cases[0].evidence.lists.gptbot",
            "CIDR",
        ),
        (
            "expect: allow\n  config:\n    rules: [{action: alow}]",
            "5: cases[0].config.rules[0].action",
            "`allow`?",
        ),
        ("expect: allow\n  path: example.com/", "4: cases[0].path", "start with `/`"),
        (
            "expect: allow\n  steps: [{}, {evidence: {service: absent}}]",
            "4: cases[0].steps",
            "every step",
        ),
        ("expect: allow\n  steps: []", "4: cases[0].steps", "no steps"),
        ("expect: allow\n  steps:\n  - replay: true", "5: cases[0].steps[0]", "follows another"),
        (
            "steps:\n  - expect: allow\n  - path: /",
            "5: cases[0].steps[1]: missing key `expect`",
            "",
        ),
    ] {
        let file = format!("cases:\n- name: a\n  {lines}\n");
        let error = load(file.as_bytes(), None).unwrap_err().to_string();
        assert!(error.starts_with(start) && error.contains(hint), "{lines:?} gave {error}");
    }
    assert!(load(b"cases: []", None).is_err());
}

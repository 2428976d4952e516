use std::time::Duration;

use anyhow::Result;
use botauth_tests::Reply;
use serde_json::json;

use crate::desk::{AGENT, CONFIG_HEAD, DIRECTORY, Desk};

const PARTNER: &str = "\
bots:
  - {id: partner, user_agents: PartnerBot, signature_agents: 'https://bots.example',
     ranges: 192.0.2.0/24, dns: '*.crawl.partner.example'}
";

#[test]
fn a_signature_is_explained_with_its_base_and_key_and_no_fetch() -> Result<()> {
    let desk = Desk::new()?;
    let thumbprint = desk.run("keygen --json")?.json()?["thumbprint"].clone();
    desk.internet.web.set(DIRECTORY, Reply::status(500));
    let request = desk.signed("")?;
    desk.pipe(&request, "verify --keys bot.jwks")?.shows(
        0,
        &[r#""@authority": example.com"#, "Key set bot.jwks", "Status verified", "Action allow"],
    );
    let report = desk.pipe(&request, "verify --keys bot.jwks --json")?.json()?;
    assert_eq!((&report["proof"], &report["signer"]), (&json!("signature"), &json!(DIRECTORY)));
    assert_eq!(report["signatures"][0]["keys"][0]["thumbprint"], thumbprint);
    assert_eq!(desk.internet.web.hits(DIRECTORY), 0);
    Ok(())
}

#[test]
fn an_old_request_verifies_at_its_own_time() -> Result<()> {
    let desk = Desk::with_key()?;
    desk.write("old.txt", desk.signed("--at 1735689600")?.replace('\n', "\r\n"))?;
    let verify = |flags| desk.run(&format!("verify old.txt --keys bot.jwks {flags}"));
    verify("")?.shows(1, &["Status invalid", "signature-expired", "add --at 1735689600"]);
    verify("--at 1735689600")?.shows(0, &[]);
    verify("--at 2025-01-01T01:02:00+01:00")?.shows(0, &["(2 min earlier)"]);
    Ok(())
}

#[test]
fn a_slow_directory_is_waited_for_and_a_failed_one_says_why() -> Result<()> {
    let desk = Desk::with_key()?;
    desk.write("site.yaml", format!("{CONFIG_HEAD}timeout_ms: 1\n{PARTNER}"))?;
    let slowly = Reply::ok(desk.read("bot.jwks")?).delay(Duration::from_millis(200));
    desk.internet.web.set(DIRECTORY, slowly);
    desk.pipe(&desk.signed("")?, "verify --config site.yaml")?.shows(0, &["Bot partner"]);
    desk.internet.web.set(DIRECTORY, Reply::status(418));
    desk.pipe(&desk.signed("")?, "verify")?.shows(1, &["Status unavailable", "answered 418"]);
    Ok(())
}

#[test]
fn a_broken_signature_shows_although_the_address_verifies() -> Result<()> {
    let desk = Desk::with_key()?;
    desk.write("site.yaml", format!("{CONFIG_HEAD}{PARTNER}"))?;
    let request = desk.signed("-H 'User-Agent: PartnerBot/1'")?.replace("/page", "/other");
    desk.pipe(&request, "verify --config site.yaml --keys bot.jwks --ip 192.0.2.7")?.shows(
        0,
        &["FAILED: signature-mismatch", "Remedy", "Proof ip-range", "only the address verifies"],
    );
    Ok(())
}

#[test]
fn the_address_steps_the_rule_and_the_action_are_shown() -> Result<()> {
    let desk = Desk::new()?;
    let rules = "rules:\n  - {status: spoofed, action: deny}\n  \
                 - {bot: partner, action: limit, per_minute: 1}\n";
    desk.write("site.yaml", format!("{CONFIG_HEAD}{PARTNER}{rules}"))?;
    desk.internet.dns.confirm("198.51.100.1".parse()?, "a.crawl.partner.example")?;
    let request = "GET /\nHost: example.com\nUser-Agent: PartnerBot";
    let from = |flags| desk.pipe(request, &format!("verify --config site.yaml {flags}"));
    for _ in 0..2 {
        from("--ip 198.51.100.1")?
            .shows(0, &["a.crawl.partner.example", "rules[1]", "Action allow"]);
    }
    from("--ip 203.0.113.1")?.shows(1, &["Status spoofed", "rules[0]", "deny (HTTP 403)"]);
    from("")?.shows(1, &["address-missing", "add --ip"]);
    Ok(())
}

#[test]
fn a_requests_text_cannot_drive_the_terminal() -> Result<()> {
    let desk = Desk::new()?;
    let run = desk.pipe("GET /\u{1b}[2J\u{9b}\u{202e}\nHost: example.com", "verify")?;
    run.shows(1, &[r"/\u{1b}[2J\u{9b}\u{202e}", "Status none"]);
    Ok(())
}

#[test]
fn wrong_input_names_its_file() -> Result<()> {
    let desk = Desk::with_key()?;
    desk.write("request.txt", "GET /\nHost: example.com\nnonsense\n")?;
    desk.run("verify request.txt")?.shows(2, &["request.txt:3: expected `Name: value`"]);
    desk.run("verify missing.txt")?.shows(2, &["cannot read missing.txt"]);
    desk.run("verify --keys request.txt")?.shows(2, &["request.txt: the key set is not JSON"]);
    desk.pipe(&desk.signed("")?, "verify --keys bot.key")?.shows(1, &["private part", AGENT]);
    Ok(())
}

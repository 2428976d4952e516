use anyhow::Result;
use botauth_core::config::yaml::Document;

use crate::desk::{CONFIG_HEAD, Desk};

const COMMITTED: &str = include_str!("../../../docs/config.schema.json");

#[test]
fn the_committed_schema_is_current() -> Result<()> {
    let printed = Desk::new()?.run("schema")?.out;
    assert!(printed == COMMITTED, "run: cargo run -p botauth -- schema > docs/config.schema.json");
    Ok(())
}

#[test]
fn the_schema_and_the_parser_agree() -> Result<()> {
    let (mut compiler, mut schemas) = (boon::Compiler::new(), boon::Schemas::new());
    compiler.add_resource("urn:config", serde_json::from_str(COMMITTED)?).unwrap();
    let schema = compiler.compile("urn:config", &mut schemas).unwrap();
    let tails = [
        (true, ""),
        (true, "timeout_ms: 500\ndiscover: true\nservice_cluster: botauth\nrules:"),
        (true, "rules: [{status: [spoofed, none], path: /a, host: '*.a.example', action: deny}]"),
        (true, "rules: [{category: seo, trust: low, action: limit, per_minute: 1}]"),
        (true, "bots: [{id: a, user_agents: ABot, ranges: [192.0.2.0/24, 'https://a.example/']}]"),
        (true, "bots: [{id: a, signature_agents: 'https://a.example', robots: {obeys: never}}]"),
        (false, "discovr: true"),
        (false, "dry_run: yes"),
        (false, "timeout_ms: -1"),
        (false, "rules: [{status: spoofed}]"),
        (false, "rules: [{status: fake, action: deny}]"),
        (false, "rules: [{bot: null, action: deny}]"),
        (false, "bots: [{user_agents: ABot}]"),
        (false, "bots: [{id: a, user_agents: ABot, keys: [{x: a}]}]"),
    ];
    let configs = tails.map(|(valid, tail)| (valid, format!("{CONFIG_HEAD}{tail}")));
    for (valid, config) in configs.into_iter().chain([(false, "hosts: example.com".into())]) {
        let document = Document::parse(config.as_bytes())?;
        assert_eq!(document.site().is_ok(), valid, "the parser, on {config}");
        assert_eq!(schemas.validate(document.value(), schema).is_ok(), valid, "{config}");
    }
    Ok(())
}

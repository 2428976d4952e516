//! A wrong config names its key, and the nearest valid key or value.

use botauth_core::config::yaml::Document;

const HEAD: &str = "hosts: [example.com]\nclient_address: connection\n";

#[track_caller]
fn assert_error(config: &str, place: &str, hint: &str) {
    let error = Document::parse(config.as_bytes()).unwrap().site().unwrap_err().error;
    assert_eq!(error.place.to_string(), place, "{error}");
    assert!(error.problem.contains(hint), "{error}");
}

#[test]
fn an_unknown_key_id_or_value_names_the_nearest() {
    for (line, place, nearest) in [
        ("dryrun: true", "dryrun", "dry_run"),
        ("rules: [{action: alow}]", "rules[0].action", "allow"),
        ("rules: [{stauts: spoofed, action: deny}]", "rules[0].stauts", "status"),
        ("rules: [{status: [invalid, spofed], action: deny}]", "rules[0].status[1]", "spoofed"),
        ("rules: [{proof: ip_range, action: allow}]", "rules[0].proof", "ip-range"),
        ("rules: [{category: ai_training, action: deny}]", "rules[0].category", "ai-training"),
        ("rules: [{bot: gogglebot, action: deny}]", "rules[0].bot", "googlebot"),
        ("rules: [{operator: OpenIA, action: deny}]", "rules[0].operator", "OpenAI"),
        ("bots: [{id: a, user_agent: ABot}]", "bots[0].user_agent", "user_agents"),
        ("bots: [{id: gptbott, complete: false}]", "bots[0].id", "gptbot"),
    ] {
        assert_error(&format!("{HEAD}{line}"), place, &format!("did you mean `{nearest}"));
    }
}

#[test]
fn the_required_settings_have_no_default() {
    assert_error("hosts: [example.com]", "", "missing key `client_address`");
    assert_error("client_address: connection", "", "`hosts`");
    assert_error("hosts: []\nclient_address: connection", "hosts", "host names");
    assert_error("hosts: https://example.com\nclient_address: connection", "hosts", "no scheme");
}

#[test]
fn a_setting_that_would_let_strangers_in_is_refused() {
    let test_key = "{kty: OKP, crv: Ed25519, x: JrQLj5P_89iXES9-vFgrIy29clF9CC_oPPsw3c5D0bs}";
    for (line, place, hint) in [
        ("rules: [{bot: gptbot, status: unverified, action: allow}]", "rules[0].status", "proven"),
        ("rules: [{bot: null, action: allow}]", "rules[0].bot", "one value or a list"),
        ("rules: [{bot: [], action: allow}]", "rules[0].bot", "empty list"),
        ("rules: [{signer: 'http://a.example', action: allow}]", "rules[0].signer", "https://"),
        ("bots: [{id: gptbot, dns: '*.com'}]", "bots[0].dns", "anyone can register"),
        ("bots: [{id: gptbot, ranges: 0.0.0.0/0}]", "bots[0].ranges", "too wide"),
        ("bots: [{id: gptbot, ranges: 'http://a.example/ips'}]", "bots[0].ranges", "https://"),
        (&format!("bots: [{{id: google-agent, keys: {test_key}}}]"), "bots[0].keys[0]", "test key"),
    ] {
        assert_error(&format!("{HEAD}{line}"), place, hint);
    }
}

#[test]
fn a_rule_that_makes_no_sense_is_refused() {
    for (rule, key, hint) in [
        ("action: limit", "action", "needs `per_minute`"),
        ("action: limit, per_minute: 0", "per_minute", "1 or more"),
        ("action: deny, per_minute: 5", "per_minute", "only `limit`"),
        ("action: deny, single_use: true", "single_use", "only `allow`"),
        ("action: deny, path: '/api/*'", "path", "no `*`"),
        ("action: deny, name: \"a\\nb\"", "name", "letters, digits"),
    ] {
        assert_error(&format!("{HEAD}rules: [{{{rule}}}]"), &format!("rules[0].{key}"), hint);
    }
}

//! robots.txt. The first line of the input is the path to judge, and the rest is the file.

#![no_main]

use botauth_core::catalog::Obeys;
use botauth_core::robots::RobotsTxt;

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let first_line = input.iter().position(|&byte| byte == b'\n').map_or(0, |end| end + 1);
    let (path, body) = input.split_at(first_line);
    let file = RobotsTxt::parse(body);
    let rules = file.rules_for(&["ABot-Image", "ABot"], Obeys::AllGroups);
    let decision = rules.check(path.trim_ascii_end());

    assert!(decision.allowed || decision.line.is_some(), "only a rule can disallow");
    assert!(rules.check("/robots.txt").allowed);
    let warned = file.warnings().iter().filter_map(|warning| warning.line.as_ref());
    for line in warned.chain(decision.line) {
        assert!(!line.text.contains(char::is_control), "{line:?} would reach a terminal");
    }
});

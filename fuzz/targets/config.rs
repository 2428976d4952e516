//! The config as a file and as the filter gets it. Each line is also a name pattern and a signer.

#![no_main]

use botauth_core::Config;
use botauth_core::config::yaml::Document;
use botauth_core::name::NamePattern;
use botauth_core::policy::lint;
use botauth_core::signature::Signer;

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let _ = Config::from_json(input);
    match Document::parse(input).and_then(|document| document.site()) {
        Ok(site) => drop(lint::lint(&site)),
        Err(located) => assert!(located.line >= 1 && !located.to_string().is_empty()),
    }
    for line in String::from_utf8_lossy(input).lines() {
        // The service parses again what a worker has parsed, and both must mean the same.
        if let Some(signer) = Signer::parse(line) {
            for spelling in [signer.as_str(), signer.short()] {
                assert_eq!(Signer::parse(spelling).as_ref(), Some(&signer), "{line}");
            }
        }
        if let Ok(pattern) = line.parse::<NamePattern>() {
            assert_eq!(pattern.as_str().parse().ok().as_ref(), Some(&pattern), "{line}");
            assert!(pattern.matches(pattern.as_str().replace('*', "x").as_bytes()), "{line}");
        }
    }
});

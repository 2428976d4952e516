//! The caching headers of a source's response.

#![no_main]

use botauth_core::Timestamp;
use http::{HeaderMap, HeaderName, HeaderValue};

// The module is private to the service, and stands alone.
#[path = "../../keys/src/source/caching.rs"]
mod caching;

libfuzzer_sys::fuzz_target!(|input: &str| {
    let header = |line: &str| {
        let (name, value) = line.split_once(": ")?;
        Some((name.parse::<HeaderName>().ok()?, value.parse::<HeaderValue>().ok()?))
    };
    let headers: HeaderMap = input.lines().filter_map(header).collect();
    let now = Timestamp::from_secs(1_800_000_000);
    let caching = caching::Caching::of(&headers, now);
    assert!(caching.conditions().len() <= 1);
    assert_eq!(caching.clone().over(&caching), caching, "a 304 that repeats them changes them");
    // The service adds both to the time.
    assert!(now <= now + caching.fresh_for());
    assert!(now <= now + caching::retry_after(&headers, now).unwrap_or_default());
});

//! What a response's headers say about caching (RFC 9111) and about trying again.

use std::time::Duration;

use botauth_core::Timestamp;
use http::header::{
    AGE, CACHE_CONTROL, DATE, ETAG, EXPIRES, HeaderMap, HeaderName, IF_MODIFIED_SINCE,
    IF_NONE_MATCH, LAST_MODIFIED, RETRY_AFTER,
};
use serde::{Deserialize, Serialize};

/// Real validators are under a hundred bytes.
const MAX_VALIDATOR_BYTES: usize = 512;

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Caching {
    /// The seconds for which the response is fresh from when it was made, if it says.
    lifetime: Option<u64>,
    /// The seconds that it had spent in other caches.
    age: u64,
    etag: Option<String>,
    last_modified: Option<String>,
}

impl Caching {
    pub fn of(headers: &HeaderMap, now: Timestamp) -> Self {
        let validator = |name| {
            text(headers, name).filter(|it| it.len() <= MAX_VALIDATOR_BYTES).map(str::to_owned)
        };
        // An `Expires` that is no date means that the response has expired.
        let until_expires = |expires| {
            let expires = date(expires).unwrap_or_default();
            expires.since(sent_at(headers, now)).as_secs()
        };
        Self {
            lifetime: max_age(headers).or_else(|| text(headers, EXPIRES).map(until_expires)),
            age: text(headers, AGE).and_then(seconds).unwrap_or(0),
            etag: validator(ETAG),
            last_modified: validator(LAST_MODIFIED),
        }
    }

    /// A 304 changes only the headers that it has.
    pub fn over(self, older: &Self) -> Self {
        Self {
            lifetime: self.lifetime.or(older.lifetime),
            age: self.age,
            etag: self.etag.or_else(|| older.etag.clone()),
            last_modified: self.last_modified.or_else(|| older.last_modified.clone()),
        }
    }

    pub fn fresh_for(&self) -> Duration {
        Duration::from_secs(self.lifetime.unwrap_or(0).saturating_sub(self.age))
    }

    /// The headers that ask for the body only if it has changed.
    pub fn conditions(&self) -> HeaderMap {
        let held = [(IF_NONE_MATCH, &self.etag), (IF_MODIFIED_SINCE, &self.last_modified)];
        let header =
            |(name, value): (_, &Option<String>)| Some((name, value.as_ref()?.parse().ok()?));
        // A date is good only to the second, so it is sent only where there is no tag.
        held.into_iter().filter_map(header).take(1).collect()
    }
}

pub(super) fn retry_after(headers: &HeaderMap, now: Timestamp) -> Option<Duration> {
    let value = text(headers, RETRY_AFTER)?;
    let until_date = || Some(date(value)?.since(sent_at(headers, now)));
    seconds(value).map(Duration::from_secs).or_else(until_date)
}

/// Where directives disagree, the shortest holds.
fn max_age(headers: &HeaderMap) -> Option<u64> {
    let lines = headers.get_all(CACHE_CONTROL).iter().filter_map(|line| line.to_str().ok());
    let lifetime = |directive: &str| {
        let directive = directive.trim().to_ascii_lowercase();
        match directive.split_once('=') {
            Some(("max-age" | "s-maxage", value)) => seconds(value.trim_matches('"')).or(Some(0)),
            _ => matches!(&*directive, "no-store" | "no-cache").then_some(0),
        }
    };
    lines.flat_map(|line| line.split(',')).filter_map(lifetime).min()
}

/// Dates are compared on the server's own clock.
fn sent_at(headers: &HeaderMap, now: Timestamp) -> Timestamp {
    text(headers, DATE).and_then(date).unwrap_or(now)
}

fn text(headers: &HeaderMap, name: HeaderName) -> Option<&str> {
    headers.get(name)?.to_str().ok()
}

fn seconds(text: &str) -> Option<u64> {
    let is_number = !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit());
    is_number.then(|| text.parse().unwrap_or(u64::MAX))
}

fn date(text: &str) -> Option<Timestamp> {
    httpdate::parse_http_date(text).ok().map(Timestamp::from)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    const NOON: &str = "Fri, 15 Jan 2027 12:00:00 GMT";
    const ONE: &str = "Fri, 15 Jan 2027 13:00:00 GMT";

    fn headers(lines: &str) -> HeaderMap {
        let header = |line: &str| {
            let (name, value) = line.split_once(": ").unwrap();
            (name.parse::<HeaderName>().unwrap(), value.parse().unwrap())
        };
        lines.lines().map(header).collect()
    }

    fn caching(lines: &str) -> Caching {
        Caching::of(&headers(lines), date(NOON).unwrap())
    }

    #[test]
    fn freshness_follows_the_headers() {
        for (lines, expected) in [
            ("", 0),
            ("cache-control: public, Max-Age=\"600\"", 600),
            ("cache-control: max-age=600\nage: 100", 500),
            ("cache-control: max-age=600\nage: 700", 0),
            ("cache-control: max-age=600\ncache-control: no-cache", 0),
            ("cache-control: max-age=600, no-cache=\"set-cookie\"", 600),
            ("cache-control: max-age=600, s-maxage=400", 400),
            ("cache-control: max-age=-1", 0),
            ("cache-control: max-age=99999999999999999999999", u64::MAX),
            (&format!("cache-control: max-age=600\nexpires: {ONE}"), 600),
            (&format!("expires: {ONE}"), 3600),
            (&format!("expires: {ONE}\ndate: Fri, 15 Jan 2027 12:50:00 GMT"), 600),
            ("expires: 0", 0),
        ] {
            assert_eq!(caching(lines).fresh_for().as_secs(), expected, "{lines}");
        }
    }

    #[test]
    fn a_304_keeps_the_headers_that_it_lacks() {
        let first = caching(&format!(
            "cache-control: max-age=600\nage: 9\netag: \"a\"\nlast-modified: {NOON}"
        ));
        let renewed = caching("").over(&first);
        assert_eq!(renewed.fresh_for().as_secs(), 600);
        assert_eq!(renewed.conditions(), headers("if-none-match: \"a\""));
        let dated = caching(&format!("last-modified: {NOON}"));
        assert_eq!(dated.conditions(), headers(&format!("if-modified-since: {NOON}")));
    }

    #[test]
    fn retry_after_is_seconds_or_a_date() {
        for (value, expected) in [("120", Some(120)), (ONE, Some(3600)), ("soon", None)] {
            let wait = retry_after(&headers(&format!("retry-after: {value}")), date(NOON).unwrap());
            assert_eq!(wait, expected.map(Duration::from_secs), "{value}");
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn no_other_directive_lengthens_a_lifetime(other in "(max-age=|s-maxage=)?[ -~]{0,30}") {
            let lines = format!("cache-control: {other},max-age=600\nage: {other}\nexpires: {other}");
            prop_assert!(caching(&lines).fresh_for().as_secs() <= 600);
        }
    }
}

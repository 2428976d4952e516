//! Times as users type and read them.

use std::time::SystemTime;

use botauth_core::Timestamp;

pub fn now() -> Timestamp {
    SystemTime::now().into()
}

/// A `value_parser` for Unix seconds or RFC 3339.
pub fn parse(text: &str) -> Result<Timestamp, &'static str> {
    let time = match text.parse() {
        Ok(seconds) => jiff::Timestamp::from_second(seconds),
        Err(_) => text.parse(),
    };
    let millis = time.ok().and_then(|time| u64::try_from(time.as_millisecond()).ok());
    millis
        .map(Timestamp::from_millis)
        .ok_or("give Unix seconds (1735689600) or RFC 3339 (2025-01-01T00:00:00Z)")
}

/// RFC 3339, or the bare seconds of a time that it cannot express.
pub fn show(time: Timestamp) -> String {
    let seconds = time.as_secs();
    let time = i64::try_from(seconds).ok().and_then(|s| jiff::Timestamp::from_second(s).ok());
    time.map_or_else(|| seconds.to_string(), |time| time.to_string())
}

/// A length of time, in the largest unit that it fills twice.
pub fn span(seconds: u64) -> String {
    let units = [(86_400, "days"), (3600, "h"), (60, "min")];
    let (size, unit) = units.into_iter().find(|(size, _)| seconds >= 2 * size).unwrap_or((1, "s"));
    format!("{} {unit}", seconds / size)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn both_forms_give_the_same_time() {
        for text in ["1735689600", "2025-01-01T00:00:00Z", "2025-01-01 01:00:00+01:00"] {
            assert_eq!(show(parse(text).unwrap()), "2025-01-01T00:00:00Z");
        }
    }

    #[test]
    fn milliseconds_and_times_with_no_zone_are_refused() {
        for text in ["1735689600000", "2025-01-01T00:00:00", "-1", ""] {
            assert!(parse(text).is_err(), "{text}");
        }
    }
}

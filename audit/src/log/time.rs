//! The ways in which logs write a time. Each gives Unix seconds.

use jiff::Timestamp;
use jiff::civil::DateTime;
use jiff::fmt::rfc2822;
use jiff::tz::Offset;

use super::number;

/// The year 2200. A later time is damage, and so is one before 1970.
const LATEST: i64 = 7_258_118_400;

/// Remembers the last date that it read, since neighbouring lines share theirs.
#[derive(Default)]
pub(super) struct Clock {
    date: [u8; 11],
    zone: [u8; 5],
    midnight: Option<i64>,
}

impl Clock {
    /// `10/Oct/2026:13:55:36 -0700`, perhaps with a fraction of a second.
    pub fn common(&mut self, text: &[u8]) -> Option<i64> {
        let (date, rest) = text.split_first_chunk()?;
        let (rest, zone) = rest.split_last_chunk()?;
        let &[b':', h1, h2, b':', m1, m2, b':', s1, s2, .., b' '] = rest else { return None };
        if (date, zone) != (&self.date, &self.zone) {
            let start = Timestamp::strptime("%d/%b/%Y %H %z", [date, &b" 00 "[..], zone].concat());
            let midnight = start.ok().map(|start| start.as_second());
            *self = Self { date: *date, zone: *zone, midnight };
        }
        let part = |digits: [u8; 2], most| number::<i64>(&digits).filter(|&value| value <= most);
        let seconds = part([h1, h2], 23)? * 3600 + part([m1, m2], 59)? * 60 + part([s1, s2], 60)?;
        plausible(self.midnight? + seconds)
    }

    /// Any of the forms here, or a Unix time in seconds or any thousandth of them.
    pub fn any(&mut self, text: &[u8]) -> Option<i64> {
        let unix = || {
            let whole: i64 = number(text.split(|&byte| byte == b'.').next()?)?;
            [1, 1_000, 1_000_000, 1_000_000_000].iter().find_map(|unit| plausible(whole / unit))
        };
        unix().or_else(|| iso(text)).or_else(|| self.common(text))
    }
}

/// ISO 8601. A time with no offset is in UTC.
pub(super) fn iso(text: &[u8]) -> Option<i64> {
    let text = str::from_utf8(text).ok()?;
    let in_utc = || Offset::UTC.to_timestamp(text.parse::<DateTime>().ok()?).ok();
    plausible(text.parse::<Timestamp>().ok().or_else(in_utc)?.as_second())
}

/// A `Retry-After` value, which is seconds or a date, as seconds from `now`.
pub(super) fn retry_after(value: &[u8], now: i64) -> Option<u32> {
    let until = || rfc2822::DateTimeParser::new().parse_timestamp(value).ok();
    let value = Some(value).filter(|value| !value.is_empty())?;
    number(value).or_else(|| (until()?.as_second() - now).try_into().ok())
}

fn plausible(seconds: i64) -> Option<i64> {
    (0..LATEST).contains(&seconds).then_some(seconds)
}

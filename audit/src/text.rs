//! How a report writes text and figures, in the terminal and on the page alike.

use std::borrow::Borrow;

use jiff::Timestamp;

/// Longer than any real User-Agent.
const MAX_SHOWN_CHARS: usize = 300;

/// A log's bytes as one line of bounded length, with every control and invisible character escaped.
pub(crate) fn printable(bytes: &[u8]) -> String {
    let text = String::from_utf8_lossy(bytes);
    let mut letters = text.chars();
    let mut shown = String::new();
    for letter in letters.by_ref().take(MAX_SHOWN_CHARS) {
        match letter {
            '"' | '\'' | '\\' => shown.push(letter),
            _ => shown.extend(letter.escape_debug()),
        }
    }
    shown.extend(letters.next().map(|_| '…'));
    shown
}

/// `1,234,567`
pub fn count(value: impl Borrow<u64>) -> String {
    let value = *value.borrow();
    match value {
        0..1000 => value.to_string(),
        _ => format!("{},{:03}", count(value / 1000), value % 1000),
    }
}

/// `1 request`, `2 addresses`
pub fn counted(value: impl Borrow<u64>, noun: &str) -> String {
    let ending = match value.borrow() {
        1 => "",
        _ if noun.ends_with('s') => "es",
        _ => "s",
    };
    format!("{} {noun}{ending}", count(value))
}

/// `12.3 MB`
pub fn size(bytes: impl Borrow<u64>) -> String {
    let bytes = *bytes.borrow();
    let units = [(1e12, "TB"), (1e9, "GB"), (1e6, "MB"), (1e3, "kB")];
    match units.into_iter().find(|(unit, _)| bytes as f64 >= *unit) {
        Some((unit, name)) => format!("{:.1} {name}", bytes as f64 / unit),
        None => format!("{bytes} B"),
    }
}

/// `12%`, and never `0%` for something or `100%` for less than all.
pub fn share(part: u64, whole: u64) -> String {
    match part as f64 * 100.0 / whole.max(1) as f64 {
        percent if percent > 0.0 && percent < 1.0 => "<1%".into(),
        percent if percent > 99.0 && percent < 100.0 => ">99%".into(),
        percent => format!("{percent:.0}%"),
    }
}

/// `2026-10-10 13:55`, in UTC.
pub fn minute(time: impl Borrow<Timestamp>) -> String {
    time.borrow().strftime("%Y-%m-%d %H:%M").to_string()
}

//! The combined format of nginx and Apache, perhaps with a virtual host before it and more after:
//!
//! ```text
//! [host] address ident user [time] "request" status bytes "referer" "user-agent" ["forwarded"] …
//! ```

use std::borrow::Cow;

use memchr::{memchr_iter, memchr2, memrchr};

use super::time::Clock;
use super::{AddressRule, Entry, Flaw, Format, Hit, Text, address};
use super::{number, present, status, target_of};

/// `--ip-field` counts a line of the plain format from 1. This is the User-Agent's place.
const PLAIN_FIELDS: usize = 9;

pub(super) fn resembles(line: &[u8]) -> bool {
    end_of_time(line).is_some()
}

/// The client chooses the user name, brackets and all, but a quote in it is escaped.
fn end_of_time(line: &[u8]) -> Option<usize> {
    memchr_iter(b']', line).find(|&at| line[at..].starts_with(b"] \""))
}

pub(super) fn parse<'a>(
    line: &'a [u8],
    rule: &AddressRule,
    clock: &mut Clock,
) -> Result<Entry<'a>, Flaw> {
    const MALFORMED: Flaw = Flaw::NotIn(Format::Combined);
    let end = end_of_time(line).ok_or(MALFORMED)?;
    let start = memrchr(b'[', &line[..end]).ok_or(MALFORMED)?;
    let time = clock.any(&line[start + 1..end]).ok_or(Flaw::Time)?;
    let (host, peer) = host_and_peer(&line[..start]);

    let mut fields = Fields(&line[end + 1..]);
    let request = fields.next().ok_or(MALFORMED)?;
    let status = status(fields.next().ok_or(MALFORMED)?)?;
    let bytes = number(fields.next().ok_or(MALFORMED)?).unwrap_or(0);
    let user_agent = fields.nth(1).ok_or(Flaw::NoUserAgent)?;
    let client = match rule.field() {
        None | Some("1" | "remote_addr") => rule.connected(peer, fields.next().unwrap_or_default()),
        Some(_) if rule.wants_forwarded() => rule.listed(fields.next().unwrap_or_default()),
        Some(place) => {
            let extra = place.parse().ok().and_then(|at: usize| at.checked_sub(PLAIN_FIELDS + 1));
            rule.listed(fields.nth(extra.ok_or(Flaw::NoSuchField)?).unwrap_or_default())
        }
    };
    let (host, target) = (host.into(), unescape(target_of(request)));
    let hit = Hit { time, host, target, status, bytes, retry_after: None };
    Ok(Entry { client, user_agent: unescape(present(user_agent)), hit, verdict: None })
}

/// The address stands just before the ident, which is `-`. A virtual host may look like an address,
/// and one that is taken from the Host header is the client's to choose.
fn host_and_peer(head: &[u8]) -> (&[u8], &[u8]) {
    let names = head.windows(3).position(|text| text == b" - ").map_or(head, |end| &head[..end]);
    match names.iter().position(|&byte| byte == b' ').map(|space| names.split_at(space)) {
        None => (b"", names),
        Some(([.., b','], _)) => (b"", names),
        Some((first, rest)) => {
            let last = rest.rsplit(|&byte| byte == b' ').next().unwrap_or_default();
            match address::parse(last) {
                // The ident is a name.
                None => (b"", first),
                Some(_) if rest.contains(&b',') || rest.trim_ascii() == last => (first, rest),
                // Syslog and `docker compose logs` put words of their own in front.
                Some(_) => (b"", last),
            }
        }
    }
}

/// Fields between spaces. One in quotes may hold spaces and escaped quotes; `name="value"` and
/// `name=value` give the value.
struct Fields<'a>(&'a [u8]);

impl<'a> Iterator for Fields<'a> {
    type Item = &'a [u8];

    fn next(&mut self) -> Option<&'a [u8]> {
        let text = Some(self.0.trim_ascii_start()).filter(|text| !text.is_empty())?;
        let stop = text.iter().position(|byte| matches!(byte, b' ' | b'"')).unwrap_or(text.len());
        let Some(quoted) = text[stop..].strip_prefix(b"\"") else {
            self.0 = &text[stop..];
            return text[..stop].rsplit(|&byte| byte == b'=').next();
        };
        let mut end = 0;
        loop {
            end += memchr2(b'"', b'\\', quoted.get(end..)?)?;
            if quoted[end] == b'"' {
                self.0 = &quoted[end + 1..];
                return Some(&quoted[..end]);
            }
            end += 2;
        }
    }
}

/// nginx writes `\x22`. Apache writes `\"`, `\\`, `\t` and the like, and `\xhh` for the rest.
fn unescape(mut text: &[u8]) -> Text<'_> {
    if memchr::memchr(b'\\', text).is_none() {
        return Cow::Borrowed(text);
    }
    let hex = |digit: &u8| char::from(*digit).to_digit(16).map(|value| value as u8);
    let mut plain = Vec::with_capacity(text.len());
    loop {
        let (byte, rest) = match text {
            [] => return plain.into(),
            [b'\\', b'x', high, low, rest @ ..]
                if let Some((high, low)) = hex(high).zip(hex(low)) =>
            {
                (high << 4 | low, rest)
            }
            [b'\\', b'n', rest @ ..] => (b'\n', rest),
            [b'\\', b'r', rest @ ..] => (b'\r', rest),
            [b'\\', b't', rest @ ..] => (b'\t', rest),
            [b'\\', byte @ (b'"' | b'\\'), rest @ ..] | [byte, rest @ ..] => (*byte, rest),
        };
        plain.push(byte);
        text = rest;
    }
}

//! Envoy's default text format, and Istio's, which adds the fields in braces:
//!
//! ```text
//! [time] "request" status flags {details termination "failure"} received sent duration upstream-time
//! "forwarded" "user-agent" "id" "authority" "upstream" {cluster local local remote name route}
//! ```

use memchr::memmem;

use super::{AddressRule, Entry, Flaw, Format, Hit};
use super::{number, present, status, target_of, time};

pub(super) fn parse<'a>(line: &'a [u8], rule: &AddressRule) -> Result<Entry<'a>, Flaw> {
    const MALFORMED: Flaw = Flaw::NotIn(Format::Envoy);
    let cut = |text, mark| split_once(text, mark).ok_or(MALFORMED);
    let (time, rest) = cut(line.strip_prefix(b"[").ok_or(MALFORMED)?, b"] \"")?;
    let time = time::iso(time).ok_or(Flaw::Time)?;
    // A path may hold a quote but no space, so the request ends after its second space.
    let request_start = memchr::memchr_iter(b' ', rest).nth(1).ok_or(MALFORMED)?;
    let (protocol, after) = cut(&rest[request_start..], b"\" ")?;
    let target = present(target_of(&rest[..request_start + protocol.len()]));

    let (outcome, rest) = cut(after, b" \"")?;
    let status = status(words(outcome).next().unwrap_or_default())?;
    let is_istio = words(outcome).count() < 6;
    let (sizes, rest) = if is_istio { cut(cut(rest, b"\" ")?.1, b" \"")? } else { (outcome, rest) };
    let bytes = words(sizes).nth_back(2).and_then(number).unwrap_or(0);

    let (quoted, tail) = rest.split_at(memchr::memrchr(b'"', rest).ok_or(MALFORMED)?);
    let (forwarded, rest) = cut(quoted, b"\" \"")?;
    let (user_agent, rest) = cut(rest, b"\" \"")?;
    let (host, upstream) = cut(cut(rest, b"\" \"")?.1, b"\" \"")?;
    // Envoy escapes nothing, so a client can write fields of its own, and an address among them.
    let forwarded = if upstream.contains(&b'"') { b"" } else { forwarded };
    let client = match (rule.field(), words(tail).nth(4).filter(|_| is_istio)) {
        (None | Some("downstream_remote_address"), Some(peer)) => rule.connected(peer, forwarded),
        (None, None) => rule.listed(forwarded),
        _ if rule.wants_forwarded() => rule.listed(forwarded),
        _ => return Err(Flaw::NoSuchField),
    };
    let (host, target) = (present(host).into(), target.into());
    let hit = Hit { time, host, target, status, bytes, retry_after: None };
    Ok(Entry { client, user_agent: present(user_agent).into(), hit, verdict: None })
}

fn split_once<'a>(text: &'a [u8], mark: &[u8]) -> Option<(&'a [u8], &'a [u8])> {
    memmem::find(text, mark).map(|at| (&text[..at], &text[at + mark.len()..]))
}

fn words(text: &[u8]) -> impl DoubleEndedIterator<Item = &[u8]> {
    text.split(|&byte| byte == b' ')
}

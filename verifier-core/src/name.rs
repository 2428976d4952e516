//! Patterns for host names, shared by `hosts`, the `host` matcher and bots' DNS names.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

/// The longest name that DNS can carry.
pub const MAX_NAME_BYTES: usize = 253;

/// A name in which a leading `*.` stands for one or more labels, and any other `*` stays within one
/// label. `*` alone is every name. Case, port and a trailing dot are ignored.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(try_from = "String")]
pub struct NamePattern(String);

#[derive(Debug, thiserror::Error)]
#[error(
    "{0:?} is not a host name such as example.com or *.example.com (no scheme, no path, and xn-- for other alphabets)"
)]
pub struct NamePatternError(String);

impl NamePattern {
    pub fn any() -> Self {
        Self("*".into())
    }

    /// `authority` may carry a port.
    pub fn matches(&self, authority: &[u8]) -> bool {
        let (pattern, name) = (self.0.as_bytes(), bare_name(authority));
        if pattern == b"*" || pattern.eq_ignore_ascii_case(name) {
            return true;
        }
        if !pattern.contains(&b'*') || name.len() > MAX_NAME_BYTES || !is_dns_name(name, b"") {
            return false;
        }
        let suffix = pattern.strip_prefix(b"*.");
        let mut labels = name.rsplit(|&byte| byte == b'.');
        let mut wanted = suffix.unwrap_or(pattern).rsplit(|&byte| byte == b'.');
        wanted.all(|wanted| labels.next().is_some_and(|label| label_matches(wanted, label)))
            && labels.next().is_some() == suffix.is_some()
    }

    /// Whether the last two labels are fixed. This catches `*.com`, though not `*.co.uk`.
    pub fn has_one_owner(&self) -> bool {
        self.0.contains('.') && !self.0.rsplit('.').take(2).any(|label| label.contains('*'))
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }
}

/// Drops the port and a trailing dot.
pub fn bare_name(authority: &[u8]) -> &[u8] {
    let digits = authority.iter().rev().take_while(|byte| byte.is_ascii_digit()).count();
    let name = authority[..authority.len() - digits].strip_suffix(b":").unwrap_or(authority);
    name.strip_suffix(b".").unwrap_or(name)
}

/// The host that a lax origin finds in a malformed authority, such as `x@example.com:80:80`.
pub(crate) fn lax_host(authority: &[u8]) -> &[u8] {
    let host = authority.rsplit(|&byte| byte == b'@').next().unwrap_or_default();
    let literal_end =
        memchr::memchr(b']', host).filter(|_| host.starts_with(b"[")).map(|at| at + 1);
    &host[..literal_end.or(memchr::memchr(b':', host)).unwrap_or(host.len())]
}

/// Whether every label is made of letters, digits, `-`, `_` and the bytes in `also`.
pub(crate) fn is_dns_name(name: &[u8], also: &[u8]) -> bool {
    let allowed = |b: &u8| b.is_ascii_alphanumeric() || b"-_".contains(b) || also.contains(b);
    name.split(|&byte| byte == b'.').all(|label| !label.is_empty() && label.iter().all(allowed))
}

fn label_matches(pattern: &[u8], label: &[u8]) -> bool {
    let mut parts = pattern.split(|&byte| byte == b'*');
    let first = parts.next().unwrap_or_default();
    let Some(last) = parts.next_back() else {
        return label.eq_ignore_ascii_case(first);
    };
    let label = label.to_ascii_lowercase();
    let middle = label.strip_prefix(first).and_then(|rest| rest.strip_suffix(last));
    let after = |rest: &[u8], part: &[u8]| Some(memchr::memmem::find(rest, part)? + part.len());
    middle
        .and_then(|rest| parts.try_fold(rest, |rest, part| rest.get(after(rest, part)?..)))
        .is_some()
}

impl FromStr for NamePattern {
    type Err = NamePatternError;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let name = String::from_utf8_lossy(bare_name(text.trim().as_bytes())).to_ascii_lowercase();
        let literal = name.strip_prefix('[').and_then(|rest| rest.strip_suffix(']'));
        let is_ipv6 = literal.is_some_and(|address| address.parse::<std::net::Ipv6Addr>().is_ok());
        if is_ipv6 || (name.len() <= MAX_NAME_BYTES && is_dns_name(name.as_bytes(), b"*")) {
            Ok(Self(name))
        } else {
            Err(NamePatternError(text.into()))
        }
    }
}

impl TryFrom<String> for NamePattern {
    type Error = NamePatternError;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        text.parse()
    }
}

impl fmt::Display for NamePattern {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn patterns_match_on_labels() {
        for (pattern, name, expected) in [
            ("example.com", "Example.COM.:8443", true),
            ("Example.com.:443", "example.com", true),
            ("example.com", "www.example.com", false),
            ("*.example.com", "a.b.example.com", true),
            ("*.example.com", "example.com", false),
            ("*.example.com", ".example.com", false),
            ("*.example.com", "evilexample.com", false),
            ("*.example.com", "example.com.evil.example", false),
            ("*.example.com", "evil.example/.example.com", false),
            ("*.example.com", r"x\.example.com", false),
            ("proxy-*.example.com", "Proxy-1-2.example.com", true),
            ("proxy-*.example.com", "proxy-1.evil.example.com", false),
            ("proxy-*.example.com", "a.proxy-1.example.com", false),
            ("a*b*a.example.com", "abba.example.com", true),
            ("a*a.example.com", "a.example.com", false),
            ("[::1]", "[::1]:8080", true),
            ("127.0.0.1", "127.0.0.1", true),
            ("*", "anything", true),
        ] {
            let matched = pattern.parse::<NamePattern>().unwrap().matches(name.as_bytes());
            assert_eq!(matched, expected, "{pattern} against {name}");
        }
    }

    #[test]
    fn urls_and_blanks_are_not_names() {
        for text in ["https://example.com", "example.com/", "", "a..b", "a b", "a.com,b.com"] {
            assert!(text.parse::<NamePattern>().is_err(), "{text}");
        }
    }
}

//! Which of a line's addresses is the client's.

use std::net::{IpAddr, SocketAddr};

use super::present;

#[derive(Clone, Debug, Default)]
pub struct AddressRule {
    /// As [`plain_name`] writes it.
    field: Option<String>,
    trusted_hops: usize,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Client {
    pub address: Option<IpAddr>,
    /// The line also has an `X-Forwarded-For` that names somebody else.
    pub relayed: bool,
}

impl AddressRule {
    /// Takes the address from `field` in place of the format's own. If that holds a list, the last
    /// `trusted_hops` entries are the site's own proxies, and the one before them is the client.
    pub fn new(field: Option<&str>, trusted_hops: usize) -> Self {
        let field =
            field.map(|name| name.trim_start_matches('$').chars().map(plain_name).collect());
        Self { field, trusted_hops }
    }

    pub(crate) fn field(&self) -> Option<&str> {
        self.field.as_deref()
    }

    /// Formats and their users have many spellings for this header.
    pub(super) fn wants_forwarded(&self) -> bool {
        self.field().is_some_and(|name| name == "xff" || name.ends_with("forwarded_for"))
    }

    /// The client, by the format's own address field.
    pub(super) fn connected(&self, peer: &[u8], forwarded: &[u8]) -> Client {
        let address = self.listed(peer).address;
        let mut others =
            present(forwarded).split(|&byte| byte == b',').filter_map(parse).peekable();
        let relayed = others.peek().is_some() && others.all(|other| Some(other) != address);
        Client { address, relayed }
    }

    /// Counts from the end of the list, since a client writes the start of it.
    pub(super) fn listed(&self, list: &[u8]) -> Client {
        let entry = list.rsplit(|&byte| byte == b',').nth(self.trusted_hops);
        Client { address: entry.and_then(parse), relayed: false }
    }
}

/// Names of fields match in any case, and with `-` for `_`.
pub(super) fn plain_name(letter: char) -> char {
    if letter == '-' { '_' } else { letter.to_ascii_lowercase() }
}

/// Takes a port, brackets and an IPv6 zone. IIS writes a space as `+`.
pub(super) fn parse(text: &[u8]) -> Option<IpAddr> {
    let text = str::from_utf8(text).ok()?;
    let decorated = || {
        let text = text.trim_matches([' ', '+', '"']);
        let bare = text.trim_matches(['[', ']']).split('%').next()?;
        bare.parse().ok().or_else(|| Some(text.parse::<SocketAddr>().ok()?.ip()))
    };
    text.parse::<IpAddr>().ok().or_else(decorated).map(|address| address.to_canonical())
}

//! Reads the formats in which operators publish their addresses.
//!
//! Error pages often show the caller's address, and a list made of that would refute the real
//! crawler. So an address counts only where a known format puts one, never wherever it appears.

mod json;
mod sail;
#[cfg(test)]
mod tests;
mod text;

use std::net::IpAddr;

use ipnet::IpNet;

/// Why a body is not an address list.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum ListFormatError {
    #[error("the body is empty")]
    Empty,
    #[error("the body is not a list of addresses in UTF-8 JSON, text, CSV or SAIL")]
    NotAList,
    #[error("the body is a web page that holds no JSON list of prefixes")]
    PageWithoutList,
    #[error("only {readable} of the body's {entries} entries are addresses")]
    TooFewAddresses { readable: usize, entries: usize },
    #[error("the JSON is malformed or cut short at line {line}, column {column}")]
    Json { line: usize, column: usize },
    #[error("the body is not a well-formed SAIL file")]
    Sail,
    #[error("this is a SAIL file: name the service after a `#` in its URL")]
    SailServiceNeeded,
    #[error("the SAIL file has no service {0:?}")]
    SailServiceMissing(String),
    #[error("the SAIL file gives {0}, inside this service's ranges, to another service")]
    SailOverlap(IpNet),
}

/// The prefixes in `body`, of which there is at least one. The content shows its format, except
/// that `sail_service` asks for that service of a SAIL file.
pub fn parse_list(body: &[u8], sail_service: Option<&str>) -> Result<Vec<IpNet>, ListFormatError> {
    let body = String::from_utf8_lossy(body);
    let body = body.trim_start_matches('\u{feff}');
    match (sail_service, body.trim_start().chars().next()) {
        (_, None) => Err(ListFormatError::Empty),
        (Some(service), _) => sail::parse(body, service),
        (None, Some('{' | '[')) => json::parse(body),
        (None, Some('<')) => json::parse_page(body),
        (None, _) if body.contains(sail::SCHEMA_FAMILY) => Err(ListFormatError::SailServiceNeeded),
        (None, _) => text::parse(body),
    }
}

/// A CIDR or a bare address, with host bits cleared and IPv4-mapped forms read as IPv4.
fn parse_prefix(text: &str) -> Option<IpNet> {
    let text = text.trim();
    let Some((address, length)) = text.split_once('/') else {
        return text.parse().ok().map(|address: IpAddr| address.to_canonical().into());
    };
    let written = IpNet::new(address.parse().ok()?, length.parse().ok()?).ok()?;
    let host_bits = written.max_prefix_len() - written.prefix_len();
    let host = IpNet::from(written.addr().to_canonical());
    let length = host.max_prefix_len().checked_sub(host_bits)?;
    Some(IpNet::new(host.addr(), length).ok()?.trunc())
}

/// What was made of a list's entries.
#[derive(Default)]
struct Entries {
    prefixes: Vec<IpNet>,
    readable: usize,
    odd: usize,
}

impl Entries {
    /// Counts one entry, which is odd if it gave no prefix.
    fn add(&mut self, prefixes: impl IntoIterator<Item = IpNet>) {
        let before = self.prefixes.len();
        self.prefixes.extend(prefixes);
        if self.prefixes.len() > before {
            self.readable += 1;
        } else {
            self.odd += 1;
        }
    }

    /// For entries that the body calls a list. Half must be readable: fewer means that the format
    /// has changed, and the part that we can read would refute the rest.
    fn into_labelled_list(self) -> Result<Vec<IpNet>, ListFormatError> {
        let needed = self.odd.max(1);
        self.into_list(needed)
    }

    /// For entries that only look like a list. Most must be readable, as "Blocked" followed by
    /// the caller's address is half so.
    fn into_bare_list(self) -> Result<Vec<IpNet>, ListFormatError> {
        let needed = self.odd + 1;
        self.into_list(needed)
    }

    fn into_list(self, needed: usize) -> Result<Vec<IpNet>, ListFormatError> {
        match self.readable {
            0 => Err(ListFormatError::NotAList),
            readable if readable < needed => {
                Err(ListFormatError::TooFewAddresses { readable, entries: readable + self.odd })
            }
            _ => Ok(self.prefixes),
        }
    }
}

//! Forward-confirmed reverse DNS: one and the same PTR name must match and resolve back.
//!
//! Whoever holds an address writes its PTR names, so a match alone proves nothing. The caller makes
//! the queries: PTR, then A or AAAA for each of the [`candidates`], and then calls [`conclude`].

use std::net::IpAddr;

use crate::evidence::protocol::{DnsFinding, Failure};
use crate::name::NamePattern;

/// A crawler has one name. Each more is a query that a stranger can make us send.
pub const MAX_CANDIDATES: usize = 4;

/// The PTR names that are worth a forward query, in lower case and without the trailing dot.
pub fn candidates<'n>(
    ptr_names: impl IntoIterator<Item = &'n str>,
    patterns: &[NamePattern],
) -> Vec<String> {
    // A pattern ignores a port, which in a DNS name would be part of the last label.
    let matches = |name: &&str| {
        !name.contains(':') && patterns.iter().any(|pattern| pattern.matches(name.as_bytes()))
    };
    let matching = ptr_names.into_iter().filter(matches).take(MAX_CANDIDATES);
    matching.map(|name| name.trim_end_matches('.').to_ascii_lowercase()).collect()
}

/// `forward` holds each candidate with its addresses: none for NXDOMAIN, and an error for a timeout
/// or SERVFAIL. One failed query leaves the matter open, unless another name confirms.
pub fn conclude(
    address: IpAddr,
    forward: impl IntoIterator<Item = (String, Result<Vec<IpAddr>, Failure>)>,
) -> Result<DnsFinding, Failure> {
    let mut finding = Ok(DnsFinding::Refuted);
    for (name, addresses) in forward {
        match addresses {
            Ok(addresses) if addresses.contains(&address) => {
                return Ok(DnsFinding::Confirmed(name));
            }
            Ok(_) => {}
            Err(failure) => finding = Err(failure),
        }
    }
    finding
}

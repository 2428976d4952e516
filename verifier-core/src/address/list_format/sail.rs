//! SAIL (draft-kelley-webbotauth-sail): TOML that maps an operator's services to sets of prefixes.

use std::collections::BTreeSet;
use std::iter::successors;

use ipnet::IpNet;
use serde::Deserialize;

use super::{Entries, ListFormatError, parse_prefix};

/// What the `schema` of every revision starts with.
pub(super) const SCHEMA_FAMILY: &str = "draft-kelley-webbotauth-sail";

#[derive(Deserialize)]
struct Document {
    #[serde(default)]
    prefix_sets: Vec<Table>,
    services: Vec<Table>,
}

/// A service or a prefix set. Both may list prefixes; only a service names sets.
#[derive(Deserialize, Default)]
#[serde(default)]
struct Table {
    name: String,
    ipv4_prefixes: Vec<String>,
    ipv6_prefixes: Vec<String>,
    prefix_sets: Vec<String>,
}

pub(super) fn parse(body: &str, service: &str) -> Result<Vec<IpNet>, ListFormatError> {
    let document: Document = toml::from_str(body).map_err(|_| ListFormatError::Sail)?;
    let (ours, others): (Vec<_>, Vec<_>) =
        document.services.iter().partition(|table| table.name.eq_ignore_ascii_case(service));
    if ours.is_empty() {
        return Err(ListFormatError::SailServiceMissing(service.to_owned()));
    }
    let prefixes = document.entries_of(&ours)?.into_labelled_list()?;

    // In SAIL the longest prefix decides whose an address is, which a flat list cannot express.
    let held: BTreeSet<_> = prefixes.iter().collect();
    let is_carved_out = |other: &IpNet| {
        !held.contains(other)
            && successors(other.supernet(), IpNet::supernet).any(|wider| held.contains(&wider))
    };
    match document.entries_of(&others)?.prefixes.into_iter().find(is_carved_out) {
        Some(other) => Err(ListFormatError::SailOverlap(other)),
        None => Ok(prefixes),
    }
}

impl Document {
    /// The services' own prefixes and those of the sets that they name, each set read once.
    fn entries_of(&self, services: &[&Table]) -> Result<Entries, ListFormatError> {
        let names = services.iter().flat_map(|service| &service.prefix_sets);
        let mut wanted: BTreeSet<_> = names.map(|name| name.to_ascii_lowercase()).collect();
        let sets =
            self.prefix_sets.iter().filter(|set| wanted.remove(&set.name.to_ascii_lowercase()));

        let mut entries = Entries::default();
        for table in services.iter().copied().chain(sets) {
            for prefix in table.ipv4_prefixes.iter().chain(&table.ipv6_prefixes) {
                entries.add(parse_prefix(prefix));
            }
        }
        if wanted.is_empty() { Ok(entries) } else { Err(ListFormatError::Sail) }
    }
}

//! Lists with one entry a line.

use ipnet::IpNet;

use super::{Entries, ListFormatError, parse_prefix};

pub(super) fn parse(body: &str) -> Result<Vec<IpNet>, ListFormatError> {
    let mut entries = Entries::default();
    for line in body.split(['\n', '\r']) {
        let line = line.split_once(['#', ';']).map_or(line, |(entry, _)| entry).trim();
        if !line.is_empty() && !line.starts_with("//") {
            entries
                .add(parse_prefix(line).or_else(|| geofeed_row(line)).or_else(|| host_row(line)));
        }
    }
    entries.into_bare_list()
}

/// RFC 8805: `192.0.2.0/24,US,US-CA,Menlo Park,`. The country may be empty.
fn geofeed_row(line: &str) -> Option<IpNet> {
    let mut fields = line.split(',').map(|field| field.trim().trim_matches('"'));
    let (prefix, country) = (fields.next()?, fields.next()?);
    parse_prefix(prefix).filter(|_| matches!(country.len(), 0 | 2))
}

/// HetrixTools: `probe-1.example.com 192.0.2.1`.
fn host_row(line: &str) -> Option<IpNet> {
    let (host, address) = line.split_once([' ', '\t'])?;
    let is_label = |label: &str| {
        !label.is_empty() && label.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'-')
    };
    parse_prefix(address).filter(|_| host.contains('.') && host.split('.').all(is_label))
}

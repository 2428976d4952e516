//! The W3C extended format, as IIS writes it. A `#Fields:` line names the columns that follow.

use percent_encoding::percent_decode;

use super::address::plain_name;
use super::{AddressRule, Entry, Flaw, Hit, Text};
use super::{number, present, status, time};

pub(super) struct Columns {
    count: usize,
    date: Option<usize>,
    time: Option<usize>,
    peer: Option<usize>,
    forwarded: Option<usize>,
    chosen: Option<usize>,
    host: Option<usize>,
    path: Option<usize>,
    query: Option<usize>,
    status: Option<usize>,
    bytes: Option<usize>,
    user_agent: Option<usize>,
    retry_after: Option<usize>,
}

impl Columns {
    pub fn new(names: &[u8], rule: &AddressRule) -> Self {
        let names: String = String::from_utf8_lossy(names).chars().map(plain_name).collect();
        let names: Vec<_> = names.split_ascii_whitespace().collect();
        let find = |wanted: &[&str]| {
            wanted.iter().find_map(|wanted| names.iter().position(|name| name == wanted))
        };
        let forwarded = find(&["x_forwarded_for", "cs(x_forwarded_for)"]);
        let chosen = rule.field().and_then(|name| find(&[name, &format!("cs({name})")]));
        Self {
            count: names.len(),
            date: find(&["date"]),
            time: find(&["time"]),
            peer: find(&["c_ip"]),
            forwarded,
            chosen: chosen.or(forwarded.filter(|_| rule.wants_forwarded())),
            host: find(&["cs_host", "cs(host)"]),
            path: find(&["cs_uri_stem", "cs_uri"]),
            query: find(&["cs_uri_query"]),
            status: find(&["sc_status"]),
            bytes: find(&["sc_bytes"]),
            user_agent: find(&["cs(user_agent)"]),
            retry_after: find(&["sc(retry_after)", "retry_after"]),
        }
    }

    pub fn parse<'a>(&self, line: &'a [u8], rule: &AddressRule) -> Result<Entry<'a>, Flaw> {
        let values = line.split(u8::is_ascii_whitespace).filter(|value| !value.is_empty());
        let values: Vec<_> = values.take(self.count + 1).collect();
        if values.len() != self.count {
            return Err(Flaw::ColumnCount);
        }
        let value = |column: Option<usize>| column.map_or(&b""[..], |at| present(values[at]));
        self.user_agent.ok_or(Flaw::NoUserAgent)?;
        let time =
            time::iso(&[value(self.date), value(self.time)].join(&b'T')).ok_or(Flaw::Time)?;
        let client = match rule.field() {
            None => rule.connected(value(self.peer), value(self.forwarded)),
            Some(_) => rule.listed(value(Some(self.chosen.ok_or(Flaw::NoSuchField)?))),
        };
        let target = match (value(self.path), value(self.query)) {
            (path, []) => path.into(),
            (path, query) => [path, query].join(&b'?').into(),
        };
        let hit = Hit {
            time,
            host: value(self.host).into(),
            target,
            status: status(value(self.status))?,
            bytes: number(value(self.bytes)).unwrap_or(0),
            retry_after: time::retry_after(&with_spaces(value(self.retry_after)), time),
        };
        Ok(Entry { client, user_agent: with_spaces(value(self.user_agent)), hit, verdict: None })
    }
}

/// IIS writes a space as `+`, and CDNs that use this format write `%20`.
fn with_spaces(value: &[u8]) -> Text<'static> {
    percent_decode(value).map(|byte| if byte == b'+' { b' ' } else { byte }).collect()
}

//! Google's JSON format and its variations, alone or inside a web page.

use ipnet::IpNet;
use serde::Deserialize;
use serde_json::{Map, Value};

use super::{Entries, ListFormatError, parse_prefix};

/// Keys whose array is a list, at the top of the document.
const LIST_KEYS: [&str; 6] =
    ["prefixes", "ipv4_prefixes", "ipv6_prefixes", "ips", "ranges", "cidrs"];
/// Datadog puts its lists one level down, under the product's name.
const NESTED_LIST_KEYS: [&str; 2] = ["prefixes_ipv4", "prefixes_ipv6"];
/// Keys that hold an entry's prefix. Plain `ip` is left out, as error bodies use it for the caller.
const PREFIX_KEYS: [&str; 6] =
    ["ipv4Prefix", "ipv6Prefix", "ip_prefix", "ipv6_prefix", "ip_address", "cidr"];
/// Keys that hold the addresses of one of StatusCake's probe locations.
const LOCATION_KEYS: [&str; 2] = ["ip", "ipv6"];
/// Keys that make an object an error report, whatever else it holds.
const ERROR_KEYS: [&str; 3] = ["error", "errors", "message"];
/// The ways in which HTML writes a double quote.
const QUOTE_ENTITIES: [&str; 4] = ["&quot;", "&#34;", "&#034;", "&#x22;"];

pub(super) fn parse(body: &str) -> Result<Vec<IpNet>, ListFormatError> {
    let mut entries = Entries::default();
    match serde_json::from_str(body).map_err(|error| malformed(&error))? {
        Value::Array(list) => {
            add_list(&mut entries, &list);
            entries.into_bare_list()
        }
        Value::Object(document) if !reports_error(&document) => {
            for (key, value) in &document {
                add_member(&mut entries, key, value);
            }
            entries.into_labelled_list()
        }
        _ => Err(ListFormatError::NotAList),
    }
}

/// Reads each `"prefixes": [...]` in a page. Amazon shows its list in a code block.
pub(super) fn parse_page(page: &str) -> Result<Vec<IpNet>, ListFormatError> {
    let untagged: String =
        page.split('<').map(|part| part.split_once('>').map_or(part, |(_, text)| text)).collect();
    let text = QUOTE_ENTITIES.iter().fold(untagged, |text, entity| text.replace(entity, "\""));

    let mut prefixes = Vec::new();
    // The parts do not overlap, so no text is parsed twice.
    for part in text.split("\"prefixes\"").skip(1) {
        let Some(value) = part.trim_start().strip_prefix(':') else { continue };
        let mut entries = Entries::default();
        match Vec::deserialize(&mut serde_json::Deserializer::from_str(value)) {
            Ok(list) => add_list(&mut entries, &list),
            Err(error) if error.is_eof() => return Err(malformed(&error)),
            // The page's own scripts may use the word too.
            Err(_) => continue,
        }
        if entries.readable > 0 {
            prefixes.extend(entries.into_labelled_list()?);
        }
    }
    if prefixes.is_empty() { Err(ListFormatError::PageWithoutList) } else { Ok(prefixes) }
}

fn add_member(entries: &mut Entries, key: &str, value: &Value) {
    match value {
        Value::Array(list) if LIST_KEYS.contains(&key) => add_list(entries, list),
        Value::Object(record) if key.parse::<u32>().is_ok() || is_location(record) => {
            entries.add(prefixes_under(record, &LOCATION_KEYS));
        }
        Value::Object(product) => {
            for list in NESTED_LIST_KEYS.iter().filter_map(|key| product.get(*key)?.as_array()) {
                add_list(entries, list);
            }
        }
        _ => {}
    }
}

fn add_list(entries: &mut Entries, list: &[Value]) {
    for entry in list {
        match entry {
            Value::Object(record) if is_location(record) => {
                entries.add(prefixes_under(record, &LOCATION_KEYS));
            }
            Value::Object(record) => entries.add(prefixes_under(record, &PREFIX_KEYS)),
            other => entries.add(other.as_str().and_then(parse_prefix)),
        }
    }
}

fn prefixes_under(record: &Map<String, Value>, keys: &[&str]) -> Vec<IpNet> {
    if reports_error(record) {
        return Vec::new();
    }
    keys.iter().filter_map(|key| parse_prefix(record.get(*key)?.as_str()?)).collect()
}

fn is_location(record: &Map<String, Value>) -> bool {
    record.contains_key("servercode")
}

/// Some APIs send their error keys on success too, with nothing in them.
fn reports_error(object: &Map<String, Value>) -> bool {
    ERROR_KEYS.iter().filter_map(|key| object.get(*key)).any(|value| match value {
        Value::Null | Value::Bool(false) => false,
        Value::String(text) => !text.is_empty(),
        Value::Array(items) => !items.is_empty(),
        _ => true,
    })
}

fn malformed(error: &serde_json::Error) -> ListFormatError {
    ListFormatError::Json { line: error.line(), column: error.column() }
}

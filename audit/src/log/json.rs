//! JSON lines, with the key names that are usual for Envoy, Caddy and nginx.

use std::borrow::Cow;
use std::fmt;

use serde::de::{DeserializeSeed, Deserializer, IgnoredAny, MapAccess, SeqAccess, Visitor};
use strum::EnumCount;

use super::address::plain_name;
use super::time::{self, Clock};
use super::{AddressRule, Entry, Flaw, Format, Hit, LoggedVerdict, Text};
use super::{number, present, status, target_of};

#[derive(Clone, Copy, EnumCount)]
enum Slot {
    Time,
    Peer,
    Forwarded,
    /// The key that `--ip-field` names.
    Chosen,
    Host,
    Target,
    RequestLine,
    Path,
    Query,
    Status,
    Bytes,
    UserAgent,
    RetryAfter,
    Verdict,
}

/// Where a key's value goes, and its rank: of two keys for one slot, the lower rank wins.
fn slot_of(key: &str) -> Option<(Slot, u8)> {
    Some(match key {
        "start_time" | "time_iso8601" | "time_local" | "ts" | "msec" => (Slot::Time, 0),
        "time" | "timestamp" | "@timestamp" => (Slot::Time, 1),
        "client_address" | "request.client_ip" | "remote_addr" => (Slot::Peer, 0),
        "downstream_remote_address" | "downstream_remote_address_without_port" => (Slot::Peer, 0),
        "request.remote_ip" | "request.remote_addr" | "remote_ip" | "remote_address" => {
            (Slot::Peer, 1)
        }
        "client_ip" | "clientip" | "ip" => (Slot::Peer, 2),
        "x_forwarded_for" | "http_x_forwarded_for" | "request.headers.x_forwarded_for" | "xff" => {
            (Slot::Forwarded, 0)
        }
        "authority" | ":authority" | "request.host" | "http_host" | "vhost" => (Slot::Host, 0),
        "host" | "server_name" => (Slot::Host, 1),
        "request_uri" | "request.uri" | "x_envoy_origin_path" => (Slot::Target, 0),
        "request" => (Slot::RequestLine, 0),
        "path" | ":path" | "uri" | "url" => (Slot::Path, 0),
        "args" | "query_string" | "request_query" => (Slot::Query, 0),
        "status" | "response_code" | "status_code" => (Slot::Status, 0),
        "body_bytes_sent" | "size" => (Slot::Bytes, 0),
        "bytes_sent" | "bytes" => (Slot::Bytes, 1),
        "user_agent" | "http_user_agent" | "request.headers.user_agent" => (Slot::UserAgent, 0),
        "useragent" | "agent" | "ua" => (Slot::UserAgent, 1),
        "retry_after" | "sent_http_retry_after" | "resp_headers.retry_after" => {
            (Slot::RetryAfter, 0)
        }
        "botauth" => (Slot::Verdict, 0),
        _ => return None,
    })
}

pub(super) fn parse<'a>(
    line: &'a [u8],
    rule: &AddressRule,
    clock: &mut Clock,
    mended: &'a mut String,
) -> Result<Entry<'a>, Flaw> {
    let mut found = Found { chosen: rule.field(), key: String::new(), values: Default::default() };
    let mut json = serde_json::Deserializer::from_str(as_json(line, mended));
    let read = json.deserialize_map(&mut found).and_then(|_| json.end());
    read.map_err(|_| Flaw::NotIn(Format::Json))?;

    let mut take = |slot: Slot| found.values[slot as usize].take().map(|(_, text)| text);
    let time = take(Slot::Time).and_then(|time| clock.any(&time)).ok_or(Flaw::Time)?;
    let status = status(&take(Slot::Status).ok_or(Flaw::Status)?)?;
    let mut text = |slot| take(slot).unwrap_or_default();
    let (peer, forwarded, chosen) = (text(Slot::Peer), text(Slot::Forwarded), text(Slot::Chosen));
    let mut client = match rule.field() {
        None if peer.is_empty() => rule.listed(&forwarded),
        None => rule.connected(&peer, &forwarded),
        Some(_) if chosen.is_empty() && rule.wants_forwarded() => rule.listed(&forwarded),
        Some(_) => rule.listed(&chosen),
    };
    let verdict = Some(text(Slot::Verdict)).filter(|verdict| !verdict.is_empty());
    let verdict: Option<Box<LoggedVerdict>> =
        verdict.and_then(|verdict| serde_json::from_slice(&verdict).ok());
    client.address = verdict.as_ref().and_then(|verdict| verdict.address).or(client.address);

    // nginx's `$uri` is the path after rewrites, so what the client sent comes first.
    let target = match (text(Slot::Target), text(Slot::RequestLine), text(Slot::Query)) {
        (target, ..) if !target.is_empty() => target,
        (_, line, _) if line.contains(&b' ') => target_of(&line).to_vec().into(),
        (_, path, _) if path.starts_with(b"/") => path,
        (.., query) if query.is_empty() => text(Slot::Path),
        (.., query) => [text(Slot::Path), query].join(&b'?').into(),
    };
    let bytes = number(&text(Slot::Bytes)).unwrap_or(0);
    let retry_after = time::retry_after(&text(Slot::RetryAfter), time);
    let hit = Hit { time, host: text(Slot::Host), target, status, bytes, retry_after };
    Ok(Entry { client, user_agent: text(Slot::UserAgent), hit, verdict })
}

/// nginx writes what is not JSON: raw bytes with `escape=json`, and `\x22` without it.
fn as_json<'a>(line: &'a [u8], mended: &'a mut String) -> &'a str {
    match str::from_utf8(line) {
        Ok(line) if !line.contains("\\x") => line,
        _ => {
            let line = String::from_utf8_lossy(line);
            let parts: Vec<_> =
                line.split("\\\\").map(|part| part.replace("\\x", "\\u00")).collect();
            *mended = parts.join("\\\\");
            mended
        }
    }
}

/// Walks a line once, and keeps the values that have a slot. Visiting a value gives its text.
struct Found<'a, 'r> {
    chosen: Option<&'r str>,
    /// The dotted path to the value being read.
    key: String,
    values: [Option<(u8, Text<'a>)>; Slot::COUNT],
}

impl<'a> Found<'a, '_> {
    fn keep(&mut self, (slot, rank): (Slot, u8), text: Text<'a>) {
        let held = &mut self.values[slot as usize];
        if held
            .as_ref()
            .is_none_or(|(best, held)| held.is_empty() || rank < *best && !text.is_empty())
        {
            *held = Some((rank, text));
        }
    }
}

impl<'a> DeserializeSeed<'a> for &mut Found<'a, '_> {
    type Value = Text<'a>;

    fn deserialize<D: Deserializer<'a>>(self, value: D) -> Result<Text<'a>, D::Error> {
        value.deserialize_any(self)
    }
}

impl<'a> Visitor<'a> for &mut Found<'a, '_> {
    type Value = Text<'a>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a value")
    }

    fn visit_map<M: MapAccess<'a>>(self, mut map: M) -> Result<Text<'a>, M::Error> {
        let depth = self.key.len();
        while let Some(name) = map.next_key_seed(&mut *self)? {
            self.key.extend((depth > 0).then_some('.'));
            self.key.extend(name.iter().map(|&byte| plain_name(byte.into())));
            let slot = slot_of(&self.key);
            let is_chosen = self.chosen.is_some_and(|chosen| {
                chosen == self.key.strip_prefix("request.headers.").unwrap_or(&self.key)
                    || chosen == self.key
            });
            let text = match slot {
                // Envoy writes the verdict as a string of JSON, and a log shipper may unfold it.
                Some((Slot::Verdict, _)) => match map.next_value()? {
                    serde_json::Value::String(json) => json.into_bytes().into(),
                    serde_json::Value::Null => Text::default(),
                    unfolded => unfolded.to_string().into_bytes().into(),
                },
                None if self.chosen.is_none() && !self.key.ends_with("headers") => {
                    map.next_value::<IgnoredAny>().map(|_| Text::default())?
                }
                _ => map.next_value_seed(&mut *self)?,
            };
            if is_chosen {
                self.keep((Slot::Chosen, 0), text.clone());
            }
            if let Some(slot) = slot {
                self.keep(slot, text);
            }
            self.key.truncate(depth);
        }
        Ok(Text::default())
    }

    /// Caddy gives each line of a header as an element.
    fn visit_seq<S: SeqAccess<'a>>(self, mut lines: S) -> Result<Text<'a>, S::Error> {
        let mut joined = lines.next_element_seed(&mut *self)?.unwrap_or_default();
        while let Some(line) = lines.next_element_seed(&mut *self)? {
            joined.to_mut().extend(b", ".iter().chain(&*line));
        }
        Ok(joined)
    }

    fn visit_borrowed_str<E>(self, text: &'a str) -> Result<Text<'a>, E> {
        Ok(Cow::Borrowed(present(text.as_bytes())))
    }

    fn visit_str<E>(self, text: &str) -> Result<Text<'a>, E> {
        Ok(text.as_bytes().to_vec().into())
    }

    fn visit_u64<E>(self, number: u64) -> Result<Text<'a>, E> {
        Ok(number.to_string().into_bytes().into())
    }

    fn visit_f64<E: serde::de::Error>(self, number: f64) -> Result<Text<'a>, E> {
        self.visit_u64(number as u64)
    }

    fn visit_i64<E: serde::de::Error>(self, _: i64) -> Result<Text<'a>, E> {
        self.visit_unit()
    }

    fn visit_bool<E: serde::de::Error>(self, _: bool) -> Result<Text<'a>, E> {
        self.visit_unit()
    }

    fn visit_unit<E>(self) -> Result<Text<'a>, E> {
        Ok(Text::default())
    }
}

//! Turns the lines of an access log, in any format that we know, into entries.

mod address;
mod combined;
mod envoy;
mod json;
mod lines;
#[cfg(test)]
mod tests;
mod time;
mod w3c;

use std::borrow::Cow;
use std::net::IpAddr;

use botauth_core::catalog::Category;
use botauth_core::config::without_bom;
use botauth_core::{Proof, Status};
use serde::Deserialize;

pub use address::AddressRule;
pub(crate) use address::Client;
pub(crate) use lines::Lines;

/// Bytes of a line, with the format's escapes undone. Empty where the log has no value.
pub(crate) type Text<'a> = Cow<'a, [u8]>;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, strum::Display, strum::VariantArray)]
#[strum(serialize_all = "lowercase")]
pub enum Format {
    /// Each line is read as what it looks like.
    #[default]
    Auto,
    Combined,
    Envoy,
    Json,
    W3c,
}

/// One request.
#[derive(Debug, Default, PartialEq)]
pub(crate) struct Entry<'a> {
    pub client: Client,
    pub user_agent: Text<'a>,
    pub hit: Hit<'a>,
    pub verdict: Option<Box<LoggedVerdict>>,
}

/// What a request asked for and got.
#[derive(Debug, Default, PartialEq)]
pub(crate) struct Hit<'a> {
    /// In Unix seconds.
    pub time: i64,
    pub host: Text<'a>,
    /// The path and query.
    pub target: Text<'a>,
    /// 0 if no response was sent.
    pub status: u16,
    pub bytes: u64,
    /// In seconds.
    pub retry_after: Option<u32>,
}

impl Hit<'_> {
    pub fn into_owned(self) -> Hit<'static> {
        let (host, target) = (self.host.into_owned().into(), self.target.into_owned().into());
        Hit { host, target, ..self }
    }

    /// Without the query, and without the scheme and host of a request in absolute form.
    pub fn path(&self) -> &[u8] {
        let target = self.target.split(|&byte| byte == b'?').next().unwrap_or_default();
        match target.strip_prefix(b"http://").or_else(|| target.strip_prefix(b"https://")) {
            Some(rest) => memchr::memchr(b'/', rest).map_or(b"/", |slash| &rest[slash..]),
            None => target,
        }
    }
}

/// What the filter concluded at the time, as [`botauth_core::verdict::Labels`] writes it.
#[derive(Debug, PartialEq, Deserialize)]
pub(crate) struct LoggedVerdict {
    pub status: Status,
    pub proof: Option<Proof>,
    pub bot: Option<String>,
    pub category: Option<Category>,
    pub signer: Option<String>,
    pub claim: Option<String>,
    pub address: Option<IpAddr>,
}

/// Why a line cannot be read.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub(crate) enum Flaw {
    #[error("in none of the formats (combined, Envoy, JSON, W3C), as plain or gzipped UTF-8")]
    UnknownFormat,
    #[error("not in the {0} format")]
    NotIn(Format),
    #[error("longer than {} MiB", lines::MAX_LINE_BYTES >> 20)]
    TooLong,
    #[error("a carriage return within it; lines must end in LF or CRLF")]
    CarriageReturn,
    #[error("no readable time")]
    Time,
    #[error("no readable status")]
    Status,
    #[error("no User-Agent field, which names the bot")]
    NoUserAgent,
    #[error("no `#Fields:` line comes before it")]
    NoColumns,
    #[error("its fields do not match the `#Fields:` line")]
    ColumnCount,
    #[error("this format has no such --ip-field")]
    NoSuchField,
}

/// Reads the lines of one file, in order.
pub(crate) struct Parser<'a> {
    format: Format,
    rule: &'a AddressRule,
    clock: time::Clock,
    columns: Option<w3c::Columns>,
    mended: String,
}

impl<'r> Parser<'r> {
    pub fn new(format: Format, rule: &'r AddressRule) -> Self {
        Self { format, rule, clock: time::Clock::default(), columns: None, mended: String::new() }
    }

    /// Blank lines and comments give no entry.
    pub fn parse<'a>(&'a mut self, line: &'a [u8]) -> Result<Option<Entry<'a>>, Flaw> {
        // Joined files have a byte order mark at the start of each part.
        let line = without_bom(line).trim_ascii();
        if memchr::memchr(b'\r', line).is_some() {
            return Err(Flaw::CarriageReturn);
        }
        if let Some(names) = line.strip_prefix(b"#Fields:") {
            self.columns = Some(w3c::Columns::new(names, self.rule));
        }
        let format = match (self.format, line) {
            (_, [] | [b'#', ..]) => return Ok(None),
            (Format::Auto, [b'{', ..]) => Format::Json,
            (Format::Auto, [b'[', _, _, _, _, b'-', ..]) => Format::Envoy,
            (Format::Auto, [_, _, _, _, b'-', _, _, b'-', _, _, b' ' | b'\t', ..]) => Format::W3c,
            (Format::Auto, _) if self.columns.is_some() && !combined::resembles(line) => {
                Format::W3c
            }
            (format, _) => format,
        };
        let entry = match format {
            Format::Json => json::parse(line, self.rule, &mut self.clock, &mut self.mended),
            Format::Envoy => envoy::parse(line, self.rule),
            Format::W3c => self.columns.as_ref().ok_or(Flaw::NoColumns)?.parse(line, self.rule),
            Format::Auto if !combined::resembles(line) => Err(Flaw::UnknownFormat),
            Format::Auto | Format::Combined => combined::parse(line, self.rule, &mut self.clock),
        };
        entry.map(Some)
    }
}

/// Logs write `-` for a value that is absent.
fn present(value: &[u8]) -> &[u8] {
    if value == b"-" { b"" } else { value }
}

fn number<T: TryFrom<u64>>(digits: &[u8]) -> Option<T> {
    let push = |value: u64, digit: &u8| {
        value.checked_mul(10)?.checked_add(char::from(*digit).to_digit(10)?.into())
    };
    digits.iter().try_fold(0, push).filter(|_| !digits.is_empty())?.try_into().ok()
}

fn status(value: &[u8]) -> Result<u16, Flaw> {
    if present(value).is_empty() { Ok(0) } else { number(value).ok_or(Flaw::Status) }
}

/// The target in `GET /path HTTP/1.1`. Junk, such as a TLS handshake, has none.
fn target_of(request_line: &[u8]) -> &[u8] {
    let Some(space) = memchr::memchr(b' ', request_line) else { return b"" };
    let rest = &request_line[space + 1..];
    match memchr::memrchr(b' ', rest) {
        Some(space) => &rest[..space],
        None => present(rest),
    }
}

//! The head of an HTTP request, as bytes: nothing in it has to be UTF-8.

use std::borrow::Cow;

/// One header line: its name in lower case, and its value.
pub type Field<'a> = (&'a [u8], &'a [u8]);

#[derive(Clone, Debug, Default)]
pub struct Request<'a> {
    pub method: &'a [u8],
    /// `Host` or `:authority`, as sent.
    pub authority: &'a [u8],
    /// The path and query, as sent.
    pub target: &'a [u8],
    /// Every other line, in order.
    pub fields: Vec<Field<'a>>,
}

impl<'a> Request<'a> {
    /// The value of each line with this name, without surrounding white space.
    pub fn lines(&self, name: &str) -> impl Iterator<Item = &'a [u8]> {
        let named = self.fields.iter().filter(move |(field, _)| *field == name.as_bytes());
        named.map(|(_, value)| value.trim_ascii())
    }

    /// All the lines with this name, joined as RFC 9421 joins them.
    pub fn field(&self, name: &str) -> Option<Cow<'a, [u8]>> {
        let mut lines = self.lines(name);
        let mut value = Cow::Borrowed(lines.next()?);
        for line in lines {
            value.to_mut().extend_from_slice(b", ");
            value.to_mut().extend_from_slice(line);
        }
        Some(value)
    }

    pub fn path(&self) -> &'a [u8] {
        self.split_target().0
    }

    /// The query with its leading `?`, or nothing.
    pub fn query(&self) -> &'a [u8] {
        self.split_target().1
    }

    fn split_target(&self) -> (&'a [u8], &'a [u8]) {
        self.target.split_at(memchr::memchr(b'?', self.target).unwrap_or(self.target.len()))
    }
}

/// A [`Request`] that owns its bytes.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct RequestBuf {
    pub method: Vec<u8>,
    pub authority: Vec<u8>,
    pub target: Vec<u8>,
    /// Names are in lower case.
    pub fields: Vec<(String, Vec<u8>)>,
}

impl RequestBuf {
    pub fn new(method: &str, authority: &str, target: &str) -> Self {
        Self {
            method: method.into(),
            authority: authority.into(),
            target: target.into(),
            fields: Vec::new(),
        }
    }

    /// Adds a header line. `Host` sets the authority instead.
    pub fn push(&mut self, name: &str, value: impl Into<Vec<u8>>) {
        match name.to_ascii_lowercase() {
            name if name == "host" => self.authority = value.into(),
            name => self.fields.push((name, value.into())),
        }
    }

    pub fn view(&self) -> Request<'_> {
        Request {
            method: &self.method,
            authority: &self.authority,
            target: &self.target,
            fields: self.fields.iter().map(|(name, value)| (name.as_bytes(), &value[..])).collect(),
        }
    }
}

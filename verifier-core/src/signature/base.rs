//! The signature base of a request: RFC 9421, sections 2.1 to 2.5.

use std::borrow::Cow;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode, percent_encode};
use sfv::{BareItemFromInput, FieldType, ListSerializer, Parser};

use super::Signature;
use super::structured::{Item, as_str, parse_dictionary, serialize_list};
use crate::{Reason, Request};

/// The request bytes that one base may read: twice what Envoy admits in a head. Without it, many
/// components could each parse the same large field again.
const MAX_BYTES_READ: usize = 128 << 10;

/// The URL standard's `application/x-www-form-urlencoded` set.
const QUERY_SET: &AsciiSet = &NON_ALPHANUMERIC.remove(b'*').remove(b'-').remove(b'.').remove(b'_');

pub(super) fn build(signature: &Signature<'_>, request: &Request<'_>) -> Result<String, Reason> {
    let mut base = Base { request, text: String::with_capacity(512), bytes_read: 0 };
    let mut unsupported = false;
    for (index, component) in signature.components.iter().enumerate() {
        if signature.components[..index].iter().any(|earlier| is_same(earlier, component)) {
            return Err(Reason::ComponentRepeated);
        }
        component.serialize(&mut base.text);
        base.text.push_str(": ");
        match base.push_value(component) {
            // A later component may yet show that the signature is wrong, which says more.
            Err(Reason::ComponentUnsupported) => unsupported = true,
            result => result?,
        }
        base.text.push('\n');
    }
    base.text.push_str("\"@signature-params\": ");
    serialize_list(signature.components, signature.params, &mut base.text);
    if unsupported { Err(Reason::ComponentUnsupported) } else { Ok(base.text) }
}

/// The order of a component's parameters does not tell it apart. One with more than two fails in any
/// case, so it is spared the comparison.
fn is_same(a: &Item<'_>, b: &Item<'_>) -> bool {
    a.value == b.value
        && a.params.len() <= 2
        && a.params.len() == b.params.len()
        && a.params.iter().all(|(key, value)| b.params.get(key.as_str()) == Some(value))
}

struct Base<'r> {
    request: &'r Request<'r>,
    text: String,
    bytes_read: usize,
}

impl Base<'_> {
    fn push_value(&mut self, component: &Item<'_>) -> Result<(), Reason> {
        let name = component.as_str().ok_or(Reason::SignatureMalformed)?;
        match (name, component.params.len()) {
            ("" | "@signature-params" | "@status", _) => Err(Reason::SignatureMalformed),
            _ if name.bytes().any(|b| b.is_ascii_uppercase()) => Err(Reason::SignatureMalformed),
            _ if !name.starts_with('@') => self.push_field(name, component),
            ("@query-param", 0 | 1) => {
                let name = component.params.get("name").and_then(as_str);
                self.push_query_param(name.ok_or(Reason::SignatureMalformed)?)
            }
            (_, 0) => self.push_derived(name),
            _ => Err(Reason::ComponentUnsupported),
        }
    }

    /// The scheme is always `https`: agents sign nothing else, and TLS often ends before the gateway.
    fn push_derived(&mut self, name: &str) -> Result<(), Reason> {
        let request = self.request;
        let or = |bytes, default| if <[u8]>::is_empty(bytes) { default } else { bytes };
        match name {
            "@method" => self.push(request.method),
            "@scheme" => self.push(b"https"),
            "@authority" => self.push_authority(),
            // Otherwise the end of a signed host could be moved into the target.
            "@target-uri" if !matches!(request.target, [] | [b'/' | b'?', ..]) => {
                Err(Reason::ComponentUnusable)
            }
            "@target-uri" => {
                self.push(b"https://")?;
                self.push_authority()?;
                self.push(request.target)
            }
            "@request-target" => self.push(request.target),
            "@path" => self.push(or(request.path(), b"/")),
            "@query" => self.push(or(request.query(), b"?")),
            _ => Err(Reason::ComponentUnsupported),
        }
    }

    fn push_authority(&mut self) -> Result<(), Reason> {
        let (authority, start) = (self.request.authority, self.text.len());
        // Otherwise part of a signed path could be moved into `Host`, with `@target-uri` unchanged.
        if authority.iter().any(|byte| b"/?#@\\".contains(byte)) {
            return Err(Reason::ComponentUnusable);
        }
        let without_port = authority.strip_suffix(b":443").or(authority.strip_suffix(b":"));
        self.push(without_port.unwrap_or(authority))?;
        self.text[start..].make_ascii_lowercase();
        Ok(())
    }

    fn push_query_param(&mut self, name: &str) -> Result<(), Reason> {
        let query = self.request.query().get(1..).unwrap_or_default();
        self.count(query.len())?;
        let wanted = percent_decode(name.as_bytes()).decode_utf8_lossy();
        let mut named = form_urlencoded::parse(query).filter(|(name, _)| *name == wanted);
        match (named.next(), named.next()) {
            (None, _) => Err(Reason::ComponentMissing),
            // Every byte that is not UTF-8 decodes to U+FFFD, so such a value could be swapped.
            (Some((_, value)), None) if !value.contains(char::REPLACEMENT_CHARACTER) => {
                self.text.extend(percent_encode(value.as_bytes(), QUERY_SET));
                Ok(())
            }
            _ => Err(Reason::ComponentUnusable),
        }
    }

    fn push_field(&mut self, name: &str, component: &Item<'_>) -> Result<(), Reason> {
        let (mut strict, mut binary, mut key) = (false, false, None);
        for (param, value) in component.params.iter() {
            match (param.as_str(), value) {
                ("sf", BareItemFromInput::Boolean(true)) => strict = true,
                ("bs", BareItemFromInput::Boolean(true)) => binary = true,
                ("key", BareItemFromInput::String(name)) => key = Some(name.as_str()),
                ("sf" | "bs" | "key" | "req", _) => return Err(Reason::SignatureMalformed),
                _ => return Err(Reason::ComponentUnsupported),
            }
        }
        let request = self.request;
        let host = (name == "host").then_some(request.authority);
        let value = host.map(Cow::Borrowed).or_else(|| request.field(name));
        let value = value.ok_or(match name {
            // Proxies reframe bodies, and forward-auth is never told their length.
            "content-length" => Reason::ComponentUnsupported,
            _ => Reason::ComponentMissing,
        })?;
        if strict || binary || key.is_some() {
            self.count(value.len())?;
        }
        match (binary, key, strict) {
            (false, None, false) => self.push(&value)?,
            (false, None, true) => self.push_strict(&value).ok_or(Reason::ComponentUnusable)?,
            (false, Some(key), _) => {
                let dictionary = parse_dictionary(&value).map_err(|_| Reason::ComponentUnusable)?;
                dictionary.get(key).ok_or(Reason::ComponentMissing)?.serialize(&mut self.text);
            }
            (true, None, false) => {
                let mut list = ListSerializer::with_buffer(&mut self.text);
                for line in host.into_iter().chain(request.lines(name)) {
                    list.bare_item(line);
                }
            }
            (true, ..) => return Err(Reason::SignatureMalformed),
        }
        Ok(())
    }

    /// A field's type is not on the wire. An item serializes as a list of one, and text that is both
    /// a list and a dictionary serializes alike unless it repeats a key, which a list keeps.
    fn push_strict(&mut self, value: &[u8]) -> Option<()> {
        if let Ok(list) = Parser::new(value).parse::<sfv::List>() {
            let _ = list.serialize_into(&mut self.text);
        } else {
            Parser::new(value).parse::<sfv::Dictionary>().ok()?.serialize_into(&mut self.text)?;
        }
        Some(())
    }

    /// A base is printable ASCII, so no value can pass for another line of it.
    fn push(&mut self, value: &[u8]) -> Result<(), Reason> {
        self.count(value.len())?;
        let printable = value.iter().fold(true, |all, b| all & matches!(b, b'\t' | b' '..=b'~'));
        let text = str::from_utf8(value).ok().filter(|_| printable);
        self.text.push_str(text.ok_or(Reason::ComponentUnusable)?);
        Ok(())
    }

    fn count(&mut self, bytes: usize) -> Result<(), Reason> {
        self.bytes_read += bytes;
        (self.bytes_read <= MAX_BYTES_READ).then_some(()).ok_or(Reason::SignatureTooLarge)
    }
}

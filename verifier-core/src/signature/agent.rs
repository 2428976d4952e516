//! `Signature-Agent` in its three forms, and which of its URLs a signature speaks for.

use std::borrow::Cow;

use sfv::Parser;

use super::Signature;
use super::structured::{Dictionary, Member, as_str, parse_dictionary};

pub struct Agents<'a>(Form<'a>);

enum Form<'a> {
    /// The draft's form.
    Dictionary(Dictionary<'a>),
    /// A quoted string, as earlier drafts had it, or an unquoted URL.
    Single(Cow<'a, str>),
    Unusable,
}

impl<'a> Agents<'a> {
    pub(super) fn parse(field: Option<&'a [u8]>) -> Self {
        let form = field.and_then(|field| match field {
            [b'"', ..] => {
                let item = Parser::new(field).parse::<sfv::Item>().ok()?;
                let url = item.bare_item.as_string().filter(|_| item.params.is_empty())?;
                Some(Form::Single(url.as_str().to_owned().into()))
            }
            _ if field.get(..6).is_some_and(|start| start.eq_ignore_ascii_case(b"https:")) => {
                Some(Form::Single(str::from_utf8(field).ok()?.into()))
            }
            _ => parse_dictionary(field).ok().map(Form::Dictionary),
        });
        Self(form.unwrap_or(Form::Unusable))
    }

    /// Every URL, with its member's key. Members with parameters are ignored, as the draft requires.
    pub fn urls(&self) -> impl Iterator<Item = (Option<&str>, &str)> {
        let (single, dictionary) = match &self.0 {
            Form::Single(url) => (Some((None, &**url)), None),
            Form::Dictionary(dictionary) => (None, Some(dictionary)),
            Form::Unusable => (None, None),
        };
        let members = dictionary.into_iter().flat_map(Dictionary::iter);
        single.into_iter().chain(members.filter_map(|(key, member)| match member {
            Member::Item(item) if item.params.len() == 0 => {
                Some((Some(key.as_str()), item.as_str()?))
            }
            _ => None,
        }))
    }

    /// The one usable URL that the signature covers or, of several, the one under its label.
    /// `usable` reads a URL, or rejects it.
    pub fn credited<T>(
        &self,
        signature: &Signature<'_>,
        usable: impl Fn(&str) -> Option<T>,
    ) -> Option<T> {
        let covers = |key: Option<&str>| {
            signature.components.iter().any(|component| {
                component.as_str() == Some("signature-agent")
                    && component.params.get("key").is_none_or(|named| as_str(named) == key)
            })
        };
        let (mut only, mut count) = (None, 0);
        for (key, url) in self.urls().filter(|&(key, _)| covers(key)) {
            let Some(signer) = usable(url) else { continue };
            if key == Some(signature.label) {
                return Some(signer);
            }
            (only, count) = (Some(signer), count + 1);
        }
        only.filter(|_| count == 1)
    }
}

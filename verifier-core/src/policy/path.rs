//! Path matching that an odd spelling cannot dodge.
//!
//! Envoy passes a path on as it came, and origins differ in how they read it. So a path has two
//! readings here: its raw bytes, and what the laxest origin would make of them.

use std::borrow::Cow;
use std::cell::OnceCell;

use percent_encoding::{AsciiSet, CONTROLS, percent_decode, utf8_percent_encode};
use serde::{Deserialize, Serialize};

use crate::Request;

/// What a client must escape in a path, so that `/café` in a rule means what browsers send.
const ESCAPED: &AsciiSet = &CONTROLS.add(b' ');

/// A path that also covers everything below it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema), schemars(with = "String"))]
#[serde(try_from = "String", into = "String")]
pub struct PathPrefix {
    /// Both have no trailing slash.
    raw: String,
    lax: Vec<u8>,
}

#[derive(Debug, thiserror::Error)]
#[error(
    "{0:?} must start with `/`, and have no `*`, `?` or `#`: a path covers all that is below it"
)]
pub struct PathError(String);

impl PathPrefix {
    pub(super) fn covers_raw(&self, path: &Readings<'_>) -> bool {
        is_under(path.raw(), self.raw.as_bytes())
    }

    pub(super) fn covers_lax(&self, path: &Readings<'_>) -> bool {
        is_under(path.lax(), &self.lax)
    }

    /// Whatever the `..` of a tangled path take away, the segments that remain keep their order.
    pub(super) fn may_cover_tangled(&self, path: &Readings<'_>) -> bool {
        path.tangled().is_some_and(|decoded| {
            let mut given = segments(decoded);
            segments(&self.lax).all(|wanted| given.any(|it| it.eq_ignore_ascii_case(wanted)))
        })
    }
}

fn is_under(path: &[u8], prefix: &[u8]) -> bool {
    prefix.is_empty()
        || (matches!(path.get(prefix.len()), None | Some(b'/')) && path.starts_with(prefix))
}

impl TryFrom<String> for PathPrefix {
    type Error = PathError;

    fn try_from(text: String) -> Result<Self, PathError> {
        if !text.starts_with('/') || text.contains(['*', '?', '#']) {
            return Err(PathError(text));
        }
        let raw = utf8_percent_encode(text.trim_end_matches('/'), ESCAPED).to_string();
        Ok(Self { lax: lax_reading(raw.as_bytes()).into_owned(), raw })
    }
}

impl From<PathPrefix> for String {
    fn from(prefix: PathPrefix) -> Self {
        if prefix.raw.is_empty() { "/".into() } else { prefix.raw }
    }
}

/// A request's path, read each way only if a rule asks.
pub(super) struct Readings<'a> {
    request: &'a Request<'a>,
    raw: OnceCell<&'a [u8]>,
    lax: OnceCell<Cow<'a, [u8]>>,
    tangled: OnceCell<Option<Vec<u8>>>,
}

impl<'a> Readings<'a> {
    pub(super) fn of(request: &'a Request<'a>) -> Self {
        Self { request, raw: OnceCell::new(), lax: OnceCell::new(), tangled: OnceCell::new() }
    }

    fn raw(&self) -> &'a [u8] {
        self.raw.get_or_init(|| self.request.path())
    }

    fn lax(&self) -> &Cow<'a, [u8]> {
        self.lax.get_or_init(|| lax_reading(self.raw()))
    }

    /// The decoded path, if it has a `..` beside another oddity, or a disguised slash after a `;`.
    /// Origins undo the two in either order, so no one reading says where it leads: `/x%2Fy/../a` is
    /// `/x/a` to some and `/a` to others. No honest client sends such a path.
    pub(super) fn tangled(&self) -> Option<&[u8]> {
        let find = || {
            let is_odd =
                |pair: &[u8]| matches!(pair, [b'/', b'/'] | [_, b'%' | b'\\' | b';' | b'A'..=b'Z']);
            let is_odd = matches!(self.lax(), Cow::Owned(_)) && self.raw().windows(2).any(is_odd);
            let decoded = is_odd.then(|| percent_decode(self.raw()).collect::<Vec<_>>())?;
            let is_tangled = segments(&decoded).any(|segment| segment == b"..")
                || self.raw().split(|&byte| byte == b'/').any(has_slash_in_parameter);
            is_tangled.then_some(decoded)
        };
        self.tangled.get_or_init(find).as_deref()
    }
}

fn has_slash_in_parameter(segment: &[u8]) -> bool {
    let mut parameter = percent_decode(segment).skip_while(|&byte| byte != b';');
    parameter.any(|byte| matches!(byte, b'/' | b'\\'))
}

/// Takes `\` as `/`, and drops `;x`, empty segments and `.`.
fn segments(path: &[u8]) -> impl Iterator<Item = &[u8]> {
    let segments = path.split(|byte| matches!(byte, b'/' | b'\\'));
    let bare = segments.filter_map(|segment| segment.split(|&byte| byte == b';').next());
    bare.filter(|&segment| !matches!(segment, b"" | b"."))
}

/// Decodes escapes, resolves `..` among the [`segments`], and lowers the case.
fn lax_reading(path: &[u8]) -> Cow<'_, [u8]> {
    let is_plain = |pair: &[u8]| {
        !matches!(pair, [b'/', b'/' | b'.'] | [_, b'%' | b'\\' | b';' | b'#' | b'A'..=b'Z'])
    };
    if path.starts_with(b"/") && path.windows(2).all(is_plain) {
        return path.into();
    }
    let path = path.split(|&byte| byte == b'#').next().unwrap_or_default();
    let decoded = Cow::from(percent_decode(path));
    let mut lax = Vec::with_capacity(decoded.len());
    for segment in segments(&decoded) {
        match segment {
            b".." => lax.truncate(memchr::memrchr(b'/', &lax).unwrap_or(0)),
            segment => {
                lax.push(b'/');
                lax.extend_from_slice(segment);
            }
        }
    }
    lax.make_ascii_lowercase();
    lax.into()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn no_disguise_leaves_the_lax_reading(
            before in r"(/|/\.|/x/\.\.|/x/%2e%2E|/x/\.\.;y|/;y){0,3}",
            segment in r"(/|//|/\\|/%2F)(a|A|%61|%41)pi(;v=1)?",
            after in r"((/|\\|%2f)(v1)?|#x)?",
        ) {
            let target = format!("{before}{segment}{after}?q=/..");
            let request = Request { target: target.as_bytes(), ..Request::default() };
            let covers = |prefix: &str| {
                PathPrefix::try_from(prefix.to_owned()).unwrap().covers_lax(&Readings::of(&request))
            };
            prop_assert!(covers("/api") && covers("/API/") && covers("/"));
            prop_assert!(!covers("/ap") && !covers("/x") && !covers("/api/v2"));
        }
    }
}

//! Rule patterns and the paths that they are matched against, in one canonical spelling.
//!
//! Both are framed by two bytes that the spelling always escapes. Anchors are then plain text,
//! and a pattern matches when its pieces occur in order, which needs no backtracking.

use memchr::memmem;
use percent_encoding::{percent_decode, percent_encode_byte};

const START: u8 = b'\x02';
const END: u8 = b'\x03';

/// The path of an `Allow` or `Disallow` line.
#[derive(Debug)]
pub(super) struct Pattern(Vec<u8>);

/// The path and query that a crawler asks for.
pub(super) struct Target(Vec<u8>);

impl Pattern {
    pub fn new(written: &[u8]) -> Self {
        let anchored = written.strip_suffix(b"$");
        let mut text = vec![START];
        for piece in anchored.unwrap_or(written).split(|&byte| byte == b'*') {
            push_canonical(&mut text, piece);
            text.push(b'*');
        }
        text.pop();
        text.extend(anchored.map(|_| END));
        Self(text)
    }

    /// Of the patterns that match, the one with the most octets wins.
    pub fn specificity(&self) -> usize {
        self.0.len()
    }

    /// The text between wildcards. There is always at least one piece.
    pub fn pieces(&self) -> impl Iterator<Item = &[u8]> {
        self.0.split(|&byte| byte == b'*').filter(|piece| !piece.is_empty())
    }

    pub fn matches(&self, target: &Target) -> bool {
        self.pieces()
            .try_fold(target.as_bytes(), |rest, piece| {
                rest.get(memmem::find(rest, piece)? + piece.len()..)
            })
            .is_some()
    }
}

impl Target {
    pub fn new(written: &[u8]) -> Self {
        let path = without_origin(written.split(|&byte| byte == b'#').next().unwrap_or(written));
        let mut text = Vec::with_capacity(path.len() + 3);
        text.extend([START, b'/']);
        push_canonical(&mut text, path.strip_prefix(b"/").unwrap_or(path));
        text.push(END);
        Self(text)
    }

    pub fn as_bytes(&self) -> &[u8] {
        &self.0
    }

    pub fn is_robots_txt(&self) -> bool {
        matches!(self.as_bytes(), [START, path @ .., END] if path == b"/robots.txt")
    }
}

fn without_origin(url: &[u8]) -> &[u8] {
    let scheme = url.iter().take_while(|byte| byte.is_ascii_alphabetic()).count();
    match url[scheme..].strip_prefix(b"://") {
        Some(rest) => &rest[memchr::memchr2(b'/', b'?', rest).unwrap_or(rest.len())..],
        None => url,
    }
}

/// RFC 9309, 2.2.2: unreserved characters are bare, delimiters stay as written since `%2F` is not
/// `/`, and all else is escaped in upper case. That includes a literal `*` or `$` (2.2.3).
fn push_canonical(out: &mut Vec<u8>, mut text: &[u8]) {
    while let Some(&first) = text.first() {
        let escaped = match text {
            [b'%', high, low, ..] if high.is_ascii_hexdigit() && low.is_ascii_hexdigit() => {
                percent_decode(&text[..3]).next()
            }
            _ => None,
        };
        let byte = escaped.unwrap_or(first);
        let bare = byte.is_ascii_alphanumeric()
            || b"-._~".contains(&byte)
            || (escaped.is_none() && b"/?=&:@[]!'()+,;".contains(&byte));
        if bare {
            out.push(byte);
        } else {
            out.extend(percent_encode_byte(byte).as_bytes());
        }
        text = &text[if escaped.is_some() { 3 } else { 1 }..];
    }
}

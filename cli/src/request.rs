//! HTTP requests as users paste or type them.

use std::str::FromStr;

use botauth_core::RequestBuf;
use botauth_core::config::without_bom;
use http::{HeaderName, Method, Uri};

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
#[error("{line}: {problem}")]
pub struct RequestError {
    line: usize,
    problem: &'static str,
}

/// An `http://` or `https://` URL, as a client sends it.
#[derive(Clone, Debug)]
pub struct Url {
    pub text: String,
    pub authority: String,
    /// The path and query, as they were written.
    pub target: String,
}

impl Url {
    /// Most clients resolve these before they send the path.
    pub fn has_dot_segments(&self) -> bool {
        let path = self.target.split('?').next().unwrap_or_default();
        path.split('/').any(|segment| matches!(segment, "." | ".."))
    }
}

impl FromStr for Url {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let wrong = "give a URL such as https://example.com/path, with spaces and other alphabets \
                     percent-encoded";
        let uri = text.parse::<Uri>().ok().filter(|_| text.is_ascii()).ok_or(wrong)?;
        let default_port = match uri.scheme_str() {
            Some("http") => ":80",
            Some("https") => ":443",
            _ => return Err(wrong),
        };
        let authority = uri.authority().and_then(|it| it.as_str().rsplit('@').next());
        let authority = authority.ok_or(wrong)?;
        let query = uri.query().map(|query| format!("?{query}")).unwrap_or_default();
        Ok(Self {
            text: text.into(),
            authority: authority.strip_suffix(default_port).unwrap_or(authority).into(),
            target: format!("{}{query}", uri.path()),
        })
    }
}

/// Splits `Name: value`.
pub fn field(line: &[u8]) -> Option<(&str, &[u8])> {
    let colon = line.iter().position(|&byte| byte == b':')?;
    let name = str::from_utf8(&line[..colon]).ok()?;
    HeaderName::from_str(name).is_ok().then_some((name, line[colon + 1..].trim_ascii()))
}

/// Reads the head of a request. Unlike a server, this takes what survives copying and pasting: LF
/// line ends, an indent, and no HTTP version or final blank line.
pub fn parse(text: &[u8]) -> Result<RequestBuf, RequestError> {
    let is_blank = |(_, line): &(usize, &[u8])| line.trim_ascii().is_empty();
    let mut lines = (1..).zip(without_bom(text).split(|&byte| byte == b'\n')).skip_while(is_blank);
    let error = |line, problem| RequestError { line, problem };
    let (start, first) = lines.next().ok_or(error(1, "there is no request here"))?;
    let mut request = request_line(first).map_err(|problem| error(start, problem))?;
    let indent = &first[..first.len() - first.trim_ascii_start().len()];

    let mut fields: Vec<(usize, &str, Vec<u8>)> = Vec::new();
    for (number, line) in lines.by_ref().take_while(|line| !is_blank(line)) {
        let line = line.strip_prefix(indent).unwrap_or(line);
        match (line, fields.last_mut()) {
            ([b' ' | b'\t', ..], Some((_, _, value))) => {
                value.push(b' ');
                value.extend_from_slice(line.trim_ascii());
            }
            _ => {
                let problem =
                    "expected `Name: value`; a header that runs on must indent its next line";
                let (name, value) = field(line).ok_or(error(number, problem))?;
                fields.push((number, name, value.into()));
            }
        }
    }

    let mut hosts = fields.iter().filter(|(_, name, _)| name.eq_ignore_ascii_case("host"));
    if let Some(&(number, ..)) = hosts.nth(1) {
        return Err(error(number, "a request has one Host header"));
    }
    // The authority of an absolute target beats Host: RFC 9112, section 3.2.2.
    let has_authority = !request.authority.is_empty();
    fields.retain(|(_, name, _)| !(has_authority && name.eq_ignore_ascii_case("host")));
    fields.into_iter().for_each(|(_, name, value)| request.push(name, value.trim_ascii()));

    let has_body = ["content-length", "transfer-encoding", "content-type"]
        .iter()
        .any(|name| request.view().field(name).is_some());
    let stray = lines.find(|line| !is_blank(line));
    match stray.filter(|(_, line)| !has_body && field(line.trim_ascii()).is_some()) {
        Some((number, _)) => Err(error(number, "a header follows the blank line that ends them")),
        None if request.authority.is_empty() => Err(error(start, "the request has no Host header")),
        None => Ok(request),
    }
}

fn request_line(line: &[u8]) -> Result<RequestBuf, &'static str> {
    let wrong = "expected a request line, such as `GET /path HTTP/1.1`";
    if line.contains(&0) {
        return Err("not UTF-8 text: save the file as UTF-8");
    }
    let mut words: Vec<_> =
        line.split(u8::is_ascii_whitespace).filter(|it| !it.is_empty()).collect();
    words.pop_if(|last| last.to_ascii_uppercase().starts_with(b"HTTP/"));
    let [method, target] = words[..] else { return Err(wrong) };
    let method = Method::from_bytes(method).map_err(|_| wrong)?;
    if target.starts_with(b"/") || target == b"*" {
        return Ok(RequestBuf {
            target: target.into(),
            ..RequestBuf::new(method.as_str(), "", "")
        });
    }
    let url: Url = String::from_utf8_lossy(target).parse().map_err(|_| wrong)?;
    Ok(RequestBuf::new(method.as_str(), &url.authority, &url.target))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    #[test]
    fn pasted_forms_read_as_the_clean_one() {
        let mut clean = RequestBuf::new("GET", "example.com", "/a?b");
        clean.push("x", "1 2");
        for text in [
            "GET /a?b HTTP/1.1\r\nHost: example.com\r\nX: 1 2\r\n\r\n{\"body\": 1}",
            "\u{feff}\n \nGET /a?b\nhost:example.com \nx: 1 2",
            "GET /a?b HTTP/2\nHost: example.com\nX:\n 1\r\n\t 2\n",
            "    GET /a?b HTTP/1.1\n    Host: example.com\n    X: 1\n      2\n",
            "GET https://user@example.com:443/a?b#c HTTP/1.1\nHost: other.example\nX: 1 2\n",
        ] {
            assert_eq!(parse(text.as_bytes()).unwrap(), clean, "{text:?}");
        }
    }

    #[test]
    fn a_wrong_line_is_named() {
        for (text, start) in [
            ("\n", "1: there is no request"),
            ("\nHost: example.com\n", "2: expected a request line"),
            ("GET /\nAccept: */*\n", "1: the request has no Host"),
            ("GET /\nHost: a\nSignature: sig1=\nAAAA\n", "4: expected `Name: value`"),
            ("GET /\nHost: a\nhost: b\n", "3: a request has one Host"),
            ("GET /\nHost: a\n\nSignature: x\n", "4: a header follows"),
        ] {
            let error = parse(text.as_bytes()).unwrap_err().to_string();
            assert!(error.starts_with(start), "{text:?}: {error}");
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn line_ends_never_change_the_result(rest in "(Host: a|[-a:é \t]{0,5}|\n){0,12}") {
            let text = format!("GET /\n{rest}");
            prop_assert_eq!(parse(text.as_bytes()), parse(text.replace('\n', "\r\n").as_bytes()));
        }
    }
}

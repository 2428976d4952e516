//! Files that users write, in YAML or JSON, with errors that name their line.

use std::fmt;

use serde::de::{DeserializeOwned, MapAccess, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer};
use serde_json::Value;
use serde_saphyr::{Spanned, UserMessageFormatter};

use super::{ConfigError, Place, Site, Step, from_value, without_bom};

/// Shown as `line: place: problem`, to follow `file:`.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{line}: {error}")]
pub struct LocatedError {
    pub line: u64,
    pub error: ConfigError,
}

/// A parsed file that remembers where each of its values stands.
#[derive(Debug)]
pub struct Document {
    value: Value,
    outline: Spanned<Outline>,
}

impl Document {
    pub fn parse(bytes: &[u8]) -> Result<Self, LocatedError> {
        let bytes = without_bom(bytes);
        let text = str::from_utf8(bytes).map_err(|error| LocatedError {
            line: bytes[..error.valid_up_to()].split(|&byte| byte == b'\n').count() as u64,
            error: Place::root().error("not UTF-8 text: save the file as UTF-8"),
        })?;
        Ok(Self { value: parse(text)?, outline: parse(text)? })
    }

    pub fn value(&self) -> &Value {
        &self.value
    }

    pub fn read<T: DeserializeOwned>(&self) -> Result<T, LocatedError> {
        if self.value.is_null() {
            return Err(LocatedError { line: 1, error: Place::root().error("the file is empty") });
        }
        from_value(self.value.clone()).map_err(|error| self.locate(error))
    }

    /// Reads and checks a config.
    pub fn site(&self) -> Result<Site, LocatedError> {
        Site::new(self.read()?).map_err(|error| self.locate(error))
    }

    pub fn locate(&self, error: ConfigError) -> LocatedError {
        LocatedError { line: self.line(&error.place), error }
    }

    /// The line of `place`, or of the nearest value around it that the file has.
    pub fn line(&self, place: &Place) -> u64 {
        let (mut line, mut outline) = (self.outline.referenced.line(), &self.outline.value);
        for step in &place.0 {
            let Some(child) = outline.0.iter().find(|child| child.step == *step) else { break };
            (line, outline) = (child.line, &child.outline);
        }
        line.max(1)
    }
}

fn parse<T: DeserializeOwned>(text: &str) -> Result<T, LocatedError> {
    let options = serde_saphyr::options! { strict_booleans: true, with_snippet: false };
    serde_saphyr::from_str_with_options(text, options).map_err(|error| {
        let mut problem = error.render_with_formatter(&UserMessageFormatter);
        if matches!(error, serde_saphyr::Error::UnknownAnchor { .. }) {
            problem += "; put a name that starts with `*` in quotes";
        }
        let line = error.location().map_or(1, |location| location.line());
        LocatedError { line, error: Place::root().error(problem) }
    })
}

/// The children of a value. A scalar has none.
#[derive(Debug, Default)]
struct Outline(Vec<Child>);

#[derive(Debug)]
struct Child {
    step: Step,
    line: u64,
    outline: Outline,
}

impl<'de> Deserialize<'de> for Outline {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(Self::default())
    }
}

macro_rules! visit_scalars {
    ($($method:ident($($type:ty)?)),*) => {
        $(fn $method<E>(self $(, _: $type)?) -> Result<Self, E> {
            Ok(self)
        })*
    };
}

impl<'de> Visitor<'de> for Outline {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("any value")
    }

    visit_scalars! {
        visit_unit(), visit_none(), visit_bool(bool), visit_str(&str),
        visit_i64(i64), visit_u64(u64), visit_f64(f64)
    }

    fn visit_seq<A: SeqAccess<'de>>(mut self, mut items: A) -> Result<Self, A::Error> {
        while let Some(item) = items.next_element::<Spanned<Self>>()? {
            let step = Step::Index(self.0.len());
            self.0.push(Child { step, line: item.referenced.line(), outline: item.value });
        }
        Ok(self)
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut entries: A) -> Result<Self, A::Error> {
        while let Some((key, outline)) = entries.next_entry::<Spanned<String>, Self>()? {
            self.0.push(Child { step: Step::Key(key.value), line: key.defined.line(), outline });
        }
        Ok(self)
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;
    use serde_json::json;

    use super::*;

    const HEAD: &str = "hosts: [example.com]\nclient_address: connection\n";

    fn error(text: &str) -> String {
        Document::parse(text.as_bytes()).and_then(|file| file.site()).unwrap_err().to_string()
    }

    #[test]
    fn errors_name_their_line() {
        for (tail, start) in [
            ("discovr: true\n", "3: discovr: unknown key"),
            ("discover: yes\n", "3: discover: invalid type"),
            ("\n\ntimeout_ms: 0\n", "5: timeout_ms: must be"),
            ("rules:\n- action: deny\n- action: deny\n  bot: gogglebot\n", "6: rules[1].bot"),
            ("rules:\n- action: deny\n- bot: googlebot\n", "5: rules[1]: missing key"),
            ("hosts: [example.org]\n", "3: duplicate"),
            ("rules:\n\t- action: deny\n", "4: "),
        ] {
            let text = format!("{HEAD}{tail}");
            assert!(error(&text).starts_with(start), "{}", error(&text));
            assert_eq!(error(&format!("\u{feff}{}", text.replace('\n', "\r\n"))), error(&text));
        }
        assert!(error("hosts: [*.example.com]").ends_with("in quotes"));
        assert_eq!(error("# nothing\n"), "1: the file is empty");
        assert!(error("{\n\t\"hosts\": [],\n\t\"x\": 1\n}").starts_with("3: x: unknown key"));
    }

    #[test]
    fn anchors_and_merge_keys_are_expanded() {
        let file = Document::parse(b"a: &a {x: no, y: 1}\nb:\n  <<: *a\n  y: true\n").unwrap();
        assert_eq!(file.value()["b"], json!({"x": "no", "y": true}));
        assert_eq!(file.line(&Place::root().key("b").key("y")), 4);
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn an_error_stays_within_the_file(text in "[-a1:&*<\\[\\]{},\"' \n]{0,40}") {
            let error = Document::parse(text.as_bytes()).and_then(|file| file.site()).unwrap_err();
            prop_assert!((1..=text.lines().count() as u64 + 1).contains(&error.line));
        }
    }
}

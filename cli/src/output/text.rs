//! Text from strangers, made safe to show.

use std::fmt::{self, Display};

use anstyle::Style;
use unicode_width::UnicodeWidthStr;

use super::PLAIN;

/// Escapes whatever could drive a terminal, start a line, reorder one or hide in it.
pub fn safe(text: impl Display) -> String {
    let mut safe = String::new();
    for c in text.to_string().chars() {
        if deceives(c) { safe.extend(c.escape_default()) } else { safe.push(c) }
    }
    safe
}

/// JSON escapes ASCII's first 32 characters itself, and would pass the rest as they are.
pub(super) fn safe_json(json: &str) -> String {
    let mut safe = String::with_capacity(json.len());
    for c in json.chars() {
        match c != '\n' && deceives(c) {
            true => safe += &format!("\\u{:04x}", u32::from(c)),
            false => safe.push(c),
        }
    }
    safe
}

/// Controls, and the bidirectional, zero-width and line-separating characters.
fn deceives(c: char) -> bool {
    c.is_control()
        || matches!(c, '\u{61c}' | '\u{200b}'..='\u{200f}' | '\u{2028}'..='\u{202e}')
        || matches!(c, '\u{2060}'..='\u{206f}' | '\u{feff}')
}

/// Safe text in one style.
#[derive(Clone, Debug)]
pub struct Text {
    style: Style,
    text: String,
}

pub fn paint(style: Style, text: impl Display) -> Text {
    Text { style, text: safe(text) }
}

impl Text {
    pub fn width(&self) -> usize {
        self.text.width()
    }
}

impl From<&str> for Text {
    fn from(text: &str) -> Self {
        paint(PLAIN, text)
    }
}

impl From<String> for Text {
    fn from(text: String) -> Self {
        paint(PLAIN, text)
    }
}

/// A width, as in `{:12}`, pads the text and does not count its colour.
impl Display for Text {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { style, text } = self;
        let padding = " ".repeat(f.width().unwrap_or(0).saturating_sub(self.width()));
        write!(f, "{style}{text}{style:#}{padding}")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const HOSTILE: &str = "é\u{1b}[2J\r\n\u{9b}\u{202e}\"";

    #[test]
    fn controls_are_spelled_out() {
        assert_eq!(safe(HOSTILE), r#"é\u{1b}[2J\r\n\u{9b}\u{202e}""#);
    }

    #[test]
    fn json_keeps_its_meaning() {
        let json = safe_json(&serde_json::to_string(HOSTILE).unwrap());
        assert!(!json.contains(deceives));
        assert_eq!(serde_json::from_str::<String>(&json).unwrap(), HOSTILE);
    }
}

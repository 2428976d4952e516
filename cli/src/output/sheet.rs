use std::fmt::{self, Display};

use anstyle::Style;

use super::{PLAIN, Text, paint};

/// Fits the longest label, and a gap.
const LABEL_WIDTH: usize = 15;

/// Labelled values under headings. Every value is made safe.
#[derive(Default)]
pub struct Sheet(String);

impl Sheet {
    pub fn section(&mut self, heading: Text) {
        let gap = if self.0.is_empty() { "" } else { "\n" };
        self.0 += &format!("{gap}{heading}\n");
    }

    pub fn styled(&mut self, label: &'static str, style: Style, value: impl Display) {
        self.0 += &format!("  {label:LABEL_WIDTH$}{}\n", paint(style, value));
    }

    pub fn field(&mut self, label: &'static str, value: impl Display) {
        self.styled(label, PLAIN, value);
    }

    /// A line for each value, and so none for `None`.
    pub fn fields(&mut self, label: &'static str, values: impl IntoIterator<Item = impl Display>) {
        for (index, value) in values.into_iter().enumerate() {
            self.field(if index == 0 { label } else { "" }, value);
        }
    }
}

impl Display for Sheet {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

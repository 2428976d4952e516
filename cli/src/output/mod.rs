//! What the commands print. Colour reaches a terminal only, and never with `NO_COLOR`.

mod sheet;
mod table;
mod text;

use std::fmt::Display;
use std::io::{self, ErrorKind, Stdout, Write};

use anstream::AutoStream;
use anstyle::{AnsiColor, Style};
use botauth_core::Status;
use serde::Serialize;

pub use sheet::Sheet;
pub use table::Table;
pub use text::{Text, paint, safe};

pub const PLAIN: Style = Style::new();
pub const BOLD: Style = Style::new().bold();
pub const DIM: Style = Style::new().dimmed();
pub const GOOD: Style = AnsiColor::Green.on_default().bold();
pub const DOUBT: Style = AnsiColor::Yellow.on_default().bold();
pub const BAD: Style = AnsiColor::Red.on_default().bold();

pub fn status_style(status: Status) -> Style {
    match status {
        Status::Verified => GOOD,
        Status::Invalid | Status::Spoofed => BAD,
        Status::Unavailable | Status::Unverified => DOUBT,
        Status::None => PLAIN,
    }
}

/// Standard output. Once its reader has gone, as `head` does, the rest is dropped in silence, so
/// that the exit status still tells what the command found.
pub struct Output {
    stream: AutoStream<Stdout>,
    closed: bool,
}

impl Output {
    pub fn stdout() -> Self {
        Self { stream: anstream::stdout(), closed: false }
    }

    pub fn json(&mut self, value: &impl Serialize) -> io::Result<()> {
        writeln!(self, "{}", text::safe_json(&serde_json::to_string_pretty(value)?))
    }

    /// One line of JSON Lines.
    pub fn json_line(&mut self, value: &impl Serialize) -> io::Result<()> {
        writeln!(self, "{}", text::safe_json(&serde_json::to_string(value)?))
    }

    fn unless_closed(&mut self, result: io::Result<()>) -> io::Result<()> {
        self.closed |= result.as_ref().is_err_and(|error| error.kind() == ErrorKind::BrokenPipe);
        if self.closed { Ok(()) } else { result }
    }
}

impl Write for Output {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let result = self.stream.write_all(bytes);
        self.unless_closed(result).map(|()| bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        let result = self.stream.flush();
        self.unless_closed(result)
    }
}

pub fn warn(message: impl Display) {
    note(paint(DOUBT, "warning:"), message);
}

/// A line on standard error.
pub fn note(label: Text, message: impl Display) {
    // With standard error gone, there is nowhere left to say so.
    let _ = writeln!(anstream::stderr(), "{label} {}", safe(message));
}

//! One line on a terminal, rewritten as the audit goes and wiped at its end.

use std::cell::Cell;
use std::io::{self, IsTerminal, Write};
use std::time::{Duration, Instant};

use botauth_audit::Progress;
use botauth_audit::text::count;

const REDRAW_EVERY: Duration = Duration::from_millis(100);

pub struct ProgressLine {
    is_terminal: bool,
    drawn: Cell<Option<Instant>>,
}

impl ProgressLine {
    pub fn new() -> Self {
        Self { is_terminal: io::stderr().is_terminal(), drawn: Cell::new(None) }
    }

    pub fn show(&self, Progress { lines, asked, answered }: Progress) {
        if self.is_terminal && self.drawn.get().is_none_or(|at| at.elapsed() > REDRAW_EVERY) {
            self.drawn.set(Some(Instant::now()));
            let [lines, asked, answered] = [lines, asked as u64, answered as u64].map(count);
            draw(&format!("{lines} lines read, {answered} of {asked} addresses checked"));
        }
    }
}

impl Drop for ProgressLine {
    fn drop(&mut self) {
        if self.drawn.get().is_some() {
            draw("");
        }
    }
}

fn draw(text: &str) {
    // Progress that cannot be shown is no reason to stop.
    let _ = write!(io::stderr(), "\r{text}\x1b[K");
}

//! What the parser tells a file's author.

use std::fmt;

use super::{Line, MAX_BYTES};

/// Something that crawlers may read otherwise than the author meant.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Warning {
    /// Absent when the problem is the whole file's.
    pub line: Option<Line>,
    pub problem: Problem,
}

/// Displays as a sentence for the file's author.
#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
pub enum Problem {
    #[error("a version is no part of a token: Google drops it, and others may skip the group")]
    VersionInToken,
    #[error("`*` is no wildcard within a token: only the name before it counts")]
    WildcardInToken,
    #[error("a User-agent line takes one token: only the first word counts")]
    NotOneToken,
    #[error("Crawl-delay is not standard: Google ignores it, and it does not end a group")]
    CrawlDelay,
    #[error("this rule comes before any User-agent line, so it binds nobody")]
    RuleOutsideGroup,
    #[error("a path must start with `/` or `*`, so this rule matches nothing")]
    RelativePath,
    #[error("Google forgives this misspelling or missing colon, but others may skip the line")]
    Misspelt,
    #[error("this is no standard directive, and is skipped")]
    UnknownLine,
    #[error("crawlers may stop reading after {} KiB, so the rest is ignored", MAX_BYTES / 1024)]
    TooLarge,
    #[error("the file is UTF-16, in which crawlers find no rules: save it as UTF-8")]
    Utf16,
    #[error("further warnings are left out")]
    TooManyWarnings,
}

impl fmt::Display for Warning {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(Line { number, text }) = &self.line {
            write!(f, "line {number} ({text}): ")?;
        }
        self.problem.fmt(f)
    }
}

//! Turns the file's lines into groups of agents and rules.

use super::pattern::Pattern;
use super::{Line, Problem, Warning};

/// How much of a file counts: the least that RFC 9309 lets a crawler read, and what Google reads.
pub const MAX_BYTES: usize = 500 * 1024;
/// A web page served as robots.txt would otherwise earn a warning for each of its lines.
const MAX_LINE_WARNINGS: usize = 100;

#[derive(Default)]
pub(super) struct Parsed {
    pub agents: Vec<Agent>,
    pub rules: Vec<Rule>,
    pub warnings: Vec<Warning>,
}

/// The value of a `User-agent` line.
#[derive(Debug)]
pub(super) struct Agent {
    pub group: usize,
    value: String,
}

#[derive(Debug)]
pub(super) struct Rule {
    pub group: usize,
    pub allow: bool,
    pub pattern: Pattern,
    pub line: Line,
}

impl Agent {
    pub fn is_wildcard(&self) -> bool {
        self.value.split_ascii_whitespace().next() == Some("*")
    }

    /// The RFC ends a token at a digit or a dot, but real ones hold both (`AI2Bot`), so either
    /// reading counts.
    pub fn names(&self, token: &str) -> bool {
        let word = self.word();
        let standard = word.split(|c: char| c.is_ascii_digit() || c == '.').next().unwrap_or(word);
        !token.is_empty() && [word, standard].iter().any(|name| name.eq_ignore_ascii_case(token))
    }

    fn word(&self) -> &str {
        let ends_word = |c: char| !c.is_ascii_alphanumeric() && !"-_.".contains(c);
        self.value.split(ends_word).next().unwrap_or_default()
    }

    fn problem(&self) -> Option<Problem> {
        match self.value.strip_prefix(self.word())? {
            _ if self.value == "*" => None,
            "" => None,
            _ if self.is_wildcard() => Some(Problem::NotOneToken),
            rest if rest.contains('*') => Some(Problem::WildcardInToken),
            rest if rest.starts_with('/') => Some(Problem::VersionInToken),
            _ => Some(Problem::NotOneToken),
        }
    }
}

pub(super) fn parse(body: &[u8]) -> Parsed {
    let mut parser = Parser::default();
    if body.starts_with(b"\xFF\xFE") || body.starts_with(b"\xFE\xFF") {
        parser.warn_of_file(Problem::Utf16);
        return parser.parsed;
    }
    let mut body = body;
    if let Some(head) = body.get(..=MAX_BYTES) {
        parser.warn_of_file(Problem::TooLarge);
        // Part of a line would be a wider rule than was written.
        body = &head[..memchr::memrchr2(b'\n', b'\r', head).unwrap_or(0)];
    }
    // Google skips even part of a byte order mark.
    let mark = body.iter().zip("\u{feff}".as_bytes()).take_while(|(a, b)| a == b).count();

    let lines = body[mark..]
        .split(|&byte| byte == b'\n')
        .flat_map(|line| line.strip_suffix(b"\r").unwrap_or(line).split(|&byte| byte == b'\r'));
    for (line, number) in lines.zip(1..) {
        let text = line.split(|&byte| byte == b'#').next().unwrap_or(line).trim_ascii();
        if !text.is_empty() {
            parser.read(number, text);
        }
    }
    parser.parsed
}

#[derive(Default)]
struct Parser {
    parsed: Parsed,
    /// The last group has had a rule, so the next `User-agent` line starts another.
    group_has_rules: bool,
}

enum Directive {
    UserAgent,
    Allow,
    Disallow,
}

impl Parser {
    fn read(&mut self, number: usize, text: &[u8]) {
        let line = Line { number, text: printable(text) };
        let colon = memchr::memchr(b':', text);
        let Some(separator) = colon.or_else(|| memchr::memchr2(b' ', b'\t', text)) else {
            return self.warn(&line, Problem::UnknownLine);
        };
        let (directive, well_spelt) = match &*text[..separator].trim_ascii().to_ascii_lowercase() {
            b"user-agent" => (Directive::UserAgent, true),
            b"useragent" | b"user agent" => (Directive::UserAgent, false),
            b"allow" => (Directive::Allow, true),
            b"disallow" => (Directive::Disallow, true),
            b"disalow" | b"dissallow" | b"dissalow" | b"diasllow" | b"disallaw" => {
                (Directive::Disallow, false)
            }
            b"crawl-delay" => return self.warn(&line, Problem::CrawlDelay),
            // In wide use, and no concern of the matcher's.
            b"sitemap" | b"host" | b"clean-param" | b"content-signal" | b"content-usage" => return,
            _ => return self.warn(&line, Problem::UnknownLine),
        };
        if !well_spelt || colon.is_none() {
            self.warn(&line, Problem::Misspelt);
        }
        let value = text[separator + 1..].trim_ascii();
        match directive {
            Directive::UserAgent => self.add_agent(value, &line),
            Directive::Allow => self.add_rule(true, value, line),
            Directive::Disallow => self.add_rule(false, value, line),
        }
    }

    fn add_agent(&mut self, value: &[u8], line: &Line) {
        let group = self.group().map_or(0, |last| last + usize::from(self.group_has_rules));
        let agent = Agent { group, value: printable(value) };
        if let Some(problem) = agent.problem() {
            self.warn(line, problem);
        }
        self.parsed.agents.push(agent);
        self.group_has_rules = false;
    }

    fn add_rule(&mut self, allow: bool, path: &[u8], line: Line) {
        let Some(group) = self.group() else { return self.warn(&line, Problem::RuleOutsideGroup) };
        self.group_has_rules = true;
        match path.first() {
            Some(b'/' | b'*') => {}
            Some(_) => return self.warn(&line, Problem::RelativePath),
            None => return,
        }
        // For Google, to allow a folder's index page is to allow the folder's own URL.
        let folder = path.strip_suffix(b"index.html").or_else(|| path.strip_suffix(b"index.htm"));
        if let Some(folder) = folder.filter(|folder| allow && folder.ends_with(b"/")) {
            let pattern = Pattern::new(&[folder, b"$"].concat());
            self.parsed.rules.push(Rule { group, allow, pattern, line: line.clone() });
        }
        self.parsed.rules.push(Rule { group, allow, pattern: Pattern::new(path), line });
    }

    fn group(&self) -> Option<usize> {
        self.parsed.agents.last().map(|agent| agent.group)
    }

    fn warn(&mut self, line: &Line, problem: Problem) {
        let warnings = &mut self.parsed.warnings;
        if warnings.len() < MAX_LINE_WARNINGS {
            warnings.push(Warning { line: Some(line.clone()), problem });
        } else if warnings.len() == MAX_LINE_WARNINGS {
            self.warn_of_file(Problem::TooManyWarnings);
        }
    }

    fn warn_of_file(&mut self, problem: Problem) {
        self.parsed.warnings.push(Warning { line: None, problem });
    }
}

/// The file is a stranger's, and its lines end up on terminals.
fn printable(text: &[u8]) -> String {
    String::from_utf8_lossy(text).replace('\t', " ").replace(char::is_control, "\u{fffd}")
}

//! What a User-Agent says about its sender.

use std::hash::{DefaultHasher, Hasher};
use std::ops::Range;

use botauth_core::catalog::Catalog;
use hashbrown::HashMap;

/// Room for some 25,000 real User-Agents. Past it the memory starts afresh.
const MAX_REMEMBERED_BYTES: usize = 4 << 20;
/// What the table spends on an entry, besides its text.
const ENTRY_BYTES: usize = 64;

/// A word that holds one of these names a bot.
const BOT_WORDS: [&str; 11] = [
    "bot", "crawl", "crawler", "spider", "scraper", "scrapy", "fetcher", "scan", "monitor",
    "headless", "archiver",
];
/// HTTP libraries and tools, by how their User-Agents start. Those of phone apps are left out.
const TOOLS: [&str; 16] = [
    "curl",
    "wget",
    "python",
    "go-http",
    "java",
    "apache-http",
    "libwww",
    "node",
    "axios",
    "ruby",
    "php",
    "guzzle",
    "aiohttp",
    "colly",
    "undici",
    "reqwest",
];

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Sender {
    /// It claims the catalog's bot at this index.
    Listed {
        bot: usize,
        refutable: bool,
    },
    /// It calls itself a bot, by the name at this place in the User-Agent.
    Unlisted(Range<usize>),
    Visitor,
}

#[derive(Clone, Debug)]
pub(crate) struct Agent {
    pub sender: Sender,
    /// Tells User-Agents apart, the same way in every run.
    pub fingerprint: u32,
}

#[derive(Default)]
pub(crate) struct Agents {
    known: HashMap<Box<[u8]>, Agent>,
    bytes: usize,
}

impl Agents {
    pub fn read(&mut self, user_agent: &[u8], catalog: &Catalog) -> Agent {
        if let Some(agent) = self.known.get(user_agent) {
            return agent.clone();
        }
        let sender = match catalog.claims(user_agent).first() {
            Some(claim) => Sender::Listed { bot: claim.bot.index, refutable: claim.refutable },
            None => unlisted_name(user_agent).map_or(Sender::Visitor, Sender::Unlisted),
        };
        let mut hasher = DefaultHasher::new();
        hasher.write(user_agent);
        let agent = Agent { sender, fingerprint: hasher.finish() as u32 };
        if self.bytes > MAX_REMEMBERED_BYTES {
            self.known.clear();
            self.bytes = 0;
        }
        self.bytes += user_agent.len() + ENTRY_BYTES;
        self.known.insert(user_agent.into(), agent.clone());
        agent
    }
}

/// Where a User-Agent names itself, if it looks like a bot's.
fn unlisted_name(user_agent: &[u8]) -> Option<Range<usize>> {
    // One byte for one, so that places in it are places in the User-Agent.
    let ascii = |byte: &u8| if byte.is_ascii() { byte.to_ascii_lowercase().into() } else { '?' };
    let text: String = user_agent.iter().map(ascii).collect();
    let word_at = |at: usize| {
        let breaks = |letter: char| !letter.is_ascii_alphanumeric() && !"-_.".contains(letter);
        let start = text[..at].rfind(breaks).map_or(0, |end| end + 1);
        start..text[at..].find(breaks).map_or(text.len(), |length| at + length)
    };
    // Only bots give a URL or a mail address, and their name comes before it.
    let contact = ["http://", "https://", "@"].iter().filter_map(|mark| text.find(mark)).min();
    let before_contact = &text[..contact.map_or(text.len(), |at| word_at(at).start)];
    // The word starts or ends a name, or else it is chance, as in `turbotab`.
    let is_letter = |at: usize| text.as_bytes().get(at).is_some_and(u8::is_ascii_alphabetic);
    let places = BOT_WORDS.iter().flat_map(|word| before_contact.match_indices(word));
    let at_edge =
        places.filter(|&(at, word)| !is_letter(at.wrapping_sub(1)) || !is_letter(at + word.len()));
    let named = at_edge.map(|(at, _)| at).min().map(word_at);
    // CUBOT makes phones.
    let named = named.filter(|name| !text[name.clone()].starts_with("cubot"));
    let name = named.or_else(|| match text.find("compatible; ") {
        _ if TOOLS.iter().any(|tool| text.starts_with(tool)) => Some(word_at(0)),
        Some(at) => contact.map(|_| word_at(at + "compatible; ".len())),
        None if text.starts_with("mozilla/") => {
            text.find("://").map(|at| word_at(at + "://".len()))
        }
        None => contact.map(|_| word_at(0)),
    });
    name.filter(|name| !name.is_empty())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn bots_are_named_and_browsers_are_not() {
        for (user_agent, expected) in [
            ("Mozilla/5.0 (compatible; NewsBot/1.2; +https://news.example/bot)", "NewsBot"),
            ("Mozilla/5.0 (compatible; Acme/1.2; +https://acme.example/bot)", "Acme"),
            ("Mozilla/5.0 (X11) Chrome/140.0 (+https://acme.example/crawler)", "acme.example"),
            ("Mozilla/5.0 (X11; Linux x86_64) HeadlessChrome/140.0", "HeadlessChrome"),
            ("Reader/2 (ops@reader.example)", "Reader"),
            ("python-requests/2.32", "python-requests"),
            ("Mozilla/5.0 (Linux; Android 13; CUBOT_X70) Chrome/140.0 Mobile", ""),
            ("Mozilla/4.0 (compatible; MSIE 8.0; Windows NT 6.1)", ""),
            ("Opera/9.70 (Linux armv7l; U; turbotab/2.0) Presto/2.2", ""),
            ("Shop/5 CFNetwork/1568 Darwin/24.0", ""),
        ] {
            let name = unlisted_name(user_agent.as_bytes());
            assert_eq!(name.map_or("", |name| &user_agent[name]), expected);
        }
    }
}

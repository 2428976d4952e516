//! Which bots a User-Agent names: one pass, however large the catalog.

use std::sync::Arc;

use aho_corasick::automaton::Automaton;
use aho_corasick::dfa::DFA;
use aho_corasick::{BuildError, Input};

use super::Bot;

/// A real User-Agent names at most three bots.
const MAX_CLAIMS: usize = 4;

/// After one of these a token is a comparison, not a claim: `Reader/1.0 like Googlebot`.
const COMPARISONS: [&[u8]; 3] = [b"like ", b"compatible with ", b"following "];

/// A bot that a User-Agent names.
#[derive(Clone, Debug)]
pub struct Claim {
    pub bot: Arc<Bot>,
    /// False if the real bot can send this User-Agent from an address that its methods miss.
    pub refutable: bool,
}

impl From<Arc<Bot>> for Claim {
    fn from(bot: Arc<Bot>) -> Self {
        Self { refutable: bot.complete, bot }
    }
}

#[derive(Debug)]
pub(super) struct Matcher {
    tokens: DFA,
    /// The bot of each token.
    bots: Vec<Arc<Bot>>,
}

impl Matcher {
    /// Of two bots with one token, the earlier has it.
    pub(super) fn new(bots: &[Arc<Bot>]) -> Result<Self, BuildError> {
        let tokens = bots
            .iter()
            .flat_map(|bot| bot.user_agents.iter().map(move |token| (token, bot.clone())));
        let (tokens, bots): (Vec<_>, _) = tokens.unzip();
        let tokens = DFA::builder()
            .ascii_case_insensitive(true)
            .match_kind(aho_corasick::MatchKind::LeftmostLongest)
            .prefilter(false)
            .build(tokens)?;
        Ok(Self { tokens, bots })
    }

    pub(super) fn claims(&self, user_agent: &[u8]) -> Vec<Claim> {
        let mut claims: Vec<Claim> = Vec::new();
        let mut search = Input::new(user_agent);
        while let Ok(Some(found)) = self.tokens.try_find(&search) {
            let (before, token, after) = (
                &user_agent[..found.start()],
                &user_agent[found.range()],
                &user_agent[found.end()..],
            );
            search.set_start(found.end());
            if !starts_token(before) || !ends_token(token, after) {
                continue;
            }
            let bot = &self.bots[found.pattern()];
            if bot.appended {
                return vec![claim(bot, user_agent)];
            }
            if claims.len() < MAX_CLAIMS && claims.iter().all(|claim| claim.bot.index != bot.index)
            {
                claims.push(claim(bot, user_agent));
            }
        }
        claims
    }
}

fn claim(bot: &Arc<Bot>, user_agent: &[u8]) -> Claim {
    let holds = |marker: &String| {
        user_agent.windows(marker.len()).any(|text| text.eq_ignore_ascii_case(marker.as_bytes()))
    };
    Claim { bot: bot.clone(), refutable: bot.complete && !bot.own_device_markers.iter().any(holds) }
}

fn is_word(byte: &u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'-' | b'_')
}

/// Not inside a word, a URL or a mail address, and not a comparison.
fn starts_token(before: &[u8]) -> bool {
    let is_comparison = COMPARISONS.iter().any(|words| {
        let start = before.len().checked_sub(words.len());
        start.is_some_and(|start| before[start..].eq_ignore_ascii_case(words))
    });
    !is_comparison && before.last().is_none_or(|byte| !is_word(byte) && !b"/.@=".contains(byte))
}

/// A token that ends in punctuation, such as `SemrushBot-`, is a prefix.
fn ends_token(token: &[u8], after: &[u8]) -> bool {
    !token.last().is_some_and(u8::is_ascii_alphanumeric) || !after.first().is_some_and(is_word)
}

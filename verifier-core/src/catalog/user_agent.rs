//! Which bots a User-Agent names: one pass, however large the catalog.

use std::sync::Arc;

use aho_corasick::automaton::Automaton;
use aho_corasick::dfa::DFA;
use aho_corasick::{Anchored, BuildError, Input, StartKind};

use super::Bot;

/// Shorter tokens turn up in browsers' User-Agents by chance.
pub(super) const MIN_TOKEN_BYTES: usize = 3;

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
    /// Spares most places in a User-Agent the automaton, whose every step waits for memory.
    openings: Openings,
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
        let openings = Openings::of(&tokens);
        let tokens = DFA::builder()
            .start_kind(StartKind::Anchored)
            .ascii_case_insensitive(true)
            .match_kind(aho_corasick::MatchKind::LeftmostLongest)
            .prefilter(false)
            .build(tokens)?;
        Ok(Self { openings, tokens, bots })
    }

    pub(super) fn claims(&self, user_agent: &[u8]) -> Vec<Claim> {
        let mut claims: Vec<Claim> = Vec::new();
        let mut from = 0;
        while let Some(skipped) = self.openings.find(&user_agent[from..]) {
            let (before, rest) = user_agent.split_at(from + skipped);
            from += skipped + 1;
            if !starts_word(before) {
                continue;
            }
            let search = Input::new(rest).anchored(Anchored::Yes);
            let Ok(Some(found)) = self.tokens.try_find(&search) else { continue };
            let (token, after) = rest.split_at(found.end());
            from = before.len() + token.len();
            if is_comparison(before) || !ends_token(token, after) {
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

/// The first bytes of every token, as a set of hashes that fits the fastest cache.
#[derive(Debug)]
struct Openings(Box<[u32; Self::BITS / 32]>);

impl Openings {
    const BITS: usize = 1 << 14;

    fn of(tokens: &[&String]) -> Self {
        let mut bits = Box::new([0; _]);
        for opening in tokens.iter().filter_map(|token| token.as_bytes().first_chunk()) {
            bits[Self::hash(opening) / 32] |= 1 << (Self::hash(opening) % 32);
        }
        Self(bits)
    }

    /// The first place where a token may start.
    fn find(&self, text: &[u8]) -> Option<usize> {
        text.array_windows().map(Self::hash).position(|it| self.0[it / 32] >> (it % 32) & 1 == 1)
    }

    fn hash(&[a, b, c]: &[u8; MIN_TOKEN_BYTES]) -> usize {
        let any_case = u32::from_le_bytes([a, b, c, 0]) | 0x20_2020;
        (any_case.wrapping_mul(0x9e37_79b1) >> (32 - Self::BITS.ilog2())) as usize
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

/// Not inside a word, a URL or a mail address.
fn starts_word(before: &[u8]) -> bool {
    before.last().is_none_or(|byte| !is_word(byte) && !matches!(byte, b'/' | b'.' | b'@' | b'='))
}

fn is_comparison(before: &[u8]) -> bool {
    COMPARISONS.iter().any(|words| {
        let start = before.len().checked_sub(words.len());
        start.is_some_and(|start| before[start..].eq_ignore_ascii_case(words))
    })
}

/// A token that ends in punctuation, such as `SemrushBot-`, is a prefix.
fn ends_token(token: &[u8], after: &[u8]) -> bool {
    !token.last().is_some_and(u8::is_ascii_alphanumeric) || !after.first().is_some_and(is_word)
}

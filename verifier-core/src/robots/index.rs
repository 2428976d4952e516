//! Finds the winning rule for a path without trying every rule.
//!
//! Each rule is filed under a key: some text that any path it matches must hold. One pass over a
//! path finds the keys in it, and only their rules are tried.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use aho_corasick::{AhoCorasick, AhoCorasickKind};

use super::parse::Rule;
use super::pattern::Target;

/// Long enough to tell rules apart. It also bounds how many keys can end at one byte of a path,
/// and with that the automaton's size and the search's time.
const MAX_KEY_BYTES: usize = 32;

#[derive(Debug)]
pub(super) struct RuleIndex {
    /// In order of precedence: longest first, then `Allow` before `Disallow`, then as written.
    rules: Vec<Rule>,
    /// For each key, its rules' positions in `rules`, ascending.
    filed: Vec<Vec<usize>>,
    /// Building fails only on far more text than a file may hold. Every key is tried then.
    keys: Option<AhoCorasick>,
}

impl RuleIndex {
    pub fn new(mut rules: Vec<Rule>) -> Self {
        rules.sort_by_key(|rule| Reverse((rule.pattern.specificity(), rule.allow)));

        let mut uses = BTreeMap::<&[u8], usize>::new();
        for key in rules.iter().flat_map(possible_keys) {
            *uses.entry(key).or_default() += 1;
        }
        let mut filed = BTreeMap::<&[u8], Vec<usize>>::new();
        for (position, rule) in rules.iter().enumerate() {
            let rarest = possible_keys(rule).min_by_key(|key| (uses.get(key), Reverse(key.len())));
            filed.entry(rarest.unwrap_or_default()).or_default().push(position);
        }
        let kind = Some(AhoCorasickKind::ContiguousNFA);
        let keys = AhoCorasick::builder().kind(kind).build(filed.keys()).ok();
        Self { filed: filed.into_values().collect(), keys, rules }
    }

    /// The matching rule of highest precedence, among those that apply.
    pub fn winner(&self, target: &Target, applies: impl Fn(&Rule) -> bool) -> Option<&Rule> {
        let mut found: Vec<usize> = match &self.keys {
            Some(keys) => {
                let hits = keys.find_overlapping_iter(target.as_bytes());
                hits.map(|hit| hit.pattern().as_usize()).collect()
            }
            None => (0..self.filed.len()).collect(),
        };
        found.sort_unstable();
        found.dedup();

        let matches = |position: &usize| {
            let rule = &self.rules[*position];
            applies(rule) && rule.pattern.matches(target)
        };
        let best = found.iter().filter_map(|&key| self.filed[key].iter().copied().find(matches));
        self.rules.get(best.min()?)
    }
}

/// A long piece is cut into several keys, since rules may differ in any part of it.
fn possible_keys(rule: &Rule) -> impl Iterator<Item = &[u8]> {
    rule.pattern.pieces().flat_map(|piece| piece.chunks(MAX_KEY_BYTES))
}

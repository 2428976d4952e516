//! Writes the robots.txt that states a site's `deny` rules.
//!
//! It asks the policy itself, so the order of rules and their exceptions carry over. A path is
//! disallowed only if the real bot is refused there whatever its proof and its trust band.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use strum::VariantArray;

use crate::catalog::{Bot, ControlToken, Obeys};
use crate::policy::{Effect, Rule, Trust, TrustBands};
use crate::{Proof, Request, Site, Status, Verdict};

/// The file for one of the site's hosts.
pub fn generate(site: &Site, host: &str) -> String {
    let rules = site.policy.rules().iter();
    let mut paths: BTreeSet<String> =
        rules.flat_map(|rule| rule.spec.path.iter().cloned().map(String::from)).collect();
    paths.insert("/".into());
    let writer = Writer { site, host, paths };

    let for_all = writer.lines(|request| writer.refuses(&Verdict::default(), None, request));
    let bots = site.catalog.bots().iter();
    let bots: Vec<_> =
        bots.map(|bot| (bot, writer.lines(|it| writer.refuses_bot(bot, it)))).collect();
    let differs = |bot: &Bot, lines: &String| match bot.robots.obeys {
        Obeys::OwnGroup => !lines.is_empty(),
        _ => *lines != for_all,
    };
    let named = bots.iter().filter(|(bot, lines)| differs(bot, lines));
    let named: Vec<_> = named.filter_map(|(bot, _)| bot.robots.tokens.first()).collect();

    // Tokens by their lines, so that bots with the same rules share a group.
    let mut groups = BTreeMap::<String, Vec<&str>>::new();
    let mut unheard = Vec::new();
    for (bot, lines) in &bots {
        // A bot with a fallback token would otherwise follow the group of another.
        let falls_back = bot.robots.tokens.iter().skip(1).any(|token| named.contains(&token));
        let token = bot.robots.tokens.first().filter(|token| is_token(token));
        if let Some(token) = token.filter(|_| differs(bot, lines) || falls_back) {
            groups.entry(lines.clone()).or_default().push(token);
        }
        if differs(bot, lines)
            && !lines.is_empty()
            && (token.is_none() || bot.robots.obeys == Obeys::Never)
        {
            unheard.push(bot.id.as_str());
        }
    }
    for control in site.catalog.control_tokens() {
        let lines = writer.lines(|request| writer.refuses_use(control, request));
        if lines != for_all {
            groups.entry(lines).or_default().push(&control.token);
        }
    }

    let mut file = String::from("# Written by `botauth robots --generate` from the deny rules.\n");
    if !unheard.is_empty() {
        file += &format!("# Only the rules can stop these bots: {}.\n", unheard.join(", "));
    }
    for (lines, tokens) in groups.into_iter().chain([(for_all, vec!["*"])]) {
        file.push('\n');
        file.extend(tokens.iter().map(|token| format!("User-agent: {token}\n")));
        file += if lines.is_empty() { "Allow: /\n" } else { &lines };
    }
    file
}

/// A crawler would read only the start of anything else, which may be another bot's name.
fn is_token(token: &str) -> bool {
    token.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_.".contains(&byte))
}

struct Writer<'a> {
    site: &'a Site,
    host: &'a str,
    /// Every path at which the outcome can change. A path sorts after those above it.
    paths: BTreeSet<String>,
}

impl Writer<'_> {
    /// The lines of one group: one for each path whose outcome differs from that of its parent.
    fn lines(&self, refuses: impl Fn(&Request<'_>) -> bool) -> String {
        let mut outcomes = BTreeMap::<&str, bool>::new();
        let mut lines = String::new();
        for path in &self.paths {
            let (authority, target) = (self.host.as_bytes(), path.as_bytes());
            let refused = refuses(&Request { authority, target, ..Request::default() });
            let mut parents = path.rmatch_indices('/').map(|(at, _)| &path[..at.max(1)]);
            let inherited = parents.find_map(|parent| outcomes.get(parent).copied());
            outcomes.insert(path, refused);
            if refused != inherited.unwrap_or(false) {
                let (verb, path) =
                    (if refused { "Disallow" } else { "Allow" }, path.replace('$', "%24"));
                // A rule covers whole segments, and a robots.txt line any path that starts with it.
                let endings: &[_] = if path == "/" { &[""] } else { &["$", "?", "/"] };
                lines.extend(endings.iter().map(|ending| format!("{verb}: {path}{ending}\n")));
            }
        }
        lines
    }

    fn refuses(
        &self,
        verdict: &Verdict,
        bands: Option<&TrustBands>,
        request: &Request<'_>,
    ) -> bool {
        let rule = self.site.policy.deciding_rule(verdict, bands, request);
        rule.is_some_and(|rule| rule.effect == Effect::Deny)
    }

    fn refuses_bot(&self, bot: &Arc<Bot>, request: &Request<'_>) -> bool {
        let proven = |proof, signer| Verdict::verified(proof, Some(bot.clone()), signer);
        let signed =
            bot.signers.iter().map(|signer| proven(Proof::Signature, Some(signer.clone())));
        let mut verdicts: Vec<_> = signed.collect();
        verdicts.extend((!bot.ranges.is_empty()).then(|| proven(Proof::IpRange, None)));
        verdicts.extend((!bot.dns.is_empty()).then(|| proven(Proof::ReverseDns, None)));
        if verdicts.is_empty() {
            let claim = Some(bot.clone());
            verdicts.push(Verdict { status: Status::Unverified, claim, ..Verdict::default() });
        }
        Trust::VARIANTS.iter().all(|&band| {
            let bands = TrustBands::from([(bot.id.clone(), band)]);
            verdicts.iter().all(|verdict| self.refuses(verdict, Some(&bands), request))
        })
    }

    /// No request carries a control token, so it takes the first rule for its operator and category.
    fn refuses_use(&self, control: &ControlToken, request: &Request<'_>) -> bool {
        let applies = |Rule { spec, .. }: &Rule| {
            let is_operator = |name: &String| name.eq_ignore_ascii_case(&control.operator);
            (spec.operator.is_absent() || spec.operator.iter().any(is_operator))
                && (spec.category.is_absent() || spec.category.contains(&control.category))
                && (spec.status.is_absent() || spec.status.contains(&Status::Verified))
                && spec.bot.is_absent()
                && spec.proof.is_absent()
                && spec.signer.is_absent()
                && spec.trust.is_absent()
        };
        let rule = self.site.policy.covering(request).find(|rule| applies(rule));
        rule.is_some_and(|rule| rule.effect == Effect::Deny)
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;
    use crate::config::from_value;
    use crate::robots::RobotsTxt;

    /// Whether the generated file, read back by the matcher, allows each bot or token each path.
    fn check(rules: Value, expected: &[(&str, &str, bool)]) {
        let config = json!({"hosts": "*", "client_address": "connection", "rules": rules});
        let site = Site::new(from_value(config).unwrap()).unwrap();
        let text = generate(&site, "example.com");
        let file = RobotsTxt::parse(text.as_bytes());
        assert_eq!(file.warnings(), [], "{text}");
        for &(name, path, allowed) in expected {
            let rules = match site.catalog.bot(name) {
                Some(bot) => file.rules_for(&bot.robots.tokens, bot.robots.obeys),
                None => file.rules_for(&[name], Obeys::AllGroups),
            };
            assert_eq!(rules.check(path).allowed, allowed, "{name} {path}\n{text}");
        }
    }

    #[test]
    fn a_category_brings_its_control_tokens_and_keeps_its_exceptions() {
        let rules = json!([
            {"bot": "claudebot", "action": "allow"},
            {"path": "/press", "action": "allow"},
            {"category": "ai-training", "action": "deny"},
        ]);
        check(
            rules,
            &[
                ("gptbot", "/", false),
                ("gptbot", "/press/2026", true),
                ("gptbot", "/pressure", false),
                ("bytespider", "/", false),
                ("Google-Extended", "/", false),
                ("Applebot-Extended", "/press", true),
                ("claudebot", "/", true),
                ("googlebot", "/", true),
            ],
        );
    }

    #[test]
    fn a_fallback_token_spreads_no_ban() {
        check(
            json!([{"bot": "googlebot", "action": "deny"}]),
            &[
                ("googlebot", "/", false),
                ("applebot", "/", true),
                ("googlebot-image", "/", true),
                ("Google-Extended", "/", true),
            ],
        );
    }

    #[test]
    fn a_rule_for_everyone_reaches_the_bots_that_ignore_the_wildcard() {
        let rules =
            json!([{"bot": "bingbot", "action": "allow"}, {"path": "/api", "action": "deny"}]);
        check(
            rules,
            &[
                ("SomeBot", "/api?x", false),
                ("SomeBot", "/apiary", true),
                ("adsbot-google", "/api", false),
                ("bingbot", "/api/v1", true),
            ],
        );
    }

    #[test]
    fn rules_that_a_real_bot_can_pass_state_nothing() {
        let rules = json!([
            {"status": ["spoofed", "invalid"], "action": "deny"},
            {"trust": ["low", "unknown"], "action": "deny"},
            {"host": "other.example", "action": "deny"},
            {"category": "seo", "action": "limit", "per_minute": 1},
        ]);
        check(rules, &[("googlebot", "/", true), ("ahrefsbot", "/", true), ("SomeBot", "/", true)]);
    }
}

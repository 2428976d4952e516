//! Rules that are valid, and probably not what was meant.
//!
//! Each rule is tried on samples of every verdict that the site can reach, through the same code
//! that decides real requests.

use std::collections::BTreeSet;
use std::fmt;
use std::sync::Arc;

use strum::VariantArray;

use super::{Effect, Rule, Trust, TrustBands};
use crate::catalog::{Bot, Category};
use crate::config::Place;
use crate::signature::Signer;
use crate::{Proof, RequestBuf, Site, Status, Verdict};

/// Stands for a `*`. No pattern names it, so only another `*` matches it.
const ANY_LABEL: &str = "_any_";

/// Enough to recognise the kind.
const MAX_BOTS_NAMED: usize = 3;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Warning {
    pub place: Place,
    pub concern: Concern,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Concern {
    /// No request meets all its matchers at once.
    Contradictory,
    /// It needs a proof that none of the bots that it names can give.
    Unprovable,
    /// Its signers are not listed, and `discover` is off.
    UnlistedSigner,
    /// These earlier rules take all that it matches.
    Shadowed(Vec<usize>),
    /// It would refuse `/robots.txt` and nothing else.
    OnlyRobots,
    /// It denies these search crawlers although they are proven.
    RefusesSearch(Vec<String>),
}

pub fn lint(site: &Site) -> Vec<Warning> {
    let samples = Samples::of(site);
    let warning = |rule: &Arc<Rule>| {
        let concern = samples.never_decides(rule).or_else(|| samples.refuses_search(rule))?;
        Some(Warning { place: Place::root().key("rules").index(rule.index), concern })
    };
    site.policy.rules().iter().filter_map(warning).collect()
}

struct Samples<'a> {
    site: &'a Site,
    verdicts: Vec<Verdict>,
    /// Every bot in the same band, for each band that could matter.
    bands: Vec<TrustBands>,
}

impl<'a> Samples<'a> {
    fn of(site: &'a Site) -> Self {
        let bots = site.catalog.bots();
        let nameless = [Status::None, Status::Unavailable, Status::Invalid, Status::Unverified];
        let mut verdicts =
            Vec::from(nameless.map(|status| Verdict { status, ..Verdict::default() }));
        verdicts.extend(bots.iter().flat_map(proven).chain(bots.iter().flat_map(claimed)));
        let stranger = Verdict::verified(Proof::Signature, None, None);
        verdicts.extend(beside_each_claim(site, &stranger));
        verdicts.extend(site.discover.then_some(stranger));
        let bands = if site.policy.uses_trust() { Trust::VARIANTS } else { &[Trust::Unknown] };
        let all_in = |&band| bots.iter().map(|bot| (bot.id.clone(), band)).collect();
        Self { site, verdicts, bands: bands.iter().map(all_in).collect() }
    }

    fn never_decides(&self, rule: &Rule) -> Option<Concern> {
        let (signed, requests) = (self.signed_as_named(rule), requests(rule));
        if signed.is_empty() && !rule.spec.signer.is_absent() {
            return Some(Concern::UnlistedSigner);
        }
        let mut winners = BTreeSet::new();
        for verdict in self.verdicts.iter().chain(&signed) {
            for bands in self.bands.iter().filter(|bands| rule.admits(verdict, Some(bands))) {
                for request in &requests {
                    match self.site.policy.deciding_rule(verdict, Some(bands), &request.view()) {
                        Some(winner) if winner.index == rule.index => return None,
                        winner => winners.insert(winner.map(|winner| winner.index)),
                    };
                }
            }
        }
        Some(match winners.first() {
            None if self.lacks_only_proof(rule) => Concern::Unprovable,
            None => Concern::Contradictory,
            Some(None) if rule.effect != Effect::Allow => Concern::OnlyRobots,
            Some(_) => Concern::Shadowed(winners.into_iter().flatten().collect()),
        })
    }

    /// The verdicts of the signers that a rule names.
    fn signed_as_named(&self, rule: &Rule) -> Vec<Verdict> {
        let verdicts = |signer: &Signer| {
            let listed = self.site.catalog.signer(signer.as_str()).and_then(|(_, listed)| listed);
            let bots = match listed {
                Some(listed) => listed.bots.iter().cloned().map(Some).collect(),
                None => Vec::from_iter(self.site.discover.then_some(None)),
            };
            let signer = Some(signer.clone());
            bots.into_iter()
                .map(move |bot| Verdict::verified(Proof::Signature, bot, signer.clone()))
        };
        let alone: Vec<_> = rule.spec.signer.iter().flat_map(verdicts).collect();
        let beside = alone.iter().flat_map(|signed| beside_each_claim(self.site, signed));
        alone.iter().cloned().chain(beside).collect()
    }

    fn lacks_only_proof(&self, rule: &Rule) -> bool {
        self.site.catalog.bots().iter().any(|bot| {
            let given = |&proof| Verdict::verified(proof, Some(bot.clone()), None);
            let mut verdicts = Proof::VARIANTS.iter().map(given);
            verdicts.any(|it| self.bands.iter().any(|bands| rule.admits(&it, Some(bands))))
        })
    }

    /// A part of the site that is closed to people too is closed on purpose.
    fn refuses_search(&self, rule: &Rule) -> Option<Concern> {
        let refuses = |verdict: &Verdict, request: &RequestBuf| {
            let winner = self.site.policy.deciding_rule(verdict, None, &request.view());
            winner.is_some_and(|it| it.index == rule.index && it.effect == Effect::Deny)
        };
        let mut requests = requests(rule);
        requests.retain(|it| it.target == b"/" || !refuses(&Verdict::default(), it));
        let search = self.site.catalog.bots().iter().filter(|bot| bot.category == Category::Search);
        let refused = search.filter(|bot| {
            proven(bot).any(|it| rule.admits(&it, None) && requests.iter().any(|r| refuses(&it, r)))
        });
        let ids: Vec<_> = refused.map(|bot| bot.id.clone()).collect();
        (!ids.is_empty()).then_some(Concern::RefusesSearch(ids))
    }
}

fn address_proofs(bot: &Bot) -> impl Iterator<Item = Proof> {
    bot.proofs().filter(|&proof| proof != Proof::Signature)
}

fn proven(bot: &Arc<Bot>) -> impl Iterator<Item = Verdict> {
    let signed = bot.signers.iter().map(|signer| (Proof::Signature, Some(signer.clone())));
    let proofs = signed.chain(address_proofs(bot).map(|proof| (proof, None)));
    proofs.map(|(proof, signer)| Verdict::verified(proof, Some(bot.clone()), signer))
}

fn claimed(bot: &Arc<Bot>) -> impl Iterator<Item = Verdict> {
    let refuted = (bot.complete && bot.has_address_method()).then_some(Status::Spoofed);
    let statuses = [Status::Unavailable, Status::Invalid, Status::Unverified].into_iter();
    let claim = |status| Verdict { status, claim: Some(bot.clone()), ..Verdict::default() };
    statuses.chain(refuted).map(claim)
}

/// A signed request whose User-Agent names another bot.
fn beside_each_claim(site: &Site, signed: &Verdict) -> impl Iterator<Item = Verdict> {
    site.catalog.bots().iter().flat_map(move |bot| {
        let proofs = address_proofs(bot).map(Some).chain([None]);
        proofs.map(|claim_proof| Verdict {
            claim: Some(bot.clone()),
            claim_proof,
            ..signed.clone()
        })
    })
}

/// Requests so general that a rule which covers them all covers all that this rule does.
fn requests(rule: &Rule) -> Vec<RequestBuf> {
    let mut hosts: Vec<_> = rule.spec.host.iter().map(|host| host.as_str().to_owned()).collect();
    let deeper = rule.spec.host.iter().filter(|host| host.as_str().starts_with("*."));
    hosts.extend(deeper.map(|host| format!("*.{host}")));
    hosts.extend(rule.spec.host.is_absent().then(|| "*".into()));
    let mut paths: Vec<String> = rule.spec.path.iter().cloned().map(Into::into).collect();
    paths.extend(rule.spec.path.is_absent().then(|| "/".into()));
    let at = |host: &String| {
        let host = host.replace('*', ANY_LABEL);
        paths.iter().map(move |path| RequestBuf::new("GET", &host, path))
    };
    hosts.iter().flat_map(at).collect()
}

impl fmt::Display for Concern {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let why = match self {
            Self::Contradictory => "no request meets all its matchers at once",
            Self::Unprovable => {
                "it needs a proof that no bot it names can give; see `botauth bots`"
            }
            Self::UnlistedSigner => "its signer is not under `bots`, and `discover` is off",
            Self::OnlyRobots => "reading /robots.txt is never refused",
            Self::Shadowed(rules) => {
                let rules: Vec<_> = rules.iter().map(|index| format!("rules[{index}]")).collect();
                &format!("it is shadowed by {}, and the first match wins", rules.join(" and "))
            }
            Self::RefusesSearch(ids) => {
                let (named, more) = ids.split_at(ids.len().min(MAX_BOTS_NAMED));
                write!(f, "refuses verified search crawlers ({}", named.join(", "))?;
                if !more.is_empty() {
                    write!(f, " and {} more", more.len())?;
                }
                return f.write_str("); to stay in search results, allow `category: search` first");
            }
        };
        write!(f, "can never match: {why}")
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;
    use crate::config::from_value;

    fn concerns(rules: Value) -> Vec<(String, Concern)> {
        let config = json!({
            "hosts": "*",
            "client_address": "connection",
            "bots": [{"id": "mute", "user_agents": "MuteBot"}],
            "rules": rules,
        });
        let site = Site::new(from_value(config).unwrap()).unwrap();
        lint(&site).into_iter().map(|it| (it.place.to_string(), it.concern)).collect()
    }

    #[test]
    fn sound_rules_draw_no_warning() {
        let rules = json!([
            {"bot": "google-agent", "proof": "signature", "action": "allow"},
            {"bot": "google-agent", "action": "allow"},
            {"bot": "google-agent", "action": "deny"},
            {"status": ["spoofed", "invalid"], "action": "deny"},
            {"category": "ai-training", "host": "*.*.example.com", "action": "deny"},
            {"category": "ai-training", "host": "*.example.com", "action": "deny"},
            {"category": "seo", "path": "/api", "action": "limit", "per_minute": 1},
            {"category": "seo", "path": ["/api/v1", "/apiary"], "action": "deny"},
            {"trust": "low", "action": "limit", "per_minute": 1},
            {"signer": "https://chatgpt.com", "single_use": true, "action": "allow"},
            {"path": "/agent-api", "action": "deny"},
        ]);
        assert_eq!(concerns(rules), []);
    }

    #[test]
    fn a_rule_that_nothing_meets_says_why() {
        for (mut rule, concern) in [
            (json!({"bot": "gptbot", "category": "search"}), Concern::Contradictory),
            (json!({"status": "spoofed", "proof": "signature"}), Concern::Contradictory),
            (json!({"bot": "mute", "status": "spoofed"}), Concern::Contradictory),
            (json!({"bot": "mute", "action": "allow"}), Concern::Unprovable),
            (json!({"bot": "googlebot", "proof": "signature"}), Concern::Unprovable),
            (json!({"signer": "https://nobody.example"}), Concern::UnlistedSigner),
            (json!({"path": "/robots.txt"}), Concern::OnlyRobots),
        ] {
            rule.as_object_mut().unwrap().entry("action").or_insert("deny".into());
            assert_eq!(concerns(json!([rule])), [("rules[0]".into(), concern)], "{rule}");
        }
    }

    #[test]
    fn rules_can_shadow_another_between_them() {
        let rules = json!([
            {"category": "ai-training", "path": "/a", "action": "deny"},
            {"operator": "OpenAI", "host": "*.example.com", "action": "deny"},
            {"bot": "gptbot", "host": "*.b.example.com", "path": ["/a/b", "/c"], "action": "allow"},
        ]);
        assert_eq!(concerns(rules), [("rules[2]".into(), Concern::Shadowed(vec![0, 1]))]);
    }

    #[test]
    fn refusing_search_is_named_unless_it_is_allowed_first() {
        let (allow, deny) =
            (json!({"category": "search", "action": "allow"}), json!({"action": "deny"}));
        assert_eq!(concerns(json!([allow, deny])), []);
        let by_operator = json!({"operator": "Microsoft", "path": "/blog", "action": "deny"});
        for rule in [deny, by_operator] {
            let found = concerns(json!([rule]));
            let bingbot = "bingbot".to_owned();
            assert!(
                matches!(&found[..], [(_, Concern::RefusesSearch(ids))] if ids.contains(&bingbot))
            );
        }
    }
}

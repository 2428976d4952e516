//! One checked rule, and what it matches.

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use sha2::{Digest, Sha256};

use super::path::Readings;
use super::{RuleAction, RuleSpec, TrustBands};
use crate::catalog::{Bot, Catalog};
use crate::config::{ConfigError, OneOrMany, Place, check_label, suggestion};
use crate::name::{NamePattern, lax_host};
use crate::{Proof, Request, Status, Verdict};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Effect {
    Allow,
    /// Allows each signature once.
    AllowOnce,
    Deny,
    Limit {
        per_minute: u32,
    },
}

#[derive(Debug)]
pub struct Rule {
    /// Its place in `rules`.
    pub index: usize,
    pub spec: RuleSpec,
    pub effect: Effect,
    /// By bot index: whether `bot`, `operator` and `category` all match. Absent if the rule does not
    /// ask who the bot is.
    bots: Option<Vec<bool>>,
    /// The same on every replica, and different for another site or rule that shares the service.
    fingerprint: String,
}

impl Rule {
    pub(super) fn new(
        index: usize,
        spec: RuleSpec,
        catalog: &Catalog,
        hosts: &[NamePattern],
        place: &Place,
    ) -> Result<Self, ConfigError> {
        check_matchers(&spec, catalog, place)?;
        let effect = effect(&spec, place)?;
        let names = |names: &OneOrMany<String>, name: &str| {
            names.is_absent() || names.iter().any(|given| given.eq_ignore_ascii_case(name))
        };
        let selects = |bot: &Bot| {
            names(&spec.bot, &bot.id)
                && names(&spec.operator, &bot.operator)
                && accepts(&spec.category, Some(&bot.category))
        };
        let bots = asks_who(&spec).then(|| catalog.bots().iter().map(|bot| selects(bot)).collect());
        let digest = Sha256::digest(serde_json::to_vec(&(hosts, &spec)).unwrap_or_default());
        Ok(Self { index, effect, bots, fingerprint: URL_SAFE_NO_PAD.encode(&digest[..12]), spec })
    }

    pub fn name(&self) -> Option<&str> {
        self.spec.name.as_deref()
    }

    /// Whether every matcher but `host` and `path` matches.
    pub fn admits(&self, verdict: &Verdict, bands: Option<&TrustBands>) -> bool {
        let subject = match self.bots {
            Some(_) => self.matching_bot(verdict, bands).is_some(),
            None => self.accepts_proof(verdict.proof),
        };
        // People have no identity to count by, and must never wait for the counter store.
        let countable = verdict.status != Status::None || self.spec.action != RuleAction::Limit;
        subject
            && countable
            && accepts(&self.spec.status, Some(&verdict.status))
            && accepts(&self.spec.signer, verdict.signer.as_ref())
    }

    pub(super) fn covers(&self, request: &Request<'_>, path: &Readings<'_>) -> bool {
        let (hosts, paths) = (&self.spec.host, &self.spec.path);
        let raw = || paths.iter().any(|prefix| prefix.covers_raw(path));
        let lax = || paths.iter().any(|prefix| prefix.covers_lax(path));
        let tangled = || paths.iter().any(|prefix| prefix.may_cover_tangled(path));
        let name = || match self.spec.action {
            RuleAction::Allow => request.authority,
            RuleAction::Deny | RuleAction::Limit => lax_host(request.authority),
        };
        (hosts.is_absent() || hosts.iter().any(|host| host.matches(name())))
            && match self.spec.action {
                _ if paths.is_absent() => true,
                RuleAction::Allow => raw() && lax() && path.tangled().is_none(),
                RuleAction::Deny | RuleAction::Limit => raw() || lax() || tangled(),
            }
    }

    /// Whether this is a `limit` that matches only because of a bot's unproven name.
    pub(super) fn limits_a_claim(&self, verdict: &Verdict, bands: Option<&TrustBands>) -> bool {
        self.spec.action == RuleAction::Limit
            && self.bots.is_some()
            && matches!(self.matching_bot(verdict, bands), Some((_, None)))
    }

    /// The counter that a `limit` spends. A claim never shares one with the proven bot.
    pub(crate) fn counter(&self, verdict: &Verdict, bands: Option<&TrustBands>) -> String {
        let (kind, name) = match (self.matching_bot(verdict, bands), &verdict.signer) {
            (Some((bot, Some(_))), _) => ("proven", bot.id.as_str()),
            (Some((bot, None)), _) if self.bots.is_some() => ("claimed", bot.id.as_str()),
            (_, Some(signer)) => ("signer", signer.as_str()),
            (bot, None) => ("claimed", bot.map_or("", |(bot, _)| &bot.id)),
        };
        format!("{}:{kind}:{name}", self.fingerprint)
    }

    fn matching_bot<'v>(
        &self,
        verdict: &'v Verdict,
        bands: Option<&TrustBands>,
    ) -> Option<(&'v Bot, Option<Proof>)> {
        let band =
            |bot: &Bot| bands.and_then(|bands| bands.get(&bot.id)).copied().unwrap_or_default();
        verdict.identities().find(|&(bot, proof)| {
            self.bots.as_ref().is_none_or(|selected| selected[bot.index])
                && (proof.is_some() || self.spec.action != RuleAction::Allow)
                && self.accepts_proof(proof)
                && (self.spec.trust.is_absent() || self.spec.trust.contains(&band(bot)))
        })
    }

    fn accepts_proof(&self, proof: Option<Proof>) -> bool {
        accepts(&self.spec.proof, proof.as_ref())
            && (self.effect != Effect::AllowOnce || proof == Some(Proof::Signature))
    }
}

fn accepts<T: PartialEq>(matcher: &OneOrMany<T>, value: Option<&T>) -> bool {
    matcher.is_absent() || value.is_some_and(|value| matcher.contains(value))
}

fn asks_who(spec: &RuleSpec) -> bool {
    !(spec.bot.is_absent()
        && spec.operator.is_absent()
        && spec.category.is_absent()
        && spec.trust.is_absent())
}

fn check_matchers(spec: &RuleSpec, catalog: &Catalog, place: &Place) -> Result<(), ConfigError> {
    if let Some(name) = &spec.name {
        check_label(name, &place.key("name"))?;
    }
    let written = serde_json::to_value(spec).unwrap_or_default();
    let mut matchers = written.as_object().into_iter().flatten();
    if let Some((key, _)) =
        matchers.find(|(_, values)| values.as_array().is_some_and(Vec::is_empty))
    {
        return Err(place
            .key(key)
            .error("an empty list matches nothing; give a value or leave the key out"));
    }
    let check_known = |key, given: &[String], name: fn(&Bot) -> &str| {
        let known = || catalog.bots().iter().map(|bot| name(bot));
        match given.iter().find(|given| !known().any(|name| name.eq_ignore_ascii_case(given))) {
            Some(given) => Err(place
                .key(key)
                .error(format!("unknown {key} {given:?}{}", suggestion(given, known())))),
            None => Ok(()),
        }
    };
    check_known("bot", &spec.bot, |bot| &bot.id)?;
    check_known("operator", &spec.operator, |bot| &bot.operator)
}

fn effect(spec: &RuleSpec, place: &Place) -> Result<Effect, ConfigError> {
    let error = |key, problem| Err(place.key(key).error(problem));
    let needs_proof = asks_who(spec) || !spec.signer.is_absent() || spec.single_use;
    let unproven = spec.status.iter().any(|&status| status != Status::Verified);
    match (spec.action, spec.per_minute, spec.single_use) {
        (RuleAction::Allow, ..) if needs_proof && unproven => error(
            "status",
            "`allow` matches an identity only when it is proven, since anyone can claim one; \
             the status here can only be `verified`",
        ),
        (RuleAction::Allow, None, false) => Ok(Effect::Allow),
        (RuleAction::Allow, None, true) => Ok(Effect::AllowOnce),
        (RuleAction::Deny, None, false) => Ok(Effect::Deny),
        (RuleAction::Deny | RuleAction::Limit, _, true) => {
            error("single_use", "only `allow` takes this")
        }
        (RuleAction::Allow | RuleAction::Deny, Some(_), _) => {
            error("per_minute", "only `limit` takes this")
        }
        (RuleAction::Limit, None, _) => error("action", "`limit` needs `per_minute`"),
        (RuleAction::Limit, Some(0), _) => {
            error("per_minute", "must be 1 or more; to refuse all, use `deny`")
        }
        (RuleAction::Limit, ..) if spec.status.contains(&Status::None) => {
            error("status", "`limit` counts by bot, so it cannot match `none`")
        }
        (RuleAction::Limit, Some(per_minute), _) => Ok(Effect::Limit { per_minute }),
    }
}

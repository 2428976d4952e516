//! Applies the site's rules to a verdict.

use std::sync::Arc;
use std::time::Duration;

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use sha2::{Digest, Sha256};
use strum::VariantArray;

use super::signatures::Proven;
use super::weigh::Finding;
use super::{Hearing, Pending};
use crate::evidence::Gap;
use crate::evidence::protocol::{CountAnswer, CountKind};
use crate::policy::{Effect, Trust, TrustBands};
use crate::signature::CLOCK_SKEW;
use crate::{Action, Decision, Reason, Request, Site, Verdict};

const LIMIT_WINDOW: Duration = Duration::from_secs(60);

impl Site {
    /// The decision for a request whose [`super::Claims`] are empty. It never needs a lookup.
    pub fn decide_visitor(&self, request: &Request<'_>) -> Decision {
        let verdict = Verdict::default();
        let rule = self.policy.deciding_rule(&verdict, None, request).cloned();
        let denied = rule.as_ref().is_some_and(|rule| rule.effect == Effect::Deny);
        let action = if denied { Action::Deny } else { Action::Allow };
        Decision { verdict, rule, action, dry_run: self.dry_run }
    }
}

/// What the bands might have said of a verdict's bots.
fn possible_bands(verdict: &Verdict) -> impl Iterator<Item = TrustBands> {
    let all_in = |band| verdict.identities().map(|(bot, _)| (bot.id.clone(), band)).collect();
    Trust::VARIANTS.iter().copied().map(all_in)
}

impl Hearing<'_> {
    pub(super) fn trust_bands(&mut self) -> Result<Option<Arc<TrustBands>>, Gap> {
        if self.site.policy.uses_trust() { self.asker.trust_bands() } else { Ok(None) }
    }

    pub(super) fn decide(
        &mut self,
        Finding { mut verdict, signature, otherwise }: Finding,
        bands: Result<Option<Arc<TrustBands>>, Gap>,
    ) -> Result<Decision, Pending> {
        let (policy, request) = (&self.site.policy, self.request);
        let (bands, no_bands) = match bands {
            Ok(bands) => (bands, None),
            Err(_) if verdict.identities().next().is_none() => (None, None),
            Err(Gap::Failed(reason)) => (None, Some(reason)),
            Err(Gap::Pending) => return Err(Pending),
        };
        let admits = |verdict: &Verdict, bands: Option<&TrustBands>| {
            let rule = policy.deciding_rule(verdict, bands, request);
            rule.is_none_or(|rule| rule.effect != Effect::Deny)
        };
        let might_admit = |verdict: &Verdict| match no_bands {
            None => admits(verdict, bands.as_deref()),
            Some(_) => possible_bands(verdict).any(|bands| admits(verdict, Some(&bands))),
        };
        let rule = policy.deciding_rule(&verdict, bands.as_deref(), request);
        let (action, reason) = match (rule.map(|rule| (rule, rule.effect)), &signature) {
            (None | Some((_, Effect::Allow)), _) => (Action::Allow, None),
            // Search engines drop a page that answers 403, and come back to one that answers 503.
            (Some((_, Effect::Deny)), _)
                if otherwise.iter().chain(no_bands.and(Some(&verdict))).any(might_admit) =>
            {
                (Action::Defer, no_bands)
            }
            (Some((_, Effect::Deny)), _) | (Some((_, Effect::AllowOnce)), None) => {
                (Action::Deny, None)
            }
            (Some((_, Effect::AllowOnce)), Some(signature)) => self.use_once(signature)?,
            (Some((rule, Effect::Limit { per_minute })), _) => {
                self.limit(rule.counter(&verdict, bands.as_deref()), per_minute)?
            }
        };
        reason.into_iter().for_each(|reason| verdict.reasons.insert(reason));
        Ok(Decision { verdict, rule: rule.cloned(), action, dry_run: self.site.dry_run })
    }

    /// Without the counter store the request is allowed: a limit is a courtesy, not a lock.
    fn limit(
        &mut self,
        counter: String,
        per_minute: u32,
    ) -> Result<(Action, Option<Reason>), Pending> {
        match self.asker.count(counter, per_minute, LIMIT_WINDOW, CountKind::Limit) {
            Ok(CountAnswer::Within) => Ok((Action::Allow, None)),
            Ok(CountAnswer::Exceeded { retry_in_ms }) => {
                let retry_in = Duration::from_millis(retry_in_ms).min(LIMIT_WINDOW);
                Ok((Action::Limit { retry_in }, Some(Reason::RateLimited)))
            }
            Err(Gap::Failed(reason)) => Ok((Action::Allow, Some(reason))),
            Err(Gap::Pending) => Err(Pending),
        }
    }

    /// A use is remembered by signer and base, since anyone can turn one valid ECDSA signature into
    /// another. It is remembered while any replica's clock could still accept the signature.
    fn use_once(&mut self, signature: &Proven) -> Result<(Action, Option<Reason>), Pending> {
        let signer = Sha256::new_with_prefix(signature.identity.signer.as_str());
        let key = URL_SAFE_NO_PAD
            .encode(signer.chain_update("\n").chain_update(&signature.base).finalize());
        let window = (signature.expires + CLOCK_SKEW * 2).since(self.now);
        match self.asker.count(key, 1, window, CountKind::SingleUse) {
            Ok(CountAnswer::Within) => Ok((Action::Allow, None)),
            // A new signature is welcome at once.
            Ok(CountAnswer::Exceeded { .. }) => {
                Ok((Action::Limit { retry_in: Duration::ZERO }, Some(Reason::SignatureReplayed)))
            }
            Err(Gap::Failed(reason)) => Ok((Action::Defer, Some(reason))),
            Err(Gap::Pending) => Err(Pending),
        }
    }
}

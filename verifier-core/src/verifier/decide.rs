//! Applies the site's rules to a verdict.

use std::time::Duration;

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use sha2::{Digest, Sha256};

use super::signatures::Proven;
use super::weigh::Finding;
use super::{Hearing, Pending};
use crate::evidence::Gap;
use crate::evidence::protocol::{CountAnswer, CountKind};
use crate::policy::Effect;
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

impl Hearing<'_> {
    pub(super) fn decide(&mut self, finding: Finding) -> Result<Decision, Pending> {
        let Finding { mut verdict, signature, otherwise } = finding;
        let (policy, request) = (&self.site.policy, self.request);
        let bands = match policy.uses_trust() && verdict.identities().next().is_some() {
            true => self.asker.trust_bands().map_err(|_| Pending)?,
            false => None,
        };
        let rule_for = |verdict: &Verdict| policy.deciding_rule(verdict, bands.as_deref(), request);
        let let_in = |verdict| rule_for(verdict).is_none_or(|rule| rule.effect != Effect::Deny);
        let rule = rule_for(&verdict);
        let (action, reason) = match (rule.map(|rule| (rule, rule.effect)), &signature) {
            (None | Some((_, Effect::Allow)), _) => (Action::Allow, None),
            // Search engines drop a page that answers 403, and come back to one that answers 503.
            (Some((_, Effect::Deny)), _) if otherwise.iter().any(let_in) => (Action::Defer, None),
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

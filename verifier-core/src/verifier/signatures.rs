//! Judges a request's signatures: the first that verifies wins.

use std::sync::Arc;

use super::{Claims, Event, Hearing};
use crate::catalog::{Bot, ListedSigner};
use crate::evidence::Gap;
use crate::key::{Algorithm, KeyError, KeySet};
use crate::signature::{Signature, SignatureFields, Signer};
use crate::verdict::Reasons;
use crate::{Reason, Status, Timestamp};

/// A directory may give one `kid` to an old and a new key. More would let it multiply our work.
const MAX_KEYS_TRIED: usize = 2;

/// A signer, and the bot that it stands for.
#[derive(Clone)]
pub(super) struct Identity {
    pub signer: Signer,
    pub bot: Option<Arc<Bot>>,
}

/// Only a signature that has verified makes one of these.
pub(super) struct Proven {
    pub identity: Identity,
    pub base: String,
    pub expires: Timestamp,
}

#[derive(Default)]
pub(super) struct Unproven {
    pub reasons: Reasons,
    /// The bot of the first listed signer that was named.
    pub claim: Option<Arc<Bot>>,
    /// The signers whose keys could not be had.
    pub undecided: Vec<Identity>,
    /// A key set is on its way.
    pub pending: bool,
}

impl Hearing<'_> {
    pub(super) fn judge_signatures(&mut self, claims: &Claims) -> Result<Proven, Unproven> {
        let mut unproven = Unproven::default();
        let Some(fields) = claims.signed.then(|| SignatureFields::of(self.request)).flatten()
        else {
            return Err(unproven);
        };
        let (agents, catalog) = (fields.agents(), &self.site.catalog);
        let proven = fields.with_ours(|signatures| {
            for signature in signatures {
                let credited = signature
                    .as_ref()
                    .ok()
                    .and_then(|it| agents.credited(it, |url| catalog.signer(url)));
                let result =
                    signature.map_err(Gap::from).and_then(|it| self.check(&it, credited.as_ref()));
                let identity = credited
                    .map(|(signer, listed)| Identity { signer, bot: bot_of(listed, claims) });
                match (result, identity) {
                    // An earlier signature that is still pending would come first.
                    (Ok((base, expires)), Some(identity)) if !unproven.pending => {
                        self.note(|| Event::SignatureJudged(Ok(())));
                        return Some(Proven { identity, base, expires });
                    }
                    (Ok(_) | Err(Gap::Pending), _) => unproven.pending = true,
                    (Err(Gap::Failed(reason)), identity) => {
                        self.note(|| Event::SignatureJudged(Err(reason)));
                        unproven.reasons.insert(reason);
                        unproven.claim =
                            unproven.claim.take().or_else(|| identity.as_ref()?.bot.clone());
                        unproven.undecided.extend(
                            identity.filter(|_| reason.status() == Some(Status::Unavailable)),
                        );
                    }
                }
            }
            None
        });
        proven.ok_or_else(|| {
            if unproven.claim.is_none() && !unproven.reasons.is_empty() {
                unproven.claim =
                    agents.urls().find_map(|(_, url)| bot_of(catalog.signer(url)?.1, claims));
            }
            unproven
        })
    }

    /// All that can be told from the request alone comes first, so that junk causes no lookup.
    fn check(
        &mut self,
        signature: &Signature<'_>,
        credited: Option<&(Signer, Option<&ListedSigner>)>,
    ) -> Result<(String, Timestamp), Gap> {
        self.note(|| Event::Signature {
            label: signature.label.into(),
            signer: credited.map(|(signer, _)| signer.clone()),
            listed: credited.is_some_and(|(_, listed)| listed.is_some()),
        });
        let (value, parameters) = (signature.value?, signature.parameters()?);
        self.note(|| Event::Parameters {
            key_id: parameters.key_id.into(),
            algorithm: parameters.algorithm.map(Into::into),
            created: parameters.created,
            expires: parameters.expires,
        });
        let base =
            signature.base(self.request).inspect(|base| self.note(|| Event::Base(base.clone())));
        parameters.check_time(self.now)?;
        let base = base?;
        parameters.check_lifetime()?;
        let algorithm = parameters.algorithm()?;
        if !self.site.serves(self.request.authority) {
            return Err(Reason::HostNotListed.into());
        }
        let (signer, listed) = credited.ok_or(Reason::AgentMissing)?;
        if listed.is_none() && !self.site.discover {
            return Err(Reason::SignerNotListed.into());
        }
        let keys = self.asker.key_set(signer, *listed, parameters.key_id)?;
        self.verify(
            (&keys, parameters.key_id, algorithm),
            (base.as_bytes(), value),
            listed.is_none(),
        )?;
        Ok((base, parameters.expires))
    }

    fn verify(
        &mut self,
        (keys, key_id, named): (&KeySet, &str, Option<Algorithm>),
        signed: (&[u8], &[u8]),
        discovered: bool,
    ) -> Result<(), Reason> {
        let (mut reasons, mut tried) = (Reasons::default(), 0);
        for key in keys.named(key_id) {
            self.note(|| Event::Key(key.clone()));
            reasons.insert(match key {
                Err(KeyError::UnsupportedType | KeyError::UnsupportedAlgorithm) => {
                    Reason::AlgorithmUnsupported
                }
                Err(_) => Reason::KeyRefused,
                Ok(key) if !key.is_valid_at(self.now) => Reason::KeyOutOfDate,
                Ok(key) if named.is_some_and(|it| !key.algorithms().contains(&it)) => {
                    Reason::AlgorithmMismatch
                }
                Ok(_) if tried == MAX_KEYS_TRIED => break,
                Ok(key) => {
                    let algorithms = named.as_ref().map_or(key.algorithms(), std::slice::from_ref);
                    let verifies = |&it: &Algorithm| {
                        self.checker.verifies((key, it), signed, discovered, self.now)
                    };
                    if algorithms.iter().any(verifies) {
                        return Ok(());
                    }
                    tried += 1;
                    Reason::SignatureMismatch
                }
            });
        }
        Err(reasons.iter().next().unwrap_or(Reason::KeyUnknown))
    }
}

/// Among several bots that list one signer, the User-Agent picks.
fn bot_of(listed: Option<&ListedSigner>, claims: &Claims) -> Option<Arc<Bot>> {
    let bots = &listed?.bots;
    let mut named = claims.named.iter().map(|claim| &claim.bot);
    named.find(|bot| bots.iter().any(|it| it.index == bot.index)).or(bots.first()).cloned()
}

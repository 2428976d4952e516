//! Weighs the signature and the address together into a verdict.

use super::address::Standing;
use super::signatures::{Identity, Proven, Unproven};
use super::{Claims, Hearing, Pending};
use crate::catalog::Claim;
use crate::{Proof, Reason, Status, Verdict};

pub(super) struct Finding {
    pub verdict: Verdict,
    /// The signature that the verdict rests on.
    pub signature: Option<Proven>,
    /// The verdicts that the request might have got, had all the evidence been available.
    pub otherwise: Vec<Verdict>,
}

impl Hearing<'_> {
    pub(super) fn weigh(&mut self, claims: &Claims) -> Result<Finding, Pending> {
        match self.judge_signatures(claims) {
            Ok(signature) => self.weigh_signed(signature, claims),
            Err(unproven) => self.weigh_unsigned(unproven, claims.named.first()),
        }
    }

    /// A valid signature proves its signer, whatever the address. It does not prove the User-Agent:
    /// any other bot named there stays a claim, which the address may refute.
    fn weigh_signed(&mut self, signature: Proven, claims: &Claims) -> Result<Finding, Pending> {
        let (mut verdict, mut otherwise) = (signed_by(signature.identity.clone()), Vec::new());
        let is_other = |claim: &&Claim| !claim.bot.signers.contains(&signature.identity.signer);
        for claim in claims.named.iter().filter(is_other) {
            let is_first = verdict.claim.is_none();
            verdict.claim.get_or_insert_with(|| claim.bot.clone());
            match self.judge_address(claim)? {
                Standing::Unproven(status @ Status::Spoofed, reasons) => {
                    let claim = Some(claim.bot.clone());
                    let verdict = Verdict { status, claim, reasons, ..Verdict::default() };
                    return Ok(Finding { verdict, signature: None, otherwise: Vec::new() });
                }
                _ if !is_first => {}
                Standing::Proven(proof) => verdict.claim_proof = Some(proof),
                Standing::Unproven(status, reasons) => {
                    let with = |proof| Verdict { claim_proof: Some(proof), ..verdict.clone() };
                    otherwise.extend(untried(claim, status).map(with));
                    verdict.reasons = reasons;
                }
            }
        }
        Ok(Finding { verdict, signature: Some(signature), otherwise })
    }

    /// A failed signature earns nothing, and the address check stands alone.
    fn weigh_unsigned(
        &mut self,
        signatures: Unproven,
        claim: Option<&Claim>,
    ) -> Result<Finding, Pending> {
        // This runs while keys are still on their way, so that a dead directory cannot use up the
        // time that the address needs.
        let standing = claim.map(|claim| Ok((claim, self.judge_address(claim)?))).transpose()?;
        if signatures.pending {
            return Err(Pending);
        }
        let reasons = signatures.reasons;
        let status = reasons.iter().filter_map(Reason::status).min().unwrap_or_default();
        let mut otherwise: Vec<_> = signatures.undecided.into_iter().map(signed_by).collect();
        let verdict = match standing {
            None => Verdict { status, claim: signatures.claim, reasons, ..Verdict::default() },
            Some((claim, Standing::Proven(proof))) => {
                Verdict { reasons, ..from_address(claim, proof) }
            }
            Some((claim, Standing::Unproven(by_address, why))) => {
                otherwise
                    .extend(untried(claim, by_address).map(|proof| from_address(claim, proof)));
                let (status, reasons) = (status.min(by_address), reasons.union(why));
                Verdict { status, claim: Some(claim.bot.clone()), reasons, ..Verdict::default() }
            }
        };
        Ok(Finding { verdict, signature: None, otherwise })
    }
}

fn signed_by(Identity { signer, bot }: Identity) -> Verdict {
    Verdict::verified(Proof::Signature, bot, Some(signer))
}

fn from_address(claim: &Claim, proof: Proof) -> Verdict {
    Verdict::verified(proof, Some(claim.bot.clone()), None)
}

/// The proofs that the address might have given, if its check ended in `unavailable`.
fn untried(claim: &Claim, status: Status) -> impl Iterator<Item = Proof> {
    let methods = [
        (Proof::IpRange, claim.bot.ranges.is_empty()),
        (Proof::ReverseDns, claim.bot.dns.is_empty()),
    ];
    let open =
        methods.into_iter().filter(move |&(_, absent)| !absent && status == Status::Unavailable);
    open.map(|(proof, _)| proof)
}

//! Judges a claim by the client's address. The claim selects the evidence.

use std::net::IpAddr;

use super::{Event, Hearing, Pending};
use crate::catalog::{Bot, Claim};
use crate::evidence::Gap;
use crate::evidence::protocol::DnsFinding;
use crate::verdict::Reasons;
use crate::{Proof, Reason, Status};

pub(super) enum Standing {
    Proven(Proof),
    Unproven(Status, Reasons),
}

/// The answers of the methods that did not verify.
#[derive(Default)]
struct Misses {
    noes: Reasons,
    failures: Reasons,
    pending: bool,
}

impl Misses {
    /// Passes a hit through, and records anything else.
    fn is_hit(&mut self, answer: Result<bool, Gap>, no: Reason) -> bool {
        match answer {
            Ok(true) => return true,
            Ok(false) => self.noes.insert(no),
            Err(Gap::Failed(reason)) => self.failures.insert(reason),
            Err(Gap::Pending) => self.pending = true,
        }
        false
    }
}

impl Hearing<'_> {
    pub(super) fn judge_address(&mut self, claim: &Claim) -> Result<Standing, Pending> {
        let unproven = |reasons: Reasons| {
            let status = reasons.iter().filter_map(Reason::status).min();
            Ok(Standing::Unproven(status.unwrap_or(Status::Unverified), reasons))
        };
        self.note(|| Event::Address(claim.bot.clone()));
        if !claim.bot.has_address_method() {
            return unproven(Reason::NoMethod.into());
        }
        let client = match self.peer.judged(self.site.client_address) {
            Ok(client) => client,
            Err(reason) => return unproven(reason.into()),
        };
        let mut misses = Misses::default();
        if let Some(proof) = self.prove(&claim.bot, client.address, &mut misses) {
            return Ok(Standing::Proven(proof));
        }
        match client.doubt {
            _ if misses.pending => Err(Pending),
            _ if !misses.failures.is_empty() => unproven(misses.failures),
            Some(doubt) => unproven(doubt.into()),
            None if claim.refutable => unproven(misses.noes),
            None => unproven(Reason::MethodsIncomplete.into()),
        }
    }

    fn prove(&mut self, bot: &Bot, address: IpAddr, misses: &mut Misses) -> Option<Proof> {
        if let Some(fixed) = &bot.fixed_ranges {
            let holds = fixed.contains(address);
            self.note(|| Event::Ranges { url: None, holds: Ok(holds) });
            if misses.is_hit(Ok(holds), Reason::AddressNotInRanges) {
                return Some(Proof::IpRange);
            }
        }
        for &list in &bot.lists {
            let (holds, urls) = (self.asker.list_has(list, address), self.site.catalog.lists());
            if let Some(holds) = settled(holds) {
                self.note(|| Event::Ranges { url: Some(urls[list].clone()), holds });
            }
            if misses.is_hit(holds, Reason::AddressNotInRanges) {
                return Some(Proof::IpRange);
            }
        }
        // A list that is on its way may spare the DNS queries, but must not use up all the time.
        let lists_first =
            misses.pending && !self.impatient && !self.asker.holds_confirmation(bot, address);
        if bot.dns.is_empty() || lists_first {
            return None;
        }
        let finding = self.asker.dns(bot, address);
        let confirms = finding.as_ref().map(|it| *it != DnsFinding::Refuted).map_err(|gap| *gap);
        if let Some(finding) = settled(finding) {
            self.note(|| Event::Dns(finding));
        }
        misses.is_hit(confirms, Reason::DnsNotConfirmed).then_some(Proof::ReverseDns)
    }
}

fn settled<T>(answer: Result<T, Gap>) -> Option<Result<T, Reason>> {
    match answer {
        Ok(value) => Some(Ok(value)),
        Err(Gap::Failed(reason)) => Some(Err(reason)),
        Err(Gap::Pending) => None,
    }
}

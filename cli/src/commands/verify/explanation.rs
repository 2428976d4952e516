//! The core's events, gathered by signature. This is what `--json` prints.

use std::path::Path;

use botauth_core::evidence::protocol::DnsFinding;
use botauth_core::signature::Signer;
use botauth_core::verdict::Labels;
use botauth_core::verifier::Event;
use botauth_core::{Decision, Inquiry, Reason, Site, Timestamp};
use botauth_keys::Judge;
use serde::Serialize;

use crate::input;

#[derive(Serialize)]
pub struct Explanation<'a> {
    #[serde(flatten)]
    pub labels: Labels<'a>,
    /// Unix seconds, as are the other times.
    pub at: u64,
    /// The bots that the User-Agent names.
    pub named: Vec<&'a str>,
    pub signatures: Vec<SignatureSteps<'a>>,
    pub address_check: Option<AddressSteps<'a>>,
    pub failed_lookups: Vec<FailedLookup>,
    pub rule_index: Option<usize>,
    pub reasons: Vec<Advice>,
}

#[derive(Default, Serialize)]
pub struct SignatureSteps<'a> {
    /// An unreadable signature has none.
    pub label: Option<&'a str>,
    pub signer: Option<&'a Signer>,
    pub listed: bool,
    pub key_id: Option<&'a str>,
    pub algorithm: Option<&'a str>,
    pub created: Option<u64>,
    pub expires: Option<u64>,
    pub base: Option<&'a str>,
    /// The keys that `key_id` names, as they were tried.
    pub keys: Vec<TriedKey<'a>>,
    pub key_source: Option<String>,
    pub verified: bool,
    pub reason: Option<Reason>,
}

#[derive(Serialize)]
#[serde(untagged)]
pub enum TriedKey<'a> {
    Usable { thumbprint: &'a str, algorithms: Vec<&'static str> },
    Refused { refused: String },
}

#[derive(Serialize)]
pub struct AddressSteps<'a> {
    pub bot: &'a str,
    pub methods: Vec<Method<'a>>,
}

#[derive(Serialize)]
pub struct Method<'a> {
    /// `ranges` or `dns`.
    pub method: &'static str,
    /// A list's URL, or the DNS patterns. Fixed ranges have none.
    pub source: Option<String>,
    /// Whether it holds the address. Unknown if it failed.
    pub holds: Option<bool>,
    pub name: Option<&'a str>,
    pub reason: Option<Reason>,
}

#[derive(Serialize)]
pub struct FailedLookup {
    pub subject: String,
    pub cause: String,
}

#[derive(Serialize)]
pub struct Advice {
    pub code: Reason,
    pub meaning: &'static str,
    pub remedy: &'static str,
}

impl<'a> Explanation<'a> {
    pub fn new(
        judge: &Judge,
        inquiry: &'a Inquiry,
        decision: &'a Decision,
        at: Timestamp,
        key_file: Option<&Path>,
    ) -> Self {
        let mut signatures = signatures(inquiry.events());
        for signature in &mut signatures {
            signature.key_source = signature.key_source(judge.site(), key_file);
        }
        // The verdict leaves out a signature that failed before another verified.
        let mut reasons = decision.verdict.reasons;
        signatures.iter().filter_map(|it| it.reason).for_each(|reason| reasons.insert(reason));
        let advice = |code: Reason| Advice { code, meaning: code.meaning(), remedy: code.remedy() };
        let failures = judge.failures().into_iter();
        Self {
            labels: decision.labels(inquiry.peer().address()),
            at: at.as_secs(),
            named: inquiry.claims().named.iter().map(|claim| claim.bot.id.as_str()).collect(),
            signatures,
            address_check: address_check(inquiry.events()),
            failed_lookups: failures
                .map(|it| FailedLookup { subject: it.subject, cause: it.cause })
                .collect(),
            rule_index: decision.rule.as_ref().map(|rule| rule.index),
            reasons: reasons.iter().map(advice).collect(),
        }
    }
}

impl SignatureSteps<'_> {
    /// Nothing, unless the check got as far as a key set.
    fn key_source(&self, site: &Site, key_file: Option<&Path>) -> Option<String> {
        if self.keys.is_empty() && self.reason != Some(Reason::KeyUnknown) {
            return None;
        }
        let (signer, listed) = site.catalog.signer(self.signer?.as_str())?;
        Some(match listed.is_some_and(|listed| listed.pinned.is_some()) {
            true => "the config's pinned keys".into(),
            false => key_file.map_or(signer.to_string(), input::name),
        })
    }
}

fn signatures(events: &[Event]) -> Vec<SignatureSteps<'_>> {
    let (mut judged, mut steps) = (Vec::new(), SignatureSteps::default());
    for event in events {
        match event {
            Event::Signature { label, signer, listed } => {
                (steps.label, steps.signer, steps.listed) =
                    (Some(label.as_str()), signer.as_ref(), *listed);
            }
            Event::Parameters { key_id, algorithm, created, expires } => {
                (steps.key_id, steps.algorithm) = (Some(key_id.as_str()), algorithm.as_deref());
                (steps.created, steps.expires) = (Some(created.as_secs()), Some(expires.as_secs()));
            }
            Event::Base(base) => steps.base = Some(base),
            Event::Key(Ok(key)) => steps.keys.push(TriedKey::Usable {
                thumbprint: key.thumbprint(),
                algorithms: key.algorithms().iter().map(Into::into).collect(),
            }),
            Event::Key(Err(why)) => steps.keys.push(TriedKey::Refused { refused: why.to_string() }),
            Event::SignatureJudged(result) => {
                (steps.verified, steps.reason) = (result.is_ok(), result.err());
                judged.push(std::mem::take(&mut steps));
            }
            Event::Address(_) | Event::Ranges { .. } | Event::Dns(_) => {}
        }
    }
    judged
}

fn address_check(events: &[Event]) -> Option<AddressSteps<'_>> {
    let bot = events.iter().find_map(|event| match event {
        Event::Address(bot) => Some(bot),
        _ => None,
    })?;
    let patterns = bot.dns.iter().map(|pattern| pattern.as_str()).collect::<Vec<_>>().join(", ");
    let method = |method, source, holds: Result<bool, Reason>, name| {
        Some(Method { method, source, holds: holds.ok(), name, reason: holds.err() })
    };
    let dns = |holds, name| method("dns", Some(patterns.clone()), holds, name);
    let methods = events.iter().filter_map(|event| match event {
        Event::Ranges { url, holds } => method("ranges", url.clone(), *holds, None),
        Event::Dns(Ok(DnsFinding::Confirmed(name))) => dns(Ok(true), Some(name.as_str())),
        Event::Dns(Ok(DnsFinding::Refuted)) => dns(Ok(false), None),
        Event::Dns(Err(reason)) => dns(Err(*reason), None),
        _ => None,
    });
    Some(AddressSteps { bot: &bot.id, methods: methods.collect() })
}

//! A decision as headers and as JSON. No text of the request gets into either, except the URL of a
//! signer that has been proven.

use std::borrow::Cow;
use std::net::IpAddr;

use serde::Serialize;

use super::{Action, Decision, Status};

const PREFIX: &[u8] = b"x-botauth-";

/// Whether an origin could take this header for one of ours. PHP and CGI read any punctuation in a
/// name as the same character.
pub fn is_our_header(name: &[u8]) -> bool {
    let same = |(ours, theirs): (&u8, &u8)| match ours {
        b'-' => !theirs.is_ascii_alphanumeric(),
        _ => ours.eq_ignore_ascii_case(theirs),
    };
    name.len() >= PREFIX.len() && PREFIX.iter().zip(name).all(same)
}

/// The keys are the headers' names without their prefix.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Labels<'a> {
    pub status: &'static str,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub proof: Option<&'static str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub bot: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub category: Option<&'static str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub signer: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub claim: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<Cow<'static, str>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub rule: Option<&'a str>,
    /// Anything but `allow`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub action: Option<&'static str>,
    /// The address that was judged. It has no header.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub address: Option<IpAddr>,
}

impl Decision {
    pub fn labels(&self, address: Option<IpAddr>) -> Labels<'_> {
        let verdict = &self.verdict;
        Labels {
            status: verdict.status.into(),
            proof: verdict.proof.map(Into::into),
            bot: verdict.bot.as_ref().map(|bot| bot.id.as_str()),
            category: verdict.bot.as_ref().map(|bot| bot.category.into()),
            signer: verdict.signer.as_ref().map(|signer| signer.as_str()),
            claim: verdict.claim.as_ref().map(|bot| bot.id.as_str()),
            reason: verdict.reasons.codes(),
            rule: self.rule.as_ref().and_then(|rule| rule.name()),
            action: (self.action != Action::Allow).then(|| self.action_name()),
            address,
        }
    }
}

impl Labels<'_> {
    /// Every header that botauth sets on a request.
    pub const HEADERS: [&'static str; 9] = [
        "x-botauth-status",
        "x-botauth-proof",
        "x-botauth-bot",
        "x-botauth-category",
        "x-botauth-signer",
        "x-botauth-claim",
        "x-botauth-reason",
        "x-botauth-rule",
        "x-botauth-action",
    ];

    /// The headers for a request that goes on to the origin.
    pub fn headers(&self) -> impl Iterator<Item = (&'static str, &str)> {
        let status = Some(self.status).filter(|&status| status != <&str>::from(Status::None));
        let Self { proof, bot, category, signer, claim, rule, action, .. } = *self;
        let values =
            [status, proof, bot, category, signer, claim, self.reason.as_deref(), rule, action];
        Self::HEADERS.into_iter().zip(values).filter_map(|(name, value)| Some((name, value?)))
    }
}

//! Reads `Signature-Input` and `Signature`, and holds each signature to the Web Bot Auth profile.

use std::borrow::Cow;

use sfv::BareItemFromInput;

use super::structured::{Dictionary, Item, Member, Params, as_str, parse_dictionary};
use super::{Agents, CLOCK_SKEW, MAX_JUDGED, MAX_LIFETIME, TAG, base};
use crate::key::Algorithm;
use crate::{Reason, Request, Timestamp};

/// The three signature headers of a request, each with its lines joined.
pub struct SignatureFields<'a> {
    input: Option<Cow<'a, [u8]>>,
    value: Option<Cow<'a, [u8]>>,
    agent: Option<Cow<'a, [u8]>>,
}

impl<'a> SignatureFields<'a> {
    /// `None` if the request carries no signature of any kind.
    pub fn of(request: &Request<'a>) -> Option<Self> {
        let (input, value) = (request.field("signature-input"), request.field("signature"));
        let is_signed = input.is_some() || value.is_some();
        is_signed.then(|| Self { input, value, agent: request.field("signature-agent") })
    }

    pub fn agents(&self) -> Agents<'_> {
        Agents::parse(self.agent.as_deref())
    }

    /// Calls `judge` with the signatures that are ours: those with our tag, and unreadable ones
    /// beside a `Signature-Agent`.
    pub fn with_ours<T>(
        &self,
        judge: impl FnOnce(&mut dyn Iterator<Item = Result<Signature<'_>, Reason>>) -> T,
    ) -> T {
        self.with_all(|all| {
            let ours = all.filter(|signature| match signature {
                Ok(signature) => signature.text("tag") == Some(TAG),
                Err(_) => self.agent.is_some(),
            });
            judge(&mut ours.take(MAX_JUDGED))
        })
    }

    /// Calls `judge` with every signature, whatever its tag.
    pub fn with_all<T>(
        &self,
        judge: impl FnOnce(&mut dyn Iterator<Item = Result<Signature<'_>, Reason>>) -> T,
    ) -> T {
        let inputs = match read(&self.input) {
            Ok(inputs) => inputs,
            Err(reason) => return judge(&mut std::iter::once(Err(reason))),
        };
        let values = read(&self.value);
        judge(&mut inputs.iter().map(|(label, member)| {
            let Member::List(components, params) = member else {
                return Err(Reason::SignatureMalformed);
            };
            let label = label.as_str();
            let value = match values.as_ref().map(|values| values.get(label)) {
                Ok(Some(Member::Item(Item {
                    value: BareItemFromInput::ByteSequence(bytes),
                    ..
                }))) => Ok(&bytes[..]),
                Ok(_) => Err(Reason::SignatureMalformed),
                Err(&reason) => Err(reason),
            };
            Ok(Signature { label, components, params, value })
        }))
    }
}

fn read<'a>(field: &'a Option<Cow<'_, [u8]>>) -> Result<Dictionary<'a>, Reason> {
    let field = field.as_deref().filter(|field| !field.is_empty());
    parse_dictionary(field.ok_or(Reason::SignatureMalformed)?)
}

/// One member of `Signature-Input`, with its value from `Signature`.
pub struct Signature<'a> {
    pub label: &'a str,
    pub value: Result<&'a [u8], Reason>,
    pub(super) components: &'a [Item<'a>],
    pub(super) params: &'a Params<'a>,
}

/// The parameters that Web Bot Auth requires, and `alg`.
#[derive(Clone, Copy, Debug)]
pub struct Parameters<'a> {
    pub created: Timestamp,
    pub expires: Timestamp,
    pub key_id: &'a str,
    pub algorithm: Option<&'a str>,
}

impl<'a> Signature<'a> {
    /// The parameters, if the signature has the shape that Web Bot Auth requires.
    pub fn parameters(&self) -> Result<Parameters<'a>, Reason> {
        let required = |name| self.params.get(name).ok_or(Reason::ParameterMissing);
        let text = |value| as_str(value).ok_or(Reason::SignatureMalformed);
        let time = |name| {
            let secs = required(name)?.as_integer().and_then(|secs| u64::try_from(secs).ok());
            secs.map(Timestamp::from_secs).ok_or(Reason::SignatureMalformed)
        };
        let parameters = Parameters {
            created: time("created")?,
            expires: time("expires")?,
            key_id: text(required("keyid")?)?,
            algorithm: self.params.get("alg").map(text).transpose()?,
        };
        let binds_site =
            |item: &Item<'_>| matches!(item.as_str(), Some("@authority" | "@target-uri"));
        self.components.iter().any(binds_site).then_some(parameters).ok_or(Reason::TargetNotCovered)
    }

    /// A parameter whose value is a string.
    pub fn text(&self, name: &str) -> Option<&'a str> {
        self.params.get(name).and_then(as_str)
    }

    /// The text that was signed, if the request is as it was then.
    pub fn base(&self, request: &Request<'_>) -> Result<String, Reason> {
        base::build(self, request)
    }
}

impl Parameters<'_> {
    pub fn check_time(&self, now: Timestamp) -> Result<(), Reason> {
        if self.expires < self.created {
            Err(Reason::ExpiresBeforeCreated)
        } else if self.expires + CLOCK_SKEW < now {
            Err(Reason::SignatureExpired)
        } else if now + CLOCK_SKEW < self.created {
            Err(Reason::SignatureNotYetValid)
        } else {
            Ok(())
        }
    }

    pub fn check_lifetime(&self) -> Result<(), Reason> {
        (self.expires.since(self.created) <= MAX_LIFETIME)
            .then_some(())
            .ok_or(Reason::LifetimeTooLong)
    }

    /// The algorithm that the signature names, if it names one.
    pub fn algorithm(&self) -> Result<Option<Algorithm>, Reason> {
        self.algorithm.map(str::parse).transpose().map_err(|_| Reason::AlgorithmUnsupported)
    }
}

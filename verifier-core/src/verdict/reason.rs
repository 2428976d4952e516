//! Why something failed: stable codes, each with its meaning and its remedy.

use std::borrow::Cow;

use serde::{Deserialize, Serialize};
use strum::{EnumMessage, VariantArray};

use super::Status;

/// A variant's `message` is its meaning, and its `detailed_message` its remedy.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    Serialize,
    Deserialize,
    strum::Display,
    strum::EnumString,
    strum::IntoStaticStr,
    EnumMessage,
    VariantArray,
)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Reason {
    #[strum(
        message = "`Signature-Input` or `Signature` is not well formed, or a label is in one and not in the other.",
        detailed_message = "Serialize both as RFC 9421 dictionaries with the same label, and component names in lower case."
    )]
    SignatureMalformed,
    #[strum(
        message = "A signature header or the signature base is over a size limit.",
        detailed_message = "Keep each header under 16 KiB, with at most 32 members, components and parameters."
    )]
    SignatureTooLarge,
    #[strum(
        message = "`created`, `expires` or `keyid` is missing.",
        detailed_message = "Sign with all three."
    )]
    ParameterMissing,
    #[strum(
        message = "The signature covers neither `@authority` nor `@target-uri`.",
        detailed_message = "Cover one of them, or the signature would hold at every site."
    )]
    TargetNotCovered,
    #[strum(
        message = "A component is listed twice.",
        detailed_message = "List each component once."
    )]
    ComponentRepeated,
    #[strum(
        message = "A covered header, dictionary member or query parameter is not in the request.",
        detailed_message = "Send all that is covered, and check that no proxy strips it."
    )]
    ComponentMissing,
    #[strum(
        message = "A covered value is not ASCII, is not the structured field that it is signed as, or is a repeated query parameter.",
        detailed_message = "Cover other bytes with `;bs`, and repeated parameters with `@query`."
    )]
    ComponentUnusable,
    #[strum(
        message = "`expires` is earlier than `created`.",
        detailed_message = "Give both in Unix seconds; `expires` is a time, not a duration."
    )]
    ExpiresBeforeCreated,
    #[strum(
        message = "`expires` is more than 60 s ago.",
        detailed_message = "Sign again, and check both clocks."
    )]
    SignatureExpired,
    #[strum(
        message = "`created` is more than 60 s ahead.",
        detailed_message = "Give it in Unix seconds, and check both clocks."
    )]
    SignatureNotYetValid,
    #[strum(
        message = "`alg` is not the algorithm of the key.",
        detailed_message = "Name the key's algorithm, or leave `alg` out."
    )]
    AlgorithmMismatch,
    #[strum(
        message = "The signature does not verify under the key that it names.",
        detailed_message = "Compare the signer's base with the one that `botauth verify` prints; a proxy may have changed a covered part."
    )]
    SignatureMismatch,
    #[strum(
        message = "A covered component or its parameter is unknown, is a trailer, or is a `content-length` that did not arrive.",
        detailed_message = "Cover only the request components of RFC 9421."
    )]
    ComponentUnsupported,
    #[strum(
        message = "`alg`, or the key's type, is not one of the five supported algorithms.",
        detailed_message = "Sign with Ed25519, ECDSA P-256 or P-384, or RSA."
    )]
    AlgorithmUnsupported,
    #[strum(
        message = "The signature lasts more than 24 hours.",
        detailed_message = "Sign each request, for a few minutes."
    )]
    LifetimeTooLong,
    #[strum(
        message = "The request's host is not in `hosts`.",
        detailed_message = "Add it to `hosts` if it is yours. If it is not, the signature was made for another site."
    )]
    HostNotListed,
    #[strum(
        message = "The signature covers no usable `Signature-Agent`, or covers several and none has its label.",
        detailed_message = "Send and cover one `https://` URL, without parameters, user, query or fragment."
    )]
    AgentMissing,
    #[strum(
        message = "The signer is in neither the catalog nor the config.",
        detailed_message = "Add it under `bots`, or set `discover: true`."
    )]
    SignerNotListed,
    #[strum(
        message = "The signer's pinned or freshly fetched key set has no key with this `keyid`.",
        detailed_message = "Publish or pin the key, and give its thumbprint or `kid` as `keyid`."
    )]
    KeyUnknown,
    #[strum(
        message = "The key is malformed, weak, oversized, not for signing, a public test key, or published with its private part.",
        detailed_message = "Publish a new key; `botauth directory` says what is wrong with this one."
    )]
    KeyRefused,
    #[strum(
        message = "The time is outside the key's `nbf` and `exp`.",
        detailed_message = "Sign with a current key."
    )]
    KeyOutOfDate,
    #[strum(
        message = "The signer's key set could not be fetched.",
        detailed_message = "See the service's log, or run `botauth directory` on the signer."
    )]
    KeysUnavailable,
    #[strum(
        message = "The `keyid` is not in the held key set, which was refetched under 10 s ago.",
        detailed_message = "Try again in 10 s, and publish keys before signing with them."
    )]
    KeyRefreshThrottled,
    #[strum(
        message = "The address is in none of the bot's ranges.",
        detailed_message = "None for an impostor. If real crawlers get this, check `client_address`."
    )]
    AddressNotInRanges,
    #[strum(
        message = "No reverse DNS name of the address both matches the bot and resolves back.",
        detailed_message = "None for an impostor. If real crawlers get this, check `client_address`."
    )]
    DnsNotConfirmed,
    #[strum(
        message = "The address is not a published one, but this bot is known to use others too.",
        detailed_message = "Treat it as a claim. If you know all its addresses, set them and `complete: true` under `bots`."
    )]
    MethodsIncomplete,
    #[strum(
        message = "The bot's operator publishes no ranges or DNS names.",
        detailed_message = "Treat it as a claim, or give it `ranges` or `dns` under `bots`."
    )]
    NoMethod,
    #[strum(
        message = "A range list could not be fetched, or the address is not in a list whose refresh failed.",
        detailed_message = "See the service's log for the URL and the cause."
    )]
    RangesUnavailable,
    #[strum(
        message = "A DNS query timed out or failed.",
        detailed_message = "Check the service's resolver. One address alone is its owner's fault."
    )]
    DnsUnavailable,
    #[strum(
        message = "There is no client IP address, as on a Unix socket.",
        detailed_message = "Have the gateway supply one, or give `--ip` to `botauth verify`."
    )]
    AddressMissing,
    #[strum(
        message = "Envoy took the address from a header, and `client_address` is `connection`.",
        detailed_message = "Set `use_remote_address: true`. Behind a load balancer, trust its hops and set `client_address: forwarded`."
    )]
    AddressFromHeader,
    #[strum(
        message = "`client_address` is `forwarded`, but this address is the connection's, and it is not the bot's.",
        detailed_message = "Check `xff_num_trusted_hops`, and that clients cannot bypass the load balancer."
    )]
    AddressNotForwarded,
    #[strum(
        message = "The address is private, loopback, link-local or in 100.64/10, and it is not the bot's.",
        detailed_message = "The gateway is judging its own load balancer: set it to trust that, with `client_address: forwarded`."
    )]
    AddressInternal,
    #[strum(
        message = "The check needs a lookup, and no service is configured.",
        detailed_message = "Set `service_cluster`, or pin the bot's keys or ranges."
    )]
    NoService,
    #[strum(
        message = "The service was down, or its answer made no sense.",
        detailed_message = "Check `botauth serve` and the cluster that `service_cluster` names."
    )]
    ServiceUnavailable,
    #[strum(
        message = "The evidence did not come within `timeout_ms`.",
        detailed_message = "The fetch goes on, so a retry should pass. If this lasts, check the service and its log."
    )]
    LookupTimeout,
    #[strum(
        message = "Too many lookups are under way, for this client's network or in all.",
        detailed_message = "It clears by itself when the flood ends."
    )]
    LookupsBusy,
    #[strum(
        message = "The bot is past a rule's `per_minute`.",
        detailed_message = "Wait for `Retry-After`."
    )]
    RateLimited,
    #[strum(
        message = "A `single_use` rule has accepted this signature before.",
        detailed_message = "Sign each request anew, with a `nonce`."
    )]
    SignatureReplayed,
    #[strum(
        message = "The counter store is down or full, so `limit` allowed the request or `single_use` answered 503.",
        detailed_message = "Check the service and its `--redis` store."
    )]
    CounterUnavailable,
}

impl Reason {
    pub const ALL: &'static [Self] = Self::VARIANTS;

    pub fn meaning(self) -> &'static str {
        self.get_message().unwrap_or_default()
    }

    pub fn remedy(self) -> &'static str {
        self.get_detailed_message().unwrap_or_default()
    }

    /// The status that it gives a request which nothing verifies. The reasons of the counter store
    /// leave the status alone.
    pub fn status(self) -> Option<Status> {
        use Reason::*;
        match self {
            SignatureMalformed | SignatureTooLarge | ParameterMissing | TargetNotCovered
            | ComponentRepeated | ComponentMissing | ComponentUnusable | ExpiresBeforeCreated
            | SignatureExpired | SignatureNotYetValid | AlgorithmMismatch | SignatureMismatch => {
                Some(Status::Invalid)
            }
            ComponentUnsupported | AlgorithmUnsupported | LifetimeTooLong | HostNotListed
            | AgentMissing | SignerNotListed | KeyUnknown | KeyRefused | KeyOutOfDate
            | MethodsIncomplete | NoMethod | NoService => Some(Status::Unverified),
            AddressNotInRanges | DnsNotConfirmed => Some(Status::Spoofed),
            KeysUnavailable | KeyRefreshThrottled | RangesUnavailable | DnsUnavailable
            | AddressMissing | AddressFromHeader | AddressNotForwarded | AddressInternal
            | ServiceUnavailable | LookupTimeout | LookupsBusy => Some(Status::Unavailable),
            RateLimited | SignatureReplayed | CounterUnavailable => None,
        }
    }
}

/// A set of reasons, in their declared order: the signature's before the address's.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Reasons(u64);

const _: () = assert!(Reason::ALL.len() <= u64::BITS as usize);

impl Reasons {
    pub fn insert(&mut self, reason: Reason) {
        self.0 |= 1 << reason as u32;
    }

    pub fn union(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    pub fn contains(self, reason: Reason) -> bool {
        self.0 & 1 << reason as u32 != 0
    }

    pub fn is_empty(self) -> bool {
        self.0 == 0
    }

    pub fn iter(self) -> impl Iterator<Item = Reason> {
        let highest = (u64::BITS - self.0.leading_zeros()) as usize;
        Reason::ALL.iter().take(highest).copied().filter(move |&reason| self.contains(reason))
    }

    /// The codes, comma-separated.
    pub fn codes(self) -> Option<Cow<'static, str>> {
        let codes = self.iter().map(|reason| Cow::Borrowed(reason.into()));
        codes.reduce(|all, code| all + "," + code)
    }
}

impl From<Reason> for Reasons {
    fn from(reason: Reason) -> Self {
        Self(1 << reason as u32)
    }
}

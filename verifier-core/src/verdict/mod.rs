//! What botauth concludes about a request, and what it does about it.

mod labels;
mod reason;
mod refusal;

use std::sync::Arc;
use std::time::Duration;

use serde::{Deserialize, Serialize};

pub use labels::{Labels, is_our_header};
pub use reason::{Reason, Reasons};
pub use refusal::Refusal;

use crate::catalog::Bot;
use crate::policy::Rule;
use crate::signature::Signer;

/// When nothing verifies, the earliest of these that applies is the status.
#[derive(
    Clone,
    Copy,
    Debug,
    Default,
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
    strum::VariantArray,
)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Status {
    /// The identity is proven.
    Verified,
    /// The evidence could not be had just now.
    Unavailable,
    /// A Web Bot Auth signature is malformed, out of date or wrong.
    Invalid,
    /// The User-Agent names a bot, and complete evidence refutes it.
    Spoofed,
    /// Nothing here can decide.
    Unverified,
    /// No signature, and no known bot named.
    #[default]
    None,
}

#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    Hash,
    Serialize,
    Deserialize,
    strum::Display,
    strum::IntoStaticStr,
    strum::VariantArray,
)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Proof {
    Signature,
    IpRange,
    ReverseDns,
}

/// Who is calling. `proof`, `bot` and `signer` are set only when the status is `verified`.
#[derive(Clone, Debug, Default)]
pub struct Verdict {
    pub status: Status,
    pub proof: Option<Proof>,
    pub bot: Option<Arc<Bot>>,
    pub signer: Option<Signer>,
    /// A bot that was named, and that `proof` does not prove.
    pub claim: Option<Arc<Bot>>,
    /// Set when a signature proves one identity and the address proves the claim beside it. Rules
    /// honour both, so that a real crawler that starts to sign is not turned away.
    pub claim_proof: Option<Proof>,
    pub reasons: Reasons,
}

impl Verdict {
    pub fn verified(proof: Proof, bot: Option<Arc<Bot>>, signer: Option<Signer>) -> Self {
        Self { status: Status::Verified, proof: Some(proof), bot, signer, ..Self::default() }
    }

    /// Each bot in the verdict, with its proof if it has one.
    pub fn identities(&self) -> impl Iterator<Item = (&Bot, Option<Proof>)> {
        let bots = [(&self.bot, self.proof), (&self.claim, self.claim_proof)];
        bots.into_iter().filter_map(|(bot, proof)| Some((bot.as_deref()?, proof)))
    }
}

/// What the rules make of a verdict.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Action {
    #[default]
    Allow,
    /// 403.
    Deny,
    /// 503: the request might be allowed once the evidence or the counter store is back.
    Defer,
    /// 429.
    Limit { retry_in: Duration },
}

#[derive(Clone, Debug, Default)]
pub struct Decision {
    pub verdict: Verdict,
    /// The rule that matched.
    pub rule: Option<Arc<Rule>>,
    pub action: Action,
    /// The action is only labelled, and the request goes on.
    pub dry_run: bool,
}

impl Decision {
    /// The action as logs, metrics and scenarios name it: `allow`, `deny`, `defer` or `limit`, and in
    /// a dry run `would-deny` or `would-limit`.
    pub fn action_name(&self) -> &'static str {
        Self::ACTION_NAMES[self.action_index()]
    }

    pub const ACTION_NAMES: [&'static str; 6] =
        ["allow", "deny", "defer", "limit", "would-deny", "would-limit"];

    /// A place in [`Self::ACTION_NAMES`].
    pub fn action_index(&self) -> usize {
        match (self.action, self.dry_run) {
            (Action::Allow, _) => 0,
            (Action::Deny, false) => 1,
            (Action::Defer, false) => 2,
            (Action::Limit { .. }, false) => 3,
            (Action::Deny | Action::Defer, true) => 4,
            (Action::Limit { .. }, true) => 5,
        }
    }
}

//! Web Bot Auth signatures: RFC 9421, widened to what real agents send. Everything here comes
//! before the key is looked up.

mod agent;
mod base;
mod input;
mod signer;
mod structured;

use std::time::Duration;

pub use agent::Agents;
pub use input::{Parameters, Signature, SignatureFields};
pub use signer::{DIRECTORY_PATH, Signer, SignerError};

/// The `tag` of the signatures that botauth judges.
pub const TAG: &str = "web-bot-auth";

/// How far a signer's clock may be from ours.
pub const CLOCK_SKEW: Duration = Duration::from_secs(60);

/// The draft's recommended limit. A signature that lasts longer is a password.
pub const MAX_LIFETIME: Duration = Duration::from_secs(24 * 3600);

/// Real requests carry one signature. Each more is a check that a stranger can make us pay for.
pub const MAX_JUDGED: usize = 3;

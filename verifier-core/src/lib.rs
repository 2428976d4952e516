//! Every decision that botauth makes, with no I/O and no clock.
//!
//! A [`Verifier`] takes a request, the evidence that it holds and the time. It returns a
//! [`Decision`], or queues the lookups that it needs first. The filter, forward-auth and the
//! commands all drive that one loop, so they cannot disagree.

#![forbid(unsafe_code)]

pub mod address;
pub mod catalog;
pub mod config;
pub mod evidence;
pub mod key;
pub mod name;
pub mod policy;
pub mod request;
pub mod robots;
pub mod signature;
mod time;
pub mod verdict;
pub mod verifier;

pub use address::Peer;
pub use config::{Config, ConfigError, Site};
pub use request::{Request, RequestBuf};
pub use time::Timestamp;
pub use verdict::{Action, Decision, Proof, Reason, Status, Verdict};
pub use verifier::{Inquiry, Service, Verifier};

//! Fetches evidence, caches it, and serves it over HTTP.
//!
//! A [`Network`] is the only way out. A [`Service`] answers the core's lookups through it, and a
//! [`Judge`] drives the core against a service in the same process. [`http`] serves both.

mod counter;
mod file;
pub mod http;
mod judge;
mod log;
mod metrics;
pub mod net;
mod reverse;
mod service;
mod source;
mod strangers;
mod trust;

use std::time::SystemTime;

use botauth_core::Timestamp;

pub use judge::{CONCURRENCY, FailedLookup, Judge};
pub use net::{Network, NetworkOptions};
pub use service::{Service, ServiceError, ServiceOptions};
pub use source::key_set_lifetime;

fn now() -> Timestamp {
    SystemTime::now().into()
}

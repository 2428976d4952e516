//! The harness: a loopback stand-in for the internet, and the real service and Envoy on free ports.
//!
//! Every call blocks, so tests are plain `#[test]`s, and everything stops when it is dropped.
//! `make debug` builds the binary and the module that it runs.
//!
//! ```no_run
//! use botauth_tests::{Envoy, Internet, Listener, Origin, Reply, Request, Service};
//! use serde_json::json;
//!
//! let internet = Internet::start()?;
//! internet.web.set("https://partner.example/ips.txt", Reply::ok("192.0.2.0/24"));
//! let service = Service::start(&internet)?;
//! let origin = Origin::start()?;
//! let bot = json!({
//!     "id": "partner",
//!     "user_agents": ["PartnerBot"],
//!     "ranges": ["https://partner.example/ips.txt"],
//! });
//! let site = Listener::new(origin.addr()).service(service.addr()).set("bots", json!([bot]));
//! let envoy = Envoy::start(site)?;
//!
//! let request = Request::get("/").header("user-agent", "PartnerBot").client("192.0.2.7".parse()?);
//! assert_eq!(request.send(envoy.addr())?.echo()?.verdict()["status"], "verified");
//! # anyhow::Ok(())
//! ```

mod background;
mod client;
mod envoy;
mod google;
pub mod internet;
mod origin;
pub mod paths;
mod port;
mod process;
pub mod sample_log;
mod service;
pub mod stand_in;
mod valkey;
mod wait;

pub use client::{Connection, Request, Response};
pub use envoy::{Envoy, EnvoyBuilder, Listener};
pub use google::Google;
pub use internet::{DnsFault, Internet, Reply};
pub use origin::{Echo, Origin};
pub use port::Port;
pub use process::Process;
pub use service::Service;
pub use valkey::Valkey;
pub use wait::wait_for;

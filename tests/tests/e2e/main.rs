//! Tests through the real parts. They share one binary, so that it is linked once.

mod audit;
mod bad_input;
mod filter_config;
#[cfg(feature = "gateways")]
mod gateways;
mod google_agent;
mod harness;
mod manifests;
mod outages;
mod own_bot;
mod recipes;
mod refusals;
mod robots;
mod scenarios;
mod shipped;
mod visitors;
mod world;

//! The service against real TLS, DNS and Valkey. `make debug` builds the binary that some tests run.

#![cfg(test)]

mod auth;
mod counters;
mod dns;
mod fetching;
mod files;
mod judging;
mod process;
mod sources;
mod world;

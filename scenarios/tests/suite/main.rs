//! The built-in cases, the format, and the core through its public API. They share one binary.

#![allow(clippy::unwrap_used, clippy::panic, reason = "a test fails by panicking")]

mod built_in;
mod config_errors;
mod evidence_life;
mod floods;
mod format;
mod interop;
mod properties;
mod worker;

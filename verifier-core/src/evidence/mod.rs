//! The evidence that a verifier holds, and how it asks for more.
//!
//! Listed keys and lists have a place each, which nothing evicts. What strangers can cause (DNS
//! findings and discovered key sets) lives in bounded caches of its own.

mod ask;
mod flights;
mod held;
pub mod lifetimes;
pub mod protocol;
mod store;

pub(crate) use ask::{Asker, Gap, Waits};
pub use flights::Ticket;
pub(crate) use store::Evidence;

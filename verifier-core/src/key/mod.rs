//! Public keys: as published, as parsed, and the checking of signatures against them.

mod checker;
mod jwk;
mod public;
mod set;
mod table;

pub(crate) use checker::Checker;
pub use jwk::{Jwk, KeySetError, MAX_KEY_SET_BYTES, MAX_KEYS, parse_key_set};
pub use public::{Algorithm, KeyError, PublicKey};
pub use set::{Key, KeySet};

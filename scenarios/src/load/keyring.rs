//! Keys by name, so that nobody makes one by hand.

use std::collections::HashMap;
use std::sync::Arc;

use botauth_core::ConfigError;
use botauth_core::config::Place;
use botauth_signer::{Algorithm, PrivateKey};

/// Each key is made once a file, since an RSA key takes a tenth of a second.
#[derive(Default)]
pub(super) struct Keyring(HashMap<String, Arc<PrivateKey>>);

impl Keyring {
    /// A key that is named after an algorithm has that one, and any other is Ed25519.
    pub fn get(&mut self, name: &str, place: &Place) -> Result<Arc<PrivateKey>, ConfigError> {
        if let Some(key) = self.0.get(name) {
            return Ok(key.clone());
        }
        let key = PrivateKey::derive(name.parse().unwrap_or(Algorithm::Ed25519), name);
        let key = key.map_err(|error| place.error(error.to_string()))?.with_short_kid();
        Ok(self.0.entry(name.into()).or_insert(key.into()).clone())
    }

    /// The key of this name, if the file has used it.
    pub fn made(&self, name: &str) -> Option<&Arc<PrivateKey>> {
        self.0.get(name)
    }
}

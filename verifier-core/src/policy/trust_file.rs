//! The file in which `botauth audit` hands trust bands to `botauth serve`.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::TrustBands;
use crate::config::{ConfigError, Place, from_value, without_bom};

const VERSION: u32 = 1;

/// Users keep this file, so every later release must read each version that has been written.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct TrustFile {
    version: u32,
    pub bots: TrustBands,
}

impl TrustFile {
    pub fn new(bots: TrustBands) -> Self {
        Self { version: VERSION, bots }
    }

    pub fn from_json(json: &[u8]) -> Result<Self, ConfigError> {
        let root = Place::root();
        let value: Value = serde_json::from_slice(without_bom(json))
            .map_err(|error| root.error(format!("not JSON: {error}")))?;
        if value.get("version") != Some(&VERSION.into()) {
            return Err(root.key("version").error(format!("this botauth reads version {VERSION}")));
        }
        let Self { bots, .. } = from_value(value)?;
        Ok(Self::new(bots.into_iter().map(|(id, band)| (id.to_ascii_lowercase(), band)).collect()))
    }
}

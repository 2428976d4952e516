//! JSON Web Keys and key sets, as real directories write them.

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use sha2::{Digest, Sha256};

use crate::Timestamp;
use crate::config::OneOrMany;

/// Real key sets hold up to five keys, in about a kilobyte.
pub const MAX_KEYS: usize = 256;
pub const MAX_KEY_SET_BYTES: usize = 128 << 10;

/// A public key in JWK form. Members that botauth has no use for are ignored.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Jwk {
    pub kty: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub crv: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub x: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub y: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub n: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub e: Option<String>,
    /// The private part. A key that has one is refused.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub d: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub kid: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub alg: Option<String>,
    #[serde(rename = "use", skip_serializing_if = "Option::is_none")]
    pub usage: Option<String>,
    #[serde(default, skip_serializing_if = "OneOrMany::is_absent")]
    pub key_ops: OneOrMany<String>,
    /// Unix time, in seconds or milliseconds.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub nbf: Option<serde_json::Number>,
    /// Unix time, in seconds or milliseconds.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub exp: Option<serde_json::Number>,
}

impl Jwk {
    /// The RFC 7638 thumbprint. Only OKP, EC and RSA keys with all their members have one.
    pub fn thumbprint(&self) -> Option<String> {
        let kty = Some(self.kty.clone());
        let members: &[(&str, &Option<String>)] = match self.kty.as_str() {
            "OKP" => &[("crv", &self.crv), ("kty", &kty), ("x", &self.x)],
            "EC" => &[("crv", &self.crv), ("kty", &kty), ("x", &self.x), ("y", &self.y)],
            "RSA" => &[("e", &self.e), ("kty", &kty), ("n", &self.n)],
            _ => return None,
        };
        let members = members.iter().map(|(name, value)| Some((*name, value.as_deref()?)));
        let canonical: Value = members.collect::<Option<_>>()?;
        Some(URL_SAFE_NO_PAD.encode(Sha256::digest(canonical.to_string())))
    }

    pub fn not_before(&self) -> Option<Timestamp> {
        self.nbf.as_ref().map(timestamp)
    }

    pub fn expires(&self) -> Option<Timestamp> {
        self.exp.as_ref().map(timestamp)
    }
}

fn timestamp(number: &serde_json::Number) -> Timestamp {
    /// As seconds this is the year 5138, and as milliseconds 1973.
    const FIRST_IN_MILLISECONDS: u64 = 100_000_000_000;
    match number.as_f64().unwrap_or_default() as u64 {
        millis @ FIRST_IN_MILLISECONDS.. => Timestamp::from_millis(millis),
        secs => Timestamp::from_secs(secs),
    }
}

#[derive(Debug, thiserror::Error)]
pub enum KeySetError {
    #[error("the key set is not JSON: {0}")]
    NotJson(#[from] serde_json::Error),
    #[error("the JSON has no `keys` list, and is not a key itself")]
    NoKeys,
    #[error("the key set is over {MAX_KEY_SET_BYTES} bytes")]
    TooLarge,
    #[error("the key set has over {MAX_KEYS} keys")]
    TooManyKeys,
}

/// Reads a published key set, or a bare key. An entry that is no JWK at all is dropped.
///
/// A published private part is blanked, so that the key is still refused and the secret goes no
/// further.
pub fn parse_key_set(body: &[u8]) -> Result<Vec<Jwk>, KeySetError> {
    if body.len() > MAX_KEY_SET_BYTES {
        return Err(KeySetError::TooLarge);
    }
    let document: Value = serde_json::from_slice(crate::config::without_bom(body))?;
    let entries = match document.get("keys") {
        Some(Value::Array(entries)) => entries.as_slice(),
        None if document.get("kty").is_some() => std::slice::from_ref(&document),
        _ => return Err(KeySetError::NoKeys),
    };
    if entries.len() > MAX_KEYS {
        return Err(KeySetError::TooManyKeys);
    }
    Ok(entries.iter().filter_map(read_published).collect())
}

fn read_published(entry: &Value) -> Option<Jwk> {
    /// RFC 7517 defines eight, and forbids repeats.
    const MAX_KEY_OPS: usize = 8;
    // Go writes `null` for a list that it does not have.
    let members = entry.as_object()?.clone().into_iter().filter(|(_, value)| !value.is_null());
    let key = Jwk::deserialize(members.collect::<Value>()).ok()?;
    let d = key.d.as_ref().map(|_| String::new());
    (key.key_ops.len() <= MAX_KEY_OPS).then_some(Jwk { d, ..key })
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_null_member_is_absent_and_an_endless_list_is_no_key() {
        let with = |key_ops| json!({"kty": "OKP", "key_ops": key_ops});
        let body = json!({"keys": [with(json!(null)), with(json!(vec!["verify"; 9]))]});
        let bare = Jwk { kty: "OKP".into(), ..Jwk::default() };
        assert_eq!(parse_key_set(body.to_string().as_bytes()).unwrap(), [bare]);
    }
}

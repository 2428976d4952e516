//! A private key as a file holds it.

use base64::Engine;
use base64::engine::general_purpose::{URL_SAFE_NO_PAD, URL_SAFE_NO_PAD_INDIFFERENT};
use botauth_core::key::{Jwk, KeyError, PublicKey};
use rsa::BoxedUint;
use rsa::traits::{PrivateKeyParts, PublicKeyParts};
use serde::{Deserialize, Serialize};

use crate::key::{PrivateKey, PrivateKeyError, Secret};

/// A JWK with its private members: RFC 7518, section 6, and RFC 8037.
#[derive(Clone, Serialize, Deserialize)]
pub struct PrivateJwk {
    #[serde(flatten)]
    jwk: Jwk,
    #[serde(flatten)]
    factors: Option<RsaFactors>,
}

/// RFC 7518 wants all of these or none.
#[derive(Clone, Serialize, Deserialize)]
struct RsaFactors {
    p: String,
    q: String,
    dp: String,
    dq: String,
    qi: String,
}

impl PrivateKey {
    /// Reads the JSON of a private JWK. An RSA key that names no `alg` signs with RSA-PSS.
    pub fn from_jwk(json: &[u8]) -> Result<Self, PrivateKeyError> {
        let PrivateJwk { jwk, factors } =
            serde_json::from_slice(botauth_core::config::without_bom(json))?;
        let public = PublicKey::from_jwk(&jwk)?;
        let d = jwk.d.as_deref().ok_or(PrivateKeyError::Public)?;
        let mut algorithms = public.algorithms().iter();
        let algorithm = algorithms.find(|alg| jwk.alg.as_ref().is_none_or(|it| alg.is_named(it)));
        let algorithm = *algorithm.ok_or(KeyError::UnsupportedAlgorithm)?;
        let secret = secret(&public, d, factors.as_ref()).ok_or(PrivateKeyError::Mismatch)?;
        let key = Self::new(secret, algorithm);
        if public.to_jwk().thumbprint().as_deref() != Some(key.thumbprint()) {
            return Err(PrivateKeyError::Mismatch);
        }
        Ok(match jwk.kid {
            Some(kid) => key.with_kid(kid),
            None => key,
        })
    }

    /// The key with its secret, to be serialized into a private file.
    pub fn private_jwk(&self) -> PrivateJwk {
        let (d, factors) = match &self.secret {
            Secret::Ed25519(key) => (URL_SAFE_NO_PAD.encode(key.as_bytes()), None),
            Secret::P256(key) => (URL_SAFE_NO_PAD.encode(key.to_bytes()), None),
            Secret::P384(key) => (URL_SAFE_NO_PAD.encode(key.to_bytes()), None),
            Secret::Rsa(key) => (encode_integer(key.d()), factors(key)),
        };
        PrivateJwk { jwk: Jwk { d: Some(d), ..self.public_jwk().clone() }, factors }
    }
}

fn secret(public: &PublicKey, d: &str, factors: Option<&RsaFactors>) -> Option<Secret> {
    let decode = |text: &str| URL_SAFE_NO_PAD_INDIFFERENT.decode(text).ok();
    let integer = |text: &str| Some(BoxedUint::from_be_slice_vartime(&decode(text)?));
    Some(match public {
        PublicKey::Ed25519(_) => Secret::Ed25519(decode(d)?[..].try_into().ok()?),
        PublicKey::P256(_) => Secret::P256(decode(d)?[..].try_into().ok()?),
        PublicKey::P384(_) => Secret::P384(decode(d)?[..].try_into().ok()?),
        PublicKey::Rsa(public) => {
            let primes = factors.into_iter().flat_map(|factors| [&factors.p, &factors.q]);
            let primes = primes.map(|prime| integer(prime)).collect::<Option<_>>()?;
            let (n, e) = (public.n().clone().get(), public.e().clone());
            Secret::Rsa(rsa::PrivateKey::from_components(n, e, integer(d)?, primes).ok()?)
        }
    })
}

fn factors(key: &rsa::PrivateKey) -> Option<RsaFactors> {
    let [p, q] = key.primes() else { return None };
    Some(RsaFactors {
        p: encode_integer(p),
        q: encode_integer(q),
        dp: encode_integer(key.dp()?),
        dq: encode_integer(key.dq()?),
        qi: encode_integer(&key.crt_coefficient()?),
    })
}

fn encode_integer(integer: &BoxedUint) -> String {
    URL_SAFE_NO_PAD.encode(integer.to_be_bytes_trimmed_vartime())
}

#[cfg(test)]
mod tests {
    use strum::VariantArray;

    use super::*;
    use crate::Algorithm;

    #[test]
    fn a_key_read_back_from_its_file_signs_for_the_first() {
        for &algorithm in Algorithm::VARIANTS {
            let key = PrivateKey::derive(algorithm, "file").unwrap().with_short_kid();
            let file = serde_json::to_string_pretty(&key.private_jwk()).unwrap();
            let file = format!("\u{feff}{}", file.replace('\n', "\r\n"));
            let read = PrivateKey::from_jwk(file.as_bytes()).unwrap();
            assert_eq!(read.public_jwk(), key.public_jwk());
            let public = PublicKey::from_jwk(key.public_jwk()).unwrap();
            assert!(public.verifies(algorithm, b"base", &read.sign(b"base").unwrap()));
        }
    }

    #[test]
    fn a_public_or_mismatched_key_is_named_as_such() {
        let [a, b] = [(); 2].map(|()| PrivateKey::generate(Algorithm::Ed25519).unwrap());
        let read = |jwk: &Jwk| PrivateKey::from_jwk(&serde_json::to_vec(jwk).unwrap());
        assert!(matches!(read(a.public_jwk()), Err(PrivateKeyError::Public)));
        let mixed = Jwk { d: b.private_jwk().jwk.d, ..a.public_jwk().clone() };
        assert!(matches!(read(&mixed), Err(PrivateKeyError::Mismatch)));
    }
}

//! One signer's keys, and the rules on which of them may be trusted.

use std::sync::Arc;

use super::{Algorithm, Jwk, KeyError, PublicKey};
use crate::Timestamp;
use crate::signature::CLOCK_SKEW;

/// The thumbprints of the four asymmetric keys in RFC 9421, appendix B.1.
const TEST_KEYS: [&str; 4] = [
    "BHj8s0GPnMEQtkaULIM-PLgEhLBbuGUQ1vMxmBWZzEo",
    "oD0HwocPBSfpNy5W3bpJeyFGY_IQ_YpqxSjQ3Yd-CLA",
    "ydQXMtvbsOsZyFir-Y7A8t7fKEM1gbKPvyFkdpu4fvI",
    "poqkLGiymh_W0uP6PZFw-dvez3QJT5SolqXBCW38r0U",
];

/// A key that is fit to prove an identity.
#[derive(Clone, Debug)]
pub struct Key {
    pub(super) public: PublicKey,
    thumbprint: String,
    algorithms: Vec<Algorithm>,
    not_before: Option<Timestamp>,
    expires: Option<Timestamp>,
}

impl Key {
    pub fn from_jwk(jwk: &Jwk) -> Result<Self, KeyError> {
        let public = PublicKey::from_jwk(jwk)?;
        let thumbprint = canonical_thumbprint(&public);
        if jwk.d.is_some() {
            return Err(KeyError::Private);
        }
        if TEST_KEYS.contains(&thumbprint.as_str()) {
            return Err(KeyError::TestKey);
        }
        // `sign` is what WebCrypto leaves on a key that was exported as private and then stripped.
        let signs = |ops: &[String]| ops.iter().any(|op| op == "verify" || op == "sign");
        if jwk.usage.as_ref().is_some_and(|usage| usage != "sig")
            || !jwk.key_ops.given().is_none_or(signs)
        {
            return Err(KeyError::NotForSigning);
        }
        let mut algorithms = public.algorithms().to_vec();
        algorithms.retain(|algorithm| jwk.alg.as_ref().is_none_or(|name| algorithm.is_named(name)));
        if algorithms.is_empty() {
            return Err(KeyError::UnsupportedAlgorithm);
        }
        let (not_before, expires) = (jwk.not_before(), jwk.expires());
        Ok(Self { public, thumbprint, algorithms, not_before, expires })
    }

    pub fn thumbprint(&self) -> &str {
        &self.thumbprint
    }

    /// One algorithm, except for an RSA key that names none.
    pub fn algorithms(&self) -> &[Algorithm] {
        &self.algorithms
    }

    pub fn is_valid_at(&self, now: Timestamp) -> bool {
        self.not_before.is_none_or(|start| start <= now + CLOCK_SKEW)
            && self.expires.is_none_or(|end| now <= end + CLOCK_SKEW)
    }
}

/// Unlike the thumbprint of a key as published, padding or a leading zero cannot change this one.
fn canonical_thumbprint(key: &PublicKey) -> String {
    key.to_jwk().thumbprint().unwrap_or_default()
}

/// Keys by `kid` and by thumbprint. A refused key keeps its names, so that a verdict can say why.
#[derive(Clone, Debug, Default)]
pub struct KeySet {
    /// In the order of the JWKs.
    keys: Vec<Result<Arc<Key>, KeyError>>,
    /// Sorted.
    names: Vec<(String, usize)>,
}

impl KeySet {
    pub fn new(jwks: &[Jwk]) -> Self {
        let private = jwks.iter().filter(|jwk| jwk.d.is_some());
        let leaked: Vec<_> = private
            .filter_map(|jwk| Some(canonical_thumbprint(&PublicKey::from_jwk(jwk).ok()?)))
            .collect();
        let mut set = Self::default();
        for (index, jwk) in jwks.iter().enumerate() {
            let key = match Key::from_jwk(jwk) {
                Ok(key) if leaked.contains(&key.thumbprint) => Err(KeyError::Private),
                key => key.map(Arc::new),
            };
            let canonical = key.as_ref().ok().map(|key| key.thumbprint.clone());
            let names = [jwk.kid.clone(), jwk.thumbprint(), canonical];
            set.names.extend(names.into_iter().flatten().map(|name| (name, index)));
            set.keys.push(key);
        }
        set.names.sort();
        set.names.dedup();
        set
    }

    /// One for each JWK, in their order.
    pub fn keys(&self) -> &[Result<Arc<Key>, KeyError>] {
        &self.keys
    }

    /// The keys that `key_id` names. Nothing stops a directory from giving two keys one `kid`.
    pub fn named(&self, key_id: &str) -> impl Iterator<Item = &Result<Arc<Key>, KeyError>> {
        let first = self.names.partition_point(|(name, _)| name.as_str() < key_id);
        let named = self.names[first..].iter().take_while(move |(name, _)| name == key_id);
        named.map(|&(_, index)| &self.keys[index])
    }

    /// Roughly the memory that the set takes.
    pub(crate) fn bytes(&self) -> usize {
        /// A 4096-bit RSA key with its Montgomery parameters is the largest.
        const KEY_BYTES: usize = 3 << 10;
        self.keys.len() * KEY_BYTES + self.names.iter().map(|(name, _)| name.len()).sum::<usize>()
    }
}

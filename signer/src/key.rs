//! Private keys of the five algorithms.

use std::fmt;

use botauth_core::key::{Algorithm, Jwk, KeyError, PublicKey};
use p256::ecdsa::signature::Signer as _;
use p256::elliptic_curve::Generate;
use rand::rngs::ChaCha20Rng;
use rand::{CryptoRng, RngExt, SeedableRng};
use sha2::{Digest, Sha256, Sha512};

/// The smallest size that verifiers accept, and so the cheapest for them to check.
const RSA_BITS: usize = 2048;

/// As long as the `kid`s in Google's directory.
const SHORT_KID_CHARS: usize = 6;

#[derive(Debug, thiserror::Error)]
pub enum PrivateKeyError {
    #[error("it is not a JSON Web Key: {0}")]
    NotJwk(#[from] serde_json::Error),
    #[error("it has no private part (`d`), so it is a public key")]
    Public,
    #[error("its private part is not base64url, or does not belong to its public part")]
    Mismatch,
    #[error(transparent)]
    Unusable(#[from] KeyError),
    #[error("RSA failed: {0}")]
    Rsa(rsa::Error),
}

#[derive(Clone)]
pub(crate) enum Secret {
    Ed25519(ed25519_dalek::SigningKey),
    P256(p256::ecdsa::SigningKey),
    P384(p384::ecdsa::SigningKey),
    Rsa(rsa::PrivateKey),
}

/// A key, and the one algorithm that it signs with.
#[derive(Clone)]
pub struct PrivateKey {
    pub(crate) secret: Secret,
    algorithm: Algorithm,
    public: Jwk,
    thumbprint: String,
}

impl PrivateKey {
    pub fn generate(algorithm: Algorithm) -> Result<Self, PrivateKeyError> {
        Self::from_rng(algorithm, &mut rand::rng())
    }

    /// The same key for the same name, so anyone can make it: for tests and demos only.
    pub fn derive(algorithm: Algorithm, name: &str) -> Result<Self, PrivateKeyError> {
        Self::from_rng(algorithm, &mut ChaCha20Rng::from_seed(Sha256::digest(name).into()))
    }

    fn from_rng(algorithm: Algorithm, rng: &mut impl CryptoRng) -> Result<Self, PrivateKeyError> {
        let secret = match algorithm {
            Algorithm::Ed25519 => Secret::Ed25519(rng.random::<[u8; 32]>().into()),
            Algorithm::EcdsaP256 => Secret::P256(Generate::generate_from_rng(rng)),
            Algorithm::EcdsaP384 => Secret::P384(Generate::generate_from_rng(rng)),
            Algorithm::RsaPss | Algorithm::RsaV15 => {
                Secret::Rsa(rsa::PrivateKey::new(rng, RSA_BITS).map_err(PrivateKeyError::Rsa)?)
            }
        };
        Ok(Self::new(secret, algorithm))
    }

    pub(crate) fn new(secret: Secret, algorithm: Algorithm) -> Self {
        let public = match &secret {
            Secret::Ed25519(key) => PublicKey::Ed25519(key.verifying_key()),
            Secret::P256(key) => PublicKey::P256(*key.verifying_key()),
            Secret::P384(key) => PublicKey::P384(*key.verifying_key()),
            Secret::Rsa(key) => PublicKey::Rsa(key.to_public_key()),
        };
        let mut public = public.to_jwk();
        let thumbprint = public.thumbprint().unwrap_or_default();
        public.kid = Some(thumbprint.clone());
        public.alg = Some(algorithm.jose_name().into());
        public.usage = Some("sig".into());
        Self { secret, algorithm, public, thumbprint }
    }

    /// Gives the key another `kid` than its thumbprint.
    pub fn with_kid(mut self, kid: impl Into<String>) -> Self {
        self.public.kid = Some(kid.into());
        self
    }

    /// Gives the key a six-character `kid`, as Google's keys have.
    pub fn with_short_kid(self) -> Self {
        let kid: String = self.thumbprint.chars().rev().take(SHORT_KID_CHARS).collect();
        self.with_kid(kid)
    }

    pub fn algorithm(&self) -> Algorithm {
        self.algorithm
    }

    pub fn thumbprint(&self) -> &str {
        &self.thumbprint
    }

    pub fn kid(&self) -> &str {
        self.public.kid.as_deref().unwrap_or(&self.thumbprint)
    }

    /// The key as a key set lists it.
    pub fn public_jwk(&self) -> &Jwk {
        &self.public
    }

    /// The JSON of a key set that lists these keys.
    pub fn key_set<'k>(keys: impl IntoIterator<Item = &'k Self>) -> serde_json::Value {
        serde_json::json!({ "keys": keys.into_iter().map(Self::public_jwk).collect::<Vec<_>>() })
    }

    pub(crate) fn sign(&self, message: &[u8]) -> Result<Vec<u8>, rsa::Error> {
        Ok(match &self.secret {
            Secret::Ed25519(key) => key.sign(message).to_bytes().to_vec(),
            Secret::P256(key) => p256::ecdsa::Signature::to_bytes(&key.sign(message)).to_vec(),
            Secret::P384(key) => p384::ecdsa::Signature::to_bytes(&key.sign(message)).to_vec(),
            Secret::Rsa(key) if self.algorithm == Algorithm::RsaPss => {
                let scheme = rsa::Pss::<Sha512>::new_blinded();
                key.sign_with_rng(&mut rand::rng(), scheme, &Sha512::digest(message))?
            }
            Secret::Rsa(key) => {
                let scheme = rsa::Pkcs1v15Sign::new::<Sha256>();
                key.sign_with_rng(&mut rand::rng(), scheme, &Sha256::digest(message))?
            }
        })
    }
}

/// Leaves the secret out.
impl fmt::Debug for PrivateKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "PrivateKey({}, {})", self.algorithm, self.thumbprint)
    }
}

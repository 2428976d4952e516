//! The five algorithms, and the key material that each takes.

use base64::Engine;
use base64::engine::general_purpose::{URL_SAFE_NO_PAD, URL_SAFE_NO_PAD_INDIFFERENT};
use p256::ecdsa::signature::Verifier as _;
use rsa::BoxedUint;
use rsa::traits::PublicKeyParts;
use sha2::{Digest, Sha256, Sha512};

use super::Jwk;

/// Under 2048 bits RSA is weak. Over 4096, a stranger's key would make one check too dear.
const RSA_BITS: std::ops::RangeInclusive<usize> = 2048..=4096;

/// Named as in the HTTP Signature Algorithms registry. HMAC has no place in Web Bot Auth.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    Hash,
    strum::Display,
    strum::EnumString,
    strum::IntoStaticStr,
    strum::VariantArray,
)]
pub enum Algorithm {
    #[strum(serialize = "ed25519")]
    Ed25519,
    #[strum(serialize = "ecdsa-p256-sha256")]
    EcdsaP256,
    #[strum(serialize = "ecdsa-p384-sha384")]
    EcdsaP384,
    #[strum(serialize = "rsa-pss-sha512")]
    RsaPss,
    #[strum(serialize = "rsa-v1_5-sha256")]
    RsaV15,
}

impl Algorithm {
    /// The name that a JWK's `alg` gives it.
    pub fn jose_name(self) -> &'static str {
        match self {
            Self::Ed25519 => "EdDSA",
            Self::EcdsaP256 => "ES256",
            Self::EcdsaP384 => "ES384",
            Self::RsaPss => "PS512",
            Self::RsaV15 => "RS256",
        }
    }

    /// Directories use the names of either registry, in any case.
    pub fn is_named(self, name: &str) -> bool {
        name.eq_ignore_ascii_case(self.jose_name()) || name.eq_ignore_ascii_case(self.into())
    }
}

/// Why a published or pinned key cannot be used.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum KeyError {
    #[error("its type is not Ed25519, P-256, P-384 or RSA")]
    UnsupportedType,
    #[error("its `alg` is not a supported algorithm for its type")]
    UnsupportedAlgorithm,
    #[error("its key material is missing, is not base64url, or is not a valid key")]
    Malformed,
    #[error("it is a point of small order, for which anyone can sign")]
    SmallOrder,
    #[error("RSA keys must have 2048 to 4096 bits")]
    RsaSize,
    #[error("its private part (`d`) is there too, so it is no longer a secret")]
    Private,
    #[error("it is a test key of RFC 9421, whose private part is public")]
    TestKey,
    #[error("its `use` or `key_ops` rules out signatures")]
    NotForSigning,
}

#[derive(Clone, Debug)]
pub enum PublicKey {
    Ed25519(ed25519_dalek::VerifyingKey),
    P256(p256::ecdsa::VerifyingKey),
    P384(p384::ecdsa::VerifyingKey),
    Rsa(rsa::PublicKey),
}

impl PublicKey {
    /// Reads the key material alone. [`super::Key`] adds the rules on what may be trusted.
    pub fn from_jwk(jwk: &Jwk) -> Result<Self, KeyError> {
        let sec1 = || Ok([vec![4], decode(&jwk.x)?, decode(&jwk.y)?].concat());
        let key = match (jwk.kty.as_str(), jwk.crv.as_deref()) {
            ("OKP", Some("Ed25519")) => decode(&jwk.x)?[..].try_into().ok().map(Self::Ed25519),
            ("EC", Some("P-256")) => sec1()?[..].try_into().ok().map(Self::P256),
            ("EC", Some("P-384")) => sec1()?[..].try_into().ok().map(Self::P384),
            ("RSA", _) => Some(Self::Rsa(rsa_key(&decode(&jwk.n)?, &decode(&jwk.e)?)?)),
            _ => return Err(KeyError::UnsupportedType),
        };
        match key {
            Some(Self::Ed25519(key)) if key.is_weak() => Err(KeyError::SmallOrder),
            key => key.ok_or(KeyError::Malformed),
        }
    }

    /// The key in its one canonical spelling.
    pub fn to_jwk(&self) -> Jwk {
        let encode = |bytes: &[u8]| Some(URL_SAFE_NO_PAD.encode(bytes));
        let of_type = |kty: &str, crv: Option<&str>| Jwk {
            kty: kty.into(),
            crv: crv.map(Into::into),
            ..Jwk::default()
        };
        let on_curve = |crv, sec1: &[u8]| {
            let (x, y) = sec1[1..].split_at(sec1.len() / 2);
            Jwk { x: encode(x), y: encode(y), ..of_type("EC", Some(crv)) }
        };
        match self {
            Self::Ed25519(key) => {
                Jwk { x: encode(key.as_bytes()), ..of_type("OKP", Some("Ed25519")) }
            }
            Self::P256(key) => on_curve("P-256", key.to_sec1_point(false).as_bytes()),
            Self::P384(key) => on_curve("P-384", key.to_sec1_point(false).as_bytes()),
            Self::Rsa(key) => Jwk {
                n: encode(&key.n().to_be_bytes_trimmed_vartime()),
                e: encode(&key.e().to_be_bytes_trimmed_vartime()),
                ..of_type("RSA", None)
            },
        }
    }

    pub fn algorithms(&self) -> &'static [Algorithm] {
        match self {
            Self::Ed25519(_) => &[Algorithm::Ed25519],
            Self::P256(_) => &[Algorithm::EcdsaP256],
            Self::P384(_) => &[Algorithm::EcdsaP384],
            Self::Rsa(_) => &[Algorithm::RsaPss, Algorithm::RsaV15],
        }
    }

    pub fn verifies(&self, algorithm: Algorithm, message: &[u8], signature: &[u8]) -> bool {
        match (self, algorithm) {
            (Self::Ed25519(key), Algorithm::Ed25519) => {
                ed25519_dalek::Signature::from_slice(signature)
                    .is_ok_and(|signature| key.verify_strict(message, &signature).is_ok())
            }
            (Self::P256(key), Algorithm::EcdsaP256) => {
                p256::ecdsa::Signature::from_slice(signature)
                    .is_ok_and(|signature| key.verify(message, &signature).is_ok())
            }
            (Self::P384(key), Algorithm::EcdsaP384) => {
                p384::ecdsa::Signature::from_slice(signature)
                    .is_ok_and(|signature| key.verify(message, &signature).is_ok())
            }
            (Self::Rsa(key), _) if signature.len() != key.size() => false,
            (Self::Rsa(key), Algorithm::RsaPss) => {
                key.verify(rsa::Pss::<Sha512>::new(), &Sha512::digest(message), signature).is_ok()
            }
            (Self::Rsa(key), Algorithm::RsaV15) => {
                let scheme = rsa::Pkcs1v15Sign::new::<Sha256>();
                key.verify(scheme, &Sha256::digest(message), signature).is_ok()
            }
            _ => false,
        }
    }
}

fn decode(member: &Option<String>) -> Result<Vec<u8>, KeyError> {
    let text = member.as_deref().ok_or(KeyError::Malformed)?;
    URL_SAFE_NO_PAD_INDIFFERENT.decode(text).map_err(|_| KeyError::Malformed)
}

fn rsa_key(n: &[u8], e: &[u8]) -> Result<rsa::PublicKey, KeyError> {
    // Some libraries write a leading zero, which would widen all the arithmetic.
    let integer = |bytes: &[u8]| {
        let start = bytes.iter().position(|&byte| byte != 0).ok_or(KeyError::Malformed)?;
        Ok(BoxedUint::from_be_slice_vartime(&bytes[start..]))
    };
    rsa::PublicKey::new_with_size_limits(integer(n)?, integer(e)?, RSA_BITS).map_err(|error| {
        match error {
            rsa::Error::ModulusTooSmall | rsa::Error::ModulusTooLarge => KeyError::RsaSize,
            _ => KeyError::Malformed,
        }
    })
}

//! Makes keys and signs requests.
//!
//! ```
//! use botauth_core::{RequestBuf, Timestamp};
//! use botauth_signer::{Algorithm, PrivateKey, Profile};
//!
//! let key = PrivateKey::generate(Algorithm::Ed25519)?;
//! let mut request = RequestBuf::new("GET", "example.com", "/");
//! let now = Timestamp::from(std::time::SystemTime::now());
//! Profile::new("https://bots.example").sign(&key, &mut request, now)?;
//! assert_eq!(request.fields[0].1, br#"sig1="https://bots.example""#);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod input;
mod key;
mod private_jwk;
mod profile;

pub use botauth_core::key::Algorithm;
pub use input::{SignError, base_of, sign_base, sign_input};
pub use key::{PrivateKey, PrivateKeyError};
pub use private_jwk::PrivateJwk;
pub use profile::{AgentForm, GOOGLE_AGENT, KeyId, Nonce, Profile};

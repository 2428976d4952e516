//! Signs any given member of `Signature-Input`, whether or not Web Bot Auth would accept it.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use botauth_core::signature::SignatureFields;
use botauth_core::{Reason, Request, RequestBuf};

use crate::PrivateKey;

#[derive(Debug, thiserror::Error)]
pub enum SignError {
    #[error("cannot sign `{input}` for this request: {reason}")]
    Base { input: String, reason: Reason },
    #[error("{0:?} cannot go in a signature header, which takes printable ASCII only")]
    Text(String),
    #[error("RSA failed: {0}")]
    Rsa(rsa::Error),
}

/// The signature base of `input`, as in `sig1=("@authority");created=1`.
pub fn base_of(request: &RequestBuf, input: &str) -> Result<String, SignError> {
    let alone =
        Request { fields: vec![(b"signature-input", input.as_bytes())], ..Request::default() };
    let base = SignatureFields::of(&alone).and_then(|fields| {
        fields.with_all(|all| Some(all.next()?.and_then(|it| it.base(&request.view()))))
    });
    base.unwrap_or(Err(Reason::SignatureMalformed))
        .map_err(|reason| SignError::Base { input: input.into(), reason })
}

/// Adds a `Signature-Input` line of `input`, and a `Signature` line. Returns the signature base.
pub fn sign_input(
    key: &PrivateKey,
    request: &mut RequestBuf,
    input: &str,
) -> Result<String, SignError> {
    let base = base_of(request, input)?;
    sign_base(key, request, input, &base)?;
    Ok(base)
}

/// As [`sign_input`], over a base that the caller has written.
pub fn sign_base(
    key: &PrivateKey,
    request: &mut RequestBuf,
    input: &str,
    base: &str,
) -> Result<(), SignError> {
    let label = input.split_once('=').map_or(input, |(label, _)| label);
    let signature = STANDARD.encode(key.sign(base.as_bytes()).map_err(SignError::Rsa)?);
    request.push("signature-input", input);
    request.push("signature", format!("{label}=:{signature}:"));
    Ok(())
}

//! Real key sets.

use anyhow::Result;
use botauth_core::key::{KeySet, PublicKey, parse_key_set};
use botauth_core::signature::SignatureFields;
use botauth_core::{RequestBuf, Timestamp};
use serde_json::Value;

use crate::vectors::{text, time_of};
use crate::{Data, Tally};

pub fn check(data: &Data, tally: &mut Tally) -> Result<()> {
    for entry in data.json::<Vec<Value>>("signatures/directory-bodies.json")? {
        every_key_is_usable(text(&entry, "/host")?, &entry["body"].to_string(), tally)?;
    }
    for entry in data.json::<Vec<Value>>("signatures/directory-responses.json")? {
        let (id, body) = (text(&entry, "/id")?, text(&entry, "/body")?);
        every_key_is_usable(id, body, tally)?;
        tally.check(&format!("{id} signature"), Some(true), is_signed(&entry, time_of(&entry)?)?);
    }
    Ok(())
}

fn every_key_is_usable(id: &str, body: &str, tally: &mut Tally) -> Result<()> {
    let keys = KeySet::new(&parse_key_set(body.as_bytes())?);
    tally.check(id, body.matches("\"kty\"").count(), keys.keys().iter().flatten().count());
    Ok(())
}

/// botauth relies on TLS, and builds no base for a response. But with the base given, the operator's
/// own signature shows that its `keyid` finds the right key, and that the key is in date.
fn is_signed(entry: &Value, now: Timestamp) -> Result<Option<bool>> {
    let jwks = parse_key_set(text(entry, "/body")?.as_bytes())?;
    let (keys, base) = (KeySet::new(&jwks), text(entry, "/signature_base")?);
    let mut head = RequestBuf::default();
    for name in ["signature-input", "signature"] {
        head.push(name, text(&entry["headers"][name], "")?);
    }
    Ok(SignatureFields::of(&head.view()).and_then(|fields| {
        fields.with_all(|all| {
            let signature = all.next()?.ok()?;
            let key = keys.named(signature.text("keyid")?).next()?.as_ref().ok()?;
            let jwk =
                jwks.iter().find(|jwk| jwk.thumbprint().as_deref() == Some(key.thumbprint()))?;
            let (public, algorithm) = (PublicKey::from_jwk(jwk).ok()?, *key.algorithms().first()?);
            Some(
                key.is_valid_at(now)
                    && public.verifies(algorithm, base.as_bytes(), signature.value.ok()?),
            )
        })
    }))
}

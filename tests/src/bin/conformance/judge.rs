//! The two depths at which a request is judged.

use std::sync::Arc;

use anyhow::Result;
use botauth_core::evidence::protocol::{Answer, Document, Freshness, Lookup};
use botauth_core::key::{Jwk, PublicKey};
use botauth_core::signature::{Signature, SignatureFields, Signer};
use botauth_core::verifier::Claims;
use botauth_core::{
    Config, Inquiry, Peer, Reason, RequestBuf, Service, Site, Timestamp, Verdict, Verifier,
};

/// Any host and any signer, on the built-in catalog.
pub fn open_site() -> Result<Arc<Site>> {
    Ok(Site::new(Config::open())?.into())
}

pub fn just_fetched<T>(content: T) -> Document<T> {
    Document {
        version: 1,
        content: Some(content),
        freshness: Freshness::JustFetched,
        usable_for_ms: 60_000,
        refetch_in_ms: 0,
    }
}

/// Through the whole verifier.
pub fn whole(
    site: &Arc<Site>,
    (request, peer): (&RequestBuf, Peer),
    now: Timestamp,
    answer: impl FnMut(&Lookup) -> Answer,
) -> Verdict {
    let request = request.view();
    let mut inquiry = Inquiry::new(site, Claims::of(site, &request), peer, now);
    let mut verifier = Verifier::new(site.clone(), Service::Present);
    verifier.judge_with(&mut inquiry, &request, now, answer).verdict
}

/// RFC 9421 alone, on the request's first signature. Gives the base.
pub fn rfc_9421(request: &RequestBuf, key: &Jwk) -> Result<String, Reason> {
    with_first(request, |_, signature| verify(signature, request, key))
}

/// Web Bot Auth, less the bans on test keys and long lifetimes, which every published vector would
/// run into first. Only `signer` publishes `key`. Gives the base.
pub fn web_bot_auth(
    request: &RequestBuf,
    (signer, key): (&Signer, &Jwk),
    now: Timestamp,
) -> Result<String, Reason> {
    with_first(request, |fields, signature| {
        let parameters = signature.parameters()?;
        parameters.check_time(now)?;
        let base = verify(signature, request, key);
        if base.as_ref().is_err_and(|&reason| reason != Reason::SignatureMismatch) {
            return base;
        }
        match fields.agents().credited(signature, Signer::parse) {
            None => Err(Reason::AgentMissing),
            Some(credited) if credited != *signer => Err(Reason::KeysUnavailable),
            Some(_) if key.thumbprint().as_deref() != Some(parameters.key_id) => {
                Err(Reason::KeyUnknown)
            }
            Some(_) => base,
        }
    })
}

fn with_first(
    request: &RequestBuf,
    judge: impl FnOnce(&SignatureFields<'_>, &Signature<'_>) -> Result<String, Reason>,
) -> Result<String, Reason> {
    let fields = SignatureFields::of(&request.view()).ok_or(Reason::SignatureMalformed)?;
    fields.with_all(|all| judge(&fields, &all.next().ok_or(Reason::SignatureMalformed)??))
}

fn verify(signature: &Signature<'_>, request: &RequestBuf, key: &Jwk) -> Result<String, Reason> {
    let (value, base) = (signature.value?, signature.base(&request.view())?);
    let key = PublicKey::from_jwk(key).map_err(|_| Reason::AlgorithmUnsupported)?;
    let verifies = key.algorithms().iter().any(|&it| key.verifies(it, base.as_bytes(), value));
    verifies.then_some(base).ok_or(Reason::SignatureMismatch)
}

//! From headers to verdict without Envoy, beside Cloudflare's `web-bot-auth` crate.

use std::sync::Arc;
use std::time::Instant;

use anyhow::{Result, ensure};
use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use botauth_core::verifier::Claims;
use botauth_core::{Config, Inquiry, Peer, RequestBuf, Service, Site, Status, Verifier};
use botauth_signer::{AgentForm, Profile};
use serde_json::json;
use web_bot_auth::WebBotAuthVerifier;
use web_bot_auth::components::{CoveredComponent, DerivedComponent};
use web_bot_auth::keyring::{Algorithm, KeyRing};
use web_bot_auth::message_signatures::SignedMessage;

use crate::holds;
use crate::load::median;
use crate::world::{CHROME, ELSEWHERE, PARTNER, World, bot_request, now, signed};

const ROUNDS: usize = 15;
const REQUESTS: usize = 4000;
const MIN_SPEED_UP: f64 = 2.0;

struct Message<'a>(botauth_core::Request<'a>);

impl SignedMessage for Message<'_> {
    fn lookup_component(&self, component: &CoveredComponent) -> Vec<String> {
        let text = |bytes| String::from_utf8_lossy(bytes).into_owned();
        match component {
            CoveredComponent::HTTP(field) => self.0.lines(&field.name).map(text).collect(),
            CoveredComponent::Derived(DerivedComponent::Authority { .. }) => {
                vec![text(self.0.authority)]
            }
            CoveredComponent::Derived(DerivedComponent::Method { .. }) => vec![text(self.0.method)],
            CoveredComponent::Derived(DerivedComponent::Path { .. }) => vec![text(self.0.path())],
            CoveredComponent::Derived(_) => vec![],
        }
    }
}

pub fn run() -> Result<()> {
    let world = World::new()?;
    let (key, mut config) = (&world.many_keys[0], world.config(1)?);
    config["bots"] = json!([{"id": "chatgpt-agent", "keys": key.public_jwk()}]);
    let site = Arc::new(Site::new(Config::from_json(config.to_string().as_bytes())?)?);
    let mut verifier = Verifier::new(site.clone(), Service::Absent);
    let mut ours = |request: &RequestBuf| {
        let (request, now) = (request.view(), now());
        let mut inquiry =
            Inquiry::new(&site, Claims::of(&site, &request), Peer::Given(ELSEWHERE), now);
        let decision = verifier.judge(&mut inquiry, &request, now);
        decision.is_some_and(|decision| decision.verdict.status == Status::Verified)
    };

    let mut keys = KeyRing::default();
    let public = URL_SAFE_NO_PAD.decode(key.public_jwk().x.clone().unwrap_or_default())?;
    keys.import_raw(key.thumbprint().into(), Algorithm::Ed25519, public);
    let mut theirs = |request: &RequestBuf| {
        WebBotAuthVerifier::parse(&Message(request.view()))
            .is_ok_and(|it| it.verify(&keys, None).is_ok())
    };

    let profile = Profile { form: AgentForm::Quoted, ..Profile::new(PARTNER) };
    let mut rounds = Vec::new();
    for _ in 0..ROUNDS {
        let requests = (0..REQUESTS).map(|n| signed(&profile, key, bot_request(CHROME, n)));
        let requests: Vec<_> = requests.collect::<Result<_>>()?;
        rounds.push([time(&requests, &mut ours)?, time(&requests, &mut theirs)?]);
    }
    let [ours, theirs] = [0, 1].map(|side| median(rounds.iter().map(|round| round[side])));
    println!("Natively, headers to verdict on fresh signatures: medians of {ROUNDS} rounds\n");
    println!("botauth-core  {ours:>6.1} µs\nweb-bot-auth  {theirs:>6.1} µs");
    println!(
        "{:.2}x as fast; at least {MIN_SPEED_UP}x {}",
        theirs / ours,
        holds(MIN_SPEED_UP, theirs / ours)
    );
    Ok(())
}

fn time(requests: &[RequestBuf], verifies: &mut dyn FnMut(&RequestBuf) -> bool) -> Result<f64> {
    let start = Instant::now();
    ensure!(requests.iter().all(verifies), "a good signature did not verify");
    Ok(start.elapsed().as_secs_f64() * 1e6 / requests.len() as f64)
}

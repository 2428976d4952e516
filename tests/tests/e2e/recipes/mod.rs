//! The recipes in envoy/recipes, each merged onto envoy/envoy.yaml as its comments say.

mod failure;

use anyhow::Result;
use axum::http::StatusCode;
use botauth_core::RequestBuf;
use botauth_signer::{Algorithm, PrivateKey, Profile};
use botauth_tests::{Envoy, EnvoyBuilder, Google, Listener, Origin, Request, paths};
use serde_json::Value;

use crate::world::{World, labels};

/// A recipe's text, with each placeholder filled in.
fn text(name: &str, placeholders: &[(&str, &str)]) -> Result<String> {
    paths::shipped(&format!("envoy/recipes/{name}.yaml"), placeholders)
}

fn follow(recipe: &str, site: Listener) -> Result<EnvoyBuilder> {
    let recipe: Value = serde_saphyr::from_str(recipe)?;
    let parts = recipe.clone();
    let site = site.patch_http(move |http| {
        set(http, &parts["http_connection_manager"]);
        let botauth = &mut http["http_filters"][0];
        set(&mut botauth["typed_config"]["config"]["configuration"]["value"], &parts["botauth"]);
        if let Some(replacement) = parts.get("botauth_filter") {
            *botauth = replacement.clone();
        }
        insert(&mut http["http_filters"], 1, &parts["http_filters"]);
    });
    Ok(Envoy::builder().listener(site).patch(move |bootstrap| {
        set(bootstrap, &recipe["bootstrap"]);
        insert(&mut bootstrap["static_resources"]["clusters"], 0, &recipe["clusters"]);
    }))
}

/// A null deletes its key.
fn set(target: &mut Value, keys: &Value) {
    if let (Some(target), Some(keys)) = (target.as_object_mut(), keys.as_object()) {
        target.extend(keys.clone());
        target.retain(|_, value| !value.is_null());
    }
}

fn insert(target: &mut Value, at: usize, items: &Value) {
    if let (Some(target), Some(items)) = (target.as_array_mut(), items.as_array()) {
        target.splice(at..at, items.clone());
    }
}

#[test]
fn behind_a_load_balancer_only_its_own_entry_is_judged() -> Result<()> {
    let world = World::start()?;
    let (real, stranger) = (Google::GOOGLEBOT_LISTED, Google::STRANGER);
    // The second adds its own address after the client's, as Google Cloud's does.
    for (hops, own) in [("hops: 1", ""), ("hops: 2", ",198.51.100.99")] {
        let recipe = text("behind-a-load-balancer", &[("hops: 1", hops)])?;
        let envoy = follow(&recipe, world.site())?.start()?;
        let googlebot = Request::get("/").header("user-agent", Google::GOOGLEBOT);
        let status = |request: Request| -> Result<_> {
            let response = request.client("198.51.100.1".parse()?).send(envoy.addr())?;
            Ok(response.echo()?.verdict().remove("status").unwrap_or_default())
        };
        let through = |list| googlebot.clone().header("x-forwarded-for", format!("{list}{own}"));
        assert_eq!(status(through(format!("{real}")))?, "verified");
        assert_eq!(status(through(format!("{stranger}, {real}")))?, "verified");
        assert_eq!(status(through(format!("{real}, {stranger}")))?, "spoofed");
        assert_eq!(status(googlebot.clone())?, "unavailable");
    }
    Ok(())
}

#[test]
fn only_signed_google_agent_skips_the_challenge() -> Result<()> {
    let world = World::start()?;
    let challenge = Origin::answering(StatusCode::UNAUTHORIZED)?;
    let port = format!("port_value: {}", challenge.addr().port());
    let recipe = text("skip-a-challenge", &[("port_value: 9000", &port)])?;
    let envoy = follow(&recipe, world.site())?.start()?;

    let signed = world.google.signed("GET", "/")?.send(envoy.addr())?;
    assert_eq!((signed.status, challenge.count(), world.origin.count()), (200, 0, 1));

    let agent = Request::get("/").header("user-agent", Google::AGENT);
    let others = [
        Request::get("/"),
        Request::get("/").header("x-botauth-rule", "signed-google"),
        agent.clone().header("X-Botauth-Rule", "signed-google").client(Google::STRANGER),
        agent.clone().client(Google::AGENT_ADDRESS),
        agent.headers(world.google.signature("GET", "/elsewhere")?),
    ];
    for request in &others {
        assert_eq!(request.send(envoy.addr())?.status, 401, "{request:?}");
    }
    assert_eq!((challenge.count(), world.origin.count()), (others.len(), 1));
    Ok(())
}

#[test]
fn pinned_keys_and_ranges_verify_with_no_service() -> Result<()> {
    let (origin, key) = (Origin::start()?, PrivateKey::generate(Algorithm::Ed25519)?);
    let x = serde_json::to_value(key.public_jwk())?["x"].to_string();
    let recipe = text("pinned", &[("THE_PUBLIC_KEY", &x)])?;
    let envoy = follow(&recipe, Listener::new(origin.addr()))?.start()?;
    let verdict = |request: Request| anyhow::Ok(request.send(envoy.addr())?.echo()?.verdict());

    let mut signed = RequestBuf::new("GET", "example.com", "/");
    let now = std::time::SystemTime::now().into();
    Profile::new("https://bots.partner.example").sign(&key, &mut signed, now)?;
    let by_key = verdict(Request::get("/").headers(signed.fields).client(Google::STRANGER))?;
    assert_eq!((&*by_key["bot"], &*by_key["proof"]), ("partner", "signature"));

    let partner = Request::get("/").header("user-agent", "PartnerBot/1.0");
    let by_range = labels([
        ("status", "verified"),
        ("proof", "ip-range"),
        ("bot", "partner"),
        ("category", "monitoring"),
        ("rule", "partner"),
    ]);
    assert_eq!(verdict(partner.clone().client("192.0.2.7".parse()?))?, by_range);
    assert_eq!(verdict(partner.client(Google::STRANGER))?["status"], "spoofed");

    let googlebot = Request::get("/").header("user-agent", Google::GOOGLEBOT);
    assert_eq!(verdict(googlebot.client(Google::STRANGER))?["status"], "unverified");
    Ok(())
}

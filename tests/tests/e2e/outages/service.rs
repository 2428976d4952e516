//! The service is killed, hung, or replaced by something that answers garbage.

use std::io;
use std::net::SocketAddr;
use std::sync::Arc;

use anyhow::{Context, Result};
use axum::body::Body;
use axum::handler::HandlerWithoutStateExt;
use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use botauth_core::evidence::protocol::MAX_ANSWER_BYTES;
use botauth_signer::Profile;
use botauth_tests::Request;
use futures_util::{StreamExt, stream};
use parking_lot::Mutex;
use tokio::io::AsyncWriteExt;
use tokio::net::TcpListener;
use tokio::runtime::Runtime;

use super::gate::{BY_DNS, Gate, TIMEOUT_MS, googlebot, new_key, signed};
use super::sources::new_crawler;
use crate::world::World;

const FAILED: &str = "200 unavailable service-unavailable";
/// A worker that took this for an answer would verify a stranger.
const CONFIRMATION: &str = r#"{"dns":{"finding":{"confirmed":"a.googlebot.com"},"ttl_ms":60000}}"#;

fn start() -> Result<(World, Gate)> {
    let world = World::start()?;
    let mut gate = Gate::start(world.enforcing_site().set("timeout_ms", TIMEOUT_MS))?;
    gate.warm(&world.google)?;
    Ok((world, gate))
}

/// It makes a worker ask again for the key set that it holds.
fn unknown_key() -> Result<Request> {
    signed(&Profile::google(), &new_key()?, "/")
}

#[test]
fn a_killed_service_costs_only_new_evidence_until_it_is_back() -> Result<()> {
    let (mut world, mut gate) = start()?;
    let crawler = googlebot(new_crawler(&world)?);
    world.service.process.kill()?;
    gate.reach(&crawler, FAILED)?;
    gate.reach(&unknown_key()?, FAILED)?;
    gate.expect_unharmed(&world.google)?;
    assert!(gate.envoy.process.log().contains("held evidence still serves"));

    world.service.restart()?;
    gate.reach(&crawler, BY_DNS)
}

#[test]
fn a_hung_service_holds_no_request_past_timeout_ms() -> Result<()> {
    let (mut world, mut gate) = start()?;
    let crawler = googlebot(new_crawler(&world)?);
    world.service.process.pause()?;
    gate.reach(&crawler, "200 unavailable lookup-timeout")?;
    gate.expect_timeouts(|| Ok(googlebot(new_crawler(&world)?)))?;
    gate.reach(&unknown_key()?, "200 unavailable lookup-timeout")?;
    gate.expect_unharmed(&world.google)?;

    world.service.process.resume()?;
    gate.reach(&crawler, BY_DNS)
}

#[test]
fn garbage_from_the_service_proves_nothing_and_spoils_nothing() -> Result<()> {
    let (mut world, mut gate) = start()?;
    let crawler = googlebot(new_crawler(&world)?);
    world.service.process.kill()?;

    type Answer = fn() -> Response;
    let garbage: [(&str, Answer); 8] = [
        ("500", || (StatusCode::INTERNAL_SERVER_ERROR, CONFIRMATION).into_response()),
        ("empty", || ().into_response()),
        ("not UTF-8", || b"\xff\xfe{".into_response()),
        ("wrong JSON", || r#"{"keys":[],"dns":true}"#.into_response()),
        ("deep JSON", || r#"{"keys":{"x":"#.repeat(100_000).into_response()),
        ("wrong kind", || r#"{"count":"within"}"#.into_response()),
        ("huge", || (" ".repeat(MAX_ANSWER_BYTES) + CONFIRMATION).into_response()),
        ("reset", || {
            let parts = [Ok(CONFIRMATION), Err(io::Error::other("reset"))];
            Body::from_stream(stream::iter(parts)).into_response()
        }),
    ];
    let answer = Arc::new(Mutex::new(garbage[0].1));
    let current = answer.clone();
    let handler = move || std::future::ready(current.lock()());
    let impostor =
        listen(world.service.addr(), |tcp| axum::serve(tcp, handler.into_make_service()))?;
    for (name, spoil) in garbage {
        *answer.lock() = spoil;
        gate.reach(&googlebot(new_crawler(&world)?), FAILED).context(name)?;
        gate.reach(&unknown_key()?, FAILED).context(name)?;
        gate.expect_unharmed(&world.google).context(name)?;
    }
    *answer.lock() = || {
        let unending = stream::iter([io::Result::Ok(CONFIRMATION)]).chain(stream::pending());
        Body::from_stream(unending).into_response()
    };
    gate.expect_timeouts(|| Ok(googlebot(new_crawler(&world)?)))?;
    drop(impostor);

    let not_http = listen(world.service.addr(), |tcp| async move {
        while let Ok((mut stream, _)) = tcp.accept().await {
            let _ = stream.write_all(b"220 mail.example ESMTP\r\n").await;
        }
    })?;
    gate.reach(&crawler, FAILED)?;
    gate.expect_unharmed(&world.google)?;
    drop(not_http);

    world.service.restart()?;
    gate.reach(&crawler, BY_DNS)
}

/// Serves at the service's address until the result is dropped.
fn listen<F>(addr: SocketAddr, serve: impl FnOnce(TcpListener) -> F) -> Result<Runtime>
where
    F: IntoFuture<Output: Send + 'static, IntoFuture: Send + 'static>,
{
    let runtime = Runtime::new()?;
    runtime.spawn(serve(runtime.block_on(TcpListener::bind(addr))?).into_future());
    Ok(runtime)
}

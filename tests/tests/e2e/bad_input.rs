//! Bad requests and a bad service: each gets its verdict, keeps its body, and crashes nothing.

use anyhow::Result;
use botauth_tests::{Envoy, Google, Port, Request};

use crate::world::World;

/// Far over Envoy's buffers, which it must not overrun while the filter holds the request.
const LARGE_BODY_BYTES: usize = 4 << 20;

fn bodies() -> [String; 2] {
    let numbered = (0..LARGE_BODY_BYTES / 8).map(|line| format!("{line:07} "));
    ["small".into(), numbered.collect()]
}

/// Sends a body, checks that it arrives whole, and gives the status and the first reason.
fn judge(request: Request, body: &str, envoy: &Envoy, listener: usize) -> Result<[String; 2]> {
    let echo = request.body(body).send(envoy.listener(listener))?.echo()?;
    assert!(echo.body == body, "{} of {} bytes arrived", echo.body.len(), body.len());
    let label = |key: &str| echo.header(key).and_then(|all| all.split(',').next()).unwrap_or("");
    Ok([label("x-botauth-status").into(), label("x-botauth-reason").into()])
}

#[test]
fn malformed_signatures_and_bytes_that_are_not_utf8_get_a_verdict() -> Result<()> {
    let world = World::start()?;
    let envoy = Envoy::start(world.site())?;
    let post = || Request::new("POST", "/").client(Google::STRANGER);
    let signed_but = |spoiled: &str, junk: &[u8]| -> Result<Request> {
        let headers = world.google.signature("POST", "/")?;
        let others = headers.into_iter().filter(|(name, _)| name != spoiled);
        Ok(post().headers(others).header(spoiled, junk))
    };
    let malformed = ["invalid", "signature-malformed"];
    let googlebot = [Google::GOOGLEBOT.as_bytes(), b" \xff\xfe"].concat();
    let cases = [
        (signed_but("signature-input", b"g=(((")?, malformed),
        (signed_but("signature-input", b"g=(\"\xff\")")?, malformed),
        (signed_but("signature", b"g=:not base64:")?, malformed),
        (signed_but("signature", b"\xc3\x28")?, malformed),
        (signed_but("signature", b"")?, malformed),
        (world.google.signed("POST", "/")?.header("x-note", b"caf\xe9"), ["verified", ""]),
        (post().header("user-agent", googlebot), ["spoofed", "address-not-in-ranges"]),
        (post().header("user-agent", b"\x80\xff").header("cookie", b"\xfe"), ["", ""]),
    ];
    for (index, (request, expected)) in cases.into_iter().enumerate() {
        assert_eq!(judge(request, "body", &envoy, 0)?, expected, "case {index}");
    }
    envoy.ensure_no_vm_failure()
}

#[test]
fn a_body_waits_whole_while_evidence_is_fetched() -> Result<()> {
    let world = World::start()?;
    let slowly = world.google.directory().delay(std::time::Duration::from_millis(300));
    world.internet.web.set(Google::DIRECTORY, slowly);
    let envoy = Envoy::builder().listeners([world.site(), world.site()]).start()?;
    let request = world.google.signed("POST", "/")?;
    let [_, large] = bodies();
    assert_eq!(judge(request.clone(), &large, &envoy, 0)?, ["verified", ""]);

    let chunks = "2\r\nab\r\n3\r\ncde\r\n0\r\n\r\n";
    let chunked = request.header("transfer-encoding", "chunked").body(chunks);
    let echo = chunked.send(envoy.listener(1))?.echo()?;
    assert_eq!((&*echo.body, &*echo.verdict()["status"]), ("abcde", "verified"));
    envoy.ensure_no_vm_failure()
}

#[test]
fn with_the_service_down_a_bot_is_unavailable_and_keeps_its_body() -> Result<()> {
    let (world, closed) = (World::start()?, Port::reserve()?);
    let site = || world.enforcing_site().service(closed.addr());
    let envoy = Envoy::builder().listeners([site(), site()]).start()?;
    for (listener, body) in bodies().iter().enumerate() {
        let verdict = judge(world.google.signed("POST", "/")?, body, &envoy, listener)?;
        assert_eq!(verdict, ["unavailable", "service-unavailable"]);
    }
    envoy.ensure_no_vm_failure()
}

#[test]
fn with_the_service_hung_a_bot_waits_only_for_timeout_ms() -> Result<()> {
    const TIMEOUT_MS: u64 = 100;
    /// When the filter gives up the call itself, which would end the wait if nothing else did.
    const CALL_TIMEOUT_MS: u64 = 2000;

    let mut world = World::start()?;
    world.service.process.pause()?;
    let site = || world.enforcing_site().set("timeout_ms", TIMEOUT_MS);
    let envoy = Envoy::builder().listeners([site(), site(), site(), site()]).start()?;
    let mut waits = Vec::new();
    for (listener, body) in bodies().iter().cycle().take(4).enumerate() {
        let path = format!("/{listener}");
        let verdict = judge(world.google.signed("POST", &path)?, body, &envoy, listener)?;
        assert_eq!(verdict, ["unavailable", "lookup-timeout"]);
        waits.push(envoy.logged(&path)?["duration_ms"].as_u64().unwrap());
    }
    // A loaded machine only lengthens a wait, so the shortest is the filter's own.
    let shortest = waits.iter().min().unwrap();
    assert!((TIMEOUT_MS / 2..CALL_TIMEOUT_MS).contains(shortest), "{waits:?}");
    envoy.ensure_no_vm_failure()
}

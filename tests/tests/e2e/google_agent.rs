//! The main job: Google's agents and crawlers, under the shipped rules.

use anyhow::Result;
use botauth_tests::{Envoy, Google, Request};

use crate::world::{World, labels};

#[test]
fn a_cold_signed_post_verifies_on_two_workers_with_one_fetch() -> Result<()> {
    let world = World::start()?;
    let envoy = Envoy::builder().workers(2).listener(world.enforcing_site()).start()?;
    let request = world.google.signed("POST", "/cart?item=7")?.body("quantity=2");

    let mut workers = envoy.connect_to_each_worker(0, Some(Google::STRANGER))?;
    for worker in &mut workers {
        worker.write(&request.to_bytes())?;
    }
    for worker in &mut workers {
        let echo = worker.read()?.echo()?;
        let expected = labels([
            ("status", "verified"),
            ("proof", "signature"),
            ("bot", "google-agent"),
            ("category", "ai-assistant"),
            ("signer", Google::DIRECTORY),
            ("rule", "signed-google"),
        ]);
        assert_eq!(echo.verdict(), expected);
        assert_eq!((&*echo.method, &*echo.body), ("POST", "quantity=2"));

        assert_eq!(echo.header("signature-agent"), Some(r#"g="https://agent.bot.goog""#));
        let input = echo.header("signature-input").unwrap();
        assert!(
            input.contains(r#"("@target-uri" "@method" "signature-agent";key="g")"#),
            "{input}"
        );
        assert!(input.contains(&format!("keyid=\"{:6.6}\"", world.google.key().kid())), "{input}");
    }
    assert_eq!(world.internet.web.hits(Google::DIRECTORY), 1);
    assert!(envoy.callouts(0)? >= 2, "each worker asks for itself");

    for worker in &mut workers {
        assert_eq!(worker.send(&request)?.echo()?.verdict()["status"], "verified");
    }
    assert_eq!(world.internet.web.hits(Google::DIRECTORY), 1);
    envoy.ensure_no_vm_failure()
}

#[test]
fn a_signature_over_an_odd_path_survives_the_shipped_config() -> Result<()> {
    let world = World::start()?;
    let envoy = Envoy::start(world.enforcing_site())?;
    for target in ["//a//b", "/a/../b/./c", "/a%2Fb%5c%61", "/a;x=1?q=%20+&q"] {
        let echo = world.google.signed("GET", target)?.send(envoy.addr())?.echo()?;
        assert_eq!((&*echo.target, &*echo.verdict()["proof"]), (target, "signature"));
    }
    Ok(())
}

#[test]
fn unsigned_requests_are_proven_by_the_connection_and_never_by_a_header() -> Result<()> {
    let world = World::start()?;
    let envoy = Envoy::start(world.enforcing_site())?;
    for (user_agent, address, bot, proof) in [
        (Google::AGENT, Google::AGENT_ADDRESS, "google-agent", "ip-range"),
        (Google::GOOGLEBOT, Google::GOOGLEBOT_LISTED, "googlebot", "ip-range"),
        (Google::GOOGLEBOT, Google::GOOGLEBOT_BY_DNS, "googlebot", "reverse-dns"),
    ] {
        let request = Request::get("/").header("user-agent", user_agent);
        let verdict = request.clone().client(address).send(envoy.addr())?.echo()?.verdict();
        assert_eq!((&*verdict["bot"], &*verdict["proof"]), (bot, proof));

        let forged = request.header("x-forwarded-for", address.to_string());
        let response = forged.client(Google::STRANGER).send(envoy.addr())?;
        assert_eq!((response.status, response.header("x-botauth-status")), (403, Some("spoofed")));
    }
    Ok(())
}

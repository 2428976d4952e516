//! People: left alone, unless they forge our headers.

use anyhow::Result;
use botauth_tests::{Echo, Envoy, Google, Request, paths};

use crate::world::World;

#[test]
fn envoy_has_no_callback_to_make_for_bodies_or_responses() -> Result<()> {
    let module = String::from_utf8_lossy(&std::fs::read(paths::module()?)?).into_owned();
    let exports = ["request_headers", "request_body", "response_headers", "response_body", "log"];
    let exports = exports.map(|name| module.contains(&format!("proxy_on_{name}")));
    assert_eq!(exports, [true, false, false, false, false]);
    Ok(())
}

#[test]
fn a_visitor_is_not_edited_and_causes_no_callout() -> Result<()> {
    let world = World::start()?;
    let sites = [world.enforcing_site(), world.site().without_filter()];
    let envoy = Envoy::builder().listeners(sites).start()?;
    let request = Request::new("POST", "/login?next=%2F")
        .header("user-agent", "Mozilla/5.0 (X11; Linux x86_64) Gecko/20100101 Firefox/140.0")
        .headers([("cookie", "a=1"), ("accept", "text/html"), ("accept", "*/*")])
        .header("x-botauthor", "not one of ours")
        .body("name=value")
        .client(Google::STRANGER);

    let through = |listener| -> Result<Echo> {
        let mut echo = request.send(envoy.listener(listener))?.echo()?;
        echo.headers.retain(|(name, _)| name != "x-request-id");
        Ok(echo)
    };
    let echo = through(0)?;
    assert_eq!(echo, through(1)?);
    assert_eq!(echo.header("x-botauthor"), Some("not one of ours"));
    assert_eq!(envoy.callouts(0)?, 0);
    assert!(envoy.logged_verdict("/login?next=%2F")?.is_null());
    Ok(())
}

/// Each pair of the punctuation that a header's name may hold, and some repeats and letter cases.
pub fn forged_names() -> Vec<String> {
    let marks = || "!#$%&'*+-.^_`|~".chars();
    let pairs = marks().flat_map(|a| marks().map(move |b| format!("x{a}botauth{b}status")));
    let others = ["X-BotAuth-Status", "X_BOTAUTH_BOT", "x-botauth-rule", "x-botauth-rule"];
    pairs
        .chain(others.map(Into::into))
        .chain(["x-botauth-".into(), "x-botauth-new".into()])
        .collect()
}

#[test]
fn forged_headers_are_stopped_by_the_filter_alone_and_by_early_stripping_alone() -> Result<()> {
    let world = World::start()?;
    let sites = [
        world.site().without_early_stripping(),
        world.site().without_filter(),
        world.site().without_filter().without_early_stripping(),
    ];
    let envoy = Envoy::builder().listeners(sites).start()?;
    let googlebot = Request::get("/").header("user-agent", Google::GOOGLEBOT);
    // The first Googlebot request waits for evidence, so it is stripped on that path too.
    let senders = [Request::get("/"), googlebot.client(Google::GOOGLEBOT_LISTED)];

    for sender in senders {
        // Envoy takes 100 headers at most.
        for names in forged_names().chunks(80) {
            let request = sender.clone().headers(names.iter().map(|name| (name, "forged")));
            let arrivals = |listener| -> Result<usize> {
                let echo = request.send(envoy.listener(listener))?.echo()?;
                Ok(echo.headers.iter().filter(|(_, value)| value.contains("forged")).count())
            };
            assert_eq!([arrivals(0)?, arrivals(1)?, arrivals(2)?], [0, 0, names.len()]);
        }
    }
    Ok(())
}

#[test]
fn a_forged_header_picks_no_route() -> Result<()> {
    let world = World::start()?;
    let site = world.site().without_filter().patch_http(|http| {
        let routes = http["route_config"]["virtual_hosts"][0]["routes"].as_array_mut().unwrap();
        let privileged = serde_json::json!({
            "match": {"prefix": "/", "headers": [{"name": "x-botauth-status", "present_match": true}]},
            "direct_response": {"status": 418},
        });
        routes.insert(0, privileged);
    });
    let envoy = Envoy::start(site)?;
    let forged = Request::get("/").header("x-botauth-status", "verified");
    assert_eq!(forged.send(envoy.addr())?.status, 200);
    Ok(())
}

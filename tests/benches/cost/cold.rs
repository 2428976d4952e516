//! The first request for a bot, to an Envoy and a service that have just started.

use anyhow::{Result, ensure};
use botauth_tests::{Envoy, Service};

use crate::cases::Filter;
use crate::envoy::listener;
use crate::load::{Target, median};
use crate::world::{ELSEWHERE, GOOGLEBOT, IN_DNS, IN_RANGE, World, bot_request, wire};

const STARTS: usize = 5;

pub fn run() -> Result<()> {
    let world = World::new()?;
    let mut config = world.config(1)?;
    config["rules"] =
        serde_json::json!([{"status": "verified", "action": "allow"}, {"action": "deny"}]);
    println!("The cold first request, fetched over loopback: medians of {STARTS} starts\n");
    for (name, client, request) in [
        ("Signed", ELSEWHERE, world.signed_by_google(0)?),
        ("Crawler by range", IN_RANGE, bot_request(GOOGLEBOT, 0)),
        ("Crawler by DNS", IN_DNS, bot_request(GOOGLEBOT, 0)),
    ] {
        let mut times = Vec::new();
        for _ in 0..STARTS {
            let service = Service::start(&world.internet)?;
            let envoy = Envoy::start(listener(&service, config.clone(), Filter::Botauth))?;
            let (pid, addr, client) = (envoy.process.pid(), envoy.addr(), Some(client));
            let target = Target { pid, addr, client, is_right: &|response| response.status == 200 };
            times.extend(target.latencies(&[wire(&request)])?);
            ensure!(envoy.callouts(0)? > 0, "the request was not cold");
        }
        println!("{name:<32} {:>6.1} ms", median(times) / 1e3);
    }
    Ok(())
}

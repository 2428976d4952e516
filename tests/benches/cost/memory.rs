//! The module's size, and a worker's Wasm memory with every cache full.

use std::fs;
use std::net::{IpAddr, Ipv4Addr};
use std::time::Duration;

use anyhow::{Result, ensure};
use botauth_core::RequestBuf;
use botauth_core::address::RangeSource;
use botauth_signer::{PrivateKey, Profile};
use botauth_tests::{Connection, Envoy, Reply, Service, paths};
use serde_json::json;

use crate::cases::Filter;
use crate::envoy::listener;
use crate::holds;
use crate::world::{CHROME, GOOGLEBOT, IN_RANGE, PARTNER, World, bot_request, signed, wire};

const MAX_MODULE_MB: f64 = 1.5;
const MAX_MEMORY_MIB: f64 = 32.0;
/// Each is past the size of the cache that it fills.
const ADDRESSES: u32 = 9000;
const SIGNERS: usize = 600;
const SIGNATURES: usize = 8000;

pub fn run() -> Result<()> {
    let world = World::new()?;
    world.internet.web.add_host("strangers.example");
    let service = Service::start(&world.internet)?;
    let mut config = world.config(1)?;
    config["discover"] = true.into();
    config["client_address"] = "forwarded".into();
    config["rules"] = json!([{"status": "verified", "action": "allow"}, {"action": "deny"}]);
    let envoy = Envoy::start(listener(&service, config, Filter::Botauth).trusted_hops(1))?;
    let mut connection = Connection::open(envoy.addr(), None)?;
    let mut send = |mut request: RequestBuf, client: IpAddr, status| {
        request.push("x-forwarded-for", client.to_string());
        connection.write(&wire(&request))?;
        let response = connection.read()?;
        ensure!(response.status == status, "{client}: {} {}", response.status, response.text());
        Ok(())
    };

    // The stand-in serves every list as JSON, which a SAIL URL, with its fragment, does not take.
    let is_served =
        |source: &&RangeSource| matches!(source, RangeSource::List(url) if !url.contains('#'));
    for bot in world.catalog.bots() {
        if let (Some(token), Some(_)) = (bot.user_agents.first(), bot.ranges.iter().find(is_served))
        {
            send(bot_request(token, 0), IN_RANGE, 200)?;
        }
    }
    for n in 0..ADDRESSES {
        let [real, fake] = [0x0b00_0000, 0x0c00_0000].map(|first| Ipv4Addr::from(first + n).into());
        world
            .internet
            .dns
            .confirm(real, &format!("{0:a<60}.{0:b<60}.{0:c<60}.{0:d<50}.googlebot.com", n))?;
        send(bot_request(GOOGLEBOT, 0), real, 200)?;
        send(bot_request(GOOGLEBOT, 0), fake, 403)?;
    }
    for n in 0..SIGNERS {
        let (url, key) =
            (format!("https://strangers.example/{n:0>400}"), &world.many_keys[50 + n % 50]);
        world
            .internet
            .web
            .set(&url, Reply::json(&PrivateKey::key_set(world.other_keys.iter().chain([key]))));
        send(signed(&Profile::new(&url), key, bot_request(CHROME, n))?, IN_RANGE, 200)?;
    }
    for n in 0..SIGNATURES {
        let request = RequestBuf::new("GET", "example.com", &format!("/{n:0>1500}"));
        send(signed(&Profile::new(PARTNER), &world.many_keys[n % 50], request)?, IN_RANGE, 200)?;
    }
    // The gauge is updated once a second.
    std::thread::sleep(Duration::from_secs(2));
    let memory = envoy.stat("wasmcustom.botauth.memory_bytes")? as f64 / f64::from(1 << 20);
    let module = fs::metadata(paths::module()?)?.len() as f64 / 1e6;
    println!(
        "Module                       {module:>5.2} MB   at most {MAX_MODULE_MB} {}",
        holds(module, MAX_MODULE_MB)
    );
    println!(
        "Wasm memory, all caches full {memory:>5.1} MiB  at most {MAX_MEMORY_MIB} {}",
        holds(memory, MAX_MEMORY_MIB)
    );
    Ok(())
}

//! `/auth`, beside the same server's `/healthz`.

use std::fs;

use anyhow::Result;
use botauth_core::RequestBuf;
use botauth_tests::{Response, Service};
use tempfile::NamedTempFile;

use crate::load::{Target, median, percentile};
use crate::world::{GOOGLEBOT, IN_RANGE, World, bot_request, visitor_request, wire};

const ROUNDS: usize = 9;
const REQUESTS: usize = 5000;
const ALONE: usize = 1000;

type Case<'a> = (&'a str, &'a str, Option<&'a str>, &'a dyn Fn(usize) -> Result<RequestBuf>);

pub fn run() -> Result<()> {
    let world = World::new()?;
    let config = NamedTempFile::new()?;
    fs::write(&config, world.config(1)?.to_string())?;
    let service =
        Service::start_with(&world.internet, |command| command.arg("--config").arg(config.path()))?;
    let repeated = world.signed_by_google(0)?;
    let cases: [Case<'_>; 5] = [
        ("/healthz", "/healthz", None, &|n| Ok(visitor_request(n))),
        ("/auth, ordinary visitor", "/auth", None, &|n| Ok(visitor_request(n))),
        ("/auth, crawler by range", "/auth", Some("ip-range"), &|n| Ok(bot_request(GOOGLEBOT, n))),
        ("/auth, repeated signature", "/auth", Some("signature"), &|_| Ok(repeated.clone())),
        ("/auth, fresh signature", "/auth", Some("signature"), &|n| world.signed_by_google(n)),
    ];
    let mut samples = cases.map(|_| (Vec::new(), Vec::new()));
    for _ in 0..ROUNDS {
        for (&(_, path, proof, make), (cpu, latencies)) in cases.iter().zip(&mut samples) {
            let requests: Vec<_> =
                (0..REQUESTS).map(|n| Ok(forwarded(path, make(n)?))).collect::<Result<_>>()?;
            let is_right = &|response: &Response| {
                response.status == 200
                    && response.header("x-botauth-proof").filter(|it| !it.is_empty()) == proof
            };
            let target =
                Target { pid: service.process.pid(), addr: service.addr(), client: None, is_right };
            latencies.extend(target.latencies(&requests[..ALONE])?);
            cpu.push(target.cpu(&requests[ALONE..])?);
        }
    }
    println!("Forward-auth: medians of {ROUNDS} interleaved rounds, in µs\n");
    println!("{:<32} {:>8} {:>7} {:>7}", "", "CPU", "p50", "p99");
    for ((name, ..), (cpu, latencies)) in cases.iter().zip(samples) {
        let [p50, p99] = [50, 99].map(|percent| percentile(latencies.iter().copied(), percent));
        println!("{name:<32} {:>8.1} {p50:>7.0} {p99:>7.0}", median(cpu));
    }
    Ok(())
}

/// The request as a gateway passes it on.
fn forwarded(path: &str, mut request: RequestBuf) -> Vec<u8> {
    let target = std::mem::replace(&mut request.target, path.into());
    request.push("x-forwarded-uri", target);
    request.push("x-forwarded-method", request.method.clone());
    request.push("x-forwarded-host", request.authority.clone());
    request.push("x-forwarded-for", IN_RANGE.to_string());
    wire(&request)
}

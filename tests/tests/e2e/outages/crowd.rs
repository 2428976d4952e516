//! Many requests at once for evidence that nobody holds.

use std::net::SocketAddr;

use anyhow::Result;
use botauth_signer::Profile;
use botauth_tests::{Connection, Envoy, Google, Request, wait_for};

use super::gate::{BY_DNS, Gate, SIGNED, googlebot, outcome, signed, wait_for_requests};
use crate::world::World;

/// Opens a connection to each address, and then sends the request on all of them.
pub fn send_at_once(
    request: &Request,
    addrs: impl Iterator<Item = SocketAddr>,
) -> Result<Vec<Connection>> {
    let mut clients = addrs.map(|addr| Connection::open(addr, None)).collect::<Result<Vec<_>>>()?;
    clients.iter_mut().try_for_each(|client| client.write(&request.to_bytes()))?;
    Ok(clients)
}

pub fn outcomes(clients: Vec<Connection>) -> Result<Vec<String>> {
    clients.into_iter().map(|mut client| outcome(&client.read()?)).collect()
}

#[test]
fn two_hundred_cold_requests_share_one_fetch_though_the_first_clients_leave() -> Result<()> {
    const CROWD: usize = 200;
    let mut world = World::start()?;
    let Gate { envoy, mut workers } = Gate::start(world.enforcing_site())?;
    let request = signed(&Profile::google(), world.google.key(), "/")?;

    // Stopped, the service keeps every request waiting until all have come.
    world.service.process.pause()?;
    workers.iter_mut().try_for_each(|first| first.write(&request.to_bytes()))?;
    wait_for_requests(&envoy, 2)?;
    let crowd = send_at_once(&request, std::iter::repeat_n(envoy.addr(), CROWD))?;
    wait_for_requests(&envoy, 2 + CROWD)?;
    drop(workers);
    wait_until_active(&envoy, CROWD)?;
    world.service.process.resume()?;

    assert_eq!(outcomes(crowd)?, [SIGNED; CROWD]);
    assert_eq!(world.internet.web.hits(Google::DIRECTORY), 1);
    assert_eq!(envoy.callouts(0)?, 2, "one for each worker");
    envoy.ensure_no_vm_failure()
}

#[test]
fn one_networks_flood_of_lookups_is_turned_away_and_starves_nobody() -> Result<()> {
    const FLOOD: u8 = 100;
    /// On two workers.
    const NETWORK_SHARE: usize = 2 * 32;
    let mut world = World::start()?;
    let mut gate = Gate::start(world.enforcing_site())?;
    gate.expect(&googlebot(Google::GOOGLEBOT_LISTED), "200 verified ip-range")?;

    world.service.process.pause()?;
    let mut flood = Vec::new();
    for host in 0..FLOOD {
        let impostor = googlebot([203, 0, 113, host].into());
        flood.extend(send_at_once(&impostor, [gate.envoy.addr()].into_iter())?);
    }
    wait_for_requests(&gate.envoy, 2 + usize::from(FLOOD))?;
    wait_until_active(&gate.envoy, NETWORK_SHARE)?;
    let crawler = googlebot(Google::GOOGLEBOT_BY_DNS);
    let crawler = send_at_once(&crawler, [gate.envoy.addr()].into_iter())?;
    wait_until_active(&gate.envoy, NETWORK_SHARE + 1)?;
    world.service.process.resume()?;

    let busy = outcomes(flood)?.into_iter().filter(|it| it == "200 unavailable lookups-busy");
    assert_eq!(busy.count(), usize::from(FLOOD) - NETWORK_SHARE);
    assert_eq!(outcomes(crawler)?, [BY_DNS]);
    gate.envoy.ensure_no_vm_failure()
}

fn wait_until_active(envoy: &Envoy, requests: usize) -> Result<()> {
    wait_for(&format!("{requests} requests to be waiting"), || {
        Ok((envoy.stat("http.site.downstream_rq_active")? == requests as u64).then_some(()))
    })
}

//! Two Envoys and two services that count on one Valkey.

use anyhow::Result;
use botauth_signer::Profile;
use botauth_tests::{Google, Request, Service, Valkey, wait_for};
use serde_json::json;

use super::crowd::{outcomes, send_at_once};
use super::gate::{Gate, SIGNED, googlebot, outcome, signed};
use crate::world::World;

const PER_MINUTE: usize = 20;
const CROWD: usize = 100;
const REPLAYED: &str = "429 verified signature-replayed";
const DEFERRED: &str = "503 verified counter-unavailable";

struct Fleet {
    gates: [Gate; 2],
    world: World,
    valkey: Valkey,
    _services: [Service; 2],
}

impl Fleet {
    fn start() -> Result<Self> {
        let (world, valkey) = (World::start()?, Valkey::start()?);
        let serve =
            || Service::start_with(&world.internet, |it| it.args(["--redis", &valkey.url()]));
        let services = [serve()?, serve()?];
        let rules = json!([
            {"bot": "google-agent", "path": "/pay", "single_use": true, "action": "allow"},
            {"bot": "googlebot", "action": "limit", "per_minute": PER_MINUTE},
            {"bot": "google-agent", "action": "limit", "per_minute": 1_000_000},
        ]);
        let gate = |service: &Service| {
            Gate::start(world.enforcing_site().service(service.addr()).set("rules", rules.clone()))
        };
        let gates = [gate(&services[0])?, gate(&services[1])?];
        let mut fleet = Self { gates, world, valkey, _services: services };
        fleet.wait_for_store()?;
        Ok(fleet)
    }

    fn sign(&self, target: &str) -> Result<Request> {
        signed(&Profile::google(), self.world.google.key(), target)
    }

    /// Until each of the four workers has accepted a single-use signature.
    fn wait_for_store(&mut self) -> Result<()> {
        for (gate, worker) in [(0, 0), (0, 1), (1, 0), (1, 1)] {
            wait_for("the counter store", || {
                let request = self.sign("/pay")?;
                let found = outcome(&self.gates[gate].workers[worker].send(&request)?)?;
                Ok((found == SIGNED).then_some(()))
            })?;
        }
        Ok(())
    }

    fn send_crowd(&self, request: &Request) -> Result<Vec<String>> {
        let addrs = self.gates.iter().map(|gate| gate.envoy.addr()).cycle();
        outcomes(send_at_once(request, addrs.take(CROWD))?)
    }

    fn check_single_use(&self) -> Result<()> {
        // A loaded machine can make a count time out. Such a round must be safe, but is not the proof.
        wait_for("a round in which the store answers every request", || {
            let all = self.send_crowd(&self.sign("/pay")?)?;
            let count = |outcome: &str| all.iter().filter(|it| *it == outcome).count();
            assert!(count(SIGNED) <= 1, "{all:?}");
            assert_eq!(count(SIGNED) + count(REPLAYED) + count(DEFERRED), CROWD, "{all:?}");
            Ok((count(DEFERRED) == 0).then(|| assert_eq!(count(SIGNED), 1)))
        })
    }

    fn check_limit(&self, request: &Request, status: &str) -> Result<()> {
        let all = self.send_crowd(request)?;
        let count = |part: &str| all.iter().filter(|it| it.contains(part)).count();
        let uncounted = count("counter-unavailable");
        let within = count("200 ") - uncounted;
        assert_eq!((count(status), count("429 ")), (CROWD, count("rate-limited")), "{all:?}");
        assert!((within..=within + uncounted).contains(&PER_MINUTE), "{all:?}");
        Ok(())
    }

    fn check_store_down(&mut self) -> Result<()> {
        let (once, limited) = (self.sign("/pay")?, self.sign("/")?);
        for gate in &mut self.gates {
            gate.expect(&once, DEFERRED)?;
            gate.expect(&limited, "200 verified signature counter-unavailable")?;
            gate.expect(&Request::get("/pay"), "200")?;
            gate.envoy.ensure_no_vm_failure()?;
        }
        Ok(())
    }
}

#[test]
fn single_use_and_limits_hold_across_replicas_and_outlive_the_store() -> Result<()> {
    let mut fleet = Fleet::start()?;
    fleet.check_single_use()?;

    fleet.wait_for_store()?;
    fleet.check_limit(&googlebot(Google::STRANGER), "spoofed")?;
    fleet.check_limit(&googlebot(Google::GOOGLEBOT_LISTED), "verified")?;

    fleet.valkey.process.pause()?;
    fleet.check_store_down()?;
    fleet.valkey.process.kill()?;
    fleet.check_store_down()?;

    fleet.valkey.restart()?;
    fleet.wait_for_store()?;
    fleet.check_single_use()
}

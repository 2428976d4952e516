//! A signer replaces its key, on the real clock.

use std::thread::sleep;
use std::time::{Duration, Instant};

use anyhow::Result;
use botauth_signer::{PrivateKey, Profile};
use botauth_tests::{Google, Reply};

use super::gate::{Gate, SIGNED, new_key, outcome, signed};
use crate::world::World;

const THROTTLE: Duration = Duration::from_secs(10);
/// Every worker follows a successful fetch within this.
const WORKERS_FOLLOW: Duration = Duration::from_secs(60);
const POLL: Duration = Duration::from_millis(500);

#[test]
fn a_new_key_passes_once_the_throttle_allows_and_the_old_one_stops_everywhere() -> Result<()> {
    let world = World::start()?;
    let (web, old, new) = (&world.internet.web, world.google.key(), new_key()?);
    let mut gate = Gate::start(world.enforcing_site())?;
    let mut send = |worker: usize, key| {
        outcome(&gate.workers[worker].send(&signed(&Profile::google(), key, "/")?)?)
    };
    assert_eq!([send(0, old)?, send(1, old)?], [SIGNED; 2]);

    let before_refetch = Instant::now();
    assert_eq!(send(0, &new)?, "200 unverified key-unknown");
    let throttle_ends = Instant::now() + THROTTLE;
    web.set(Google::DIRECTORY, Reply::json(&PrivateKey::key_set([&new])));
    let too_soon = (send(0, &new)?, web.hits(Google::DIRECTORY));
    if before_refetch.elapsed() < THROTTLE {
        assert_eq!(too_soon, ("200 unavailable key-refresh-throttled".into(), 2));
    }

    sleep(throttle_ends.saturating_duration_since(Instant::now()));
    assert_eq!(send(0, &new)?, SIGNED);
    let fetched = Instant::now();
    assert_ne!(send(0, old)?, SIGNED);

    // The other worker has seen nothing of the new key, and must find out by itself.
    while let sent = fetched.elapsed()
        && send(1, old)? == SIGNED
    {
        assert!(sent < WORKERS_FOLLOW, "the removed key still verifies after {sent:?}");
        sleep(POLL);
    }
    assert_eq!(send(1, &new)?, SIGNED);
    gate.envoy.ensure_no_vm_failure()
}

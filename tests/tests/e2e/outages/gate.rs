//! An Envoy with a connection to each of its two workers, and the requests that these tests send.

use std::net::IpAddr;
use std::time::{Duration, Instant, SystemTime};

use anyhow::{Result, ensure};
use botauth_core::RequestBuf;
use botauth_signer::{Algorithm, PrivateKey, Profile};
use botauth_tests::{Connection, Envoy, Google, Listener, Request, Response, wait_for};

/// For the tests in which something hangs.
pub const TIMEOUT_MS: u64 = 200;
const LONGEST_WAIT: Duration = Duration::from_millis(TIMEOUT_MS * 3 / 2);

pub struct Gate {
    pub envoy: Envoy,
    pub workers: Vec<Connection>,
}

impl Gate {
    pub fn start(site: Listener) -> Result<Self> {
        let site = site.trusted_hops(1).set("client_address", "forwarded");
        let envoy = Envoy::builder().workers(2).listener(site).start()?;
        Ok(Self { workers: envoy.connect_to_each_worker(0, None)?, envoy })
    }

    /// Each worker gives this [`outcome`] at the first try.
    pub fn expect(&mut self, request: &Request, expected: &str) -> Result<()> {
        for worker in &mut self.workers {
            let found = outcome(&worker.send(request)?)?;
            ensure!(found == expected, "expected {expected:?}, and got {found:?}");
        }
        Ok(())
    }

    /// Each worker comes to this [`outcome`], and gives nothing but `unavailable` until then.
    pub fn reach(&mut self, request: &Request, expected: &str) -> Result<()> {
        self.workers.iter_mut().try_for_each(|worker| {
            wait_for(expected, || {
                let found = outcome(&worker.send(request)?)?;
                let is_open = found.starts_with("200 unavailable");
                ensure!(found == expected || is_open, "expected {expected:?}, and got {found:?}");
                Ok((found == expected).then_some(()))
            })
        })
    }

    /// Each worker ends a wait that nothing else would have ended yet. Load only lengthens a wait,
    /// so one such is proof. Each of `cold` must need a lookup of its own.
    pub fn expect_timeouts(&mut self, mut cold: impl FnMut() -> Result<Request>) -> Result<()> {
        self.workers.iter_mut().try_for_each(|worker| {
            wait_for("a wait that ends at timeout_ms", || {
                let (request, start) = (cold()?, Instant::now());
                let found = outcome(&worker.send(&request)?)?;
                ensure!(found.starts_with("200 unavailable"), "{found}");
                Ok((found.ends_with("lookup-timeout") && start.elapsed() < LONGEST_WAIT)
                    .then_some(()))
            })
        })
    }

    /// Has both workers hold a key set, a list and a DNS name of Google's.
    pub fn warm(&mut self, google: &Google) -> Result<()> {
        regulars(google)?.iter().try_for_each(|(request, expected)| self.reach(request, expected))
    }

    /// Visitors pass, all that [`Gate::warm`] fetched still verifies, and nothing has crashed.
    pub fn expect_unharmed(&mut self, google: &Google) -> Result<()> {
        for (request, expected) in regulars(google)? {
            self.expect(&request, expected)?;
        }
        self.envoy.ensure_no_vm_failure()
    }
}

fn regulars(google: &Google) -> Result<[(Request, &'static str); 4]> {
    Ok([
        (Request::get("/").header("user-agent", "Mozilla/5.0"), "200"),
        (signed(&Profile::google(), google.key(), "/")?, SIGNED),
        (googlebot(Google::GOOGLEBOT_LISTED), "200 verified ip-range"),
        (googlebot(Google::GOOGLEBOT_BY_DNS), BY_DNS),
    ])
}

pub const SIGNED: &str = "200 verified signature";
pub const BY_DNS: &str = "200 verified reverse-dns";

/// The HTTP status, then whichever there are of the verdict's status, proof and reason.
pub fn outcome(response: &Response) -> Result<String> {
    response.outcome(&["status", "proof", "reason"])
}

pub fn googlebot(address: IpAddr) -> Request {
    let request = Request::get("/").header("user-agent", Google::GOOGLEBOT);
    request.header("x-forwarded-for", address.to_string())
}

/// With no User-Agent, so that the signature alone decides.
pub fn signed(profile: &Profile, key: &PrivateKey, target: &str) -> Result<Request> {
    let mut request = RequestBuf::new("GET", "example.com", target);
    profile.sign(key, &mut request, SystemTime::now().into())?;
    Ok(Request::get(target).headers(request.fields))
}

pub fn new_key() -> Result<PrivateKey> {
    Ok(PrivateKey::generate(Algorithm::Ed25519)?)
}

/// Waits until the filter has taken up this many requests in all.
pub fn wait_for_requests(envoy: &Envoy, count: usize) -> Result<()> {
    wait_for("the filter to have the requests", || {
        Ok((envoy.stat("wasmcustom.botauth.requests")? >= count as u64).then_some(()))
    })
}

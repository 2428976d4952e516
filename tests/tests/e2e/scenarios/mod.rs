//! The built-in scenarios, through a real gateway with the real service, TLS and DNS.
//!
//! Each case has an internet, a service and a listener to itself, so no case can spoil another.
//! To run them through another gateway, implement [`Gateway`] and call [`run_all`].

mod envoy;
mod observe;
mod stage;

use std::collections::BTreeMap;
use std::fmt::Write;
use std::net::SocketAddr;
use std::thread;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use botauth_core::policy::Effect;
use botauth_scenarios::world::ServiceState;
use botauth_scenarios::{BUILT_IN, Case, Step, load};
use botauth_tests::{Origin, Port, Request};
use parking_lot::Mutex;
use serde_json::Value;

use stage::Stage;

/// A wait up to this long is slept through. A longer one is staged: see [`is_leap`].
const LONGEST_SLEEP: Duration = Duration::from_secs(15);

/// Cases on one gateway. Each holds a few ports open, and a process may have only 1,024.
const BATCH: usize = 64;

/// Cases that run at once. More would overlap more waits, and risk the service's own timeouts.
const LANES: usize = 4;

/// Where nothing is meant to hang, a loaded machine must not make it seem so.
const PATIENT_TIMEOUT_MS: u32 = 30_000;

/// One listener that a gateway must open.
pub struct Door<'a> {
    pub case: &'a Case,
    pub config: Value,
    pub origin: SocketAddr,
    /// Nothing listens there until the case starts.
    pub service: Option<SocketAddr>,
}

pub trait Gateway: Sized + Sync {
    /// Whether the service judges, and so needs the case's config.
    const IS_FORWARD_AUTH: bool;

    /// The rule, if any, by which this gateway cannot express the case.
    fn cannot_express(case: &Case) -> Option<&'static str>;

    fn start(doors: &[Door<'_>]) -> Result<Self>;

    fn addr(&self, door: usize) -> SocketAddr;

    /// Makes the request come from the step's address, by the step's way.
    fn address(request: Request, step: &Step) -> Request;

    /// The verdict, as JSON, of the request whose [`observe::ID_HEADER`] is `id`. `None` if the
    /// gateway keeps no log of verdicts: a refusal then shows only its status and reason.
    fn logged_verdict(&self, id: &str) -> Result<Option<Value>>;

    /// An error if the gateway has come to any harm.
    fn check_health(&self) -> Result<()>;
}

/// A long wait ages the service's cache folder, restarts it, and moves on to a fresh listener.
fn is_leap(step: &Step) -> bool {
    step.wait > LONGEST_SLEEP
}

/// The rule, if any, by which no real gateway can run the case.
fn cannot_stage(case: &Case) -> Option<&'static str> {
    let counts = case
        .site
        .policy
        .rules()
        .iter()
        .any(|rule| matches!(rule.effect, Effect::AllowOnce | Effect::Limit { .. }));
    if case.at.is_some() {
        Some("it sets the clock")
    } else if case.steps.iter().any(is_leap) && (counts || case.steps.iter().any(|it| it.replay)) {
        Some("it waits long for a signature or a counter to expire")
    } else if case.steps.iter().any(|step| step.world.service == ServiceState::Flooded) {
        Some("it needs a flood")
    } else {
        None
    }
}

/// The cases that did not run, by the rule that excluded them: each as its file and name.
pub type Excluded = BTreeMap<&'static str, Vec<(&'static str, String)>>;

/// Fails if any case does. `BOTAUTH_TEST_CASE` selects the cases whose name holds its text.
pub fn run_all<G: Gateway>() -> Result<Excluded> {
    let wanted = std::env::var("BOTAUTH_TEST_CASE").unwrap_or_default();
    let (mut cases, mut excluded) = (Vec::new(), Excluded::new());
    for &(file, text) in BUILT_IN {
        for case in load(text.as_bytes(), None).context(file)? {
            match cannot_stage(&case).or_else(|| G::cannot_express(&case)) {
                Some(rule) => excluded.entry(rule).or_default().push((file, case.name)),
                None if case.name.contains(&wanted) => cases.push((file, case)),
                None => {}
            }
        }
    }
    ensure!(!cases.is_empty(), "no case is named {wanted:?}");
    // Those that sleep go first, so that the others run meanwhile.
    cases.sort_by_key(|(_, case)| !case.steps.iter().any(|it| !it.wait.is_zero() && !is_leap(it)));

    let origin = Origin::start()?;
    let mut failures = String::new();
    for batch in cases.chunks(BATCH) {
        failures += &run_batch::<G>(batch, origin.addr())?;
    }
    println!("{} cases ran", cases.len());
    for (rule, cases) in &excluded {
        println!("{} excluded because {rule}: {cases:#?}", cases.len());
    }
    ensure!(failures.is_empty(), "\n{failures}");
    Ok(excluded)
}

/// Returns the text of the failures.
fn run_batch<G: Gateway>(batch: &[(&str, Case)], origin: SocketAddr) -> Result<String> {
    let (mut doors, mut queue) = (Vec::new(), Vec::new());
    for (file, case) in batch {
        let port = Port::reserve()?;
        let absent = case.steps.iter().any(|step| step.world.service == ServiceState::Absent);
        let service = Some(port.addr()).filter(|_| !absent);
        queue.push((file, case, port, doors.len()));
        for _ in 0..=case.steps.iter().filter(|step| is_leap(step)).count() {
            doors.push(Door { case, config: config_of(case), origin, service });
        }
    }
    let gateway = G::start(&doors)?;
    let (queue, failures) = (Mutex::new(queue.into_iter()), Mutex::new(String::new()));
    let next = || queue.lock().next();
    let lane = || {
        while let Some((file, case, port, door)) = next() {
            let config = G::IS_FORWARD_AUTH.then(|| &doors[door].config);
            let result = Stage::new(case, port, config).and_then(|it| it.play(&gateway, door));
            if let Err(error) = result {
                let _ = writeln!(failures.lock(), "{file}:{}: {}\n{error:#}", case.line, case.name);
            }
        }
    };
    thread::scope(|scope| (0..LANES).for_each(|_| drop(scope.spawn(lane))));
    gateway.check_health()?;
    Ok(failures.into_inner())
}

fn config_of(case: &Case) -> Value {
    let mut config = case.config.clone();
    if config["timeout_ms"].is_null() {
        config["timeout_ms"] = PATIENT_TIMEOUT_MS.into();
    }
    config
}

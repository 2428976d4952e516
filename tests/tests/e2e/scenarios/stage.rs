//! One case's own internet and service, and the playing of its steps.

use std::collections::BTreeSet;
use std::time::{Duration, SystemTime};
use std::{fs, thread};

use anyhow::{Context, Result, ensure};
use botauth_core::RequestBuf;
use botauth_core::policy::TrustFile;
use botauth_scenarios::world::{Counters, DnsFault as Fault, ServiceState, WebFault, World};
use botauth_scenarios::{Case, Outcome, Report, StepReport};
use botauth_tests::internet::Dns;
use botauth_tests::{DnsFault, Internet, Port, Reply, Request, Service, Valkey};
use serde_json::Value;
use sha2::{Digest, Sha256};
use tempfile::TempDir;

use super::observe::{ID_HEADER, Seen};
use super::{Gateway, is_leap};

pub struct Stage<'a> {
    case: &'a Case,
    internet: Internet,
    service: Service,
    state: ServiceState,
    /// Only for a case in which the counter store goes down.
    valkey: Option<Valkey>,
    folder: TempDir,
}

impl<'a> Stage<'a> {
    /// With a `config`, the service also answers forward-auth.
    pub fn new(case: &'a Case, port: Port, config: Option<&Value>) -> Result<Self> {
        let (internet, folder) = (Internet::start()?, TempDir::new()?);
        let worlds = || case.steps.iter().map(|step| &step.world);
        // The service learns at its start which hosts the stand-in plays.
        worlds().rev().try_for_each(|world| publish(world, &internet))?;

        let mut flags = Vec::new();
        let mut add_file = |flag: &str, content: Vec<u8>| {
            let path = folder.path().join(format!("{flag}.json"));
            flags.push(format!("--{flag}={}", path.display()));
            fs::write(path, content)
        };
        if let Some(config) = config {
            add_file("config", serde_json::to_vec(config)?)?;
        }
        let trust = &case.steps[0].world.trust;
        ensure!(worlds().all(|world| world.trust == *trust), "cannot stage a change of trust");
        if !trust.is_empty() {
            add_file("trust", serde_json::to_vec(&TrustFile::new(trust.clone()))?)?;
        }
        if case.steps.iter().any(is_leap) {
            flags.push(format!("--cache-dir={}", folder.path().join("cache").display()));
        }
        let loses_counters = worlds().any(|world| world.counters == Counters::Down);
        let valkey = loses_counters.then(Valkey::start).transpose()?;
        flags.extend(valkey.iter().map(|valkey| format!("--redis=redis://{}", valkey.addr())));

        // As Envoy has one worker here. Under `/auth` each thread holds its own evidence.
        let service = Service::start_on(port, &internet, |command| {
            command.args(flags).env("TOKIO_WORKER_THREADS", "1")
        })?;
        Ok(Self { case, internet, service, state: ServiceState::Up, valkey, folder })
    }

    /// Each request must meet its expectation, and get all that the offline runner gives it.
    pub fn play<G: Gateway>(mut self, gateway: &G, mut door: usize) -> Result<()> {
        let mut offline = self.case.run()?.steps.into_iter();
        let (mut previous, mut steps) = (None, Vec::new());
        for step in &self.case.steps {
            self.enter(&step.world)?;
            if is_leap(step) {
                self.leap(step.wait)?;
                door += 1;
            } else {
                thread::sleep(step.wait);
            }
            for offline in offline.by_ref().take(step.repeat.into()) {
                let request = step.request(SystemTime::now().into(), previous.take())?;
                let (request, id) = (previous.insert(request), format!("{door}.{}", steps.len()));
                let sent = G::address(on_the_wire(request)?, step).header(ID_HEADER, &id);
                let response = sent.send(gateway.addr(door))?;
                let seen =
                    Seen::of(&response, request.method == b"HEAD", || gateway.logged_verdict(&id))?;

                let outcome = Outcome { values: seen.values.clone(), asked: self.asked() };
                let mut checks = step.expectation.check(&outcome);
                checks.extend(offline.outcome.compare(&outcome));
                checks.retain(|check| seen.shows(check.key));
                steps.push(StepReport { line: step.line, checks, outcome });
            }
        }
        let report = Report { steps };
        ensure!(report.passed(), "{report}{}", self.service.process.log());
        Ok(())
    }

    fn enter(&mut self, world: &World) -> Result<()> {
        publish(world, &self.internet)?;
        if world.counters == Counters::Down {
            self.valkey = None;
        }
        match world.service {
            state if state == self.state => {}
            ServiceState::Up | ServiceState::Flooded => self.service.restart()?,
            ServiceState::Down | ServiceState::Absent => self.service.process.kill()?,
            ServiceState::Hung => self.service.process.pause()?,
        }
        self.state = world.service;
        Ok(())
    }

    /// Restarts the service, on evidence that was fetched `wait` earlier than it really was.
    fn leap(&mut self, wait: Duration) -> Result<()> {
        self.service.process.terminate()?;
        for entry in fs::read_dir(self.folder.path().join("cache"))? {
            let path = entry?.path();
            fs::write(&path, aged(&fs::read_to_string(&path)?, wait)?)?;
        }
        self.service.restart()
    }

    /// In a scenario's terms, where a PTR query is named by its address.
    fn asked(&self) -> BTreeSet<String> {
        let urls = self.internet.web.requests().into_iter().map(|request| request.target);
        let mut asked: BTreeSet<_> = urls.collect();
        asked.extend(self.internet.dns.queries().into_iter().map(|query| query.name));
        let addresses = self.case.steps.iter().map(|step| step.address);
        let reversed = addresses.filter(|&address| asked.contains(&Dns::reverse_name(address)));
        let reversed: Vec<_> = reversed.map(|address| address.to_string()).collect();
        asked.extend(reversed);
        asked
    }
}

fn publish(world: &World, Internet { web, dns }: &Internet) -> Result<()> {
    for (url, page) in &world.pages {
        let reply = match page {
            Ok(body) => Reply::ok(body.as_str()),
            Err(WebFault::Down) => Reply::status(500),
            Err(WebFault::Hung) => Reply::hang(),
        };
        web.set(url, reply);
    }
    let fail = |name: &str, fault: &Fault| match fault {
        Fault::Servfail => dns.fail(name, DnsFault::ServFail),
        Fault::Timeout => dns.fail(name, DnsFault::Silence),
    };
    dns.heal();
    for (&address, names) in &world.names {
        match names {
            Ok(names) => dns.set_ptr(address, names)?,
            Err(fault) => fail(&Dns::reverse_name(address), fault),
        }
    }
    for (name, addresses) in &world.addresses {
        match addresses {
            Ok(addresses) => dns.set_addresses(name, addresses),
            Err(fault) => fail(name, fault),
        }
    }
    Ok(())
}

/// A cache file with an earlier time of fetch, and the checksum to match. The checksum covers the
/// members in their order, so the text is edited in place.
fn aged(file: &str, by: Duration) -> Result<String> {
    let parsed: Value = serde_json::from_str(file)?;
    let fetched = parsed["source"]["fetched_at_ms"].as_u64().context("no time of fetch")?;
    let member = |millis: u128| format!("\"fetched_at_ms\":{millis}");
    let file = file.replace(&member(fetched.into()), &member(u128::from(fetched) - by.as_millis()));
    let source = file.split_once("\"source\":").and_then(|(_, rest)| rest.strip_suffix('}'));
    let digest = Sha256::digest(source.context("no source")?);
    let checksum = u64::from_be_bytes(digest[..8].try_into()?);
    Ok(file.replacen(&parsed["checksum"].to_string(), &checksum.to_string(), 1))
}

fn on_the_wire(request: &RequestBuf) -> Result<Request> {
    let head = Request::new(str::from_utf8(&request.method)?, &request.target[..]);
    Ok(head.header("host", &request.authority).headers(request.fields.clone()))
}

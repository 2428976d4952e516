//! The filter's config changes under load, through files that Envoy watches.

use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::{fs, iter, thread};

use anyhow::{Context, Result, ensure};
use botauth_signer::Profile;
use botauth_tests::{Connection, Envoy, Request, wait_for};
use serde_json::{Value, json};

use super::crowd::{outcomes, send_at_once};
use super::gate::{SIGNED, outcome, signed, wait_for_requests};
use crate::world::World;

const FILTER: &str = "/filter_chains/0/filters/0/typed_config/http_filters/0";
const RULE_NAME: &str = "/typed_config/config/configuration/value/rules/0/name";
const PAUSED: usize = 20;

/// Moves a part of the bootstrap into the watched file, and gives that part.
type Detach = fn(&mut Value, Value) -> Value;

#[test]
fn replacing_the_listener_drops_no_request() -> Result<()> {
    reload_under_load(FILTER, |bootstrap, source| {
        bootstrap["dynamic_resources"] = json!({"lds_config": source});
        let mut listener = bootstrap["static_resources"]["listeners"].take()[0].take();
        listener["@type"] = "type.googleapis.com/envoy.config.listener.v3.Listener".into();
        listener
    })
}

/// As Istio does it.
#[test]
fn replacing_only_the_filter_drops_no_request() -> Result<()> {
    reload_under_load("", |bootstrap, source| {
        let listener = &mut bootstrap["static_resources"]["listeners"][0];
        let place =
            &mut listener["filter_chains"][0]["filters"][0]["typed_config"]["http_filters"][0];
        let mut filter = place.take();
        let discovery =
            json!({"config_source": source, "type_urls": [filter["typed_config"]["@type"]]});
        *place = json!({"name": filter["name"], "config_discovery": discovery});
        filter["@type"] = "type.googleapis.com/envoy.config.core.v3.TypedExtensionConfig".into();
        filter
    })
}

/// `filter` points to the filter within the detached part.
fn reload_under_load(filter: &str, detach: Detach) -> Result<()> {
    let (mut world, folder) = (World::start()?, tempfile::tempdir()?);
    let file = folder.path().join("xds.json");
    let envoy = start(&world, file.clone(), detach)?;
    let reload = |name: &str| {
        rename_rule(&file, &format!("/resources/0{filter}{RULE_NAME}"), name)?;
        wait_for("the new config", || {
            let verdict = Request::get("/probe").send(envoy.addr())?.echo()?.verdict();
            Ok((verdict["rule"] == name).then_some(()))
        })
    };
    let agent = signed(&Profile::google(), world.google.key(), "/")?;

    world.service.process.pause()?;
    let paused = send_at_once(&agent, iter::repeat_n(envoy.addr(), PAUSED))?;
    wait_for_requests(&envoy, PAUSED)?;
    let done = AtomicBool::new(false);
    thread::scope(|scope| {
        let (envoy, done) = (&envoy, &done);
        let load = [(Request::get("/"), "200"), (agent.clone(), SIGNED)]
            .map(|(request, expected)| scope.spawn(move || load(envoy, &request, expected, done)));
        let reloaded = (|| {
            reload("second")?;
            world.service.process.resume()?;
            let paused = outcomes(paused)?;
            ensure!(paused == [SIGNED; PAUSED], "the requests that waited got {paused:?}");
            ["third", "fourth", "fifth"].into_iter().try_for_each(reload)
        })();
        done.store(true, Ordering::Relaxed);
        let ended = load.map(|client| client.join().ok().context("a client panicked")?);
        ended.into_iter().fold(reloaded, Result::and)
    })?;
    envoy.ensure_no_vm_failure()
}

fn start(world: &World, file: PathBuf, detach: Detach) -> Result<Envoy> {
    let rules = json!([{"name": "first", "path": "/probe", "action": "allow"}]);
    let builder = Envoy::builder().workers(2).listener(world.enforcing_site().set("rules", rules));
    let watch = move |bootstrap: &mut Value| {
        bootstrap["node"] = json!({"id": "test", "cluster": "test"});
        let resource = detach(bootstrap, json!({"path_config_source": {"path": file}}));
        // Should this fail, Envoy does not start, and names the file.
        let _ = fs::write(&file, json!({"resources": [resource]}).to_string());
    };
    builder.patch(watch).start()
}

/// Envoy rereads the file when another is moved over it.
fn rename_rule(file: &Path, pointer: &str, name: &str) -> Result<()> {
    let mut xds: Value = serde_json::from_slice(&fs::read(file)?)?;
    *xds.pointer_mut(pointer).context("no rule to rename")? = name.into();
    let next = file.with_extension("next");
    fs::write(&next, xds.to_string())?;
    Ok(fs::rename(next, file)?)
}

/// Keeps one connection alive for as long as Envoy lets it, and sends every other request on a new one.
fn load(envoy: &Envoy, request: &Request, expected: &str, done: &AtomicBool) -> Result<()> {
    let mut kept = Connection::open(envoy.addr(), None)?;
    loop {
        let responses = [kept.send(request)?, request.send(envoy.addr())?];
        for response in &responses {
            let found = outcome(response)?;
            ensure!(found == expected, "expected {expected:?}, and got {found:?}");
        }
        if responses[0].header("connection") == Some("close") {
            kept = Connection::open(envoy.addr(), None)?;
        }
        if done.load(Ordering::Relaxed) {
            return Ok(());
        }
    }
}

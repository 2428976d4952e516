//! What Envoy does when the module crashes.

use std::fs;
use std::path::Path;

use anyhow::{Result, ensure};
use botauth_tests::{
    Connection, Envoy, Listener, Origin, Process, Request, Response, paths, stand_in, wait_for,
};
use serde_json::json;
use tempfile::{NamedTempFile, TempDir};

use super::{follow, text};
use crate::world::{FORGED, World};

/// Whether the module saw a visitor, who must have reached the origin without its forged headers.
fn ran(response: &Response) -> Result<bool> {
    let echo = response.echo()?;
    ensure!(echo.headers.iter().all(|(name, _)| !name.contains("botauth")), "{echo:?}");
    Ok(echo.header("x-module").is_some())
}

fn visit(envoy: &Envoy) -> Result<Response> {
    Request::get("/").headers(FORGED).send(envoy.addr())
}

/// Crashes the module while a visitor is in the middle of an upload. Returns the response to the
/// request that crashed it, and then the visitor's.
fn crash(envoy: &Envoy) -> Result<[Response; 2]> {
    let mut visitor = Connection::open(envoy.addr(), None)?;
    visitor.write(&Request::new("POST", "/").header("content-length", "1").to_bytes())?;
    wait_for("the upload to start", || {
        Ok((envoy.stat("cluster.origin-0.upstream_rq_active")? == 1).then_some(()))
    })?;
    let culprit = Request::get("/").headers(FORGED).header("x-trap", "1").send(envoy.addr())?;
    // Envoy may have answered and closed by now.
    let _ = visitor.write(b"!");
    Ok([culprit, visitor.read()?])
}

/// Envoy on the shipped config, but for the module and its failure policy.
fn trapping(origin: &Origin, policy: Option<&'static str>) -> Result<Envoy> {
    let folder = TempDir::new()?;
    let module = json!({"local": {"filename": stand_in::compile("trap", &[], folder.path())?}});
    Envoy::start(Listener::new(origin.addr()).patch_http(move |http| {
        let plugin = &mut http["http_filters"][0]["typed_config"]["config"];
        plugin["vm_config"]["code"] = module;
        policy.into_iter().for_each(|policy| plugin["failure_policy"] = policy.into());
    }))
}

#[test]
fn as_shipped_requests_under_way_fail_and_the_module_reloads_itself() -> Result<()> {
    let origin = Origin::start()?;
    let envoy = trapping(&origin, None)?;
    for crashes in 1..=2 {
        assert_eq!(crash(&envoy)?.map(|response| response.status), [503, 503]);
        let served = || Ok(Some(visit(&envoy)?).filter(|response| response.status != 503));
        assert!(ran(&wait_for("a reload", served)?)?);
        assert_eq!(envoy.stat("wasm.botauth.vm_reload_success")?, crashes);
    }
    Ok(())
}

/// Why the recipe uses a deprecated field. Once this fails, it no longer has to.
#[test]
fn under_the_fail_open_policy_requests_under_way_still_fail() -> Result<()> {
    let origin = Origin::start()?;
    let envoy = trapping(&origin, Some("FAIL_OPEN"))?;
    assert_eq!(crash(&envoy)?.map(|response| response.status), [503, 503]);
    assert!(!ran(&visit(&envoy)?)?);
    Ok(())
}

/// Envoy under the fail-open recipe, with its filter's config in `file`.
fn failing_open(site: Listener, module: &Path, file: &Path) -> Result<Envoy> {
    let (module, path) = (module.to_string_lossy(), file.to_string_lossy());
    let edits =
        [("/etc/botauth/botauth.wasm", &*module), ("cluster: botauth", "cluster: botauth-0")];
    fs::write(file, text("fail-open-filter", &edits)?)?;
    follow(&text("fail-open", &[("/etc/botauth/fail-open-filter.yaml", &path)])?, site)?.start()
}

/// Gives the recipe's script Envoy's log so far. Returns whether it changed the file.
fn reload_on_crash(envoy: &Envoy, file: &Path) -> Result<bool> {
    let (before, log) = (fs::read(file)?, NamedTempFile::new()?);
    fs::write(&log, envoy.process.log())?;
    let mut script = Process::command(paths::repository("envoy/recipes/reload-on-crash"));
    let output = script.arg(file).stdin(log.reopen()?).output()?;
    ensure!(output.status.success(), "{output:?}");
    Ok(fs::read(file)? != before)
}

#[test]
fn under_the_recipe_nobody_is_refused_and_the_script_reloads_the_module() -> Result<()> {
    let (origin, folder) = (Origin::start()?, TempDir::new()?);
    let module = stand_in::compile("trap", &[], folder.path())?;
    let file = folder.path().join("filter.yaml");
    let envoy = failing_open(Listener::new(origin.addr()), &module, &file)?;
    for _ in 0..2 {
        let [culprit, visitor] = crash(&envoy)?;
        assert!(!ran(&culprit)?);
        assert_eq!(visitor.echo()?.body, "!");
        assert!(!ran(&visit(&envoy)?)?);

        assert!(reload_on_crash(&envoy, &file)?);
        wait_for("the module to run again", || Ok(ran(&visit(&envoy)?)?.then_some(())))?;
    }
    Ok(())
}

#[test]
fn under_the_recipe_the_real_module_verifies_and_no_client_can_cause_a_reload() -> Result<()> {
    let (world, folder) = (World::start()?, TempDir::new()?);
    let file = folder.path().join("filter.yaml");
    let envoy = failing_open(world.site(), &paths::module()?, &file)?;
    let signed = world.google.signed("GET", "/")?;
    // The recipe's timeout is short for a loaded machine.
    wait_for("the key directory", || {
        Ok((signed.send(envoy.addr())?.echo()?.verdict()["status"] == "verified").then_some(()))
    })?;

    let lie = "[2027-01-01 00:00:00.000][7][error][wasm] [a] Function: proxy_on_tick failed";
    Request::get("/lie").header("user-agent", lie).send(envoy.addr())?;
    envoy.logged("/lie")?;
    assert!(!reload_on_crash(&envoy, &file)?);
    Ok(())
}

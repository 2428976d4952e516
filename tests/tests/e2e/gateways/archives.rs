//! The archives that `make dist` left in dist/.

use std::env::consts::ARCH;
use std::fs;
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, ensure};
use botauth_tests::{Google, Internet, Origin, Port, Process, Request, paths, wait_for};
use serde_json::Value;
use tempfile::TempDir;

const VERSION: &str = env!("CARGO_PKG_VERSION");

fn run(folder: &Path, command: &mut Command) -> Result<String> {
    let mut process = Process::spawn(command.current_dir(folder))?;
    ensure!(process.wait_for_exit()?.success(), "{command:?}: {}", process.log());
    Ok(process.stdout())
}

fn check_sums(folder: &Path) -> Result<String> {
    run(folder, Command::new("sha256sum").args(["--check", "--strict", "SHA256SUMS"]))
}

#[test]
fn the_tarball_guards_an_origin_with_nothing_but_envoy() -> Result<()> {
    let (folder, name) = (TempDir::new()?, format!("botauth-{VERSION}-linux-{ARCH}"));
    let (dist, top) = (paths::repository("dist"), folder.path().join(&name));
    check_sums(&dist)?;
    run(folder.path(), Command::new("tar").arg("-xf").arg(dist.join(format!("{name}.tar.gz"))))?;
    let checked = check_sums(&top)?;
    for file in
        ["botauth", "botauth.wasm", "LICENSE", "THIRD-PARTY-LICENSES", "deploy/caddy/Caddyfile"]
    {
        assert!(checked.lines().any(|line| line == format!("{file}: OK")), "{file}");
    }

    let (internet, origin) = (Internet::start()?, Origin::start()?);
    let google = Google::play(&internet)?;
    let ports = [Port::reserve()?, Port::reserve()?, Port::reserve()?];
    let mut command = Command::new(top.join("scripts/run"));
    command.current_dir(&top).env_clear().env("PATH", "/usr/bin:/bin");
    command.env("ENVOY", paths::tool("envoy")?).env("HOSTS", "example.com");
    let addrs = ports.iter().map(Port::addr).chain([origin.addr()]).map(|it| it.to_string());
    command.envs(["LISTEN", "ADMIN", "SERVICE", "UPSTREAM"].into_iter().zip(addrs));
    let mut script = Process::spawn(command.args(internet.flags()))?.terminate_on_drop();
    script.wait_until(|script| script.log().contains("Guarding"))?;

    let signature = google.signature("GET", "/")?;
    let verdict = |path| {
        anyhow::Ok(
            Request::get(path).headers(signature.clone()).send(ports[0].addr())?.echo()?.verdict(),
        )
    };
    // The shipped timeout is short for a loaded machine.
    wait_for("the key directory", || Ok((verdict("/")?["status"] != "unavailable").then_some(())))?;
    assert_eq!(verdict("/")?["rule"], "signed-google");
    assert_eq!(verdict("/other")?["status"], "invalid");
    Ok(())
}

#[test]
fn skopeo_reads_the_image_and_its_last_layer_holds_the_module() -> Result<()> {
    let folder = TempDir::new()?;
    let image = paths::repository(&format!("dist/botauth-filter-{VERSION}.oci.tar"));
    // Copying checks every digest and size.
    let mut skopeo = Command::new(paths::tool("skopeo")?);
    skopeo.args(["--insecure-policy", "copy", "--preserve-digests"]);
    run(
        folder.path(),
        skopeo.arg(format!("oci-archive:{}:{VERSION}", image.display())).arg("dir:copy"),
    )?;

    // What the loaders of Istio and Envoy Gateway ask of an image.
    let copy = folder.path().join("copy");
    let manifest: Value = serde_json::from_slice(&fs::read(copy.join("manifest.json"))?)?;
    assert_eq!(manifest["mediaType"], "application/vnd.oci.image.manifest.v1+json");
    let layer = manifest["layers"].as_array().and_then(|it| it.last()).context("no layer")?;
    assert_eq!(layer["mediaType"], "application/vnd.oci.image.layer.v1.tar+gzip");
    let blob =
        layer["digest"].as_str().and_then(|it| it.strip_prefix("sha256:")).context("no digest")?;
    run(&copy, Command::new("tar").args(["-xzf", blob, "plugin.wasm"]))?;
    assert!(
        fs::read(copy.join("plugin.wasm"))? == fs::read(paths::repository("dist/botauth.wasm"))?
    );
    Ok(())
}

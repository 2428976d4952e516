//! What users run as it stands: envoy/envoy.yaml, and the script behind `make run`.

use std::fs;
use std::net::TcpStream;

use anyhow::Result;
use botauth_tests::{Google, Internet, Origin, Port, Process, Request, paths, wait_for};

#[test]
fn the_shipped_config_validates_without_a_warning() -> Result<()> {
    // Envoy loads the module to validate it, so its path is the one thing that is changed.
    let config = fs::read_to_string(paths::repository("envoy/envoy.yaml"))?
        .replace("/etc/botauth/botauth.wasm", &paths::module()?.to_string_lossy());
    let mut command = Process::command(paths::tool("envoy")?);
    command.args(["--mode", "validate", "--log-level", "warn", "--config-yaml", &config]);
    let mut envoy = Process::spawn(&mut command)?;
    assert!(envoy.wait_for_exit()?.success(), "{}", envoy.log());
    assert!(!envoy.log().contains("[warning]"), "{}", envoy.log());
    Ok(())
}

/// `scripts/run`, on three ports of its own: Envoy's, its admin interface's and the service's.
fn run(settings: &[(&str, &str)], internet: &Internet, ports: &[Port; 3]) -> Result<Process> {
    let mut command = Process::command(paths::repository("scripts/run"));
    for (name, port) in ["LISTEN", "ADMIN", "SERVICE"].iter().zip(ports) {
        command.env(name, port.addr().to_string());
    }
    command.env("BINARY", paths::binary()?).env("MODULE", paths::module()?);
    command.env("ENVOY", paths::tool("envoy")?).env_remove("UPSTREAM").env_remove("HOSTS");
    Ok(Process::spawn(command.envs(settings.iter().copied()).args(internet.flags()))?
        .terminate_on_drop())
}

fn three_ports() -> Result<[Port; 3]> {
    Ok([Port::reserve()?, Port::reserve()?, Port::reserve()?])
}

#[test]
fn make_run_guards_an_origin_and_stops_both_on_a_signal() -> Result<()> {
    let (internet, origin, ports) = (Internet::start()?, Origin::start()?, three_ports()?);
    let google = Google::play(&internet)?;
    let upstream = origin.addr().to_string();
    let settings = [("UPSTREAM", &*upstream), ("HOSTS", "*.other.example, example.com")];
    let mut script = run(&settings, &internet, &ports)?;
    script.wait_until(|script| script.log().contains("Guarding"))?;

    // The shipped listener takes no PROXY protocol, and its timeout is short for a loaded machine.
    let request = Request::get("/").headers(google.signature("GET", "/")?);
    let verdict = wait_for("the key directory", || {
        let verdict = request.send(ports[0].addr())?.echo()?.verdict();
        Ok((verdict["status"] != "unavailable").then_some(verdict))
    })?;
    assert_eq!((&*verdict["bot"], &*verdict["rule"]), ("google-agent", "signed-google"));

    assert!(script.terminate()?.success(), "{}", script.log());
    assert!(ports.iter().all(|port| TcpStream::connect(port.addr()).is_err()));
    Ok(())
}

#[test]
fn make_run_names_what_is_wrong_and_leaves_nothing_running() -> Result<()> {
    let (internet, origin, ports) = (Internet::start()?, Origin::start()?, three_ports()?);
    let taken = origin.addr().to_string();
    for (setting, message) in [
        (("UPSTREAM", ""), "UPSTREAM is missing"),
        (("UPSTREAM", "http://127.0.0.1:3000"), "UPSTREAM must be host:port"),
        (("HOSTS", ""), "HOSTS is missing"),
        (("HOSTS", "https://example.com"), "HOSTS must hold host names"),
        (("HOSTS", "example..com"), "Envoy did not start"),
        (("LISTEN", &taken), "is in use"),
    ] {
        let settings = [("UPSTREAM", &*taken), ("HOSTS", "example.com"), setting];
        let mut script = run(&settings, &internet, &ports)?;
        assert!(!script.wait_for_exit()?.success());
        assert!(script.log().contains(message), "{}", script.log());
        assert!(ports.iter().all(|port| TcpStream::connect(port.addr()).is_err()));
    }
    Ok(())
}

//! `botauth serve` as operators meet it: flags, logs, signals and unruly clients.

use std::io::Read;
use std::net::{SocketAddr, TcpStream};
use std::process::Command;
use std::time::Duration;

use botauth_core::evidence::protocol::{LOOKUP_PATH, Lookup};
use botauth_tests::{Connection, Internet, Process, Request, Service, Valkey, paths};
use serde_json::Value;

use crate::world::*;

fn post(lookup: &Lookup) -> Request {
    Request::new("POST", LOOKUP_PATH).body(serde_json::to_vec(lookup).unwrap())
}

fn serve(mut command: Command, internet: &Internet) -> Command {
    command.args(["serve", "--listen=127.0.0.1:0"]).args(internet.flags());
    command
}

fn botauth() -> Command {
    Process::command(paths::binary().unwrap())
}

fn listening(command: &mut Command) -> (Process, SocketAddr) {
    let address = |process: &Process| {
        process.log().split_once("listening on ")?.1.split_once(' ')?.0.parse().ok()
    };
    let mut process = Process::spawn(command).unwrap();
    process.wait_until(|process| address(process).is_some()).unwrap();
    let address = address(&process).unwrap();
    (process, address)
}

#[test]
fn it_works_without_system_roots_and_says_where_it_listens() {
    let (internet, empty) = (internet(), tempfile::tempdir().unwrap());
    internet.web.set(DIRECTORY, key_set("a"));
    let mut command = serve(botauth(), &internet);
    command.env("SSL_CERT_FILE", empty.path().join("none")).env("SSL_CERT_DIR", empty.path());
    let (_process, address) = listening(&mut command);
    assert_mentions(&post(&keys(DIRECTORY, None)).send(address).unwrap().text(), "just_fetched");
    assert_mentions(&Request::get("/auth").send(address).unwrap().text(), "--config");
}

#[test]
fn a_wrong_flag_stops_the_start_with_its_cause() {
    let (internet, file) = (internet(), tempfile::NamedTempFile::new().unwrap());
    let file = file.path().to_str().unwrap();
    for (variable, value, cause) in [
        ("BOTAUTH_CA_FILE", file, "BEGIN CERTIFICATE"),
        ("BOTAUTH_CACHE_DIR", file, "cannot write in --cache-dir"),
        ("BOTAUTH_CONNECT_TO", "bots.example:443=127.0.0.1:1", "HOST=IP:PORT"),
        ("BOTAUTH_REDIS", "redis://:hunter2/x@127.0.0.1", "percent-encoded"),
        ("HTTPS_PROXY", "socks5://me:hunter2@127.0.0.1", "HTTPS_PROXY must be"),
    ] {
        let mut command = botauth();
        command.args(["serve", "--listen=127.0.0.1:0", &format!("--dns={}", internet.dns.addr())]);
        let mut process = Process::spawn(command.env(variable, value)).unwrap();
        assert_eq!(process.wait_for_exit().unwrap().code(), Some(2), "{variable}");
        assert_mentions(&process.log(), cause);
        let help = command.arg("--help").output().unwrap().stdout;
        assert!(
            !(process.log() + str::from_utf8(&help).unwrap()).contains("hunter2"),
            "{variable}"
        );
    }
}

#[test]
fn the_log_is_json_without_secrets_or_floods() {
    let (internet, dir) = (internet(), tempfile::tempdir().unwrap());
    std::fs::write(dir.path().join("botauth-keys-\x1b[2J.json"), "{").unwrap();
    let valkey = Valkey::start_with(&["--requirepass", "other"]).unwrap();
    let service = Service::start_with(&internet, |command| {
        command.args(["--log-format=json", "--log-level=debug", "--cache-dir"]).arg(dir.path());
        command.arg(format!("--redis=redis://:hunter2@{}", valkey.addr()))
    });
    let service = service.unwrap();
    for n in 0..10 {
        let junk = keys(&format!("https://bots.example/{n}"), Some("192.0.2.0/24"));
        post(&junk).send(service.addr()).unwrap();
    }
    eventually("the store's line", || service.process.log().contains("counter store is down"));
    let log = service.process.log();
    assert!(
        log.lines().all(|line| serde_json::from_str::<Value>(line).unwrap()["message"].is_string())
    );
    assert_mentions(&log, "ignored a damaged cache file");
    assert_eq!(log.matches("the server answered 404").count(), 1, "{log}");
    assert!(!log.contains("hunter2") && !log.contains('\x1b'), "{log}");
}

#[test]
fn a_stop_answers_the_requests_under_way() {
    let internet = internet();
    internet.web.set(DIRECTORY, key_set("a").delay(Duration::from_millis(500)));
    let mut service = Service::start(&internet).unwrap();
    let [mut asking, _idle] = [(); 2].map(|()| Connection::open(service.addr(), None).unwrap());
    asking.write(&post(&keys(DIRECTORY, None)).to_bytes()).unwrap();
    eventually("the fetch", || internet.web.hits(DIRECTORY) == 1);
    assert!(service.process.terminate().unwrap().success());
    assert_mentions(&asking.read().unwrap().text(), "just_fetched");
}

#[test]
fn bad_slow_and_silent_clients_are_turned_away() {
    let internet = internet();
    let service = Service::start(&internet).unwrap();
    let lookup = || Request::new("POST", LOOKUP_PATH);
    let mut silent = TcpStream::connect(service.addr()).unwrap();
    for (request, status) in [
        (lookup().body("{\"keys\": 1}"), 400),
        (lookup().body(vec![b' '; (64 << 10) + 1]), 413),
        (lookup().header("content-length", "10"), 408),
    ] {
        assert_eq!(request.send(service.addr()).unwrap().status, status);
    }
    silent.set_read_timeout(Some(Duration::from_secs(120))).unwrap();
    assert_eq!(silent.read(&mut [0]).unwrap(), 0);
}

#[test]
fn idle_connections_never_keep_a_gateway_out() {
    let internet = internet();
    let mut cramped = Process::command("sh");
    cramped.args(["-c", r#"ulimit -n 128 && exec "$0" "$@""#]).arg(paths::binary().unwrap());
    let (process, address) = listening(&mut serve(cramped, &internet));
    let health = Request::get("/healthz");
    let mut gateway = Connection::open(address, None).unwrap();
    let mut idle = Vec::new();
    for _ in 0..200 {
        idle.push(Connection::open(address, None).unwrap());
        for connection in [idle.last_mut().unwrap(), &mut gateway] {
            assert_eq!(connection.send(&health).unwrap().status, 200);
        }
    }
    assert_mentions(&process.log(), "closed the quietest connection");
}

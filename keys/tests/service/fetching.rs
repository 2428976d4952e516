//! Where a fetch may go, and how much it may take.

use std::io::{self, BufRead, BufReader, Write};
use std::net::{SocketAddr, TcpListener, TcpStream};
use std::sync::mpsc;
use std::thread;
use std::time::Duration;

use botauth_keys::net::{Fetch, FetchError, Fetched, Proxy};
use botauth_keys::{Network, NetworkOptions};
use botauth_tests::{Port, Reply};
use flate2::write::GzEncoder;

use crate::world::*;

fn fetch(options: &NetworkOptions, fetch: Fetch) -> Result<Fetched, FetchError> {
    RUNTIME.block_on(Network::new(options.clone()).unwrap().fetch(&fetch))
}

fn moved(to: &str) -> Reply {
    Reply::status(302).header("location", to)
}

#[test]
fn private_addresses_are_refused_however_they_are_reached() {
    let internet = internet();
    let (options, port) = (network_options(&internet), internet.web.addr().port());
    internet.dns.set_addresses("inside.example", &[ip("127.0.0.1")]);
    for host in ["inside.example", "127.0.0.1", "2130706433", "0x7f.1", "[::ffff:127.0.0.1]"] {
        let url = format!("https://{host}:{port}/");
        internet.web.set(LIST, moved(&url));
        for url in [&url, LIST] {
            let error = fetch(&options, Fetch::page(url)).unwrap_err();
            assert!(matches!(error, FetchError::NotPublic(_)), "{url} by {host}: {error}");
        }
    }
    assert!(internet.web.requests().iter().all(|request| request.target == LIST));
}

#[test]
fn connect_to_holds_for_any_port_and_for_addresses() {
    let (internet, closed) = (internet(), Port::reserve().unwrap());
    for host in ["bots.example", "127.0.0.1"] {
        let url = format!("https://{host}:{}/keys", closed.addr().port());
        internet.web.set(&url, Reply::ok("here"));
        assert_eq!(fetch(&network_options(&internet), Fetch::page(&url)).unwrap().body, b"here");
    }
}

#[test]
fn tls_is_checked_against_the_host_of_the_url() {
    let internet = internet();
    let untrusting = NetworkOptions { ca_file: None, ..network_options(&internet) };
    assert_mentions(&fetch(&untrusting, Fetch::page(LIST)), "UnknownIssuer");

    // The stand-in's certificate is for the address that is dialled, 127.0.0.1.
    let elsewhere = TcpListener::bind("127.0.0.2:0").unwrap();
    let url = format!("https://{}/", elsewhere.local_addr().unwrap());
    internet.web.set(&url, Reply::ok("here"));
    assert_mentions(&fetch(&network_options(&internet), Fetch::page(&url)), "not valid for name");
}

#[test]
fn a_few_https_redirects_are_followed() {
    let internet = internet();
    let (options, web) = (network_options(&internet), &internet.web);
    web.set(LIST, moved("/new"));
    web.set("https://bots.example/new", Reply::ok("here"));
    let fetched = fetch(&options, Fetch::page(LIST)).unwrap();
    assert_eq!((&*fetched.url, fetched.redirects[0].status), ("https://bots.example/new", 302));

    web.set(LIST, moved(LIST));
    let looped = fetch(&options, Fetch::page(LIST)).unwrap();
    assert_eq!((looped.status, looped.redirects.len()), (302, 5));

    for target in ["http://bots.example/new", "https://user@bots.example/new"] {
        web.set(LIST, moved(target));
        assert!(matches!(fetch(&options, Fetch::page(LIST)), Err(FetchError::NotHttps)));
    }
}

#[test]
fn a_body_is_bounded_after_decoding_and_in_time() {
    let internet = internet();
    let options = network_options(&internet);
    let mut gzip = GzEncoder::new(Vec::new(), flate2::Compression::fast());
    gzip.write_all(&[b' '; 1 << 20]).unwrap();
    let endless = Reply::ok(gzip.finish().unwrap()).header("content-encoding", "gzip").stall();
    internet.web.set(LIST, endless);
    let fetched = fetch(&options, Fetch::key_set(LIST)).unwrap();
    assert!(fetched.truncated && fetched.body == [b' '; 128 << 10]);

    internet.web.set(LIST, Reply::ok("192.0.2.0/24").stall());
    let hasty = Fetch { timeout: Duration::from_millis(300), ..Fetch::page(LIST) };
    assert!(matches!(fetch(&options, hasty), Err(FetchError::Timeout(_))));
}

/// Tunnels every CONNECT to `target`, and reports its head.
fn proxy_to(target: SocketAddr) -> (SocketAddr, mpsc::Receiver<String>) {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let (address, (heard, heads)) = (listener.local_addr().unwrap(), mpsc::channel());
    thread::spawn(move || {
        for mut client in listener.incoming().flatten() {
            let lines = BufReader::new(&client).lines().map(Result::unwrap);
            heard
                .send(lines.take_while(|line| !line.is_empty()).collect::<Vec<_>>().join("\n"))
                .unwrap();
            client.write_all(b"HTTP/1.1 200 OK\r\n\r\n").unwrap();
            let server = TcpStream::connect(target).unwrap();
            for (from, to) in [(&client, &server), (&server, &client)] {
                let (mut from, mut to) = (from.try_clone().unwrap(), to.try_clone().unwrap());
                thread::spawn(move || io::copy(&mut from, &mut to));
            }
        }
    });
    (address, heads)
}

#[test]
fn the_proxy_serves_only_listed_urls_that_are_not_excepted() {
    let internet = internet();
    let (address, heads) = proxy_to(internet.web.addr());
    internet.dns.set_addresses("proxy.example", &[address.ip()]);
    let url = format!("http://user:secret@proxy.example:{}", address.port());
    let proxy = Some(Proxy { url, except: "localhost, .near.example".into() });
    let options = NetworkOptions { proxy, ..network_options(&internet) };
    let (far, near) = ("https://far.example/keys", "https://a.near.example/keys");
    [far, near, DIRECTORY].iter().for_each(|url| internet.web.set(url, key_set("a")));
    let world = World { service: start(options, Default::default()), internet };

    assert_mentions(
        &world.cause(keys(far, Some("192.0.2.0/24"))),
        "DNS has no address for far.example",
    );
    assert_mentions(&world.cause(keys(near, None)), "DNS has no address for a.near.example");
    assert_eq!(kid(&world.keys(false)), "a");
    assert_eq!(heads.try_recv().ok(), None);

    assert_mentions(&world.ask(keys(far, None)), "JustFetched");
    let head = heads.try_recv().unwrap();
    assert!(
        head.starts_with("CONNECT far.example:443") && head.contains("dXNlcjpzZWNyZXQ="),
        "{head}"
    );
}

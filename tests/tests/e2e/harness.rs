//! The harness itself, against clients that share no code with it.

use std::net::IpAddr;
use std::time::Duration;

use anyhow::Result;
use botauth_tests::internet::Dns;
use botauth_tests::{DnsFault, Envoy, Listener, Origin, Request, Valkey};
use hickory_proto::op::{Message, Query, ResponseCode};
use hickory_proto::rr::{Name, RecordType};

#[test]
fn envoy_carries_raw_requests_from_any_address_on_each_listener() -> Result<()> {
    let origin = Origin::start()?;
    let bare = || Listener::new(origin.addr()).without_filter();
    let envoy = Envoy::builder().workers(2).listeners([bare(), bare().trusted_hops(1)]).start()?;

    let request = Request::new("POST", "//a/../%2Fb?c").body("hello");
    for mut connection in envoy.connect_to_each_worker(0, Some("2001:db8::1".parse()?))? {
        let echo = connection.send(&request)?.echo()?;
        assert_eq!((&*echo.target, &*echo.body), ("//a/../%2Fb?c", "hello"));
    }
    assert_eq!(envoy.logged("//a/../%2Fb?c")?["client_address"], "2001:db8::1");

    let request = Request::get("/hop").header("x-forwarded-for", "192.0.2.1");
    envoy.connect_to_each_worker(1, None)?[1].send(&request)?;
    assert_eq!(envoy.logged("/hop")?["client_address"], "192.0.2.1");
    assert_eq!(origin.count(), 3);
    Ok(())
}

#[test]
fn the_stand_in_dns_answers_and_fails_as_told() -> Result<()> {
    let dns = Dns::start()?;
    let address: IpAddr = "192.0.2.1".parse()?;
    dns.confirm(address, "Crawl.example")?;
    let socket = std::net::UdpSocket::bind("127.0.0.1:0")?;
    socket.set_read_timeout(Some(Duration::from_secs(60)))?;
    let ask = |name: &str, kind| {
        let mut query = Message::query();
        query.add_query(Query::query(Name::from_ascii(name)?, kind));
        socket.send_to(&query.to_vec()?, dns.addr())?;
        let mut buffer = [0; 512];
        let length = socket.recv(&mut buffer)?;
        let answer = Message::from_vec(&buffer[..length])?;
        let records: Vec<_> = answer.answers.iter().map(|record| record.data.to_string()).collect();
        anyhow::Ok((answer.metadata.response_code, records.join(" ")))
    };

    assert_eq!(ask("1.2.0.192.in-addr.arpa.", RecordType::PTR)?.1.to_lowercase(), "crawl.example.");
    assert_eq!(ask("crawl.example.", RecordType::A)?.1, "192.0.2.1");
    assert_eq!(ask("crawl.example.", RecordType::AAAA)?, (ResponseCode::NoError, String::new()));
    assert_eq!(ask("other.example.", RecordType::A)?.0, ResponseCode::NXDomain);
    dns.fail("crawl.example", DnsFault::ServFail);
    assert_eq!(ask("crawl.example.", RecordType::A)?.0, ResponseCode::ServFail);
    assert_eq!(dns.queries().len(), 5);
    Ok(())
}

#[test]
fn valkey_restarts_on_its_port() -> Result<()> {
    let mut valkey = Valkey::start()?;
    valkey.process.kill()?;
    assert!(std::net::TcpStream::connect(valkey.addr()).is_err());
    valkey.restart()?;
    assert!(std::net::TcpStream::connect(valkey.addr()).is_ok());
    Ok(())
}

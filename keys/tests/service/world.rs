//! A service in this process, confined to the stand-in internet.

use std::fmt::Debug;
use std::net::IpAddr;
use std::sync::LazyLock;

use botauth_core::evidence::protocol::{Answer, Document, Lookup};
use botauth_core::key::Jwk;
use botauth_keys::{Network, NetworkOptions, Service, ServiceOptions};
use botauth_tests::{Internet, Reply, wait_for};
use futures_util::future::join_all;
use ipnet::IpNet;
use serde_json::json;
use tokio::runtime::Runtime;

pub const DIRECTORY: &str = "https://bots.example/.well-known/http-message-signatures-directory";
pub const LIST: &str = "https://bots.example/ips.txt";

pub static RUNTIME: LazyLock<Runtime> = LazyLock::new(|| Runtime::new().unwrap());

pub struct World {
    pub internet: Internet,
    pub service: Service,
}

pub fn internet() -> Internet {
    let internet = Internet::start().unwrap();
    internet.web.add_host("bots.example");
    internet
}

pub fn network_options(internet: &Internet) -> NetworkOptions {
    let connect_to = |host| format!("{host}={}", internet.web.addr()).parse().unwrap();
    NetworkOptions {
        dns: Some(internet.dns.addr()),
        ca_file: Some(internet.web.ca_file().into()),
        connect_to: internet.web.hosts().into_iter().map(connect_to).collect(),
        proxy: None,
    }
}

pub fn start(network: NetworkOptions, options: ServiceOptions) -> Service {
    let _entered = RUNTIME.enter();
    Service::start(Network::new(network).unwrap(), options).unwrap()
}

impl World {
    pub fn new() -> Self {
        Self::with(ServiceOptions::default())
    }

    pub fn with(options: ServiceOptions) -> Self {
        let internet = internet();
        Self { service: start(network_options(&internet), options), internet }
    }

    pub fn restart(&mut self, options: ServiceOptions) {
        self.service = start(network_options(&self.internet), options);
    }

    pub fn ask(&self, lookup: Lookup) -> Answer {
        RUNTIME.block_on(self.service.answer(lookup))
    }

    pub fn ask_at_once(&self, lookups: impl IntoIterator<Item = Lookup>) -> Vec<Answer> {
        RUNTIME.block_on(join_all(lookups.into_iter().map(|lookup| self.service.answer(lookup))))
    }

    pub fn cause(&self, lookup: Lookup) -> String {
        RUNTIME.block_on(self.service.explain(lookup)).1.unwrap()
    }

    pub fn keys(&self, refetch: bool) -> Document<Vec<Jwk>> {
        match self.ask(Lookup::Keys {
            url: DIRECTORY.into(),
            held: None,
            refetch,
            discovered_by: None,
        }) {
            Answer::Keys(keys) => keys,
            other => panic!("{other:?}"),
        }
    }

    pub fn list(&self) -> Document<Vec<IpNet>> {
        match self.ask(ranges(LIST)) {
            Answer::Ranges(list) => list,
            other => panic!("{other:?}"),
        }
    }
}

pub fn keys(url: &str, discovered_by: Option<&str>) -> Lookup {
    let discovered_by = discovered_by.map(|network| network.parse().unwrap());
    Lookup::Keys { url: url.into(), held: None, refetch: false, discovered_by }
}

pub fn ranges(url: &str) -> Lookup {
    Lookup::Ranges { url: url.into(), held: None }
}

pub fn key_set(kid: &str) -> Reply {
    Reply::json(&json!({"keys": [{"kty": "OKP", "kid": kid}]}))
}

pub fn kid(keys: &Document<Vec<Jwk>>) -> &str {
    keys.content.as_ref().unwrap()[0].kid.as_ref().unwrap()
}

pub fn ip(text: &str) -> IpAddr {
    text.parse().unwrap()
}

pub fn eventually(what: &str, mut holds: impl FnMut() -> bool) {
    wait_for(what, || Ok(holds().then_some(()))).unwrap();
}

#[track_caller]
pub fn assert_mentions(text: &(impl Debug + ?Sized), part: &str) {
    let text = format!("{text:?}").replace("\\\"", "\"");
    assert!(text.contains(part), "no {part:?} in {text}");
}

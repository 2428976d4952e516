//! Where a request is sent: to `--connect-to`, to the proxy, or to a public address.

use std::collections::HashMap;
use std::env;
use std::error::Error;
use std::net::{IpAddr, SocketAddr};
use std::str::FromStr;
use std::sync::Arc;

use botauth_core::address::is_public;
use hyper_util::client::proxy::matcher::Matcher;
use reqwest::dns::{Addrs, Name, Resolve, Resolving};
use reqwest::header::HOST;
use reqwest::{Client, ClientBuilder, RequestBuilder, redirect};
use rustls::ClientConfig;
use url::{Host, Position, Url};

use super::dns::Dns;
use super::tls::Roots;
use super::{FetchError, Network, NetworkError};

const USER_AGENT: &str = concat!("botauth/", env!("CARGO_PKG_VERSION"));

type BoxError = Box<dyn Error + Send + Sync>;

/// `HOST=IP:PORT`: dial there for the host, whatever port its URL has.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ConnectTo {
    host: Host,
    target: SocketAddr,
}

#[derive(Debug, thiserror::Error)]
#[error("write HOST=IP:PORT, as in keys.example=127.0.0.1:8443 (HOST has no scheme and no port)")]
pub struct ConnectToError;

impl FromStr for ConnectTo {
    type Err = ConnectToError;

    fn from_str(text: &str) -> Result<Self, ConnectToError> {
        let (host, target) = text.split_once('=').ok_or(ConnectToError)?;
        Ok(Self {
            host: Host::parse(host.trim().trim_end_matches('.')).map_err(|_| ConnectToError)?,
            target: target.trim().parse().map_err(|_| ConnectToError)?,
        })
    }
}

/// Not `Debug`, since the URL may hold a password.
#[derive(Clone)]
pub struct Proxy {
    pub url: String,
    /// The hosts that are dialled directly, as `NO_PROXY` lists them.
    pub except: String,
}

impl Proxy {
    pub fn from_env() -> Option<Self> {
        let read = |names: [&str; 2]| names.iter().flat_map(env::var).find(|it| !it.is_empty());
        Some(Self {
            url: read(["HTTPS_PROXY", "https_proxy"])?,
            except: read(["NO_PROXY", "no_proxy"]).unwrap_or_default(),
        })
    }
}

pub(super) struct Dialer {
    names: Names,
    direct: Client,
    proxied: Option<(Matcher, Client)>,
    /// For addresses that `--connect-to` names. The client consults no resolver for an address, so
    /// the URL is rewritten, and each needs its own certificate check.
    readdressed: HashMap<IpAddr, (SocketAddr, Client)>,
}

impl Dialer {
    pub fn new(
        dns: &Dns,
        roots: &Roots,
        connect_to: Vec<ConnectTo>,
        proxy: Option<Proxy>,
    ) -> Result<Self, NetworkError> {
        let (mut fixed, mut readdressed) = (HashMap::new(), HashMap::new());
        for ConnectTo { host, target } in connect_to {
            if let Some(address) = literal(&host) {
                readdressed.insert(address, (target, client(roots.config_for(address)?).build()?));
            } else {
                fixed.insert(host.to_string(), target);
            }
        }
        let names = Names { dns: dns.clone(), fixed: Arc::new(fixed), owner: Owner::Anyone };
        let through = |Proxy { url, except }| {
            let scheme = url.split_once("://").map_or("http", |(scheme, _)| scheme);
            let is_http = ["http", "https"].iter().any(|it| scheme.eq_ignore_ascii_case(it));
            let proxy = reqwest::Proxy::https(&url).ok().filter(|_| is_http);
            let client = client(roots.config()?).proxy(proxy.ok_or(NetworkError::Proxy)?);
            let client = client.dns_resolver(Names { owner: Owner::Operator, ..names.clone() });
            // The matcher is asked only whether a host is excepted, so any proxy will do.
            let matcher = Matcher::builder().https("http://proxy").no(except).build_lossy();
            Ok::<_, NetworkError>((matcher, client.build()?))
        };
        Ok(Self {
            proxied: proxy.map(through).transpose()?,
            direct: client(roots.config()?).dns_resolver(names.clone()).build()?,
            names,
            readdressed,
        })
    }

    /// A proxy would hide the address from the guard, so it serves only listed URLs.
    pub fn get(&self, url: &Url, listed: bool) -> Result<RequestBuilder, FetchError> {
        let is_plain = url.scheme() == "https" && !url.authority().contains('@');
        let host = url.host().filter(|_| is_plain).ok_or(FetchError::NotHttps)?.to_owned();
        let mut dialled = url.clone();
        let address = literal(&host);
        // Neither setter can fail on an https URL.
        let client = if let Some((target, client)) = address.and_then(|a| self.readdressed.get(&a))
        {
            let _ = (dialled.set_ip_host(target.ip()), dialled.set_port(Some(target.port())));
            client
        } else if let Some(address) = address.filter(|&address| !is_public(address)) {
            return Err(FetchError::NotPublic(address));
        } else if self.names.fixed(&host.to_string()).is_some() {
            // The client would prefer a port in the URL to the resolver's.
            let _ = dialled.set_port(None);
            &self.direct
        } else {
            self.proxy_for(url).filter(|_| listed).unwrap_or(&self.direct)
        };
        Ok(client.get(dialled).header(HOST, &url[Position::BeforeHost..Position::AfterPort]))
    }

    fn proxy_for(&self, url: &Url) -> Option<&Client> {
        let (matcher, client) = self.proxied.as_ref()?;
        matcher.intercept(&url.as_str().parse().ok()?).map(|_| client)
    }
}

/// Fetches are minutes apart, so no connection is kept, and strangers cannot fill a pool.
fn client(tls: ClientConfig) -> ClientBuilder {
    Client::builder()
        .tls_backend_preconfigured(tls)
        .user_agent(USER_AGENT)
        .redirect(redirect::Policy::none())
        .pool_max_idle_per_host(0)
        .no_proxy()
}

fn literal(host: &Host) -> Option<IpAddr> {
    match *host {
        Host::Domain(_) => None,
        Host::Ipv4(address) => Some(address.into()),
        Host::Ipv6(address) => Some(address.into()),
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Owner {
    /// The name must lead to a public address.
    Anyone,
    /// The proxy or the counter store, which may be private, and named in the hosts file.
    Operator,
}

/// The client dials exactly what this returns, so no name can change between check and use.
#[derive(Clone)]
struct Names {
    dns: Dns,
    fixed: Arc<HashMap<String, SocketAddr>>,
    owner: Owner,
}

impl Names {
    fn fixed(&self, name: &str) -> Option<SocketAddr> {
        self.fixed.get(&name.trim_end_matches('.').to_ascii_lowercase()).copied()
    }

    async fn locate(&self, name: &str, port: u16) -> Result<Vec<SocketAddr>, BoxError> {
        if let Some(target) = self.fixed(name) {
            return Ok(vec![target]);
        }
        let is_ours = self.owner == Owner::Operator;
        if is_ours && (!self.dns.is_given || name.parse::<IpAddr>().is_ok()) {
            return Ok(tokio::net::lookup_host((name, port)).await?.collect());
        }
        let mut addresses = self.dns.addresses(name).await.map_err(FetchError::Dns)?;
        let first = *addresses.first().ok_or_else(|| FetchError::NoAddress(name.into()))?;
        addresses.retain(|&address| is_ours || is_public(address));
        if addresses.is_empty() {
            return Err(FetchError::NotPublic(first).into());
        }
        Ok(addresses.into_iter().map(|address| SocketAddr::new(address, port)).collect())
    }
}

impl Network {
    /// The addresses of one of the operator's own servers, which may be private.
    pub(crate) async fn locate_own(
        &self,
        name: &str,
        port: u16,
    ) -> Result<Vec<SocketAddr>, BoxError> {
        Names { owner: Owner::Operator, ..self.dialer.names.clone() }.locate(name, port).await
    }
}

impl Resolve for Names {
    fn resolve(&self, name: Name) -> Resolving {
        let names = self.clone();
        // Port 0 stands for the URL's.
        Box::pin(
            async move { Ok(Box::new(names.locate(name.as_str(), 0).await?.into_iter()) as Addrs) },
        )
    }
}

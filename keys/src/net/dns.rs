//! DNS queries for absolute names: no search domains, no hosts file and no cache.

use std::net::{IpAddr, SocketAddr};
use std::time::Duration;

use botauth_core::address::dns::MAX_CANDIDATES;
use futures_util::future::join_all;
use hickory_resolver::config::{NameServerConfig, ResolveHosts, ResolverConfig};
use hickory_resolver::net::runtime::TokioRuntimeProvider;
use hickory_resolver::net::{self, NetError, NoRecords};
use hickory_resolver::proto::op::ResponseCode;
use hickory_resolver::proto::rr::{Name, RData, RecordType};
use hickory_resolver::{TokioResolver, system_conf};

use super::Network;

/// Half of the default `timeout_ms`. A lost datagram is sent again within it, and a resolver that
/// needs longer has the answer cached by our next try.
const QUERY_TIMEOUT: Duration = Duration::from_secs(1);

#[derive(Clone, Debug, thiserror::Error)]
pub enum DnsError {
    #[error("the system has no usable resolver, so give --dns: {0}")]
    NoResolver(String),
    #[error("the resolver did not answer in time for {0}")]
    Timeout(String),
    #[error("the query for {name} failed: {problem}")]
    Failed { name: String, problem: String },
}

/// NXDOMAIN and NODATA are an answer, with no values.
pub(crate) struct Records<T> {
    pub values: Vec<T>,
    pub ttl: Duration,
}

#[derive(Clone, Debug)]
pub struct PtrName {
    /// In lower case, without the last dot, and with odd bytes escaped.
    pub name: String,
    pub resolves_back: Result<bool, DnsError>,
}

#[derive(Clone)]
pub(super) struct Dns {
    resolver: Result<TokioResolver, DnsError>,
    /// Whether the operator chose the resolver.
    pub is_given: bool,
}

impl Dns {
    /// Work that needs no DNS must not need a resolver, so its absence fails only the queries.
    pub fn new(server: Option<SocketAddr>) -> Self {
        let resolver = resolver(server).map_err(|error| DnsError::NoResolver(error.to_string()));
        Self { resolver, is_given: server.is_some() }
    }

    /// One kind of address is enough, so a failure counts only if there is none.
    pub async fn addresses(&self, name: &str) -> Result<Vec<IpAddr>, DnsError> {
        let query = |kind| self.query(name, kind, RData::ip_addr);
        match tokio::join!(query(RecordType::A), query(RecordType::AAAA)) {
            (Ok(v4), Ok(v6)) => Ok([v4.values, v6.values].concat()),
            (Ok(found), Err(_)) | (Err(_), Ok(found)) if !found.values.is_empty() => {
                Ok(found.values)
            }
            (Err(error), _) | (_, Err(error)) => Err(error),
        }
    }

    async fn query<T>(
        &self,
        name: &str,
        kind: RecordType,
        read: impl Fn(&RData) -> Option<T>,
    ) -> Result<Records<T>, DnsError> {
        let failed = |problem: String| DnsError::Failed { name: name.into(), problem };
        let mut absolute = Name::from_ascii(name).map_err(|error| failed(error.to_string()))?;
        absolute.set_fqdn(true);
        let lookup = self.resolver.as_ref().map_err(Clone::clone)?.lookup(absolute, kind);
        let seconds = |ttl: Option<u32>| Duration::from_secs(ttl.unwrap_or(0).into());
        match tokio::time::timeout(QUERY_TIMEOUT, lookup).await {
            Ok(Ok(lookup)) => Ok(Records {
                values: lookup.answers().iter().filter_map(|record| read(&record.data)).collect(),
                ttl: seconds(lookup.answers().iter().map(|record| record.ttl).min()),
            }),
            Ok(Err(NetError::Dns(net::DnsError::NoRecordsFound(none)))) if is_a_no(&none) => {
                Ok(Records { values: Vec::new(), ttl: seconds(none.negative_ttl) })
            }
            Ok(Err(NetError::Timeout)) | Err(_) => Err(DnsError::Timeout(name.into())),
            Ok(Err(error)) => Err(failed(error.to_string())),
        }
    }
}

/// A server that does not recurse answers with a referral, which says nothing about the name.
fn is_a_no(answer: &NoRecords) -> bool {
    match answer.response_code {
        ResponseCode::NXDomain => true,
        ResponseCode::NoError => answer.soa.is_some() || answer.ns.is_none(),
        _ => false,
    }
}

fn resolver(server: Option<SocketAddr>) -> Result<TokioResolver, NetError> {
    let mut servers = match server {
        Some(server) => {
            let mut config = NameServerConfig::udp_and_tcp(server.ip());
            config.connections.iter_mut().for_each(|connection| connection.port = server.port());
            vec![config]
        }
        None => system_conf::read_system_conf()?.0.name_servers,
    };
    servers.iter_mut().for_each(|server| server.trust_negative_responses = true);
    let config = ResolverConfig::from_name_servers(servers);
    let mut builder = TokioResolver::builder_with_config(config, TokioRuntimeProvider::default());
    let options = builder.options_mut();
    options.use_hosts_file = ResolveHosts::Never;
    options.timeout = QUERY_TIMEOUT;
    options.attempts = 0;
    // One cache for all names would let strangers' names evict the crawlers'.
    options.cache_size = 0;
    builder.build()
}

impl Network {
    /// An address's first few PTR names, each with whether it resolves back to the address.
    pub async fn ptr_names(&self, address: IpAddr) -> Result<Vec<PtrName>, DnsError> {
        let address = address.to_canonical();
        let check = async |name: String| {
            let found = self.forward(&name, address).await;
            PtrName { name, resolves_back: found.map(|found| found.values.contains(&address)) }
        };
        let names = self.reverse(address).await?.values;
        Ok(join_all(names.into_iter().take(MAX_CANDIDATES).map(check)).await)
    }

    pub(crate) async fn reverse(&self, address: IpAddr) -> Result<Records<String>, DnsError> {
        let read = |data: &RData| match data {
            RData::PTR(name) => Some(name.to_ascii().trim_end_matches('.').to_ascii_lowercase()),
            _ => None,
        };
        self.dns.query(&Name::from(address).to_ascii(), RecordType::PTR, read).await
    }

    /// A name's addresses of the same family as `like`.
    pub(crate) async fn forward(
        &self,
        name: &str,
        like: IpAddr,
    ) -> Result<Records<IpAddr>, DnsError> {
        let kind = if like.is_ipv4() { RecordType::A } else { RecordType::AAAA };
        self.dns.query(name, kind, RData::ip_addr).await
    }
}

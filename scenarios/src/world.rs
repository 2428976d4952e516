//! What the internet and the service are like while a request is judged.

use std::collections::BTreeMap;
use std::net::IpAddr;

use botauth_core::policy::TrustBands;
use serde::Deserialize;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct World {
    /// The body at each URL. Any other is a 404.
    pub pages: BTreeMap<String, Result<String, WebFault>>,
    /// Each address's PTR names. Any other is NXDOMAIN.
    pub names: BTreeMap<IpAddr, Result<Vec<String>, DnsFault>>,
    /// By name, in lower case and without the trailing dot.
    pub addresses: BTreeMap<String, Result<Vec<IpAddr>, DnsFault>>,
    pub trust: TrustBands,
    pub service: ServiceState,
    pub counters: Counters,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum WebFault {
    /// It answers 500.
    Down,
    /// It never answers.
    Hung,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum DnsFault {
    Servfail,
    Timeout,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum ServiceState {
    #[default]
    Up,
    Down,
    Hung,
    /// A flood has used up what strangers may cause.
    Flooded,
    /// None is configured.
    Absent,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Counters {
    #[default]
    Up,
    Down,
}

/// A list's URL, and the service that its fragment selects if the list is a SAIL file.
pub(crate) fn split_list_url(url: &str) -> (&str, Option<&str>) {
    url.split_once('#').map_or((url, None), |(url, service)| (url, Some(service)))
}

//! Turns envoy/envoy.yaml into the config that a test runs, so that the shipped file is what is tested.

use std::fs;
use std::net::SocketAddr;

use anyhow::{Context, Result};
use serde_json::{Value, json};

use crate::{Envoy, paths};

const HTTP: &str = "/filter_chains/0/filters/0/typed_config";
const ENDPOINT: &str = "/load_assignment/endpoints/0/lb_endpoints/0/endpoint/address";

type Patch = Box<dyn FnOnce(&mut Value) + Send>;

/// A copy of the shipped listener, with its own filter config and clusters.
///
/// It also takes the PROXY protocol, from the clients that send it. Its clusters are `origin-N`
/// and `botauth-N`, N being its place among the listeners, from 0.
pub struct Listener {
    origin: SocketAddr,
    service: Option<SocketAddr>,
    config_patches: Vec<Patch>,
    config_as_string: bool,
    patches: Vec<Patch>,
}

impl Listener {
    /// With the shipped filter config, which is a dry run, and no service.
    pub fn new(origin: SocketAddr) -> Self {
        let (config_patches, patches) = (Vec::new(), Vec::new());
        Self { origin, service: None, config_patches, config_as_string: false, patches }
    }

    /// Sets the filter's `service_cluster` to a cluster at this address. It is spoken to in HTTP/2.
    pub fn service(self, service: SocketAddr) -> Self {
        Self { service: Some(service), ..self }
    }

    /// Replaces the filter's config, except for `service_cluster`.
    pub fn config(mut self, config: Value) -> Self {
        self.config_patches.push(Box::new(|old| *old = config));
        self
    }

    /// Sets one key of the filter's config.
    pub fn set(mut self, key: &'static str, value: impl Into<Value>) -> Self {
        let value = value.into();
        self.config_patches.push(Box::new(move |config| config[key] = value));
        self
    }

    /// Passes the filter's config as a JSON string, as Istio and Envoy Gateway do, not as a Struct.
    pub fn config_as_string(self) -> Self {
        Self { config_as_string: true, ..self }
    }

    /// Has Envoy take the client's address from `X-Forwarded-For`, this many entries from its end.
    pub fn trusted_hops(self, hops: u32) -> Self {
        self.patch_http(move |http| http["xff_num_trusted_hops"] = hops.into())
    }

    /// Leaves the filter out, to see what Envoy does alone.
    pub fn without_filter(self) -> Self {
        self.patch_http(|http| {
            if let Some(filters) = http["http_filters"].as_array_mut() {
                filters.retain(|filter| filter["name"] != "botauth");
            }
        })
    }

    /// Lets a client's own `x-botauth-*` headers get as far as the filter.
    pub fn without_early_stripping(self) -> Self {
        self.patch_http(|http| http["early_header_mutation_extensions"] = json!([]))
    }

    /// Edits the HTTP connection manager's config, after all that the harness does to it.
    pub fn patch_http(self, patch: impl FnOnce(&mut Value) + Send + 'static) -> Self {
        self.patch(|listener| listener.pointer_mut(HTTP).map_or((), patch))
    }

    /// Edits the listener, after all that the harness does to it.
    pub fn patch(mut self, patch: impl FnOnce(&mut Value) + Send + 'static) -> Self {
        self.patches.push(Box::new(patch));
        self
    }

    /// Gives the listener and its clusters.
    fn render(
        self,
        shipped: &Value,
        index: usize,
        addr: SocketAddr,
    ) -> Result<(Value, Vec<Value>)> {
        let (origin, service) = (format!("origin-{index}"), format!("botauth-{index}"));
        let mut clusters = vec![cluster(&shipped["clusters"][0], &origin, self.origin)?];
        let mut listener = shipped["listeners"][0].clone();
        listener["name"] = format!("site-{index}").into();
        listener["address"] = address(addr);
        // Connections that are open at once then go to different workers.
        listener["connection_balance_config"] = json!({"exact_balance": {}});
        listener["listener_filters"] = json!([{
            "name": "envoy.filters.listener.proxy_protocol",
            "typed_config": {
                "@type": "type.googleapis.com/envoy.extensions.filters.listener.proxy_protocol.v3.ProxyProtocol",
                "allow_requests_without_proxy_protocol": true,
            },
        }]);

        let http = at(&mut listener, HTTP)?;
        *at(http, "/route_config/virtual_hosts/0/routes/0/route/cluster")? = origin.into();
        let plugin = at(http, "/http_filters/0/typed_config/config")?;
        *at(plugin, "/vm_config/code/local/filename")? = json!(paths::module()?);

        let config = at(plugin, "/configuration/value")?;
        self.config_patches.into_iter().for_each(|patch| patch(config));
        if let Some(keys) = config.as_object_mut() {
            keys.remove("service_cluster");
            if let Some(addr) = self.service {
                clusters.push(cluster(&shipped["clusters"][1], &service, addr)?);
                keys.insert("service_cluster".into(), service.into());
            }
        }
        if self.config_as_string {
            plugin["configuration"] = json!({
                "@type": "type.googleapis.com/google.protobuf.StringValue",
                "value": config.to_string(),
            });
        }
        self.patches.into_iter().for_each(|patch| patch(&mut listener));
        Ok((listener, clusters))
    }
}

/// Envoy takes a moment to compile the module, and does so once for all of its listeners.
pub struct EnvoyBuilder {
    pub(super) listeners: Vec<Listener>,
    pub(super) workers: usize,
    patches: Vec<Patch>,
}

impl EnvoyBuilder {
    pub(super) fn new() -> Self {
        Self { listeners: Vec::new(), workers: 1, patches: Vec::new() }
    }

    pub fn listener(self, listener: Listener) -> Self {
        self.listeners([listener])
    }

    pub fn listeners(mut self, listeners: impl IntoIterator<Item = Listener>) -> Self {
        self.listeners.extend(listeners);
        self
    }

    /// One, unless set.
    pub fn workers(self, workers: usize) -> Self {
        Self { workers, ..self }
    }

    /// Edits the whole config, after all that the harness does to it.
    pub fn patch(mut self, patch: impl FnOnce(&mut Value) + Send + 'static) -> Self {
        self.patches.push(Box::new(patch));
        self
    }

    /// If Envoy refuses the config, the error holds its message.
    pub fn start(self) -> Result<Envoy> {
        Envoy::launch(self)
    }

    pub(super) fn render(self, admin: SocketAddr, addrs: &[SocketAddr]) -> Result<Value> {
        let mut bootstrap: Value =
            serde_saphyr::from_str(&fs::read_to_string(paths::repository("envoy/envoy.yaml"))?)?;
        *at(&mut bootstrap, "/admin/address")? = address(admin);
        let resources = at(&mut bootstrap, "/static_resources")?;
        let (mut listeners, mut clusters) = (Vec::new(), Vec::new());
        for (index, (listener, addr)) in self.listeners.into_iter().zip(addrs).enumerate() {
            let (listener, own_clusters) = listener.render(resources, index, *addr)?;
            listeners.push(listener);
            clusters.extend(own_clusters);
        }
        *resources = json!({"listeners": listeners, "clusters": clusters});
        self.patches.into_iter().for_each(|patch| patch(&mut bootstrap));
        Ok(bootstrap)
    }
}

fn cluster(shipped: &Value, name: &str, addr: SocketAddr) -> Result<Value> {
    let mut cluster = shipped.clone();
    cluster["name"] = name.into();
    cluster["type"] = "STATIC".into();
    *at(&mut cluster, "/load_assignment/cluster_name")? = name.into();
    *at(&mut cluster, ENDPOINT)? = address(addr);
    Ok(cluster)
}

fn address(addr: SocketAddr) -> Value {
    json!({"socket_address": {"address": addr.ip(), "port_value": addr.port()}})
}

fn at<'a>(value: &'a mut Value, pointer: &str) -> Result<&'a mut Value> {
    value.pointer_mut(pointer).with_context(|| format!("envoy/envoy.yaml has no {pointer}"))
}

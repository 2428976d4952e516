//! Reads and changes the request that the host has made current.
//!
//! The SDK's calls used here fail only for a request that has gone, so their errors are dropped.

use std::net::IpAddr;

use botauth_core::verdict::is_our_header;
use botauth_core::{Action, Decision, Peer, Request, Status};
use proxy_wasm::hostcalls;
use proxy_wasm::types::MapType::HttpRequestHeaders;

/// Envoy stores it as `wasm.botauth`.
const FILTER_STATE: &str = "botauth";

/// The request's header lines. They are read as bytes, since the SDK's text getters panic on a value
/// that is not UTF-8, and all at once, since its single getter returns only a field's first line.
pub struct Head(Vec<(String, Vec<u8>)>);

impl Head {
    pub fn read() -> Self {
        Self(hostcalls::get_map_bytes(HttpRequestHeaders).unwrap_or_default())
    }

    pub fn request(&self) -> Request<'_> {
        let mut request =
            Request { fields: Vec::with_capacity(self.0.len()), ..Request::default() };
        for (name, value) in &self.0 {
            match name.as_bytes() {
                b":method" => request.method = value,
                b":authority" => request.authority = value,
                b":path" => request.target = value,
                name => request.fields.push((name, value)),
            }
        }
        request
    }
}

pub fn peer() -> Peer {
    let source = hostcalls::get_property(vec!["source", "address"]).ok().flatten();
    Peer::from_source_address(&source.unwrap_or_default())
}

/// Whether the decision leaves any trace. An ordinary visitor's does not.
pub fn is_notable(decision: &Decision) -> bool {
    decision.verdict.status != Status::None
        || decision.action != Action::Allow
        || decision.rule.as_ref().is_some_and(|rule| rule.name().is_some())
}

pub fn strip_forged_headers(request: &Request<'_>) {
    for (name, _) in request.fields.iter().filter(|(name, _)| is_our_header(name)) {
        let _ = hostcalls::remove_map_value(HttpRequestHeaders, &String::from_utf8_lossy(name));
    }
}

/// Labels the request or refuses it. Returns whether it goes on.
pub fn carry_out(decision: &Decision, address: Option<IpAddr>) -> bool {
    let labels = decision.labels(address);
    let _ =
        hostcalls::set_property(vec![FILTER_STATE], serde_json::to_vec(&labels).ok().as_deref());
    if let Some(refusal) = decision.refusal() {
        let headers = refusal.headers.iter().map(|(name, value)| (*name, value.as_str())).collect();
        let _ = hostcalls::send_http_response(
            refusal.status.into(),
            headers,
            Some(refusal.body.as_bytes()),
        );
        return false;
    }
    for (name, value) in labels.headers() {
        let _ = hostcalls::add_map_value(HttpRequestHeaders, name, value);
    }
    true
}

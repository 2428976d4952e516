//! The address of the request that the host has made current, and changes to that request.
//!
//! The SDK's calls used here fail only for a request that has gone, so their errors are dropped.

use std::net::IpAddr;

use botauth_core::verdict::is_our_header;
use botauth_core::{Action, Decision, Peer, Request, Status};
use proxy_wasm::hostcalls;
use proxy_wasm::types::MapType::HttpRequestHeaders;

/// Envoy stores it as `wasm.botauth`.
const FILTER_STATE: &str = "botauth";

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

//! Lookups as HTTP calls to the service.

use std::time::Duration;

use botauth_core::Site;
use botauth_core::evidence::protocol::{Answer, Failure, LOOKUP_PATH, Lookup, MAX_ANSWER_BYTES};
use proxy_wasm::hostcalls;
use proxy_wasm::types::{BufferType, MapType};

/// A call outlives the requests that wait for it, so that a short `timeout_ms` cannot keep a large
/// list from ever arriving.
const MIN_TIMEOUT: Duration = Duration::from_secs(2);

/// The call's token, or `None` if the cluster is unknown, has no healthy host, or is overloaded.
pub fn send(site: &Site, lookup: &Lookup) -> Option<u32> {
    let headers = vec![
        (":method", "POST"),
        (":path", LOOKUP_PATH),
        (":authority", "botauth"),
        ("content-type", "application/json"),
    ];
    let (cluster, body) = (site.service_cluster.as_deref()?, serde_json::to_vec(lookup).ok()?);
    hostcalls::dispatch_http_call(
        cluster,
        headers,
        Some(&body),
        vec![],
        site.timeout.max(MIN_TIMEOUT),
    )
    .ok()
}

/// The answer to the call that has just ended.
pub fn read_answer(headers: usize, body_size: usize) -> Answer {
    // A call that was reset has no headers, and the SDK panics on reading one.
    let status =
        || hostcalls::get_map_value_bytes(MapType::HttpCallResponseHeaders, ":status").ok()?;
    let body = || hostcalls::get_buffer(BufferType::HttpCallResponseBody, 0, body_size).ok()?;
    let answer = match (headers > 0).then(status).flatten().as_deref() {
        Some(b"200") if (1..=MAX_ANSWER_BYTES).contains(&body_size) => {
            body().and_then(|body| serde_json::from_slice(&body).ok())
        }
        Some(b"504") => Some(Answer::Failed(Failure::Timeout)),
        _ => None,
    };
    answer.unwrap_or(Answer::Failed(Failure::Service))
}

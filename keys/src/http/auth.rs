//! Forward-auth: a gateway sends a request's headers, and gets ours back, or the refusal.

use std::net::{IpAddr, SocketAddr};
use std::sync::Arc;

use axum::body::Body;
use axum::extract::State;
use axum::http::header::HOST;
use axum::http::request::Parts;
use axum::http::{self, HeaderMap, HeaderName, HeaderValue, StatusCode};
use axum::response::{IntoResponse, Response};
use botauth_core::verdict::{Labels, is_our_header};
use botauth_core::verifier::Claims;
use botauth_core::{Decision, Peer, Request, Site, Status};
use prometheus_client::metrics::counter::Counter;
use strum::VariantArray;

use crate::log::{Throttle, throttled};
use crate::{Judge, Service};

pub(super) struct Auth {
    judge: Judge,
    /// By status and action, so that counting takes no lock.
    verdicts: Vec<[Counter; Decision::ACTION_NAMES.len()]>,
    errors: Counter,
    complaints: Throttle,
}

impl Auth {
    pub fn new(site: Arc<Site>, service: &Service) -> Self {
        let metrics = service.metrics();
        let by_action = |&status: &Status| {
            Decision::ACTION_NAMES.map(|action| metrics.verdicts.counter([status.into(), action]))
        };
        Self {
            judge: Judge::serving(site, service.clone()),
            verdicts: Status::VARIANTS.iter().map(by_action).collect(),
            errors: metrics.auth_errors.clone(),
            complaints: Throttle::default(),
        }
    }

    async fn decide(&self, request: &Request<'_>, peer: Peer) -> Decision {
        let site = self.judge.site();
        let decision = match Claims::of(site, request) {
            claims if claims.is_empty() => site.decide_visitor(request),
            claims => self.judge.judge(&mut self.judge.inquiry(claims, peer), request).await,
        };
        self.verdicts[decision.verdict.status as usize][decision.action_index()].inc();
        decision
    }
}

/// What a gateway asks for by its path. Never by the query, which some pass on from their client.
#[derive(Clone, Copy, Default)]
struct Options {
    /// Answer 409 in place of 200 if the request has a stray header.
    strict: bool,
    /// The entries that follow the client's in `X-Forwarded-For`.
    hops: usize,
}

impl Options {
    fn of(path: &str) -> Option<Self> {
        match path.strip_prefix("/auth")? {
            "" => Some(Self::default()),
            "/strict" => Some(Self { strict: true, hops: 0 }),
            rest => Some(Self { strict: false, hops: rest.strip_prefix("/hops/")?.parse().ok()? }),
        }
    }
}

/// A header that looks like ours and is not one. nginx can remove only those that it can name.
fn is_stray(name: &HeaderName) -> bool {
    is_our_header(name.as_ref()) && !Labels::HEADERS.contains(&name.as_str())
}

pub(super) async fn answer(State(auth): State<Arc<Auth>>, asked: http::Request<Body>) -> Response {
    let Parts { uri, headers, .. } = asked.into_parts().0;
    let Some(options) = Options::of(uri.path()) else {
        return (StatusCode::NOT_FOUND, "ask /auth, /auth/strict or /auth/hops/N\n")
            .into_response();
    };
    let decision = match original(&headers, options.hops) {
        Ok((request, peer)) => auth.decide(&request, peer).await,
        Err(header) => {
            auth.errors.inc();
            throttled!(
                auth.complaints,
                header,
                "/auth was asked without a header that it needs; set it in the gateway's config"
            );
            let problem = format!("the gateway must set {header} on its request to /auth\n");
            return (StatusCode::BAD_REQUEST, problem).into_response();
        }
    };
    match decision.refusal() {
        Some(refusal) => {
            let status = StatusCode::from_u16(refusal.status).unwrap_or(StatusCode::FORBIDDEN);
            let headers = header_map(refusal.headers.iter().map(|(name, value)| (*name, &**value)));
            (status, headers, refusal.body).into_response()
        }
        None => {
            let has_stray = options.strict && headers.keys().any(is_stray);
            let status = if has_stray { StatusCode::CONFLICT } else { StatusCode::OK };
            (status, header_map(decision.labels(None).headers())).into_response()
        }
    }
}

/// The request that the gateway received, or the name of a header that is missing.
fn original(headers: &HeaderMap, hops: usize) -> Result<(Request<'_>, Peer), &'static str> {
    // Whatever the client sent comes before what the gateway adds.
    let forwarded = |name: &'static str| {
        headers.get_all(name).iter().next_back().map(HeaderValue::as_bytes).ok_or(name)
    };
    let filled = |name| forwarded(name).ok().filter(|value| !value.is_empty()).ok_or(name);
    let fields = headers.iter().filter(|(name, _)| *name != HOST);
    let request = Request {
        method: filled("X-Forwarded-Method")?,
        // An HTTP/1.0 client need not name one.
        authority: forwarded("X-Forwarded-Host")?,
        target: filled("X-Forwarded-Uri")?,
        fields: fields.map(|(name, value)| (name.as_str().as_bytes(), value.as_bytes())).collect(),
    };
    let address = client_address(filled("X-Forwarded-For")?, hops);
    Ok((request, address.map_or(Peer::Unknown, Peer::Given)))
}

/// Some balancers add the port, and nginx writes `unix:` for a client without an address.
fn client_address(list: &[u8], hops: usize) -> Option<IpAddr> {
    let entry = str::from_utf8(list.rsplit(|&byte| byte == b',').nth(hops)?.trim_ascii()).ok()?;
    let with_port = || entry.parse::<SocketAddr>().ok().map(|address| address.ip());
    entry.trim_matches(['[', ']']).parse().ok().or_else(with_port)
}

fn header_map<'a>(headers: impl Iterator<Item = (&'static str, &'a str)>) -> HeaderMap {
    let header =
        |(name, value): (_, &str)| Some((HeaderName::from_static(name), value.parse().ok()?));
    headers.filter_map(header).collect()
}

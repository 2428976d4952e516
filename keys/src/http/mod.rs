//! The service's endpoints.

mod auth;
mod connections;

use std::sync::Arc;
use std::time::Duration;

use axum::Router;
use axum::body::{Body, to_bytes};
use axum::extract::State;
use axum::http::StatusCode;
use axum::http::header::CONTENT_TYPE;
use axum::response::{IntoResponse, Json, Response};
use axum::routing::{any, get, post};
use botauth_core::Site;
use botauth_core::evidence::protocol::{Answer, LOOKUP_PATH};
use tokio::net::TcpListener;

use crate::Service;
use crate::log::describe;

/// A lookup is a few hundred bytes. This is room for hundreds of DNS patterns.
const MAX_LOOKUP_BYTES: usize = 64 << 10;
/// A gateway sends the body with the head.
const BODY_TIMEOUT: Duration = Duration::from_secs(5);

const OPEN_METRICS: &str = "application/openmetrics-text; version=1.0.0; charset=utf-8";

/// Serves HTTP/1.1 and cleartext HTTP/2 until `stop`, and then finishes the requests under way.
/// With a site it also serves `/auth`.
pub async fn serve(
    listener: TcpListener,
    service: Service,
    site: Option<Arc<Site>>,
    stop: impl Future<Output = ()>,
) {
    let auth = match site {
        Some(site) => any(auth::answer).with_state(Arc::new(auth::Auth::new(site, &service))),
        None => any((StatusCode::NOT_FOUND, "/auth needs `botauth serve --config FILE`\n")),
    };
    let router = Router::new()
        .route(LOOKUP_PATH, post(lookup))
        .route("/healthz", get("ok\n"))
        .route("/metrics", get(metrics))
        .route("/auth", auth.clone())
        .route("/auth/{*options}", auth)
        .with_state(service.clone());
    connections::serve(listener, router, service.metrics(), stop).await;
}

async fn lookup(
    State(service): State<Service>,
    body: Body,
) -> Result<Json<Answer>, (StatusCode, String)> {
    let body = tokio::time::timeout(BODY_TIMEOUT, to_bytes(body, MAX_LOOKUP_BYTES))
        .await
        .map_err(|_| (StatusCode::REQUEST_TIMEOUT, format!("no body within {BODY_TIMEOUT:?}\n")))?
        .map_err(|_| {
            (
                StatusCode::PAYLOAD_TOO_LARGE,
                format!("a lookup is at most {MAX_LOOKUP_BYTES} bytes\n"),
            )
        })?;
    let lookup = serde_json::from_slice(&body).map_err(|error| {
        (StatusCode::BAD_REQUEST, format!("not a lookup: {}\n", describe(&error)))
    })?;
    Ok(Json(service.answer(lookup).await))
}

async fn metrics(State(service): State<Service>) -> Response {
    ([(CONTENT_TYPE, OPEN_METRICS)], service.report()).into_response()
}

//! The service's endpoints.

use std::io;

use axum::Router;
use axum::body::Bytes;
use axum::extract::State;
use axum::http::StatusCode;
use axum::response::{IntoResponse, Json, Response};
use axum::routing::{get, post};
use botauth_core::evidence::protocol::LOOKUP_PATH;
use tokio::net::TcpListener;

use crate::Service;

pub async fn serve(listener: TcpListener, service: Service) -> io::Result<()> {
    let router = Router::new().route(LOOKUP_PATH, post(lookup)).route("/healthz", get("ok\n"));
    axum::serve(listener, router.with_state(service)).await
}

async fn lookup(State(service): State<Service>, body: Bytes) -> Response {
    match serde_json::from_slice(&body) {
        Ok(lookup) => Json(service.answer(lookup).await).into_response(),
        Err(error) => (StatusCode::BAD_REQUEST, format!("not a lookup: {error}\n")).into_response(),
    }
}

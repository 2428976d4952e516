use std::collections::BTreeMap;
use std::net::SocketAddr;
use std::sync::Arc;

use anyhow::Result;
use axum::Json;
use axum::extract::Request;
use axum::handler::HandlerWithoutStateExt;
use axum::http::StatusCode;
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};

use crate::background::Background;

/// The guarded site. It answers every request with 200 and an [`Echo`] of it, as JSON.
pub struct Origin {
    addr: SocketAddr,
    seen: Arc<Mutex<Seen>>,
    _background: Background,
}

/// Only the last request is kept, so that a soak can send millions.
#[derive(Default)]
struct Seen {
    count: usize,
    last: Option<Echo>,
}

/// A request as a server of ours received it. Bytes that are not UTF-8 read as U+FFFD.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Echo {
    pub method: String,
    pub target: String,
    /// Names are in lower case.
    pub headers: Vec<(String, String)>,
    pub body: String,
}

impl Origin {
    pub fn start() -> Result<Self> {
        Self::answering(StatusCode::OK)
    }

    /// With another status, to stand in for an authorization server.
    pub fn answering(status: StatusCode) -> Result<Self> {
        let background = Background::new()?;
        let (listener, addr) = background.listen()?;
        let seen = Arc::new(Mutex::new(Seen::default()));
        let record = Arc::clone(&seen);
        let handler = move |request: Request| async move {
            let echo = Echo::read(request).await?;
            let mut seen = record.lock();
            *seen = Seen { count: seen.count + 1, last: Some(echo.clone()) };
            Ok::<_, StatusCode>((status, Json(echo)))
        };
        background.spawn(axum::serve(listener, handler.into_make_service()));
        Ok(Self { addr, seen, _background: background })
    }

    pub fn addr(&self) -> SocketAddr {
        self.addr
    }

    /// How many requests have reached it.
    pub fn count(&self) -> usize {
        self.seen.lock().count
    }

    /// The latest request, for when the response has no body to hold it, as with HEAD.
    pub fn last(&self) -> Option<Echo> {
        self.seen.lock().last.clone()
    }
}

impl Echo {
    pub(crate) async fn read(request: Request) -> Result<Self, StatusCode> {
        let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
        let (head, body) = request.into_parts();
        let body = axum::body::to_bytes(body, usize::MAX).await;
        let headers = head.headers.iter();
        Ok(Self {
            method: head.method.to_string(),
            target: head.uri.to_string(),
            headers: headers.map(|(name, v)| (name.to_string(), text(v.as_bytes()))).collect(),
            body: text(&body.map_err(|_| StatusCode::BAD_REQUEST)?),
        })
    }

    /// The first line of a header.
    pub fn header(&self, name: &str) -> Option<&str> {
        first(&self.headers, name)
    }

    /// The `x-botauth-*` headers, without that prefix. Repeated lines are joined with commas, so
    /// that a forged one cannot hide behind a real one.
    pub fn verdict(&self) -> BTreeMap<String, String> {
        verdict(&self.headers)
    }
}

pub(crate) fn verdict(headers: &[(String, String)]) -> BTreeMap<String, String> {
    let mut verdict = BTreeMap::<_, String>::new();
    for (name, value) in headers {
        if let Some(key) = name.strip_prefix("x-botauth-") {
            let entry = verdict.entry(key.to_owned());
            entry.and_modify(|all| *all = format!("{all}, {value}")).or_insert(value.clone());
        }
    }
    verdict
}

pub(crate) fn first<'a>(headers: &'a [(String, String)], name: &str) -> Option<&'a str> {
    headers.iter().find(|(key, _)| key.eq_ignore_ascii_case(name)).map(|(_, value)| &**value)
}

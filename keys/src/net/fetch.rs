//! One GET, bounded in time, size and redirects.

use std::error::Error;
use std::iter::successors;
use std::net::IpAddr;
use std::time::Duration;

use botauth_core::address::MAX_LIST_BYTES;
use botauth_core::key::MAX_KEY_SET_BYTES;
use reqwest::header::{ACCEPT, HeaderMap, HeaderValue, LOCATION};
use reqwest::{Response, StatusCode};
use url::Url;

use super::{DnsError, Network};
use crate::log::describe;

/// The slowest real directories answer in about a second.
const KEY_SET_TIMEOUT: Duration = Duration::from_secs(5);
/// Enough for the longest real list on a slow link.
const PAGE_TIMEOUT: Duration = Duration::from_secs(15);
/// As many as RFC 9309 asks crawlers to follow.
const MAX_REDIRECTS: usize = 5;

/// Some directories answer 406 unless their own type is listed.
const KEY_SET_TYPES: &str = "application/http-message-signatures-directory+json, \
    application/jwk-set+json;q=0.9, application/json;q=0.9, */*;q=0.1";

#[derive(Clone, Debug)]
pub struct Fetch {
    pub url: String,
    pub headers: HeaderMap,
    /// After decoding. No more than this is read.
    pub max_bytes: usize,
    /// A redirect past this many is returned as the response.
    pub max_redirects: usize,
    /// For all of it, redirects and body included.
    pub timeout: Duration,
    /// The operator chose the URL, so it may go through the proxy.
    pub listed: bool,
}

impl Fetch {
    /// As the service fetches a listed key set.
    pub fn key_set(url: &str) -> Self {
        Self {
            headers: HeaderMap::from_iter([(ACCEPT, HeaderValue::from_static(KEY_SET_TYPES))]),
            max_bytes: MAX_KEY_SET_BYTES,
            max_redirects: 0,
            timeout: KEY_SET_TIMEOUT,
            ..Self::page(url)
        }
    }

    /// As the service fetches a range list.
    pub fn page(url: &str) -> Self {
        Self {
            url: url.into(),
            headers: HeaderMap::new(),
            max_bytes: MAX_LIST_BYTES,
            max_redirects: MAX_REDIRECTS,
            timeout: PAGE_TIMEOUT,
            listed: true,
        }
    }
}

/// A response of any status. Its headers and body are a stranger's text.
#[derive(Clone, Debug)]
pub struct Fetched {
    /// Where the redirects led.
    pub url: String,
    pub redirects: Vec<Redirect>,
    pub status: u16,
    pub headers: HeaderMap,
    pub body: Vec<u8>,
    /// The body went on past `max_bytes`.
    pub truncated: bool,
}

impl Fetched {
    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers.get(name)?.to_str().ok()
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Redirect {
    pub status: u16,
    pub to: String,
}

#[derive(Clone, Debug, thiserror::Error)]
pub enum FetchError {
    #[error("only https:// URLs without a user name are fetched, in redirects too")]
    NotHttps,
    #[error("{0} is not a public address; if the host is yours, name it in --connect-to")]
    NotPublic(IpAddr),
    #[error("DNS has no address for {0}")]
    NoAddress(String),
    #[error(transparent)]
    Dns(DnsError),
    #[error("no complete answer within {0:?}")]
    Timeout(Duration),
    /// Connecting, TLS, HTTP or gzip.
    #[error("{0}")]
    Transport(String),
}

impl From<reqwest::Error> for FetchError {
    fn from(error: reqwest::Error) -> Self {
        // A URL's query may hold a token.
        let error = error.without_url();
        let ours = successors(error.source(), |&it| it.source()).find_map(|it| it.downcast_ref());
        ours.cloned().unwrap_or_else(|| Self::Transport(describe(&error)))
    }
}

impl Network {
    /// HTTPS only, and to public addresses only, at every hop.
    pub async fn fetch(&self, fetch: &Fetch) -> Result<Fetched, FetchError> {
        let timed = tokio::time::timeout(fetch.timeout, self.follow(fetch)).await;
        timed.map_err(|_| FetchError::Timeout(fetch.timeout))?
    }

    async fn follow(&self, fetch: &Fetch) -> Result<Fetched, FetchError> {
        let mut url = Url::parse(&fetch.url).map_err(|_| FetchError::NotHttps)?;
        let mut redirects = Vec::new();
        let mut response = loop {
            let request = self.dialer.get(&url, fetch.listed)?.headers(fetch.headers.clone());
            let response = request.send().await?;
            match redirect_target(&url, &response) {
                Some(next) if redirects.len() < fetch.max_redirects => url = next,
                _ => break response,
            }
            redirects.push(Redirect { status: response.status().as_u16(), to: url.to_string() });
        };
        let mut body = Vec::new();
        // A 304 may repeat the Content-Encoding of a body that it does not have.
        while response.status() != StatusCode::NOT_MODIFIED
            && body.len() <= fetch.max_bytes
            && let Some(chunk) = response.chunk().await?
        {
            body.extend_from_slice(&chunk);
        }
        let truncated = body.len() > fetch.max_bytes;
        body.truncate(fetch.max_bytes);
        let (status, headers) = (response.status().as_u16(), response.headers().clone());
        Ok(Fetched { url: url.into(), redirects, status, headers, body, truncated })
    }
}

fn redirect_target(from: &Url, response: &Response) -> Option<Url> {
    let is_redirect = matches!(response.status().as_u16(), 301 | 302 | 303 | 307 | 308);
    let location = response.headers().get(LOCATION).filter(|_| is_redirect)?;
    from.join(str::from_utf8(location.as_bytes()).ok()?).ok()
}

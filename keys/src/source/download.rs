//! One attempt to get a source's next edition.

use std::error::Error;
use std::time::Duration;

use super::caching::{Caching, retry_after};
use super::content::SourceId;
use super::life::Edition;
use crate::log::describe;
use crate::net::{Fetch, FetchError};
use crate::{Network, now};

pub(super) struct Setback {
    /// A word for metrics.
    pub result: &'static str,
    pub cause: String,
    pub retry_after: Duration,
}

impl Setback {
    fn new(result: &'static str, cause: String) -> Self {
        Self { result, cause, retry_after: Duration::ZERO }
    }

    fn unusable(error: &(dyn Error + 'static)) -> Self {
        Self::new("unusable", describe(error))
    }
}

impl From<FetchError> for Setback {
    fn from(error: FetchError) -> Self {
        let result = match error {
            FetchError::NotHttps | FetchError::NotPublic(_) => "forbidden",
            FetchError::NoAddress(_) | FetchError::Dns(_) => "dns",
            FetchError::Timeout(_) => "timeout",
            FetchError::Transport(_) => "transport",
        };
        Self::new(result, describe(&error))
    }
}

/// The edition comes with a word for metrics.
pub(super) async fn download(
    network: &Network,
    id: &SourceId,
    listed: bool,
    held: Option<Edition>,
) -> Result<(&'static str, Edition), Setback> {
    let mut fetch = Fetch { listed, ..id.fetch() };
    let conditions = held.as_ref().map(|held| held.caching.conditions()).unwrap_or_default();
    let held = held.filter(|_| !conditions.is_empty());
    fetch.headers.extend(conditions);
    let fetched = network.fetch(&fetch).await?;
    let now = now();
    let caching = Caching::of(&fetched.headers, now);
    match (fetched.status, held) {
        (304, Some(held)) => Ok(("not_modified", held.revalidated(caching, now))),
        (200, _) if fetched.truncated => {
            Err(Setback::new("unusable", format!("the body is over {} bytes", fetch.max_bytes)))
        }
        (200, _) => {
            // A long list takes milliseconds to read, which lookups must not wait for.
            let id = id.clone();
            let read =
                move || id.read(&fetched.body).map(|it| Edition::new(it.into(), caching, now));
            let read = tokio::task::spawn_blocking(read).await;
            let read = read.map_err(|error| Setback::unusable(&error))?;
            Ok(("ok", read.map_err(|error| Setback::unusable(&*error))?))
        }
        (status, _) => {
            let detail = match (status, fetch.max_redirects) {
                (300..400, 0) => ", and a key set may not redirect".into(),
                (300..400, _) => format!(" after {} redirects", fetched.redirects.len()),
                _ => String::new(),
            };
            Err(Setback {
                retry_after: retry_after(&fetched.headers, now).unwrap_or_default(),
                ..Setback::new("status", format!("the server answered {status}{detail}"))
            })
        }
    }
}

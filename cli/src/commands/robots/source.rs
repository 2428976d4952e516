//! A robots.txt from a file or a site, and what crawlers make of the way in which it is served.

use std::fmt::{self, Display};
use std::path::PathBuf;
use std::str::FromStr;

use anyhow::Context;
use botauth_core::robots::{MAX_BYTES, RobotsTxt};
use botauth_keys::Network;
use botauth_keys::net::{Fetch, Fetched};
use serde::Serialize;
use url::Url;

use crate::input;

const PATH: &str = "/robots.txt";

#[derive(Clone)]
pub enum Source {
    File(PathBuf),
    Url(Url),
}

pub struct Loaded {
    /// Empty if the site served none.
    pub file: RobotsTxt,
    pub served: Option<Served>,
}

#[derive(Serialize)]
pub struct Served {
    /// Where the redirects led.
    pub url: String,
    pub status: u16,
    pub redirects: Vec<Hop>,
    pub content_type: Option<String>,
    /// Up to a little over what crawlers read.
    pub bytes: usize,
    pub effects: Effects,
    #[serde(skip)]
    pub warnings: Vec<String>,
}

#[derive(Serialize)]
pub struct Hop {
    pub status: u16,
    pub to: String,
}

/// What crawlers do about each fact.
#[derive(Serialize)]
pub struct Effects {
    pub status: &'static str,
    pub redirects: &'static str,
    pub content_type: &'static str,
    pub size: &'static str,
}

impl FromStr for Source {
    type Err = url::ParseError;

    /// A site's bare URL means its robots.txt.
    fn from_str(text: &str) -> Result<Self, Self::Err> {
        if !text.contains("://") {
            return Ok(Self::File(text.into()));
        }
        let url = Url::parse(text)?;
        Ok(Self::Url(if url.path() == "/" { url.join(PATH)? } else { url }))
    }
}

impl Display for Source {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::File(path) => input::name(path).fmt(f),
            Self::Url(url) => write!(f, "{}{}", url.origin().ascii_serialization(), url.path()),
        }
    }
}

impl Source {
    pub fn host(&self) -> Option<String> {
        let Self::Url(url) = self else { return None };
        url.host_str().map(str::to_owned)
    }

    pub async fn load(&self, network: &Network) -> anyhow::Result<Loaded> {
        let url = match self {
            Self::File(path) => {
                let text = input::read(path).context("give a file, or a URL with its https://")?;
                return Ok(Loaded { file: RobotsTxt::parse(&text), served: None });
            }
            Self::Url(url) => url,
        };
        // One byte more than crawlers read lets the parser see that the file is too long.
        let fetch = Fetch { max_bytes: MAX_BYTES + 1, ..Fetch::page(url.as_str()) };
        let fetched =
            network.fetch(&fetch).await.with_context(|| format!("cannot fetch {self}"))?;
        let mut served = Served::new(&fetched);
        if url.path() != PATH {
            served.warnings.push(format!("crawlers ask for {PATH}, and never for {}", url.path()));
        }
        let body = if served.has_file() { &fetched.body[..] } else { b"" };
        Ok(Loaded { file: RobotsTxt::parse(body), served: Some(served) })
    }

    /// Many sites answer every path with a page, which is no llms.txt. `None` if it cannot be told.
    pub async fn has_llms_txt(&self, network: &Network) -> Option<bool> {
        let Self::Url(url) = self else { return None };
        let fetch =
            Fetch { max_bytes: MAX_BYTES, ..Fetch::page(url.join("/llms.txt").ok()?.as_str()) };
        let fetched = network.fetch(&fetch).await.ok()?;
        (!is_outage(fetched.status)).then(|| fetched.status == 200 && !is_page(&fetched))
    }
}

impl Served {
    fn new(fetched: &Fetched) -> Self {
        let content_type = fetched.header("content-type").map(str::to_owned);
        let is_plain =
            content_type.as_ref().is_some_and(|it| it.to_lowercase().starts_with("text/plain"));
        let effects = Effects {
            status: match fetched.status {
                200..300 => "crawlers follow the file",
                300..400 => "a redirect that leads to no file: crawlers may fetch everything",
                status if is_outage(status) => {
                    "crawlers stop, or go by the copy that they last saw"
                }
                _ => "there is no file, so crawlers may fetch everything",
            },
            redirects: "crawlers follow up to five, and apply the file to the site that they asked",
            content_type: match is_plain {
                true => "as RFC 9309 asks",
                false if is_page(fetched) => "a web page: crawlers skip all that is not a rule",
                false => "RFC 9309 asks for text/plain; Google reads the rules all the same",
            },
            size: match fetched.body.len() {
                ..=MAX_BYTES => "within the 500 KiB that crawlers must read",
                _ => "or more: crawlers may ignore all that is past 500 KiB",
            },
        };
        let warning = match fetched.status {
            200..300 if is_page(fetched) => Some(format!("robots.txt is {}", effects.content_type)),
            200..300 => None,
            status => Some(format!("robots.txt answers {status}: {}", effects.status)),
        };
        let hops =
            fetched.redirects.iter().map(|hop| Hop { status: hop.status, to: hop.to.clone() });
        Self {
            url: fetched.url.clone(),
            status: fetched.status,
            redirects: hops.collect(),
            content_type,
            bytes: fetched.body.len(),
            effects,
            warnings: warning.into_iter().collect(),
        }
    }

    pub fn has_file(&self) -> bool {
        (200..300).contains(&self.status)
    }

    pub fn stops_crawlers(&self) -> bool {
        is_outage(self.status)
    }
}

/// RFC 9309 has crawlers take a 5xx as a ban on everything, and Google does the same with a 429.
fn is_outage(status: u16) -> bool {
    status == 429 || status >= 500
}

fn is_page(fetched: &Fetched) -> bool {
    fetched.body.trim_ascii_start().starts_with(b"<")
}

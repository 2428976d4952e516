//! The only way out: HTTPS to public addresses, and DNS.

mod dial;
mod dns;
mod fetch;
mod tls;

use std::net::SocketAddr;
use std::path::PathBuf;
use std::sync::Arc;

pub use dial::{ConnectTo, ConnectToError, Proxy};
pub(crate) use dns::Records;
pub use dns::{DnsError, PtrName};
pub use fetch::{Fetch, FetchError, Fetched, Redirect};

#[derive(Clone, Default)]
pub struct NetworkOptions {
    /// The resolver for every name. Without one, the system's.
    pub dns: Option<SocketAddr>,
    /// PEM certificates that are trusted beside the system's.
    pub ca_file: Option<PathBuf>,
    pub connect_to: Vec<ConnectTo>,
    pub proxy: Option<Proxy>,
}

#[derive(Debug, thiserror::Error)]
pub enum NetworkError {
    #[error("cannot use {path:?} as --ca-file: {problem}")]
    CaFile { path: PathBuf, problem: String },
    #[error("HTTPS_PROXY must be an http:// or https:// URL, such as http://proxy.internal:3128")]
    Proxy,
    #[error("cannot set up TLS")]
    Tls(#[from] rustls::Error),
    #[error("cannot set up the HTTP client")]
    Client(#[from] reqwest::Error),
}

/// Cheap to clone.
#[derive(Clone)]
pub struct Network {
    dns: dns::Dns,
    dialer: Arc<dial::Dialer>,
    roots: Arc<tls::Roots>,
}

impl Network {
    pub fn new(options: NetworkOptions) -> Result<Self, NetworkError> {
        let dns = dns::Dns::new(options.dns);
        let roots = tls::Roots::load(options.ca_file.as_deref())?;
        let dialer = dial::Dialer::new(&dns, &roots, options.connect_to, options.proxy)?;
        Ok(Self { dns, dialer: Arc::new(dialer), roots: Arc::new(roots) })
    }

    pub(crate) fn roots_as_pem(&self) -> String {
        self.roots.to_pem()
    }
}

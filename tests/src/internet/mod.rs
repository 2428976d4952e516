//! A loopback stand-in for the internet: every HTTPS host, and DNS. It knows nothing of botauth.

mod authority;
mod dns;
mod web;

use anyhow::Result;

pub use dns::{Dns, DnsFault, DnsQuery};
pub use web::{Reply, Web};

pub struct Internet {
    pub web: Web,
    pub dns: Dns,
}

impl Internet {
    pub fn start() -> Result<Self> {
        Ok(Self { web: Web::start()?, dns: Dns::start()? })
    }

    /// Empties the records of requests and queries, which a long run must not let grow.
    pub fn forget_traffic(&self) {
        self.web.forget_requests();
        self.dns.forget_queries();
    }

    /// The network flags that confine a `botauth` command to this stand-in. A host that the web
    /// server does not have yet is left to the stand-in's DNS, which knows no name unless told.
    pub fn flags(&self) -> Vec<String> {
        let mut flags = vec![
            format!("--dns={}", self.dns.addr()),
            format!("--ca-file={}", self.web.ca_file().display()),
        ];
        let addr = self.web.addr();
        flags.extend(self.web.hosts().iter().map(|host| format!("--connect-to={host}={addr}")));
        flags
    }
}

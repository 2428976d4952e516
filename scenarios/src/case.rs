//! A case with its shorthands spelled out, ready for any runner.

use std::net::IpAddr;
use std::sync::Arc;
use std::time::Duration;

use botauth_core::{Peer, RequestBuf, Site, Timestamp};
use botauth_signer::SignError;
use serde::Deserialize;
use serde_json::Value;

use crate::Expectation;
use crate::signing::Signing;
use crate::spec::{Headers, Tamper};
use crate::world::World;

#[derive(Debug)]
pub struct Case {
    pub name: String,
    pub line: u64,
    /// The whole config that it runs under.
    pub config: Value,
    pub site: Arc<Site>,
    /// When it starts, if not now.
    pub at: Option<Timestamp>,
    /// Never empty.
    pub steps: Vec<Step>,
}

/// One request. Its world holds from the start of its wait.
#[derive(Debug)]
pub struct Step {
    pub line: u64,
    pub world: World,
    pub wait: Duration,
    /// How often it is sent, each time signed anew.
    pub repeat: u16,
    pub address: IpAddr,
    pub via: Via,
    pub expectation: Expectation,
    /// Whether it is the previous request again.
    pub replay: bool,
    pub unsigned: RequestBuf,
    pub(crate) signings: Vec<Signing>,
    pub(crate) tamper: Tamper,
}

/// Where the gateway got the client's address.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Via {
    Connection,
    Header,
    /// It has none, as on a Unix socket.
    Nowhere,
}

impl Step {
    pub(crate) fn peer(&self) -> Peer {
        match self.via {
            Via::Connection => Peer::Connection(self.address),
            Via::Header => Peer::Header(self.address),
            Via::Nowhere => Peer::Unknown,
        }
    }

    /// The request as it is sent at `now`. A replay is the `previous` one.
    pub fn request(
        &self,
        now: Timestamp,
        previous: Option<RequestBuf>,
    ) -> Result<RequestBuf, SignError> {
        let mut request = match previous.filter(|_| self.replay) {
            Some(previous) => previous,
            None => {
                let mut request = self.unsigned.clone();
                self.signings.iter().try_for_each(|signing| signing.sign(&mut request, now))?;
                request
            }
        };
        let Tamper { method, host, path, headers } = &self.tamper;
        let parts = [&mut request.method, &mut request.authority, &mut request.target];
        for (part, change) in parts.into_iter().zip([method, host, path]) {
            change.iter().for_each(|change| *part = change.clone().into());
        }
        set_headers(&mut request, headers);
        Ok(request)
    }
}

/// Each name's lines replace those that the request has.
pub(crate) fn set_headers(request: &mut RequestBuf, headers: &Headers) {
    request.fields.retain(|(name, _)| !headers.keys().any(|it| it.eq_ignore_ascii_case(name)));
    for (name, lines) in headers {
        lines.iter().for_each(|line| request.push(name, line.as_str()));
    }
}

//! How far the gateway's idea of the client address can be trusted.

use std::net::{IpAddr, SocketAddr};

use serde::{Deserialize, Serialize};

use super::is_internal;
use crate::Reason;

/// Where the gateway is meant to take the client's address from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
pub enum ClientAddress {
    /// Envoy faces clients, or uses the PROXY protocol.
    Connection,
    /// Envoy is set to trust a load balancer or CDN.
    Forwarded,
}

/// The client's address, and where it came from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Peer {
    Connection(IpAddr),
    /// Envoy took it from a header.
    Header(IpAddr),
    /// The caller vouches for it: a forward-auth gateway, a log line, or the user of a command.
    Given(IpAddr),
    Unknown,
}

/// An address that may be judged.
#[derive(Clone, Copy)]
pub(crate) struct Judged {
    pub address: IpAddr,
    /// Set when the address may be a load balancer's, so that a miss says nothing about the client.
    pub doubt: Option<Reason>,
}

impl Peer {
    /// Reads Envoy's `source.address`, whose port is 0 exactly when the address came from a header.
    pub fn from_source_address(source: &[u8]) -> Self {
        match str::from_utf8(source).ok().and_then(|text| text.parse::<SocketAddr>().ok()) {
            Some(source) if source.port() == 0 => Self::Header(source.ip()),
            Some(source) => Self::Connection(source.ip()),
            None => Self::Unknown,
        }
    }

    /// The `::ffff:` form of an IPv4 address is that address.
    pub fn address(self) -> Option<IpAddr> {
        match self {
            Self::Connection(ip) | Self::Header(ip) | Self::Given(ip) => Some(ip.to_canonical()),
            Self::Unknown => None,
        }
    }

    pub(crate) fn judged(self, setting: ClientAddress) -> Result<Judged, Reason> {
        let address = self.address().ok_or(Reason::AddressMissing)?;
        let doubt = match (self, setting) {
            (Self::Header(_), ClientAddress::Connection) => return Err(Reason::AddressFromHeader),
            (Self::Connection(_), ClientAddress::Forwarded) => Some(Reason::AddressNotForwarded),
            _ => is_internal(address).then_some(Reason::AddressInternal),
        };
        Ok(Judged { address, doubt })
    }
}

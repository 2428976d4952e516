//! The network flags, which every command that fetches or resolves shares.

use std::net::{IpAddr, SocketAddr};
use std::path::PathBuf;

use botauth_keys::net::{ConnectTo, Proxy};
use botauth_keys::{Network, NetworkOptions};

const DNS_PORT: u16 = 53;

#[derive(clap::Args)]
#[command(next_help_heading = "Network")]
pub struct NetworkArgs {
    /// The resolver for every name, fetches included [default: the system's]
    #[arg(long, env = "BOTAUTH_DNS", value_name = "IP:PORT", value_parser = resolver)]
    dns: Option<SocketAddr>,

    /// Certificates to trust beside the system's
    #[arg(long, env = "BOTAUTH_CA_FILE", value_name = "PEM")]
    ca_file: Option<PathBuf>,

    /// Dial there for HOST, even if the address is private; TLS is still checked against HOST.
    /// Repeat it, or separate several with commas
    #[arg(long, env = "BOTAUTH_CONNECT_TO", value_name = "HOST=IP:PORT", value_delimiter = ',')]
    connect_to: Vec<ConnectTo>,
}

impl NetworkArgs {
    /// Also reads `HTTPS_PROXY` and `NO_PROXY`.
    pub fn open(&self) -> anyhow::Result<Network> {
        Ok(Network::new(NetworkOptions {
            dns: self.dns,
            ca_file: self.ca_file.clone(),
            connect_to: self.connect_to.clone(),
            proxy: Proxy::from_env(),
        })?)
    }
}

fn resolver(text: &str) -> Result<SocketAddr, &'static str> {
    let bare = text.parse::<IpAddr>().map(|address| (address, DNS_PORT).into());
    bare.or(text.parse()).map_err(|_| "write an address and port, as in 10.0.0.2:53 or [::1]:53")
}

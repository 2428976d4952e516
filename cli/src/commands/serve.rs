use std::net::SocketAddr;

use anyhow::Context;
use botauth_keys::{Service, http};
use tokio::net::TcpListener;

use crate::Outcome;
use crate::network::NetworkArgs;
use crate::output::Output;

/// Fetch and cache keys, ranges and DNS for the filter
#[derive(clap::Args)]
pub struct Args {
    /// Where to serve. Only your gateways should be able to reach it
    #[arg(long, env = "BOTAUTH_LISTEN", value_name = "ADDR", default_value = "127.0.0.1:8053")]
    listen: SocketAddr,

    #[command(flatten)]
    network: NetworkArgs,
}

pub async fn run(args: Args, _: &mut Output) -> anyhow::Result<Outcome> {
    tracing_subscriber::fmt().with_writer(std::io::stderr).with_ansi(false).init();
    let service = Service::new(args.network.open()?);
    let listener = TcpListener::bind(args.listen).await;
    let listener = listener.with_context(|| format!("cannot listen on {}", args.listen))?;
    tracing::info!("listening on {}", listener.local_addr()?);
    http::serve(listener, service).await?;
    Ok(Outcome::Passed)
}

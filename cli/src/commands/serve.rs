use std::io::{self, IsTerminal};
use std::net::SocketAddr;
use std::path::PathBuf;
use std::sync::Arc;

use anyhow::Context;
use botauth_keys::{Service, ServiceOptions, http};
use tokio::net::{TcpListener, TcpSocket};
use tokio::signal::unix::{SignalKind, signal};
use tracing::Level;
use tracing_subscriber::filter::Targets;
use tracing_subscriber::prelude::*;

use crate::network::NetworkArgs;
use crate::output::Output;
use crate::{Outcome, input};

/// A gateway that keeps no connections opens one for each request, in bursts.
const BACKLOG: u32 = 4096;

const EXAMPLES: &str = "\
Examples:
  botauth serve
  botauth serve --listen 0.0.0.0:8053 --cache-dir /var/cache/botauth
  BOTAUTH_REDIS=rediss://:password@valkey.internal:6379 botauth serve --config botauth.yaml

HTTPS_PROXY and NO_PROXY apply to the URLs of the catalog and config.";

/// Fetch and cache keys, ranges and DNS for the filter, and serve forward-auth
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// Where to serve. Only your gateways should be able to reach it
    #[arg(long, env = "BOTAUTH_LISTEN", value_name = "ADDR", default_value = "127.0.0.1:8053")]
    listen: SocketAddr,

    /// Also serve /auth, for nginx, Caddy or Traefik, with this site config
    #[arg(long, env = "BOTAUTH_CONFIG", value_name = "FILE")]
    config: Option<PathBuf>,

    /// Keep the last good keys and lists here across restarts. Safe to delete
    #[arg(long, env = "BOTAUTH_CACHE_DIR", value_name = "DIR")]
    cache_dir: Option<PathBuf>,

    /// Valkey or Redis as the counter store, which several replicas need [default: memory]
    #[arg(long, env = "BOTAUTH_REDIS", value_name = "URL", hide_env_values = true)]
    redis: Option<String>,

    /// Trust bands from `botauth audit --trust-out`, reread when the file changes
    #[arg(long, env = "BOTAUTH_TRUST", value_name = "FILE")]
    trust: Option<PathBuf>,

    /// How to write the log, which goes to standard error
    #[arg(long, env = "BOTAUTH_LOG_FORMAT", value_name = "FORMAT", default_value = "text")]
    #[arg(ignore_case = true)]
    log_format: LogFormat,

    /// The least that is logged: warn, info or debug
    #[arg(long, env = "BOTAUTH_LOG_LEVEL", value_name = "LEVEL", default_value = "info")]
    log_level: Level,

    #[command(flatten)]
    network: NetworkArgs,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum LogFormat {
    Text,
    Json,
}

pub async fn run(args: Args, _: &mut Output) -> anyhow::Result<Outcome> {
    let Args { listen, config, cache_dir, redis, trust, log_format, log_level, network } = args;
    start_log(log_format, log_level);
    let site = config.map(|path| input::site(Some(&path))).transpose()?.map(Arc::new);
    let service = Service::start(network.open()?, ServiceOptions { cache_dir, redis, trust })?;
    let stop = stop_signal()?;
    let listener = bind(listen)
        .with_context(|| format!("cannot listen on {listen} (choose another with --listen)"))?;
    tracing::info!(auth = site.is_some(), "listening on {}", listener.local_addr()?);
    http::serve(listener, service, site, stop).await;
    tracing::info!("stopped");
    Ok(Outcome::Passed)
}

/// Libraries' lines are left out: they are not rate-limited, and may quote a stranger.
fn start_log(format: LogFormat, level: Level) {
    let lines = tracing_subscriber::fmt::layer().with_writer(io::stderr).with_target(false);
    let lines = lines.log_internal_errors(false);
    let lines = match format {
        LogFormat::Json => lines.json().flatten_event(true).boxed(),
        LogFormat::Text if io::stderr().is_terminal() => lines.boxed(),
        LogFormat::Text => lines.with_ansi(false).boxed(),
    };
    tracing_subscriber::registry()
        .with(lines)
        .with(Targets::new().with_target("botauth", level))
        .init();
}

fn bind(address: SocketAddr) -> io::Result<TcpListener> {
    let socket = if address.is_ipv4() { TcpSocket::new_v4() } else { TcpSocket::new_v6() }?;
    socket.set_reuseaddr(true)?;
    socket.bind(address)?;
    socket.listen(BACKLOG)
}

fn stop_signal() -> io::Result<impl Future<Output = ()>> {
    let mut terminate = signal(SignalKind::terminate())?;
    let mut interrupt = signal(SignalKind::interrupt())?;
    Ok(async move {
        tokio::select! {
            _ = terminate.recv() => {}
            _ = interrupt.recv() => {}
        }
        tracing::info!("stopping, once the requests under way are answered");
    })
}

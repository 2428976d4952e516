mod explanation;
mod text;

use std::io::{self, IsTerminal, Write};
use std::net::IpAddr;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::anyhow;
use botauth_core::evidence::protocol::{Answer, Document, Freshness, Lookup};
use botauth_core::key::parse_key_set;
use botauth_core::verifier::Claims;
use botauth_core::{Peer, Status, Timestamp};
use botauth_keys::{Judge, Service};

use self::explanation::Explanation;
use crate::network::NetworkArgs;
use crate::output::{self, DIM, Output, paint};
use crate::{Outcome, input, request, time};

const EXAMPLES: &str = "\
Examples:
  botauth verify request.txt
  botauth verify request.txt --config botauth.yaml --ip 66.249.66.1
  botauth verify old-request.txt --at 2025-01-01T00:00:00Z --keys signer.jwks

A request is its first line and its headers, as in:
  GET /page HTTP/1.1
  Host: example.com
  User-Agent: Googlebot/2.1";

/// Replaces `timeout_ms`. Every fetch ends sooner by itself, and can then say what went wrong.
const PATIENCE: Duration = Duration::from_secs(40);

/// Judge one raw HTTP request, and explain each step
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// The request, or - for standard input
    #[arg(default_value = "-")]
    file: PathBuf,
    /// The site's config [default: any host, any signer, no rules]
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,
    /// The client's address, for the range and DNS checks
    #[arg(long, value_name = "ADDRESS")]
    ip: Option<IpAddr>,
    /// When the request arrived: Unix seconds or RFC 3339 [default: now]
    #[arg(long, value_name = "TIME", value_parser = time::parse)]
    at: Option<Timestamp>,
    /// The signer's key set, which is then not fetched
    #[arg(long, value_name = "JWKS")]
    keys: Option<PathBuf>,
    /// Print the verdict and its steps as JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    network: NetworkArgs,
}

pub async fn run(args: Args, out: &mut Output) -> anyhow::Result<Outcome> {
    let mut site = input::site(args.config.as_deref())?;
    site.timeout = PATIENCE;
    // A service of its own, so that no gateway's counters are spent.
    let mut judge = Judge::new(site.into(), Service::new(args.network.open()?));
    if let Some(path) = &args.keys {
        let keys = key_set(path)?;
        judge = judge.answering(move |it| matches!(it, Lookup::Keys { .. }).then(|| keys.clone()));
    }
    if args.file == Path::new("-") && io::stdin().is_terminal() {
        output::note(paint(DIM, "Paste the request,"), "then press Ctrl-D on an empty line.");
    }
    let request = request::parse(&input::read(&args.file)?)
        .map_err(|error| anyhow!("{}:{error}", input::name(&args.file)))?;
    let request = request.view();

    let at = args.at.unwrap_or_else(time::now);
    let judge = judge.at(at);
    let peer = args.ip.map_or(Peer::Unknown, Peer::Given);
    let mut inquiry = judge.inquiry(Claims::of(judge.site(), &request), peer).explained();
    let decision = judge.judge(&mut inquiry, &request).await;

    let explanation = Explanation::new(&judge, &inquiry, &decision, at, args.keys.as_deref());
    if args.json {
        out.json(&explanation)?;
    } else {
        write!(out, "{}", text::render(&explanation, &request, &decision, judge.site()))?;
    }
    Ok(Outcome::passed_if(decision.verdict.status == Status::Verified))
}

fn key_set(path: &Path) -> anyhow::Result<Answer> {
    let keys = parse_key_set(&input::read(path)?)
        .map_err(|error| anyhow!("{}: {error}", input::name(path)))?;
    Ok(Answer::Keys(Document {
        version: 0,
        content: Some(keys),
        freshness: Freshness::JustFetched,
        usable_for_ms: u64::MAX,
        refetch_in_ms: 0,
    }))
}

mod owners;

use std::collections::HashMap;
use std::io::Write;
use std::net::{IpAddr, SocketAddr};
use std::path::{Path, PathBuf};

use anyhow::{Context, ensure};
use botauth_core::Status;
use botauth_core::config::{suggestion, without_bom};
use botauth_keys::Service;

use self::owners::Finding;
use crate::network::NetworkArgs;
use crate::output::{self, Output, Table, Text, paint, status_style};
use crate::{Outcome, input};

const EXAMPLES: &str = "\
Examples:
  botauth ip 66.249.66.1
  botauth ip 66.249.66.1 203.0.113.9 --as googlebot
  cut -d ' ' -f 1 access.log | sort -u | botauth ip --json

The exit status is 0 if every address is verified, and 2 if a line was not an address.";

/// Enough to see what is wrong with a file.
const MAX_BAD_LINES_NAMED: usize = 10;
const MAX_QUOTED_CHARS: usize = 60;

/// Say whose crawler an address is
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// The addresses [default: one a line, from standard input]
    #[arg(value_name = "ADDR")]
    addresses: Vec<String>,
    /// Judge the claim to be this bot, as a gateway would. Only its evidence is fetched
    #[arg(long = "as", value_name = "BOT")]
    claim: Option<String>,
    /// Add this config's bots, and its changes to the catalog
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,
    /// Print one line of JSON for each address
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    network: NetworkArgs,
}

pub async fn run(args: Args, out: &mut Output) -> anyhow::Result<Outcome> {
    let site = input::site(args.config.as_deref())?;
    let claim = args.claim.as_deref().map(|id| {
        let ids = site.catalog.bots().iter().map(|bot| bot.id.as_str());
        let unknown = || format!("--as: unknown bot {id:?}{}", suggestion(id, ids));
        site.catalog.bot(id).cloned().with_context(unknown)
    });
    let claim = claim.transpose()?;
    let (addresses, bad_lines) = match &args.addresses[..] {
        [] => read_lines(&input::read(Path::new("-"))?),
        [dash] if dash == "-" => read_lines(&input::read(Path::new("-"))?),
        given => (given.iter().map(|text| parse(text)).collect::<Result<_, _>>()?, 0),
    };
    ensure!(!addresses.is_empty(), "no address was given, as an argument or on standard input");

    let service = Service::new(args.network.open()?);
    let found: HashMap<_, _> = owners::find(site.into(), &service, claim, &addresses).await;
    let findings = || addresses.iter().filter_map(|address| found.get(address));
    if args.json {
        findings().try_for_each(|finding| out.json_line(finding))?;
    } else {
        let mut table = Table::new(["ADDRESS", "STATUS", "BOT", "RANGE", "DNS NAME", "REASON"]);
        findings().for_each(|finding| table.row(row(finding)));
        write!(out, "{table}")?;
    }
    ensure!(bad_lines == 0, "lines that are not an address were left out: {bad_lines}");
    Ok(Outcome::passed_if(findings().all(|finding| finding.status == Status::Verified)))
}

fn row(finding: &Finding) -> [Text; 6] {
    let bots = match &finding.bots[..] {
        [] | [_] => finding.bot.clone(),
        [first, more @ ..] => Some(format!("{first} +{}", more.len())),
    };
    let or_dash = |cell: Option<String>| cell.as_deref().unwrap_or("-").into();
    [
        finding.address.to_string().into(),
        paint(status_style(finding.status), finding.status),
        or_dash(bots),
        or_dash(finding.range.map(|range| range.to_string())),
        or_dash(finding.dns_name.clone()),
        or_dash(finding.reason.clone()),
    ]
}

/// Blank lines and `#` comments are skipped. Also returns how many lines were bad.
fn read_lines(bytes: &[u8]) -> (Vec<IpAddr>, usize) {
    let (mut addresses, mut bad) = (Vec::new(), 0);
    for (number, line) in (1..).zip(String::from_utf8_lossy(without_bom(bytes)).lines()) {
        let line = line.split('#').next().unwrap_or_default().trim();
        match (!line.is_empty()).then(|| parse(line)) {
            None => {}
            Some(Ok(address)) => addresses.push(address),
            Some(Err(error)) => {
                bad += 1;
                if bad <= MAX_BAD_LINES_NAMED {
                    output::warn(format_args!("standard input:{number}: {error}"));
                }
            }
        }
    }
    (addresses, bad)
}

/// Logs and spreadsheets add quotes, brackets and ports.
fn parse(text: &str) -> anyhow::Result<IpAddr> {
    let bare = text.trim().trim_matches('"');
    let address = bare.trim_matches(['[', ']']).parse::<IpAddr>();
    let address = address.or_else(|_| bare.parse::<SocketAddr>().map(|socket| socket.ip())).ok();
    let start = || text.chars().take(MAX_QUOTED_CHARS).collect::<String>();
    Ok(address.with_context(|| format!("{:?} is not an IP address", start()))?.to_canonical())
}

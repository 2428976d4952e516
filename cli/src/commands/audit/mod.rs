mod lookups;
mod progress;
mod summary;

use std::collections::HashSet;
use std::fs::{self, File};
use std::io::{self, IsTerminal, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, bail, ensure};
use botauth_audit::{AddressRule, Audit, Format, Options, Report, Robots};
use botauth_core::Site;
use botauth_core::name::NamePattern;
use botauth_core::policy::{TrustBands, TrustFile};
use botauth_keys::{Judge, Network, Service};
use jiff::{Span, SpanRelativeTo, Timestamp, civil, tz};
use strum::VariantArray;

use super::robots::source::Source;
use crate::network::NetworkArgs;
use crate::output::{self, Output};
use crate::{Outcome, choice, input};
use lookups::Lookups;
use progress::ProgressLine;

/// No visitor waits here, so a slow list or resolver gets all the time that its own limit allows.
const LOOKUP_TIMEOUT: Duration = Duration::from_secs(30);
/// The rest are mostly the same failure again.
const SHOWN_FAILURES: usize = 5;

const EXAMPLES: &str = "\
Examples:
  botauth audit /var/log/nginx/access.log*
  botauth audit access.log --robots https://example.com/robots.txt --html report.html
  botauth audit access.log --ip-field x-forwarded-for --since 7d --json
  kubectl logs deploy/envoy | botauth audit --robots robots.txt --trust-out trust.json";

/// Verify the bots in access logs, and report impostors and conduct
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// Access logs, plain or gzipped, in any order [default: standard input]
    #[arg(value_name = "LOG")]
    logs: Vec<PathBuf>,
    /// Combined is nginx's and Apache's, envoy is Envoy's text, and w3c is IIS's
    #[arg(long, value_name = "FORMAT", default_value = "auto", ignore_case = true)]
    #[arg(value_parser = choice::of(Format::VARIANTS))]
    log_format: Format,
    /// Where the client's address is: x-forwarded-for, a JSON key, a W3C field, or the number of a
    /// field in a combined line. Of a list, the last entry is taken
    #[arg(long, value_name = "FIELD")]
    ip_field: Option<String>,
    /// Entries at the end of that list to pass over, since they are your own proxies
    #[arg(long, value_name = "N", default_value_t = 0)]
    skip_hops: usize,
    /// Leave out earlier lines: a date, RFC 3339, Unix seconds, or an age such as 7d or 12h
    #[arg(long, value_name = "TIME", value_parser = parse_since)]
    since: Option<Timestamp>,
    /// Leave out lines for other hosts. Repeatable
    #[arg(long, value_name = "NAME")]
    host: Vec<NamePattern>,
    /// Judge conduct by this robots.txt
    #[arg(long, value_name = "FILE|URL")]
    robots: Option<Source>,
    /// The site's config, for bots of its own
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,
    /// Also write the report as one self-contained page
    #[arg(long, value_name = "FILE")]
    html: Option<PathBuf>,
    /// Write the trust bands, for `botauth serve --trust`
    #[arg(long, value_name = "FILE")]
    trust_out: Option<PathBuf>,
    /// Print JSON in place of the summary
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    network: NetworkArgs,
}

pub async fn run(args: Args, out: &mut Output) -> anyhow::Result<Outcome> {
    ensure_no_input_is_an_output(&args)?;
    let logs = distinct_logs(&args)?;
    let site = Arc::new(Site { timeout: LOOKUP_TIMEOUT, ..input::site(args.config.as_deref())? });
    let network = args.network.open()?;
    let options = Options {
        format: args.log_format,
        address: AddressRule::new(args.ip_field.as_deref(), args.skip_hops),
        since: args.since,
        hosts: args.host,
        robots: match &args.robots {
            Some(source) => Some(robots(source, &network).await?),
            None => None,
        },
    };
    let judge = Judge::new(site.clone(), Service::new(network));
    let lookups = Lookups::start(judge.clone());
    let report =
        tokio::task::spawn_blocking(move || audit(&logs, &site, &options, lookups)).await??;
    for failure in judge.failures().iter().take(SHOWN_FAILURES) {
        output::warn(format_args!("cannot look up {}: {}", failure.subject, failure.cause));
    }

    match args.json {
        true => out.json(&report)?,
        false => write!(out, "{}", summary::Summary(&report))?,
    }
    if let Some(path) = &args.html {
        fs::write(path, report.to_html()?).with_context(|| cannot_write(path))?;
    }
    if let Some(path) = &args.trust_out {
        let has_requests = report.totals.requests() > 0;
        ensure!(has_requests, "no request was read, so {} is left as it was", path.display());
        write_trust(path, &report).with_context(|| cannot_write(path))?;
    }
    Ok(Outcome::Passed)
}

fn audit(
    logs: &[PathBuf],
    site: &Site,
    options: &Options,
    lookups: Lookups,
) -> anyhow::Result<Report> {
    let line = ProgressLine::new();
    let show = |progress| line.show(progress);
    let mut audit = Audit::new(site, options, lookups, Timestamp::now()).on_progress(&show);
    for path in logs {
        let name = input::name(path);
        match path == "-" {
            true => audit.read(&name, io::stdin().lock())?,
            false => audit.read(&name, File::open(path).with_context(|| cannot_read(path))?)?,
        }
    }
    Ok(audit.finish()?)
}

fn ensure_no_input_is_an_output(args: &Args) -> anyhow::Result<()> {
    let robots = args.robots.iter().filter_map(|source| match source {
        Source::File(path) => Some(path),
        Source::Url(_) => None,
    });
    let inputs = args.logs.iter().chain(robots).chain(&args.config);
    let inputs: HashSet<_> = inputs.filter_map(|path| path.canonicalize().ok()).collect();
    for path in args.html.iter().chain(&args.trust_out) {
        let is_input = path.canonicalize().is_ok_and(|path| inputs.contains(&path));
        ensure!(!is_input, "{} is one of the inputs, and would be overwritten", path.display());
    }
    Ok(())
}

/// Checks every path before the long read. A log that two patterns name would count twice.
fn distinct_logs(args: &Args) -> anyhow::Result<Vec<PathBuf>> {
    if args.logs.is_empty() {
        ensure!(
            !io::stdin().is_terminal(),
            "name a log, or pipe one in; see `botauth audit --help`"
        );
        return Ok(vec!["-".into()]);
    }
    let (mut logs, mut seen) = (Vec::new(), HashSet::new());
    for path in &args.logs {
        if path != "-" && fs::metadata(path).with_context(|| cannot_read(path))?.is_dir() {
            bail!("{} is a folder; name the logs in it", path.display());
        }
        if seen.insert(path.canonicalize().unwrap_or_else(|_| path.clone())) {
            logs.push(path.clone());
        }
    }
    Ok(logs)
}

async fn robots(source: &Source, network: &Network) -> anyhow::Result<Robots> {
    let loaded = source.load(network).await?;
    if let Some(served) = &loaded.served {
        ensure!(!served.stops_crawlers(), "{source} answers {}; try again later", served.status);
    }
    loaded.served.iter().flat_map(|served| &served.warnings).for_each(output::warn);
    for warning in loaded.file.warnings().iter().take(SHOWN_FAILURES) {
        output::warn(format_args!("{source}: {warning}"));
    }
    Ok(Robots { file: Arc::new(loaded.file), host: source.host() })
}

/// The service may read the file at any moment, so it is replaced in one step.
fn write_trust(path: &Path, report: &Report) -> anyhow::Result<()> {
    let json =
        |earlier| serde_json::to_string_pretty(&report.trust_file(&earlier)).map(|it| it + "\n");
    // A pipe or a device cannot be read back or replaced.
    if fs::metadata(path).is_ok_and(|it| !it.is_file()) {
        return Ok(fs::write(path, json(TrustBands::new())?)?);
    }
    let earlier = input::read(path).ok().and_then(|file| TrustFile::from_json(&file).ok());
    let path = path.canonicalize().unwrap_or_else(|_| path.into());
    let draft = path.with_added_extension(format!("{}.tmp", std::process::id()));
    fs::write(&draft, json(earlier.map(|file| file.bots).unwrap_or_default())?)?;
    Ok(fs::rename(draft, path)?)
}

fn cannot_read(path: &Path) -> String {
    format!("cannot read {}", path.display())
}

fn cannot_write(path: &Path) -> String {
    format!("cannot write {}", path.display())
}

fn parse_since(text: &str) -> Result<Timestamp, &'static str> {
    let exact = || Timestamp::from_second(crate::time::parse(text).ok()?.as_secs() as i64).ok();
    let in_utc = || tz::Offset::UTC.to_timestamp(text.parse::<civil::DateTime>().ok()?).ok();
    let age = || {
        let age = text.parse::<Span>().ok()?.to_duration(SpanRelativeTo::days_are_24_hours());
        Timestamp::now().checked_sub(age.ok()?.abs()).ok()
    };
    // 2026 and 20261001 would pass for seconds in 1970.
    let time = exact().filter(|_| text.len() > 8).or_else(in_utc);
    time.or_else(age).ok_or("give a date (2026-10-01), RFC 3339, Unix seconds, or an age (7d, 12h)")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn since_takes_times_and_ages() {
        for text in ["2026-10-01", "20261001", "2026-10-01T02:00:00+02:00", "1790812800"] {
            assert_eq!(parse_since(text).unwrap().to_string(), "2026-10-01T00:00:00Z", "{text}");
        }
        let start = parse_since("2d").unwrap();
        assert_eq!(Timestamp::now().duration_since(start).as_hours(), 48);
        assert!(parse_since("01/10/2026").is_err() && parse_since("2026").is_err());
    }
}

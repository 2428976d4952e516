pub mod source;

use std::io::{self, Write};
use std::path::PathBuf;

use anyhow::{Context, ensure};
use botauth_audit::text::size;
use botauth_core::Site;
use botauth_core::catalog::{Category, Obeys};
use botauth_core::robots::{self, Group, Line, RobotsTxt};
use serde::Serialize;

use crate::network::NetworkArgs;
use crate::output::{self, BAD, BOLD, DIM, DOUBT, GOOD, Output, Table, paint};
use crate::{Outcome, input};
use source::{Loaded, Served, Source};

const EXAMPLES: &str = "\
Examples:
  botauth robots robots.txt /private/report.pdf
  botauth robots https://example.com
  botauth robots --generate --config botauth.yaml > robots.txt";

/// Show which bots may fetch a path, and by which line of robots.txt
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// A robots.txt, or the site that serves it
    #[arg(value_name = "FILE|URL", required_unless_present = "generate")]
    source: Option<Source>,
    /// With its query, if it has one
    #[arg(default_value = "/")]
    path: String,
    /// Print the robots.txt that states the config's deny rules
    #[arg(long, requires = "config", conflicts_with_all = ["source", "json"])]
    generate: bool,
    /// The host to generate it for [default: the first of the config's hosts]
    #[arg(long, value_name = "NAME", requires = "generate")]
    host: Option<String>,
    /// The site's config, for its rules and for bots of its own
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,
    /// Print JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    network: NetworkArgs,
}

#[derive(Serialize)]
struct Findings<'a> {
    path: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    response: Option<Served>,
    #[serde(skip_serializing_if = "Option::is_none")]
    llms_txt: Option<bool>,
    warnings: Vec<String>,
    bots: Vec<Ruling<'a>>,
}

#[derive(Serialize)]
struct Ruling<'a> {
    /// A bot's id, or a control token as it is written.
    bot: &'a str,
    category: Category,
    control_token: bool,
    obeys: Obeys,
    allowed: bool,
    /// The token of the group that it follows.
    group: Option<String>,
    line: Option<Line>,
}

pub async fn run(args: Args, out: &mut Output) -> anyhow::Result<Outcome> {
    let site = input::site(args.config.as_deref())?;
    let Some(source) = &args.source else {
        let first = site.hosts.first().map(|host| host.as_str().replace('*', "www"));
        let host = args.host.or(first).context("name a host with --host")?;
        write!(out, "{}", robots::generate(&site, &host))?;
        return Ok(Outcome::Passed);
    };
    let path = &args.path;
    ensure!(
        path.starts_with('/') || path.contains("://"),
        "the path must start with /, as in /{path}"
    );
    let network = args.network.open()?;
    let (loaded, llms_txt) = tokio::join!(source.load(&network), source.has_llms_txt(&network));
    let Loaded { file, served } = loaded?;

    let mut warnings: Vec<_> = served.iter().flat_map(|served| served.warnings.clone()).collect();
    warnings.extend(file.warnings().iter().map(ToString::to_string));
    let mut bots = rulings(&site, &file, path);
    if served.as_ref().is_some_and(Served::stops_crawlers) {
        bots.iter_mut().for_each(|ruling| ruling.allowed = ruling.obeys == Obeys::Never);
    }
    bots.sort_by_key(|ruling| (ruling.allowed, ruling.obeys == Obeys::Never, ruling.category));
    let findings = Findings { path, response: served, llms_txt, warnings, bots };
    match args.json {
        true => out.json(&findings)?,
        false => findings.print(out)?,
    }
    Ok(Outcome::Passed)
}

fn rulings<'a>(site: &'a Site, file: &RobotsTxt, path: &str) -> Vec<Ruling<'a>> {
    let ruling = |bot, category, tokens: &[String], obeys, control_token| {
        let rules = file.rules_for(tokens, obeys);
        let group = match rules.group() {
            Group::Named(token) => Some(token.clone()),
            Group::Wildcard => Some("*".into()),
            Group::Unmentioned | Group::Exempt => None,
        };
        let robots::Decision { allowed, line } = rules.check(path);
        Ruling { bot, category, control_token, obeys, allowed, group, line: line.cloned() }
    };
    let bots = site.catalog.bots().iter().map(|bot| {
        ruling(bot.id.as_str(), bot.category, &bot.robots.tokens, bot.robots.obeys, false)
    });
    let controls = site.catalog.control_tokens().iter().map(|it| {
        ruling(&it.token, it.category, std::slice::from_ref(&it.token), Obeys::AllGroups, true)
    });
    controls.chain(bots).collect()
}

impl Findings<'_> {
    /// The long table comes first, so that the rest is what stays on the screen.
    fn print(&self, out: &mut Output) -> io::Result<()> {
        let mut table = Table::new(["bot", "category", "may fetch", "group", "by"]);
        for it in &self.bots {
            let answer = match (it.allowed, it.obeys) {
                (_, Obeys::Never) => paint(DOUBT, "exempt"),
                (true, _) => paint(GOOD, "allowed"),
                (false, _) => paint(BAD, "disallowed"),
            };
            let why = match (&it.line, it.obeys, &it.group) {
                (Some(line), ..) => format!("line {}: {}", line.number, line.text).into(),
                _ if !it.allowed => paint(DIM, "the file cannot be had"),
                (_, Obeys::Never, _) => paint(DIM, "it ignores robots.txt"),
                (_, Obeys::OwnGroup, None) => paint(DIM, "it is not named, and ignores *"),
                _ => paint(DIM, "no rule matches"),
            };
            let name = if it.control_token {
                format!("{} (control token)", it.bot)
            } else {
                it.bot.into()
            };
            let group = it.group.as_deref().unwrap_or("-");
            table.row([name.into(), it.category.to_string().into(), answer, group.into(), why]);
        }
        let barred = self.bots.iter().filter(|ruling| !ruling.allowed).count();
        let (path, all) = (paint(BOLD, self.path), self.bots.len());
        writeln!(
            out,
            "{table}\n{path} is disallowed for {barred} of {all} bots and control tokens."
        )?;
        if let Some(served) = &self.response {
            write!(out, "\n{}", self.response_table(served))?;
        }
        self.warnings.iter().for_each(output::warn);
        Ok(())
    }

    fn response_table(&self, served: &Served) -> Table {
        let mut table = Table::default();
        let mut row = |name, value: &str, effect| {
            table.row([paint(BOLD, name), value.into(), paint(DIM, effect)]);
        };
        for hop in &served.redirects {
            row("redirect", &format!("{} {}", hop.status, hop.to), served.effects.redirects);
        }
        row("status", &served.status.to_string(), served.effects.status);
        if served.has_file() {
            row(
                "type",
                served.content_type.as_deref().unwrap_or("none"),
                served.effects.content_type,
            );
            row("size", &size(served.bytes as u64), served.effects.size);
        }
        let llms_txt = self.llms_txt.map_or("unknown", |it| if it { "present" } else { "absent" });
        row("llms.txt", llms_txt, "a guide for language models; it allows and forbids nothing");
        table
    }
}

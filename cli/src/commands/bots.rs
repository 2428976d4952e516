use std::io::Write;
use std::path::PathBuf;

use botauth_core::Proof;
use botauth_core::catalog::{Bot, Category};
use serde_json::{Value, json};
use strum::VariantArray;

use crate::output::{self, BOLD, Output, Sheet, Table, paint};
use crate::{Outcome, choice, input};

const EXAMPLES: &str = "\
Examples:
  botauth bots google
  botauth bots --category ai-training,ai-search
  botauth bots --proof signature --long";

/// List the bots that botauth knows, and what proves each
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// Only bots with this text in their id, operator, User-Agent tokens or signers
    search: Option<String>,
    /// Only bots of these categories
    #[arg(long, value_delimiter = ',', ignore_case = true)]
    #[arg(value_parser = choice::of(Category::VARIANTS))]
    category: Vec<Category>,
    /// Only this operator's bots
    #[arg(long, value_name = "NAME")]
    operator: Vec<String>,
    /// Only bots that can give one of these proofs
    #[arg(long, value_delimiter = ',', ignore_case = true)]
    #[arg(value_parser = choice::of(Proof::VARIANTS))]
    proof: Vec<Proof>,
    /// Add this config's bots, and its changes to the catalog
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,
    /// Show every field, as is done when one bot matches
    #[arg(long, short)]
    long: bool,
    /// Print a JSON array
    #[arg(long)]
    json: bool,
}

pub async fn run(args: Args, out: &mut Output) -> anyhow::Result<Outcome> {
    let site = input::site(args.config.as_deref())?;
    let mut bots: Vec<_> = site.catalog.bots().iter().filter(|bot| args.selects(bot)).collect();
    bots.sort_by_key(|bot| &bot.id);
    if args.json {
        out.json(&bots.iter().map(|bot| record(bot)).collect::<Vec<_>>())?;
    } else if bots.is_empty() {
        output::warn("no bot matches");
    } else if args.long || bots.len() == 1 {
        let mut sheet = Sheet::default();
        bots.iter().for_each(|bot| describe(&mut sheet, bot));
        write!(out, "{sheet}")?;
    } else {
        let mut table = Table::new(["BOT", "OPERATOR", "CATEGORY", "PROOF"]);
        for bot in &bots {
            let proofs = texts(bot.proofs()).join(", ");
            let proofs = if proofs.is_empty() { "-" } else { &proofs };
            table.row([bot.id.as_str(), &bot.operator, bot.category.into(), proofs]);
        }
        write!(out, "{table}")?;
    }
    Ok(Outcome::passed_if(!bots.is_empty()))
}

impl Args {
    fn selects(&self, bot: &Bot) -> bool {
        let is_found = |search: &String| {
            let names = [&bot.id, &bot.operator].into_iter().chain(&bot.user_agents);
            let mut texts =
                names.map(String::as_str).chain(bot.signers.iter().map(|it| it.short()));
            texts.any(|text| text.to_lowercase().contains(&search.to_lowercase()))
        };
        let is_operator = |name: &String| name.eq_ignore_ascii_case(&bot.operator);
        self.search.as_ref().is_none_or(is_found)
            && (self.category.is_empty() || self.category.contains(&bot.category))
            && (self.operator.is_empty() || self.operator.iter().any(is_operator))
            && (self.proof.is_empty() || bot.proofs().any(|proof| self.proof.contains(&proof)))
    }
}

fn texts(values: impl IntoIterator<Item = impl ToString>) -> Vec<String> {
    values.into_iter().map(|value| value.to_string()).collect()
}

/// The keys are the config's, and `proofs`.
fn record(bot: &Bot) -> Value {
    json!({
        "id": bot.id,
        "operator": bot.operator,
        "category": bot.category,
        "docs": bot.docs,
        "user_agents": bot.user_agents,
        "signature_agents": texts(bot.signers.iter().map(|signer| signer.short())),
        "ranges": texts(&bot.ranges),
        "dns": texts(bot.dns.iter()),
        "complete": bot.complete,
        "robots": bot.robots,
        "proofs": texts(bot.proofs()),
    })
}

fn describe(sheet: &mut Sheet, bot: &Bot) {
    let miss = if bot.complete { "spoofed" } else { "unverified: it may use other addresses too" };
    sheet.section(paint(BOLD, &bot.id));
    sheet.field("Operator", &bot.operator);
    sheet.field("Category", bot.category);
    sheet.fields("User-Agent", &bot.user_agents);
    sheet.fields("Signer", bot.signers.iter().map(|signer| signer.short()));
    sheet.fields("Ranges", &bot.ranges);
    sheet.fields("DNS", bot.dns.iter());
    sheet.fields("A miss is", bot.has_address_method().then_some(miss));
    sheet.fields("Docs", &bot.docs);
}

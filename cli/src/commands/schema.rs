use botauth_core::Config;

use crate::Outcome;
use crate::output::Output;

const EXAMPLES: &str = "\
Example, for completion and checks in an editor:
  botauth schema > botauth.schema.json
and as the config's first line:
  # yaml-language-server: $schema=botauth.schema.json";

/// Print the config's JSON Schema
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {}

pub async fn run(_: Args, out: &mut Output) -> anyhow::Result<Outcome> {
    out.json(&schemars::schema_for!(Config))?;
    Ok(Outcome::Passed)
}

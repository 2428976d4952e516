use std::io::Write;

use clap::CommandFactory;
use clap_complete::Shell;

use crate::output::Output;
use crate::{Cli, Outcome};

const EXAMPLES: &str = "\
Examples:
  source <(botauth completions bash)
  botauth completions fish > ~/.config/fish/completions/botauth.fish";

/// Print a shell's completion script
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// The shell that will load the script
    #[arg(ignore_case = true)]
    shell: Shell,
}

pub async fn run(args: Args, out: &mut Output) -> anyhow::Result<Outcome> {
    // The generator panics if a write fails, so it writes to memory.
    let mut script = Vec::new();
    clap_complete::generate(args.shell, &mut Cli::command(), "botauth", &mut script);
    out.write_all(&script)?;
    Ok(Outcome::Passed)
}

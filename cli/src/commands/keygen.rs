use std::fs::{self, OpenOptions};
use std::io::{ErrorKind, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, bail};
use botauth_core::Site;
use botauth_core::config::from_value;
use botauth_core::signature::Signer;
use botauth_signer::{Algorithm, PrivateKey};
use serde::Serialize;
use serde_json::json;
use strum::VariantArray;

use crate::output::{BOLD, Output, paint, safe};
use crate::{Outcome, choice};

const EXAMPLES: &str = "\
Examples:
  botauth keygen --agent https://bots.example.com
  botauth keygen --out crawler.key --algorithm ecdsa-p256-sha256";

const OWNER_ONLY: u32 = 0o600;
const ANYONE: u32 = 0o644;

/// Make a signing key, and the key set to publish or pin
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// The private key's file. It is readable by you alone, and never overwritten
    #[arg(long, short, value_name = "FILE", default_value = "bot.key")]
    out: PathBuf,
    /// The public key set's file [default: as --out, ending in .jwks]
    #[arg(long, value_name = "FILE")]
    public: Option<PathBuf>,
    /// Ed25519 is the fastest, and the one that every verifier takes
    #[arg(long, default_value = "ed25519", ignore_case = true)]
    #[arg(value_parser = choice::of(Algorithm::VARIANTS))]
    algorithm: Algorithm,
    /// The URL that the bot will sign as, for the printed config
    #[arg(long, value_name = "URL", default_value = "https://bots.example.com")]
    agent: Signer,
    /// The bot's id, for the printed config
    #[arg(long, default_value = "my-bot")]
    id: String,
    /// Print JSON, which is a key set too
    #[arg(long)]
    json: bool,
}

pub async fn run(args: Args, out: &mut Output) -> anyhow::Result<Outcome> {
    let key = PrivateKey::generate(args.algorithm)?;
    let public = args.public.unwrap_or_else(|| args.out.with_extension("jwks"));
    let (agent, jwk) = (args.agent.short(), key.public_jwk());
    let bots = json!([{"id": args.id, "signature_agents": [agent], "keys": [jwk]}]);
    let config = json!({"hosts": "*", "client_address": "connection", "bots": bots});
    Site::new(from_value(config)?).map_err(|error| anyhow::anyhow!("--id: {}", error.problem))?;

    create(&args.out, OWNER_ONLY, &key.private_jwk())?;
    if let Err(error) = create(&public, ANYONE, &PrivateKey::key_set([&key])) {
        fs::remove_file(&args.out)?;
        return Err(error);
    }

    if args.json {
        out.json(&json!({
            "private_key_file": args.out.to_string_lossy(),
            "key_set_file": public.to_string_lossy(),
            "thumbprint": key.thumbprint(),
            "keys": [jwk],
            "bots": bots,
        }))?;
        return Ok(Outcome::Passed);
    }
    let (private, public) = (safe(args.out.display()), safe(public.display()));
    let label = |text| paint(BOLD, text);
    writeln!(out, "{:13}{private} (keep it secret)", label("Private key"))?;
    writeln!(out, "{:13}{public}", label("Key set"))?;
    writeln!(out, "{:13}{}", label("Thumbprint"), key.thumbprint())?;
    writeln!(out, "\nPublish {public} at\n  {}", args.agent)?;
    // One line can be pasted at any indent, as inside Envoy's config.
    writeln!(out, "or pin the key, with this line in a site's config:\n\nbots: {bots}")?;
    Ok(Outcome::Passed)
}

/// The mode is set as the file is made, so that nobody can open it in between.
fn create(path: &Path, mode: u32, content: &impl Serialize) -> anyhow::Result<()> {
    let mut options = OpenOptions::new();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, mode);
    let failure = || format!("cannot write {}", path.display());
    let mut file = match options.write(true).create_new(true).open(path) {
        Err(error) if error.kind() == ErrorKind::AlreadyExists => {
            bail!("{} exists, and keys are never overwritten: choose another --out", path.display())
        }
        file => file.with_context(failure)?,
    };
    let json = serde_json::to_string_pretty(content)?;
    writeln!(file, "{json}").and_then(|()| file.sync_all()).with_context(failure)
}

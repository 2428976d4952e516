use std::io::Write;
use std::path::PathBuf;
use std::time::Duration;

use anyhow::{anyhow, bail, ensure};
use botauth_core::key::parse_key_set;
use botauth_core::signature::{MAX_LIFETIME, Signer};
use botauth_core::{RequestBuf, Timestamp};
use botauth_signer::{AgentForm, KeyId, Nonce, PrivateKey, Profile};
use http::Method;
use serde_json::{Map, json};

use crate::output::{self, Output};
use crate::request::{self, Url};
use crate::{Outcome, choice, input, time};

const EXAMPLES: &str = "\
Examples:
  botauth sign -a https://bots.example.com https://example.com/ | curl -H @- https://example.com/
  botauth sign -a https://bots.example.com --raw https://example.com/ | botauth verify

For a local Envoy that guards example.com:
  botauth sign -a https://bots.example.com -H 'Host: example.com' --curl http://127.0.0.1:8080/";

const FORMS: &[AgentForm] = &[AgentForm::Dictionary, AgentForm::Quoted, AgentForm::Unquoted];

/// Sign a request, and print its headers for curl
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// What will be requested. It may be http://, but the scheme that is signed is always https
    url: Url,
    /// The URL that the bot signs as: an origin, or a key set's own URL
    #[arg(long, short, value_name = "URL")]
    agent: Signer,
    /// The private key, as `botauth keygen` writes it
    #[arg(long, short, value_name = "FILE", default_value = "bot.key")]
    key: PathBuf,
    /// The request's method
    #[arg(long, short = 'X', default_value = "GET")]
    method: Method,
    /// Another header to send, as `Name: value`. `Host` changes the authority that is signed
    #[arg(long, short = 'H', value_parser = header)]
    header: Vec<(String, String)>,
    /// Cover this too, besides the method, authority, path and Signature-Agent: `@query`, or a
    /// header's name
    #[arg(long, value_name = "COMPONENT")]
    cover: Vec<String>,
    /// When the signature is made: Unix seconds or RFC 3339 [default: now]
    #[arg(long, value_name = "TIME", value_parser = time::parse)]
    at: Option<Timestamp>,
    /// How long the signature holds [default: 300]
    #[arg(long, value_name = "SECONDS")]
    #[arg(value_parser = clap::value_parser!(u64).range(1..=MAX_LIFETIME.as_secs()))]
    lifetime: Option<u64>,
    /// The `keyid` [default: the key's thumbprint]
    #[arg(long, value_name = "ID", allow_hyphen_values = true)]
    key_id: Option<String>,
    /// How Signature-Agent is written. Verifiers of earlier drafts want `quoted`
    #[arg(long, default_value = "dictionary", value_parser = choice::of(FORMS))]
    form: AgentForm,
    /// Leave the nonce out
    #[arg(long)]
    no_nonce: bool,
    /// Print a whole curl command
    #[arg(long, group = "format")]
    curl: bool,
    /// Print a raw request, for `botauth verify`
    #[arg(long, group = "format")]
    raw: bool,
    /// Print the headers and the signature base as JSON
    #[arg(long, group = "format")]
    json: bool,
}

fn header(line: &str) -> Result<(String, String), &'static str> {
    let (name, value) = request::field(line.as_bytes()).ok_or("give it as `Name: value`")?;
    let value = String::from_utf8_lossy(value);
    match output::safe(&value) == value {
        true => Ok((name.into(), value.into())),
        false => Err("a header cannot hold control characters"),
    }
}

pub async fn run(args: Args, out: &mut Output) -> anyhow::Result<Outcome> {
    let file = input::read(&args.key)?;
    let is_public = parse_key_set(&file).is_ok_and(|keys| keys.iter().all(|key| key.d.is_none()));
    ensure!(!is_public, "{} is a public key set: give the private key", input::name(&args.key));
    let key = PrivateKey::from_jwk(&file)
        .map_err(|error| anyhow!("cannot sign with {}: {error}", input::name(&args.key)))?;
    let mut request = RequestBuf::new(args.method.as_str(), &args.url.authority, &args.url.target);
    args.header.iter().for_each(|(name, value)| request.push(name, value.as_str()));
    let given = request.fields.len();
    let base =
        args.profile(&request)?.sign(&key, &mut request, args.at.unwrap_or_else(time::now))?;

    let names = ["Signature-Agent", "Signature-Input", "Signature"].map(String::from);
    let values = request.fields[given..].iter().map(|(_, value)| String::from_utf8_lossy(value));
    let mut headers = args.header.clone();
    headers.extend(names.into_iter().zip(values.map(String::from)));
    let lines = headers.iter().map(|(name, value)| format!("{name}: {value}"));

    if args.json {
        let joined = |name: &str| request.view().field(&name.to_ascii_lowercase());
        let value = |name: &str| joined(name).unwrap_or(request.authority.as_slice().into());
        let text = |name: &str| String::from_utf8_lossy(&value(name)).into_owned().into();
        let headers: Map<_, _> = headers.iter().map(|(it, _)| (it.clone(), text(it))).collect();
        out.json(&json!({"headers": headers, "signature_base": base}))?;
    } else if args.curl {
        writeln!(out, "{}", args.curl_command(lines)?)?;
    } else if args.raw {
        writeln!(out, "{} {} HTTP/1.1", args.method, args.url.target)?;
        if !headers.iter().any(|(name, _)| name.eq_ignore_ascii_case("host")) {
            writeln!(out, "Host: {}", args.url.authority)?;
        }
        writeln!(out, "{}\n", lines.collect::<Vec<_>>().join("\n"))?;
    } else {
        if args.url.has_dot_segments() {
            output::warn("the path is signed with its dot segments: give curl --path-as-is");
        }
        writeln!(out, "{}", lines.collect::<Vec<_>>().join("\n"))?;
    }
    Ok(Outcome::Passed)
}

impl Args {
    fn profile(&self, request: &RequestBuf) -> anyhow::Result<Profile> {
        let mut profile = Profile { form: self.form, ..Profile::new(self.agent.short()) };
        for component in &self.cover {
            let name = component.split(';').next().unwrap_or_default().to_ascii_lowercase();
            match name.as_str() {
                "host" | "signature-agent" => bail!("--cover {name}: every signature covers it"),
                _ if name.starts_with('@') => {}
                _ => ensure!(
                    request.view().field(&name).is_some(),
                    "--cover {name}: give its value too, with -H '{name}: …'"
                ),
            }
            if !profile.components.contains(component) {
                profile.components.push(component.clone());
            }
        }
        profile.lifetime = self.lifetime.map_or(profile.lifetime, Duration::from_secs);
        profile.key_id = self.key_id.clone().map_or(profile.key_id, KeyId::Given);
        profile.nonce = if self.no_nonce { Nonce::None } else { profile.nonce };
        Ok(profile)
    }

    fn curl_command(&self, headers: impl Iterator<Item = String>) -> anyhow::Result<String> {
        let mut command = String::from("curl");
        match self.method {
            Method::GET => {}
            // With -X HEAD, curl would wait for a body.
            Method::HEAD => command += " --head",
            _ => command += &format!(" -X {}", shlex::try_quote(self.method.as_str())?),
        }
        if self.url.has_dot_segments() {
            command += " --path-as-is";
        }
        if self.url.text.contains(['[', '{']) {
            command += " --globoff";
        }
        command += &format!(" {}", shlex::try_quote(&self.url.text)?);
        for header in headers {
            command += &format!(" \\\n  -H {}", shlex::try_quote(&header)?);
        }
        Ok(command)
    }
}

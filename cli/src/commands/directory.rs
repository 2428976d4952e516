use std::io::Write;

use botauth_core::Timestamp;
use botauth_core::config::without_bom;
use botauth_core::key::{Jwk, KeyError, KeySet, KeySetError, parse_key_set};
use botauth_core::signature::{Signer, SignerError};
use botauth_keys::key_set_lifetime;
use botauth_keys::net::{Fetch, Fetched};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::network::NetworkArgs;
use crate::output::{BAD, BOLD, DOUBT, GOOD, Output, Sheet, paint};
use crate::{Outcome, time};

const EXAMPLES: &str = "\
Examples:
  botauth directory https://agent.bot.goog
  botauth directory https://bots.example.com/keys.json --json

It passes if the key set has a key that verifies signatures now, and gives away no private key.";

const MEDIA_TYPE: &str = "application/http-message-signatures-directory+json";

/// Fetch a published key set as the service would, and check each key
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// The signer: an origin, for its well-known directory, or a key set's own URL
    #[arg(value_parser = signer)]
    url: Signer,
    /// Print the findings as JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    network: NetworkArgs,
}

fn signer(text: &str) -> Result<Signer, SignerError> {
    if text.contains("://") { text.parse() } else { format!("https://{text}").parse() }
}

#[derive(Default, Serialize)]
struct Report {
    url: String,
    http_status: Option<u16>,
    content_type: Option<String>,
    cache_control: Option<String>,
    /// How long the service goes before it fetches again.
    kept_for_seconds: Option<u64>,
    keys: Vec<KeyReport>,
    warnings: Vec<String>,
    /// Why the check fails.
    problem: Option<String>,
    passed: bool,
}

#[derive(Serialize)]
struct KeyReport {
    thumbprint: Option<String>,
    kid: Option<String>,
    algorithms: Vec<&'static str>,
    not_before: Option<String>,
    expires: Option<String>,
    usable: bool,
    refused: Option<String>,
}

pub async fn run(args: Args, out: &mut Output) -> anyhow::Result<Outcome> {
    let mut report = Report { url: args.url.to_string(), ..Report::default() };
    report.problem = match args.network.open()?.fetch(&Fetch::key_set(&report.url)).await {
        Ok(fetched) => report.check(&fetched, time::now()).err(),
        Err(error) => Some(error.to_string()),
    };
    report.passed = report.problem.is_none();
    if args.json {
        out.json(&report)?;
    } else {
        write!(out, "{}", report.sheet())?;
    }
    Ok(Outcome::passed_if(report.passed))
}

impl Report {
    fn check(&mut self, fetched: &Fetched, now: Timestamp) -> Result<(), String> {
        let header = |name| fetched.header(name).map(String::from);
        self.http_status = Some(fetched.status);
        (self.content_type, self.cache_control) = (header("content-type"), header("cache-control"));
        match (fetched.status, header("location")) {
            (200, _) if fetched.truncated => return Err(KeySetError::TooLarge.to_string()),
            (200, _) => {}
            (300..400, Some(to)) => return Err(format!("a key set may not redirect (to {to})")),
            (status, _) => return Err(format!("the server answered {status}, and not 200")),
        }
        let jwks = parse_key_set(&fetched.body).map_err(|error| error.to_string())?;
        self.kept_for_seconds = Some(key_set_lifetime(&fetched.headers).as_secs());
        let media_type = self.content_type.as_deref().and_then(|it| it.split(';').next());
        if !media_type.is_some_and(|it| it.trim().eq_ignore_ascii_case(MEDIA_TYPE)) {
            self.warnings.push(format!("other verifiers may require the type {MEDIA_TYPE}"));
        }
        self.warnings.extend(ignored_entries(&fetched.body));

        let set = KeySet::new(&jwks);
        for (jwk, key) in jwks.iter().zip(set.keys()) {
            let refused = match key {
                Err(error) => Some(error.to_string()),
                Ok(key) if key.is_valid_at(now) => None,
                Ok(_) => Some("the time is outside its `nbf` and `exp`".into()),
            };
            self.keys.push(KeyReport {
                thumbprint: jwk.thumbprint(),
                kid: jwk.kid.clone(),
                algorithms: key.iter().flat_map(|key| key.algorithms()).map(Into::into).collect(),
                not_before: jwk.not_before().map(time::show),
                expires: jwk.expires().map(time::show),
                usable: refused.is_none(),
                refused,
            });
        }
        if set.keys().iter().any(|key| matches!(key, Err(KeyError::Private))) {
            return Err("a private key is published: take it down, and make a new one".into());
        }
        let has_usable = self.keys.iter().any(|key| key.usable);
        has_usable.then_some(()).ok_or_else(|| "it has no usable key".into())
    }

    fn sheet(&self) -> Sheet {
        let mut sheet = Sheet::default();
        sheet.section(paint(BOLD, &self.url));
        sheet.fields("Status", self.http_status);
        sheet.fields("Content-Type", &self.content_type);
        sheet.fields("Cache-Control", &self.cache_control);
        sheet.fields("Kept for", self.kept_for_seconds.map(time::span));
        for (number, key) in (1..).zip(&self.keys) {
            sheet.section(paint(BOLD, format_args!("Key {number}")));
            sheet.fields("Thumbprint", &key.thumbprint);
            sheet.fields("kid", &key.kid);
            sheet.fields("Algorithm", &key.algorithms);
            sheet.fields("Not before", &key.not_before);
            sheet.fields("Expires", &key.expires);
            match &key.refused {
                None => sheet.styled("Result", GOOD, "usable"),
                Some(why) => sheet.styled("Result", BAD, format_args!("refused: {why}")),
            }
        }
        sheet.section(paint(BOLD, "Key set"));
        self.warnings.iter().for_each(|warning| sheet.styled("Warning", DOUBT, warning));
        match &self.problem {
            None => sheet.styled("Result", GOOD, "passed"),
            Some(problem) => sheet.styled("Result", BAD, format_args!("FAILED: {problem}")),
        }
        sheet
    }
}

/// The service drops these in silence.
fn ignored_entries(body: &[u8]) -> Vec<String> {
    let document: Value = serde_json::from_slice(without_bom(body)).unwrap_or_default();
    let entries = document["keys"].as_array().into_iter().flatten().enumerate();
    let ignored =
        entries.filter_map(|(index, entry)| Some((index, Jwk::deserialize(entry).err()?)));
    ignored.map(|(index, why)| format!("keys[{index}] is no JWK, and is ignored: {why}")).collect()
}

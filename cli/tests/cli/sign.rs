//! `keygen` and `sign`.

use std::os::unix::fs::PermissionsExt;

use anyhow::Result;
use botauth_signer::Algorithm;
use strum::VariantArray;
use web_bot_auth::WebBotAuthVerifier;
use web_bot_auth::components::{CoveredComponent, DerivedComponent, HTTPField};
use web_bot_auth::keyring::KeyRing;
use web_bot_auth::message_signatures::SignedMessage;

use crate::desk::{AGENT, Desk};

#[test]
fn a_private_key_is_its_owners_alone_and_is_never_overwritten() -> Result<()> {
    let desk = Desk::new()?;
    let printed = desk.run("keygen")?.out;
    let key = desk.read("bot.key")?;
    assert_eq!(desk.path("bot.key").metadata()?.permissions().mode() & 0o777, 0o600);
    let secret = serde_json::from_str::<serde_json::Value>(&key)?["d"].to_string();
    assert!(secret.len() > 40 && !(printed + &desk.read("bot.jwks")?).contains(&secret));

    desk.run("keygen")?.shows(2, &["bot.key exists"]);
    desk.run("keygen --out other.key --public bot.key")?.shows(2, &["bot.key exists"]);
    desk.run("keygen --out other.key --id 'a b'")?.shows(2, &["--id"]);
    assert_eq!(desk.read("bot.key")?, key);
    assert!(!desk.path("other.key").exists());
    Ok(())
}

#[test]
fn every_algorithm_signs_what_verify_accepts() -> Result<()> {
    let desk = Desk::new()?;
    for algorithm in Algorithm::VARIANTS {
        desk.run(&format!("keygen --algorithm {algorithm} --out {algorithm}.key"))?.shows(0, &[]);
        let request = desk.signed(&format!("--key {algorithm}.key"))?;
        let run = desk.pipe(&request, &format!("verify --keys {algorithm}.jwks"))?;
        run.shows(0, &[&format!("Algorithm {algorithm}")]);
    }
    Ok(())
}

/// GET of example.com, as another library sees it.
struct Printed<'a> {
    headers: &'a str,
    path: &'a str,
}

impl SignedMessage for Printed<'_> {
    fn lookup_component(&self, component: &CoveredComponent) -> Vec<String> {
        let value = match component {
            CoveredComponent::Derived(DerivedComponent::Method { .. }) => Some("GET"),
            CoveredComponent::Derived(DerivedComponent::Authority { .. }) => Some("example.com"),
            CoveredComponent::Derived(DerivedComponent::Path { .. }) => Some(self.path),
            CoveredComponent::Derived(_) => None,
            CoveredComponent::HTTP(HTTPField { name, parameters }) => {
                let mut lines = self.headers.lines().filter_map(|line| line.split_once(": "));
                let value = lines.find(|(it, _)| it.eq_ignore_ascii_case(name)).map(|(_, it)| it);
                // The library leaves it to us to pick a dictionary's member.
                let member = if parameters.0.is_empty() { "" } else { "sig1=" };
                value.and_then(|value| value.strip_prefix(member))
            }
        };
        value.into_iter().map(String::from).collect()
    }
}

#[test]
fn the_web_bot_auth_crate_verifies_what_sign_prints() -> Result<()> {
    let desk = Desk::with_key()?;
    let mut keys = KeyRing::default();
    keys.import_jwks(serde_json::from_str(&desk.read("bot.jwks")?)?);
    for form in ["dictionary", "quoted"] {
        let run = desk.run(&format!("sign -a {AGENT} --form {form} http://example.com:80/a?b"))?;
        let verify = |path| {
            WebBotAuthVerifier::parse(&Printed { headers: &run.out, path })?.verify(&keys, None)
        };
        verify("/a").unwrap();
        verify("/b").unwrap_err();
    }
    Ok(())
}

#[test]
fn flags_choose_what_is_covered() -> Result<()> {
    let desk = Desk::with_key()?;
    let flags = "-X POST -H 'Host: example.com' -H 'Accept: a' --cover accept --cover @query \
                 --at 1000 --lifetime 5 --key-id k --no-nonce --json";
    let signed = desk.run(&format!("sign -a {AGENT} {flags} http://127.0.0.1:8080/p?q"))?.json()?;
    let base = r#""@method": POST
"@authority": example.com
"@path": /p
"accept": a
"@query": ?q
"signature-agent";key="sig1": "https://bots.example"
"@signature-params": ("@method" "@authority" "@path" "accept" "@query" "signature-agent";key="sig1");created=1000;expires=1005;alg="ed25519";keyid="k";tag="web-bot-auth""#;
    assert_eq!(signed["signature_base"], base);
    assert_eq!(signed["headers"]["Host"], "example.com");
    Ok(())
}

#[test]
fn a_curl_command_keeps_its_words_whole() -> Result<()> {
    let desk = Desk::with_key()?;
    let run =
        desk.run(&format!(r#"sign -a {AGENT} --curl -H "X: it's \$y" 'http://a/../b?c&d'"#))?;
    let words = shlex::split(&run.out.replace("\\\n", "")).unwrap();
    assert_eq!(words[..5], ["curl", "--path-as-is", "http://a/../b?c&d", "-H", "X: it's $y"]);
    assert_eq!(words.len(), 11);
    Ok(())
}

#[test]
fn wrong_input_is_named() -> Result<()> {
    let desk = Desk::with_key()?;
    for (flags, message) in [
        ("--key bot.jwks https://example.com", "key set"),
        ("example.com/page", "give a URL such as"),
        ("--cover accept https://example.com", "give its value too"),
        ("-H 'A: b\nC: d' https://example.com", "control characters"),
        ("--lifetime 86401 https://example.com", "86400"),
    ] {
        desk.run(&format!("sign -a {AGENT} {flags}"))?.shows(2, &[message]);
    }
    Ok(())
}

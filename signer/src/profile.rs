//! The shape of an agent's signatures.

use std::time::Duration;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use botauth_core::signature::TAG;
use botauth_core::{RequestBuf, Timestamp};
use serde::Deserialize;

use crate::{PrivateKey, SignError, sign_input};

pub const GOOGLE_AGENT: &str = "https://agent.bot.goog";

/// Long enough to paste into a terminal, and short enough to be of little use to a thief.
const DEFAULT_LIFETIME: Duration = Duration::from_secs(300);

/// As in the draft's examples.
const NONCE_BYTES: usize = 64;

/// How `Signature-Agent` is written.
#[derive(
    Clone,
    Copy,
    Debug,
    Default,
    PartialEq,
    Eq,
    Deserialize,
    strum::Display,
    strum::EnumString,
    strum::VariantNames,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum AgentForm {
    /// `sig1="https://bots.example"`, as the draft has it.
    #[default]
    Dictionary,
    /// `"https://bots.example"`, as earlier drafts had it.
    Quoted,
    /// `https://bots.example`
    Unquoted,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum KeyId {
    Thumbprint,
    /// The key's own `kid`.
    Kid,
    Given(String),
}

impl KeyId {
    pub fn of<'a>(&'a self, key: &'a PrivateKey) -> &'a str {
        match self {
            Self::Thumbprint => key.thumbprint(),
            Self::Kid => key.kid(),
            Self::Given(key_id) => key_id,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Nonce {
    None,
    Random,
    Given(String),
}

#[derive(Clone, Debug)]
pub struct Profile {
    pub label: String,
    /// The URL for `Signature-Agent`, which is then covered too. With `None` no such line is added.
    pub agent: Option<String>,
    pub form: AgentForm,
    /// Names without quotes, and any parameters: `@path`, `accept`, `@query-param;name="q"`.
    pub components: Vec<String>,
    pub lifetime: Duration,
    pub nonce: Nonce,
    /// Whether the signature has an `alg` parameter.
    pub names_algorithm: bool,
    pub key_id: KeyId,
}

impl Profile {
    /// The draft's shape, covering the method, authority and path.
    pub fn new(agent: &str) -> Self {
        Self {
            label: "sig1".into(),
            agent: Some(agent.into()),
            form: AgentForm::Dictionary,
            components: ["@method", "@authority", "@path"].map(Into::into).into(),
            lifetime: DEFAULT_LIFETIME,
            nonce: Nonce::Random,
            names_algorithm: true,
            key_id: KeyId::Thumbprint,
        }
    }

    /// Google-Agent's shape, for a key made [`with_short_kid`](PrivateKey::with_short_kid).
    pub fn google() -> Self {
        Self {
            label: "g".into(),
            components: ["@target-uri", "@method"].map(Into::into).into(),
            key_id: KeyId::Kid,
            ..Self::new(GOOGLE_AGENT)
        }
    }

    /// Adds the `Signature-Agent`, `Signature-Input` and `Signature` lines, in that order, and
    /// returns the signature base.
    pub fn sign(
        &self,
        key: &PrivateKey,
        request: &mut RequestBuf,
        created: Timestamp,
    ) -> Result<String, SignError> {
        let input = self.input(key, created)?;
        if let Some(agent) = self.agent_line()? {
            request.push("signature-agent", agent);
        }
        sign_input(key, request, &input)
    }

    /// The value of `Signature-Agent`.
    pub fn agent_line(&self) -> Result<Option<String>, SignError> {
        let Some(url) = &self.agent else { return Ok(None) };
        let in_quotes = quoted(url)?;
        Ok(Some(match self.form {
            AgentForm::Dictionary => format!("{}={in_quotes}", self.label),
            AgentForm::Quoted => in_quotes,
            AgentForm::Unquoted => url.clone(),
        }))
    }

    /// The value of `Signature-Input`.
    pub fn input(&self, key: &PrivateKey, created: Timestamp) -> Result<String, SignError> {
        let label = &self.label;
        let agent = self.agent.as_ref().map(|_| match self.form {
            AgentForm::Dictionary => format!("signature-agent;key=\"{label}\""),
            AgentForm::Quoted | AgentForm::Unquoted => "signature-agent".into(),
        });
        let components = self.components.iter().chain(&agent).map(|component| {
            let (name, params) = component.split_at(component.find(';').unwrap_or(component.len()));
            Ok(quoted(&name.to_ascii_lowercase())? + params)
        });
        let components = components.collect::<Result<Vec<_>, SignError>>()?.join(" ");
        let key_id = quoted(self.key_id.of(key))?;
        let algorithm = self.names_algorithm.then(|| format!(";alg=\"{}\"", key.algorithm()));
        let nonce = match &self.nonce {
            Nonce::None => None,
            Nonce::Random => Some(quoted(&STANDARD.encode(rand::random::<[u8; NONCE_BYTES]>()))?),
            Nonce::Given(nonce) => Some(quoted(nonce)?),
        };
        // The order of RFC 9421, section 2.3: some verifiers rebuild the base in no other.
        Ok(format!(
            "{label}=({components});created={};expires={}{}{};keyid={key_id};tag=\"{TAG}\"",
            created.as_secs(),
            (created + self.lifetime).as_secs(),
            nonce.map(|nonce| format!(";nonce={nonce}")).unwrap_or_default(),
            algorithm.unwrap_or_default(),
        ))
    }
}

fn quoted(text: &str) -> Result<String, SignError> {
    let string = sfv::StringRef::from_str(text).map_err(|_| SignError::Text(text.into()))?;
    Ok(sfv::ItemSerializer::new(string).finish())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Algorithm;

    fn sign(profile: &Profile) -> Result<String, SignError> {
        let key = PrivateKey::derive(Algorithm::Ed25519, "test").unwrap().with_kid("abc123");
        let mut request = RequestBuf::new("GET", "example.com", "/a?b=c");
        profile.sign(&key, &mut request, Timestamp::from_secs(1000))
    }

    #[test]
    fn the_google_shape_has_this_base() {
        let base = sign(&Profile { nonce: Nonce::None, ..Profile::google() }).unwrap();
        let expected = r#""@target-uri": https://example.com/a?b=c
"@method": GET
"signature-agent";key="g": "https://agent.bot.goog"
"@signature-params": ("@target-uri" "@method" "signature-agent";key="g");created=1000;expires=1300;alg="ed25519";keyid="abc123";tag="web-bot-auth""#;
        assert_eq!(base, expected);
    }

    #[test]
    fn a_line_break_never_reaches_a_header() {
        let profile = Profile::new("https://bots.example\r\nx: y");
        let result = sign(&Profile { form: AgentForm::Unquoted, ..profile });
        assert!(matches!(result, Err(SignError::Text(_))));
    }
}

//! One signature of a scenario's request.

use std::sync::Arc;

use botauth_core::signature::TAG;
use botauth_core::{RequestBuf, Timestamp};
use botauth_signer::{PrivateKey, Profile, SignError, sign_base, sign_input};

#[derive(Debug)]
pub(crate) struct Signing {
    pub key: Arc<PrivateKey>,
    pub profile: Profile,
    /// Seconds from now.
    pub created: i32,
    /// Templates that stand in for what the profile and the core would write.
    pub input: Option<String>,
    pub base: Option<String>,
}

impl Signing {
    pub fn sign(&self, request: &mut RequestBuf, now: Timestamp) -> Result<(), SignError> {
        let created =
            Timestamp::from_secs(now.as_secs().saturating_add_signed(self.created.into()));
        let input = match &self.input {
            Some(template) => self.fill(template, created),
            None => self.profile.input(&self.key, created)?,
        };
        if let Some(agent) = self.profile.agent_line()? {
            request.push("signature-agent", agent);
        }
        let Some(base) = &self.base else {
            return sign_input(&self.key, request, &input).map(drop);
        };
        let params = input.split_once('=').unwrap_or_default().1;
        let base = self.fill(base.trim_end_matches('\n'), created).replace("{params}", params);
        sign_base(&self.key, request, &input, &base)
    }

    fn fill(&self, template: &str, created: Timestamp) -> String {
        let required =
            format!(r#"created={{created}};expires={{expires}};keyid="{{keyid}}";tag="{TAG}""#);
        template
            .replace("{required}", &required)
            .replace("{created}", &created.as_secs().to_string())
            .replace("{expires}", &(created + self.profile.lifetime).as_secs().to_string())
            .replace("{keyid}", self.profile.key_id.of(&self.key))
    }
}

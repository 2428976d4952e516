//! Reads a verdict from what the origin received, or from the refusal.

use std::collections::BTreeMap;

use anyhow::{Result, bail, ensure};
use botauth_core::verdict::Labels;
use botauth_tests::Response;
use serde_json::Value;

/// Names a request in the gateway's log.
pub const ID_HEADER: &str = "x-scenario-request";

/// What a refusal tells its client.
const REFUSAL_KEYS: [&str; 4] = ["status", "reason", "action", "http"];

/// A request's outcome, in the terms of a scenario.
pub struct Seen {
    pub values: BTreeMap<String, String>,
    /// False if only the [`REFUSAL_KEYS`] could be seen.
    is_whole: bool,
}

impl Seen {
    /// `logged` is asked for the verdict where no origin has echoed it.
    pub fn of(
        response: &Response,
        is_head: bool,
        logged: impl FnOnce() -> Result<Option<Value>>,
    ) -> Result<Self> {
        let (action, required): (_, &[_]) = match response.status {
            200 => ("allow", &[]),
            403 => ("deny", &["accept-signature"]),
            429 => ("limit", &["retry-after"]),
            503 => ("defer", &["retry-after"]),
            status => bail!("the gateway answered {status}: {}", response.text()),
        };
        for name in required {
            ensure!(response.header(name).is_some(), "no {name} in {:?}", response.headers);
            ensure!(response.header("cache-control") == Some("no-store"), "a cacheable refusal");
        }
        let (mut values, mut is_whole) = (verdict_in(&response.headers), true);
        if response.status == 200 && !is_head {
            ensure!(values.is_empty(), "the verdict leaked to the client: {values:?}");
            values = verdict_in(&response.echo()?.headers);
        } else if let Some(logged) = logged()? {
            let told = std::mem::replace(&mut values, verdict_of(&logged));
            let is_told = |key| told.get(key) == values.get(key);
            let agree = response.status == 200 || ["status", "reason"].into_iter().all(is_told);
            ensure!(agree, "the client was told {told:?}, and the log has {values:?}");
        } else {
            is_whole = false;
        }
        let is_ours = |key: &String| Labels::HEADERS.contains(&format!("x-botauth-{key}").as_str());
        ensure!(values.keys().all(is_ours), "a forged header got through: {values:?}");
        values.entry("action".into()).or_insert(action.into());
        values.insert("http".into(), response.status.to_string());
        Ok(Self { values, is_whole })
    }

    pub fn shows(&self, key: &str) -> bool {
        let is_refusal = self.values["http"] != "200";
        self.is_whole
            || ["http", "unasked"].contains(&key)
            || (is_refusal && REFUSAL_KEYS.contains(&key))
    }
}

/// Reads names as PHP does, and joins repeated lines, so that no forged header goes unseen.
fn verdict_in(headers: &[(String, String)]) -> BTreeMap<String, String> {
    let mut verdict = BTreeMap::<_, String>::new();
    for (name, value) in headers {
        let name = name.replace(|c: char| !c.is_ascii_alphanumeric(), "-");
        if let Some(key) = name.strip_prefix("x-botauth-") {
            let all = verdict.entry(key.to_owned());
            all.and_modify(|all| *all = format!("{all}, {value}")).or_insert(value.clone());
        }
    }
    verdict
}

/// The members of a logged verdict that have a header.
fn verdict_of(logged: &Value) -> BTreeMap<String, String> {
    let members = logged.as_object().into_iter().flatten();
    let members = members.filter(|(key, value)| *key != "address" && *value != "none");
    members.map(|(key, value)| (key.clone(), value.as_str().unwrap_or_default().into())).collect()
}

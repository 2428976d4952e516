//! The response to a request that is turned away.

use std::fmt::Write;
use std::time::Duration;

use super::{Action, Decision};

/// What an agent must sign to be verified here.
const ACCEPT_SIGNATURE: &str =
    r#"sig1=("@authority" "signature-agent";key="sig1");created;expires;tag="web-bot-auth""#;

/// Long enough for a failed fetch to have been tried again.
const DEFER_FOR: Duration = Duration::from_secs(30);

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Refusal {
    pub status: u16,
    pub headers: Vec<(&'static str, String)>,
    pub body: String,
}

impl Decision {
    /// `None` if the request goes on.
    pub fn refusal(&self) -> Option<Refusal> {
        let retry_after =
            |wait: Duration| ("retry-after", wait.as_millis().div_ceil(1000).max(1).to_string());
        let (status, header, text) = match self.action {
            _ if self.dry_run => return None,
            Action::Allow => return None,
            Action::Deny => (
                403,
                ("accept-signature", ACCEPT_SIGNATURE.into()),
                "Refused by this site's bot rules.",
            ),
            Action::Defer => {
                (503, retry_after(DEFER_FOR), "This request cannot be verified just now.")
            }
            Action::Limit { retry_in } => (429, retry_after(retry_in), "Too many requests."),
        };
        let mut refusal = Refusal {
            status,
            headers: vec![
                ("content-type", "text/plain; charset=utf-8".into()),
                ("cache-control", "no-store".into()),
                header,
            ],
            body: format!("{text}\n"),
        };
        // The rule's name is the site's own business.
        for (name, value) in self.labels(None).headers() {
            if let Some(label @ ("status" | "reason")) = name.rsplit('-').next() {
                let _ = writeln!(refusal.body, "{label}: {value}");
                refusal.headers.push((name, value.into()));
            }
        }
        Some(refusal)
    }
}

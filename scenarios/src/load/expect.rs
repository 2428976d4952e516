//! Reads `expect`.

use botauth_core::catalog::Category;
use botauth_core::config::{OneOrMany, Place, from_value, suggestion};
use botauth_core::signature::Signer;
use botauth_core::verdict::Reasons;
use botauth_core::{ConfigError, Decision, Proof, Reason, Status};
use serde::Deserialize;
use serde_json::{Value, json};
use strum::VariantArray;

use super::Stage;
use crate::Expectation;
use crate::report::NONE;

const HTTP_STATUSES: [&str; 4] = ["200", "403", "429", "503"];

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct ExpectSpec {
    status: Option<String>,
    proof: Option<String>,
    bot: Option<String>,
    category: Option<String>,
    signer: Option<String>,
    claim: Option<String>,
    reason: OneOrMany<String>,
    rule: Option<String>,
    action: Option<String>,
    http: Option<u16>,
    unasked: OneOrMany<String>,
}

impl Stage<'_> {
    pub(super) fn expectation(
        &self,
        written: &Value,
        place: &Place,
    ) -> Result<Expectation, ConfigError> {
        let spec = in_full(written, place)?;
        let bots = self.site.catalog.bots().iter().map(|bot| bot.id.as_str());
        let rules = self.site.policy.rules().iter().filter_map(|rule| rule.name());
        let or_none = |names: Vec<_>| [names, vec![NONE]].concat();
        let choices = [
            ("status", spec.status, names::<Status>()),
            ("proof", spec.proof, or_none(names::<Proof>())),
            ("bot", spec.bot, or_none(bots.clone().collect())),
            ("category", spec.category, or_none(names::<Category>())),
            ("claim", spec.claim, or_none(bots.collect())),
            ("rule", spec.rule, or_none(rules.collect())),
            ("action", spec.action, Decision::ACTION_NAMES.into()),
            ("http", spec.http.map(|status| status.to_string()), HTTP_STATUSES.into()),
        ];
        let mut values = Vec::new();
        for (key, given, valid) in choices {
            if let Some(given) = given {
                values.push((key, choose(&given, &valid, &place.key(key))?.into()));
            }
        }
        if let Some(signer) = spec.signer {
            let url = signer.parse().map(|signer: Signer| signer.to_string());
            let url = if signer == NONE { Ok(signer) } else { url };
            values.push(("signer", url.map_err(|it| place.key("signer").error(it.to_string()))?));
        }
        if let Some(codes) = spec.reason.given() {
            let (valid, mut reasons) = (or_none(names::<Reason>()), Reasons::default());
            for code in codes.iter().flat_map(|codes| codes.split(',')) {
                let reason = choose(code.trim(), &valid, &place.key("reason"))?.parse();
                reason.into_iter().for_each(|reason| reasons.insert(reason));
            }
            values.push(("reason", reasons.codes().as_deref().unwrap_or(NONE).into()));
        }
        if values.is_empty() && spec.unasked.is_empty() {
            return Err(place.error("this expects nothing, so it could never fail"));
        }
        Ok(Expectation { values, unasked: spec.unasked.into_vec() })
    }
}

/// A lone word is a status or an action, and a lone number an HTTP status.
fn in_full(written: &Value, place: &Place) -> Result<ExpectSpec, ConfigError> {
    let statuses = names::<Status>();
    let full = match written {
        Value::Number(_) => json!({ "http": written }),
        Value::String(word) => {
            let word = choose(word, &[&statuses[..], &Decision::ACTION_NAMES].concat(), place)?;
            json!({ if statuses.contains(&word) { "status" } else { "action" }: word })
        }
        _ => written.clone(),
    };
    if let Some((key, _)) = full.as_object().into_iter().flatten().find(|(_, it)| it.is_null()) {
        return Err(place.key(key).error("give a value; `none` expects no such header"));
    }
    from_value(full)
        .map_err(|error| Place([&place.0[..], &error.place.0].concat()).error(error.problem))
}

fn names<T: VariantArray + Copy + Into<&'static str>>() -> Vec<&'static str> {
    T::VARIANTS.iter().map(|&variant| variant.into()).collect()
}

fn choose<'v>(given: &str, valid: &[&'v str], place: &Place) -> Result<&'v str, ConfigError> {
    let exact = valid.iter().find(|&&name| name == given);
    let found = exact.or_else(|| valid.iter().find(|name| name.eq_ignore_ascii_case(given)));
    found.copied().ok_or_else(|| {
        place.error(format!("unknown value {given:?}{}", suggestion(given, valid.iter().copied())))
    })
}

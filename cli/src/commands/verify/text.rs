//! An explanation for people: the steps in order, and the verdict last.

use std::fmt::Display;

use botauth_core::policy::Effect;
use botauth_core::signature::TAG;
use botauth_core::{Decision, Reason, Request, Site, Status, Timestamp};

use super::explanation::{AddressSteps, Explanation, Method, SignatureSteps, TriedKey};
use crate::output::{BAD, BOLD, DOUBT, GOOD, PLAIN, Sheet, paint, status_style};
use crate::time;

pub fn render(
    explanation: &Explanation<'_>,
    request: &Request<'_>,
    decision: &Decision,
    site: &Site,
) -> Sheet {
    let mut sheet = Sheet::default();
    introduce(&mut sheet, explanation, request);
    for steps in &explanation.signatures {
        signature(&mut sheet, steps, explanation.at);
    }
    if let Some(steps) = &explanation.address_check {
        address(&mut sheet, steps, explanation);
    }
    if !explanation.failed_lookups.is_empty() {
        sheet.section(paint(BOLD, "Lookups that failed"));
    }
    for failed in &explanation.failed_lookups {
        sheet.field("Source", &failed.subject);
        sheet.field("Cause", &failed.cause);
    }
    for advice in &explanation.reasons {
        sheet.section(paint(reason_style(advice.code), advice.code));
        sheet.field("Meaning", advice.meaning);
        sheet.field("Remedy", advice.remedy);
    }
    verdict(&mut sheet, explanation, decision);
    action(&mut sheet, decision, site);
    sheet
}

fn introduce(sheet: &mut Sheet, explanation: &Explanation<'_>, request: &Request<'_>) {
    let [method, authority, target] =
        [request.method, request.authority, request.target].map(String::from_utf8_lossy);
    sheet.section(paint(BOLD, "Request"));
    sheet.field("Target", format!("{method} https://{authority}{target}"));
    sheet.field("Time", show(explanation.at));
    let named = explanation.named.join(", ");
    sheet.field(
        "User-Agent",
        format!("names {}", if named.is_empty() { "no known bot" } else { &named }),
    );
    if explanation.signatures.is_empty() {
        let foreign = request.field("signature-input").or(request.field("signature"));
        let why = foreign.map(|_| format!(" with tag=\"{TAG}\"; others are left alone"));
        sheet.field("Signature", format!("none{}", why.unwrap_or_default()));
    }
}

fn signature(sheet: &mut Sheet, steps: &SignatureSteps<'_>, at: u64) {
    sheet.section(paint(BOLD, format!("Signature {}", steps.label.unwrap_or("(unreadable)"))));
    if let Some(signer) = steps.signer {
        let listing = if steps.listed { "listed" } else { "not listed" };
        sheet.field("Signer", format!("{} ({listing})", signer.short()));
    }
    sheet.fields("Key id", steps.key_id);
    sheet.fields("Algorithm", steps.algorithm);
    sheet.fields("Created", steps.created.map(|time| relative(time, at)));
    sheet.fields("Expires", steps.expires.map(|time| relative(time, at)));
    sheet.fields("Base", steps.base.into_iter().flat_map(str::lines));
    sheet.fields("Key set", &steps.key_source);
    for key in &steps.keys {
        match key {
            TriedKey::Usable { thumbprint, algorithms } => {
                sheet.field("Key", format!("{thumbprint} ({})", algorithms.join(" or ")));
            }
            TriedKey::Refused { refused } => {
                sheet.styled("Key", BAD, format!("refused: {refused}"))
            }
        }
    }
    match steps.reason {
        None => sheet.styled("Result", GOOD, "verifies"),
        Some(reason) if reason.status() == Some(Status::Invalid) => {
            sheet.styled("Result", BAD, format!("FAILED: {reason}"));
        }
        Some(reason) => sheet.styled("Result", DOUBT, format!("NOT PROVEN: {reason}")),
    }
    if let (Some(Reason::SignatureExpired), Some(created)) = (steps.reason, steps.created) {
        sheet.field("", format!("To judge it as it was when it was made, add --at {created}"));
    }
}

fn address(sheet: &mut Sheet, steps: &AddressSteps<'_>, explanation: &Explanation<'_>) {
    sheet.section(paint(BOLD, format!("Address, as {}", steps.bot)));
    let client = explanation.labels.address.map(|address| address.to_string());
    sheet.field("Client", client.as_deref().unwrap_or("not given; add --ip"));
    for Method { method, source, holds, name, reason } in &steps.methods {
        let source = source.as_deref().unwrap_or("the bot's fixed ranges");
        let label = if *method == "dns" { "DNS" } else { "Ranges" };
        let (style, finding) = match (reason, name) {
            (Some(reason), _) => (DOUBT, format!("{reason}: {source}")),
            (_, Some(name)) => (GOOD, format!("{name} matches {source}, and resolves back")),
            _ if *holds == Some(true) => (GOOD, format!("in {source}")),
            _ if *method == "dns" => (PLAIN, format!("no name matches {source} and resolves back")),
            _ => (PLAIN, format!("not in {source}")),
        };
        sheet.styled(label, style, finding);
    }
}

fn verdict(sheet: &mut Sheet, explanation: &Explanation<'_>, decision: &Decision) {
    let labels = &explanation.labels;
    sheet.section(paint(BOLD, "Verdict"));
    sheet.styled("Status", status_style(decision.verdict.status), labels.status);
    sheet.fields("Proof", labels.proof);
    sheet.fields("Bot", labels.bot);
    sheet.fields("Category", labels.category);
    sheet.fields("Signer", labels.signer);
    sheet.fields("Claim", labels.claim);
    sheet.fields("Reason", &labels.reason);
    let is_signed = !explanation.signatures.is_empty();
    if is_signed && labels.proof.is_some() && labels.signer.is_none() {
        sheet.styled("Warning", BAD, "the signature does NOT verify; only the address verifies");
    }
}

fn action(sheet: &mut Sheet, decision: &Decision, site: &Site) {
    let rule = decision.rule.as_deref();
    let written =
        rule.map(|rule| (rule.index, serde_json::to_string(&rule.spec).unwrap_or_default()));
    match written {
        Some((index, written)) => sheet.field("Rule", format!("rules[{index}]: {written}")),
        None if site.policy.rules().is_empty() => {}
        None => sheet.field("Rule", "none matches"),
    }
    let action = decision.action_name();
    match decision.refusal() {
        Some(refusal) => sheet.styled("Action", BAD, format!("{action} (HTTP {})", refusal.status)),
        None => sheet.field("Action", action),
    }
    if rule.is_some_and(|rule| matches!(rule.effect, Effect::Limit { .. } | Effect::AllowOnce)) {
        sheet.field("", "as a first use: no service's counters are read or spent");
    }
    if site.policy.uses_trust() {
        sheet.field("", "with every bot's trust band taken as unknown");
    }
}

fn reason_style(reason: Reason) -> anstyle::Style {
    reason.status().map_or(DOUBT, status_style)
}

fn show(seconds: u64) -> String {
    time::show(Timestamp::from_secs(seconds))
}

fn relative(time: u64, at: u64) -> impl Display {
    let gap = time::span(time.abs_diff(at));
    format!("{} ({gap} {})", show(time), if time <= at { "earlier" } else { "later" })
}

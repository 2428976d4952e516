//! Signed requests: real ones, and the vectors of the RFC, the draft and a third party.

use std::collections::BTreeMap;

use anyhow::{Context, Result, bail};
use axum::http::Uri;
use botauth_core::evidence::protocol::{Answer, Failure, Lookup};
use botauth_core::key::{Jwk, Key, KeyError, parse_key_set};
use botauth_core::signature::Signer;
use botauth_core::{Peer, Proof, Reason, RequestBuf, Timestamp};
use serde::Deserialize;
use serde_json::Value;

use crate::{Data, Tally, judge};

/// The signer of the draft's vectors, and a time at which they are all in date.
const TEST_SIGNER: &str = "https://signature-agent.test";
const DRAFT_TIME: Timestamp = Timestamp::from_secs(1_735_689_660);

#[derive(Deserialize)]
struct Described {
    method: String,
    url: String,
    headers: BTreeMap<String, String>,
}

impl Described {
    fn request(&self) -> Result<RequestBuf> {
        let url: Uri = self.url.parse()?;
        let target = url.path_and_query().map_or("/", |target| target.as_str());
        let mut request = RequestBuf::new(&self.method, url.host().unwrap_or_default(), target);
        self.headers.iter().for_each(|(name, value)| request.push(name, value.as_str()));
        Ok(request)
    }
}

pub fn text<'v>(value: &'v Value, pointer: &str) -> Result<&'v str> {
    value.pointer(pointer).and_then(Value::as_str).with_context(|| format!("no text at {pointer}"))
}

pub fn list<'v>(value: &'v Value, pointer: &str) -> Result<&'v Vec<Value>> {
    value
        .pointer(pointer)
        .and_then(Value::as_array)
        .with_context(|| format!("no list at {pointer}"))
}

pub fn time_of(vector: &Value) -> Result<Timestamp> {
    vector["now"].as_u64().map(Timestamp::from_secs).context("no time")
}

/// Each must verify by signature, as the listed bot that its id starts with.
pub fn captured(data: &Data, tally: &mut Tally) -> Result<()> {
    let site = judge::open_site()?;
    for vector in data.json::<Vec<Value>>("signatures/captured-requests.json")? {
        let (id, key) = (text(&vector, "/id")?, Jwk::deserialize(&vector["key"])?);
        let request = Described::deserialize(&vector)?.request()?;
        let answer = |lookup: &Lookup| match lookup {
            Lookup::Keys { .. } => Answer::Keys(judge::just_fetched(vec![key.clone()])),
            _ => Answer::Failed(Failure::Source),
        };
        let verdict = judge::whole(&site, (&request, Peer::Unknown), time_of(&vector)?, answer);
        let (bot, base) = (id.split("-20").next(), text(&vector, "/signature_base")?.to_owned());
        let actual = (
            verdict.proof,
            verdict.bot.as_ref().map(|bot| bot.id.as_str()),
            judge::rfc_9421(&request, &key),
        );
        tally.check(id, (Some(Proof::Signature), bot, Ok(base)), actual);
    }
    Ok(())
}

pub fn rfc(data: &Data, tally: &mut Tally) -> Result<()> {
    let file: Value = data.json("signatures/rfc9421-appendix-b.json")?;
    let keys = BTreeMap::<String, Jwk>::deserialize(&file["keys"])?;
    let key = |id: &str| keys.get(id).cloned().unwrap_or_default();
    let base = |vector| text(vector, "/signature_base").map(str::to_owned);
    for (id, key) in &keys {
        tally.check(&format!("{id} is banned"), Some(KeyError::TestKey), Key::from_jwk(key).err());
    }
    for case in list(&file, "/cases")? {
        let mut request = parse_head(text(&file[text(case, "/message")?], "")?)?;
        request.push("signature-input", text(case, "/signature_input")?);
        request.push("signature", text(case, "/signature")?);
        let actual = judge::rfc_9421(&request, &key(text(case, "/keyid")?));
        tally.check(text(case, "/id")?, Ok(base(case)?), actual);
    }
    let proxied = parse_head(text(&file, "/b3/message")?)?;
    tally.check(
        "B.3",
        Ok(base(&file["b3"])?),
        judge::rfc_9421(&proxied, &key("test-key-ecc-p256")),
    );
    for (number, case) in (1..).zip(list(&file, "/b4/messages")?) {
        let expected = Some(base(&file["b4"])?).filter(|_| case["verifies"] == true);
        let actual =
            judge::rfc_9421(&parse_head(text(case, "/message")?)?, &key("test-key-ed25519"));
        tally.check(
            &format!("B.4 message {number}"),
            expected.ok_or(Reason::SignatureMismatch),
            actual,
        );
    }
    Ok(())
}

/// A response's status line is read as if it were a request's.
fn parse_head(message: &str) -> Result<RequestBuf> {
    let mut lines = message.lines().take_while(|line| !line.is_empty());
    let mut start = lines.next().unwrap_or_default().split(' ');
    let (method, target) = start.next().zip(start.next()).context("no request line")?;
    let mut request = RequestBuf::new(method, "", target);
    for line in lines {
        let (name, value) = line.split_once(": ").context("not a header line")?;
        request.push(name, value);
    }
    Ok(request)
}

/// Each must verify below the bans, and be stopped by one of them.
pub fn draft(data: &Data, tally: &mut Tally) -> Result<()> {
    let (site, signer) = (judge::open_site()?, TEST_SIGNER.parse()?);
    let file: Value = data.json("signatures/draft-01-vectors.json")?;
    for vector in list(&file, "/requests")? {
        let (id, key) = (text(vector, "/id")?, Jwk::deserialize(&vector["key"])?);
        let url = format!("https://{}/", text(vector, "/authority")?);
        let headers = Deserialize::deserialize(&vector["headers"])?;
        let request = Described { method: "GET".into(), url, headers }.request()?;
        let base = text(vector, "/signature_base")?.to_owned();
        tally.check(id, Ok(base), judge::web_bot_auth(&request, (&signer, &key), DRAFT_TIME));

        let answer = |_: &Lookup| Answer::Keys(judge::just_fetched(vec![key.clone()]));
        let reasons = judge::whole(&site, (&request, Peer::Unknown), DRAFT_TIME, answer).reasons;
        let banned =
            reasons.contains(Reason::KeyRefused) || reasons.contains(Reason::LifetimeTooLong);
        tally.check(&format!("{id} is banned"), true, banned);
    }
    Ok(())
}

pub fn negative(data: &Data, tally: &mut Tally) -> Result<()> {
    let file: Value = data.json("signatures/negative-vectors.json")?;
    let keys = parse_key_set(text(&file, "/directory/body")?.as_bytes())?;
    let (signer, key): (Signer, _) = (TEST_SIGNER.parse()?, keys.first().context("no key")?);
    for vector in list(&file, "/tests")? {
        let (id, request) = (text(vector, "/id")?, Described::deserialize(&vector["request"])?);
        let expected = our_reason(text(vector, "/expected/reason")?)?;
        let actual =
            judge::web_bot_auth(&request.request()?, (&signer, key), time_of(vector)?).err();
        tally.check(id, Some(expected), actual);
        if actual == Some(expected) {
            let status = text(vector, "/expected/outcome")?.parse().ok();
            tally.check(&format!("{id} status"), status, expected.status());
        }
    }
    Ok(())
}

fn our_reason(theirs: &str) -> Result<Reason> {
    Ok(match theirs {
        "target-not-covered" => Reason::TargetNotCovered,
        "missing-fields" => Reason::ParameterMissing,
        "expired" => Reason::SignatureExpired,
        "clock-ahead" => Reason::SignatureNotYetValid,
        "bad-signature" | "canonicalization-mismatch" | "content-digest-mismatch" => {
            Reason::SignatureMismatch
        }
        "missing-component" | "signature-agent-member-missing" => Reason::ComponentMissing,
        "signature-input-unreadable" | "signature-value-unreadable" => Reason::SignatureMalformed,
        "duplicate-component" => Reason::ComponentRepeated,
        "signature-agent-unparsable" => Reason::ComponentUnusable,
        "signature-agent-absent"
        | "signature-agent-ambiguous-member"
        | "signature-agent-not-https"
        | "signature-agent-not-origin" => Reason::AgentMissing,
        _ => bail!("no reason of ours is paired with {theirs:?}"),
    })
}

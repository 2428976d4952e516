use anyhow::Result;
use botauth_tests::Reply;
use serde_json::{Value, json};

use crate::desk::{AGENT, DIRECTORY, Desk};

#[test]
fn each_key_is_reported_and_a_bad_one_spoils_nothing() -> Result<()> {
    let desk = Desk::new()?;
    let good = desk.run("keygen --json")?.json()?["keys"][0].clone();
    let mut expired = desk.run("keygen --out old.key --json")?.json()?["keys"][0].clone();
    expired["exp"] = 1000.into();
    let keys = json!({"keys": [good, expired, {"kty": "oct", "kid": "\u{1b}[2J"}, 7]});
    desk.internet.web.set(DIRECTORY, Reply::json(&keys).header("cache-control", "max-age=7200"));

    let thumbprint = good["kid"].as_str().unwrap();
    desk.run("directory bots.example")?.shows(
        0,
        &[
            thumbprint,
            "Kept for 2 h",
            "outside its `nbf`",
            "its type is not",
            r"\u{1b}[2J",
            "keys[3]",
        ],
    );
    let report = desk.run(&format!("directory {AGENT} --json"))?.json()?;
    let usable: Vec<_> =
        report["keys"].as_array().unwrap().iter().map(|it| &it["usable"]).collect();
    assert_eq!(usable, [true, false, false]);
    Ok(())
}

#[test]
fn what_the_service_would_refuse_fails_with_its_cause() -> Result<()> {
    let desk = Desk::with_key()?;
    let private: Value = serde_json::from_str(&desk.read("bot.key")?)?;
    for (reply, cause) in [
        (Reply::status(404), "answered 404"),
        (Reply::status(301).header("location", "https://bots.example/k"), "may not redirect"),
        (Reply::ok("<html>"), "not JSON"),
        (Reply::ok(vec![b' '; 1 << 20]), "bytes"),
        (Reply::json(&json!({"keys": []})), "no usable key"),
        (Reply::json(&json!({"keys": [private]})), "a private key is published"),
    ] {
        desk.internet.web.set(DIRECTORY, reply);
        desk.run(&format!("directory {AGENT}"))?.shows(1, &["FAILED", cause]);
    }
    desk.run("directory https://nowhere.example")?.shows(1, &["FAILED"]);
    desk.run("directory http://bots.example")?.shows(2, &["not an https:// URL"]);
    Ok(())
}

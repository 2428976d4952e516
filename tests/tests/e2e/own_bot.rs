//! The walk-through of docs/own-bot.md: a new key, pinned, with no service.

use std::path::Path;

use anyhow::{Context, Result, ensure};
use botauth_tests::{Envoy, Listener, Origin, Process, Request, paths};
use serde_json::Value;

const AGENT: &str = "https://bots.example.com";

fn botauth(folder: &Path, args: &[&str]) -> Result<String> {
    let mut botauth =
        Process::spawn(Process::command(paths::binary()?).args(args).current_dir(folder))?;
    ensure!(botauth.wait_for_exit()?.success(), "{}", botauth.log());
    Ok(botauth.stdout())
}

#[test]
fn a_new_key_pinned_in_the_config_verifies_with_no_service() -> Result<()> {
    let folder = tempfile::tempdir()?;
    let printed = botauth(folder.path(), &["keygen", "--agent", AGENT])?;
    let snippet = printed.lines().find(|line| line.starts_with("bots:")).context("no snippet")?;
    let snippet: Value = serde_saphyr::from_str(snippet)?;
    let origin = Origin::start()?;
    let envoy = Envoy::start(Listener::new(origin.addr()).set("bots", snippet["bots"].clone()))?;

    let url = format!("http://{}/hello", envoy.addr());
    let headers =
        botauth(folder.path(), &["sign", "--agent", AGENT, "-H", "Host: example.com", &url])?;
    let verdict_at = |path| {
        let headers = headers.lines().filter_map(|line| line.split_once(": "));
        anyhow::Ok(Request::get(path).headers(headers).send(envoy.addr())?.echo()?.verdict())
    };
    let verdict = verdict_at("/hello")?;
    assert_eq!((&*verdict["status"], &*verdict["bot"]), ("verified", "my-bot"));
    assert_eq!(verdict_at("/other")?["reason"], "signature-mismatch");
    Ok(())
}

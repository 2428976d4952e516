//! A user's folder, and a stand-in for the internet that every command is confined to.

use std::fs;
use std::path::PathBuf;
use std::process::Command;

use anyhow::{Context, Result};
use botauth_tests::Internet;
use serde_json::Value;
use tempfile::TempDir;

pub const AGENT: &str = "https://bots.example";
pub const DIRECTORY: &str = "https://bots.example/.well-known/http-message-signatures-directory";
pub const CONFIG_HEAD: &str = "hosts: [example.com]\nclient_address: connection\n";

pub struct Desk {
    folder: TempDir,
    pub internet: Internet,
}

#[derive(Debug)]
pub struct Run {
    pub code: i32,
    pub out: String,
    pub err: String,
}

impl Desk {
    pub fn new() -> Result<Self> {
        Ok(Self { folder: TempDir::new()?, internet: Internet::start()? })
    }

    /// With bot.key and bot.jwks.
    pub fn with_key() -> Result<Self> {
        let desk = Self::new()?;
        desk.run("keygen")?.shows(0, &[]);
        Ok(desk)
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) -> Result<()> {
        Ok(fs::write(self.path(name), content)?)
    }

    pub fn read(&self, name: &str) -> Result<String> {
        Ok(fs::read_to_string(self.path(name))?)
    }

    pub fn command(&self, line: &str) -> Result<Command> {
        let words = shlex::split(line).context("unbalanced quotes")?;
        let mut command = Command::new(env!("CARGO_BIN_EXE_botauth"));
        command.current_dir(&self.folder).env_clear().args(&words);
        if words.first().is_some_and(|name| ["verify", "ip", "directory"].contains(&&**name)) {
            command.args(self.internet.flags());
        }
        Ok(command)
    }

    pub fn run(&self, line: &str) -> Result<Run> {
        self.pipe("", line)
    }

    pub fn pipe(&self, input: &str, line: &str) -> Result<Run> {
        self.write(".stdin", input)?;
        let output = self.command(line)?.stdin(fs::File::open(self.path(".stdin"))?).output()?;
        Ok(Run {
            code: output.status.code().context("ended by a signal")?,
            out: String::from_utf8(output.stdout)?,
            err: String::from_utf8(output.stderr)?,
        })
    }

    /// A raw request for example.com, signed with bot.key.
    pub fn signed(&self, flags: &str) -> Result<String> {
        Ok(self.run(&format!("sign --raw --agent {AGENT} https://example.com/page {flags}"))?.out)
    }
}

impl Run {
    /// Asserts the exit status, and that each text was printed, whatever the spaces between words.
    #[track_caller]
    pub fn shows(&self, code: i32, texts: &[&str]) -> &Self {
        let all = format!("{}{}", self.out, self.err);
        assert_eq!(self.code, code, "{all}");
        let words = all.split_whitespace().collect::<Vec<_>>().join(" ");
        texts.iter().for_each(|text| assert!(words.contains(text), "no {text:?} in:\n{all}"));
        self
    }

    pub fn json(&self) -> Result<Value> {
        serde_json::from_str(&self.out).with_context(|| format!("{self:?}"))
    }

    pub fn json_lines(&self) -> Result<Vec<Value>> {
        Ok(self.out.lines().map(serde_json::from_str).collect::<Result<_, _>>()?)
    }
}

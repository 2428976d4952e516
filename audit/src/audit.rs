//! The pass over the logs.

use std::io::{self, Read};
use std::sync::Arc;

use botauth_core::name::NamePattern;
use botauth_core::robots::RobotsTxt;
use botauth_core::{Site, Status};
use jiff::Timestamp;

use crate::agents::{Agents, Sender};
use crate::log::{AddressRule, Entry, Format, Lines, Parser};
use crate::proxy::ProxyWatch;
use crate::report::{self, Input, Report, UnreadableLine};
use crate::sources::{Judge, Source, Sources};
use crate::tally::{Span, Tally};
use crate::text::printable;

/// Enough to show what is wrong with a file.
const NAMED_UNREADABLE: usize = 5;
/// Progress is reported after this many lines: some milliseconds' worth.
const PROGRESS_LINES: u64 = 4096;

#[derive(Default)]
pub struct Options {
    pub format: Format,
    pub address: AddressRule,
    pub since: Option<Timestamp>,
    /// If any are given, lines for other hosts are left out.
    pub hosts: Vec<NamePattern>,
    pub robots: Option<Robots>,
}

/// The robots.txt that conduct is judged by.
pub struct Robots {
    pub file: Arc<RobotsTxt>,
    /// The host that serves it, if that is known.
    pub host: Option<String>,
}

#[derive(Clone, Copy, Debug)]
pub struct Progress {
    pub lines: u64,
    /// Distinct claims and addresses.
    pub asked: usize,
    pub answered: usize,
}

#[derive(Debug, thiserror::Error)]
pub enum AuditError {
    #[error("cannot read {0}")]
    Read(String, #[source] io::Error),
    #[error("no line could be read; {0}")]
    NothingReadable(UnreadableLine),
    #[error("--ip-field {0}: no line has an address there")]
    NoAddresses(String),
}

pub struct Audit<'a, J> {
    site: &'a Site,
    options: &'a Options,
    now: Timestamp,
    input: Input,
    with_address: u64,
    agents: Agents,
    sources: Sources<J>,
    proxies: ProxyWatch,
    tally: Tally,
    on_progress: &'a dyn Fn(Progress),
}

impl<'a, J: Judge> Audit<'a, J> {
    pub fn new(site: &'a Site, options: &'a Options, judge: J, now: Timestamp) -> Self {
        let robots = options.robots.as_ref().map(|robots| robots.file.clone());
        Self {
            site,
            options,
            now,
            input: Input::default(),
            with_address: 0,
            agents: Agents::default(),
            sources: Sources::new(judge),
            proxies: ProxyWatch::default(),
            tally: Tally::new(&site.catalog, robots, now.as_second()),
            on_progress: &|_| {},
        }
    }

    pub fn on_progress(self, on_progress: &'a dyn Fn(Progress)) -> Self {
        Self { on_progress, ..self }
    }

    /// Reads one log, plain or gzipped. If it breaks off, what came before counts, and the report
    /// says so.
    pub fn read(&mut self, name: &str, log: impl Read) -> Result<(), AuditError> {
        let name = printable(name.as_bytes());
        let failed = |error| AuditError::Read(name.clone(), error);
        let mut lines = Lines::new(log).map_err(failed)?;
        let mut parser = Parser::new(self.options.format, &self.options.address);
        self.input.files.push(name.clone());
        for number in 1.. {
            let at = |problem: String| UnreadableLine { file: name.clone(), line: number, problem };
            let line = match lines.next() {
                Ok(Some(line)) => line,
                Ok(None) => break,
                Err(error) if number == 1 => return Err(failed(error)),
                Err(error) => {
                    self.input.cut_short.push(at(error.to_string()));
                    break;
                }
            };
            match line.and_then(|line| parser.parse(line)) {
                Ok(None) => continue,
                Ok(Some(entry)) => self.count(entry),
                Err(flaw) => {
                    self.input.unreadable += 1;
                    if self.input.first_unreadable.len() < NAMED_UNREADABLE {
                        self.input.first_unreadable.push(at(flaw.to_string()));
                    }
                }
            }
            self.input.lines += 1;
            if self.input.lines.is_multiple_of(PROGRESS_LINES) {
                self.report_progress();
            }
        }
        Ok(())
    }

    fn count(&mut self, Entry { client, user_agent, hit, verdict }: Entry<'_>) {
        let (Options { since, hosts, .. }, tally) = (self.options, &mut self.tally);
        let is_ours = hosts.is_empty()
            || hit.host.is_empty()
            || hosts.iter().any(|host| host.matches(&hit.host));
        if !is_ours || since.is_some_and(|since| hit.time < since.as_second()) {
            self.input.left_out += 1;
            return;
        }
        Span::widen(&mut tally.span, hit.time);
        self.input.with_user_agent += u64::from(!user_agent.is_empty());
        let agent = self.agents.read(&user_agent, &self.site.catalog);
        if let Some(address) = client.address {
            self.with_address += 1;
            self.proxies.see(address, client.relayed, &agent);
        }
        if let Some(verdict) = verdict.filter(|verdict| verdict.status != Status::None) {
            self.input.with_verdict += 1;
            return tally.logged(&verdict, client.address, &user_agent, &hit);
        }
        match (agent.sender, client.address) {
            (Sender::Visitor, _) => tally.visitor(hit.time),
            (Sender::Unlisted(name), _) => {
                tally.unlisted(&user_agent[name], &user_agent, Status::None, hit.time);
            }
            (Sender::Listed { bot, .. }, address)
                if !self.site.catalog.bots()[bot].has_address_method() =>
            {
                tally.claimed(bot, address, Status::Unverified, &hit);
            }
            (Sender::Listed { bot, .. }, None) => {
                tally.doubts.no_address += 1;
                tally.claimed(bot, None, Status::Unavailable, &hit);
            }
            (Sender::Listed { bot, refutable }, Some(address)) => {
                let source = Source { bot: bot as u32, refutable, address };
                self.sources.count(source, hit, &self.site.catalog, tally);
            }
        }
    }

    fn report_progress(&self) {
        let (answered, asked) = self.sources.progress();
        (self.on_progress)(Progress { lines: self.input.lines, asked, answered });
    }

    /// Waits for the lookups that are still out.
    pub fn finish(mut self) -> Result<Report, AuditError> {
        if self.input.unreadable == self.input.lines
            && let Some(first) = self.input.first_unreadable.first()
        {
            return Err(AuditError::NothingReadable(first.clone()));
        }
        if let (Some(field), Some(_), 0) =
            (self.options.address.field(), self.tally.span, self.with_address)
        {
            return Err(AuditError::NoAddresses(printable(field.as_bytes())));
        }
        while self.sources.settle_one(true, &mut self.tally) {
            self.report_progress();
        }
        let robots = self.options.robots.as_ref();
        Ok(report::build(self.tally, self.input, &self.proxies, robots, self.now))
    }
}

//! Each distinct claim and address, and the lines that wait for its verdict.

use std::net::IpAddr;

use botauth_core::Status;
use botauth_core::catalog::{Catalog, Claim};
use hashbrown::HashMap;

use crate::log::Hit;
use crate::tally::Tally;

/// Many times the addresses that the bots of a large site use. With what the
/// tallies keep for an address, it comes to under 100 MB.
pub(crate) const MAX_SOURCES: usize = 500_000;
/// Lines wait for their verdicts in this much memory. When it is full, reading waits instead.
const MAX_WAITING_BYTES: usize = 16 << 20;
/// Enough to keep the lookups busy while a slow one is out.
const MAX_OPEN_QUESTIONS: usize = 4096;

/// Is this address that bot's?
#[derive(Clone, Debug)]
pub struct Question {
    pub claim: Claim,
    pub address: IpAddr,
}

/// Answers questions concurrently, and in any order.
pub trait Judge {
    fn ask(&mut self, question: Question);

    /// An answer that is ready. With `wait`, it blocks, and gives `None` only if none will come.
    fn answer(&mut self, wait: bool) -> Option<(Question, Status)>;
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Source {
    pub bot: u32,
    pub refutable: bool,
    pub address: IpAddr,
}

pub(crate) struct Sources<J> {
    judge: J,
    settled: HashMap<Source, Status>,
    waiting: HashMap<Source, Vec<Hit<'static>>>,
    waiting_bytes: usize,
}

impl<J: Judge> Sources<J> {
    pub fn new(judge: J) -> Self {
        Self { judge, settled: HashMap::new(), waiting: HashMap::new(), waiting_bytes: 0 }
    }

    /// How many have been answered, and how many asked.
    pub fn progress(&self) -> (usize, usize) {
        (self.settled.len(), self.settled.len() + self.waiting.len())
    }

    /// Counts the hit now, or once its source has a verdict.
    pub fn count(&mut self, source: Source, hit: Hit<'_>, catalog: &Catalog, tally: &mut Tally) {
        if let Some(&status) = self.settled.get(&source) {
            return tally.looked_up(source, status, &hit);
        }
        if !self.waiting.contains_key(&source) {
            if self.progress().1 >= MAX_SOURCES {
                tally.doubts.past_limit += 1;
                return tally.claimed(source.bot as usize, None, Status::Unavailable, &hit);
            }
            let bot = catalog.bots()[source.bot as usize].clone();
            let claim = Claim { bot, refutable: source.refutable };
            self.judge.ask(Question { claim, address: source.address });
        }
        self.waiting_bytes += weight(&hit);
        self.waiting.entry(source).or_default().push(hit.into_owned());
        loop {
            let is_full =
                self.waiting_bytes > MAX_WAITING_BYTES || self.waiting.len() > MAX_OPEN_QUESTIONS;
            if !self.settle_one(is_full, tally) {
                return;
            }
        }
    }

    /// Takes one answer, and counts the lines that waited for it. False if there was none to take.
    pub fn settle_one(&mut self, wait: bool, tally: &mut Tally) -> bool {
        if self.waiting.is_empty() {
            return false;
        }
        let (source, status) = match (self.judge.answer(wait), self.waiting.keys().next()) {
            (Some((Question { claim, address }, status)), _) => {
                let bot = claim.bot.index as u32;
                (Source { bot, refutable: claim.refutable, address }, status)
            }
            (None, Some(&abandoned)) if wait => (abandoned, Status::Unavailable),
            (None, _) => return false,
        };
        for hit in self.waiting.remove(&source).unwrap_or_default() {
            self.waiting_bytes -= weight(&hit);
            tally.looked_up(source, status, &hit);
        }
        self.settled.insert(source, status);
        true
    }
}

fn weight(hit: &Hit<'_>) -> usize {
    size_of::<Hit<'_>>() + hit.host.len() + hit.target.len()
}

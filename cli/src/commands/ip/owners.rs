//! Gathers the evidence on many addresses, and has the core judge each bot's claim to each.
//!
//! A gateway stops at the first proof of one claim. Here every list is fetched once, and DNS is asked
//! once an address for all the bots' patterns, so that both the range and the name can be shown.

use std::collections::{BTreeSet, HashMap};
use std::net::IpAddr;
use std::sync::Arc;

use botauth_core::address::RangeSource;
use botauth_core::catalog::{Bot, Category, Claim};
use botauth_core::evidence::protocol::{Answer, DnsAnswer, DnsFinding, Document, Failure, Lookup};
use botauth_core::name::NamePattern;
use botauth_core::verdict::Reasons;
use botauth_core::{Inquiry, Peer, Proof, Reason, Request, Site, Status, Timestamp, Verdict};
use botauth_core::{Verifier, verifier};
use botauth_keys::{CONCURRENCY, Service};
use futures_util::future::join_all;
use futures_util::{StreamExt, stream};
use ipnet::IpNet;
use serde::Serialize;

use crate::{output, time};

/// A dead resolver fails every address in the same way.
const MAX_DNS_FAILURES_NAMED: usize = 3;

#[derive(Serialize)]
pub struct Finding {
    pub address: IpAddr,
    pub status: Status,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub proof: Option<Proof>,
    /// The first of `bots`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub bot: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub category: Option<Category>,
    /// Every bot that the address would prove. An operator's bots often share their addresses.
    pub bots: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub claim: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub range: Option<IpNet>,
    /// A name that matches a bot and resolves back.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub dns_name: Option<String>,
}

pub async fn find(
    site: Arc<Site>,
    service: &Service,
    claim: Option<Arc<Bot>>,
    addresses: &[IpAddr],
) -> HashMap<IpAddr, Finding> {
    let provable = site.catalog.bots().iter().filter(|bot| bot.has_address_method());
    let bots = claim.clone().map_or_else(|| provable.cloned().collect(), |bot| vec![bot]);
    let (lists, names) =
        tokio::join!(fetch_lists(service, &bots), ask_dns(service, &bots, addresses));
    // With the clock held still, nothing that was gathered grows stale.
    let (verifier, now) = (Verifier::new(site, verifier::Service::Present), time::now());
    let mut evidence = Evidence { verifier, now, lists };
    let finding = |(address, dns): (IpAddr, Answer)| {
        let verdicts: Vec<_> = bots.iter().map(|bot| evidence.judge(bot, address, &dns)).collect();
        (address, evidence.finding(address, &dns, &verdicts, claim.is_some()))
    };
    names.into_iter().map(finding).collect()
}

async fn fetch_lists(service: &Service, bots: &[Arc<Bot>]) -> HashMap<String, Answer> {
    let urls = bots.iter().flat_map(|bot| &bot.ranges).filter_map(|source| match source {
        RangeSource::List(url) => Some(url),
        RangeSource::Fixed(_) => None,
    });
    let fetch = async |url: &String| {
        let (answer, cause) =
            service.explain(Lookup::Ranges { url: url.clone(), held: None }).await;
        cause.inspect(|cause| output::warn(format_args!("{url}: {cause}")));
        (url.clone(), answer)
    };
    join_all(BTreeSet::from_iter(urls).into_iter().map(fetch)).await.into_iter().collect()
}

async fn ask_dns(
    service: &Service,
    bots: &[Arc<Bot>],
    addresses: &[IpAddr],
) -> Vec<(IpAddr, Answer)> {
    let mut patterns: Vec<_> = bots.iter().flat_map(|bot| bot.dns.iter().cloned()).collect();
    patterns.sort_by(|a, b| a.as_str().cmp(b.as_str()));
    patterns.dedup();
    let patterns: Arc<[NamePattern]> = patterns.into();
    let ask = async |&address: &IpAddr| match patterns.is_empty() {
        true => (address, (refuted(), None)),
        false => {
            (address, service.explain(Lookup::Dns { address, patterns: patterns.clone() }).await)
        }
    };
    let answers = stream::iter(BTreeSet::from_iter(addresses)).map(ask);
    let answers: Vec<_> = answers.buffer_unordered(CONCURRENCY).collect().await;
    let causes =
        answers.iter().filter_map(|(address, (_, cause))| Some((address, cause.as_ref()?)));
    for (address, cause) in causes.take(MAX_DNS_FAILURES_NAMED) {
        output::warn(format_args!("{address}: {cause}"));
    }
    answers.into_iter().map(|(address, (answer, _))| (address, answer)).collect()
}

fn refuted() -> Answer {
    Answer::Dns(DnsAnswer { finding: DnsFinding::Refuted, ttl_ms: u64::MAX })
}

fn confirmed_name(dns: &Answer) -> Option<&String> {
    match dns {
        Answer::Dns(DnsAnswer { finding: DnsFinding::Confirmed(name), .. }) => Some(name),
        _ => None,
    }
}

struct Evidence {
    verifier: Verifier,
    now: Timestamp,
    lists: HashMap<String, Answer>,
}

impl Evidence {
    fn judge(&mut self, bot: &Arc<Bot>, address: IpAddr, dns: &Answer) -> Verdict {
        let answer = |lookup: &Lookup| match (lookup, confirmed_name(dns)) {
            (Lookup::Dns { patterns, .. }, Some(name))
                if !patterns.iter().any(|pattern| pattern.matches(name.as_bytes())) =>
            {
                refuted()
            }
            (Lookup::Dns { .. }, _) => dns.clone(),
            (Lookup::Ranges { url, .. }, _) if self.lists.contains_key(url) => {
                self.lists[url].clone()
            }
            _ => Answer::Failed(Failure::Service),
        };
        let (claims, peer) = (Claim::from(bot.clone()).into(), Peer::Given(address));
        let mut inquiry = Inquiry::new(self.verifier.site(), claims, peer, self.now);
        self.verifier.judge_with(&mut inquiry, &Request::default(), self.now, answer).verdict
    }

    fn finding(
        &self,
        address: IpAddr,
        dns: &Answer,
        verdicts: &[Verdict],
        claimed: bool,
    ) -> Finding {
        let proven: Vec<_> = verdicts.iter().filter_map(|it| it.bot.as_deref()).collect();
        let chosen = verdicts.iter().find(|it| claimed || it.status == Status::Verified);
        let verdict = chosen.cloned().unwrap_or_else(|| nobody(verdicts));
        Finding {
            address,
            status: verdict.status,
            proof: verdict.proof,
            bot: verdict.bot.as_ref().map(|bot| bot.id.clone()),
            category: verdict.bot.as_ref().map(|bot| bot.category),
            bots: proven.iter().map(|bot| bot.id.clone()).collect(),
            claim: verdict.claim.map(|bot| bot.id.clone()),
            reason: verdict.reasons.codes().map(Into::into),
            range: verdict.bot.and_then(|bot| self.range(&bot, address)),
            dns_name: confirmed_name(dns).cloned(),
        }
    }

    fn range(&self, bot: &Bot, address: IpAddr) -> Option<IpNet> {
        let prefixes = bot.ranges.iter().flat_map(|source| match source {
            RangeSource::Fixed(prefix) => std::slice::from_ref(prefix),
            RangeSource::List(url) => match self.lists.get(url) {
                Some(Answer::Ranges(Document { content: Some(list), .. })) => list,
                _ => &[][..],
            },
        });
        prefixes.copied().find(|prefix| prefix.contains(&address))
    }
}

/// With no claim, nothing is spoofed. The address is nobody's, unless some evidence was missing.
fn nobody(verdicts: &[Verdict]) -> Verdict {
    let mut reasons = Reasons::default();
    for gap in [Reason::RangesUnavailable, Reason::DnsUnavailable, Reason::LookupsBusy] {
        if verdicts.iter().any(|verdict| verdict.reasons.contains(gap)) {
            reasons.insert(gap);
        }
    }
    let status = if reasons.is_empty() { Status::None } else { Status::Unavailable };
    Verdict { status, reasons, ..Verdict::default() }
}

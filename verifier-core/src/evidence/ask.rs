//! One request's questions. Each is answered from held evidence if it can be, and else asked for.

use std::net::{IpAddr, Ipv4Addr};
use std::sync::Arc;
use std::time::Duration;

use ipnet::IpNet;

use super::flights::{Arrival, Landing, Subject};
use super::held::Held;
use super::protocol::{CountAnswer, CountKind, DnsFinding, Failure, Lookup};
use super::store::Evidence;
use crate::address::network_of;
use crate::catalog::{Bot, ListedSigner};
use crate::key::KeySet;
use crate::policy::TrustBands;
use crate::signature::Signer;
use crate::{Reason, Service, Timestamp};

/// Three signatures with a refetch each, a few lists, DNS, trust and a count stay far below this. It
/// ends the loop if a service never gives an answer that settles the question.
const MAX_ASKS: usize = 32;

/// Why a question has no answer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Gap {
    /// A lookup is under way.
    Pending,
    Failed(Reason),
}

impl From<Reason> for Gap {
    fn from(reason: Reason) -> Self {
        Self::Failed(reason)
    }
}

/// The lookups that one request has waited for.
#[derive(Debug)]
pub(crate) struct Waits {
    pub deadline: Timestamp,
    asked: Vec<(Subject, Arrival)>,
    /// How many had landed when the request was last judged.
    landed: usize,
}

impl Waits {
    pub fn until(deadline: Timestamp) -> Self {
        Self { deadline, asked: Vec::new(), landed: 0 }
    }

    pub fn has_news(&self) -> bool {
        self.count_landed() > self.landed
    }

    fn count_landed(&self) -> usize {
        self.asked.iter().filter(|(_, arrival)| arrival.get().is_some()).count()
    }

    fn latest(&self, subject: &Subject) -> Option<&Arrival> {
        self.asked.iter().rfind(|(asked, _)| asked == subject).map(|(_, arrival)| arrival)
    }
}

pub(crate) struct Asker<'a> {
    evidence: &'a mut Evidence,
    waits: &'a mut Waits,
    client: Option<IpAddr>,
    now: Timestamp,
}

impl<'a> Asker<'a> {
    pub fn new(
        evidence: &'a mut Evidence,
        waits: &'a mut Waits,
        client: Option<IpAddr>,
        now: Timestamp,
    ) -> Self {
        waits.landed = waits.count_landed();
        Self { evidence, waits, client, now }
    }

    /// A key set that names `key_id`.
    pub fn key_set(
        &mut self,
        signer: &Signer,
        listed: Option<&ListedSigner>,
        key_id: &str,
    ) -> Result<Arc<KeySet>, Gap> {
        let has_key = |keys: &&Arc<KeySet>| keys.named(key_id).next().is_some();
        let (now, nothing) = (self.now, Held::default());
        let (subject, held) = match listed {
            Some(ListedSigner { pinned: Some(keys), .. }) => {
                return Ok(Some(keys).filter(has_key).cloned().ok_or(Reason::KeyUnknown)?);
            }
            Some(listed) => {
                (Subject::ListedKeys(listed.index), &self.evidence.listed_keys[listed.index])
            }
            None => (
                Subject::DiscoveredKeys(signer.clone()),
                self.evidence.discovered_keys.get(signer).unwrap_or(&nothing),
            ),
        };
        let found = held.usable(now).filter(has_key).cloned();
        let lacks_key = found.is_none() && held.usable(now).is_some();
        let landing = self.waits.latest(&subject).and_then(|arrival| arrival.get());
        if lacks_key && landing == Some(&Landing::Heard { just_fetched: true }) {
            return Err(Reason::KeyUnknown.into());
        }
        let mut need = Need::of(held, now, Reason::KeysUnavailable);
        need.refetch = lacks_key && held.refetch_at <= now;
        let doubt = self.meet(subject, need)?;
        Ok(found.ok_or(doubt.unwrap_or(Reason::KeyRefreshThrottled))?)
    }

    /// A last good list still verifies a hit, but its miss proves nothing.
    pub fn list_has(&mut self, list: usize, address: IpAddr) -> Result<bool, Gap> {
        let held = &self.evidence.ranges[list];
        let hit = held.usable(self.now).map(|ranges| ranges.contains(address));
        let doubt =
            self.meet(Subject::Ranges(list), Need::of(held, self.now, Reason::RangesUnavailable))?;
        Ok(hit
            .filter(|&hit| hit || doubt.is_none())
            .ok_or(doubt.unwrap_or(Reason::RangesUnavailable))?)
    }

    /// Whether DNS is known to confirm the address, with no lookup first.
    pub fn holds_confirmation(&self, bot: &Bot, address: IpAddr) -> bool {
        let held = self.evidence.confirmed.peek(&(address, bot.dns_group));
        held.is_some_and(|held| !held.must_ask(self.now) && held.usable(self.now).is_some())
    }

    pub fn dns(&mut self, bot: &Bot, address: IpAddr) -> Result<DnsFinding, Gap> {
        let (key, nothing) = ((address, bot.dns_group), Held::default());
        let Evidence { confirmed, unconfirmed, .. } = &mut *self.evidence;
        let held = confirmed.get(&key).or_else(|| unconfirmed.get(&key)).unwrap_or(&nothing);
        let (finding, need) =
            (held.usable(self.now).cloned(), Need::of(held, self.now, Reason::DnsUnavailable));
        let doubt = self.meet(Subject::Dns(key.0, key.1), need)?;
        Ok(finding.ok_or(doubt.unwrap_or(Reason::DnsUnavailable))?)
    }

    /// `None` if there is no service to have any.
    pub fn trust_bands(&mut self) -> Result<Option<Arc<TrustBands>>, Gap> {
        let held = &self.evidence.trust;
        let bands = held.usable(self.now).cloned();
        match self.meet(Subject::Trust, Need::of(held, self.now, Reason::ServiceUnavailable))? {
            Some(reason) if bands.is_none() && reason != Reason::NoService => Err(reason.into()),
            _ => Ok(bands),
        }
    }

    /// Counts this request, once however often it is judged.
    pub fn count(
        &mut self,
        key: String,
        limit: u32,
        window: Duration,
        kind: CountKind,
    ) -> Result<CountAnswer, Gap> {
        let unavailable = Gap::Failed(Reason::CounterUnavailable);
        let asked = self
            .waits
            .asked
            .iter()
            .find(|(subject, _)| matches!(subject, Subject::Count(asked, _) if *asked == kind));
        match asked.map(|(_, arrival)| arrival.get()) {
            Some(Some(Landing::Counted(count))) => return Ok(*count),
            Some(None) if self.now < self.waits.deadline => return Err(Gap::Pending),
            Some(_) => return Err(unavailable),
            None => {}
        }
        let evidence = &mut *self.evidence;
        if let Some(until) = evidence.spent.get(&key).filter(|&&until| self.now < until) {
            return Ok(CountAnswer::Exceeded {
                retry_in_ms: until.as_millis() - self.now.as_millis(),
            });
        }
        // A request that has run out of time still spends a limit, or a bot could dodge one by naming
        // a slow signer. It spends no signature, which is sent again after the 503.
        let is_late = self.waits.deadline <= self.now;
        if evidence.service == Service::Absent
            || self.now < evidence.counts_resume_at[kind as usize]
            || (is_late && kind == CountKind::SingleUse)
        {
            return Err(unavailable);
        }
        let subject = evidence.flights.new_count(kind);
        let lookup = || Lookup::Count { key, limit, window_ms: window.as_millis() as u64, kind };
        let arrival = evidence.flights.board(&subject, None, lookup).ok_or(unavailable)?;
        self.waits.asked.push((subject, arrival));
        Err(if is_late { unavailable } else { Gap::Pending })
    }

    /// Makes the lookup that `need` calls for. Returns the reason, if any, why the held copy could
    /// not be checked. The only error is [`Gap::Pending`].
    fn meet(&mut self, subject: Subject, need: Need) -> Result<Option<Reason>, Gap> {
        let reason = |failure| match failure {
            Failure::Service => Reason::ServiceUnavailable,
            Failure::Source => need.source_failed,
            Failure::Timeout => Reason::LookupTimeout,
            Failure::Busy => Reason::LookupsBusy,
        };
        if !need.ask && !need.refetch {
            if need.refresh {
                self.evidence.board(&subject, self.payer(&subject), false);
            }
            return Ok(need.failure.map(reason));
        }
        match self.waits.latest(&subject).map(|arrival| arrival.get()) {
            _ if self.evidence.service == Service::Absent => return Ok(Some(Reason::NoService)),
            Some(Some(&Landing::Failed(failure))) => return Ok(Some(reason(failure))),
            _ if self.waits.deadline <= self.now => return Ok(Some(Reason::LookupTimeout)),
            Some(None) => return Err(Gap::Pending),
            _ if self.waits.asked.len() >= MAX_ASKS => return Ok(Some(Reason::ServiceUnavailable)),
            _ => {}
        }
        let has_share = need.ask || self.evidence.flights.admit_guess(&subject, self.network());
        let payer = self.payer(&subject);
        let arrival = has_share.then(|| self.evidence.board(&subject, payer, need.refetch));
        let Some(arrival) = arrival.flatten() else {
            return Ok(Some(Reason::LookupsBusy));
        };
        self.waits.asked.push((subject, arrival));
        Err(Gap::Pending)
    }

    fn payer(&self, subject: &Subject) -> Option<IpNet> {
        matches!(subject, Subject::DiscoveredKeys(_) | Subject::Dns(..)).then(|| self.network())
    }

    /// Clients without an address share one budget.
    fn network(&self) -> IpNet {
        network_of(self.client.unwrap_or(Ipv4Addr::UNSPECIFIED.into()))
    }
}

/// What a held copy calls for before it is used.
#[derive(Clone, Copy)]
struct Need {
    /// A lookup that the request waits for.
    ask: bool,
    /// The same, and the service must fetch again.
    refetch: bool,
    /// A lookup in the background.
    refresh: bool,
    failure: Option<Failure>,
    source_failed: Reason,
}

impl Need {
    fn of<T>(held: &Held<T>, now: Timestamp, source_failed: Reason) -> Self {
        let (ask, refresh) = (held.must_ask(now), held.wants_refresh(now));
        Self { ask, refetch: false, refresh, failure: held.failure, source_failed }
    }
}

//! Lookups under way: one for each subject however many requests want it, and only so many at once.

use std::net::IpAddr;
use std::sync::{Arc, OnceLock};

use hashbrown::HashMap;
use ipnet::IpNet;

use super::protocol::{CountAnswer, CountKind, Failure, Lookup};
use crate::signature::Signer;

/// What strangers can cause. With the cap on counts, this keeps 21 workers' callouts under the circuit
/// breakers in `envoy.yaml`, so that there is room for listed keys and lists.
const MAX_STRANGER_FLIGHTS: usize = 256;
const MAX_STRANGER_FLIGHTS_PER_NETWORK: usize = 32;
/// Requests waiting for strangers' lookups, and for any one other lookup.
const MAX_WAITING: usize = 4096;
const MAX_WAITING_PER_NETWORK: usize = 512;
/// Counts are answered in a millisecond, so this many are under way only if the store hangs.
const MAX_COUNT_FLIGHTS: usize = 512;

/// What a lookup is about.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) enum Subject {
    /// By place in the catalog's signers.
    ListedKeys(usize),
    DiscoveredKeys(Signer),
    /// By place in the catalog's lists.
    Ranges(usize),
    /// An address, and the index of the bot whose patterns apply.
    Dns(IpAddr, usize),
    Trust,
    /// No two counts are the same lookup.
    Count(CountKind, u64),
}

/// Names a lookup under way. Its answer, or its failure, must be given back with it.
#[derive(Debug)]
pub struct Ticket(pub(super) Subject);

/// How a lookup ended. The evidence itself goes to the store.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Landing {
    Heard { just_fetched: bool },
    Counted(CountAnswer),
    Failed(Failure),
}

/// Shared between a lookup and the requests that wait for it.
pub(super) type Arrival = Arc<OnceLock<Landing>>;

pub(super) struct Flight {
    pub lookup: Lookup,
    pub arrival: Arrival,
    /// The network that pays, for a stranger's lookup.
    payer: Option<IpNet>,
    /// How many requests from each network have joined it with an unknown key id.
    guesses: HashMap<IpNet, usize>,
}

impl Flight {
    fn waiting(&self) -> usize {
        Arc::strong_count(&self.arrival) - 1
    }
}

#[derive(Default)]
pub(super) struct Flights {
    under_way: HashMap<Subject, Flight>,
    unsent: Vec<Subject>,
    counts: usize,
    next_count: u64,
}

impl Flights {
    pub fn new_count(&mut self, kind: CountKind) -> Subject {
        self.next_count += 1;
        Subject::Count(kind, self.next_count)
    }

    /// Joins the lookup for `subject`, or starts it. `None` if a cap is reached.
    pub fn board(
        &mut self,
        subject: &Subject,
        payer: Option<IpNet>,
        lookup: impl FnOnce() -> Lookup,
    ) -> Option<Arrival> {
        let flight = self.under_way.get(subject);
        if payer.is_some() && !self.has_room_for(payer, flight.is_none()) {
            return None;
        }
        if let Some(flight) = flight {
            return (flight.waiting() < MAX_WAITING).then(|| flight.arrival.clone());
        }
        if let Subject::Count(..) = subject {
            self.counts = Some(self.counts + 1).filter(|&counts| counts <= MAX_COUNT_FLIGHTS)?;
        }
        let arrival = Arrival::default();
        let flight =
            Flight { lookup: lookup(), arrival: arrival.clone(), payer, guesses: HashMap::new() };
        self.under_way.insert(subject.clone(), flight);
        self.unsent.push(subject.clone());
        Some(arrival)
    }

    /// Counts a request that would wait only because its key id is unknown. False once its network has
    /// had its share of the lookup's places.
    pub fn admit_guess(&mut self, subject: &Subject, network: IpNet) -> bool {
        self.under_way.get_mut(subject).is_none_or(|Flight { guesses, .. }| {
            guesses.len() < MAX_WAITING && {
                let count = guesses.entry(network).or_default();
                *count += 1;
                *count <= MAX_WAITING_PER_NETWORK
            }
        })
    }

    fn has_room_for(&self, payer: Option<IpNet>, is_new: bool) -> bool {
        let is_within = |pays: &dyn Fn(&Flight) -> bool, max_flights, max_waiting| {
            let paid = self.under_way.values().filter(|flight| pays(flight));
            let (flights, waiting) =
                paid.fold((0, 0), |(n, w), flight| (n + 1, w + flight.waiting()));
            flights + usize::from(is_new) <= max_flights && waiting < max_waiting
        };
        is_within(
            &|it| it.payer == payer,
            MAX_STRANGER_FLIGHTS_PER_NETWORK,
            MAX_WAITING_PER_NETWORK,
        ) && is_within(&|it| it.payer.is_some(), MAX_STRANGER_FLIGHTS, MAX_WAITING)
    }

    pub fn has_unsent(&self) -> bool {
        !self.unsent.is_empty()
    }

    pub fn take_unsent(&mut self) -> Vec<(Ticket, Lookup)> {
        let with_lookup = |subject| {
            let lookup = self.under_way.get(&subject)?.lookup.clone();
            Some((Ticket(subject), lookup))
        };
        self.unsent.drain(..).filter_map(with_lookup).collect()
    }

    pub fn remove(&mut self, subject: &Subject) -> Option<Flight> {
        let flight = self.under_way.remove(subject)?;
        self.counts -= usize::from(matches!(subject, Subject::Count(..)));
        Some(flight)
    }
}

//! Key sets and range lists: one fetch for all who ask, and a copy that outlasts failures.
//!
//! Listed sources are refreshed in the background, and nothing evicts them. Discovered ones are
//! fetched only when asked for, within the strangers' bounds.

mod caching;
mod content;
mod disk;
mod download;
mod life;

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use botauth_core::Timestamp;
use botauth_core::evidence::protocol::Document;
use ipnet::IpNet;
use parking_lot::Mutex;
use tokio::sync::{Semaphore, SetOnce};

pub(crate) use content::{Content, Kind, SourceId, hash_of};
pub(crate) use disk::CacheDir;
use disk::Saved;
use download::download;
use life::{Edition, Life, Plan};

use crate::log::{Throttle, throttled};
use crate::metrics::{Metrics, Report};
use crate::service::Fault;
use crate::strangers::{Budget, FairCache, Permit, Room};
use crate::{Network, now};

/// Over ten times the catalog.
const MAX_LISTED: usize = 2048;
/// The whole catalog at once. More wait their turn.
const MAX_LISTED_FETCHES: usize = 128;
/// Fewer than a hundred signers are known to exist, and one network runs a few.
const DISCOVERED: Room = Room { total: 512, share: 32 };
const DISCOVERED_FETCHES: Room = Room { total: 128, share: 16 };
/// How long an expired copy is held back for its refresh: well within the default `timeout_ms`.
const REVALIDATE_PATIENCE: Duration = Duration::from_millis(900);
/// Askers wait for the cache file, so that what they were told survives a crash, but not for long.
const DISK_PATIENCE: Duration = Duration::from_millis(250);

/// How long the service keeps a key set that has just come with these headers.
pub fn key_set_lifetime(headers: &reqwest::header::HeaderMap) -> Duration {
    life::keys_lifetime(&caching::Caching::of(headers, now()))
}

pub(crate) struct Ask {
    pub id: SourceId,
    pub held: Option<u64>,
    pub refetch: bool,
    /// The network that pays for a discovered source.
    pub payer: Option<IpNet>,
}

/// The copy, and why the latest fetch failed if it did.
pub(crate) type Served = (Document<Arc<Content>>, Option<String>);

/// Set when a fetch ends, to whether it succeeded.
type Flight = Arc<SetOnce<bool>>;

pub(crate) struct Sources {
    network: Network,
    metrics: Metrics,
    disk: Option<Arc<CacheDir>>,
    listed: Mutex<HashMap<SourceId, Arc<Source>>>,
    listed_fetches: Semaphore,
    discovered: Mutex<FairCache<SourceId, Arc<Source>>>,
    discovered_fetches: Budget,
    discovered_failures: Throttle,
}

struct Source {
    id: SourceId,
    listed: bool,
    state: Mutex<State>,
    failures: Throttle,
}

#[derive(Default)]
struct State {
    life: Life,
    flight: Option<Flight>,
    /// How the latest fetch ended, as a word for metrics.
    result: Option<&'static str>,
}

impl Source {
    fn new(id: &SourceId, listed: bool, now: Timestamp) -> Arc<Self> {
        let mut state = State::default();
        state.life.asked(now);
        Arc::new(Self {
            id: id.clone(),
            listed,
            state: state.into(),
            failures: Throttle::default(),
        })
    }

    fn report(&self, report: &Report, now: Timestamp) {
        let (State { life, result, .. }, url) = (&*self.state.lock(), self.id.to_string());
        let labels @ [kind, url] = [("kind", self.id.kind.into()), ("url", url.as_str())];
        report.source_up.set(&labels, life.failure().is_none().into());
        if let Some(result) = result {
            report.source_last_fetch.set(&[kind, url, ("result", result)], 1);
        }
        if let Some(edition) = life.edition() {
            report.source_age.set(&labels, now.since(edition.fetched_at).as_secs());
            report.source_usable.set(&labels, edition.usable_until().since(now).as_secs());
        }
    }
}

impl Sources {
    pub fn new(network: Network, metrics: Metrics, disk: Option<CacheDir>) -> Self {
        let restore = |Saved { id, edition, asked_at }| {
            let source = Source::new(&id, true, asked_at);
            source.state.lock().life.succeeded(edition, fastrand::f64());
            (id, source)
        };
        let saved = disk.iter().flat_map(|disk| disk.load(now())).take(MAX_LISTED);
        let listed = Mutex::new(saved.map(restore).collect());
        Self {
            network,
            metrics,
            disk: disk.map(Arc::new),
            listed,
            listed_fetches: Semaphore::new(MAX_LISTED_FETCHES),
            discovered: Mutex::new(FairCache::new(DISCOVERED)),
            discovered_fetches: Budget::new(DISCOVERED_FETCHES),
            discovered_failures: Throttle::default(),
        }
    }

    pub async fn answer(self: &Arc<Self>, ask: Ask) -> Result<Served, Fault> {
        let (source, permit) = self.find(&ask)?;
        let just_fetched = match self.board(&source, &ask, permit)? {
            Some((Plan::Fetch | Plan::Refetch, flight)) => *flight.wait().await,
            Some((Plan::Revalidate, flight)) => {
                tokio::time::timeout(REVALIDATE_PATIENCE, flight.wait()).await == Ok(&true)
            }
            _ => false,
        };
        let life = &source.state.lock().life;
        let failure = life.failure().map(str::to_owned);
        match life.document(ask.held, just_fetched, now()) {
            Some(document) => Ok((document, failure)),
            None => Err(Fault::source(failure.unwrap_or_else(|| "the copy is too old".into()))),
        }
    }

    /// Starts the refreshes that are due, and drops the sources that nobody asks for any more.
    pub fn tend(self: &Arc<Self>, now: Timestamp) {
        self.listed.lock().retain(|_, source| {
            let state = &mut *source.state.lock();
            let is_wanted = !state.life.is_forgotten(now);
            if is_wanted && state.flight.is_none() && state.life.is_due(now) {
                state.flight = Some(self.launch(source, None));
            }
            if !is_wanted && let Some(disk) = self.disk.clone() {
                let id = source.id.clone();
                tokio::task::spawn_blocking(move || disk.remove(&id));
            }
            is_wanted
        });
    }

    pub fn report(&self, report: &Report) {
        let listed: Vec<_> = self.listed.lock().values().cloned().collect();
        report.cache("listed", listed.len());
        report.cache("discovered", self.discovered.lock().len());
        report.work("discovered_fetches", self.discovered_fetches.in_use());
        listed.iter().for_each(|source| source.report(report, now()));
    }

    /// A new discovered source comes with the permit for its first fetch, so that a lookup that is
    /// refused evicts nothing.
    fn find(&self, Ask { id, payer, .. }: &Ask) -> Result<(Arc<Source>, Option<Permit>), Fault> {
        let Some(payer) = *payer else {
            let mut listed = self.listed.lock();
            if listed.len() >= MAX_LISTED && !listed.contains_key(id) {
                return Err(Fault::busy("too many listed sources are in use"));
            }
            let source = listed.entry(id.clone()).or_insert_with(|| Source::new(id, true, now()));
            return Ok((source.clone(), None));
        };
        let mut discovered = self.discovered.lock();
        if let Some(source) = discovered.get(id) {
            return Ok((source.clone(), None));
        }
        let (permit, source) = (self.permit(payer)?, Source::new(id, false, now()));
        discovered.put(payer, id.clone(), source.clone());
        Ok((source, Some(permit)))
    }

    fn permit(&self, payer: IpNet) -> Result<Permit, Fault> {
        let permit = self.discovered_fetches.take(payer);
        permit.ok_or_else(|| Fault::busy("too many discovered signers are being fetched"))
    }

    /// Joins or starts the fetch that a lookup calls for.
    fn board(
        self: &Arc<Self>,
        source: &Arc<Source>,
        ask: &Ask,
        permit: Option<Permit>,
    ) -> Result<Option<(Plan, Flight)>, Fault> {
        let (State { life, flight, .. }, now) = (&mut *source.state.lock(), now());
        life.asked(now);
        let plan = life.plan(ask.refetch, flight.is_some(), now);
        if plan != Plan::Answer && flight.is_none() {
            let permit = permit.map(Ok).or_else(|| ask.payer.map(|payer| self.permit(payer)));
            match permit.transpose() {
                Ok(permit) => *flight = Some(self.launch(source, permit)),
                Err(_) if plan == Plan::Refresh => return Ok(None),
                Err(busy) => return Err(busy),
            }
            life.started(plan, now);
        }
        Ok(flight.clone().map(|flight| (plan, flight)))
    }

    /// The fetch is a task of its own, so it goes on when its askers leave.
    fn launch(self: &Arc<Self>, source: &Arc<Source>, permit: Option<Permit>) -> Flight {
        let flight = Flight::default();
        let (this, source, landing) = (self.clone(), source.clone(), flight.clone());
        tokio::spawn(async move {
            let succeeded = this.fetch(&source).await;
            drop(permit);
            let _ = landing.set(succeeded);
        });
        flight
    }

    async fn fetch(&self, source: &Source) -> bool {
        let Source { id, listed, state, .. } = source;
        let (scope, failures, _turn) = match listed {
            true => ("listed", &source.failures, self.listed_fetches.acquire().await.ok()),
            false => ("discovered", &self.discovered_failures, None),
        };
        let (held, was_failing) = {
            let life = &state.lock().life;
            (life.edition().cloned(), life.failure().is_some())
        };
        let outcome = download(&self.network, id, *listed, held).await;
        let (result, url) =
            (outcome.as_ref().map_or_else(|it| it.result, |it| it.0), id.to_string());
        self.metrics.fetches.add([id.kind.into(), scope, result]);
        match &outcome {
            Ok(_) if was_failing && *listed => tracing::info!(url, "a source is back"),
            Ok(_) => tracing::debug!(url, result, "fetched"),
            Err(setback) => throttled!(
                failures,
                url,
                scope,
                cause = setback.cause,
                "a fetch failed, and any last good copy serves meanwhile; if this goes on, check \
                 that this host can reach the URL"
            ),
        }
        if let Ok((_, edition)) = &outcome {
            self.save(source, edition).await;
        }
        let State { life, flight, result: latest } = &mut *state.lock();
        (*flight, *latest) = (None, Some(result));
        match outcome {
            Ok((_, edition)) => life.succeeded(edition, fastrand::f64()),
            Err(it) => life.failed(it.cause, it.retry_after, fastrand::f64(), now()),
        }
        life.failure().is_none()
    }

    async fn save(&self, source: &Source, edition: &Edition) {
        let Some(disk) = self.disk.clone().filter(|_| source.listed) else { return };
        let asked_at = source.state.lock().life.asked_at();
        let saved = Saved { id: source.id.clone(), edition: edition.clone(), asked_at };
        let saving = tokio::task::spawn_blocking(move || disk.save(saved));
        let _ = tokio::time::timeout(DISK_PATIENCE, saving).await;
    }
}

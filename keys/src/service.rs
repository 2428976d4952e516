//! Answers the core's lookups.

use std::io;
use std::path::PathBuf;
use std::sync::{Arc, Once};
use std::time::Duration;

use botauth_core::address::{RangeSource, network_of};
use botauth_core::evidence::protocol::{
    Answer, CountAnswer, DnsFinding, Document, Failure, Freshness, Lookup,
};
use botauth_core::signature::Signer;

use crate::counter::{Count, Counters, Valkey, name_of};
use crate::log::{Throttle, throttled};
use crate::metrics::Metrics;
use crate::reverse::ReverseDns;
use crate::source::{Ask, CacheDir, Content, Kind, SourceId, Sources};
use crate::trust::Trust;
use crate::{Network, now};

/// As fine as the shortest backoff.
pub(crate) const TICK: Duration = Duration::from_secs(1);

/// Why a lookup has no answer.
#[derive(Clone, Debug)]
pub(crate) struct Fault {
    failure: Failure,
    cause: String,
}

impl Fault {
    pub fn source(cause: String) -> Self {
        Self { failure: Failure::Source, cause }
    }

    pub fn busy(cause: &str) -> Self {
        Self { failure: Failure::Busy, cause: cause.into() }
    }
}

pub(crate) fn millis(duration: Duration) -> u64 {
    duration.as_millis().try_into().unwrap_or(u64::MAX)
}

/// Not `Debug`, since the URL may hold a password.
#[derive(Clone, Default)]
pub struct ServiceOptions {
    /// Keeps the last good copy of each listed source across restarts.
    pub cache_dir: Option<PathBuf>,
    /// The URL of a Valkey or Redis that holds the counters.
    pub redis: Option<String>,
    /// A trust file, which is reread as it changes.
    pub trust: Option<PathBuf>,
}

#[derive(Debug, thiserror::Error)]
pub enum ServiceError {
    #[error("cannot write in --cache-dir {0:?}")]
    CacheDir(PathBuf, #[source] io::Error),
    #[error(
        "--redis must be redis://[[USER]:PASSWORD@]HOST[:PORT][/DB], or rediss:// for TLS, with any punctuation in the password percent-encoded"
    )]
    RedisUrl,
}

/// Cheap to clone. Its background work ends with the last clone.
#[derive(Clone)]
pub struct Service(Arc<Parts>);

struct Parts {
    network: Network,
    metrics: Metrics,
    sources: Arc<Sources>,
    reverse: Arc<ReverseDns>,
    counters: Counters,
    trust: Arc<Trust>,
    tending: Once,
    refusals: Throttle,
}

impl Service {
    /// One that keeps everything in memory, and has no trust bands.
    pub fn new(network: Network) -> Self {
        Self::of(network, None, Counters::in_memory(), Trust::follow(None))
    }

    /// Call it within a Tokio runtime. It waits for nothing on the network.
    pub fn start(network: Network, options: ServiceOptions) -> Result<Self, ServiceError> {
        let open =
            |path: PathBuf| CacheDir::open(&path).map_err(|it| ServiceError::CacheDir(path, it));
        let disk = options.cache_dir.map(open).transpose()?;
        let counters = match options.redis {
            Some(url) => Counters::Shared(Valkey::open(&url, &network)?),
            None => Counters::in_memory(),
        };
        let service = Self::of(network, disk, counters, Trust::follow(options.trust));
        service.keep_tending();
        Ok(service)
    }

    fn of(network: Network, disk: Option<CacheDir>, counters: Counters, trust: Arc<Trust>) -> Self {
        let metrics = Metrics::new();
        Self(Arc::new(Parts {
            sources: Arc::new(Sources::new(network.clone(), metrics.clone(), disk)),
            reverse: Arc::new(ReverseDns::new(network.clone(), metrics.clone())),
            counters,
            trust,
            tending: Once::new(),
            refusals: Throttle::default(),
            network,
            metrics,
        }))
    }

    pub fn network(&self) -> &Network {
        &self.0.network
    }

    pub(crate) fn metrics(&self) -> &Metrics {
        &self.0.metrics
    }

    /// The text of `/metrics`.
    pub fn report(&self) -> String {
        let Parts { metrics, sources, reverse, counters, trust, .. } = &*self.0;
        let report = metrics.report();
        sources.report(&report);
        reverse.report(&report);
        counters.report(&report);
        report.up.set(&[("part", "trust_file")], trust.is_ok().into());
        report.text()
    }

    /// Dropping the future stops no fetch or query that it has started.
    pub async fn answer(&self, lookup: Lookup) -> Answer {
        self.explain(lookup).await.0
    }

    /// The answer, and in words the cause of a failure or of a last good copy.
    pub async fn explain(&self, lookup: Lookup) -> (Answer, Option<String>) {
        self.keep_tending();
        let kind = kind_of(&lookup);
        let (answer, cause) = self.look_up(lookup).await.unwrap_or_else(|fault| {
            if fault.failure == Failure::Busy {
                throttled!(
                    self.0.refusals,
                    kind,
                    cause = fault.cause,
                    "a lookup was refused at a limit; look for a flood of new addresses or signers"
                );
            }
            (Answer::Failed(fault.failure), Some(fault.cause))
        });
        self.0.metrics.lookups.add([kind, result_of(&answer)]);
        (answer, cause)
    }

    async fn look_up(&self, lookup: Lookup) -> Result<(Answer, Option<String>), Fault> {
        let not_a_url = || Fault::source("the source is not a usable https:// URL".into());
        let answer = match lookup {
            Lookup::Keys { url, held, refetch, discovered_by } => {
                let url = Signer::parse(&url).ok_or_else(not_a_url)?.to_string();
                let payer = discovered_by.map(|network| network_of(network.addr()));
                let id = SourceId { kind: Kind::Keys, url };
                return self.published(Ask { id, held, refetch, payer }).await;
            }
            Lookup::Ranges { url, held } => {
                let Ok(RangeSource::List(url)) = url.try_into() else { return Err(not_a_url()) };
                let id = SourceId { kind: Kind::Ranges, url };
                return self.published(Ask { id, held, refetch: false, payer: None }).await;
            }
            Lookup::Dns { address, patterns } => {
                Answer::Dns(self.0.reverse.answer((address.to_canonical(), patterns)).await?)
            }
            Lookup::Trust { held } => Answer::Trust(self.0.trust.answer(held)?),
            Lookup::Count { key, limit, window_ms, kind } => Answer::Count(
                self.0.counters.count(Count::new(kind, &key, limit, window_ms)).await?,
            ),
        };
        Ok((answer, None))
    }

    async fn published(&self, ask: Ask) -> Result<(Answer, Option<String>), Fault> {
        let kind = ask.id.kind;
        let (document, cause) = self.0.sources.answer(ask).await?;
        let answer = match (document.content.as_deref(), kind) {
            (Some(Content::Keys(keys)), _) => Answer::Keys(holding(&document, Some(keys))),
            (Some(Content::Ranges(list)), _) => Answer::Ranges(holding(&document, Some(list))),
            (None, Kind::Keys) => Answer::Keys(holding(&document, None)),
            (None, Kind::Ranges) => Answer::Ranges(holding(&document, None)),
        };
        Ok((answer, cause))
    }

    fn keep_tending(&self) {
        self.0.tending.call_once(|| {
            let parts = Arc::downgrade(&self.0);
            tokio::spawn(async move {
                while let Some(()) = parts.upgrade().map(|parts| parts.sources.tend(now())) {
                    tokio::time::sleep(TICK).await;
                }
            });
        });
    }
}

fn holding<A, T: Clone>(document: &Document<A>, content: Option<&T>) -> Document<T> {
    let Document { version, freshness, usable_for_ms, refetch_in_ms, .. } = *document;
    Document { version, content: content.cloned(), freshness, usable_for_ms, refetch_in_ms }
}

fn kind_of(lookup: &Lookup) -> &'static str {
    match lookup {
        Lookup::Keys { .. } => "keys",
        Lookup::Ranges { .. } => "ranges",
        Lookup::Dns { .. } => "dns",
        Lookup::Trust { .. } => "trust",
        Lookup::Count { kind, .. } => name_of(*kind),
    }
}

fn result_of(answer: &Answer) -> &'static str {
    match answer {
        Answer::Keys(Document { freshness, .. })
        | Answer::Ranges(Document { freshness, .. })
        | Answer::Trust(Document { freshness, .. }) => match freshness {
            Freshness::JustFetched => "fetched",
            Freshness::Cached => "cached",
            Freshness::LastGood => "last_good",
        },
        Answer::Dns(answer) if answer.finding == DnsFinding::Refuted => "refuted",
        Answer::Dns(_) => "confirmed",
        Answer::Count(CountAnswer::Within) => "within",
        Answer::Count(CountAnswer::Exceeded { .. }) => "exceeded",
        Answer::Failed(Failure::Busy) => "busy",
        Answer::Failed(_) => "failed",
    }
}

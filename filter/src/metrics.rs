//! Envoy counters. They have no labels and can never be deleted, so every name comes from the
//! catalog, the config or this code, and none from a request.

use botauth_core::catalog::Catalog;
use botauth_core::{Decision, Proof, Reason, Status};
use proxy_wasm::hostcalls;
use proxy_wasm::types::MetricType;
use strum::VariantArray;

/// Counts are added up here and handed to Envoy in batches, which spares each request four host calls.
#[derive(Clone, Copy, Default)]
struct Counter {
    id: Option<u32>,
    unsent: i64,
}

impl Counter {
    fn flush(&mut self, name: impl FnOnce() -> String) {
        let define = || {
            let name = format!("botauth.{}", name()).replace('-', "_");
            hostcalls::define_metric(MetricType::Counter, &name).ok()
        };
        self.id = self.id.or_else(define);
        if let (Some(id), unsent @ 1..) = (self.id, std::mem::take(&mut self.unsent)) {
            let _ = hostcalls::increment_metric(id, unsent);
        }
    }
}

pub struct Metrics {
    memory: Option<u32>,
    requests: Counter,
    service_failures: Counter,
    statuses: [Counter; Status::VARIANTS.len()],
    proofs: [Counter; Proof::VARIANTS.len()],
    reasons: [Counter; Reason::ALL.len()],
    actions: [Counter; Decision::ACTION_NAMES.len()],
    /// By bot and status.
    bots: Vec<[Counter; Status::VARIANTS.len()]>,
}

impl Metrics {
    pub fn new(catalog: &Catalog) -> Self {
        let mut metrics = Self {
            memory: hostcalls::define_metric(MetricType::Gauge, "botauth.memory_bytes").ok(),
            requests: Counter::default(),
            service_failures: Counter::default(),
            statuses: Default::default(),
            proofs: Default::default(),
            reasons: [Counter::default(); _],
            actions: Default::default(),
            bots: vec![Default::default(); catalog.bots().len()],
        };
        metrics.flush(catalog);
        metrics
    }

    pub fn count_request(&mut self) {
        self.requests.unsent += 1;
    }

    pub fn count_service_failure(&mut self) {
        self.service_failures.unsent += 1;
    }

    pub fn count_decision(&mut self, decision: &Decision) {
        let verdict = &decision.verdict;
        self.statuses[verdict.status as usize].unsent += 1;
        self.actions[decision.action_index()].unsent += 1;
        if let Some(proof) = verdict.proof {
            self.proofs[proof as usize].unsent += 1;
        }
        for reason in verdict.reasons.iter() {
            self.reasons[reason as usize].unsent += 1;
        }
        let bot = if verdict.status == Status::Verified { &verdict.bot } else { &verdict.claim };
        if let Some(bot) = bot {
            self.bots[bot.index][verdict.status as usize].unsent += 1;
        }
    }

    pub fn flush(&mut self, catalog: &Catalog) {
        // Workers share the gauge, and Wasm memory never shrinks, so it shows the largest worker's.
        if let Some(gauge) = self.memory
            && hostcalls::get_metric(gauge).is_ok_and(|largest| largest < memory_bytes())
        {
            let _ = hostcalls::record_metric(gauge, memory_bytes());
        }
        self.requests.flush(|| "requests".into());
        self.service_failures.flush(|| "service_failures".into());
        flush_all(&mut self.statuses, Status::VARIANTS, || "status".into());
        flush_all(&mut self.proofs, Proof::VARIANTS, || "proof".into());
        flush_all(&mut self.reasons, Reason::ALL, || "reason".into());
        flush_all(&mut self.actions, &Decision::ACTION_NAMES, || "action".into());
        // Most bots never visit, so a bot's counters appear, all together, on its first request.
        for (counters, bot) in self.bots.iter_mut().zip(catalog.bots()) {
            if counters.iter().any(|counter| counter.unsent > 0) {
                let statuses = &Status::VARIANTS[..Status::None as usize];
                flush_all(counters, statuses, || format!("bot.{}", bot.id.replace('.', "_")));
            }
        }
    }
}

fn memory_bytes() -> u64 {
    const PAGE_BYTES: u64 = 64 << 10;
    let pages = cfg_select! {
        target_arch = "wasm32" => { core::arch::wasm32::memory_size::<0>() }
        _ => { 0_usize }
    };
    pages as u64 * PAGE_BYTES
}

fn flush_all(
    counters: &mut [Counter],
    names: &[impl std::fmt::Display],
    group: impl Fn() -> String,
) {
    for (counter, name) in counters.iter_mut().zip(names) {
        counter.flush(|| format!("{}.{name}", group()));
    }
}

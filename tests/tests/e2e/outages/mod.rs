//! Outages, crowds, replicas and reloads, through Envoy on two workers.

mod crowd;
mod gate;
mod metrics;
mod reload;
mod replicas;
mod rotation;
mod service;
mod sources;

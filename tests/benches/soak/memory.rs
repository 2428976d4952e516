//! Memory must be flat once the caches are full.

use std::{fmt, fs};

use anyhow::{Context, Result, ensure};
use botauth_tests::{Envoy, Process, Service};

/// Room for an allocator to settle. Over the rounds that are judged, it is seven bytes a request.
const MAX_GROWTH_MIB: f64 = 4.0;
const MIB: f64 = (1 << 20) as f64;

/// In MiB, in the order of [`PARTS`].
pub struct Usage([f64; 3]);

const PARTS: [&str; 3] = ["the largest worker's Wasm memory", "Envoy's RSS", "the service's RSS"];

impl Usage {
    pub const HEADING: &str = "  Wasm MiB  Envoy MiB  Service MiB";

    pub fn of(envoy: &Envoy, service: &Service) -> Result<Self> {
        let wasm = envoy.stat("wasmcustom.botauth.memory_bytes")?;
        let bytes = [wasm, resident_bytes(&envoy.process)?, resident_bytes(&service.process)?];
        Ok(Self(bytes.map(|bytes| bytes as f64 / MIB)))
    }
}

impl fmt::Display for Usage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [wasm, envoy, service] = self.0;
        write!(f, "{wasm:>10.1} {envoy:>10.1} {service:>12.1}")
    }
}

/// The first is from the end of the warm-up.
pub fn ensure_flat(usages: &[Usage]) -> Result<()> {
    for (index, part) in PARTS.iter().enumerate() {
        let warm = usages[0].0[index];
        let peak = usages.iter().map(|usage| usage.0[index]).fold(warm, f64::max);
        ensure!(peak - warm <= MAX_GROWTH_MIB, "{part} grew from {warm:.1} to {peak:.1} MiB");
    }
    println!("\nMemory is flat after the warm-up.");
    Ok(())
}

fn resident_bytes(process: &Process) -> Result<u64> {
    let status = fs::read_to_string(format!("/proc/{}/status", process.pid()))?;
    let line = status.lines().find_map(|line| line.strip_prefix("VmRSS:"));
    let kib = line.context("the process has ended")?.trim_end_matches("kB").trim();
    Ok(kib.parse::<u64>()? << 10)
}

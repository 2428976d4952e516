//! What botauth costs, beside its peers, in one run. `make bench PARTS="envoy native"` runs some
//! parts only. A wrong verdict fails the run; a missed target is reported.

mod cases;
mod cold;
mod envoy;
mod forward_auth;
mod load;
mod memory;
mod native;
mod world;

use anyhow::{Result, ensure};

type Part = (&'static str, fn() -> Result<()>);

const PARTS: [Part; 5] = [
    ("envoy", envoy::run),
    ("native", native::run),
    ("auth", forward_auth::run),
    ("cold", cold::run),
    ("memory", memory::run),
];

fn main() -> Result<()> {
    // Cargo passes `--bench`.
    let chosen: Vec<_> = std::env::args().skip(1).filter(|arg| !arg.starts_with('-')).collect();
    let names = PARTS.map(|(name, _)| name);
    ensure!(chosen.iter().all(|part| names.contains(&part.as_str())), "the parts are {names:?}");
    for (name, run) in PARTS {
        if chosen.is_empty() || chosen.iter().any(|part| part == name) {
            run()?;
            println!();
        }
    }
    Ok(())
}

fn holds(value: f64, limit: f64) -> &'static str {
    if value <= limit { "holds" } else { "MISSED" }
}

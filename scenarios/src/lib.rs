//! The scenario format, the built-in cases and their offline runner. docs/scenarios.md has the format.
//!
//! ```
//! let file = b"cases: [{name: An impostor, fake: googlebot, expect: spoofed}]";
//! for case in botauth_scenarios::load(file, None)? {
//!     assert!(case.run()?.passed());
//! }
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod case;
mod load;
mod offline;
mod report;
mod signing;
mod spec;
pub mod world;

pub use case::{Case, Step, Via};
pub use load::load;
pub use report::{Check, Expectation, Outcome, Report, StepReport};

macro_rules! embed {
    ($($name:literal),* $(,)?) => {
        &[$(($name, include_str!(concat!("../cases/", $name)))),*]
    };
}

/// The name and text of each built-in file. Each carries its own config.
pub const BUILT_IN: &[(&str, &str)] = embed![
    "addresses.yaml",
    "both.yaml",
    "components.yaml",
    "counters.yaml",
    "faults.yaml",
    "keys.yaml",
    "outages.yaml",
    "paths.yaml",
    "rules.yaml",
    "signatures.yaml",
    "signers.yaml",
];

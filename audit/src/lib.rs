//! Reads access logs, and reports who crawled and how they behaved.
//!
//! A log is read once, and files and lines may come in any order. Every tally is a sum, a least or a
//! greatest value, so a line can wait for its verdict while later ones are counted. Only the final
//! report looks at the order of events, on a time series of bounded size.

mod agents;
mod audit;
mod conduct;
mod html;
mod log;
mod proxy;
pub mod report;
mod sources;
mod tally;
pub mod text;
mod top;

pub use audit::{Audit, AuditError, Options, Progress, Robots};
pub use log::{AddressRule, Format};
pub use report::Report;
pub use sources::{Judge, Question};

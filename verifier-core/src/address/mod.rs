//! The client's address, and the two kinds of evidence about it: published ranges and DNS.

pub mod dns;
mod list_format;
mod peer;
mod ranges;
mod scope;

pub use list_format::{ListFormatError, parse_list};
pub use peer::{ClientAddress, Peer};
pub use ranges::{MAX_LIST_BYTES, MAX_PREFIXES, RangeError, RangeSet, RangeSource};
pub use scope::{is_internal, is_public, network_of};

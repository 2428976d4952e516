//! How long fetched evidence serves: in the service, and in the scenarios' stand-in for it.

use std::time::Duration;

/// Many directories say `no-store`, and would otherwise be fetched for every request.
pub const MIN_KEYS_LIFETIME: Duration = Duration::from_secs(300);
/// So that a removed key stops within a day, whatever the directory says.
pub const MAX_KEYS_LIFETIME: Duration = Duration::from_hours(24);
/// Past their expiry. An outage of a directory must not turn its agent away.
pub const KEYS_LAST_GOOD: Duration = Duration::from_hours(24);
/// Lists' own headers say little about when they change.
pub const LIST_LIFETIME: Duration = Duration::from_hours(1);
/// From the fetch. Addresses change hands far more slowly than this.
pub const LIST_LAST_GOOD: Duration = Duration::from_hours(7 * 24);
/// Anyone can name an unknown key, and must not be able to make us hammer a directory.
pub const REFETCH_EVERY: Duration = Duration::from_secs(10);

//! Fetches evidence, caches it, and serves it over HTTP.

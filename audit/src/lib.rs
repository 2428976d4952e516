//! Reads access logs and reports who crawled and how they behaved.

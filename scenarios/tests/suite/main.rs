//! The built-in cases, and tests of the core through its public API. They share one binary.

mod built_in;

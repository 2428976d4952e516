//! The scenario format, the built-in cases and their offline runner.

//! Tests through the real parts. They share one binary, so that it is linked once.

mod harness;

//! Tests through the real parts. They share one binary, so that it is linked once.

mod audit;
mod bad_input;
mod filter_config;
mod google_agent;
mod harness;
mod own_bot;
mod refusals;
mod robots;
mod shipped;
mod visitors;
mod world;

//! Runs the real binary. The tests share one binary of their own, so that it is linked once.

mod bots;
mod desk;
mod directory;
mod ip;
mod schema;
mod sign;
mod test;
mod usage;
mod verify;

//! The `botauth` command.

fn main() {}

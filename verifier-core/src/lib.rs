//! Every decision that botauth makes, with no I/O and no clock.

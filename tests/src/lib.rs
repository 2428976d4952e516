//! The harness: a loopback stand-in for the internet, and real gateways.

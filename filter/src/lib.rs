//! The proxy-wasm module: request in, callouts, verdict out.

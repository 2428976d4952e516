//! Makes keys and signs requests.

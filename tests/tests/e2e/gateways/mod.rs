//! What `make test-gateways` adds: nginx, Caddy, Traefik, and the archives of `make dist`.

mod archives;
mod forward_auth;
mod proxy;
mod scenarios;

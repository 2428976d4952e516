//! The built-in scenarios through forward-auth, with one gateway process for each case.

use std::net::SocketAddr;

use anyhow::{Context, Result};
use botauth_core::address::ClientAddress;
use botauth_scenarios::world::ServiceState;
use botauth_scenarios::{Case, Step, Via};
use botauth_tests::Request;
use serde_json::Value;

use super::proxy::{Front, Kind, Proxy};
use crate::scenarios::{Door, Gateway, run_all};

const KINDS: [Kind; 3] = [Kind::Nginx, Kind::Caddy, Kind::Traefik];

/// Of the kind at that place in [`KINDS`].
struct Proxies<const KIND: usize>(Vec<Proxy>);

#[test]
fn the_built_in_cases_pass_through_nginx() -> Result<()> {
    run_all::<Proxies<0>>().map(drop)
}

#[test]
fn the_built_in_cases_pass_through_caddy() -> Result<()> {
    run_all::<Proxies<1>>().map(drop)
}

#[test]
fn the_built_in_cases_pass_through_traefik() -> Result<()> {
    run_all::<Proxies<2>>().map(drop)
}

fn holds(bytes: &[u8], text: &str) -> bool {
    String::from_utf8_lossy(bytes).contains(text)
}

impl<const KIND: usize> Gateway for Proxies<KIND> {
    const IS_FORWARD_AUTH: bool = true;

    fn cannot_express(case: &Case) -> Option<&'static str> {
        let any = |test: fn(&Step) -> bool| case.steps.iter().any(test);
        if any(|step| step.world.service != ServiceState::Up) {
            Some("it needs a verdict while the service, which judges, is away")
        } else if case.site.client_address == ClientAddress::Forwarded
            || any(|step| step.via != Via::Connection)
        {
            Some("it is about where Envoy got the address, which forward-auth is not told")
        } else if KINDS[KIND] != Kind::Caddy && any(|step| holds(&step.unsigned.target, "%2e/..")) {
            Some("the gateway decodes the dots itself, and refuses or forwards the plain path")
        } else if KINDS[KIND] == Kind::Nginx && any(|step| holds(&step.unsigned.authority, ":80:"))
        {
            Some("nginx refuses the host itself")
        } else {
            None
        }
    }

    fn start(doors: &[Door<'_>]) -> Result<Self> {
        let spawn = |door: &Door<'_>| {
            let service = door.service.context("forward-auth needs a service")?;
            Proxy::spawn(KINDS[KIND], Front::ProxyProtocol, door.origin, service)
        };
        let mut proxies: Vec<_> = doors.iter().map(spawn).collect::<Result<_>>()?;
        proxies.iter_mut().try_for_each(Proxy::wait_until_ready)?;
        Ok(Self(proxies))
    }

    fn addr(&self, door: usize) -> SocketAddr {
        self.0[door].addr()
    }

    fn address(request: Request, step: &Step) -> Request {
        request.client(step.address)
    }

    fn logged_verdict(&self, _: &str) -> Result<Option<Value>> {
        Ok(None)
    }

    fn check_health(&self) -> Result<()> {
        for log in self.0.iter().map(|proxy| proxy.process.log()) {
            anyhow::ensure!(!log.contains("panic") && !log.contains("exited on signal"), "{log}");
        }
        Ok(())
    }
}

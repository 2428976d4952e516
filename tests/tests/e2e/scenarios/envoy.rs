use std::net::{IpAddr, Ipv4Addr, SocketAddr};

use anyhow::Result;
use botauth_core::address::ClientAddress;
use botauth_scenarios::{Case, Step, Via};
use botauth_tests::{Envoy, Listener, Request, wait_for};
use serde_json::Value;

use super::observe::ID_HEADER;
use super::{Door, Gateway, run_all};

const LOAD_BALANCER: IpAddr = IpAddr::V4(Ipv4Addr::new(192, 0, 2, 250));

#[test]
fn the_built_in_cases_pass_through_envoy() -> Result<()> {
    let excluded = run_all::<Envoy>()?;
    let faults: Vec<_> = excluded.values().flatten().filter(|it| it.0 == "faults.yaml").collect();
    assert!(faults.is_empty(), "every known fault must run through Envoy: {faults:?}");
    Ok(())
}

impl Gateway for Envoy {
    const IS_FORWARD_AUTH: bool = false;

    fn cannot_express(case: &Case) -> Option<&'static str> {
        let has_no_address = case.steps.iter().any(|step| step.via == Via::Nowhere);
        has_no_address.then_some("its client has no address, and these listeners are on TCP")
    }

    fn start(doors: &[Door<'_>]) -> Result<Self> {
        Self::builder().listeners(doors.iter().map(listener)).start()
    }

    fn addr(&self, door: usize) -> SocketAddr {
        self.listener(door)
    }

    fn address(request: Request, step: &Step) -> Request {
        match step.via {
            Via::Header => {
                request.header("x-forwarded-for", step.address.to_string()).client(LOAD_BALANCER)
            }
            Via::Connection | Via::Nowhere => request.client(step.address),
        }
    }

    fn logged_verdict(&self, id: &str) -> Result<Option<Value>> {
        let line = wait_for("the request in the access log", || {
            Ok(self.access_log()?.into_iter().find(|line| line["id"] == id))
        })?;
        Ok(Some(
            line["botauth"].as_str().map(serde_json::from_str).transpose()?.unwrap_or_default(),
        ))
    }

    fn check_health(&self) -> Result<()> {
        self.ensure_no_vm_failure()
    }
}

fn listener(door: &Door<'_>) -> Listener {
    let listener = Listener::new(door.origin).config(door.config.clone()).patch_http(|http| {
        let format = &mut http["access_log"][0]["typed_config"]["log_format"]["json_format"];
        format["id"] = format!("%REQ({ID_HEADER})%").into();
    });
    let listener = door.service.into_iter().fold(listener, Listener::service);
    match door.case.site.client_address {
        ClientAddress::Forwarded => listener.trusted_hops(1),
        // Envoy's default, under which a client names its own address.
        ClientAddress::Connection if door.case.steps.iter().any(|it| it.via == Via::Header) => {
            listener.patch_http(|http| http["use_remote_address"] = false.into())
        }
        ClientAddress::Connection => listener,
    }
}

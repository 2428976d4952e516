//! What most tests start with.

use std::collections::BTreeMap;

use anyhow::Result;
use botauth_tests::{Google, Internet, Listener, Origin, Service};

/// The longest that the config allows, so that a loaded machine changes no verdict.
const PATIENT_TIMEOUT_MS: u32 = 60_000;

/// A client's own headers, one in each way of spelling ours.
pub const FORGED: [(&str, &str); 6] = [
    ("x-botauth-status", "forged"),
    ("X-BOTAUTH-RULE", "forged"),
    ("x-botauth-anything", "forged"),
    ("x_botauth_status", "forged"),
    ("X.Botauth.Bot", "forged"),
    ("x~botauth|proof", "forged"),
];

/// Everything around Envoy: the stand-in internet with Google on it, the service and the origin.
pub struct World {
    pub internet: Internet,
    pub google: Google,
    pub service: Service,
    pub origin: Origin,
}

impl World {
    pub fn start() -> Result<Self> {
        let internet = Internet::start()?;
        let google = Google::play(&internet)?;
        let service = Service::start(&internet)?;
        Ok(Self { internet, google, service, origin: Origin::start()? })
    }

    /// The shipped listener, a dry run.
    pub fn site(&self) -> Listener {
        let site = Listener::new(self.origin.addr()).service(self.service.addr());
        site.set("timeout_ms", PATIENT_TIMEOUT_MS)
    }

    pub fn enforcing_site(&self) -> Listener {
        self.site().set("dry_run", false)
    }
}

/// To compare with `Echo::verdict`.
pub fn labels<const N: usize>(pairs: [(&str, &str); N]) -> BTreeMap<String, String> {
    pairs.into_iter().map(|(key, value)| (key.into(), value.into())).collect()
}

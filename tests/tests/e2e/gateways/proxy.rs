//! A real nginx, Caddy or Traefik on its files in deploy/, with only addresses changed, and
//! the edits that their comments offer.

use std::fs;
use std::net::SocketAddr;

use anyhow::Result;
use botauth_tests::{Port, Process, Request, paths};
use tempfile::TempDir;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Nginx,
    Caddy,
    Traefik,
}

/// What stands between the gateway and its clients.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Front {
    Nothing,
    ProxyProtocol,
    ForwardedFor,
}

impl Kind {
    pub fn name(self) -> &'static str {
        match self {
            Self::Nginx => "nginx",
            Self::Caddy => "caddy",
            Self::Traefik => "traefik",
        }
    }

    fn edits(self, front: Front) -> &'static [(&'static str, &'static str)] {
        match (self, front) {
            (_, Front::Nothing) => &[],
            (Self::Nginx, Front::ProxyProtocol) => &[
                ("listen 8080", "listen 8080 proxy_protocol"),
                ("# set_real_ip_from", "set_real_ip_from"),
                ("# real_ip_header proxy", "real_ip_header proxy"),
            ],
            (Self::Nginx, Front::ForwardedFor) => &[
                ("# set_real_ip_from", "set_real_ip_from"),
                ("# real_ip_header X", "real_ip_header X"),
            ],
            (Self::Caddy, Front::ProxyProtocol) => {
                &[("# listener_wrappers", "listener_wrappers"), ("# \t", "\t"), ("# }", "}")]
            }
            (Self::Caddy, Front::ForwardedFor) => &[("# trusted_proxies", "trusted_proxies")],
            (Self::Traefik, Front::ProxyProtocol) => &[("# proxyProtocol", "proxyProtocol")],
            (Self::Traefik, Front::ForwardedFor) => &[
                ("# forwardedHeaders", "forwardedHeaders"),
                ("middlewares: [botauth]", "middlewares: [botauth-behind-proxy]"),
            ],
        }
    }
}

pub struct Proxy {
    pub process: Process,
    front: Front,
    /// The site's, and the one on which Traefik calls itself.
    ports: [Port; 2],
    _folder: TempDir,
}

impl Proxy {
    /// Returns at once, so that many can start together. See [`Self::wait_until_ready`].
    pub fn spawn(
        kind: Kind,
        front: Front,
        origin: SocketAddr,
        service: SocketAddr,
    ) -> Result<Self> {
        let (ports, folder) = ([Port::reserve()?, Port::reserve()?], TempDir::new()?);
        // As root, nginx's workers run as another user, and keep large bodies here.
        fs::set_permissions(&folder, std::os::unix::fs::PermissionsExt::from_mode(0o755))?;
        let [site, own] = ports.each_ref().map(Port::addr);
        let places = [
            ("127.0.0.1:3000", origin.to_string()),
            ("listen 8080", format!("listen {site}")),
            ("\":8080\"", site.to_string()),
            ("http://:8080 {", format!("http://:{} {{\n\tbind {}", site.port(), site.ip())),
            ("127.0.0.1:8053", service.to_string()),
            ("127.0.0.1:8054", own.to_string()),
            ("10.0.0.0/8", "127.0.0.1/32".into()),
            // As a site that takes uploads has it.
            ("location / {", "location / { client_max_body_size 10m;".into()),
        ];
        let places = places.iter().map(|(from, to)| (*from, &**to));
        let edits: Vec<_> = kind.edits(front).iter().copied().chain(places).collect();
        for file in fs::read_dir(paths::repository("deploy").join(kind.name()))? {
            let file = file?;
            let text = fs::read_to_string(file.path())?;
            let text = edits.iter().fold(text, |text, (from, to)| text.replace(from, to));
            fs::write(folder.path().join(file.file_name()), text)?;
        }

        let mut command = Process::command(paths::tool(kind.name())?);
        command.current_dir(&folder).env("HOME", folder.path());
        command.env_remove("XDG_CONFIG_HOME").env_remove("XDG_DATA_HOME");
        match kind {
            Kind::Nginx => command
                .args(["-p", ".", "-e", "stderr", "-c"])
                .arg(folder.path().join("nginx.conf")),
            Kind::Caddy => command.arg("run"),
            Kind::Traefik => command.arg("--configFile=traefik.yaml"),
        };
        let process = Process::spawn(&mut command)?.terminate_on_drop();
        Ok(Self { process, front, ports, _folder: folder })
    }

    /// Sends a request that may reach the origin: Traefik listens before it has its routes.
    pub fn wait_until_ready(&mut self) -> Result<()> {
        let (mut probe, addr) = (Request::get("/robots.txt"), self.addr());
        if self.front == Front::ProxyProtocol {
            probe = probe.client(addr.ip());
        }
        self.process.wait_until(|_| probe.send(addr).is_ok_and(|it| it.status != 404))
    }

    pub fn addr(&self) -> SocketAddr {
        self.ports[0].addr()
    }
}

mod config;

use std::collections::BTreeMap;
use std::fs;
use std::net::SocketAddr;

use anyhow::{Context, Result, ensure};
use serde_json::Value;
use tempfile::NamedTempFile;

pub use config::{EnvoyBuilder, Listener};

use crate::{Connection, Port, Process, Request, paths, wait_for};

/// A real Envoy, running envoy/envoy.yaml and the compiled module.
pub struct Envoy {
    pub process: Process,
    admin: Port,
    ports: Vec<Port>,
    workers: usize,
}

impl Envoy {
    /// With one listener and one worker.
    pub fn start(listener: Listener) -> Result<Self> {
        Self::builder().listener(listener).start()
    }

    pub fn builder() -> EnvoyBuilder {
        EnvoyBuilder::new()
    }

    fn launch(builder: EnvoyBuilder) -> Result<Self> {
        let (admin, workers) = (Port::reserve()?, builder.workers);
        let ports: Vec<_> =
            builder.listeners.iter().map(|_| Port::reserve()).collect::<Result<_>>()?;
        let addrs: Vec<_> = ports.iter().map(Port::addr).collect();
        let file = NamedTempFile::with_suffix(".json")?;
        fs::write(&file, builder.render(admin.addr(), &addrs)?.to_string())?;

        let mut command = Process::command(paths::tool("envoy")?);
        command.arg("--config-path").arg(file.path());
        command.args(["--concurrency", &workers.to_string(), "--disable-hot-restart"]);
        command.args(["--log-level", "warn", "--component-log-level", "wasm:info"]);
        command.args(["--file-flush-interval-msec", "20"]);
        let mut process = Process::spawn(&mut command)?;
        process.wait_until(|_| {
            // Unlike /ready, this waits for every worker to have loaded the module and to listen.
            let started = stats(admin.addr(), "^listener_manager.workers_started$");
            started.is_ok_and(|stats| stats.values().any(|&value| value == 1))
        })?;
        Ok(Self { process, admin, ports, workers })
    }

    /// The first listener's address.
    pub fn addr(&self) -> SocketAddr {
        self.listener(0)
    }

    pub fn listener(&self, index: usize) -> SocketAddr {
        self.ports[index].addr()
    }

    pub fn admin(&self) -> SocketAddr {
        self.admin.addr()
    }

    /// Opens a connection to each worker of a listener, which must have no others open.
    pub fn connect_to_each_worker(
        &self,
        index: usize,
        client: Option<std::net::IpAddr>,
    ) -> Result<Vec<Connection>> {
        let addr = self.listener(index);
        let active = format!("^listener.*_{}.worker_.*downstream_cx_active$", addr.port());
        let wait_for_busy = |workers: usize| {
            wait_for("connections to spread over the workers", || {
                let busy = self.stats(&active)?.into_values().filter(|&open| open > 0).count();
                Ok((busy == workers).then_some(()))
            })
        };
        wait_for_busy(0)?;
        let open = |count| {
            let mut connection = Connection::open(addr, client)?;
            if client.is_none() {
                // The PROXY protocol filter holds a connection back until it has sent something.
                connection.write(b"PROXY UNKNOWN\r\n")?;
            }
            wait_for_busy(count).map(|()| connection)
        };
        (1..=self.workers).map(open).collect()
    }

    /// The counters and gauges whose names match a regular expression.
    pub fn stats(&self, pattern: &str) -> Result<BTreeMap<String, u64>> {
        stats(self.admin(), pattern)
    }

    /// One counter or gauge. A name that Envoy does not have is an error.
    pub fn stat(&self, name: &str) -> Result<u64> {
        self.stats(name)?.remove(name).with_context(|| format!("Envoy has no stat {name}"))
    }

    /// How many lookups a listener's filter has sent to the service.
    pub fn callouts(&self, index: usize) -> Result<u64> {
        self.stat(&format!("cluster.botauth-{index}.upstream_rq_total"))
    }

    /// An error if the module has crashed on any worker.
    pub fn ensure_no_vm_failure(&self) -> Result<()> {
        let log = self.process.log();
        let failure = log.lines().find(|line| line.contains("Function: proxy_"));
        ensure!(failure.is_none(), "the module crashed: {}", failure.unwrap_or_default());
        let reloads = self.stats("vm_reload")?;
        ensure!(reloads.values().all(|&count| count == 0), "the module was reloaded: {reloads:?}");
        Ok(())
    }

    /// The lines of the access log so far, from all listeners. It lags a little behind responses.
    pub fn access_log(&self) -> Result<Vec<Value>> {
        let log = self.process.stdout();
        let whole_lines = log.split_inclusive('\n').filter(|line| line.ends_with('\n'));
        whole_lines.map(|line| serde_json::from_str(line).context(line.to_owned())).collect()
    }

    /// Waits for the first access log line with this path, query included.
    pub fn logged(&self, path: &str) -> Result<Value> {
        wait_for(&format!("{path} in the access log"), || {
            Ok(self.access_log()?.into_iter().find(|line| line["path"] == path))
        })
    }

    /// Waits for that line and gives its verdict, which is null for an ordinary visitor.
    pub fn logged_verdict(&self, path: &str) -> Result<Value> {
        let line = self.logged(path)?;
        Ok(line["botauth"].as_str().map(serde_json::from_str).transpose()?.unwrap_or_default())
    }
}

fn stats(admin: SocketAddr, pattern: &str) -> Result<BTreeMap<String, u64>> {
    let query =
        form_urlencoded::Serializer::new(String::new()).append_pair("filter", pattern).finish();
    let text = Request::get(format!("/stats?{query}")).send(admin)?.text();
    let pairs = text.lines().filter_map(|line| line.rsplit_once(": "));
    Ok(pairs.filter_map(|(name, value)| Some((name.to_owned(), value.parse().ok()?))).collect())
}

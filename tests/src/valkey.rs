use std::net::SocketAddr;

use anyhow::Result;

use crate::{Port, Process, paths};

/// A real `valkey-server` that keeps nothing on disk.
pub struct Valkey {
    pub process: Process,
    flags: Vec<String>,
    port: Port,
}

impl Valkey {
    pub fn start() -> Result<Self> {
        Self::start_with(&[])
    }

    /// With more flags, as in `&["--requirepass", "secret"]`.
    pub fn start_with(flags: &[&str]) -> Result<Self> {
        let port = Port::reserve()?;
        let flags: Vec<_> = flags.iter().map(ToString::to_string).collect();
        Ok(Self { process: serve(port.addr(), &flags)?, flags, port })
    }

    pub fn addr(&self) -> SocketAddr {
        self.port.addr()
    }

    /// For the service's `--redis`.
    pub fn url(&self) -> String {
        format!("redis://{}", self.addr())
    }

    /// Kills it if it is running, and starts it empty on the same port.
    pub fn restart(&mut self) -> Result<()> {
        self.process.kill()?;
        self.process = serve(self.addr(), &self.flags)?;
        Ok(())
    }
}

fn serve(addr: SocketAddr, flags: &[String]) -> Result<Process> {
    let mut command = Process::command(paths::tool("valkey-server")?);
    command.args(["--bind", &addr.ip().to_string(), "--port", &addr.port().to_string()]);
    Process::serve(command.args(["--save", ""]).args(flags), addr)
}

use std::net::SocketAddr;
use std::process::Command;

use anyhow::Result;

use crate::{Internet, Port, Process, Request, paths};

/// The real `botauth serve`, which sees nothing but the stand-in internet.
pub struct Service {
    /// For its log, and to kill, pause or resume it.
    pub process: Process,
    command: Command,
    port: Port,
}

impl Service {
    /// It can fetch from the hosts that `internet.web` has by now.
    pub fn start(internet: &Internet) -> Result<Self> {
        Self::start_with(internet, |command| command)
    }

    /// Adds flags or variables, as in `|command| command.args(["--redis", &url])`.
    pub fn start_with(
        internet: &Internet,
        extend: impl FnOnce(&mut Command) -> &mut Command,
    ) -> Result<Self> {
        Self::start_on(Port::reserve()?, internet, extend)
    }

    /// On a port that a gateway was given beforehand.
    pub fn start_on(
        port: Port,
        internet: &Internet,
        extend: impl FnOnce(&mut Command) -> &mut Command,
    ) -> Result<Self> {
        let mut command = Process::command(paths::binary()?);
        command.args(["serve", "--listen", &port.addr().to_string()]).args(internet.flags());
        let process = Process::serve(extend(&mut command), port.addr())?;
        Ok(Self { process, command, port })
    }

    pub fn addr(&self) -> SocketAddr {
        self.port.addr()
    }

    /// Kills it if it is running, and starts it on the same port with the same flags and a new log.
    pub fn restart(&mut self) -> Result<()> {
        self.process.kill()?;
        self.process = Process::serve(&mut self.command, self.port.addr())?;
        Ok(())
    }

    /// The text of `/metrics`.
    pub fn metrics(&self) -> Result<String> {
        Ok(Request::get("/metrics").send(self.addr())?.text())
    }
}

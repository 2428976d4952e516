use std::ffi::OsStr;
use std::net::{SocketAddr, TcpStream};
use std::path::Path;
use std::process::{Child, Command, ExitStatus, Stdio};
use std::{env, fs, thread};

use anyhow::{Context, Result, bail};
use rustix::process::{Pid, Signal, kill_process};
use tempfile::NamedTempFile;

use crate::wait_for;

/// How much of its log a process shows when a test fails.
const TAIL_LINES: usize = 40;

/// A child with its output captured, killed on drop.
pub struct Process {
    name: String,
    child: Child,
    stdout: NamedTempFile,
    stderr: NamedTempFile,
    terminate_on_drop: bool,
}

impl Process {
    /// A command without the variables that would configure botauth or send it through a proxy.
    pub fn command(program: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new(program);
        for (name, _) in env::vars_os() {
            let upper = name.to_string_lossy().to_uppercase();
            if upper.starts_with("BOTAUTH_") || upper.ends_with("_PROXY") {
                command.env_remove(name);
            }
        }
        command
    }

    pub fn spawn(command: &mut Command) -> Result<Self> {
        let name = Path::new(command.get_program()).display().to_string();
        let (stdout, stderr) = (NamedTempFile::new()?, NamedTempFile::new()?);
        let append = |file| fs::File::options().append(true).open(file);
        command.stdin(Stdio::null()).stdout(append(&stdout)?).stderr(append(&stderr)?);
        let child = command.spawn().with_context(|| format!("cannot run {name}"))?;
        Ok(Self { name, child, stdout, stderr, terminate_on_drop: false })
    }

    /// For a process with children of its own, which a kill would leave running.
    pub fn terminate_on_drop(mut self) -> Self {
        self.terminate_on_drop = true;
        self
    }

    /// Spawns a server and waits until it accepts connections.
    pub fn serve(command: &mut Command, addr: SocketAddr) -> Result<Self> {
        let mut process = Self::spawn(command)?;
        process.wait_until(|_| TcpStream::connect(addr).is_ok())?;
        Ok(process)
    }

    /// Waits for `ready`. If the process ends first, the error holds its output.
    pub fn wait_until(&mut self, mut ready: impl FnMut(&Self) -> bool) -> Result<()> {
        let waited = wait_for("it to be ready", || match self.child.try_wait()? {
            Some(status) => bail!("it ended with {status}"),
            None => Ok(ready(self).then_some(())),
        });
        waited.with_context(|| self.tail())
    }

    pub fn wait_for_exit(&mut self) -> Result<ExitStatus> {
        wait_for("it to end", || Ok(self.child.try_wait()?)).with_context(|| self.tail())
    }

    pub fn pid(&self) -> u32 {
        self.child.id()
    }

    pub fn stdout(&self) -> String {
        text(&self.stdout)
    }

    /// Standard output, then standard error.
    pub fn log(&self) -> String {
        self.stdout() + &text(&self.stderr)
    }

    /// Ends it at once, as a crash would.
    pub fn kill(&mut self) -> Result<()> {
        self.child.kill()?;
        self.wait_for_exit().map(drop)
    }

    /// Asks it to end, and waits until it has.
    pub fn terminate(&mut self) -> Result<ExitStatus> {
        self.signal(Signal::TERM)?;
        self.wait_for_exit()
    }

    /// Hangs it: its ports accept connections, and nothing answers.
    pub fn pause(&mut self) -> Result<()> {
        self.signal(Signal::STOP)
    }

    pub fn resume(&mut self) -> Result<()> {
        self.signal(Signal::CONT)
    }

    pub fn signal(&mut self, signal: Signal) -> Result<()> {
        // The id of a child that has been waited for may be another process's by now.
        if let Some(status) = self.child.try_wait()? {
            bail!("{} has ended with {status}", self.name);
        }
        Ok(kill_process(Pid::from_child(&self.child), signal)?)
    }

    fn tail(&self) -> String {
        let log = self.log();
        let lines: Vec<_> = log.lines().collect();
        let tail = lines[lines.len().saturating_sub(TAIL_LINES)..].join("\n");
        format!("{} said:\n{tail}", self.name)
    }
}

fn text(file: &NamedTempFile) -> String {
    String::from_utf8_lossy(&fs::read(file).unwrap_or_default()).into_owned()
}

impl Drop for Process {
    fn drop(&mut self) {
        if self.terminate_on_drop {
            let _ = self.terminate();
        }
        let _ = self.kill();
        if thread::panicking() {
            eprintln!("{}", self.tail());
        }
    }
}

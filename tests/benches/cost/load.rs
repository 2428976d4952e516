//! Sends prepared requests, and measures the server.

use std::fs;
use std::net::{IpAddr, SocketAddr};
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use botauth_tests::{Connection, Response};

/// Enough to keep one worker busy.
const CONNECTIONS: usize = 16;

pub struct Target<'a> {
    pub pid: u32,
    pub addr: SocketAddr,
    /// Named by the PROXY protocol.
    pub client: Option<IpAddr>,
    pub is_right: &'a dyn Fn(&Response) -> bool,
}

impl Target<'_> {
    /// The server's CPU time for each request, in µs, over all its threads.
    pub fn cpu(&self, requests: &[Vec<u8>]) -> Result<f64> {
        let open = |_| Connection::open(self.addr, self.client);
        let mut connections: Vec<_> = (0..CONNECTIONS).map(open).collect::<Result<_>>()?;
        let before = self.cpu_nanos()?;
        for turn in 0..requests.len() + CONNECTIONS {
            let connection = &mut connections[turn % CONNECTIONS];
            if turn >= CONNECTIONS {
                self.read(connection)?;
            }
            if let Some(request) = requests.get(turn) {
                connection.write(request)?;
            }
        }
        Ok((self.cpu_nanos()? - before) / 1e3 / requests.len() as f64)
    }

    /// The round trip of each request in µs, one at a time.
    pub fn latencies(&self, requests: &[Vec<u8>]) -> Result<Vec<f64>> {
        let mut connection = Connection::open(self.addr, self.client)?;
        let time = |request: &Vec<u8>| {
            let start = Instant::now();
            connection.write(request)?;
            self.read(&mut connection)?;
            Ok(start.elapsed().as_secs_f64() * 1e6)
        };
        requests.iter().map(time).collect()
    }

    fn read(&self, connection: &mut Connection) -> Result<()> {
        let response = connection.read()?;
        ensure!(
            (self.is_right)(&response),
            "wrong response: {} {:?}",
            response.status,
            response.headers
        );
        Ok(())
    }

    fn cpu_nanos(&self) -> Result<f64> {
        let mut nanos = 0.0;
        for thread in fs::read_dir(format!("/proc/{}/task", self.pid))? {
            let stat = fs::read_to_string(thread?.path().join("schedstat"))?;
            nanos += stat.split(' ').next().context("an empty schedstat")?.parse::<f64>()?;
        }
        Ok(nanos)
    }
}

pub fn percentile(values: impl IntoIterator<Item = f64>, percent: usize) -> f64 {
    let mut values: Vec<_> = values.into_iter().collect();
    values.sort_by(f64::total_cmp);
    values.get(values.len() * percent / 100).copied().unwrap_or(f64::NAN)
}

pub fn median(values: impl IntoIterator<Item = f64>) -> f64 {
    percentile(values, 50)
}

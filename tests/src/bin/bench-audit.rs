//! `make bench-audit`: GoAccess and `botauth audit` on the same generated logs, in turn.
//!
//! Each run of botauth is a new process, which fetches its evidence from the loopback stand-in. A
//! report that misses what was planted fails the benchmark.

use std::fs::{self, File};
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use botauth_tests::sample_log::{self, SampleLog};
use botauth_tests::{Google, Internet, paths};
use serde_json::Value;

/// Lines, and rounds.
const SIZES: [(u64, usize); 2] = [(1_000_000, 5), (10_000_000, 1)];

#[derive(Clone, Copy)]
struct Cost {
    seconds: f64,
    megabytes: f64,
}

/// Arguments, each `LINES` or `LINES:ROUNDS`, replace the usual sizes.
fn main() -> Result<()> {
    let parse = |size: String| {
        let (lines, rounds) = size.split_once(':').unwrap_or((&size, "1"));
        anyhow::Ok((lines.parse()?, rounds.parse::<usize>()?.max(1)))
    };
    let given: Vec<_> = std::env::args().skip(1).map(parse).collect::<Result<_>>()?;
    let goaccess = paths::tool("goaccess").context("install GoAccess, or set $GOACCESS")?;
    let internet = Internet::start()?;
    Google::play(&internet)?;
    sample_log::publish(&internet)?;

    println!("     lines  rounds   GoAccess             botauth             times as fast");
    for &(lines, rounds) in if given.is_empty() { &SIZES[..] } else { &given } {
        let folder = tempfile::tempdir_in(paths::repository("target"))?;
        let sample = SampleLog::write(folder.path(), lines)?;
        let (mut theirs, mut ours) = (Vec::new(), Vec::new());
        for _ in 0..rounds {
            let mut command = Command::new(&goaccess);
            command.arg(sample.log()).args([
                "--log-format=COMBINED",
                "--no-progress",
                "-o",
                "json",
            ]);
            let (cost, report) = measure(&command, folder.path())?;
            ensure!(report["general"]["valid_requests"] == lines, "GoAccess skipped lines");
            theirs.push(cost);

            let mut command = sample.audit(&internet)?;
            let (cost, report) = measure(command.args(["access.log", "--json"]), folder.path())?;
            sample.check(&report)?;
            ours.push(cost);
        }
        let (theirs, ours) = (summary(theirs), summary(ours));
        let show = |cost: Cost| format!("{:>7.2} s {:>6.0} MB", cost.seconds, cost.megabytes);
        let ratio = theirs.seconds / ours.seconds;
        println!("{lines:>10}  {rounds:>6}  {}  {}  {ratio:>8.1}", show(theirs), show(ours));
    }
    println!("Median wall time, and the highest peak of resident memory.");
    Ok(())
}

/// Runs a command that prints JSON under GNU time, which reports its peak memory.
fn measure(command: &Command, folder: &Path) -> Result<(Cost, Value)> {
    let (report, peak) = (folder.join("report.json"), folder.join("peak"));
    let mut timed = botauth_tests::Process::command(paths::tool("time")?);
    timed.args(["-f", "%M", "-o"]).arg(&peak).arg(command.get_program()).args(command.get_args());
    timed.current_dir(folder).stdin(Stdio::null()).stdout(File::create(&report)?);
    let start = Instant::now();
    let output = timed.output()?;
    let seconds = start.elapsed().as_secs_f64();
    ensure!(output.status.success(), "{command:?}: {}", String::from_utf8_lossy(&output.stderr));
    let megabytes = fs::read_to_string(peak)?.trim().parse::<f64>()? * 1024.0 / 1e6;
    Ok((Cost { seconds, megabytes }, serde_json::from_slice(&fs::read(report)?)?))
}

fn summary(mut costs: Vec<Cost>) -> Cost {
    costs.sort_by(|a, b| a.seconds.total_cmp(&b.seconds));
    let megabytes = costs.iter().map(|cost| cost.megabytes).fold(0.0, f64::max);
    Cost { seconds: costs[costs.len() / 2].seconds, megabytes }
}

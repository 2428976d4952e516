//! The `botauth` command: arguments and presentation.

mod choice;
mod commands;
mod input;
mod network;
mod output;
mod request;
mod time;

use std::io::Write;
use std::process::ExitCode;

use clap::Parser;

use crate::output::{BAD, Output, paint};

/// The status that clap also gives to wrong usage.
const WRONG_INPUT: u8 = 2;

/// Tells a site which bot is really at the door.
#[derive(Parser)]
#[command(version, max_term_width = 100)]
#[command(after_help = "Exit status: 0 verified or passed, 1 not, 2 wrong usage or input.")]
struct Cli {
    #[command(subcommand)]
    command: commands::Command,
}

/// What a command found. Wrong input is an error instead.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Outcome {
    Passed,
    Failed,
}

impl Outcome {
    pub fn passed_if(passed: bool) -> Self {
        if passed { Self::Passed } else { Self::Failed }
    }
}

fn main() -> ExitCode {
    let command = Cli::parse().command;
    let mut out = Output::stdout();
    let outcome = tokio::runtime::Runtime::new().map_err(anyhow::Error::from).and_then(|runtime| {
        let outcome = runtime.block_on(command.run(&mut out));
        // A read of standard input cannot be cancelled, and must not hold up the exit.
        runtime.shutdown_background();
        out.flush()?;
        outcome
    });
    match outcome {
        Ok(Outcome::Passed) => ExitCode::SUCCESS,
        Ok(Outcome::Failed) => ExitCode::FAILURE,
        Err(error) => {
            output::note(paint(BAD, "error:"), format_args!("{error:#}"));
            ExitCode::from(WRONG_INPUT)
        }
    }
}

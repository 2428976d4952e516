//! Checks the core against files that others wrote: captured requests, published vectors, key
//! sets, range lists, User-Agents and robots.txt cases. The files are not part of this repository.

mod crawlers;
mod directories;
mod exceptions;
mod judge;
mod tally;
mod vectors;

use std::path::PathBuf;
use std::process::ExitCode;
use std::{env, fs};

use anyhow::{Context, Result};
use serde::de::DeserializeOwned;

use tally::Tally;

/// The folder of files.
struct Data(PathBuf);

impl Data {
    fn text(&self, name: &str) -> Result<String> {
        let path = self.0.join(name);
        fs::read_to_string(&path).with_context(|| format!("cannot read {}", path.display()))
    }

    fn json<T: DeserializeOwned>(&self, name: &str) -> Result<T> {
        serde_json::from_str(&self.text(name)?).with_context(|| format!("cannot parse {name}"))
    }
}

type Section = fn(&Data, &mut Tally) -> Result<()>;

const SECTIONS: [(&str, Section); 10] = [
    ("captured requests", vectors::captured),
    ("RFC 9421 vectors", vectors::rfc),
    ("draft vectors", vectors::draft),
    ("negative vectors", vectors::negative),
    ("directories", directories::check),
    ("range lists", crawlers::ranges),
    ("crawlers' User-Agents", crawlers::crawlers),
    ("ambiguous User-Agents", crawlers::ambiguous),
    ("browsers' User-Agents", crawlers::browsers),
    ("robots.txt cases", crawlers::robots),
];

fn main() -> ExitCode {
    match run() {
        Ok(true) => ExitCode::SUCCESS,
        Ok(false) => ExitCode::FAILURE,
        Err(error) => {
            eprintln!("conformance: {error:#}");
            ExitCode::from(2)
        }
    }
}

fn run() -> Result<bool> {
    let data = Data(env::args_os().nth(1).context("usage: conformance DATA")?.into());
    let mut tally = Tally::new(exceptions::ALL);
    for (name, section) in SECTIONS {
        section(&data, &mut tally).context(name)?;
        println!("{name:<24}{}", tally.end_section(name));
    }
    Ok(tally.report())
}

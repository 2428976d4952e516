use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context, ensure};
use botauth_core::config::yaml::Document;
use botauth_core::policy::lint::lint;
use botauth_scenarios::{BUILT_IN, Case, Report, StepReport};
use serde::Serialize;
use serde_json::json;
use walkdir::{DirEntry, WalkDir};

use crate::Outcome;
use crate::input::{self, ConfigFile};
use crate::output::{self, BAD, DOUBT, GOOD, Output, PLAIN, Table, paint, safe};

const EXAMPLES: &str = "\
Examples:
  botauth test                                 run the built-in cases
  botauth test --config botauth.yaml           check a config
  botauth test cases/ --config botauth.yaml    run your cases against it

A file of cases needs no keys or addresses:
  cases:
    - {name: Google gets in, real: googlebot, expect: {status: verified, action: allow}}
    - {name: An impostor does not, fake: googlebot, expect: {status: spoofed, action: deny}}";

const EXTENSIONS: [&str; 3] = ["yaml", "yml", "json"];

/// Check a config, and run scenario files offline
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// Scenario files, or folders of them
    cases: Vec<PathBuf>,
    /// The config to check, and to run the cases under
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,
    /// Fail on a warning about the config
    #[arg(long, requires = "config")]
    strict: bool,
    /// List the cases that pass too
    #[arg(long, short)]
    verbose: bool,
    /// Print the results as JSON
    #[arg(long)]
    json: bool,
}

#[derive(Serialize)]
struct Warning {
    file: String,
    line: u64,
    place: String,
    message: String,
}

#[derive(Serialize)]
struct CaseResult {
    file: String,
    line: u64,
    name: String,
    passed: bool,
    #[serde(flatten)]
    report: Report,
}

pub async fn run(args: Args, out: &mut Output) -> anyhow::Result<Outcome> {
    let config = args.config.as_deref().map(ConfigFile::open).transpose()?;
    let warnings = config.as_ref().map(check).transpose()?.unwrap_or_default();
    let cases = load(&args.cases, config.as_ref())?;
    let results: Vec<_> = cases.into_iter().map(run_case).collect::<Result<_, _>>()?;
    let failed = results.iter().filter(|result| !result.passed).count();
    let passed = results.len() - failed;
    let outcome = Outcome::passed_if(failed == 0 && (warnings.is_empty() || !args.strict));
    if args.json {
        let report =
            json!({"passed": passed, "failed": failed, "warnings": warnings, "cases": results});
        out.json(&report)?;
        return Ok(outcome);
    }

    for Warning { file, line, place, message } in &warnings {
        let warning = safe(format_args!("{file}:{line}: {place}: {message}"));
        writeln!(out, "{} {warning}", paint(DOUBT, "warning:"))?;
    }
    if let Some(config) = &config {
        let (name, count) = (safe(input::name(&config.path)), warnings.len());
        let plural = if count == 1 { "" } else { "s" };
        writeln!(out, "{name} is valid, with {count} warning{plural}")?;
    }
    for result in results.iter().filter(|result| args.verbose || !result.passed) {
        show(result, out)?;
    }
    if !results.is_empty() {
        let style = if failed == 0 { GOOD } else { BAD };
        writeln!(out, "{}", paint(style, format_args!("{passed} passed, {failed} failed")))?;
    }
    Ok(outcome)
}

fn check(config: &ConfigFile) -> anyhow::Result<Vec<Warning>> {
    let warnings = lint(&config.site()?).into_iter().map(|warning| Warning {
        file: input::name(&config.path),
        line: config.document.line(&warning.place),
        place: warning.place.to_string(),
        message: warning.concern.to_string(),
    });
    Ok(warnings.collect())
}

/// Each case, with the name of its file.
fn load(paths: &[PathBuf], config: Option<&ConfigFile>) -> anyhow::Result<Vec<(String, Case)>> {
    let mut files = Vec::new();
    if paths.is_empty() && config.is_none() {
        let built_in =
            |&(name, text): &(&str, &str)| (Path::new("built-in").join(name), text.into());
        files.extend(BUILT_IN.iter().map(built_in));
    }
    for path in paths {
        for file in files_at(path, config)? {
            files.push((file.clone(), input::read(&file)?));
        }
    }
    let mut cases = Vec::new();
    for (path, text) in files {
        let name = input::name(&path);
        let document = Document::parse(&text);
        let has = |key| document.as_ref().is_ok_and(|file| file.value().get(key).is_some());
        anyhow::ensure!(
            !has("hosts"),
            "{name} is a config, not a scenario file: give it to --config"
        );
        if config.is_some() && has("config") {
            output::warn(format_args!("{name} has a `config` of its own, and ignores --config"));
        }
        let loaded = botauth_scenarios::load(&text, config.map(|config| config.document.value()));
        let loaded = loaded.map_err(|error| input::in_file(&path, error))?;
        cases.extend(loaded.into_iter().map(|case| (name.clone(), case)));
    }
    Ok(cases)
}

/// A folder gives its YAML and JSON files at any depth, but for hidden ones and the config.
fn files_at(path: &Path, config: Option<&ConfigFile>) -> anyhow::Result<Vec<PathBuf>> {
    if !path.is_dir() {
        return Ok(vec![path.into()]);
    }
    let is_shown =
        |it: &DirEntry| it.depth() == 0 || !it.file_name().as_encoded_bytes().starts_with(b".");
    let config = config.and_then(|config| config.path.canonicalize().ok());
    let mut files = Vec::new();
    for entry in WalkDir::new(path).sort_by_file_name().into_iter().filter_entry(is_shown) {
        let file = entry?.into_path();
        let extension = file.extension().unwrap_or_default();
        let has_cases = EXTENSIONS.iter().any(|it| extension.eq_ignore_ascii_case(it));
        if has_cases && file.is_file() && file.canonicalize().ok() != config {
            files.push(file);
        }
    }
    ensure!(!files.is_empty(), "{} holds no .yaml, .yml or .json file of cases", path.display());
    Ok(files)
}

fn run_case((file, case): (String, Case)) -> anyhow::Result<CaseResult> {
    let report = case.run().with_context(|| format!("{file}:{}", case.line))?;
    Ok(CaseResult { file, line: case.line, name: case.name, passed: report.passed(), report })
}

/// Of several requests, the first that failed: the rest usually follow from it.
fn show(result: &CaseResult, out: &mut Output) -> anyhow::Result<()> {
    let CaseResult { file, line, name, passed, report } = result;
    let mark = if *passed { paint(GOOD, "ok") } else { paint(BAD, "FAIL") };
    writeln!(out, "{mark:4} {}", safe(format_args!("{name} ({file}:{line})")))?;
    let Some((number, step)) = (1..).zip(&report.steps).find(|(_, step)| !step.passed()) else {
        return Ok(());
    };
    if report.steps.len() > 1 {
        writeln!(out, "     request {number} of {}, line {}", report.steps.len(), step.line)?;
    }
    comparison(step).to_string().lines().try_for_each(|line| writeln!(out, "     {line}"))?;
    Ok(writeln!(out)?)
}

/// What was expected beside what came, and then the rest of what came.
fn comparison(step: &StepReport) -> Table {
    let mut table = Table::new(["", "EXPECTED", "ACTUAL"]);
    for check in &step.checks {
        let (style, mark) = if check.passed() { (PLAIN, "") } else { (BAD, "<- differs") };
        let cells = [check.key, &check.expected, &check.actual, mark];
        table.row(cells.map(|cell| paint(style, cell)));
    }
    for (key, value) in &step.outcome.values {
        if step.checks.iter().all(|check| check.key != key) {
            table.row([key.as_str(), "", value]);
        }
    }
    table
}

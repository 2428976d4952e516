//! Where the harness finds what it runs.

use std::env;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

/// A path from the root of the repository.
pub fn repository(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).with_file_name(path)
}

/// A file of the repository with some of its text replaced. Text that it lacks is an error.
pub fn shipped(path: &str, edits: &[(&str, &str)]) -> Result<String> {
    edits.iter().try_fold(fs::read_to_string(repository(path))?, |text, (from, to)| {
        ensure!(text.contains(from), "{path} has no {from:?}");
        Ok(text.replace(from, to))
    })
}

/// `$BOTAUTH_TEST_BIN`, or else the debug build.
pub fn binary() -> Result<PathBuf> {
    built("BOTAUTH_TEST_BIN", "debug/botauth")
}

/// `$BOTAUTH_TEST_WASM`, or else the module that `make debug` builds.
pub fn module() -> Result<PathBuf> {
    built("BOTAUTH_TEST_WASM", "wasm32-unknown-unknown/wasm/botauth_filter.wasm")
}

fn built(variable: &str, default: &str) -> Result<PathBuf> {
    let target = repository("").join(env::var_os("CARGO_TARGET_DIR").unwrap_or("target".into()));
    let path = repository("").join(env::var_os(variable).map_or(target.join(default), From::from));
    path.canonicalize().with_context(|| format!("{} is missing: run `make debug`", path.display()))
}

/// A program such as `envoy` or `valkey-server`: from the variable of its name (`$ENVOY`,
/// `$VALKEY_SERVER`), or else PATH, or else the newest in `.tools/`.
pub fn tool(name: &str) -> Result<PathBuf> {
    if let Some(path) = env::var_os(name.to_uppercase().replace('-', "_")) {
        return Ok(path.into());
    }
    let installed = fs::read_dir(repository(".tools")).into_iter().flatten().flatten();
    let mut installed: Vec<_> = installed.map(|entry| entry.path()).collect();
    installed.sort();
    env::split_paths(&env::var_os("PATH").unwrap_or_default())
        .chain(installed.into_iter().rev().flat_map(|folder| [folder.join("bin"), folder]))
        .map(|folder| folder.join(name))
        .find(|path| path.is_file())
        .with_context(|| format!("{name} is missing: run `scripts/with-tools {name} -- true`"))
}

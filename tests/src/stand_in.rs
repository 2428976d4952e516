//! Tiny Wasm modules that stand in for the filter.

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};

use crate::{Process, paths};

/// Compiles `tests/modules/NAME.rs` into `folder`.
pub fn compile(name: &str, features: &[&str], folder: &Path) -> Result<PathBuf> {
    let source = paths::repository(&format!("tests/modules/{name}.rs"));
    let module = folder.join(format!("{name}{}.wasm", features.concat()));
    let mut rustc = Process::command(paths::tool("rustc")?);
    rustc.args(["--edition=2024", "--crate-type=cdylib", "--target=wasm32-unknown-unknown", "-O"]);
    rustc.args(features.iter().map(|feature| format!("--cfg={feature}")));
    let mut rustc = Process::spawn(rustc.arg(source).arg("-o").arg(&module))?;
    ensure!(rustc.wait_for_exit()?.success(), "{}", rustc.log());
    Ok(module)
}

//! Turns the catalog's YAML into JSON, so that the Wasm module carries no YAML parser.

use std::error::Error;
use std::path::Path;
use std::{env, fs};

const CATALOG: &str = "src/catalog/bots.yaml";

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed={CATALOG}");
    let mut catalog: serde_json::Map<_, _> = serde_saphyr::from_str(&fs::read_to_string(CATALOG)?)?;
    catalog.remove("groups");
    fs::write(Path::new(&env::var("OUT_DIR")?).join("bots.json"), serde_json::to_vec(&catalog)?)?;
    Ok(())
}

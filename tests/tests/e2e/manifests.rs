//! The Kubernetes manifests. What they hand to Envoy is run in a real one.

use anyhow::{Context, Result};
use botauth_core::policy::lint::lint;
use botauth_core::{Config, Site};
use botauth_tests::{Envoy, Google, Listener, Request, paths};
use serde_json::{Value, json};

use crate::world::{FORGED, World};

/// A part of the first object of its kind.
fn part(folder: &str, kind: &str, pointer: &str) -> Result<Value> {
    let text = paths::shipped(&format!("deploy/{folder}/botauth.yaml"), &[])?;
    let objects: Vec<Value> = serde_saphyr::from_multiple(&text)?;
    let object = objects.iter().find(|object| object["kind"] == kind);
    object.and_then(|it| it.pointer(pointer)).cloned().context(format!("no {kind}{pointer}"))
}

/// The service's name in the cluster, and its port.
fn service() -> Result<(String, Value)> {
    let Value::Object(metadata) = part("kubernetes", "Service", "/metadata")? else {
        anyhow::bail!("the Service has no metadata")
    };
    let [name, namespace] = ["name", "namespace"].map(|key| metadata[key].as_str().unwrap_or(""));
    let port = part("kubernetes", "Service", "/spec/ports/0/port")?;
    Ok((format!("{name}.{namespace}.svc.cluster.local"), port))
}

/// The filter's config must parse, draw no warning, and verify Google through `cluster`.
fn assert_verifies(world: &World, mut config: Value, mut cluster: Value) -> Result<()> {
    let site = Site::new(Config::from_json(config.to_string().as_bytes())?)?;
    assert_eq!(lint(&site), []);

    config["timeout_ms"] = 60_000.into();
    let service = world.service.addr();
    cluster["load_assignment"]["endpoints"] = json!([{"lb_endpoints": [{"endpoint": {"address": {
        "socket_address": {"address": service.ip(), "port_value": service.port()},
    }}}]}]);
    let site = Listener::new(world.origin.addr()).config_as_string().patch_http(move |http| {
        let plugin = &mut http["http_filters"][0]["typed_config"]["config"];
        plugin["configuration"]["value"] = config.to_string().into();
    });
    let envoy = Envoy::builder().listener(site).patch(move |bootstrap| {
        let clusters = &mut bootstrap["static_resources"]["clusters"];
        *clusters = json!([clusters[0], cluster]);
    });
    let envoy = envoy.start()?;
    let verdict = world.google.signed("GET", "/")?.send(envoy.addr())?.echo()?.verdict();
    assert_eq!(verdict["rule"], "signed-google");
    let impostor = Request::get("/").header("user-agent", Google::AGENT).client(Google::STRANGER);
    assert_eq!(impostor.send(envoy.addr())?.echo()?.verdict()["action"], "would-deny");
    Ok(())
}

/// With the filter gone, `strip` alone must keep forged headers from the origin.
fn assert_strips(world: &World, strip: impl FnOnce(&mut Value) + Send + 'static) -> Result<()> {
    let key = "early_header_mutation_extensions";
    let envoy =
        Envoy::start(world.site().without_filter().patch_http(move |http| strip(&mut http[key])))?;
    let echo = Request::get("/").headers(FORGED).send(envoy.addr())?.echo()?;
    assert!(echo.headers.iter().all(|(name, _)| !name.contains("botauth")), "{echo:?}");
    Ok(())
}

#[test]
fn envoy_gateways_config_cluster_and_stripping_work_in_envoy() -> Result<()> {
    let (world, (host, port)) = (World::start()?, service()?);
    let part = |kind, pointer| part("envoy-gateway", kind, pointer);
    let cluster = part("EnvoyProxy", "/spec/bootstrap/jsonPatches/0/value")?;
    let endpoint = &cluster["load_assignment"]["endpoints"][0]["lb_endpoints"][0]["endpoint"];
    assert_eq!(endpoint["address"]["socket_address"], json!({"address": host, "port_value": port}));
    assert_verifies(&world, part("EnvoyExtensionPolicy", "/spec/wasm/0/config")?, cluster)?;

    let regex =
        part("ClientTrafficPolicy", "/spec/headers/earlyRequestHeaders/removeOnMatch/0/value")?;
    assert_strips(&world, move |extensions| {
        extensions[0]["typed_config"]["mutations"] =
            json!([{"remove_on_match": {"key_matcher": {"safe_regex": {"regex": regex}}}}]);
    })
}

#[test]
fn istios_config_cluster_name_and_stripping_work_in_envoy() -> Result<()> {
    let (world, (host, port)) = (World::start()?, service()?);
    let name = format!("outbound|{port}||{host}");
    let cluster = json!({"name": name, "load_assignment": {"cluster_name": name}});
    assert_verifies(&world, part("istio", "WasmPlugin", "/spec/pluginConfig")?, cluster)?;
    assert_eq!(part("istio", "DestinationRule", "/spec/host")?, host);

    let patch = part("istio", "EnvoyFilter", "/spec/configPatches/0/patch/value/typed_config")?;
    assert_strips(&world, move |it| *it = patch["early_header_mutation_extensions"].clone())
}

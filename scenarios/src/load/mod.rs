//! Turns a file into cases: checks it, and spells its shorthands out.

mod evidence;
mod expect;
mod keyring;
mod step;

use std::collections::HashMap;
use std::sync::Arc;

use botauth_core::catalog::Bot;
use botauth_core::config::yaml::{Document, LocatedError};
use botauth_core::config::{Place, from_value, suggestion};
use botauth_core::{ConfigError, Site, Timestamp};
use serde_json::{Map, Value, json};

use crate::spec::{CaseSpec, FileSpec};
use crate::world::ServiceState;
use crate::{Case, Step};
use keyring::Keyring;

/// Reads a scenario file. Unless it has a config of its own it runs under `config`, which the
/// caller has checked, or else under one with no rules for `example.com`.
pub fn load(file: &[u8], config: Option<&Value>) -> Result<Vec<Case>, LocatedError> {
    let document = Document::parse(file)?;
    let file: FileSpec = document.read()?;
    let mut loader = Loader {
        document: &document,
        file: &file,
        config: file.config.as_ref().or(config.and_then(Value::as_object)),
        sites: HashMap::new(),
        keyring: Keyring::default(),
    };
    loader.cases().map_err(|error| document.locate(error))
}

struct Loader<'a> {
    document: &'a Document,
    file: &'a FileSpec,
    config: Option<&'a Map<String, Value>>,
    /// By config. Most cases share one, and each takes milliseconds to index.
    sites: HashMap<Value, Arc<Site>>,
    keyring: Keyring,
}

impl Loader<'_> {
    fn cases(&mut self) -> Result<Vec<Case>, ConfigError> {
        let place = Place::root().key("cases");
        if self.file.cases.is_empty() {
            return Err(place.error("there are no cases"));
        }
        let cases = self.file.cases.iter().enumerate();
        cases.map(|(index, spec)| self.case(spec, &place.index(index))).collect()
    }

    fn case(&mut self, spec: &CaseSpec, place: &Place) -> Result<Case, ConfigError> {
        let name = spec.name.clone().ok_or_else(|| place.error("missing key `name`"))?;
        let at = spec.at.as_ref().map(|at| time(at, &place.key("at"))).transpose()?;
        let mut config = json!({"hosts": ["example.com"], "client_address": "connection"});
        for (key, value) in self.config.into_iter().chain(&spec.config).flatten() {
            config[key] = value.clone();
        }
        let site = self.site(&config, spec, place)?;

        let mut stage = Stage { site: &site, keyring: &mut self.keyring, cast: Vec::new() };
        let written = step::steps_of(spec, place)?;
        let mut steps = Vec::new();
        for written in &written {
            steps.push(stage.step(written, self.document.line(&written.place))?);
        }
        let mut world = stage.usual_world();
        stage.pin_keys(&mut config);
        stage.change(&mut world, &self.file.evidence, &Place::root().key("evidence"))?;
        stage.change(&mut world, &spec.evidence, &place.key("evidence"))?;
        for (step, written) in steps.iter_mut().zip(&written) {
            stage.change(&mut world, &written.own.evidence, &written.place.key("evidence"))?;
            step.world = world.clone();
        }
        let is_absent = |step: &Step| step.world.service == ServiceState::Absent;
        if steps.iter().any(is_absent) && !steps.iter().all(is_absent) {
            return Err(place
                .key("steps")
                .error("a service that is `absent` is so for every step"));
        }
        let (site, line) = (self.site(&config, spec, place)?, self.document.line(place));
        Ok(Case { name, line, config, site, at, steps })
    }

    fn site(
        &mut self,
        config: &Value,
        spec: &CaseSpec,
        place: &Place,
    ) -> Result<Arc<Site>, ConfigError> {
        if let Some(site) = self.sites.get(config) {
            return Ok(site.clone());
        }
        let site = from_value(config.clone()).and_then(Site::new).map_err(|error| {
            let mut own_keys = spec.config.iter().flat_map(Map::keys);
            let is_own = own_keys.any(|key| error.place.0.starts_with(&Place::root().key(key).0));
            let owner = if is_own { place.clone() } else { Place::root() };
            Place([owner.key("config").0, error.place.0].concat()).error(error.problem)
        })?;
        Ok(self.sites.entry(config.clone()).or_insert(site.into()).clone())
    }
}

/// What one case is built with.
struct Stage<'a> {
    site: &'a Site,
    keyring: &'a mut Keyring,
    /// The evidence that the case's shorthands call for.
    cast: Vec<evidence::Genuine>,
}

impl<'a> Stage<'a> {
    fn bot(&self, id: &str, place: &Place) -> Result<&'a Arc<Bot>, ConfigError> {
        let catalog = &self.site.catalog;
        catalog.bot(id).ok_or_else(|| {
            let hint = suggestion(id, catalog.bots().iter().map(|bot| bot.id.as_str()));
            place.error(format!("unknown bot {id:?}{hint}"))
        })
    }

    /// A URL as it is written, or the first signer of the bot with this id.
    fn signer_url(&self, name: &str, place: &Place) -> Result<String, ConfigError> {
        if name.contains(':') {
            return Ok(name.into());
        }
        let signer = self.bot(name, place)?.signers.first().map(|signer| signer.short().into());
        signer.ok_or_else(|| place.error(format!("{name:?} has no `signature_agents`")))
    }
}

fn time(value: &Value, place: &Place) -> Result<Timestamp, ConfigError> {
    let written = || value.as_str()?.parse::<jiff::Timestamp>().ok()?.as_second().try_into().ok();
    let problem = "give Unix seconds, or an RFC 3339 time such as 2026-12-01T09:00:00Z";
    value.as_u64().or_else(written).map(Timestamp::from_secs).ok_or_else(|| place.error(problem))
}

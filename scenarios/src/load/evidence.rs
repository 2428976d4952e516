//! Builds a case's world: first what its shorthands call for, and then what its `evidence` says.

use std::collections::BTreeMap;
use std::net::IpAddr;
use std::sync::Arc;

use botauth_core::ConfigError;
use botauth_core::address::RangeSource;
use botauth_core::config::Place;
use botauth_core::signature::Signer;
use botauth_signer::PrivateKey;
use ipnet::IpNet;
use serde_json::{Value, json};

use super::Stage;
use crate::spec::{EvidenceSpec, KeySpec, Shape, Source};
use crate::world::{DnsFault, WebFault, World, split_list_url};

/// An empty list is a failed one, so each list holds this address, which no request comes from.
const IN_EVERY_LIST: &str = "198.19.255.255/32";

/// What makes a bot real.
pub(super) enum Genuine {
    /// The list at this URL holds the address.
    Listed(String, IpAddr),
    /// The name and the address resolve to each other.
    Named(String, IpAddr),
    /// The signer publishes the key.
    Key(Signer, Arc<PrivateKey>),
}

impl Stage<'_> {
    /// Every list loads, and proves the case's real bots and nobody else.
    pub(super) fn usual_world(&self) -> World {
        let mut world = World::default();
        let lists = self.site.catalog.lists().iter();
        let mut lists: BTreeMap<_, _> =
            lists.map(|url| (url, vec![IN_EVERY_LIST.into()])).collect();
        let mut key_sets = BTreeMap::<_, BTreeMap<_, _>>::new();
        for genuine in &self.cast {
            match genuine {
                Genuine::Listed(url, address) => {
                    let prefix = IpNet::from(address.to_canonical()).to_string();
                    lists.get_mut(url).into_iter().for_each(|list| list.push(prefix.clone()));
                }
                Genuine::Named(name, address) => {
                    world.names.insert(address.to_canonical(), Ok(vec![name.clone()]));
                    world.addresses.insert(name.clone(), Ok(vec![address.to_canonical()]));
                }
                Genuine::Key(signer, key) => {
                    key_sets.entry(signer.as_str()).or_default().insert(key.thumbprint(), &**key);
                }
            }
        }
        for (url, prefixes) in lists {
            let (url, service) = split_list_url(url);
            let page = world.pages.entry(url.into()).or_insert(Ok(String::new()));
            // The services of one SAIL file share its page.
            page.iter_mut().for_each(|page| page.push_str(&list_body(service, &prefixes)));
        }
        for (url, keys) in key_sets {
            world.pages.insert(url.into(), Ok(PrivateKey::key_set(keys.into_values()).to_string()));
        }
        world
    }

    /// A case lacks the secret of a pinned key, so the key that is named after the bot is pinned too.
    pub(super) fn pin_keys(&self, config: &mut Value) {
        let bots = config.get_mut("bots").and_then(Value::as_array_mut).into_iter().flatten();
        // The catalog starts with the config's bots, in their order.
        for (written, bot) in bots.zip(self.site.catalog.bots()) {
            let mut keys = match written.get("keys") {
                Some(Value::Array(keys)) if !keys.is_empty() => keys.clone(),
                Some(key @ Value::Object(_)) => vec![key.clone()],
                _ => continue,
            };
            keys.extend(self.keyring.made(&bot.id).map(|key| json!(key.public_jwk())));
            written["keys"] = keys.into();
        }
    }

    pub(super) fn change(
        &mut self,
        world: &mut World,
        spec: &EvidenceSpec,
        place: &Place,
    ) -> Result<(), ConfigError> {
        for (name, source) in &spec.keys {
            let place = place.key("keys").key(name);
            let signer = self.signer_url(name, &place)?.parse::<Signer>();
            let signer = signer.map_err(|error| place.error(error.to_string()))?;
            let page = page(source, |keys| self.key_set_body(keys, &place))?;
            world.pages.insert(signer.to_string(), page);
        }
        for (name, source) in &spec.lists {
            let place = place.key("lists").key(name);
            for url in self.list_urls(name, &place)? {
                let (url, service) = split_list_url(&url);
                let page = page(source, |prefixes| {
                    check_prefixes(prefixes, &place).map(|()| list_body(service, prefixes))
                })?;
                world.pages.insert(url.into(), page);
            }
        }
        for (name, records) in &spec.dns {
            set_records(world, name, records, &place.key("dns").key(name))?;
        }
        for (id, &band) in spec.trust.iter().flatten() {
            world.trust.insert(self.bot(id, &place.key("trust").key(id))?.id.clone(), band);
        }
        world.service = spec.service.unwrap_or(world.service);
        world.counters = spec.counters.unwrap_or(world.counters);
        Ok(())
    }

    /// A listed URL, or all the lists of the bot with this id.
    fn list_urls(&self, name: &str, place: &Place) -> Result<Vec<String>, ConfigError> {
        let sources = match RangeSource::try_from(name.to_owned()) {
            Ok(source) => vec![source],
            Err(_) => self.bot(name, place)?.ranges.clone(),
        };
        let urls = sources.iter().map(ToString::to_string);
        let urls: Vec<_> = urls.filter(|url| self.site.catalog.lists().contains(url)).collect();
        match urls.is_empty() {
            true => Err(place.error("neither the catalog nor the config has such a list")),
            false => Ok(urls),
        }
    }

    fn key_set_body(
        &mut self,
        entries: &[Shape<String, KeySpec>],
        place: &Place,
    ) -> Result<String, ConfigError> {
        let mut keys = Vec::new();
        for entry in entries {
            let spec =
                entry.clone().expand(|name| KeySpec { key: Some(name), ..Default::default() });
            let jwk = match spec.key.map(|name| self.keyring.get(&name, place)).transpose()? {
                Some(key) if spec.private => json!(key.private_jwk()),
                Some(key) => json!(key.public_jwk()),
                None => Value::Null,
            };
            let mut jwk = jwk.as_object().cloned().unwrap_or_default();
            jwk.extend(spec.jwk);
            jwk.retain(|_, member| !member.is_null());
            keys.push(jwk);
        }
        Ok(json!({ "keys": keys }).to_string())
    }
}

fn page<T>(
    source: &Source<T>,
    write: impl FnOnce(&[T]) -> Result<String, ConfigError>,
) -> Result<Result<String, WebFault>, ConfigError> {
    Ok(match source {
        Shape::Word(fault) => Err(*fault),
        Shape::List(entries) => Ok(write(entries)?),
        Shape::Map(literal) => Ok(literal.body.clone()),
    })
}

fn check_prefixes(prefixes: &[String], place: &Place) -> Result<(), ConfigError> {
    let is_range = |text: &String| matches!(text.clone().try_into(), Ok(RangeSource::Fixed(_)));
    let odd = prefixes.iter().find(|text| !is_range(text));
    odd.map_or(Ok(()), |odd| Err(place.error(format!("{odd:?} is not an address or a CIDR range"))))
}

/// In Google's format, which most operators copy, or in SAIL.
fn list_body(sail_service: Option<&str>, prefixes: &[String]) -> String {
    if let Some(name) = sail_service {
        let (v6, v4): (Vec<_>, Vec<_>) = prefixes.iter().partition(|prefix| prefix.contains(':'));
        return format!(
            "[[services]]\nname = {name:?}\nipv4_prefixes = {v4:?}\nipv6_prefixes = {v6:?}\n"
        );
    }
    let entry = |prefix: &String| json!({ if prefix.contains(':') { "ipv6Prefix" } else { "ipv4Prefix" }: prefix });
    json!({ "prefixes": prefixes.iter().map(entry).collect::<Vec<_>>() }).to_string()
}

/// An address has names, and a name has addresses.
fn set_records(
    world: &mut World,
    subject: &str,
    records: &Shape<DnsFault, Vec<String>>,
    place: &Place,
) -> Result<(), ConfigError> {
    let records = match records {
        Shape::Word(fault) => Err(*fault),
        Shape::List(records) | Shape::Map(records) => Ok(records),
    };
    if let Ok(address) = subject.parse::<IpAddr>() {
        world.names.insert(address.to_canonical(), records.cloned());
        return Ok(());
    }
    let parse = |text: &String| {
        text.parse().map_err(|_| place.error(format!("{text:?} is not an address")))
    };
    let addresses = match records {
        Ok(records) => Ok(records.iter().map(parse).collect::<Result<_, _>>()?),
        Err(fault) => Err(fault),
    };
    world.addresses.insert(subject.trim_end_matches('.').to_ascii_lowercase(), addresses);
    Ok(())
}

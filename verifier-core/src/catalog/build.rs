//! Checks the config's bots, lays them over the built-in ones, and indexes the result.

use std::sync::Arc;

use hashbrown::HashMap;
use serde::Deserialize;

use super::user_agent::Matcher;
use super::{Bot, BotSpec, Catalog, Category, ControlToken, ListedSigner};
use crate::address::{RangeSet, RangeSource};
use crate::config::{ConfigError, Place, check_label, suggestion};
use crate::key::{Jwk, Key, KeySet};
use crate::name::NamePattern;
use crate::signature::Signer;

/// Shorter tokens turn up in browsers' User-Agents by chance.
const MIN_TOKEN_BYTES: usize = 3;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct BuiltIn {
    control_tokens: Vec<ControlToken>,
    bots: Vec<BotSpec>,
}

impl Catalog {
    /// The built-in catalog with the config's `bots`. Those come first, and so keep their tokens and
    /// signers whatever the built-in catalog lists.
    pub fn new(configured: Vec<BotSpec>) -> Result<Self, ConfigError> {
        let bots = Place::root().key("bots");
        let BuiltIn { control_tokens, bots: mut built_in } =
            serde_json::from_str(include_str!(concat!(env!("OUT_DIR"), "/bots.json")))
                .map_err(|error| bots.error(format!("the built-in catalog is broken: {error}")))?;

        // A bot keeps its turn among those that share a signer, unless the config lists its signers.
        let mut turns: HashMap<_, _> = built_in.iter().map(|bot| bot.id.clone()).zip(0..).collect();
        let mut specs = Vec::new();
        let mut taken = HashMap::new();
        for (index, mut spec) in configured.into_iter().enumerate() {
            let place = bots.index(index);
            spec.id.make_ascii_lowercase();
            check(&spec, &place)?;
            let tokens = spec.user_agents.iter().map(|token| ("user_agents", token));
            for (key, name) in tokens.chain([("id", &spec.id)]) {
                let holder = *taken.entry((key, name.to_ascii_lowercase())).or_insert(index);
                if holder != index {
                    return Err(place
                        .key(key)
                        .error(format!("{name:?} is in bots[{holder}] already")));
                }
            }
            if !spec.signature_agents.is_absent() {
                turns.remove(&spec.id);
            }
            if let Some(base) = built_in.iter().position(|base| base.id == spec.id) {
                spec = spec.over(built_in.remove(base));
            } else if spec.user_agents.is_empty() && spec.signature_agents.is_empty() {
                let hint = suggestion(&spec.id, built_in.iter().map(|bot| bot.id.as_str()));
                let problem =
                    "is not a listed bot, and has neither `user_agents` nor `signature_agents`";
                return Err(place.key("id").error(format!("{:?} {problem}{hint}", spec.id)));
            }
            if !spec.keys.is_empty() && spec.signature_agents.is_empty() {
                let problem = "pinned keys need `signature_agents`: the URL that the bot signs as";
                return Err(place.key("keys").error(problem));
            }
            specs.push(spec);
        }
        specs.extend(built_in);

        let mut indexes = Indexes::default();
        let list: Result<Vec<_>, _> =
            specs.into_iter().map(|spec| indexes.add(spec, &bots)).collect();
        let list = list?;
        let mut signers = indexes.listed_signers();
        for listed in &mut signers {
            listed.bots.sort_by_key(|bot| turns.get(&bot.id).copied());
        }
        let spellings = signers.iter().flat_map(|listed| {
            [listed.signer.as_str(), listed.signer.short()].map(|url| (url.into(), listed.index))
        });
        Ok(Self {
            user_agents: Matcher::new(&list).map_err(|error| bots.error(error.to_string()))?,
            spellings: spellings.collect(),
            bots: list,
            control_tokens,
            lists: indexes.lists,
            signers,
        })
    }
}

fn check(spec: &BotSpec, place: &Place) -> Result<(), ConfigError> {
    check_label(&spec.id, &place.key("id"))?;
    for (key, texts) in
        [("user_agents", &spec.user_agents), ("own_device_markers", &spec.own_device_markers)]
    {
        if let Some(text) = texts.iter().find(|it| it.len() < MIN_TOKEN_BYTES || it.trim() != *it) {
            let rule =
                format!("needs {MIN_TOKEN_BYTES} or more characters, and no space at either end");
            return Err(place.key(key).error(format!("{text:?} {rule}")));
        }
    }
    if let Some(pattern) = spec.dns.iter().find(|pattern| !pattern.has_one_owner()) {
        let problem = "matches names that anyone can register; end it in the operator's own domain";
        return Err(place.key("dns").error(format!("{:?} {problem}", pattern.as_str())));
    }
    for (index, jwk) in spec.keys.iter().enumerate() {
        let refused = |error| format!("this key is refused: {error}");
        Key::from_jwk(jwk).map_err(|error| place.key("keys").index(index).error(refused(error)))?;
    }
    Ok(())
}

/// What bots share: lists, DNS patterns and signers.
#[derive(Default)]
struct Indexes {
    bots: usize,
    lists: Vec<String>,
    list_places: HashMap<String, usize>,
    dns_groups: HashMap<Arc<[NamePattern]>, usize>,
    signers: Vec<(Signer, Vec<Arc<Bot>>, Vec<Jwk>)>,
    signer_places: HashMap<Signer, usize>,
}

impl Indexes {
    fn add(&mut self, spec: BotSpec, place: &Place) -> Result<Arc<Bot>, ConfigError> {
        let index = self.bots;
        self.bots += 1;
        let (mut fixed, mut lists) = (Vec::new(), Vec::new());
        for source in spec.ranges.iter() {
            match source {
                RangeSource::Fixed(prefix) => fixed.push(*prefix),
                RangeSource::List(url) => {
                    lists.push(*self.list_places.entry_ref(url.as_str()).or_insert_with(|| {
                        self.lists.push(url.clone());
                        self.lists.len() - 1
                    }));
                }
            }
        }
        let fixed_ranges = (!fixed.is_empty()).then(|| RangeSet::new(&fixed)).transpose();
        let fixed_ranges = fixed_ranges
            .map_err(|error| place.index(index).key("ranges").error(error.to_string()))?;
        let dns: Arc<[NamePattern]> = spec.dns.into_vec().into();
        let mut robots = spec.robots.unwrap_or_default();
        if robots.tokens.is_empty() {
            robots.tokens.extend(spec.user_agents.first().cloned());
        }
        let bot = Arc::new(Bot {
            index,
            operator: spec.operator.unwrap_or_else(|| spec.id.clone()),
            id: spec.id,
            category: spec.category.unwrap_or(Category::Other),
            docs: spec.docs,
            user_agents: spec.user_agents.into_vec(),
            signers: spec.signature_agents.into_vec(),
            ranges: spec.ranges.into_vec(),
            dns_group: *self.dns_groups.entry(dns.clone()).or_insert(index),
            dns,
            complete: spec.complete.unwrap_or(true),
            robots,
            own_device_markers: spec.own_device_markers.into_vec(),
            appended: spec.appended.unwrap_or(false),
            fixed_ranges,
            lists,
        });
        for signer in &bot.signers {
            let place = *self.signer_places.entry(signer.clone()).or_insert_with(|| {
                self.signers.push((signer.clone(), Vec::new(), Vec::new()));
                self.signers.len() - 1
            });
            let (_, bots, keys) = &mut self.signers[place];
            bots.push(bot.clone());
            keys.extend_from_slice(&spec.keys);
        }
        Ok(bot)
    }

    fn listed_signers(&mut self) -> Vec<ListedSigner> {
        let listed = self.signers.drain(..).enumerate().map(|(index, (signer, bots, keys))| {
            let pinned = (!keys.is_empty()).then(|| Arc::new(KeySet::new(&keys)));
            ListedSigner { signer, bots, pinned, index }
        });
        listed.collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_built_in_catalog_passes_the_checks_on_a_config() {
        let built_in: BuiltIn =
            serde_json::from_str(include_str!(concat!(env!("OUT_DIR"), "/bots.json"))).unwrap();
        let count = built_in.bots.len();
        assert_eq!(Catalog::new(built_in.bots).unwrap().bots().len(), count);
    }

    #[test]
    fn each_token_claims_its_own_bot() {
        let catalog = Catalog::new(Vec::new()).unwrap();
        for bot in catalog.bots() {
            for token in &bot.user_agents {
                let claims =
                    catalog.claims(format!("Mozilla/5.0 (compatible; {token}/1.0)").as_bytes());
                assert_eq!(claims.iter().map(|claim| &claim.bot.id).collect::<Vec<_>>(), [&bot.id]);
            }
        }
    }
}

//! The bots that a site knows: the built-in catalog, with the config's additions and overrides.

mod build;
mod spec;
mod user_agent;

use std::sync::Arc;

use hashbrown::HashMap;

pub use spec::{BotSpec, Category, ControlToken, Obeys, RobotsConduct};
pub use user_agent::Claim;

use crate::Proof;
use crate::address::{RangeSet, RangeSource};
use crate::key::KeySet;
use crate::name::NamePattern;
use crate::signature::Signer;

#[derive(Debug)]
pub struct Bot {
    /// Its place in [`Catalog::bots`].
    pub index: usize,
    pub id: String,
    pub operator: String,
    pub category: Category,
    pub docs: Option<String>,
    pub user_agents: Vec<String>,
    pub signers: Vec<Signer>,
    pub ranges: Vec<RangeSource>,
    pub dns: Arc<[NamePattern]>,
    /// Whether `ranges` and `dns` cover every address that it comes from.
    pub complete: bool,
    pub robots: RobotsConduct,
    own_device_markers: Vec<String>,
    appended: bool,
    pub(crate) fixed_ranges: Option<RangeSet>,
    /// Places in [`Catalog::lists`].
    pub(crate) lists: Vec<usize>,
    /// The index of the first bot with the same DNS patterns, so that they share findings.
    pub(crate) dns_group: usize,
}

impl Bot {
    /// Whether an address can prove it.
    pub fn has_address_method(&self) -> bool {
        !self.ranges.is_empty() || !self.dns.is_empty()
    }

    /// The proofs that it can give.
    pub fn proofs(&self) -> impl Iterator<Item = Proof> {
        let methods = [
            (Proof::Signature, self.signers.len()),
            (Proof::IpRange, self.ranges.len()),
            (Proof::ReverseDns, self.dns.len()),
        ];
        methods.into_iter().filter(|&(_, sources)| sources > 0).map(|(proof, _)| proof)
    }
}

/// A signer that some bot lists.
#[derive(Debug)]
pub struct ListedSigner {
    pub signer: Signer,
    /// Never empty. Those for which the config lists it come first.
    pub bots: Vec<Arc<Bot>>,
    pub pinned: Option<Arc<KeySet>>,
    /// Its place in [`Catalog::signers`].
    pub(crate) index: usize,
}

#[derive(Debug)]
pub struct Catalog {
    bots: Vec<Arc<Bot>>,
    control_tokens: Vec<ControlToken>,
    lists: Vec<String>,
    signers: Vec<ListedSigner>,
    /// Both usual spellings of each signer, so that real requests need no URL parsing.
    spellings: HashMap<String, usize>,
    user_agents: user_agent::Matcher,
}

impl Catalog {
    pub fn bots(&self) -> &[Arc<Bot>] {
        &self.bots
    }

    /// Finds a bot by its id, in any case.
    pub fn bot(&self, id: &str) -> Option<&Arc<Bot>> {
        self.bots.iter().find(|bot| bot.id.eq_ignore_ascii_case(id))
    }

    pub fn control_tokens(&self) -> &[ControlToken] {
        &self.control_tokens
    }

    /// The URL of every range list, each once.
    pub fn lists(&self) -> &[String] {
        &self.lists
    }

    pub fn signers(&self) -> &[ListedSigner] {
        &self.signers
    }

    /// Reads a `Signature-Agent` URL: the signer that it means, and its listing if it has one.
    pub fn signer(&self, url: &str) -> Option<(Signer, Option<&ListedSigner>)> {
        let listed = |url: &str| self.spellings.get(url).map(|&index| &self.signers[index]);
        if let Some(listed) = listed(url) {
            return Some((listed.signer.clone(), Some(listed)));
        }
        let signer = Signer::parse(url)?;
        let listed = listed(signer.as_str());
        Some((signer, listed))
    }

    /// The bots that a User-Agent names. The first is its claim.
    pub fn claims(&self, user_agent: &[u8]) -> Vec<Claim> {
        self.user_agents.claims(user_agent)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn bots_where(is_wanted: impl Fn(&Bot) -> bool) -> Vec<String> {
        let catalog = Catalog::new(Vec::new()).unwrap();
        catalog.bots().iter().filter(|bot| is_wanted(bot)).map(|bot| bot.id.clone()).collect()
    }

    fn named(name: &str) -> Vec<String> {
        bots_where(|bot| bot.dns.iter().any(|pattern| pattern.matches(name.as_bytes())))
    }

    #[test]
    fn what_strangers_can_rent_proves_only_the_platform() {
        let platforms = ["appengine-google", "google-apps-script", "google-cloud-tasks"];
        let rented = |url: &RangeSource| url.to_string().ends_with("/user-triggered-fetchers.json");
        assert_eq!(bots_where(|bot| bot.ranges.iter().any(rented)), platforms);
        assert_eq!(named("192-0-2-1.gae.googleusercontent.com"), platforms);
        for name in ["1.2.0.192.bc.googleusercontent.com", "ec2-192-0-2-1.compute-1.amazonaws.com"]
        {
            assert_eq!(named(name), [""; 0], "{name}");
        }
    }

    #[test]
    fn googles_open_proxies_never_prove_a_search_crawler() {
        let proxied = named("google-proxy-192-0-2-1.google.com");
        assert!(proxied.contains(&"feedfetcher-google".to_owned()));
        let search = bots_where(|bot| bot.category == Category::Search);
        assert!(search.iter().all(|id| !proxied.contains(id)));
    }
}

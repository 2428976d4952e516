//! Notices when a log holds the addresses of proxies, and not those of their clients.

use std::net::IpAddr;
use std::sync::LazyLock;

use botauth_core::address::is_internal;
use hashbrown::HashMap;
use ipnet::IpNet;

use crate::agents::{Agent, Sender};

/// "Nearly all", in percent. Health checks and direct hits make up the rest.
const NEARLY_ALL: u64 = 90;
/// More than a passing probe sends.
const BUSY_LINES: u64 = 20;
/// Past this many addresses, every other one is left out of the sample.
const MAX_SAMPLED: usize = 8192;

/// Cloudflare's published edges, from <https://www.cloudflare.com/ips/>. Other CDNs are known only
/// by how their addresses behave.
const EDGES: &str = "103.21.244.0/22 103.22.200.0/22 103.31.4.0/22 104.16.0.0/13 104.24.0.0/14 \
    108.162.192.0/18 131.0.72.0/22 141.101.64.0/18 162.158.0.0/15 172.64.0.0/13 173.245.48.0/20 \
    188.114.96.0/20 190.93.240.0/20 197.234.240.0/22 198.41.128.0/17 2400:cb00::/32 2405:8100::/32 \
    2405:b500::/32 2606:4700::/32 2803:f800::/32 2a06:98c0::/29 2c0f:f248::/32";

/// Whether the address is a proxy's whatever else the log shows.
pub(crate) fn is_known_proxy(address: IpAddr) -> bool {
    static RANGES: LazyLock<Vec<IpNet>> =
        LazyLock::new(|| EDGES.split_whitespace().filter_map(|range| range.parse().ok()).collect());
    is_internal(address) || RANGES.iter().any(|range| range.contains(&address))
}

/// What was seen from a sample of the log's addresses. The sample depends on the addresses alone,
/// and not on the order of lines.
#[derive(Default)]
pub(crate) struct ProxyWatch {
    sampled: HashMap<IpAddr, Seen>,
    halvings: u32,
}

#[derive(Default)]
struct Seen {
    lines: u64,
    relayed: u64,
    has_visitor: bool,
    /// The fingerprints of its first User-Agents.
    agents: [Option<u32>; 3],
}

impl Seen {
    /// Whether many clients seem to be behind it. One impostor may show any two of these signs.
    fn is_shared(&self) -> bool {
        let [_, second_agent, third_agent] = self.agents.map(|agent| agent.is_some());
        let signs = [second_agent, third_agent, self.has_visitor, self.lines >= BUSY_LINES];
        signs.into_iter().filter(|&sign| sign).count() >= 3
    }
}

impl ProxyWatch {
    pub fn see(&mut self, address: IpAddr, relayed: bool, agent: &Agent) {
        if rarity(address) < self.halvings {
            return;
        }
        let seen = self.sampled.entry(address).or_default();
        seen.lines += 1;
        seen.relayed += u64::from(relayed);
        seen.has_visitor |= agent.sender == Sender::Visitor;
        let is_its_place = |held: &&mut Option<u32>| held.is_none_or(|it| it == agent.fingerprint);
        if let Some(place) = seen.agents.iter_mut().find(is_its_place) {
            *place = Some(agent.fingerprint);
        }
        if self.sampled.len() > MAX_SAMPLED {
            self.halvings += 1;
            self.sampled.retain(|&address, _| rarity(address) >= self.halvings);
        }
    }

    /// Whether the address sent for many clients, and named them.
    pub fn is_relay(&self, address: IpAddr) -> bool {
        let seen = self.sampled.get(&address);
        seen.is_some_and(|seen| seen.is_shared() && seen.relayed * 2 > seen.lines)
    }

    /// True if nearly all lines come from addresses that look like proxies, and nearly all claims
    /// that an address could have proven went unproven.
    pub fn is_proxied(&self, proven: u64, unproven: u64) -> bool {
        let through_proxy = |(&address, seen): (&IpAddr, &Seen)| {
            if seen.is_shared() || is_known_proxy(address) { seen.lines } else { seen.relayed }
        };
        let proxied: u64 = self.sampled.iter().map(through_proxy).sum();
        let lines: u64 = self.sampled.values().map(|seen| seen.lines).sum();
        let nearly_all = |part: u64, whole: u64| part > 0 && part * 100 >= whole * NEARLY_ALL;
        nearly_all(proxied, lines) && nearly_all(unproven, proven + unproven)
    }
}

/// At least `n` for one address in 2ⁿ, by Fibonacci hashing.
fn rarity(address: IpAddr) -> u32 {
    let bits = match address {
        IpAddr::V4(address) => address.to_bits().into(),
        IpAddr::V6(address) => address.to_bits(),
    };
    let mix = |bits: u64| bits.wrapping_mul(0x9e37_79b9_7f4a_7c15);
    mix(mix((bits >> 64) as u64) ^ bits as u64).leading_zeros()
}

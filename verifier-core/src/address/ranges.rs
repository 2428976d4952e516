//! Sets of address ranges, and where a bot's come from.

use std::fmt;
use std::net::IpAddr;

use fluent_uri::Uri;
use ipnet::IpNet;
use serde::{Deserialize, Serialize};

/// The longest real list is 400 kB, with some ten thousand entries.
pub const MAX_LIST_BYTES: usize = 4 << 20;
pub const MAX_PREFIXES: usize = 1 << 16;

/// Real lists hold an IPv4 /16 and an IPv6 /32. No one operator has more than a /8 or a /16, and a
/// list that says so would verify strangers.
const WIDEST_V4: u8 = 8;
const WIDEST_V6: u8 = 16;

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum RangeError {
    #[error("the list is empty")]
    Empty,
    #[error("the list has over {MAX_PREFIXES} entries")]
    TooMany,
    #[error(
        "the ranges are too wide to be one operator's (over an IPv4 /{WIDEST_V4} or an IPv6 /{WIDEST_V6})"
    )]
    TooWide,
    #[error("{0:?} is not an https:// URL, an address or a CIDR range")]
    NotASource(String),
}

/// Sorted, disjoint ranges.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct RangeSet {
    v4: Vec<(u32, u32)>,
    v6: Vec<(u128, u128)>,
}

impl RangeSet {
    pub fn new(prefixes: &[IpNet]) -> Result<Self, RangeError> {
        match prefixes.len() {
            0 => return Err(RangeError::Empty),
            1..=MAX_PREFIXES => {}
            _ => return Err(RangeError::TooMany),
        }
        let (mut v4, mut v6) = (Vec::new(), Vec::new());
        for prefix in prefixes {
            match (prefix.network().to_canonical(), prefix.broadcast().to_canonical(), prefix) {
                (IpAddr::V4(first), IpAddr::V4(last), _) => v4.push((first.into(), last.into())),
                (.., IpNet::V6(net)) => v6.push((net.network().into(), net.broadcast().into())),
                (.., IpNet::V4(_)) => {}
            }
        }
        let set = Self { v4: disjoint(v4), v6: disjoint(v6) };
        if is_too_wide(&set.v4, 1 << (32 - WIDEST_V4))
            || is_too_wide(&set.v6, 1 << (128 - WIDEST_V6))
        {
            return Err(RangeError::TooWide);
        }
        Ok(set)
    }

    pub fn contains(&self, address: IpAddr) -> bool {
        match address.to_canonical() {
            IpAddr::V4(ip) => holds(&self.v4, ip.into()),
            IpAddr::V6(ip) => holds(&self.v6, ip.into()),
        }
    }
}

/// Two prefixes either nest or do not overlap, so it is enough to drop the inner ones.
fn disjoint<T: Ord + Copy>(mut ranges: Vec<(T, T)>) -> Vec<(T, T)> {
    ranges.sort_unstable_by_key(|&(first, last)| (first, std::cmp::Reverse(last)));
    ranges.dedup_by(|inner, outer| inner.1 <= outer.1);
    ranges.shrink_to_fit();
    ranges
}

/// All the ranges together must stay under twice the widest that one may be.
fn is_too_wide<T: Into<u128> + Copy>(ranges: &[(T, T)], widest: u128) -> bool {
    let sizes = ranges.iter().map(|&(first, last)| (last.into() - first.into()).saturating_add(1));
    sizes.fold(0, u128::saturating_add) >= 2 * widest
}

fn holds<T: Ord + Copy>(ranges: &[(T, T)], address: T) -> bool {
    let candidate = ranges.get(ranges.partition_point(|&(_, last)| last < address));
    candidate.is_some_and(|&(first, _)| first <= address)
}

/// The URL of a published list, or a fixed address or CIDR range.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema), schemars(with = "String"))]
#[serde(try_from = "String", into = "String")]
pub enum RangeSource {
    List(String),
    Fixed(IpNet),
}

impl TryFrom<String> for RangeSource {
    type Error = RangeError;

    fn try_from(text: String) -> Result<Self, RangeError> {
        let trimmed = text.trim();
        if let Ok(prefix) = trimmed.parse().or(trimmed.parse::<IpAddr>().map(IpNet::from)) {
            return Ok(Self::Fixed(prefix));
        }
        let url = Uri::parse(trimmed).ok().map(|url| url.normalize()).filter(|url| {
            let authority = url.authority().filter(|authority| !authority.has_userinfo());
            url.scheme().as_str() == "https" && authority.is_some_and(|it| !it.host().is_empty())
        });
        url.map(|url| Self::List(url.into_string())).ok_or(RangeError::NotASource(text))
    }
}

impl From<RangeSource> for String {
    fn from(source: RangeSource) -> Self {
        source.to_string()
    }
}

impl fmt::Display for RangeSource {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::List(url) => url.fmt(f),
            Self::Fixed(prefix) => prefix.fmt(f),
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    fn set(prefixes: &str) -> Result<RangeSet, RangeError> {
        RangeSet::new(&prefixes.split_whitespace().map(|p| p.parse().unwrap()).collect::<Vec<_>>())
    }

    #[test]
    fn empty_and_absurd_lists_are_refused() {
        assert_eq!(set(""), Err(RangeError::Empty));
        for wide in
            ["0.0.0.0/0", "::/0", "2000::/3", "64.0.0.0/7", "1.0.0.0/8 9.0.0.0/8", "::ffff:0:0/96"]
        {
            assert_eq!(set(wide), Err(RangeError::TooWide), "{wide}");
        }
        assert!(set("17.0.0.0/8 20.1.0.0/16 2a0a:f280::/32").is_ok());
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn a_set_holds_what_its_prefixes_hold(
            prefixes in prop::collection::vec((0..1024_u32, 22..=32_u8), 1..20),
            probe in 0..2048_u32,
        ) {
            let v4 = |bits: u32| IpAddr::V4(bits.into());
            let v6 = |bits: u32| IpAddr::V6((1 << 125 | u128::from(bits)).into());
            for (address, longer) in [(v4 as fn(u32) -> IpAddr, 0), (v6, 96)] {
                let nets: Vec<_> =
                    prefixes.iter().map(|&(bits, length)| IpNet::new_assert(address(bits), length + longer)).collect();
                let expected = nets.iter().any(|net| net.contains(&address(probe)));
                prop_assert_eq!(RangeSet::new(&nets).unwrap().contains(address(probe)), expected);
            }
        }
    }
}

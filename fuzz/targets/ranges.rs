//! Range lists in every published format.

#![no_main]

use std::net::{Ipv4Addr, Ipv6Addr};

use botauth_core::address::{RangeSet, parse_list};

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    for sail_service in [None, Some("agent")] {
        let Ok(prefixes) = parse_list(input, sail_service) else { continue };
        assert!(!prefixes.is_empty());
        let Ok(set) = RangeSet::new(&prefixes) else { continue };
        for prefix in &prefixes {
            assert!(set.contains(prefix.network()), "{prefix}");
        }
        // No list that is accepted may verify the whole internet.
        let v4 = (0..=u8::MAX).map(|first| Ipv4Addr::new(first, 1, 1, 1).into());
        let v6 = (0x2000..0x2100).map(|first| Ipv6Addr::new(first, 1, 0, 0, 0, 0, 0, 1).into());
        let hits = v4.chain(v6).filter(|&address| set.contains(address)).count();
        assert!(hits <= prefixes.len() * 2, "{prefixes:?}");
    }
});

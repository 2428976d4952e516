//! Kinds of address, from IANA's special-purpose registries.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};

use ipnet::{IpNet, Ipv4Net, Ipv6Net};

const fn v4(a: u8, b: u8, c: u8, length: u8) -> IpNet {
    IpNet::V4(Ipv4Net::new_assert(Ipv4Addr::new(a, b, c, 0), length))
}

const fn v6(a: u16, b: u16, length: u8) -> IpNet {
    IpNet::V6(Ipv6Net::new_assert(Ipv6Addr::new(a, b, 0, 0, 0, 0, 0, 0), length))
}

const SHARED: IpNet = v4(100, 64, 0, 10);
const GLOBAL_UNICAST: IpNet = v6(0x2000, 0, 3);

/// Reserved, though not for a site's own networks. The IPv6 ones embed or translate to IPv4
/// addresses, or are for documentation.
const RESERVED: [IpNet; 13] = [
    v4(0, 0, 0, 8),
    v4(192, 0, 0, 24),
    v4(192, 0, 2, 24),
    v4(192, 88, 99, 24),
    v4(198, 18, 0, 15),
    v4(198, 51, 100, 24),
    v4(203, 0, 113, 24),
    v4(224, 0, 0, 3),
    // Azure's platform endpoint, in otherwise public space.
    IpNet::V4(Ipv4Net::new_assert(Ipv4Addr::new(168, 63, 129, 16), 32)),
    v6(0x2001, 0, 23),
    v6(0x2001, 0xdb8, 32),
    v6(0x2002, 0, 16),
    v6(0x3fff, 0, 20),
];

/// Private, loopback, link-local or 100.64/10: where a site's own load balancers live.
pub fn is_internal(address: IpAddr) -> bool {
    match address.to_canonical() {
        IpAddr::V4(ip) => {
            ip.is_private()
                || ip.is_loopback()
                || ip.is_link_local()
                || SHARED.contains(&IpAddr::V4(ip))
        }
        IpAddr::V6(ip) => ip.is_unique_local() || ip.is_loopback() || ip.is_unicast_link_local(),
    }
}

/// Whether the service may connect to it.
pub fn is_public(address: IpAddr) -> bool {
    let address = address.to_canonical();
    (address.is_ipv4() || GLOBAL_UNICAST.contains(&address))
        && !is_internal(address)
        && !RESERVED.iter().any(|range| range.contains(&address))
}

/// The /24 or /48 that shares one budget: what a single stranger can easily hold.
pub fn network_of(address: IpAddr) -> IpNet {
    let address = address.to_canonical();
    IpNet::new_assert(address, if address.is_ipv4() { 24 } else { 48 }).trunc()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_global_addresses_are_public() {
        let internal = "10.1.2.3 172.31.0.1 192.168.0.1 127.0.0.2 169.254.169.254 100.127.0.1 ::1 \
                        fd00::1 fe80::1 ::ffff:10.0.0.1";
        let reserved = "0.0.0.0 192.0.2.1 198.19.0.1 224.0.0.1 255.255.255.255 168.63.129.16 :: \
                        ::10.0.0.1 64:ff9b::a00:1 2002:a00:1:: 2001::1 2001:db8::1 ff02::1";
        let public = "66.249.66.1 172.32.0.1 100.128.0.1 2001:4860:4801:10::1 ::ffff:66.249.66.1";
        for (addresses, expected) in
            [(internal, (true, false)), (reserved, (false, false)), (public, (false, true))]
        {
            for address in addresses.split_whitespace().map(|text| text.parse().unwrap()) {
                assert_eq!((is_internal(address), is_public(address)), expected, "{address}");
            }
        }
    }
}

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::json;

use super::*;

const SAIL: &str = r#"
schema = "draft-kelley-webbotauth-sail-00"
modified = 2026-01-01T00:00:00Z

[[prefix_sets]]
name = "browsers"
ipv4_prefixes = ["192.0.2.0/24"]

[[prefix_sets]]
name = "sandboxes"
ipv4_prefixes = ["198.51.100.0/24"]

[[services]]
name = "Agent"
prefix_sets = ["Browsers"]
ipv6_prefixes = ["2001:db8::1"]

[[services]]
name = "Sandbox"
prefix_sets = ["sandboxes"]
"#;

fn read(body: &str, service: Option<&str>) -> Result<String, ListFormatError> {
    let prefixes = parse_list(body.as_bytes(), service)?;
    Ok(prefixes.iter().map(IpNet::to_string).collect::<Vec<_>>().join(" "))
}

#[test]
fn every_published_shape_gives_the_same_prefixes() {
    for shape in [
        r#"{"creationTime":"x","prefixes":[{"ipv4Prefix":"V4"},{"ipv6Prefix":"V6"}]}"#,
        r#"{"prefixes":[{"ip_prefix":"V4","ipv6_prefix":"V6","service":"checker"}]}"#,
        r#"{"error":null,"errors":[],"message":"","prefixes":["V4","V6"]}"#,
        r#"{"ips":[{"ip_address":"V4"},{"ip_address":"V6"}]}"#,
        r#"{"version":1,"synthetics":{"prefixes_ipv4":["V4"],"prefixes_ipv6":["V6"]}}"#,
        r#"{"0":{"ip":"V4","ipv6":""},"1":{"ip":"V6"}}"#,
        r#"{"UK1":{"servercode":"UK1","ip":"V4","ipv6":"V6"}}"#,
        r#"[{"servercode":"UK1","ip":"V4","ipv6":"V6"}]"#,
        "\u{feff} [\"V4\", \"V6\"]",
        "V4\nV6",
        "V4\rV6\r",
        "\u{feff}# probes\r\n\r\n V4 ; London\r\n// more\r\nV6\t# Paris\r\n",
        "# geofeed\nV4,US,US-CA,Menlo Park,\n\"V6\",\"\",,,\n",
        "probe-1.example.com V4\nprobe-2.example.com\tV6\n",
        r#"<html><script>a={"ip":"203.0.113.9","prefixes":["-moz-"]};b={"prefixes":[c]}</script>
           <pre><code>{&quot;prefixes&quot;: [{&#34;ipv4Prefix&#34;: <span>"V4"</span>},
           {"ip_prefix": "V6"}]}</code></pre></html>"#,
    ] {
        let body = shape.replace("V4", "192.0.2.0/24").replace("V6", "2001:DB8::1");
        assert_eq!(read(&body, None).as_deref(), Ok("192.0.2.0/24 2001:db8::1/128"), "{body}");
    }
}

#[test]
fn an_error_body_is_no_list_even_when_it_shows_an_address() {
    for body in [
        "",
        " \n# nothing\n",
        "{}",
        "[]",
        r#"{"prefixes":[]}"#,
        r#"{"ip":"192.0.2.1"}"#,
        r#"{"error":"blocked","ip":"192.0.2.1"}"#,
        r#"{"message":"Forbidden","ips":["192.0.2.1"]}"#,
        r#"{"client":{"ip":"192.0.2.1"},"edge":{"ip":"192.0.2.2"}}"#,
        r#"[{"code":403,"ip":"192.0.2.1"}]"#,
        r#"[{"error":"blocked","ip_address":"192.0.2.1"}]"#,
        r#"["blocked","192.0.2.1"]"#,
        "Access denied\n192.0.2.1\n",
        "192.0.2.1 is blocked",
        "192.0.2.1, you are blocked",
        "Blocked. 192.0.2.1",
        "IP: 192.0.2.1",
        "<html><pre>\n192.0.2.1\n192.0.2.1\n192.0.2.1\n</pre></html>",
        r#"<html><script>{"ip":"192.0.2.1"}</script></html>"#,
        r#"<pre>{"prefixes":["192.0.2.1"]} {"prefixes":["192.0.2.2","#,
    ] {
        assert!(read(body, None).is_err(), "{body}");
    }
}

#[test]
fn an_odd_entry_is_skipped_but_a_mostly_unreadable_list_is_refused() {
    assert_eq!(read("address\n192.0.2.1\n192.0.2.2", None).unwrap(), "192.0.2.1/32 192.0.2.2/32");
    assert_eq!(read(r#"{"prefixes":["192.0.2.0/33","192.0.2.1"]}"#, None).unwrap(), "192.0.2.1/32");
    assert_eq!(
        read(r#"{"prefixes":[{"net":"192.0.2.2"},null,"192.0.2.1"]}"#, None),
        Err(ListFormatError::TooFewAddresses { readable: 1, entries: 3 })
    );
}

#[test]
fn prefixes_are_made_canonical() {
    assert_eq!(
        read("192.0.2.77/24\n::ffff:192.0.2.1\n::ffff:192.0.2.9/120", None).unwrap(),
        "192.0.2.0/24 192.0.2.1/32 192.0.2.0/24"
    );
}

#[test]
fn sail_gives_only_the_named_service() {
    assert_eq!(read(SAIL, Some("agent")).unwrap(), "2001:db8::1/128 192.0.2.0/24");
    assert_eq!(read(SAIL, Some("Sandbox")).unwrap(), "198.51.100.0/24");
    assert_eq!(read(SAIL, Some("x")), Err(ListFormatError::SailServiceMissing("x".into())));
    assert_eq!(read(SAIL, None), Err(ListFormatError::SailServiceNeeded));
    assert_eq!(read("192.0.2.1", Some("Agent")), Err(ListFormatError::Sail));
}

#[test]
fn sail_with_a_missing_set_or_a_carve_out_is_refused() {
    assert_eq!(read(&SAIL.replace("Browsers", "gone"), Some("Agent")), Err(ListFormatError::Sail));
    assert_eq!(
        read(&SAIL.replace("198.51.100.0/24", "192.0.2.8/29"), Some("Agent")),
        Err(ListFormatError::SailOverlap("192.0.2.8/29".parse().unwrap()))
    );
    assert!(read(&SAIL.replace("198.51.100.0/24", "192.0.2.0/24"), Some("Agent")).is_ok());
}

fn prefixes() -> impl Strategy<Value = Vec<IpNet>> {
    let prefix = (any::<IpAddr>(), 0..=32u8).prop_map(|(address, host_bits)| {
        let host = IpNet::from(address.to_canonical());
        IpNet::new(host.addr(), host.max_prefix_len() - host_bits).unwrap().trunc()
    });
    prop::collection::vec(prefix, 1..20)
}

fn google_style(prefixes: &[IpNet]) -> String {
    let entries: Vec<_> = prefixes.iter().map(|prefix| json!({"ipv4Prefix": prefix})).collect();
    format!("{:#}", json!({"prefixes": entries}))
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

    #[test]
    fn any_list_survives_each_format(prefixes in prefixes()) {
        let json = google_style(&prefixes);
        let page = format!("<pre><code>{}</code></pre>", json.replace('"', "&quot;"));
        let text = prefixes.iter().map(IpNet::to_string).collect::<Vec<_>>().join("\r\n");
        for body in [json, page, text] {
            prop_assert_eq!(&parse_list(body.as_bytes(), None).unwrap(), &prefixes);
        }
    }

    #[test]
    fn json_cut_short_is_never_a_list(prefixes in prefixes(), cut: prop::sample::Index) {
        let json = google_style(&prefixes);
        prop_assert!(read(&json[..cut.index(json.len())], None).is_err());
    }

    #[test]
    fn junk_gives_an_error_or_some_prefix(
        body in r#"([\[\]{}<>:,/#"\n ]|"prefixes"|::|192\.0\.2\.1|[0-9]|\PC){0,30}"#,
        service in prop::option::of(Just("Agent")),
    ) {
        prop_assert_ne!(parse_list(body.as_bytes(), service), Ok(Vec::new()));
    }
}

use std::io::Write;

use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::*;

/// 2026-10-10T13:55:36Z
const TIME: i64 = 1_791_640_536;

/// One request, as each server logs it. Where there is a forwarded list, its last entry is 192.0.2.9.
const SPELLINGS: [&str; 13] = [
    r#"192.0.2.1 - - [10/Oct/2026:13:55:36 +0000] "GET /a?b HTTP/1.1" 429 12 "-" "A \x22Bot\x22/1""#,
    r#"example.com:443 192.0.2.1 - "" [10/Oct/2026:06:55:36 -0700] "GET /a?b HTTP/2.0" 429 12 "\\" "A \"Bot\"/1""#,
    r#"10.0.0.1 192.0.2.1 - a [b] \" [10/Oct/2026:19:25:36 +0530] "GET /a?b" 429 12 "-" "A \"Bot\"/1""#,
    r#"::ffff:192.0.2.1 id - [2026-10-10T13:55:36+00:00] "GET /a?b HTTP/1.1" 429 12 "" "A \"Bot\"/1" "1.1.1.1, 192.0.2.9" rt=0.1"#,
    r#"[2026-10-10T13:55:36.310Z] "GET /a?b HTTP/2" 429 - 0 12 226 100 "1.1.1.1,192.0.2.1" "A "Bot"/1" "id" "example.com" "10.0.2.1:80""#,
    r#"[2026-10-10T13:55:36.310Z] "GET /a?b HTTP/1.1" 429 - via_upstream - "-" 0 12 4 4 "192.0.2.9" "A "Bot"/1" "id" "example.com" "10.0.2.1:80" outbound|80||a 10.0.0.2:4 10.0.0.3:80 192.0.2.1:5 - default"#,
    r#"{"start_time":"2026-10-10T13:55:36.310Z","downstream_remote_address":"192.0.2.1:5","x-forwarded-for":"192.0.2.9","x-envoy-origin-path":"/a?b","response_code":429,"bytes_sent":12,"user-agent":"A \"Bot\"/1","route":null}"#,
    r#"{"level":"info","ts":1791640536.52,"request":{"remote_ip":"10.0.0.1","client_ip":"192.0.2.1","uri":"/a?b","headers":{"User-Agent":["A \"Bot\"/1"],"X-Forwarded-For":["1.1.1.1","192.0.2.9"],"Status":["1"]},"tls":{"resumed":false}},"size":12,"status":429}"#,
    r#"{"time_local":"10/Oct/2026:13:55:36 +0000","remote_addr":"192.0.2.1","request":"GET /a?b HTTP/1.1","uri":"/index.php","status":"429","bytes_sent":"300","body_bytes_sent":"12","http_user_agent":"A \x22Bot\x22/1","http_x_forwarded_for":"192.0.2.9"}"#,
    r#"{"msec":"1791640536.1","remote_addr":"192.0.2.1","uri":"/a","args":"b","status":429,"bytes":12,"http_user_agent":"A \"Bot\"/1"}"#,
    r#"{"timestamp":1791640536123,"client_ip":"192.0.2.1","path":"/a?b","status":429,"bytes":12,"user_agent":"A \"Bot\"/1"}"#,
    "#Fields: date time s-ip cs-uri-stem cs-uri-query c-ip cs(User-Agent) sc-status sc-bytes X-Forwarded-For\n\
     2026-10-10 13:55:36 10.0.0.1 /a b 192.0.2.1 A+\"Bot\"/1 429 12 1.1.1.1,+192.0.2.9:77",
    "#Fields: date time c-ip\n#Fields: sc-bytes c-ip date time sc-status cs(User-Agent) cs-uri\n\
     12\t192.0.2.1\t2026-10-10\t13:55:36\t429\tA%20%22Bot%22/1\t/a?b",
];

/// The last line's entry.
fn read(log: impl AsRef<[u8]>, rule: &AddressRule) -> Result<Entry<'static>, Flaw> {
    let mut parser = Parser::new(Format::Auto, rule);
    let mut last = Err(Flaw::UnknownFormat);
    for line in log.as_ref().split(|&byte| byte == b'\n') {
        if let Some(entry) = parser.parse(line).transpose() {
            last = entry.map(|Entry { client, user_agent, hit, verdict }| {
                let user_agent = user_agent.into_owned().into();
                Entry { client, user_agent, hit: hit.into_owned(), verdict }
            });
        }
    }
    last
}

fn plain(log: impl AsRef<[u8]>) -> Result<Entry<'static>, Flaw> {
    read(log, &AddressRule::default())
}

fn address(log: &str, field: Option<&str>, hops: usize) -> String {
    let address = read(log, &AddressRule::new(field, hops)).unwrap().client.address;
    address.map(|address| address.to_string()).unwrap_or_default()
}

#[test]
fn every_format_gives_the_same_request() {
    for spelling in SPELLINGS {
        for log in [spelling.into(), format!("\u{feff}{}\r\n\r\n", spelling.replace('\n', "\r\n"))]
        {
            let Entry { user_agent, hit, .. } = plain(&log).expect(spelling);
            let seen = (hit.time, &*hit.target, hit.status, hit.bytes, &*user_agent);
            assert_eq!(seen, (TIME, &b"/a?b"[..], 429, 12, &b"A \"Bot\"/1"[..]), "{spelling}");
            assert_eq!(address(&log, None, 0), "192.0.2.1", "{spelling}");
        }
    }
}

#[test]
fn a_forwarded_list_is_read_from_its_end() {
    for spelling in SPELLINGS.iter().filter(|line| line.contains("192.0.2.9")) {
        assert_eq!(address(spelling, Some("X-Forwarded-For"), 0), "192.0.2.9", "{spelling}");
        let before = if spelling.contains("1.1.1.1") { "1.1.1.1" } else { "" };
        assert_eq!(address(spelling, Some("x-forwarded-for"), 1), before, "{spelling}");
        assert!(plain(spelling).unwrap().client.relayed, "{spelling}");
    }
    assert_eq!(address(SPELLINGS[3], Some("10"), 0), "192.0.2.9");
    assert_eq!(address(SPELLINGS[7], Some("request.remote_ip"), 0), "10.0.0.1");
    assert_eq!(address(SPELLINGS[11], Some("s-ip"), 0), "10.0.0.1");
    let unknown = AddressRule::new(Some("client"), 0);
    assert_eq!(read(SPELLINGS[0], &unknown), Err(Flaw::NoSuchField));
}

#[test]
fn a_client_cannot_write_its_own_address_into_envoys_text() {
    let forged = SPELLINGS[4].replace("1.1.1.1", r#"66.249.66.1" "Googlebot"#);
    assert_eq!(address(&forged, None, 0), "");
}

#[test]
fn junk_requests_are_still_requests() {
    for log in [
        r#"192.0.2.1 - - [10/Oct/2026:13:55:36 +0000] "\x16\x03\x01" 400 157 "-" "-""#,
        r#"192.0.2.1 - - [10/Oct/2026:13:55:36 +0000] "-" 408 - "-" "-""#,
        r#"192.0.2.1 - - [10/Oct/2026:13:55:36 +0000] "" 400 0 "-" "-""#,
        r#"[2026-10-10T13:55:36.310Z] "- - HTTP/1.1" 0 DPE 0 11 0 - "-" "-" "-" "-" "-""#,
    ] {
        let Entry { hit, user_agent, .. } = plain(log).expect(log);
        assert_eq!((hit.time, hit.target.len(), user_agent.len()), (TIME, 0, 0), "{log}");
    }
}

#[test]
fn a_collectors_prefix_is_passed_over() {
    for prefix in ["nginx-1  | ", "Oct 10 13:55:36 web nginx[7]: "] {
        let entry = plain(format!("{prefix}{}", SPELLINGS[0])).unwrap();
        assert_eq!((entry.client.address, &*entry.hit.host), ("192.0.2.1".parse().ok(), &b""[..]));
    }
}

#[test]
fn a_flaw_is_named() {
    for (log, flaw) in [
        (SPELLINGS[..2].join("\r").as_str(), Flaw::CarriageReturn),
        ("hello", Flaw::UnknownFormat),
        (r#"192.0.2.1 - - [10/Oct/2026:13:55:36 +0000] "GET / HTTP/1.1" 200 1"#, Flaw::NoUserAgent),
        (&SPELLINGS[0].replace("10/Oct", "31/Feb"), Flaw::Time),
        (&SPELLINGS[0].replace("429", "OK"), Flaw::Status),
        (&SPELLINGS[6][..60], Flaw::NotIn(Format::Json)),
        ("2026-10-10 13:55:36 10.0.0.1", Flaw::NoColumns),
        ("#Fields: date time\n2026-10-10 13:55:36 10.0.0.1", Flaw::ColumnCount),
    ] {
        assert_eq!(plain(log), Err(flaw), "{log}");
    }
}

#[test]
fn json_may_hold_raw_bytes_a_date_to_retry_at_and_a_verdict() {
    let line = br#"{"ts":1791640536,"status":429,"ua":"\\x?","retry_after":"Sat, 10 Oct 2026 13:57:36 GMT",
        "botauth":{"status":"verified","bot":"gptbot","address":"192.0.2.7"}}"#;
    let line = line.map(|byte| match byte {
        b'?' => 0xff,
        b'\n' => b' ',
        _ => byte,
    });
    let entry = plain(line).unwrap();
    assert_eq!(entry.user_agent, "\\x\u{fffd}".as_bytes());
    assert_eq!(entry.hit.retry_after, Some(120));
    assert_eq!(entry.client.address, "192.0.2.7".parse().ok());
    assert_eq!(entry.verdict.unwrap().bot.as_deref(), Some("gptbot"));
}

#[test]
fn lines_survive_gzip_members_and_an_overlong_neighbour() {
    let long = "x".repeat(lines::MAX_LINE_BYTES);
    let mut gzip = Vec::new();
    for member in ["one\ntw".into(), format!("o\n{long}\n{long}x\nlast")] {
        let mut encoder = flate2::write::GzEncoder::new(&mut gzip, flate2::Compression::fast());
        encoder.write_all(member.as_bytes()).unwrap();
        encoder.finish().unwrap();
    }
    let mut lines = Lines::new(&gzip[..]).unwrap();
    let lengths =
        std::iter::from_fn(|| Some(lines.next().unwrap()?.map(|it| it.trim_ascii().len())));
    assert_eq!(
        lengths.collect::<Vec<_>>(),
        [Ok(3), Ok(3), Ok(long.len()), Err(Flaw::TooLong), Ok(4)]
    );
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), cases: 2000, ..Default::default() })]

    #[test]
    fn damage_never_panics_or_leaves_the_calendar(
        spelling in prop::sample::select(&SPELLINGS[..]),
        (at, length) in (0..300usize, 0..40usize),
        junk in r#"[ "\\\[\]x9:,=é-]{0,6}"#,
    ) {
        let mut log = spelling.as_bytes().to_vec();
        let at = at % log.len();
        log.splice(at..log.len().min(at + length), junk.bytes());
        if let Ok(entry) = plain(log) {
            prop_assert!(entry.hit.time >= 0 && jiff::Timestamp::from_second(entry.hit.time).is_ok());
        }
    }

    #[test]
    fn any_user_agent_survives_nginxs_escapes(user_agent in prop::collection::vec(any::<u8>(), 2..60)) {
        let escape = |&byte: &u8| match byte {
            b'"' | b'\\' | ..32 | 127.. => format!("\\x{byte:02X}"),
            _ => char::from(byte).into(),
        };
        let escaped: String = user_agent.iter().map(escape).collect();
        let line = SPELLINGS[0].replace(r"A \x22Bot\x22/1", &escaped);
        prop_assert_eq!(plain(line).unwrap().user_agent, user_agent);
    }
}

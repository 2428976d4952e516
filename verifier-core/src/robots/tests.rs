use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::*;

fn rules(file: impl AsRef<[u8]>) -> Rules {
    RobotsTxt::parse(file.as_ref()).rules_for(&["FooBot"], Obeys::AllGroups)
}

fn matches(pattern: &str, target: &str) -> bool {
    !rules(format!("User-agent: *\nDisallow: {pattern}")).check(target).allowed
}

fn problems(file: impl AsRef<[u8]>) -> Vec<Problem> {
    RobotsTxt::parse(file.as_ref()).warnings().iter().map(|warning| warning.problem).collect()
}

#[test]
fn a_bot_follows_its_first_named_token_or_else_the_wildcard() {
    let file = RobotsTxt::parse(
        b"User-agent: *\nDisallow: /any\n\
          User-agent: main\nDisallow: /main\n\
          User-agent: Image\nDisallow:\n\
          User-agent: other\n\nSitemap: /map.xml\nCrawl-delay: 1\nUser-agent: MAIN\nDisallow: /more",
    );
    let named = |token: &str| Group::Named(token.into());
    for (tokens, obeys, group, refused) in [
        (&["Image", "Main"][..], Obeys::AllGroups, named("Image"), &[][..]),
        (&["Video", "Main"], Obeys::AllGroups, named("Main"), &["/main", "/more"]),
        (&["Other"], Obeys::OwnGroup, named("Other"), &["/more"]),
        (&["Main-Video"], Obeys::AllGroups, Group::Wildcard, &["/any"]),
        (&[], Obeys::Unknown, Group::Wildcard, &["/any"]),
        (&["Ads"], Obeys::OwnGroup, Group::Unmentioned, &[]),
        (&["Main"], Obeys::Never, Group::Exempt, &[]),
    ] {
        let rules = file.rules_for(tokens, obeys);
        assert_eq!(rules.group(), &group);
        for path in ["/any", "/main", "/more"] {
            assert_eq!(rules.check(path).allowed, !refused.contains(&path), "{tokens:?} {path}");
        }
    }
}

#[test]
fn a_token_ends_at_a_version_or_wildcard_and_may_hold_digits() {
    for (written, token, binds) in [
        ("FooBot/1.2", "foobot", true),
        ("FooBot*", "foobot", true),
        ("FooBot2.1", "foobot", true),
        ("AI2Bot", "ai2bot", true),
        ("search.example.nu", "search.example.nu", true),
        ("Foo*", "foobot", false),
        ("*bot", "foobot", false),
        ("", "", false),
    ] {
        let file = RobotsTxt::parse(format!("User-agent: {written}\nDisallow: /").as_bytes());
        assert_eq!(
            !file.rules_for(&[token], Obeys::AllGroups).check("/").allowed,
            binds,
            "{written}"
        );
    }
}

#[test]
fn the_winning_line_is_the_same_however_the_file_was_saved() {
    let file = "User-agent: *\n\nDisallow: /\nDisallow:\t/a\x1b # why\nAllow: /a\n";
    for saved in [format!("\u{feff}{file}"), file.replace('\n', "\r\n"), file.replace('\n', "\r")] {
        let line = Line { number: 4, text: "Disallow: /a\u{fffd}".into() };
        assert_eq!(rules(saved).check("/a%1b"), Decision { allowed: false, line: Some(&line) });
    }
}

#[test]
fn spellings_of_one_path_are_equal() {
    for (pattern, target, expected) in [
        ("/é", "/%c3%a9", true),
        ("/%C3%A9", "/é", true),
        ("/%7Euser", "/~user", true),
        ("/a b", "/a%20b", true),
        ("/100%", "/100%25", true),
        ("/a%2Fb", "/a/b", false),
        ("/a%2A", "/a*", true),
        ("/a%2A", "/ab", false),
        ("/a%24", "/a$", true),
        ("/a$b", "/a$b", true),
        ("/a$", "HTTPS://example.com/a#top", true),
        ("/?q", "https://example.com?q=/", true),
        ("/$", "", true),
        ("/b", "/a?next=https://example.com/b", false),
        ("/", "/robots.txt", false),
    ] {
        assert_eq!(matches(pattern, target), expected, "{pattern} {target}");
    }
}

#[test]
fn an_allowed_index_page_allows_its_folder() {
    let rules = rules("User-agent: *\nDisallow: /\nAllow: /a/index.html");
    assert!(rules.check("/a/").allowed);
    assert!(!rules.check("/a/b").allowed);
}

#[test]
fn doubtful_lines_are_warned_of() {
    for (line, problem) in [
        ("User-agent: FooBot/2.1", Problem::VersionInToken),
        ("User-agent: Foo*", Problem::WildcardInToken),
        ("User-agent: FooBot, BarBot", Problem::NotOneToken),
        ("User-agent: * Disallow: /", Problem::NotOneToken),
        ("Crawl-delay: 5", Problem::CrawlDelay),
        ("Disallow: https://example.com/a", Problem::RelativePath),
        ("Disalow: /a", Problem::Misspelt),
        ("Disallow /a", Problem::Misspelt),
        ("Noindex: /a", Problem::UnknownLine),
    ] {
        assert_eq!(problems(format!("User-agent: *\n{line}")), [problem], "{line}");
    }
    assert_eq!(problems("User-agent: AI2Bot\nDisallow:\nSitemap: https://example.com/s"), []);
    assert_eq!(problems(b"\xFF\xFEU\0s\0"), [Problem::Utf16]);
    assert_eq!(problems("<p>\n".repeat(500)).last(), Some(&Problem::TooManyWarnings));
    assert_eq!(
        RobotsTxt::parse(b"\nDisallow: /").warnings()[0].to_string(),
        format!("line 2 (Disallow: /): {}", Problem::RuleOutsideGroup)
    );
}

#[test]
fn only_whole_lines_within_the_size_limit_count() {
    let (head, last) = ("User-agent: *\n#", "\nDisallow: /last");
    let full = format!("{head}{}{last}", "x".repeat(MAX_BYTES - head.len() - last.len()));
    assert_eq!(problems(&full), []);
    assert!(!rules(&full).check("/last").allowed);
    assert!(!rules(format!("{full}\nAllow: /last")).check("/last").allowed);

    let cut = format!("{full}-page");
    assert_eq!(problems(&cut), [Problem::TooLarge]);
    assert!(rules(&cut).check("/last-page").allowed);
}

#[test]
fn a_pattern_that_would_stall_a_backtracking_matcher_is_answered() {
    let pattern = format!("/{}b$", "*a".repeat(2000));
    assert!(!matches(&pattern, &format!("/b{}", "a".repeat(8000))));
    assert!(matches(&pattern, &format!("/{}b", "a".repeat(8000))));
}

/// The RFC's definition, followed to the letter.
fn matches_by_definition(pattern: &[u8], path: &[u8]) -> bool {
    match pattern {
        [] => true,
        [b'$'] => path.is_empty(),
        [b'*', rest @ ..] => (0..=path.len()).any(|at| matches_by_definition(rest, &path[at..])),
        [byte, rest @ ..] => path.first() == Some(byte) && matches_by_definition(rest, &path[1..]),
    }
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

    #[test]
    fn the_longest_match_wins_and_allow_wins_a_tie(
        written in prop::collection::vec((any::<bool>(), r"[/*]([ab/*]|c{20}){0,5}\$?"), 0..12),
        path in "/([ab/]|c{20}){0,7}",
    ) {
        let lines = written.iter().map(|(allow, pattern)| {
            format!("\n{}: {pattern}", if *allow { "Allow" } else { "Disallow" })
        });
        let rules = rules(format!("User-agent: *{}", lines.collect::<String>()));
        let expected = written
            .iter()
            .zip(2usize..)
            .filter(|((_, pattern), _)| matches_by_definition(pattern.as_bytes(), path.as_bytes()))
            .min_by_key(|((allow, pattern), _)| std::cmp::Reverse((pattern.len(), *allow)))
            .map_or((true, None), |((allow, _), number)| (*allow, Some(number)));
        let decision = rules.check(&path);
        prop_assert_eq!((decision.allowed, decision.line.map(|line| line.number)), expected);
    }

    #[test]
    fn junk_yields_only_printable_text(
        file in prop::string::bytes_regex(r"(?s-u)(User-agent:|Disallow:|[\n\r */%$#]|.){0,40}").unwrap(),
        target: Vec<u8>,
    ) {
        let file = RobotsTxt::parse(&file);
        let rules = file.rules_for(&["a"], Obeys::AllGroups);
        let warned = file.warnings().iter().filter_map(|warning| warning.line.as_ref());
        for line in warned.chain(rules.check(target).line) {
            prop_assert!(!line.text.contains(char::is_control));
        }
    }
}

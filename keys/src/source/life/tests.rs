use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use reqwest::header::{CACHE_CONTROL, HeaderMap};

use super::*;

const MINUTE: u64 = 60;
const DAY: u64 = 24 * 3600;

fn at(secs: u64) -> Timestamp {
    Timestamp::from_secs(1_800_000_000 + secs)
}

fn keys(cache_control: &str, fetched: u64) -> Edition {
    let headers = HeaderMap::from_iter([(CACHE_CONTROL, cache_control.parse().unwrap())]);
    Edition::new(Content::Keys(Vec::new()).into(), Caching::of(&headers, at(0)), at(fetched))
}

fn list(prefix: &str, fetched: u64) -> Edition {
    let content = Content::Ranges(vec![prefix.parse().unwrap()]);
    Edition::new(content.into(), Caching::default(), at(fetched))
}

fn holding(edition: Edition) -> Life {
    let mut life = Life::default();
    life.succeeded(edition, 0.5);
    life
}

impl Life {
    fn fail_at(&mut self, secs: u64) {
        self.failed("down".into(), Duration::ZERO, 0.0, at(secs));
    }

    fn freshness_at(&self, secs: u64) -> Option<Freshness> {
        self.document(None, false, at(secs)).map(|document| document.freshness)
    }
}

#[test]
fn a_key_set_is_fresh_for_five_minutes_to_a_day() {
    for (cache_control, lifetime) in [
        ("no-store", 5 * MINUTE),
        ("max-age=1", 5 * MINUTE),
        ("max-age=3600", 3600),
        ("max-age=9999999", DAY),
    ] {
        let life = holding(keys(cache_control, 0));
        assert_eq!(life.freshness_at(lifetime - 1), Some(Freshness::Cached), "{cache_control}");
        assert_eq!(life.plan(false, false, at(lifetime / 2)), Plan::Answer);
        assert_eq!(life.plan(false, false, at(lifetime - 1)), Plan::Refresh);
        assert_eq!(life.plan(false, false, at(lifetime)), Plan::Revalidate);
    }
}

#[test]
fn last_good_keys_serve_for_a_day_past_expiry() {
    let mut life = holding(keys("max-age=3600", 0));
    life.fail_at(3000);
    let document = life.document(None, false, at(3600)).unwrap();
    assert_eq!((document.freshness, document.usable_for_ms), (Freshness::LastGood, DAY * 1000));
    assert_eq!(life.plan(false, false, at(DAY)), Plan::Refresh, "nobody waits in an outage");
    assert_eq!(life.freshness_at(3600 + DAY - 1), Some(Freshness::LastGood));
    assert_eq!(life.freshness_at(3600 + DAY), None);
    assert_eq!(life.plan(false, false, at(3600 + DAY)), Plan::Fetch);
}

#[test]
fn a_list_is_refreshed_hourly_and_serves_for_a_week() {
    let mut life = holding(list("192.0.2.0/24", 0));
    assert!(!life.is_due(at(45 * MINUTE)) && life.is_due(at(55 * MINUTE)));
    life.fail_at(55 * MINUTE);
    assert_eq!(life.freshness_at(55 * MINUTE), Some(Freshness::LastGood));
    assert_eq!(life.freshness_at(7 * DAY - 1), Some(Freshness::LastGood));
    assert_eq!(life.freshness_at(7 * DAY), None);
    life.succeeded(list("192.0.2.0/24", 8 * DAY), 0.0);
    assert_eq!((life.freshness_at(8 * DAY), life.failure()), (Some(Freshness::Cached), None));
}

#[test]
fn content_is_sent_only_when_it_has_changed() {
    let version = |edition| holding(edition).document(None, false, at(60)).unwrap().version;
    let held = Some(version(list("192.0.2.0/24", 0)));
    let content = |edition| holding(edition).document(held, false, at(60)).unwrap().content;
    assert_eq!(content(list("192.0.2.0/24", 30)), None);
    assert!(content(list("192.0.2.0/25", 30)).is_some());
}

#[test]
fn only_a_refetch_starts_the_throttle() {
    let mut life = holding(keys("", 0));
    for plan in [Plan::Fetch, Plan::Refresh, Plan::Revalidate] {
        life.started(plan, at(0));
        assert_eq!(life.plan(true, false, at(0)), Plan::Refetch);
    }
    life.started(Plan::Refetch, at(0));
    assert_eq!(life.plan(true, true, at(1)), Plan::Refetch, "a fetch under way may be joined");
    assert_eq!(life.plan(true, false, at(9)), Plan::Answer);
    assert_eq!(life.document(None, false, at(7)).unwrap().refetch_in_ms, 3000);
    assert_eq!(life.plan(true, false, at(10)), Plan::Refetch);
}

#[test]
fn backoff_starts_at_a_second_and_ends_at_five_minutes() {
    let (mut life, mut tries) = (Life::default(), Vec::new());
    for second in 0..DAY {
        if life.plan(false, false, at(second)) == Plan::Fetch {
            life.fail_at(second);
            tries.push(second);
        }
    }
    assert_eq!(tries[..6], [0, 1, 2, 3, 4, 5]);
    assert_eq!(tries.windows(2).map(|pair| pair[1] - pair[0]).max(), Some(5 * MINUTE));
    assert!(tries.len() < 350, "{}", tries.len());

    life.succeeded(keys("", DAY), 0.0);
    life.fail_at(DAY + 1);
    assert!(life.is_due(at(DAY + 2)), "a new outage starts afresh");
}

#[test]
fn retry_after_holds_back_refetches_too_but_for_an_hour_at_most() {
    for (asked, kept) in [(120, 120), (u64::MAX, 3600)] {
        let mut life = holding(keys("", 0));
        life.failed("429".into(), Duration::from_secs(asked), 0.0, at(0));
        assert_eq!(life.plan(true, false, at(kept - 1)), Plan::Answer);
        assert_eq!(life.document(None, false, at(0)).unwrap().refetch_in_ms, kept * 1000);
        assert_eq!(life.plan(true, false, at(kept)), Plan::Refetch);
    }
}

#[test]
fn a_source_is_forgotten_a_week_after_its_last_lookup() {
    let mut life = holding(list("192.0.2.0/24", 7 * DAY));
    life.asked(at(DAY));
    assert!(!life.is_forgotten(at(8 * DAY - 1)) && life.is_forgotten(at(8 * DAY)));
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), cases: 24, ..Default::default() })]

    #[test]
    fn a_tended_source_never_makes_anyone_wait(max_age in 0..2 * DAY, jitter in 0.0..1.0, fetch_takes in 0..20_u64) {
        let cache_control = format!("max-age={max_age}");
        let (mut life, mut lands_at) = (holding(keys(&cache_control, 0)), None);
        for second in 0..2 * DAY {
            if life.is_due(at(second)) && *lands_at.get_or_insert(second + fetch_takes) == second {
                life.succeeded(keys(&cache_control, second), jitter);
                lands_at = None;
            }
            let plan = life.plan(false, lands_at.is_some(), at(second));
            prop_assert!(matches!(plan, Plan::Answer | Plan::Refresh), "{plan:?} at {second}");
        }
    }
}

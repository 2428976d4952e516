//! What strangers can cause is capped, and never at the cost of a listed bot.

use std::time::Duration;

use botauth_core::Reason;
use botauth_core::evidence::protocol::{Answer, DnsFinding, Failure};

use crate::worker::*;

/// Far past any cap on lookups under way.
const FLOOD: usize = 2000;

/// Leaves requests waiting until one is turned away at once. Gives those that wait.
fn flood(worker: &mut Worker, visit: impl Fn(&Worker, usize) -> Visit) -> Vec<Visit> {
    let mut waiting = Vec::new();
    for number in 0..FLOOD {
        let mut visit = visit(worker, number);
        if let Some(verdict) = worker.judge(&mut visit) {
            assert_unavailable(&verdict, Reason::LookupsBusy);
            return waiting;
        }
        waiting.push(visit);
    }
    panic!("{FLOOD} strangers are waiting");
}

#[test]
fn one_network_gets_only_its_share() {
    let floods: [fn(&Worker, usize) -> Visit; 3] = [
        |worker, n| worker.claiming("YandexBot", &format!("203.0.113.{n}")),
        |worker, n| worker.claiming("YandexBot", &format!("2001:db8:1:{n:x}::1")),
        |worker, n| worker.signed(&format!("https://s{n}.example"), "203.0.113.9"),
    ];
    for visit in floods {
        let mut worker = Worker::new();
        let waiting = flood(&mut worker, visit);
        let unanswered = worker.lookups();
        assert_eq!(unanswered.len(), waiting.len());
        assert!(is_verified(Some(
            worker.settle(worker.claiming("YandexBot", CRAWLER), &confirmed())
        )));
    }
}

#[test]
fn many_networks_starve_no_listed_key_or_list_and_the_end_of_the_flood_frees_the_room() {
    let mut worker = Worker::new();
    let waiting =
        flood(&mut worker, |worker, n| worker.claiming("YandexBot", &format!("2001:db8:{n:x}::1")));
    let unanswered = worker.lookups();

    assert!(is_verified(Some(worker.settle(worker.signed(SIGNER, CRAWLER), &our_keys()))));
    let listed = worker.claiming("Googlebot", CRAWLER);
    assert!(is_verified(Some(worker.settle(listed, &list(1, "198.51.100.0/24")))));

    drop(waiting);
    for (ticket, _) in unanswered {
        worker.verifier.learn(ticket, Answer::Failed(Failure::Timeout), worker.now);
    }
    assert!(is_verified(Some(worker.settle(worker.claiming("YandexBot", CRAWLER), &confirmed()))));
}

#[test]
fn impostors_evict_no_confirmed_name_and_their_own_findings_are_bounded() {
    let mut worker = Worker::new();
    worker.settle(worker.claiming("YandexBot", CRAWLER), &confirmed());
    let impostor =
        |worker: &Worker, n: u16| worker.claiming("YandexBot", &format!("2001:db8:{n:x}::1"));
    for number in 0..20_000 {
        worker.settle(impostor(&worker, number), &dns(DnsFinding::Refuted));
    }
    assert!(is_verified(worker.judge(&mut worker.claiming("YandexBot", CRAWLER))));
    assert!(worker.judge(&mut impostor(&worker, 19_999)).is_some());
    assert!(worker.judge(&mut impostor(&worker, 0)).is_none());
}

#[test]
fn discovered_signers_evict_no_listed_one_and_are_bounded() {
    let mut worker = Worker::new();
    worker.settle(worker.signed(SIGNER, CRAWLER), &our_keys());
    let stranger = |worker: &Worker, n| worker.signed(&format!("https://s{n}.example"), CRAWLER);
    for number in 0..600 {
        worker.settle(stranger(&worker, number), &our_keys());
    }
    assert!(is_verified(worker.judge(&mut worker.signed(SIGNER, CRAWLER))));
    assert!(worker.judge(&mut stranger(&worker, 0)).is_none());
}

#[test]
fn one_networks_unknown_key_ids_leave_room_for_a_new_key() {
    let mut worker = Worker::new();
    worker.settle(worker.signed(SIGNER, CRAWLER), &key_set(1, &[]));
    worker.now = worker.now + Duration::from_secs(11);
    let _waiting = flood(&mut worker, |worker, _| worker.signed(SIGNER, "203.0.113.9"));
    let new_key = key_set(2, &[KEY.public_jwk()]);
    assert!(is_verified(Some(worker.settle(worker.signed(SIGNER, CRAWLER), &new_key))));
}

#[test]
fn unknown_key_ids_cause_no_lookup_while_the_throttle_lasts() {
    let mut worker = Worker::new();
    let first = worker.settle(worker.signed(SIGNER, CRAWLER), &key_set(1, &[]));
    assert_eq!(first.reasons, Reason::KeyUnknown.into());
    let next = worker.judge(&mut worker.signed(SIGNER, CRAWLER));
    assert_unavailable(&next.unwrap(), Reason::KeyRefreshThrottled);
    assert!(worker.lookups().is_empty());
}

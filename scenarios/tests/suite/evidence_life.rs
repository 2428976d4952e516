//! How a worker gets, refreshes and gives up its evidence.

use std::time::Duration;

use botauth_core::evidence::protocol::{
    Answer, CountAnswer, DnsFinding, Document, Failure, Freshness, Lookup,
};
use botauth_core::key::MAX_KEYS;
use botauth_core::{Proof, Reason, Status};

use crate::worker::*;

const SECOND: Duration = Duration::from_secs(1);
const DOWN: Answer = Answer::Failed(Failure::Service);

/// A kind of evidence: a request that needs it, and the answer that verifies that request.
type Kind = (fn(&Worker) -> Visit, Answer);

fn by_key() -> Kind {
    (|worker| worker.signed(SIGNER, CRAWLER), our_keys())
}

fn by_list() -> Kind {
    (|worker| worker.claiming("GPTBot", CRAWLER), list(1, "198.51.100.0/24"))
}

fn by_dns() -> Kind {
    (|worker| worker.claiming("YandexBot", CRAWLER), confirmed())
}

fn warm((visit, answer): &Kind) -> Worker {
    let mut worker = Worker::new();
    assert_eq!(worker.settle(visit(&worker), answer).status, Status::Verified);
    worker
}

#[test]
fn only_the_first_request_of_a_busy_bot_waits() {
    for kind @ (visit, answer) in &[by_key(), by_list(), by_dns()] {
        let mut worker = warm(kind);
        for _ in 0..200 {
            worker.tick(SECOND * 7, answer);
            assert!(is_verified(worker.judge(&mut visit(&worker))), "{answer:?}");
        }
    }
}

#[test]
fn nothing_is_looked_up_before_its_first_use() {
    let mut worker = Worker::new();
    worker.verifier.refresh(worker.now + DAY);
    assert!(worker.lookups().is_empty());
}

#[test]
fn a_removed_key_stops_within_a_minute_even_with_no_background_refresh() {
    for refreshes in [true, false] {
        let (mut worker, without) = (warm(&by_key()), key_set(2, &[]));
        let (mut first, signed_at) = (worker.signed(SIGNER, CRAWLER), worker.now);
        assert!(is_verified(worker.judge(&mut first)));
        while refreshes && worker.now < signed_at + SECOND * 59 {
            worker.tick(SECOND, &without);
        }
        worker.now = signed_at + SECOND * 60;
        let replayed = worker.settle(worker.visit(first.request, CRAWLER), &without);
        assert_eq!(replayed.reasons, Reason::KeyUnknown.into());
    }
}

#[test]
fn last_good_evidence_serves_at_once_until_its_end_and_then_recovers() {
    for (kind, life) in [(by_key(), DAY), (by_list(), DAY * 7), (by_dns(), DAY + SECOND * 300)] {
        let ((visit, answer), mut worker) = (&kind, warm(&kind));
        let end = worker.now + life;
        while worker.now + SECOND * 3600 < end {
            worker.tick(SECOND * 3600, &DOWN);
            assert_eq!(worker.settle(visit(&worker), &DOWN).status, Status::Verified);
            assert!(is_verified(worker.judge(&mut visit(&worker))));
        }
        worker.tick(end.since(worker.now) - SECOND, &DOWN);
        assert_eq!(worker.settle(visit(&worker), &DOWN).status, Status::Verified);
        worker.tick(SECOND, &DOWN);
        assert_unavailable(&worker.settle(visit(&worker), &DOWN), Reason::ServiceUnavailable);
        worker.tick(SECOND * 5, answer);
        assert_eq!(worker.settle(visit(&worker), answer).status, Status::Verified);
    }
}

#[test]
fn a_miss_refutes_only_while_the_latest_refresh_succeeded() {
    let (mut worker, good) = (warm(&by_list()), by_list().1);
    let impostor =
        |worker: &mut Worker| worker.judge(&mut worker.claiming("GPTBot", "203.0.113.9"));
    assert_eq!(impostor(&mut worker).unwrap().status, Status::Spoofed);
    worker.tick(SECOND * 30, &DOWN);
    assert_unavailable(&impostor(&mut worker).unwrap(), Reason::ServiceUnavailable);
    worker.tick(SECOND * 30, &good);
    assert_eq!(impostor(&mut worker).unwrap().status, Status::Spoofed);
}

#[test]
fn simultaneous_requests_share_one_lookup_which_outlives_the_first() {
    for (visit, answer) in [by_key(), by_list(), by_dns()] {
        let mut worker = Worker::new();
        let mut visits: Vec<_> = (0..200).map(|_| visit(&worker)).collect();
        assert!(visits.iter_mut().all(|visit| worker.judge(visit).is_none()));
        let [(ticket, _)] = worker.lookups().try_into().unwrap();
        visits.remove(0);
        assert!(!visits[0].inquiry.is_ready(worker.now));
        worker.verifier.learn(ticket, answer, worker.now);
        for visit in &mut visits {
            assert!(visit.inquiry.is_ready(worker.now) && is_verified(worker.judge(visit)));
        }
    }
}

#[test]
fn a_request_ends_at_its_deadline_and_a_late_answer_serves_the_next() {
    for (visit, answer) in [by_key(), by_list(), by_dns()] {
        let mut worker = Worker::new();
        let (mut first, deadline) = (visit(&worker), worker.now + SECOND * 2);
        while worker.now < deadline {
            assert!(worker.judge(&mut first).is_none());
            assert!(worker.now < first.inquiry.wake_at() && first.inquiry.wake_at() <= deadline);
            worker.now = first.inquiry.wake_at();
        }
        assert_unavailable(&worker.judge(&mut first).unwrap(), Reason::LookupTimeout);
        worker.answer_all(&answer);
        assert!(is_verified(worker.judge(&mut visit(&worker))));
    }
}

#[test]
fn a_slow_list_leaves_time_for_dns_and_holds_up_no_later_request() {
    let mut worker = Worker::new();
    let (mut visit, deadline) = (worker.claiming("Googlebot", CRAWLER), worker.now + SECOND * 2);
    assert!(worker.judge(&mut visit).is_none());
    assert!(matches!(worker.lookups()[..], [(_, Lookup::Ranges { .. })]));

    worker.now = visit.inquiry.wake_at();
    assert!(worker.now < deadline && worker.judge(&mut visit).is_none());
    worker.answer_all(&confirmed());
    assert_eq!(worker.judge(&mut visit).unwrap().proof, Some(Proof::ReverseDns));
    assert!(is_verified(worker.judge(&mut worker.claiming("Googlebot", CRAWLER))));
}

#[test]
fn a_slow_list_never_lets_dns_alone_refute() {
    let mut worker = Worker::new();
    let mut visit = worker.claiming("Googlebot", CRAWLER);
    assert!(worker.judge(&mut visit).is_none());
    let _list = worker.lookups();
    worker.now = visit.inquiry.wake_at();
    assert_unavailable(&worker.settle(visit, &dns(DnsFinding::Refuted)), Reason::LookupTimeout);
}

#[test]
fn garbage_answers_verify_nothing_and_spoil_nothing_held() {
    let garbage = [
        Answer::Count(CountAnswer::Within),
        Answer::Keys(Document { content: None, ..document(9, Vec::new(), DAY) }),
        Answer::Ranges(Document { content: None, ..document(9, Vec::new(), DAY) }),
        key_set(9, &[KEY.public_jwk(); MAX_KEYS + 1]),
        Answer::Ranges(document(9, Vec::new(), DAY)),
        list(9, "0.0.0.0/0"),
        dns(DnsFinding::Confirmed("a".repeat(1000))),
    ];
    for kind @ (visit, _) in &[by_key(), by_list(), by_dns()] {
        for garbage in &garbage {
            let mut cold = Worker::new();
            assert_unavailable(&cold.settle(visit(&cold), garbage), Reason::ServiceUnavailable);
            let mut worker = warm(kind);
            worker.tick(SECOND * 7200, garbage);
            assert_eq!(worker.settle(visit(&worker), garbage).status, Status::Verified);
        }
    }
}

#[test]
fn a_service_that_never_settles_a_question_cannot_hold_a_request_for_ever() {
    let mut worker = Worker::new();
    let stale =
        Document { freshness: Freshness::Cached, refetch_in_ms: 0, ..document(1, Vec::new(), DAY) };
    let verdict = worker.settle(worker.signed(SIGNER, CRAWLER), &Answer::Keys(stale));
    assert_eq!(verdict.status, Status::Unavailable);
}

//! Seeded property tests of the whole verifier.

use std::cell::RefCell;

use botauth_core::{RequestBuf, Status};
use botauth_signer::{AgentForm, Nonce, Profile};
use proptest::prelude::*;
use proptest::sample::Index;
use proptest::test_runner::{RngSeed, TestRunner};

use crate::worker::*;

const FORMS: [AgentForm; 3] = [AgentForm::Dictionary, AgentForm::Quoted, AgentForm::Unquoted];

fn runner(cases: u32) -> TestRunner {
    let rng_seed = RngSeed::Fixed(1);
    TestRunner::new(ProptestConfig {
        cases,
        rng_seed,
        failure_persistence: None,
        ..Default::default()
    })
}

/// Every byte of it is covered.
fn signed(worker: &Worker, form: AgentForm, covers: &[&str]) -> RequestBuf {
    let mut request = RequestBuf::new("POST", "shop.example.com:8443", "/cart/a%2Fb?item=7&x=y");
    request.push("x-order", "first, second");
    let components = covers.iter().map(|&component| component.into()).collect();
    let profile =
        Profile { form, components, nonce: Nonce::Given("once".into()), ..Profile::new(SIGNER) };
    profile.sign(&KEY, &mut request, worker.now).unwrap();
    request
}

fn parts(request: &mut RequestBuf) -> Vec<&mut Vec<u8>> {
    let RequestBuf { method, authority, target, fields } = request;
    [method, authority, target]
        .into_iter()
        .chain(fields.iter_mut().map(|(_, value)| value))
        .collect()
}

fn status(worker: &RefCell<Worker>, request: RequestBuf) -> Status {
    let worker = &mut *worker.borrow_mut();
    worker.settle(worker.visit(request, CRAWLER), &our_keys()).status
}

#[test]
fn nothing_moves_between_the_host_and_the_target() {
    let worker = RefCell::new(Worker::new());
    let original = signed(&worker.borrow(), AgentForm::Dictionary, &["@target-uri"]);
    let uri = [&original.authority[..], &original.target].concat();
    for (authority, target) in (1..=uri.len()).map(|at| uri.split_at(at)) {
        let request =
            RequestBuf { authority: authority.into(), target: target.into(), ..original.clone() };
        let is_verified = status(&worker, request) == Status::Verified;
        assert_eq!(is_verified, authority == original.authority, "{}", authority.escape_ascii());
    }
}

/// Every signer publishes the key here, so only the signature itself can stop a changed request. The
/// worker has verified the original, so its memory of signatures is tested too.
#[test]
fn changing_any_covered_byte_never_verifies() {
    let worker = RefCell::new(Worker::new());
    let coverings: [&[&str]; 2] = [
        &["@method", "@target-uri", "x-order;bs"],
        &["@method", "@authority", "@path", "@query", "x-order"],
    ];
    for (form, covers) in FORMS.into_iter().flat_map(|form| coverings.map(|it| (form, it))) {
        let original = signed(&worker.borrow(), form, covers);
        assert_eq!(status(&worker, original.clone()), Status::Verified);
        let change = (any::<Index>(), 1..=u8::MAX, any::<bool>());
        let result = runner(500).run(&change, |(place, mask, stay_ascii)| {
            let mut request = original.clone();
            let mut bytes: Vec<_> = parts(&mut request).into_iter().flatten().collect();
            let byte = bytes.swap_remove(place.index(bytes.len()));
            *byte ^= if stay_ascii { (mask & 0x1f).max(1) } else { mask };
            // A host's letter case is not signed, nor are the spare bits of the signature's base64.
            let signature =
                |it: &RequestBuf| it.fields[3].1.split_last_chunk::<4>().unwrap().0.to_vec();
            let mut as_signed = request.clone();
            as_signed.authority.make_ascii_lowercase();
            if signature(&as_signed) == signature(&original) {
                as_signed.fields[3] = original.fields[3].clone();
            }
            prop_assert!(as_signed == original || status(&worker, request) != Status::Verified);
            Ok(())
        });
        result.unwrap();
    }
}

/// Splices raw bytes and pieces of structured fields into every part of a good request, so that the
/// junk gets past the first parser.
#[test]
fn no_header_bytes_panic_the_core_or_reach_our_headers() {
    let worker = RefCell::new(Worker::new());
    let covers = ["@target-uri", "x-order;sf", "x-order;key=\"first\"", "@query-param;name=\"x\""];
    let junk = prop_oneof![
        prop::collection::vec(any::<u8>(), 0..24),
        r#"([;=,()":?@%*/\\ \[\]-]|sf|bs|key|name|https://|"@query"|9{14,20}|Googlebot|like |é){0,8}"#
            .prop_map(String::into_bytes),
    ];
    let splices = prop::collection::vec((any::<Index>(), any::<Index>(), 0..12_usize, junk), 1..4);
    let originals = FORMS.map(|form| {
        let mut request = signed(&worker.borrow(), form, &covers);
        request.push("user-agent", "Mozilla/5.0 (compatible; Bytespider; Claude-User)");
        request
    });
    let result = runner(4000).run(&(any::<Index>(), splices), |(original, splices)| {
        let mut request = original.get(&originals).clone();
        for (part, start, length, junk) in splices {
            let mut parts = parts(&mut request);
            let part = part.get_mut(&mut parts);
            let start = start.index(part.len() + 1);
            part.splice(start..(start + length).min(part.len()), junk);
        }
        let worker = &mut *worker.borrow_mut();
        let verdict = worker.settle(worker.visit(request, CRAWLER), &our_keys());
        let decision = botauth_core::Decision { verdict, ..Default::default() };
        for (name, value) in decision.labels(None).headers() {
            let is_plain = |byte: u8| byte.is_ascii_alphanumeric() || b"-,./:".contains(&byte);
            prop_assert!(value.bytes().all(is_plain), "{name}: {value:?}");
        }
        Ok(())
    });
    result.unwrap();
}

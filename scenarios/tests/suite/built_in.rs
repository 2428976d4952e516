use std::collections::BTreeSet;
use std::fmt::Write;
use std::fs;

use botauth_core::Reason;
use botauth_scenarios::{BUILT_IN, load};

#[test]
fn every_case_passes_and_every_reason_is_expected_by_one() {
    let (mut failures, mut expected) = (String::new(), BTreeSet::new());
    for (file, text) in BUILT_IN {
        for case in load(text.as_bytes(), None).unwrap_or_else(|error| panic!("{file}:{error}")) {
            let report = case.run().unwrap();
            if !report.passed() {
                write!(failures, "{file}:{}: {}\n{report}", case.line, case.name).unwrap();
            }
            let checks = report.steps.into_iter().flat_map(|step| step.checks);
            for check in checks.filter(|check| check.key == "reason") {
                expected
                    .extend(check.expected.split(',').filter_map(|it| it.parse::<Reason>().ok()));
            }
        }
    }
    assert!(failures.is_empty(), "\n{failures}");
    let missing: Vec<_> = Reason::ALL.iter().filter(|reason| !expected.contains(reason)).collect();
    assert!(missing.is_empty(), "no case expects {missing:?}");
}

#[test]
fn every_file_of_cases_is_built_in() {
    let files = fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/cases")).unwrap();
    let files: BTreeSet<_> =
        files.map(|it| it.unwrap().file_name().into_string().unwrap()).collect();
    assert_eq!(files, BUILT_IN.iter().map(|(name, _)| name.to_string()).collect());
}

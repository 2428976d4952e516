//! The manual says what the code does.

use botauth_core::Reason;

#[test]
fn each_reason_is_documented_with_its_remedy_under_its_status() {
    let sections = include_str!("../../docs/verdicts.md").split("\n### Reasons ");
    for reason in Reason::ALL {
        let heading = reason.status().map_or("from the counter".into(), |it| format!("for `{it}`"));
        let section = sections.clone().find(|section| section.starts_with(&heading)).unwrap();
        let row = format!("| `{reason}` | {} | {} |", reason.meaning(), reason.remedy());
        assert!(section.contains(&row), "docs/verdicts.md lacks: {row}");
    }
}

use std::fs;

use anyhow::Result;

use crate::desk::{CONFIG_HEAD, Desk};

#[test]
fn alone_it_runs_the_built_in_cases() -> Result<()> {
    let report = Desk::new()?.run("test --json")?.shows(0, &[]).json()?;
    assert!(report["passed"].as_u64() > Some(50));
    assert_eq!(report["failed"], 0);
    Ok(())
}

#[test]
fn a_folder_runs_under_the_config_and_a_failure_shows_both_sides() -> Result<()> {
    let desk = Desk::new()?;
    fs::create_dir(desk.path("more"))?;
    desk.write("site.yaml", format!("{CONFIG_HEAD}rules: [{{status: spoofed, action: deny}}]"))?;
    desk.write("a.yaml", "cases: [{name: Impostor, fake: googlebot, expect: {action: deny}}]")?;
    desk.run("test . --config site.yaml -v")?.shows(0, &["ok Impostor", "1 passed, 0 failed"]);
    desk.write("more/b.YML", "cases:\n- {name: Real, real: googlebot, expect: {action: deny}}")?;
    desk.run("test . --config site.yaml")?.shows(
        1,
        &["FAIL Real (./more/b.YML:2)", "action deny allow <- differs", "1 passed, 1 failed"],
    );
    desk.write("a.yaml", "cases:\n- name: x\n  fake: gogglebot\n  expect: spoofed")?;
    desk.run("test a.yaml")?.shows(2, &["a.yaml:3: cases[0].fake"]);
    Ok(())
}

#[test]
fn a_config_is_checked_with_its_lines() -> Result<()> {
    let desk = Desk::new()?;
    let check = |rules: &str, flags: &str| {
        desk.write("site.yaml", format!("{CONFIG_HEAD}rules:\n{rules}"))?;
        desk.run(&format!("test --config site.yaml {flags}"))
    };
    check("- {status: spoofed, action: deny}", "--strict")?.shows(0, &["valid, with 0 warnings"]);
    check("- action: deny\n  bot: gtpbot", "")?
        .shows(2, &["site.yaml:5: rules[0].bot", "`gptbot`"]);
    let risky = "- {action: deny}\n- {bot: googlebot, action: allow}";
    let warnings = [
        "site.yaml:4: rules[0]: refuses verified search",
        "site.yaml:5: rules[1]: can never match",
    ];
    check(risky, "")?.shows(0, &warnings);
    check(risky, "--strict")?.shows(1, &warnings);
    Ok(())
}

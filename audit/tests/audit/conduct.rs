//! The formula for trust bands.

use super::*;

const HOUR: i64 = 3600;

fn band(lines: Vec<Value>, id: &str) -> Result<String> {
    let ends = [-HOUR, 12 * HOUR].map(|second| line(second, FAKE, "Mozilla/5.0", "/"));
    let forwards = audit(lines.iter().cloned().chain(ends.clone()))?;
    let backwards = audit(lines.into_iter().chain(ends).rev())?;
    assert_eq!(serde_json::to_value(&forwards)?, serde_json::to_value(backwards)?);
    Ok(bot(&forwards, id)?.trust.to_string())
}

/// Ten minutes at a request every five seconds, a 429, and then the requests at `after`.
fn episode(at: i64, after: impl Iterator<Item = i64>, retry_after: Option<u32>) -> Vec<Value> {
    let get = |second| line(at + second, REAL, "GPTBot", "/");
    let refused = with(with(get(0), "status", 429), "retry_after", retry_after);
    (-600..0).step_by(5).chain(after).map(get).chain([refused]).collect()
}

fn episodes(count: i64, from: i64, step: usize, retry_after: Option<u32>) -> Vec<Value> {
    (0..count).flat_map(|n| episode(n * HOUR, (from..600).step_by(step), retry_after)).collect()
}

#[test]
fn robots_txt_is_judged_by_habit() -> Result {
    for (name, allowed, disallowed, expected) in [
        ("GPTBot", 19, 0, "unknown"),
        ("GPTBot", 20, 2, "high"),
        ("GPTBot", 20, 3, "medium"),
        ("GPTBot", 20, 10, "low"),
        ("GPTBot", 2000, 10, "medium"),
        ("ChatGPT-User", 20, 50, "unknown"),
        ("AdsBot-Google", 20, 50, "high"),
    ] {
        let path = |n| if n < allowed { "/" } else { "/private/x" };
        let lines = (0..allowed + disallowed).map(|n| line(n, REAL, name, path(n))).collect();
        assert_eq!(band(lines, &name.to_lowercase())?, expected, "{name} {allowed} {disallowed}");
    }
    Ok(())
}

#[test]
fn a_429_is_judged_by_the_rate_after_it_or_by_retry_after() -> Result {
    for (case, lines, expected) in [
        ("one slip", episodes(1, 5, 5, None), "high"),
        ("twice", episodes(2, 5, 5, None), "medium"),
        ("a habit", episodes(3, 5, 5, None), "low"),
        ("slows down", episodes(3, 5, 20, None), "high"),
        ("waits as told, then resumes", episodes(3, 30, 5, Some(30)), "high"),
        ("slows down, but returns early", episodes(3, 5, 20, Some(300)), "medium"),
        ("a wait too short to tell", episodes(3, 5, 5, Some(10)), "low"),
    ] {
        assert_eq!(band(lines, "gptbot")?, expected, "{case}");
    }
    Ok(())
}

#[test]
fn a_long_run_of_429s_is_judged_against_the_rate_before_it() -> Result {
    for (step, expected) in [(5, "low"), (20, "high")] {
        let refused = |second| with(line(second, REAL, "GPTBot", "/"), "status", 429);
        let run = (5..2 * HOUR).step_by(step).map(refused);
        let lines = episode(0, 0..0, None).into_iter().chain(run).collect();
        assert_eq!(band(lines, "gptbot")?, expected, "{step}");
    }
    Ok(())
}

#[test]
fn a_429_at_the_end_of_the_log_is_not_judged() -> Result {
    let report = audit(episode(0, (5..100).step_by(5), None))?;
    let throttling = &bot(&report, "gptbot")?.conduct.throttling;
    assert_eq!((throttling.responses, throttling.episodes), (1, 0));
    Ok(())
}

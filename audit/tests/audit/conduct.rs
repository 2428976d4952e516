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
        ("a wait too short to tell", episodes(3, 5, 5, Some(10)), "high"),
    ] {
        assert_eq!(band(lines, "gptbot")?, expected, "{case}");
    }
    Ok(())
}

#[test]
fn one_incident_is_poor_only_if_the_bot_keeps_on_through_it() -> Result {
    let incident = |refused: Vec<i64>, wait: Option<u32>, served: Vec<i64>| {
        let get = |second| line(second, REAL, "GPTBot", "/");
        let refuse = |second| with(with(get(second), "status", 429), "retry_after", wait);
        (-600..0).chain(served).map(get).chain(refused.into_iter().map(refuse)).collect()
    };
    let all = |from| Vec::from_iter(from..600);
    let but_waiting = (0..600).filter(|second| second % 120 > 5).collect();
    for (case, lines, expected) in [
        ("a blip", incident(vec![0, 30, 90], None, all(100)), "high"),
        ("short waits", incident(vec![0, 120, 240, 360, 480], Some(5), but_waiting), "high"),
        ("no short wait", incident(all(0), Some(5), vec![]), "low"),
        ("one wait", incident([vec![0], all(21)].concat(), Some(20), vec![]), "low"),
    ] {
        assert_eq!(band(lines, "gptbot")?, expected, "{case}");
    }
    Ok(())
}

#[test]
fn a_bot_that_gives_up_a_burst_has_slowed_down() -> Result {
    let visit = |at: i64| {
        let seconds = (0..100).map(|n| -1 - n / 10).chain((60..600).step_by(6)).chain([0]);
        let status = |second| if second == 0 { 429 } else { 200 };
        seconds.map(move |it| with(line(at + it, REAL, "GPTBot", "/"), "status", status(it)))
    };
    assert_eq!(band((0..3).flat_map(|n| visit(n * HOUR)).collect(), "gptbot")?, "high");
    Ok(())
}

#[test]
fn a_robots_txt_with_no_rule_or_of_another_site_judges_nobody() -> Result {
    let log = text((0..30).map(|n| with(line(n, REAL, "GPTBot", "/a"), "host", "shop.example")));
    for (file, host, expected) in [
        ("User-agent: *\nDisallow: /", "www.shop.example", "low"),
        ("User-agent: *\nDisallow: /", "blog.example", "unknown"),
        ("<!doctype html>", "shop.example", "unknown"),
    ] {
        let file = Arc::new(RobotsTxt::parse(file.as_bytes()));
        let robots = Some(Robots { file, host: Some(host.into()) });
        let report = audit_bytes(&log, &Options { robots, ..Options::default() }, &Cell::new(0))?;
        assert_eq!(bot(&report, "gptbot")?.trust.to_string(), expected, "{host}");
        assert_eq!(has_note(&report, "several-sites"), host == "blog.example");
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

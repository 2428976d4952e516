//! Requests over time, in few enough periods to draw.

use botauth_core::catalog::Category;
use jiff::Timestamp;
use serde::Serialize;

use super::{BotReport, StatusCounts, is_ai, moment};
use crate::tally::{HOUR, Hours, Span};

/// Four days of hours. Any more would be too thin to see on a phone.
const MAX_PERIODS: i64 = 96;
const STEPS_IN_HOURS: [i64; 8] = [1, 2, 3, 6, 12, 24, 7 * 24, 28 * 24];

#[derive(Debug, Default, Serialize)]
pub struct Timeline {
    pub step_hours: i64,
    pub periods: Vec<Period>,
}

#[derive(Debug, Serialize)]
pub struct Period {
    pub start: Timestamp,
    /// The requests that name a listed bot, and those that do not.
    pub bots: StatusCounts,
    pub others: u64,
    /// Without impostors.
    pub ai: u64,
    pub search: u64,
}

impl Timeline {
    /// With only the requests of `others` in it so far.
    pub(super) fn new(span: Span, others: &Hours) -> Self {
        let (first, last) = (span.first / HOUR, span.last / HOUR);
        let step = STEPS_IN_HOURS.into_iter().find(|step| last / step - first / step < MAX_PERIODS);
        let step = step.unwrap_or((last - first) / (MAX_PERIODS - 2) + 1);
        let period = |index| Period {
            start: moment(index * step * HOUR),
            bots: StatusCounts::default(),
            others: 0,
            ai: 0,
            search: 0,
        };
        let periods = (first / step..=last / step).map(period).collect();
        let mut timeline = Self { step_hours: step, periods };
        for (counts, period) in timeline.series(others).into_iter().zip(&mut timeline.periods) {
            period.others = counts.requests();
        }
        timeline
    }

    pub(super) fn series(&self, hours: &Hours) -> Vec<StatusCounts> {
        let start = self.periods.first().map_or(0, |period| period.start.as_second() / HOUR);
        let mut series = vec![StatusCounts::default(); self.periods.len()];
        for (hour, &counts) in &hours.each {
            series[((hour - start) / self.step_hours) as usize] += counts;
        }
        series
    }

    pub(super) fn add(&mut self, bot: &BotReport) {
        for (period, &counts) in self.periods.iter_mut().zip(&bot.series) {
            period.bots += counts;
            period.ai += if is_ai(bot.category) { counts.own() } else { 0 };
            period.search += if bot.category == Category::Search { counts.own() } else { 0 };
        }
    }
}

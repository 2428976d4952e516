//! The geometry of the charts. Each is drawn in a box one unit wide for each period and 100 high,
//! which the page stretches; labels are HTML, so that they keep their size on a phone.

use crate::report::Timeline;
use crate::text::{count, minute};

/// A short log is drawn in a chart this many periods wide, so that its bars stay bars.
const MIN_WIDTH: usize = 24;
/// As many as fit on a phone.
const MAX_TICKS: usize = 5;

/// A CSS class, and a value for each period.
pub(super) type Series = (&'static str, Vec<u64>);

pub(super) struct Chart {
    pub width: usize,
    /// The value at the top edge.
    pub top: u64,
    /// A CSS class, and an SVG path.
    pub shapes: Vec<(String, String)>,
}

pub(super) struct Tick {
    pub percent: String,
    pub label: String,
}

impl Chart {
    fn new(periods: usize, highest: u64) -> Self {
        let magnitude = 10u64.pow(highest.max(10).ilog10() - 1);
        let round = [2, 4, 6, 10, 12, 16, 20, 24, 30, 40, 50, 60, 80, 100].map(|it| it * magnitude);
        let top = round.into_iter().find(|&top| top >= highest).unwrap_or(highest);
        Self { width: periods.max(MIN_WIDTH), top, shapes: Vec::new() }
    }

    fn y(&self, value: u64) -> f64 {
        100.0 - value as f64 * 100.0 / self.top as f64
    }

    /// The first series is at the bottom.
    pub fn stacked(series: &[Series]) -> Self {
        let periods = series.first().map_or(0, |(_, values)| values.len());
        let totals = (0..periods).map(|at| series.iter().map(|(_, values)| values[at]).sum());
        let mut chart = Self::new(periods, totals.max().unwrap_or(0));
        let mut floors = vec![0; periods];
        for (class, values) in series {
            let mut path = String::new();
            for (x, (&value, floor)) in values.iter().zip(&mut floors).enumerate() {
                let (bottom, top) = (chart.y(*floor), chart.y(*floor + value));
                if value > 0 {
                    path += &format!("M{x}.1 {bottom:.1}V{top:.1}h.8V{bottom:.1}z");
                }
                *floor += value;
            }
            chart.shapes.push((format!("area {class}"), path));
        }
        chart
    }

    pub fn lines(series: &[Series]) -> Self {
        let periods = series.first().map_or(0, |(_, values)| values.len());
        let highest = series.iter().flat_map(|(_, values)| values).max();
        let mut chart = Self::new(periods, highest.copied().unwrap_or(0));
        for (class, values) in series {
            let point = |(x, &value)| format!("{x}.5 {:.1}", chart.y(value));
            let points = values.iter().enumerate().map(point).collect::<Vec<_>>().join("L");
            // The empty step at the end makes a lone point visible.
            chart.shapes.push((format!("wash {class}"), format!("M.5 100L{points}V100z")));
            chart.shapes.push((format!("line {class}"), format!("M{points}h0")));
        }
        chart
    }

    /// From the top down.
    pub fn scale(&self) -> [String; 3] {
        [self.top, self.top / 2, 0].map(count)
    }
}

/// Labels at midnights where the log has a few, and else at even steps.
pub(super) fn ticks(timeline: &Timeline) -> Vec<Tick> {
    let periods = || timeline.periods.iter().map(|period| period.start).enumerate();
    let midnights: Vec<_> =
        periods().filter(|(_, start)| minute(*start).ends_with("00:00")).collect();
    let (places, format) = match (midnights.len(), timeline.step_hours) {
        (_, 168..) => (midnights, "%b %Y"),
        (2.., _) => (midnights, "%-d %b"),
        _ => (periods().collect(), "%H:%M"),
    };
    let width = timeline.periods.len().max(MIN_WIDTH);
    let mut ticks = Vec::new();
    let mut free_from = 0;
    for (at, start) in places {
        if at >= free_from && at * 10 < width * 9 {
            let percent = format!("{:.2}", at as f64 * 100.0 / width as f64);
            ticks.push(Tick { percent, label: start.strftime(format).to_string() });
            free_from = at + width.div_ceil(MAX_TICKS);
        }
    }
    ticks
}

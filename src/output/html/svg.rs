//! Line charts as inline SVG.

use jiff::Timestamp;

use super::text;
use crate::output::{Plot, Unit};
use crate::units::{DAY, HOUR, MINUTE, count, duration, money, percent};

const WIDTH: f64 = 420.0;
const HEIGHT: f64 = 240.0;
const LEFT: f64 = 52.0;
const RIGHT: f64 = WIDTH - 12.0;
const TOP: f64 = 28.0;
const BOTTOM: f64 = HEIGHT - 40.0;
const MOST_TICKS: f64 = 6.0;
const LINE_STYLES: usize = 4;
/// A chart with a limit shows at most this many times it, so that the crossing can be read.
const ABOVE_LIMIT: f64 = 5.0;

/// Maps values onto one axis.
struct Scale {
    unit: Unit,
    low: f64,
    high: f64,
    ticks: Vec<f64>,
}

impl Scale {
    fn new(unit: Unit, values: impl Iterator<Item = f64> + Clone) -> Self {
        let (low, high) = (values.clone().fold(f64::MAX, f64::min), values.fold(0.0, f64::max));
        let multiples = |step: f64, low: f64, high: f64| {
            ((low / step).ceil() as i64..=(high / step + 1e-9) as i64)
                .map(|n| n as f64 * step)
                .collect()
        };
        match unit {
            Unit::Duration => {
                let (low, high) = (low.max(1.0), high.max(2.0 * low).max(2.0));
                let round = [1, 10, MINUTE, 10 * MINUTE, HOUR, 6 * HOUR, DAY, 7 * DAY, 30 * DAY]
                    .map(|tick| tick as f64);
                Self {
                    unit,
                    low,
                    high,
                    ticks: round.into_iter().filter(|tick| (low..=high).contains(tick)).collect(),
                }
            }
            Unit::Time => {
                let high = high.max(low + 1.0);
                let rough = (high - low) / MOST_TICKS;
                let round =
                    [1, 10, MINUTE, 5 * MINUTE, 15 * MINUTE, 30 * MINUTE, HOUR, 3 * HOUR, 6 * HOUR]
                        .map(|step| step as f64);
                let step = round
                    .into_iter()
                    .find(|&step| step >= rough)
                    .unwrap_or((rough / DAY as f64).ceil() * DAY as f64);
                Self { unit, low, high, ticks: multiples(step, low, high) }
            }
            Unit::Share | Unit::Money | Unit::Count => {
                let high = if high > 0.0 { high } else { 1.0 };
                let rough =
                    (high / (MOST_TICKS - 1.0)).max(if unit == Unit::Count { 1.0 } else { 1e-9 });
                let power = 10_f64.powf(rough.log10().floor());
                let step = [1.0, 2.0, 5.0]
                    .map(|factor| factor * power)
                    .into_iter()
                    .find(|&step| step >= rough)
                    .unwrap_or(10.0 * power);
                let high = (high / step).ceil() * step;
                Self { unit, low: 0.0, high, ticks: multiples(step, 0.0, high) }
            }
        }
    }

    /// How far along the axis a value lies, from 0 to 1.
    fn share(&self, value: f64) -> f64 {
        let stretch = |value: f64| {
            if self.unit == Unit::Duration { value.ln() } else { value }
        };
        ((stretch(value) - stretch(self.low)) / (stretch(self.high) - stretch(self.low)))
            .clamp(0.0, 1.0)
    }

    fn label(&self, value: f64) -> String {
        match self.unit {
            Unit::Duration => duration(value),
            Unit::Share => percent(value),
            Unit::Money => money(value),
            Unit::Count => count(value as u64),
            Unit::Time => {
                let format = match value as u64 {
                    second if second.is_multiple_of(DAY) => "%b %-d",
                    second if second.is_multiple_of(MINUTE) => "%H:%M",
                    _ => "%H:%M:%S",
                };
                Timestamp::from_second(value as i64)
                    .map(|time| time.strftime(format).to_string())
                    .unwrap_or_default()
            }
        }
    }
}

/// `None` if the plot has no points.
pub fn figure(plot: &Plot) -> Option<String> {
    let points = plot.series.iter().flat_map(|series| &series.points);
    points.clone().next()?;
    let limit = plot.limit.as_ref().map(|(level, _)| *level);
    let cap = limit.filter(|&level| level > 0.0).map_or(f64::MAX, |level| level * ABOVE_LIMIT);
    let across = Scale::new(
        plot.x.1,
        points.clone().map(|point| point.0).chain(plot.marks.iter().map(|mark| mark.0)),
    );
    let up = Scale::new(plot.y.1, points.map(|point| point.1.min(cap)).chain(limit));
    let x = |value| LEFT + across.share(value) * (RIGHT - LEFT);
    let y = |value| BOTTOM - up.share(value) * (BOTTOM - TOP);
    let line = |class: &str, from: (f64, f64), to: (f64, f64)| {
        format!(
            "<path class=\"{class}\" d=\"M{:.1} {:.1}L{:.1} {:.1}\"/>",
            from.0, from.1, to.0, to.1
        )
    };
    let label = |class: &str, x: f64, y: f64, anchor: &str, words: &str| {
        format!(
            "<text class=\"{class}\" x=\"{x:.1}\" y=\"{y:.1}\" text-anchor=\"{anchor}\">{}</text>",
            text(words)
        )
    };

    let mut svg = label("title", 0.0, 14.0, "start", plot.y.0)
        + &label("title", (LEFT + RIGHT) / 2.0, HEIGHT - 4.0, "middle", plot.x.0);
    for &tick in &up.ticks {
        svg += &(line("grid", (LEFT, y(tick)), (RIGHT, y(tick)))
            + &label("tick", LEFT - 6.0, y(tick) + 4.0, "end", &up.label(tick)));
    }
    for &tick in &across.ticks {
        svg += &(line("grid", (x(tick), BOTTOM), (x(tick), BOTTOM + 5.0))
            + &label("tick", x(tick), BOTTOM + 18.0, "middle", &across.label(tick)));
    }
    let mut legend = String::new();
    for (n, series) in plot.series.iter().enumerate() {
        let class = format!("line s{}", n % LINE_STYLES);
        let shown = visible(&series.points, up.high);
        // The first point is given twice, so that a lone one shows as a dot.
        let path: Vec<_> = shown
            .iter()
            .take(1)
            .chain(&shown)
            .map(|point| format!("{:.1},{:.1}", x(point.0), y(point.1)))
            .collect();
        svg += &format!("<polyline class=\"{class}\" points=\"{}\"/>", path.join(" "));
        if plot.series.len() > 1 {
            legend += &format!(
                " <span><svg>{}</svg> {}</span>",
                line(&class, (1.0, 5.0), (23.0, 5.0)),
                text(&series.name)
            );
        }
    }
    if let Some((level, name)) = &plot.limit {
        svg += &(line("guide", (LEFT, y(*level)), (RIGHT, y(*level)))
            + &label("guide", LEFT + 4.0, y(*level) - 4.0, "start", name));
    }
    for (n, (at, name)) in plot.marks.iter().enumerate() {
        let has_right_neighbour = plot.marks.iter().any(|(other, _)| other > at);
        let (shift, anchor) =
            if across.share(*at) > 0.8 || has_right_neighbour && across.share(*at) > 0.2 {
                (-4.0, "end")
            } else {
                (4.0, "start")
            };
        svg += &(line("guide", (x(*at), TOP), (x(*at), BOTTOM))
            + &label("guide", x(*at) + shift, TOP + 12.0 + 14.0 * (n % 5) as f64, anchor, name));
    }
    let title = text(&plot.title);
    Some(format!(
        "<figure><figcaption>{title}{legend}</figcaption><svg viewBox=\"0 0 {WIDTH} {HEIGHT}\" role=\"img\" aria-label=\"{title}\">{svg}</svg></figure>\n"
    ))
}

/// The points up to where the line leaves the top of the chart for good.
fn visible(points: &[(f64, f64)], top: f64) -> Vec<(f64, f64)> {
    let end = points.iter().rposition(|point| point.1 <= top).map_or(0, |last| last + 1);
    let mut shown = points[..end].to_vec();
    if let (Some(&inside), Some(outside)) = (shown.last(), points.get(end)) {
        shown.push((
            inside.0 + (outside.0 - inside.0) * (top - inside.1) / (outside.1 - inside.1),
            top,
        ));
    }
    shown
}

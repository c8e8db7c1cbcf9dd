//! Line charts as inline SVG.

use super::scale::Scale;
use super::text;
use crate::output::{Plot, Series};

const WIDTH: f64 = 420.0;
const HEIGHT: f64 = 240.0;
const LEFT: f64 = 52.0;
const RIGHT: f64 = WIDTH - 12.0;
const TOP: f64 = 28.0;
const BOTTOM: f64 = HEIGHT - 40.0;
const LINE_STYLES: usize = 4;
/// A chart with a limit shows at most this many times it, so that the crossing can be read.
const ABOVE_LIMIT: f64 = 5.0;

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
    let chart = Chart { plot, across, up };
    let (title, legend) = (text(&plot.title), legend(plot));
    let svg = [chart.axes(), chart.lines(), chart.guides()].concat();
    Some(format!(
        "<figure><figcaption>{title}{legend}</figcaption><svg viewBox=\"0 0 {WIDTH} {HEIGHT}\" \
         role=\"img\" aria-label=\"{title}\">{svg}</svg></figure>\n"
    ))
}

struct Chart<'a> {
    plot: &'a Plot,
    across: Scale,
    up: Scale,
}

impl Chart<'_> {
    fn x(&self, value: f64) -> f64 {
        LEFT + self.across.share(value) * (RIGHT - LEFT)
    }

    fn y(&self, value: f64) -> f64 {
        BOTTOM - self.up.share(value) * (BOTTOM - TOP)
    }

    fn axes(&self) -> String {
        let mut svg = label("title", 0.0, 14.0, "start", self.plot.y.0);
        svg += &label("title", (LEFT + RIGHT) / 2.0, HEIGHT - 4.0, "middle", self.plot.x.0);
        for &tick in &self.up.ticks {
            let y = self.y(tick);
            svg += &line("grid", (LEFT, y), (RIGHT, y));
            svg += &label("tick", LEFT - 6.0, y + 4.0, "end", &self.up.label(tick));
        }
        for &tick in &self.across.ticks {
            let x = self.x(tick);
            svg += &line("grid", (x, BOTTOM), (x, BOTTOM + 5.0));
            svg += &label("tick", x, BOTTOM + 18.0, "middle", &self.across.label(tick));
        }
        svg
    }

    fn lines(&self) -> String {
        let mut svg = String::new();
        for (n, series) in self.plot.series.iter().enumerate() {
            let shown = visible(&series.points, self.up.high);
            // The first point is given twice, so that a lone one shows as a dot.
            let points = shown.iter().take(1).chain(&shown);
            let path: Vec<_> =
                points.map(|&(x, y)| format!("{:.1},{:.1}", self.x(x), self.y(y))).collect();
            svg +=
                &format!("<polyline class=\"{}\" points=\"{}\"/>", line_style(n), path.join(" "));
        }
        svg
    }

    /// The limit and the marks.
    fn guides(&self) -> String {
        let mut svg = String::new();
        if let Some((level, name)) = &self.plot.limit {
            let y = self.y(*level);
            svg += &line("guide", (LEFT, y), (RIGHT, y));
            svg += &label("guide", LEFT + 4.0, y - 4.0, "start", name);
        }
        for (n, (at, name)) in self.plot.marks.iter().enumerate() {
            let (x, share) = (self.x(*at), self.across.share(*at));
            let has_right_neighbour = self.plot.marks.iter().any(|(other, _)| other > at);
            let goes_left = share > 0.8 || (has_right_neighbour && share > 0.2);
            let (shift, anchor) = if goes_left { (-4.0, "end") } else { (4.0, "start") };
            svg += &line("guide", (x, TOP), (x, BOTTOM));
            svg += &label("guide", x + shift, TOP + 12.0 + 14.0 * (n % 5) as f64, anchor, name);
        }
        svg
    }
}

fn legend(plot: &Plot) -> String {
    let entry = |(n, series): (usize, &Series)| {
        let sample = line(&line_style(n), (1.0, 5.0), (23.0, 5.0));
        format!(" <span><svg>{sample}</svg> {}</span>", text(&series.name))
    };
    if plot.series.len() > 1 {
        plot.series.iter().enumerate().map(entry).collect()
    } else {
        String::new()
    }
}

fn line_style(series: usize) -> String {
    format!("line s{}", series % LINE_STYLES)
}

fn line(class: &str, (x1, y1): (f64, f64), (x2, y2): (f64, f64)) -> String {
    format!("<path class=\"{class}\" d=\"M{x1:.1} {y1:.1}L{x2:.1} {y2:.1}\"/>")
}

fn label(class: &str, x: f64, y: f64, anchor: &str, words: &str) -> String {
    let words = text(words);
    format!(
        "<text class=\"{class}\" x=\"{x:.1}\" y=\"{y:.1}\" text-anchor=\"{anchor}\">{words}</text>"
    )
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

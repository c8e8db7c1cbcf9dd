//! A line chart, before any format.

#[derive(Clone, Debug)]
pub struct Plot {
    pub title: String,
    pub x: Axis,
    pub y: Axis,
    pub series: Vec<Series>,
    /// Named places on the x axis.
    pub marks: Vec<(f64, String)>,
    /// A named level on the y axis.
    pub limit: Option<(f64, String)>,
}

/// An axis's title and what it measures.
#[derive(Clone, Copy, Debug)]
pub struct Axis(pub &'static str, pub Unit);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unit {
    /// Seconds, on a logarithmic scale.
    Duration,
    /// Seconds since the epoch.
    Time,
    Share,
    Money,
    Count,
}

#[derive(Clone, Debug)]
pub struct Series {
    pub name: String,
    /// In the order of x.
    pub points: Vec<(f64, f64)>,
}

impl Plot {
    pub fn new(title: &str, x: Axis, y: Axis, series: Vec<Series>) -> Self {
        Self { title: title.to_owned(), x, y, series, marks: Vec::new(), limit: None }
    }
}

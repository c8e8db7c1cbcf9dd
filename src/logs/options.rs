//! How logs are read, with flags and settings merged and checked.

use std::ops::Range;

use encoding_rs::Encoding;
use jiff::tz::TimeZone;
use regex::Regex;

use super::formats::Field;
use super::prices::Prices;
use crate::config::logs::DateOrder;

#[derive(Debug)]
pub struct ReadOptions {
    /// Dotted paths of extra fields, whose values come back in [`Request::fields`](super::Request).
    pub fields: Vec<String>,
    /// Where the user says that the parts of a request are.
    pub mapping: Vec<(Field, String)>,
    /// Reads a line of text into fields, one for each named group.
    pub line_regex: Option<Regex>,
    /// Only calls that began in it are read. In milliseconds since the epoch.
    pub period: Option<Range<i64>>,
    /// The zone of times that name none.
    pub time_zone: TimeZone,
    pub date_order: Option<DateOrder>,
    /// The encoding of files without a byte-order mark.
    pub encoding: Option<&'static Encoding>,
    /// Stop at a broken line or value.
    pub strict: bool,
    pub prices: Prices,
}

impl Default for ReadOptions {
    fn default() -> Self {
        Self {
            fields: Vec::new(),
            mapping: Vec::new(),
            line_regex: None,
            period: None,
            time_zone: TimeZone::UTC,
            date_order: None,
            encoding: None,
            strict: false,
            prices: Prices::default(),
        }
    }
}

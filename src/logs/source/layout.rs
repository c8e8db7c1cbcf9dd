//! Tells from the start of a file how its records are laid out.

use super::container::Runtime;
use crate::logs::ReadOptions;
use crate::logs::formats::Plans;
use crate::logs::reader::LINE_KEYS;
use crate::logs::syntax::csv::Dialect;
use crate::logs::syntax::{Arena, Value, json, names};

/// How far down a header or the first whole record may be.
const LINES_TRIED: usize = 30;
const SEPARATORS: [u8; 4] = *b",;\t|";

pub enum Layout {
    /// One record on each line, as JSON or as text.
    Lines,
    /// Lines that a container runtime wrapped, and may have split.
    Container(Runtime),
    /// JSON objects in an array or one after another, on any number of lines.
    Document,
    Table(Table),
}

pub struct Table {
    pub dialect: Dialect,
    pub header: Vec<String>,
    pub decimal_mark: char,
}

impl Layout {
    /// The layout, and the offset at which the records start.
    pub fn of(head: &[u8], options: &ReadOptions) -> (Self, usize) {
        let valid =
            simdutf8::compat::from_utf8(head).map_or_else(|error| error.valid_up_to(), str::len);
        let head = simdutf8::basic::from_utf8(&head[..valid]).unwrap_or("");
        let is_remark = |line: &str| {
            line.trim().is_empty() || ["#", "//", "```"].iter().any(|mark| line.starts_with(mark))
        };
        let start: usize =
            head.split_inclusive('\n').take_while(|line| is_remark(line)).map(str::len).sum();
        let text = head[start..].trim_ascii_start();
        if let Some(runtime) = Runtime::of(text) {
            (Self::Container(runtime), start)
        } else if options.line_regex.is_some() {
            (Self::Lines, 0)
        } else if json::begins_as_json(text) {
            (if is_one_per_line(text) { Self::Lines } else { Self::Document }, start)
        } else {
            Table::find(head, options)
                .map_or((Self::Lines, start), |(table, start)| (Self::Table(table), start))
        }
    }

    pub fn name(&self) -> Option<&'static str> {
        match self {
            Self::Lines => None,
            Self::Container(Runtime::Docker) => Some("Docker"),
            Self::Container(Runtime::Kubernetes) => Some("Kubernetes"),
            Self::Document => Some("JSON"),
            Self::Table(_) => Some("CSV"),
        }
    }
}

fn is_one_per_line(text: &str) -> bool {
    let arena = Arena::default();
    let lines = || text.split_inclusive('\n').take(LINES_TRIED);
    let goes_on = |line: &str| line.ends_with(',') && json::parse(line, &arena).is_err();
    let first = lines().next().unwrap_or("").trim_end();
    let opens_more = first.ends_with(['[', '{']) || goes_on(first);
    let is_record = |line: &str| {
        line.starts_with('{')
            && (line.ends_with('\n') || line.trim_end().ends_with('}'))
            && json::parse(line, &arena).is_ok()
    };
    text.starts_with('{') && !opens_more && lines().any(is_record)
}

impl Table {
    /// Takes the line and the separator that give the most known column names.
    fn find(head: &str, options: &ReadOptions) -> Option<(Self, usize)> {
        let arena = Arena::default();
        let mut plans = Plans::new(&options.mapping, &[]);
        let mut best: Option<((usize, usize), Self, usize)> = None;
        let mut end = 0;
        let lines = head.split_inclusive('\n').take(LINES_TRIED);
        for line in lines.take_while(|line| !line.contains('{') && line.len() < 1 << 16) {
            let is_first = head[..end].trim().is_empty();
            end += line.len();
            for separator in SEPARATORS {
                let padded = line
                    .split(char::from(separator))
                    .nth(1)
                    .is_some_and(|cell| cell.starts_with(' '));
                let mut dialect = Dialect { separator, padded };
                let mut header = Vec::new();
                dialect.row(line.as_bytes(), 0, |cell| {
                    header.push((cell.text(line, &arena).trim(), Value::Null))
                });
                let wrappers = header.iter().filter(|(name, _)| names::is_among(name, &LINE_KEYS));
                let known = plans.of(&header).known_keys() + wrappers.count();
                let score = (known, header.len());
                if known > usize::from(!is_first) && best.as_ref().is_none_or(|best| score > best.0)
                {
                    // The one column of a list of prompts may hold any separator.
                    dialect.separator = if header.len() == 1 { b'\n' } else { separator };
                    let header = header.iter().map(|(name, _)| (*name).to_owned()).collect();
                    best = Some((score, Self { dialect, header, decimal_mark: '.' }, end));
                }
            }
        }
        let (_, mut table, start) = best?;
        if has_decimal_commas(&head[start..], table.dialect) {
            table.decimal_mark = ',';
        }
        Some((table, start))
    }
}

/// Whether a cell such as `0,002` or `12,5` shows that commas do not group thousands.
fn has_decimal_commas(rows: &str, dialect: Dialect) -> bool {
    let arena = Arena::default();
    let is_digits = |text: &str| !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit());
    let (mut at, mut found) = (0, false);
    for _ in 0..LINES_TRIED {
        let row = dialect.row(rows.as_bytes(), at, |cell| {
            found |= cell.text(rows, &arena).split_once(',').is_some_and(|(whole, fraction)| {
                is_digits(whole) && is_digits(fraction) && (whole == "0" || fraction.len() != 3)
            });
        });
        at = row.next().unwrap_or(rows.len());
    }
    found
}

//! Reads one chunk: splits it into records as its layout says, and looks for calls in each.

mod intake;
mod search;
mod stencil;

use std::ops::Range;

use super::findings::Findings;
use super::formats::{Fields, Plans};
use super::source::container::Runtime;
use super::source::{Chunk, Layout, Table};
use super::syntax::csv::Row;
use super::syntax::{Arena, Value, json, scan};
use super::{Digest, ReadOptions};
use intake::Intake;
pub use search::LINE_KEYS;
use search::{Found, Position, Search};
use stencil::Stencils;

/// Stands in for each byte that is not UTF-8.
const SUBSTITUTE: u8 = 0x1A;
const NOT_UTF_8: Found = Found::Broken("not valid UTF-8 (name the encoding with --encoding)");

/// After a chunk in which stencils were of no use, this many are read without.
const STENCIL_PAUSE: u8 = 3;

pub struct Reader<'o, D> {
    options: &'o ReadOptions,
    has_several_files: bool,
    digest: D,
    plans: Plans<'o>,
    /// For one record, and for one chunk.
    arenas: [Arena; 2],
    /// How many more chunks are read without trying stencils.
    pause: u8,
}

impl<'o, D: Digest> Reader<'o, D> {
    pub fn new(options: &'o ReadOptions, has_several_files: bool, digest: D) -> Self {
        let plans = Plans::new(&options.mapping, &options.fields);
        Self { options, has_several_files, digest, plans, arenas: Default::default(), pause: 0 }
    }

    pub fn read(&mut self, chunk: Chunk, bytes: &mut [u8]) -> (Findings, D::Batch) {
        let (text, is_damaged) = match simdutf8::basic::from_utf8(bytes) {
            Ok(text) => (text, false),
            Err(_) => (repair(bytes), true),
        };
        let intake = Intake::new(&chunk, self.options, self.has_several_files, &mut self.digest);
        let position = Position::new(text, chunk.first_line);
        let search = Search::new(&mut self.plans, intake, position);
        let [arena, lasting] = &mut self.arenas;
        lasting.reset();
        let is_usual =
            !is_damaged && self.options.line_regex.is_none() && self.options.fields.is_empty();
        let stencils = Stencils::new(lasting, is_usual && self.pause == 0);
        let mut records = Records { search, stencils, arena, text, is_damaged };
        match &chunk.source.layout {
            Layout::Lines => records.lines(&chunk.records),
            Layout::Container(runtime) => records.pieces(&chunk.records, *runtime),
            Layout::Document => records.objects(&chunk.records),
            Layout::Table(table) => records.rows(table),
        }
        self.pause = match self.pause {
            0 if records.stencils.are_given_up() => STENCIL_PAUSE,
            pause => pause.saturating_sub(1),
        };
        (records.search.intake.findings, self.digest.take_batch())
    }
}

/// Makes the bytes UTF-8 without moving any, so that one bad line does not cost the chunk.
fn repair(bytes: &mut [u8]) -> &str {
    let mut at = 0;
    while let Err(error) = std::str::from_utf8(&bytes[at..]) {
        at += error.valid_up_to();
        bytes[at] = SUBSTITUTE;
    }
    std::str::from_utf8(bytes).unwrap_or_default()
}

struct Records<'r, 'o, D> {
    search: Search<'r, 'o, D>,
    stencils: Stencils<'r>,
    arena: &'r mut Arena,
    text: &'r str,
    is_damaged: bool,
}

impl<'r, 'o, D: Digest> Records<'r, 'o, D> {
    fn is_damaged(&self, record: &str) -> bool {
        self.is_damaged && record.as_bytes().contains(&SUBSTITUTE)
    }

    fn numbered<'l>(
        &self,
        lines: &'l [Range<usize>],
    ) -> impl Iterator<Item = (u32, &'r str)> + use<'r, 'l, D> {
        let text = self.text;
        (self.search.position.line..u32::MAX).zip(lines.iter().map(move |line| &text[line.clone()]))
    }

    fn lines(&mut self, lines: &[Range<usize>]) {
        for (number, line) in self.numbered(lines) {
            self.search.position.line = number;
            self.record(line, |search, arena| search.line(line, None, 0, arena));
        }
    }

    fn objects(&mut self, ranges: &[Range<usize>]) {
        self.search.position.follows_objects = true;
        for range in ranges {
            self.search.position.move_to(range.start);
            let object = self.text.get(range.clone()).unwrap_or("");
            self.record(object, |search, arena| match json::parse(object, arena) {
                Ok((value, _)) => search.value(value, None, 0, arena),
                Err(fault) => Found::Broken(fault.cause()),
            });
        }
    }

    /// Reads a record through a stencil if one fits it, and otherwise with `read`.
    fn record(
        &mut self,
        text: &'r str,
        read: impl FnOnce(&mut Search<'r, 'o, D>, &Arena) -> Found,
    ) {
        if self.stencils.read(text, &mut self.search.intake, self.search.position.line) {
            return;
        }
        self.arena.reset();
        let found =
            if self.is_damaged(text) { NOT_UTF_8 } else { read(&mut self.search, self.arena) };
        self.search.report(found);
        self.stencils.learn(text, self.search.plans);
    }

    fn pieces(&mut self, lines: &[Range<usize>], runtime: Runtime) {
        // For each stream, the line on which its unfinished output began, and that output.
        let mut waiting: [(u32, String); 2] = Default::default();
        for (number, line) in self.numbered(lines).filter(|(_, line)| !line.trim_ascii().is_empty())
        {
            self.search.position.line = number;
            self.arena.reset();
            let Some(piece) = runtime.piece(line, self.arena) else {
                self.search.report(Found::Broken("not a line of a container's log"));
                continue;
            };
            let (first_line, output) = &mut waiting[piece.stream];
            if output.is_empty() {
                *first_line = number;
            }
            output.push_str(piece.text);
            if piece.is_final {
                self.search.position.line = *first_line;
                let outer = Fields::of_time(Value::Text(piece.time));
                let found = if self.is_damaged(output) {
                    NOT_UTF_8
                } else {
                    self.search.line(output, Some(&outer), 1, self.arena)
                };
                self.search.report(found);
                output.clear();
            }
        }
        for (first_line, output) in &waiting {
            self.search.position.line = *first_line;
            let found = self.search.line(output, None, 1, self.arena);
            self.search.report(found);
        }
    }

    fn rows(&mut self, table: &Table) {
        let (text, mut at) = (self.text, 0);
        while at < text.len() {
            self.arena.reset();
            let arena = &*self.arena;
            let mut names = table.header.iter();
            let mut members = arena.vec(table.header.len());
            let mut is_too_long = false;
            let row = table.dialect.final_row(text.as_bytes(), at, |cell| {
                match (names.next(), cell.text(text, arena)) {
                    (Some(name), "" | "\\N" | "NULL") => members.push((name.as_str(), Value::Null)),
                    (Some(name), cell) => members.push((name.as_str(), Value::Text(cell))),
                    (None, cell) => is_too_long |= !cell.trim().is_empty(),
                }
            });
            let is_short = names.clone().any(|name| !name.is_empty());
            members.extend(names.map(|name| (name.as_str(), Value::Null)));
            let raw = &text[at..row.next().unwrap_or(text.len())];
            // Blank rows say nothing, and files that were joined repeat their header.
            let is_filler = |(name, cell): &(&str, Value<'_>)| {
                cell.label().is_none_or(|cell| {
                    cell.trim_start_matches('\u{feff}') == *name || cell == "```"
                })
            };
            let found = match row {
                Row::Broken(_) => Found::Broken("a quote is never closed"),
                _ if is_too_long => Found::Broken(
                    "more cells than the header has; quote cells that hold the separator",
                ),
                _ if members.iter().all(is_filler) => Found::Blank,
                Row::Unfinished if is_short => Found::Broken("the row is cut short"),
                _ if self.is_damaged(raw) => NOT_UTF_8,
                _ => self.search.value(Value::Object(members.into_bump_slice()), None, 0, arena),
            };
            self.search.report(found);
            self.search.position.line =
                self.search.position.line.saturating_add(scan::count_lines(raw.as_bytes()));
            at += raw.len();
        }
    }
}

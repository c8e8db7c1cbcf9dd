//! Rows of CSV. One scanner both cuts a file into chunks and splits rows in the workers, so the two
//! cannot disagree; it borrows cells, and a stray quote costs it one line rather than the rest.

use std::ops::Range;

use super::{Arena, scan};

#[derive(Clone, Copy, Debug)]
pub struct Dialect {
    pub separator: u8,
    /// A space follows each separator.
    pub padded: bool,
}

/// Where the text of a cell lies.
pub struct Cell {
    range: Range<usize>,
    has_doubled_quotes: bool,
}

impl Cell {
    pub fn text<'a>(&self, text: &'a str, arena: &'a Arena) -> &'a str {
        let cell = &text[self.range.clone()];
        if !self.has_doubled_quotes {
            return cell;
        }
        arena.text(|out| {
            let mut at = 0;
            while let Some(quote) = scan::copy_until(cell.as_bytes(), at, [b'"'], out) {
                out.push(b'"');
                at = quote + 2;
            }
            out.extend_from_slice(&cell.as_bytes()[at..]);
        })
    }
}

/// How a row ended, and where the next one starts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Row {
    Whole(usize),
    /// A quote is never closed properly, so the row is given up at the end of that line.
    Broken(usize),
    /// The bytes ran out before a line end.
    Unfinished,
    /// The bytes ran out inside the quotes that open at this position.
    Open(usize),
}

impl Row {
    pub fn next(self) -> Option<usize> {
        match self {
            Self::Whole(next) | Self::Broken(next) => Some(next),
            Self::Unfinished | Self::Open(_) => None,
        }
    }
}

impl Dialect {
    /// Scans the row that starts at `at`.
    #[inline]
    pub fn row(self, bytes: &[u8], mut at: usize, mut found: impl FnMut(Cell)) -> Row {
        loop {
            let mut quoted = None;
            if bytes.get(at) == Some(&b'"') {
                let Some((close, has_doubled_quotes)) = closing_quote(bytes, at + 1) else {
                    return Row::Open(at);
                };
                let is_padding = |byte: &&u8| matches!(byte, b' ' | b'\r');
                let end = close + 1 + bytes[close + 1..].iter().take_while(is_padding).count();
                if bytes.get(end).is_none_or(|&byte| byte == self.separator || byte == b'\n') {
                    found(Cell { range: at + 1..close, has_doubled_quotes });
                    quoted = Some(end);
                } else if let Some(line_end) = memchr::memchr(b'\n', &bytes[at..close]) {
                    return Row::Broken(at + line_end + 1);
                }
            }
            let end = quoted.unwrap_or_else(|| {
                let end = scan::find(bytes, at, [self.separator, b'\n']).unwrap_or(bytes.len());
                let range = at..end - usize::from(bytes[at..end].ends_with(b"\r"));
                found(Cell { range, has_doubled_quotes: false });
                end
            });
            match bytes.get(end) {
                None => return Row::Unfinished,
                Some(b'\n') => return Row::Whole(end + 1),
                Some(_) => {
                    at = end + 1 + usize::from(self.padded && bytes.get(end + 1) == Some(&b' '))
                }
            }
        }
    }

    /// Like [`Self::row`], where no more bytes are to come.
    pub fn final_row(self, bytes: &[u8], at: usize, found: impl FnMut(Cell)) -> Row {
        match self.row(bytes, at, found) {
            Row::Open(quote) => {
                Row::Broken(scan::find(bytes, quote, [b'\n']).map_or(bytes.len(), |end| end + 1))
            }
            row => row,
        }
    }

    /// The end of the last row that is complete.
    pub fn end_of_rows(self, bytes: &[u8]) -> usize {
        let mut at = 0;
        while let Some(next) = self.row(bytes, at, |_| {}).next() {
            at = next;
        }
        at
    }
}

#[inline]
fn closing_quote(bytes: &[u8], start: usize) -> Option<(usize, bool)> {
    let mut at = start;
    loop {
        let quote = scan::find(bytes, at, [b'"'])?;
        if bytes.get(quote + 1) != Some(&b'"') {
            return Some((quote, at > start));
        }
        at = quote + 2;
    }
}

//! Finds the objects in JSON that is not one record per line, without parsing them, so that an
//! array of any size streams.

use std::ops::Range;

use super::FIRST_CHUNK_BYTES;
use crate::logs::syntax::{json, names, scan};

/// Under these keys, API replies and exports keep their records.
const LIST_KEYS: [&str; 21] = [
    "resource_spans",
    "scope_spans",
    "spans",
    "resource_logs",
    "scope_logs",
    "log_records",
    "events",
    "log_events",
    "data",
    "result",
    "results",
    "logs",
    "records",
    "items",
    "rows",
    "runs",
    "hits",
    "observations",
    "requests",
    "entries",
    "calls",
];
/// An object with one of these is a record itself, however large.
const RECORD_KEYS: [&str; 7] =
    ["id", "model", "messages", "prompt", "request", "timestamp", "trace_id"];

/// Adds the whole objects in `bytes` to `records`, and returns how many bytes are done with. What
/// lies between objects is passed over, so no state is needed from one call to the next.
pub fn split(bytes: &[u8], is_last: bool, records: &mut Vec<Range<usize>>) -> usize {
    let mut at = 0;
    while let Some(start) = scan::find(bytes, at, [b'{', b'"']) {
        let is_object = bytes[start] == b'{';
        let end = if is_object {
            container_end(bytes, start)
        } else {
            string_end(bytes, start).map(|(end, _)| end)
        };
        let is_large = end.unwrap_or(bytes.len()) - start >= FIRST_CHUNK_BYTES / 2;
        if is_object
            && (is_large || is_last && end.is_none())
            && let Some(list) = list_inside(bytes, start)
        {
            at = list;
            continue;
        }
        match end.or(is_last.then_some(bytes.len())) {
            Some(end) => at = end,
            None => return start,
        }
        records.extend(is_object.then_some(start..at));
    }
    bytes.len()
}

/// Where the string ends, and whether a quote closed it rather than the end of its line.
#[inline]
fn string_end(bytes: &[u8], start: usize) -> Option<(usize, bool)> {
    let mut at = start + 1;
    loop {
        at = scan::find(bytes, at, [b'"', b'\\', b'\n'])?;
        match bytes[at] {
            b'\\' => at += 2,
            byte => return Some((at + 1, byte == b'"')),
        }
    }
}

/// Where an object or a list ends, or is plainly broken off, so that the next one is not lost.
fn container_end(bytes: &[u8], start: usize) -> Option<usize> {
    // One bit for each open container, set for an object.
    let (mut open, mut depth, mut at) = (0_u128, 0_usize, start);
    loop {
        let mark = scan::find(bytes, at, *b"\"{}[]")?;
        let follows_colon = || bytes[at..mark].trim_ascii_end().ends_with(b":");
        match bytes[mark] {
            b'"' => match string_end(bytes, mark)? {
                (end, true) => {
                    at = end;
                    continue;
                }
                (end, false) => return Some(end),
            },
            b'{' if open & 1 == 1 && !follows_colon() => return Some(mark),
            b'{' | b'[' if depth > json::MAX_DEPTH => return Some(mark),
            byte @ (b'{' | b'[') => {
                (open, depth) = (open << 1 | u128::from(byte == b'{'), depth + 1)
            }
            _ if depth == 1 => return Some(mark + 1),
            _ => (open, depth) = (open >> 1, depth - 1),
        }
        at = mark + 1;
    }
}

/// Where the list of records starts, if the object at `start` is an envelope around one.
fn list_inside(bytes: &[u8], start: usize) -> Option<usize> {
    let (mut at, mut is_list_key) = (start + 1, false);
    loop {
        let mark = scan::find(bytes, at, *b"\"{}[")?;
        at = match bytes[mark] {
            b'"' => {
                let (end, _) = string_end(bytes, mark)?;
                let is_key = bytes[end..].trim_ascii_start().starts_with(b":");
                let key =
                    std::str::from_utf8(&bytes[mark..end]).ok().filter(|_| is_key).unwrap_or("");
                if names::is_among(key, &RECORD_KEYS) {
                    return None;
                }
                is_list_key = names::is_among(key, &LIST_KEYS);
                end
            }
            b'[' if is_list_key && bytes[mark + 1..].trim_ascii_start().starts_with(b"{") => {
                return Some(mark);
            }
            b'{' if is_list_key => mark + 1,
            b'}' => return None,
            _ => container_end(bytes, mark)?,
        };
    }
}

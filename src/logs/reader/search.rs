//! Looks for calls in a line or a value, through whatever envelopes and wrappers are around them.

use super::intake::Intake;
use crate::logs::Digest;
use crate::logs::formats::{Field, Fields, Plans, spans};
use crate::logs::record::{Draft, Record, Verdict};
use crate::logs::syntax::{Arena, Member, Value, access, json, names, scan, time};

/// Under these keys, log shippers keep a line of a program's output.
pub const LINE_KEYS: [&str; 8] =
    ["message", "log", "msg", "line", "text_payload", "string_value", "raw", "payload"];
/// What lies under these keys may look like a request, but is not one.
const NO_REQUESTS: [&str; 8] =
    ["response", "output", "outputs", "usage", "tokens", "headers", "tools", "choices"];
const LEVELS: [&str; 7] = ["debug", "info", "notice", "warn", "warning", "error", "trace"];
/// OpenTelemetry's log records, the deepest known, lie eight levels down.
const MAX_DEPTH: usize = 12;

/// What a line or a value held.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Found {
    /// Records of a known format, which are now counted.
    Records,
    Blank,
    /// Something else, such as a program's other output.
    Unrelated,
    /// Text that looks like no log at all.
    Stray,
    Broken(&'static str),
}

/// The line that the search has reached in a chunk.
pub struct Position<'r> {
    text: &'r str,
    offset: usize,
    pub line: u32,
    /// Records may start anywhere, so the line follows each object that is visited.
    pub follows_objects: bool,
}

impl<'r> Position<'r> {
    pub fn new(text: &'r str, line: u32) -> Self {
        Self { text, offset: 0, line, follows_objects: false }
    }

    pub fn move_to(&mut self, offset: usize) {
        if let Some(passed) = self.text.as_bytes().get(self.offset..offset) {
            self.line = self.line.saturating_add(scan::count_lines(passed));
            self.offset = offset;
        }
    }

    /// Moves to the brace before the object's first key, if that is borrowed from the chunk.
    fn follow(&mut self, object: Value<'_>) {
        if self.follows_objects
            && let Some((key, _)) = object.members().first()
            && let Some(offset) = key.as_ptr().addr().checked_sub(self.text.as_ptr().addr())
            && let Some(brace) =
                self.text.as_bytes().get(..offset).and_then(|before| memchr::memrchr(b'{', before))
        {
            self.move_to(brace);
        }
    }
}

pub struct Search<'r, 'o, D> {
    pub plans: &'r mut Plans<'o>,
    pub intake: Intake<'r, 'o, D>,
    pub position: Position<'r>,
}

impl<'r, 'o, D: Digest> Search<'r, 'o, D> {
    pub fn new(
        plans: &'r mut Plans<'o>,
        intake: Intake<'r, 'o, D>,
        position: Position<'r>,
    ) -> Self {
        Self { plans, intake, position }
    }

    /// Counts a line that gave no record.
    #[inline]
    pub fn report(&mut self, found: Found) {
        let (notes, line) = (&mut self.intake.findings.notes, self.position.line);
        match found {
            Found::Records | Found::Blank => {}
            Found::Unrelated => notes.unrelated.add(line, ""),
            Found::Stray => notes.broken.add(line, "neither JSON nor a known kind of line"),
            Found::Broken(cause) => {
                notes.broken.add(line, cause);
                notes.broken_records += 1;
            }
        }
    }

    /// `outer` holds the fields of the record around the line, if there is one.
    pub fn line<'a>(
        &mut self,
        line: &'a str,
        outer: Option<&Fields<'a>>,
        depth: usize,
        arena: &'a Arena,
    ) -> Found
    where
        'o: 'a,
    {
        // Files that were joined have a byte-order mark each.
        let line = line.strip_prefix('\u{feff}').unwrap_or(line).trim_ascii();
        if line.is_empty() || line.starts_with("```") {
            return Found::Blank;
        }
        if let Some(regex) = &self.intake.options.line_regex
            && let Some(groups) = regex.captures(line)
        {
            let member = |name| {
                (name, groups.name(name).map_or(Value::Null, |text| Value::Text(text.as_str())))
            };
            return self.object(
                arena.collect(regex.capture_names().flatten().map(member)),
                outer,
                depth,
                arena,
            );
        }
        if json::begins_as_json(line) {
            return self.json(line, outer, depth, arena);
        }
        if let Some(members) = access::parse(line, arena) {
            return self.object(members, outer, depth, arena);
        }
        if let Some(quoted) = json::embedded(line, arena) {
            return self.value(quoted, outer, depth, arena);
        }
        let start = line
            .match_indices('{')
            .take(4)
            .map(|(at, _)| at)
            .find(|&at| json::begins_as_json(&line[at..]));
        let prefix = &line[..start.unwrap_or(line.len())];
        let time = self.leading_time(prefix);
        let is_level = |word| names::is_among(word, &LEVELS);
        let is_log_line = depth > 0
            || time.is_some()
            || self.intake.options.line_regex.is_some()
            || prefix.split([' ', ':']).take(5).any(is_level);
        let own = time.map(|time| Fields::of_time(Value::Text(time)));
        // After a quote, the brace is inside a record whose start was lost.
        match start.filter(|_| !prefix.contains("\":")) {
            Some(start) => match self.json(&line[start..], own.as_ref().or(outer), depth, arena) {
                Found::Broken(_) if !is_log_line => Found::Stray,
                found => found,
            },
            None if is_log_line => Found::Unrelated,
            None => Found::Stray,
        }
    }

    /// The time that the first word or two of a line spell.
    fn leading_time<'a>(&self, prefix: &'a str) -> Option<&'a str> {
        let text = prefix.trim_start_matches('[');
        let mut ends = text.match_indices([' ', '\t', ']']).map(|(end, _)| end);
        let (one, two) = (ends.next()?, ends.next());
        let is_time = |text: &&str| {
            text.len() >= 10 && time::parse(text, &self.intake.options.time_zone).is_some()
        };
        let has_clock = text[..one].contains(':');
        [two.filter(|_| !has_clock), Some(one)]
            .into_iter()
            .flatten()
            .map(|end| &text[..end])
            .find(is_time)
    }

    /// Reads one value after another: some delivery services put nothing between records.
    #[inline]
    fn json<'a>(
        &mut self,
        mut text: &'a str,
        outer: Option<&Fields<'a>>,
        depth: usize,
        arena: &'a Arena,
    ) -> Found
    where
        'o: 'a,
    {
        loop {
            let (value, rest) = match json::parse(text, arena) {
                Ok(parsed) => parsed,
                Err(fault) => return Found::Broken(fault.cause()),
            };
            let found = self.value(value, outer, depth, arena);
            text = rest.trim_start_matches([',', ' ']);
            if !text.starts_with('{') {
                return found;
            }
            self.report(found);
        }
    }

    pub fn value<'a>(
        &mut self,
        value: Value<'a>,
        outer: Option<&Fields<'a>>,
        depth: usize,
        arena: &'a Arena,
    ) -> Found
    where
        'o: 'a,
    {
        match value {
            Value::Object(members) if depth < MAX_DEPTH => {
                self.object(members, outer, depth, arena)
            }
            Value::List(items) if depth < MAX_DEPTH => {
                let (mut result, mut misses) = (Found::Unrelated, arena.vec(0));
                for &item in items {
                    self.position.follow(item);
                    match self.value(item, None, depth + 1, arena) {
                        Found::Records => result = Found::Records,
                        found => misses.push((self.position.line, found)),
                    }
                }
                // Only in a list of records is an item without one worth counting.
                let reached = self.position.line;
                for (line, found) in misses.into_iter().filter(|_| result == Found::Records) {
                    self.position.line = line;
                    self.report(found);
                }
                self.position.line = reached;
                result
            }
            _ => Found::Unrelated,
        }
    }

    fn object<'a>(
        &mut self,
        original: &'a [Member<'a>],
        outer: Option<&Fields<'a>>,
        depth: usize,
        arena: &'a Arena,
    ) -> Found
    where
        'o: 'a,
    {
        let members = spans::flatten(original, arena).unwrap_or_else(|| arena.copy(original));
        let plan = self.plans.of(members);
        let mut fields = Fields::default();
        let found = plan.fill(&mut fields, members, arena);
        if let Some(outer) = outer {
            fields.inherit(outer, plan.format);
        }
        let draft = Draft::new(&plan, &fields, arena);
        // One familiar name deep inside a record, as in `db.query`, is not enough.
        let is_credible = outer.is_none()
            || plan.known_keys() > 1
            || plan.has(Field::Request)
            || !Value::Object(original).get("prompt").is_null();
        match draft.verdict {
            Verdict::Other => {
                self.intake.other(plan.format);
                return Found::Records;
            }
            Verdict::Call if is_credible => {}
            Verdict::Unknown if !plan.format.is_plain() => {
                self.intake.findings.notes.saw(plan.format);
                return Found::Unrelated;
            }
            verdict => {
                let inside = self.inside(original, &fields, depth, arena);
                if inside == Found::Records
                    || verdict != Verdict::CallOrEnvelope
                    || outer.is_some() && plan.known_keys() < 3
                {
                    self.intake.note_keys(original, depth);
                    return inside;
                }
            }
        }
        let extras = plan.extras(members, arena).map(|value| Some(value?.to_text(arena)));
        let (extras, bodies) = (arena.collect(extras), draft.finish(&fields, arena));
        let record = Record::new(&fields, &bodies, extras, self.intake.locale(plan.format), arena);
        // A spreadsheet's row of totals or units has neither.
        if self.intake.is_table()
            && record.request.prompt.is_none()
            && record.time.is_none()
            && plan.has(Field::Time)
        {
            return Found::Unrelated;
        }
        self.intake.note_keys(original, depth);
        self.intake.note_paths(&plan, found);
        self.intake.call(&record, plan.format, self.position.line);
        Found::Records
    }

    /// Searches the members of a record that is no call itself, up to the first that holds any.
    fn inside<'a>(
        &mut self,
        members: &'a [Member<'a>],
        fields: &Fields<'a>,
        depth: usize,
        arena: &'a Arena,
    ) -> Found
    where
        'o: 'a,
    {
        let mut result = Found::Unrelated;
        for &(key, value) in members {
            let found = match value {
                Value::Text(line) if depth < MAX_DEPTH && names::is_among(key, &LINE_KEYS) => {
                    self.line(line, Some(&Fields::of_time(fields[Field::Time])), depth + 1, arena)
                }
                Value::Object(_) | Value::List(_) if !names::is_among(key, &NO_REQUESTS) => {
                    self.value(value, Some(fields), depth + 1, arena)
                }
                _ => continue,
            };
            match found {
                Found::Records => return found,
                Found::Broken(_) => result = found,
                _ => {}
            }
        }
        result
    }
}

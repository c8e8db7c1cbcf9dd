//! Hands each call to the digest, and keeps what the ledger will need of it.

use std::hash::{Hash, Hasher};
use std::sync::Arc;

use jiff::tz::TimeZone;
use xxhash_rust::xxh3::xxh3_64_with_seed;

use crate::logs::findings::{Entries, Facts, FileNotes, Findings, Totals};
use crate::logs::formats::{Format, Plan, SourceSet};
use crate::logs::record::{Locale, Record};
use crate::logs::source::{Chunk, Layout};
use crate::logs::syntax::Member;
use crate::logs::syntax::time::Time;
use crate::logs::{Call, Digest, Outcome, ReadOptions};

static UTC: TimeZone = TimeZone::UTC;

/// Shorter ids may be row numbers, or name a question rather than a call.
const MIN_ID_LENGTH: usize = 8;

pub struct Intake<'r, 'o, D> {
    pub options: &'o ReadOptions,
    has_several_files: bool,
    /// Set for a table, whose times may also be a spreadsheet's serial numbers.
    decimal_mark: Option<char>,
    digest: &'r mut D,
    /// One bit for each field whose path is noted.
    noted_fields: u64,
    pub findings: Findings,
}

impl<'r, 'o, D: Digest> Intake<'r, 'o, D> {
    pub fn new(
        chunk: &Chunk,
        options: &'o ReadOptions,
        has_several_files: bool,
        digest: &'r mut D,
    ) -> Self {
        let notes = FileNotes { guessed_encoding: chunk.guessed_encoding, ..FileNotes::default() };
        let findings =
            Findings { source: Arc::clone(&chunk.source), notes, entries: Entries::default() };
        let decimal_mark = match &chunk.source.layout {
            Layout::Table(table) => Some(table.decimal_mark),
            _ => None,
        };
        Self { options, has_several_files, decimal_mark, digest, noted_fields: 0, findings }
    }

    pub fn is_table(&self) -> bool {
        self.decimal_mark.is_some()
    }

    pub fn locale(&self, format: &Format) -> Locale<'o> {
        Locale {
            zone: if format.utc { &UTC } else { &self.options.time_zone },
            decimal_mark: self.decimal_mark.unwrap_or('.'),
        }
    }

    /// Keeps the keys of the first record that look like names, and so hold nobody's text.
    #[inline]
    pub fn note_keys(&mut self, record: &[Member<'_>], depth: usize) {
        if depth == 0 && self.findings.notes.keys.is_empty() {
            let is_name = |key: &&str| {
                key.chars().count() <= 24
                    && key.split(' ').count() <= 2
                    && crate::text::mask(key) == **key
            };
            self.findings.notes.keys = record
                .iter()
                .map(|member| member.0)
                .take(20)
                .filter(is_name)
                .map(str::to_owned)
                .collect();
        }
    }

    #[inline]
    pub fn note_paths(&mut self, plan: &Plan<'_>, found: SourceSet) {
        if found.fields & !self.noted_fields != 0 {
            self.noted_fields |= found.fields;
            for (field, path) in plan.paths(found) {
                self.findings.notes.paths.entry(field).or_insert_with(|| path.to_owned());
            }
        }
    }

    pub fn other(&mut self, format: &'static Format) {
        self.findings.notes.saw(format);
        self.findings.notes.others += 1;
    }

    pub fn call(&mut self, record: &Record<'_>, format: &'static Format, line: u32) {
        let request = &record.request;
        let times = record.time.map(|time| self.readings(time, line));
        let notes = &mut self.findings.notes;
        notes.saw(format);
        notes.calls += 1;
        notes.with_prompt += u64::from(request.prompt.is_some());
        notes.redacted +=
            u64::from(request.prompt.is_none() && record.outcome == Outcome::Answered);
        if let Some(flaw) = record.flaw {
            notes.bad_values.add(line, flaw);
        }
        let period = self.options.period.as_ref();
        if period.is_some_and(|period| !times.iter().flatten().any(|ms| period.contains(ms))) {
            notes.undated += u64::from(times.is_none());
            return;
        }

        let entries = &mut self.findings.entries;
        let index = entries.calls.len() as u32;
        let call = Call {
            time_ms: times.map_or(Call::NO_TIME, |[first, _]| first),
            latency_ms: record.latency_ms.unwrap_or(0),
            price: record.cost.map_or(Call::NO_PRICE, |usd| usd as f32),
            file: self.findings.source.index,
            line,
            answer_bytes: request
                .answer
                .map_or(Call::NO_ANSWER, |text| text.trim_ascii().len() as u32),
            outcome: record.outcome,
            has_prompt: request.prompt.is_some(),
            cache_hit: record.cache_hit,
            duplicate: false,
        };
        let (model, known) = entries.models.entry(record.billed_model, record.served_as);
        if let (Some(usd), Outcome::Answered, None | Some(false)) =
            (record.cost, record.outcome, record.cache_hit)
        {
            known.costs.add(record.tokens, usd);
        }
        let whole_prompt = request
            .prompt
            .filter(|_| (format.traces || record.response_id.is_some()) && !request.lossy);
        let facts = Facts {
            call: index,
            model,
            tokens: record.tokens,
            prompt_hash: whole_prompt.map_or(0, |prompt| hash(prompt) as u32),
            lossy: request.lossy,
            lacks_params: record.lacks_params,
            is_traced: format.traces,
        };
        let totals = Totals::of(&call, &facts);
        entries.totals.add(totals, 1);
        if !self.digest.add(request) {
            for (dropped, ms) in notes.dropped.iter_mut().zip(times.into_iter().flatten()) {
                match period.is_none_or(|period| period.contains(&ms)) {
                    true => dropped.cover(ms),
                    false => dropped.outside.add(totals, 1),
                }
            }
            return;
        }
        let doubt =
            times.filter(|[first, second]| first != second).map(|[_, second]| (index, second));
        entries.calls.push(call);
        entries.doubts.extend(doubt);
        let has_keys = self.keys(record, format, &call, index);
        if has_keys || doubt.is_some() || call.price().is_none() || call.cache_hit == Some(true) {
            self.findings.entries.facts.push(facts);
        }
    }

    /// Notes what the time's spelling proves, and returns the readings that remain possible.
    #[inline]
    fn readings(&mut self, time: Time, line: u32) -> [i64; 2] {
        let is_table = self.is_table();
        let dates = &mut self.findings.notes.dates;
        let evidence = match time {
            Time::DaysOrSeconds(_, seconds) if !is_table => return [seconds; 2],
            Time::DaysOrSeconds(..) => return time.readings(),
            Time::Sure(_) => &mut dates.not_serial,
            Time::DayFirst(_) => &mut dates.day_first,
            Time::MonthFirst(_) => &mut dates.month_first,
            Time::DayOrMonth(..) => &mut dates.day_or_month,
        };
        evidence.get_or_insert(line);
        time.readings()
    }

    /// Keeps the hashes that tie the call to others, and returns whether it may be a duplicate.
    #[inline]
    fn keys(&mut self, record: &Record<'_>, format: &Format, call: &Call, index: u32) -> bool {
        let (request, entries) = (&record.request, &mut self.findings.entries);
        if record.cache_hit.is_some() && request.prompt.is_some() {
            let context =
                request.context.iter().fold(0, |seed, message| hash((seed, message.text)));
            entries.requests.push((hash((request.model, request.prompt, context)), index));
        }
        entries.responses.extend(record.response_id.map(|id| (hash(id), index)));
        // A cache replays an answer's id, so that names a call only together with its millisecond.
        let is_exact =
            call.time_ms().is_some_and(|ms| ms % 1000 != 0) && record.cache_hit != Some(true);
        let own_id = record.id.filter(|id| {
            !format.is_plain() || id.len() >= MIN_ID_LENGTH && call.time_ms().is_some()
        });
        let answer_id = record.response_id.filter(|id| is_exact && id.len() >= 2 * MIN_ID_LENGTH);
        let asked = (request.model, request.prompt, record.outcome as u8);
        if let Some(id) = own_id {
            if format.traces {
                entries.spans.push((hash(id), index));
                entries.parents.extend(record.parent_id.map(|id| (hash(id), index)));
            }
            entries.ids.push((hash((id, asked)), index));
            return true;
        }
        entries
            .ids
            .extend(answer_id.map(|id| (hash((id, asked, call.time_ms(), request.user)), index)));
        let may_overlap = self.has_several_files && call.time_ms().is_some();
        if may_overlap {
            let rest = (record.id, request.user, request.answer, call.time_ms(), call.latency_ms);
            entries.fingerprints.push((hash((asked, rest)), index));
        }
        may_overlap || record.response_id.is_some()
    }
}

/// The same on every thread and in every run.
fn hash(value: impl Hash) -> u64 {
    struct Chain(u64);
    impl Hasher for Chain {
        fn write(&mut self, bytes: &[u8]) {
            self.0 = xxh3_64_with_seed(bytes, self.0);
        }

        fn finish(&self) -> u64 {
            self.0
        }
    }
    let mut chain = Chain(0);
    value.hash(&mut chain);
    chain.finish()
}

//! Takes the findings of chunks in order, and settles what only the whole log can tell.

mod dates;
mod duplicates;
mod hits;
mod pricing;
mod review;

use std::sync::Arc;

use anyhow::ensure;
use itertools::Itertools;
use jiff::Timestamp;

use super::findings::{Entries, FileNotes, Findings};
use super::source::Source;
use super::{Input, Log, ReadOptions};
use crate::units::counted;

/// A file that was read, and what was seen in it.
struct File {
    source: Arc<Source>,
    notes: FileNotes,
}

pub struct Ledger<'o> {
    options: &'o ReadOptions,
    files: Vec<File>,
    entries: Entries,
}

impl<'o> Ledger<'o> {
    pub fn new(options: &'o ReadOptions) -> Self {
        Self { options, files: Vec::new(), entries: Entries::default() }
    }

    pub fn add(&mut self, findings: Findings) -> anyhow::Result<()> {
        let Findings { source, notes, entries } = findings;
        ensure!(
            u32::try_from(self.entries.calls.len() + entries.calls.len()).is_ok(),
            "the logs hold more than the limit of 4 billion requests; use --sample"
        );
        self.entries.append(entries);
        let index = source.index as usize;
        match self.files.get_mut(index) {
            Some(file) => file.notes.merge(notes),
            None => {
                self.files.last().map_or(Ok(()), File::check)?;
                self.files.push(File { source, notes });
            }
        }
        self.files[index].check_so_far(self.options.strict)
    }

    pub fn close(self) -> anyhow::Result<Log> {
        let Self { options, files, mut entries } = self;
        files.last().map_or(Ok(()), File::check)?;
        review::check_all(&files)?;
        let dropped_times = dates::settle(&mut entries, &files, options)?;
        ensure!(
            entries.totals.requests > 0,
            "no request {}; widen or drop --since and --until",
            if files.iter().all(|file| file.notes.undated == file.notes.calls) {
                "has a time"
            } else {
                "lies in the period"
            }
        );
        let is_sampled = entries.totals.requests as usize > entries.calls.len();
        let duplicates = duplicates::leave_out(&mut entries);

        let kept =
            entries.calls.iter().filter(|call| !call.duplicate).filter_map(|call| call.time_ms());
        let span = kept.chain(dropped_times).minmax().into_option();
        let [first_time, last_time] = [span.map(|span| span.0), span.map(|span| span.1)]
            .map(|ms| Timestamp::from_millisecond(ms?).ok());
        let mut origins = hits::link(&mut entries);
        let unpriced_models = pricing::fill(&mut entries, &origins, &options.prices, last_time);

        origins.retain(|&hit, _| entries.facts_of(hit).lacks_params);

        let totals = entries.totals;
        let mut warnings = review::warnings(&files, options);
        if duplicates > 0 {
            let scope =
                if is_sampled { " in the sample (totals still hold those outside it)" } else { "" };
            warnings.push(format!(
                "left out {}{scope} of calls that were logged twice",
                counted(duplicates, "record")
            ));
        }
        if totals.lossy > 0 {
            warnings.push(format!(
                "the log cut text or replaced an image in {}; these are compared as logged and by their input tokens, so some repeats among them may be false",
                counted(totals.lossy as u64, "request")
            ));
        }
        let input = Input {
            requests: totals.requests as u64,
            errors: totals.errors as u64,
            redacted: totals.redacted as u64,
            skipped: files.iter().map(File::skipped).sum(),
            lossy: totals.lossy as u64,
            duplicates,
            observed_cache_hits: totals.hits.map(i64::unsigned_abs),
            first_time,
            last_time,
            input_tokens: totals.input_tokens.map(i64::unsigned_abs),
            output_tokens: totals.output_tokens.map(i64::unsigned_abs),
            files: files.iter().map(File::summary).collect(),
            unpriced_models,
            warnings,
        };
        Ok(Log { input, calls: entries.calls, params_from: origins })
    }
}

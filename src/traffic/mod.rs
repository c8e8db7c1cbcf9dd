//! Requests as hashes and numbers, grouped into clusters. Text is kept only for a bounded sample.

mod clusters;
mod digest;
mod kept;
mod lane;
mod memo;
mod names;
mod paraphrases;
mod row;
mod sample;
mod texts;
mod timeline;
mod trace;
mod volatile;

use std::borrow::Cow;
use std::collections::BTreeSet;
use std::path::PathBuf;

use foldhash::HashMap;
use indicatif::ProgressBar;
use xxhash_rust::xxh3::xxh3_64;

pub use clusters::{Clusters, Keying};
pub use lane::{Arrival, Key, Lane};
pub use paraphrases::Paraphrases;
pub use sample::Sampling;
pub use trace::Trace;
pub use volatile::{Buster, BusterKind, Busters, Place};

use crate::config::Settings;
use crate::logs::{self, Call, Input, ReadOptions};
use crate::prompts::{Categories, Profile, Similar};
use crate::text;
use crate::units::counted;
use digest::Digester;
use kept::Kept;
use names::Names;
use row::Row;
use sample::{Gate, Sieve};
use timeline::Coverage;

/// A request's place in the logs, counted over all files.
pub type RowId = u32;

const WORDINGS_TRIED: usize = 256;

/// How logs become [`Traffic`].
#[derive(Debug)]
pub struct Options {
    pub read: ReadOptions,
    /// The loosest way in which requests will be compared.
    pub keying: Keying,
    /// The share of clusters to keep, for logs that memory cannot hold.
    pub sample: Option<f64>,
    /// Show prompts and user names as they are.
    pub unmask: bool,
}

/// Everything that the analyses need from a set of logs.
pub struct Traffic {
    pub input: Input,
    pub keying: Keying,
    /// The calls that succeeded and show their prompt, in time order.
    pub answered: Vec<RowId>,
    /// The calls that would fail again and show their prompt, in time order.
    pub refused: Vec<RowId>,
    /// The time that the logs cover.
    pub span_seconds: f64,
    /// `None` until [`Self::find_paraphrases`] has run.
    pub paraphrases: Option<Paraphrases>,
    /// Then, for each request, the hash of the prompt that leads its paraphrases.
    meanings: Vec<u64>,
    calls: Vec<Call>,
    params_from: HashMap<RowId, RowId>,
    kept: Kept,
    categories: Categories,
    sample: Option<f64>,
    unmask: bool,
    has_users: bool,
    has_times: bool,
}

impl Traffic {
    /// Reads the files and folders at `paths`, or stdin for `-`.
    pub fn read(
        paths: &[PathBuf],
        mut options: Options,
        settings: &Settings,
        progress: &ProgressBar,
    ) -> anyhow::Result<Self> {
        let (categories, similar) = (Categories::new(settings)?, Similar::new(&settings.matching));
        options.read.fields = categories.fields().to_vec();
        let pass = |gate: Gate<'_>| {
            let mut kept = Kept::new(options.keying.level);
            let digester = || Digester::new(options.keying, &categories, &similar, gate);
            let log =
                logs::read(paths, &options.read, progress, digester, |batch| kept.absorb(batch))?;
            anyhow::Ok((log, kept))
        };
        let (log, mut kept) = match options.sample.filter(|&rate| rate < 1.0) {
            None => pass(Gate::All)?,
            Some(rate) => {
                let sieve = Sieve::new(rate, paths, options.keying, |gate| pass(gate).map(drop))?;
                progress.reset();
                pass(Gate::Keep(&sieve))?
            }
        };
        for (&hit, &miss) in &log.params_from {
            kept.rows[hit as usize].params = kept.rows[miss as usize].params;
        }
        let [answered, refused] = timeline::in_order(&log.calls);
        let coverage =
            Coverage::of(answered.iter().filter_map(|&row| log.calls[row as usize].time_ms()));
        let has_users = kept.has_users
            && answered.iter().any(|&row| kept.rows[row as usize].user != Names::NONE);
        let mut input = log.input;
        let undated = answered.partition_point(|&row| log.calls[row as usize].time_ms().is_none());
        if undated > 0 && coverage.has_times {
            input.warnings.push(format!(
                "hit rates and savings leave out {} without a time",
                counted(undated as u64, "request")
            ));
        }
        let traffic = Self {
            has_times: coverage.has_times,
            span_seconds: coverage.seconds,
            has_users,
            input,
            paraphrases: None,
            meanings: Vec::new(),
            calls: log.calls,
            params_from: log.params_from,
            keying: options.keying,
            sample: options.sample.filter(|&rate| rate < 1.0),
            unmask: options.unmask,
            answered,
            refused,
            kept,
            categories,
        };
        traffic.check(options.keying)?;
        Ok(traffic)
    }

    /// Fails if the logs lack a part of the key.
    pub fn check(&self, keying: Keying) -> anyhow::Result<()> {
        anyhow::ensure!(
            !keying.key_by.user || self.has_users(),
            "requests are to be keyed by user, but none of them names one; map the log's user field or take `user` out of --key-by"
        );
        Ok(())
    }

    pub fn call(&self, row: RowId) -> &Call {
        &self.calls[row as usize]
    }

    fn row(&self, row: RowId) -> &Row {
        &self.kept.rows[row as usize]
    }

    /// How many requests this one stands for: more than one only in a sample.
    pub fn weight(&self, row: RowId) -> f64 {
        self.sample.filter(|_| self.row(row).is_sampled).map_or(1.0, f64::recip)
    }

    /// The answer's text, if it was logged, was kept, and came from the model and not a cache.
    pub fn answer(&self, row: RowId) -> Option<&str> {
        self.kept.answers.get(row).filter(|_| self.call(row).cache_hit != Some(true))
    }

    pub fn has_answers(&self) -> bool {
        !self.kept.answers.is_empty()
    }

    /// Whether requests have times, and finer ones than their day.
    pub fn has_times(&self) -> bool {
        self.has_times
    }

    pub fn has_users(&self) -> bool {
        self.has_users
    }

    /// An id for [`Self::name`].
    pub fn user(&self, row: RowId) -> Option<u32> {
        Some(self.row(row).user).filter(|&user| user != Names::NONE)
    }

    /// An id for [`Self::name`].
    pub fn model(&self, row: RowId) -> Option<u32> {
        Some(self.row(row).model).filter(|&model| model != Names::NONE)
    }

    /// An id for [`Self::name`].
    pub fn category(&self, row: RowId) -> u32 {
        self.row(row).category
    }

    /// One more than the highest id.
    pub fn names(&self) -> usize {
        self.kept.names.iter().len()
    }

    pub fn name(&self, id: u32) -> &str {
        self.kept.names.get(id)
    }

    /// What reports call a category. One whose name holds a secret is masked and numbered, to keep
    /// it apart from its like, unless the settings name it.
    pub fn category_name(&self, id: u32) -> Cow<'_, str> {
        let name = self.name(id);
        let shown = self.shown(name);
        if shown == name || self.categories.names().any(|known| known == name) {
            Cow::Borrowed(name)
        } else {
            Cow::Owned(format!("{shown} #{id}"))
        }
    }

    /// The masked name of a category, if any has one.
    pub fn masked_category(&self) -> Option<Cow<'_, str>> {
        let ids: BTreeSet<_> = self.answered.iter().map(|&row| self.category(row)).collect();
        ids.into_iter().find_map(|id| Some(self.category_name(id)).filter(|it| it != self.name(id)))
    }

    pub fn categories(&self) -> &Categories {
        &self.categories
    }

    /// How the request's category may be cached.
    fn profile(&self, row: RowId, keying: Keying) -> Profile {
        self.categories.profile(self.name(self.category(row)), keying.key_by.user)
    }

    /// Equal for requests whose prompts have the same text.
    pub fn wording(&self, row: RowId) -> u64 {
        self.row(row).text[0]
    }

    /// Whether the request's text may not be shown, since it asks about one user's own data.
    pub fn is_withheld(&self, row: RowId) -> bool {
        !self.unmask && (self.row(row).is_private || self.profile(row, self.keying).private)
    }

    /// The start of the prompt, fit to be shown. `None` if it is withheld or was not kept.
    pub fn prompt(&self, row: RowId) -> Option<String> {
        let kept = self.kept.wordings.get(self.wording(row)).filter(|_| !self.is_withheld(row))?;
        Some(self.excerpt(kept))
    }

    /// The first prompt of these requests that can be shown or, in brackets, why there is none.
    pub fn prompt_of(&self, arrivals: &[Arrival]) -> String {
        let mut rows = arrivals.iter().take(WORDINGS_TRIED).map(|arrival| arrival.row);
        rows.clone().find_map(|row| self.prompt(row)).unwrap_or_else(|| {
            if rows.any(|row| self.is_withheld(row)) {
                "(withheld: one user's own data)"
            } else {
                "(text not kept)"
            }
            .to_owned()
        })
    }

    /// The start of the answer, fit to be shown.
    pub fn shown_answer(&self, row: RowId) -> Option<String> {
        self.answer(row).filter(|_| !self.is_withheld(row)).map(|answer| self.excerpt(answer))
    }

    /// The text with its secrets masked, unless the user asked for them.
    pub fn shown(&self, text: &str) -> String {
        if self.unmask { text.to_owned() } else { text::mask(text).into_owned() }
    }

    fn excerpt(&self, text: &str) -> String {
        texts::excerpt(text, |text| self.shown(text))
    }

    pub fn is_sample(&self) -> bool {
        self.sample.is_some()
    }

    /// Half of the 95% interval around Σ part / Σ whole, from each cluster's weight, part and whole.
    pub fn margin(&self, clusters: impl Iterator<Item = [f64; 3]> + Clone) -> f64 {
        sample::margin(clusters, self.sample.unwrap_or(1.0))
    }

    /// What a report says about the sample, given the 95% margin of its main rate.
    pub fn sampling(&self, margin: impl FnOnce() -> f64) -> Option<Sampling> {
        self.sample.map(|rate| Sampling { rate, margin: margin() })
    }
}

#[inline]
fn hash(text: &str) -> u64 {
    xxh3_64(text.as_bytes())
}

/// One hash for two, in order.
#[inline]
fn mix(first: u64, second: u64) -> u64 {
    xxh3_64(&(u128::from(first) << 64 | u128::from(second)).to_le_bytes())
}

//! Audits and tunes caches: repeats and TTLs from LLM request logs, and findings from a live Redis.
//!
//! Each command is a thin layer over one result type, which [`output::Render`] writes in any format.
//!
//! | To get | Call |
//! |---|---|
//! | Requests from logs | [`traffic::Traffic::read`] |
//! | Repeats, TTLs or a simulation from those | [`repeats::Repeats::new`], [`cost::Recommendation::new`], [`cost::Simulation::new`] |
//! | A prompt's normalised text | [`prompts::normalize`] |
//! | Key patterns from Redis or a snapshot | [`keyspace::live::scan`], [`keyspace::snapshot::open`] |
//! | Findings or a histogram from those | [`lint::check`], [`keyspace::histogram::Histogram::new`] |
//! | Both sides together | [`report::Weekly::new`] |
//!
//! ```
//! use ttlscope::config::Settings;
//! use ttlscope::cost::Recommendation;
//! use ttlscope::prompts::{KeyBy, Level};
//! use ttlscope::traffic::{Keying, Options, Traffic};
//!
//! let settings = Settings::default();
//! let keying = Keying { level: Level::Normalized, key_by: KeyBy::default() };
//! let options = Options { read: Default::default(), keying, sample: None, unmask: false };
//! let silent = ttlscope::ProgressBar::hidden();
//! let traffic = Traffic::read(&["fixtures/week.jsonl.gz".into()], options, &settings, &silent)?;
//!
//! let advice = Recommendation::new(&traffic, keying, &settings.cost, &Default::default())?;
//! let ttl = |name| advice.category(name).map(|category| category.outcome.ttl_seconds);
//! assert!(ttl("factual") > ttl("realtime"));
//! assert_eq!(ttl("personal"), Some(0));
//! # anyhow::Ok(())
//! ```

pub mod answers;
mod blocks;
pub mod cli;
pub mod config;
pub mod cost;
pub mod keyspace;
pub mod lint;
pub mod logs;
pub mod output;
pub mod prompts;
pub mod repeats;
pub mod report;
pub mod text;
pub mod traffic;
pub mod units;

/// Long work reports to one of these; `ProgressBar::hidden()` shows nothing.
pub use indicatif::ProgressBar;

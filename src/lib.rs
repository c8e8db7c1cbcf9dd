//! Audits and tunes caches: repeats and TTLs from LLM request logs, and findings from a live Redis.

pub mod answers;
pub mod cli;
pub mod config;
pub mod cost;
pub mod keyspace;
pub mod lint;
pub mod logs;
pub mod output;
pub mod prompts;
pub mod repeats;
pub mod text;
pub mod traffic;
pub mod units;

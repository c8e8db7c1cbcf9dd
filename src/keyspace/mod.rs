//! From a Redis or a snapshot to patterns with roles and TTL summaries.

pub mod patterns;

/// Redis could not be reached or scanned at all.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct ScanError(pub String);

//! One thing that is wrong.

use std::fmt;

use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize, Serializer};

use crate::keyspace::patterns::{Pattern, Profile, Role};

/// Stands for the pattern of a finding about the server, or about many patterns.
const ALL_KEYS: &str = "*";

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    Note,
    Warning,
    Error,
}

impl Severity {
    pub(super) fn error_if(is_error: bool) -> Self {
        if is_error { Self::Error } else { Self::Warning }
    }
}

impl fmt::Display for Severity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

/// The least severity that fails a run.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema, clap::ValueEnum,
)]
#[serde(rename_all = "lowercase")]
pub enum FailOn {
    Note,
    Warning,
    #[default]
    Error,
    Never,
}

impl FailOn {
    pub fn includes(self, severity: Severity) -> bool {
        match self {
            Self::Note => true,
            Self::Warning => severity >= Severity::Warning,
            Self::Error => severity == Severity::Error,
            Self::Never => false,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Finding {
    pub rule: &'static str,
    pub severity: Severity,
    /// `None`, written as `*`, for a finding about the server or about many patterns.
    #[serde(serialize_with = "pattern_or_all")]
    pub pattern: Option<String>,
    pub role: Option<Role>,
    /// How many keys have the fault.
    pub keys: u64,
    /// The evidence.
    pub message: String,
    pub fix: String,
    pub examples: Vec<String>,
    /// For `expiry-cluster`, in order of time.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub clusters: Vec<Cluster>,
    /// For `expiry-cluster`: how much random time to add to each TTL.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub jitter_seconds: Option<u64>,
    /// For `timestamp-in-key` and `random-in-key`: the keys that would remain after the fix.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub distinct_entries: Option<u64>,
}

/// Keys that expire together.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Cluster {
    /// When the first of them expires.
    pub at: Timestamp,
    pub seconds: u64,
    pub keys: u64,
    /// Their rate over that of the busier side, where at least one key is taken to expire.
    pub ratio: f64,
}

fn pattern_or_all<S: Serializer>(pattern: &Option<String>, to: S) -> Result<S::Ok, S::Error> {
    to.serialize_str(pattern.as_deref().unwrap_or(ALL_KEYS))
}

impl Finding {
    /// A finding about the server. [`super::Rule`] fills in its own name.
    pub(super) fn new(
        severity: Severity,
        keys: u64,
        message: String,
        fix: impl Into<String>,
    ) -> Self {
        Self {
            rule: "",
            severity,
            pattern: None,
            role: None,
            keys,
            message,
            fix: fix.into(),
            examples: Vec::new(),
            clusters: Vec::new(),
            jitter_seconds: None,
            distinct_entries: None,
        }
    }

    pub(super) fn about(self, pattern: &Pattern, profile: &Profile) -> Self {
        let found = Self { pattern: Some(pattern.text.clone()), role: Some(profile.role), ..self };
        found.showing(pattern.examples())
    }

    pub(super) fn showing(mut self, examples: &[String]) -> Self {
        self.examples = examples.to_vec();
        self.examples.retain(|name| Some(name) != self.pattern.as_ref());
        self
    }

    /// The pattern, or `*`.
    pub fn pattern_text(&self) -> &str {
        self.pattern.as_deref().unwrap_or(ALL_KEYS)
    }
}

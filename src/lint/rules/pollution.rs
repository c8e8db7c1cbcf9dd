//! What the two rules about polluted keys share: reading the words around a placeholder.

use crate::keyspace::patterns::vocabulary::{self, Words};
use crate::keyspace::patterns::{Pattern, Profile, Role, Variable};
use crate::lint::{Finding, Severity, Subject};
use crate::units::{count, counted};

/// A placeholder in a pattern that may be a cache.
pub(super) struct Suspect<'a> {
    pub pattern: &'a Pattern,
    pub profile: &'a Profile,
    pub variable: &'a Variable,
    /// All of the pattern's words.
    pub words: Vec<String>,
    /// The last word or two before the placeholder; none if another placeholder is nearer.
    pub label: Vec<String>,
}

/// For each pattern, the worst finding about one of its placeholders.
pub(super) fn check(subject: &Subject, judge: fn(&Suspect) -> Option<Finding>) -> Vec<Finding> {
    subject.each(|pattern, profile| {
        let is_suspect = matches!(profile.role, Role::Cache | Role::Unknown);
        let suspects = pattern.variables.iter().filter(|_| is_suspect).map(|variable| Suspect {
            pattern,
            profile,
            variable,
            words: vocabulary::words(&pattern.text),
            label: label(&variable.before),
        });
        suspects.filter_map(|suspect| judge(&suspect)).max_by_key(|finding| finding.severity)
    })
}

fn label(before: &str) -> Vec<String> {
    if before.ends_with("?_=") || before.ends_with("&_=") {
        return vec!["_".to_owned()];
    }
    let near = before.rsplit('}').next().unwrap_or_default();
    let near = near.trim_end_matches(|c: char| !c.is_alphanumeric());
    let mut words =
        vocabulary::words(near.rsplit([':', '/', '&', '?', '|']).next().unwrap_or_default());
    words.split_off(words.len().saturating_sub(2))
}

impl Suspect<'_> {
    /// Whether the words just before the placeholder are in the list: `nonce`, or `request_id`.
    pub fn is_called(&self, list: &Words) -> bool {
        self.label.last().is_some_and(|word| list.has(word)) || list.has(&self.label.concat())
    }

    /// Whether it is a parameter of a URL.
    pub fn is_parameter(&self) -> bool {
        self.variable.before.ends_with('=')
    }

    /// Whether the keys are things that get looked up.
    pub fn is_cache(&self) -> bool {
        self.profile.role == Role::Cache || vocabulary::kinds().content.has_any(&self.words)
    }

    /// Whether many keys for one owner are the point, as with messages or measurements.
    pub fn is_series(&self) -> bool {
        vocabulary::kinds().series.has_any(&self.words)
    }

    /// How many keys there are for each one that differs elsewhere.
    pub fn copies(&self) -> f64 {
        self.pattern.keys as f64 / self.variable.entries.max(1) as f64
    }

    /// `what` says what the placeholder holds.
    pub fn finding(&self, severity: Severity, what: &str, fix: &str) -> Finding {
        let Self { pattern, variable, .. } = self;
        let (keys, slot) = (counted(pattern.keys, "key"), variable.slot.placeholder());
        let about = if variable.is_exact() { "" } else { "about " };
        let message = format!(
            "In {keys}, `{slot}` is {what}, so a later request will not find them. Without it, \
             {about}{} would remain.",
            count(variable.entries)
        );
        let finding = Finding {
            distinct_entries: Some(variable.entries),
            ..Finding::new(severity, pattern.keys, message, fix)
        };
        finding.about(pattern, self.profile)
    }
}

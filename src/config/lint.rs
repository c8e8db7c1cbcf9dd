//! The `[lint]` table.

use std::collections::BTreeMap;
use std::fmt;
use std::path::PathBuf;

use schemars::JsonSchema;
use serde::Deserialize;

use crate::keyspace::patterns::Selector;
use crate::lint::{FailOn, RULES, Rule};

#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct LintSettings {
    /// The least severity that makes `lint` exit with 1.
    pub fail_on: FailOn,
    /// A file from `--write-baseline`. Its findings fail only when they get clearly worse.
    pub baseline: Option<PathBuf>,
    /// Whether a Redis without any keys passes.
    pub allow_empty: bool,
    /// Findings to hide.
    pub ignore: Vec<Ignore>,
    /// The most items that each queue may hold, by the exact name of its key. Reading a length
    /// resets that key's idle time.
    pub queues: BTreeMap<String, u64>,
}

/// Hides the findings of a rule, about a pattern, or both.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(try_from = "IgnoreTable")]
#[schemars(with = "IgnoreTable")]
pub struct Ignore {
    pub rule: Option<&'static Rule>,
    pub pattern: Option<Selector>,
    pub reason: String,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct IgnoreTable {
    /// The rule to hide; without it, every rule.
    #[schemars(extend("enum" = RULES.iter().map(|rule| rule.name).collect::<Vec<_>>()))]
    rule: Option<String>,
    /// A glob, or a pattern as `lint` prints it; without it, every pattern.
    pattern: Option<Selector>,
    /// Why the findings do not matter. Reports show it.
    reason: String,
}

impl TryFrom<IgnoreTable> for Ignore {
    type Error = String;

    fn try_from(IgnoreTable { rule, pattern, reason }: IgnoreTable) -> Result<Self, String> {
        if reason.trim().is_empty() {
            return Err("an ignore needs a `reason`: say why its findings do not matter".to_owned());
        }
        if rule.is_none() && pattern.is_none() {
            return Err("an ignore needs a `rule`, a `pattern` or both".to_owned());
        }
        let rule = rule.as_deref().map(Rule::named).transpose()?;
        Ok(Self { rule, pattern, reason })
    }
}

impl fmt::Display for Ignore {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let rule = self.rule.map(|rule| format!("`{}`", rule.name));
        let pattern = self.pattern.as_ref().map(|pattern| format!("`{pattern}`"));
        f.write_str(&rule.into_iter().chain(pattern).collect::<Vec<_>>().join(" on "))
    }
}

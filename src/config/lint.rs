//! The `[lint]` table.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::Deserialize;

#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct LintSettings {
    /// The most items that each queue may hold, by the exact name of its key. Reading a length
    /// resets that key's idle time.
    pub queues: BTreeMap<String, u64>,
}

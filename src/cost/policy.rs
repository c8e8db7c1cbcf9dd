//! A caching policy, as `recommend --export` writes it and `simulate --policy` reads it.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::{Context, ensure};
use serde::{Deserialize, Serialize};

use super::replay::Rule;
use crate::config::cost::Expiry;
use crate::config::{read_text, read_toml};
use crate::prompts::{KeyPart, Level};
use crate::traffic::Lane;
use crate::units::{Seconds, Share};

const VERSION: u32 = 1;

/// How a cache treats each category.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Policy {
    pub version: u32,
    /// What reports call it. A file's own name, if it gives none.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub name: String,
    #[serde(rename = "match", skip_serializing_if = "Option::is_none")]
    pub level: Option<Level>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub key_by: Option<Vec<KeyPart>>,
    pub expiry: Expiry,
    /// For categories that are not listed. 0: they are not cached.
    pub ttl: Seconds,
    pub jitter: Seconds,
    /// The TTL of an empty answer or a permanent error. 0: they are not cached.
    pub negative_ttl: Seconds,
    pub single_flight: bool,
    /// A hit in this last share of an entry's life refreshes it in the background.
    pub refresh_ahead: Share,
    /// A key's TTL doubles, up to its category's ceiling, while its answer holds, and halves when not.
    pub adaptive: bool,
    pub categories: BTreeMap<String, Tier>,
}

/// The TTL of one category.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Tier {
    pub ttl: Seconds,
    #[serde(default)]
    pub jitter: Seconds,
    /// What to roll back to.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub previous_ttl: Option<Seconds>,
}

impl Tier {
    pub fn new(ttl: u64, jitter: u64) -> Self {
        Self { ttl: Seconds(ttl), jitter: Seconds(jitter), previous_ttl: None }
    }

    /// The longest that an entry lives.
    pub fn longest(self) -> u64 {
        self.ttl.0 + self.jitter.0
    }

    pub(super) fn rule(self, expiry: Expiry) -> Rule<'static> {
        Rule {
            ttl: millis(self.ttl),
            jitter: millis(self.jitter),
            sliding: expiry == Expiry::Sliding,
            ..Rule::default()
        }
    }
}

impl Default for Policy {
    fn default() -> Self {
        Self {
            version: VERSION,
            name: String::new(),
            level: None,
            key_by: None,
            expiry: Expiry::Fixed,
            ttl: Seconds(0),
            jitter: Seconds(0),
            negative_ttl: Seconds(0),
            single_flight: false,
            refresh_ahead: Share(0.0),
            adaptive: false,
            categories: BTreeMap::new(),
        }
    }
}

impl Policy {
    /// Reads a policy in JSON or TOML.
    pub fn read(path: &Path) -> anyhow::Result<Self> {
        let text = read_text(path)?;
        let mut policy: Self = if text.trim_start().starts_with('{') {
            serde_json::from_str(&text).with_context(|| {
                format!("{} is not a policy; `recommend --export json` writes one", path.display())
            })?
        } else {
            read_toml(path)?
        };
        let name = path.display();
        ensure!(
            policy.version <= VERSION,
            "{name} is a version {} policy, and this ttlscope reads up to {VERSION}; upgrade ttlscope",
            policy.version
        );
        ensure!(
            policy.ttl.0 > 0 || !policy.categories.is_empty(),
            "{name} sets no TTL; give `ttl`, or a `[categories.NAME]` table with one"
        );
        if policy.name.is_empty() {
            policy.name = path.file_name().unwrap_or_default().display().to_string();
        }
        Ok(policy)
    }

    pub fn tier(&self, category: &str) -> Tier {
        let in_any_case = || {
            let mut tiers = self.categories.iter();
            tiers.find_map(|(name, tier)| name.eq_ignore_ascii_case(category).then_some(tier))
        };
        let listed = self.categories.get(category).or_else(in_any_case);
        listed.copied().unwrap_or(Tier::new(self.ttl.0, self.jitter.0))
    }

    pub(super) fn rule(&self, lane: &Lane) -> Rule<'static> {
        let tier = self.tier(&lane.name);
        Rule {
            single_flight: self.single_flight,
            refresh_ahead: self.refresh_ahead.0,
            adaptive_up_to: self
                .adaptive
                .then(|| millis(Seconds(lane.profile.ceiling.saturating_sub(tier.jitter.0)))),
            negative_ttl: millis(self.negative_ttl),
            ..tier.rule(self.expiry)
        }
    }
}

pub(super) fn millis(duration: Seconds) -> i64 {
    duration.0 as i64 * 1000
}

//! Findings that a team has accepted for now, so that only new or clearly worse ones fail.

use std::path::Path;

use anyhow::{Context, ensure};
use foldhash::{HashMap, HashSet};
use serde::{Deserialize, Serialize};

use super::{Finding, Outcome, Severity};
use crate::config;
use crate::keyspace::patterns::{Selector, Slot};
use crate::units::counted;

const VERSION: u32 = 1;
/// A finding is clearly worse with this many times the keys, and at least this many more.
const WORSE_FACTOR: f64 = 1.5;
const WORSE_KEYS: u64 = 10;

/// The stored form, which a JSON report of `lint` also fits.
#[derive(Debug, Serialize, Deserialize)]
pub struct Baseline {
    schema_version: u32,
    findings: Vec<Accepted>,
}

#[derive(Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
struct Accepted {
    rule: String,
    pattern: String,
    severity: Severity,
    keys: u64,
}

fn has_grown(accepted: u64, keys: u64) -> bool {
    keys as f64 > accepted as f64 * WORSE_FACTOR && keys.saturating_sub(accepted) >= WORSE_KEYS
}

impl Baseline {
    /// Accepts every finding of the outcome.
    pub fn of(outcome: &Outcome) -> Self {
        let accept = |finding: &Finding| Accepted {
            rule: finding.rule.to_owned(),
            pattern: finding.pattern_text().to_owned(),
            severity: finding.severity,
            keys: finding.keys,
        };
        let mut findings: Vec<_> = outcome.findings.iter().map(accept).collect();
        findings.sort();
        Self { schema_version: VERSION, findings }
    }

    pub fn read(path: &Path) -> anyhow::Result<Self> {
        const REMEDY: &str = "write one with `ttlscope lint --write-baseline FILE`";
        let text =
            config::read_text(path).map_err(|error| anyhow::anyhow!("{error:#}; {REMEDY}"))?;
        let baseline: Self = serde_json::from_str(&text)
            .with_context(|| format!("{} is not a baseline; {REMEDY}", path.display()))?;
        ensure!(
            baseline.schema_version <= VERSION,
            "{} was written by a newer ttlscope; upgrade, or {REMEDY}",
            path.display()
        );
        Ok(baseline)
    }

    /// One key more can turn lone keys into a family with `{word}`, and one fewer can undo that.
    /// `present` holds the rule and pattern of each of today's findings.
    fn allows_regrouped(&self, finding: &Finding, present: &HashSet<(&str, String)>) -> bool {
        let text = finding.pattern_text();
        let of_rule = || self.findings.iter().filter(|one| one.rule == finding.rule);
        let has_dissolved = |one: &&Accepted| {
            one.keys >= Slot::FEWEST_WORDS as u64
                && !present.contains(&(finding.rule, one.pattern.clone()))
        };
        let held_it =
            |one: &Accepted| finding.severity <= one.severity && folds(&one.pattern, text);
        let was_in_family = finding.keys == 1 && of_rule().filter(has_dissolved).any(held_it);
        let members: Vec<_> = of_rule().filter(|one| folds(text, &one.pattern)).collect();
        let keys = members.iter().map(|one| one.keys).fold(0, u64::saturating_add);
        was_in_family || (members.len() > 1 && !has_grown(keys, finding.keys))
    }

    /// Hides the accepted findings, and says of a worse one what was accepted.
    pub fn apply(&self, outcome: &mut Outcome) {
        let mut accepted = HashMap::<_, Vec<_>>::default();
        for one in &self.findings {
            let key = (one.rule.as_str(), without_numbers(&one.pattern));
            accepted.entry(key).or_default().push(one);
        }
        let earlier = |finding: &Finding| {
            let found = accepted.get(&(finding.rule, without_numbers(finding.pattern_text())));
            found.into_iter().flatten()
        };
        let present = outcome.findings.iter().map(|one| (one.rule, one.pattern_text().to_owned()));
        let present: HashSet<_> = present.collect();
        outcome.hide(|finding| {
            let allows = |one: &&Accepted| {
                finding.severity <= one.severity && !has_grown(one.keys, finding.keys)
            };
            let is_allowed =
                earlier(finding).any(allows) || self.allows_regrouped(finding, &present);
            is_allowed.then(|| "in the baseline".to_owned())
        });
        for finding in &mut outcome.findings {
            if let Some(one) = earlier(finding).next() {
                let (severity, keys) = (one.severity, counted(one.keys, "key"));
                finding.message +=
                    &format!(" That is worse than the baseline ({severity}, {keys}).");
            }
        }
    }
}

/// Whether `family` has `{word}` where `member` spells a word out.
fn folds(family: &str, member: &str) -> bool {
    family.contains(Slot::Word.placeholder())
        && member.matches('{').count() < family.matches('{').count()
        && Selector::new(family).matches(member)
}

/// A number is written out only while it never varies, which must not make a finding new.
fn without_numbers(pattern: &str) -> String {
    let pieces: Vec<_> = pattern.split(|c: char| c.is_ascii_digit()).collect();
    let placeholder = Slot::Int.placeholder();
    let twice = placeholder.repeat(2);
    let mut text = pieces.join(placeholder);
    while text.contains(&twice) {
        text = text.replace(&twice, placeholder);
    }
    text
}

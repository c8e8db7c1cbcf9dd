//! From patterns to findings.

pub mod baseline;
mod bursts;
mod finding;
mod idle;
mod rules;

use serde::Serialize;

pub use finding::{Cluster, FailOn, Finding, Severity};
pub use rules::{Lack, RULES, Rule};

use crate::config::Settings;
use crate::config::lint::Ignore;
use crate::keyspace::patterns::{self, Pattern, Profile};
use crate::keyspace::{Keyspace, Summary};

/// What `lint` found in one scan.
#[derive(Clone, Debug, Serialize)]
pub struct Outcome {
    pub scan: Summary,
    pub fail_on: FailOn,
    /// Worst first.
    pub findings: Vec<Finding>,
    /// Findings that an ignore or a baseline covers. They never fail.
    pub hidden: Vec<Hidden>,
    pub not_checked: Vec<Lack>,
    /// Settings that matched nothing, each a sentence.
    pub warnings: Vec<String>,
    /// Whether a Redis without keys passes.
    #[serde(skip)]
    pub allow_empty: bool,
    /// Whether a queue has a configured limit and no known length.
    #[serde(skip)]
    has_unread_queue: bool,
}

/// A finding that does not count, and why.
#[derive(Clone, Debug, Serialize)]
pub struct Hidden {
    #[serde(flatten)]
    pub finding: Finding,
    pub reason: String,
}

impl Outcome {
    /// Whether any finding is at or above [`Outcome::fail_on`].
    pub fn fails(&self) -> bool {
        self.findings.iter().any(|finding| self.is_failing(finding))
    }

    pub fn is_failing(&self, finding: &Finding) -> bool {
        self.fail_on.includes(finding.severity)
    }

    /// The findings in runs of one rule and severity, worst first.
    pub fn runs(&self) -> impl Iterator<Item = &[Finding]> {
        self.findings.chunk_by(|a, b| (a.rule, a.severity) == (b.rule, b.severity))
    }

    /// Why the scan cannot pass whatever its findings, if that is so.
    pub fn unproven(&self) -> Option<String> {
        if !self.scan.complete {
            let reasons = self.scan.incomplete_because.join(" ");
            return Some(format!("The scan is incomplete. {reasons}"));
        }
        if self.has_unread_queue {
            let why = "The snapshot lacks the length of a queue in `[lint.queues]`. Save it again \
                       with these settings.";
            return Some(why.to_owned());
        }
        (self.scan.keys == 0 && !self.allow_empty).then(|| {
            "There are no keys. Check the server, database and `--pattern`, or pass \
             `--allow-empty` if that is expected."
                .to_owned()
        })
    }

    /// Moves the findings for which there is a `reason` to [`Outcome::hidden`].
    fn hide(&mut self, mut reason: impl FnMut(&Finding) -> Option<String>) {
        for finding in std::mem::take(&mut self.findings) {
            match reason(&finding) {
                Some(reason) => self.hidden.push(Hidden { finding, reason }),
                None => self.findings.push(finding),
            }
        }
    }
}

/// What a rule looks at.
struct Subject<'a> {
    keyspace: &'a Keyspace,
    settings: &'a Settings,
    profiles: Vec<Profile>,
}

impl Subject<'_> {
    /// Most keys first.
    fn patterns(&self) -> impl Iterator<Item = (&Pattern, &Profile)> {
        self.keyspace.patterns.iter().zip(&self.profiles)
    }

    fn unread_queues(&self) -> impl Iterator<Item = &String> {
        let names = self.settings.lint.queues.keys();
        names.filter(|name| !self.keyspace.queue_lengths.contains_key(*name))
    }

    /// The findings of a rule that looks at one pattern at a time.
    fn each(&self, check: impl Fn(&Pattern, &Profile) -> Option<Finding>) -> Vec<Finding> {
        let checked = self.patterns().map(|(pattern, profile)| check(pattern, profile));
        checked.flatten().collect()
    }
}

/// Runs every rule, and applies the ignores in the settings.
pub fn check(keyspace: &Keyspace, settings: &Settings) -> Outcome {
    let subject = Subject {
        keyspace,
        settings,
        profiles: patterns::profiles(&keyspace.patterns, &settings.patterns),
    };
    let mut findings: Vec<_> = RULES.iter().flat_map(|rule| rule.run(&subject)).collect();
    findings.sort_by_key(|finding| std::cmp::Reverse(finding.severity));
    let mut outcome = Outcome {
        scan: keyspace.scan.clone(),
        fail_on: settings.lint.fail_on,
        hidden: Vec::new(),
        not_checked: RULES.iter().filter_map(|rule| rule.lacks(&subject)).collect(),
        warnings: idle::warnings(&subject, &findings),
        allow_empty: settings.lint.allow_empty,
        has_unread_queue: subject.unread_queues().next().is_some(),
        findings,
    };
    outcome.hide(|finding| {
        let mut ignores = settings.lint.ignore.iter();
        let ignore = ignores.find(|ignore| covers(ignore, finding, keyspace))?;
        Some(ignore.reason.clone())
    });
    outcome
}

fn covers(ignore: &Ignore, finding: &Finding, keyspace: &Keyspace) -> bool {
    let text = finding.pattern_text();
    ignore.rule.is_none_or(|rule| rule.name == finding.rule)
        && ignore.pattern.as_ref().is_none_or(|selector| {
            selector.matches(text)
                || (keyspace.patterns.iter()).any(|p| p.text == text && selector.covers(p))
        })
}

#[cfg(test)]
mod testing;

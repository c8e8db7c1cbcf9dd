//! The rules. Each is a file here, a page under `docs/rules/` and a line in [`RULES`].

mod eviction_risk;
mod expiry_cluster;
mod key_naming;
mod low_hit_rate;
mod memory_policy;
mod misnamed_queue;
mod no_ttl;
mod over_budget;
mod pollution;
mod random_in_key;
mod timestamp_in_key;
mod ttl_too_long;

use std::fmt;

use serde::{Serialize, Serializer};

use super::{Finding, Subject};

pub struct Rule {
    pub name: &'static str,
    /// Its page in the manual, in Markdown.
    pub page: &'static str,
    check: fn(&Subject) -> Vec<Finding>,
    /// What it needs and the scan does not have.
    missing: fn(&Subject) -> Option<String>,
}

macro_rules! rule {
    ($name:literal, $check:path) => {
        rule!($name, $check, |_| None)
    };
    ($name:literal, $check:path, $missing:expr) => {
        Rule {
            name: $name,
            page: include_str!(concat!("../../../docs/rules/", $name, ".md")),
            check: $check,
            missing: $missing,
        }
    };
}

/// In the order in which findings of one severity are listed.
pub static RULES: &[Rule] = &[
    rule!("no-ttl", no_ttl::check),
    rule!("expiry-cluster", expiry_cluster::check),
    rule!("timestamp-in-key", timestamp_in_key::check),
    rule!("random-in-key", random_in_key::check),
    rule!("ttl-too-long", ttl_too_long::check),
    rule!("eviction-risk", eviction_risk::check, memory_policy::missing),
    rule!("memory-policy", memory_policy::check, memory_policy::missing),
    rule!("low-hit-rate", low_hit_rate::check, low_hit_rate::missing),
    rule!("over-budget", over_budget::check, over_budget::missing),
    rule!("key-naming", key_naming::check),
];

impl Rule {
    /// The rule of that name, or a message that lists the names.
    pub fn named(name: &str) -> Result<&'static Self, String> {
        RULES.iter().find(|rule| rule.name == name).ok_or_else(|| {
            let names: Vec<_> = RULES.iter().map(|rule| rule.name).collect();
            format!("there is no rule `{name}`; the rules are {}", names.join(", "))
        })
    }

    /// The sentence under its page's title.
    pub fn summary(&self) -> &'static str {
        self.page.lines().nth(2).unwrap_or_default()
    }

    pub(super) fn run(&self, subject: &Subject) -> Vec<Finding> {
        let mut findings = (self.check)(subject);
        findings.iter_mut().for_each(|finding| finding.rule = self.name);
        findings
    }

    pub(super) fn lacks(&self, subject: &Subject) -> Option<Lack> {
        (self.missing)(subject).map(|what| Lack { rule: self.name, what })
    }
}

/// What a rule needs and the scan does not have. It is written as a sentence.
#[derive(Clone, Debug)]
pub struct Lack {
    pub rule: &'static str,
    what: String,
}

impl fmt::Display for Lack {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "`{}` needs {}.", self.rule, self.what)
    }
}

impl Serialize for Lack {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

impl fmt::Debug for Rule {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name)
    }
}

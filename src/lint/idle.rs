//! Settings that match nothing.
//!
//! Short-lived keys may all be gone when a scan runs, so that alone fails nothing. A limit fails
//! if the keys that it seems to be written for are there and would break it.

use super::{Finding, Severity, Subject, covers};
use crate::config::patterns::PatternSettings;
use crate::keyspace::code;
use crate::keyspace::patterns::{Pattern, Selector};
use crate::text;
use crate::units::counted;

/// A limit that selects no keys, with the patterns that it seems to be written for.
pub(super) struct Misplaced<'a> {
    table: &'a PatternSettings,
    pub limit: u64,
    /// Most keys first, and never empty.
    pub meant: Vec<&'a Pattern>,
}

impl Misplaced<'_> {
    /// `problem` says how `keys` of the meant keys break the limit that `setting` names.
    pub fn finding(&self, setting: &str, keys: u64, problem: &str) -> Finding {
        let selector = self.table.pattern.to_string();
        let selector = text::mask(&selector);
        let others = match self.meant.len() as u64 - 1 {
            0 => String::new(),
            more => format!(" and {}", counted(more, "more pattern")),
        };
        let message = format!(
            "`{setting}` for {} selects no whole pattern, so it checks nothing. It seems to be \
             meant for {}{others}, where {problem}.",
            code(&selector),
            code(&self.meant[0].text),
        );
        let fix = format!(
            "Write `pattern` as `ttlscope scan` prints it. If the table is meant for other keys, \
             give these a `{setting}` of their own."
        );
        Finding {
            pattern: Some(selector.into_owned()),
            ..Finding::new(Severity::Error, keys, message, fix)
        }
    }
}

/// Of the limits that `limit` reads from the `[[patterns]]` tables, the misplaced ones.
pub(super) fn misplaced<'a>(
    subject: &Subject<'a>,
    limit: fn(&PatternSettings) -> Option<u64>,
) -> impl Iterator<Item = Misplaced<'a>> {
    let (tables, patterns) = (&subject.settings.patterns, &subject.keyspace.patterns);
    idle_tables(subject).into_iter().filter_map(move |table| {
        let rivals = tables.iter().filter(|other| limit(other).is_some());
        let is_meant = |pattern: &&Pattern| {
            // A word of the selector would not have been hidden as a name.
            !pattern.is_few_names()
                && table
                    .pattern
                    .resembles(&pattern.text, |prefix| is_on_every_key(prefix, patterns))
                && !rivals.clone().any(|other| claims(&other.pattern, pattern, &table.pattern))
        };
        let limit = limit(table)?;
        let meant: Vec<_> = patterns.iter().filter(is_meant).collect();
        (!meant.is_empty()).then_some(Misplaced { table, limit, meant })
    })
}

/// As a client's prefix is, but for a few strays. `archive:order:…` are not the `order:…` keys.
fn is_on_every_key(prefix: &str, patterns: &[Pattern]) -> bool {
    let keys_with = |prefix| -> u64 {
        patterns.iter().filter(|it| it.text.starts_with(prefix)).map(|it| it.keys).sum()
    };
    keys_with(prefix) as f64 >= 0.9 * keys_with("") as f64
}

/// Whether `other` selects the pattern, and is no catch-all beside the `idle` selector.
fn claims(other: &Selector, pattern: &Pattern, idle: &Selector) -> bool {
    other.to_string() == pattern.text
        || (other.covers(pattern) && other.words().len() >= idle.words().len())
}

fn idle_tables<'a>(subject: &Subject<'a>) -> Vec<&'a PatternSettings> {
    let Subject { keyspace, settings, .. } = *subject;
    let is_idle = |table: &&PatternSettings| {
        keyspace.scan.is_whole() && !keyspace.patterns.iter().any(|it| table.pattern.covers(it))
    };
    settings.patterns.iter().filter(is_idle).collect()
}

/// A sentence for each idle ignore and table.
pub(super) fn warnings(subject: &Subject, findings: &[Finding]) -> Vec<String> {
    let keyspace = subject.keyspace;
    let ignores = (subject.settings.lint.ignore.iter())
        .filter(|_| keyspace.scan.is_whole())
        .filter(|ignore| !findings.iter().any(|finding| covers(ignore, finding, keyspace)))
        .map(|ignore| format!("The ignore for {ignore} matches nothing; remove or correct it."));
    let tables = idle_tables(subject).into_iter().map(|table| {
        format!(
            "The [[patterns]] table for `{}` matches nothing; it has to cover a whole pattern as \
             `ttlscope scan` prints it.",
            table.pattern
        )
    });
    ignores.chain(tables).map(|warning| text::mask(&warning).into_owned()).collect()
}

#[cfg(test)]
mod tests {
    use crate::lint::Severity::{self, Error};
    use crate::lint::testing::*;

    fn verdicts(rule: &str, tables: &[(&str, &str)]) -> Vec<(Severity, u64)> {
        let table = |(pattern, limit): &(&str, &str)| {
            format!("[[patterns]]\npattern = '{pattern}'\n{limit}\n")
        };
        let settings: String = tables.iter().map(table).collect();
        Case::of(keys("shop:product:#", 50, Some(HOUR_MS))).with(&settings).verdicts(rule)
    }

    #[test]
    fn a_misspelt_limit_fails_exactly_when_the_right_one_would() {
        for (rule, broken, kept) in [
            ("ttl-too-long", "max_ttl = '1m'", "max_ttl = '1h'"),
            ("over-budget", "max_keys = 49", "max_keys = 100"),
        ] {
            let typo = ("shop:prodcut:*", broken);
            assert_eq!(verdicts(rule, &[typo]), [(Error, 50)]);
            assert_eq!(verdicts(rule, &[typo, ("shop:*", kept)]), [(Error, 50)]);
            assert_eq!(verdicts(rule, &[typo, ("shop:product:*", kept)]), []);
            assert_eq!(verdicts(rule, &[("shop:prodcut:*", kept)]), []);
            let part = ("shop:product:7*", broken);
            assert_eq!(verdicts(rule, &[part]), [(Error, 50)]);
            assert_eq!(verdicts(rule, &[part, ("shop:product:{int}", kept)]), []);
            assert_eq!(verdicts(rule, &[("shop:balance:*", broken)]), []);
        }
    }

    #[test]
    fn a_hidden_name_is_not_the_word_of_an_idle_limit() {
        let case = Case::of(keys("user:ann", 1, Some(HOUR_MS)));
        let settings = "[[patterns]]\npattern = 'user:typing'\nmax_ttl = '1m'";
        assert_eq!(case.with(settings).verdicts("ttl-too-long"), []);
    }

    #[test]
    fn a_prefix_that_only_some_keys_have_is_no_clients() {
        let verdicts = |other| {
            let all = [keys("old:order:#", 50, Some(HOUR_MS)), keys(other, 50, Some(HOUR_MS))];
            let settings = "[[patterns]]\npattern = 'order:*'\nmax_ttl = '1m'";
            Case::of(all.concat()).with(settings).verdicts("ttl-too-long")
        };
        assert_eq!(verdicts("old:product:#"), [(Error, 50)]);
        assert_eq!(verdicts("product:#"), []);
    }
}

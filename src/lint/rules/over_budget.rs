//! More keys, or a longer queue, than the settings allow.

use super::misnamed_queue;
use crate::config::patterns::PatternSettings;
use crate::keyspace::code;
use crate::lint::idle::{self, Misplaced};
use crate::lint::{Finding, Severity, Subject};
use crate::text;
use crate::units::{count, counted, percent, ratio};

const WARNING_SHARE: f64 = 0.8;

pub(super) fn missing(subject: &Subject) -> Option<String> {
    let names: Vec<_> = subject.unread_queues().map(|name| code(&text::mask(name))).collect();
    (!names.is_empty())
        .then(|| format!("the length of {}, which the scan did not read", names.join(", ")))
}

pub(super) fn check(subject: &Subject) -> Vec<Finding> {
    let budgets = subject.settings.patterns.iter().filter_map(|table| budget(subject, table));
    let limits = subject.settings.lint.queues.iter();
    let queues = limits.filter_map(|(name, &most)| queue(subject, name, most));
    let misplaced = idle::misplaced(subject, |table| table.max_keys).filter_map(misplaced);
    budgets.chain(misplaced).chain(queues).collect()
}

fn queue(subject: &Subject, name: &str, most: u64) -> Option<Finding> {
    let length = *subject.keyspace.queue_lengths.get(name)?;
    if length == 0 {
        return misnamed_queue::check(subject, name);
    }
    let message =
        format!("The queue holds {}; the limit is {}.", counted(length, "item"), count(most));
    let fix = "Check that its workers are running, add more, or slow the producers.";
    (length > most).then(|| Finding {
        pattern: Some(text::mask(name).into_owned()),
        ..Finding::new(Severity::Error, length, message, fix)
    })
}

fn misplaced(found: Misplaced) -> Option<Finding> {
    let keys = found.meant.iter().map(|pattern| pattern.keys).sum();
    let problem =
        format!("{} would exceed the budget of {}", counted(keys, "key"), count(found.limit));
    (keys > found.limit).then(|| found.finding("max_keys", keys, &problem))
}

fn budget(subject: &Subject, table: &PatternSettings) -> Option<Finding> {
    let most = table.max_keys?;
    let covered = subject.keyspace.patterns.iter().filter(|pattern| table.pattern.covers(pattern));
    let keys = covered.map(|pattern| pattern.keys).sum::<u64>();
    if keys as f64 <= most as f64 * WARNING_SHARE {
        return None;
    }
    let share = ratio(keys as f64, most as f64)
        .map_or_else(|| "over".to_owned(), |share| percent(share) + " of");
    let message = format!("{}, {share} the budget of {}.", counted(keys, "key"), count(most));
    let fix = "Shorten the TTL, cache fewer variants of each entry, or raise `max_keys`.";
    Some(Finding {
        pattern: Some(text::mask(&table.pattern.to_string()).into_owned()),
        ..Finding::new(Severity::error_if(keys > most), keys, message, fix)
    })
}

#[cfg(test)]
mod tests {
    use crate::lint::Severity::{Error, Warning};
    use crate::lint::testing::*;

    const RULE: &str = "over-budget";

    #[test]
    fn a_budget_is_for_all_the_keys_that_match() {
        let all = [keys("llm:a:#", 40, None), keys("llm:b:#", 40, None), keys("x:#", 99, None)];
        for (most, expected) in
            [(100, None), (99, Some(Warning)), (80, Some(Warning)), (79, Some(Error))]
        {
            let settings = format!("[[patterns]]\npattern = 'llm:*'\nmax_keys = {most}");
            let found = Case::of(all.concat()).with(&settings).verdicts(RULE);
            assert_eq!(found, Vec::from_iter(expected.map(|severity| (severity, 80))), "{most}");
        }
    }

    #[test]
    fn a_queue_may_reach_its_length() {
        let mut case = Case::of(Vec::new()).with("[lint.queues]\nmail = 10\nsms = 10");
        case.keyspace.queue_lengths = [("mail".to_owned(), 11), ("sms".to_owned(), 10)].into();
        assert_eq!(case.verdicts(RULE), [(Error, 11)]);
    }
}

//! Names in `[lint.queues]` that seem to be meant for another key.
//!
//! Redis deletes an empty list, so a name without a key proves nothing by itself. But the length
//! of a key that is not listed is never read, so beside a key of nearly that name it must not pass.

use crate::keyspace::code;
use crate::keyspace::patterns::{Pattern, Slot, vocabulary};
use crate::lint::{Finding, Severity, Subject};
use crate::text;

/// Strings, hashes and sets of nearly a queue's name are usually its bookkeeping.
const QUEUE_TYPES: [&str; 3] = ["list", "stream", "zset"];

/// The finding for a queue that was read as empty, if its name seems to be the reason.
pub(super) fn check(subject: &Subject, name: &str) -> Option<Finding> {
    let patterns = &subject.keyspace.patterns;
    if patterns.iter().flat_map(known_names).any(|key| key == name) {
        return None;
    }
    let (severity, key) = patterns
        .iter()
        .filter(|pattern| pattern.main_type().is_some_and(|kind| QUEUE_TYPES.contains(&kind)))
        .flat_map(|pattern| {
            let seen = known_names(pattern).map(|key| (Severity::Error, key.clone()));
            // A key that was not seen may not exist.
            seen.chain(filled_in(pattern, name).map(|key| (Severity::Warning, key)))
        })
        .filter(|(_, key)| !subject.settings.lint.queues.contains_key(key))
        .filter_map(|(most, key)| Some((likeness(name, &key)?.min(most), key)))
        .max()?;
    let name = text::mask(name);
    let message = format!(
        "No key is named {}, so its limit checks nothing. It seems to be meant for {}.",
        code(&name),
        code(&text::mask(&key))
    );
    let fix = "Write the key's exact name in `[lint.queues]`. If these are two queues, give the \
               other a limit of its own.";
    Some(Finding { pattern: Some(name.into_owned()), ..Finding::new(severity, 0, message, fix) })
}

fn known_names(pattern: &Pattern) -> impl Iterator<Item = &String> {
    let examples = pattern.persistent.examples.iter().chain(&pattern.expiring.examples);
    let names = examples.filter(|example| !example.contains("***")).chain([&pattern.text]);
    names.filter(|name| !name.contains(Slot::Word.placeholder()))
}

/// The key of this pattern that `name` would be: `queue:mail` for `queue:{word}` and `qeuue:mail`.
fn filled_in(pattern: &Pattern, name: &str) -> Option<String> {
    let mut written = name.rsplit(':');
    let fill = |part| match (Slot::starting(str::as_bytes(part)), written.next()) {
        (Some(Slot::Word), word) if Slot::Word.placeholder() == part => word,
        (Some(Slot::Int), word) => word.filter(|word| word.parse::<u64>().is_ok()),
        (Some(_), _) => None,
        _ => Some(part),
    };
    let mut parts = pattern.text.rsplit(':').map(fill).collect::<Option<Vec<_>>>()?;
    parts.reverse();
    Some(parts.join(":"))
}

/// How sure it is that `name` was meant to be `key`.
fn likeness(name: &str, key: &str) -> Option<Severity> {
    match key.strip_suffix(name).and_then(|prefix| prefix.strip_suffix([':', '_'])) {
        // Sidekiq, Resque, RQ and Laravel call the key `queue:mail` the queue `mail`.
        Some(prefix) if matches!(prefix.rsplit(':').next(), Some("queue" | "queues")) => {
            Some(Severity::Error)
        }
        // A client may put a prefix before every key, but so may a queue of failed jobs.
        Some(_) => name.contains(':').then_some(Severity::Warning),
        None => is_misspelt(name, key).then_some(Severity::Error),
    }
}

/// Whether they differ only in case, in punctuation, or by a slip in one word.
fn is_misspelt(name: &str, key: &str) -> bool {
    let (written, found) = (vocabulary::words(name), vocabulary::words(key));
    let different: Vec<_> = written.iter().zip(&found).filter(|(a, b)| a != b).collect();
    match different[..] {
        _ if written.len() != found.len() => false,
        [] => !written.is_empty(),
        [(written, found)] => vocabulary::is_slip(written, found),
        _ => false,
    }
}

#[cfg(test)]
mod tests {
    use crate::lint::Severity::{self, Error, Warning};
    use crate::lint::testing::*;

    /// The verdict on `name`, which was read as empty beside these keys.
    fn verdict(name: &str, found: &[&str], key_type: &'static str) -> Option<Severity> {
        let keys = found.iter().map(|key| (key.to_string(), None)).collect();
        let mut case = Case::typed(keys, key_type).with(&format!("[lint.queues]\n'{name}' = 10"));
        case.keyspace.queue_lengths = [(name.to_owned(), 0)].into();
        case.verdicts("over-budget").first().map(|(severity, _)| *severity)
    }

    #[test]
    fn a_near_miss_of_a_queue_fails() {
        for (name, key) in [
            ("celeyr", "celery"),
            ("email", "emails"),
            ("Emails", "emails"),
            ("mail_jobs", "mail-jobs"),
            ("queue:defualt", "queue:default"),
            ("default", "queue:default"),
            ("high", "rq:queue:high"),
        ] {
            assert_eq!(verdict(name, &[key], "list"), Some(Error), "{name}");
        }
        assert_eq!(verdict("queue:mail", &["shop:queue:mail"], "list"), Some(Warning));
    }

    #[test]
    fn a_key_that_many_queues_only_suggest_is_a_warning() {
        let keys: Vec<_> = (0..500).map(|n| format!("queue:{n}")).collect();
        let keys: Vec<_> = keys.iter().map(String::as_str).collect();
        assert_eq!(verdict("qeuue:77", &keys, "list"), Some(Warning));
        for name in ["queue:777", "queues:pending", "celery"] {
            assert_eq!(verdict(name, &keys, "list"), None, "{name}");
        }
    }

    #[test]
    fn an_empty_queue_passes_beside_its_siblings() {
        for (name, key) in [
            ("queue:high", "queue:low"),
            ("shard1", "shard2"),
            ("shard1", "shard12"),
            ("sms", "mms"),
            ("queue:sms", "queue:sns"),
            ("queue:export", "queue:expert"),
            ("mail:send", "mail:sent"),
            ("mail:us", "mail:uk"),
            ("mail", "dead:mail"),
            ("mail", "mail:processing"),
        ] {
            assert_eq!(verdict(name, &[key], "list"), None, "{name}");
        }
        assert_eq!(verdict("jobs", &["job"], "hash"), None);
        assert_eq!(verdict("orders", &["orders", "order"], "stream"), None);
    }
}

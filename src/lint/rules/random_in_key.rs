//! Keys that hold something drawn anew for each request or process.

use super::pollution::{self, Suspect};
use crate::keyspace::patterns::{Slot, vocabulary};
use crate::lint::{Finding, Severity, Subject};

const FEWEST_VALUES: u64 = 10;
/// An id without a telling name needs this many entries, each with this many copies.
const FEWEST_ENTRIES: u64 = 3;
const FEWEST_COPIES: f64 = 3.0;

pub(super) fn check(subject: &Subject) -> Vec<Finding> {
    pollution::check(subject, |suspect| address(suspect).or_else(|| nonce(suspect)))
}

fn address(suspect: &Suspect) -> Option<Finding> {
    let variable = suspect.variable;
    // What a default `repr`, `inspect` or `toString` prints needs no more evidence.
    let is_printed = variable.before.ends_with(" at ")
        || variable.before.ends_with('@')
        || variable.before.contains("#<");
    let has_copies = variable.values >= FEWEST_COPIES as u64 && suspect.copies() >= 2.0;
    (variable.slot == Slot::Address && (is_printed || has_copies)).then(|| {
        suspect.finding(
            Severity::Warning,
            "an object's address in memory, which differs between objects and processes",
            "Build the key from the object's id or fields, or give its class a stable `__repr__` \
             or `toString`. A cached method has `self` among its arguments.",
        )
    })
}

fn nonce(suspect: &Suspect) -> Option<Finding> {
    let variable = suspect.variable;
    // An id with a time in it is left to the rule about times.
    if variable.clock.is_some() || variable.slot == Slot::Time || variable.values < FEWEST_VALUES {
        return None;
    }
    let what = if is_named_as_nonce(suspect) {
        "new for each request"
    } else if is_appended_uuid(suspect) {
        "probably a request id, being different in every key"
    } else {
        return None;
    };
    let fix = "Leave request ids and nonces out of the key: build it only from what changes the \
               answer.";
    Some(suspect.finding(Severity::Warning, what, fix))
}

fn is_named_as_nonce(suspect: &Suspect) -> bool {
    let variable = suspect.variable;
    // `request:{hex}` is the digest of a request.
    let is_digest = variable.slot == Slot::Hex
        && ["req:", "request:"].iter().any(|end| variable.before.ends_with(end));
    // What JavaScript's `Math.random()` gives.
    let is_fraction = variable.before.ends_with("=0.");
    let is_in_entry = suspect.is_cache() && (variable.entries > 1 || suspect.words.len() > 3);
    let is_labelled =
        suspect.is_called(&vocabulary::kinds().nonces) && (suspect.is_parameter() || is_in_entry);
    (is_fraction || is_labelled) && !is_digest && suspect.copies() >= 2.0
}

/// `product:{int}:{uuid}`, with a new UUID in nearly every key.
fn is_appended_uuid(suspect: &Suspect) -> bool {
    let (variable, kinds) = (suspect.variable, vocabulary::kinds());
    let is_first_uuid =
        variable.slot == Slot::Uuid && !variable.before.contains(Slot::Uuid.placeholder());
    let is_lookup =
        suspect.is_cache() && !suspect.is_series() && !kinds.owners.has_any(&suspect.words);
    let names_no_record = suspect.label.is_empty()
        || (suspect.is_called(&kinds.content) && !suspect.is_called(&kinds.records));
    let makes_copies = variable.entries >= FEWEST_ENTRIES
        && suspect.copies() >= FEWEST_COPIES
        && variable.values as f64 >= suspect.pattern.keys as f64 * 0.8;
    is_first_uuid && is_lookup && names_no_record && makes_copies
}

#[cfg(test)]
mod tests {
    use crate::lint::testing::*;

    type Name = fn(u64, &mut Maker) -> String;

    /// The entries that would remain of 300 keys for six entries.
    fn entries(name: Name) -> Vec<Option<u64>> {
        let mut maker = Maker::new(1);
        let keys = (0..300).map(|n| (name(n % 6, &mut maker), Some(HOUR_MS))).collect();
        let found = Case::of(keys).findings("random-in-key");
        found.iter().map(|finding| finding.distinct_entries).collect()
    }

    #[test]
    fn request_ids_nonces_and_addresses_are_found() {
        let names: [Name; 8] = [
            |n, m| format!("/api/items?page={n}&request_id={}", m.uuid()),
            |n, m| format!("/feed?page={n}&r=0.{}", m.drawn("23456789", 16)),
            |n, m| format!("cache:user:{n}:req_{}", m.token("", 16)),
            |n, m| format!("search:{n}:nonce:{}", m.hex(16)),
            |n, m| format!("product:{n}:{}", m.uuid()),
            |n, m| format!("memo:total:(<shop.Cart object at 0x7f{}0>, {n})", m.hex(9)),
            |n, m| format!("users::SimpleKey [com.shop.Filter@{},{n}]", m.hex(8)),
            |n, m| format!("memo:{}:{n}", 0x7f00_0000_0000 + 16 * m.0.u64(..1 << 30)),
        ];
        for name in names {
            assert_eq!(entries(name), [Some(6)], "{}", name(1, &mut Maker::new(1)));
        }
    }

    #[test]
    fn ids_that_are_the_identity_are_quiet() {
        let names: [Name; 9] = [
            |n, m| format!("session:{n}:{}", m.uuid()),
            |n, m| format!("refresh_token:{n}:{}", m.uuid()),
            |n, m| format!("task:{n}:{}", m.uuid()),
            |n, m| format!("cache:{n}:{}", m.hex(64)),
            |n, m| format!("cache:{n}:request:{}", m.hex(64)),
            |n, m| format!("cache:tenant:{n}:{}", m.uuid()),
            |n, m| format!("cache:user:{n}:order:{}", m.uuid()),
            |_, m| format!("cache:product:{}", m.uuid()),
            |_, m| format!("api:nonce:{}", m.hex(32)),
        ];
        for name in names {
            assert_eq!(entries(name), [], "{}", name(1, &mut Maker::new(1)));
        }
    }
}

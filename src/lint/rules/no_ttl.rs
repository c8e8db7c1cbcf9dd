//! Keys that never expire.

use itertools::Itertools;

use crate::keyspace::patterns::{Pattern, Profile, Role, Slot, vocabulary};
use crate::lint::{Finding, Severity, Subject};
use crate::units::{bytes, count, counted};

/// This many keys of one pattern are a family, and not an exception.
const FAMILY: u64 = 3;

const IF_MEANT: &str = "If they are meant to stay, set `persist = true` for the pattern.";

pub(super) fn check(subject: &Subject) -> Vec<Finding> {
    let mut findings = subject.each(|pattern, profile| {
        let severity = severity(pattern, profile)?;
        let has_field_expiry = may_expire_by_field(subject, pattern);
        let mut message = message(pattern, profile);
        if has_field_expiry {
            message += " The server has hashes whose fields expire, which PTTL does not show.";
        }
        let severity = if has_field_expiry { Severity::Warning } else { severity };
        let finding = Finding::new(severity, pattern.no_ttl, message, fix(pattern, profile));
        Some(finding.about(pattern, profile).showing(pattern.persistent.shown()))
    });
    findings.sort_by_key(|finding| std::cmp::Reverse(finding.keys));
    findings
}

/// As `cache:version` does.
fn holds_state(pattern: &Pattern) -> bool {
    let last = vocabulary::words(&pattern.text).pop();
    !pattern.text.ends_with('}') && last.is_some_and(|word| vocabulary::kinds().state.has(&word))
}

/// `config:{word}` is many lone keys, each with a name of its own.
fn are_settings(pattern: &Pattern) -> bool {
    let Some(start) = pattern.text.strip_suffix(Slot::Word.placeholder()) else {
        return false;
    };
    pattern.with_ttl() == 0
        && !start.contains('{')
        && vocabulary::kinds().state.has_any(&vocabulary::words(start))
}

fn severity(pattern: &Pattern, profile: &Profile) -> Option<Severity> {
    if pattern.no_ttl == 0 {
        return None;
    }
    let is_family = pattern.keys >= FAMILY && !pattern.is_few_names();
    match (profile.persists, profile.role) {
        (Some(persists), _) => (!persists).then_some(Severity::Error),
        // Only a word says that it is a queue, and many strings or hashes are none.
        (None, Role::Queue) => (is_family && pattern.persistent.is_all_of(&["string", "hash"]))
            .then_some(Severity::Warning),
        (None, _) if profile.max_ttl.is_some() => Some(Severity::Error),
        (None, Role::Unknown) if are_settings(pattern) => Some(Severity::Warning),
        (None, Role::Unknown | Role::Flag | Role::JobResult) => Some(Severity::error_if(is_family)),
        (None, _) => {
            Some(Severity::error_if(is_family || !(profile.is_hinted || holds_state(pattern))))
        }
    }
}

/// Whether enough hashes have fields that expire to account for half of these keys. Fewer would
/// let one such hash excuse all others.
fn may_expire_by_field(subject: &Subject, pattern: &Pattern) -> bool {
    let databases = subject.keyspace.nodes.iter().cartesian_product(&pattern.databases);
    let hashes: u64 = databases.map(|(node, &db)| node.hashes_with_field_expiry(db)).sum();
    (pattern.persistent.types.keys()).all(|name| name == "hash")
        && hashes >= pattern.no_ttl.div_ceil(2)
}

fn lost_their_ttl(pattern: &Pattern) -> bool {
    pattern.with_ttl() >= pattern.no_ttl
}

fn message(pattern: &Pattern, profile: &Profile) -> String {
    let kind = match profile.role {
        Role::Unknown => "key".to_owned(),
        role => format!("{role} key"),
    };
    let (all, some) = (counted(pattern.keys, &kind), count(pattern.no_ttl));
    let size = pattern.no_ttl_bytes().filter(|&size| size >= 1 << 20);
    let size = size.map_or_else(String::new, |size| format!(" (about {})", bytes(size)));
    let verb = if pattern.no_ttl == 1 { "has" } else { "have" };
    match pattern.with_ttl() {
        0 => format!("{all} {verb} no TTL{size}."),
        _ => format!("{some} of {all} {verb} no TTL{size}, though the rest expire."),
    }
}

fn fix(pattern: &Pattern, profile: &Profile) -> String {
    let is_index = pattern.persistent.is_all_of(&["set", "zset"])
        && vocabulary::kinds().indexes.has_any(&vocabulary::words(&pattern.text));
    let cause = match profile.library_fix {
        Some(fix) if !lost_their_ttl(pattern) => fix,
        _ if is_index => {
            "A tag or index set outlives the entries that it lists. Whenever one is added, extend \
             the set's TTL to at least that entry's."
        }
        _ if lost_their_ttl(pattern) => {
            "A write recreates the key without its TTL: INCR or HSET after it expired, or SET \
             without KEEPTTL. Write and EXPIRE in one MULTI or script."
        }
        _ => {
            "Set a TTL where they are written: `SET key value EX seconds`, or EXPIRE in the same \
             MULTI."
        }
    };
    let may_be_meant =
        matches!(profile.role, Role::Unknown | Role::Flag | Role::JobResult | Role::Queue);
    let ending =
        if may_be_meant { IF_MEANT } else { "Then expire or delete the keys that are there." };
    format!("{cause} {ending}")
}

#[cfg(test)]
mod tests {
    use crate::lint::Severity::{Error, Warning};
    use crate::lint::testing::*;

    const RULE: &str = "no-ttl";

    #[test]
    fn severity_follows_the_family_and_the_role() {
        for (template, count, key_type, expected) in [
            ("widget:#", 50, "hash", Some(Error)),
            ("motd", 1, "string", Some(Warning)),
            ("lock:billing", 1, "string", Some(Error)),
            ("cache:version", 1, "string", Some(Warning)),
            ("page_views", 1, "string", Some(Warning)),
            ("api:base_url", 1, "string", Some(Warning)),
            ("rq:cache:#", 50, "string", Some(Error)),
            ("emails", 1, "list", None),
            ("queue:#", 20, "list", None),
            ("queue:seen:#", 20, "string", Some(Warning)),
            ("bull:mail:#", 50, "hash", None),
        ] {
            let found = Case::typed(keys(template, count, None), key_type).verdicts(RULE);
            assert_eq!(
                found,
                Vec::from_iter(expected.map(|severity| (severity, count))),
                "{template}"
            );
        }
    }

    #[test]
    fn one_hash_with_expiring_fields_excuses_no_family() {
        for (hashes, severity) in [(1, Error), (400, Warning)] {
            let info = format!("db0:keys=501,expires=0,subexpiry={hashes}");
            let case = Case::typed(keys("session:#", 500, None), "hash").on(&info);
            assert_eq!(case.verdicts(RULE), [(severity, 500)]);
        }
    }

    #[test]
    fn keys_that_only_resemble_a_queue_library_are_reported() {
        let anchors = ["cache:meta", "cache:events"].map(|name| (name.to_owned(), Some(HOUR_MS)));
        for all in [
            [keys("cache:#", 50, None), anchors.into()].concat(),
            keys("forecast:horizon:#", 50, None),
        ] {
            assert_eq!(Case::of(all).verdicts(RULE), [(Error, 50)]);
        }
    }

    #[test]
    fn a_stream_for_each_tenant_is_a_queue() {
        let mut maker = Maker::new(1);
        let all = (0..20).map(|_| (format!("stream:{}", maker.word()), None));
        assert_eq!(Case::typed(all.collect(), "stream").verdicts(RULE), []);
    }

    #[test]
    fn hiding_a_few_names_does_not_make_a_family() {
        let all = ["directory", "lookup", "zoe"].map(|name| (format!("user:{name}"), None));
        assert_eq!(Case::of(all.to_vec()).verdicts(RULE), [(Warning, 3)]);
        assert_eq!(Case::typed(all.into(), "list").verdicts(RULE), []);
    }

    #[test]
    fn one_counter_among_thousands_is_found() {
        let mut counters = keys("hits:#", 20_000, Some(HOUR_MS));
        counters[777].1 = None;
        let found = Case::of(counters).findings(RULE);
        assert_eq!((found[0].severity, found[0].keys), (Error, 1));
        assert_eq!(found[0].examples, ["hits:777"]);
        assert!(found[0].fix.contains("INCR"));
    }

    #[test]
    fn the_fix_fits_the_cause() {
        for (template, key_type, words) in
            [("products::#", "string", "time-to-live"), ("app:tag:#", "set", "outlives")]
        {
            let found = Case::typed(keys(template, 30, None), key_type).findings(RULE);
            assert!(found[0].fix.contains(words), "{found:?}");
        }
    }

    #[test]
    fn field_expiry_excuses_only_hashes() {
        for (key_type, severity) in [("hash", Warning), ("string", Error)] {
            let case = Case::typed(keys("cart:#", 9, None), key_type).on("db0:keys=9,subexpiry=9");
            assert_eq!(case.verdicts(RULE), [(severity, 9)]);
        }
    }

    #[test]
    fn settings_decide_either_way() {
        let with = |template, setting| {
            let settings = format!("[[patterns]]\npattern = '*'\n{setting}");
            Case::of(keys(template, 9, None)).with(&settings).verdicts(RULE)
        };
        assert_eq!(with("user:#", "persist = true"), []);
        assert_eq!(with("user:#", "role = 'queue'"), []);
        assert_eq!(with("bull:mail:#", "persist = false"), [(Error, 9)]);
        assert_eq!(with("bull:mail:#", "max_ttl = '1h'"), []);
    }

    #[test]
    fn a_lone_key_without_a_ttl_breaks_a_configured_limit() {
        let case = Case::of(keys("rates", 1, None));
        let case = case.with("[[patterns]]\npattern = 'rates'\nmax_ttl = '1h'");
        assert_eq!(case.verdicts(RULE), [(Error, 1)]);
    }

    #[test]
    fn a_queue_library_is_known_under_any_prefix() {
        let mut all = keys("shop:mail:#", 40, None);
        all.extend(["id", "meta", "events"].map(|name| (format!("shop:mail:{name}"), None)));
        assert_eq!(Case::typed(all, "hash").verdicts(RULE), []);
    }
}

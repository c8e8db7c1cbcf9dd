//! Keys that hold the time of their own writing, and so are never asked for again.

use super::pollution::{self, Suspect};
use crate::keyspace::patterns::{Clock, Role, Slot, vocabulary};
use crate::lint::{Finding, Severity, Subject};
use crate::units::{DAY, HOUR, MINUTE};

const FEWEST_VALUES: u64 = 10;
/// Times that are all multiples of this much name windows.
const WINDOW_MS: i64 = 5000;
/// A counter for one second needs no longer than this.
const LONGEST_COUNTER_TTL: i64 = 10;
/// What rounding and the trip to the server may add.
const TOLERANCE_MS: i64 = 2000;

const FIX: &str = "Leave the time out of the key, and let the TTL keep the entry fresh. If the \
                   answer depends on the time, round it down to a window as long as the TTL.";
const FIX_FOR_URLS: &str = "Drop the parameter from the URL before it becomes a key, or stop the \
                            client from sending it.";

pub(super) fn check(subject: &Subject) -> Vec<Finding> {
    pollution::check(subject, judge)
}

/// How the embedded times relate to the writes.
#[derive(Clone, Copy, PartialEq)]
enum Timing {
    /// Each lies one TTL before its key's expiry.
    TracksWrites,
    /// They lie within the keys' lifetime.
    Recent,
    Old,
}

fn judge(suspect: &Suspect) -> Option<Finding> {
    let Suspect { variable, profile, .. } = suspect;
    let kinds = vocabulary::kinds();
    if profile.timed || variable.values < FEWEST_VALUES {
        return None;
    }
    let is_id = matches!(variable.slot, Slot::Ulid | Slot::Uuid);
    let (is_cache, has_copies) = (suspect.is_cache(), suspect.copies() >= 2.0);
    let timing = match variable.clock {
        Some(clock) => timing(suspect, clock)?,
        // A time of day without a date.
        None if variable.slot == Slot::Time && is_cache => Timing::Old,
        None => return None,
    };
    let is_named = suspect.is_called(&kinds.times) || suspect.is_called(&kinds.nonces);
    // Without a sign of a cache, an id may name a record and whole seconds a counter.
    let is_doubtful = !is_cache && !is_named && (is_id || is_whole_seconds(suspect));
    let is_identity = if is_id {
        id_names_a_record(suspect, is_doubtful)
    } else {
        !is_named && time_names_a_record(suspect, timing)
    };
    if is_by_design(suspect) || (is_identity && !(is_named && variable.entries > 1)) {
        return None;
    }
    let severity = match timing {
        Timing::TracksWrites if has_copies || is_named => Severity::error_if(!is_doubtful),
        Timing::TracksWrites if is_cache && !is_id => Severity::Warning,
        Timing::Recent if has_copies && (is_named || is_cache && variable.entries > 1) => {
            Severity::Error
        }
        Timing::Recent if has_copies && (is_cache || variable.entries > 1) => Severity::Warning,
        Timing::Old if has_copies && (is_named || variable.clock.is_none()) => Severity::Warning,
        _ => return None,
    };
    let what = match (timing, is_id) {
        (Timing::TracksWrites, false) => "the time at which each was written",
        (Timing::TracksWrites, true) => "an id drawn when each was written",
        (_, true) => "a recently drawn id",
        (_, false) => "a time that differs from one write to the next",
    };
    let fix = if suspect.is_parameter() { FIX_FOR_URLS } else { FIX };
    Some(suspect.finding(severity, what, fix))
}

fn is_whole_seconds(suspect: &Suspect) -> bool {
    suspect.variable.clock.is_some_and(|clock| clock.step_ms % 1000 == 0)
}

/// Counters for each second, series of measurements, and records of an address's visits.
fn is_by_design(suspect: &Suspect) -> bool {
    let Suspect { profile, pattern, .. } = suspect;
    let is_surely_cache = profile.role == Role::Cache && !profile.is_hinted;
    let counts_seconds = is_whole_seconds(suspect)
        && pattern.no_ttl == 0
        && pattern.ttls.max() <= Some(LONGEST_COUNTER_TTL);
    let is_series = suspect.is_series() || pattern.text.contains(Slot::Ip.placeholder());
    (counts_seconds && !is_surely_cache) || (is_series && profile.role == Role::Unknown)
}

/// In `order:{ulid}` the id is the identity, however well it tracks the clock.
fn id_names_a_record(suspect: &Suspect, is_doubtful: bool) -> bool {
    let kinds = vocabulary::kinds();
    let is_all_that_varies = suspect.variable.entries == 1 && !suspect.is_parameter();
    let mentions_records =
        kinds.records.has_any(&suspect.words) || kinds.owners.has_any(&suspect.words);
    is_all_that_varies || suspect.is_called(&kinds.records) || (is_doubtful && mentions_records)
}

/// As in `order:{epoch}`, unless it is the time at which a cache's entry was written.
fn time_names_a_record(suspect: &Suspect, timing: Timing) -> bool {
    suspect.is_called(&vocabulary::kinds().records)
        && !(suspect.profile.role == Role::Cache && timing == Timing::TracksWrites)
}

/// `None` for windows and schedules.
fn timing(suspect: &Suspect, clock: Clock) -> Option<Timing> {
    // A written time may be local, and up to 14 hours ahead of UTC.
    let lead = if suspect.variable.slot == Slot::Time { 14 * HOUR } else { 5 * MINUTE };
    if clock.step_ms % WINDOW_MS == 0 || clock.age_ms < -1000 * lead as i64 {
        return None;
    }
    let lifetime = DAY as i64 + 2 * suspect.pattern.ttls.max().unwrap_or(DAY as i64);
    let tracks = (clock.lifetime_spread_ms)
        .is_some_and(|spread| spread <= TOLERANCE_MS.max(clock.spread_ms / 4));
    match clock.age_ms / 1000 {
        age if age > lifetime => Some(Timing::Old),
        _ if tracks => Some(Timing::TracksWrites),
        age => (age >= -(MINUTE as i64)).then_some(Timing::Recent),
    }
}

#[cfg(test)]
mod tests {
    use jiff::Timestamp;

    use crate::lint::Severity::{Error, Warning};
    use crate::lint::testing::*;

    const RULE: &str = "timestamp-in-key";

    #[test]
    fn records_that_their_time_identifies_are_no_copies() {
        let written = |name: &str| {
            let key =
                |n: u64| (format!("{name}:7:{}", NOW_MS as u64 - n * 997), Some(600_000 - n * 997));
            Case::of((0..100).map(key).collect()).verdicts(RULE)
        };
        assert_eq!(written("cache:offers"), [(Error, 100)]);
        for name in ["webhook:processed", "slack:thread", "upload"] {
            assert_eq!(written(name), [], "{name}");
        }
    }

    /// 600 keys written over the last hour with a TTL of two, named from their number and time.
    fn written(name: impl Fn(i64, i64) -> String) -> Case {
        let key = |n: i64| {
            let age = n * 5987;
            (name(n, NOW_MS - age), Some(2 * HOUR_MS - age as u64))
        };
        let keys: std::collections::BTreeMap<_, _> = (0..600).map(key).collect();
        Case::of(keys.into_iter().collect())
    }

    fn spelled(ms: i64, format: &str) -> String {
        Timestamp::from_millisecond(ms).unwrap().strftime(format).to_string()
    }

    fn ulid(ms: i64) -> String {
        let digit =
            |place: i64| b"0123456789ABCDEFGHJKMNPQRSTVWXYZ"[(ms >> (5 * place)) as usize % 32];
        (0..10).rev().map(|place| char::from(digit(place))).collect::<String>() + "8W4N7T2M6R9XBCDF"
    }

    #[test]
    fn every_form_of_the_write_time_is_found_with_what_would_remain() {
        let forms: [fn(i64) -> String; 12] = [
            |ms| (ms / 1000).to_string(),
            |ms| ms.to_string(),
            |ms| format!("SimpleKey [{}]", spelled(ms, "%a %b %d %H:%M:%S CET %Y")),
            |ms| spelled(ms, "f(datetime.datetime(%Y, %-m, %-d, %-H, %-M, %-S, 1%5f))"),
            |ms| spelled(ms, "%m/%d/%Y %H:%M:%S"),
            |ms| format!("{ms}123"),
            |ms| format!("{ms}123456"),
            |ms| format!("{}.{:03}123", ms / 1000, ms % 1000),
            |ms| spelled(ms + 8 * HOUR_MS as i64, "%Y-%m-%d %H:%M:%S%.3f"),
            |ms| spelled(ms, "%Y%m%d%H%M%S"),
            ulid,
            |ms| format!("{:08x}-{:04x}-7abc-8def-0123456789ab", ms >> 16, ms & 0xffff),
        ];
        for form in forms {
            let found = written(|n, ms| format!("cache:{}:{}", n % 7, form(ms))).findings(RULE);
            let found: Vec<_> =
                found.iter().map(|f| (f.severity, f.keys, f.distinct_entries)).collect();
            assert_eq!(found, [(Error, 600, Some(7))], "{}", form(NOW_MS));
        }
    }

    #[test]
    fn a_cache_buster_is_an_error_and_a_hint_alone_a_warning() {
        assert_eq!(written(|_, ms| format!("/api/orders?_={ms}")).verdicts(RULE), [(Error, 600)]);
        assert_eq!(written(|n, ms| format!("cache:{n}:{ms}")).verdicts(RULE), [(Warning, 600)]);
    }

    #[test]
    fn copies_do_not_make_a_search_term_a_namespace() {
        let found =
            written(|n, ms| format!("search:term{}:{ms}", char::from(b'a' + (n % 20) as u8)))
                .findings(RULE);
        assert_eq!((found.len(), found[0].distinct_entries), (1, Some(20)));
    }

    #[test]
    fn times_and_look_alikes_that_are_meant_are_quiet() {
        let names: [fn(i64, i64) -> String; 13] = [
            |n, ms| format!("order:{}:{}", n % 7, ulid(ms)),
            |n, ms| format!("widget:{}:{}", n % 7, ms / 60_000 * 60),
            |n, ms| format!("cache:{}:{}", n % 7, spelled(ms, "%Y-%m-%dT%H:%M")),
            |n, ms| format!("cache:{}:{}", n % 7, spelled(ms - n * 86_400_000, "%Y-%m-%d")),
            |n, ms| format!("wake:{}:{}", n % 7, ms + 5 * HOUR_MS as i64),
            |n, ms| format!("rl:{}:{}", n % 7, ms / 1000),
            |n, ms| format!("metrics:cpu:{}:{ms}", n % 7),
            |n, _| format!("cache:user:{}", 13_800_000_000 + n * 7919),
            |n, _| format!("cache:order:{}", NOW_MS / 1000 - n * 13 % 600),
            |n, _| format!("cache:{}:{}", n % 7, 1_000_000_000 + n * 1_900_003),
            |_, ms| format!("cache:widget:{}", ulid(ms)),
            |n, ms| format!("cache:user:{}:order:{}", n % 7, ulid(ms)),
            |n, ms| format!("products/{}-{}", n % 7, spelled(ms, "%Y%m%d%H%M%S%6f")),
        ];
        for name in names {
            assert_eq!(written(name).verdicts(RULE), [], "{}", name(1, NOW_MS));
        }
    }
}

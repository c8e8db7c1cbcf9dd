//! Names each slot for what it held: constants are written out, and long numbers become times or
//! addresses if that is what they are.

use super::group::{self, Group, Groups, Id, Sampled};
use super::shape::{self, Atom, Mould, Slot};
use super::vocabulary;
use crate::text;
use crate::units::DAY;

/// With this many keys, what they all share is no accident.
pub const TELLING_KEYS: u64 = 8;
const LONGEST_CONSTANT: usize = 4;
const SHORTEST_CREDENTIAL: usize = 8;
/// The lengths, in seconds, of the windows that counters number.
const PERIODS: [i64; 10] = [5, 10, 15, 30, 60, 300, 600, 900, 3600, 86_400];
const YEAR_MS: i64 = 365 * DAY as i64 * 1000;

/// A sampled key with what each of its pattern's slots holds.
pub type Filled<'a> = (&'a Sampled, Vec<(Slot, &'a [u8])>);

pub fn filled<'a>(shape: &str, group: &'a Group) -> Vec<Filled<'a>> {
    let mould = Mould::new(shape);
    let fill = |key: &'a Sampled| Some((key, mould.values(&key.name)?));
    group.sampled().filter_map(fill).collect()
}

pub fn refine(groups: Groups) -> Groups {
    let mut refined = Groups::new();
    for (shape, mut group) in groups {
        let shape = without_credential(with_paths(with_true_slots(&shape, &mut group)));
        group.ids.truncate(shape::id_slots(&shape).count());
        group::join(&mut refined, shape, group);
    }
    refined
}

/// The shape with its ids named for their values. The group loses those that are written out.
fn with_true_slots(shape: &str, group: &mut Group) -> String {
    let mut ids = std::mem::take(&mut group.ids).into_iter();
    let (mut new_shape, mut new_ids, mut place) = (String::new(), Vec::new(), 0);
    let is_telling = group.keys >= TELLING_KEYS;
    let needs_sample =
        shape.contains(Slot::Digits.sign()) || (is_telling && shape.contains(Slot::Int.sign()));
    let sample = if needs_sample { filled(shape, group) } else { Vec::new() };
    for c in shape.chars() {
        let Some(slot) = Slot::of(c) else {
            new_shape.push(c);
            continue;
        };
        let id = if slot.is_id() { ids.next() } else { None };
        // `q2` and `top10` are names.
        let is_in_name =
            |digits: &str| digits.len() <= 2 && new_shape.ends_with(char::is_alphabetic);
        match (slot, id.as_ref().and_then(constant)) {
            (Slot::Int, Some(digits)) if is_telling || is_in_name(digits) => {
                new_shape.push_str(digits)
            }
            _ => {
                let token = id.as_ref().filter(|_| slot == Slot::Token);
                new_shape.extend(token.and_then(glued_prefix));
                let is_number = matches!(slot, Slot::Int | Slot::Digits);
                new_shape.push(if is_number { number(&sample, place).sign() } else { c });
                new_ids.extend(id);
            }
        }
        place += 1;
    }
    group.ids = new_ids;
    new_shape
}

/// After `session:` or `invite:`, a long last field is the credential, even if it reads as words.
fn without_credential(shape: String) -> String {
    let Some((start, last)) = shape.rsplit_once(':') else {
        return shape;
    };
    let is_unknown = |atom: Atom| match atom.slot() {
        Some(slot) => slot == Slot::Int,
        None => !vocabulary::is_known(atom.body),
    };
    let is_credential = last.chars().count() >= SHORTEST_CREDENTIAL
        && shape::atoms(last, 0).all(is_unknown)
        && !start.ends_with(|c| Slot::of(c).is_some())
        && vocabulary::words(start)
            .last()
            .is_some_and(|word| vocabulary::kinds().credentials.has(word));
    if is_credential { format!("{start}:{}", Slot::Token.sign()) } else { shape }
}

/// The shape with one slot for each run of varying words between slashes, whatever its depth.
fn with_paths(mut shape: String) -> String {
    let (word, path) = (Slot::Word.sign(), Slot::Path.sign());
    for run in [format!("{word}/{word}"), format!("{path}/{word}"), format!("{path}/{path}")] {
        while shape.contains(&run) {
            shape = shape.replace(&run, &path.to_string());
        }
    }
    shape
}

/// The only value, if it is short enough to be a version or a limit.
fn constant(id: &Id) -> Option<&str> {
    let is_constant = id.is_constant && id.common_start.len() <= LONGEST_CONSTANT;
    str::from_utf8(&id.common_start).ok().filter(|_| is_constant)
}

/// The word with which every token starts, as `cache` in Django's session keys.
fn glued_prefix(id: &Id) -> Option<&str> {
    let is_word = (3..=12).contains(&id.common_start.len())
        && id.common_start.iter().all(u8::is_ascii_lowercase)
        && id.values.count() >= TELLING_KEYS;
    str::from_utf8(&id.common_start).ok().filter(|_| is_word)
}

/// What the numbers in slot number `place` are. Among hashes and ids, some look like times;
/// among times, all do.
fn number(sample: &[Filled], place: usize) -> Slot {
    let all = |test: &dyn Fn(&str, &Sampled) -> bool| {
        let passes = |(key, values): &&Filled| {
            str::from_utf8(values[place].1).is_ok_and(|value| test(value, key))
        };
        !sample.is_empty() && sample.iter().filter(passes).count() * 10 >= sample.len() * 9
    };
    let is_time = |value: &str, key: &Sampled| {
        let ago = text::instant_ms(value).map(|ms| key.seen_at_ms.saturating_sub(ms));
        ago.is_some_and(|ago| (-2 * YEAR_MS..10 * YEAR_MS).contains(&ago))
    };
    // Python's `id()`: aligned, and in the upper half of user space on x86-64 Linux.
    let is_address = |value: &str, _: &Sampled| {
        (value.parse::<u64>())
            .is_ok_and(|at| at % 16 == 0 && (0x55 << 40..0x80 << 40).contains(&at))
    };
    // A lone number of ten digits may as well be a phone's.
    let is_enough = sample.len() >= 3 || all(&|value, _| value.len() > 10);
    if is_enough && all(&is_time) {
        let is_written = all(&|value, key| is_time(value, key) && value.starts_with("20"));
        if is_written { Slot::Time } else { Slot::Epoch }
    } else if sample.len() >= 3 && all(&is_address) {
        Slot::Address
    } else if sample.len() >= 3 && all(&is_window) {
        Slot::Window
    } else {
        Slot::Int
    }
}

/// Whether the number is the time of late divided by a period, or a recent `20260102` or `2026010215`.
fn is_window(value: &str, key: &Sampled) -> bool {
    let (Ok(number), now) = (value.parse::<i64>(), key.seen_at_ms / 1000) else {
        return false;
    };
    let is_recent_day = matches!(value.len(), 8 | 10)
        && value.starts_with("20")
        && text::instant_ms(&format!("{value:0<14}"))
            .is_some_and(|ms| (now - ms / 1000).abs() < 40 * DAY as i64);
    is_recent_day || PERIODS.iter().any(|period| (now / period).abs_diff(number) <= 3)
}

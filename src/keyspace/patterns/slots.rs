//! Names each slot for what it held: constants are written out, and long numbers become times or
//! addresses if that is what they are.

use super::group::{self, Group, Groups, Id, Sampled};
use super::shape::{Mould, Slot};
use crate::text;
use crate::units::DAY;

/// With this many keys, what they all share is no accident.
const TELLING_KEYS: u64 = 8;
const LONGEST_CONSTANT: usize = 4;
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
        let mut ids = std::mem::take(&mut group.ids).into_iter();
        let (mut new_shape, mut new_ids, mut place) = (String::new(), Vec::new(), 0);
        let has_digits = shape.contains(Slot::Digits.sign());
        let sample = if has_digits {
            filled(&shape, &group)
        } else {
            Vec::new()
        };
        for c in shape.chars() {
            let slot = Slot::of(c);
            let id = slot.filter(|slot| slot.is_id()).and_then(|_| ids.next());
            let telling = id.as_ref().filter(|_| group.keys >= TELLING_KEYS);
            match (slot, telling.and_then(constant)) {
                (Some(Slot::Int), Some(digits)) => new_shape.push_str(digits),
                (Some(Slot::Digits), _) => {
                    new_shape.push(long_number(&sample, place).sign());
                    new_ids.extend(id);
                }
                _ => {
                    let token = telling.filter(|_| slot == Some(Slot::Token));
                    new_shape.extend(token.and_then(glued_prefix));
                    new_shape.push(c);
                    new_ids.extend(id);
                }
            }
            place += usize::from(slot.is_some());
        }
        group.ids = new_ids;
        group::join(&mut refined, with_paths(new_shape), group);
    }
    refined
}

/// The shape with one slot for each run of varying words between slashes, whatever its depth.
fn with_paths(mut shape: String) -> String {
    let (word, path) = (Slot::Word.sign(), Slot::Path.sign());
    for run in [
        format!("{word}/{word}"),
        format!("{path}/{word}"),
        format!("{path}/{path}"),
    ] {
        while shape.contains(&run) {
            shape = shape.replace(&run, &path.to_string());
        }
    }
    shape
}

/// The only value, if it is short enough to be a version or a limit.
fn constant(id: &Id) -> Option<&str> {
    let is_constant = id.is_constant && id.common_start.len() <= LONGEST_CONSTANT;
    str::from_utf8(&id.common_start)
        .ok()
        .filter(|_| is_constant)
}

/// The word with which every token starts, as `cache` in Django's session keys.
fn glued_prefix(id: &Id) -> Option<&str> {
    let is_word = (3..=12).contains(&id.common_start.len())
        && id.common_start.iter().all(u8::is_ascii_lowercase)
        && id.values.count() >= TELLING_KEYS;
    str::from_utf8(&id.common_start).ok().filter(|_| is_word)
}

/// What the long numbers in slot number `place` are. Among hashes and ids, some look like times;
/// among times, all do.
fn long_number(sample: &[Filled], place: usize) -> Slot {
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
    match () {
        () if all(&|value, key| is_time(value, key) && value.starts_with("20")) => Slot::Time,
        () if all(&is_time) => Slot::Epoch,
        () if sample.len() >= 3 && all(&is_address) => Slot::Address,
        () => Slot::Int,
    }
}

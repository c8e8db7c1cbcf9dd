//! Keeps people's names out of patterns, where they have too few siblings to show as values.

use std::ops::Range;

use foldhash::HashSet;

use super::group::{self, Groups};
use super::shape::{self, Atom, Slot};
use super::slots::TELLING_KEYS;
use super::vocabulary;

/// Puts `{word}` for each unknown field after a word such as `user` or `login`, or after the known
/// words that follow one: `login:attempts:ann`. A word with many keys names a kind of key, and
/// stays. So does one that is `spelled` in a selector, which would otherwise select nothing.
pub fn hide(groups: Groups, spelled: &[String]) -> Groups {
    let common = groups.iter().filter(|(_, group)| group.keys >= TELLING_KEYS);
    let common = common.flat_map(|(shape, _)| vocabulary::words(shape));
    let kept: HashSet<_> = common.chain(spelled.iter().cloned()).collect();
    let mut hidden = Groups::new();
    for (mut shape, group) in groups {
        while let Some(name) = first_name(&shape, &kept) {
            shape = shape::with_slot(&shape, name, Slot::Word);
        }
        group::join(&mut hidden, shape, group);
    }
    hidden
}

fn first_name(shape: &str, kept: &HashSet<String>) -> Option<Range<usize>> {
    let mut follows_person = false;
    for atom in shape::atoms(shape, 0) {
        let words = if atom.is_literal() { vocabulary::words(atom.body) } else { Vec::new() };
        let is_kind = |word: &String| vocabulary::is_known(word) || kept.contains(word);
        let is_known = !words.is_empty() && words.iter().all(is_kind);
        if follows_person && atom.is_literal() && !is_known && !atom.continues_phrase() {
            let end = shape::value_end(shape, &atom);
            // The rules need to see `user:sync-lock` as a lock.
            let has_role =
                vocabulary::role_of(&vocabulary::words(&shape[atom.start..end])).is_some();
            if !has_role && !shape::atoms(shape, end).next().is_some_and(identifies) {
                return Some(atom.start..end);
            }
        }
        follows_person = vocabulary::kinds().people.has_any(&words) || (follows_person && is_known);
    }
    None
}

/// Whether it says whose the key is, so that the word before it is a kind: `user:prefs:{int}`.
fn identifies(atom: Atom) -> bool {
    match atom.slot() {
        // `ann1985` is one name.
        Some(Slot::Int) => !atom.gap.is_empty(),
        Some(Slot::Epoch | Slot::Time | Slot::Date | Slot::Window | Slot::Ip) | None => false,
        Some(_) => true,
    }
}
